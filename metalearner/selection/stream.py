"""Choosing for one task after another, and learning only from the choices made."""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from metalearner.selection.tables import aligned, as_table


class StreamSelector:
    """`choose` a learner for a task, run it, and `update` with its payoff. More is better."""

    def __init__(self, learners: Iterable[Hashable]) -> None:
        self.learners = list(learners)
        if isinstance(learners, str) or not 0 < len(set(self.learners)) == len(self.learners):
            raise ValueError("learners must be a list of distinct names, and not empty.")

    def choose(self, features: Any = None) -> Hashable:
        raise NotImplementedError

    def update(self, learner: Hashable, payoff: float, features: Any = None) -> None:
        raise NotImplementedError

    def play(self, payoffs: Any, features: Any = None) -> pd.DataFrame:
        """Choose and update through the rows of tasks x learners, seeing only the chosen payoffs.

        Returns each task's `chosen` learner, `payoff` and `regret`. A gap teaches nothing.
        """
        table = as_table(payoffs, "payoffs")
        if not isinstance(payoffs, pd.DataFrame) and table.shape[1] == len(self.learners):
            table.columns = self.learners
        if absent := [name for name in self.learners if name not in table]:
            raise ValueError(f"The payoffs have no column for the learner {absent[0]!r}.")
        offered = table[self.learners].to_numpy()
        if np.isinf(offered).any():
            raise ValueError("The payoffs must be finite, or NaN for a learner that was not run.")
        described = None if features is None else aligned(features, payoffs, "features")
        rows = []
        for task, row in enumerate(offered):
            seen = None if described is None else described.iloc[task]
            learner = self.choose(seen)
            if not np.isnan(payoff := row[self._place(learner)]):
                self.update(learner, payoff, seen)
            rows.append((learner, payoff, np.fmax.reduce(row) - payoff))
        return pd.DataFrame(rows, table.index, ["chosen", "payoff", "regret"])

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
