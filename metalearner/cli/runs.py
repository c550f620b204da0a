"""The options of commands that run for long, and the store that lets them resume."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from metalearner.cli.options import OUTPUT

TASK = click.Choice(["classification", "regression", "comparison"])


def _processes(context: click.Context, parameter: click.Parameter, count: int) -> int:
    if count == 0:
        raise click.BadParameter("Give a number of processes, or -1 for all cores.")
    return count


def jobs_option(default: int) -> Callable[..., Any]:
    about = "Processes; -1 for all cores."
    return click.option(
        "--jobs", "n_jobs", default=default, callback=_processes, metavar="N", help=about
    )


seed_option = click.option("--seed", "random_state", type=click.IntRange(0), default=0, metavar="N")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers, not here."
)
store_option = click.option(
    "--store", type=OUTPUT, help="Keep finished work here, for later runs to reuse."
)
progress_option = click.option(
    "--progress/--quiet", default=True, help="Progress on standard error."
)
RUN_OPTIONS = [
    click.option("--repeats", type=click.IntRange(2), metavar="N", help="Random partitions."),
    seed_option,
    click.option("--download", is_flag=True, help="Fetch the catalogue's files if needed."),
    jobs_option(1),
    scheduler_option,
    store_option,
    progress_option,
]


def run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(RUN_OPTIONS):
        command = option(command)
    return command


@contextmanager
def resumable(store: Path | None) -> Iterator[Path | None]:
    """The user's store, or else one in the cache that lasts until this command succeeds."""
    if store is not None:
        yield store
        return
    from environments import cache_folder

    context = click.get_current_context()
    idle = ("n_jobs", "scheduler", "progress", "out", "plot")
    asked = sorted((name, value) for name, value in context.params.items() if name not in idle)
    name = hashlib.sha256(repr((context.command.name, asked)).encode()).hexdigest()[:16]
    folder = cache_folder() / "unfinished"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        click.echo(f"{folder} is not writable, so this run cannot resume. See --store.", err=True)
        yield None
        return
    yield folder / name
    with suppress(OSError):  # the same command may be running twice
        (folder / name).unlink()
