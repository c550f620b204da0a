"""The coverage of 90% intervals and sets, and what trust costs, with default settings."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.tables import load, manifest
from metalearner import AdaptiveClassifier, AdaptiveRegressor
from metalearner.trust.giveaway import giveaways
from metalearner.trust.record import Trust
from toolbox.problem import prepare


def seconds(job: Callable[..., Any], *arguments: Any) -> float:
    started = time.process_time()
    job(*arguments)
    return time.process_time() - started


def measure(folder: Path, name: str, noise: bool) -> dict[str, Any]:
    split, rng = load(folder, name), np.random.default_rng(0)
    X, test_X = split.X.copy(), split.test_X.copy()
    if noise:
        X["noise"], test_X["noise"] = rng.normal(size=len(X)), rng.normal(size=len(test_X))
    model = (AdaptiveRegressor if split.task == "regression" else AdaptiveClassifier)(n_jobs=1)
    with patch.object(Trust, "of", wraps=Trust.of) as summarise:
        fit = seconds(model.fit, X, split.y)
    y = split.test_y
    if split.task == "regression":
        low, high = model.predict_interval(test_X).T
        inside = (low <= y) & (y <= high)
    else:
        inside = (model.predict_set(test_X) & (model.classes_ == y[:, None])).any(axis=1)
    shares = {}
    return {
        "task": split.task,
        "coverage": inside.mean(),
        "share of fit": seconds(Trust.of, *summarise.call_args.args) / fit,
        "importance s": seconds(lambda: shares.update(model.importance()["share"])),
        "one row s": seconds(model.explain, test_X[:1]),
        "noise share": shares.get("noise", np.nan),
    }


def alarms(folder: Path, name: str) -> dict[str, bool]:
    """Whether a giveaway is reported on the table as it is, and with a copy of its target."""
    split = load(folder, name)
    leaky = split.X.copy().assign(leak=np.cbrt(split.y))
    found = (giveaways(prepare(X, split.y, split.task)) for X in (split.X, leaky))
    return {"as it is": bool(next(found)), "with a leak": "leak" in next(found)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--giveaways", action="store_true", help="count alarms; fits nothing")
    parser.add_argument("--noise", action="store_true", help="add a column of noise to each table")
    parser.add_argument("--every", type=int, default=1, help="take every n-th table")
    args = parser.parse_args()
    names = manifest(args.folder).index[:: args.every]
    job = alarms if args.giveaways else partial(measure, noise=args.noise)
    results = pd.DataFrame([job(args.folder, name) for name in names], names)
    if args.giveaways:
        print(f"Alarms on {len(results)} tables:\n{results.sum().to_string()}")
        return
    print(results.round(3).to_string())
    print(results.drop(columns="task").agg(["mean", "median", "min", "max"]).round(3).to_string())
    print(results.groupby("task")["coverage"].mean().round(3).to_string())


if __name__ == "__main__":
    main()
