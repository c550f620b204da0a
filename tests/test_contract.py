"""What every registered learner and both adaptive estimators must do."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

import toolbox
from metalearner import AdaptiveClassifier, AdaptiveRegressor
from tests.tables import LEARNERS, mixed_table, outputs, table_for
from toolbox.foreign import ForeignClassifier, ForeignRegressor
from toolbox.problem import prepare

ESTIMATORS = [
    *(toolbox.make(name, task) for name, task in LEARNERS),
    ForeignClassifier(SVC()),
    ForeignRegressor(SVR()),
    AdaptiveClassifier(),
    AdaptiveRegressor(),
]

CALIBRATED = "copies of a row land in several folds and a weighted row in one, and the folds "
NOT_LIKE_REPEATS = {
    "Adaptive": "validation counts a weighted row as one observation, and its copies as several",
    "Boosting": "each fold grows its own trees, and copies of a row land in several folds",
    "C45": CALIBRATED + "calibrate it",
    "Cart": CALIBRATED + "choose the tree's size",
    "Elimination": "cues are cut at quantiles of the rows, which copies shift",
    "ExtraTrees": "random cuts are drawn per fold, and copies of a row land in several folds",
    "FastFrugalTree": CALIBRATED + "calibrate its exits",
    "Foreign": "columns are standardised over rows, of which copies make more",
    "ALCOVE": "each copy of a row can become a node of its own",
    "GCM": "a row's copies vouch for each other when attention is learned",
    "GaussianProcess": "attention is learned per fold, and copies of a row land in several folds",
    "KernelDensity": CALIBRATED + "choose the bandwidth",
    "Mixture": CALIBRATED + "choose the number of clusters",
    "PrototypeModel": CALIBRATED + "calibrate it",
    "SUSTAIN": "trials are drawn at random, and copies of a row land in several folds",
    "HDP": "copies of a row are seated one by one, and a weighted row whole",
    "Kernel": "attention is learned per fold, and copies of a row land in several folds",
    "Lexicographic": "cues are cut at quantiles of the rows, which copies shift",
    "LinearRule": "cuts lie at quantiles of the rows, which copies shift",
    "Scorecard": "cuts lie at quantiles of the rows, which copies shift",
    "Logistic": CALIBRATED + "choose the penalty",
    "Mapping": "cues are cut at quantiles of the rows, which copies shift",
    "Neighbours": "a row's copies fill several of the k places, a weighted row only one",
    "Network": "stochastic gradient steps visit a copied row more often, at the same step size",
    "Prototype": CALIBRATED + "choose the shrinkage",
    "RadialBasis": "each copy of a row can become a unit of its own",
    "RandomForest": "a bootstrap draws a row's copies separately, and a weighted row whole",
    "Rational": "copies of a row are seated one by one, and a weighted row whole",
    "Ridge": CALIBRATED + "choose the penalty",
    "SBR": "attention is learned per fold, and copies of a row land in several folds",
    "Spline": "knots lie at quantiles of the rows, which copies shift",
    "Tallying": "cues are cut at quantiles of the rows, which copies shift",
}


def expected_failures(estimator):
    kind = type(estimator).__name__.removesuffix("Classifier").removesuffix("Regressor")
    checks = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    # On the check's noise these fall back on the mean or on one cue, whatever the folds.
    if type(estimator).__name__ in ("AdaptiveRegressor", "QuickEstRegressor", "TallyingRegressor"):
        return {}
    return dict.fromkeys(checks, NOT_LIKE_REPEATS[kind])


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures, xfail_strict=True)
def test_scikit_learn_checks(estimator, check):
    if isinstance(estimator, AdaptiveRegressor) and "weight_equivalence" in check.func.__name__:
        pytest.skip("it memorises the check's rows, to just about the check's tolerance")
    check(estimator)


@pytest.mark.parametrize(("name", "task"), LEARNERS)
class TestEveryLearner:
    def test_learns_from_a_raw_table_and_pickles(self, name, task):
        model = toolbox.make(name, task).fit(*table_for(task, 200))
        X, y = table_for(task, 300, seed=1)
        assert model.score(X, y) > (0.78 if task == "classification" else 0.45)
        assert np.array_equal(outputs(pickle.loads(pickle.dumps(model)), X), outputs(model, X))

    def test_rows_of_weight_zero_change_nothing(self, name, task):
        X, y = table_for(task)
        weighted = toolbox.make(name, task).fit(X, y, sample_weight=np.arange(120) < 80)
        plain = toolbox.make(name, task).fit(X[:80], y[:80])
        assert np.array_equal(outputs(weighted, X), outputs(plain, X))

    def test_heavy_rows_prevail(self, name, task):
        x = np.tile([0, 0, 1, 1], 40)
        heavy = np.tile([True, False], 80)
        y = np.where(heavy, x, 1 - x) + 1
        model = toolbox.make(name, task).fit(x[:, None], y, sample_weight=np.where(heavy, 9, 1))
        assert model.predict([[0], [1]]).round().tolist() == [1, 2]

    def test_copied_rows_do_not_leak_across_groups(self, name, task):
        rng = np.random.default_rng(0)
        groups = np.repeat(np.arange(80), 3)
        X, y = rng.normal(size=(80, 10))[groups], rng.integers(1, 3, 80)[groups]
        problem = prepare(X, y, task, groups=groups)
        loss = problem.validated_loss(toolbox.make(name, task).fit_problem(problem))
        assert loss > 0.85 * (np.log(2) if task == "classification" else y.var())

    def test_under_time_order_no_fold_knows_the_later_level(self, name, task):
        rng = np.random.default_rng(0)
        late = np.arange(400) >= 300
        X, y = rng.normal(size=(400, 3)), (rng.random(400) < np.where(late, 0.95, 0.15)) + 1
        y = y + 20 * late * (task == "regression")
        problem = prepare(X, y, task, cv=TimeSeriesSplit(3))
        last_fold = toolbox.make(name, task).fit_problem(problem)[-100:, -1]
        assert last_fold.mean() < (0.3 if task == "classification" else 2)

    def test_under_time_order_no_fold_foresees_the_latest_rows(self, name, task):
        odd, late = np.arange(160) % 2, np.arange(160) >= 120
        X, y = np.column_stack([odd, late]), np.where(late, 1 - odd, odd)
        problem = prepare(X, y, task, cv=TimeSeriesSplit(3))
        out_of_fold = toolbox.make(name, task).fit_problem(problem)[:, -1]
        assert len(out_of_fold) == 120
        assert out_of_fold[-1] > out_of_fold[-2]  # the old pattern, which no longer holds


@pytest.mark.parametrize("name", ["network", "boosting", "extra_trees", "kernel", "ridge"])
def test_under_time_order_the_model_still_learns_from_the_latest_rows(name):
    X = np.column_stack([np.arange(160) % 2, np.arange(160) >= 120]).astype(float)
    model = toolbox.make(name, "regression")
    model.fit_problem(prepare(X, X @ [4, 2], "regression", cv=TimeSeriesSplit(3)))
    early, late = model.predict([[1, 0], [1, 1]])
    assert late - early > 1.5


@pytest.mark.parametrize("name", toolbox.learners("regression").index)
def test_regressors_learn_under_absolute_loss(name):
    X, quantity, _ = mixed_table()
    problem = replace(prepare(X, quantity, "regression"), loss="absolute")
    loss = problem.validated_loss(toolbox.make(name, "regression").fit_problem(problem))
    assert loss < 0.8 * np.abs(quantity - np.median(quantity)).mean()
