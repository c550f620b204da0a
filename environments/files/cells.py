"""From a file's bytes to its cells, within the limits."""

import bz2
import csv
import datetime
import gzip
import lzma
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from environments.files.options import ReadOptions, setting
from environments.files.workbooks import fill_merged, is_hidden, markup_of
from environments.names import find, matches

MAX_BYTES = 500_000_000
MAX_COLUMNS = 25_000
MAX_CELLS = 50_000_000
TOP_ROWS = 50  # those that show how a file is laid out

WORKBOOKS = {".xlsx": "openpyxl", ".xlsm": "openpyxl", ".xls": "xlrd"}
UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Among more code pages the guess is a lottery, for a table holds too few words.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
ERROR_CELL = "#ERROR!"


class Stored(str):
    """A number that a workbook holds as such, so that its point is a decimal point."""

    __slots__ = ()


@dataclass(frozen=True)
class Sheet:
    rows: list[list[str]]
    separator: str | None = None  # a workbook has none
    notes: list[str] = field(default_factory=list)


def read_sheet(path: Path, options: ReadOptions) -> Sheet:
    check_size(size=path.stat().st_size)
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(path, options.sheet)
    return _read_text(path, options)


def check_size(*, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"The limit is {MAX_BYTES / 1e6:g} MB, unpacked. Save a sample of rows.")
    if columns > MAX_COLUMNS:
        raise ValueError(f"There are {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows * columns > MAX_CELLS:
        raise ValueError(f"The limit is {MAX_CELLS:,} cells. Save fewer rows or columns.")


def _read_text(path: Path, options: ReadOptions) -> Sheet:
    from frictionless import FrictionlessException, formats, system
    from frictionless.resources import TableResource

    if not (content := _unpack(path)):
        return Sheet([])
    encoding = options.encoding or _guess_encoding(content)
    western = encoding == "cp1252" and not options.encoding and not content.isascii()
    # No Western word has four accented letters in a row.
    if western and re.search(rb"[\x80-\xff]{4}", content):
        raise _wrong_encoding(None)
    stated = re.match(rb"(?:\xef\xbb\xbf)?sep=([,;|\t])\r?\n", content)  # a line for Excel
    separator = options.separator or (stated[1].decode() if stated else None)
    separator = separator or ("\t" if ".tsv" in path.name.lower() else None)
    given: dict[str, Any] = {"delimiter": separator} if separator else {}
    control = formats.CsvControl(skip_initial_space=separator != "\t", **given)
    # Given bytes, frictionless fetches nothing. Its parser alone does not type the columns.
    resource = TableResource(data=content, format="csv", encoding=encoding, control=control)
    try:
        with system.create_parser(resource) as parser:
            separator = str(formats.CsvControl.from_dialect(resource.dialect).delimiter)
            check_size(rows=content.count(separator.encode()), columns=1)  # before any is parsed
            rows = _within_limits(parser.cell_stream)
    except FrictionlessException as error:
        if error.error.type == "encoding-error":
            raise _wrong_encoding(options.encoding) from None
        raise ValueError(f"It is not a table of text: {error.error.note}.") from None
    if not (options.separator or stated):
        _check_separator(rows, separator)
    note = (
        f"Read as Western European text. If letters look wrong, use {setting('encoding', 'NAME')}."
    )
    return Sheet(rows, separator, [note] if western else [])


def _unpack(path: Path) -> bytes:
    try:
        with UNPACKERS.get(path.suffix.lower(), open)(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise ValueError(f"It cannot be unpacked: {error}.") from None
    check_size(size=len(content))
    return content


def _guess_encoding(content: bytes) -> str:
    import chardet

    guess = chardet.detect(
        content, max_bytes=len(content), include_encodings=ENCODINGS, compat_names=False
    )
    if guess["encoding"] is None:
        raise ValueError("It is not text. Save it as .csv, .tsv, .xlsx or .parquet.")
    return guess["encoding"]


def _wrong_encoding(given: str | None) -> ValueError:
    return ValueError(
        f"It is not {given or 'Unicode or Western European'} text. Save it as CSV UTF-8, "
        f"or name its encoding, as in {setting('encoding', 'cp1251')}."
    )


def _within_limits(stream: Iterable[list[str]]) -> list[list[str]]:
    rows, width = [], 1
    for row in stream:
        rows.append(row)
        if len(row) > width or len(rows) * width > MAX_CELLS:
            width = max(width, len(row))
            check_size(rows=len(rows), columns=width)
    return rows


def _check_separator(rows: list[list[str]], used: str) -> None:
    """Titles and decimal commas can mislead the library's guess, which then cuts rows unevenly."""

    def evenness(split: Iterable[list[str]]) -> int:
        return max(Counter(len(row) for row in split if len(row) > 1).values(), default=0)

    lines = [" ".join(used.join(row).splitlines()) for row in rows[:TOP_ROWS]]
    for other in ";\t|,":
        even = evenness(csv.reader(lines, delimiter=other)) if other != used else 0
        if even > max(evenness(rows[:TOP_ROWS]), sum(map(bool, lines)) / 2) and (
            sum(other in line for line in lines[:1]) or even < sum(map(bool, lines)) - 1
        ):
            name = "tab" if other == "\t" else other
            raise ValueError(
                f"The separator is unclear, but may be {name!r}. Give {setting('separator', name)}."
            )


def _read_workbook(path: Path, wanted: str | int | None) -> Sheet:
    """pandas drives the readers here: frictionless takes an error cell in .xls for a number."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(size=sum(part.file_size for part in archive.infolist()))
    # The readers warn of styles that they skip, and raise all kinds of errors on a damaged file.
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        try:
            engine = WORKBOOKS[path.suffix.lower()]
            merges = {"formatting_info": True} if engine == "xlrd" else {}
            book = pd.ExcelFile(file, engine=engine, engine_kwargs=merges)
            tops = {name: _parse(book, name, TOP_ROWS) for name in book.sheet_names}
        except Exception as error:
            raise _damaged(error) from None
        with book:
            name = _choose_sheet(tops, wanted, {name for name in tops if is_hidden(book, name)})
            check_size(columns=tops[name].shape[1])
            try:
                cells = _parse(book, name, MAX_CELLS // max(tops[name].shape[1], 1) + 1)
                markup = markup_of(book, name)
            except Exception as error:
                raise _damaged(error) from None
    check_size(rows=len(cells), columns=cells.shape[1])
    rows = [list(map(_spell, row)) for row in cells.to_numpy().tolist()]
    fill_merged(rows, markup.merged)
    notes = [f"Read the sheet {name!r}, one of {len(tops)}."] * (len(tops) > 1)
    if markup.uncomputed:
        notes.append(
            f"Formulas without a result are empty ({len(markup.uncomputed):,} in all, first in "
            f"{markup.uncomputed[0]}). Open the file in a spreadsheet and save it to compute them."
        )
    return Sheet(rows, notes=notes)


def _parse(book: pd.ExcelFile, name: str, n_rows: int) -> pd.DataFrame:
    return book.parse(name, header=None, dtype=object, na_filter=False, nrows=n_rows)


def _damaged(error: Exception) -> ValueError:
    return ValueError(f"It is damaged, locked or no workbook ({error}). Save it as .xlsx.")


def _choose_sheet(tops: dict[str, pd.DataFrame], wanted: str | int | None, hidden: set[str]) -> str:
    names = list(tops)
    if wanted is None:
        names = [name for name in names if name not in hidden] or names
        # A sheet of one column is a page of notes, unless there is nothing else.
        tables = [name for name in names if min(tops[name].shape) > 1]
        filled = tables or [name for name in names if tops[name].size] or names[:1]
        if len(filled) > 1:
            raise ValueError(
                f"There are several sheets: {', '.join(map(repr, filled))}. "
                f"Choose one, as in {setting('sheet', filled[0])}."
            )
        return filled[0]
    named = isinstance(wanted, str) and matches(wanted, names)
    if not named and str(wanted).isdecimal() and 0 < int(wanted) <= len(names):
        return names[int(wanted) - 1]
    return find("sheet", wanted, names)


def _spell(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        return Stored(cell) if cell == cell else ERROR_CELL  # pandas gives NaN for errors alone
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, datetime.timedelta) and cell.days > 0:  # as the sheet shows it: 26:00:00
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
