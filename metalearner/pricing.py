"""The price of each rule against the blend, and which rule that makes the best choice."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from metalearner.estimate import WIDENING, HeldOut
from metalearner.frugal_model import Simplicity
from metalearner.scoring import standard_error
from metalearner.trust.sensitivity import SensitiveGoal
from toolbox.arrays import Floats, Mask
from toolbox.problem import Problem
from toolbox.truth import Truth


@dataclass(frozen=True)
class Standings:
    """How the blend did on some held-out rows, and after it each rule."""

    scores: Floats
    losses: Floats  # the distance from a perfect score
    specificities: Floats | None = None  # at a minimum sensitivity

    @classmethod
    def of(cls, outcomes: list[HeldOut], truth: Truth, rows: Any = slice(None)) -> Self:
        goal, truth = outcomes[0].goal, truth.take(rows)
        scoring, specificities = goal.scoring, None
        found = [scoring.loss(truth, one.outputs[rows], one.decisions[rows]) for one in outcomes]
        if isinstance(goal, SensitiveGoal):
            specificities = np.array([goal.specificity(o.decisions[rows], truth) for o in outcomes])
        losses = np.array(found) - np.nan_to_num(scoring.loss(truth, truth.target))
        return cls(np.array(list(map(scoring.natural, found))), losses, specificities)

    def close(self, tolerance: float) -> Mask:
        """A rule with a good loss may still have to flag every row to find enough of them."""
        close = self.losses[1:] - self.losses[0] <= tolerance * abs(self.losses[0])
        if self.specificities is None:
            return close
        return close & (self.specificities[1:] >= (1 - tolerance) * self.specificities[0])

    def best(self, sizes: Floats) -> int:
        first = [] if self.specificities is None else [-self.specificities[1:]]
        return int(np.lexsort([sizes, self.losses[1:], *first])[0])

    def simplest(self, sizes: Floats, tolerance: float) -> int:
        """The smallest rule within the tolerance, the better of two such, or else the best of all.

        >>> losses = np.array([0.50, 0.60, 0.52, 0.51, 0.49])
        >>> Standings(losses, losses).simplest(np.array([1, 2, 2, 5]), tolerance=0.05)
        2
        """
        if not (close := self.close(tolerance)).any():
            return self.best(sizes)
        return int(np.lexsort([self.losses[1:], sizes, ~close])[0])


def priced(
    truth: Truth,
    sizes: dict[str, float],
    outcomes: dict[str, HeldOut],
    blended: HeldOut,
    tolerance: float,
    frugal: bool,
) -> Simplicity:
    goal, everyone = blended.goal, [blended, *outcomes.values()]
    found, counts = Standings.of(everyone, truth), np.array(list(sizes.values()))
    prices, margins = found.losses[1:] - found.losses[0], np.full(len(counts), np.nan)
    if not goal.hurried:
        whole, *parts = (goal.scoring.jackknife(*one.on(truth)) for one in everyone)
        errors = np.array([standard_error(part - whole) for part in parts])
        margins = WIDENING * stdtrit(max(1, len(truth.blocks) - 1), 0.975) * errors
    columns = {
        "conditions": counts,
        "score": found.scores[1:],
        "loss": found.losses[1:],
        "price": prices,
        "low": prices - margins,
        "high": prices + margins,
        "close": found.close(tolerance),
    }
    table, specificity = pd.DataFrame(columns, pd.Index(list(sizes), name="rule")), None
    if found.specificities is not None:
        specificity, table["specificity"] = float(found.specificities[0]), found.specificities[1:]
    return Simplicity(
        table=table.sort_values(["conditions", "loss"], kind="stable"),
        rule=list(sizes)[found.simplest(counts, tolerance) if frugal else found.best(counts)],
        is_the_model=frugal,
        blend_score=float(found.scores[0]),
        blend_loss=float(found.losses[0]),
        tolerance=tolerance,
        blend_specificity=specificity,
    )


def rehearsed_choice(
    problem: Problem,
    sizes: dict[str, float],
    outcomes: dict[str, HeldOut],
    blended: HeldOut,
    tolerance: float,
) -> HeldOut:
    """Each row as predicted by the rule that the rows its fold may see would have chosen."""
    parts = {n: getattr(blended, n).copy() for n in ("outputs", "decisions", "thresholds")}
    options, counts = list(outcomes.values()), np.array(list(sizes.values()))
    for one in problem.folds.rehearsals:
        found = Standings.of([blended, *options], problem.truth, one.teachers)
        chosen = options[found.simplest(counts, tolerance)]
        for name, values in parts.items():
            values[one.pupils] = getattr(chosen, name)[one.pupils]
    return replace(blended, **parts)
