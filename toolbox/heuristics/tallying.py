"""Tallying: count the reasons for, less the reasons against."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from toolbox.arrays import Floats, Integers
from toolbox.base import Classifier
from toolbox.conditions import Condition
from toolbox.encoding import Feature, Table
from toolbox.export.rule import Bands, Leaf, Points, SimpleRule
from toolbox.heuristics.cues import Cues
from toolbox.heuristics.shell import CoarseRegressor, Heuristic
from toolbox.readable import Say, ToLeaf


@dataclass(frozen=True)
class Tally:
    """Each cue that is met adds its sign. The output is a straight line in the count."""

    conditions: list[Condition]
    signs: Floats
    intercept: float
    slope: float

    @property
    def totals(self) -> range:
        return range(-int((self.signs < 0).sum()), int((self.signs > 0).sum()) + 1)

    def count(self, values: Floats, rows: Integers | slice) -> Floats:
        return self.signs @ np.array([one.holds(values, rows) for one in self.conditions])

    def answering(self, blank: SimpleRule, leaves: list[Leaf]) -> SimpleRule:
        """The rule that gives a leaf for each of `totals`."""
        terms = tuple(map(Points, self.signs.tolist(), self.conditions))
        return replace(blank, terms=terms, tree=Bands.by_total(self.totals, leaves))


@dataclass(frozen=True)
class TallyModel:
    """One tally for a quantity or for the second of two classes; otherwise one per class."""

    tallies: list[Tally]
    classes: list[str]

    @property
    def conditions(self) -> list[Condition]:
        return [condition for tally in self.tallies for condition in tally.conditions]

    def outputs(self, counts: Floats) -> Floats:
        lines = np.array([(tally.intercept, tally.slope) for tally in self.tallies])
        levels = lines[:, 0] + lines[:, 1] * counts
        if not self.classes:
            return levels
        levels = np.maximum(np.hstack([1 - levels, levels]) if len(lines) == 1 else levels, 0.01)
        return levels / levels.sum(axis=1, keepdims=True)

    def predict(self, table: Table, rows: Integers | slice = slice(None)) -> Floats:
        return self.outputs(
            np.column_stack([tally.count(table.values, rows) for tally in self.tallies])
        )

    def outline(self, blank: SimpleRule, leaf: ToLeaf) -> SimpleRule:
        (tally,) = self.tallies
        return tally.answering(blank, list(map(leaf, self.outputs(np.c_[tally.totals]))))

    def lines(self, features: list[Feature], say: Say) -> list[str]:
        lines = []
        for label, tally in zip(self.classes, self.tallies, strict=True):
            lines.append(f"{label} scores {tally.intercept:.3f} + {tally.slope:.3f} x the total of")
            pairs = zip(tally.signs, tally.conditions, strict=True)
            lines += [f"    {sign:+.0f} if {one.text(features)}" for sign, one in pairs]
        return [*lines, "the classes' shares of the scores are then calibrated to probabilities"]


def fit_tallies(
    cues: Cues, validities: Floats, target: Floats, weights: Floats, max_cues: int
) -> list[Tally]:
    """For one output, the tallies of its 1, 2, ... `max_cues` most valid cues."""
    chosen: Integers = cues.best(np.abs(validities), max_cues)
    signs = np.where(validities[chosen] < 0, -1.0, 1.0)
    conditions = [cues.conditions[index] for index in chosen]
    counts, shares = np.cumsum(signs[:, None] * cues.met[chosen], axis=0), weights / weights.sum()
    centred = counts - (counts @ shares)[:, None]
    slopes = centred @ (shares * target) / (centred**2 @ shares + 1e-9)
    intercepts = shares @ target - slopes * (counts @ shares)
    return [
        Tally(conditions[: k + 1], signs[: k + 1], intercepts[k], slopes[k])
        for k in range(len(chosen))
    ]


class _Tallying(Heuristic):
    @property
    def can_be_exported(self) -> bool:
        return len(self.model_.tallies) == 1  # several are weighed against each other

    def _rules(self, cues: Cues, target: Floats, weights: Floats, classes: Any) -> list[TallyModel]:
        classes = [] if classes is None else list(map(str, classes))
        target = target[:, 1:] if len(classes) == 2 else target
        by_output = [
            fit_tallies(cues, validities, column, weights, self.max_cues)
            for validities, column in zip(cues.validities(target, weights).T, target.T, strict=True)
        ]
        return [TallyModel(list(tallies), classes) for tallies in zip(*by_output, strict=True)]


class TallyingClassifier(Classifier, _Tallying):
    """Count the cues that speak for a class, all with the same weight (Dawes, 1979).

    The folds choose how many of the most valid cues to count, up to `max_cues`.

    >>> X = [[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)] * 5
    >>> model = TallyingClassifier().fit(X, [a + b - c > 0 for a, b, c in X])
    >>> model.describe().splitlines()[:3]
    ['+1 if x0 > 0', '+1 if x1 > 0', '-1 if x2 > 0']
    """


class TallyingRegressor(CoarseRegressor, _Tallying):
    """Count the cues that speak for a high value, and read the value off the count.

    >>> X = [[a, b] for a in (0, 1) for b in (0, 1)] * 5
    >>> print(TallyingRegressor().fit(X, [50 + 10 * (a - b) for a, b in X]).describe())
    +1 if x0 > 0
    -1 if x1 > 0
    total -1: 40
    total 0: 50
    total 1: 60
    """
