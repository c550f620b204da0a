"""Weighing: the blend that prior and evidence support."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from metalearner import meta_features
from metalearner.evidence import Evidence
from metalearner.policy import Advice, Goal, Settings, weigh
from metalearner.policy.stacking import pool, stack
from metalearner.scoring import Scoring, standard_error
from tests.policies import advice_for
from tests.tables import log_odds_table, truth_of


def test_stacking_independent_errors_weighs_by_precision():
    errors = np.random.default_rng(0).normal(size=(2, 40_000, 1)) * np.array([1, 2])[:, None, None]
    weights = stack(errors, np.zeros((40_000, 1)), np.ones(40_000), np.full(2, 1e-3), "squared")
    np.testing.assert_allclose(weights, [0.8, 0.2], atol=0.01)


@given(st.integers(0, 1000), st.sampled_from(["squared", "absolute"]))
def test_stacking_finds_the_best_point_of_a_grid(seed, loss):
    rng = np.random.default_rng(seed)
    predictions, prior = rng.normal(size=(2, 60, 1)), rng.uniform(1, 5, 2)
    shares, power = np.linspace(0.001, 0.999, 999), 2 if loss == "squared" else 1
    grid = np.column_stack([shares, 1 - shares])
    sizes = (np.abs(grid @ predictions[:, :, 0]) ** power).sum(axis=1)
    best = grid[np.argmin(60 / power * np.log(sizes) - np.log(grid) @ prior)]
    found = stack(predictions, np.zeros((60, 1)), np.ones(60), prior, loss)
    np.testing.assert_allclose(found, best, atol=0.01)


def test_log_pooling_recovers_the_true_mix_of_two_partial_views():
    X, y, truth = log_odds_table(30_000)
    views = 1 / (1 + np.exp(-np.array([2.5 * X[:, 0], -2.5 * X[:, 1]])))
    predictions = np.stack([1 - views, views], axis=2)
    weights = stack(predictions, np.eye(2)[y], np.ones(len(y)), np.ones(2), "log")
    np.testing.assert_allclose(weights, [0.6, 0.4], atol=0.02)
    assert np.abs(pool(predictions, weights)[:, 1] - truth).mean() < 0.01


def test_the_prior_rules_on_few_rows_and_the_evidence_on_many():
    def weight_of_the_better(n_rows):
        errors = np.random.default_rng(1).normal(size=(2, n_rows, 1))
        errors[1] = errors[0] + 0.7 * errors[1]
        evidence = Evidence(("good", "poor"), errors, truth_of(np.zeros((n_rows, 1))))
        return weigh(Advice(), evidence, Goal(Scoring("", "squared"))).weights[0]

    assert weight_of_the_better(8) < 0.8
    assert weight_of_the_better(3000) > 0.95


def close_pair(n_rows):
    """The second validates 2% better."""
    errors = np.random.default_rng(1).normal(size=(2, n_rows, 1))
    errors *= np.array([1.02, 1])[:, None, None] / np.sqrt((errors**2).mean(axis=1, keepdims=True))
    return Evidence(("trusted", "lucky"), errors, truth_of(np.zeros((n_rows, 1))))


@pytest.mark.parametrize(("n_rows", "chosen"), [(50, 0), (490, 0), (520, 1), (5000, 1)])
def test_selection_follows_experience_until_the_rows_outweigh_it(n_rows, chosen):
    # The gap in expected regret, 0.1, times 100 / rows, equals log(1.02) at 505 rows.
    advice = advice_for({"trusted": 0.02, "lucky": 0.12}, settings=Settings(conviction=100))
    goal = Goal(Scoring("", "squared"), "select")
    assert weigh(advice, close_pair(n_rows), goal).weights[chosen] == 1
    assert weigh(Advice(), close_pair(n_rows), goal).weights[1] == 1


def test_no_experience_selects_a_learner_that_is_clearly_beaten():
    evidence = close_pair(50)
    evidence.predictions[1] /= 10
    advice = advice_for({"trusted": 0.02, "lucky": 0.5}, settings=Settings(conviction=1e4))
    assert weigh(advice, evidence, Goal(Scoring("", "squared"), "select")).weights[1] == 1


def test_a_strong_prior_sets_the_weights():
    advice = advice_for({"trusted": 0.1, "lucky": 0.1}, {"trusted": 4, "lucky": 1})
    advice = replace(advice, settings=Settings(prior_rows=1e5, doubt=0))
    weights = weigh(advice, close_pair(30), Goal(Scoring("", "squared"))).weights
    np.testing.assert_allclose(weights, [0.8, 0.2], atol=0.01)


def test_an_unknown_learner_has_an_even_prior_and_the_best_ones_regret():
    advice = advice_for({"a": 0.1, "b": 0.3}, {"a": 3, "b": 1})
    np.testing.assert_allclose(advice.priors(["a", "mine", "b"]), [1 / 2, 1 / 3, 1 / 6])
    np.testing.assert_allclose(advice.regrets(["a", "mine", "b"]), [0.1, 0.1, 0.3])


def test_the_jackknife_of_a_mean_is_its_standard_error():
    errors = np.random.default_rng(0).exponential(size=(20, 1))
    jackknifed = Scoring("", "absolute").jackknife(truth_of(np.zeros((20, 1))), errors)
    assert standard_error(jackknifed) == pytest.approx(stats.sem(errors[:, 0]))


def test_meta_features_are_what_they_say():
    X = pd.DataFrame({"n": [1, 2, None, 4, 5], "c": list("aabbc")})
    y = [1.5, 2, 2, 3, 9]
    features = meta_features(X, y)
    assert features[["rows", "features", "categorical_share", "missing_share"]].tolist() == [
        5,
        2,
        0.5,
        0.1,
    ]
    assert features["target_skewness"] == pytest.approx(stats.skew(y))
    assert meta_features(X, list("xxxxy"))["rarest_class_share"] == 0.2


def test_meta_features_are_finite_for_a_constant_target():
    assert np.isfinite(meta_features([[1], [2]], [0.5, 0.5])).all()
