"""Selectors against enumeration and other libraries, and the contract that all of them keep."""

import pickle
import subprocess
import sys

import numpy as np
import optuna
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import NotFittedError
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics.pairwise import manhattan_distances
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from metalearner.selection import (
    BlendSelector,
    ForestSelector,
    KernelSelector,
    NeighbourSelector,
    PairwiseSelector,
    PortfolioSelector,
    RegressionSelector,
    SingleBestSelector,
    TunedSelector,
)
from metalearner.selection.blend import vote
from metalearner.selection.tables import completed, quantiles
from tests.selection_tables import noise, two_regimes

READING = [
    NeighbourSelector(),
    KernelSelector(),
    ForestSelector(n_estimators=5, max_features=1),
    RegressionSelector(ExtraTreesRegressor(3)),
    PairwiseSelector(LogisticRegression()),
    TunedSelector(n_trials=3),
    BlendSelector([KernelSelector(), ForestSelector(n_estimators=3)]),
]
STATIC = [SingleBestSelector(), PortfolioSelector()]
every_selector = pytest.mark.parametrize(
    "selector", READING + STATIC, ids=lambda s: type(s).__name__
)
seeds = st.integers(0, 10**6)
NEW = pd.DataFrame({"unread": "text", "noise": 0.0, "size": [2, 5000]})


def as_quantiles(features):
    return (rankdata(features, axis=0) - 0.5) / len(features)


@pytest.mark.parametrize("selector", [*READING, RegressionSelector(), PairwiseSelector()], ids=repr)
def test_features_are_read_by_name_and_decide_the_choice(selector):
    fitted = clone(selector).fit(*two_regimes())
    assert fitted.feature_names_in_.tolist() == ["size", "noise"]
    assert fitted.learners_.tolist() == ["small", "large", "steady"]
    assert fitted.predict(NEW).tolist() == ["small", "large"]
    assert fitted.predict(NEW.iloc[1]).tolist() == ["large"]
    assert fitted.predict([[5000, np.nan], [-np.inf, 0]]).tolist() == ["large", "small"]
    assert fitted.rank(NEW[:0]).shape == (0, 3)


@pytest.mark.parametrize("selector", STATIC, ids=repr)
def test_static_selectors_read_nothing(selector):
    fitted = clone(selector).fit(*two_regimes())
    assert not len(fitted.feature_names_in_)
    assert fitted.predict(pd.DataFrame(index=[0, 1])).tolist() == ["steady"] * 2
    assert fitted.predict(pd.Series()).tolist() == ["steady"]


@every_selector
def test_units_and_pickling_change_nothing(selector):
    features, losses = noise(0)
    expected = clone(selector).fit(features, losses).rank(features)
    rescaled = clone(selector).fit(features * 1024 - 3, losses * 4 + np.arange(20)[:, None])
    assert (pickle.loads(pickle.dumps(rescaled)).rank(features * 1024 - 3) == expected).all()


@every_selector
def test_gaps_give_a_full_ranking_with_the_untried_last(selector):
    features, losses = noise(1)
    features[::3, 0] = features[:, 1] = losses[:, 0] = losses[::4, 1] = losses[5] = np.nan
    ranking = clone(selector).fit(features, losses).rank(features)
    assert (np.sort(ranking) == np.arange(4)).all()
    assert (ranking[:, -1] == 0).all()


@every_selector
@pytest.mark.parametrize("losses", [[[1.0], [2.0]], [[1.0, 1.0], [1.0, 1.0]], [[0, 1], [0, 2]]])
def test_lone_tied_and_unbeaten_learners(selector, losses):
    assert clone(selector).fit([[0], [0]], losses).predict([[1]]).tolist() == [0]


def test_polars_frames_are_read_by_name():
    features, losses, new = (pl.DataFrame(t.to_dict("list")) for t in (*two_regimes(), NEW))
    assert KernelSelector().fit(features, losses).predict(new).tolist() == ["small", "large"]


