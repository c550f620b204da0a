"""Which decimal mark and which order of day and month a column uses.

The option decides. Without it the column's own cells do, then the file's other columns, then
what was learned at fit. What is still open is asked, never guessed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from environments.files.dates import date_shaped, orders_shown
from environments.files.numerals import PATTERNS, marks_shown
from environments.files.options import ReadOptions, setting
from environments.files.spellings import Mask, Spellings


@dataclass(frozen=True)
class Convention:
    value: Any  # None if no cell shows it
    question: str = ""  # to be asked if the column does hold numbers, or dates


def decimal_marks(
    columns: list[Spellings], fitted: list[Any], separator: str | None, options: ReadOptions
) -> list[Convention]:
    if options.decimal:
        return [Convention(options.decimal)] * len(columns)
    shown = [marks_shown(column) for column in columns]
    own, in_file = _tally(columns, shown, lambda column, mark: column.matching(PATTERNS[mark]))
    found = []
    for column, mark, (_, unclear), at_fit in zip(columns, own, shown, fitted, strict=True):
        # Between commas, "1,2" may be a list of answers, and says little about other columns.
        if not mark and len(in_file) == 1 and (separator != "," or "." in in_file):
            (mark,) = in_file
        mark, question = mark or at_fit, ""
        if not mark and unclear.any():
            points = all("," not in text for text in column.texts[unclear])
            if points and separator != ";" and in_file != {","}:
                mark = "."  # 1.234 as any program writes it
            else:
                question = (
                    f"{column.first(unclear)[0]!r} may have a decimal mark or a thousands mark. "
                    f"Give {setting('decimal', '.')} or {setting('decimal', ',')}."
                )
        found.append(Convention(mark, question))
    return found


def day_orders(
    columns: list[Spellings], fitted: list[Any], options: ReadOptions
) -> list[Convention]:
    if options.day_first is not None:
        return [Convention(options.day_first)] * len(columns)
    shown = [orders_shown(column) for column in columns]
    own, in_file = _tally(columns, shown, lambda column, _: date_shaped(column))
    found = []
    for column, order, (_, unclear), at_fit in zip(columns, own, shown, fitted, strict=True):
        if order is None:
            order = next(iter(in_file)) if len(in_file) == 1 else at_fit
        question = ""
        if order is None and unclear.any():
            question = (
                f"{column.first(unclear)[0]!r} may start with the day or the month. "
                f"Give {setting('day_first', True)} or {setting('day_first', False)}."
            )
        found.append(Convention(order, question))
    return found


def _tally(
    columns: list[Spellings], shown: list[Any], fitting: Callable[[Spellings, Any], Mask]
) -> tuple[list[Any], set[Any]]:
    """Each column's own convention, and those of the columns in which most cells fit it."""
    own = [max(votes, key=votes.get, default=None) for votes, _ in shown]
    return own, {
        value
        for value, column in zip(own, columns, strict=True)
        if value is not None and column.counts[fitting(column, value)].sum() > _filled(column) / 2
    }


def _filled(column: Spellings) -> int:
    return int(column.counts[~column.among([""])].sum())
