"""Numeric views of the sample that several groups share. Each array has a row per column."""

from typing import Any, NamedTuple

import numpy as np

from metalearner.features.sample import Sample, shared
from toolbox.arrays import Floats, Integers, Mask
from toolbox.encoding.design import soften

MAX_WIDTH, MAX_LEVELS = 100, 30


class Numbers(NamedTuple):
    """The columns that are not categories, with the median in each gap."""

    values: Floats  # within [-2, 2], so that no power overflows
    units: Floats  # powers of two, which restore the user's values exactly
    ordered: Floats


class Cues(NamedTuple):
    """The numbers that vary, then an indicator for each common level."""

    values: Floats
    scores: Floats  # z-scores
    source: Integers  # cues of one column share a number
    n_numbers: int


def mean(values: Any) -> float:
    """The mean, or 0 if there is nothing to average."""
    return float(values.sum() / values.size) if values.size else 0.0


def spread(values: Floats) -> float:
    """The sample standard deviation, or 0 if there is none."""
    return float(values.std(ddof=1)) if values.size > 1 else 0.0


def ratio(top: Any, bottom: Any) -> Any:
    """The quotient, or 0 where the divisor is not positive."""
    return top / np.where(bottom > 0, bottom, np.inf)


def unit_of(values: Floats) -> Floats:
    """For each row, a power of two near its largest size."""
    return np.ldexp(0.5, np.frexp(np.fmax.reduce(np.abs(values), axis=-1, initial=0))[1])


def z_scores(values: Floats) -> Floats:
    """Standardise each row. A constant one becomes zeros."""
    centred = values - values[..., :1]  # exact for a constant, whose mean may be rounded
    centred -= centred.mean(axis=-1, keepdims=True)
    return np.asarray(ratio(centred, np.sqrt((centred * centred).mean(axis=-1, keepdims=True))))


def quantiles(ordered: Floats, levels: Any) -> Floats:
    """(levels, columns): linearly interpolated, from columns that are already sorted."""
    position = np.asarray(levels) * (ordered.shape[1] - 1)
    below, above = ordered[:, position.astype(int)], ordered[:, np.ceil(position).astype(int)]
    return np.asarray(below + (above - below) * (position % 1)).T


@shared
def is_category(sample: Sample) -> Mask:
    return np.array([feature.kind == "category" for feature in sample.features])


@shared
def numbers(sample: Sample) -> Numbers:
    values = np.ascontiguousarray(sample.values.T[~is_category(sample)], dtype=float)
    units = unit_of(values)
    values /= units[:, None]
    ordered, gaps = np.sort(values), np.isnan(values)
    if gaps.any():
        middle = ordered[np.arange(len(values)), (~gaps).sum(axis=1) // 2]
        values = np.where(gaps, np.nan_to_num(middle)[:, None], values)
        ordered = np.sort(values)
    return Numbers(values, units, ordered)


@shared
def levels(sample: Sample) -> Integers:
    """Each category's levels, a gap among them, numbered from the commonest in the sample."""
    found = []
    for column in np.nan_to_num(sample.values.T[is_category(sample)], nan=-1):
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        found.append(np.argsort(np.argsort(-counts, kind="stable"))[codes])
    return np.array(found, dtype=int).reshape(-1, len(sample))


@shared
def cues(sample: Sample) -> Cues:
    values, _, ordered = numbers(sample)
    values, codes = values[ordered[:, 0] < ordered[:, -1]], levels(sample)
    n_numbers = len(values)
    source = np.arange(n_numbers)
    if len(codes):
        room = np.clip((MAX_WIDTH - n_numbers) // len(codes), 1, MAX_LEVELS)
        last = codes.max(axis=1)  # two levels need just one indicator
        widths = np.minimum(np.where(last > 1, last + 1, last), room)
        column, level = np.nonzero(np.arange(room) < widths[:, None])
        values = np.concatenate([values, codes[column] == level[:, None]])
        source = np.concatenate([source, n_numbers + column])
    if not len(values):
        values, source = np.zeros((1, len(sample))), np.zeros(1, dtype=int)
    return Cues(values, z_scores(values), source, n_numbers)


@shared
def design(sample: Sample) -> Floats:
    """The cues as learners see them: centred, outliers held back, rare levels not magnified."""
    values, scores, _, n_numbers = cues(sample)
    both = np.concatenate([soften(scores[:n_numbers]), 1.5 * values[n_numbers:]])
    return np.asarray(both - both.mean(axis=1, keepdims=True))


@shared
def correlations(sample: Sample) -> Floats:
    scores = cues(sample).scores
    return scores @ scores.T / len(sample)


@shared
def components(sample: Sample) -> Floats:
    """The design along its principal axes, longest first."""
    points = design(sample)
    return np.asarray(np.linalg.eigh(points @ points.T)[1].T[::-1] @ points)


@shared
def memberships(sample: Sample) -> Floats:
    """An indicator for each label."""
    return np.asarray(sample.labels == np.arange(sample.labels.max() + 1)[:, None], dtype=float)


@shared
def quantity(sample: Sample) -> Floats:
    """The target in z-scores. Of classes, the heaviest is set against the rest."""
    if not sample.classifying:
        return z_scores(sample.target / unit_of(sample.target))
    members = memberships(sample)
    return z_scores(members[np.argmax(members @ sample.weights)])


@shared
def outcomes(sample: Sample) -> Floats:
    """What there is to predict: the classes, the softened quantity, or the criterion's ranks."""
    if sample.classifying:
        return memberships(sample)
    if sample.problem.task == "regression":
        return soften(quantity(sample))[None]
    _, codes, counts = np.unique(sample.target, return_inverse=True, return_counts=True)
    return z_scores((counts.cumsum() - counts / 2)[codes])[None]
