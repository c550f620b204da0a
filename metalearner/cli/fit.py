"""The `fit` command."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from metalearner.cli.exports import FORMS, PAGES, export_options, export_rule, write_page
from metalearner.cli.options import INPUT, LEVEL, OUTPUT, Share, learners_option
from metalearner.cli.outputs import check_outputs
from metalearner.cli.reading import read_aloud, reading_options
from metalearner.cli.terminal import asides, harmless, json_option, print_json, say

ROLES = ("targets", "drop", "keep", "categorical", "weights", "groups", "time")


def _model_file(context: click.Context, parameter: click.Parameter, path: Path | None) -> Any:
    """A name like a table's or a rule's shows another intent, and may be a file worth keeping."""
    if path and path.suffix.lower() in (*FORMS, *PAGES, ".xls", ".xlsm"):
        raise click.BadParameter(f"It names the model's file, such as {path.stem}.model.")
    if path and path.exists() and not path.is_file():
        raise click.BadParameter(f"{path} is not an ordinary file.")
    return path


def _check_no_other_file(path: Path | None) -> None:
    """A model has no ending of its own, so a slip could name any document."""
    if path and path.suffix.lower() != ".model" and path.is_file() and path.stat().st_size:
        from metalearner.saving import ModelFileError, describe_saved

        try:
            describe_saved(path)
        except ModelFileError:
            raise ValueError(
                f"--out {path} holds no model, and would be lost. Name another file."
            ) from None


def _costs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> Any:
    costs = {}
    for text in given:
        label, _, cost = text.rpartition("=")
        if not label:
            raise click.BadParameter("Give a class and the cost of missing it, as in ill=5.")
        costs[label] = click.FloatRange(0, min_open=True)(cost, parameter, context)
    return costs or None


@click.command()
@click.argument("file", type=INPUT)
@click.option(
    "--target",
    "targets",
    required=True,
    multiple=True,
    metavar="COLUMN",
    help="The column to predict. Repeat it for several yes/no labels.",
)
@click.option("--out", type=OUTPUT, callback=_model_file, help="Save the model in this file.")
@export_options
@click.option(
    "--task",
    type=click.Choice(["classification", "regression", "comparison"]),
    help="Guessed from the target unless given.",
)
@click.option("--positive-class", metavar="LABEL", help="Of two classes, the one of interest.")
@click.option("--drop", multiple=True, metavar="COLUMN", help="Leave it out. May be repeated.")
@click.option(
    "--keep",
    multiple=True,
    metavar="COLUMN",
    help="Use it, though it numbers the rows or repeats the target.",
)
@click.option("--categorical", multiple=True, metavar="COLUMN", help="Its numbers are codes.")
@click.option("--groups", metavar="COLUMN", help="Rows that share its value are held out together.")
@click.option("--time", metavar="COLUMN", help="Validate on rows that are later in this column.")
@click.option("--weights", metavar="COLUMN", help="How much each row counts.")
@click.option(
    "--strategy",
    type=click.Choice(["combine", "select", "frugal"]),
    help="Blend the learners (the default), keep the best, or keep the simplest good rule.",
)
@click.option(
    "--tolerance", type=Share(0, 1), help="The extra loss that a rule may have. 5% if unset."
)
@click.option(
    "--effort", type=click.Choice(["instant", "default", "thorough"]), help="How many learners run."
)
@click.option("--scoring", metavar="NAME", help="A scikit-learn scorer, such as roc_auc.")
@click.option("--min-sensitivity", type=LEVEL, help="Find at least this share of positive rows.")
@click.option(
    "--error-costs",
    multiple=True,
    callback=_costs,
    metavar="CLASS=COST",
    help="What missing this class costs; others cost 1. May be repeated.",
)
@click.option(
    "--time-limit",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="For the fit itself, without reading and saving.",
)
@learners_option(help="Only these learners or families.")
@click.option(
    "--keep-rows/--no-keep-rows",
    default=True,
    help="Whether to allow learners that keep training rows in the model.",
)
@click.option(
    "--rules",
    type=INPUT,
    help="A text file with a rule on each line, such as: age < 18 -> not approved @hard",
)
@click.option("--policy", type=INPUT, help="A policy of your own, as tune writes it.")
@click.option(
    "--seed",
    "random_state",
    type=click.IntRange(0, 2**32 - 1),
    metavar="N",
    help="Fixes the folds and the learners. 0 if unset.",
)
@click.option(
    "--jobs", "n_jobs", type=click.IntRange(-1), metavar="N", help="Threads; all if unset."
)
@click.option("--details", is_flag=True, help="Also every learner, the rule and column importance.")
@json_option
@reading_options
def fit(
    file: Path,
    out: Path | None,
    report: Path | None,
    export: tuple[Path, ...],
    sql_table: str,
    details: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Fit a model to a table, and say how well it should do.

    FILE is CSV, TSV, Excel or Parquet. Nothing is saved without --out.
    """
    inputs = [file, options["rules"], options["policy"]]
    check_outputs(inputs, out=out, report=report, export=export)
    _check_no_other_file(out)
    if export and (options["task"] == "comparison" or len(options["targets"]) > 1):
        raise ValueError("--export is for one target's classification or regression.")

    from metalearner.cli import summary
    from metalearner.cli.stored import store

    with asides(as_json):
        model, read, roles = _fit(file, needs_rule=bool(export), **options)
    try:  # a file that cannot be written must not cost the result, nor a closed pipe the files
        saved = store(model, out, file, read, roles) if out else None
        write_page(model, report, roles.targets)
        export_rule(model, export, sql_table)
    finally:
        if not as_json:
            say("\n" + (summary.full_text if details else summary.short_text)(model))
    if as_json:
        about = {"targets": roles.targets, "notes": [*read.notes, *(saved.notes if saved else [])]}
        print_json(about | summary.as_data(model, details=details))


def _fit(
    file: Path, task: str | None, reading: dict[str, Any], needs_rule: bool, **options: Any
) -> tuple[Any, Any, Any]:
    from metalearner import Policy
    from metalearner.cli.progress import PrintProgress
    from metalearner.cli.training import Roles, check_some_rule, prepared, read_rules
    from toolbox.syntax import PlacedError

    given, rules = {role: options.pop(role) for role in ROLES}, options["rules"]
    try:
        options["rules"] = rules and read_rules(rules)
        options["policy"] = options["policy"] and Policy.load(options["policy"])
        read = read_aloud(file, categorical=_as_text(given), **reading)
        roles = Roles.among(read.table, **given)
        model, (X, y), extras, notes = prepared(read, roles, task, options)
        read = replace(read, notes=[*read.notes, *notes])
        if needs_rule:
            check_some_rule(model)
        return model.set_callbacks(PrintProgress()).fit(X, y, **extras), read, roles
    except PlacedError as error:  # its mark needs its line breaks
        raise click.ClickException(harmless(f"{rules.name}: {error}")) from None


def _as_text(given: dict[str, Any]) -> list[str]:
    """Columns that keep their spelling: groups are names, and a dropped one may hold anything."""
    from environments.names import matches

    measured = [name for name in (given["time"], given["weights"]) if name]
    named = [*given["categorical"], *given["drop"], *filter(None, [given["groups"]])]
    return [name for name in named if not matches(name, measured)]
