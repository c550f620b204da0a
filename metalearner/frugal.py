"""What a fit returns: the blend with its best rule, or the simplest rule that is good enough."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metalearner.estimate import HeldOut
from metalearner.evidence import Evidence
from metalearner.frugal_model import Alone, Simplicity, finished
from metalearner.lone_rows import shows_a_row, without_lone_categories
from metalearner.policy import Blend, Goal
from metalearner.pricing import priced, rehearsed_choice
from metalearner.ruled import allowed, rules_of
from metalearner.trials import Trial, run_trial
from metalearner.trust.sensitivity import SensitiveGoal
from toolbox.arrays import Floats
from toolbox.calibration import LineCalibration
from toolbox.comparison.problem import PairProblem
from toolbox.losses import decide
from toolbox.problem import Problem
from toolbox.readable import Readable
from toolbox.registry import Entry
from toolbox.rules.overruled import decide_allowed

# Weighs some of the learners, and says what that blend would have made of rows it had not seen.
Settle = Callable[[Evidence], tuple[Blend, HeldOut]]


@dataclass(frozen=True)
class Choice:
    """What a fit returns."""

    learners: dict[str, Any]
    blend: Blend
    held_out: HeldOut
    rule: Any
    simplicity: Simplicity | None


def choose(
    problem: Problem,
    learners: dict[str, Any],
    evidence: Evidence,
    goal: Goal,
    tolerance: float,
    settle: Settle,
    *,
    frugal: bool,
) -> Choice:
    """Price every rule against the blend of all `learners`; if frugal, return one instead of it."""
    blend, held_out = settle(evidence)
    held_out = _with_threshold(problem, list(learners.values()), blend, held_out)
    sizes = rule_sizes(problem, learners)
    if frugal:
        _check_some_rule(sizes, learners)
    if not sizes:
        return Choice(learners, blend, held_out, None, None)

    def alone(name: str) -> tuple[Blend, HeldOut]:
        predictions = evidence.predictions[[evidence.names.index(name)]]
        if frugal:
            own, outcome = settle(replace(evidence, names=(name,), predictions=predictions))
            # A slope would spoil a rule's round numbers.
            if not isinstance(own.calibration, LineCalibration) or own.calibration.slope == 1:
                return own, outcome
        as_it_is = replace(blend, weights=np.ones(1), calibration=LineCalibration())
        return as_it_is, _unblended(problem, predictions[0], blend.costs, held_out)

    settled = {name: alone(name) for name in sizes}
    outcomes = {n: _with_threshold(problem, [learners[n]], *settled[n]) for n in sizes}
    simplicity = priced(evidence.truth, sizes, outcomes, held_out, tolerance, frugal)
    name = simplicity.rule
    (own, _), outcome, rule = settled[name], outcomes[name], learners[name]
    if not frugal:
        if outcome.costs is not None:  # the blend's threshold would not give it the sensitivity
            rule = copy(rule)
            rule.costs_ = outcome.costs
        return Choice(learners, blend, held_out, rule, simplicity)
    own = replace(own, weights=1.0 * (np.array(evidence.names) == name))
    if problem.task != "comparison":  # the rule itself then prints what the model predicts
        rule = copy(rule)
        rule.link_ = finished(rule.link_, own.calibration)
        learners, own = learners | {name: rule}, Alone(**vars(own))
    if not goal.hurried:
        rehearsed = rehearsed_choice(problem, sizes, outcomes, held_out, tolerance)
        if outcome.costs is not None:  # the threshold is this rule's, and so is what it finds
            rehearsed = replace(outcome, outputs=rehearsed.outputs)
        # The winner of a choice may owe it to luck, and other folds' winners may be better rules.
        outcome = max(outcome, rehearsed, key=lambda o: goal.scoring.loss(*o.on(evidence.truth)))
    return Choice(learners, own, outcome, rule, simplicity)


def rule_sizes(problem: Problem, learners: Mapping[str, Any]) -> dict[str, float]:
    """Of the learners that give a rule: its conditions, or the cues that it looks up for a pair."""
    if isinstance(problem, PairProblem):
        pairs = problem.table.values, *problem.ends.T
        able = {n: one for n, one in learners.items() if getattr(one, "can_be_followed", False)}
        return {name: round(one.cues_looked_up(*pairs), 1) for name, one in able.items()}
    able = {n: one for n, one in learners.items() if getattr(one, "can_be_exported", False)}
    return {n: one.simple_rule().size for n, one in able.items() if not shows_a_row(one, problem)}


def with_some_rule(trials: list[Trial], entries: list[Entry], problem: Problem) -> list[Trial]:
    """Better late than no rule: if there is none to offer, a cheap one is fitted now."""
    if rule_sizes(problem, {trial.name: trial.learner for trial in trials}):
        return trials
    failed = {trial.name for trial in trials if trial.status.startswith("failed")}
    able = [e for e in entries if e.name not in failed and e.gives_rule(problem.task)]
    veiled = without_lone_categories(problem)
    for entry in sorted(able, key=lambda e: e.offers_rule(problem.task))[::-1]:
        late = run_trial(entry, veiled)
        if all(rule_sizes(one, {late.name: late.learner}) for one in (problem, veiled)):
            return [late if trial.name == late.name else trial for trial in trials]
    return trials


def _check_some_rule(sizes: Mapping[str, float], learners: Mapping[str, Any]) -> None:
    if sizes:
        return
    if any(getattr(one, "can_be_exported", False) for one in learners.values()):
        raise ValueError(
            "strategy='frugal' found no rule that may be shown: each would single out one training "
            "row. Add rows, or add 'linear_rule' to learners."
        )
    raise ValueError(
        f"strategy='frugal' needs a learner that gives a simple rule, but only "
        f"{', '.join(learners)} could be fitted. Add 'heuristics' to learners."
    )


def _unblended(problem: Problem, outputs: Floats, costs: Floats | None, like: HeldOut) -> HeldOut:
    outputs, chooser = allowed(problem, outputs), decide_allowed if rules_of(problem) else decide
    return replace(like, outputs=outputs, decisions=chooser(outputs, costs))


def _with_threshold(
    problem: Problem, learners: list[Any], blend: Blend, held_out: HeldOut
) -> HeldOut:
    """With the costs that give a minimum sensitivity, and the decisions to expect of them."""
    goal, outputs, truth = held_out.goal, held_out.outputs, problem.truth
    if not isinstance(goal, SensitiveGoal):
        return held_out
    used = [one for one, weight in zip(learners, blend.weights, strict=True) if weight > 0]
    if all(isinstance(one, Readable) for one in used):
        own = np.array([one.predict_encoded(problem.table)[truth.rows] for one in used])
        steps = replace(blend, weights=blend.weights[blend.weights > 0]).outputs(own)
        costs, decisions = goal.on_steps(outputs, allowed(problem, steps), truth)
    else:
        costs = goal.costs_for(outputs, truth)
        decisions = goal.rehearsed_decisions(outputs, problem)
    return replace(held_out, costs=costs, decisions=decisions)
