"""Whether files hold training rows, judged by searching them for planted values."""

import logging

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils import all_estimators

import toolbox
from metalearner import AdaptiveClassifier, AdaptiveComparator, AdaptiveRegressor, load, save
from metalearner.selection import RegressionSelector
from tests.saved import stored_arrays
from toolbox.encoding import as_frame, fit_encoder
from toolbox.kept_rows import ROW_FREE, keeps_rows

N_ROWS = 83
# Close values with these gaps between them keep the pattern under any smooth rescaling.
GAPS = np.array([1, 2.9, 1.6, 4.3, 2.2, 1.3])
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(N_ROWS, 4)), columns=list("abcd"))
X.loc[: len(GAPS), "a"] = 1.2 + np.cumsum([0, *GAPS]) / 5000
QUANTITY = (10 + 2 * X.a + X.b / 2 + RNG.normal(size=N_ROWS) / 2).to_numpy()
LABELS = np.where(X.a + RNG.normal(size=N_ROWS) / 4 > 0, "high", "low")
LONER = np.append(LABELS[:-1], "only")  # the mean of a class of one is that row
TABLE = fit_encoder(as_frame(X))
VIEWS = [X.to_numpy(), TABLE.standard, TABLE.softened, TABLE.warped]
# These store pairs' differences, or clusters that may have one member, in forms that the search
# does not undo.
DISGUISED = {"nearest_pair", "exemplar_pair", "hdp", "mixture", "prototypes", "rational", "sustain"}


def holds_pattern(array):
    for lines in (np.moveaxis(array, axis, -1) for axis in range(array.ndim)):
        if lines.shape[-1] > len(GAPS):
            gaps = np.diff(np.sort(lines.astype(float)))
            windows = sliding_window_view(gaps, len(GAPS), axis=-1)
            for pattern in (GAPS / GAPS[0], GAPS[::-1] / GAPS[-1]):
                misfit = np.abs(windows - windows[..., :1] * pattern).max(axis=-1)
                if (misfit < 0.03 * windows[..., 0]).any():
                    return True
    return False


def rows_in(path):
    """Whether the file has a whole row, a rescaled column, or many rows' targets."""
    arrays = [np.nan_to_num(array, posinf=0, neginf=0) for array in stored_arrays(path)]
    numbers = np.sort(np.concatenate([array.ravel() for array in arrays], dtype=float))

    def stored(values):
        margin = 2e-7 * np.abs(values.astype(float))
        return np.searchsorted(numbers, values + margin) > np.searchsorted(numbers, values - margin)

    targets = (QUANTITY, (QUANTITY - QUANTITY.mean()) / QUANTITY.std())
    return (
        any(stored(view).all(axis=1).any() for view in VIEWS)
        or any(stored(target).mean() > 0.3 for target in targets)
        or any(map(holds_pattern, arrays))
    )


@pytest.mark.parametrize(
    ("name", "task"),
    [(one.name, task) for one in toolbox.registry.entries() for task in one.estimators],
)
def test_each_learner_says_truly_whether_it_keeps_rows(name, task, tmp_path):
    model = toolbox.make(name, task).fit(X, LONER if task == "classification" else QUANTITY)
    saved = save(model, tmp_path / "model")
    assert saved.rows_kept_by == [type(model).__name__] * keeps_rows(model)
    found = rows_in(tmp_path / "model") or name in DISGUISED
    assert keeps_rows(model) == found, f"Set keeps_rows = {found} on {type(model).__name__}."


@pytest.mark.parametrize(
    "estimator",
    [kind() for name, kind in all_estimators(["classifier", "regressor"]) if name in ROW_FREE],
    ids=repr,
)
def test_estimators_known_to_keep_no_rows(estimator, tmp_path):
    ((task, learner),) = toolbox.registry.by_task(estimator).items()
    if hasattr(estimator, "n_estimators"):
        learner.set_params(estimator__n_estimators=10)
    learner.fit(X, LABELS if task == "classification" else QUANTITY)
    assert not save(learner, tmp_path / "model").rows_kept_by
    assert not rows_in(tmp_path / "model")


