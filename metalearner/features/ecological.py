"""The structure that decides when simple heuristics match a linear rule.

After Martignon and Hoffrage (2002) and Şimşek (2013). The linear rule is least squares with an
intercept, on cues scaled to a range of 1.
"""

from typing import NamedTuple

import numpy as np

from metalearner.features.sample import Formulas, Sample, shared
from metalearner.features.statistical import pair_correlations
from metalearner.features.views import components, cues, mean, outcomes, quantity, ratio, spread
from toolbox.arrays import Floats, Integers, Mask, squared_distances

MAX_PAIRS = 4000
JITTER = 1e-9  # collinear cues share their weight
ROUNDING = 1e-6
CLUSTERS, CLUSTER_AXES, CLUSTER_STEPS = 5, 6, 6


class Rule(NamedTuple):
    weights: Floats  # positive and falling
    cues: Floats  # in that order, and turned so that more is better
    explained: float


@shared
def pairs(sample: Sample) -> tuple[Integers, Integers, Floats]:
    """Every pair of rows, or a sample of them, with its weight."""
    size = len(sample)
    if size * (size - 1) // 2 <= MAX_PAIRS:
        first, second = np.triu_indices(size, 1)
    else:
        first = np.arange(MAX_PAIRS) % size
        second = (first + sample.rng("pairs").integers(1, size, MAX_PAIRS)) % size
    return first, second, sample.weights[first] * sample.weights[second]


def differences(sample: Sample, values: Floats) -> Floats:
    first, second, _ = pairs(sample)
    return np.asarray(values.take(first, axis=-1) - values.take(second, axis=-1))


@shared
def cue_signs(sample: Sample) -> Floats:
    return np.asarray(np.sign(differences(sample, cues(sample).scores.astype(np.float32))))


@shared
def validities(sample: Sample) -> Floats:
    """How often each cue, in its better direction, is right where it and the criterion differ."""
    criterion = quantity(sample) if sample.classifying else sample.target
    stakes = np.sign(differences(sample, criterion)) * pairs(sample)[2]
    signs = cue_signs(sample)
    return np.asarray(0.5 + ratio(np.abs(signs @ stakes), np.abs(signs) @ np.abs(stakes)) / 2)


def discrimination(sample: Sample) -> float:
    weights = pairs(sample)[2]
    return mean(np.abs(cue_signs(sample)) @ weights) / weights.sum()


@shared
def rule(sample: Sample) -> Rule:
    scores, shares = cues(sample).scores, sample.weights / len(sample)
    centred, target = scores - (scores @ shares)[:, None], quantity(sample)
    target = target - target @ shares
    together = centred @ (target * shares)
    slopes = np.linalg.solve(centred * shares @ centred.T + JITTER * np.eye(len(scores)), together)
    spans = np.ptp(scores, axis=1)
    order = np.argsort(-np.abs(slopes) * spans, kind="stable")
    turned = scores * ratio(np.sign(slopes), spans)[:, None]
    explained = np.clip(ratio(slopes @ together, target**2 @ shares), 0, 1)
    return Rule((np.abs(slopes) * spans)[order], turned[order], float(explained))


@shared
def leads(sample: Sample) -> Floats:
    """(cues, pairs): by how much the first row leads on each of the rule's cues."""
    return differences(sample, rule(sample).cues.astype(np.float32))


def share_of_pairs(sample: Sample, chosen: Mask) -> float:
    """Among the pairs that differ on some cue."""
    weights = pairs(sample)[2] * leads(sample).any(axis=0)
    return float(ratio(weights @ chosen, weights.sum()))


def dominance(sample: Sample, margins: Floats) -> float:
    ahead, behind = margins.max(axis=0) > ROUNDING, margins.min(axis=0) < -ROUNDING
    return share_of_pairs(sample, ahead != behind)


def lexicographic_agreement(sample: Sample) -> float:
    margins = leads(sample)
    decisive = margins[(margins != 0).argmax(axis=0), np.arange(margins.shape[1])]
    return share_of_pairs(sample, decisive * (rule(sample).weights @ margins) > 0)


