"""A rule as a drawing: a sum is a ledger, and in a tree yes leads to the right and no down."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement, tostring

from toolbox.conditions import GAP_POLICY, number_text
from toolbox.export.legible import legible
from toolbox.export.rule import Bands, Fork, Leaf, Node, SimpleRule
from toolbox.export.text import (
    answer,
    band_rows,
    limit_words,
    question,
    signed,
    term_parts,
    to_text,
)

LETTER, LINE, PAD, ACROSS, DOWN = 8, 18, 8, 44, 28  # pixels, for a monospace font of 13
SMALL_LETTER = 7
MIDDLE = PAD + LINE // 2
QUESTION_LETTERS, NOTE_LETTERS = 30, 44
FONT = "ui-monospace, Menlo, Consolas, monospace"
INK, SOFT, WIRE, RULED, PLAIN = "#16202e", "#566273", "#97a3b4", "#e1e5eb", "#eef1f5"
ADDS, TAKES = "#1f5fbf", "#b4480e"
CLASS_COLOURS = ("#cfe2fd", "#fedcb8", "#c6f1d6", "#e9d9fd", "#fcf0a8", "#fbd5e8")


def _letters(line: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line)


@dataclass
class _Canvas:
    """Each method takes the top left corner, and returns the bottom; some the right too."""

    rule: SimpleRule
    root: Element = field(default_factory=lambda: Element("g"))
    right: int = 0

    def add(self, tag: str, text: str | None = None, **attributes: object) -> Element:
        named = {key.replace("_", "-"): str(one) for key, one in attributes.items()}
        element = SubElement(self.root, tag, named)
        element.text = text and legible(text)
        return element

    def words(
        self, x: int, y: int, text: str, letters: int = NOTE_LETTERS, *, small: bool = False
    ) -> tuple[int, int]:
        style = {"fill": SOFT, "font_size": 11.5} if small else {}
        lines = textwrap.wrap(text, letters, break_on_hyphens=False)
        for number, line in enumerate(lines, 1):
            self.add("text", line, x=x, y=y + LINE * number - 5, **style)
        right = x + (SMALL_LETTER if small else LETTER) * max(map(_letters, lines), default=0)
        self.right = max(self.right, right + PAD)
        return right, y + LINE * len(lines)

    def box(
        self, x: int, y: int, text: str, fill: str = PLAIN, letters: int = QUESTION_LETTERS
    ) -> tuple[int, int]:
        frame = self.add("rect", x=x, y=y, rx=6, fill=fill)
        right, bottom = (end + PAD for end in self.words(x + PAD, y + PAD, text, letters))
        frame.attrib |= {"width": str(right - x), "height": str(bottom - y)}
        return right, bottom

    def line(self, path: str, colour: str = WIRE) -> None:
        self.add("path", d=path, stroke=colour, fill="none")

    def ledger(self, x: int, y: int) -> int:
        rule = self.rule
        rows = [(signed(size), *rest) for size, *rest in (term_parts(rule, t) for t in rule.terms)]
        if rule.start or rule.tree is None:
            rows.insert(0, (number_text(rule.start), "to start with", ""))
        if not rows:
            return y
        column, edges = x + LETTER * max(len(row[0]) for row in rows) + PAD, []
        for amount, words, remark in rows:
            style = {"fill": TAKES if amount.startswith("-") else ADDS, "font_weight": "bold"}
            self.add("text", amount, x=column, y=y + LINE + 1, text_anchor="end", **style)
            y = self.words(column + 12, y + 6, re.sub("^x", "\N{MULTIPLICATION SIGN}", words))[1]
            y = self.words(column + 12, y, remark, small=True)[1] + 6
            edges.append(y)
        for edge in edges:
            self.line(f"M{x} {edge + 0.5}H{self.right}", INK if edge == y else RULED)
        self.add("text", "=", x=column, y=y + LINE + 3, text_anchor="end")
        total = "the prediction" if rule.tree is None else "the total"
        return self.words(column + 12, y + PAD, total)[1] + 2 * PAD

    def leaf(self, x: int, y: int, leaf: Leaf, text: str) -> int:
        shade = int(leaf.answer) % len(CLASS_COLOURS) if self.rule.classes else 0
        return self.box(x, y, text, CLASS_COLOURS[shade])[1]

    def node(self, x: int, y: int, node: Node) -> int:
        if isinstance(node, Leaf):
            return self.leaf(x, y, node, answer(self.rule, node))
        if isinstance(node, Bands):
            rows = band_rows(self.rule, node)
            column = x + LETTER * max(len(name) for name, _, _ in rows) + 2 * PAD + DOWN
            for name, leaf, text in rows:
                right, _ = self.box(x, y, name, letters=len(name))
                self.line(f"M{right} {y + MIDDLE}H{column}")
                y = self.leaf(column, y, leaf, text) + 4
            return y - 4
        assert isinstance(node, Fork)
        right, bottom = self.box(x, y, f"{question(self.rule, node.test)}?")
        self.line(f"M{right} {y + MIDDLE}h{ACROSS}")
        self.words(right + 11, y - 1, "yes", small=True)
        below = max(bottom, self.node(right + ACROSS, y, node.yes)) + DOWN
        self.line(f"M{x + 16} {bottom}V{below}")
        self.words(x + 22, bottom + 4, "no", small=True)
        return self.node(x, below, node.no)


def to_svg(rule: SimpleRule) -> str:
    """One `<svg>` element that refers to nothing outside itself, for a file or a page."""
    canvas = _Canvas(rule)
    y = canvas.ledger(PAD, PAD)
    if rule.tree is not None:
        y = canvas.node(PAD, y, rule.tree) + 2 * PAD
    for limit in rule.limits:
        y = canvas.box(PAD, y, limit_words(rule, limit), letters=NOTE_LETTERS)[1] + PAD
    if rule.conditions:
        y = canvas.words(PAD, y, GAP_POLICY, len(GAP_POLICY), small=True)[1] + PAD
    width = canvas.right + PAD
    style = {"font-family": FONT, "font-size": "13", "fill": INK, "role": "img"}
    frame = {"width": str(width), "height": str(y), "viewBox": f"0 0 {width} {y}"}
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", **frame, **style})
    SubElement(svg, "desc").text = to_text(rule)
    SubElement(svg, "rect", width="100%", height="100%", fill="white")
    svg.append(canvas.root)
    return tostring(svg, encoding="unicode")
