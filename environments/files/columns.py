"""Deciding whether a file's column holds numbers, dates, times, yes/no or text.

This is about spelling alone. What a learner makes of the typed column is the encoder's business.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NotRequired, TypedDict

import numpy as np

from environments.files import gaps
from environments.files.conventions import Convention
from environments.files.dates import clock_shaped, date_shaped, read_clock, read_dates, read_serials
from environments.files.numerals import CURRENCY, MAX_UNITS, Numbers, read_numbers
from environments.files.options import ReadOptions
from environments.files.spellings import Mask, Positions, Spellings
from environments.files.words import usual_spellings

FEW_VALUES = 4  # so few, such as "36 months" and "60 months", do as well as categories
# Sales to date are no date.
_DATE_NAME = re.compile(
    r"(?i)((.*[\W_])?(?<!\bto.)(?<!_to.)(date|dob)|(date|fecha)[\W_].*|.*datum)"
)
TRUE, FALSE = re.compile("(?i)true"), re.compile("(?i)false")
_DIGITS, _PADDED, _LONG = re.compile("[09]+"), re.compile("0[09]+"), re.compile("[09]{16,}")


class Meaning(TypedDict):
    """How a column is read. It holds only what JSON can."""

    kind: str  # number, date, time, yes/no, text, or empty
    unit: NotRequired[str]
    shares: NotRequired[bool]  # all lay within 1 of 0, so 12% is 0.12 and 12 is not
    usual: NotRequired[dict[str, str]]  # the spelling of each word that had several
    decimal: NotRequired[str]
    separator: NotRequired[str]  # of the file that showed the decimal mark
    day_first: NotRequired[bool]
    missing: NotRequired[list[str]]
    not_missing: NotRequired[list[str]]
    odd_cells: NotRequired[str]


@dataclass(frozen=True)
class Column:
    name: str
    spellings: Spellings
    rows: Positions  # each cell's row in the file
    decimal: Convention
    day_first: Convention

    @cached_property
    def numbers(self) -> Numbers:
        return read_numbers(self.spellings, self.decimal.value or ".")

    @cached_property
    def dates(self) -> Any:
        return read_dates(self.spellings, bool(self.day_first.value))

    @cached_property
    def serials(self) -> Any:
        return read_serials(np.where(self.numbers.units[""], self.numbers.values, np.nan))

    def count(self, chosen: Mask) -> int:
        return int(self.spellings.counts[chosen].sum())


def decide(column: Column, options: ReadOptions, *, categorical: bool) -> Meaning:
    spellings = column.spellings
    filled = ~gaps.find_gaps(spellings, options.missing, options.not_missing)
    meaning: Meaning = {"kind": "text"} if categorical else _kind(column, filled, options)
    if meaning["kind"] == "text" and gaps.na_is_a_place(spellings.texts[filled].tolist()):
        meaning["not_missing"] = ["NA"] if "NA" not in options.missing else []
    if meaning["kind"] == "text" and not categorical:
        order = np.argsort(-spellings.counts, kind="stable")
        if usual := usual_spellings(spellings.texts[order[filled[order]]].tolist()):
            meaning["usual"] = usual
    if meaning["kind"] == "number" and meaning.get("unit", "%") == "%":
        sizes = np.abs(column.numbers.values[filled & column.numbers.found])
        if sizes.max(initial=0) <= 1 and (sizes % 1).any():
            meaning["shares"] = True
    if meaning["kind"] == "number" and column.decimal.value:
        meaning["decimal"] = column.decimal.value
    if meaning["kind"] == "date" and column.day_first.value is not None:
        meaning["day_first"] = column.day_first.value
    return meaning


def _kind(column: Column, filled: Mask, options: ReadOptions) -> Meaning:
    spellings = column.spellings
    if not filled.any():
        return {"kind": "empty"}
    blanks = find_blanks(spellings, options.not_missing) & filled
    values = filled & ~blanks
    truths = spellings.matching(TRUE) | spellings.matching(FALSE)
    if values.any() and truths[values].all():
        return {"kind": "yes/no"}
    if _are_dates(column, values):
        return {"kind": "date"}
    times = clock_shaped(spellings) & values
    if times.any() and _prevail(column, times & ~np.isnat(read_clock(spellings)), values):
        return {"kind": "time"}
    numbers = column.numbers.found & values
    if not numbers.any() or len(column.numbers.units) > MAX_UNITS or _are_codes(column, values):
        return {"kind": "text"}
    # Among None, 1 and 2, a common None is a class.
    nones = column.count(blanks & spellings.among(["None", "none"]))
    if numbers.sum() <= FEW_VALUES and nones > max(1, len(column.rows) / 20):
        return {"kind": "text"}
    units = count_units(column, numbers)
    unit = next((unit for unit in units if re.fullmatch(CURRENCY, unit)), next(iter(units)))
    worded = unit not in ("", "%") and not re.fullmatch(CURRENCY, unit)
    if worded and numbers.sum() <= FEW_VALUES:
        return {"kind": "text"}
    # 5 kg beside 300 g is a quantity in need of repair, where 1st and 12B are labels.
    mixed_units = 1 < len(units) <= 3 and numbers.sum() > FEW_VALUES and numbers[values].all()
    mixed_units = mixed_units and _has_marked_units(column, numbers)
    if mixed_units or _prevail(column, numbers & in_unit(column, unit, unit), values):
        return {"kind": "number", "unit": unit} if unit else {"kind": "number"}
    return {"kind": "text"}


def _are_dates(column: Column, values: Mask) -> bool:
    """A spreadsheet's day numbers count beside as many dates, or under a name that says date."""
    dates = date_shaped(column.spellings) & values
    named = _DATE_NAME.fullmatch(re.sub("(?<=[a-z])(?=[A-Z])", " ", column.name))
    if not (dates.any() or (named and values.any())):
        return False
    dates &= ~np.isnat(column.dates)
    serials = ~np.isnat(column.serials) & values
    if not dates.any():
        return bool(named and serials[values].all())
    if named or column.count(dates) >= column.count(serials):
        dates |= serials
    return _prevail(column, dates, values)


