"""The folds on which landmarkers are tried, all at once, and the skill of their predictions."""

from typing import NamedTuple

import numpy as np

from metalearner.features.sample import Sample, shared
from metalearner.features.views import design, outcomes, ratio
from toolbox.arrays import Floats, Integers, softmax
from toolbox.folds import deal

FOLDS, MAX_REPEATS, REPEATED_ROWS = 5, 3, 300
SHARPNESSES = np.array([0.7, 1.5, 3, 5, 9, 20], dtype=np.float32)
MAX_SLOPE = 2.0


class Trial(NamedTuple):
    """Landmarkers predict (settings, folds, held-out rows, outputs) departures from `base`."""

    points: Floats  # (rows, cues)
    target: Floats  # (rows, outputs)
    train: Floats  # (folds, rows) weights, 0 where a row is held out
    held: Integers  # (folds, held-out rows), padded
    stakes: Floats  # the weights of `held`, 0 for padding
    base: Floats  # (folds, 1, outputs): the constant prediction
    residuals: Floats  # (folds, rows, outputs): the target less `base`

    @property
    def shares(self) -> Floats:
        return np.asarray(self.train / self.train.sum(axis=1, keepdims=True))

    def of_held(self, by_fold: Floats) -> Floats:
        """From (folds, rows, ...), each fold's held-out rows."""
        return by_fold[np.arange(len(self.held))[:, None], self.held]


@shared
def trial(sample: Sample) -> Trial:
    """Stratified folds that keep groups whole, dealt several times if rows are few."""
    groups = sample.groups if sample.groups.any() else np.arange(len(sample))
    target, weights = outcomes(sample).T.astype(np.float32), sample.weights.astype(np.float32)
    strata = sample.labels if sample.classifying else target[:, 0]
    n_folds, rng = min(FOLDS, int(groups.max()) + 1), sample.rng("folds")
    repeats = int(np.clip(REPEATED_ROWS // len(sample), 1, MAX_REPEATS))
    parts = np.array(
        [deal(np.asarray(strata, float), groups, n_folds, rng) for _ in range(repeats)]
    )
    out = (parts[:, None] == np.arange(n_folds)[:, None]).reshape(-1, len(sample))
    held = np.argsort(~out, axis=1, kind="stable")[:, : out.sum(axis=1).max()]
    train, stakes = weights * ~out, np.take_along_axis(weights * out, held, axis=1)
    base = (train @ target / train.sum(axis=1, keepdims=True))[:, None]
    points = np.ascontiguousarray(design(sample).T, dtype=np.float32)
    return Trial(points, target, train, held, stakes, base, target - base)


def skill(trial: Trial, departures: Floats, classifying: bool) -> float:
    """The share of the constant's squared error or Brier score that the best setting removes.

    One factor calibrates each setting, so that a timid or rash model is judged by what it knows.
    """
    truth, stakes = trial.of_held(trial.residuals), trial.stakes
    constant = float(np.einsum("fro,fro,fr->", truth, truth, stakes))
    overlap = np.einsum("sfro,fro->s", departures, truth * stakes[..., None])
    size = np.einsum("sfro,sfro->s", departures, departures * stakes[..., None])
    slopes = np.clip(ratio(overlap, size), 0, MAX_SLOPE)
    gains = 2 * slopes * overlap - slopes**2 * size
    gain = float(gains.max())
    if classifying:
        sharpened = SHARPNESSES[:, None, None, None] * departures[gains.argmax()]
        errors = softmax(np.log(trial.base + 1e-6) + sharpened) - trial.target[trial.held]
        brier = np.einsum("sfro,sfro->s", errors, errors * stakes[..., None])
        gain = max(gain, constant - float(brier.min()))
    return float(np.clip(ratio(gain, constant), 0, 1))
