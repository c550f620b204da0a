import numpy as np
import pytest

from toolbox.connectionist import NetworkClassifier, NetworkRegressor
from toolbox.trees import BoostingClassifier, BoostingRegressor, boosters, boosting

X = np.random.default_rng(0).normal(size=(100, 8))
Y = np.exp(X[:, 0] + X[:, 1] * X[:, 2] / 2)
BOOSTING = {
    "rate": 0.5,
    "leaves_factor": 2,
    "leaf_rows_factor": 5,
    "columns_factor": 0.3,
    "random_cuts": True,
    "penalty": 20,
}
NETWORK = {"width": 8, "depth": 1, "epochs": 150, "rate": 0.03, "decay_factor": 0, "ramps": 3}


@pytest.mark.parametrize(
    ("kind", "changes"), [(BoostingRegressor, BOOSTING), (NetworkRegressor, NETWORK)]
)
def test_every_setting_changes_the_predictions(kind, changes):
    assert set(kind().get_params()) == {*changes, "log_target", "random_state"}
    usual = kind().fit(X, Y).predict(X)
    for name, value in changes.items():
        assert not np.allclose(kind(**{name: value}).fit(X, Y).predict(X), usual), name


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (BoostingClassifier, BOOSTING),
        (BoostingRegressor, [*BOOSTING, "log_target"]),
        (NetworkClassifier, NETWORK),
        (NetworkRegressor, [*NETWORK, "log_target"]),
    ],
)
@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "many"])
def test_a_bad_setting_is_named(kind, names, value):
    for name in names:
        with pytest.raises(ValueError, match=f"'{name}' parameter"):
            kind(**{name: value}).fit(X, (Y > 1).astype(int))


@pytest.mark.parametrize("seed", range(5))
def test_trees_keep_to_their_leaves_and_rows(seed):
    leaves_factor, rows_factor = np.random.default_rng(seed).uniform(0.1, 3, 2)
    model = BoostingRegressor(leaves_factor=leaves_factor, leaf_rows_factor=rows_factor).fit(X, Y)
    nodes = model.model_.members[0][1].booster.trees_to_dataframe()
    leaves = nodes[nodes["left_child"].isna()]
    # On 100 rows the usual tree has 4 leaves of at least 2.5 rows.
    assert leaves.groupby("tree_index").size().max() == max(2, int(4 * leaves_factor))
    assert leaves["count"].min() >= int(2.5 * rows_factor)


@pytest.mark.parametrize("engine", [boosters.LightBooster, boosters.HistogramBooster])
def test_a_leaf_is_shrunk_by_the_rate_and_the_penalty(engine):
    side = np.repeat([[-1.0], [1.0]], 10, axis=0)
    settings = boosters.Settings("squared", 0.5, 2, 1, 1.0, False, penalty=30.0, seed=0)
    booster = engine(side, side, np.ones(20), settings)
    booster.grow(1)
    np.testing.assert_allclose(booster.scores(side, 0, 1), 0.5 * side * 10 / (10 + 30))


def test_the_least_factors_still_grow_trees(monkeypatch):
    least = dict.fromkeys(["leaves_factor", "leaf_rows_factor", "columns_factor"], 1e-9)
    monkeypatch.setattr(boosting, "MAX_ROUNDS", 20)
    assert BoostingRegressor(**least).fit(X[:, :1], X[:, 0]).score(X[:, :1], X[:, 0]) > 0.7


def test_the_network_has_the_layers_and_ramps_asked_for():
    model = NetworkClassifier(width=5, depth=3, ramps=4).fit(X, Y > 1)
    assert model.model_.networks.sizes == (8 + 8 * 4, 5, 5, 5, 2)
    assert NetworkRegressor(ramps=0).fit(X, Y).model_.networks.sizes[0] == 8


def test_overwhelming_weight_decay_gives_a_constant():
    predicted = NetworkRegressor(decay_factor=1e6).fit(X, Y).predict(X)
    assert np.ptp(predicted) == 0
