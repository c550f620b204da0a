"""Policies as files, as shipped, and as the `policy` option."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import HuberRegressor
from sklearn.model_selection import GridSearchCV

import toolbox
from metalearner import (
    AdaptiveClassifier,
    AdaptiveRegressor,
    Policy,
    load,
    recommend,
    register_measure,
    save,
    unregister_measure,
)
from metalearner.policy import Candidate, Settings, plan
from metalearner.policy.beliefs import LINES
from metalearner.policy.option import as_policy
from metalearner.policy.policy import SHIPPED
from metalearner.selection import NeighbourSelector, SingleBestSelector
from metalearner.tuning.known import known_environments, most_similar, percentiles, regrets_in
from tests.policies import FEATURES, beliefs_of
from tests.tables import mixed_table
from toolbox import registry

X, QUANTITY, LABELS = mixed_table(100)


def test_a_saved_policy_is_the_same_policy(tmp_path):
    for policy in (Policy.shipped(), Policy.flat(), Policy({"regression": beliefs_of({"a": 0.1})})):
        policy.save(tmp_path / "policy.json")
        assert Policy.load(tmp_path / "policy.json") == policy == pickle.loads(pickle.dumps(policy))
    assert Policy.shipped() != Policy.flat()
    assert Policy.shipped().to_json() == SHIPPED.read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["policy.json"]


def edited(change):
    whole = json.loads(SHIPPED.read_text())
    change(whole, whole["tasks"]["regression"])
    return json.dumps(whole).encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not JSON"),
        (SHIPPED.read_bytes()[:5000], "not JSON"),
        (b"\x89PNG\xff\xfe", "not JSON"),
        (b"[1, 2]", "not a policy"),
        (edited(lambda whole, _: whole.update(format=2, tasks=0)), "format 2.*Upgrade"),
        (edited(lambda _, task: task["efforts"].pop("thorough")), "lacks 'thorough'"),
        (edited(lambda _, task: task["efforts"]["default"].update(price=-1)), "price"),
        (edited(lambda _, task: task["measures"].popitem()), "wrong number of values"),
        (edited(lambda _, task: task["learners"]["ridge"]["prior"].pop()), "prior must be"),
        (edited(lambda _, task: task["learners"]["ridge"].update(own_spread=None)), "missing"),
    ],
    ids=range(10),
)
def test_a_damaged_or_newer_policy_is_refused(content, message, tmp_path):
    (path := tmp_path / "policy.json").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        AdaptiveRegressor(policy=path).fit(X, QUANTITY)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), st.sampled_from([None, "x", -1, 0, [], {}, [[1]], 1e300, True]))
def test_any_edit_gives_a_working_policy_or_a_clear_error(tmp_path, data, value):
    def spoil(_, part):
        while isinstance(part[key := data.draw(st.sampled_from(list(part)))], dict):
            if data.draw(st.integers(0, 4)) == 0:
                break
            part = part[key]
        part[key] = value

    (path := tmp_path / "policy.json").write_bytes(edited(spoil))
    try:
        policy = Policy.load(path)
    except ValueError as error:
        assert "damaged policy" in str(error)
    else:
        features = dict.fromkeys(policy.reads("regression"), 1.0)
        candidates = [
            Candidate("ridge", 0.1, family="linear"),
            Candidate("cart", 0.1, family="trees"),
        ]
        assert plan(policy.advise("regression", features, candidates, "default"), {}).wave


@pytest.mark.parametrize("task", registry.TASKS)
def test_the_shipped_policy_knows_todays_learners(task):
    """If this fails after a learner was added or changed, rebuild the policy."""
    policy, table = Policy.shipped(), known_environments(task)
    # For a quantity it always objects, as it predicts what `kernel` does.
    entries = [
        e for e in registry.entries(task) if (e.name, task) != ("gaussian_process", "regression")
    ]
    versions = {name: int(v.split("-")[0]) for name, v in policy.origin[task]["learners"].items()}
    assert versions == {entry.name: entry.version for entry in entries}
    assert set(policy.beliefs[task].learners) == set(table["loss"]) == set(versions)
    assert policy.origin[task]["tables"] == sorted(table.index.unique("environment"))
    assert set(policy.reads(task)) <= set(table["measure"])


def test_the_shipped_policy_saw_no_benchmark_table(shared):
    seen = {name for origin in Policy.shipped().origin.values() for name in origin["tables"]}
    folders = {
        f: pd.read_csv(shared / "data" / f / "manifest.csv").name
        for f in ("corpus", "environments")
    }
    assert {name for name in seen if not name.startswith("generated_")} <= {*pd.concat(folders)}


def test_a_fit_measures_only_what_its_policy_reads():
    register_measure("costly", lambda sample: 1 / 0)
    try:
        model = AdaptiveRegressor(learners="ridge").fit(X, QUANTITY)
    finally:
        unregister_measure("costly")
    assert list(model.meta_features_.index) == Policy.shipped().reads("regression")
    flat = AdaptiveRegressor(learners="ridge", policy=Policy.flat()).fit(X, QUANTITY)
    assert flat.meta_features_.to_dict() == {"rows": 100, "features": 3}


def test_a_registered_learner_gets_a_trial_and_its_due():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(300, 4))
    y = inputs.sum(axis=1) + np.where(rng.random(300) < 0.1, rng.normal(0, 30, 300), 0)
    toolbox.register("huber", HuberRegressor())
    try:
        model = AdaptiveRegressor(scoring="mae").fit(inputs, y)
        assert recommend(inputs, y).reasons["huber"] == "the policy has never seen it"
    finally:
        toolbox.unregister("huber")
    assert model.weights_.idxmax() == "huber"


def size_selector():
    features = pd.DataFrame({"rows": [20, 30, 40, 900, 1000, 1100]})
    losses = pd.DataFrame({"ridge": [1, 1, 1, 2, 2, 2], "cart": [2, 2, 2, 1, 1, 1]})
    return NeighbourSelector(n_neighbours=1, prior=0).fit(features, losses)


def test_a_selector_can_be_the_policy(tmp_path):
    model = AdaptiveRegressor(policy=size_selector(), effort="instant")
    assert list(clone(model).fit(X[:30], QUANTITY[:30]).learners_) == ["ridge"]
    assert list(clone(model).fit(*mixed_table(1000)[:2]).learners_) == ["cart"]
    model.set_params(effort="default").fit(X[:30], QUANTITY[:30])
    assert set(model.learners_) == {"ridge", "cart"}
    assert model.leaderboard_.prior["ridge"] == pytest.approx(2 * model.leaderboard_.prior["cart"])
    save(model, tmp_path / "model")
    assert set(load(tmp_path / "model").fit(X, QUANTITY).learners_) == {"ridge", "cart"}


def test_a_selector_leaves_room_for_learners_that_it_does_not_rank():
    model = AdaptiveRegressor(policy=size_selector(), learners=[HuberRegressor(max_iter=999)])
    assert list(model.fit(X, QUANTITY).learners_) == ["HuberRegressor"]


@pytest.mark.parametrize(
    ("effort", "costs", "wave"),
    [
        ("default", [50, 1, 1, 1, 1, 1], "bcde"),
        ("default", [7, 7, 4, 2, 1, 1], "ace"),
        ("default", [90, 80, 70, 20, 60, 50], "d"),
        ("instant", [50, 1, 1, 1, 1, 1], "b"),
    ],
)
def test_a_selector_keeps_to_the_budget(effort, costs, wave):  # of 12 s
    selector = SingleBestSelector().fit([[0]], pd.DataFrame([range(6)], columns=[*"abcdef"]))
    candidates = list(map(Candidate, "abcdef", costs))
    advice = as_policy(selector).advise("regression", FEATURES, candidates, effort)
    assert plan(advice, {}).wave == tuple(wave)


def test_a_selector_is_credited_with_no_more_than_its_ranking():
    names = ["tallying", "ridge", "cart", "splines", "neighbours", "boosting"]
    selector = SingleBestSelector().fit([[0]], pd.DataFrame([range(6)], columns=names))
    ranking = recommend(X, QUANTITY, policy=selector)
    assert ranking.index[:6].tolist() == names
    assert ranking.index[ranking.planned].tolist() == names[:4]
    assert ranking[["regret", "gain"]].isna().all(axis=None)
    model = AdaptiveRegressor(policy=size_selector(), effort="instant").fit(X, QUANTITY)
    assert "Nothing about this table" not in model.explain()


def test_a_frozen_selector_can_be_searched_over():
    model, options = AdaptiveRegressor(effort="instant"), {"cv": 2, "error_score": "raise"}
    with pytest.raises(NotFittedError, match="FrozenEstimator"):
        GridSearchCV(model, {"policy": [size_selector()]}, **options).fit(X, QUANTITY)
    search = GridSearchCV(model, {"policy": [FrozenEstimator(size_selector())]}, **options)
    assert list(search.fit(X, QUANTITY).best_estimator_.learners_) == ["ridge"]


def test_a_longer_table_than_any_in_experience_is_planned_as_the_longest():
    short = beliefs_of({"quick": 0.05, "slow": 0.02})
    lines = {name: np.pad(getattr(short, name), [(0, 0), (0, 2)]) for name in LINES}
    scales = np.array([[5, 1, 3, np.log1p(6000)]])
    beliefs = replace(short, measures=("rows",), scales=scales, **lines)
    efforts = dict.fromkeys(["default", "instant"], Settings(price=0.1, caution=1, ceiling=4))
    policy = Policy({"regression": beliefs}, {"regression": efforts})

    def wave(rows, effort="default"):
        candidates = [Candidate("quick", rows / 1e6), Candidate("slow", rows / 1e4)]
        advice = policy.advise("regression", {"rows": rows, "features": 10}, candidates, effort)
        return set(plan(advice, {}).wave)

    assert wave(6000) == wave(30_000) == wave(1_000_000) >= {"slow"}
    assert wave(1_000_000, "instant") == {"quick"}


def test_a_model_outlives_the_file_of_its_policy(tmp_path):
    Policy.flat().save(path := tmp_path / "policy.json")
    model = AdaptiveRegressor(learners="ridge", policy=path).fit(X, QUANTITY)
    path.unlink()
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (loaded.policy, loaded.explain()) == (path, model.explain())
    with pytest.raises(FileNotFoundError, match="is not a file"):
        loaded.fit(X, QUANTITY)


def test_a_model_is_saved_with_its_policy(tmp_path):
    model = AdaptiveRegressor(learners="ridge", policy=Policy.shipped()).fit(X, QUANTITY)
    save(model, tmp_path / "model")
    assert load(tmp_path / "model").policy == Policy.shipped()


def test_what_cannot_be_a_policy_is_refused():
    with pytest.raises(NotFittedError, match="selector"):
        AdaptiveRegressor(policy=SingleBestSelector()).fit(X, QUANTITY)
    for option in (3, SingleBestSelector, X):
        with pytest.raises(TypeError, match="policy must be"):
            AdaptiveRegressor(policy=option).fit(X, QUANTITY)
    for name in ("unregistered", "class_imbalance", "general", 0):
        selector = NeighbourSelector().fit(
            pd.DataFrame({name: [1, 2]}), pd.DataFrame({"a": [1, 2]})
        )
        with pytest.raises(ValueError, match=f"The policy reads {name!r}"):
            recommend(X, QUANTITY, policy=selector)
    with pytest.raises(ValueError, match="task"):
        recommend(X, QUANTITY, task="regresion")
    foreign = SingleBestSelector().fit(np.zeros((2, 1)), pd.DataFrame({"ridge": [1, 2]}))
    with pytest.raises(ValueError, match="none of them can run here for classification"):
        AdaptiveClassifier(policy=foreign).fit(X, LABELS)


def test_recommendations_follow_the_environment_and_fit_nothing(monkeypatch):
    monkeypatch.setattr(toolbox.base.Learner, "fit_problem", None)
    inputs, noise = np.random.default_rng(0).normal(size=(2, 1500, 5))
    straight = recommend(inputs, inputs.sum(axis=1) + 2 * noise[:, 0])
    bent = recommend(inputs, np.abs(inputs[:, 0]) * inputs[:, 1] ** 2 + 0.1 * noise[:, 0])
    assert straight.regret["ridge"] < bent.regret["ridge"] / 2
    assert bent.regret.dropna().is_monotonic_increasing
    assert bent.index[0] != "ridge"
    assert "high in" in " ".join(bent.reasons)
    assert len({one["environment"] for one in bent.attrs["similar"]}) == 5


def test_a_fit_begins_with_the_learners_that_were_recommended():
    ranking, model = recommend(X, LABELS), AdaptiveClassifier().fit(X, LABELS)
    assert set(ranking.index[ranking.planned]) <= set(model.learners_)
    assert len(model.learners_) < len(ranking)


def test_the_explanation_names_the_property_that_drove_the_choice():
    beliefs = beliefs_of({"ridge": 0.1, "cart": 0.1}, families=["linear", "trees"])
    lines = {
        name: np.hstack([getattr(beliefs, name), np.zeros((2, 2))]) for name in ("prior", "cost")
    }
    lines["regret"] = np.hstack([beliefs.regret, [[1, 0], [-1, 0]]])
    read = {"measures": ("missing_share",), "scales": np.array([[0.01, 0.01, 0, 1]])}
    policy = Policy({"regression": type(beliefs)(**vars(beliefs) | read | lines)})
    options = {"policy": policy, "effort": "instant", "learners": ["ridge", "cart"]}
    gappy = AdaptiveRegressor(**options).fit(X, QUANTITY)
    whole = AdaptiveRegressor(**options).fit(X.fillna(0), QUANTITY)
    assert gappy.reasons_ == {"cart": {"missing_share": "high"}}
    assert whole.reasons_ == {"ridge": {"missing_share": "low"}}
    assert "cart, as the table is high in missing" in gappy.explain()


def test_a_known_environment_is_most_like_itself():
    table = known_environments("regression")
    episode, features = table.index[40], table["measure"].iloc[40]
    nearest = most_similar("regression", features).iloc[0]
    assert (nearest.name, nearest["size"], nearest["distance"]) == (episode[0], episode[2], 0)
    assert regrets_in(table)[nearest["best"]].iloc[40] == 0
    assert percentiles("regression", pd.Series({"rows": 1e9}))["below"]["rows"] == 1
