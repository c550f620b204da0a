"""The `show` command."""

from pathlib import Path

import click

from metalearner.cli.errors import in_shell_words
from metalearner.cli.exports import export_options, export_rule, write_page
from metalearner.cli.options import INPUT, trust_option
from metalearner.cli.outputs import check_outputs
from metalearner.cli.terminal import json_option, print_json, say


@click.command()
@click.argument("model_file", type=INPUT, metavar="MODEL")
@export_options
@click.option("--label", metavar="NAME", help="Of a model with several labels, only this one.")
@trust_option
@json_option
def show(
    model_file: Path,
    report: Path | None,
    export: tuple[Path, ...],
    sql_table: str,
    label: str | None,
    trust: tuple[str, ...],
    as_json: bool,
) -> None:
    """Explain a saved model, or write its report or its simple rule."""
    check_outputs([model_file], report=report, export=export)

    from environments.names import find
    from metalearner.cli import summary
    from metalearner.cli.stored import Stored

    stored = Stored.at(model_file, trust)
    stored.check_adaptive("show")
    model, targets = stored.model, stored.record.get("targets")
    if label is not None:
        if not (blends := getattr(model, "by_label_", None)):
            raise ValueError("--label is for a model of several labels. Leave it out.")
        targets = [find("label", label, blends)]
        model = blends[targets[0]]
    write_page(model, report, targets)
    export_rule(model, export, sql_table)
    notes = list(map(in_shell_words, stored.saved.notes))
    if as_json:
        about = {"targets": targets, "notes": notes, "versions": stored.saved.versions}
        print_json(about | summary.as_data(model, details=True))
    elif not (report or export):
        head = [f"A model of {', '.join(targets)}."] if targets else []
        say("\n".join([*head, *notes, summary.full_text(model)]))
