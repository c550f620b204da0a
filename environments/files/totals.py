"""Rows that sum up other rows. The arithmetic decides, since "average" is also a category."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from environments.files.gaps import is_gap
from environments.files.numerals import is_number, marks_shown, read_numbers
from environments.files.options import setting
from environments.files.spellings import Positions, Spellings, Texts

_SUM = "(grand |sub-?)?totals?|.+ total|total .+|totale|totaal|sum|summe|gesamt|suma|итого|合[计計]"
_MEAN = "mean|average|avg|mittelwert|moyenne"
_STATISTICS = {
    _SUM: np.sum,
    _MEAN: np.mean,
    "median": np.median,
    "min|minimum": np.min,
    "max|maximum": np.max,
    "count": len,
}
_LABEL = re.compile(f"(?i)(?:{'|'.join(_STATISTICS)}) ?:?")
LABEL_COLUMNS = 3
ROUNDING = 2e-3


@dataclass
class _Arithmetic:
    cells: Texts
    read: dict[int, list[Any]] = field(default_factory=dict)

    def readings(self, place: int) -> list[Any]:
        """A column's numbers under each decimal mark that it might have."""
        if place not in self.read:
            column = Spellings.of(self.cells[:, place])
            votes, unclear = marks_shown(column)
            marks = list(votes) or [".", ","][: 1 + unclear.any()]
            self.read[place] = [read_numbers(column, mark).values[column.codes] for mark in marks]
        return self.read[place]

    def agreements(self, row: int, others: Any, statistic: Any, tolerance: float) -> Iterator[bool]:
        """Whether each of the row's numbers is the others' statistic. Zeros prove nothing."""
        for place, cell in enumerate(self.cells[row]):
            if is_number(cell) and re.search("[1-9]", cell):
                parts = [(v[row], v[others][np.isfinite(v[others])]) for v in self.readings(place)]
                yield any(
                    len(rest) and np.isclose(own, statistic(rest), tolerance, 0)
                    for own, rest in parts
                )

    def holds(self, row: int, others: Any, statistic: Any, share: float) -> bool:
        agreed = list(self.agreements(row, others, statistic, ROUNDING))
        return sum(agreed) >= max(1, share * len(agreed))


def find_totals(cells: Texts, rows: Positions, *, ask: bool) -> list[int]:
    """The positions of the totals. With `ask`, a row that may be one is an error."""
    if len(cells) < 3:
        return []
    arithmetic, labels, last = _Arithmetic(cells), _labels(cells), len(cells) - 1
    found = _labelled_totals(arithmetic, labels)
    suspect = last in labels and list(labels.values()).count(labels[last]) == 1
    if last not in labels and not found and last > 3:
        above = np.arange(last)
        # One column could add up by chance, as 1 + 2 + 3 does to 6.
        alone = len(cells[last]) > 2 and sum(not is_gap(cell.strip()) for cell in cells[last]) == 1
        suspect = all(arithmetic.agreements(last, above, np.sum, 1e-9)) and (
            sum(not same for same in arithmetic.agreements(last, above, np.max, 0)) + alone > 1
        )
        if suspect and any(is_gap(cell.strip()) for cell in cells[last]):
            return [last]
    if ask and suspect and last not in found:
        raise ValueError(
            f"Row {rows[last]}, the last, may be a total and no data. "
            f"Give {setting('total_row', True)} or {setting('total_row', False)}."
        )
    for row in sorted(labels.keys() - set(found)) if ask else ():
        if re.fullmatch("sub-?total", labels[row]):
            raise ValueError(
                f"Row {rows[row]} may be a subtotal and no data. Give "
                f"{setting('skip_rows', int(rows[row]))} or {setting('total_row', False)}."
            )
    return found


def _labelled_totals(arithmetic: _Arithmetic, labels: dict[int, str]) -> list[int]:
    """A label counts only if all the rows that bear it add up."""
    data = np.setdiff1d(np.arange(len(arithmetic.cells)), list(labels))
    totals: list[int] = []
    doubted = set()
    for row, label in sorted(labels.items()):
        if label in doubted:
            continue
        statistic = next(f for words, f in _STATISTICS.items() if re.fullmatch(words, label))
        start, end = np.searchsorted(data, [totals[-1] if totals else 0, row])
        if end == len(data):  # below the table, sums and means may share a row
            blocks = data[start:], data
            holds = end > 1 and any(arithmetic.holds(row, b, statistic, 0.5) for b in blocks)
        else:
            holds = statistic is np.sum and arithmetic.holds(row, data[start:end], np.sum, 1)
            holds = holds and (end > 1 or label.endswith(("subtotal", " total")))
        if holds:
            totals.append(row)
        else:
            doubted.add(label)
    return [row for row in totals if labels[row] not in doubted]


def _labels(cells: Texts) -> dict[int, str]:
    """The rows with a word such as Total in their first columns, or anywhere in the last row."""
    labels: dict[int, str] = {}
    for column in cells.T[:LABEL_COLUMNS].tolist():
        if re.search(r"[^\W\d]", "".join(column)):
            named = {text for text in set(column) if _LABEL.fullmatch(text.strip())}
            labels |= {row: text for row, text in enumerate(column) if text in named}
    first = next((cell for cell in cells[-1] if cell.strip()), "")
    if _LABEL.fullmatch(first.strip()):
        labels[len(cells) - 1] = first
    labels = {row: re.sub(" ?:$", "", text.strip().casefold()) for row, text in labels.items()}
    # Max and Min are people too, unless they stand below the table with a sum or a mean.
    end = len(cells)
    while end - 1 in labels:
        end -= 1
    plain = {row for row, label in labels.items() if re.fullmatch(f"{_SUM}|{_MEAN}", label)}
    below = range(end if max(plain, default=-1) >= end else len(cells), len(cells))
    known = re.compile("|".join(_STATISTICS)).fullmatch
    return {r: label for r, label in labels.items() if r in plain or (r in below and known(label))}
