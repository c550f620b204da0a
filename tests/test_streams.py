"""Strategy Selection Learning and the bandit, against their equations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from metalearner.selection import StrategySelectionLearning, UpperConfidenceBandit
from tests.selection_tables import noise, two_regimes

seeds = st.integers(0, 10**6)
streams = pytest.mark.parametrize("kind", [StrategySelectionLearning, UpperConfidenceBandit])


def test_expectancies_worked_by_hand():
    model = StrategySelectionLearning(
        ["a", "b", "c"], strength=5, preferences={"c": 5, "b": 3, "a": 2}, payoff_scale=2, error=0.1
    )
    assert model.expectancies == pytest.approx([2, 3, 5])
    assert model.option_probabilities([0, 0, 1], 3) == pytest.approx([0.475, 0.475, 0.05])
    model.observe([0, 0, 1], choice=0, payoff=[5, 10, 99])
    model.observe([0, 0, 0], choice=1, payoff=99)
    assert model.expectancies == pytest.approx([2 + 0.4 * 5, 3 + 0.6 * 10, 5])
    model.update("c", -50)
    assert model.expectancies == pytest.approx([4, 9, 1e-4])


def test_with_equal_payoffs_the_model_is_polyas_urn():
    # From one ball of each colour, the count of one colour in four draws is uniform.
    counts = []
    for seed in range(1000):
        model = StrategySelectionLearning([0, 1], strength=2, random_state=seed)
        for _ in range(4):
            model.update(model.choose(), 1)
        counts.append(round(model.expectancies[0]) - 1)
    assert np.bincount(counts) / 1000 == pytest.approx([0.2] * 5, abs=0.04)


@given(seeds)
def test_without_features_the_bandit_is_ucb1(seed):
    payoffs, earned, expected = noise(seed, tasks=30)[1], [[], [], [], []], []
    for time, row in enumerate(payoffs):
        bounds = [np.mean(e) + np.sqrt(2 * np.log(time) / len(e)) if e else np.inf for e in earned]
        expected.append(arm := np.argmax(bounds))
        earned[arm].append(row[arm])
    played = UpperConfidenceBandit(range(4), exploration=1).play(payoffs)
    assert played["chosen"].tolist() == expected


@given(seeds)
def test_bounds_are_a_ridge_regression_and_its_standard_error(seed):
    features, payoffs = noise(seed, learners=2)
    features = features * [1e-6, 1, 1e6] + [0, 1e6, 0]
    bandit = UpperConfidenceBandit([0, 1], exploration=0.5, ridge=2)
    for task in range(19):
        bandit.update(task % 2, payoffs[task, task % 2], features[task])
    scaled = StandardScaler().fit(features[:19]).transform(features)
    for arm, bound in bandit.upper_bounds(features[19]).items():
        rows = scaled[arm:19:2]
        mean = Ridge(2).fit(rows, payoffs[arm:19:2, arm]).predict(scaled[19:])[0]
        centred, new = rows - rows.mean(axis=0), scaled[19] - rows.mean(axis=0)
        variance = 1 / len(rows) + new @ np.linalg.inv(centred.T @ centred + 2 * np.eye(3)) @ new
        assert bound == pytest.approx(mean + 0.5 * np.sqrt(2 * np.log(19) * variance))


def test_features_with_gaps_let_the_bandit_beat_every_fixed_choice():
    features, losses = two_regimes(tasks=300)
    features = features.assign(size=np.log(features["size"]), constant=0.1, unknown=np.nan)
    features.loc[::7, "noise"] = np.nan
    bandit = UpperConfidenceBandit(losses.columns)
    assert bandit.play(-losses, features)["regret"][100:].mean() < 0.05  # 'steady' has 0.4
    task = features.iloc[1]
    assert bandit.upper_bounds(task[::-1].to_dict()).equals(bandit.upper_bounds(task))
    with pytest.raises(ValueError, match="lack 'size'"):
        bandit.choose(task.drop("size"))
    with pytest.raises(ValueError, match="had 4 features, not 0"):
        bandit.choose()


@streams
def test_the_better_learner_takes_over_from_its_own_payoffs_alone(kind):
    payoffs = 1.0 * (np.random.default_rng(0).random((400, 2)) < [0.3, 0.8])
    chosen = kind([0, 1]).play(payoffs)["chosen"].to_numpy()
    assert chosen[200:].mean() > 0.75
    payoffs[np.arange(400), 1 - chosen] = 1000
    assert (kind([0, 1]).play(payoffs)["chosen"] == chosen).all()


@streams
def test_bad_feedback_is_named_and_teaches_nothing(kind):
    stream, fresh = kind(["a", "b"]), kind(["a", "b"])
    with pytest.raises(ValueError, match="'c' is not one of"):
        stream.update("c", 1)
    with pytest.raises(ValueError, match="payoff must be a finite"):
        stream.update("a", np.nan)
    with pytest.raises(ValueError, match="no column for the learner 'b'"):
        stream.play(pd.DataFrame({"a": [1]}))
    with pytest.raises(ValueError, match="distinct names"):
        kind(["a", "a"])
    payoffs = noise(0, learners=2)[1]
    assert stream.play(payoffs).equals(fresh.play(payoffs))


def test_a_learner_that_cannot_run_does_not_stall_the_bandit():
    payoffs = pd.DataFrame({"absent": np.nan, "poor": 0.0, "good": np.ones(30)})
    played = UpperConfidenceBandit(payoffs.columns).play(payoffs)
    assert played["chosen"][10:].eq("good").all()
