"""CART and C4.5 on the differences of a pair."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from toolbox.arrays import Floats, Integers, Mask
from toolbox.comparison.base import Comparator
from toolbox.comparison.differences import Differences, PatternModel
from toolbox.comparison.lessons import Lesson
from toolbox.trees.c45 import SETTINGS
from toolbox.trees.induction import Branching, Ranked, c45_tree, grow_in_full

MAX_PATTERNS = 20_000
FOLDS = 3
LEAST_CASES = 1.0
PENALTIES = 2.0 ** np.arange(-2, 14, 0.5)  # errors that a leaf must save


def two_valued(patterns: Floats) -> Mask:
    """The cues whose differences have one size at most, so that the sign says everything."""
    sizes = np.abs(patterns)
    return ((sizes == 0) | (sizes == sizes.max(axis=0))).all(axis=0)


def attributes_of(patterns: Floats, signed: Mask) -> Floats:
    """The rows that a tree sees: the patterns, then their mirror images."""
    attributes = np.where(signed, np.sign(patterns), patterns)
    return np.concatenate([attributes, 0.0 - attributes])


def both_ways(outcomes: Floats) -> Floats:
    """For the rows of `attributes_of`, a row of the weights that lost and one of those that won."""
    return np.concatenate([outcomes, outcomes[::-1]], axis=1)


def ranked_cases(attributes: Floats, outcomes: Floats, nominal: Mask) -> tuple[Ranked, Any]:
    """A case for each row and outcome that occurred, and where `both_ways` has their weights."""
    weights = both_ways(outcomes)
    labels, rows = cells = np.nonzero(weights)
    return Ranked.of(attributes[rows], nominal, labels, 2, weights.sum()), cells


def leanings(tree: Branching) -> Floats:
    """Each node's chance of a win less that of a loss, by Laplace's rule."""
    return (tree.counts[:, 1] - tree.counts[:, 0]) / (tree.nodes["size"] + 2)


@dataclass(frozen=True)
class PairTree(PatternModel):
    """A tree that is asked about each pair both ways round, and gives the mean answer."""

    tree: Branching
    signed: Mask

    def log_odds(self, patterns: Floats) -> Floats:
        found = self.tree.follow(attributes_of(patterns, self.signed), leanings(self.tree)[:, None])
        return 2 * np.arctanh((found[: len(patterns), 0] - found[len(patterns) :, 0]) / 2)


def cart_tree(found: Differences, signed: Mask, folds: Integers) -> Branching:
    """Grow in full, and prune by the penalty that gets most pairs of held-out objects right.

    `folds` is by object. A pair is held out with either of its objects.
    """
    attributes, outcomes = attributes_of(found.patterns, signed), found.outcomes()
    data, cells = ranked_cases(attributes, outcomes, np.zeros_like(signed))
    first, second, leads = folds[found.pairs.first], folds[found.pairs.second], 0 * PENALTIES
    for fold in range(FOLDS):
        taught = found.outcomes((first != fold) & (second != fold))
        if taught.any():
            tree = grow_in_full(data, both_ways(taught)[cells], LEAST_CASES, gini=True)
            stops = tree.stops(tree.nodes["errors"], PENALTIES * (taught.sum() / outcomes.sum()))
            ahead, back = tree.follow(attributes, leanings(tree)[stops]).reshape(2, -1, len(leads))
            lost, won = outcomes - taught
            leads += (won - lost) @ np.sign(ahead - back)
    tree = grow_in_full(data, both_ways(outcomes)[cells], LEAST_CASES, gini=True)
    # A bare root can only guess, so it is never chosen over a tree that saves errors.
    leads[tree.stops(tree.nodes["errors"], PENALTIES)[0] >= 0] = -np.inf
    return tree.cut_back(tree.nodes["errors"], PENALTIES[leads.round(6).argmax()])


class CartComparator(Comparator):
    """CART on the differences of every pair, taken both ways round (Breiman and others, 1984).

    It cuts in two by the Gini index, and is pruned by cost-complexity. Three folds of objects,
    never of pairs, choose the penalty on a leaf.

    >>> model = CartComparator().fit([[1, 1], [1, 0], [0, 1], [0, 0]], [4, 3, 2, 1])
    >>> model.compare([[1, 0], [0, 0]], [[0, 1], [0, 1]]).tolist()
    [1, -1]
    """

    keeps_rows = False

    def _learn(self, lesson: Lesson) -> PairTree:
        found = Differences.drawn(lesson, self.seed_, MAX_PATTERNS)
        folds = np.random.default_rng(self.seed_).permutation(len(lesson)) % FOLDS
        signed = two_valued(found.patterns)
        return PairTree(cart_tree(found, signed, folds), signed)


class C45Comparator(Comparator):
    """C4.5, as in `C45Classifier`, on the differences of every pair taken both ways round.

    A binary cue gives three branches: less, alike and more. Other cues are cut in two.

    Parameters
    ----------
    confidence : float in (0, 0.5]
        The lower, the more is pruned.
    min_cases : float
        The ordered pairs that two branches of a fork must each hold.

    >>> cues = [[a, b] for a in (1, 0) for b in (1, 0) for _ in range(2)]
    >>> C45Comparator().fit(cues, [4, 4, 3, 3, 2, 2, 1, 1]).compare([1, 0], [0, 1]).tolist()
    [1]
    """

    keeps_rows = False
    _parameter_constraints: ClassVar = SETTINGS

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_cases: float = 2,
        median_split: bool = False,
        random_state: Any = 0,
    ) -> None:
        super().__init__(median_split=median_split, random_state=random_state)
        self.confidence = confidence
        self.min_cases = min_cases

    def _learn(self, lesson: Lesson) -> PairTree:
        self._validate_params()
        found = Differences.drawn(lesson, self.seed_, MAX_PATTERNS)
        signed, outcomes = two_valued(found.patterns), found.outcomes()
        data, cells = ranked_cases(attributes_of(found.patterns, signed), outcomes, signed)
        tree = c45_tree(data, both_ways(outcomes)[cells], self.min_cases, self.confidence)
        return PairTree(tree, signed)
