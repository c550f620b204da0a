"""Strategy Selection Learning: choose strategies in proportion to what they have paid."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from metalearner.selection.stream import StreamSelector, checked
from toolbox.arrays import Floats, Integers

FLOOR = 1e-4  # an expectancy stays positive, so that its strategy can recover


class StrategySelectionLearning(StreamSelector):
    """The model of Rieskamp and Otto (2006) of how people learn which strategy to use.

    A strategy is chosen with probability q / sum(q). Its expectancy q starts at
    `payoff_scale * strength * preference`, and each payoff that it earns is added.
    The model reads no features.

    Parameters
    ----------
    learners : names of the strategies
    strength : float
        How many full payoffs the initial preferences are worth. More means slower learning.
    preferences : list of float, optional
        In the order of `learners`, scaled to sum to 1. By default, equal.
    payoff_scale : float
        The payoff of a correct answer.
    error : float
        The chance of misapplying a strategy, for `option_probabilities`.
    random_state : int or None

    >>> model = StrategySelectionLearning(["take_the_best", "tallying"], strength=2)
    >>> model.update("tallying", 1.0)
    >>> model.probabilities.round(2).to_dict()
    {'take_the_best': 0.33, 'tallying': 0.67}
    """

    def __init__(
        self,
        learners: Iterable[Hashable],
        *,
        strength: float = 10.0,
        preferences: Sequence[float] | None = None,
        payoff_scale: float = 1.0,
        error: float = 0.0,
        random_state: Any = 0,
    ) -> None:
        super().__init__(learners)
        shares = self._each(
            "preferences", [1] * len(self.learners) if preferences is None else preferences
        )
        if (shares < 0).any() or not shares.any():
            raise ValueError("The preferences must be 0 or more, and not all 0.")
        if not 0 <= error <= 1:
            raise ValueError(f"error is a probability, so it cannot be {error!r}.")
        worth = checked("strength", strength, above=0) * checked(
            "payoff_scale", payoff_scale, above=0
        )
        self.expectancies = np.maximum(worth * shares / shares.sum(), FLOOR)
        self.error = error
        self._rng = np.random.default_rng(random_state)

    @property
    def probabilities(self) -> pd.Series:
        """The chance of choosing each strategy next."""
        return pd.Series(self._shares, self.learners)

    def update(self, learner: Hashable, payoff: float, features: Any = None) -> None:
        """Add a payoff, net of its costs, to the expectancy of the strategy that earned it."""
        self._reinforce(
            np.eye(len(self.learners))[self._place(learner)] * checked("payoff", payoff)
        )

    def option_probabilities(self, predictions: Sequence[int], n_options: int = 2) -> Floats:
        """The chance of each option, numbered from 0, given the one that each strategy picks."""
        picks = self._each("predictions", predictions)[:, None] == np.arange(n_options)
        if n_options < 2 or not picks.any(axis=1).all():
            raise ValueError(f"Each prediction must be one of {n_options} options, from 0.")
        return self._shares @ np.where(picks, 1 - self.error, self.error / (n_options - 1))

    def observe(self, predictions: Sequence[int], choice: int, payoff: Any) -> None:
        """Learn from a choice whose strategy is unknown, as when modelling a person.

        The strategies that predicted it share the credit in proportion to their probabilities.
        `payoff` is one number, or one for each strategy if their costs differ.
        """
        payoffs = self._each("payoffs", payoff) if np.ndim(payoff) else checked("payoff", payoff)
        credit = self._shares * (self._each("predictions", predictions) == choice)
        if credit.any():
            self._reinforce(credit / credit.sum() * payoffs)

    @property
    def _shares(self) -> Floats:
        return self.expectancies / self.expectancies.sum()

    def _pick(self, features: Any, places: Integers) -> int:
        offered = self.expectancies[places]
        return self._rng.choice(places, p=offered / offered.sum())

    def _reinforce(self, gains: Floats) -> None:
        self.expectancies = np.maximum(self.expectancies + gains, FLOOR)

    def _each(self, what: str, values: Any) -> Floats:
        if isinstance(values, dict | pd.Series):
            values = [values.get(name, np.nan) for name in self.learners]
        numbers = np.asarray(values, float)
        if numbers.shape != (len(self.learners),) or not np.isfinite(numbers).all():
            raise ValueError(f"The {what} must be one number for each of {self.learners}.")
        return numbers
