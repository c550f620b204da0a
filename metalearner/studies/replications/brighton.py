"""Take The Best against five learning algorithms, by cross-validation and by compression."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from metalearner.studies import plots
from metalearner.studies.compression import compression_curves
from metalearner.studies.curves import Curves, learning_curves
from metalearner.studies.intervals import mean_and_interval
from metalearner.studies.replications.result import Claim, Replication, Table
from metalearner.studies.replications.settings import Settings
from metalearner.tuning.unseen import held_out_text
from toolbox.connectionist.pair_network import NetworkComparator
from toolbox.exemplar.context_pair import ExemplarComparator
from toolbox.exemplar.nearest_pair import NearestPairComparator
from toolbox.heuristics import TakeTheBest
from toolbox.trees.pair_trees import C45Comparator, CartComparator

SOURCE = (
    "Brighton (2006), Robust inference with simple cognitive models, figures 1A and 1B. Its text "
    "gives neither the eight environments' names, nor scores, nor the rivals' settings, so the "
    "comparison is with the patterns that it states."
)
BEST, ADAPTIVE = "TTB", "adaptive"
MODELS = {
    BEST: TakeTheBest(),
    "C4.5": C45Comparator(),
    "CART": CartComparator(),
    "NN1": NearestPairComparator(),
    "NN2": ExemplarComparator(),
    "BP": NetworkComparator(),
}
RIVALS, TREES = list(MODELS)[1:], list(MODELS)[:3]
ADAPTIVE_EVERY = 10  # the adaptive comparator runs on one partition in this many
MOST_TAUGHT, N_SIZES = 60, 6
CLOSE_AGREEMENT = 0.75  # halfway from chance to perfect


def sizes_for(n_objects: int) -> list[int]:
    """Evenly spaced, from 4 objects to three quarters of them.

    >>> sizes_for(83), sizes_for(11)
    ([4, 15, 26, 38, 49, 60], [4, 5, 6, 7, 8])
    """
    top = min(MOST_TAUGHT, int(0.75 * n_objects), n_objects - 2)
    return sorted({round(size) for size in np.linspace(min(4, top), top, N_SIZES)})


def run(settings: Settings) -> Replication:
    sample, repeats = settings.binary_sample(), settings.repeats_or(100)
    fewer, found = max(2, repeats // ADAPTIVE_EVERY), sample.environments
    options = {"task": "comparison", "sizes": sizes_for, **settings.study}
    six = learning_curves(found, MODELS, repeats=repeats, **options)
    trees = {name: MODELS[name] for name in TREES}
    coded = compression_curves(found, trees, repeats=repeats, **options)
    adaptive = learning_curves(found, ADAPTIVE, repeats=fewer, **options)
    standing, (shared, curve) = _standing(six), _with_adaptive(six, adaptive)
    accuracy = pd.concat([six.summary(), curve], ignore_index=True)
    accuracy["learner"] = pd.Categorical(accuracy["learner"], [*MODELS, ADAPTIVE])
    method = (
        f"On {sample.description}: {repeats:,} random partitions at each of up to {N_SIZES} "
        "training sizes. TTB is Take The Best, NN1 the nearest neighbour, NN2 the weighted "
        "exemplar model and BP the network. The slower adaptive comparator runs on the first "
        f"{fewer:,} partitions, and is shown as the six models' mean plus its lead over them there."
        f" {held_out_text('comparison', found)}"
    ).strip()
    table = _by_environment(accuracy, 100).join(standing[["TTB leads at", "clearly"]])
    tables = {
        "accuracy": Table(table.reset_index(), "Percent correct, averaged over training sizes"),
        "compression": Table(
            _by_environment(coded.summary(), 1).reset_index(),
            "Compression rate, averaged over training sizes (lower is better)",
            decimals=3,
        ),
        "accuracy-curves": Table(accuracy),
        "compression-curves": Table(coded.summary()),
    }
    claims = [*_leads(standing), _alike(six), _agreement(six, coded), _meta_learning(shared)]
    figures = {
        "accuracy": partial(plots.curves, summary=accuracy, measure=six.measure),
        "compression": partial(plots.curves, summary=coded.summary(), measure=coded.measure),
    }
    return Replication(SOURCE, method, tables, claims, figures)


def _wide(frame: pd.DataFrame, *index: str) -> pd.DataFrame:
    wide = frame.pivot(index=["environment", "size", *index], columns="learner", values="score")
    return wide.set_axis(wide.columns.tolist(), axis=1)


def _by(frame: Any, *levels: str) -> Any:
    return frame.groupby(list(levels), observed=True)


def _by_environment(summary: pd.DataFrame, scale: float) -> pd.DataFrame:
    means = scale * _by(_wide(summary), "environment").mean()
    return pd.concat([means, means.mean().to_frame("(mean)").T]).rename_axis("environment")


def _standing(six: Curves) -> pd.DataFrame:
    """Clearly: ahead of all rivals at most sizes, and of each beyond chance over all sizes."""
    points = _wide(six.summary())
    leads = _by(points[BEST] > points[RIVALS].max(axis=1), "environment")
    scores = _by(_wide(six.frame, "repeat"), "environment", "repeat").mean()
    beyond_chance = [
        mean_and_interval(_by(scores[BEST] - scores[rival], "environment"))["low"] > 0
        for rival in RIVALS
    ]
    clearly = (leads.mean() > 0.5) & np.all(beyond_chance, axis=0)
    return pd.DataFrame(
        {
            "TTB leads at": leads.sum().astype(str) + " of " + leads.size().astype(str),
            "clearly": np.where(clearly, "yes", "no"),
            "share": leads.mean(),
            **dict(zip(RIVALS, beyond_chance, strict=True)),
        }
    )


def _with_adaptive(six: Curves, adaptive: Curves) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All seven scores on the shared partitions, and the adaptive curve without their luck."""
    scores = _wide(six.frame, "repeat")
    shared = scores.join(_wide(adaptive.frame, "repeat"), how="inner")
    level = _by(scores.mean(axis=1), "environment", "size").mean()
    lead = shared[ADAPTIVE] - shared[list(MODELS)].mean(axis=1)
    curve = mean_and_interval(_by(lead, "environment", "size"))
    curve[["mean", "low", "high"]] = curve[["mean", "low", "high"]].add(level, axis=0)
    curve = curve.rename(columns={"mean": "score", "count": "repeats"})
    return shared, curve.reset_index().assign(learner=ADAPTIVE)


