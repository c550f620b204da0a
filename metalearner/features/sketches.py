"""Rough, quick versions of the learner families. Each predicts for every fold of a `Trial`."""

import numpy as np

from metalearner.features.held_out import Trial, trial
from metalearner.features.sample import Sample, shared
from metalearner.features.views import components, cues, memberships, numbers, quantiles, ratio
from toolbox.arrays import Floats, softmax, squared_distances

PENALTIES = np.array([0.004, 0.1, 2.0])  # times the basis' total variance
MAX_BUMPS, BUMPS_PER_COLUMN = 80, 4
ANCHORS = 60
MAX_COMPONENTS = 20
TEMPERS = np.array([1.0, 0.3], dtype=np.float32)


def ridge(trial: Trial, basis: Floats, penalties: Floats = PENALTIES) -> Floats:
    """Penalised least squares on a (rows, width) basis, or on one for each fold."""
    centred = basis.astype(np.float32) - trial.shares[:, None] @ basis.astype(np.float32)
    weighted = (centred * trial.train[..., None]).mT
    gram, moments = (weighted @ centred).astype(float), weighted @ trial.residuals
    # The second term outweighs the rounding errors of single precision.
    trace = np.trace(gram, axis1=1, axis2=2)
    sizes = penalties[:, None] * trace / trial.train.sum(axis=1) + 1e-6 * trace + 1e-12
    slopes = np.linalg.solve(gram + sizes[..., None, None] * np.eye(basis.shape[-1]), moments)
    return trial.of_held(centred) @ slopes.astype(np.float32)


def linear(sample: Sample) -> Floats:
    return ridge(trial(sample), trial(sample).points)


