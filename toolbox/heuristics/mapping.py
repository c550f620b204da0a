"""The mapping model: count the cues, and answer what is typical of that count."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from toolbox.arrays import Floats, Integers
from toolbox.conditions import Condition
from toolbox.encoding import Table
from toolbox.export.rule import SimpleRule
from toolbox.heuristics.cues import Cues
from toolbox.heuristics.shell import CoarseRegressor, Heuristic
from toolbox.heuristics.tallying import Tally, fit_tallies
from toolbox.readable import ToLeaf


@dataclass(frozen=True)
class CountMap:
    tally: Tally
    typical: Floats  # a row for each of the tally's totals

    @property
    def conditions(self) -> list[Condition]:
        return self.tally.conditions

    def predict(self, table: Table, rows: Integers | slice = slice(None)) -> Floats:
        return self.typical[self.tally.count(table.values, rows).astype(int) - self.tally.totals[0]]

    def outline(self, blank: SimpleRule, leaf: ToLeaf) -> SimpleRule:
        return self.tally.answering(blank, list(map(leaf, self.typical)))


def sorted_median(values: Floats, weights: Floats) -> float:
    """The median that repeating each of the sorted values by its weight would give."""
    reached = weights.cumsum()
    middle = np.searchsorted(reached, reached[-1] * np.array([0.5 - 1e-9, 0.5 + 1e-9]))
    return float(values[middle].mean())


def fit_maps(cues: Cues, target: Floats, weights: Floats, max_cues: int) -> list[CountMap]:
    """The maps that count the 1, 2, ... `max_cues` most valid cues."""
    validities = cues.validities(target[:, None], weights)[:, 0]
    tallies = fit_tallies(cues, validities, target, weights, max_cues)
    rows = np.flatnonzero(weights)
    rows = rows[np.argsort(target[rows])]
    target, weights, maps = target[rows], weights[rows], []
    for tally in tallies:
        counts = tally.count(cues.values, rows)
        seen = np.unique(counts)
        medians = [sorted_median(target[same], weights[same]) for same in counts == seen[:, None]]
        maps.append(CountMap(tally, np.interp(tally.totals, seen, medians)[:, None]))
    return maps


class MappingRegressor(CoarseRegressor, Heuristic):
    """Answer the median of the training rows with the same count of cues.

    This is the mapping model (von Helversen and Rieskamp, 2008). Unlike tallying it needs no
    straight line from count to value. A count that never occurred is interpolated. The folds
    choose how many cues to count, up to `max_cues`.

    >>> X = [[a, b] for a in (0, 1) for b in (0, 1)] * 5
    >>> print(MappingRegressor().fit(X, [10 ** (a + b) for a, b in X]).describe())
    +1 if x0 > 0
    +1 if x1 > 0
    total 0: 1
    total 1: 10
    total 2: 100
    """

    def _rules(self, cues: Cues, target: Floats, weights: Floats, classes: Any) -> list[CountMap]:
        return fit_maps(cues, target[:, 0], weights, self.max_cues)
