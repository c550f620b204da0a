"""Fit each learner's `Cost` rates to recorded times, and to generated tables of extreme shapes."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from sklearn.datasets import make_classification, make_friedman1

from environments import Environment
from metalearner import Experience, Source
from toolbox import registry
from toolbox.costs import work
from toolbox.folds import DEFAULT_FOLDS, FEW_ROWS
from toolbox.problem import Shape

# Rows, columns and classes (0 for regression), beyond what a corpus of small tables holds.
SHAPES = [(60_000, 12, 0), (30_000, 30, 2), (20_000, 20, 5), (2_000, 1_500, 0), (1_500, 1_000, 3)]


def generated(rows: int, columns: int, classes: int) -> Source:
    if classes:
        X, y = make_classification(
            2 * rows, columns, n_informative=10, n_classes=classes, random_state=0
        )
    else:
        X, y = make_friedman1(2 * rows, columns, noise=1.0, random_state=0)
    environment = Environment(X, y, name=f"{rows}x{columns}x{classes}")
    return Source(environment, "classification" if classes else "regression")


def shape_of(run) -> Shape:
    folds = DEFAULT_FOLDS * (2 if run.rows < FEW_ROWS else 1)
    return Shape(run.rows, run.features, run.design_width, max(1, run.classes), folds)


def fit_rates(amounts: pd.DataFrame, seconds: np.ndarray) -> pd.Series:
    """Non-negative rates that minimise relative error, with slow runs counting for more."""
    scale = seconds**-0.6
    return pd.Series(nnls(amounts.mul(scale, axis=0), seconds * scale)[0], amounts.columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="+")
    parser.add_argument("--keep", type=Path, default=Path("results"), help="holds `experience`")
    options = parser.parse_args()
    extreme = Experience(options.keep / "extreme")
    for shape in SHAPES:
        source, rows = generated(*shape), shape[0]
        if able := [n for n in options.learners if source.task in registry.entry(n).estimators]:
            extreme.record([source], learners=able, sizes=[rows], max_rows=rows, max_seconds=300)
    both = (extreme, Experience(options.keep / "experience"))
    runs = pd.concat([one.to_frame(meta_features=True) for one in both])
    for name in options.learners:
        timed = runs[(runs.learner == name) & (runs.status == "ok") & (runs.task != "comparison")]
        amounts = pd.DataFrame([work(shape_of(run)) for run in timed.itertuples()])
        amounts, seconds = amounts[list(registry.entry(name).cost.rates)], timed.seconds.to_numpy()
        rates = fit_rates(amounts, seconds)
        low, high = np.quantile(seconds / (amounts @ rates), [0.05, 0.95])
        arguments = ", ".join(f"{kind}={rate:.2g}" for kind, rate in rates.items())
        print(f"{name}: Cost({arguments})  # 90% take {low:.1f} to {high:.1f} times this")


if __name__ == "__main__":
    main()
