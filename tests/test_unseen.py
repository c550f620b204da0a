"""A study never scores the shipped policy on what it learned from."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.pipeline import make_pipeline

import environments
from metalearner import (
    AdaptiveRegressor,
    Policy,
    bias_variance,
    learning_curves,
    pipeline,
    replicate,
)
from metalearner.cli import main
from metalearner.tuning import unseen
from metalearner.tuning.known import known_environments
from metalearner.tuning.unseen import known_families, policy_without

DIABETES = environments.load("diabetes")
FAMILY = ("diabetes_progression",)
SMALL = {"sizes": 30, "repeats": 2, "task": "regression"}


def quick(policy=None):
    return AdaptiveRegressor(learners=["ridge", "tallying", "cart"], policy=policy, n_jobs=1)


@pytest.fixture
def used(monkeypatch):
    """The policy of each adaptive fit."""
    policies, as_policy = [], pipeline.as_policy
    monkeypatch.setattr(
        pipeline, "as_policy", lambda p: policies.append(as_policy(p)) or policies[-1]
    )
    return policies


@pytest.fixture
def knowing(monkeypatch):
    """Stand a table in for the shipped one of every task."""

    def forget():
        unseen._families.cache_clear()
        policy_without.cache_clear()

    def know(table):
        monkeypatch.setattr(unseen, "known_environments", lambda task: table)
        forget()

    yield know
    forget()


def test_nothing_about_the_family_bears_on_the_beliefs(knowing):
    table, shipped = known_environments("regression"), Policy.shipped()
    honest, other = (policy_without("regression", one) for one in (FAMILY, ("affairs",)))
    assert honest.settings["regression"] == shipped.settings["regression"]
    assert not np.array_equal(
        honest.beliefs["regression"].regret, shipped.beliefs["regression"].regret
    )
    table.loc[table.index.get_level_values("family").isin(FAMILY)] **= 3
    knowing(table)
    assert policy_without("regression", FAMILY) == honest
    assert policy_without("regression", ("affairs",)) != other


def test_relatives_and_other_names_count_as_known(knowing):
    known = {
        "german_cities": "german_cities",
        "attractiveness_men": "attractiveness",
        "air_no2": "oslo_air",
        "mortality": "mortality",
        "city_mortality": "city_mortality",
        "athlete_sport": "ais",
        "generated_linear_0": "generated_linear",
    }
    places = pd.MultiIndex.from_tuples(list(known.items()), names=["environment", "family"])
    knowing(pd.DataFrame(index=places))
    for name, families in {
        "German Cities": ("german_cities",),
        "german_cities_corrected": ("german_cities",),
        "attractiveness_women": ("attractiveness",),
        "air_no2": ("oslo_air",),
        "mortality": ("city_mortality", "mortality"),
        "athlete_body_fat": ("ais",),
        "linear": ("generated_linear",),
        "cities": (),
    }.items():
        assert known_families("regression", name) == families


@pytest.mark.parametrize(
    ("study", "environment", "learner"),
    [
        (learning_curves, "diabetes", quick()),
        (learning_curves, DIABETES.dichotomised(), quick(Policy.shipped())),
        (learning_curves, {"renamed": DIABETES}, make_pipeline(quick())),
        (bias_variance, DIABETES, quick()),
    ],
)
def test_a_study_holds_the_family_out(study, environment, learner, used):
    before = repr(learner)
    study(environment, learner, **SMALL)
    assert used == [policy_without("regression", FAMILY)] * 2 and repr(learner) == before


def test_other_environments_and_other_policies_are_left_alone(used, tmp_path):
    stranger, options = replace(DIABETES, name="mine"), SMALL | {"store": tmp_path / "store"}
    learning_curves(stranger, quick(), **options)
    learning_curves(DIABETES, quick(Policy.flat()), **options)
    learning_curves(DIABETES, quick(), **options)  # the stranger's stored result will not do
    expected = Policy.shipped(), Policy.flat(), policy_without("regression", FAMILY)
    assert used == [policy for policy in expected for _ in range(2)]


def test_the_command_says_so(used, tmp_path):
    command = "study curves diabetes -l adaptive --task regression --sizes 12 --repeats 2 --store"
    result = CliRunner().invoke(main, [*command.split(), str(tmp_path / "store")])
    assert "whole family held out" in result.stdout
    assert [policy.origin for policy in used] == [{"regression": {"held out": [*FAMILY]}}] * 2


def test_brighton_holds_the_family_out_and_says_so(used, tmp_path):
    if not known_families("comparison", "german_cities"):
        pytest.skip("the shipped policy has not learned from the German cities")
    made = environments.linear_environment(7, 3, noise=0.5)
    made.cues.assign(criterion=made.criterion).to_csv(tmp_path / "german_cities.csv", index=False)
    assert "whole family held out" in replicate("brighton", data=tmp_path, repeats=4).method
    assert {str(one.origin) for one in used} == {"{'comparison': {'held out': ['german_cities']}}"}
