"""Deciding whether a file's column holds numbers, dates, yes/no or text, and reading it so.

This is about spelling alone. What a learner makes of the typed column is the encoder's business.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NotRequired, TypedDict

import numpy as np

from environments.files import gaps
from environments.files.conventions import Convention
from environments.files.dates import NO_DATE, date_shaped, read_dates
from environments.files.numerals import CURRENCY, MAX_UNITS, Numbers, read_numbers
from environments.files.options import ReadOptions, setting
from environments.files.spellings import Mask, Positions, Spellings

FEW_VALUES = 4  # so few, such as "36 months" and "60 months", do as well as categories
_TRUE, _FALSE = re.compile("(?i)true"), re.compile("(?i)false")
_DIGITS, _PADDED, _LONG = re.compile("[09]+"), re.compile("0[09]+"), re.compile("[09]{16,}")


class Meaning(TypedDict):
    """How a column is read. It holds only what JSON can."""

    kind: str  # number, date, yes/no, text, or empty
    unit: NotRequired[str]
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

    def count(self, chosen: Mask) -> int:
        return int(self.spellings.counts[chosen].sum())


def decide(column: Column, options: ReadOptions, *, categorical: bool) -> Meaning:
    spellings = column.spellings
    filled = ~gaps.find_gaps(spellings, options.missing, options.not_missing)
    meaning: Meaning = {"kind": "text"} if categorical else _kind(column, filled, options)
    if meaning["kind"] == "text" and gaps.na_is_a_place(spellings.texts[filled].tolist()):
        meaning["not_missing"] = ["NA"] if "NA" not in options.missing else []
    if meaning["kind"] == "number" and column.decimal.value:
        meaning["decimal"] = column.decimal.value
    if meaning["kind"] == "date" and column.day_first.value is not None:
        meaning["day_first"] = column.day_first.value
    return meaning


def _kind(column: Column, filled: Mask, options: ReadOptions) -> Meaning:
    spellings = column.spellings
    if not filled.any():
        return {"kind": "empty"}
    blanks = _blanks(spellings, options.not_missing) & filled
    values = filled & ~blanks
    truths = spellings.matching(_TRUE) | spellings.matching(_FALSE)
    if values.any() and truths[values].all():
        return {"kind": "yes/no"}
    dates = date_shaped(spellings) & values
    if dates.any() and _prevail(column, dates & ~np.isnat(column.dates), values):
        return {"kind": "date"}
    numbers = column.numbers.found & values
    if not numbers.any() or len(column.numbers.units) > MAX_UNITS or _are_codes(column, values):
        return {"kind": "text"}
    # Among None, 1 and 2, a common None is a class.
    nones = column.count(blanks & spellings.among(["None", "none"]))
    if numbers.sum() <= FEW_VALUES and nones > max(1, len(column.rows) / 20):
        return {"kind": "text"}
    units = _count_units(column, numbers)
    unit = next((unit for unit in units if re.fullmatch(CURRENCY, unit)), next(iter(units)))
    worded = unit not in ("", "%") and not re.fullmatch(CURRENCY, unit)
    if worded and numbers.sum() <= FEW_VALUES:
        return {"kind": "text"}
    # 5 kg beside 300 g is a quantity in need of repair, where 1st and 12B are labels.
    mixed_units = 1 < len(units) <= 3 and numbers.sum() > FEW_VALUES and numbers[values].all()
    mixed_units = mixed_units and _has_marked_units(column, numbers)
    if mixed_units or _prevail(column, numbers & _in_unit(column, unit, unit), values):
        return {"kind": "number", "unit": unit} if unit else {"kind": "number"}
    return {"kind": "text"}


def _blanks(spellings: Spellings, kept: Any) -> Mask:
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


def _count_units(column: Column, numbers: Mask) -> dict[str, int]:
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


def _in_unit(column: Column, unit: str, here: str) -> Mask:
    """The texts in `unit`, in a column that mostly shows the unit `here`."""
    units = column.numbers.units
    money = bool(re.fullmatch(CURRENCY, unit or here))
    # 12 may be 12% or 1,200%, and 500 beside 5k is not 500k.
    bare_fits = not unit or money or (not here and unit != "%")
    fitting = [unit or (here if money else ""), *[""] * bare_fits]
    return np.any([column.spellings.stored, *(units[u] for u in fitting if u in units)], axis=0)


def read(column: Column, meaning: Meaning) -> tuple[Any, list[str]]:
    """The column's values, and notes on what was not taken literally."""
    spellings, kind, kept = column.spellings, meaning["kind"], meaning.get("not_missing", [])
    empty = gaps.find_gaps(spellings, meaning.get("missing", []), kept)
    if kind in ("number", "date", "yes/no"):
        empty |= _blanks(spellings, kept)
    values, sound, notes = _READERS[kind](column, meaning, ~empty)
    if (odd := ~(sound | empty)).any():
        treatment = meaning.get("odd_cells", "refuse")
        if treatment == "refuse":
            raise ValueError(_odd_message(column, meaning, odd))
        if treatment == "keep" and kind == "number":
            values = np.where(odd, spellings.texts, values.astype(object))
        else:
            empty |= odd
    if empty.any():
        values = values.astype({"i": float, "b": object}.get(values.dtype.kind, values.dtype))
        values[empty] = NO_DATE if kind == "date" else np.nan
    if (spelled := empty & ~spellings.among([""])).any():
        listed = ", ".join(map(repr, list(dict.fromkeys(spellings.texts[spelled]))[:3]))
        count, row = column.count(spelled), column.rows[spellings.first(spelled)[1]]
        notes.append(f"{listed} read as empty ({count:,} in all, first in row {row})")
    return values[spellings.codes], notes


