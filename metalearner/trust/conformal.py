"""Where a new row's score should fall among those of the held-out rows."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from toolbox.arrays import Floats

MAX_KNOTS = 300
ROUNDING = 1e-9


@dataclass(frozen=True)
class Ranks:
    """A new score is below each of `scores` with the chance in `levels`.

    For the k-th of n exchangeable scores that chance is k / (n + 1), whatever their distribution
    (Vovk, Gammerman & Shafer 2005).
    """

    scores: Floats
    levels: Floats

    @classmethod
    def of(cls, scores: Floats, weights: Floats) -> Self:
        """`weights` sum to the number of independent rows that the scores are worth."""
        order = np.argsort(scores, kind="stable")
        scores, weights = scores[order], weights[order]
        levels = (weights.cumsum() - weights / 2 + 0.5) / (weights.sum() + 1)
        if len(scores) <= MAX_KNOTS:
            return cls(scores, levels)
        knots = expit(
            np.linspace(logit(levels[0]), logit(levels[-1]), MAX_KNOTS)
        )  # dense at the ends
        return cls(np.interp(knots, levels, scores), knots)

    def quantile(self, level: float) -> float:
        """Infinite where the rows are too few to vouch for so extreme a level."""
        if level < self.levels[0] - ROUNDING:
            return -np.inf
        if level > self.levels[-1] + ROUNDING:
            return np.inf
        return float(np.interp(level, self.levels, self.scores))


def check_coverage(coverage: Any) -> None:
    if not isinstance(coverage, Real) or not 0 < float(coverage) < 1:
        raise ValueError(f"coverage must be between 0 and 1, such as 0.9, not {coverage!r}.")
