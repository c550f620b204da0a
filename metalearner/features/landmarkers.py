"""How well quick learners of different biases predict held-out rows, and which beats which."""

from collections.abc import Callable

import numpy as np

from metalearner.features import sketches, tree_sketches
from metalearner.features.held_out import skill, trial
from metalearner.features.sample import Formula, Formulas, Sample, shared
from toolbox.arrays import Floats

LEAST_LOSS = 0.02  # keeps the ratio of two nearly perfect learners from being mere noise


def skill_of(sketch: Callable[[Sample], Floats]) -> Formula:
    return shared(lambda sample: skill(trial(sample), sketch(sample), sample.classifying))


def advantage(one: Formula, other: Formula) -> Formula:
    """The log of the ratio of their losses: about the share of `other`'s that `one` saves."""
    return lambda s: np.log((1 + LEAST_LOSS - other(s)) / (1 + LEAST_LOSS - one(s)))


linear = skill_of(sketches.linear)
additive = skill_of(sketches.additive)
kernel = skill_of(sketches.kernel)
nearest = skill_of(sketches.nearest)
neighbours = skill_of(sketches.attended_neighbours)
naive_bayes = skill_of(sketches.naive_bayes)
prototypes = skill_of(sketches.prototypes)
tallying = skill_of(sketches.tallying)
lexicographic = skill_of(sketches.lexicographic)
stump = skill_of(tree_sketches.stump)
tree = skill_of(tree_sketches.small_tree)
boosting = skill_of(tree_sketches.boosting)


def best(sample: Sample) -> float:
    return float(max(one(sample) for one in (linear, kernel, boosting)))


LANDMARKERS: Formulas = {
    "linear_skill": ("signal that a linear model finds", linear),
    "additive_skill": ("signal that a curve for each column finds", additive),
    "kernel_skill": ("signal that a smooth surface finds", kernel),
    "nearest_skill": ("signal that the nearest row gives", nearest),
    "neighbours_skill": ("signal that similar rows give", neighbours),
    "naive_bayes_skill": ("signal that naive Bayes finds", naive_bayes),
    "prototype_skill": ("signal that prototypes find", prototypes),
    "tallying_skill": ("signal that equal weights find", tallying),
    "lexicographic_skill": ("signal that taking the best cue finds", lexicographic),
    "stump_skill": ("signal that a single split finds", stump),
    "tree_skill": ("signal that a small tree finds", tree),
    "boosting_skill": ("signal that boosted trees find", boosting),
    "predictability": ("predictability", advantage(best, lambda _: 0)),
    "nonlinearity": ("structure that a linear model misses", advantage(best, linear)),
    "additive_over_linear": ("curved effects of single columns", advantage(additive, linear)),
    "kernel_over_linear": ("smooth, non-linear structure", advantage(kernel, linear)),
    "kernel_over_additive": ("smooth interactions between columns", advantage(kernel, additive)),
    "nearest_over_linear": ("likeness of the very nearest rows", advantage(nearest, linear)),
    "neighbours_over_linear": ("local structure", advantage(neighbours, linear)),
    "nearest_over_neighbours": ("fine local detail", advantage(nearest, neighbours)),
    "naive_bayes_over_linear": ("independent evidence in columns", advantage(naive_bayes, linear)),
    "prototype_over_linear": ("outcomes that form their own clouds", advantage(prototypes, linear)),
    "tallying_over_linear": ("columns that count about equally", advantage(tallying, linear)),
    "lexicographic_over_tallying": (
        "a clear pecking order among the columns",
        advantage(lexicographic, tallying),
    ),
    "stump_over_linear": ("signal in a single threshold", advantage(stump, linear)),
    "tree_over_linear": ("rule-like structure", advantage(tree, linear)),
    "tree_over_stump": ("signal beyond the first split", advantage(tree, stump)),
    "boosting_over_linear": ("thresholds and interactions", advantage(boosting, linear)),
    "boosting_over_additive": ("sharp interactions between columns", advantage(boosting, additive)),
    "boosting_over_kernel": ("steps rather than smooth change", advantage(boosting, kernel)),
}
