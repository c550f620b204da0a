"""Sensitivity and its threshold, calibration bins, and `evaluate`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, norm
from sklearn import metrics
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import TimeSeriesSplit

from metalearner import AdaptiveClassifier, AdaptiveComparator, AdaptiveRegressor, evaluate
from metalearner.trust.bins import Bins
from metalearner.trust.rates import auc_of, rate_of
from metalearner.trust.sensitivity import SensitiveGoal
from tests.tables import log_odds_table, mixed_table, truth_of
from toolbox.problem import prepare
from toolbox.truth import Truth

X, QUANTITY, LABELS = mixed_table(400)
OLD, NEW = slice(200), slice(200, None)


def classifier(**options):
    return AdaptiveClassifier(learners=["logistic"], n_jobs=1, **options)


@pytest.fixture(scope="module")
def fitted():
    return classifier().fit(X[OLD], LABELS[OLD])


@given(st.lists(st.booleans(), min_size=1, max_size=50), st.integers(1, 4))
def test_a_rate_has_wilsons_interval_however_often_a_groups_row_is_copied(hits, copies):
    groups = np.repeat(np.arange(len(hits)), copies)
    rate = rate_of(np.array(hits)[groups], np.ones(len(groups)), groups)
    expected = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    assert (rate.low, rate.high) == pytest.approx(expected, abs=1e-7)


@given(st.integers(0, 10_000))
def test_auc_agrees_with_scikit_learn_under_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    scores, weights, rows = rng.integers(5, size=20) / 4, rng.random(20) + 0.1, np.arange(20)
    auc = auc_of(scores, rows < 7, Truth(rows, np.eye(2)[(rows < 7) * 1], weights, rows))
    assert auc.value == pytest.approx(
        metrics.roc_auc_score(rows < 7, scores, sample_weight=weights)
    )
    assert 0 <= auc.low < auc.value < auc.high <= 1


@pytest.mark.parametrize(("n_rows", "gap"), [(30, 2.0), (300, 1.0)])
def test_the_auc_interval_holds_the_true_auc(n_rows, gap):
    rng, positive = np.random.default_rng(0), np.arange(n_rows) % 3 == 0
    truth = truth_of(np.eye(2)[positive * 1])
    found = [auc_of(rng.normal(gap * positive), positive, truth) for _ in range(600)]
    assert 0.925 < np.mean([a.low <= norm.cdf(gap / np.sqrt(2)) <= a.high for a in found]) < 0.99


@pytest.mark.parametrize("positive", [0, 1])
def test_a_minimum_sensitivity_is_met_on_new_rows_and_reported_truly(positive):
    rows, y, _ = log_odds_table(22_000, intercept=-1)
    model = classifier(min_sensitivity=0.95, positive_class=positive).fit(rows[:2000], y[:2000])
    predicted, y, said = model.predict(rows[2000:]), y[2000:], model.diagnostics_
    sensitivity, specificity = (np.mean(predicted[y == c] == c) for c in (positive, 1 - positive))
    assert sensitivity == pytest.approx(0.95, abs=0.025)
    assert said.sensitivity.low < sensitivity < said.sensitivity.high
    assert specificity == pytest.approx(said.specificity.value, abs=0.04)
    assert np.mean(predicted == y) == pytest.approx(
        model.expected_score_.others["accuracy"][0], abs=0.03
    )
    assert "aims at a sensitivity of 95%" in model.explain()


@pytest.mark.parametrize("cv", [None, TimeSeriesSplit(3)])
def test_no_row_is_judged_by_a_threshold_that_it_chose(cv):
    problem = prepare(X[:40], np.arange(40) % 2, "classification", cv=cv)
    goal = SensitiveGoal(scoring=None, min_sensitivity=0.93, positive=1)
    chances = np.linspace(0.2, 0.8, len(problem.truth))
    decisions = goal.rehearsed_decisions(np.column_stack([1 - chances, chances]), problem)
    if cv is None:  # a threshold from all the rows would keep the lowest positive one
        assert decisions[1] == 0
    else:  # on rising probabilities, only the first fold can fall below the others
        assert not decisions[:10].all() and decisions[10:].all()


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"min_sensitivity": 95}, LABELS, "must be a float in the range"),
        ({"min_sensitivity": 0.9}, X["town"], "needs two classes"),
        ({"min_sensitivity": 0.9, "error_costs": {"yes": 3}}, LABELS, "both set the threshold"),
        ({"min_sensitivity": 0.95}, np.arange(400) < 18, "at least 19 validated rows"),
        ({"min_sensitivity": 0.9, "rules": "age > 60 -> no @hard"}, LABELS, "cannot be met"),
        ({"min_sensitivity": 0.9}, pd.get_dummies(X["town"]), "for a single target"),
    ],
)
def test_a_minimum_sensitivity_that_cannot_apply_is_refused(options, y, message):
    with pytest.raises(ValueError, match=message):
        classifier(**options).fit(X, y)


def test_bins_show_miscalibration_and_hide_rows():
    _, y, chances = log_odds_table(20_000)
    said = np.column_stack([1 - chances**2, chances**2])
    bins = Bins.of(said, truth_of(np.eye(2)[y]), positive=1).frame()
    assert bins["observed"].tolist() == pytest.approx(np.sqrt(bins["predicted"]), abs=0.03)
    assert bins["rows"].tolist() == [2000] * 10
    assert Bins.of(said[:9], truth_of(np.eye(2)[y[:9]]), positive=1).frame().empty


def test_binned_residuals():
    rng = np.random.default_rng(0)
    predicted = rng.random((20_000, 1))
    bins = Bins.of(predicted, truth_of(rng.normal(predicted + 1)), positive=1)
    assert bins.observed - bins.predicted == pytest.approx(1, abs=0.1)
    assert bins.high == pytest.approx(1 + norm.ppf(0.9), abs=0.15)


def test_evaluate_agrees_with_scikit_learn_for_classes(fitted):
    y, weights = LABELS[NEW], np.linspace(1, 3, 200)
    result, chances = (
        evaluate(fitted, X[NEW], y, sample_weight=weights),
        fitted.predict_proba(X[NEW]),
    )
    weighted, prior = {"sample_weight": weights}, np.full(200, np.mean(LABELS[OLD] == "yes"))
    assert result.score.value == pytest.approx(metrics.log_loss(y, chances, **weighted))
    assert result.score.baseline == pytest.approx(metrics.log_loss(y, prior, **weighted), abs=1e-3)
    recalls = metrics.recall_score(y, fitted.predict(X[NEW]), average=None, **weighted)
    found = result.diagnostics
    assert [found.specificity.value, found.sensitivity.value] == pytest.approx(recalls)
    assert found.auc.value == pytest.approx(metrics.roc_auc_score(y, chances[:, 1], **weighted))
    assert "Measured in finding 'yes'" in str(result)


def test_evaluate_a_quantity_in_the_models_own_metric():
    model = AdaptiveRegressor(learners=["ridge"], scoring="mae").fit(X[OLD], QUANTITY[OLD])
    y = QUANTITY[NEW]
    result = evaluate(model, X[NEW], [None, " ", *map(str, y[2:])], coverage=0.8)
    rows, y = X[NEW][2:], y[2:]
    low, high = model.predict_interval(rows, 0.8).T
    assert (result.rows, result.unlabelled) == (198, 2)
    assert result.score.value == pytest.approx(np.abs(y - model.predict(rows)).mean())
    assert result.score.baseline == pytest.approx(np.abs(y - np.median(QUANTITY[OLD])).mean(), 0.01)
    assert result.covered.value == pytest.approx(np.mean((low <= y) & (y <= high)))
    assert "The 80% prediction intervals hold" in str(result)
    with pytest.raises(ValueError, match="must be numeric, but holds 'n/k'"):
        evaluate(model, X[:2], [1, "n/k"])


def test_unseen_classes_and_gaps_are_counted_and_said(fitted):
    y = np.array([None, "", *["maybe"] * 18, *LABELS[220:]], dtype=object)
    result = evaluate(fitted, X[NEW], y)
    assert (result.rows, result.unlabelled, result.unseen) == (180, 2, {"maybe": 18})
    right = (fitted.predict(X[220:]) == LABELS[220:]).sum()
    assert result.overall_accuracy.value == pytest.approx(right / 198)
    assert "never saw their class: 'maybe' (18)" in str(result) and "label: 2 rows" in str(result)


@pytest.mark.parametrize("kind", [float, str, bool])
def test_a_class_is_recognised_in_another_type(kind):
    y = (LABELS == "yes") * 1
    model = classifier().fit(X, y)
    assert evaluate(model, X, y.astype(kind)).overall_accuracy.value == model.score(X, y)


@pytest.mark.parametrize("scoring", [None, "auc", "f1", "balanced_accuracy"])
@pytest.mark.parametrize("n_rows", [1, 5])
def test_a_few_rows_of_one_class_are_too_few_to_tell(scoring, n_rows):
    model = classifier(scoring=scoring).fit(X[:60], LABELS[:60])
    result = evaluate(model, X[:n_rows], ["no"] * n_rows)
    assert np.isnan(result.diagnostics.sensitivity.value)
    assert "too few to tell" in str(result)


def test_what_cannot_be_evaluated_is_refused(fitted):
    for y, message in [
        ([None] * 2, "No row has a label"),
        ([0, 1], "spelled as"),
        ([0], "each of"),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluate(fitted, X[:2], y)
    with pytest.raises(NotFittedError):
        evaluate(classifier(), X, LABELS)
    comparator = AdaptiveComparator(learners=["take_the_best"]).fit(X[:30], QUANTITY[:30])
    with pytest.raises(TypeError, match="not AdaptiveComparator"):
        evaluate(comparator, X, QUANTITY)


def test_several_labels_are_sent_to_their_blends():
    model = (
        classifier().fit(X, LABELS).fit(X, pd.DataFrame({"a": X["age"] > 40, "b": QUANTITY > 9}))
    )
    for ask in (model.predict_set, model.explain, lambda _: model.importance()):
        with pytest.raises(ValueError, match="by_label_"):
            ask(X)
    assert model.diagnostics_ is None
    assert model.by_label_["a"].importance().index[0] == "age"
