"""Reading a table from a file, afresh or with the meanings that its columns had at fit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from environments.files.cells import read_sheet
from environments.files.columns import Column, Meaning, decide
from environments.files.conventions import day_orders, decimal_marks
from environments.files.layout import Layout, lay_out
from environments.files.options import ReadOptions
from environments.files.parquet import load_parquet, stated_meaning
from environments.files.spellings import Spellings
from environments.files.totals import find_totals
from environments.files.values import read
from environments.names import find, matches

Meanings = Mapping[str, Meaning]
LISTED = 5
_PLAIN_NUMBER = r"-?(0|[1-9][0-9]{0,14})(\.[0-9]*[1-9]|\.0)?"


@dataclass(frozen=True, eq=False)
class FileTable:
    """What a file holds, and how it was read.

    Attributes
    ----------
    table : the rows of data, with typed columns
    rows : the file's row number for each of them
    cells : every row below the header as typed, data or not, by row number
    meanings : by column name; plain data, for JSON and for `read_file(meanings=)`
    skipped : why a row is not in `table`, by row number
    notes : sentences on all that was skipped or not taken literally
    dialect : the separator and decimal mark with which `write_table` matches the file
    spare : the columns that the given meanings did not name
    """

    table: pd.DataFrame
    rows: pd.Index
    cells: pd.DataFrame
    meanings: dict[str, Meaning]
    skipped: dict[int, str]
    notes: list[str]
    dialect: dict[str, str] = field(default_factory=dict)
    spare: frozenset[str] = frozenset()

    def as_typed(self, name: Any) -> Any:
        """The cells behind one column of `table`."""
        place = self.table.columns.get_loc(name) - self.table.shape[1]
        return self.cells.iloc[:, place].loc[self.rows].to_numpy()

    def beside(self, results: pd.DataFrame, *, parsed: bool = False) -> pd.DataFrame:
        """Every input row, then its results: one for each row of `table`, and none for the rest.

        `parsed` gives numbers and dates as values, which suits a workbook or Parquet. A result
        whose name the input has already gains underscores.
        """
        joined, names = self.cells.copy(), self.cells.columns[-self.table.shape[1] :]
        if parsed:
            typed = _spread(self.table.set_axis(names, axis=1), self.rows, joined.index)
            is_data = joined.index.isin(self.rows)
            for name, values in typed.items():
                if name in self.spare:
                    joined[name] = plain_values(joined[name]).convert_dtypes()
                    continue
                worded = values.dtype.kind == "O" and not is_data.all()  # a total keeps its label
                joined[name] = (
                    values.astype(object).where(is_data, joined[name]) if worded else values
                )
        for label, values in _spread(results, self.rows, joined.index).items():
            name = str(label)
            while name in joined:
                name += "_"
            joined[name] = values
        return joined.reset_index(drop=True)


def plain_values(cells: pd.Series) -> pd.Series:
    """Numbers if every cell is plainly one, or else the text as typed."""
    filled = cells.where(cells != "")
    if not filled.dropna().astype(str).str.fullmatch(_PLAIN_NUMBER).all():
        return filled
    return pd.to_numeric(filled)


def _spread(frame: pd.DataFrame, rows: pd.Index, all_rows: pd.Index) -> pd.DataFrame:
    if len(rows) < len(all_rows):  # a gap would make floats of whole numbers
        frame = frame.astype(dict.fromkeys(frame.select_dtypes("integer"), "Int64"))
    return frame.set_axis(rows).reindex(all_rows)


def read_table(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file. `options` are those of `ReadOptions`."""
    return read_file(path, **options).table


def read_file(
    path: str | PathLike[str], *, meanings: Meanings | None = None, **options: Any
) -> FileTable:
    """As `read_table`, with an account of the reading.

    With the `meanings` of an earlier reading, the columns that they name, in any letter case,
    take those names and meanings. Other columns are left as text, and absent ones are no error.
    """
    path, settled = Path(path), ReadOptions(**options)  # as text, a path could pass for a URL
    reader = _read_parquet if path.suffix.lower() in (".parquet", ".pq") else _read_cells
    try:
        return reader(path, meanings, settled)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _read_cells(path: Path, fitted: Meanings | None, options: ReadOptions) -> FileTable:
    sheet = read_sheet(path, options)
    layout = lay_out(sheet, options, fitted or ())
    skipped = dict(layout.skipped)
    places = np.flatnonzero(~np.isin(layout.rows, list(skipped)))
    if options.total_row and len(places):
        skipped[int(layout.rows[places[-1]])], places = "a total", places[:-1]
    if options.total_row is not False:
        ask = fitted is None and not options.total_row
        totals = find_totals(layout.cells[places], layout.rows[places], ask=ask)
        skipped |= dict.fromkeys(layout.rows[places[totals]].tolist(), "a total")
        places = np.delete(places, totals)
    rows, names = layout.rows[places], _as_at_fit(layout.names, fitted)
    _refuse_rivals(layout, names, places, fitted or {})
    spelled = [
        Spellings.of(cells, workbook=sheet.separator is None) for cells in layout.cells[places].T
    ]
    columns = _columns(names, spelled, rows, fitted or {}, sheet.separator, options)
    values, meanings, notes = _read_columns(columns, fitted, sheet.separator, options)
    table = pd.DataFrame(values, copy=False)
    if fitted is None and (empty := table.isna().all(axis=1).to_numpy()).any():
        skipped |= dict.fromkeys(rows[empty].tolist(), "empty")
        table, rows = table[~empty].reset_index(drop=True), rows[~empty]
    cells = pd.DataFrame(layout.cells, pd.Index(layout.rows, name="row"), layout.names, object)
    notes = [*sheet.notes, *_skipping_notes(skipped), *notes]
    spare = frozenset(() if fitted is None else set(names).difference(fitted))
    dialect, rows = _dialect(sheet.separator, columns), pd.Index(rows, name="row")
    return FileTable(table, rows, cells, meanings, skipped, notes, dialect, spare)


