"""What a workbook knows beyond its cells' values, which pandas does not pass on."""

import re
from dataclasses import dataclass
from typing import Any

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# A formula whose result is empty text has the type "str".
_UNCOMPUTED = re.compile(rb'<c r="([A-Z]+\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


@dataclass(frozen=True)
class Markup:
    merged: list[tuple[int, int, int]]  # column, first row and the row after the last, from 0
    uncomputed: list[str]  # the cells of formulas that have no result


def is_hidden(book: Any, name: str) -> bool:
    if book.engine == "xlrd":
        return bool(book.book.sheet_by_name(name).visibility)
    return bool(book.book[name].sheet_state != "visible")


def markup_of(book: Any, name: str) -> Markup:
    if book.engine == "xlrd":
        ranges = book.book.sheet_by_name(name).merged_cells
        return Markup([(left, top, end) for top, end, left, _ in ranges], [])
    from openpyxl.utils import range_boundaries

    # openpyxl lists merged cells only if it holds every cell as an object, at 50 times the size.
    with book.book[name]._get_source() as source:
        content = source.read()
    corners = [range_boundaries(found.decode()) for found in _MERGED.findall(content)]
    uncomputed = _UNCOMPUTED.findall(content) if b"<f>" in content else []
    return Markup(
        [(left - 1, top - 1, bottom) for left, top, _, bottom in corners],
        [cell.decode() for cell in uncomputed],
    )


def fill_merged(rows: list[list[str]], merged: list[tuple[int, int, int]]) -> None:
    """A cell that spans several rows holds for each of them."""
    for place, top, end in merged:
        for row in rows[top + 1 : end]:
            if place < len(row) and any(row):
                row[place] = rows[top][place]
