"""A lexicographic rule: go through the cues in order, and let the first that is met decide."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from toolbox.arrays import Floats, Integers, Mask
from toolbox.base import Classifier
from toolbox.conditions import Condition, first_met
from toolbox.encoding import Feature, Table
from toolbox.export.rule import SimpleRule, chain
from toolbox.heuristics.cues import Cues
from toolbox.heuristics.shell import CoarseRegressor, Heuristic, shrunk_means
from toolbox.readable import ToLeaf


def list_lines(
    conditions: Sequence[Condition], features: list[Feature], answers: Iterable[str]
) -> list[str]:
    """An if, else if, else chain, with one more answer than there are conditions."""
    tests = [f"{'else ' * (k > 0)}if {c.text(features)}" for k, c in enumerate(conditions)]
    return [f"{test}: {answer}" for test, answer in zip([*tests, "else"], answers, strict=True)]


@dataclass(frozen=True)
class DecisionList:
    """`outcomes` has a row per condition, and a last one for rows that meet none."""

    conditions: list[Condition]
    outcomes: Floats

    def predict(self, table: Table, rows: Integers | slice = slice(None)) -> Floats:
        return self.outcomes[first_met(self.conditions, table.values, rows)]

    def outline(self, blank: SimpleRule, leaf: ToLeaf) -> SimpleRule:
        return replace(blank, tree=chain(self.conditions, list(map(leaf, self.outcomes))))


def fit_lists(cues: Cues, target: Floats, weights: Floats, max_cues: int) -> list[DecisionList]:
    """The rules that stop after the 1, 2, ... `max_cues` most valid cues."""
    overall = np.average(target, axis=0, weights=weights)

    def outcome(rows: Mask) -> Floats:
        return shrunk_means(weights[rows] @ target[rows], weights[rows].sum(), overall)

    undecided = weights > 0
    rules: list[DecisionList] = []
    conditions: list[Condition] = []
    outcomes: list[Floats] = []
    for index in cues.best((cues.validities(target, weights) ** 2).sum(axis=1), max_cues):
        decided = undecided & cues.met[index]
        if decided.any() or not conditions:
            conditions, outcomes = (
                [*conditions, cues.conditions[index]],
                [*outcomes, outcome(decided)],
            )
            undecided = undecided & ~decided
        rules.append(DecisionList(conditions, np.array([*outcomes, outcome(undecided)])))
    return rules


class _Lexicographic(Heuristic):
    def _rules(
        self, cues: Cues, target: Floats, weights: Floats, classes: Any
    ) -> list[DecisionList]:
        return fit_lists(cues, target, weights, self.max_cues)


class LexicographicClassifier(Classifier, _Lexicographic):
    """The most valid cue that a row meets decides its class, and later cues cannot overturn it.

    This is one-reason decision making (Gigerenzer and Goldstein, 1996) for single rows. The
    folds choose how many cues to look up, up to `max_cues`.

    >>> model = LexicographicClassifier().fit([[x] for x in range(40)], ["a"] * 30 + ["b"] * 10)
    >>> [line.split(" (")[0] for line in model.describe().splitlines()]
    ['if x0 > 29.5: b', 'else: a']
    """


class LexicographicRegressor(CoarseRegressor, _Lexicographic):
    """The most valid cue that a row meets gives its value.

    >>> model = LexicographicRegressor().fit([[x] for x in range(40)], [0] * 30 + [11] * 10)
    >>> model.describe().splitlines()[0]
    'if x0 > 29.5: 10.25'
    """
