"""Which row names the columns."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from environments.files.gaps import is_gap
from environments.files.numerals import is_number
from environments.files.options import setting
from environments.names import folded_name

REMARK = re.compile(r"(?i)[#*`©]|(sources?|notes?|exported|generated|prepared)\b")


def n_filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    """The columns whose first few values are all numbers."""
    rows = rows[:5]
    numeric = []
    for place in range(max(map(len, rows), default=0)):
        values = [row[place] for row in rows if place < len(row) and not is_gap(row[place])]
        if values and all(map(is_number, values)):
            numeric.append(place)
    return numeric


def _cells_at(row: list[str], places: list[int]) -> list[str]:
    return [row[place] if place < len(row) else "" for place in places]


def is_word(cell: str) -> bool:
    return not is_gap(cell) and not is_number(cell)


def find_header(top: dict[int, list[str]]) -> int:
    """The first row that spans the table, unless a fuller row of names follows it."""
    numbers, rows = list(top), list(top.values())
    # The median, so that a stray note beside the table does not count.
    width = np.median([count for row in rows if (count := n_filled(row)) > 1] or [1])
    # A saved index has no name.
    spans = [n_filled(row) + (row[0] == "" and len(row) == 2) > width / 2 for row in rows]
    found = spans.index(True)
    for later in range(found + 1, min(len(rows), 12)):
        if any(map(is_number, rows[later])):
            break
        apart = numbers[later] > numbers[later - 1] + 1
        named = n_filled(rows[found]) + (rows[found][0] == "" and rows[later][0] == "")
        # Under merged cells, the second row names only the columns that share a first.
        second = later == found + 1 and not apart and _completes(rows[later], rows[found])
        if second or n_filled(rows[later]) + apart > named:
            cells = _cells_at(rows[later], _numeric_columns(rows[later + 1 :]))
            cells = [cell for cell in cells if cell or not second]
            longer = len(rows[later]) > len(rows[found]) and REMARK.match(rows[found][0])
            if longer or (cells and all(map(is_word, cells))):
                found = later
    return numbers[found]


def _completes(row: list[str], above: list[str]) -> bool:
    """Whether each gap in the row above, from its first name on, has a name below it."""
    start = next(place for place, cell in enumerate(above) if cell)
    below = _cells_at(row, [place for place in range(start, len(above)) if not above[place]])
    return bool(below) and all(below)


def with_groups(names: list[str], above: list[str]) -> list[str]:
    """A blank name takes the cell above it, and a repeated one the name of its group."""
    if n_filled(above) < 2:
        return names
    counts, group, found = Counter(names), "", []
    for name, cell in zip(names, _cells_at(above, list(range(len(names)))), strict=True):
        group = cell or group
        found.append(f"{group} {name}".strip() if name and counts[name] > 1 else name or cell)
    return found


def row_naming(known: Collection[str], top: dict[int, list[str]]) -> int | None:
    wanted = set(map(folded_name, known))
    rows = (number for number, row in top.items() if wanted <= set(map(folded_name, row)))
    return next(rows, None) if wanted else None


def refuse_data_as_header(header: int, names: list[str], below: list[list[str]]) -> None:
    if not any(map(is_number, names)):
        return
    cells = [cell for cell in _cells_at(names, _numeric_columns(below)) if not is_gap(cell)]
    if not cells or not all(map(is_number, cells)):
        return
    # Years, wavelengths and column numbers make rising names.
    rising = all((len(a), a) < (len(b), b) for a, b in pairwise(cells))
    counted = cells == [str(number) for number in range(len(cells))]
    years = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)
    if not (counted or (rising and (years or len(cells) > 7))):
        raise ValueError(
            f"Row {header} should name the columns, but holds numbers such as {cells[0]!r}. Give "
            f"{setting('header_row', header)} if it does, or 0 if no row does."
        )


def are_units(row: list[str], below: list[list[str]]) -> bool:
    """Words or dashes above the numbers, and nothing above the rest."""
    if len(below) < 2 or any(is_number(cell.lstrip("<>=~ ")) for cell in row):
        return False
    numeric = _numeric_columns(below)
    units = [cell for cell in _cells_at(row, numeric) if cell == "-" or is_word(cell)]
    numeric_places = set(numeric)
    others = {cell for place, cell in enumerate(row) if place not in numeric_places}
    bare = all(not cell or re.fullmatch(r"-|[(\[].*[)\]]", cell) for cell in others)
    return bare and len(units) > len(numeric) / 2 and len(row) > 1
