"""The files that `fit` and `show` write about a model: its simple rule, and the report."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from metalearner.cli.options import OUTPUT
from metalearner.cli.outputs import table_file, write_table, write_text
from metalearner.cli.terminal import say

FORMS = {".txt": "text", ".svg": "svg", ".py": "python", ".sql": "sql"}
FORMS |= dict.fromkeys([".csv", ".tsv", ".xlsx", ".parquet"], "table")
PAGES = (".html", ".htm")


def _rule_files(context: click.Context, parameter: click.Parameter, paths: Any) -> Any:
    for path in paths:
        if (form := FORMS.get(path.suffix.lower())) is None:
            raise click.BadParameter(f"End the name {path.name} in one of {', '.join(FORMS)}.")
        if form == "table":
            table_file(context, parameter, path)
    return paths


def _page_file(context: click.Context, parameter: click.Parameter, path: Path | None) -> Any:
    if path and path.suffix.lower() not in PAGES:
        raise click.BadParameter(f"End the name {path.name} in .html.")
    return path


OPTIONS = [
    click.option("--report", type=OUTPUT, callback=_page_file, help="Write a report as HTML."),
    click.option(
        "--export",
        type=OUTPUT,
        multiple=True,
        callback=_rule_files,
        help="Write the simple rule as .txt, .csv, .xlsx, .svg, .py or .sql. May be repeated.",
    ),
    click.option(
        "--sql-table", default="data", metavar="NAME", help="The table that exported SQL reads."
    ),
]


def export_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def write_page(model: Any, path: Path | None, targets: list[Any] | None) -> None:
    """The reading's notes quote cells, so they stay off a page that is made to be passed on."""
    if path is not None:
        from metalearner.report.page import report_html

        write_text(report_html(model, target=", ".join(map(str, targets or ())) or None), path)


def export_rule(model: Any, paths: tuple[Path, ...], sql_table: str) -> None:
    if paths and not hasattr(model, "export_rule"):
        raise ValueError("A comparison's rule cannot be exported. Leave out --export.")
    for path in paths:
        form = FORMS[path.suffix.lower()]
        written = model.export_rule(form, **({"table": sql_table} if form == "sql" else {}))
        (write_table if form == "table" else write_text)(written, path)
    if paths and not model.simplicity_.is_the_model:
        say(
            f"That is the best simple rule ({model.simplicity_.rule}), and it predicts otherwise "
            "than the model. With --strategy frugal the rule is the model.",
            err=True,
        )
