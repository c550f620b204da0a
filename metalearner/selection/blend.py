"""Let selectors with different biases vote."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from metalearner.selection.base import Selector, seeded
from metalearner.selection.forest import ForestSelector
from metalearner.selection.kernel import KernelSelector
from metalearner.selection.neighbours import NeighbourSelector
from metalearner.selection.tables import per_task
from toolbox.arrays import Floats, Integers


class Committee(Selector):
    """Several selectors with one vote each. A subclass says which, in `_convene`."""

    def fit(self, features: Any, losses: Any, groups: Any = None) -> Self:
        """Learn as any selector does. Tuning holds out together the tasks of one of `groups`."""
        read, known, tasks = self._prepare(features, losses)
        codes = None if groups is None else per_task(groups, losses, "groups")[tasks]
        self._learn(read, known, codes)
        return self

    def _learn(self, features: Floats, losses: Floats, groups: Integers | None = None) -> None:
        self._members = self._convene(features, losses, groups)
        for member in self._members:
            member._validate_params()
            if isinstance(member, Committee):
                member._learn(features, losses, groups)
            else:
                member._learn(features, losses)

    def _demerits(self, features: Floats) -> Floats:
        return vote(member._demerits(features) for member in self._members)

    def _convene(self, features: Floats, losses: Floats, groups: Integers | None) -> list[Selector]:
        raise NotImplementedError


class BlendSelector(Committee):
    """Averages the verdicts of several selectors, each standardised within the task.

    Parameters
    ----------
    selectors : list of Selector, optional
        By default, the kernel, forest and neighbour selectors.
    random_state : int or None
        Seeds them all.

    >>> features, losses = [[1], [2], [8], [9]], [[0, 1], [0, 1], [1, 0], [1, 0]]
    >>> BlendSelector().fit(features, losses).predict([[0], [10]])
    array([0, 1])
    """

    _parameter_constraints: ClassVar = {
        "selectors": [list, tuple, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self, selectors: Sequence[Selector] | None = None, *, random_state: Any = 0
    ) -> None:
        self.selectors = selectors
        self.random_state = random_state

    def _convene(self, features: Floats, losses: Floats, groups: Integers | None) -> list[Selector]:
        members = self.selectors
        if members is None:
            members = [KernelSelector(), ForestSelector(), NeighbourSelector()]
        if not members or not all(isinstance(member, Selector) for member in members):
            raise ValueError("selectors must be a list of selectors, and not empty.")
        return [seeded(member, self.random_state) for member in members]


def vote(verdicts: Iterable[Floats]) -> Floats:
    """The mean of tables of demerits in any units. One that is indifferent to a task abstains."""
    stacked = np.stack(list(verdicts))
    centred = stacked - stacked.mean(axis=2, keepdims=True)
    spread = centred.std(axis=2, keepdims=True)
    decided = spread > 1e-9 * np.abs(stacked).max(axis=2, keepdims=True)  # by more than rounding
    return np.divide(centred, spread, out=np.zeros(stacked.shape), where=decided).mean(axis=0)
