"""A rule as a Python module that needs only the standard library."""

import builtins
import inspect
import keyword
import re
import unicodedata
from collections.abc import Callable
from textwrap import indent
from typing import Any

from toolbox.conditions import number_text
from toolbox.export import cells
from toolbox.export.code import operands, variables
from toolbox.export.inputs import Input
from toolbox.export.rule import (
    ALWAYS,
    Leaf,
    Limit,
    Node,
    Points,
    Several,
    SimpleRule,
    Term,
    Test,
    branches,
)

HEAD = '''"""A rule for one row: a mapping by column name, or a sequence in the training order."""

import datetime
import math
import re
import unicodedata
import zoneinfo
from typing import Any
'''
CLASSIFIER = '''CLASSES = {classes}


def predict(row):
    return decide(row)[0]


def predict_proba(row):
    """The probability of each of CLASSES."""
    return decide(row)[1]
'''
CELL = """def cell(row, name, position):
    if not hasattr(row, "items"):
        return row[position]
    if name is None:
        raise ValueError("Two columns share a name. Give the row as a list.")
    return {str(label): value for label, value in row.items()}[name]
"""
HELPERS = dict(inspect.getmembers(cells, inspect.isfunction))
RESERVED = {*keyword.kwlist, *dir(builtins), *dir(cells), "cell", "row", "math", "zoneinfo"}


def to_python(rule: SimpleRule) -> str:
    """Source text that defines `predict(row)`, and for classes `predict_proba(row)`."""
    names = variables(rule, _identifier, RESERVED)
    lines = [f"{names[index]} = {_reading(rule, index)}" for index in rule.used]
    if rule.has_total:
        lines += [
            f"total = {number_text(rule.start)}",
            *(_term(rule, names, t) for t in rule.terms),
        ]
    ending = "total =" if rule.limits else "return"
    lines += _tree(rule, names, rule.tree, ending) if rule.tree else []
    lines += [line for limit in rule.limits for line in _limit(rule, names, limit)]
    lines += ["return total"] * (bool(rule.limits) or rule.tree is None)
    body = indent("\n".join(lines), "    ", lambda line: True)
    parts = [HEAD, f"def {'decide' if rule.classes else 'predict'}(row):\n{body}\n"]
    if rule.classes:
        parts.append(CLASSIFIER.format(classes=f"[{', '.join(map(_label, rule.classes))}]"))
    readers = _with_callees({str(rule.inputs[index].reading) for index in rule.used})
    return "\n\n".join([*parts, CELL, *map(inspect.getsource, readers)])


def _with_callees(names: set[str]) -> list[Callable[..., Any]]:
    called = {name for one in names for name in HELPERS[one].__code__.co_names if name in HELPERS}
    return [HELPERS[n] for n in sorted(names)] if called <= names else _with_callees(names | called)


def _identifier(name: str) -> str:
    plain = unicodedata.normalize("NFKC", re.sub(r"\W+", "_", name)).strip("_")
    return plain if plain.isidentifier() else "x_" + re.sub(r"[^A-Za-z0-9_]", "", plain)


def _label(label: Any) -> str:
    return repr(label if type(label) in (str, int, float, bool) else str(label))


def _reading(rule: SimpleRule, index: int) -> str:
    source = rule.inputs[index]
    name = None if source.column in source.namesakes else source.column
    arguments = [f"cell(row, {name!r}, {source.position})"]
    known, meant = source.spellings(rule.named_levels(index) if source.feature.levels else [])
    arguments += [repr(known), repr(meant)] if meant else []
    arguments += [repr(source.word)] if source.word else []
    arguments += [_zone(source)] if source.zone else []
    return f"{source.reading}({', '.join(arguments)})"


def _zone(source: Input) -> str:
    if key := getattr(source.zone, "key", None) or getattr(source.zone, "zone", None):
        return f"zoneinfo.ZoneInfo({key!r})"
    if (offset := source.zone.utcoffset(None)) is None:
        raise ValueError(f"The time zone of {source.column!r} has no name. Use a zoneinfo zone.")
    return f"datetime.timezone(datetime.timedelta(seconds={offset.total_seconds():.0f}))"


def _test(rule: SimpleRule, names: dict[int, str], test: Test) -> str:
    if isinstance(test, Several):
        parts = [f"({_test(rule, names, part)})" for part in test.parts]
        if test.count in (1, len(parts)):
            return (" or " if test.count == 1 else " and ").join(parts)
        return f"{' + '.join(parts)} >= {test.count}"
    name, operator = names[test.feature], test.operator
    values = [repr(v) if isinstance(v, str) else number_text(v) for v in operands(rule, test)]
    if not values:
        return f"{name} is {'not ' * (operator == 'is given')}None"
    if operator in ("is", "in"):
        return f"{name} in [{', '.join(values)}]"
    if operator in ("is not", "not in"):
        return f"{name} not in [{', '.join(values)}, None]"
    return f"{name} is not None and " * (name != "total") + f"{name} {operator} {values[0]}"


def _term(rule: SimpleRule, names: dict[int, str], term: Term) -> str:
    if isinstance(term, Points):
        return f"total += {number_text(term.points)} if {_test(rule, names, term.condition)} else 0"
    name = names[term.feature]
    rate, low, high, usual = map(number_text, (term.rate, term.low, term.high, term.usual))
    return f"total += {rate} * ({usual} if {name} is None else min(max({name}, {low}), {high}))"


def _tree(rule: SimpleRule, names: dict[int, str], node: Node, ending: str) -> list[str]:
    if isinstance(node, Leaf):
        if not rule.classes:
            return [f"{ending} {node.answer!r}"]
        return [f"return {_label(rule.classes[int(node.answer)])}, {list(node.chances)!r}"]
    lines: list[str] = []
    for test, child in branches(node):
        body = _tree(rule, names, child, ending)
        if test is None and not lines:
            return body
        head = "else" if test is None else f"{'el' * bool(lines)}if {_test(rule, names, test)}"
        lines += [f"{head}:", *(f"    {line}" for line in body)]
    return lines


def _limit(rule: SimpleRule, names: dict[int, str], limit: Limit) -> list[str]:
    edge = number_text(limit.edge)
    tests = [] if limit.test == ALWAYS else [f"({_test(rule, names, limit.test)})"]
    if limit.feature is not None:
        tests.append(f"{(edge := names[limit.feature])} is not None")
        edge = f"math.nextafter({edge}, {'-' * limit.upper}math.inf)" if limit.strict else edge
    line = f"total = {'min' if limit.upper else 'max'}(total, {edge})"
    return [f"if {' and '.join(tests)}:", f"    {line}"] if tests else [line]
