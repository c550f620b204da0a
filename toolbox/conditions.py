"""Yes/no questions about one feature, which read exactly as they are computed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from toolbox.arrays import Floats, Integers, Mask
from toolbox.encoding import Feature

Operator = Literal[">", "<=", ">=", "<", "is", "is not", "in", "not in", "is missing", "is given"]
SECONDS_PER_DAY = 86_400
GAP_POLICY = "(a missing value fails every test except 'is missing')"

_PAIRS: list[tuple[Operator, Operator]] = [
    (">", "<="),
    (">=", "<"),
    ("is", "is not"),
    ("in", "not in"),
    ("is missing", "is given"),
]
OPPOSITE = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
_COMPARE = {
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "<": np.less,
    "is": np.equal,
}


@dataclass(frozen=True)
class Condition:
    """A test of one feature. A gap fails every test except "is missing"."""

    feature: int
    operator: Operator
    value: float = 0.0
    among: tuple[float, ...] = ()  # for "in" and "not in"

    @classmethod
    def one_of(cls, feature: int, values: Iterable[float]) -> "Condition":
        among = tuple(map(float, values))
        return cls(feature, "is", among[0]) if len(among) == 1 else cls(feature, "in", among=among)

    @property
    def opposite(self) -> "Condition":
        """The test that holds where this one fails, except that a gap may fail both."""
        return Condition(self.feature, OPPOSITE[self.operator], self.value, self.among)

    def holds(self, values: Floats, rows: Integers | slice = slice(None)) -> Mask:
        column = values[rows, self.feature]
        if self.operator in _COMPARE:
            return _COMPARE[self.operator](column, self.value)
        if self.operator in ("is missing", "is given"):
            return np.isnan(column) == (self.operator == "is missing")
        listed = np.zeros(len(column), dtype=bool)
        for value in self.among or [self.value]:  # for short lists, far quicker than np.isin
            listed |= column == value
        return listed if self.operator == "in" else ~(listed | np.isnan(column))

    @property
    def values(self) -> tuple[float, ...]:
        """What the feature is compared with."""
        return () if self.operator in ("is missing", "is given") else self.among or (self.value,)

    def text(self, features: list[Feature]) -> str:
        return self.about(features[self.feature])

    def about(self, feature: Feature) -> str:
        name = printable(feature.name)
        if not self.values:
            return f"{name} {self.operator}"
        if feature.kind == "flag" and self.operator in (">", "<=") and 0 <= self.value < 1:
            return f"{name} is {'true' if self.operator == '>' else 'false'}"
        listed = ", ".join(_value_text(feature, value) for value in self.values)
        return f"{name} {self.operator} {f'{{{listed}}}' if self.among else listed}"


def printable(text: str) -> str:
    """As it is, unless a line break or an invisible character could pass for part of a rule."""
    return text if text.isprintable() else repr(text)


def number_text(value: float) -> str:
    """The shortest spelling that reads back as the same number."""
    return repr(float(value)).removesuffix(".0")


def last_second(days: float) -> np.datetime64:
    """The last whole second that is not after a cut on a date."""
    second = round(days * SECONDS_PER_DAY)
    return np.datetime64(second - (second / SECONDS_PER_DAY > days), "s")


def _value_text(feature: Feature, value: float) -> str:
    if feature.kind == "category":
        return repr(feature.levels[int(value)])
    if feature.kind == "date":
        return str(np.datetime_as_string(last_second(value), "auto"))
    return number_text(value)


def first_met(
    conditions: Sequence[Condition], values: Floats, rows: Integers | slice = slice(None)
) -> Integers:
    """For each row, the position of the first condition that it meets, or their number."""
    first = np.full(len(values[rows, :0]), len(conditions))
    for position in reversed(range(len(conditions))):
        first[conditions[position].holds(values, rows)] = position
    return first


def round_cut(below: float, above: float) -> float:
    """The roundest number in [below, above), as near their middle as its digits allow."""
    below, above = float(below), float(above)
    middle = below / 2 + above / 2
    coarsest = -math.ceil(math.log10(above / 2 - below / 2 or 1e-300))
    for digits in range(coarsest, coarsest + 3):
        if below <= (cut := round(middle, digits)) < above:
            return cut + 0.0  # never -0
    return below
