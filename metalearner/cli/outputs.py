"""Writing tables and plots, never over the input."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

PLOT_FORMATS = (".png", ".svg", ".pdf")


def _plot_file(context: click.Context, parameter: click.Parameter, path: Path | None) -> Any:
    if path is not None and path.suffix.lower() not in PLOT_FORMATS:
        raise click.BadParameter(f"The name must end in one of {', '.join(PLOT_FORMATS)}.")
    return path


def table_file(context: click.Context, parameter: click.Parameter, path: Path | None) -> Any:
    if path is not None:
        from environments.files.writing import table_format

        try:
            table_format(path)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
    return path


plot_option = click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_plot_file,
    help="Draw to this PNG, SVG or PDF file.",
)


def check_outputs(inputs: Iterable[Path], **outputs: Path | None) -> None:
    """Refuse, before any work, an option that names an input or the file of another option."""
    inputs = list(inputs)
    given = {f"--{option}": path for option, path in outputs.items() if path is not None}
    if len({path.resolve() for path in given.values()}) < len(given):
        raise ValueError(f"{' and '.join(given)} must name different files.")
    for option, path in given.items():
        for source in inputs:
            # A table written into a folder of environments could pass for one in the next run.
            within = option == "--out" and path.resolve().is_relative_to(source.resolve())
            files = source.rglob("*.[cC][sS][vV]") if source.is_dir() else [source]
            if within or (path.exists() and any(f.exists() and f.samefile(path) for f in files)):
                raise ValueError(f"{option} {path} would write into the input. Name another place.")
        path.parent.mkdir(parents=True, exist_ok=True)


def write_table(frame: Any, path: Path) -> None:
    """`environments.write_table`, and say so."""
    import environments

    environments.write_table(frame, path)
    click.echo(f"Wrote {path}.", err=True)