def tallying_agreement(sample: Sample) -> float:
    margins = leads(sample)
    return share_of_pairs(
        sample, np.sign(margins).sum(axis=0) * (rule(sample).weights @ margins) > 0
    )


def noncompensatoriness(sample: Sample) -> float:
    """The share of the weights, the last aside, that exceed all the later ones together."""
    weights = rule(sample).weights
    later = weights[:0:-1].cumsum()[::-1]
    return mean(weights[:-1] > later + ROUNDING * weights[0]) if len(later) else 1.0


def weight_inequality(sample: Sample) -> float:
    """The Gini coefficient."""
    weights = rule(sample).weights
    balance = len(weights) - 1 - 2 * np.arange(len(weights))
    return float(ratio(balance @ weights, len(weights) * weights.sum()))


def k_means(points: Floats) -> tuple[Floats, float]:
    """(clusters, rows) memberships, and the scatter within them. Starts along the first axis."""
    count = int(np.clip(len(points) // 8, 1, CLUSTERS))
    nearest = np.argsort(np.argsort(points[:, 0], kind="stable")) * count // len(points)
    for _ in range(CLUSTER_STEPS):
        members = np.asarray(nearest == np.arange(count)[:, None], dtype=float)
        centres = ratio(members @ points, members.sum(axis=1, keepdims=True))
        distances = squared_distances(centres, points)
        nearest = distances.argmin(axis=0)
    return members, float((distances * members).sum())


@shared
def clusters(sample: Sample) -> tuple[Floats, float]:
    return k_means(components(sample)[:CLUSTER_AXES].T)


def cluster_structure(sample: Sample) -> float:
    """How much tighter the clusters are than those of one normal cloud of the same shape."""
    axes = components(sample)[:CLUSTER_AXES].T
    noise = sample.rng("cloud").normal(size=axes.shape)
    cloud = np.linalg.qr(noise - noise.mean(axis=0), mode="reduced")[0]
    reference = k_means(cloud * np.linalg.norm(axes[:, : cloud.shape[1]], axis=0))[1]
    return float(ratio(reference - clusters(sample)[1], reference))


def cluster_relevance(sample: Sample) -> float:
    """The adjusted share of the target's variance that the clusters explain."""
    members, targets = clusters(sample)[0] * sample.weights, outcomes(sample)
    centred = targets - (targets @ sample.weights / len(sample))[:, None]
    between = ratio((centred @ members.T) ** 2, members.sum(axis=1)).sum()
    explained = ratio(between, (centred**2 @ sample.weights).sum())
    return float(max(0, 1 - (1 - explained) * (len(sample) - 1) / (len(sample) - len(members))))


ECOLOGICAL: Formulas = {
    "redundancy": ("columns that say the same thing", lambda s: mean(pair_correlations(s))),
    "mean_validity": (
        "how often a typical column points the right way",
        lambda s: mean(validities(s)),
    ),
    "best_validity": (
        "how often the best column points the right way",
        lambda s: validities(s).max(),
    ),
    "validity_dispersion": (
        "the gap between more and less reliable columns",
        lambda s: spread(validities(s)),
    ),
    "discrimination": ("columns that tell rows apart", discrimination),
    "noncompensatoriness": ("columns that outweigh all weaker ones together", noncompensatoriness),
    "weight_inequality": ("inequality in how much the columns count", weight_inequality),
    "lexicographic_agreement": (
        "pairs of rows that the best column puts in order",
        lexicographic_agreement,
    ),
    "tallying_agreement": (
        "pairs of rows that a vote of the columns puts in order",
        tallying_agreement,
    ),
    "simple_dominance": (
        "pairs of rows where one leads in every column",
        lambda s: dominance(s, leads(s)),
    ),
    "cumulative_dominance": (
        "pairs of rows where one stays ahead as columns add up",
        lambda s: dominance(s, leads(s).cumsum(axis=0)),
    ),
    "linear_predictability": ("how well a weighted sum fits", lambda s: rule(s).explained),
    "scarcity": (
        "scarcity of columns for its rows",
        lambda s: np.log2(s.problem.shape.rows) / s.problem.shape.features,
    ),
    "cluster_structure": ("clustering of the rows", cluster_structure),
    "cluster_relevance": ("clusters that go with the target", cluster_relevance),
}
