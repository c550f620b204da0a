"""Prediction sets: the classes that a row may well have."""

import numpy as np

from metalearner.trust.conformal import Ranks
from toolbox.arrays import Floats, Mask
from toolbox.truth import Truth


def _plausibility(chances: Floats) -> Floats:
    """The probabilities, with the likeliest class raised to 1 so that no set is empty."""
    return np.where(chances == chances.max(axis=1, keepdims=True), 1.0, chances)


def rank_classes(chances: Floats, truth: Truth) -> Ranks:
    """How plausible the held-out predictions found the true classes."""
    return Ranks.of(_plausibility(chances)[np.arange(len(truth)), truth.strata], truth.weights)


def likely_classes(ranks: Ranks, chances: Floats, coverage: float) -> Mask:
    """[row, class]. One cut for all rows gives the smallest sets (Sadinle, Lei & Wasserman 2019).

    Only a hard rule makes a probability 0, and such a class is in no set.
    """
    return (_plausibility(chances) >= min(1.0, ranks.quantile(1 - coverage))) & (chances > 0)
