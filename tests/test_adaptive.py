"""The adaptive estimators as scikit-learn users meet them."""

import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.callback import FitCallback, ProgressBar
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info, threadpool_limits

import toolbox
from metalearner import AdaptiveClassifier, AdaptiveRegressor, Policy
from tests.tables import log_odds_table, mixed_table, outputs, table_for
from toolbox.workers import SingleThreadedBlas

BOTH = pytest.mark.parametrize("Adaptive", [AdaptiveClassifier, AdaptiveRegressor])
QUICK = ["linear", "cart"]


@pytest.fixture(scope="module", params=[AdaptiveClassifier, AdaptiveRegressor])
def fitted(request):
    X, y = table_for(request.param.task)
    return request.param().fit(X, y), X, y


def test_the_leaderboard_accounts_for_every_learner(fitted):
    model, _, _ = fitted
    board = model.leaderboard_
    assert set(board.index) == set(toolbox.learners(model.task).index)
    assert {"family", "prior", "loss", "standard_error", "weight", "seconds", "status"} < set(board)
    ran = board[board["status"] == "ok"]
    assert ran["loss"].is_monotonic_increasing and (ran["loss"] > 0).all()
    assert set(ran.index) == set(model.learners_) == set(model.weights_.index)
    assert model.weights_.sum() == pytest.approx(1) and model.weights_.min() >= 0


def test_each_learner_equals_the_same_learner_fitted_by_hand(fitted):
    model, X, y = fitted
    for name, learner in model.learners_.items():
        by_hand = toolbox.make(name, model.task).fit(X, y)
        np.testing.assert_array_equal(outputs(learner, X), outputs(by_hand, X), err_msg=name)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_the_same_seed_gives_the_same_model_on_any_threads(fitted, n_jobs):
    model, X, y = fitted
    other = clone(model).set_params(n_jobs=n_jobs).fit(X, y)
    np.testing.assert_array_equal(outputs(other, X), outputs(model, X))
    assert other.expected_score_ == model.expected_score_


def test_another_seed_gives_another_model(fitted):
    model, X, y = fitted
    assert not np.array_equal(
        outputs(clone(model).set_params(random_state=1).fit(X, y), X), outputs(model, X)
    )


def test_a_pickle_predicts_and_explains_the_same(fitted):
    model, X, _ = fitted
    loaded = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(outputs(loaded, X), outputs(model, X))
    assert loaded.explain() == model.explain()


def test_the_explanation_uses_the_users_names(fitted):
    model, _, _ = fitted
    text = model.explain()
    assert "category: town" in text and "age" in model.rule_.describe() and "x0" not in text
    assert "lower is better" in text and "Baseline" in text


def test_prediction_in_chunks_changes_nothing(fitted, monkeypatch):
    model, X, _ = fitted
    whole = outputs(model, X)
    monkeypatch.setattr(toolbox.base, "PREDICTION_CELLS", 100)
    np.testing.assert_allclose(outputs(model, X), whole, rtol=1e-9)


def test_a_failed_refit_leaves_the_model_whole(fitted):
    model, X, y = fitted
    before = outputs(model, X)
    with pytest.raises(ValueError, match="inconsistent"):
        model.fit(X.iloc[:, :1], y[:5])
    np.testing.assert_array_equal(outputs(model, X), before)


@BOTH
def test_a_fit_has_no_side_effects(Adaptive, tmp_path, monkeypatch, capfd):
    def state():
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        random = pickle.dumps(np.random.get_state())  # noqa: NPY002
        return blas, random, dict(os.environ), threading.active_count(), np.geterr()

    monkeypatch.chdir(tmp_path)
    X, y = table_for(Adaptive.task)
    before = state()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda seed: Adaptive(random_state=seed).fit(X, y), [None, 1]))
    assert state() == before
    pd.testing.assert_frame_equal(X, table_for(Adaptive.task)[0])
    assert not list(tmp_path.iterdir()) and capfd.readouterr() == ("", "")


def test_blas_is_restored_by_another_thread_than_the_one_that_held_it():
    def blas():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other:
        SingleThreadedBlas().__enter__()
        assert blas() == {1}
        other.submit(SingleThreadedBlas().__exit__).result()
        assert blas() == {2}


@BOTH
def test_without_experience_select_keeps_the_leader(Adaptive):
    options = {"policy": Policy.flat(), "learners": ["linear", "heuristics", "prototypes"]}
    model = Adaptive(strategy="select", **options).fit(*table_for(Adaptive.task))
    assert model.weights_[model.leaderboard_.index[0]] == 1


