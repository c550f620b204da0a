"""A new file's cells beside what the model has learned."""

from typing import Any

import numpy as np
import pandas as pd

from environments.files.words import respellings
from metalearner.report.text import LISTED, counted, listing, number
from toolbox.encoding.categories import CategoryReader
from toolbox.encoding.numbers import NumberReader


def as_learned(model: Any, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The table with its categories spelled as at fit, and notes on cells that may be slips."""
    empty = [name for name, cells in table.items() if cells.isna().all()]
    notes, table = [f"No row has a value in {listing(empty)}."] * bool(empty), table.copy()
    encoder = getattr(model, "encoder_", None)
    for reader in encoder.readers.values() if encoder else ():
        found: list[str] = []
        if isinstance(reader, CategoryReader) and reader.name in table:
            table[reader.name], found = spelled_as(table[reader.name], reader.levels)
            found += _unlearned(reader, table[reader.name])
        elif isinstance(reader, NumberReader) and reader.name in table:
            found = _far_out(reader, table[reader.name])
        notes += [f"In {reader.name}: {note}." for note in found]
    rest = len(notes) - LISTED
    return table, notes[:LISTED] + [f"And {rest:,} more such notes."] * (rest > 0)


def spelled_as(cells: pd.Series, known: Any) -> tuple[pd.Series, list[str]]:
    texts = [cell for cell in cells.unique() if isinstance(cell, str)]
    if not (changes := respellings(texts, map(str, known))):
        return cells, []
    pairs = [f"{new!r} read as {old!r}" for new, old in changes.items()]
    return cells.astype(object).map(lambda cell: changes.get(cell, cell)), [listing(pairs, most=3)]


def _rows(cells: pd.Series) -> str:
    return f"{counted(len(cells), 'row')}, first in row {cells.index[0]}"


def _unlearned(reader: CategoryReader, cells: pd.Series) -> list[str]:
    (codes,) = reader.read(cells.to_numpy())
    if (new := cells[codes == len(reader.levels)]).empty:
        return []
    values = listing([repr(str(value)[:40]) for value in new.unique()], most=3)
    return [f"the model has not learned {values} ({_rows(new)})"]


def _far_out(reader: NumberReader, cells: pd.Series) -> list[str]:
    """Grams for kilograms, or -999 for a gap."""
    if cells.dtype.kind not in "iuf":
        return []
    margin = (reader.high - reader.low) / 2  # with the reader's own, one training range
    outside = (cells < reader.low - margin) | (cells > reader.high + margin)
    if (far := cells[outside & np.isfinite(cells)]).empty:
        return []
    return [f"{number(far.iloc[0])} is far from the values at fit ({_rows(far)}). Check its unit"]
