"""The columns that `predict` adds to a table."""

from typing import Any

import numpy as np
import pandas as pd

from metalearner.cli.terminal import say
from metalearner.report.text import number
from metalearner.report.trust_text import cell_text
from metalearner.trust.contributions import MAX_ROWS, Contributions

MAX_EXPLAINED = 20_000


def results_for(model: Any, X: pd.DataFrame, coverage: float | None, reasons: int) -> pd.DataFrame:
    if (coverage or reasons) and getattr(model, "trust_", None) is None:
        raise ValueError(
            "--coverage and --reasons need an adaptive model of one target's classes or quantity."
        )
    if reasons and len(X) > MAX_EXPLAINED:
        raise ValueError(
            f"--reasons explains up to {MAX_EXPLAINED:,} rows, not {len(X):,}. Split the file."
        )
    columns = _predictions(model, X)
    if coverage:
        columns |= _ranges(model, X, coverage)
    results = pd.DataFrame(columns, X.index)
    return results.join(_reasons(model, X, reasons)) if reasons else results


def _predictions(model: Any, X: pd.DataFrame) -> dict[str, Any]:
    if hasattr(model, "compare"):
        return {"rank": model.rank(X)}
    labels, predicted = getattr(model, "labels_", None), np.asarray(model.predict(X))
    if predicted.ndim == 1:
        columns, labels = {"prediction": predicted}, getattr(model, "classes_", ())
    else:
        labels = labels or range(predicted.shape[1])
        columns = _named("prediction", labels, predicted)
    if hasattr(model, "predict_proba"):
        columns |= _named("probability", labels, model.predict_proba(X))
    return columns


def _named(stem: str, names: Any, values: Any) -> dict[str, Any]:
    return {f"{stem}_{name}": column for name, column in zip(names, values.T, strict=True)}


def _ranges(model: Any, X: pd.DataFrame, coverage: float) -> dict[str, Any]:
    if model.task == "classification":
        names = model.classes_.astype(str)
        return {
            "prediction_set": [" | ".join(names[row]) for row in model.predict_set(X, coverage)]
        }
    ends = model.predict_interval(X, coverage)
    if np.isinf(ends).any():
        say("The model learned from too few rows to bound such an interval. Lower --coverage.")
    return _named("prediction", ["low", "high"], ends)


def _reasons(model: Any, X: pd.DataFrame, count: int) -> pd.DataFrame:
    parts = []
    for start in range(0, len(X), MAX_ROWS):
        rows = X.iloc[start : start + MAX_ROWS]
        say(f"Explaining rows {start + 1:,} to {start + len(rows):,} of {len(X):,}.")
        parts += _strongest(model.contributions(rows), count, model.task == "classification")
    return pd.DataFrame(parts, X.index, [f"reason_{place + 1}" for place in range(count)])


def _strongest(found: Contributions, count: int, of_classes: bool) -> list[list[str | None]]:
    """For each row, its largest steps from a typical prediction, as in "age is 36 (+34.5%)"."""
    steps = np.column_stack([found.effects, found.by_rules])
    cells, names = found.cells.astype(object).to_numpy(), found.effects.columns
    noise = 0.0005 if of_classes else 1e-9 * np.abs(found.output).max()

    def reason(row: int, at: int) -> str | None:
        if abs(step := steps[row, at]) <= noise:
            return None
        why = f"{names[at]} is {cell_text(cells[row, at])}" if at < len(names) else "hard rules"
        return f"{why} ({f'{step:+.1%}' if of_classes else '+' * int(step > 0) + number(step)})"

    orders = np.argsort(-np.abs(steps), axis=1, kind="stable")[:, :count]
    lacking = [None] * (count - orders.shape[1])
    return [[*(reason(row, at) for at in order), *lacking] for row, order in enumerate(orders)]
