"""Finding the table on a sheet: its header, and the rows around it that are not data."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from environments.files.cells import TOP_ROWS, Sheet
from environments.files.gaps import is_gap
from environments.files.numerals import is_number
from environments.files.options import ReadOptions, setting
from environments.files.spellings import Positions, Texts, tidy

_REMARK = re.compile(r"(?i)[#*`©]|(sources?|notes?|exported|generated|prepared)\b")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    cells: Texts  # every row below the header
    rows: Positions  # their numbers in the file
    skipped: dict[int, str]  # by row number, with the reason
    copies: dict[str, str] = field(default_factory=dict)  # the name that a column repeats


def lay_out(sheet: Sheet, options: ReadOptions) -> Layout:
    rows = sheet.rows
    joined = ["".join(row) for row in rows]
    skipped = {n: "empty" for n, text in enumerate(joined, 1) if not text.strip(" \t\u00a0\0\x1a")}
    skipped |= dict.fromkeys(options.skip_rows, "as asked")
    filled = [number for number in range(1, len(rows) + 1) if number not in skipped]
    if not filled:
        raise ValueError("It is empty. It needs a header row above rows of data.")
    top = {number: tidy(rows[number - 1]) for number in filled[:TOP_ROWS]}
    header = _find_header(top) if options.header_row is None else options.header_row
    if not 0 <= header <= filled[-1] or header in skipped:
        raise ValueError(f"Row {header} is empty, so it cannot be the header.")
    body = [number for number in filled if number > header]
    skipped |= {number: "above the header" for number in filled if number < header}
    names = tidy(rows[header - 1]) if header else []
    width = len(names) or max(len(rows[number - 1]) for number in body)
    for _ in range(_count_remarks(rows, body) if width > 1 else 0):
        skipped[body.pop()] = "a remark below the table"
    below = [tidy(rows[number - 1]) for number in body[:TOP_ROWS]]
    if header and options.header_row is None:
        _refuse_data_as_header(header, names, below)
    if header and below and _are_units(below[0], below[1:]):
        skipped[body[0]] = "units"
    if header:
        same = (n for n in body if joined[n - 1] == joined[header - 1])
        named = not any(map(is_number, names)) and width > 1
        skipped |= dict.fromkeys(same if named else (), "the header again")
    if sheet.separator:
        _refuse_open_quotes(sheet, [n for n in body if "\n" in joined[n - 1]], width)
    if header - 1 in top:
        names = _with_groups(names, top[header - 1])
    last = len(rows)
    while last > header and skipped.get(last) == "empty" and len(rows[last - 1]) < width:
        del skipped[last]
        last -= 1
    numbers = np.arange(header + 1, last + 1)
    cells = _grid(rows[header:last], numbers, width, skipped)
    return _name_columns(Layout(names or [""] * width, cells, numbers, skipped))


def _n_filled(row: list[str]) -> int:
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


def _is_word(cell: str) -> bool:
    return not is_gap(cell) and not is_number(cell)


def _find_header(top: dict[int, list[str]]) -> int:
    """The first row that spans the table, unless a fuller row of names follows it."""
    numbers, rows = list(top), list(top.values())
    # The median, so that a stray note beside the table does not count.
    width = np.median([count for row in rows if (count := _n_filled(row)) > 1] or [1])
    # A saved index has no name.
    spans = [_n_filled(row) + (row[0] == "" and len(row) == 2) > width / 2 for row in rows]
    found = spans.index(True)
    for later in range(found + 1, min(len(rows), 12)):
        if any(map(is_number, rows[later])):
            break
        apart = numbers[later] > numbers[later - 1] + 1
        named = _n_filled(rows[found]) + (rows[found][0] == "" and rows[later][0] == "")
        # Under merged cells, the second row names only the columns that share a first.
        second = later == found + 1 and not apart and _completes(rows[later], rows[found])
        if second or _n_filled(rows[later]) + apart > named:
            cells = _cells_at(rows[later], _numeric_columns(rows[later + 1 :]))
            cells = [cell for cell in cells if cell or not second]
            longer = len(rows[later]) > len(rows[found]) and _REMARK.match(rows[found][0])
            if longer or (cells and all(map(_is_word, cells))):
                found = later
    return numbers[found]


def _completes(row: list[str], above: list[str]) -> bool:
    """Whether each gap in the row above, from its first name on, has a name below it."""
    start = next(place for place, cell in enumerate(above) if cell)
    below = _cells_at(row, [place for place in range(start, len(above)) if not above[place]])
    return bool(below) and all(below)


def _with_groups(names: list[str], above: list[str]) -> list[str]:
    """A blank name takes the cell above it, and a repeated one the name of its group."""
    if _n_filled(above) < 2:
        return names
    counts, group, found = Counter(names), "", []
    for name, cell in zip(names, _cells_at(above, list(range(len(names)))), strict=True):
        group = cell or group
        found.append(f"{group} {name}".strip() if name and counts[name] > 1 else name or cell)
    return found


def _refuse_data_as_header(header: int, names: list[str], below: list[list[str]]) -> None:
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


def _are_units(row: list[str], below: list[list[str]]) -> bool:
    """Words or dashes above the numbers, and nothing above the rest."""
    if len(below) < 2 or any(is_number(cell.lstrip("<>=~ ")) for cell in row):
        return False
    numeric = _numeric_columns(below)
    units = [cell for cell in _cells_at(row, numeric) if cell == "-" or _is_word(cell)]
    numeric_places = set(numeric)
    others = {cell for place, cell in enumerate(row) if place not in numeric_places}
    bare = all(not cell or re.fullmatch(r"-|[(\[].*[)\]]", cell) for cell in others)
    return bare and len(units) > len(numeric) / 2 and len(row) > 1


def _count_remarks(rows: list[list[str]], body: list[int]) -> int:
    """How many of the last rows are notes, or a smaller table under its own title."""
    if not body:
        return 0
    usual = np.median([_n_filled(tidy(rows[number - 1])) for number in body[:TOP_ROWS]])
    count = 0
    for back, (before, number) in enumerate(list(pairwise(body[-TOP_ROWS:]))[::-1], 1):
        cells = list(filter(None, tidy(rows[number - 1])))
        marked = bool(cells and _REMARK.match(cells[0])) and _is_word(cells[0])
        if not cells or (len(cells) >= usual and not (marked and len(cells) == 1)):
            break
        lone, apart = len(cells) == 1 and _is_word(cells[0]), number > before + 1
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
