"""Finding the table on a sheet: its header, and the rows around it that are not data."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from environments.files.cells import TOP_ROWS, Sheet
from environments.files.header import (
    REMARK,
    are_units,
    find_header,
    is_word,
    n_filled,
    refuse_data_as_header,
    row_naming,
    with_groups,
)
from environments.files.numerals import is_number
from environments.files.options import ReadOptions, setting
from environments.files.spellings import Positions, Texts, tidy


@dataclass(frozen=True)
class Layout:
    names: list[str]
    cells: Texts  # every row below the header
    rows: Positions  # their numbers in the file
    skipped: dict[int, str]  # by row number, with the reason
    copies: dict[str, str] = field(default_factory=dict)  # the name that a column repeats


def lay_out(sheet: Sheet, options: ReadOptions, known: Collection[str] = ()) -> Layout:
    """A row that has the `known` names is the header, however it looks."""
    rows = sheet.rows
    joined = ["".join(row) for row in rows]
    skipped = {n: "empty" for n, text in enumerate(joined, 1) if not text.strip(" \t\u00a0\0\x1a")}
    skipped |= dict.fromkeys(options.skip_rows, "as asked")
    filled = [number for number in range(1, len(rows) + 1) if number not in skipped]
    if not filled:
        raise ValueError("It is empty. It needs a header row above rows of data.")
    top = {number: tidy(rows[number - 1]) for number in filled[:TOP_ROWS]}
    given = row_naming(known, top) if options.header_row is None else options.header_row
    header = find_header(top) if given is None else given
    if not 0 <= header <= filled[-1] or header in skipped:
        raise ValueError(f"Row {header} is empty, so it cannot be the header.")
    body = [number for number in filled if number > header]
    skipped |= {number: "above the header" for number in filled if number < header}
    names = tidy(rows[header - 1]) if header else []
    width = len(names) or max(len(rows[number - 1]) for number in body)
    for _ in range(_count_remarks(rows, body) if width > 1 else 0):
        skipped[body.pop()] = "a remark below the table"
    below = [tidy(rows[number - 1]) for number in body[:TOP_ROWS]]
    if given is None:
        refuse_data_as_header(header, names, below)
    if header and below and are_units(below[0], below[1:]):
        skipped[body[0]] = "units"
    if header:
        same = (n for n in body if joined[n - 1] == joined[header - 1])
        named = not any(map(is_number, names)) and width > 1
        skipped |= dict.fromkeys(same if named else (), "the header again")
    if sheet.separator:
        _refuse_open_quotes(sheet, [n for n in body if "\n" in joined[n - 1]], width)
    if header - 1 in top:
        names = with_groups(names, top[header - 1])
    last = len(rows)
    while last > header and skipped.get(last) == "empty" and len(rows[last - 1]) < width:
        del skipped[last]
        last -= 1
    numbers = np.arange(header + 1, last + 1)
    cells = _grid(rows[header:last], numbers, width, skipped)
    return _name_columns(Layout(names or [""] * width, cells, numbers, skipped))


def _count_remarks(rows: list[list[str]], body: list[int]) -> int:
    """How many of the last rows are notes, or a smaller table under its own title."""
    if not body:
        return 0
    usual = np.median([n_filled(tidy(rows[number - 1])) for number in body[:TOP_ROWS]])
    count = 0
    for back, (before, number) in enumerate(list(pairwise(body[-TOP_ROWS:]))[::-1], 1):
        cells = list(filter(None, tidy(rows[number - 1])))
        marked = bool(cells and REMARK.match(cells[0])) and is_word(cells[0])
        if not cells or (len(cells) >= usual and not (marked and len(cells) == 1)):
            break
        lone, apart = len(cells) == 1 and is_word(cells[0]), number > before + 1
        if apart:
            found = lone or (marked and not any(map(is_number, cells)))
        else:
            sentence = usual > 2 and cells[0].count(" ") > 2
            found = lone and back == count + 1 and (marked or sentence)
        count = back if found else count
    return count


def _refuse_open_quotes(sheet: Sheet, with_breaks: list[int], width: int) -> None:
    """A stray quote makes one cell of the rows that follow it."""
    for number in with_breaks if width > 1 else ():
        for cell in sheet.rows[number - 1]:
            inner = cell.split("\n")[1:-1]
            enough = len(inner) >= (1 if number == len(sheet.rows) else 2)
            if enough and all(line.count(str(sheet.separator)) == width - 1 for line in inner):
                raise ValueError(f'A quote (") in row {number} is never closed. Remove it.')


def _grid(rows: list[list[str]], numbers: Positions, width: int, skipped: dict[int, str]) -> Texts:
    for place in np.flatnonzero(np.fromiter(map(len, rows), int, len(rows)) != width):
        row, number = rows[place], int(numbers[place])
        if number not in skipped and "".join(row[width:]).strip():
            raise ValueError(
                f"Row {number} has {len(row)} cells and the header {width}, but they need the same "
                f"length. Put quotes around cells that hold the separator, name the header as in "
                f"{setting('header_row', number)}, or give {setting('skip_rows', number)}."
            )
        rows[place] = (row + [""] * width)[:width]
    return np.array(rows, dtype=object).reshape(len(rows), width)


def _name_columns(layout: Layout) -> Layout:
    """Blank and repeated names are filled in as pandas does. A column of nothing is dropped."""
    kept, names, taken = [], [], set(layout.names)
    seen: set[str] = set()
    copies = {}
    for place, name in enumerate(layout.names):
        if not name and not "".join(layout.cells[:, place].tolist()).strip():
            continue
        unique, copy = name or f"Unnamed: {place}", 0
        while unique in seen or (unique != name and unique in taken):
            unique = f"{name}.{(copy := copy + 1)}"
        if name and unique != name:
            copies[unique] = name
        seen.add(unique)
        kept.append(place)
        names.append(unique)
    cells = layout.cells if len(kept) == len(layout.names) else layout.cells[:, kept]
    return Layout(names, cells, layout.rows, layout.skipped, copies)
