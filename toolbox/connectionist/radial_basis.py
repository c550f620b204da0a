"""A radial-basis-function network: Gaussian units on stored rows, and a linear read-out."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from toolbox.arrays import Floats, chunks, squared_distances
from toolbox.base import Classifier, Model, Regressor
from toolbox.encoding import Table
from toolbox.linear.penalised import fit_linear
from toolbox.linear.ridge import Penalised
from toolbox.problem import Problem

MAX_UNITS = 300
SHARPNESS = 0.35  # over the inputs' total variance
AMPLITUDE = 5.0  # puts the useful penalties in the middle of the linear learners' path


def activities(inputs: Floats, centres: Floats, sharpness: float) -> Floats:
    return np.exp(-np.minimum(sharpness * squared_distances(inputs.astype(float), centres), 60))


@dataclass(frozen=True)
class RadialBasis:
    """Whitened unit activities, whose inner products approximate the Gaussian kernel."""

    centres: Floats
    sharpness: float
    whitener: Floats

    @classmethod
    def fit(cls, inputs: Floats, rng: np.random.Generator) -> "RadialBasis":
        centres = inputs[rng.permutation(len(inputs))[:MAX_UNITS]].astype(float)
        sharpness = SHARPNESS / max(float(inputs.var(axis=0).sum()), 1e-3)
        spread, axes = eigh(activities(centres, centres, sharpness), driver="evd")
        kept = spread > 1e-6 * spread[-1]
        return cls(centres, sharpness, AMPLITUDE * axes[:, kept] / np.sqrt(spread[kept]))

    def __call__(self, table: Table) -> Floats:
        parts = (table.softened[rows] for rows in chunks(len(table), len(self.centres)))
        return np.vstack(
            [activities(x, self.centres, self.sharpness) @ self.whitener for x in parts]
        )


class _RadialBasis(Penalised):
    keeps_rows = True  # as its centres

    def _learn(self, problem: Problem) -> tuple[Model, Floats]:
        basis = RadialBasis.fit(problem.table.softened, problem.rng())
        return fit_linear(problem, basis, self.penalty)


class RadialBasisClassifier(Classifier, _RadialBasis):
    """Gaussian units on up to 300 training rows feed a softmax (Broomhead and Lowe, 1988).

    Whitening the units makes this kernel logistic regression by the Nystrom method.

    >>> X = [[a, b] for a in range(10) for b in range(10)]
    >>> model = RadialBasisClassifier().fit(X, [(a < 5) != (b < 5) for a, b in X])
    >>> model.predict([[1, 1], [1, 8]]).tolist()
    [False, True]
    """


class RadialBasisRegressor(Regressor, _RadialBasis):
    """Gaussian units on up to 300 training rows feed a ridge regression.

    >>> X = [[a, b] for a in range(8) for b in range(8)]
    >>> RadialBasisRegressor().fit(X, [a * b for a, b in X]).predict([[2.5, 4]]).round()
    array([10.])
    """
