"""File size, and CPU seconds to save and load, for default models of generated tables.

python -m benchmarks.saving
"""

import logging
import pickle
import tempfile
import time
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification, make_regression

from metalearner import AdaptiveClassifier, AdaptiveRegressor, load, save

SHAPES = [(100, 5), (1000, 20), (10_000, 20), (300, 500)]


def timed(job, *arguments):
    started = time.process_time()
    result = job(*arguments)
    return result, time.process_time() - started


def measure(model, path):
    _, saving = timed(save, model, path)
    _, loading = timed(load, path)
    unused = [model.learners_[name] for name in model.weights_.index[model.weights_ == 0]]
    whole = len(pickle.dumps(model))
    return {
        "MB": path.stat().st_size / 1e6,
        "pickle MB": whole / 1e6,
        "weight 0": len(pickle.dumps(unused)) / whole,
        "save": saving,
        "load": loading,
    }


def main():
    logging.disable(logging.WARNING)
    _, seconds = timed(__import__, "skops.io")
    print(f"Importing skops: {seconds:.2f} s")
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            for kind, make in [
                (AdaptiveClassifier, make_classification),
                (AdaptiveRegressor, make_regression),
            ]:
                model, fit = timed(kind(n_jobs=1).fit, *make(*shape, random_state=0))
                rows[*shape, kind.task] = {"fit": fit} | measure(model, Path(folder, "model"))
    print(pd.DataFrame(rows).T.round(2).to_string())


if __name__ == "__main__":
    main()
