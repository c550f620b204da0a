"""Reading a column's cells as its meaning says."""

from typing import Any

import numpy as np

from environments.files import gaps
from environments.files.columns import (
    FALSE,
    TRUE,
    Column,
    Meaning,
    count_units,
    find_blanks,
    in_unit,
)
from environments.files.dates import read_clock
from environments.files.options import setting
from environments.files.spellings import Mask
from environments.files.words import folded, variants

MAX_SHARE = 2  # in a column that never passed 100%, more is a percentage without its sign
_HOLDS = {"number": "numbers", "date": "dates", "time": "times", "yes/no": "true and false"}


def read(column: Column, meaning: Meaning) -> tuple[Any, list[str]]:
    """The column's values, and notes on what was not taken literally."""
    spellings, kind, kept = column.spellings, meaning["kind"], meaning.get("not_missing", [])
    empty = gaps.find_gaps(spellings, meaning.get("missing", []), kept)
    if kind in _HOLDS:
        empty |= find_blanks(spellings, kept)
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
        values[empty] = "NaT" if values.dtype.kind in "mM" else np.nan
    if (spelled := empty & ~spellings.among([""])).any():
        listed = ", ".join(map(repr, list(dict.fromkeys(spellings.texts[spelled]))[:3]))
        count, row = column.count(spelled), column.rows[spellings.first(spelled)[1]]
        notes.append(f"{listed} read as empty ({count:,} in all, first in row {row})")
    return values[spellings.codes], notes


def _read_numbers(column: Column, meaning: Meaning, filled: Mask) -> tuple[Any, Mask, list[str]]:
    if column.decimal.question:
        raise ValueError(f"In column {column.name!r}, {column.decimal.question}")
    numbers, unit = column.numbers, meaning.get("unit", "")
    here = next(iter(count_units(column, numbers.found & filled)), "")
    sound = numbers.found & in_unit(column, unit, here)
    if meaning.get("shares") and unit:
        sound &= ~(column.spellings.stored & (np.abs(numbers.values) > MAX_SHARE))
    elif meaning.get("shares"):  # a workbook's percentages, now saved as text
        sound |= numbers.units.get("%", False)
    notes = ["percentages read as shares" if unit == "%" else f"numbers in {unit}"] * bool(unit)
    if column.decimal.value == "," and any("," in shape for shape, _ in column.spellings.shapes):
        notes.append("decimal commas")
    whole = numbers.whole.all() and (np.abs(numbers.values) < 2**53).all()
    return numbers.values.astype(np.int64 if whole else float), sound, notes


def _read_dates(column: Column, meaning: Meaning, filled: Mask) -> tuple[Any, Mask, list[str]]:
    if column.day_first.question:
        raise ValueError(f"In column {column.name!r}, {column.day_first.question}")
    dates, notes = column.dates.copy(), []
    if (lacking := np.isnat(dates) & filled).any():
        dates[lacking] = column.serials[lacking]
    sound = ~np.isnat(dates)
    for kind, chosen in ("dates", ~lacking), ("a spreadsheet's day numbers", lacking):
        if (chosen := chosen & sound & filled).any():
            text, position = column.spellings.first(chosen)
            date = np.datetime_as_string(dates[column.spellings.codes[position]], "D")
            notes += [f"{kind}, with {text!r} read as {date}"] * (not text.startswith(date))
    return dates, sound, notes


def _read_times(column: Column, meaning: Meaning, filled: Mask) -> tuple[Any, Mask, list[str]]:
    times = read_clock(column.spellings)
    return times, ~np.isnat(times), ["times, with the hours first"]


def _read_truths(column: Column, meaning: Meaning, filled: Mask) -> tuple[Any, Mask, list[str]]:
    true = column.spellings.matching(TRUE) | (column.numbers.values == 1)
    return true, true | column.spellings.matching(FALSE) | (column.numbers.values == 0), []


def _read_text(column: Column, meaning: Meaning, filled: Mask) -> tuple[Any, Mask, list[str]]:
    """Spellings that stay apart, as the genotypes Aa and AA must, are named too."""
    typed = column.spellings.texts
    texts, notes = typed.copy(), []
    if usual := meaning.get("usual"):
        texts[:] = [usual.get(folded(text), text) for text in typed.tolist()]
        if (changed := (texts != typed) & filled).any():
            place, count = changed.argmax(), column.count(changed)
            notes.append(f"{typed[place]!r} read as {texts[place]!r} ({count:,} respelled in all)")
    for one, other, *_ in list(variants(dict.fromkeys(texts[filled].tolist())).values())[:1]:
        notes.append(f"{one!r} and {other!r} count as different")
    return texts, filled, notes


def _read_empty(column: Column, meaning: Meaning, filled: Mask) -> tuple[Any, Mask, list[str]]:
    """Nothing was learned from a column that was empty at fit, so it may now hold anything."""
    return (column.spellings.texts.copy() if filled.any() else np.zeros(len(filled))), filled, []


_READERS = {
    "number": _read_numbers,
    "date": _read_dates,
    "time": _read_times,
    "yes/no": _read_truths,
    "text": _read_text,
    "empty": _read_empty,
}


def _odd_message(column: Column, meaning: Meaning, odd: Mask) -> str:
    text, position = column.spellings.first(odd)
    holds = _HOLDS[meaning["kind"]]
    unit = f" in {meaning['unit']}" if "unit" in meaning else ""
    row, others = int(column.rows[position]), column.count(odd) - 1
    keep = "'keep' keeps them beside the numbers, and " * (meaning["kind"] == "number")
    layout = f" If that row is no data, give {setting('skip_rows', row)}."
    return (
        f"Column {column.name!r} holds {holds}{unit}, but {text[:60]!r} in row {row} is not one"
        f"{f', nor are {others:,} more cells' if others else ''}. Correct it, or give "
        f"{setting('odd_cells', 'gap')} to count such cells as empty. When fitting, {keep}"
        f"{setting('categorical', column.name)} reads the column as codes."
        f"{layout if position in (0, len(column.rows) - 1) else ''}"
    )