def find_blanks(spellings: Spellings, kept: Any) -> Mask:
    return spellings.matching(gaps.AMONG_NUMBERS) & ~spellings.among(kept)


def _prevail(column: Column, fitting: Mask, values: Mask) -> bool:
    """Whether the other values are slips among the fitting ones: few cells, or few words."""
    odd = values & ~fitting
    few_cells = column.count(odd) <= max(1, column.count(values) / 20)
    few_words = fitting.sum() > FEW_VALUES and odd.sum() <= max(1, fitting.sum() / 5)
    return bool(few_words or (few_cells and column.count(fitting) > column.count(odd)))


def _are_codes(column: Column, values: Mask) -> bool:
    """Leading zeros, or more digits than a float holds. A lone 07 among ages is a slip."""
    spellings = column.spellings
    digits = spellings.matching(_DIGITS) & values & ~spellings.stored
    if column.count(spellings.matching(_LONG) & digits) > column.count(values) / 2:
        return True
    padded = column.count(spellings.matching(_PADDED) & values)
    widths = {len(match[0]) for match, _ in spellings.matches(_DIGITS)}
    if len(widths) == 1 and padded and column.count(digits) > column.count(values) / 2:
        return padded > 1 or min(widths) > 2
    return padded > 1 and padded >= column.count(values) / 10


def count_units(column: Column, numbers: Mask) -> dict[str, int]:
    """The commonest first."""
    units = column.numbers.units
    counts = {unit: column.count(numbers & places) for unit, places in units.items()}
    return {unit: count for unit, count in Counter(counts).most_common() if count}


def _has_marked_units(column: Column, numbers: Mask) -> bool:
    """Whether each unit is a symbol or stands apart from its number."""
    return all(
        f" {unit}" in text
        for unit, places in column.numbers.units.items()
        if unit[:1].isalpha()
        for text in column.spellings.texts[places & numbers]
    )


def in_unit(column: Column, unit: str, here: str) -> Mask:
    """The texts in `unit`, in a column that mostly shows the unit `here`."""
    units = column.numbers.units
    money = bool(re.fullmatch(CURRENCY, unit or here))
    # 12 may be 12% or 1,200%, and 500 beside 5k is not 500k.
    bare_fits = not unit or money or (not here and unit != "%")
    fitting = [unit or (here if money else ""), *[""] * bare_fits]
    return np.any([column.spellings.stored, *(units[u] for u in fitting if u in units)], axis=0)