def test_tasks_are_matched_by_label():
    features, losses = two_regimes()
    assert (
        NeighbourSelector(n_neighbours=1, prior=0)
        .fit(features[::-1], losses)
        .score(features[::-1], losses)
        == 0
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f, t: (f[1:], t), "features for 59 tasks and losses for 60"),
        (lambda f, t: (f.set_axis(f.index + 1), t), "name different tasks"),
        (lambda f, t: (f.assign(kind="a"), t), "'kind' of the features is not numeric"),
        (lambda f, t: (f.iloc[:, :0], t), "at least one feature"),
        (lambda f, t: (f, t.assign(large=np.inf)), "'large' has an infinite loss"),
        (lambda f, t: (f, t * np.nan), "losses are empty"),
        (lambda f, t: (f, t[["small", "small"]]), "two columns called 'small'"),
        (lambda f, t: (f, t["small"]), "losses must be a table"),
    ],
)
def test_bad_tables_are_named(spoil, message):
    with pytest.raises(ValueError, match=message):
        NeighbourSelector().fit(*spoil(*two_regimes()))


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        KernelSelector().predict(NEW)
    fitted = KernelSelector().fit(*two_regimes())
    with pytest.raises(ValueError, match="lack 'size'"):
        fitted.predict(NEW[["noise"]])
    with pytest.raises(ValueError, match="reads 2 features, not 3"):
        fitted.predict([[1, 2, 3]])
    with pytest.raises(ValueError, match="takes no sample_weight"):
        PairwiseSelector(KNeighborsClassifier()).fit(*two_regimes())


def test_a_learner_run_only_on_easy_tasks_is_not_favoured():
    losses = pd.DataFrame({"never": np.nan, "lucky": [2, np.nan], "good": [1, 100]})
    selector = SingleBestSelector().fit(np.zeros((2, 1)), losses)
    assert selector.rank([[0]]).tolist() == [["good", "lucky", "never"]]


@given(seeds)
def test_gaps_are_filled_by_two_way_least_squares(seed):
    losses = noise(seed, tasks=6)[1]
    gaps = np.random.default_rng(seed).random(losses.shape) < 0.4
    gaps[0] = gaps[:, 0] = False
    design = np.c_[np.eye(6).repeat(4, axis=0), np.tile(np.eye(4), (6, 1))]
    effects = np.linalg.lstsq(design[~gaps.ravel()], losses[~gaps])[0]
    expected = np.where(gaps, (design @ effects).reshape(6, 4), losses)
    assert completed(np.where(gaps, np.nan, losses)) == pytest.approx(expected)


def test_a_value_between_known_ones_is_nearer_the_nearer():
    rows = np.array([[100.0], [100], [400], [400]])
    new = np.array([[130], [np.nan], [np.inf]])
    assert quantiles(new, rows).ravel() == pytest.approx([0.3, 0.5, 0.75])


@given(seeds)
def test_each_member_of_the_portfolio_is_the_best_addition(seed):
    features, losses = noise(seed, tasks=8, learners=6)
    order = PortfolioSelector().fit(features, losses).rank(features)[0].tolist()
    for size in range(6):
        values = [losses[:, [*order[:size], more]].min(axis=1).mean() for more in order[size:]]
        assert values[0] == pytest.approx(min(values))


@given(seeds)
def test_neighbours_kernel_and_regression_agree_with_scikit_learn(seed):
    features, losses = noise(seed)
    places, new = as_quantiles(features), np.random.default_rng(seed + 1).random((5, 3))
    asked = quantiles(new, features)
    distances = manhattan_distances(asked, places).round(9)
    near = (rankdata(distances, "min", axis=1) <= 4) @ losses  # quantiles often tie
    kernel = KernelRidge(0.3, kernel=lambda a, b: 10 + np.exp(-abs(a - b).sum() / 2))
    for selector, expected in [
        (NeighbourSelector(n_neighbours=4, prior=2), near + 2 * losses.mean(axis=0)),
        (KernelSelector(width=2, noise=0.3, power=1), kernel.fit(places, losses).predict(asked)),
        (RegressionSelector(Ridge(), power=1), Ridge().fit(places, losses).predict(asked)),
    ]:
        assert (selector.fit(features, losses).rank(new) == expected.argsort()).all()


def test_where_losses_are_ranks_the_forest_is_scikit_learns():
    features, losses = noise(2, tasks=40)
    ranks, settings = rankdata(losses, axis=1), ForestSelector(n_estimators=10).get_params()
    expected = ExtraTreesRegressor(**settings).fit(as_quantiles(features), ranks)
    expected = expected.predict(as_quantiles(features))
    ranking = ForestSelector(**settings).fit(features, ranks).rank(features)
    assert np.take_along_axis(expected, ranking, axis=1) == pytest.approx(np.sort(expected))


