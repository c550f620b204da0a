"""Choose what did best on the most similar tasks."""

from numbers import Integral, Real
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils._param_validation import Interval

from metalearner.selection.base import Selector
from metalearner.selection.tables import regrets
from toolbox.arrays import Floats, Integers, Mask


class NeighbourSelector(Selector):
    """Ranks the learners by their mean loss on the nearest known tasks.

    Distance is the city-block distance between the features' quantiles.

    Parameters
    ----------
    n_neighbours : int
        How many tasks vote. Those that tie with the last of them vote too.
    prior : float
        How many imaginary neighbours, each the average task, pull towards the single best.

    >>> features, losses = [[1], [2], [8], [9]], [[0, 1], [0, 1], [1, 0], [1, 0]]
    >>> NeighbourSelector(n_neighbours=2).fit(features, losses).predict([[0], [10]])
    array([0, 1])
    """

    _parameter_constraints: ClassVar = {
        "n_neighbours": [Interval(Integral, 1, None, closed="left")],
        "prior": [Interval(Real, 0, None, closed="left")],
    }
    _space: ClassVar = {"n_neighbours": (1, 50), "prior": (0.01, 10.0)}

    def __init__(self, *, n_neighbours: int = 10, prior: float = 1.0) -> None:
        self.n_neighbours = n_neighbours
        self.prior = prior

    def _learn(self, features: Floats, losses: Floats) -> None:
        self._features, self._regrets = features, regrets(losses)

    def _demerits(self, features: Floats) -> Floats:
        near = _nearest(cdist(features, self._features, "cityblock"), self.n_neighbours)
        return near @ self._regrets + self.prior * self._regrets.mean(axis=0)

    def _held_out(self, features: Floats, losses: Floats, groups: Integers) -> Floats:
        others = groups[:, None] != groups
        distances = np.where(others, cdist(features, features, "cityblock"), np.inf)
        near = _nearest(distances, self.n_neighbours) & others
        return (near + self.prior * others / others.sum(axis=1, keepdims=True)) @ regrets(losses)


def _nearest(distances: Floats, count: int) -> Mask:
    last = min(count, distances.shape[1]) - 1
    return distances <= np.partition(distances, last, axis=1)[:, [last]] + 1e-9
