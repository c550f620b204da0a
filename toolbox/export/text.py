"""A rule in words."""

from dataclasses import replace

import numpy as np

from toolbox.conditions import GAP_POLICY, number_text, printable
from toolbox.export.rule import (
    ALWAYS,
    Bands,
    Fork,
    Leaf,
    Limit,
    Node,
    Points,
    Several,
    SimpleRule,
    Term,
    Test,
)

ALIKE = 0.05  # probabilities this near each other share a line


def to_text(rule: SimpleRule) -> str:
    """Values are shown to five digits and probabilities to two. All else is exact."""
    return "\n".join([*lines_of(rule), *[GAP_POLICY] * bool(rule.conditions)])


def lines_of(rule: SimpleRule) -> list[str]:
    tree = [] if rule.tree is None else _tree_lines(rule, rule.tree)
    return [*sum_lines(rule), *tree, *(limit_words(rule, limit) for limit in rule.limits)]


def sum_lines(rule: SimpleRule) -> list[str]:
    start = [f"start at {number_text(rule.start)}"] if rule.start or rule.tree is None else []
    pairs = (term_words(rule, term) for term in rule.terms)
    return start + [f"{signed(size)} {words}" for size, words in pairs]


def signed(size: float) -> str:
    return f"{'+' * (size >= 0)}{number_text(size)}"


def term_words(rule: SimpleRule, term: Term) -> tuple[float, str]:
    """What is added, and when or by what it is multiplied."""
    size, words, remark = term_parts(rule, term)
    return size, f"{words} ({remark})" if remark else words


def term_parts(rule: SimpleRule, term: Term) -> tuple[float, str, str]:
    if isinstance(term, Points):
        return term.points, f"if {question(rule, term.condition)}", ""
    low, high, usual = map(number_text, (term.low, term.high, term.usual))
    name = printable(rule.inputs[term.feature].feature.name)
    return term.rate, f"x {name}", f"held within {low} and {high}; {usual} if missing"


def question(rule: SimpleRule, test: Test, *, nested: bool = False) -> str:
    if not isinstance(test, Several):
        return test.about(rule.inputs[test.feature].feature)
    parts = [question(rule, part, nested=True) for part in test.parts]
    if test.count not in (1, len(parts)):
        return f"at least {test.count} of ({', '.join(parts)})"
    joined = (" or " if test.count == 1 else " and ").join(parts)
    return f"({joined})" if nested else joined


def answer(rule: SimpleRule, *leaves: Leaf) -> str:
    """What the leaves agree on, with the range of its probability."""
    if not rule.classes:
        return value_text(leaves[0].answer)
    chosen = int(leaves[0].answer)
    chances = [leaf.chances[chosen] for leaf in leaves]
    ends = dict.fromkeys(percent(end(chances)) for end in (min, max))
    return f"{printable(str(rule.classes[chosen]))} ({' to '.join(ends)})"


def percent(share: float) -> str:
    """Whole, but 0% and 100% only for none and for all.

    >>> [percent(share) for share in (0, 0.001, 0.916, 0.9962, 0.99999, 1)]
    ['0%', '<1%', '92%', '99.6%', '99.9%', '100%']
    """
    if np.isnan(share):
        return "unknown"
    if 0.995 <= round(share, 12) < 1:
        return f"{min(share, 0.999):.1%}"
    return "<1%" if 0 < round(share, 12) < 0.01 else f"{share:.0%}"


def value_text(value: float) -> str:
    return np.format_float_positional(value, 5, fractional=False, trim="-")


def band_rows(rule: SimpleRule, bands: Bands) -> list[tuple[str, Leaf, str]]:
    """A name, a leaf and the answer for each run of bands that a reader need not tell apart."""
    runs, cuts = [[bands.leaves[0]]], []
    for cut, leaf in zip(bands.cuts, bands.leaves[1:], strict=True):
        if not _alike(rule, [*runs[-1], leaf]):
            runs.append([])
            cuts.append(cut)
        runs[-1].append(leaf)
    names = band_names(replace(bands, cuts=tuple(cuts)))
    return [(name, run[0], answer(rule, *run)) for name, run in zip(names, runs, strict=True)]


def _alike(rule: SimpleRule, leaves: list[Leaf]) -> bool:
    if not rule.classes:
        return len({value_text(leaf.answer) for leaf in leaves}) == 1
    chances = [leaf.chances[int(leaf.answer)] for leaf in leaves]
    return len({leaf.answer for leaf in leaves}) == 1 and max(chances) - min(chances) <= ALIKE


def band_names(bands: Bands) -> list[str]:
    if bands.span is not None:
        starts, ends = (
            [bands.span[0], *(cut + 1 for cut in bands.cuts)],
            [*bands.cuts, bands.span[1]],
        )
        ranges = (dict.fromkeys(map(number_text, pair)) for pair in zip(starts, ends, strict=True))
        return [f"total {' to '.join(one)}" for one in ranges]
    cuts = list(map(number_text, bands.cuts))
    above, up_to = ["", *(f"above {cut}" for cut in cuts)], [*(f"up to {c}" for c in cuts), ""]
    sides = (", ".join(filter(None, pair)) for pair in zip(above, up_to, strict=True))
    return [f"total {side}" if side else "any total" for side in sides]


def limit_words(rule: SimpleRule, limit: Limit) -> str:
    edge = number_text(limit.edge)
    if limit.feature is not None:
        edge = printable(rule.inputs[limit.feature].feature.name)
    side = (("at least", "at most"), ("more than", "less than"))[limit.strict][limit.upper]
    where = "" if limit.test == ALWAYS else f" if {question(rule, limit.test)}"
    return f"but {side} {edge}{where}"


def _tree_lines(rule: SimpleRule, node: Node) -> list[str]:
    if isinstance(node, Leaf):
        return [answer(rule, node)]
    if isinstance(node, Bands):
        return [f"{name}: {text}" for name, _, text in band_rows(rule, node)]

    def under(head: str, child: Node) -> list[str]:
        body = _tree_lines(rule, child)
        if isinstance(child, Leaf):
            return [f"{head}: {body[0]}"]
        return [f"{head}:", *(f"    {line}" for line in body)]

    lines = under(f"if {question(rule, node.test)}", node.yes)
    if not isinstance(node.no, Fork):
        return lines + under("else", node.no)
    first, *rest = _tree_lines(rule, node.no)
    return [*lines, f"else {first}", *rest]
