"""Prediction intervals: conformal quantiles of residuals, in units of each row's usual error."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from metalearner.trust.conformal import Ranks
from toolbox.arrays import Floats, Integers
from toolbox.encoding import Table
from toolbox.truth import Truth, blocks_of

KNOTS = np.linspace(0.005, 0.995, 21)
MAX_ROWS = 3000
MAX_WIDTH = 100  # wider designs inform the usual error only through the prediction
PENALTIES = ((np.inf, np.inf), (10, np.inf), (10, 1000), (10, 150))  # for the prediction, a column
CUSHION = 0.15  # of the mean error, so that a near miss does not dominate the logarithms
STRETCH = 1.25  # undoes the flattening that the cushion brings
N_CURVES = 2


@dataclass(frozen=True)
class Spread:
    """A row's usual error: log-linear in its columns and in curves of its prediction's rank."""

    knots: Floats  # quantiles of the held-out predictions
    centre: Floats
    slopes: Floats
    reach: float  # the logarithm goes no further than on the held-out rows

    def __call__(self, predicted: Floats, table: Table) -> Floats:
        inputs = _inputs(self.knots, predicted, table, slice(None)) - self.centre
        return np.exp(np.clip(inputs @ self.slopes, -self.reach, self.reach))


@dataclass(frozen=True)
class Intervals:
    spread: Spread
    signed: Ranks
    unsigned: Ranks
    floor: float

    @classmethod
    def fit(cls, predicted: Floats, truth: Truth, table: Table) -> Self:
        residuals = truth.strata - predicted
        spread, usual = _fit_spread(predicted, np.abs(residuals), truth, table)
        signed, unsigned = (Ranks.of(r / usual, truth.weights) for r in (residuals, abs(residuals)))
        return cls(spread, signed, unsigned, truth.floor)

    def around(self, predicted: Floats, table: Table, coverage: float) -> Floats:
        """[row, (low, high)]. Each end is missed equally often, so skewed errors lean it."""
        ends = np.array([self.signed.quantile((1 + side * coverage) / 2) for side in (-1, 1)])
        if np.isinf(ends).any():  # one quantile for both ends takes half as many rows
            ends = np.array([-1, 1]) * self.unsigned.quantile(coverage)
        steps = self.spread(predicted, table)[:, None] * ends
        return np.maximum(predicted[:, None] + steps, self.floor)


def _inputs(knots: Floats, predicted: Floats, table: Table, rows: Integers | slice) -> Floats:
    rank = np.interp(predicted, knots, ndtri(KNOTS))
    curves = np.column_stack([rank, rank**2 / 3])
    if len(table.encoder.design.source) > MAX_WIDTH:
        return curves
    return np.hstack([curves, table.warped[rows]])


def _fit_spread(
    predicted: Floats, errors: Floats, truth: Truth, table: Table
) -> tuple[Spread, Floats]:
    """Ridge regression of the log errors. Also each row's usual error, as other groups have it."""
    knots = np.quantile(predicted, KNOTS)
    inputs, blocks = _inputs(knots, predicted, table, truth.rows), blocks_of(truth.groups, 5)
    centre = np.average(inputs, axis=0, weights=truth.weights)
    inputs = inputs - centre
    logs = np.log(errors / (np.average(errors, weights=truth.weights) or 1) + CUSHION)
    logs -= np.average(logs, weights=truth.weights)

    rows = [np.flatnonzero(blocks == block) for block in range(blocks.max() + 1)]
    samples = [some[:: -(-len(truth) // MAX_ROWS)] for some in rows]
    grams = np.array([(inputs[s].T * truth.weights[s]) @ inputs[s] for s in samples])
    moments = np.array([(logs[s] * truth.weights[s]) @ inputs[s] for s in samples])
    # One system without each block, and a last one with them all.
    grams, moments = (np.concatenate([x.sum(0) - x, x.sum(0)[None]]) for x in (grams, moments))

    def attempt(penalties: tuple[float, float]) -> tuple[Floats, Floats]:
        ridge = np.repeat(penalties, [N_CURVES, inputs.shape[1] - N_CURVES])
        free, slopes = np.flatnonzero(np.isfinite(ridge)), np.zeros(moments.shape)
        systems = grams[:, free][:, :, free] + np.diag(ridge[free])
        slopes[:, free] = np.linalg.solve(systems, moments[:, free, None])[..., 0]
        return slopes[-1], (inputs @ slopes.T)[np.arange(len(inputs)), blocks]

    slopes, held_out = min(
        map(attempt, PENALTIES), key=lambda found: float(truth.weights @ (logs - found[1]) ** 2)
    )
    slopes, held_out = STRETCH * slopes, STRETCH * held_out
    return Spread(knots, centre, slopes, float(np.abs(held_out).max())), np.exp(held_out)
