"""A rule as a SQL query around one CASE."""

from collections.abc import Callable
from functools import partial

from toolbox.export.code import operands, variables
from toolbox.export.rule import (
    ALWAYS,
    TOTAL,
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
from toolbox.export.sql_cells import literal, quoted, reading, respelling

SYMBOLS = {"is": "IN", "in": "IN", "is not": "NOT IN", "not in": "NOT IN"}


def to_sql(rule: SimpleRule, table: str = "data", *, probability_of: object = None) -> str:
    """A query, in SQLite's dialect, for every column of `table` and a last one, `prediction`.

    With `probability_of`, a class, the last column is `probability` instead.
    """
    if probability_of is not None and probability_of not in rule.classes:
        raise ValueError(f"probability_of={probability_of!r} is not among {list(rule.classes)}.")

    def answer(leaf: Leaf) -> str:
        if probability_of is not None:
            return literal(leaf.chances[rule.classes.index(probability_of)])
        return literal(rule.classes[int(leaf.answer)] if rule.classes else leaf.answer)

    names = {index: quoted(name) for index, name in variables(rule, str, set()).items()}
    total, steps = names[TOTAL], _reading_steps(rule, names)
    if rule.has_total:
        parts = [literal(rule.start), *(_term(rule, names, term) for term in rule.terms)]
        steps.append({total: "\n        + ".join(parts)})
    result = total if rule.tree is None else _case(rule, names, answer, rule.tree, "    ")
    for limit in rule.limits:
        steps += [{total: result}] * (result != total)
        result = _limited(rule, names, limit)
    column = "prediction" if probability_of is None else "probability"
    return f"SELECT *, (\n{_chained(steps, result)}\n) AS {column}\nFROM {quoted(table)} AS source"


def _reading_steps(rule: SimpleRule, names: dict[int, str]) -> list[dict[str, str]]:
    read, respelled = {}, {}
    for index in rule.used:
        source, name = rule.inputs[index], names[index]
        if source.namesakes:
            raise ValueError(
                f"SQL cannot tell column {source.column!r} from {source.namesakes[0]!r}. "
                "Rename one and fit again."
            )
        # Unless it is qualified, SQLite takes the name of a column that is not there for text.
        read[name] = reading(source, f"source.{quoted(source.column)}")
        if source.feature.kind == "category":
            respelled[name] = respelling(source, rule.named_levels(index), name)
    respelled = {name: value for name, value in respelled.items() if value != name}
    return list(filter(None, [read, respelled]))


def _chained(steps: list[dict[str, str]], result: str) -> str:
    """Each step defines or replaces some names, and hands the others on."""
    known: dict[str, str] = {}
    clauses, source = [], ""
    for number, step in enumerate(steps, 1):
        columns = known | {name: f"{value} AS {name}" for name, value in step.items()}
        listed = ",\n      ".join(columns.values())
        clauses.append(f"step{number} AS (\n    SELECT\n      {listed}{source}\n  )")
        known, source = {name: name for name in columns}, f"\n    FROM step{number}"
    return f"  WITH {', '.join(clauses)}\n" * bool(clauses) + f"  SELECT\n    {result}{source}"


def _test(rule: SimpleRule, names: dict[int, str], test: Test) -> str:
    """NULL counts as false throughout, since nothing is negated."""
    if isinstance(test, Several):
        parts = [_test(rule, names, part) for part in test.parts]
        if test.count in (1, len(parts)):
            return f"({(' OR ' if test.count == 1 else ' AND ').join(parts)})"
        votes = (f"CASE WHEN {part} THEN 1 ELSE 0 END" for part in parts)
        return f"{' + '.join(votes)} >= {test.count}"
    name, values = names[test.feature], ", ".join(map(literal, operands(rule, test)))
    if not values:
        return f"{name} IS {'NOT ' * (test.operator == 'is given')}NULL"
    if test.operator in SYMBOLS:
        return f"{name} {SYMBOLS[test.operator]} ({values})"
    return f"{name} {test.operator} {values}"


def _term(rule: SimpleRule, names: dict[int, str], term: Term) -> str:
    if isinstance(term, Points):
        test = _test(rule, names, term.condition)
        return f"CASE WHEN {test} THEN {literal(term.points)} ELSE 0 END"
    rate, low, high, usual = map(literal, (term.rate, term.low, term.high, term.usual))
    return f"{rate} * COALESCE(MIN(MAX({names[term.feature]}, {low}), {high}), {usual})"


def _case(
    rule: SimpleRule, names: dict[int, str], answer: Callable[[Leaf], str], node: Node, margin: str
) -> str:
    if isinstance(node, Leaf):
        return answer(node)
    inner = partial(_case, rule, names, answer, margin=margin + "  ")
    *asked, (_, rest) = branches(node)
    lines = [f"WHEN {_test(rule, names, test)} THEN {inner(one)}" for test, one in asked if test]
    body = "".join(f"\n{margin}  {line}" for line in [*lines, f"ELSE {inner(rest)}"])
    return f"CASE{body}\n{margin}END" if lines else inner(rest)


def _limited(rule: SimpleRule, names: dict[int, str], limit: Limit) -> str:
    total, edge = (
        names[TOTAL],
        literal(limit.edge) if limit.feature is None else names[limit.feature],
    )
    if limit.strict:  # within a bit or two of the next number
        edge = f"({edge} {'-' if limit.upper else '+'} (ABS({edge}) * 2.3e-16 + 1e-300))"
    tests = [f"{total} {'>' if limit.upper else '<'} {edge}"]
    tests += [] if limit.test == ALWAYS else [_test(rule, names, limit.test)]
    return f"CASE WHEN {' AND '.join(tests)} THEN {edge} ELSE {total} END"