def _refuse_rivals(layout: Layout, names: list[str], places: Any, fitted: Meanings) -> None:
    """Of two columns with one name, nothing shows which the fit knew."""
    for copy, name in layout.copies.items():
        first, second = layout.names.index(name), layout.names.index(copy)
        rivals = names[first] in fitted and names[second] not in fitted
        if rivals and (layout.cells[places, first] != layout.cells[places, second]).any():
            raise ValueError(f"Two columns are named {name!r}, and differ. Rename or remove one.")


def _dialect(separator: str | None, columns: list[Column]) -> dict[str, str]:
    marks = {column.decimal.value for column in columns} - {None}
    # Spreadsheets that put semicolons between cells do so because commas are taken.
    commas = marks == {","} or (not marks and separator == ";")
    return {"separator": ";" if separator == ";" else ",", "decimal": "," if commas else "."}


def _as_at_fit(names: Iterable[Any], fitted: Meanings | None) -> list[Any]:
    names = list(names)
    lacking = set(fitted or ()).difference(names)
    spare = [name for name in names if name not in (fitted or ())]
    renamed = {
        found[0]: name for name in sorted(lacking) if len(found := matches(name, spare)) == 1
    }
    return [renamed.get(name, name) for name in names]


def _columns(
    names: list[str],
    spelled: list[Spellings],
    rows: Any,
    fitted: Meanings,
    separator: str | None,
    options: ReadOptions,
) -> list[Column]:
    known: list[Any] = [fitted.get(name, {}) for name in names]
    # Another separator is a sign of another locale, with perhaps another decimal mark.
    marks = [old.get("decimal") if old.get("separator") == separator else None for old in known]
    decimals = decimal_marks(spelled, marks, separator, options)
    orders = day_orders(spelled, [old.get("day_first") for old in known], options)
    parts = zip(names, spelled, decimals, orders, strict=True)
    return [Column(name, cells, rows, decimal, order) for name, cells, decimal, order in parts]


def _read_columns(
    columns: list[Column], fitted: Meanings | None, separator: str | None, options: ReadOptions
) -> tuple[dict[str, Any], dict[str, Meaning], list[str]]:
    coded = {find("column", name, [c.name for c in columns]) for name in options.categorical}
    values, meanings, noted = {}, {}, defaultdict(list)
    for column in columns:
        if fitted is None:
            meaning = decide(column, options, categorical=column.name in coded)
            if separator and "decimal" in meaning:
                meaning["separator"] = separator
        else:
            meaning = fitted.get(column.name, Meaning(kind="text")).copy()
        if options.missing:
            meaning["missing"] = [*meaning.get("missing", []), *options.missing]
        if options.not_missing:
            meaning["not_missing"] = [*meaning.get("not_missing", []), *options.not_missing]
        if options.odd_cells:
            meaning["odd_cells"] = options.odd_cells
        values[column.name], notes = read(column, meaning)
        meanings[column.name] = meaning
        for note in notes if fitted is None or column.name in fitted else ():
            noted[note].append(column.name)
    notes = [f"In {_listing(names)}: {note}." for note, names in noted.items()]
    rest = len(notes) - 4 * LISTED
    return values, meanings, notes[: 4 * LISTED] + [f"And {rest:,} more such notes."] * (rest > 0)


def _skipping_notes(skipped: dict[int, str]) -> list[str]:
    by_reason = defaultdict(list)
    for row, reason in sorted(skipped.items()):
        by_reason[reason].append(row)
    return [
        f"Skipped row{'s' * (len(rows) > 1)} {_listing(rows)}: {reason}."
        for reason, rows in by_reason.items()
    ]


def _listing(items: list[Any]) -> str:
    rest = len(items) - LISTED
    return ", ".join(map(str, items[:LISTED])) + f" and {rest:,} more" * (rest > 0)


def _read_parquet(path: Path, fitted: Meanings | None, options: ReadOptions) -> FileTable:
    """Parquet states its types, and they are taken as they are."""
    cells = load_parquet(path)
    table = cells.set_axis(_as_at_fit(cells.columns, fitted), axis=1) if fitted else cells
    for name in options.categorical:
        find("column", name, table.columns)
    rows = pd.RangeIndex(1, len(table) + 1, name="row")
    meanings = {str(name): stated_meaning(values) for name, values in table.items()}
    if ids := [name for name in cells.index.names if name is not None and name not in cells]:
        cells = cells.reset_index(ids)
    return FileTable(table, rows, cells.set_axis(rows), meanings, {}, [])
