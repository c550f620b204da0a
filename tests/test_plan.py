"""Planning: what runs, and when it stops."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from metalearner import Policy
from metalearner.policy import Candidate, Settings, plan
from metalearner.policy.beliefs import SLIGHT
from metalearner.policy.outlook import Outlook, blend_gains, upset_gains
from metalearner.policy.plan import NOT_WORTH_IT, ONLY_ONE
from tests.policies import FEATURES, advice_for

REGRETS = {"good": 0.01, "fair": 0.03, "poor": 0.6}
NO_MIXING = Settings(price=0.02, diversity=0, caution=1)


@given(st.floats(-0.5, 0.5), st.floats(0, 0.5))
def test_the_gain_of_mixing_is_that_of_the_best_weight_on_a_grid(lead, difference):
    weights, disagreement = np.linspace(0, 1, 20_001), difference + abs(lead)
    best = (weights * lead + weights * (1 - weights) * disagreement).max()
    assert blend_gains(np.array(lead), np.array(difference)) == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("lead", [-0.3, 0.0, 0.1])
def test_the_gain_of_an_upset_is_an_integral_over_the_laplace_distribution(lead):
    positive_part = stats.laplace(lead, 0.2).expect(lambda value: value, lb=0)
    assert max(lead, 0) + upset_gains(np.array(lead), np.array(0.2)) == pytest.approx(positive_part)


def test_the_expected_gain_is_the_expected_improvement_of_a_log_normal():
    advice = advice_for({"sure": 0.05, "wild": 0.06}, spread=[0, 0.8], settings=NO_MIXING)
    outlook = Outlook(advice, {"sure": 0.0})
    wild = stats.lognorm(0.8, loc=-SLIGHT, scale=0.06 + SLIGHT)
    expected = wild.expect(lambda regret: 0.05 - regret, ub=0.05)
    assert outlook.gains(["wild"])[0] == pytest.approx(expected, rel=0.1)


def test_a_learner_runs_only_if_it_should_repay_its_time():
    first = plan(advice_for(REGRETS, spread=0.5, settings=NO_MIXING, candidates=None), {})
    assert first.wave == ("good",)
    assert first.left_out == dict.fromkeys(["fair", "poor"], NOT_WORTH_IT)
    cheap = [Candidate("good", 0.3), Candidate("fair", 0.01), Candidate("poor", 0.01)]
    advice = advice_for(REGRETS, spread=0.5, settings=NO_MIXING, candidates=cheap)
    assert plan(advice, {}).wave == ("good", "fair")


def test_a_twin_adds_nothing_and_a_stranger_does():
    regrets, settings = dict.fromkeys(["one", "twin", "stranger"], 0.05), Settings(diversity=1)
    advice = advice_for(regrets, style=[[1, 0], [1, 0], [0, 1]], settings=settings)
    assert set(plan(advice, {}).wave) in ({"one", "stranger"}, {"twin", "stranger"})


def test_evidence_decides_whether_a_costly_relative_runs():
    candidates = [Candidate("line", 0.01), Candidate("stump", 0.01), Candidate("forest", 2)]
    advice = advice_for(
        {"line": 0.05, "stump": 0.05, "forest": 0.02},
        factors=[[1.2], [-1.2], [-1.2]],
        candidates=candidates,
        settings=replace(NO_MIXING, price=0.001, heed=3),
    )
    assert plan(advice, {"line": 0.0, "stump": 0.4}).wave == ()
    assert plan(advice, {"line": 0.4, "stump": 0.0}).wave == ("forest",)


def test_beyond_experience_gaps_that_nobody_foresaw_raise_the_stakes():
    regrets, costs = {"ran": 0.01, "trailed": 0.02, "waiting": 0.0}, (0.01, 0.01, 3)
    candidates = list(map(Candidate, regrets, costs))
    within = advice_for(regrets, candidates=candidates, settings=Settings(0.05, ceiling=4))
    beyond = replace(within, beyond=True)
    foreseen, wide = {"ran": 0, "trailed": 0.01}, {"ran": 0, "trailed": 0.5}
    assert plan(beyond, wide).wave == ("waiting",)
    assert plan(beyond, foreseen).wave == plan(within, wide).wave == ()


def test_the_doubtful_wait_for_a_second_wave():
    advice = advice_for(REGRETS, settings=Settings(price=0.005, diversity=1, caution=1000))
    assert plan(advice, {}).wave == ("good",)
    assert "fair" in plan(advice, {"good": 0.0}).wave


def test_instant_effort_runs_the_likeliest_and_another_if_it_fails():
    advice = advice_for(REGRETS, effort="instant")
    assert plan(advice, {}).wave == ("good",)
    assert plan(advice, {"good": 0.0}).left_out == dict.fromkeys(["fair", "poor"], ONLY_ONE)
    assert plan(advice, {"good": None}).wave == ("fair",)


def test_unknown_requested_and_rule_learners_get_a_trial():
    candidates = [
        Candidate("good", 0.3),
        Candidate("fair", 50, requested=True),
        Candidate("poor", 0.3, offers_rule=True),
        Candidate("mine", None),
    ]
    advice = advice_for(REGRETS, candidates=candidates, settings=NO_MIXING)
    assert set(plan(advice, {}).wave) == {"good", "fair", "poor", "mine"}


def test_a_namesake_of_another_family_is_unknown():
    candidates = [Candidate("good", 0.3), Candidate("poor", 0.3, family="mine")]
    assert "poor" in plan(advice_for(REGRETS, candidates=candidates, settings=NO_MIXING), {}).wave


def test_when_nothing_fits_the_cheapest_runs():
    advice = advice_for(REGRETS, candidates=[Candidate("good", 900), Candidate("poor", 500)])
    first = plan(advice, {})
    assert first.wave == ("poor",)
    assert "budget" in first.left_out["good"]


def test_the_flat_policy_tries_all_that_do_not_object():
    candidates = [Candidate("a", 2), Candidate("b", 2), Candidate("c", 2, objection="no")]
    first = plan(Policy.flat().advise("regression", FEATURES, candidates, "default"), {})
    assert (first.wave, first.left_out) == (("a", "b"), {"c": "no"})


@given(st.integers(0, 10_000), st.sampled_from(["instant", "default"]))
def test_any_plan_ends_within_its_ceiling_and_accounts_for_every_learner(seed, effort):
    rng, names = np.random.default_rng(seed), list("abcdefgh")
    candidates = [Candidate(name, rng.uniform(0.01, 2)) for name in names]
    advice = advice_for(
        dict(zip(names, rng.uniform(0, 0.3, 8), strict=True)),
        spread=rng.uniform(0, 1, 8),
        factors=rng.normal(size=(8, 2)),
        candidates=candidates,
        settings=Settings(price=10 ** rng.uniform(-4, 0)),
        effort=effort,
    )
    results, outcomes = {n: rng.normal() if rng.random() < 0.7 else None for n in names}, {}
    while (step := plan(advice, outcomes)).wave:
        assert not set(step.wave) & set(outcomes)
        assert set(plan(advice, dict(reversed(outcomes.items()))).wave) == set(step.wave)
        outcomes |= {name: results[name] for name in step.wave}
    assert sorted([*outcomes, *step.left_out]) == names
    worked = [one for one in candidates if outcomes.get(one.name) is not None]
    assert sum(one.cost for one in worked) <= advice.allowance
    assert worked or not any(value is not None for value in results.values())
