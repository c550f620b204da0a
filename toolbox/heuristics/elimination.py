"""Categorization by elimination: let each cue rule classes out, until one is left."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from toolbox.arrays import Floats, Integers, Mask
from toolbox.base import Classifier
from toolbox.conditions import Condition
from toolbox.encoding import Feature, Table
from toolbox.heuristics.cues import Cues
from toolbox.heuristics.shell import Heuristic, class_counts, shrunk_means
from toolbox.readable import Say
from toolbox.syntax import spell_value

# A class is possible in a bin if it has more than this share of the top class's rows there.
# The original keeps every class that was seen at all, which one stray row can undo.
TOLERANCES = (0.2, 0.5, 0.0)
MAX_TIES = 20  # sets of several classes that get an answer of their own

Step = dict[Condition, list[int]]  # the classes that each test of one feature rules out


def stages(
    steps: list[Step], n_classes: int, values: Floats, rows: Integers | slice
) -> Iterator[Mask]:
    """After each step, the (classes, rows) that are left."""
    left = np.ones((n_classes, len(values[rows, :0])), dtype=bool)
    for step in steps:
        kept = left.copy()
        for condition, classes in step.items():
            kept[classes] &= ~condition.holds(values, rows)
        left = kept | (left & ~kept.any(axis=0))
        yield left


def keys_of(left: Mask) -> Any:
    """Each row's set of classes, as one value that can be sorted."""
    packed = np.ascontiguousarray(np.packbits(left, axis=0).T)
    return packed.view(np.uint8 if len(left) <= 8 else f"S{packed.shape[1]}").ravel()


def endings_of(left: Mask, sets: Mask) -> Integers:
    """The position of each row's classes among the sorted (classes, sets), or their number."""
    keys, known = keys_of(left), keys_of(sets)
    places = np.searchsorted(known, keys) % len(known)
    return np.where(known[places] == keys, places, len(known))


def common_sets(left: Mask, weights: Floats) -> Mask:
    """Each single class and the commonest ties, sorted as `endings_of` needs them."""
    sets = np.hstack([np.eye(len(left), dtype=bool), left])
    _, first, codes = np.unique(keys_of(sets), return_index=True, return_inverse=True)
    sizes = np.bincount(codes, np.concatenate([np.full(len(left), np.inf), weights]))
    largest = np.argsort(-sizes, kind="stable")[: len(left) + MAX_TIES]
    return sets[:, first[np.sort(largest[sizes[largest] > 0])]]


@dataclass(frozen=True)
class Elimination:
    steps: list[Step]
    sets: Mask  # (classes, sets) that may be left
    outcomes: Floats  # for each set, and last for any other
    classes: Any

    @property
    def conditions(self) -> list[Condition]:
        return [condition for step in self.steps for condition in step]

    def predict(self, table: Table, rows: Integers | slice = slice(None)) -> Floats:
        *_, left = stages(self.steps, len(self.classes), table.values, rows)
        return self.outcomes[endings_of(left, self.sets)]

    def lines(self, features: list[Feature], say: Say) -> list[str]:
        def names(which: Any) -> str:
            return ", ".join(map(spell_value, self.classes[which]))

        lines = ["start with every class, and skip any step that would leave none"]
        for number, step in enumerate(filter(None, self.steps), 1):
            lines.append(f"step {number}")
            lines += [
                f"    if {c.text(features)}: rule out {names(out)}" for c, out in step.items()
            ]
        endings = list(zip(self.sets.T, self.outcomes, strict=False))[::-1]
        endings.sort(key=lambda ending: ending[0].sum())
        lines += [f"left with {names(left)}: {say(outcome)}" for left, outcome in endings]
        if len(endings) < 2 ** len(self.classes) - 1:
            lines.append(f"else: {say(self.outcomes[-1])}")
        return lines


