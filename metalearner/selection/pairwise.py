"""Hold a tournament between the learners."""

from itertools import combinations
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.utils._param_validation import HasMethods, Interval
from sklearn.utils.validation import has_fit_parameter

from metalearner.selection.base import Selector, seeded
from metalearner.selection.static import greedy_order
from toolbox.arrays import Floats


class PairwiseSelector(Selector):
    """Fits a classifier for each pair of learners, and ranks the learners by expected wins.

    A task counts by how far apart the pair's losses are, as in SATzilla (Xu et al. 2012).

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        It must take `sample_weight` and give probabilities. By default, 30 extremely randomised
        trees.
    max_learners : int or None
        Pairs grow with the square of the learners, so only this many, the start of the greedy
        portfolio, take part. The rest follow in the portfolio's order.
    random_state : int or None
        Seeds the estimator.

    >>> features, losses = [[1], [2], [8], [9]], [[0, 1], [0, 1], [1, 0], [1, 0]]
    >>> PairwiseSelector().fit(features, losses).predict([[0], [10]])
    array([0, 1])
    """

    _parameter_constraints: ClassVar = {
        "estimator": [HasMethods(["fit", "predict_proba"]), None],
        "max_learners": [Interval(Integral, 1, None, closed="left"), None],
        "random_state": ["random_state"],
    }
    _space: ClassVar = {"max_learners": (2, 8)}

    def __init__(
        self, estimator: Any = None, *, max_learners: int | None = 6, random_state: Any = 0
    ) -> None:
        self.estimator = estimator
        self.max_learners = max_learners
        self.random_state = random_state

    def _learn(self, features: Floats, losses: Floats) -> None:
        estimator = self.estimator
        if estimator is None:
            from sklearn.ensemble import ExtraTreesClassifier

            estimator = ExtraTreesClassifier(30, min_samples_leaf=2)
        if not has_fit_parameter(estimator, "sample_weight"):
            raise ValueError(f"The fit of {type(estimator).__name__} takes no sample_weight.")
        self._order, self._matches = greedy_order(losses), []
        for first, second in combinations(self._order[: self.max_learners], 2):
            lead = losses[:, second] - losses[:, first]
            if (apart := lead != 0).any():
                wins, stakes = lead[apart] > 0, np.abs(lead[apart])
                one_sided = wins.all() or not wins.any()
                model = DummyClassifier() if one_sided else seeded(estimator, self.random_state)
                model.fit(features[apart], wins, sample_weight=stakes / stakes.mean())
                self._matches.append((first, second, model))

    def _demerits(self, features: Floats) -> Floats:
        """Expected defeats less wins. No entrant has as many as the entrants' number."""
        entrants = self._order[: self.max_learners]
        demerits = np.tile(np.argsort(self._order).astype(float), (len(features), 1))
        demerits[:, entrants] = 0
        for first, second, model in self._matches:
            edge = 2 * (model.predict_proba(features) @ model.classes_) - 1
            demerits[:, first] -= edge
            demerits[:, second] += edge
        return demerits