def test_effort_sets_how_many_learners_run():
    X, y = table_for("classification")
    counts = [
        len(AdaptiveClassifier(effort=e).fit(X, y).learners_)
        for e in ("instant", "default", "thorough")
    ]
    assert 1 == counts[0] < counts[1] < counts[2] <= len(toolbox.learners("classification"))


def test_probabilities_approach_the_true_ones():
    X, y, truth = log_odds_table(3000)
    model = AdaptiveClassifier().fit(X[:2000], y[:2000])
    assert np.abs(model.predict_proba(X[2000:])[:, 1] - truth[2000:]).mean() < 0.03
    best_possible = -np.mean(truth * np.log(truth) + (1 - truth) * np.log(1 - truth))
    assert model.expected_score_.low < best_possible < model.expected_score_.high


@pytest.mark.parametrize("seed", range(4))
def test_the_score_is_near_chance_on_wide_noise(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(100, 200))
    classes = AdaptiveClassifier().fit(X, rng.permutation(100) % 2)
    assert classes.expected_score_.value > 0.94 * np.log(2)
    assert "does not beat the baseline" in classes.explain()
    values = AdaptiveRegressor().fit(X, rng.normal(size=100)).expected_score_
    assert values.value > 0.95 * values.baseline and not values.beats_baseline


def test_the_score_is_near_chance_on_copied_rows_when_groups_marks_them():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 4)
    X, y = rng.normal(size=(100, 8))[groups], rng.integers(2, size=100)[groups]
    model = AdaptiveClassifier(scoring="accuracy")
    assert model.fit(X, y).expected_score_.value > 0.9
    honest = model.fit(X, y, groups=groups).expected_score_
    assert honest.value < 0.62 and not honest.beats_baseline


@BOTH
@pytest.mark.parametrize(
    "cv",
    [
        2,
        TimeSeriesSplit(3),
        ShuffleSplit(3, test_size=0.3, random_state=0),
        LeaveOneOut(),
        [(range(30), range(30, 40))],
    ],
)
def test_any_splitter_works_with_every_learner(Adaptive, cv):
    model = Adaptive(cv=cv, effort="thorough").fit(*table_for(Adaptive.task, 40))
    assert not model.leaderboard_["status"].str.startswith("failed").any()
    assert model.score(*table_for(Adaptive.task, seed=1)) > 0.7


@pytest.mark.parametrize("cv", [TimeSeriesSplit(), [(range(200), range(200, 400))]])
def test_under_time_order_drift_is_not_taken_for_skill(cv):
    rng = np.random.default_rng(0)
    X, trend = rng.normal(size=(400, 5)), np.arange(400) / 400
    values = AdaptiveRegressor(cv=cv).fit(X, 10 * trend + rng.normal(size=400)).expected_score_
    classes = AdaptiveClassifier(cv=cv).fit(X, rng.random(400) < trend).expected_score_
    assert values.value > 0.95 * values.baseline
    assert classes.value > np.log(2) * 0.97  # nothing before a fold says which way it will drift


def test_an_early_shift_in_level_does_not_bend_later_predictions():
    X = np.random.default_rng(0).normal(size=(400, 1))
    y = X[:, 0] + 3 * (np.arange(400) > 60)
    model = AdaptiveRegressor(learners="ridge", cv=TimeSeriesSplit()).fit(X, y)
    np.testing.assert_allclose(model.predict(X), model.learners_["ridge"].predict(X))


def test_a_few_groups_of_copies_count_as_a_few_rows():
    losses = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        groups = np.repeat(np.arange(20), 20)
        X, y = rng.normal(size=(20, 5))[groups], (rng.permutation(20) % 2)[groups]
        model = AdaptiveClassifier().fit(X, y, groups=groups)
        assert "count as only 20" in model.expected_score_.weakness
        on_new_rows = -np.log(model.predict_proba(rng.normal(size=(500, 5)))).mean()
        losses.append([model.expected_score_.value, on_new_rows])
    np.testing.assert_allclose(np.mean(losses, axis=0), np.log(2), rtol=0.15)


def test_one_overwhelming_weight_is_weak_evidence():
    X, y, _ = log_odds_table(300)
    score = AdaptiveClassifier().fit(X, y, sample_weight=[1e6] + [1] * 299).expected_score_
    assert "count as only 1" in score.weakness and not score.beats_baseline


