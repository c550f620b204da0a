"""Predict every learner's regret with one kernel regression."""

from numbers import Real
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.utils._param_validation import Interval

from metalearner.selection.base import Selector
from metalearner.selection.tables import softened
from toolbox.arrays import Floats, Integers
from toolbox.exemplar.gaussian_process import factorise, half_inverse, solve

LEVEL = 10.0  # the prior variance of a learner's mean, which is thus hardly shrunk


class KernelSelector(Selector):
    """Ranks the learners by a Gaussian process's prediction of their regrets.

    Tasks are alike by exp(-distance / width), with the city-block distance between the features'
    quantiles. All learners share one solve, and held-out predictions have a closed form, so that
    tuning is cheap. Memory grows with the square of the number of tasks.

    Parameters
    ----------
    width : float
        The reach of a task. 1 is a third of the range of every feature: the mean distance
        between two tasks.
    noise : float
        The variance that the features do not explain. More of it pulls towards a static choice.
    power : float
        Regrets are raised to this power first.

    >>> features, losses = [[1], [2], [8], [9]], [[0, 1], [0, 1], [1, 0], [1, 0]]
    >>> KernelSelector().fit(features, losses).predict([[0], [10]])
    array([0, 1])
    """

    _parameter_constraints: ClassVar = {
        name: [Interval(Real, 0, None, closed="neither")] for name in ("width", "noise", "power")
    }
    _space: ClassVar = {"width": (0.2, 5.0), "noise": (0.01, 10.0), "power": (0.2, 1.0)}

    def __init__(self, *, width: float = 1.0, noise: float = 1.0, power: float = 0.5) -> None:
        self.width = width
        self.noise = noise
        self.power = power

    def _learn(self, features: Floats, losses: Floats) -> None:
        self._features = features
        self._weights = solve(self._factor(features), softened(losses, self.power))

    def _demerits(self, features: Floats) -> Floats:
        distances = cdist(features, self._features, "cityblock")
        return self._kernel(distances, self._features) @ self._weights

    def _held_out(self, features: Floats, losses: Floats, groups: Integers) -> Floats:
        target = softened(losses, self.power)
        upper = half_inverse(self._factor(features))
        return target - held_out_residuals(upper + np.triu(upper, 1).T, target, groups)

    def _kernel(self, distances: Floats, known: Floats) -> Floats:
        varying = np.count_nonzero(np.ptp(known, axis=0)) or 1
        return LEVEL + np.exp(distances * (-3 / varying / self.width))

    def _factor(self, features: Floats) -> Floats:
        covariance = squareform(self._kernel(pdist(features, "cityblock"), features))
        return factorise(covariance, np.full(len(features), LEVEL + self.noise))


def held_out_residuals(precision: Floats, target: Floats, groups: Integers) -> Floats:
    """The error on each group of a Gaussian process that is conditioned on the other groups."""
    weights = precision @ target
    residuals = weights / np.diag(precision)[:, None]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        held = groups == group
        residuals[held] = np.linalg.solve(precision[np.ix_(held, held)], weights[held])
    return residuals
