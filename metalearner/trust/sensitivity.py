"""A threshold that finds at least a given share of the positive rows."""

import math
from dataclasses import dataclass

import numpy as np

from metalearner.policy import Goal
from toolbox.arrays import Floats, Integers, Mask
from toolbox.error_costs import miss_costs
from toolbox.problem import Problem
from toolbox.rules.overruled import decide_allowed
from toolbox.truth import Truth, effective_rows

ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True)
class SensitiveGoal(Goal):
    min_sensitivity: float
    positive: int

    def check(self, problem: Problem) -> None:
        if len(problem.classes) != 2:
            raise ValueError(
                f"min_sensitivity needs two classes, but y has {len(problem.classes)}. Unset it."
            )
        if self.costs is not None:
            raise ValueError("min_sensitivity and error_costs both set the threshold. Give one.")
        needed = math.ceil(self.min_sensitivity / (1 - self.min_sensitivity) - ROUNDING)
        if (found := int((problem.truth.strata == self.positive).sum())) < max(1, needed):
            raise ValueError(
                f"min_sensitivity={self.min_sensitivity:g} takes at least {needed} validated rows "
                f"of class {problem.classes.tolist()[self.positive]!r}, but there are {found}. "
                "Lower it or add rows."
            )

    def costs_for(self, chances: Floats, truth: Truth) -> Floats:
        """The costs whose threshold a new positive row passes at least often enough."""
        own = truth.take(is_positive := truth.strata == self.positive)
        cut = _lowest_kept(chances[is_positive, self.positive], own, 1 - self.min_sensitivity)
        misses = np.array([cut, 1 - cut])
        return miss_costs(misses if self.positive else misses[::-1])

    def rehearsed_decisions(self, chances: Floats, problem: Problem) -> Integers:
        """Each row is judged by a threshold that other rows chose."""
        truth, decisions = problem.truth, np.zeros(len(chances), dtype=int)
        for teachers, pupils in _lessons(problem):
            costs = self.costs_for(chances[teachers], truth.take(teachers))
            decisions[pupils] = decide_allowed(chances[pupils], costs)
        return decisions


def _lowest_kept(chances: Floats, truth: Truth, missed: float) -> float:
    """A new row falls below the k-th lowest of n with chance k / (n + 1)."""
    if not len(chances):
        return 0.0
    order, count = (
        np.argsort(chances),
        effective_rows(chances[:, None], truth.weights, truth.groups),
    )
    below = truth.weights[order].cumsum() / truth.weights.sum() * count / (count + 1)
    kept = max(0, int(np.searchsorted(below, missed + ROUNDING)) - 1)
    return float(chances[order[kept]] * (1 - ROUNDING))  # rows that tie with it must pass


def _lessons(problem: Problem) -> list[tuple[Mask, Mask]]:
    """Teachers and pupils. A fold with none before it has its halves teach each other."""
    lessons: list[tuple[Mask, Mask]] = []
    half = problem.truth.groups % 2 == 0
    for one in problem.folds.rehearsals:
        first, second = one.pupils & half, one.pupils & ~half
        halves = [(first, second), (second, first)]
        lessons += halves if one.self_taught else [(one.teachers, one.pupils)]
    return lessons
