"""Let one forest find the similar tasks."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import rankdata
from sklearn.utils._param_validation import Interval

from metalearner.selection.base import Selector
from metalearner.selection.tables import regrets
from toolbox.arrays import Floats


class ForestSelector(Selector):
    """Ranks the learners by their mean loss in the leaves of one multi-output forest.

    Extremely randomised trees split the tasks by the learners' ranks, which no single disaster
    sways. The tasks in a leaf then vote with their losses. Unlike distances, trees pass over
    features that do not matter.

    Parameters
    ----------
    n_estimators : int
        How many trees.
    min_samples_leaf : int
        The fewest tasks in a leaf.
    max_features : float
        The share of the features that each split tries.
    random_state : int or None

    >>> features, losses = [[1], [2], [8], [9]], [[0, 1], [0, 1], [1, 0], [1, 0]]
    >>> ForestSelector().fit(features, losses).predict([[0], [10]])
    array([0, 1])
    """

    _parameter_constraints: ClassVar = {
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "min_samples_leaf": [Interval(Integral, 1, None, closed="left")],
        "max_features": [Interval(Real, 0, 1, closed="right")],
        "random_state": ["random_state"],
    }
    _space: ClassVar = {"min_samples_leaf": (1, 16), "max_features": (0.1, 1.0)}

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        min_samples_leaf: int = 2,
        max_features: float = 1 / 3,
        random_state: Any = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.random_state = random_state

    def _learn(self, features: Floats, losses: Floats) -> None:
        from sklearn.ensemble import ExtraTreesRegressor

        # To the forest, a whole 1 would be one feature, and a lone column calls for a vector.
        settings = self.get_params() | {"max_features": float(self.max_features)}
        ranks = rankdata(losses, axis=1)
        ranks = ranks if ranks.shape[1] > 1 else ranks[:, 0]
        self._forest = ExtraTreesRegressor(**settings).fit(features, ranks)
        members = self._leaves(features).T
        sizes = np.maximum(members.sum(axis=1), 1)[:, None]
        self._leaf_regrets = members @ regrets(losses) / sizes

    def _demerits(self, features: Floats) -> Floats:
        return self._leaves(features) @ self._leaf_regrets

    def _leaves(self, features: Floats) -> Any:
        """Tasks x the nodes of all trees, with a 1 at each leaf that a task reaches."""
        trees = [estimator.tree_ for estimator in self._forest.estimators_]
        starts = np.cumsum([0] + [tree.node_count for tree in trees])
        narrow = np.ascontiguousarray(features, np.float32)
        nodes = (np.column_stack([tree.apply(narrow) for tree in trees]) + starts[:-1]).ravel()
        rows = np.arange(0, len(nodes) + 1, len(trees))
        return csr_array((np.ones(len(nodes)), nodes, rows), (len(features), starts[-1]))
