"""The `study` command."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from metalearner.cli.errors import one_line_errors
from metalearner.cli.options import OUTPUT, learners_option, listed
from metalearner.cli.outputs import check_outputs, plot_option, table_file, write_table
from metalearner.cli.reading import reading_options
from metalearner.cli.runs import TASK, resumable, run_options

# The function that runs each kind of study, and the one that words its result.
KINDS = {
    "curves": ("curves:learning_curves", "text:curves_text"),
    "ranks": ("curves:rank_learners", "text:ranking_text"),
    "bias-variance": ("decomposition:bias_variance", "text:decomposition_text"),
    "compression": ("compression:compression_curves", "text:curves_text"),
}


def _numbers(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> Any:
    parts = listed(context, parameter, given)
    return parts and [click.FLOAT(part, parameter, context) for part in parts]


@click.command()
@click.argument("kind", type=click.Choice(list(KINDS)))
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--target", metavar="COLUMN", help="A file's criterion, if not 'criterion'.")
@click.option("--objects", metavar="COLUMN", help="A file's names of objects, if not 'name'.")
@click.option("--categorical", multiple=True, metavar="COLUMN", help="Its numbers are codes.")
@click.option("--binary", is_flag=True, help="Split each numeric cue at its median.")
@click.option("--task", type=TASK)
@learners_option(help="Names or families from the registry, or adaptive.")
@click.option(
    "--sizes",
    multiple=True,
    callback=_numbers,
    metavar="5,10,0.5",
    help="Numbers of training objects, or shares below 1.",
)
@click.option("--scoring", metavar="NAME", help="A scikit-learn scorer, such as roc_auc.")
@click.option(
    "--out",
    type=OUTPUT,
    callback=table_file,
    help="Write the results to this CSV, Excel or Parquet file.",
)
@plot_option
@run_options
@reading_options
def study(
    kind: str, sources: tuple[str, ...], out: Path | None, plot: Path | None, **options: Any
) -> None:
    """Compare learners on the same random partitions of some environments.

    A SOURCE is a file, a folder of them, or a name that `environments` lists. Without any, the
    whole catalogue is studied. If a run is stopped, the same command resumes it.
    """
    if options["scoring"] and kind not in ("curves", "ranks"):
        raise click.UsageError(f"{kind} has a measure of its own, and takes no --scoring.")
    with one_line_errors():
        inputs = [Path(source) for source in sources if Path(source).exists()]
        check_outputs(inputs, out=out, plot=plot, store=options["store"])
        with resumable(options.pop("store")) as store:
            result = _study(kind, sources, store=store, **options)
            if out:
                write_table(result.frame, out)
            if plot:
                result.plot(plot)
                click.echo(f"Wrote {plot}.", err=True)


def _study(
    kind: str,
    sources: tuple[str, ...],
    task: str | None,
    **options: Any,
) -> Any:
    from metalearner.cli.sources import Reading, from_catalogue
    from metalearner.studies.design import choose_task
    from metalearner.tuning.unseen import held_out_text

    names = ["target", "objects", "categorical", "binary", "download", "reading"]
    reading = Reading(*map(options.pop, names))
    learners = options["learners"]
    found = reading.all(sources) if sources else from_catalogue(task, learners, reading)
    if task is None:
        # Someone who names a target most likely wants it predicted.
        predicts = (reading.target or options["scoring"]) and kind != "compression"
        task = choose_task(found, learners, "regression" if predicts else "comparison")
        click.echo(f"Task: {task}. --task overrides this.")
    reading.describe(found, task)
    if "adaptive" in (learners or ()) and (held_out := held_out_text(task, found)):
        click.echo(held_out)
    run, text = (resolve_name(f"metalearner.studies.{name}") for name in KINDS[kind])
    given = {name: value for name, value in options.items() if value is not None}
    result = run(found, task=task, **given)
    click.echo("\n" + text(result))
    return result
