"""Predictions against outcomes, averaged over bins so that no row shows."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd

from metalearner.trust.rates import rate_of
from toolbox.arrays import Floats, weighted_quantile
from toolbox.truth import Truth

MAX_BINS = 10
MIN_ROWS = 10


@dataclass(frozen=True)
class Bins:
    """Bins of equal size, in order of prediction; none for fewer than `MIN_ROWS` rows.

    For two classes they hold the positive class's mean probability and its share, and for more
    the likeliest class's; `low` and `high` are the share's 95% interval. For a quantity they hold
    the mean prediction and outcome; `low` and `high` enclose the middle 80% of the residuals.
    """

    rows: Floats
    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, outputs: Floats, truth: Truth, positive: int) -> Self:
        n_outputs = outputs.shape[1]
        column = np.full(len(truth), positive) if n_outputs == 2 else outputs.argmax(axis=1)
        predicted, observed = (x[np.arange(len(truth)), column] for x in (outputs, truth.target))
        # Ties would otherwise keep the table's order, which may be the target's.
        order = np.lexsort([np.random.default_rng(0).random(len(truth)), predicted])
        n_bins, found = min(MAX_BINS, len(truth) // MIN_ROWS), []
        for rows in np.array_split(order, n_bins) if n_bins else []:
            said, seen, weights = predicted[rows], observed[rows], truth.weights[rows]
            if n_outputs == 1:
                ends = weighted_quantile(seen - said, weights, [0.1, 0.9])
            else:
                rate = rate_of(seen > 0, weights, truth.groups[rows])
                ends = rate.low, rate.high
            found.append([len(rows), *np.average([said, seen], axis=1, weights=weights), *ends])
        return cls(*np.reshape(found, (n_bins, 5)).T.copy())

    def frame(self) -> pd.DataFrame:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return pd.DataFrame(columns).astype({"rows": int})
