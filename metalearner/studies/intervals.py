"""Means with their 95% intervals."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit


def mean_and_interval(values: "pd.core.groupby.SeriesGroupBy") -> pd.DataFrame:
    """Each group's mean, the ends of its Student interval, and its count."""
    mean, count = values.mean(), values.count()
    half = stdtrit(count - 1, 0.975) * values.sem()
    return pd.DataFrame({"mean": mean, "low": mean - half, "high": mean + half, "count": count})


def clustered_error(values: pd.Series, clusters: Any) -> float:
    """The standard error of a mean, where the values of one cluster may go together."""
    return float(np.linalg.norm((values - values.mean()).groupby(clusters).sum()) / len(values))
