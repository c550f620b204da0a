"""Writing tables, text and plots, never over the input."""

import errno
import os
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click

from metalearner.cli.terminal import say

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


def check_outputs(inputs: Iterable[Path | None], **outputs: Path | Sequence[Path] | None) -> None:
    """Refuse, before any work, a file that is an input, is named twice or cannot be written."""
    sources = [source for source in inputs if source is not None]
    given = [
        (f"--{option}", path)
        for option, paths in outputs.items()
        for path in ([paths] if isinstance(paths, Path) else paths or ())
    ]
    for (option, path), (other, second) in combinations(given, 2):
        if _same(path, second):
            raise ValueError(f"{option} and {other} must name different files.")
    for option, path in given:
        for source in sources:
            # A table written into a folder of environments could pass for one in the next run.
            within = option == "--out" and path.resolve().is_relative_to(source.resolve())
            files = source.rglob("*.[cC][sS][vV]") if source.is_dir() else [source]
            if within or any(_same(file, path) for file in files):
                raise ValueError(f"{option} {path} would write into the input. Name another place.")
    for option, path in given:
        _check_writable(option, path)


def _same(one: Path, other: Path) -> bool:
    """Also through links, and where the file system ignores letter case."""
    one, other = one.resolve(), other.resolve()
    return one == other or (one.exists() and other.exists() and one.samefile(other))


def _check_writable(option: str, path: Path) -> None:
    place = path.resolve()
    try:
        if not path.exists() or path.is_file():  # it is drafted in its folder, then renamed
            place.parent.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=place.parent).close()
    except OSError as error:
        cause = "A file has its folder's name" if error.errno == errno.EEXIST else error.strerror
        raise ValueError(f"{option} {path} cannot be written: {cause}.") from None
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"{option} {path} is read-only. Name another file.")


def write_table(frame: Any, path: Path, **dialect: str) -> None:
    """`environments.write_table`, and say so."""
    import environments

    environments.write_table(frame, path, **dialect)
    say(f"Wrote {path}.", err=True)


def write_text(text: str, path: Path) -> None:
    from environments.files import atomic

    atomic.write_text(f"{text.rstrip()}\n", path)
    say(f"Wrote {path}.", err=True)