class Declared(LogisticRegression):
    keeps_rows = False


class Undeclared(LogisticRegression):
    pass


def test_unknown_estimators_are_taken_to_keep_rows():
    swapped = GridSearchCV(make_pipeline(LogisticRegression()), {"logisticregression": [SVC()]})
    for estimator in (Undeclared(), SVC(), swapped, AdaptiveClassifier()):
        assert keeps_rows(toolbox.registry.by_task(estimator)["classification"])
    assert not keeps_rows(make_pipeline(StandardScaler(), Declared()))


def test_saving_names_all_that_keep_rows(tmp_path, caplog):
    learners = ["logistic", "neighbours", ("machine", SVC()), RandomForestClassifier(3)]
    model = AdaptiveClassifier(learners=learners, strategy="select", cv=2)
    with caplog.at_level(logging.WARNING):
        saved = save(make_pipeline(KNNImputer(), model).fit(X, LABELS), tmp_path / "model")
    assert saved.rows_kept_by == ["KNNImputer", "machine", "neighbours"]
    assert "may hold training rows, kept by KNNImputer, machine, neighbours" in caplog.text
    labels = pd.DataFrame({"p": X.a > 0, "q": X.a > 1})
    model = AdaptiveClassifier(learners=["logistic"], rules="q -> p", cv=2).fit(X, labels)
    assert save(model, tmp_path / "model").rows_kept_by == ["sbr"]


def test_a_selector_holds_no_rows_of_the_table(tmp_path):
    selector = RegressionSelector(SVR()).fit(X, X.abs())
    assert not save(selector, tmp_path / "model").rows_kept_by


SPLITS = list(KFold(3).split(X))


@pytest.mark.parametrize("cv", [SPLITS, iter(SPLITS), PredefinedSplit(np.arange(N_ROWS) % 2)])
def test_nothing_else_carries_rows_into_the_file(cv, tmp_path, caplog):
    model = AdaptiveClassifier(learners=["logistic", "boosting", "cart"], cv=cv, scoring="f1")
    model.fit(X.assign(name=[f"person {row}" for row in X.index]), LABELS, np.abs(QUANTITY))
    assert not save(model, tmp_path / "model").notes
    assert not caplog.text
    assert not rows_in(tmp_path / "model")
    by_row = {N_ROWS, len(SPLITS[0][0]), len(SPLITS[0][1])}
    for array in stored_arrays(tmp_path / "model"):
        if by_row & set(array.shape):  # quantiles are sorted, so none is tied to its row
            assert (array.dtype.kind, array.ndim) == ("f", 1)
            assert (np.diff(array) >= 0).all()
    assert model.cv is cv
    with pytest.raises(ValueError, match="cv listed the training rows, so it was not saved"):
        clone(load(tmp_path / "model")).fit(X, LABELS)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (AdaptiveClassifier(rules="a > 2 -> high @hard"), LONER),
        (AdaptiveClassifier(learners=["logistic", "kernel", SVC()]), X[["a", "b"]] > 0),
        (AdaptiveClassifier(learners="linear", rules="y0 -> y1 @hard"), X[["a"]].values > [1, 0]),
        (AdaptiveRegressor(), QUANTITY),
        (AdaptiveComparator(), QUANTITY),
    ],
)
def test_one_option_fits_without_keeping_rows(model, y, tmp_path):
    model.set_params(keep_rows=False, cv=2).fit(X, y)
    assert not save(model, tmp_path / "model").rows_kept_by
    assert not rows_in(tmp_path / "model")


def test_what_keeping_no_rows_rules_out_is_said():
    with pytest.raises(ValueError, match="kernel: skipped: may keep training rows"):
        AdaptiveRegressor(learners="kernel", keep_rows=False).fit(X, QUANTITY)
    with pytest.raises(ValueError, match="Soft rules are taught to learners that keep"):
        AdaptiveRegressor(rules="increasing(a)", keep_rows=False).fit(X, QUANTITY)
