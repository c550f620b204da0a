"""How much of the variation in a model's predictions each column accounts for.

The model is asked about made-up rows, so having memorised the real ones gains a learner nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from metalearner.trust.background import Background
from toolbox.arrays import Floats, Integers, group_sums
from toolbox.encoding import Encoder, Frame

CELLS = 500_000
FEWEST_ROWS, MOST_ROWS = 1000, 3000
BINS = 25
MAX_OUTPUTS = 8
MAX_INTERACTING = 30
LEAF_ROWS = 30
SHUFFLED_ROWS = 500
SWEEPS = 3


def column_shares(
    predict: Callable[[Frame], Floats], encoder: Encoder, background: Background
) -> Floats:
    """A share for each raw column. They sum to 1, unless the model is constant."""
    used = list(encoder.readers)
    n_rows = int(np.clip(CELLS // len(encoder.design.source), FEWEST_ROWS, MOST_ROWS))
    picks = background.draw(n_rows, len(used), np.random.default_rng(0))
    by_quantile = np.array([_bins(background.distinct[at], background.codes[at]) for at in used])
    bins = np.take_along_axis(by_quantile.T.astype(int), picks, axis=0)
    shares = np.zeros(len(encoder.names))
    shares[used] = variance_shares(bins, predict(background.rows(encoder, picks)))
    return shares


def _bins(distinct: Any, codes: Integers) -> Integers:
    """Neighbouring numbers share a bin; each category has its own."""
    if distinct.dtype == object or len(distinct) <= BINS:
        return codes
    firsts = np.unique(codes, return_index=True)[1]
    return pd.factorize(np.where(pd.isna(distinct), BINS, firsts * BINS // len(codes))[codes])[0]


def variance_shares(bins: Integers, outputs: Floats) -> Floats:
    """Split the variance of [row, output] among independent columns, given as [row, column].

    A column gets its main effect (Sobol' 1993), and its part in the interactions.
    """
    if not np.ptp(outputs, axis=0).max() > 1e-12 * np.abs(outputs).max():
        return np.zeros(bins.shape[1])
    centred = outputs - outputs.mean(axis=0)
    centred /= np.abs(centred).max()
    if centred.shape[1] > MAX_OUTPUTS:
        centred = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -MAX_OUTPUTS:]
    variances, left = _main_effects(bins, centred)
    strongest = np.argsort(-variances, kind="stable")[:MAX_INTERACTING]
    variances[strongest] += _interactions(bins[:, strongest], left)
    return variances / (variances.sum() or 1)


def _main_effects(bins: Integers, outputs: Floats) -> tuple[Floats, Floats]:
    """By backfitting: each column's variance, less what chance would give, and the residuals."""
    counts = [np.maximum(np.bincount(column), 1) for column in bins.T]
    effects = [np.zeros((len(count), outputs.shape[1])) for count in counts]
    variances, left = np.zeros(len(counts)), outputs.copy()
    for _ in range(SWEEPS):
        for index, (column, count) in enumerate(zip(bins.T, counts, strict=True)):
            left += effects[index][column]
            means = group_sums(column, left, len(count)) / count[:, None]
            between = float(count @ (means**2).sum(axis=1))
            by_chance = max(0, (left**2).sum() - between) * (len(count) - 1) / len(left)
            variances[index] = max(0, between - by_chance)
            effects[index] = means * variances[index] / (between or 1)
            left -= effects[index][column]
    return variances, left


def _interactions(bins: Integers, left: Floats) -> Floats:
    """What coarse random trees find in the residuals. A memoriser's jitter is too fine for them."""
    forest = ExtraTreesRegressor(20, min_samples_leaf=LEAF_ROWS, random_state=0)
    forest.fit(bins, left if left.shape[1] > 1 else left[:, 0])
    # A tree's own gains go to whichever column it split last, so shuffle each in turn instead.
    copies = np.tile(bins[:SHUFFLED_ROWS], (bins.shape[1] + 1, 1, 1))
    for column in range(bins.shape[1]):
        copies[column, :, column] = bins[-SHUFFLED_ROWS:, column]
    answers = forest.predict(copies.reshape(-1, bins.shape[1])).reshape(*copies.shape[:2], -1)
    changes = ((answers[:-1] - answers[-1]) ** 2).sum(axis=(1, 2))
    return changes / (changes.sum() or 1) * answers[-1].var(axis=0).sum() * len(left)
