"""Writing a table to a file: all of it or none, and with text that stays text."""

import datetime
import gzip
import math
import re
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from environments.files.atomic import replacing
from environments.files.numerals import is_number

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
SHEET_ROWS, SHEET_COLUMNS, CELL_LENGTH = 1_048_576, 16_384, 32_767
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_table(
    frame: pd.DataFrame, path: str | PathLike[str], *, separator: str = ",", decimal: str = "."
) -> None:
    """Write CSV, TSV, Excel or Parquet, as the name's ending says, without the index.

    `separator` and `decimal` apply to text. If it fails, a file that was there is unchanged.
    """
    path = Path(path)
    suffix = table_format(path)
    with replacing(path) as draft:
        if suffix in TYPED:
            TYPED[suffix](frame, draft)
        else:
            content = csv_bytes(frame, "\t" if ".tsv" in path.name.lower() else separator, decimal)
            draft.write_bytes(gzip.compress(content) if suffix == ".gz" else content)


def table_format(path: Path) -> str:
    """The ending that decides how `path` is written. An unknown one is an error."""
    if (suffix := path.suffix.lower()) not in (*TYPED, *TEXT):
        raise ValueError(f"End the name {path.name} in .csv, .tsv, .xlsx or .parquet.")
    if suffix == ".parquet" and not find_spec("pyarrow"):
        raise ValueError("Writing Parquet needs pyarrow: pip install pyarrow")
    return suffix


def csv_bytes(frame: pd.DataFrame, separator: str = ",", decimal: str = ".") -> bytes:
    """Text that a spreadsheet would take for a formula follows an apostrophe."""

    def as_text(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS)
        harmless = risky and cell[0] == "-" and (cell == "-" or is_number(cell))
        return f"'{cell}" if risky and not harmless else cell

    frame = frame.rename(columns=as_text)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            frame.isetitem(place, frame.iloc[:, place].astype(object).map(as_text))
    # Without the byte-order mark, Excel misreads all but ASCII. With CRLF, a lone CR gets quotes.
    text = frame.to_csv(index=False, sep=separator, decimal=decimal, lineterminator="\r\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(frame) >= SHEET_ROWS or frame.shape[1] > SHEET_COLUMNS:
        raise ValueError("The table does not fit on a sheet. Write it as .csv or .parquet.")
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    rows = [list(map(_for_a_sheet, row)) for row in [list(map(str, frame.columns)), *cells]]
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Table")
    for row in rows:
        for place, value in enumerate(row):
            # openpyxl would make a formula of "=1" and an error of "#N/A".
            if isinstance(value, str) and value.startswith(("=", "#")):
                row[place] = WriteOnlyCell(sheet, value)
                row[place].data_type, row[place].quotePrefix = "s", True
        sheet.append(row)
    book.save(path)


def _for_a_sheet(value: Any) -> Any:
    """A sheet has no infinity, no time zones, and only 15 digits."""
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int) and abs(value) < 10**15:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if value is None or isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return value
    if len(text := str(value)) > CELL_LENGTH or _NOT_IN_XML.search(text):
        raise ValueError(f"A sheet cannot hold {text[:40]!r}. Write the table as .csv or .parquet.")
    return text or None


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    frame = frame.rename(columns=str)
    for name, values in frame.items():
        if pd.api.types.infer_dtype(values) in ("mixed", "mixed-integer"):
            frame[name] = values.map(str, na_action="ignore")  # a column has one type
    frame.to_parquet(path, index=False)


TYPED = {".xlsx": _write_workbook, ".parquet": _write_parquet}
TEXT = (".csv", ".tsv", ".txt", ".gz", "")
