"""The classic landmarkers (Pfahringer, Bensusan and Giraud-Carrier, 2000), as pymfe has them.

Each is a mean accuracy over ten unshuffled, stratified folds, on unscaled and unweighted rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert

from metalearner.features.sample import Formulas, Sample, shared
from metalearner.features.views import cues, mean, memberships, numbers, ratio
from toolbox.arrays import Floats, Integers, Mask

FOLDS = 10
SMOOTHING = 1e-9  # of the largest variance, added to every other


class Classes(NamedTuple):
    """What each fold's training rows say of each class."""

    members: Floats  # (folds, classes, rows)
    sizes: Floats  # (folds, classes)


@shared
def fold_of(sample: Sample) -> Integers:
    """Each class is cut into runs of rows, as by scikit-learn's `StratifiedKFold`."""
    first_seen = memberships(sample).argmax(axis=1)[sample.labels]
    order = np.argsort(first_seen, kind="stable")
    folds = np.empty(len(sample), dtype=int)
    folds[order] = np.sort(first_seen[order] * FOLDS + np.arange(len(sample)) % FOLDS) % FOLDS
    return folds


@shared
def training(sample: Sample) -> Mask:
    return np.asarray(fold_of(sample) != np.arange(min(FOLDS, len(sample)))[:, None])


@shared
def classes(sample: Sample) -> Classes:
    members = training(sample)[:, None] * memberships(sample)
    return Classes(members, members.sum(axis=2))


@shared
def unscaled(sample: Sample) -> Floats:
    """The cues, centred, in the user's units up to one common factor."""
    (_, units, ordered), values = numbers(sample), cues(sample).values
    factors = np.ones(len(values))
    factors[: cues(sample).n_numbers] = units[ordered[:, 0] < ordered[:, -1]]
    centred = values - values.mean(axis=1, keepdims=True)
    return np.asarray(centred * (factors / factors.max())[:, None])


def accuracy(sample: Sample, guesses: Integers) -> float:
    folds = fold_of(sample)
    return mean(np.bincount(folds, guesses == sample.labels) / np.bincount(folds))


def accuracy_of_scores(sample: Sample, scores: Floats, offsets: Floats) -> float:
    """From (folds, classes, rows) log likelihoods, less a part that is the same for all rows."""
    folds = fold_of(sample)
    own = scores[folds, :, np.arange(len(sample))]
    return accuracy(sample, (own + (offsets + np.log(classes(sample).sizes))[folds]).argmax(axis=1))


def class_means(sample: Sample, values: Floats) -> Floats:
    members, sizes = classes(sample)
    return np.asarray(ratio(members @ values.T, sizes[:, :, None]))


def discriminant_accuracy(sample: Sample) -> float:
    values, sizes = cues(sample).scores, classes(sample).sizes
    means = class_means(sample, values)
    held_out = [values[:, ~rows] for rows in training(sample)]
    scatter = values @ values.T - np.array([part @ part.T for part in held_out])
    scatter -= means.mT @ (means * sizes[:, :, None])
    scatter += SMOOTHING * len(sample) * np.eye(len(values))
    slopes = np.linalg.solve(scatter, means.mT).mT * sizes.sum(axis=1)[:, None, None]
    return accuracy_of_scores(sample, slopes @ values, -(slopes * means).sum(axis=2) / 2)


def naive_bayes_accuracy(sample: Sample) -> float:
    values = unscaled(sample)
    squares = values * values
    means, mean_squares = class_means(sample, values), class_means(sample, squares)
    shares = training(sample) / training(sample).sum(axis=1, keepdims=True)
    widest = (shares @ squares.T - (shares @ values.T) ** 2).max(axis=1)
    floor = np.maximum(SMOOTHING * widest, 1e-100)[:, None, None]
    variances = np.maximum(mean_squares - means**2, 0) + floor
    scores = (means / variances) @ values - (0.5 / variances) @ squares
    offsets = -(means**2 / variances + np.log(variances)).sum(axis=2) / 2
    return accuracy_of_scores(sample, scores, offsets)


def neighbour_accuracy(sample: Sample) -> float:
    values, guesses = unscaled(sample), np.empty(len(sample), dtype=int)
    lifted = np.vstack([values, (values * values).sum(axis=0) / -2])
    queries = np.vstack([values, np.ones(len(sample))]).T
    for rows in training(sample):
        guesses[~rows] = sample.labels[rows][(queries[~rows] @ lifted[:, rows]).argmax(axis=1)]
    return accuracy(sample, guesses)


def best_split(labels: Floats, order: Integers, cuts: Mask, kept: Mask) -> int:
    """The place in (columns, rows) `order` after which a cut most lowers the Gini impurity.

    That impurity is the variance of the class indicators, which `labels` holds as contrasts.
    """
    centred = ((labels - labels[:, kept].mean(axis=1, keepdims=True)) * kept).take(order, axis=1)
    sums = np.cumsum(centred, axis=2, out=centred)
    below = kept.astype(np.float32).take(order).cumsum(axis=1)
    gains = np.einsum("ocr,ocr->cr", sums, sums) / np.maximum(below * (below[:, -1:] - below), 1)
    return int((gains * cuts).argmax())


def stump_accuracy(sample: Sample) -> float:
    values, train = cues(sample).values, training(sample)
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    members, sizes = classes(sample)
    labels = (helmert(sizes.shape[1]) @ memberships(sample)).astype(np.float32)
    cuts = np.diff(ordered, axis=1, append=-np.inf) > 0
    places = [best_split(labels, order, cuts, kept) for kept in train]
    column, position = np.divmod(places, len(sample))
    chosen = values[column]
    low = chosen <= ordered[column, position][:, None]
    last = np.where(train & low, chosen, -np.inf).max(axis=1, keepdims=True)
    following = np.where(train & ~low, chosen, np.inf).min(axis=1, keepdims=True)
    low = chosen <= (last + following) / 2
    below = (members @ low[:, :, None])[:, :, 0]
    guesses = np.where(low, below.argmax(axis=1)[:, None], (sizes - below).argmax(axis=1)[:, None])
    return accuracy(sample, guesses[fold_of(sample), np.arange(len(sample))])


ACCURACY: Formulas = {
    "stump_accuracy": ("accuracy of one yes/no question", stump_accuracy),
    "discriminant_accuracy": ("accuracy of a straight dividing line", discriminant_accuracy),
    "naive_bayes_accuracy": ("accuracy of columns taken one by one", naive_bayes_accuracy),
    "neighbour_accuracy": ("accuracy of the most similar row", neighbour_accuracy),
}
