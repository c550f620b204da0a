"""Scorers, costs and thresholds, against what decision theory says is best."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.metrics import (
    f1_score,
    get_scorer,
    make_scorer,
    mean_pinball_loss,
    recall_score,
    roc_auc_score,
)
from sklearn.model_selection import TimeSeriesSplit

from metalearner import AdaptiveClassifier, AdaptiveRegressor
from metalearner.evidence import Evidence
from metalearner.policy import Advice, Goal, weigh
from metalearner.scoring import resolve_scoring
from tests.tables import log_odds_table, table_for
from toolbox.problem import prepare

X, CODES, TRUTH = log_odds_table(2000, intercept=-2.5)
LABELS = np.where(CODES, "disease", "healthy")


def classifier(**options):
    return AdaptiveClassifier(learners=["logistic", "cart"], **options)


def test_by_default_the_likeliest_class_wins_and_the_positive_one_is_stated():
    model = classifier().fit(X, LABELS)
    assert (model.positive_class_, model.threshold_) == ("healthy", 0.5)
    assert "positive class is 'healthy'" in model.explain()


@pytest.mark.parametrize("costs", [{"disease": 4}, {"disease": 8, "healthy": 2}, [[0, 4], [1, 0]]])
def test_error_costs_give_the_bayes_threshold(costs):
    model = classifier(error_costs=costs, positive_class="disease").fit(X, LABELS)
    assert model.threshold_ == pytest.approx(0.2)
    assert np.array_equal(model.predict(X) == "disease", model.predict_proba(X)[:, 0] > 0.2)
    other_side = classifier(error_costs=costs).fit(X, LABELS)
    assert other_side.threshold_ == pytest.approx(0.8)
    assert np.array_equal(other_side.predict(X), model.predict(X))


def test_a_cost_matrix_steers_three_classes():
    y = np.digitize(X[:, 0] + X[:, 2], [-1, 1])
    costs = np.array([[0, 1, 1], [1, 0, 1], [9, 9, 0]])
    model = classifier(error_costs=costs).fit(X[:, :2], y)
    plain = model.predict_proba(X[:, :2]).argmax(axis=1)
    assert costs[y, model.predict(X[:, :2])].mean() < 0.9 * costs[y, plain].mean()


def test_balanced_accuracy_cuts_at_the_prevalence():
    model = classifier(scoring="balanced_accuracy").fit(X, CODES)
    assert model.threshold_ == pytest.approx(CODES.mean(), abs=0.02)
    assert model.expected_score_.baseline == 0.5


def test_balanced_accuracy_finds_a_rare_third_class():
    y = np.where(CODES, 2, X[:, 2] > 0)
    recalls = [
        recall_score(y, classifier(scoring=s).fit(X, y).predict(X), average=None)[2]
        for s in ("accuracy", "balanced_accuracy")
    ]
    assert recalls[1] > recalls[0] + 0.15


@pytest.mark.parametrize(
    "scoring", ["f1", make_scorer(f1_score), make_scorer(f1_score, pos_label="disease")]
)
def test_f1_cuts_at_half_the_best_f1(scoring):
    model = classifier(scoring=scoring, positive_class="disease").fit(X, LABELS)
    best = max(f1_score(CODES, cut < TRUTH) for cut in np.linspace(0.1, 0.6, 26))
    assert model.threshold_ == pytest.approx(best / 2, abs=0.08)
    assert model.expected_score_.value == pytest.approx(best, abs=0.04)


@pytest.mark.parametrize("positive", ["disease", "healthy"])
def test_auc_comes_from_probabilities(positive):
    model = classifier(scoring="roc_auc", positive_class=positive).fit(X, LABELS)
    score = model.expected_score_
    assert score.value == pytest.approx(roc_auc_score(CODES, TRUTH), abs=0.01)
    assert not score.lower_is_better and score.baseline == 0.5
    np.testing.assert_allclose(model.leaderboard_["loss"], 1 - model.leaderboard_["score"])


@pytest.mark.parametrize("strategy", ["combine", "select"])
def test_the_scorer_decides_whom_to_trust(strategy):
    problem = prepare(X, CODES, "classification")
    rng = np.random.default_rng(0)
    ranks_well = 0.5 + (TRUTH - 0.5) / 1000
    fits_well = np.clip(TRUTH + rng.normal(0, 0.15, 2000), 0.04, 0.96)
    both = np.array([ranks_well, fits_well])
    evidence = Evidence(("ranks", "fits"), np.stack([1 - both, both], 2), problem.truth)
    default, by_auc = (
        weigh(Advice(), evidence, Goal(resolve_scoring(name, problem, 1), strategy)).weights[0]
        for name in (None, "roc_auc")
    )
    assert default < 0.5
    assert by_auc >= default if strategy == "combine" else by_auc == 1


@pytest.mark.parametrize(
    ("scoring", "expected"),
    [
        (None, 1),
        ("neg_mean_absolute_error", np.log(2)),
        (make_scorer(mean_pinball_loss, greater_is_better=False, alpha=0.9), np.log(10)),
    ],
)
def test_regression_aims_at_the_mean_the_median_or_a_quantile(scoring, expected):
    noise = np.random.default_rng(1).exponential(size=2000)
    model = AdaptiveRegressor(scoring=scoring).fit(X, X[:, 0] + noise)
    assert (model.predict(X) - X[:, 0]).mean() == pytest.approx(expected, rel=0.08)
    assert model.expected_score_.lower_is_better and model.expected_score_.value > 0


@pytest.mark.parametrize("scoring", ["neg_mean_squared_log_error", "neg_mean_gamma_deviance"])
def test_under_a_relative_error_the_blend_keeps_up_with_its_best_learner(scoring):
    y = np.exp(X @ [2, 1, 0] + np.random.default_rng(1).normal(0, 0.5, 2000))
    model, scorer = AdaptiveRegressor(scoring=scoring).fit(X[:400], y[:400]), get_scorer(scoring)
    best = min(-scorer(one, X[400:], y[400:]) for one in model.learners_.values())
    assert -scorer(model, X[400:], y[400:]) < 1.3 * best
    assert model.expected_score_.beats_baseline


def test_the_rule_decides_as_it_was_scored():
    y = np.random.default_rng(1).random(2000) < np.where(X[:, 0] > 0, 0.3, 0.02)
    model = classifier(scoring="balanced_accuracy").fit(X, y)
    actual = recall_score(y, model.rule_.predict(X), average="macro")
    assert actual == pytest.approx(model.leaderboard_["score"]["cart"], abs=0.03)
    assert "True (" in model.rule_.describe()


def test_auc_leaves_out_a_class_that_is_never_validated():
    y = np.where(np.arange(2000) < 5, 3, np.digitize(X[:, 0], [-1, 1]))
    assert classifier(scoring="auc", cv=TimeSeriesSplit()).fit(X, y).expected_score_.value > 0.97


def test_fits_on_several_threads_leave_warnings_working():
    with warnings.catch_warnings(record=True, action="always") as caught:
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda _: classifier(scoring="f1").fit(X[:300], CODES[:300]), range(3)))
        warnings.warn("still audible", stacklevel=1)
    assert "still audible" in [str(one.message) for one in caught]


def test_a_plain_callable_sees_the_users_rows_and_labels():
    def among_the_old(estimator, X, y):
        return np.mean((estimator.predict(X) == y)[X["age"] > 60])

    model = classifier(scoring=among_the_old).fit(*table_for("classification"))
    assert (model.expected_score_.metric, model.expected_score_.value) == ("among_the_old", 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ({"scoring": make_scorer(f1_score, pos_label="ill")}, "cannot score"),
        ({"scoring": "r2"}, "for regression"),
        ({"positive_class": "ill"}, "positive_class names 'ill'"),
        ({"error_costs": {"ill": 2}}, "error_costs names 'ill'"),
        ({"error_costs": {"disease": -1}}, "error_costs must"),
        ({"error_costs": [1, 2]}, "2 x 2"),
    ],
)
def test_an_unusable_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        classifier(**options).fit(X, LABELS)
