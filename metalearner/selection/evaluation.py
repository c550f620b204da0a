"""Cross-validating selectors: regret and the gap closed, with intervals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from environments import Scenario
from metalearner.selection.base import Selector, seeded
from metalearner.selection.static import SingleBestSelector
from metalearner.selection.tables import aligned, as_losses, paid, per_task
from toolbox.arrays import Floats, Integers, Mask
from toolbox.folds import deal

N_FOLDS = 10


@dataclass(frozen=True, eq=False)
class SelectorComparison:
    """Held-out choices, a row for each selector, seed and task.

    `frame` has the `fold` and `group`, the `chosen` learner, whether it was `not_run`, the `loss`
    paid, the `regret` against the task's best learner, and the single best's regret, the `gap`.
    """

    frame: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        """By selector: the mean loss, regret and gap closed, over tasks and seeds.

        The 95% intervals treat groups as the independent draws, and the fitted selectors as fixed.
        """
        rows = {}
        for name, frame in self.frame.groupby("selector", sort=False):
            sums = frame.assign(count=1.0).groupby("group")[["regret", "gap", "count"]].sum()
            regret, gap, count = sums.to_numpy().T
            mean, low, high = ratio_and_interval(regret, count)
            closed = 1 - ratio_and_interval(regret, gap)
            rows[name] = [frame["loss"].mean(), mean, low, high, *closed[[0, 2, 1]]]
            rows[name].append(frame["not_run"].mean())
        measures = [m + end for m in ("regret", "gap_closed") for end in ("", "_low", "_high")]
        table = pd.DataFrame.from_dict(rows, "index", columns=["loss", *measures, "not_run"])
        return table.rename_axis("selector")


def ratio_and_interval(above: Floats, below: Floats) -> Floats:
    """The ratio of two non-negative sums, and its 95% interval by the delta method."""
    if not below.sum():
        return np.full(3, np.nan)
    ratio, count = above.sum() / below.sum(), len(below)
    error = np.std(above - ratio * below, ddof=1) / np.sqrt(count) / below.mean()
    half = stdtrit(count - 1, 0.975) * error
    return np.array([ratio, max(ratio - half, 0), ratio + half])


def compare_selectors(
    selectors: Selector | Iterable[Selector] | Mapping[str, Selector],
    features: Any,
    losses: Any = None,
    *,
    folds: Any = None,
    groups: Any = None,
    seeds: Iterable[int] | None = None,
    tries: int = 1,
) -> SelectorComparison:
    """Cross-validate selectors against the single best learner and the best for each task.

    Gap closed = (single best - selector) / (single best - best for each task), in mean loss.
    The single best is chosen on each fold's training tasks.

    Parameters
    ----------
    features, losses : tables, or a Scenario in place of both
        In a scenario of run times, a selector pays for the features that it reads.
    folds : int or a label for each task, optional
        By default a scenario's own, unless there are `groups`, and otherwise 10.
    groups : a label for each task, optional
        Related tasks, which are held out together, in tuning too.
    seeds : ints, optional
        Fit each selector once with each as its `random_state`. The folds stay the same.
    tries : int
        Charge the lowest loss among a selector's first few learners, as if they ran side by side
        and the best could be told without error.

    >>> from metalearner.selection import NeighbourSelector
    >>> size = np.r_[0:20, 50:60]
    >>> losses = pd.DataFrame({"few": size > 30, "many": size < 30})
    >>> found = compare_selectors(NeighbourSelector(n_neighbours=3), size[:, None], losses)
    >>> found.summary()["gap_closed"].round(1).tolist()
    [1.0]
    """
    scenario = features if isinstance(features, Scenario) else None
    if scenario is not None:
        if losses is not None:
            raise ValueError("A scenario has its own losses. Leave `losses` out.")
        features, losses = scenario.features, scenario.losses
        folds = scenario.folds if folds is None and groups is None else folds
    if not isinstance(tries, Integral) or tries < 1:
        raise ValueError(f"tries must be a whole number from 1, not {tries!r}.")
    if not isinstance(seeds, Iterable | None):
        raise ValueError(f"seeds must be a list, such as range({seeds!r}).")
    table = as_losses(losses)
    tasks = table.notna().any(axis=1).to_numpy()
    described = aligned(features, losses, "features").set_axis(table.index)[tasks]
    codes = np.arange(len(table)) if groups is None else per_task(groups, losses, "groups")
    dealt = _folds(folds, codes, tasks, losses)
    trial = _Trial(described, table[tasks], dealt, codes[tasks], scenario)
    gap, frames = trial.run(SingleBestSelector(), 1)["regret"], []
    repeats = [None] if seeds is None else list(seeds)
    for name, selector in _named(selectors).items():
        for seed in repeats:
            frame = trial.run(selector if seed is None else seeded(selector, seed), tries)
            frames.append(frame.assign(gap=gap, selector=name, seed=seed))
    if not frames:
        raise ValueError("Give at least one selector and one seed.")
    return SelectorComparison(pd.concat(frames, ignore_index=True))


def _named(selectors: Any) -> Mapping[str, Selector]:
    if isinstance(selectors, Mapping):
        return selectors
    listed = [selectors] if isinstance(selectors, Selector) else list(selectors)
    named = {" ".join(repr(selector).split()): selector for selector in listed}
    if len(named) < len(listed):
        raise ValueError("Two selectors print alike. Name them in a dict.")
    return named


def _folds(folds: Any, groups: Integers, tasks: Mask, losses: Any) -> Integers:
    """The fold of each task on which something ran."""
    distinct, groups = np.unique(groups[tasks], return_inverse=True)
    if folds is None or isinstance(folds, Integral):
        count = N_FOLDS if folds is None else max(int(folds), 1)
        dealt = deal(np.zeros(len(groups)), groups, count, np.random.default_rng(0))
    else:
        dealt = per_task(folds, losses, "folds")[tasks]
        if len(set(zip(groups, dealt, strict=True))) > len(distinct):
            raise ValueError("The folds split a group. Give `folds` as a number, or leave it out.")
    if len(set(dealt)) < 2:
        raise ValueError("Cross-validation needs at least two folds, and so two tasks or groups.")
    return dealt


@dataclass(frozen=True, eq=False)
class _Trial:
    features: pd.DataFrame
    losses: pd.DataFrame
    folds: Integers
    groups: Integers
    scenario: Scenario | None

    def run(self, selector: Selector, tries: int) -> pd.DataFrame:
        losses = self.losses
        chosen = np.empty((len(losses), min(tries, losses.shape[1])), int)
        for fold in np.unique(self.folds):
            held, fitted = self.folds == fold, clone(selector)
            extra = {"groups": self.groups[~held]} if has_fit_parameter(fitted, "groups") else {}
            fitted.fit(self.features[~held], losses[~held], **extra)
            names = fitted.rank(self.features[held])[:, :tries]
            chosen[held] = losses.columns.get_indexer(names.ravel()).reshape(names.shape)
        if self.scenario is not None:
            losses = self.scenario.charged(fitted.feature_names_in_).loc[losses.index]
        loss = paid(losses.to_numpy(), chosen)
        return pd.DataFrame(
            {
                "task": list(losses.index),
                "fold": self.folds,
                "group": self.groups,
                "chosen": losses.columns[chosen[:, 0]],
                "not_run": np.take_along_axis(losses.isna().to_numpy(), chosen, 1).all(axis=1),
                "loss": loss,
                "regret": loss - self.losses.min(axis=1).to_numpy(),
            }
        )