@shared
def bumps(sample: Sample) -> Floats:
    """(rows, columns, bumps): tents over the ranks of the numbers that have over two values."""
    values, _, ordered = numbers(sample)
    graded = (np.diff(ordered) > 0).sum(axis=1) > 1
    values, ordered = values[graded], ordered[graded]
    count = int(np.clip(MAX_BUMPS // max(1, len(values)), 1, BUMPS_PER_COLUMN))
    grid = np.linspace(0, 1, 9)
    ranks = np.zeros(values.shape, dtype=np.float32)
    for column, knots in enumerate(quantiles(ordered, grid).T):
        ranks[column] = np.interp(values[column], knots, grid)
    peaks = np.arange(1, count + 1, dtype=np.float32)
    return np.asarray(np.maximum(0, 1 - np.abs(ranks.T[..., None] * (count + 1) - peaks)))


def additive(sample: Sample) -> Floats:
    basis = np.hstack([trial(sample).points, bumps(sample).reshape(len(sample), -1)])
    return ridge(trial(sample), basis, np.array([0.02, 0.7]))


def covariances(trial: Trial, basis: Floats) -> tuple[Floats, Floats]:
    """Within each fold, the basis' covariances with the outputs, and its variances."""
    shares = trial.shares
    variances = shares @ (basis * basis) - (shares @ basis) ** 2
    return basis.T @ (trial.residuals * shares[..., None]), np.maximum(variances, 0) + 1e-4


@shared
def attention(sample: Sample) -> Floats:
    """(folds, 1, cues) scales that favour the cues whose value or size goes with the target."""
    one = trial(sample)
    relevance = np.float32(1e-12)
    for basis in (one.points, np.abs(one.points)):
        together, variances = covariances(one, basis)
        relevance = relevance + (together**2).sum(axis=2) / variances
    weights = relevance / np.mean(relevance, axis=1, keepdims=True) + 0.05
    weights /= weights @ one.points.var(axis=0)[:, None] + 1e-12
    return np.asarray(np.sqrt(weights)[:, None])


def kernel(sample: Sample) -> Floats:
    """Ridge on the attended cues and their similarities to a few rows, a low-rank kernel model."""
    points = trial(sample).points * attention(sample)
    anchors = sample.draw(len(sample), ANCHORS, "anchors")
    distances = np.array([squared_distances(fold, fold[anchors]) for fold in points])
    basis = np.concatenate([points, np.exp(-np.minimum(0.7 * distances, 30))], axis=2)
    return ridge(trial(sample), basis, np.array([0.004, 0.2]))


def neighbours(trial: Trial, scales: Floats, count: int) -> Floats:
    """The mean of the `count` nearest training rows, and of any that tie with the last."""
    found = []
    for fold, (weights, held) in enumerate(zip(trial.train, trial.held, strict=True)):
        points, known = trial.points * scales[fold], np.flatnonzero(weights)
        distances = squared_distances(points[held], points[known])
        last = min(count, len(known)) - 1
        reach = np.partition(distances, last)[:, last] if last else distances.min(axis=1)
        near = (distances <= reach[:, None] * 1.0001 + 1e-5).astype(np.float32)
        sums = near @ (trial.residuals[fold, known] * weights[known, None])
        found.append(sums / (near @ weights[known])[:, None])
    return np.array([found])


def nearest(sample: Sample) -> Floats:
    return neighbours(trial(sample), np.ones_like(trial(sample).base[:, :, :1]), 1)


def attended_neighbours(sample: Sample) -> Floats:
    return neighbours(trial(sample), attention(sample), 2 + int(np.sqrt(len(sample)) / 3))


@shared
def class_weights(sample: Sample) -> tuple[Floats, Floats]:
    """(folds, labels, rows) training weights, and their sums."""
    weights = trial(sample).train[:, None] * memberships(sample).astype(np.float32)
    return weights, weights.sum(axis=2, keepdims=True) + 1e-12


def by_bayes_rule(sample: Sample, log_likelihoods: Floats) -> Floats:
    """From (folds, labels, held-out rows), the labels' mean outcomes weighed by their chances."""
    weights, sizes = class_weights(sample)
    chances = softmax(TEMPERS[:, None, None, None] * log_likelihoods + np.log(sizes), axis=2)
    return np.asarray(chances.mT @ (weights @ trial(sample).residuals / sizes), dtype=np.float32)


def naive_bayes(sample: Sample) -> Floats:
    one, (weights, sizes) = trial(sample), class_weights(sample)
    means = weights @ one.points / sizes
    scatter = np.maximum(weights @ one.points**2 - sizes * means**2, 0)
    pooled = scatter.sum(axis=1, keepdims=True) / sizes.sum(axis=1, keepdims=True)
    variances = (scatter + 5 * pooled) / (sizes + 5) + 0.05
    held = one.points[one.held].mT
    offsets = (means**2 / variances + np.log(variances)).sum(axis=2, keepdims=True)
    return by_bayes_rule(sample, means / variances @ held - (1 / variances @ held**2 + offsets) / 2)


def prototypes(sample: Sample) -> Floats:
    """A normal distribution for each label, its covariance shrunk to the pooled one."""
    one, (weights, sizes) = trial(sample), class_weights(sample)
    points = components(sample)[:MAX_COMPONENTS].T
    width, means = points.shape[1], weights @ points / sizes
    scatter = np.empty((*means.shape, width))
    for label, members in enumerate(memberships(sample) > 0):
        centred = points[members] - means[:, label, None]
        scatter[:, label] = (centred * weights[:, label, members, None]).mT @ centred
    total = sizes.sum(axis=1)[..., None, None]
    floor = (0.01 + width / total) * np.eye(width) / 2
    pooled = scatter.sum(axis=1, keepdims=True) / total + floor
    roots = np.linalg.cholesky((scatter + 3 * width * pooled) / (sizes[..., None] + 3 * width))
    whitened = (points[one.held][:, None] - means[:, :, None]) @ np.linalg.inv(roots).mT
    volumes = np.log(np.diagonal(roots, axis1=2, axis2=3)).sum(axis=2, keepdims=True)
    return by_bayes_rule(sample, -np.einsum("flrc,flrc->flr", whitened, whitened) / 2 - volumes)


def fixed_weights(trial: Trial, basis: Floats, decay: float) -> Floats:
    """Add up the cues in their directions, each counting `decay` times the next more valid."""
    together, variances = covariances(trial, basis)
    ranks = np.argsort(np.argsort(-(together**2) / variances[..., None], axis=1), axis=1)
    sums = basis @ (np.sign(together) * np.maximum(decay**ranks, 1e-9)).astype(np.float32)
    shares = trial.shares[:, None]
    sums -= shares @ sums
    slopes = ratio(shares @ (sums * trial.residuals), shares @ (sums * sums) + 1e-9)
    return np.asarray(trial.of_held(sums) * slopes)[None]


def tallying(sample: Sample) -> Floats:
    return fixed_weights(trial(sample), trial(sample).points, 1.0)


def lexicographic(sample: Sample) -> Floats:
    """Cues split at their means, with weights that halve, so that none can be outvoted."""
    return fixed_weights(trial(sample), (cues(sample).scores.T > 0).astype(np.float32), 0.5)
