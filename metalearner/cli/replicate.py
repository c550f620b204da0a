"""The `replicate` command."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from metalearner.cli.errors import one_line_errors
from metalearner.cli.outputs import check_outputs, plot_option, write_table
from metalearner.cli.runs import resumable, run_options
from metalearner.studies import replications

NAMES = replications.REPLICATIONS


@click.command(epilog="\b\n" + "\n".join(f"{name}: {about}" for name, about in NAMES.items()))
@click.argument("name", type=click.Choice(list(NAMES)), metavar="NAME")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Use this folder's data, not the catalogue.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Write each table here, as CSV.",
)
@plot_option
@run_options
def replicate(name: str, out: Path | None, plot: Path | None, **settings: Any) -> None:
    """Compute a published result again, and print ours beside it."""
    inputs = [settings["data"]] if settings["data"] else []
    with one_line_errors():
        check_outputs(inputs, out=out, plot=plot, store=settings["store"])
        keeping: Any = nullcontext if name in replications.UNDIVIDED else resumable
        with keeping(settings.pop("store")) as store:
            result = replications.replicate(name, store=store, **settings)
            click.echo(result)
            if out:
                for key, table in result.tables.items():
                    check_outputs(inputs, out=(path := out / f"{name}-{key}.csv"))
                    write_table(table.frame, path)
            if plot:
                for index, figure in enumerate(result.figures):
                    path = plot.with_stem(f"{plot.stem}-{figure}") if index else plot
                    result.plot(path, figure)
                    click.echo(f"Wrote {path}.", err=True)
