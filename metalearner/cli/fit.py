"""The `fit` command."""

import warnings
from pathlib import Path
from typing import Any

import click

from metalearner.cli.errors import one_line_errors
from metalearner.cli.reading import column_named, read_aloud, reading_options


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--target",
    "targets",
    required=True,
    multiple=True,
    metavar="COLUMN",
    help="The column to predict. Repeat it for several yes/no labels.",
)
@click.option(
    "--rules",
    "rules_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A text file with a rule on each line, such as: age < 18 -> not approved @hard",
)
@click.option(
    "--task",
    type=click.Choice(["classification", "regression"]),
    help="Guessed from the target unless given.",
)
@click.option("--positive-class", metavar="LABEL", help="Of two classes, the one of interest.")
@click.option("--categorical", multiple=True, metavar="COLUMN", help="Its numbers are codes.")
@click.option("--strategy", type=click.Choice(["combine", "select"]), default="combine")
@click.option("--effort", type=click.Choice(["instant", "default", "thorough"]), default="default")
@click.option("--scoring", metavar="NAME", help="A scikit-learn scorer, such as roc_auc.")
@click.option("--time-limit", type=click.FloatRange(0, min_open=True), metavar="SECONDS")
@click.option("--seed", "random_state", type=click.IntRange(0, 2**32 - 1), default=0)
@reading_options
def fit(file: Path, **options: Any) -> None:
    """Fit a model to FILE (CSV, TSV, Excel or Parquet) and show how each learner did."""
    from toolbox.syntax import PlacedError

    with one_line_errors(), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
        try:
            _fit(file, **options)
        except PlacedError as error:  # its mark needs its line breaks
            raise click.ClickException(f"{options['rules_file'].name}: {error}") from None


def _fit(
    file: Path,
    targets: tuple[str, ...],
    rules_file: Path | None,
    task: str | None,
    positive_class: str | None,
    categorical: tuple[str, ...],
    reading: dict[str, Any],
    **options: Any,
) -> None:
    from metalearner.cli.progress import PrintProgress
    from metalearner.report.text import explanation

    options["rules"] = rules_file and _read_rules(rules_file)
    table = read_aloud(file, categorical=categorical, **reading).table
    columns = list(dict.fromkeys(column_named(target, table) for target in targets))
    coded = [column_named(name, table) for name in categorical]
    options["categorical"] = [column for column in coded if column not in columns]
    task = task or ("classification" if set(columns) <= set(coded) else None)
    choose = _one_target if len(columns) == 1 else _several_labels
    model, X, y = choose(table, columns, task, positive_class, options)
    click.echo("\n" + explanation(model.set_callbacks(PrintProgress()).fit(X, y)))


def _read_rules(path: Path) -> str:
    from toolbox.rules import parse_rules

    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    if not parse_rules(text):
        raise ValueError(f"{path.name} holds no rule. Write one on each line.")
    return text


def _several_labels(
    table: Any, columns: list[Any], task: str | None, positive_class: str | None, options: Any
) -> tuple[Any, Any, Any]:
    from metalearner import AdaptiveClassifier

    if task == "regression" or positive_class is not None:
        raise ValueError(
            "Several targets are yes/no labels: leave out --task regression and --positive-class."
        )
    click.echo(f"Task: classification of {len(columns)} labels.")
    if gaps := int(table[columns].isna().sum().sum()):
        click.echo(f"{gaps:,} of their cells are empty, and count as unknown.")
    return AdaptiveClassifier(**options), table.drop(columns=columns), table[columns]


def _one_target(
    table: Any, columns: list[Any], task: str | None, positive_class: str | None, options: Any
) -> tuple[Any, Any, Any]:
    from metalearner import AdaptiveClassifier, AdaptiveRegressor
    from toolbox.targets import infer_task

    X, y = _split_off(table, columns[0])
    if task is None:
        task, reason = infer_task(y)
        click.echo(f"Task: {task} of {y.name}, because {reason}. --task overrides this.")
    else:
        click.echo(f"Task: {task} of {y.name}.")
    if task == "classification":
        y, positive = _as_labels(y, positive_class)
        model: Any = AdaptiveClassifier(positive_class=positive, **options)
    elif positive_class is not None:
        raise ValueError("--positive-class needs --task classification.")
    else:
        model = AdaptiveRegressor(**options)
    return model, X, y


def _split_off(table: Any, column: Any) -> tuple[Any, Any]:
    """The other columns and the target, in the rows that have a target."""
    known = ~(table[column].isna() | table[column].isin([float("inf"), -float("inf")]))
    if not known.any():
        raise ValueError(f"Column {column!r} has no values to learn from.")
    if not known.all():
        click.echo(f"Left out {(~known).sum():,} rows where {column} is missing or infinite.")
    return table[known].drop(columns=column), table[column][known]


def _as_labels(y: Any, positive: str | None) -> tuple[Any, Any]:
    """The classes, and the one that `positive` spells. A gap has made floats of whole numbers."""
    import pandas as pd

    from toolbox.encoding.categories import spell

    y = y.convert_dtypes()
    if y.dtype.kind not in "biu":
        codes, spellings = spell(y.to_numpy())
        y = pd.Series([spellings[code] for code in codes], name=y.name)
    labels = y.unique().tolist()
    alike = [label for label in labels if str(label).casefold() == str(positive).casefold()]
    return y, alike[0] if positive is not None and len(alike) == 1 else positive
