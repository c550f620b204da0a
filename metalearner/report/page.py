"""A fitted adaptive estimator as one page, which needs no network and runs no script."""

import math
from collections.abc import Iterable
from functools import cache
from os import PathLike
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from sklearn.utils.validation import check_is_fitted

from environments.files.atomic import write_text
from metalearner.pipeline import Adaptive
from metalearner.report import panels, policy_text, rule_text, text
from metalearner.report.axis import Axis
from metalearner.report.verdict import MEANINGS, spelling, verdict_of
from metalearner.trust.background import MAX_COLUMNS
from toolbox.export.legible import legible
from toolbox.export.text import percent


def report_html(
    model: Any, *, title: str | None = None, target: str | None = None, notes: Iterable[str] = ()
) -> str:
    """The whole page. `target` names what is predicted, and `notes` are sentences to add."""
    return _render("page.html", model, title, target, notes, folded=False)


def write_report(
    model: Any,
    path: str | PathLike[str],
    *,
    title: str | None = None,
    target: str | None = None,
    notes: Iterable[str] = (),
) -> None:
    """Write a fitted adaptive estimator's report as one HTML file. It holds no training rows.

    `target` names what is predicted, and `notes` are sentences to show under the verdict.
    """
    write_text(report_html(model, title=title, target=target, notes=notes), path)


def notebook_html(model: Any) -> str:
    """The report as one element of another page, with all but the verdict folded away."""
    return _render("report.html", model, None, None, (), folded=True)


def _render(
    template: str, model: Any, title: Any, target: Any, notes: Iterable[str], *, folded: bool
) -> str:
    if not isinstance(model, Adaptive):
        raise TypeError(
            f"A report takes a fitted adaptive estimator, not {type(model).__name__}. "
            "Of a pipeline, give the last step."
        )
    check_is_fitted(model, "blend_")
    target = getattr(model, "target_name_", None) if target is None else target
    verb = "Comparing by" if model.task == "comparison" else "Predicting"
    return (
        _templates()
        .get_template(template)
        .render(
            model=model,
            title=title or ("Model report" if target is None else f"{verb} {target}"),
            notes=[notes] if isinstance(notes, str) else list(notes),
            verdict=verdict_of(model),
            folded=folded,
        )
    )


def _shown(value: Any) -> Any:
    return value if isinstance(value, Markup) else legible(str(value))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("metalearner.report"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": text.number, "percent": percent, "listing": text.listing}
    templates.tests["finite"] = math.isfinite
    templates.globals |= {
        "Axis": Axis,
        "MAX_COLUMNS": MAX_COLUMNS,
        "MEANINGS": MEANINGS,
        "panels": panels,
        "policy_text": policy_text,
        "rule_text": rule_text,
        "spelling": spelling,
        "text": text,
    }
    return templates
