"""The `predict` command."""

import sys
from pathlib import Path
from typing import Any

import click

from metalearner.cli.options import INPUT, LEVEL, OUTPUT, trust_option
from metalearner.cli.outputs import check_outputs, table_file, write_table
from metalearner.cli.reading import reading_options
from metalearner.cli.terminal import asides, json_option, print_json, say


@click.command()
@click.argument("model_file", type=INPUT, metavar="MODEL")
@click.argument("file", type=INPUT)
@click.option(
    "--out", type=OUTPUT, callback=table_file, help="Write to this CSV, Excel or Parquet file."
)
@click.option(
    "--coverage",
    type=LEVEL,
    help="Add intervals, or sets of classes, that hold the truth this often, such as 90%.",
)
@click.option(
    "--reasons",
    type=click.IntRange(0, 100),
    default=0,
    metavar="N",
    help="Add the N cells that moved each prediction most.",
)
@trust_option
@json_option
@reading_options
def predict(
    model_file: Path,
    file: Path,
    out: Path | None,
    coverage: float | None,
    reasons: int,
    trust: tuple[str, ...],
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Add a saved model's predictions to a table.

    Every row of FILE is kept, in order. Without --out they are printed as CSV.
    """
    check_outputs([model_file, file], out=out)

    from environments.files.writing import TYPED
    from metalearner.cli.results import results_for
    from metalearner.cli.stored import Stored

    with asides():
        stored = Stored.at(model_file, trust)
        read, X = stored.read(file, reading, bare=not (coverage or reasons))
        results = results_for(stored.model, X, coverage, reasons)
    if out or not as_json:
        joined = read.beside(results, parsed=bool(out and out.suffix.lower() in TYPED))
        for wanted, given in zip(results, joined.columns[-results.shape[1] :], strict=True):
            if wanted != given:
                say(f"{file.name} has a column {wanted}, so the new one is {given}.", err=True)
        if out:
            write_table(joined, out, **read.dialect)
        else:
            _print_csv(joined, read.dialect)
    if as_json:
        rows = results.astype(object).reindex(read.cells.index)
        print_json({"notes": read.notes, "rows": rows})


def _print_csv(frame: Any, dialect: dict[str, str]) -> None:
    """A file or a program gets the bytes that --out would write, and a terminal only text."""
    from environments.files.writing import csv_bytes

    content = csv_bytes(frame, **dialect)
    if sys.stdout.isatty():
        say(content.decode("utf-8-sig").replace("\r\n", "\n"), nl=False)
    else:
        click.echo(content, nl=False)