@dataclass(frozen=True)
class Bins:
    """One feature's weight of each class: between its cuts or at its levels, and in its gaps."""

    tests: list[Condition]
    counts: Floats
    gaps: Floats

    @classmethod
    def of(cls, tests: list[Condition], met: Floats, totals: Floats) -> "Bins":
        """From the feature's candidate cues, and the weight of each class that meets them."""
        gaps = np.zeros_like(totals)
        if tests[0].operator == "is missing":
            gaps, tests, met = met[0], tests[1:], met[1:]
        if tests and tests[0].operator != "is":
            above = np.array([[test.operator == ">"] for test in tests])
            below = np.where(above, totals - gaps - met, met)
            met = np.diff(np.vstack([0 * totals, below, totals - gaps]), axis=0)
        return cls(tests, np.where(met > 1e-9 * totals.sum(), met, 0), gaps)

    def accuracy(self, totals: Floats) -> float:
        """Of this cue alone, when it guesses each class as often as the bin holds it."""
        counts = np.vstack([self.counts, totals - self.counts.sum(axis=0)])
        sizes = np.maximum(counts.sum(axis=1), 1e-6 * totals.sum())
        return round(float(((counts**2).sum(axis=1) / sizes).sum() / totals.sum()), 9)

    def step(self, feature: int, tolerance: float) -> Step:
        possible = self.counts > tolerance * self.counts.max(axis=1, keepdims=True)
        step: Step = {}
        for k, bins in enumerate(possible.T):
            tests = self._outside(feature, bins)
            if self.gaps.any() and self.gaps[k] <= tolerance * self.gaps.max():
                tests.append(Condition(feature, "is missing"))
            for test in tests:
                step.setdefault(test, []).append(k)
        return dict(sorted(step.items(), key=lambda item: (item[0].operator, item[0].value)))

    def _outside(self, feature: int, possible: Mask) -> list[Condition]:
        """The tests that rule a class out: other levels, or either side of its one interval."""
        if len(self.counts) == len(self.tests):
            excluded = np.flatnonzero(~possible & self.counts.any(axis=1))
            levels = [self.tests[k].value for k in excluded]
            return [Condition.one_of(feature, levels)] if levels else []
        if not possible.any():
            return [Condition(feature, "is given")]
        first, last = np.flatnonzero(possible)[[0, -1]]
        low = [Condition(feature, "<=", test.value) for test in self.tests[:first][-1:]]
        return low + [Condition(feature, ">", test.value) for test in self.tests[last:][:1]]


def fit_eliminations(
    cues: Cues, target: Floats, weights: Floats, classes: Any, max_cues: int
) -> list[Elimination]:
    """The rules of the 1, 2, ... `max_cues` most accurate cues, each at every tolerance."""
    mass = target * weights[:, None]
    totals, met, labels = mass.sum(axis=0), cues.totals(mass), target.argmax(axis=1)
    bins = {}
    for feature, run in groupby(range(len(met)), cues.feature.item):
        indices = list(run)
        bins[feature] = Bins.of([cues.conditions[k] for k in indices], met[indices], totals)
    chosen = sorted(bins, key=lambda feature: -bins[feature].accuracy(totals))[:max_cues]
    rules = []
    for tolerance in TOLERANCES:
        steps = [bins[feature].step(feature, tolerance) for feature in chosen]
        for length, left in enumerate(stages(steps, len(totals), cues.values, slice(None)), 1):
            sets = common_sets(left, weights)
            # An ending that few training rows reached still leans to the classes that are left.
            leanings = (np.vstack([sets.T, np.ones(len(sets))]) + 0.25) * (totals + 0.5)
            leanings /= leanings.sum(axis=1, keepdims=True)
            counts = class_counts(endings_of(left, sets), labels, weights, leanings.shape)
            outcomes = shrunk_means(counts, counts.sum(axis=1), leanings)
            rules.append(Elimination(steps[:length], sets, outcomes, classes))
    return sorted(rules, key=lambda rule: len(rule.steps))


class EliminationClassifier(Classifier, Heuristic):
    """Each cue in turn rules out the classes that do not occur at a row's value.

    This is categorization by elimination (Berretty, Todd and Blythe, 1997). A class occupies
    one interval of a number, or some levels of a category. Where several classes survive, the
    training rows that ended with the same ones decide. The folds choose how many cues to use, up
    to `max_cues`, and how rare a class must be at a value to be ruled out.

    >>> X, y = [[x] for x in range(40)], ["a"] * 10 + ["b"] * 20 + ["c"] * 10
    >>> model = EliminationClassifier().fit(X, y)
    >>> print(*model.describe().splitlines()[1:6], sep="\\n")
    step 1
        if x0 <= 9.5: rule out b
        if x0 <= 29.5: rule out c
        if x0 > 9.5: rule out a
        if x0 > 29.5: rule out b
    """

    has_plain_form = False

    def _rules(
        self, cues: Cues, target: Floats, weights: Floats, classes: Any
    ) -> list[Elimination]:
        return fit_eliminations(cues, target, weights, classes, self.max_cues)
