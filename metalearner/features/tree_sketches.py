"""Shallow trees for every fold at once. A level's split search is one matrix product."""

import numpy as np

from metalearner.features.held_out import Trial, trial
from metalearner.features.sample import Sample, shared
from metalearner.features.views import cues
from toolbox.arrays import Floats

MAX_TESTS, MAX_CUTS = 240, 15
DIRECTIONS = 3  # splits are chosen on this many mixtures of the classes
DEPTH, ROUNDS, LEARNING_RATE = 3, 8, 0.4
LEAF_PRIOR = 2.0  # rows of no effect in each leaf


@shared
def tests(sample: Sample) -> Floats:
    """(tests, rows): whether a cue lies above one of its quantiles."""
    values = cues(sample).values
    count = int(np.clip(MAX_TESTS // len(values), 3, MAX_CUTS))
    ordered = np.sort(values)
    cuts = ordered[:, np.arange(1, count + 1) * len(sample) // (count + 1)]
    cuts = np.sort(np.where(cuts < ordered[:, -1:], cuts, ordered[:, :1]))
    cue, cut = np.nonzero(np.diff(cuts, prepend=-np.inf) > 0)
    return np.asarray(values[cue] > cuts[cue, cut, None], dtype=np.float32)


def directions(outputs: int, rng: np.random.Generator) -> Floats:
    """Orthonormal contrasts. Up to `DIRECTIONS` + 1 classes, they lose nothing."""
    if outputs <= 2:
        return np.eye(outputs, 1, dtype=np.float32)
    mixtures = rng.normal(size=(outputs, min(outputs - 1, DIRECTIONS)))
    return np.linalg.qr(mixtures - mixtures.mean(axis=0))[0].astype(np.float32)


def grow(trial: Trial, tests: Floats, residuals: Floats, contrasts: Floats, depth: int) -> Floats:
    """(folds, rows, outputs): the predictions of each fold's least-squares tree."""
    folds, rows = trial.train.shape
    terms = np.concatenate([np.ones((folds, 1, rows), np.float32), (residuals @ contrasts).mT], 1)
    terms *= trial.train[:, None]
    nodes = np.ones((folds, 1, rows), dtype=np.float32)
    for _ in range(depth):
        inside = nodes[:, :, None] * terms[:, None]
        above = (inside.reshape(-1, rows) @ tests.T).reshape(*inside.shape[:3], -1)
        sides = np.array([above, inside.sum(axis=3, keepdims=True) - above])
        gains = (sides[..., 1:, :] ** 2).sum(axis=3) / (sides[..., 0, :] + LEAF_PRIOR)
        upper = nodes * tests[gains.sum(axis=0).argmax(axis=2)]
        nodes = np.concatenate([upper, nodes - upper], axis=1)
    weights = nodes * trial.train[:, None]
    return np.asarray(nodes.mT @ (weights @ residuals / (weights.sum(2)[..., None] + LEAF_PRIOR)))


def one_tree(sample: Sample, depth: int) -> Floats:
    one = trial(sample)
    contrasts = directions(one.target.shape[1], sample.rng("tree"))
    return one.of_held(grow(one, tests(sample), one.residuals, contrasts, depth))[None]


def stump(sample: Sample) -> Floats:
    return one_tree(sample, 1)


def small_tree(sample: Sample) -> Floats:
    return one_tree(sample, DEPTH)


def boosting(sample: Sample) -> Floats:
    one, rng = trial(sample), sample.rng("boosting")
    fitted, stages = np.zeros_like(one.residuals), []
    for _ in range(ROUNDS):
        contrasts = directions(one.target.shape[1], rng)
        fitted += LEARNING_RATE * grow(one, tests(sample), one.residuals - fitted, contrasts, DEPTH)
        stages.append(one.of_held(fitted))
    return np.array([stages[ROUNDS // 2 - 1], stages[-1]])
