"""The two tables of a selection problem, checked and made complete."""

from typing import Any

import numpy as np
import pandas as pd

from toolbox.arrays import Floats, Integers


def as_table(values: Any, what: str) -> pd.DataFrame:
    """A frame of floats with a row for each task."""
    if np.ndim(values) != 2:
        raise ValueError(f"The {what} must be a table with a row for each task.")
    if not isinstance(values, pd.DataFrame):
        values = pd.DataFrame(np.asarray(values), columns=getattr(values, "columns", None))
    if values.columns.has_duplicates:
        twice = values.columns[values.columns.duplicated()][0]
        raise ValueError(f"The {what} have two columns called {twice!r}. Rename one.")
    if (values.dtypes == np.float64).all():
        return values
    numbers = values.copy()
    for name, column in values.items():
        try:
            numbers[name] = column.astype("Float64").astype(float)
        except (TypeError, ValueError):
            raise ValueError(
                f"Column {name!r} of the {what} is not numeric. Encode it or leave it out."
            ) from None
    return numbers


def as_losses(losses: Any) -> pd.DataFrame:
    """A table of losses, in which NaN is a learner that was not run."""
    table = as_table(losses, "losses")
    if (endless := np.isinf(table).any()).any():
        raise ValueError(
            f"Learner {endless.idxmax()!r} has an infinite loss. Charge a failed run a finite "
            "penalty, or write NaN for a learner that was not run."
        )
    if not table.notna().any(axis=None):
        raise ValueError("The losses are empty: at least one learner must have run on one task.")
    return table


def for_learners(values: Any, learners: list[Any], what: str) -> pd.DataFrame:
    """A table with a column for each of `learners`. An array has them in that order."""
    table = as_table(values, what)
    if not hasattr(values, "columns") and table.shape[1] == len(learners):
        table.columns = learners
    if absent := [name for name in learners if name not in table]:
        raise ValueError(f"The {what} have no column for the learner {absent[0]!r}.")
    return table


def aligned(table: Any, losses: Any, what: str) -> pd.DataFrame:
    """`table` in the order of the tasks in `losses`: by label if both are frames."""
    labelled = isinstance(table, pd.DataFrame) and isinstance(losses, pd.DataFrame)
    table = as_table(table, what)
    if len(table) != len(losses):
        raise ValueError(f"There are {what} for {len(table)} tasks and losses for {len(losses)}.")
    if not labelled or table.index.equals(losses.index):
        return table
    if table.index.is_unique and losses.index.is_unique and losses.index.isin(table.index).all():
        return table.loc[losses.index]
    raise ValueError(f"The {what} and the losses name different tasks. Give them the same index.")


def completed(losses: Floats) -> Floats:
    """Fill the gaps with the least-squares fit of loss = task effect + learner effect.

    Plain column means would favour a learner that was run only on easy tasks.
    Every row and column needs one loss.
    """
    run = ~np.isnan(losses)
    if run.all():
        return losses
    centred = np.nan_to_num(losses - np.nanmean(losses, axis=1, keepdims=True))
    # The normal equations, with the task effects eliminated.
    meetings = np.diag(run.sum(axis=0)) - run.T @ (run / run.sum(axis=1, keepdims=True))
    learner = np.linalg.lstsq(meetings, centred.sum(axis=0), rcond=1e-10)[0]
    task = np.nanmean(losses - learner, axis=1, keepdims=True)
    return np.where(run, losses, task + learner)


def regrets(losses: Floats) -> Floats:
    """Each loss less the lowest on its task."""
    return losses - np.fmin.reduce(losses, axis=1, keepdims=True)


def softened(losses: Floats, power: float) -> Floats:
    """Regrets to a power, about each task's mean. A low power keeps disasters from dominating."""
    soft = regrets(losses) ** power
    return soft - soft.mean(axis=1, keepdims=True)


def paid(losses: Floats, chosen: Integers) -> Floats:
    """The lowest loss in each row's chosen columns, or the row's highest if none of them ran."""
    best = np.fmin.reduce(np.take_along_axis(losses, chosen, axis=1), axis=1)
    return np.fmin(best, np.fmax.reduce(losses, axis=1))


def per_task(labels: Any, losses: Any, what: str) -> Integers:
    """Codes from 0 for one label a task: a Series is matched to a frame by its index."""
    if np.ndim(labels) != 1:
        raise ValueError(f"The {what} must give one label for each task.")
    codes = pd.factorize(pd.Series(labels), sort=True)[0]
    if (codes < 0).any():
        raise ValueError(f"Some of the {what} are missing. Give every task one.")
    column = pd.DataFrame(codes, labels.index) if isinstance(labels, pd.Series) else codes[:, None]
    return aligned(column, losses, what).to_numpy(int)[:, 0]


def quantiles(features: Floats, training: Floats) -> Floats:
    """Where each value falls in its column of `training`, from 0 to 1. A gap is the median.

    Meta-features span many orders of magnitude, and ranks put them all on one scale.
    """
    places = np.full(features.shape, 0.5)
    for place, values, known in zip(places.T, features.T, training.T, strict=True):
        levels, counts = np.unique(known[np.isfinite(known)], return_counts=True)
        if len(levels) > 1:
            given = ~np.isnan(values)
            middles = (counts.cumsum() - counts / 2) / counts.sum()
            place[given] = np.interp(values[given], levels, middles)
    return places
