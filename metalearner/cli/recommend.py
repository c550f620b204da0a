"""The `recommend` command."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from metalearner.cli import runs
from metalearner.cli.errors import one_line_errors
from metalearner.cli.options import INPUT, learners_option
from metalearner.cli.reading import column_named, read_aloud, reading_options
from metalearner.cli.terminal import json_option, print_json, say


@click.command()
@click.argument("file", type=INPUT)
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("--task", type=runs.TASK, help="Guessed from the target unless given.")
@click.option("--categorical", multiple=True, metavar="COLUMN", help="Its numbers are codes.")
@learners_option(help="Names or families from the registry. By default, all.")
@click.option("--policy", type=INPUT, help="One that `tune` wrote, not the shipped one.")
@json_option
@reading_options
def recommend(
    file: Path, target: str, task: Any, categorical: Any, as_json: bool, **options: Any
) -> None:
    """Rank the learners for FILE by its meta-features, without fitting any."""
    import metalearner
    from metalearner.experience import table_source

    with one_line_errors():
        reading, tell = options.pop("reading"), partial(say, err=as_json)
        table = read_aloud(file, err=as_json, categorical=categorical, **reading).table
        column = column_named(target, table)
        source = table_source(
            table, column, name=file.stem, task=task, categorical=categorical, tell=tell
        )
        X, y = source.environment.cues, source.environment.criterion
        ranking = metalearner.recommend(X, y, task=source.task, **options)
    if as_json:
        found = {"task": source.task, "target": column, "learners": ranking}
        print_json(found | {"similar": ranking.attrs["similar"]})
    else:
        say(_text(ranking))


def _text(ranking: Any) -> str:
    import pandas as pd

    from metalearner.studies.text import table_text

    shown = ranking[["family"]].reset_index()
    for name in ("regret", "gain", "prior"):
        shown[f"{name} %"] = 100 * ranking[name].to_numpy()
    shown["seconds"] = ranking["seconds"].map("{:.2f}".format, "ignore").fillna("-").to_numpy()
    shown["planned"] = ["yes" if planned else "" for planned in ranking["planned"]]
    reasons = [f"  {name}: {why}" for name, why in ranking["reasons"].items() if why]
    similar = pd.DataFrame(ranking.attrs["similar"])
    paragraphs = [
        "\nExpected from the meta-features alone, best first:\n" + table_text(shown, 1),
        "regret: its loss above the best learner's. gain: the loss that it saves in a blend with\n"
        "those above. prior: its weight in a blend of all. planned: a default fit begins with it.",
        "\n".join(["What speaks for them in this table:", *reasons]) if reasons else "",
        "The most similar known environments, and the learner that did best there:\n"
        + table_text(similar, 2),
    ]
    return "\n\n".join(filter(None, paragraphs))
