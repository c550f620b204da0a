"""Whether an estimator, once fitted, may hold the rows that it learned from."""

from typing import Any

# Of scikit-learn's estimators, these keep only sums over rows, and cuts between them.
ROW_FREE = frozenset(
    """
    ColumnTransformer FunctionTransformer GridSearchCV Pipeline RandomizedSearchCV
    MinMaxScaler SimpleImputer StandardScaler
    ElasticNet Lasso LinearRegression LinearSVC LinearSVR LogisticRegression Ridge
    DecisionTreeClassifier ExtraTreesClassifier ExtraTreeClassifier RandomForestClassifier
    """.split()  # noqa: SIM905
)


def keeps_rows(estimator: Any) -> bool:
    """Whether it may, or any estimator among its settings.

    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.impute import KNNImputer
    >>> from sklearn.pipeline import make_pipeline
    >>> keeps_rows(Ridge()), keeps_rows(make_pipeline(KNNImputer(), Ridge()))
    (False, True)
    """
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    parts = [estimator, *settings.values()]
    # A search may swap in estimators that are not among its settings.
    searches = any(hasattr(part, "refit") for part in parts)
    return searches or any(keeps_rows_itself(part) for part in parts if hasattr(part, "fit"))


def keeps_rows_itself(estimator: Any) -> bool:
    """What its class declares as `keeps_rows`. One that is not known is taken to keep them."""
    kind = type(estimator)
    known = kind.__module__.startswith("sklearn.") and kind.__name__ in ROW_FREE
    return bool(getattr(kind, "keeps_rows", not known))
