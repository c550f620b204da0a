"""How an adaptive estimator shows itself in a notebook."""

from sklearn.utils import estimator_html_repr


class ShowsReport:
    """Once fitted it shows its report. A pipeline draws its steps itself, and so never asks."""

    def _html_repr(self) -> str:
        """What scikit-learn's `_repr_html_` and `_repr_mimebundle_` return, if `display` allows."""
        if not hasattr(self, "blend_"):
            return estimator_html_repr(self)
        from metalearner.report.page import notebook_html  # a fit need not load the templates

        return notebook_html(self)
