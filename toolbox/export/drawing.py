"""A rule as a drawing: yes leads to the right, and no leads down."""

import textwrap
import unicodedata
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement, tostring

from toolbox.conditions import GAP_POLICY
from toolbox.export.rule import Bands, Fork, Leaf, Node, SimpleRule
from toolbox.export.text import answer, band_names, limit_words, question, sum_lines, to_text

LETTER, LINE, PAD, ACROSS, DOWN = 8, 17, 7, 44, 26  # pixels, for a monospace font of 13
QUESTION_LETTERS, NOTE_LETTERS = 30, 78
INK, PLAIN = "#334155", "#f1f5f9"
CLASS_COLOURS = ("#bfdbfe", "#fed7aa", "#bbf7d0", "#e9d5ff", "#fef08a", "#fbcfe8")


def _width(line: str) -> int:
    return LETTER * sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line)


@dataclass
class _Canvas:
    """Each method takes the top left corner, and returns the right and the bottom."""

    rule: SimpleRule
    root: Element = field(default_factory=lambda: Element("g"))
    right: int = 0

    def add(self, tag: str, text: str | None = None, **attributes: object) -> None:
        SubElement(self.root, tag, {key: str(one) for key, one in attributes.items()}).text = text

    def box(
        self, x: int, y: int, texts: list[str], fill: str = PLAIN, letters: int = QUESTION_LETTERS
    ) -> tuple[int, int]:
        lines = [line for text in texts for line in textwrap.wrap(text, letters)]
        width, height = max(map(_width, lines)) + 2 * PAD, LINE * len(lines) + 2 * PAD
        outline = "none" if fill == "none" else INK
        self.add("rect", x=x, y=y, width=width, height=height, rx=6, fill=fill, stroke=outline)
        for number, line in enumerate(lines, 1):
            self.add("text", line, x=x + PAD, y=y + PAD + LINE * number - 4)
        self.right = max(self.right, x + width)
        return x + width, y + height

    def line(self, path: str) -> None:
        self.add("path", d=path, stroke=INK, fill="none")

    def node(self, x: int, y: int, node: Node) -> int:
        """Draw it, and return its bottom."""
        middle = PAD + LINE // 2
        if isinstance(node, Leaf):
            fill = CLASS_COLOURS[int(node.answer) % len(CLASS_COLOURS) if self.rule.classes else 0]
            return self.box(x, y, [answer(self.rule, node)], fill)[1]
        if isinstance(node, Bands):
            names = band_names(node)
            column = x + max(map(_width, names)) + 2 * PAD + DOWN
            for name, leaf in zip(names, node.leaves, strict=True):
                right, _ = self.box(x, y, [name], letters=len(name))
                self.line(f"M{right} {y + middle}H{column}")
                y = self.node(column, y, leaf) + 4
            return y - 4
        assert isinstance(node, Fork)
        right, bottom = self.box(x, y, [f"{question(self.rule, node.test)}?"])
        self.line(f"M{right} {y + middle}h{ACROSS}")
        self.add("text", "yes", x=right + 10, y=y + middle - 5)
        below = max(bottom, self.node(right + ACROSS, y, node.yes)) + DOWN
        self.line(f"M{x + 16} {bottom}V{below}")
        self.add("text", "no", x=x + 22, y=bottom + LINE)
        return self.node(x, below, node.no)


def to_svg(rule: SimpleRule) -> str:
    """One `<svg>` element that refers to nothing outside itself, for a file or a page."""
    canvas, y = _Canvas(rule), PAD
    if terms := sum_lines(rule):
        y = canvas.box(PAD, y, ["Add up:", *terms], letters=NOTE_LETTERS)[1] + 2 * PAD
    if rule.tree is not None:
        y = canvas.node(PAD, y, rule.tree) + 2 * PAD
    if limits := [limit_words(rule, limit) for limit in rule.limits]:
        y = canvas.box(PAD, y, limits, letters=NOTE_LETTERS)[1] + PAD
    if rule.conditions:
        y = canvas.box(0, y - PAD, [GAP_POLICY], "none", NOTE_LETTERS)[1]
    width = canvas.right + PAD
    style = {"font-family": "monospace", "font-size": "13", "fill": "#0f172a", "role": "img"}
    frame = {"width": str(width), "height": str(y), "viewBox": f"0 0 {width} {y}"}
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", **frame, **style})
    SubElement(svg, "desc").text = to_text(rule)
    SubElement(svg, "rect", width="100%", height="100%", fill="white")
    svg.append(canvas.root)
    return tostring(svg, encoding="unicode")
