"""Selectors that read no features: the baselines that every other must beat."""

import numpy as np

from metalearner.selection.base import Selector
from toolbox.arrays import Floats


class SingleBestSelector(Selector):
    """Ranks the learners by their mean loss, whatever the task.

    >>> SingleBestSelector().fit([[0], [1]], [[3, 1, 2], [3, 4, 2]]).rank([[5]])
    array([[2, 1, 0]])
    """

    _reads_features = False

    def _learn(self, features: Floats, losses: Floats) -> None:
        self._standing = losses.mean(axis=0)

    def _demerits(self, features: Floats) -> Floats:
        return np.tile(self._standing, (len(features), 1))


class PortfolioSelector(SingleBestSelector):
    """Ranks the learners so that the first few cover each other's weaknesses.

    Each next learner is the one that most lowers the mean over tasks of the best loss so far,
    as in auto-sklearn 2 (Feurer et al. 2022). Ties go to the lower mean loss.

    >>> PortfolioSelector().fit([[0], [1]], [[1, 2, 9], [4, 5, 0]]).rank([[5]])
    array([[0, 2, 1]])
    """

    def _learn(self, features: Floats, losses: Floats) -> None:
        self._standing = np.argsort(greedy_order(losses)).astype(float)


def greedy_order(losses: Floats) -> list[int]:
    """The columns in the order in which a greedy portfolio takes them."""
    waiting = np.argsort(losses.mean(axis=0), kind="stable").tolist()
    best, order = np.full((len(losses), 1), np.inf), []
    while waiting:
        with_each = np.minimum(best, losses[:, waiting])
        place = int(with_each.mean(axis=0).argmin())
        best = with_each[:, [place]]
        order.append(waiting.pop(place))
    return order