def test_an_amount_that_was_always_positive_is_predicted_positive():
    X = np.random.default_rng(0).normal(size=(900, 2))
    model = AdaptiveRegressor().fit(X[:300], np.exp(X[:300] @ [2, 1]))
    assert min(one.predict(X).min() for one in (model, *model.learners_.values())) > 0


def test_sample_weights_decide_the_selection():
    x = np.random.default_rng(0).uniform(-1, 1, 600)
    stepped = np.arange(600) % 2 == 0
    y = np.where(stepped, 3 * np.sign(np.sin(6 * x)), 3 * x)
    model = AdaptiveRegressor(strategy="select", learners=["ridge", "cart"])
    winners = [
        model.fit(x[:, None], y, sample_weight=w + 1e-3).weights_.index[0]
        for w in (stepped, ~stepped)
    ]
    assert winners == ["cart", "ridge"]


def test_coded_columns_become_categories():
    codes = np.arange(400) % 20
    y = np.random.default_rng(0).normal(size=20)[codes]
    model = AdaptiveRegressor(learners="ridge", categorical=[0])
    assert model.fit(codes[:, None], y).score(codes[:, None], y) > 0.99


def test_works_in_pipelines_searches_and_cross_validation():
    X, y, _ = log_odds_table(150)
    pipeline = make_pipeline(StandardScaler(), AdaptiveClassifier(learners=QUICK))
    grid = {"adaptiveclassifier__strategy": ["combine", "select"]}
    assert GridSearchCV(pipeline, grid, cv=2).fit(X, y).best_score_ > 0.65
    X, quantity, _ = mixed_table()
    assert cross_val_score(AdaptiveRegressor(learners=QUICK), X, quantity, cv=3).min() > 0.8


def test_groups_and_weights_arrive_through_metadata_routing():
    X, y = table_for("classification")
    metadata = {"groups": np.arange(120) // 4, "sample_weight": 1 + np.arange(120) % 3}
    model = AdaptiveClassifier(learners=QUICK, scoring="roc_auc")
    with sklearn.config_context(enable_metadata_routing=True):
        model.set_fit_request(groups=True, sample_weight=True).set_score_request(
            sample_weight=False
        )
        found = cross_validate(
            model,
            X,
            y,
            cv=GroupKFold(2),
            params=metadata,
            return_estimator=True,
            return_indices=True,
        )
    rows = found["indices"]["train"][0]
    direct = model.fit(
        X.iloc[rows], y[rows], **{key: value[rows] for key, value in metadata.items()}
    )
    assert found["estimator"][0].expected_score_ == direct.expected_score_


class Listener(FitCallback):
    def __init__(self, stop=False):
        self.stop, self.ended = stop, []

    def setup(self, estimator, context): ...
    def teardown(self, estimator, context): ...
    def on_fit_task_begin(self, estimator, context): ...

    def on_fit_task_end(self, estimator, context):
        self.ended.append(context.task_name)
        return self.stop


def test_callbacks_hear_of_every_learner_and_can_stop_the_fit():
    X, y = table_for("classification")
    listener = Listener()
    AdaptiveClassifier(learners=QUICK).set_callbacks(listener).fit(X, y)
    assert sorted(listener.ended) == ["cart", "fit", "logistic", "splines"]
    stopped = AdaptiveClassifier(learners=QUICK, n_jobs=1).set_callbacks(Listener(stop=True))
    assert len(stopped.fit(X, y).learners_) == 1


def test_a_callback_can_score_the_fitted_model():
    class Monitor(Listener):
        def on_fit_task_end(self, estimator, context, *, X=None, y=None, fitted_estimator=None):
            if fitted_estimator is not None:
                self.ended.append(fitted_estimator.score(X, y))

    X, y = table_for("classification")
    monitor = Monitor()
    model = AdaptiveClassifier(learners=QUICK).set_callbacks(monitor).fit(X, y)
    assert monitor.ended == [model.score(X, y)]


def test_a_rule_is_offered_only_if_a_reader_can_follow_it():
    X, quantity, labels = mixed_table()
    model = AdaptiveClassifier(learners="tallying")
    assert model.fit(X, labels).rule_ is model.learners_["tallying"]
    assert model.fit(X, np.digitize(quantity, [9.5, 11.5])).rule_ is None


def test_scikit_learns_progress_bar_completes(capsys):
    AdaptiveClassifier(learners=QUICK).set_callbacks(ProgressBar()).fit(
        *table_for("classification")
    )
    assert "100%" in capsys.readouterr().out
