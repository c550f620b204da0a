"""Prediction intervals and sets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from metalearner import AdaptiveClassifier, AdaptiveRegressor
from metalearner.trust.conformal import Ranks
from tests.tables import log_odds_table, mixed_table


def regressor(**options):
    return AdaptiveRegressor(learners=["ridge"], n_jobs=1, **options)


def classifier(**options):
    return AdaptiveClassifier(learners=["logistic"], n_jobs=1, **options)


def inside(model, X, y, coverage=0.9):
    low, high = model.predict_interval(X, coverage).T
    return (low <= y) & (y <= high)


def line(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 2))
    return X, 3 * X[:, 0] + rng.normal(size=n_rows)


@given(st.lists(st.floats(-100, 100), min_size=2, max_size=40), st.floats(0.001, 0.999))
def test_ranks_are_the_order_statistics_or_infinite_beyond_them(scores, level):
    found, n = Ranks.of(np.array(scores), np.ones(len(scores))).quantile(level), len(scores)
    if 1 - 1e-9 <= level * (n + 1) <= n + 1e-9:
        assert found == pytest.approx(np.quantile(scores, level, method="weibull"), abs=1e-6)
    else:
        assert found == (np.inf if level > 0.5 else -np.inf)


def test_many_scores_are_kept_as_a_few_quantiles():
    ranks = Ranks.of(norm.ppf(np.arange(1, 50_000) / 50_000), np.ones(49_999))
    assert len(ranks.scores) <= 300
    for level in (0.0005, 0.05, 0.5, 0.99):
        assert ranks.quantile(level) == pytest.approx(norm.ppf(level), abs=0.002)


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.98])
def test_normal_errors_give_the_normal_interval(coverage):
    X, y = line(4000, 0)
    ends = regressor().fit(X, y).predict_interval([[0, 0], [1, 0]], coverage)
    assert ends == pytest.approx(np.add.outer([0, 3], norm.interval(coverage)), abs=0.2)


def test_skewed_errors_lean_the_interval():
    X, _ = line(3000, 0)
    y = X[:, 0] + np.random.default_rng(1).exponential(size=3000)
    ends = regressor().fit(X, y).predict_interval([[0, 0]])[0]
    assert ends == pytest.approx(-np.log([0.95, 0.05]), abs=0.2)


@pytest.mark.parametrize("column", [0, 1], ids=["with the prediction", "with another column"])
def test_coverage_holds_where_errors_are_small_and_where_they_are_large(column):
    X, y = line(8000, 0)
    y = 3 * X[:, 0] + (y - 3 * X[:, 0]) * np.exp(X[:, column] / 2)
    hits = inside(regressor().fit(X[:2000], y[:2000]), X[2000:], y[2000:])
    for rows in (X[2000:, column] < -1, X[2000:, column] > 1):
        assert 0.84 < hits[rows].mean() < 0.96


def test_tiny_tables_cover_on_average_and_admit_what_they_cannot_vouch_for():
    models = [regressor().fit(*line(15, seed)) for seed in range(25)]
    assert 0.86 < np.mean([inside(model, *line(500, 99)) for model in models]) < 0.97
    assert np.isfinite(models[0].predict_interval([[0, 0]], 0.9)).all()
    assert models[0].predict_interval([[0, 0]], 0.99).tolist() == [[-np.inf, np.inf]]


def test_weights_say_which_rows_the_coverage_is_for():
    X, y = line(2000, 0)
    wild = np.arange(2000) % 2 == 0
    y = y + wild * np.random.default_rng(1).normal(0, 10, 2000)
    model = regressor().fit(X, y, sample_weight=np.where(wild, 1e-4, 1))
    assert np.ptp(model.predict_interval([[0, 0]])) == pytest.approx(2 * 1.645, rel=0.15)


def test_copies_within_groups_are_not_taken_for_more_rows():
    X, y = (np.repeat(part, 20, axis=0) for part in line(12, 0))
    model = regressor().fit(X, y, groups=np.repeat(np.arange(12), 20))
    assert np.isinf(model.predict_interval(X[:1], 0.98)).all()


@pytest.mark.parametrize("coverage", [0.9, 0.9999])
def test_intervals_obey_hard_rules(coverage):
    X, y = line(80, 0)
    X, y = pd.DataFrame(X, columns=["a", "b"]), pd.Series(np.minimum(y, 2), name="y")
    model = regressor(rules=["y <= 2 @hard"]).fit(X, y)
    low, high = model.predict_interval(X, coverage).T
    assert high.max() == pytest.approx(2) and (low <= high).all()
    assert np.isinf(low).all() == (coverage > 0.99)


def test_a_price_has_no_negative_end():
    X, y = line(300, 0)
    assert regressor().fit(X, np.exp(y / 3)).predict_interval(X, 0.99).min() >= 0


def test_sets_cover_are_nested_and_are_never_empty():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=6000)
    X = np.eye(4)[y] + rng.normal(size=(6000, 4))
    model = classifier().fit(X[:1500], y[:1500])
    sets = {level: model.predict_set(X[1500:], level) for level in (0.1, 0.8, 0.95, 0.99999)}
    for level in (0.8, 0.95):
        assert sets[level][np.arange(4500), y[1500:]].mean() == pytest.approx(level, abs=0.025)
    assert (sets[0.1] == np.eye(4)[model.predict(X[1500:])]).all()
    assert (sets[0.8] <= sets[0.95]).all() and sets[0.99999].all()


def test_no_set_holds_a_class_that_is_ruled_out():
    X, _, y = mixed_table()
    model = classifier(rules=["age < 30 -> no @hard"]).fit(X, y)
    assert (model.predict_set(X, 0.9999)[:, 1] == (X["age"] >= 30)).all()


@pytest.mark.parametrize("coverage", [0, 1, 90, "0.9", None, np.nan])
def test_a_bad_coverage_is_refused(coverage):
    X, y, _ = log_odds_table(40)
    with pytest.raises(ValueError, match="between 0 and 1"):
        classifier().fit(X, y).predict_set(X, coverage)
