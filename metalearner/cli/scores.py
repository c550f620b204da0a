"""What `evaluate` finds for each kind of model, as text and as data."""

from pathlib import Path
from typing import Any

import pandas as pd

from environments import FileTable
from environments.names import matches
from metalearner.cli.new_cells import spelled_as
from metalearner.cli.reading import column_named
from metalearner.cli.roles import labelled_rows, weights_and_groups
from metalearner.cli.stored import Stored, digest
from metalearner.cli.terminal import say
from metalearner.report.text import aligned, number
from metalearner.trust.evaluation import evaluate
from toolbox.labels import share_all_right

Found = tuple[str, dict[str, Any]]
FLATTERED = "The model learned from this very file, so it will do worse on new rows than here."


def scored(
    stored: Stored,
    path: Path,
    target: str | None,
    coverage: float,
    reading: dict[str, Any],
    **roles: str | None,
) -> Found:
    stored.check_adaptive("evaluate")
    model, labels = stored.model, getattr(stored.model, "labels_", None)
    if labels and target:
        raise ValueError("Several labels keep the names that they had at fit. Leave out --target.")
    if not (targets := labels or ([target] if target else stored.record.get("targets"))):
        raise ValueError("The model's file does not name its target. Give --target.")
    file, X = stored.read(path, reading, more=_meanings(stored, targets, roles))
    targets = [column_named(name, file.table) for name in targets]
    if taken := [name for name in targets if name in X and X[name].notna().any()]:
        raise ValueError(f"The model predicts from {taken[0]!r}. Give another --target.")
    table = labelled_rows(file, targets)
    columns = {role: _column(stored, file, role, name) for role, name in roles.items()}
    X, extras = X.loc[table.index], weights_and_groups(table, **columns)
    if labels:
        text, data = _of_labels(model, X, table[targets], extras.get("sample_weight"))
    elif model.task == "comparison":
        text, data = _of_pairs(model, X, table[targets[0]], extras.get("sample_weight"))
    else:
        y, respelled = spelled_as(table[targets[0]], getattr(model, "classes_", ()))
        for note in respelled:
            say(f"  In {y.name}: {note}.")
        result = evaluate(model, X, y, coverage=coverage, **extras)
        text, data = str(result), vars(result) | {"bins": result.bins.frame()}
    cautions = [FLATTERED] * (stored.record.get("digest") == digest(path))
    about = {"unlabelled": len(file.table) - len(table), "notes": [*file.notes, *cautions]}
    return "\n\n".join([text, *cautions]), data | about


def _meanings(stored: Stored, targets: list[str], roles: dict[str, str | None]) -> dict[str, Any]:
    """A column is read as the one that had its role at fit."""
    model, record = stored.model, stored.record
    known, at_fit = record.get("meanings", {}), record.get("targets", targets)
    usual = {"kind": "text" if model.task == "classification" else "number"}
    found = {name: known.get(old, usual) for name, old in zip(targets, at_fit, strict=True)}
    for role, kind in ("weights", "number"), ("groups", "text"):
        name = roles[role] or record.get(role)
        if name and not matches(name, [*found, *model.encoder_.summary().index]):
            found[name] = known.get(name, {"kind": kind})
    return found


def _column(stored: Stored, file: FileTable, role: str, name: str | None) -> Any:
    if name is not None:
        return column_named(name, file.table)
    if (name := stored.record.get(role)) is None or name in file.table:
        return name
    say(f"The fit took its {role} from {name}. This file lacks it, and is scored without {role}.")
    return None


def _of_pairs(model: Any, X: pd.DataFrame, y: pd.Series, weights: Any) -> Found:
    right, expected = model.score(X, y, weights), model.expected_score_
    text = (
        f"Scored on the pairs among {len(X):,} rows.\n"
        f"Share of pairs right: {number(right)} (guessing gives 0.5)\n"
        f"Expected at fit: {number(expected.value)} "
        f"({number(expected.low)} to {number(expected.high)})"
    )
    return text, {"rows": len(X), "pairs_right": right, "expected": expected}


def _of_labels(model: Any, X: pd.DataFrame, y: pd.DataFrame, weights: Any) -> Found:
    predicted = model.predict(X)
    by_label = {
        name: share_all_right(predicted[:, [at]], y[[name]], [name], weights)
        for at, name in enumerate(model.labels_)
        if y[name].notna().any()
    }
    right, rows = share_all_right(predicted, y, model.labels_, weights), y.notna().any(axis=1).sum()
    lines = [["label", "accuracy"], *([name, f"{one:.1%}"] for name, one in by_label.items())]
    text = f"Scored on {rows:,} rows, of which {right:.1%} have every known label right."
    data = {"rows": rows, "all_right": right, "accuracy": by_label}
    return f"{text}\n{aligned(lines, right=range(1, 2))}", data
