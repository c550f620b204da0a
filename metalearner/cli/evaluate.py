"""The `evaluate` command."""

from pathlib import Path
from typing import Any

import click

from metalearner.cli.options import INPUT, LEVEL, trust_option
from metalearner.cli.reading import reading_options
from metalearner.cli.terminal import asides, json_option, print_json, say


@click.command()
@click.argument("model_file", type=INPUT, metavar="MODEL")
@click.argument("file", type=INPUT)
@click.option("--target", metavar="COLUMN", help="The true values, if not named as at fit.")
@click.option("--weights", metavar="COLUMN", help="How much each row counts, if not as at fit.")
@click.option("--groups", metavar="COLUMN", help="Which rows belong together, if not as at fit.")
@click.option(
    "--coverage",
    type=LEVEL,
    default=0.9,
    help="Check intervals or sets of this level. 90% if unset.",
)
@trust_option
@json_option
@reading_options
def evaluate(
    model_file: Path, file: Path, trust: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Score a saved model on new rows whose target is known.

    On the rows that it learned from, a model looks better than it is.
    """
    from metalearner.cli.scores import scored
    from metalearner.cli.stored import Stored

    with asides(as_json):
        text, data = scored(Stored.at(model_file, trust), file, **options)
    if as_json:
        print_json(data)
    else:
        say(f"\n{text}")