def _read_numbers(column: Column, meaning: Meaning, filled: Mask) -> tuple[Any, Mask, list[str]]:
    if column.decimal.question:
        raise ValueError(f"In column {column.name!r}, {column.decimal.question}")
    numbers, unit = column.numbers, meaning.get("unit", "")
    here = next(iter(_count_units(column, numbers.found & filled)), "")
    sound = numbers.found & _in_unit(column, unit, here)
    notes = ["percentages read as shares" if unit == "%" else f"numbers in {unit}"] * bool(unit)
    if column.decimal.value == "," and any("," in shape for shape, _ in column.spellings.shapes):
        notes.append("decimal commas")
    whole = numbers.whole.all() and (np.abs(numbers.values) < 2**53).all()
    return numbers.values.astype(np.int64 if whole else float), sound, notes


def _read_dates(column: Column, meaning: Meaning, filled: Mask) -> tuple[Any, Mask, list[str]]:
    if column.day_first.question:
        raise ValueError(f"In column {column.name!r}, {column.day_first.question}")
    sound, notes = ~np.isnat(column.dates), []
    if (sound & filled).any():
        text, position = column.spellings.first(sound & filled)
        date = np.datetime_as_string(column.dates[column.spellings.codes[position]], "D")
        notes = [f"dates, with {text!r} read as {date}"] * (not text.startswith(date))
    return column.dates.copy(), sound, notes


def _read_truths(column: Column, meaning: Meaning, filled: Mask) -> tuple[Any, Mask, list[str]]:
    true = column.spellings.matching(_TRUE) | (column.numbers.values == 1)
    return true, true | column.spellings.matching(_FALSE) | (column.numbers.values == 0), []


def _read_text(column: Column, meaning: Meaning, filled: Mask) -> tuple[Any, Mask, list[str]]:
    """Spellings that look alike stay apart, as the genotypes Aa and AA must, but are named."""
    texts = column.spellings.texts
    first_spelled: dict[str, str] = {}
    for text in texts[filled].tolist():
        folded = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
        if (other := first_spelled.setdefault(folded, text)) != text:
            return texts.copy(), filled, [f"{other!r} and {text!r} count as different"]
    return texts.copy(), filled, []


def _read_empty(column: Column, meaning: Meaning, filled: Mask) -> tuple[Any, Mask, list[str]]:
    """Nothing was learned from a column that was empty at fit, so it may now hold anything."""
    return (column.spellings.texts.copy() if filled.any() else np.zeros(len(filled))), filled, []


_READERS = {
    "number": _read_numbers,
    "date": _read_dates,
    "yes/no": _read_truths,
    "text": _read_text,
    "empty": _read_empty,
}


def _odd_message(column: Column, meaning: Meaning, odd: Mask) -> str:
    text, position = column.spellings.first(odd)
    holds = {"number": "numbers", "date": "dates", "yes/no": "true and false"}[meaning["kind"]]
    unit = f" in {meaning['unit']}" if "unit" in meaning else ""
    row, others = int(column.rows[position]), column.count(odd) - 1
    keep = "'keep' keeps them beside the numbers, and " * (meaning["kind"] == "number")
    layout = f" If that row is no data, give {setting('skip_rows', row)}."
    if meaning["kind"] == "date" and re.fullmatch(r"[0-9]{5}([.,][0-9]+)?", text):
        return (
            f"Column {column.name!r} holds dates, but {text!r} in row {row} looks like a "
            "spreadsheet's serial number for one. Format the column as dates and save it again, "
            f"or give {setting('odd_cells', 'gap')} to count such cells as empty."
        )
    return (
        f"Column {column.name!r} holds {holds}{unit}, but {text[:60]!r} in row {row} is not one"
        f"{f', nor are {others:,} more cells' if others else ''}. Correct it, or give "
        f"{setting('odd_cells', 'gap')} to count such cells as empty. When fitting, {keep}"
        f"{setting('categorical', column.name)} reads the column as codes."
        f"{layout if position in (0, len(column.rows) - 1) else ''}"
    )
