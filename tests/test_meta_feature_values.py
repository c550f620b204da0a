"""Meta-features against pymfe, SciPy, scikit-learn, enumeration and tables of known structure."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.meta_features import PYMFE_NAMES
from metalearner import meta_features
from metalearner.features import Sample, sketches, tree_sketches
from metalearner.features.held_out import skill, trial
from toolbox.problem import prepare

seeds = st.integers(0, 10_000)


@pytest.mark.parametrize("table", ["wine", "breast_cancer"])
def test_the_pymfe_oracle(shared, table):
    oracle = pd.read_csv(shared / "reference/oracles/pymfe_core.csv", index_col=0)
    X, y = getattr(datasets, f"load_{table}")(return_X_y=True)
    found = meta_features(X, y, measures=[PYMFE_NAMES[name] for name in oracle.index])
    wrong = ~np.isclose(found, oracle[table], rtol=oracle.rel_tol.to_numpy(), atol=0)
    assert len(found) == 40
    assert oracle.index[wrong].tolist() == []


def test_the_german_cities(shared):
    cities = pd.read_csv(shared / "reference/oracles/input_cities_original.csv")
    expected = {
        "simple_dominance": 0.546057,
        "cumulative_dominance": 0.922713,
        "lexicographic_agreement": 0.985174,
        "linear_predictability": 0.868287,
        "redundancy": 0.191432,
        "validity_dispersion": 0.155917,
    }
    cues, population = cities.iloc[:, 2:], cities.iloc[:, 1]
    found = meta_features(cues, population, task="comparison", measures=expected)
    assert found.to_dict() == pytest.approx(expected, abs=1e-6)


@settings(max_examples=10)
@given(seeds)
def test_statistics_and_information_match_scipy(seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(75) % 3)
    X = rng.lognormal(size=(75, 3)) * [1, 30, 0.01] + y[:, None] * [1, 5, 0]
    binned = [pd.qcut(column, 4, labels=False) for column in X.T]
    within = sum(np.cov(X[y == label].T, ddof=0) for label in range(3)) / 3
    expected = {
        "skewness": (stats.moment(X, 3) / X.std(axis=0, ddof=1) ** 3).mean(),
        "kurtosis": (stats.moment(X, 4) / X.std(axis=0, ddof=1) ** 4).mean() - 3,
        "column_trimmed_mean": stats.trim_mean(X, 0.2).mean(),
        "column_quartile_range": stats.iqr(X, axis=0).mean(),
        "column_median_deviation": 1.4826 * stats.median_abs_deviation(X).mean(),
        "eigenvalue_spread": np.linalg.eigvalsh(np.cov(X.T)).std(ddof=1),
        "redundancy": np.abs(np.corrcoef(X.T)[np.triu_indices(3, 1)]).mean(),
        "wilks_lambda": np.linalg.det(within) / np.linalg.det(np.cov(X.T, ddof=0)),
        "mutual_information": np.mean([mutual_info_score(y, one) for one in binned]) / np.log(2),
        "class_entropy": np.log2(3),
    }
    assert meta_features(X, y, measures=expected).to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(("seed", "classes"), [(0, 2), (1, 3), (2, 5)])
def test_accuracies_match_scikit_learn(seed, classes):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=150)
    X = (rng.normal(size=(150, 4)) + rng.normal(size=(classes, 4))[y]) * [1, 10, 0.1, 3]
    models = {
        "stump_accuracy": DecisionTreeClassifier(max_depth=1, random_state=0),
        "discriminant_accuracy": LinearDiscriminantAnalysis(),
        "naive_bayes_accuracy": GaussianNB(),
        "neighbour_accuracy": KNeighborsClassifier(1),
    }
    expected = {name: cross_val_score(one, X, y, cv=10).mean() for name, one in models.items()}
    assert meta_features(X, y, measures="accuracy").to_dict() == pytest.approx(expected)


def test_counts_are_what_they_say():
    X = pd.DataFrame(
        {
            "code": [f"level {row % 12}" for row in range(48)],
            "flag": np.arange(48) % 2,
            "grade": np.arange(48) % 4,
            "size": np.arange(48) % 36 * 0.7,
        }
    )
    y = np.where(np.arange(48) < 18, 0, np.arange(48) * 1.5)
    expected = {
        "many_level_share": 1 / 4,
        "most_levels": 12,
        "binary_share": 1 / 3,
        "discrete_share": 2 / 3,
        "duplicate_share": 12 / 48,
        "target_concentration": 18 / 48,
        "target_distinct_share": 31 / 48,
        "target_tails": stats.kurtosis(y, fisher=False),
        "scarcity": np.log2(48) / 4,
    }
    assert meta_features(X, y, measures=expected).to_dict() == pytest.approx(expected)


@settings(max_examples=15)
@given(seeds)
def test_ecological_measures_match_an_enumeration_of_weighted_pairs(seed):
    rng = np.random.default_rng(seed)
    X = rng.permuted(np.tile(np.arange(24)[:, None] % 2, 4), axis=0)
    y, weights = X @ rng.normal(size=4) + rng.normal(size=24), rng.uniform(0.5, 3, 24)
    line = LinearRegression().fit(X, y, weights)
    order = np.argsort(-np.abs(line.coef_))
    rows, right, told = [], np.zeros(4), np.zeros(4)
    for a, b in combinations(range(24), 2):
        weight, lead = weights[a] * weights[b], ((X[a] - X[b]) * np.sign(line.coef_))[order]
        right += weight * ((X[a] - X[b]) * (y[a] - y[b]) > 0)
        told += weight * (X[a] != X[b])
        if lead.any():
            verdict, totals = np.sign((X[a] - X[b]) @ line.coef_), lead.cumsum()
            rows.append(
                {
                    "weight": weight,
                    "simple_dominance": all(lead >= 0) or all(lead <= 0),
                    "cumulative_dominance": all(totals >= 0) or all(totals <= 0),
                    "lexicographic_agreement": lead[lead != 0][0] == verdict,
                    "tallying_agreement": np.sign(lead.sum()) == verdict,
                }
            )
    pairs = pd.DataFrame(rows).astype(float)
    stakes = pairs.pop("weight")
    expected = (stakes @ pairs / stakes.sum()).to_dict()
    expected["validity_dispersion"] = np.std(np.maximum(right, told - right) / told, ddof=1)
    expected["linear_predictability"] = line.score(X, y, weights)
    found = meta_features(X, y, task="comparison", sample_weight=weights, measures=expected)
    assert found.to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("weights", "share", "gini"), [([8, 4, 2, 1], 1, 23 / 60), ([1, 1, 1, 1], 0, 0)]
)
def test_noncompensatory_weights(weights, share, gini):
    X = np.indices((2, 2, 2, 2)).reshape(4, -1).T
    found = meta_features(X, X @ weights, task="comparison", measures="ecological")
    assert found["noncompensatoriness"] == share
    assert found["weight_inequality"] == pytest.approx(gini, abs=1e-9)


def test_sketches_predict_as_scikit_learn_does_on_each_fold(monkeypatch):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(200, 3)), rng.uniform(0.5, 2, 200)
    y = X[:, 0] + X[:, 1] ** 2 + rng.normal(size=200)
    sample = Sample(prepare(X, y, "regression", sample_weight=weights))
    one, tests = trial(sample), tree_sketches.tests(sample).T
    monkeypatch.setattr(tree_sketches, "LEAF_PRIOR", 1e-3)
    for fold, (train, held) in enumerate(zip(one.train, one.held, strict=True)):
        known, target = train > 0, one.residuals[fold, :, 0]
        assert not known[held].any()
        variance = np.trace(np.cov(one.points.T, aweights=train, ddof=0))
        for found, model, inputs, options in [
            (sketches.linear(sample)[2], Ridge(2 * variance), one.points, [train[known]]),
            (sketches.nearest(sample)[0], KNeighborsRegressor(1), one.points, []),
            (
                tree_sketches.one_tree(sample, 2)[0],
                DecisionTreeRegressor(max_depth=2, random_state=0),
                tests,
                [train[known]],
            ),
        ]:
            expected = model.fit(inputs[known], target[known], *options).predict(inputs[held])
            np.testing.assert_allclose(found[fold, :, 0], expected, atol=5e-3)


def test_skill_is_the_share_of_squared_error_removed():
    X = np.random.default_rng(0).normal(size=(50, 2))
    one = trial(Sample(prepare(X, X[:, 0], "regression")))
    truth = one.of_held(one.residuals)[None]
    known = truth * (np.arange(truth.shape[2]) % 2)[:, None]
    assert skill(one, 3 * truth, False) == pytest.approx(1)
    assert skill(one, -truth, False) == 0
    assert skill(one, known, False) == pytest.approx((known**2).sum() / (truth**2).sum(), rel=1e-5)


STRUCTURES = {
    "additive_over_linear": lambda X: np.cos(2 * X[:, 0]) + np.abs(X[:, 1]),
    "kernel_over_additive": lambda X: 2 * X[:, 0] * X[:, 1],
    "neighbours_over_linear": lambda X: np.hypot(X[:, 0], X[:, 1]) * 2,
    "prototype_over_linear": lambda X: X[:, 0] ** 2 - X[:, 1] ** 2,
    "naive_bayes_over_linear": lambda X: X[:, 0] ** 2 + X[:, 1] ** 2,
    "tree_over_linear": lambda X: 3.0 * ((X[:, 0] > 0) & (X[:, 1] > -0.5)),
    "boosting_over_kernel": lambda X: 3.0 * (X[:, :3] > 0).all(axis=1) + 3 * (X[:, 3] > 0.7),
    "lexicographic_over_tallying": lambda X: (X[:, :3] > 0) @ [4.0, 2, 1],
}


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("name", STRUCTURES)
def test_each_contrast_finds_the_structure_that_it_names(name, task):
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(500, 6)), 0.3 * rng.normal(size=500)
    found = []
    for y in (STRUCTURES[name](X) + noise, X.sum(axis=1) / 2 + noise):
        y = y > y.mean() if task == "classification" else y
        found.append(meta_features(X, y, task=task, measures=name).item())
    assert found[0] > 0.25
    assert found[1] < 0.05


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_no_landmarker_finds_signal_in_noise_even_with_more_columns_than_rows(task):
    rng = np.random.default_rng(0)
    found = [
        meta_features(X, y, task=task, measures="landmarkers").filter(like="_skill")
        for X, y in zip(rng.normal(size=(15, 60, 70)), rng.integers(2, size=(15, 60)), strict=True)
    ]
    assert pd.DataFrame(found).mean().max() < 0.05


@pytest.mark.parametrize("task", ["regression", "comparison"])
def test_groups_are_held_out_whole(task):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(50), 3)
    X, y = rng.normal(size=(50, 4))[groups], rng.normal(size=50)[groups]
    options = {"task": task, "measures": "nearest_skill"}
    assert meta_features(X, y, **options).item() > 0.8
    assert meta_features(X, y, groups=groups, **options).item() < 0.1


def test_light_rows_hardly_count():
    rng = np.random.default_rng(0)
    X, heavy = rng.normal(size=(400, 2)), np.arange(400) < 200
    y = np.where(heavy, X[:, 0], -X[:, 0]) > 0
    names = ["linear_skill", "boosting_skill", "best_relevance", "linear_predictability"]
    assert meta_features(X, y, measures=names).max() < 0.1
    weighted = meta_features(X, y, measures=names, sample_weight=np.where(heavy, 1, 1e-4))
    assert weighted.min() > 0.6


def test_irrelevant_columns_and_clusters_are_noticed():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 10)), rng.integers(4, size=600)
    cloud = meta_features(X, X[:, :2].sum(axis=1))
    corners = 4 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    blobs = meta_features(X[:, :2] + corners[y], y)
    assert 0.6 <= cloud["irrelevant_share"] <= 0.8
    assert cloud["relevant_columns"] == pytest.approx(2, abs=0.3)
    assert blobs["irrelevant_share"] == 0
    assert abs(cloud["cluster_structure"]) < 0.1
    assert blobs[["cluster_structure", "cluster_relevance"]].min() > 0.7
