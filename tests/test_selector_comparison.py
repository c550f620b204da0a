"""Regret, the gap closed and their intervals."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ttest_1samp

from metalearner.selection import (
    ForestSelector,
    NeighbourSelector,
    PortfolioSelector,
    SingleBestSelector,
    TunedSelector,
    compare_selectors,
)
from metalearner.selection.evaluation import ratio_and_interval
from tests.selection_tables import noise, two_regimes

NEAREST = NeighbourSelector(n_neighbours=1, prior=0)


def test_a_comparison_worked_by_hand():
    # Each task's nearest neighbour is its partner in the other fold, and the single best is a.
    features, folds = [[0], [0], [9], [9]], [1, 2, 1, 2]
    losses = pd.DataFrame({"a": [0, 0, 3, 1], "b": [8, 8, 0, 2]})
    found = compare_selectors({"near": NEAREST}, features, losses, folds=folds)
    assert found.frame["chosen"].tolist() == ["a", "a", "a", "b"]
    summary = found.summary().loc["near", ["loss", "regret", "gap_closed"]]
    assert summary.tolist() == pytest.approx([5 / 4, 4 / 4, 1 - 4 / 3])


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_the_single_best_closes_nothing_and_trying_everything_closes_all(seed):
    tables = noise(seed)
    single = compare_selectors(SingleBestSelector(), *tables, folds=2).summary()
    everything = compare_selectors(PortfolioSelector(), *tables, folds=2, tries=9).summary()
    assert single.filter(like="gap").to_numpy().tolist() == [[0, 0, 0]]
    assert everything.filter(like="gap").to_numpy().tolist() == [[1, 1, 1]]


def test_the_regrets_interval_is_students_over_groups_and_seeds_do_not_narrow_it():
    groups = np.arange(60) // 3
    found = compare_selectors(NEAREST, *noise(0, tasks=60), groups=groups, seeds=[0, 1])
    means = found.frame.query("seed == 0")["regret"].groupby(groups).mean()
    ends = found.summary().iloc[0][["regret_low", "regret_high"]]
    assert ends.tolist() == pytest.approx(ttest_1samp(means, 0).confidence_interval())


def test_the_ratios_interval_covers():
    rng = np.random.default_rng(0)
    gaps = rng.exponential(size=(1000, 100))
    regrets = gaps * (rng.random(gaps.shape) < 0.5) + rng.exponential(0.1, gaps.shape)
    _, low, high = np.transpose(list(map(ratio_and_interval, regrets, gaps)))
    assert np.mean((low < 0.6) & (high > 0.6)) == pytest.approx(0.95, abs=0.025)


def test_groups_keep_twins_from_closing_the_gap():
    features, losses = (np.repeat(table, 4, axis=0) for table in noise(1, tasks=40))
    twins = compare_selectors(NEAREST, features, losses).summary()
    apart = compare_selectors(NEAREST, features, losses, groups=np.arange(160) // 4).summary()
    assert twins["gap_closed"].item() == 1
    assert apart["gap_closed"].item() < 0.5


def test_tuning_sees_only_the_training_tasks_and_their_groups():
    seen = []

    class Watched(TunedSelector):
        def fit(self, features, losses, groups=None):
            seen.append((list(losses.index), list(groups)))
            return super().fit(features, losses, groups)

    groups = np.arange(8) // 2
    compare_selectors(Watched(n_trials=1), *noise(0, tasks=8), folds=groups // 2, groups=groups)
    assert seen == [([4, 5, 6, 7], [2, 2, 3, 3]), ([0, 1, 2, 3], [0, 0, 1, 1])]


def test_seeds_reach_the_selector():
    found = compare_selectors(ForestSelector(n_estimators=1), *noise(0), folds=2, seeds=[1, 2, 1])
    first, second, again = found.frame["chosen"].to_numpy().reshape(3, -1).tolist()
    assert first == again != second


def test_a_choice_that_was_not_run_costs_the_worst_and_is_counted():
    losses = pd.DataFrame({"a": [0, 0, np.nan, np.nan], "b": [1, 1, 1, np.nan], "c": 5.0})
    losses.loc[3] = np.nan
    found = compare_selectors(SingleBestSelector(), np.zeros((4, 1)), losses)
    assert found.frame["regret"].tolist() == [0, 0, 4]
    assert found.summary()["not_run"].item() == pytest.approx(1 / 3)


def test_there_is_no_gap_to_close_when_one_learner_always_wins():
    summary = compare_selectors(NEAREST, np.eye(4), [[0, 1]] * 4).summary().iloc[0]
    assert summary["regret"] == 0
    assert np.isnan(summary["gap_closed"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "at least two folds"),
        ({"groups": ["one"] * 60}, "at least two folds"),
        ({"groups": ["a", None] * 30}, "groups are missing"),
        ({"groups": [1, 2]}, "groups for 2 tasks"),
        ({"groups": np.arange(60) // 2, "folds": np.arange(60) % 2}, "split a group"),
        ({"tries": 0}, "tries must"),
        ({"seeds": []}, "one seed"),
        ({"seeds": 5}, "seeds must"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        compare_selectors(NEAREST, *two_regimes(), **options)
