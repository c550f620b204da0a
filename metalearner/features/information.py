"""What single columns say about the target, in bits and in variance explained.

Numbers are cut into n^(1/3) bins of equal frequency.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from metalearner.features.sample import Formulas, Sample, shared
from metalearner.features.views import (
    MAX_LEVELS,
    levels,
    mean,
    memberships,
    numbers,
    outcomes,
    ratio,
)
from toolbox.arrays import Floats, Integers

LEAST_INFORMATION = 1e-6  # bits; bounds the ratios that divide by it


class Entropies(NamedTuple):
    """Means over the columns."""

    column: float
    label: float
    joint: float

    @property
    def mutual(self) -> float:
        return max(LEAST_INFORMATION, self.column + self.label - self.joint)


@shared
def bins(sample: Sample) -> Integers:
    values, _, ordered = numbers(sample)
    count = max(2, int(len(sample) ** (1 / 3)))
    # A value exceeds an interpolated quantile just when it exceeds the value below that.
    edges = ordered[:, np.arange(1, count) * (len(sample) - 1) // count]
    # A rare low value would otherwise share the only bin with the common one.
    edges[:, 0] = np.where(edges[:, 0] == ordered[:, -1], ordered[:, 0], edges[:, 0])
    binned = (values > edges.T[:, :, None]).sum(axis=0, dtype=np.int8)
    return np.concatenate([binned, np.minimum(levels(sample), MAX_LEVELS)])


def bin_sums(codes: Integers, weights: Floats) -> Floats:
    """(columns, codes): the weight of the rows that have each code in each column."""
    size = int(codes.max()) + 1
    cells = codes + size * np.arange(len(codes))[:, None]
    totals = np.bincount(cells.ravel(), np.tile(weights, len(codes)), size * len(codes))
    return np.asarray(totals, dtype=float).reshape(-1, size)


@shared
def joint(sample: Sample) -> Floats:
    """(columns, bins, labels) probabilities."""
    count = len(memberships(sample))
    sums = bin_sums(bins(sample) * count + sample.labels, sample.weights / len(sample))
    cells = np.zeros((len(sums), -(-sums.shape[1] // count) * count))
    cells[:, : sums.shape[1]] = sums
    return cells.reshape(len(sums), -1, count)


@shared
def entropies(sample: Sample) -> Entropies:
    cells = joint(sample)
    parts = cells.sum(axis=2), cells.sum(axis=1), cells
    return Entropies(*(float(entr(part).sum() / len(cells) / np.log(2)) for part in parts))


def concentration(sample: Sample) -> float:
    """Goodman and Kruskal's tau, for guessing the bin from the label."""
    cells = joint(sample)
    blind = (cells.sum(axis=2) ** 2).sum(axis=1)
    informed = (cells**2 / cells.sum(axis=1, keepdims=True)).sum(axis=(1, 2))
    return mean(ratio(informed - blind, np.round(1 - blind, 12)))


@shared
def relevances(sample: Sample) -> tuple[Floats, Floats]:
    """Each column's share of variance explained beyond chance, and the share due to chance."""
    targets, weights = outcomes(sample), sample.weights
    centred = targets - (targets @ weights / len(sample))[:, None]
    sizes = bin_sums(bins(sample), weights)
    between = sum(ratio(bin_sums(bins(sample), row * weights) ** 2, sizes) for row in centred)
    explained = ratio(np.sum(between, axis=1), (centred**2 @ weights).sum())
    worth = len(sample) ** 2 / (weights @ weights)
    chance = np.minimum(((sizes > 0).sum(axis=1) - 1) / max(1, worth - 1), 1)
    return np.maximum(ratio(explained - chance, 1 - chance), 0), chance


def relevant_columns(sample: Sample) -> float:
    """How many equally relevant columns would spread the relevance as thinly."""
    shares = relevances(sample)[0]
    return float(ratio(shares.sum() ** 2, shares @ shares))


INFORMATION: Formulas = {
    "column_entropy": ("variety within the columns", lambda s: entropies(s).column),
    "joint_entropy": ("variety of a column and the target together", lambda s: entropies(s).joint),
    "mutual_information": ("information in a typical column", lambda s: entropies(s).mutual),
    "equivalent_columns": (
        "columns needed to pin down the target",
        lambda s: entropies(s).label / entropies(s).mutual,
    ),
    "noise_to_signal": (
        "noise in the columns",
        lambda s: max(0, entropies(s).column / entropies(s).mutual - 1),
    ),
    "concentration": ("association between the target and the columns", concentration),
    "best_relevance": ("relevance of the best column", lambda s: relevances(s)[0].max()),
    "mean_relevance": ("relevance of a typical column", lambda s: mean(relevances(s)[0])),
    "irrelevant_share": (
        "columns that look irrelevant",
        lambda s: mean(relevances(s)[0] <= relevances(s)[1]),
    ),
    "relevant_columns": ("number of columns that matter", relevant_columns),
    "relevance_evenness": (
        "evenness of the columns' relevance",
        lambda s: relevant_columns(s) / len(s.columns),
    ),
}
