"""Sensitivity, specificity, AUC and other shares of rows, with their 95% intervals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from toolbox.arrays import Floats, Integers, Mask
from toolbox.truth import Truth, effective_rows

NORMAL = float(ndtri(0.975))


@dataclass(frozen=True)
class Rate:
    """A share and its 95% interval; NaN where no row could show it."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True)
class Diagnostics:
    """The shares of positive and of negative rows predicted right, and of such pairs in order."""

    sensitivity: Rate
    specificity: Rate
    auc: Rate


def wilson(share: Any, count: Any) -> tuple[Any, Any]:
    """Wilson's (1927) interval, which keeps a width where every row came out the same."""
    added = NORMAL**2 / count
    half = np.sqrt(added * share * (1 - share) + added**2 / 4)
    low, high = ((share + added / 2 + side * half) / (1 + added) for side in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)


def _count(values: Floats, weights: Floats, groups: Integers) -> float:
    """Values that never vary cannot show that a group's rows are independent."""
    if np.ptp(values) == 0:
        totals = np.bincount(groups, weights)
        return float(totals.sum() ** 2 / (totals @ totals))
    return effective_rows(values[:, None], weights, groups)


def rate_of(hits: Mask, weights: Floats, groups: Integers, widening: float = 1.0) -> Rate:
    if not len(hits):
        return Rate()
    share = min(1.0, float(np.average(hits, weights=weights)))
    count = _count(hits.astype(float), weights, groups) / widening**2
    return Rate(share, *map(float, wilson(share, count)))


def _placements(scores: Floats, others: Floats, weights: Floats) -> Floats:
    """The share of `others` below each score, with ties counting half."""
    order = np.argsort(others)
    below = np.append(0, weights[order].cumsum()) / weights.sum()
    left, right = (np.searchsorted(others[order], scores, side) for side in ("left", "right"))
    return (below[left] + below[right]) / 2


def auc_of(scores: Floats, positive: Mask, truth: Truth, widening: float = 1.0) -> Rate:
    """DeLong's (1988) variance, in Wilson's interval for a share that varies as much."""
    if positive.all() or not positive.any():
        return Rate()
    variance, counts = 0.0, []
    for own, signed in ((~positive, -scores), (positive, scores)):
        placed = _placements(signed[own], signed[~own], truth.weights[~own])
        auc = float(np.clip(np.average(placed, weights=truth.weights[own]), 0, 1))
        counts.append(_count(placed, truth.weights[own], truth.groups[own]))
        # A few rows can all be placed well by luck, so allow for one more that is placed anywhere.
        squares = counts[-1] * np.average((placed - auc) ** 2, weights=truth.weights[own])
        variance += (squares + 1 / 12) / counts[-1] ** 2
    count = max(min(counts), auc * (1 - auc) / variance)
    return Rate(auc, *map(float, wilson(auc, count / widening**2)))


def diagnose(
    chances: Floats, decisions: Integers, truth: Truth, positive: int, widening: float = 1.0
) -> Diagnostics:
    is_positive, right = truth.strata == positive, decisions == truth.strata
    sensitivity, specificity = (
        rate_of(right[rows], truth.weights[rows], truth.groups[rows], widening)
        for rows in (is_positive, ~is_positive)
    )
    auc = auc_of(chances[:, positive], is_positive, truth, widening)
    return Diagnostics(sensitivity, specificity, auc)
