"""A bandit that chooses the learner whose payoff could be highest."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from metalearner.selection.stream import StreamSelector, checked
from toolbox.arrays import Floats, Integers


class UpperConfidenceBandit(StreamSelector):
    """LinUCB (Li et al. 2010): each learner's payoff is a ridge regression on the task's features.

    After trying every learner once, it takes the highest prediction + exploration * sqrt(2 ln t)
    * standard error, at task t and for noise of 1. Without features and with an exploration of 1,
    this is UCB1 (Auer et al. 2002). Features are standardised over the tasks so far, and a gap is
    their mean.

    Parameters
    ----------
    learners : names
    exploration : float
        In the payoffs' unit: about the standard deviation of their noise.
    ridge : float
        The penalty on the slopes.

    >>> bandit = UpperConfidenceBandit(["few", "many"])
    >>> size = np.tile([10, 1000], 30)
    >>> played = bandit.play(np.c_[size < 100, size > 100], size[:, None])
    >>> bandit.choose([10]), bandit.choose([1000])
    ('few', 'many')
    """

    def __init__(
        self, learners: Iterable[Hashable], *, exploration: float = 0.25, ridge: float = 1.0
    ) -> None:
        super().__init__(learners)
        self.exploration = checked("exploration", exploration, above=0)
        self.ridge = checked("ridge", ridge, above=0)
        self._names: list[Hashable] | None = None
        self._start(0)

    def _start(self, n_features: int) -> None:
        self._origin = np.full(n_features, np.nan)  # sums about a first value do not cancel
        self._products = np.zeros((len(self.learners), n_features + 1, n_features + 1))
        self._earnings = np.zeros((len(self.learners), n_features + 1))

    def upper_bounds(self, features: Any = None) -> pd.Series:
        """The highest plausible payoff of each learner: infinite until it has been tried."""
        return pd.Series(self._bounds(self._read(features)), self.learners)

    def update(self, learner: Hashable, payoff: float, features: Any = None) -> None:
        """Learn from the payoff of one learner on a task with these features."""
        place, payoff = self._place(learner), checked("payoff", payoff)
        values = self._read(features)
        if not self._counts.any():
            self._start(len(values))
            self._names = list(features.keys()) if hasattr(features, "keys") else None
        # Earlier gaps sit at the origin, so a feature's first value leaves their sums right.
        self._origin = np.where(np.isnan(self._origin), values, self._origin)
        row = self._row(values)
        self._products[place] += np.outer(row, row)
        self._earnings[place] += payoff * row

    @property
    def _counts(self) -> Floats:
        return self._products[:, 0, 0]

    def _pick(self, features: Any, places: Integers) -> int:
        return places[self._bounds(self._read(features))[places].argmax()]

    def _read(self, features: Any) -> Floats:
        if hasattr(features, "keys"):
            names = list(features.keys()) if self._names is None else self._names
            if absent := [name for name in names if name not in features]:
                raise ValueError(f"The features lack {absent[0]!r}, which earlier tasks had.")
            features = [features[name] for name in names]
        values = np.asarray([] if features is None else features, float)
        if values.ndim != 1:
            raise ValueError("The features of one task must be a flat list, a dict or a Series.")
        if self._counts.any() and len(values) != len(self._origin):
            raise ValueError(f"Earlier tasks had {len(self._origin)} features, not {len(values)}.")
        return np.where(np.isfinite(values), values, np.nan)

    def _row(self, values: Floats) -> Floats:
        shifted = values - self._origin
        means = self._products[:, 0, 1:].sum(axis=0) / max(self._counts.sum(), 1)
        return np.r_[1, np.where(np.isnan(shifted), means, shifted)]

    def _bounds(self, values: Floats) -> Floats:
        bounds, tried = np.full(len(self.learners), np.inf), self._counts > 0
        if not tried.any():
            return bounds
        moments = self._products.sum(axis=0) / self._counts.sum()
        spread = np.sqrt(np.maximum(np.diag(moments) - moments[0] ** 2, 0))
        scale = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 0)
        scale[0] = 1  # the intercept, which is not penalised
        row = self._row(values) * scale
        penalty = np.diag(np.r_[0, np.full(len(values), self.ridge)])
        solved = np.linalg.solve(self._products[tried] * np.outer(scale, scale) + penalty, row)
        doubt = np.sqrt(2 * np.log(self._counts.sum()) * (solved @ row))
        bounds[tried] = (solved * self._earnings[tried]) @ scale + self.exploration * doubt
        return bounds
