"""Numbers as people write them: `1.234,5`, `(12)`, `$5`, `12%`, `3 kg`."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from environments.files.spellings import AS_ASCII, JOINT, Mask, Spellings

CURRENCY = "(?:[A-Z]{1,2})?[$€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN"
MAX_UNITS = 20  # more endings than this belong to labels, such as 12B
_UNIT = r"%|[$€£¥₹₩₽₺]|(?:[^\W\d_]|°)(?:[^\W\d]|[°/.])*"
_NO_MONEY = re.compile(f"({CURRENCY}) *-|- *({CURRENCY})")  # zero, in the accounting format
_INFINITY = re.compile("(?i)([-+]?)(?:inf|infinity|∞)")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    # Groups of two are India's: 12,34,567.
    grouped = f"99{{0,2}}(?P<mark>[{thousands} '])(?:999(?P=mark))*999|99?(?:[{thousands}]99)+,999"
    fraction = f"[{decimal}][09]"
    return re.compile(
        rf"(?P<open>\()?(?P<sign>[-+])?(?:(?P<before>{CURRENCY}) *(?P<late>-)?(?P<inner>\()?)?"
        f"(?P<digits>(?:(?:{grouped}|[09]+)(?:{fraction}*)?|{fraction}+)(?:[eE][-+]?[09]+)?)"
        rf"(?P<trailing>-)?(?(inner)\))(?: ?(?P<after>{_UNIT}))?(?(open)\))"
    )


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_AS_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_ANY_DIGITS = str.maketrans("12345678", "99999999")


@dataclass(frozen=True)
class Numbers:
    """One entry for each of a column's spellings."""

    values: NDArray[np.float64]  # NaN where it is no number
    units: dict[str, Mask]  # "" for the bare numbers
    whole: Mask  # written without a fraction

    @property
    def found(self) -> Mask:
        return ~np.isnan(self.values)


def is_number(text: str) -> bool:
    """Whether one cell is a number with either decimal mark, and without a word for a unit."""
    shape = text.strip().translate(AS_ASCII).translate(_ANY_DIGITS)
    shape = re.sub(r"(?<=[09.,' ])0", "9", shape)
    found = (pattern.fullmatch(shape) for pattern in PATTERNS.values())
    return any(match and not (match["after"] or "")[:1].isalpha() for match in found)


def read_numbers(column: Spellings, decimal: str) -> Numbers:
    """A percentage becomes a share, as a spreadsheet stores it.

    >>> cells = np.array(["1.234,5", "(7)", "12,5 %", "many"], dtype=object)
    >>> read_numbers(Spellings.of(cells), ",").values.tolist()
    [1234.5, -7.0, 0.125, nan]
    """
    size = len(column.texts)
    values, whole = np.full(size, np.nan), np.zeros(size, dtype=bool)
    units = {"": np.zeros(size, dtype=bool)}
    for match, places in column.matches(PATTERNS[decimal]):
        signs = list(filter(None, match.group("open", "sign", "late", "inner", "trailing")))
        unit = (match["before"] or "") + (match["after"] or "")
        if len(signs) > 1 or (unit not in units and len(units) > MAX_UNITS):
            continue
        digits = JOINT.join(column.cut(places, *match.span("digits")))
        percent = match["after"] == "%"
        plain = re.search("[eE]", match["digits"]) is None
        texts = digits.translate(_AS_PYTHON[decimal]).split(JOINT)
        if percent and plain:  # a division would round differently from typing 0.123
            texts = [f"{text}e-2" for text in texts]
        scale = (-1 if signs and signs != ["+"] else 1) / (100 if percent and not plain else 1)
        values[places] = scale * np.fromiter(map(float, texts), float, len(texts))
        units.setdefault(unit, np.zeros(size, dtype=bool))[places] = True
        whole[places] = plain and not percent and decimal not in match["digits"]
    for match, places in column.matches(_NO_MONEY):
        values[places], whole[places] = 0, True
        units.setdefault(match[1] or match[2], np.zeros(size, dtype=bool))[places] = True
    for match, places in column.matches(_INFINITY):
        values[places], units[""][places] = float(f"{match[1]}inf"), True
    if decimal != ".":
        values[column.stored] = column.texts[column.stored].astype(float)
        units[""] |= column.stored
        whole[column.stored] = values[column.stored] % 1 == 0
    return Numbers(values, units, whole)


def marks_shown(column: Spellings) -> tuple[dict[str, int], Mask]:
    """How many cells fit one decimal mark alone, by mark, and the texts that fit both: 1,234."""
    votes, open_to_both = dict.fromkeys(PATTERNS, 0), np.zeros(len(column.texts), dtype=bool)
    for shape, places in column.shapes:
        if "." in shape or "," in shape:
            typed = places[~column.stored[places]]
            fits = [mark for mark, pattern in PATTERNS.items() if pattern.fullmatch(shape)]
            if len(fits) == 1:
                votes[fits[0]] += int(column.counts[typed].sum())
            open_to_both[typed] = len(fits) == 2 and bool(re.search("[09][.,]9", shape))
    return {mark: count for mark, count in votes.items() if count}, open_to_both
