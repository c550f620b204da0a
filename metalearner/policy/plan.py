"""Choosing the next learners to run, by expected gain and estimated work, never by the clock."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from metalearner.policy.advice import Advice, Candidate
from metalearner.policy.beliefs import standing
from metalearner.policy.outlook import Outlook
from metalearner.scoring import Scoring
from toolbox.arrays import Floats
from toolbox.losses import Loss
from toolbox.truth import Truth

REQUESTED_BUDGETS = 30  # learners that the user asked for run unless they would take this many
RULE_BUDGETS = 0.25  # what one may take that runs only so that there is a rule to offer
UPKEEP = 0.005  # the seconds that weighing takes longer for each learner
NOT_WORTH_IT = "not expected to repay its time"
ONLY_ONE = "instant effort runs one learner"

Outcomes = Mapping[str, float | None]  # each tried learner's standing, or None if it failed


@dataclass(frozen=True)
class Plan:
    wave: tuple[str, ...]  # empty when there is nothing more to run
    left_out: dict[str, str]  # why each of the others will not run


def outcome_of(truth: Truth, loss: Loss, out_of_fold: Floats) -> float:
    """What the plan is told of a learner that worked."""
    smooth = Scoring("", loss)
    constant = np.average(truth.target, axis=0, weights=truth.weights)
    baseline = smooth.loss(truth, np.tile(constant, (len(truth), 1)))
    return float(standing(smooth.loss(truth, out_of_fold), baseline))


def plan(advice: Advice, outcomes: Outcomes) -> Plan:
    """The next wave, given how the learners tried so far did. One that failed costs nothing."""
    worked = {name: value for name, value in outcomes.items() if value is not None}
    untried = [one for one in advice.candidates if one.name not in outcomes]
    left_out = {one.name: one.objection for one in untried if one.objection}
    possible = [one for one in untried if not one.objection]
    spent = sum(
        _cost(one) for one in advice.candidates if one.name in worked and _optional(advice, one)
    )
    budget = advice.allowance * advice.settings.ceiling
    for one in possible:
        limit = REQUESTED_BUDGETS * budget if one.requested else budget
        if _cost(one) > limit - (spent if _optional(advice, one) else 0):
            left_out[one.name] = f"over the work budget (about {_cost(one):,.1f} s)"
    affordable = [one for one in possible if one.name not in left_out]
    if possible and not affordable and not worked:
        affordable = [min(possible, key=_cost)]
        del left_out[affordable[0].name]
    if advice.single:
        wave = [_likeliest(advice, affordable)] if affordable and not worked else []
    else:
        wave = _worth_running(advice, affordable, worked, budget - spent)
    reason = ONLY_ONE if advice.single else NOT_WORTH_IT
    left_out |= {one.name: reason for one in affordable if one.name not in wave}
    return Plan(tuple(wave), left_out)


def _cost(candidate: Candidate) -> float:
    return candidate.cost or 0.0


def _optional(advice: Advice, candidate: Candidate) -> bool:
    """Whether it has to earn its place. One that the policy has never seen gets its trial."""
    return candidate.name in advice.expected and not candidate.requested


def charges(advice: Advice, candidates: list[Candidate]) -> Floats:
    """The fall in log loss that would repay each learner's time."""
    seconds = np.array([_cost(one) + one.startup + UPKEEP for one in candidates])
    return advice.settings.price * seconds / advice.allowance


def _likeliest(advice: Advice, candidates: list[Candidate]) -> str:
    """The one to run alone. With no evidence to come, a known learner goes before an unknown."""
    known = [one for one in candidates if one.name in advice.expected]
    if not known:
        return candidates[0].name
    demerits = advice.regrets([one.name for one in known]) + charges(advice, known)
    return known[demerits.argmin()].name


def _worth_running(
    advice: Advice, candidates: list[Candidate], worked: Mapping[str, float], seconds_left: float
) -> list[str]:
    """Those expected to repay their time, best first, and then those that run in any case."""
    rule_limit = RULE_BUDGETS * advice.allowance
    assured = [
        one.name
        for one in candidates
        if not _optional(advice, one)
        or (one.offers_rule and _cost(one) + one.startup <= rule_limit)
    ]
    optional = [one for one in candidates if one.name not in assured]
    if not optional:
        return assured
    outlook = Outlook(advice, worked)
    wave: list[str] = []
    for name in (name for name in assured if name in advice.expected):
        outlook.add(name)
    # The doubtful ones wait for the evidence of a first wave.
    markup = 1 if worked else advice.settings.caution
    while optional:
        surplus = outlook.gains([one.name for one in optional]) - markup * charges(advice, optional)
        if surplus.max() <= 0 and (wave or worked or assured):
            break
        best = optional.pop(surplus.argmax())
        wave.append(best.name)
        outlook.add(best.name)
        seconds_left -= _cost(best)
        optional = [one for one in optional if _cost(one) <= seconds_left]
    return wave + assured