@pytest.mark.parametrize("selector", [PairwiseSelector(), ForestSelector(n_estimators=2)], ids=repr)
def test_one_large_loss_outweighs_many_small_wins(selector):
    losses = [[0, 1]] * 9 + [[100, 0]]
    assert selector.fit(np.zeros((10, 1)), losses).predict([[0]]).tolist() == [1]


def test_learners_outside_the_tournament_follow_in_the_portfolios_order():
    features, losses = noise(3, learners=6)
    ranking = PairwiseSelector(LogisticRegression(), max_learners=3).fit(features, losses)
    order = PortfolioSelector().fit(features, losses).rank(features)
    assert (ranking.rank(features)[:, 3:] == order[:, 3:]).all()


@pytest.mark.parametrize(
    "selector", [NeighbourSelector(n_neighbours=3), KernelSelector()], ids=repr
)
@given(seed=seeds, n_groups=st.integers(2, 20))
def test_closed_forms_equal_refitting_without_each_group(selector, seed, n_groups):
    (features, losses), groups = noise(seed), np.arange(20) % n_groups
    found = selector._held_out(features, losses, groups)
    for held in groups == np.arange(n_groups)[:, None]:
        selector._learn(features[~held], losses[~held])
        assert found[held] == pytest.approx(selector._demerits(features[held]), abs=1e-9)


@pytest.mark.parametrize(
    ("selector", "space"),
    [
        (NeighbourSelector(prior=0), {"n_neighbours": [1]}),
        (RegressionSelector(), {"estimator": [KNeighborsRegressor(1)]}),
    ],
)
def test_tuning_with_groups_cannot_copy_from_a_twin(selector, space):
    features, losses = (np.repeat(table, 6, axis=0) for table in noise(4))
    tuned = TunedSelector(selector, space=space, n_trials=1)
    assert tuned.fit(features, losses).trials_["regret"][0] == 0
    assert tuned.fit(features, losses, np.arange(120) // 6).trials_["regret"][0] > 0.15


def test_each_verdict_has_one_vote_and_rounding_has_none():
    verdicts = np.array([[[0, 1e9]], [[1e-20, 0]], [[1e-20, 0]], [[0.3, 0.1 + 0.2]]])
    assert vote(verdicts)[0] == pytest.approx([0.25, -0.25])


def test_a_blend_hands_its_groups_to_a_tuned_member():
    blend = BlendSelector([TunedSelector(n_trials=1)])
    with pytest.raises(ValueError, match="two groups"):
        blend.fit(*noise(0), groups=["one"] * 20)


def test_tuning_is_seeded_quiet_and_improves_on_its_start(capfd):
    features, losses = two_regimes()
    verbosity, start = optuna.logging.get_verbosity(), NeighbourSelector(n_neighbours=50, prior=10)
    first, again, other = (
        TunedSelector(start, n_trials=12, random_state=seed).fit(features, losses).trials_
        for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)
    assert first["regret"][0] < first.query("n_neighbours == 50 and prior == 10")["regret"].item()
    assert start.n_neighbours == 50
    assert optuna.logging.get_verbosity() == verbosity
    assert capfd.readouterr() == ("", "")


def test_a_space_may_reach_into_the_estimator():
    space = {"estimator": [Ridge()], "estimator__alpha": (1e-3, 1e5)}
    tuned = TunedSelector(RegressionSelector(LinearRegression()), space=space, n_trials=4, n_best=1)
    assert tuned.fit(*two_regimes()).predict(NEW).tolist() == ["small", "large"]
    assert space["estimator"][0].alpha == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"selector": SingleBestSelector()}, "no settings to tune"),
        ({"space": {"noise": 3}}, "list of choices or a pair"),
        ({"space": {"noise": (1, 2, 3)}}, "list of choices or a pair"),
        ({"space": {"noise": [-1]}}, "'noise' parameter"),
        ({"space": {"nose": [1]}}, "Invalid parameter 'nose'"),
    ],
)
def test_a_bad_space_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        TunedSelector(**options).fit(*two_regimes())


def test_scikit_learns_search_takes_a_selector():
    search = GridSearchCV(NeighbourSelector(), {"n_neighbours": [60, 3]}, cv=2)
    assert search.fit(*two_regimes()).best_params_ == {"n_neighbours": 3}


def test_importing_loads_neither_optuna_nor_forests():
    script = "import sys, metalearner.selection; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"optuna", "sklearn.ensemble"}.intersection(loaded)
