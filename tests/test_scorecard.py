"""The scorecard and the short linear rule, against known generators and other fitters."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression

from toolbox.encoding import Feature
from toolbox.export.rule import Slope
from toolbox.heuristics import (
    LinearRuleClassifier,
    LinearRuleRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
)
from toolbox.heuristics.short_sums import RIDGE, Pool, forward


def flags(seed, rows=400):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(rows, 6)) + rng.normal(size=(rows, 1)) > 0).astype(float)
    pool = Pool.of([Feature(f"x{k}") for k in range(6)], X, with_slopes=False)
    return rng, X, pool


@pytest.mark.parametrize("seed", range(3))
def test_terms_enter_as_in_forward_selection(seed):
    rng, X, pool = flags(seed)
    y = X @ rng.normal(size=6) + rng.normal(size=400)
    *_, (chosen, _) = forward(pool, y, np.ones(400), 3, logistic=False)
    everything = [(np.arange(400), np.arange(400))]
    oracle = SequentialFeatureSelector(LinearRegression(), n_features_to_select=3, cv=everything)
    assert sorted(pool.feature[chosen]) == oracle.fit(X, y).get_support(indices=True).tolist()


def test_the_weights_are_those_of_a_penalised_logistic_regression():
    rng, X, pool = flags(0)
    y, weights = 1.0 * (rng.random(400) < expit(X[:, :3] @ [2, -1, 1])), rng.uniform(0.5, 1.5, 400)
    *_, (chosen, solution) = forward(pool, y, weights, 3, logistic=True)
    share = np.average(y, weights=weights)
    oracle = LogisticRegression(C=1 / (RIDGE * share * (1 - share)), tol=1e-8)
    oracle.fit(pool.columns[chosen].T.astype(float), y, weights)
    np.testing.assert_allclose(solution, [*oracle.intercept_, *oracle.coef_[0]], atol=0.01)


def test_a_scorecard_finds_the_points_that_made_the_data():
    rng, X, _ = flags(1, 6000)
    chance = expit(0.6 * (X[:, :3] @ [5, -3, 2]) - 1)
    model = ScorecardClassifier().fit(X, rng.random(6000) < chance)
    terms = model.simple_rule().terms
    signed = {
        t.condition.feature: t.points * (1 if t.condition.operator == ">" else -1) for t in terms
    }
    assert signed == {0: 5, 1: -3, 2: 2}
    assert np.abs(model.predict_proba(X)[:, 1] - chance).mean() < 0.03


@pytest.mark.parametrize("unit", [1e-30, 1, 1e200])
def test_a_linear_rule_finds_the_slopes_in_the_users_units(unit):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(500, 8)) * [1000, 0.01, *[1] * 6]
    y = unit * (0.02 * X[:, 0] - 3000 * X[:, 1] + rng.normal(size=500))
    terms = LinearRuleRegressor(max_terms=2).fit(X, y).simple_rule().terms
    assert all(isinstance(term, Slope) for term in terms)
    rates = {term.feature: term.rate / unit for term in terms}
    assert rates == pytest.approx({0: 0.02, 1: -3000}, rel=0.03)


def test_one_total_parts_classes_that_lie_in_a_row():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 4))
    y = np.array(["mid", "top", "low"])[np.digitize(X[:, 0] + X[:, 1], [-0.6, 0.6]) - 1]
    assert LinearRuleClassifier().fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.9


@pytest.mark.parametrize("kind", [LinearRuleRegressor, ScorecardRegressor])
def test_a_constant_target_needs_no_term(kind):
    model = kind().fit(np.arange(30)[:, None], np.full(30, 7.25))
    assert model.describe() == "start at 7.25"
