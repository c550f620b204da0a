"""Measuring a prepared problem, or a raw table."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from metalearner.features import registry
from metalearner.features.sample import Formula, Sample
from toolbox.comparison.problem import prepare_pairs
from toolbox.problem import Problem, prepare
from toolbox.targets import Task, infer_task
from toolbox.workers import SingleThreadedBlas

LARGEST = 1e30  # fits in single precision


def measure(problem: Problem, names: Iterable[str] | None = None) -> pd.Series:
    """The named meta-features of a prepared problem, or all of its task's. Every one is finite.

    Only the work that they need is done, and no value depends on which others are asked for.
    """
    chosen, sample = registry.measures(problem.task, names), Sample(problem)
    with SingleThreadedBlas(), np.errstate(all="ignore"):
        values = np.array([_number(name, one.formula, sample) for name, one in chosen.items()])
    values = np.nan_to_num(values).clip(-LARGEST, LARGEST) + 0.0  # which turns -0.0 into 0.0
    return pd.Series(values, list(chosen), name="meta_features")


def _number(name: str, formula: Formula, sample: Sample) -> float:
    try:
        value = formula(sample)
    except Exception as error:
        error.add_note(f"This happened in the meta-feature {name!r}.")
        raise
    if not isinstance(value, Real | np.bool_):
        raise TypeError(f"The meta-feature {name!r} must give one number, not {type(value)}.")
    return float(value)


def meta_features(
    X: Any,
    y: Any,
    *,
    task: Task | None = None,
    measures: Iterable[str] | None = None,
    categorical: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    random_state: Any = 0,
) -> pd.Series:
    """Measure a table. `task` is guessed from `y` unless given.

    `measures` names measures or whole groups of them. The other options are those of a fit.

    >>> meta_features([[1, "a"], [2, "b"], [3, "a"], [None, "b"]], list("xxxy"))["missing_share"]
    np.float64(0.125)
    """
    task = task or infer_task(y)[0]
    names = list(registry.measures(task, measures))  # refuse a slip before reading a long table
    options = {
        "categorical": categorical,
        "sample_weight": sample_weight,
        "groups": groups,
        "random_state": random_state,
    }
    return measure(problem_for(task, X, y, **options), names)


def problem_for(task: Task, X: Any, y: Any, **options: Any) -> Problem:
    """A table checked and encoded for any of the three tasks."""
    if task == "comparison":
        return prepare_pairs(X, y, **options)
    return prepare(X, y, task, **options)
