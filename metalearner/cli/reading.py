"""The options of every command that reads a table, and saying what was read."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from metalearner.cli.errors import in_shell_words
from metalearner.cli.terminal import say

if TYPE_CHECKING:
    from environments import FileTable

OPTIONS: dict[str, dict[str, Any]] = {
    "--sheet": {"metavar": "NAME", "help": "A workbook's sheet, by name or number."},
    "--encoding": {"metavar": "NAME", "help": "A text file's encoding, such as cp1251."},
    "--separator": {"metavar": "MARK", "help": "What divides the cells: a character, or tab."},
    "--header-row": {
        "type": click.IntRange(0),
        "metavar": "N",
        "help": "The row of column names; 0 if there is none.",
    },
    "--skip-rows": {
        "type": click.IntRange(1),
        "multiple": True,
        "metavar": "N",
        "help": "Leave out this row. May be repeated.",
    },
    "--total-row/--no-total-row": {"default": None, "help": "Whether the last row is a total."},
    "--decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark."},
    "--day-first/--no-day-first": {"default": None, "help": "Whether 01/02/2024 is in February."},
    "--missing": {"multiple": True, "metavar": "TEXT", "help": "This means no value, as -999 may."},
    "--not-missing": {
        "multiple": True,
        "metavar": "TEXT",
        "help": "This is a value, as NA may be.",
    },
    "--odd-cells": {
        "type": click.Choice(["refuse", "gap", "keep"]),
        "help": "What becomes of a word among numbers. By default it is refused.",
    },
}
NAMES = [flag.split("/")[0].removeprefix("--").replace("-", "_") for flag in OPTIONS]


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options. The command gets those that were given as one dict, named `reading`."""

    @wraps(command)
    def gathered(**given: Any) -> Any:
        values = {name: given.pop(name) for name in NAMES}
        reading = {name: value for name, value in values.items() if value not in (None, ())}
        return command(reading=reading, **given)

    for flag, settings in reversed(OPTIONS.items()):
        gathered = click.option(flag, **settings)(gathered)
    return gathered


def read_aloud(path: Path, *, err: bool = False, **options: Any) -> "FileTable":
    """`read_file`, then print the table's size and the notes, to standard error with `err`."""
    from environments import read_file

    file = read_file(path, **options)
    n_rows, n_columns = file.table.shape
    if not n_rows:
        raise ValueError(f"{path.name} has no rows below its header.")
    size = f"{n_rows:,} row{'s' * (n_rows != 1)} and {n_columns:,} column{'s' * (n_columns != 1)}"
    say(f"Read {size} from {path.name}.", err=err)
    for note in file.notes:
        say(f"  {in_shell_words(note)}", err=err)
    return file


def column_named(name: str, table: Any) -> Any:
    """The column that an option names, in any letter case."""
    from environments.names import find

    try:
        return find("column", name, table.columns)
    except ValueError as error:
        raise ValueError(f"{error} If another row names the columns, give --header-row.") from None
