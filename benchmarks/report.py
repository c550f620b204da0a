"""CPU seconds that a report adds to a fit, and its size: `python -m benchmarks.report`."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1, make_multilabel_classification

from metalearner import AdaptiveClassifier, AdaptiveRegressor


def cases():
    penguins = pd.read_csv(Path(__file__).parents[1] / "examples" / "penguins.csv")
    yield "penguins", AdaptiveClassifier, penguins.drop(columns="species"), penguins["species"]
    yield "50,000 x 20", AdaptiveRegressor, *make_friedman1(50_000, 20, noise=1, random_state=0)
    wide = np.random.default_rng(0).normal(size=(300, 2000))
    yield "300 x 2,000", AdaptiveClassifier, wide, wide[:, 0] + wide[:, 1] > 0
    yield (
        "8 labels",
        AdaptiveClassifier,
        *make_multilabel_classification(1000, n_classes=8, random_state=0),
    )


def main():
    for name, estimator, X, y in cases():
        model = estimator(n_jobs=1).fit(X, y)
        start = time.process_time()
        from metalearner.report.page import report_html  # the first case pays for the import

        size = len(report_html(model).encode())
        print(f"{name:12}{time.process_time() - start:6.2f} s{size / 1000:6.0f} kB")


if __name__ == "__main__":
    main()
