"""Predict each learner's regret with a model of its own."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import HasMethods, Interval

from metalearner.selection.base import Selector, seeded
from metalearner.selection.tables import softened
from toolbox.arrays import Floats


class RegressionSelector(Selector):
    """Fits one regressor for each learner, and ranks the learners by their predicted regret.

    Parameters
    ----------
    estimator : scikit-learn regressor, optional
        By default, 30 extremely randomised trees.
    power : float
        Regrets are raised to this power first.
    random_state : int or None
        Seeds the estimator.

    >>> from sklearn.linear_model import LinearRegression
    >>> features, losses = [[1], [2], [8], [9]], [[0, 1], [0, 1], [1, 0], [1, 0]]
    >>> RegressionSelector(LinearRegression()).fit(features, losses).predict([[0], [10]])
    array([0, 1])
    """

    _parameter_constraints: ClassVar = {
        "estimator": [HasMethods(["fit", "predict"]), None],
        "power": [Interval(Real, 0, None, closed="neither")],
        "random_state": ["random_state"],
    }
    _space: ClassVar = {"power": (0.2, 1.0)}

    def __init__(self, estimator: Any = None, *, power: float = 0.5, random_state: Any = 0) -> None:
        self.estimator = estimator
        self.power = power
        self.random_state = random_state

    def _learn(self, features: Floats, losses: Floats) -> None:
        estimator = self.estimator
        if estimator is None:
            from sklearn.ensemble import ExtraTreesRegressor

            estimator = ExtraTreesRegressor(30, min_samples_leaf=2, max_features=1 / 3)
        target = softened(losses, self.power)
        target /= target.std() or 1  # so that the estimator's settings need not know the unit
        self._models = [seeded(estimator, self.random_state).fit(features, y) for y in target.T]

    def _demerits(self, features: Floats) -> Floats:
        return np.column_stack([model.predict(features) for model in self._models])
