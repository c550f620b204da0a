"""Search a selector's settings with Optuna, on the training tasks alone."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from metalearner.selection.base import Selector, seeded
from metalearner.selection.blend import Committee
from metalearner.selection.kernel import KernelSelector
from metalearner.selection.search import Space, search
from metalearner.selection.tables import paid, regrets
from toolbox.arrays import Floats, Integers


class TunedSelector(Committee):
    """Tunes a selector for the lowest held-out regret, and averages the best settings.

    The search is part of `fit`, so any cross-validation around it is nested. The kernel and
    neighbour selectors hold out each task, or group, in closed form. Others use five folds.

    Parameters
    ----------
    selector : Selector, optional
        By default, a `KernelSelector`. Its own settings are the first trial.
    space : dict, optional
        For each setting, a list of choices or a range `(low, high)`, which is logarithmic if
        `low` is positive and whole if both ends are. By default, the selector's own.
    n_trials : int
    n_best : int
        How many of the best trials vote. Regret is noisy, so the very best is partly luck.
    random_state : int or None
        Seeds the search, the folds and the selector.

    Attributes
    ----------
    trials_ : DataFrame
        Each trial's settings and held-out regret, best first. The lowest regrets are optimistic.
    best_params_ : dict

    >>> from metalearner.selection import NeighbourSelector
    >>> features, losses = [[1], [2], [8], [9]], [[0, 1], [0, 1], [1, 0], [1, 0]]
    >>> tuned = TunedSelector(NeighbourSelector(), space={"n_neighbours": [1, 3]}, n_trials=5)
    >>> tuned.fit(features, losses).best_params_
    {'n_neighbours': 1}
    """

    _parameter_constraints: ClassVar = {
        "selector": [Selector, None],
        "space": [Mapping, None],
        "n_trials": [Interval(Integral, 1, None, closed="left")],
        "n_best": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        selector: Selector | None = None,
        *,
        space: Space | None = None,
        n_trials: int = 20,
        n_best: int = 5,
        random_state: Any = 0,
    ) -> None:
        self.selector = selector
        self.space = space
        self.n_trials = n_trials
        self.n_best = n_best
        self.random_state = random_state

    def _convene(self, features: Floats, losses: Floats, groups: Integers | None) -> list[Selector]:
        seed = int(check_random_state(self.random_state).randint(2**31))
        selector = KernelSelector() if self.selector is None else self.selector
        if not (space := selector._space if self.space is None else self.space):
            raise ValueError(f"{type(selector).__name__} has no settings to tune. Give a space.")
        labels = np.arange(len(losses)) if groups is None else groups
        distinct, codes = np.unique(labels, return_inverse=True)
        if len(distinct) < 2:
            raise ValueError("Tuning needs at least two tasks, in at least two groups.")
        shuffled = np.random.default_rng(seed).permutation(len(distinct))[codes]

        def configured(settings: dict[str, Any]) -> Selector:
            copies = {name: clone(value, safe=False) for name, value in settings.items()}
            candidate = seeded(clone(selector).set_params(**copies), seed)
            candidate._validate_params()
            return candidate

        def regret(settings: dict[str, Any]) -> float:
            chosen = configured(settings)._held_out(features, losses, shuffled).argmin(axis=1)
            return float(paid(regrets(losses), chosen[:, None]).mean())

        trials = search(regret, space, selector.get_params(), self.n_trials, seed)
        self.trials_ = pd.DataFrame([settings | {"regret": value} for settings, value in trials])
        self.best_params_ = trials[0][0]
        return [configured(settings) for settings, _ in trials[: self.n_best]]
