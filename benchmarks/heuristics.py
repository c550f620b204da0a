"""Time the table heuristics through `fit` and `predict`, and score them on a folder of tables."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification
from sklearn.metrics import balanced_accuracy_score

from benchmarks.tables import Split, load, loss_of, manifest
from toolbox.heuristics.elimination import EliminationClassifier
from toolbox.heuristics.fast_frugal_tree import FastFrugalTreeClassifier
from toolbox.heuristics.lexicographic import LexicographicClassifier, LexicographicRegressor
from toolbox.heuristics.mapping import MappingRegressor
from toolbox.heuristics.quickest import QuickEstRegressor
from toolbox.heuristics.tallying import TallyingClassifier, TallyingRegressor
from toolbox.heuristics.written_tree import WrittenTreeClassifier
from toolbox.problem import prepare
from toolbox.trees import CartClassifier, CartRegressor

TREES = {a: FastFrugalTreeClassifier(algorithm=a) for a in ("ifan", "dfan", "max", "zigzag")}
CLASSIFIERS = TREES | {
    "elimination": EliminationClassifier(),
    "tallying": TallyingClassifier(),
    "lexicographic": LexicographicClassifier(),
}
REGRESSORS = {"quickest": QuickEstRegressor(), "mapping": MappingRegressor()}
LOG_LOSS_OFFSET = 0.01  # so that nearly perfect fits do not differ by huge ratios
SHAPES = [(1_000, 10), (10_000, 10), (100_000, 10), (10_000, 100), (10_000, 1_000)]


def seconds(job: Callable[[], object]) -> float:
    """The median CPU time of as many runs as fit in a second."""
    times: list[float] = []
    while sum(times) < 1:
        started = time.process_time()
        job()
        times.append(time.process_time() - started)
    return float(np.median(times))


def heart(folder: Path) -> pd.DataFrame:
    """Milliseconds, on heart_train.csv and heart_test.csv."""
    X, test_X = (pd.read_csv(folder / f"heart_{part}.csv") for part in ("train", "test"))
    y, test_y = X.pop("diagnosis"), test_X.pop("diagnosis")
    written = WrittenTreeClassifier(clone(TREES["ifan"]).fit(X, y).describe())
    rows = {
        name: {
            "fit": seconds(partial(model.fit, X, y)),
            "predict": seconds(partial(model.predict, test_X)),
            "fan": seconds(partial(model.fan, test_X, test_y)),
        }
        for name, model in (TREES | {"written": written}).items()
    }
    return (1000 * pd.DataFrame(rows).T).round(1)


def growth(largest: bool) -> pd.DataFrame:
    """Seconds to fit generated tables, and the part of that which is encoding."""
    columns = {}
    for rows, width in SHAPES + [(100_000, 1_000)] * largest:
        X, y = make_classification(rows, width, n_informative=5, random_state=0)
        X, quantity = pd.DataFrame(X), y + X[:, 0]
        jobs = {"encoding": partial(prepare, X, y, "classification")} | {
            name: partial(model.fit, X, y if is_classifier(model) else quantity)
            for name, model in (CLASSIFIERS | REGRESSORS).items()
        }
        columns[f"{rows}x{width}"] = {name: seconds(job) for name, job in jobs.items()}
    return pd.DataFrame(columns).round(3)


def scores(split: Split) -> pd.DataFrame:
    if split.task == "regression":
        others = {"tallying": TallyingRegressor(), "lexicographic": LexicographicRegressor()}
        models = REGRESSORS | others | {"cart": CartRegressor()}
    else:
        models = CLASSIFIERS | {"cart": CartClassifier()}
    rows = {}
    for name, model in models.items():
        said = model.fit(split.X, split.y).predict(split.test_X)
        if split.task == "regression":
            rows[name] = {"loss": loss_of(said, split.test_y, None)}
            continue
        loss = loss_of(model.predict_proba(split.test_X), split.test_y, model.classes_)
        rows[name] = {
            "loss": loss + LOG_LOSS_OFFSET,
            "accuracy": np.mean(said == split.test_y),
            "balanced": balanced_accuracy_score(split.test_y, said),
        }
    table = pd.DataFrame(rows).T
    return table.assign(loss=np.log(table["loss"] / table["loss"]["cart"]))


def accuracy(folder: Path) -> pd.DataFrame:
    """Means over the tables, by task. The loss is relative to CART's, and its mean geometric."""
    tasks = manifest(folder)["task"]
    found = pd.concat({(task, name): scores(load(folder, name)) for name, task in tasks.items()})
    means = found.groupby(level=[0, 2], sort=False).mean()
    return means.assign(loss=np.exp(means["loss"])).round(3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heart", type=Path, help="a folder with FFTrees' heart data as CSV")
    parser.add_argument("--growth", action="store_true", help="time generated tables")
    parser.add_argument("--largest", action="store_true", help="add 100,000 x 1,000 (5 GB)")
    parser.add_argument("--tables", type=Path, help="a folder of tables to score")
    args = parser.parse_args()
    if not any(vars(args).values()):
        parser.error("choose something to measure")
    if args.heart:
        print(heart(args.heart))
    if args.growth or args.largest:
        print(growth(args.largest).to_string())
    if args.tables:
        print(accuracy(args.tables))


if __name__ == "__main__":
    main()