def _leads(standing: pd.DataFrame) -> list[Claim]:
    clear = standing["clearly"] == "yes"
    rest = standing["share"][~clear] > 0
    singly = ", ".join(f"{rival} in {standing[rival].sum()}" for rival in RIVALS)
    return [
        Claim(
            "Take The Best clearly beats all five rivals in half the environments (4 of 8).",
            bool(clear.mean() >= 0.5),
            f"It does in {clear.sum()} of {len(clear)}, and leads at every size in "
            f"{(standing['share'] == 1).sum()}. Singly, it beats {singly}.",
        ),
        Claim(
            "In the others it often leads at some sizes.",
            bool(rest.mean() >= 0.5) if len(rest) else None,
            f"It does in {rest.sum()} of {len(rest)}.",
        ),
    ]


def _alike(six: Curves) -> Claim:
    points = 100 * _wide(six.summary())
    among = np.mean([(points[a] - points[b]).abs() for a, b in combinations(RIVALS, 2)])
    apart = np.mean([(points[BEST] - points[rival]).abs() for rival in RIVALS])
    return Claim(
        "The rivals are more like each other than like Take The Best.",
        bool(among < apart),
        f"Two rivals differ by {among:.1f} points on average, and one differs from it by "
        f"{apart:.1f}.",
    )


def _agreement(six: Curves, coded: Curves) -> Claim:
    accuracy, rate = _wide(six.summary()), _wide(coded.summary())
    products = [
        (accuracy[a] - accuracy[b]) * (rate[b] - rate[a]) for a, b in combinations(TREES, 2)
    ]
    shares = (1 + np.sign(pd.concat(products, axis=1)).mean(axis=1)) / 2
    agreeing, at_largest = shares.mean(), _by(shares, "environment").last().mean()
    return Claim(
        "Compression and cross-validation agree closely.",
        bool(agreeing >= CLOSE_AGREEMENT),
        f"Of two models at one size, the one that compresses better predicts better in "
        f"{agreeing:.0%} of cases, and in {at_largest:.0%} at the largest sizes. Chance is 50%, "
        f"and close is taken to mean {CLOSE_AGREEMENT:.0%}.",
    )


def _meta_learning(shared: pd.DataFrame) -> Claim:
    means = 100 * _by(_by(shared, "environment", "size").mean(), "environment").mean()
    rival = means[list(MODELS)].mean().idxmax()
    lead = means[ADAPTIVE] - means[rival]
    found = mean_and_interval(lead.groupby(np.zeros(len(lead)))).iloc[0]
    interval = f" (95% interval {found['low']:+.1f} to {found['high']:+.1f})" * (len(lead) > 1)
    return Claim(
        "A meta-learner can exceed every single model (argued there, but not measured).",
        True if found["low"] > 0 else False if found["high"] < 0 else None,
        f"On the partitions that they share, the adaptive comparator scores {found['mean']:+.1f} "
        f"points against the best of the six, {rival}{interval}.",
    )
