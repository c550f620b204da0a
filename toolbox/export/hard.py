"""Hard rules, written into a simple rule so that every export obeys them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from toolbox.arrays import Floats, Integers, Mask
from toolbox.export import rule as simple
from toolbox.export.inputs import inputs_of
from toolbox.export.rule import ALWAYS, NEVER, Fork, Leaf, Node, Several, SimpleRule, Test
from toolbox.losses import SMALLEST_PROBABILITY
from toolbox.rules.binding import RuleSet
from toolbox.rules.contradictions import formulas_of
from toolbox.rules.formula import (
    AtLeast,
    Fact,
    Formula,
    Label,
    Limit,
    Not,
    nodes,
    normal,
    opened,
)

MAX_COPIES = 256  # of the tree: one for each set of classes that can be ruled out together


def obeying(rule: SimpleRule, rules: RuleSet, decide: Callable[[Floats], Integers]) -> SimpleRule:
    """`decide` chooses among the classes that are left."""
    hard, first = rules.hard, len(rule.inputs)
    rule = replace(rule, inputs=rule.inputs + inputs_of(hard.tests.encoder))
    tests = [replace(one, feature=first + one.feature) for one in hard.tests.conditions]
    # A missing cell never breaks a rule, just as it never meets a condition.
    breaches = [normal(opened(formula), negated=True) for formula in formulas_of(hard.rules)]

    def test_of(formula: Formula, chosen: int = 0) -> Test:
        match formula:
            case Fact(test=index):
                return tests[index]
            case Not(Fact(test=index)):
                return tests[index].opposite
            case Label(outputs=outputs) | Not(Label(outputs=outputs)):
                return ALWAYS if (chosen in outputs) == isinstance(formula, Label) else NEVER
        assert isinstance(formula, AtLeast)
        return _several(formula.count, (test_of(part, chosen) for part in formula.parts))

    def limits_of(formula: Formula, guard: Test, name: str) -> list[simple.Limit]:
        if isinstance(formula, Limit):
            return [_limit(formula, guard, first)]
        if not _bounds(formula):
            return []  # a row that breaks it is refused at fit
        assert isinstance(formula, AtLeast)
        parts = [part for part in formula.parts if _bounds(part)]
        others = [test_of(part) for part in formula.parts if not _bounds(part)]
        if formula.count == 1:
            return [limit for part in parts for limit in limits_of(part, guard, name)]
        if len(parts) > 1 or formula.count < len(formula.parts):
            raise ValueError(
                f"The hard rule {name!r} cannot be exported: it may allow separate ranges of "
                "values. Write it as upper and lower limits, each with its own condition."
            )
        return limits_of(parts[0], _several(len(others) + 1, [guard, *others]), name)

    if not rule.classes:
        pairs = zip(breaches, hard.rules, strict=True)
        limits = [limit for breach, one in pairs for limit in limits_of(breach, ALWAYS, one.name)]
        return replace(rule, limits=(*rule.limits, *limits))
    barred: dict[Test, Mask] = {}
    for chosen in range(len(rule.classes)):
        test = _several(1, (test_of(breach, chosen) for breach in breaches))
        barred.setdefault(test, np.zeros(len(rule.classes), dtype=bool))[chosen] = True
    assert rule.tree is not None
    return replace(rule, tree=_guarded(rule.tree, barred, decide))


def _bounds(formula: Formula) -> bool:
    return any(isinstance(node, Limit) for node in nodes(formula))


def _limit(breach: Limit, guard: Test, first: int) -> simple.Limit:
    upper, strict = not breach.upper, not breach.strict
    if breach.test is not None:
        return simple.Limit(upper, feature=first + breach.test, strict=strict, test=guard)
    inwards = -math.inf if upper else math.inf
    edge = math.nextafter(breach.value, inwards) if strict else breach.value
    return simple.Limit(upper, edge, test=guard)


def _several(count: int, parts: Iterable[Test]) -> Test:
    """At least `count` of the parts, without those whose answer is already known."""
    parts = list(parts)
    count -= parts.count(ALWAYS)
    left = tuple(part for part in parts if part not in (ALWAYS, NEVER))
    if not 0 < count <= len(left):
        return ALWAYS if count <= 0 else NEVER
    return left[0] if len(left) == 1 else Several(count, left)


def _guarded(tree: Node, barred: dict[Test, Mask], decide: Callable[[Floats], Integers]) -> Node:
    """Ask first which classes are ruled out, then follow the tree among those that are left."""
    tests = [test for test in barred if test not in (ALWAYS, NEVER)]
    if 2 ** len(tests) > MAX_COPIES:
        raise ValueError(
            f"The hard rules cannot be exported: they rule classes out in {len(tests)} separate "
            f"ways, and the limit is {int(math.log2(MAX_COPIES))}. Make some of them soft."
        )

    def given(out: Mask, position: int) -> Node:
        def without(leaf: Leaf) -> Leaf:
            kept = np.maximum([leaf.chances], SMALLEST_PROBABILITY) * ~out
            chances = kept / kept.sum()
            return Leaf(int(decide(chances)[0]), tuple(chances[0].tolist()))

        if position == len(tests):
            return simple.with_leaves(tree, without) if out.any() else tree
        no, more = given(out, position + 1), out | barred[tests[position]]
        # Rules that could leave a row without any class were refused at fit.
        return no if more.all() else Fork(tests[position], given(more, position + 1), no)

    return given(barred.get(ALWAYS, np.zeros_like(next(iter(barred.values())))), 0)
