"""Selectors against enumeration and other libraries, and the contract that all of them keep."""

import numpy as np
import pandas as pd
import pytest

from metalearner.selection import NeighbourSelector, SingleBestSelector


def two_regimes(tasks=60, seed=0):
    """'small' wins below size 100 and 'large' above it, while 'steady' is best on average."""
    rng = np.random.default_rng(seed)
    size = 10 ** rng.permutation(
        np.r_[np.linspace(0, 1.8, tasks // 2), np.linspace(2.2, 4, tasks // 2)]
    )
    features = pd.DataFrame({"size": size, "noise": rng.normal(size=tasks)})
    losses = pd.DataFrame({"small": 1.0 * (size > 100), "large": 1.0 * (size < 100), "steady": 0.4})
    return features, losses.add(rng.uniform(0, 0.2, tasks), axis=0)


def test_neighbours_find_the_regimes():
    features, losses = two_regimes()
    new = pd.DataFrame({"noise": 0.0, "size": [2, 5000], "unread": "text"})
    assert NeighbourSelector().fit(features, losses).predict(new).tolist() == ["small", "large"]
    assert SingleBestSelector().fit(features, losses).predict(new).tolist() == ["steady"] * 2


def test_a_learner_run_only_on_easy_tasks_is_not_favoured():
    losses = pd.DataFrame({"never": np.nan, "lucky": [2, np.nan], "good": [1, 100]})
    selector = SingleBestSelector().fit(np.zeros((2, 1)), losses)
    assert selector.rank([[0]]).tolist() == [["good", "lucky", "never"]]
    assert selector.score(np.zeros((2, 1)), losses) == pytest.approx(0)
