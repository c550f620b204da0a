"""Shapes of the columns and how they go together, after Michie, Spiegelhalter and Taylor (1994).

`STATISTICAL` does not depend on the columns' units. `SCALE` is in those units.
"""

from typing import NamedTuple

import numpy as np

from metalearner.features.general import distinct_values
from metalearner.features.sample import Formulas, Sample, shared
from metalearner.features.views import (
    correlations,
    cues,
    mean,
    memberships,
    numbers,
    quantiles,
    ratio,
    spread,
)
from toolbox.arrays import Floats, Mask

NORMAL_MAD = 1.4826
JITTER = 1e-10  # keeps a singular correlation matrix invertible


class Moments(NamedTuple):
    skewness: Floats
    kurtosis: Floats


@shared
def moments(sample: Sample) -> Moments:
    """Central moments over powers of the sample standard deviation."""
    found, shrink = cues(sample), 1 - 1 / len(sample)
    scores = found.scores[: found.n_numbers]
    squares = scores * scores
    third, fourth = (squares * scores).mean(axis=1), (squares * squares).mean(axis=1)
    return Moments(third * shrink**1.5, fourth * shrink**2 - 3)


@shared
def quartiles(sample: Sample) -> Floats:
    return quantiles(numbers(sample).ordered, [0.25, 0.5, 0.75])


@shared
def outliers(sample: Sample) -> Mask:
    """The cells beyond Tukey's fences."""
    values, (low, _, high) = numbers(sample).values, quartiles(sample)[:, :, None]
    return np.asarray((values < low - 1.5 * (high - low)) | (values > high + 1.5 * (high - low)))


@shared
def pair_correlations(sample: Sample) -> Floats:
    """Their sizes. Levels of one category exclude each other, which says nothing of the table."""
    source = cues(sample).source
    return np.abs(correlations(sample)[source[:, None] < source])


@shared
def spectrum(sample: Sample) -> Floats:
    """The shares of variance along the principal axes of the z-scores, smallest first."""
    variances = np.maximum(np.linalg.eigvalsh(correlations(sample)), 0)
    return np.asarray(ratio(variances, variances.sum()))


def excess_correlation(sample: Sample) -> float:
    """The root of what the mean squared correlation has above that of independent columns."""
    return float(np.sqrt(max(0, mean(pair_correlations(sample) ** 2) - 1 / (len(sample) - 1))))


def wilks_lambda(sample: Sample) -> float:
    """det(within) / det(total), as the product of 1 - r^2 over the canonical correlations."""
    scores, members = cues(sample).scores, memberships(sample)
    between = scores @ members.T / np.sqrt(members.sum(axis=1) * len(sample))
    total = correlations(sample) + JITTER * np.eye(len(scores))
    explained = np.linalg.eigvalsh(between.T @ np.linalg.solve(total, between))
    return float(np.clip(1 - explained, 0, 1).prod())


def in_units(sample: Sample, values: Floats) -> float:
    return mean(values * numbers(sample).units)


@shared
def covariances(sample: Sample) -> tuple[Floats, float]:
    """The covariance matrix, and its unit."""
    values, units, _ = numbers(sample)
    unit = units.max(initial=0)
    centred = (values - values.mean(axis=1, keepdims=True)) * (units / unit)[:, None]
    return centred @ centred.T / (len(sample) - 1), unit * unit


@shared
def deviations(sample: Sample) -> Floats:
    values, units, _ = numbers(sample)
    return np.asarray(values.std(axis=1, ddof=1) * units)


def mean_covariance(sample: Sample) -> float:
    matrix, unit = covariances(sample)
    return mean(np.abs(matrix[~np.tri(len(matrix), dtype=bool)])) * unit


def eigenvalue_spread(sample: Sample) -> float:
    matrix, unit = covariances(sample)
    return spread(np.linalg.eigvalsh(matrix)) * unit


def median_deviation(sample: Sample) -> float:
    distances = np.sort(np.abs(numbers(sample).values - quartiles(sample)[1][:, None]))
    return NORMAL_MAD * in_units(sample, quantiles(distances, [0.5])[0])


def trimmed_mean(sample: Sample) -> float:
    cut = len(sample) // 5
    return in_units(sample, numbers(sample).ordered[:, cut : len(sample) - cut].mean(axis=1))


def centre_distance(sample: Sample) -> float:
    (values, units, _), members = numbers(sample), memberships(sample)
    sizes = members.sum(axis=1)
    order = np.argsort(sizes, kind="stable")
    contrast = members[order[-1]] / sizes[order[-1]] - members[order[0]] / sizes[order[0]]
    return float(np.linalg.norm(values @ contrast * units))


STATISTICAL: Formulas = {
    "skewness": ("columns with a few very large values", lambda s: mean(moments(s).skewness)),
    "absolute_skewness": ("lopsided columns", lambda s: mean(np.abs(moments(s).skewness))),
    "skewness_spread": (
        "variety in how lopsided the columns are",
        lambda s: spread(moments(s).skewness),
    ),
    "kurtosis": ("extreme values in the columns", lambda s: mean(moments(s).kurtosis)),
    "outlier_columns": ("columns with outliers", lambda s: outliers(s).any(axis=1).sum()),
    "outlier_share": ("outlying cells", lambda s: mean(outliers(s))),
    "sparsity": (
        "repeated values within columns",
        lambda s: mean(len(s) / distinct_values(s) - 1) / (len(s) - 1),
    ),
    "distinct_share": (
        "distinct values within columns",
        lambda s: mean(distinct_values(s)) / len(s),
    ),
    "correlation_spread": (
        "variety in the columns' correlations",
        lambda s: spread(pair_correlations(s)),
    ),
    "correlated_pair_share": (
        "strongly correlated pairs of columns",
        lambda s: mean(pair_correlations(s) >= 0.5),
    ),
    "excess_correlation": ("correlation among the columns beyond chance", excess_correlation),
    "first_component_share": ("columns that rise and fall together", lambda s: spectrum(s)[-1]),
    "effective_dimension": (
        "columns that vary independently",
        lambda s: ratio(1, spectrum(s) @ spectrum(s)),
    ),
    "wilks_lambda": ("overlap between the outcomes", wilks_lambda),
}
SCALE: Formulas = {
    "column_mean": ("mean of the columns", lambda s: in_units(s, numbers(s).values.mean(axis=1))),
    "column_median": ("median of the columns", lambda s: in_units(s, quartiles(s)[1])),
    "column_trimmed_mean": ("mean of the columns without their extremes", trimmed_mean),
    "column_deviation": ("spread of the columns", lambda s: mean(deviations(s))),
    "column_variance": ("squared spread of the columns", lambda s: mean(deviations(s) ** 2)),
    "column_range": (
        "range of the columns",
        lambda s: in_units(s, numbers(s).ordered[:, -1] - numbers(s).ordered[:, 0]),
    ),
    "column_quartile_range": (
        "range of each column's middle half",
        lambda s: in_units(s, quartiles(s)[2] - quartiles(s)[0]),
    ),
    "column_median_deviation": ("typical distance from a column's middle", median_deviation),
    "covariance": ("joint spread of pairs of columns", mean_covariance),
    "eigenvalue_spread": ("unevenness of the table's spread", eigenvalue_spread),
    "centre_distance": ("distance between the commonest and rarest outcome", centre_distance),
}
