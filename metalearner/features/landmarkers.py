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
    "linear_skill": ("what a weighted sum can predict", linear),
    "additive_skill": ("what a curve for each column can predict", additive),
    "kernel_skill": ("what a smooth surface can predict", kernel),
    "nearest_skill": ("what the most similar row can predict", nearest),
    "neighbours_skill": ("what similar rows can predict", neighbours),
    "naive_bayes_skill": ("what columns taken one by one can predict", naive_bayes),
    "prototype_skill": ("what typical examples can predict", prototypes),
    "tallying_skill": ("what counting all columns equally can predict", tallying),
    "lexicographic_skill": ("what going by the best column can predict", lexicographic),
    "stump_skill": ("what one yes/no question can predict", stump),
    "tree_skill": ("what a few yes/no questions can predict", tree),
    "boosting_skill": ("what many small trees can predict", boosting),
    "predictability": ("predictability", advantage(best, lambda _: 0)),
    "nonlinearity": ("patterns that a weighted sum misses", advantage(best, linear)),
    "additive_over_linear": ("curved effects of single columns", advantage(additive, linear)),
    "kernel_over_linear": ("smooth, curved patterns", advantage(kernel, linear)),
    "kernel_over_additive": (
        "columns that gradually change each other's effect",
        advantage(kernel, additive),
    ),
    "nearest_over_linear": ("likeness of the very nearest rows", advantage(nearest, linear)),
    "neighbours_over_linear": ("patterns among similar rows", advantage(neighbours, linear)),
    "nearest_over_neighbours": ("fine local detail", advantage(nearest, neighbours)),
    "naive_bayes_over_linear": (
        "columns that each add their own evidence",
        advantage(naive_bayes, linear),
    ),
    "prototype_over_linear": (
        "outcomes that form separate clusters",
        advantage(prototypes, linear),
    ),
    "tallying_over_linear": ("columns that count about equally", advantage(tallying, linear)),
    "lexicographic_over_tallying": (
        "a clear pecking order among the columns",
        advantage(lexicographic, tallying),
    ),
    "stump_over_linear": ("the worth of a single cut-off", advantage(stump, linear)),
    "tree_over_linear": ("patterns that read as rules", advantage(tree, linear)),
    "tree_over_stump": ("the worth of asking a second question", advantage(tree, stump)),
    "boosting_over_linear": (
        "cut-offs, and columns that act together",
        advantage(boosting, linear),
    ),
    "boosting_over_additive": (
        "columns that switch each other's effect",
        advantage(boosting, additive),
    ),
    "boosting_over_kernel": ("steps rather than smooth change", advantage(boosting, kernel)),
}
