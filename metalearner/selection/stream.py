"""Choosing for one task after another, and learning only from the choices made."""

from collections.abc import Hashable, Iterable
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from metalearner.selection.tables import aligned, for_learners
from toolbox.arrays import Integers


class StreamSelector:
    """`choose` a learner for a task, run it, and `update` with its payoff. More is better."""

    def __init__(self, learners: Iterable[Hashable]) -> None:
        self.learners = list(learners)
        if isinstance(learners, str) or not 0 < len(set(self.learners)) == len(self.learners):
            raise ValueError("learners must be a list of distinct names, and not empty.")

    def choose(self, features: Any = None, *, among: Iterable[Hashable] | None = None) -> Hashable:
        """The learner for a task with these features: from `among`, if only some can run."""
        places = [self._place(name) for name in (self.learners if among is None else among)]
        if not places:
            raise ValueError("There is no learner to choose from: `among` is empty.")
        return self.learners[self._pick(features, np.unique(places))]

    def update(self, learner: Hashable, payoff: float, features: Any = None) -> None:
        raise NotImplementedError

    def play(self, payoffs: Any, features: Any = None) -> pd.DataFrame:
        """Choose and update through the rows of tasks x learners, seeing only the chosen payoffs.

        Returns each task's `chosen` learner, `payoff` and `regret`. A learner whose payoff is
        missing is not on offer for that task.
        """
        table = for_learners(payoffs, self.learners, "payoffs")
        offered = table[self.learners].to_numpy()
        if np.isinf(offered).any():
            raise ValueError("The payoffs must be finite, or NaN for a learner that was not run.")
        described = None if features is None else aligned(features, payoffs, "features")
        rows: list[tuple[Hashable, float, float]] = []
        for task, row in enumerate(offered):
            seen = None if described is None else described.iloc[task]
            if able := list(compress(self.learners, ~np.isnan(row))):
                learner = self.choose(seen, among=able)
                self.update(learner, payoff := row[self._place(learner)], seen)
                rows.append((learner, payoff, np.nanmax(row) - payoff))
            else:
                rows.append((None, np.nan, np.nan))
        return pd.DataFrame(rows, table.index, ["chosen", "payoff", "regret"])

    def _pick(self, features: Any, places: Integers) -> int:
        raise NotImplementedError

    def _place(self, learner: Hashable) -> int:
        if learner not in self.learners:
            raise ValueError(f"{learner!r} is not one of the learners, {self.learners}.")
        return self.learners.index(learner)


def checked(name: str, value: Any, above: float = -np.inf) -> float:
    """`value`, if it is a finite number over `above`."""
    if not isinstance(value, Real | np.bool_) or not above < float(value) < np.inf:
        bound = f" above {above:g}" if np.isfinite(above) else ""
        raise ValueError(f"{name} must be a finite number{bound}, not {value!r}.")
    return float(value)
