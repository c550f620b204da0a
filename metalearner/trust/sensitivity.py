"""A threshold that finds at least a given share of the positive rows."""

import math
from dataclasses import dataclass

import numpy as np

from metalearner.policy import Goal
from metalearner.ruled import allowed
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
        truth = problem.truth
        possible = allowed(problem, np.full(truth.target.shape, 0.5))[:, self.positive] > 0
        most = np.average(possible, weights=truth.weights * truth.target[:, self.positive])
        if most < self.min_sensitivity - ROUNDING:
            raise ValueError(
                f"min_sensitivity={self.min_sensitivity:g} cannot be met: the hard rules rule out "
                f"{1 - most:.1%} of the positive rows. Lower it or make them soft."
            )

    def costs_for(self, chances: Floats, truth: Truth) -> Floats:
        """The costs whose threshold a new positive row passes at least often enough."""
        lowest = self._lowest_kept(chances[:, self.positive], truth)
        return self._costs_at(lowest * (1 - ROUNDING))  # rows that tie with it must pass

    def rehearsed_decisions(self, chances: Floats, problem: Problem) -> Integers:
        """Each row is judged by a threshold that other rows chose."""
        truth, decisions = problem.truth, np.zeros(len(chances), dtype=int)
        for teachers, pupils in _lessons(problem):
            costs = self.costs_for(chances[teachers], truth.take(teachers))
            decisions[pupils] = decide_allowed(chances[pupils], costs)
        return decisions

    def on_steps(self, chances: Floats, steps: Floats, truth: Truth) -> tuple[Floats, Integers]:
        """The costs and the held-out decisions for a rule, whose own probabilities are `steps`.

        Each fold's rule has slightly other steps, so a threshold among those would fall on either
        side of the final one by chance. What carries over is the share of rows that are flagged.
        """
        held_out, steps = chances[:, self.positive], steps[:, self.positive]
        order = np.lexsort([np.random.default_rng(0).random(len(truth)), -held_out])
        reach = np.empty(len(truth))  # the weight that is flagged once a row is
        reach[order] = truth.weights[order].cumsum()
        needed = -self._lowest_kept(-reach, truth) * (1 - ROUNDING)
        levels, level_of = np.unique(-steps, return_inverse=True)
        flagged = np.bincount(level_of, truth.weights).cumsum()
        last = int(np.searchsorted(flagged, needed))
        cut = -np.append(levels, 0)[last : last + 2].mean()
        found = reach <= flagged[last] * (1 + ROUNDING)
        found = (found | (held_out == 1)) & (held_out > 0)  # hard rules come first
        return self._costs_at(abs(cut)), np.where(found, self.positive, 1 - self.positive)

    def specificity(self, decisions: Integers, truth: Truth) -> float:
        weights = truth.weights * (truth.strata != self.positive)
        return float(weights @ (decisions != self.positive) / (weights.sum() or 1))

    def _costs_at(self, cut: float) -> Floats:
        misses = np.array([cut, 1 - cut])
        return miss_costs(misses if self.positive else misses[::-1])

    def _lowest_kept(self, scores: Floats, truth: Truth) -> float:
        """A new positive row falls below the k-th lowest of n with chance k / (n + 1)."""
        if not (is_positive := truth.strata == self.positive).any():
            return 0.0
        scores, own = scores[is_positive], truth.take(is_positive)
        order, count = np.argsort(scores), effective_rows(scores[:, None], own.weights, own.groups)
        below = own.weights[order].cumsum() / own.weights.sum() * count / (count + 1)
        kept = max(0, int(np.searchsorted(below, 1 - self.min_sensitivity + ROUNDING)) - 1)
        return float(scores[order[kept]])


def _lessons(problem: Problem) -> list[tuple[Mask, Mask]]:
    """Teachers and pupils. A fold with none before it has its halves teach each other."""
    lessons: list[tuple[Mask, Mask]] = []
    half = problem.truth.groups % 2 == 0
    for one in problem.folds.rehearsals:
        first, second = one.pupils & half, one.pupils & ~half
        halves = [(first, second), (second, first)]
        lessons += halves if one.self_taught else [(one.teachers, one.pupils)]
    return lessons
