"""C4.5 and the tree grower, against Weka's J48, scikit-learn and worked examples."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from tests.tables import mixed_table
from tests.test_rules import follow
from toolbox.problem import prepare
from toolbox.trees.c45 import C45Classifier
from toolbox.trees.induction import Ranked, c45_tree, grow_in_full
from toolbox.trees.tree_loops import MAX_DEPTH, pessimistic_errors

NOMINAL = np.array([False, False, False, True, True, True])
# From J48 of Weka 3.9.7, by seed: the mean square of its probabilities of each class on the
# last 200 rows of `noisy_table`, having learned from the first 400.
J48 = [
    [0.175454, 0.179215, 0.22077],
    [0.116365, 0.171573, 0.160035],
    [0.163091, 0.089237, 0.17665],
    [0.280867, 0.197077, 0.211953],
    [0.155284, 0.133622, 0.156836],
    [0.135424, 0.098308, 0.145722],
    [0.253341, 0.183732, 0.230047],
    [0.14919, 0.175728, 0.167087],
    [0.144152, 0.146984, 0.11698],
    [0.230816, 0.162455, 0.257193],
    [0.14312, 0.149963, 0.140525],
    [0.14674, 0.117041, 0.150323],
]


def noisy_table(seed):
    """Three numbers and three categories, with gaps unless the seed is a multiple of 3."""
    rng = np.random.RandomState(seed)  # its stream never changes
    X = np.column_stack([rng.normal(size=(600, 3)).round(2), rng.randint([2, 4, 9], size=(600, 3))])
    signal = X[:, 0] + X[:, 1] * X[:, 3] + X[:, 4] % 2 + (X[:, 5] < 3) + rng.normal(size=600)
    X[rng.random_sample(X.shape) < seed % 3 / 10] = np.nan
    return X, np.digitize(signal, [0, 1.5])


def ranked(X, y, nominal=None, weights=None):
    nominal = np.zeros(X.shape[1], bool) if nominal is None else nominal
    return Ranked.of(X, nominal, y, int(y.max()) + 1, len(y) if weights is None else weights.sum())


def shares(tree, X):
    return tree.follow(X, tree.counts / tree.nodes["size"][:, None])


@pytest.mark.parametrize("seed", range(len(J48)))
def test_the_probabilities_are_those_of_j48(seed):
    X, y = noisy_table(seed)
    tree = c45_tree(ranked(X[:400], y[:400], NOMINAL), np.ones(400), 2, 0.25)
    np.testing.assert_allclose((shares(tree, X[400:]) ** 2).mean(axis=0), J48[seed], atol=2e-5)


def test_quinlans_weather_gives_his_tree():
    X = pd.DataFrame(
        {
            "outlook": ["sunny"] * 5 + ["overcast"] * 4 + ["rain"] * 5,
            "temperature": [75, 80, 85, 72, 69, 72, 83, 64, 81, 71, 65, 75, 68, 70],
            "humidity": [70, 90, 85, 95, 70, 90, 78, 65, 75, 80, 70, 80, 80, 96],
            "windy": [letter == "t" for letter in "ttffftftfttfff"],
        }
    )
    model = C45Classifier().fit(X, list("ynnnyyyyynnyyy")).model_
    assert model.lines(prepare(X, [0, 1] * 7, "classification").table.features, say_class) == [
        "if outlook is 'rain':",
        "    if windy is true: n",
        "    else: y",
        "else if outlook is 'sunny':",
        "    if humidity > 75: n",
        "    else: y",
        "else if outlook is 'overcast': y",
        "else: y",
    ]


def say_class(outputs):
    return "ny"[outputs.argmax()]


@pytest.mark.parametrize(
    ("size", "errors", "expected"), [(6, 0, 1.237797), (16, 1, 2.475715), (3, 2.5, 3)]
)
def test_pessimistic_errors(size, errors, expected):
    found = pessimistic_errors(float(size), float(errors), 0.25, NormalDist().inv_cdf(0.75))
    assert found == pytest.approx(expected, abs=1e-6)


@given(st.integers(0, 1000))
def test_a_whole_weight_is_so_many_copies(seed):
    X, y = noisy_table(seed)
    copies = np.random.default_rng(seed).integers(1, 4, len(y))
    rows = np.repeat(np.arange(len(y)), copies)
    weighted = c45_tree(ranked(X, y, NOMINAL, copies), copies * 1.0, 2, 0.25)
    repeated = c45_tree(ranked(X[rows], y[rows], NOMINAL), np.ones(len(rows)), 2, 0.25)
    np.testing.assert_allclose(shares(weighted, X), shares(repeated, X), atol=2e-3)


@given(st.integers(0, 1000))
def test_the_leaves_share_out_all_the_rows(seed):
    X, y = noisy_table(seed)
    tree = c45_tree(ranked(X, y, NOMINAL), np.ones(len(y)), 2, 0.25)
    at_leaves = tree.counts[tree.nodes["width"] == 0].sum(axis=0)
    np.testing.assert_allclose(at_leaves, np.bincount(y), rtol=1e-3)
    np.testing.assert_allclose(shares(tree, np.full((1, 6), np.nan))[0], at_leaves / 600, atol=1e-3)


@pytest.mark.parametrize("penalty", [0.5, 2, 8])
def test_gini_growth_and_pruning_are_scikit_learns(penalty):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(900, 4)).astype("f4").astype(float), rng.uniform(1, 2, 900)
    y = (X[:, :3] + rng.normal(size=(900, 3))).argmax(axis=1)
    tree = grow_in_full(ranked(X, y, weights=weights), weights, 12, gini=True)
    impurity = tree.nodes["size"] - (tree.counts**2).sum(axis=1) / tree.nodes["size"]
    oracle = DecisionTreeClassifier(
        min_weight_fraction_leaf=12 / weights.sum(), ccp_alpha=penalty / weights.sum()
    ).fit(X, y, weights)
    pruned, new = tree.cut_back(impurity, penalty), rng.normal(size=(500, 4))
    assert pruned.n_leaves == oracle.get_n_leaves() > 3
    np.testing.assert_allclose(shares(pruned, new), oracle.predict_proba(new), atol=1e-9)


def test_classes_that_alternate_along_a_feature_stop_at_the_depth_limit():
    X = np.arange(9000.0)[:, None]
    tree = grow_in_full(ranked(X, np.arange(9000) // 30 % 2), np.ones(9000), 2, gini=True)
    assert tree.nodes["depth"].max() == MAX_DEPTH


def test_light_fractions_of_rows_pool_their_weight():
    X, y = noisy_table(2)
    data = ranked(X, y, NOMINAL)._replace(lightest=0.3)
    pooled, exact = (c45_tree(one, np.ones(600), 2, 0.25) for one in (data, ranked(X, y, NOMINAL)))
    leaves = pooled.nodes[pooled.nodes["width"] == 0]
    assert leaves["n_cases"].sum() <= 600 / 0.3 < exact.nodes["n_cases"].sum()
    assert leaves["size"].sum() == pytest.approx(600, rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_the_printed_tree_gives_the_predictions(seed):
    X, _, y = mixed_table(500, seed)
    X = X.drop(columns="income")
    X.loc[490:, "town"] = "Yew"
    model = C45Classifier().fit(X[:400], y[:400])
    lines = model.describe().splitlines()
    assert any("town is" in line for line in lines)
    by_hand = [follow(lines, row).split(" (")[0] for row in X.to_dict("records")]
    assert by_hand == model.predict(X).tolist()


def test_a_tree_that_tests_a_column_with_gaps_says_how_and_is_not_offered_as_a_rule():
    X, _, y = mixed_table(300)
    X.loc[::9, "age"] = np.nan
    model = C45Classifier().fit(X, y)
    assert "takes every branch" in model.describe() and not model.can_be_exported


def test_units_do_not_matter():
    X, y = noisy_table(1)
    expected = C45Classifier().fit(X[:, :3], y).predict_proba(X[:, :3])
    for unit in 2.0**-60, 2.0**600:
        model = C45Classifier().fit(X[:, :3] * unit, y)
        np.testing.assert_allclose(model.predict_proba(X[:, :3] * unit), expected)


def test_the_settings_prune_more_or_are_refused():
    X, y = noisy_table(0)
    usual = C45Classifier().fit(X, y).model_.tree.n_leaves
    for setting in {"confidence": 0.01}, {"min_cases": 20}:
        assert 1 < C45Classifier(**setting).fit(X, y).model_.tree.n_leaves < usual
    with pytest.raises(ValueError, match="confidence"):
        C45Classifier(confidence=0.9).fit(X, y)
