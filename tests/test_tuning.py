"""Replay, learning beliefs, and the search."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from tqdm import tqdm

from benchmarks import held_out
from environments import Environment
from metalearner import (
    AdaptiveClassifier,
    AdaptiveComparator,
    AdaptiveRegressor,
    Experience,
    Policy,
    Source,
    tune_policy,
)
from metalearner.experience.replay import replay
from metalearner.experience.samples import data_hash, draw
from metalearner.policy import Candidate, plan
from metalearner.policy.beliefs import SLIGHT
from metalearner.tuning import search
from metalearner.tuning.held_out import Lessons, family_folds
from metalearner.tuning.known import PLACE
from metalearner.tuning.learning import learn_beliefs
from metalearner.tuning.trials import complete_trials, open_storage
from tests.tables import mixed_table
from toolbox import registry

QUIET = {"n_jobs": 1, "progress": False}
MODELS = {
    "classification": AdaptiveClassifier,
    "regression": AdaptiveRegressor,
    "comparison": AdaptiveComparator,
}


@pytest.mark.parametrize("task", MODELS)
def test_replay_gives_the_weights_and_the_loss_of_a_live_fit(task, tmp_path):
    X, quantity, labels = mixed_table(90)
    source = Source(Environment(X, labels if task == "classification" else quantity), task)
    (episode,) = Experience(tmp_path).record([source], sizes=[40], **QUIET).episodes(task)
    (sample,) = draw(source, data_hash(source.environment), [40], 1)
    ways = [
        ("default", "combine"),
        ("default", "select"),
        ("instant", "combine"),
        ("thorough", "combine"),
    ]
    for effort, strategy in ways:
        live = MODELS[task](effort=effort, strategy=strategy).fit(sample.X, sample.y)
        played = replay(Policy.shipped(), episode, effort, strategy)
        assert played.weights == pytest.approx(live.weights_.to_dict(), abs=1e-9)
        assert played.loss == pytest.approx(live_loss(live, sample.test_X, sample.test_y))


def live_loss(model, X, y):
    if model.task == "comparison":
        return 1 - model.score(X, y)
    if model.task == "regression":
        return np.sqrt(np.mean((model.predict(X) - y) ** 2))
    given = model.predict_proba(X)[np.arange(len(y)), np.searchsorted(model.classes_, y)]
    return -np.log(given).mean()


def test_beliefs_recover_a_planted_law_and_ignore_noise():
    rng, count = np.random.default_rng(0), 6000
    measures = pd.DataFrame(rng.uniform(-0.01, 0.01, (count, 3)), columns=["rows", "bend", "idle"])
    standard = measures["bend"] / measures["bend"].std()
    regret = np.exp(-2.2 + 0.5 * standard + 0.3 * rng.normal(size=count)) - SLIGHT
    share = 1 / (1 + np.exp(standard))
    parts = {
        "measure": measures,
        "loss": pd.DataFrame({"best": 0.5, "line": 0.51 * np.exp(regret) - 0.01}),
        "share": pd.DataFrame({"best": 1 - share, "line": share}),
        "slowness": pd.DataFrame({"best": np.full(count, 3.0), "line": 0.5}),
    }
    places = pd.MultiIndex.from_arrays([np.arange(count)] * 4, names=PLACE)
    table, names = pd.concat(parts, axis=1).set_axis(places), ["best", "line"]
    likeness = pd.DataFrame([[1, -0.5], [-0.5, 1]], names, names)
    beliefs = learn_beliefs(table, likeness, dict.fromkeys(names, "custom"), max_measures=2)
    assert beliefs.measures == ("rows", "bend")
    np.testing.assert_allclose(beliefs.regret[1], [-2.2, 0, 0.5, 0, 0], atol=0.03)
    assert beliefs.surprises[1].std() == pytest.approx(0.3, abs=0.04)
    np.testing.assert_allclose(beliefs.prior[0] - beliefs.prior[1], [0, 0, 1, 0, 0], atol=0.05)
    np.testing.assert_allclose(np.exp(beliefs.cost[:, 0]), [3, 0.5], rtol=0.01)
    np.testing.assert_allclose(beliefs.style @ beliefs.style.T, likeness, atol=0.01)


def two_kinds(seed, n_rows=150):
    """Even seeds are a sum of the columns, and odd ones a single step."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    signal = 3.0 * (np.abs(X[:, 0]) > 0.7) if seed % 2 else X.sum(axis=1)
    return X, signal + 0.3 * rng.normal(size=n_rows)


def sources_of(count):
    return [
        Source(Environment(*two_kinds(seed), name=f"table{seed}"), "regression", f"kin{seed // 2}")
        for seed in range(count)
    ]


@pytest.fixture(scope="module")
def experience(tmp_path_factory):
    sources = sources_of(24)
    found = Experience(tmp_path_factory.mktemp("experience"))
    return found.record(sources, learners=["ridge", "cart", "tallying"], sizes=[100], **QUIET)


@pytest.fixture(scope="module")
def tuned(experience):
    return tune_policy(experience, n_trials=20, **QUIET)


def test_a_tuned_policy_tells_new_tables_apart(tuned):
    model = AdaptiveRegressor(policy=tuned, effort="instant")
    chosen = [[*model.fit(*two_kinds(seed, 100)).learners_] for seed in range(100, 104)]
    assert chosen == [["ridge"], ["cart"]] * 2


def test_a_tuned_policy_records_its_origin_and_its_front(tuned):
    origin = tuned.origin["regression"]
    assert (len(origin["tables"]), set(origin["learners"])) == (24, {"ridge", "cart", "tallying"})
    front = pd.DataFrame(origin["front"])
    assert front["time"].is_monotonic_increasing
    assert front["loss"].is_monotonic_decreasing


