"""The one form that every simple rule takes, and that every export is written from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from toolbox.arrays import Floats, Integers
from toolbox.conditions import Condition
from toolbox.export.inputs import Input

TOTAL = -1  # as a condition's feature: the sum of the rule's terms


@dataclass(frozen=True)
class Several:
    """At least `count` of the parts hold. With no parts, 0 is always true and 1 never."""

    count: int
    parts: tuple["Test", ...]


Test = Condition | Several
ALWAYS, NEVER = Several(0, ()), Several(1, ())


@dataclass(frozen=True)
class Points:
    """Adds `points` where the condition holds."""

    points: float
    condition: Condition


@dataclass(frozen=True)
class Slope:
    """Adds `rate` times a number, which is held between `low` and `high`. A gap is `usual`."""

    rate: float
    feature: int
    low: float
    high: float
    usual: float


Term = Points | Slope


@dataclass(frozen=True)
class Leaf:
    """A value, or the position of a class with every class's probability."""

    answer: float
    chances: tuple[float, ...] = ()


@dataclass(frozen=True)
class Fork:
    test: Test
    yes: "Node"
    no: "Node"


@dataclass(frozen=True)
class Bands:
    """Leaf k answers for totals up to `cuts[k]`, and the last leaf for those above."""

    cuts: tuple[float, ...]
    leaves: tuple[Leaf, ...]
    span: tuple[int, int] | None = None  # the least and the greatest total, if all are whole

    @classmethod
    def by_total(cls, totals: range, leaves: Sequence[Leaf]) -> "Bands":
        return cls(tuple(totals[:-1]), tuple(leaves), (totals[0], totals[-1]))


Node = Leaf | Fork | Bands


@dataclass(frozen=True)
class Limit:
    """Where `test` holds, a value may not pass `edge`, or the input numbered `feature`."""

    upper: bool
    edge: float = 0.0
    feature: int | None = None
    strict: bool = False  # it may not reach that input either
    test: Test = ALWAYS


@dataclass(frozen=True)
class SimpleRule:
    """Add up `start` and the terms, follow the tree, and keep a value within the limits.

    Without a tree the total is the value. Conditions refer to `inputs` by position.
    """

    inputs: tuple[Input, ...]
    classes: tuple[Any, ...]  # empty for a quantity
    tree: Node | None
    terms: tuple[Term, ...] = ()
    start: float = 0.0
    limits: tuple[Limit, ...] = ()

    @property
    def has_total(self) -> bool:
        return not isinstance(self.tree, Leaf | Fork) or bool(self.terms)

    @property
    def conditions(self) -> list[Condition]:
        tests = [term.condition for term in self.terms if isinstance(term, Points)]
        others = [*(fork.test for fork in _forks(self.tree)), *(one.test for one in self.limits)]
        return tests + [condition for test in others for condition in _conditions(test)]

    @property
    def size(self) -> int:
        """How many questions and terms there are to read."""
        return len(self.conditions) + sum(isinstance(term, Slope) for term in self.terms)

    @property
    def used(self) -> list[int]:
        """The inputs that are read."""
        numbers = [
            one.feature for one in (*self.terms, *self.limits) if not isinstance(one, Points)
        ]
        tested = [condition.feature for condition in self.conditions]
        return sorted({index for index in (*tested, *numbers) if index is not None})

    def named_levels(self, index: int) -> list[str]:
        """The values of a category that the rule speaks of."""
        levels = self.inputs[index].feature.levels
        asked = (one for one in self.conditions if one.feature == index and one.values)
        return sorted({levels[int(code)] for one in asked for code in one.values})

    def decided_by(self, decide: Callable[[Floats], Integers]) -> "SimpleRule":
        """The same rule, with each class chosen anew from the probabilities."""

        def change(leaf: Leaf) -> Leaf:
            return replace(leaf, answer=int(decide(np.array([leaf.chances]))[0]))

        return replace(self, tree=self.tree and with_leaves(self.tree, change))


def chain(tests: Sequence[Test], nodes: Sequence[Node]) -> Node:
    """If, else if, else: there is one more node than there are tests."""
    return Fork(tests[0], nodes[0], chain(tests[1:], nodes[1:])) if tests else nodes[0]


def branches(node: Node) -> list[tuple[Test | None, Node]]:
    """The reverse of `chain`: each test in turn, and last None for the rows that meet none."""
    if isinstance(node, Bands):
        tests = [Condition(TOTAL, "<=", cut) for cut in node.cuts]
        return list(zip([*tests, None], node.leaves, strict=True))
    return [(node.test, node.yes), *branches(node.no)] if isinstance(node, Fork) else [(None, node)]


def with_leaves(node: Node, change: Callable[[Leaf], Leaf]) -> Node:
    """Each leaf changed. What then gives one answer whatever the row becomes a leaf."""
    if isinstance(node, Leaf):
        return change(node)
    if isinstance(node, Bands):
        leaves = tuple(map(change, node.leaves))
        return replace(node, leaves=leaves) if len(set(leaves)) > 1 else leaves[0]
    yes, no = with_leaves(node.yes, change), with_leaves(node.no, change)
    return yes if yes == no else Fork(node.test, yes, no)


def _forks(node: Node | None) -> Iterator[Fork]:
    if isinstance(node, Fork):
        yield node
        yield from _forks(node.yes)
        yield from _forks(node.no)


def _conditions(test: Test) -> list[Condition]:
    if isinstance(test, Condition):
        return [test]
    return [condition for part in test.parts for condition in _conditions(part)]
