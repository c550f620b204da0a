"""A rule as a table."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from toolbox.export.rule import Bands, Leaf, Node, SimpleRule
from toolbox.export.text import band_names, limit_words, question, term_words


def to_table(rule: SimpleRule) -> pd.DataFrame:
    """A row for each term, answer and limit. Exactly one answer applies to any row of data.

    `probability` is that of the predicted class. Columns that would be empty are left out.
    """
    rows: list[dict[str, Any]] = []
    if rule.start or rule.tree is None:
        rows.append({"part": "term", "when": "always", "add": rule.start})
    for size, words in (term_words(rule, term) for term in rule.terms):
        rows.append({"part": "term", "when": words, "add": size})
    for path, leaf in _paths(rule, rule.tree, []) if rule.tree else []:
        row: dict[str, Any] = {"prediction": leaf.answer}
        if rule.classes:
            chosen = int(leaf.answer)
            row = {"prediction": rule.classes[chosen], "probability": leaf.chances[chosen]}
        rows.append(
            {"part": "answer", "when": f"if {' and '.join(path)}" if path else "always"} | row
        )
    rows += [{"part": "limit", "when": limit_words(rule, limit)} for limit in rule.limits]
    table = pd.DataFrame(rows)
    if rule.classes:  # beside the terms' empty cells, the class 1 would become 1.0
        table["prediction"] = pd.Series([row.get("prediction") for row in rows], dtype=object)
    return table


def _paths(rule: SimpleRule, node: Node, path: list[str]) -> Iterator[tuple[list[str], Leaf]]:
    if isinstance(node, Leaf):
        yield path, node
    elif isinstance(node, Bands):
        yield from zip(([*path, name] for name in band_names(node)), node.leaves, strict=True)
    else:
        # "not (age > 5)" holds for a missing age, which "age <= 5" would not.
        yield from _paths(rule, node.yes, [*path, question(rule, node.test, nested=True)])
        yield from _paths(rule, node.no, [*path, f"not ({question(rule, node.test)})"])
