"""Typical cells of each column, from which to make up rows without keeping real ones."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from toolbox.arrays import Floats, Integers
from toolbox.encoding import Encoder, Frame
from toolbox.encoding.categories import CategoryReader, MixedReader
from toolbox.encoding.dates import DateReader, DurationReader
from toolbox.encoding.feature import Reader
from toolbox.encoding.numbers import parse_numbers
from toolbox.encoding.text import TextReader
from toolbox.problem import Problem

MAX_COLUMNS = 2000
MAX_ROWS = 5000
QUANTILES = 100
RARE = "(rare)"


def owners_of(encoder: Encoder) -> Integers:
    """The position of the raw column that each feature comes from."""
    owners = [position for position, reader in encoder.readers.items() for _ in reader.features]
    return np.array(owners)[encoder.varying]


@dataclass(frozen=True)
class Background:
    """Each raw column's quantiles. Every column is sorted by itself, which breaks up the rows.

    Categories count as quantiles of their codes. No text is kept that the encoder does not know.
    """

    distinct: tuple[Any, ...]  # an array of cells for each column
    codes: Integers  # [column, quantile]: which of them it is
    typed_as_category: tuple[int, ...]  # a user's own estimator may count on that

    @classmethod
    def of(cls, problem: Problem) -> Self | None:
        """None for a table that is too wide."""
        table, encoder = problem.table, problem.table.encoder
        if table.raw.n_columns > MAX_COLUMNS:
            return None
        rows = np.random.default_rng(0).permutation(len(problem))[:MAX_ROWS]
        size, owners = min(QUANTILES, max(2, len(rows) // 2)), owners_of(encoder)
        values, weights = table.values[rows], problem.weights[rows]
        levels = (np.arange(size) + 0.5) / size * weights.sum()
        cells, categories = [], []
        for position in range(table.raw.n_columns):
            raw = table.raw.column(position)
            categories += [position] * isinstance(raw.dtype, pd.CategoricalDtype)
            if position not in encoder.readers:
                cells.append(np.zeros(size) if raw.dtype.kind in "biuf" else np.full(size, ""))
                continue
            features = values[:, owners == position].T
            order, n_filled = np.lexsort(features[::-1]), (~np.isnan(features[0])).sum()
            at = np.searchsorted(weights[order].cumsum(), levels)
            beside = np.where(at + 1 < n_filled, at + 1, np.maximum(at - 1, 0))
            chosen, neighbours = (raw[rows[order[some]]] for some in (at, beside))
            cells.append(_plain(encoder.readers[position], chosen, neighbours))
        codes, distinct = zip(*(pd.factorize(c, use_na_sentinel=False) for c in cells), strict=True)
        return cls(distinct, np.array(codes, dtype=np.int8), tuple(categories))

    def __len__(self) -> int:
        return self.codes.shape[1]

    def draw(self, n_rows: int, n_columns: int, rng: np.random.Generator) -> Integers:
        """[row, column]: which quantile to take. Each column's are spread evenly."""
        spread = ((np.arange(n_rows) + 0.5) / n_rows * len(self)).astype(int)
        return rng.permuted(np.tile(spread[:, None], n_columns), axis=0)

    def rows(self, encoder: Encoder, picks: Integers, given: list[Any] | None = None) -> Frame:
        """Raw rows from [row, used column]. Picks past the quantiles count into `given` cells."""
        used, columns = {position: i for i, position in enumerate(encoder.readers)}, {}
        for position, codes in enumerate(self.codes):
            cells = self.distinct[position][codes]
            if position not in used:
                columns[position] = np.repeat(cells[:1], len(picks))
                continue
            if given is not None:
                cells = _joined(cells, given[used[position]])
            columns[position] = cells[picks[:, used[position]]]
        frame = pd.DataFrame(columns).astype(dict.fromkeys(self.typed_as_category, "category"))
        if encoder.labels is None:
            return Frame(frame.to_numpy())
        return Frame(frame.set_axis(encoder.labels, axis=1))


def _joined(cells: Any, more: Any) -> Any:
    if cells.dtype.kind == "f" and more.dtype.kind in "biuf":
        return np.concatenate([cells, parse_numbers(more)[0]])
    return np.concatenate([pd.Series(part).to_numpy(dtype=object) for part in (cells, more)])


def _plain(reader: Reader, cells: Any, neighbours: Any) -> Any:
    """Cells that `reader` reads much as it does these, in types that any file can hold."""
    if isinstance(reader, TextReader):
        codes, *found = reader.read(cells)
        # Each word is dealt out by itself, or the words of one row's text would stay together.
        flags = np.random.default_rng(0).permuted(np.reshape(found, (-1, len(cells))), axis=1)
        words = [" ".join(np.array(reader.words)[row > 0]) or RARE for row in flags.T]
        return _known(reader.whole, cells, codes, words)
    if isinstance(reader, CategoryReader):
        return _known(reader, cells, reader.read(cells)[0], [RARE] * len(cells))
    if isinstance(reader, MixedReader):
        numbers, codes = reader.read(cells)
        known = _known(reader.text, cells, codes, [RARE] * len(cells))
        return np.where(np.isnan(numbers), known, numbers.astype(object))
    values = reader.read(cells)[0]
    if isinstance(reader, DurationReader):
        return (values * 3600e6).astype("timedelta64[us]")
    if isinstance(reader, DateReader):
        return (values * 86400).round().astype("datetime64[s]")
    return _between(values, reader.read(neighbours)[0])


def _between(values: Floats, neighbours: Floats) -> Floats:
    """Halfway to the next value, which is nobody's own. Whole numbers may be codes, and stay."""
    if np.array_equal(values, values.round(), equal_nan=True):
        return values
    return np.where(np.isnan(neighbours), values, values / 2 + neighbours / 2)


def _known(reader: CategoryReader, cells: Any, codes: Floats, stand_ins: list[str]) -> Any:
    def plain(cell: Any, code: float, stand_in: str) -> Any:
        if np.isnan(code):
            return np.nan
        if code == len(reader.levels):
            return stand_in
        cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
        return cell if type(cell) in (str, int, float, bool) else reader.levels[int(code)]

    return np.array(list(map(plain, cells, codes, stand_ins)), dtype=object)
