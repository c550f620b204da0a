"""The `experience` command."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from metalearner.cli import runs
from metalearner.cli.errors import one_line_errors
from metalearner.cli.options import OUTPUT, learners_option, listed
from metalearner.cli.outputs import check_outputs, table_file, write_table
from metalearner.cli.reading import reading_options
from metalearner.cli.terminal import say

COUNT = click.IntRange(1)
TASKS: Any = tuple(runs.TASK.choices)
FAILURES_SHOWN = 5


def _counts(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> Any:
    parts = listed(context, parameter, given)
    return parts and [COUNT(part, parameter, context) for part in parts]


counts_option = partial(click.option, multiple=True, callback=_counts)


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[TABLE]...")
@counts_option("--openml", metavar="ID,ID", help="Download these data sets, and record them.")
@click.option("--generated", type=COUNT, metavar="N", help="Generate N environments a task.")
@click.option("--target", metavar="COLUMN", help="If it is not called target or criterion.")
@click.option("--task", type=runs.TASK, help="Guessed from each target unless given.")
@click.option("--family", metavar="NAME", help="These tables share their origin.")
@click.option("--categorical", multiple=True, metavar="COLUMN", help="Its numbers are codes.")
@learners_option(help="Names or families from the registry. By default, all.")
@counts_option("--sizes", metavar="20,100", help="Numbers of training rows.")
@click.option("--repeats", type=COUNT, metavar="N", help="Draws of each size.")
@click.option("--max-rows", type=COUNT, metavar="N", help="The largest training size.")
@click.option(
    "--max-seconds",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="Leave out a run that is estimated to take longer.",
)
@click.option("--retry-failed", is_flag=True, help="Make the runs that failed again.")
@click.option("--out", type=OUTPUT, callback=table_file, help="Write every run to this table.")
@click.option("--meta-features", is_flag=True, help="Add them to that table.")
@runs.jobs_option(-1)
@runs.scheduler_option
@runs.progress_option
@reading_options
def experience(folder: Path, out: Path | None, meta_features: bool, **options: Any) -> None:
    """Record in FOLDER how each learner does on some tables, for `tune` to learn from.

    A TABLE is a file, or a folder of them with or without a manifest.csv. Only what is new or
    changed runs, so the same command resumes a stopped run. With no source, FOLDER is summarised.
    """
    from metalearner.experience import Experience

    if meta_features and not out:
        raise click.UsageError("--meta-features needs --out.")
    with one_line_errors():
        check_outputs(options["paths"], out=out)
        kept = Experience(folder)
        if options["paths"] or options["openml"] or options["generated"]:
            _record(kept, **options)
        elif idle := _given(exceptions=("folder", "out", "meta_features", "progress")):
            raise ValueError(
                f"{idle[0]} needs something to record: tables, --openml or --generated."
            )
        say(_summary_text(kept))
        if out:
            write_table(kept.to_frame(meta_features=meta_features), out)


def _given(exceptions: tuple[str, ...]) -> list[str]:
    context = click.get_current_context()
    return [
        option.opts[0]
        for option in context.command.params
        if isinstance(option, click.Option)
        and option.name not in exceptions
        and context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE
    ]


def _record(kept: Any, **options: Any) -> None:
    from metalearner.experience.sources import Unread

    about = {name: options.pop(name) for name in ("target", "task", "family", "categorical")}
    readers = _readers(about, *map(options.pop, ("paths", "openml", "generated", "reading")))
    kept.record(Unread(readers), **{k: value for k, value in options.items() if value is not None})
    say(f"Made {kept.tally['made']:,} runs, and reused {kept.tally['reused']:,}.")
    if slow := kept.tally["too slow"]:
        say(f"Left out {slow:,} that would take too long. See --max-seconds.")


def _readers(
    about: dict[str, Any], paths: tuple[Path, ...], ids: Any, generated: Any, reading: Any
) -> list[Any]:
    from metalearner.experience import sources

    given = {name: value for name, value in about.items() if value}
    if not paths and (reading or (not ids and given.keys() - {"task"})):
        raise ValueError("The options that describe a table need a file. Give one.")
    given["tell"] = cache(say)  # each table is read twice, first to check it
    readers: list[Any] = []
    for path in paths:
        if path.is_dir():
            readers += sources.folder_sources(path, **given, **reading).readers
        elif path.exists():
            readers.append(partial(sources.file_source, path, **given, **reading))
        else:
            raise ValueError(f"There is no file or folder {path}.")
    readers += [partial(sources.openml_source, data_id, **given) for data_id in ids or ()]
    for task in [about["task"]] if about["task"] else TASKS:
        readers += [lambda s=one: s for one in sources.generated_sources(task, generated or 0)]
    return readers


def _summary_text(kept: Any) -> str:
    from metalearner.experience.database import FAILED
    from metalearner.studies.text import table_text

    if (summary := kept.summary()).empty:
        return f"{kept.folder} holds no runs."
    lines = [f"{kept.folder} holds:", table_text(summary.reset_index(), 1)]
    if summary["failed"].any():
        frame = kept.to_frame()
        failed = frame[frame["status"].str.startswith(FAILED)].drop_duplicates("learner")
        for run in failed.head(FAILURES_SHOWN).itertuples():
            lines.append(f"{run.learner}, on {run.size} rows of {run.environment}, {run.status}")
        lines.append("--out lists every failure, and --retry-failed runs them again.")
    return "\n".join(lines)
