"""Sizes, column types and the shape of the target."""

import numpy as np
from scipy.special import entr

from metalearner.features.sample import POOL_CELLS, Formulas, Sample, shared
from metalearner.features.views import mean, numbers, quantity, spread, unit_of, z_scores
from toolbox.arrays import Floats, Integers
from toolbox.targets import skewness

MANY_LEVELS, FEW_VALUES = 10, 10


@shared
def level_counts(sample: Sample) -> Integers:
    """For each column of the whole table, its levels, or 0 if it is not a category."""
    features = sample.problem.table.features
    return np.array([len(one.levels) if one.kind == "category" else 0 for one in features])


def missing_share(sample: Sample) -> float:
    values = sample.problem.table.values
    rows = sample.draw(len(values), max(1, POOL_CELLS // 4 // values.shape[1]), "gaps")
    return mean(np.isnan(values[rows]))


def duplicate_share(sample: Sample) -> float:
    rows = np.ascontiguousarray(sample.values + 0.0)  # adding zero makes -0.0 into 0.0
    rows[np.isnan(rows)] = np.inf
    return 1 - len({row.tobytes() for row in rows}) / len(rows)


@shared
def distinct_values(sample: Sample) -> Integers:
    ordered = numbers(sample).ordered
    return np.asarray(1 + (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1))


def discrete_share(sample: Sample) -> float:
    return mean(distinct_values(sample) <= min(FEW_VALUES, max(2, len(sample) / 3)))


def effective_share(sample: Sample) -> float:
    weights = sample.pool_weights / sample.pool_weights.max()
    return float(weights.mean() ** 2 / np.mean(weights**2))


@shared
def value_shares(sample: Sample) -> Floats:
    """The weight of each class, or of each distinct quantity."""
    codes = sample.pool_target
    if not sample.classifying:
        codes = np.unique(codes, return_inverse=True)[1]
    classes = sample.problem.target.shape[1] if sample.classifying else 0
    return np.asarray(np.bincount(codes, sample.pool_weights, classes) / sample.pool_weights.sum())


def target_skewness(sample: Sample) -> float:
    return 0 if sample.classifying else skewness(sample.pool_target / unit_of(sample.pool_target))


def target_tails(sample: Sample) -> float:
    return float(np.mean(np.square(quantity(sample) ** 2)))


def log_target_gain(sample: Sample) -> float:
    """By how much a logarithm makes a target that is never negative less skewed."""
    target = sample.target / unit_of(sample.target)
    if target.min() < 0 or not target.any():
        return 0
    shift = 0 if target.all() else target[target > 0].min()
    return abs(skewness(z_scores(target))) - abs(skewness(z_scores(np.log(target + shift))))


GENERAL: Formulas = {
    "rows": ("number of rows", lambda s: s.problem.shape.rows),
    "features": ("number of columns", lambda s: s.problem.shape.features),
    "design_width": ("number of columns and categories", lambda s: s.problem.shape.width),
    "rows_per_feature": (
        "rows per column",
        lambda s: s.problem.shape.rows / s.problem.shape.features,
    ),
    "features_per_row": (
        "columns per row",
        lambda s: s.problem.shape.features / s.problem.shape.rows,
    ),
    "categorical_share": ("columns of categories", lambda s: mean(level_counts(s) > 0)),
    "many_level_share": (
        "columns with many categories",
        lambda s: mean(level_counts(s) > MANY_LEVELS),
    ),
    "most_levels": ("categories in the most varied column", lambda s: level_counts(s).max()),
    "binary_share": ("two-valued numeric columns", lambda s: mean(distinct_values(s) == 2)),
    "discrete_share": ("numeric columns with few values", discrete_share),
    "missing_share": ("missing cells", missing_share),
    "duplicate_share": ("repeated rows", duplicate_share),
    "weight_evenness": ("evenness of the rows' weights", effective_share),
    "classes": ("number of classes", lambda s: s.problem.shape.outputs * s.classifying),
    "rarest_class_share": (
        "share of the rarest class",
        lambda s: value_shares(s).min() if s.classifying else 0,
    ),
    "target_concentration": ("share of the commonest outcome", lambda s: value_shares(s).max()),
    "target_skewness": ("lopsidedness of the target", target_skewness),
}
OF_CLASSES: Formulas = {
    "class_imbalance": ("imbalance among the classes", lambda s: spread(value_shares(s))),
    "class_entropy": (
        "uncertainty about the class",
        lambda s: entr(value_shares(s)).sum() / np.log(2),
    ),
    "rows_per_class": (
        "rows per class",
        lambda s: s.problem.shape.rows / s.problem.shape.outputs,
    ),
}
OF_QUANTITIES: Formulas = {
    "target_tails": ("extreme values of the target", target_tails),
    "log_target_gain": ("a target that varies by factors, not by steps", log_target_gain),
    "target_distinct_share": (
        "distinct values of the target",
        lambda s: len(value_shares(s)) / len(s.pool),
    ),
}