def test_no_episode_is_judged_by_beliefs_that_saw_its_family(experience):
    episodes = experience.episodes("regression")
    folds = family_folds(episodes, 5)
    assert pd.Series(folds).groupby([one.family for one in episodes]).nunique().max() == 1
    spoiled = [
        replace(
            one,
            runs={n: replace(r, loss=9.0 if n == "ridge" else r.loss) for n, r in one.runs.items()},
        )
        if one.family == episodes[0].family
        else one
        for one in episodes
    ]
    before, after = (Lessons(some, folds).held_out for some in (episodes, spoiled))
    same = [np.array_equal(a.regret, b.regret) for a, b in zip(before, after, strict=True)]
    assert same == list(folds == folds[0])


def test_a_stopped_search_goes_on_to_the_same_policy(experience, tuned, tmp_path, monkeypatch):
    calls, judge = [], search.replay_all

    def counted(*arguments):
        calls.append(1)
        if len(calls) == 12:
            raise KeyboardInterrupt
        return judge(*arguments)

    monkeypatch.setattr(search, "replay_all", counted)
    options = {"n_trials": 20, "storage": tmp_path / "trials.log", **QUIET}
    with pytest.raises(KeyboardInterrupt):
        tune_policy(experience, **options)
    with open(options["storage"], "ab") as journal:
        journal.write(b'{"op_code":5,"wor')
    assert tune_policy(experience, **options) == tuned
    assert len(calls) == 20 + 3  # the one cut short, and running everything once in each search


def test_the_policy_does_not_depend_on_the_workers(experience, tuned):
    assert tune_policy(experience, n_trials=20, n_jobs=2, progress=False) == tuned


def test_workers_forget_the_experience_of_an_earlier_search(tmp_path):
    options = {"learners": ["ridge", "cart"], "sizes": [100], **QUIET}
    found = Experience(tmp_path).record(sources_of(8), measures="general", **options)
    tune_policy(found, n_trials=1, n_jobs=2, progress=False)
    found.record(sources_of(8), measures="landmarkers", **options)
    again = tune_policy(found, n_trials=1, n_jobs=2, progress=False)
    assert again == tune_policy(found, n_trials=1, **QUIET)


def test_a_kill_at_any_record_leaves_a_journal_that_goes_on_alike(tmp_path):
    def searched(path, count=4):
        first, bar = [{"x": 0.1}, {"x": 0.2}], tqdm(disable=True)
        storage, objective = open_storage(path), lambda trial: trial.suggest_float("x", 0, 1)
        return [t.value for t in complete_trials(storage, "s", objective, 1, first, count, 0, bar)]

    unbroken = searched(path := tmp_path / "trials.log")
    assert searched(path, count=3) == unbroken[:3]
    lines = path.read_bytes().splitlines(keepends=True)
    for count, line in enumerate(lines):
        path.write_bytes(b"".join(lines[:count]) + line[:4])
        assert searched(path) == unbroken


def test_a_lock_that_a_kill_left_is_broken(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    open_storage("kept/trials.log")._backend._lock.acquire()
    assert open_storage("kept/trials.log").create_new_study([]) == 0
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["trials.log"]


def test_a_learner_recorded_on_one_family_is_not_judged_by_it(experience, tmp_path):
    found = Experience(shutil.copytree(experience.folder, tmp_path / "more"))
    found.record(sources_of(2), learners=[("mine", DummyRegressor())], sizes=[100], **QUIET)
    policy, episode = tune_policy(found, n_trials=1, **QUIET), found.episodes("regression")[0]
    candidates = [*episode.candidates[:-1], Candidate("mine", 1.0)]
    assert (
        "mine"
        in plan(policy.advise("regression", episode.features, candidates, "default"), {}).wave
    )
    table = held_out.compare(found.folder, policy, "regression")
    assert np.isfinite(table.to_numpy()).all()


def test_replay_follows_a_live_fit_past_own_and_failing_learners(tuned, tmp_path):
    kept, (source,) = registry.entries(), sources_of(1)
    registry.restore(one for one in kept if one.name in ("ridge", "cart", "tallying"))
    try:
        registry.register("costless", DummyRegressor())
        registry.register("failing", DummyRegressor(strategy="constant"))
        (episode,) = (
            Experience(tmp_path).record(source, sizes=[100], **QUIET).episodes("regression")
        )
        (sample,) = draw(source, data_hash(source.environment), [100], 1)
        live = AdaptiveRegressor(policy=tuned).fit(sample.X, sample.y)
    finally:
        registry.restore(kept)
    assert live.leaderboard_.status["failing"].startswith("failed")
    assert "costless" in live.learners_
    assert replay(tuned, episode).weights == pytest.approx(live.weights_.to_dict(), abs=1e-9)


def test_the_single_best_learner_is_scored_as_instant_effort_is(experience):
    episodes = [
        replace(one, candidates=one.candidates[:1], runs=dict([*one.runs.items()][:1]))
        for one in experience.episodes("regression")
    ]
    lessons = Lessons(episodes, family_folds(episodes, 2), max_measures=0)
    instant = search.replay_all(episodes, lessons.held_out, search.START, "instant")
    np.testing.assert_allclose(held_out.single_best(lessons)[:, 0], instant[:, 0])


def test_what_cannot_be_tuned_is_refused(experience, tmp_path):
    with pytest.raises(ValueError, match="no runs of comparison"):
        tune_policy(experience, tasks=["comparison"])
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match="not a journal"):
        tune_policy(experience, storage=notes)
    assert notes.read_text() == "mine"
    lone = Source(Environment(*two_kinds(0)), "regression")
    with pytest.raises(ValueError, match="from one, 'table'"):
        tune_policy(Experience(tmp_path / "lone").record([lone], learners="ridge", **QUIET))
