"""The columns that are not learned from: targets, weights, groups and time."""

from typing import Any

import numpy as np
import pandas as pd

from environments import FileTable
from metalearner.cli.terminal import say
from toolbox.arrays import Integers
from toolbox.folds import DEFAULT_FOLDS, Split
from toolbox.targets import read_quantities


def labelled_rows(file: FileTable, targets: list[Any]) -> pd.DataFrame:
    """The rows that have a target, by their number in the file."""
    table = file.table.set_axis(file.rows)
    cells, named = table[targets], " or ".join(map(str, targets))
    known = ~(cells.isna() | cells.isin([np.inf, -np.inf])).all(axis=1)
    if not known.any():
        raise ValueError(f"Column {named!r} has no values.")
    if len(targets) > 1:  # rules can still learn from a row without labels
        return table
    if gaps := int((~known).sum()):
        say(f"Left out {gaps:,} row{'s' * (gaps > 1)} where {named} is missing or infinite.")
    return table[known]


def _filled(table: pd.DataFrame, column: Any, option: str) -> pd.Series:
    _refuse(table[column].isna(), column, option, "empty")
    return table[column]


def _refuse(faulty: pd.Series, column: Any, option: str, fault: str) -> None:
    if count := int(faulty.sum()):
        more = f" and {count - 1:,} more" * (count > 1)
        raise ValueError(
            f"{option} needs a value in every row, but {column!r} is {fault} in row "
            f"{faulty.idxmax()}{more}. Correct or remove such rows."
        )


def weights_and_groups(table: pd.DataFrame, weights: Any, groups: Any) -> dict[str, Any]:
    """The arguments that `fit` and `evaluate` take, from the columns with these names."""
    found = {}
    if weights is not None:
        cells = _filled(table, weights, "--weights")
        values = read_quantities(cells, len(cells), f"The --weights column {weights!r}")
        _refuse(pd.Series(values < 0, table.index), weights, "--weights", "negative")
        found["sample_weight"] = values
        say(f"Rows are weighted by {weights}.")
    if groups is not None:
        found["groups"], values = pd.factorize(_filled(table, groups, "--groups"))
        say(f"Rows with the same {groups} count as one of {len(values):,} groups.")
    return found


def splits_by_time(table: pd.DataFrame, column: Any, groups: Integers | None) -> list[Split]:
    times = _filled(table, column, "--time")
    if times.dtype.kind not in "iufMm" and pd.api.types.infer_dtype(times) != "date":
        raise ValueError(
            f"--time needs dates or numbers, but {column!r} holds text such as {times.iloc[0]!r}."
        )
    if not (splits := later_splits(times.rank().to_numpy(float), groups)):
        raise ValueError(
            f"--time needs earlier and later rows, but {column!r} never changes."
            if times.nunique() == 1
            else "No group ends before a later one's rows. Leave out --groups or --time."
        )
    say(f"Each fold is validated on rows with a later {column} than it learned from.")
    return splits


def later_splits(ranks: Any, groups: Integers | None) -> list[Split]:
    """Periods of about equal size, each held out from the earlier ones. Equal times stay together.

    A group that reaches into the held-out period is not learned from.

    >>> [(a.tolist(), b.tolist()) for a, b in later_splits(np.array([4, 1.5, 1.5, 3]), None)]
    [([1, 2], [3]), ([1, 2, 3], [0])]
    """
    periods = (ranks - 1) * (DEFAULT_FOLDS + 1) // len(ranks)
    splits: list[Split] = []
    for period in np.unique(periods):
        train, test = periods < period, periods == period
        if groups is not None:
            train &= ~np.isin(groups, groups[test])
        if train.any():
            splits.append((np.flatnonzero(train), np.flatnonzero(test)))
    return splits
