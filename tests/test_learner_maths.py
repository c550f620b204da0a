"""Each algorithm against an answer that was reached another way."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from sklearn.datasets import make_friedman1
from sklearn.ensemble import (
    ExtraTreesRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsRegressor

import toolbox
from tests.tables import log_odds_table, table_for, truth_of
from toolbox.adam import Adam
from toolbox.calibration import LineCalibration, ProbabilityCalibration
from toolbox.connectionist.backpropagation import Networks, output_error, outputs_of
from toolbox.connectionist.radial_basis import AMPLITUDE, RadialBasis
from toolbox.exemplar import KernelRegressor, NeighboursRegressor, kernel
from toolbox.exemplar.gaussian_process import Expert, evidence_gradient
from toolbox.exemplar.prototypes import DEGREES_OF_FREEDOM, Blobs
from toolbox.linear import RidgeRegressor, SplineRegressor
from toolbox.linear.penalised import LOG_PENALTIES, ridge_path, softmax_path
from toolbox.losses import row_losses
from toolbox.problem import prepare
from toolbox.trees import BoostingRegressor, boosters
from toolbox.trees.inputs import fit_tree_inputs

MATERN = Matern(length_scale=3**0.5, nu=1.5)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(50, 4), (10, 30)])
def test_ridge_path_equals_scikit_learn(rng, shape):
    X, y, weights = rng.normal(size=shape), rng.normal(size=shape[0]), rng.uniform(1, 3, shape[0])
    slopes, intercepts = ridge_path(X, y, weights, np.array([0.1, 10]))
    for k, penalty in enumerate([0.1, 10]):
        oracle = Ridge(penalty).fit(X, y, weights)
        np.testing.assert_allclose(X @ slopes[:, k] + intercepts[k], oracle.predict(X))


def test_ridge_out_of_fold_predictions_equal_refitting(rng):
    X, y = rng.normal(size=(40, 3)), rng.normal(size=40)
    problem = prepare(X, y, "regression", cv=5)
    out_of_fold = RidgeRegressor(penalty=2.0).fit_problem(problem)
    Z = stats.zscore(X)
    for train, test in problem.folds.splits:
        oracle = Ridge(2.0).fit(Z[train], y[train]).predict(Z[test])
        np.testing.assert_allclose(out_of_fold[test, 0], oracle, atol=1e-5)


def test_softmax_path_equals_scikit_learn(rng):
    X = rng.normal(size=(200, 4))
    y = (X[:, :3] + rng.normal(size=(200, 3))).argmax(axis=1)
    weights = np.array([rng.uniform(1, 2, 200), np.arange(200) < 150])
    *_, (_, _, found) = softmax_path(X, np.eye(3)[y], weights, LOG_PENALTIES[LOG_PENALTIES >= 1])
    for fit, row_weights in enumerate(weights):
        oracle = LogisticRegression(tol=1e-9).fit(X, y, row_weights).predict_proba(X)
        np.testing.assert_allclose(found[:, fit].T, oracle, atol=0.01)


def test_splines_recover_an_additive_function(rng):
    X = rng.uniform(-2, 2, (1500, 2))
    y = np.sin(2 * X[:, 0]) + X[:, 1] ** 2
    assert SplineRegressor().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.99


def test_an_expert_is_a_gaussian_process(rng):
    X, y, noise = rng.normal(size=(30, 3)), rng.normal(size=(30, 1)), rng.uniform(0.1, 1, 30)
    expert, new = Expert.fit(X, y, noise, X.mean(axis=0)), rng.normal(size=(5, 3))
    oracle = GaussianProcessRegressor(MATERN, alpha=noise, optimizer=None).fit(X, y - expert.level)
    np.testing.assert_allclose(expert.predict(new)[:, 0], oracle.predict(new) + expert.level)


def test_attention_follows_the_slope_of_the_marginal_likelihood(rng):
    X, y = rng.normal(size=(25, 3)), rng.normal(size=25)

    def evidence(logs):
        covariance = MATERN(X * np.exp(logs[:3])) + np.exp(logs[3]) * np.eye(25)
        variance = y @ np.linalg.solve(covariance, y) / 25
        return stats.multivariate_normal(cov=variance * covariance).logpdf(y)

    by_column, by_noise = evidence_gradient(X, y[:, None], np.full(25, 0.3))
    expected = approx_fprime([0, 0, 0, np.log(0.3)], evidence, 1e-6)
    np.testing.assert_allclose([*by_column, by_noise], expected, atol=1e-4)


def test_attention_finds_the_columns_that_matter():
    attention = KernelRegressor().fit(*make_friedman1(300, 12, random_state=0)).attention_
    assert set(attention.index[:5]) == {"x0", "x1", "x2", "x3", "x4"}


def test_regional_experts_agree_with_the_exact_model(rng, monkeypatch):
    X = rng.uniform(-3, 3, (900, 2))
    y = np.sin(2 * X[:, 0]) * X[:, 1]
    exact = KernelRegressor().fit(X[:800], y[:800])
    monkeypatch.setattr(kernel, "EXACT_ROWS", 300)
    monkeypatch.setattr(kernel, "EXPERT_ROWS", 200)
    regional = KernelRegressor().fit(X[:800], y[:800])
    assert len(regional.model_.experts) == 8
    assert regional.score(X[800:], exact.predict(X[800:])) > 0.998


def test_prototypes_are_student_t_densities(rng):
    points, codes = rng.normal(size=(60, 3)) * [1, 2, 3], np.arange(60) % 2
    found = Blobs.fit(points, codes, np.full(60, 1e9), 2).prototypes(1, 0).log_density(points)
    oracle = [
        stats.multivariate_t(rows.mean(axis=0), np.cov(rows.T, bias=True), df=DEGREES_OF_FREEDOM)
        for rows in (points[0::2], points[1::2])
    ]
    expected = oracle[1].logpdf(points) - oracle[0].logpdf(points)
    np.testing.assert_allclose(found[:, 1] - found[:, 0], expected, atol=1e-6)


def test_neighbours_equal_scikit_learn(rng):
    X, y = rng.normal(size=(80, 3)), rng.normal(size=80)
    problem = prepare(X, y, "regression", cv=5)
    out_of_fold, points = (
        NeighboursRegressor(n_neighbours=4).fit_problem(problem),
        problem.table.warped,
    )
    for train, test in problem.folds.splits:
        oracle = KNeighborsRegressor(4, weights="distance").fit(points[train], y[train])
        np.testing.assert_allclose(out_of_fold[test, 0], oracle.predict(points[test]), atol=5e-3)


def test_radial_basis_reproduces_the_gaussian_kernel(rng):
    table = prepare(rng.normal(size=(40, 6)), np.arange(40), "regression").table
    basis = RadialBasis.fit(table.softened, rng)
    expected = rbf_kernel(table.softened, gamma=basis.sharpness)
    np.testing.assert_allclose(basis(table) @ basis(table).T / AMPLITUDE**2, expected, atol=1e-4)


@pytest.mark.parametrize(("loss", "n_outputs", "factor"), [("log", 3, 1), ("squared", 1, 0.5)])
def test_back_propagation_equals_finite_differences(rng, loss, n_outputs, factor):
    sizes = (3, 4, 4, n_outputs)
    flat = rng.normal(0, 0.4, Networks.random(2, sizes, rng).flat.shape)
    inputs, target = (
        rng.normal(size=(2, 6, 3)),
        np.eye(3)[rng.integers(3, size=(2, 6))][..., :n_outputs],
    )

    def total(parameters):
        scores = Networks(parameters.reshape(flat.shape), sizes).forward(inputs)[-1]
        return factor * row_losses(loss, target, outputs_of(scores, loss)).sum()

    networks, gradient = Networks(flat, sizes), Networks(np.zeros_like(flat), sizes)
    activities = networks.forward(inputs)
    networks.backward(activities, output_error(activities[-1], target, loss), gradient)
    np.testing.assert_allclose(
        gradient.flat.ravel(), approx_fprime(flat.ravel(), total, 1e-7), atol=1e-4
    )


def test_adam_follows_the_published_update(rng):
    gradients, optimiser = rng.normal(size=(3, 4)), Adam(np.zeros(4))
    mean = square = expected = 0
    for step, gradient in enumerate(gradients, 1):
        optimiser.step(gradient.copy(), 0.1)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        expected -= 0.1 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    np.testing.assert_allclose(optimiser.parameters, expected)


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("extra_trees", ExtraTreesRegressor),
        ("random_forest", RandomForestRegressor),
        ("boosting", HistGradientBoostingRegressor),
    ],
)
def test_tree_ensembles_agree_with_scikit_learn(name, oracle):
    X, y = make_friedman1(900, 6, noise=0.5, random_state=0)
    expected = oracle(random_state=0).fit(X[:600], y[:600]).predict(X[600:])
    assert toolbox.make(name, "regression").fit(X[:600], y[:600]).score(X[600:], expected) > 0.93


def test_level_means_never_show_a_row_its_own_target(rng):
    X, y = np.char.add("v", (np.arange(2000) // 2).astype(str))[:, None], rng.normal(size=2000)
    _, inputs = fit_tree_inputs(prepare(X, y, "regression"), np.arange(2000))
    assert abs(np.corrcoef(inputs[:, -1], y)[0, 1]) < 0.1  # it is 0.71 with the row included


def test_trees_learn_from_thousands_of_levels(rng):
    levels, effects = rng.integers(1500, size=12_000), rng.normal(size=1500)
    X, y = (
        np.char.add("v", levels.astype(str))[:, None],
        effects[levels] + rng.normal(0, 0.3, 12_000),
    )
    assert BoostingRegressor().fit(X[:10_000], y[:10_000]).score(X[10_000:], y[10_000:]) > 0.75


@pytest.mark.parametrize(("loss", "expected"), [("squared", np.exp(0.5)), ("absolute", 1)])
def test_a_log_target_gives_back_the_mean_or_the_median(rng, loss, expected):
    X, y = rng.normal(size=(4000, 1)), rng.lognormal(size=4000)
    model = BoostingRegressor(log_target=True)
    model.fit_problem(replace(prepare(X, y, "regression"), loss=loss))
    assert model.predict(X).mean() == pytest.approx(expected, rel=0.06)


def test_lightgbm_is_silent_on_a_thread_that_did_not_start_it(rng, capfd):
    settings = boosters.Settings("squared", 0.1, 31, 5, 1.0, False, 1.0, 0)
    booster = boosters.LightBooster(*rng.normal(size=(2, 20, 1)), np.ones(20), settings)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(booster.grow, 3).result()
    assert capfd.readouterr() == ("", "")


@pytest.fixture
def broken_lightgbm(monkeypatch, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('libomp not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    boosters._lightgbm.cache_clear()
    yield
    boosters._lightgbm.cache_clear()


@pytest.mark.usefixtures("broken_lightgbm")
def test_without_lightgbm_boosting_says_so_once_and_carries_on():
    X, quantity = table_for("regression")
    three = np.digitize(quantity, [9.5, 11])
    three[0] = 3  # a class that one fold lacks
    cases = [("regression", quantity), ("classification", quantity > 10), ("classification", three)]
    with pytest.warns(UserWarning, match="libomp not found") as caught:
        scores = [toolbox.make("boosting", task).fit(X, y).score(X, y) for task, y in cases]
    assert len(caught) == 1
    assert min(scores) > 0.8


def test_calibration_undoes_overconfidence():
    _, y, truth = log_odds_table(8000)
    both = np.column_stack([1 - truth, truth])
    brash = both**2 / (both**2).sum(axis=1, keepdims=True)
    calibration = ProbabilityCalibration.fit(brash, truth_of(np.eye(2)[y]), 2.0)
    assert np.abs(calibration(brash) - both).mean() < 0.015


def test_calibration_never_reverses_a_learner():
    _, y, truth = log_odds_table(2000)
    wrong = np.column_stack([truth, 1 - truth])
    calibrated = ProbabilityCalibration.fit(wrong, truth_of(np.eye(2)[y]), 2.0)(wrong)
    assert np.ptp(calibrated[:, 1]) < 1e-6


def test_line_calibration_without_a_prior_is_least_squares(rng):
    x = rng.normal(size=(50, 1))
    y = 3 + 2 * x + rng.normal(size=(50, 1))
    line = LineCalibration.fit(x, truth_of(y), "squared", stiffness=0)
    np.testing.assert_allclose([line.slope, line.intercept], np.polyfit(x[:, 0], y[:, 0], 1))
