"""The options that settle what a file leaves open, and how messages name them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

CHOICES = {"decimal": (None, ".", ","), "odd_cells": (None, "refuse", "gap", "keep")}
LISTS = ("skip_rows", "categorical", "missing", "not_missing")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None leaves the matter to the file. Rows count from 1, as in a spreadsheet.

    Parameters
    ----------
    sheet : a workbook's sheet, by name or by number from 1
    encoding, separator : of a text file
    header_row : the row of column names, or 0 if there is none
    skip_rows : rows to leave out
    total_row : whether the last row sums up the others. False keeps subtotals too
    decimal : the decimal mark, "." or ","
    day_first : whether 01/02/2024 is in February
    categorical : columns of codes, which keep their spelling
    missing, not_missing : spellings that are gaps, and that are not
    odd_cells : what becomes of a word among numbers or dates: "refuse" it (the default), make
        it a "gap", or "keep" it beside the numbers
    """

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    skip_rows: Collection[int] = ()
    total_row: bool | None = None
    decimal: str | None = None
    day_first: bool | None = None
    categorical: Collection[str] = ()
    missing: Collection[str] = ()
    not_missing: Collection[str] = ()
    odd_cells: str | None = None

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if (value := getattr(self, name)) not in allowed:
                raise ValueError(f"{name} must be one of {allowed[1:]}, not {value!r}.")
        for name in LISTS:
            value = getattr(self, name)
            object.__setattr__(self, name, (value,) if isinstance(value, str | int) else (*value,))
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and len(self.separator) != 1:
            raise ValueError(f"The separator is one character, or 'tab', not {self.separator!r}.")


def setting(name: str, value: Any) -> str:
    """An option as the command and as Python spell it.

    >>> print(setting("header_row", 3), setting("day_first", True), setting("missing", "n.d."))
    --header-row 3 (header_row=3) --day-first (day_first=True) --missing 'n.d.' (missing='n.d.')
    """
    flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    return f"{flag}{'' if isinstance(value, bool) else f' {value!r}'} ({name}={value!r})"
