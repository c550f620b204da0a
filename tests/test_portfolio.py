import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import toolbox
from environments import Environment
from metalearner import AdaptiveRegressor, Policy
from metalearner.experience import Experience, Source
from metalearner.experience.samples import data_hash, draw
from metalearner.policy.policy import allowance
from metalearner.tuning.portfolio import Audition, search_settings, split_families, summarise
from toolbox import registry

DEPTH = "estimator__max_depth"
ROWS = 120


def quadrants(seed, family):
    """A step and an interaction, which neither a line nor a stump can fit."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    y = 4.0 * ((X["a"] > 0) & (X["b"] > 0)) + rng.normal(0, 0.5, len(X))
    return Source(Environment(X, y, name=f"quadrants_{seed}"), "regression", family)


SOURCES = [quadrants(seed, f"family_{seed % 4}") for seed in range(5)]


def tree(depth):
    return DecisionTreeRegressor(max_depth=depth, random_state=0)


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    toolbox.register("stump", tree(1))
    experience = Experience(tmp_path_factory.mktemp("experience"))
    options = {"measures": ["general"], "sizes": [ROWS], "n_jobs": 1, "progress": False}
    yield experience.record(SOURCES, learners=["ridge", "stump"], **options).episodes("regression")
    registry.unregister("stump")


def search(episodes, ranges=None, sources=SOURCES, **options):
    options = {"n_trials": 4, "n_confirmed": 1, "price": 0, "progress": False} | options
    ranges = {DEPTH: (1, 4)} if ranges is None else ranges
    return search_settings("stump", ranges, episodes, sources, **options)


def live_standing(episode, depths):
    source = next(one for one in SOURCES if one.name == episode.environment)
    (sample,) = draw(source, data_hash(source.environment), [ROWS], 1)
    learners = ["ridge", *map(tree, depths)]
    model = AdaptiveRegressor(learners=learners, policy=Policy.flat(), n_jobs=1)
    errors = model.fit(sample.X, sample.y).predict(sample.test_X) - sample.test_y
    return episode.standing(np.sqrt(np.mean(errors**2)))


def test_it_finds_a_deeper_tree_whose_gain_is_that_of_live_fits(episodes, capsys):
    found = search(episodes).droplevel("trial")
    depth = found["settings"]["beside"][DEPTH]
    assert depth > 1
    held_out = split_families(episodes, 0)[1]
    before = pd.Series([live_standing(one, [1]) for one in held_out])
    for role, depths in {"beside": [1, depth], "instead": [depth]}.items():
        gains = before - [live_standing(one, depths) for one in held_out]
        first, second = gains.groupby([one.family for one in held_out]).mean()
        assert found["gain"][role] == pytest.approx((first + second) / 2, abs=1e-3)
        assert found["standard_error"][role] == pytest.approx(abs(first - second) / 2, abs=1e-3)
    assert (found["gain"] > 0.2).all()
    assert capsys.readouterr() == ("", "")


def test_the_registered_settings_go_first_and_gain_nothing_in_their_own_place(episodes):
    instead = search(episodes, n_trials=1).loc[0, "instead"]
    assert instead["settings"] == {DEPTH: 1}
    assert instead["gain"] == pytest.approx(0, abs=1e-5)


def test_a_resumed_search_repeats_no_trial_and_ends_as_an_unbroken_one(
    episodes, tmp_path, monkeypatch
):
    unbroken = search(episodes, n_confirmed=4)
    search(episodes, n_trials=3, storage=tmp_path / "journal")
    heard, hear = [], Audition.hear
    monkeypatch.setattr(Audition, "hear", lambda *given: heard.append(1) or hear(*given))
    resumed = search(episodes, n_confirmed=4, storage=tmp_path / "journal")
    pd.testing.assert_frame_equal(resumed.drop(columns="seconds"), unbroken.drop(columns="seconds"))
    searching, held_out = split_families(episodes, 0)
    assert len(heard) == len(searching) + 4 * len(held_out)


def test_a_journal_of_other_ranges_is_not_reused(episodes, tmp_path):
    for depth in (2, 3):
        found = search(episodes, {DEPTH: [depth]}, n_trials=1, storage=tmp_path / "journal")
        assert found["settings"].iloc[0] == {DEPTH: depth}


def test_time_is_priced_and_a_replacement_is_refunded_its_rival(episodes, monkeypatch):
    ticks = iter(range(0, 1000, 2))
    monkeypatch.setattr(time, "thread_time", lambda: next(ticks))
    slow = [
        replace(one, runs={name: replace(run, seconds=5) for name, run in one.runs.items()})
        for one in episodes
    ]
    found = search(slow, n_trials=1, price=0.3).loc[0]
    assert found["seconds"].tolist() == [2, -3]
    seconds = allowance(episodes[0].features)
    assert (found["worth"] - found["gain"]).tolist() == pytest.approx(
        [-0.6 / seconds, 0.9 / seconds], rel=0.01
    )


def test_a_family_of_many_tables_counts_once():
    heard = pd.DataFrame({"family": list("aaab"), "gain": [1, 2, 3, 6], "allowances": 2})
    row = summarise(heard.assign(role="beside", seconds=6), price=0.5).loc["beside"]
    assert row[["gain", "standard_error", "worth", "families"]].tolist() == [4, 2, 3, 2]


@pytest.mark.parametrize("seed", range(10))
def test_no_family_is_both_searched_and_held_out(episodes, seed):
    rng = np.random.default_rng(seed)
    many = [
        replace(episodes[0], environment=str(table), family=str(table % 7), size=size)
        for table in range(rng.integers(7, 30))
        for size in range(rng.integers(1, 4))
    ]
    searching, held_out = split_families(many, seed)
    searched, kept = ({one.family for one in side} for side in (searching, held_out))
    assert (len(searched), len(kept), searched & kept) == (3, 4, set())
    tables = sorted({one.environment for one in many if one.family in searched})
    assert sorted(one.environment for one in searching) == tables
    assert len(held_out) == sum(one.family in kept for one in many)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ranges": {"deepness": (1, 4)}}, "some of these settings: .*max_depth"),
        ({"ranges": {}}, "some of these settings"),
        ({"ranges": {DEPTH: (4, 1)}}, "list of choices"),
        ({"ranges": {DEPTH: []}}, "list of choices"),
        ({"n_trials": 0}, "n_trials must be"),
        ({"price": -1}, "price must be"),
        ({"blend": ["ridge", "rigde"]}, "no runs of 'rigde'"),
        ({"sources": SOURCES[1:]}, "lacks 'quadrants_0'"),
    ],
)
def test_bad_options_are_named(episodes, options, message):
    with pytest.raises(ValueError, match=message):
        search(episodes, **options)


def test_unsuitable_experience_is_refused(episodes):
    with pytest.raises(ValueError, match="on 4 families, and these episodes hold 3"):
        search(episodes[:3])
    with pytest.raises(ValueError, match="one task at a time"):
        search([*episodes, replace(episodes[0], task="classification")])
    with pytest.raises(ValueError, match="has changed since"):
        search([replace(one, answers=one.answers + 1) for one in episodes])
