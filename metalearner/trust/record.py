"""What a model keeps from its validation. It holds summaries, and no row."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from metalearner.estimate import WIDENING, HeldOut, best_constant
from metalearner.trust.background import Background
from metalearner.trust.bins import Bins
from metalearner.trust.conformal import Ranks
from metalearner.trust.giveaway import giveaways
from metalearner.trust.intervals import Intervals
from metalearner.trust.rates import Diagnostics, diagnose
from metalearner.trust.sensitivity import SensitiveGoal
from metalearner.trust.sets import rank_classes
from toolbox.arrays import Floats
from toolbox.problem import Problem
from toolbox.truth import Truth

# A threshold that rests on a few positive rows suits the final model less surely than a fixed one.
WIDENING_FOR_THRESHOLD = 1.7


@dataclass(frozen=True)
class Trust:
    intervals: Intervals | None  # for a quantity
    sets: Ranks | None  # for classes
    diagnostics: Diagnostics | None  # for two classes
    bins: Bins
    background: Background | None
    giveaways: tuple[str, ...]
    explained: float  # the share of the target's variance, on held-out rows
    constant: Floats  # the baseline's prediction
    costs: Floats | None  # that give a minimum sensitivity

    @classmethod
    def of(cls, problem: Problem, held_out: HeldOut, positive: int) -> Self:
        truth, outputs, goal = problem.truth, held_out.outputs, held_out.goal
        intervals = sets = diagnostics = None
        if problem.is_classification:
            sets = rank_classes(outputs, truth)
        else:
            intervals = Intervals.fit(outputs[:, 0], truth, problem.table)
        if outputs.shape[1] == 2:
            diagnostics = _diagnostics(held_out, truth, positive)
        return cls(
            intervals=intervals,
            sets=sets,
            diagnostics=diagnostics,
            bins=Bins.of(outputs, truth, positive),
            background=Background.of(problem),
            giveaways=giveaways(problem),
            explained=_explained(outputs, truth),
            constant=best_constant(problem, goal.scoring),
            costs=held_out.costs,
        )


def _diagnostics(held_out: HeldOut, truth: Truth, positive: int) -> Diagnostics:
    widened = partial(diagnose, held_out.outputs, held_out.decisions, truth, positive)
    if not isinstance(held_out.goal, SensitiveGoal):
        return widened(WIDENING)
    return replace(widened(WIDENING_FOR_THRESHOLD), auc=widened(WIDENING).auc)


def _explained(outputs: Floats, truth: Truth) -> float:
    """R squared, or for classes the Brier skill; 0 where the model is worse than the mean."""
    deviations = truth.target - np.average(truth.target, axis=0, weights=truth.weights)
    if not (size := np.abs(deviations).max()):
        return 0.0
    left, total = (
        truth.weights @ ((errors / size) ** 2).sum(axis=1)
        for errors in (truth.target - outputs, deviations)
    )
    return float(max(0, 1 - left / total))
