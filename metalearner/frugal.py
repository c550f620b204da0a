"""The price of simplicity, and the choice of the simplest rule that is good enough."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from metalearner.estimate import WIDENING, HeldOut
from metalearner.evidence import Evidence
from metalearner.frugal_model import Alone, Simplicity, finished
from metalearner.policy import Blend, Goal
from metalearner.ruled import rules_of
from metalearner.scoring import Scoring, standard_error
from metalearner.trials import Trial, run_trial
from toolbox.arrays import Floats, Integers
from toolbox.calibration import LineCalibration
from toolbox.comparison.problem import PairProblem
from toolbox.losses import decide
from toolbox.problem import Problem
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
    outcomes = {name: outcome for name, (_, outcome) in settled.items()}
    simplicity = _priced(evidence, goal, sizes, outcomes, held_out, tolerance, frugal)
    name = simplicity.rule
    if not frugal:
        return Choice(learners, blend, held_out, learners[name], simplicity)
    own, outcome = settled[name]
    own = replace(own, weights=1.0 * (np.array(evidence.names) == name))
    if problem.task != "comparison":  # the rule itself then prints what the model predicts
        learner = copy(learners[name])
        learner.link_ = finished(learner.link_, own.calibration)
        learners, own = learners | {name: learner}, Alone(**vars(own))
    if not goal.hurried:
        rehearsed = _rehearsed_choice(problem, goal.scoring, sizes, outcomes, held_out, tolerance)
        # The winner of a choice may owe it to luck, and other folds' winners may be better rules.
        outcome = max(outcome, rehearsed, key=lambda one: goal.scoring.loss(*_on(evidence, one)))
    return Choice(learners, own, outcome, learners[name], simplicity)


def simplest(sizes: Floats, losses: Floats, blend_loss: float, tolerance: float) -> int:
    """The smallest rule within the tolerance, the better of two such, or else the best of all.

    >>> simplest(np.array([1, 2, 2, 5]), np.array([0.60, 0.52, 0.51, 0.49]), 0.5, tolerance=0.05)
    2
    """
    close = _is_close(losses, blend_loss, tolerance)
    keys = [losses, sizes, ~close] if close.any() else [sizes, losses]
    return int(np.lexsort(keys)[0])


def _is_close(losses: Floats, blend_loss: float, tolerance: float) -> Any:
    return np.asarray(losses - blend_loss <= tolerance * abs(blend_loss))


def rule_sizes(problem: Problem, learners: Mapping[str, Any]) -> dict[str, float]:
    """Of the learners that give a rule: its conditions, or the cues that it looks up for a pair."""
    if isinstance(problem, PairProblem):
        pairs = problem.table.values, *problem.ends.T
        able = {n: one for n, one in learners.items() if getattr(one, "can_be_followed", False)}
        return {name: round(one.cues_looked_up(*pairs), 1) for name, one in able.items()}
    able = {n: one for n, one in learners.items() if getattr(one, "can_be_exported", False)}
    return {name: one.simple_rule().size for name, one in able.items()}


def with_some_rule(trials: list[Trial], entries: list[Entry], problem: Problem) -> list[Trial]:
    """Better late than no rule: if the plan or the clock left none, a cheap one is fitted now."""
    if rule_sizes(problem, {trial.name: trial.learner for trial in trials}):
        return trials
    skipped = {trial.name for trial in trials if trial.status.startswith("skipped")}
    able = [e for e in entries if e.name in skipped and e.offers_rule(problem.task)]
    late = {entry.name: run_trial(entry, problem) for entry in able[-1:]}
    return [late.get(trial.name, trial) for trial in trials]


def _check_some_rule(sizes: Mapping[str, float], learners: Mapping[str, Any]) -> None:
    if not sizes:
        raise ValueError(
            f"strategy='frugal' needs a learner that gives a simple rule, but only "
            f"{', '.join(learners)} could be fitted. Add 'heuristics' to learners."
        )


def _unblended(problem: Problem, outputs: Floats, costs: Floats | None, like: HeldOut) -> HeldOut:
    if (rules := rules_of(problem)) and rules.hard:
        outputs = rules.restrict(problem.table.raw.take(problem.truth.rows), outputs)
    return replace(
        like, outputs=outputs, decisions=(decide_allowed if rules else decide)(outputs, costs)
    )


def _on(evidence: Evidence, outcome: HeldOut) -> tuple[Any, Floats, Integers]:
    return evidence.truth, outcome.outputs, outcome.decisions


def _priced(
    evidence: Evidence,
    goal: Goal,
    sizes: dict[str, float],
    outcomes: dict[str, HeldOut],
    blended: HeldOut,
    tolerance: float,
    frugal: bool,
) -> Simplicity:
    scoring, truth = goal.scoring, evidence.truth
    judged = [_on(evidence, one) for one in (blended, *outcomes.values())]
    found = np.array([scoring.loss(*one) for one in judged])
    shortfalls = found - np.nan_to_num(scoring.loss(truth, truth.target))
    blend_loss, losses = float(shortfalls[0]), shortfalls[1:]
    prices, margins = losses - blend_loss, np.full(len(losses), np.nan)
    if not goal.hurried:
        whole, *parts = (scoring.jackknife(*one) for one in judged)
        errors = np.array([standard_error(part - whole) for part in parts])
        margins = WIDENING * stdtrit(max(1, len(truth.blocks) - 1), 0.975) * errors
    columns = {
        "conditions": list(sizes.values()),
        "score": [scoring.natural(loss) for loss in found[1:]],
        "loss": losses,
        "price": prices,
        "low": prices - margins,
        "high": prices + margins,
        "close": _is_close(losses, blend_loss, tolerance),
    }
    table = pd.DataFrame(columns, pd.Index(list(sizes), name="rule"))
    counts = table["conditions"].to_numpy()
    best = (
        simplest(counts, losses, blend_loss, tolerance)
        if frugal
        else np.lexsort([counts, losses])[0]
    )
    return Simplicity(
        table=table.sort_values(["conditions", "loss"], kind="stable"),
        rule=str(table.index[best]),
        is_the_model=frugal,
        blend_score=scoring.natural(float(found[0])),
        blend_loss=blend_loss,
        tolerance=tolerance,
    )


def _rehearsed_choice(
    problem: Problem,
    scoring: Scoring,
    sizes: dict[str, float],
    outcomes: dict[str, HeldOut],
    blended: HeldOut,
    tolerance: float,
) -> HeldOut:
    """Each row as predicted by the rule that the rows its fold may see would have chosen."""
    parts = {n: getattr(blended, n).copy() for n in ("outputs", "decisions", "thresholds")}
    options, counts = list(outcomes.values()), np.array(list(sizes.values()))
    for one in problem.folds.rehearsals:
        rows, truth = one.teachers, problem.truth.take(one.teachers)
        found = [
            scoring.loss(truth, o.outputs[rows], o.decisions[rows]) for o in (blended, *options)
        ]
        losses = np.array(found) - np.nan_to_num(scoring.loss(truth, truth.target))
        chosen = options[simplest(counts, losses[1:], losses[0], tolerance)]
        for name, values in parts.items():
            values[one.pupils] = getattr(chosen, name)[one.pupils]
    return replace(blended, **parts)
