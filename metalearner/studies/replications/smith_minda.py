"""Smith and Minda's exceptions, which people first misclassify and then learn."""

from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from environments.experiments.smith_minda import (
    BLOCKS_PER_SEGMENT,
    DIMENSIONS,
    SEGMENTS,
    with_exceptions,
)
from metalearner.studies import plots
from metalearner.studies.replications.proportions import read_proportions
from metalearner.studies.replications.result import Claim, Replication, Table
from metalearner.studies.replications.settings import Settings
from metalearner.studies.store import Arrays
from toolbox.bayes.cells import ClusterPrior
from toolbox.bayes.hdp import HDPClassifier

SOURCE = (
    "Griffiths, Canini, Sanborn & Navarro (2007), Unifying rational models of categorization via "
    "the hierarchical Dirichlet process, on Smith & Minda (1998), Experiment 2. The published "
    "curves are read from its Figure 2."
)
ALPHAS = {"prototype": 0.0, "exemplar": np.inf, "HDP": None}
PSEUDO_COUNT = 10.0  # the paper fitted this for each person, and does not give the values
PUBLISHED = {
    "prototype": [0.37, 0.31, 0.27, 0.25, 0.23, 0.21, 0.20, 0.19, 0.18, 0.18],
    "HDP": [0.30, 0.33, 0.39, 0.42, 0.46, 0.49, 0.51, 0.54, 0.56, 0.57],
}
FILE, EXCEPTION = "smith_minda1998_exp2_nls.csv", "111101"


def run(settings: Settings) -> Replication:
    items, samples = with_exceptions(), settings.repeats_or(200)
    curves = {} if settings.data is None else {"people": _read_people(settings.data, items)}
    models = [
        HDPClassifier(
            alpha=alpha,
            gamma=np.inf,
            prior=ClusterPrior(PSEUDO_COUNT),
            calibrate=False,
            chains=1,
            sweeps=10 * samples if alpha is None else 1,  # the limits have nothing to sample
            random_state=settings.random_state,
        )
        for alpha in ALPHAS.values()
    ]
    segments = pd.RangeIndex(1, SEGMENTS + 1, name="segment")
    calls = [partial(_predict, model, segment) for model in models for segment in segments]
    found = np.array([one["A"] for one in settings.compute(calls, "Exceptions", "fits")])
    for name, chances in zip(ALPHAS, np.split(found, len(models)), strict=True):
        curves[name] = pd.DataFrame(chances, segments, items.index)
    shown = pd.DataFrame({name: one[EXCEPTION] for name, one in curves.items()})
    shown = shown.assign(**{f"published {name}": one for name, one in PUBLISHED.items()})
    method = (
        f"Each model learns 4 more blocks of the 14 items a segment, under Beta({PSEUDO_COUNT:g}, "
        f"{PSEUDO_COUNT:g}) features and with no guessing; nothing is fitted to people, as the "
        f"published curves were. The HDP learns alpha, in {10 * samples:,} sweeps a segment."
    )
    tables = {
        "exception": Table(shown.reset_index(), f"P(A) for A's exception, {EXCEPTION}", 2),
        "items": Table(pd.concat(curves, names=["learner"]).reset_index()),
    }
    figures = {"curves": partial(_draw, curves, items)}
    return Replication(SOURCE, method, tables, _claims(curves, items), figures)


def _predict(model: HDPClassifier, segment: int) -> Arrays:
    """Each item's P(A) after a segment."""
    items = with_exceptions()
    seen = pd.concat([items] * (BLOCKS_PER_SEGMENT * segment))
    fitted = clone(model).fit(seen[DIMENSIONS], seen["category"])
    return {"A": fitted.predict_proba(items[DIMENSIONS])[:, 0]}


def _read_people(folder: str | PathLike[str], items: pd.DataFrame) -> pd.DataFrame:
    segments = pd.RangeIndex(1, SEGMENTS + 1, name="segment")
    keys = segments.to_frame().merge(items[DIMENSIONS], how="cross")
    shares = read_proportions(folder, FILE, pd.MultiIndex.from_frame(keys), "n_A", out_of="n")
    return pd.DataFrame(shares.to_numpy().reshape(SEGMENTS, -1), segments, items.index)


def _claims(curves: dict[str, pd.DataFrame], items: pd.DataFrame) -> list[Claim]:
    odd = items.index[items["exception"]]
    right = {name: (one[odd[0]] + 1 - one[odd[1]]) / 2 for name, one in curves.items()}

    def crosses(name: str) -> bool:
        return bool(right[name].iloc[0] < 0.5 < right[name].iloc[-1])

    def course(name: str) -> str:
        return f"from {right[name].iloc[0]:.2f} to {right[name].iloc[-1]:.2f}"

    seen = "people" in curves
    return [
        Claim(
            "The HDP crosses over on the exceptions.",
            crosses("HDP"),
            f"Its chance of being right on them goes {course('HDP')}.",
        ),
        Claim(
            "The prototype and exemplar models do not.",
            bool(max(right["prototype"].max(), right["exemplar"].max()) < 0.5),
            f"Theirs go {course('prototype')} and {course('exemplar')}.",
        ),
        Claim(
            "People cross over.",
            crosses("people") if seen else None,
            f"They go {course('people')}." if seen else f"Give --data a folder with {FILE}.",
        ),
    ]


def _draw(curves: dict[str, pd.DataFrame], items: pd.DataFrame, figure: Any) -> None:
    colours = dict(zip("AB", plots.COLOURS, strict=False))
    panels = plots.panels(figure, len(curves), len(curves))
    for axes, (name, curve) in zip(panels, curves.items(), strict=True):
        axes.plot(curve.loc[:, ~items["exception"]], color="#BBBBBB", linewidth=0.7)
        for item, category in items["category"][items["exception"]].items():
            axes.plot(curve[item], "o-", color=colours[category], label=f"{category}'s exception")
        if name in PUBLISHED:
            axes.plot(curve.index, PUBLISHED[name], "k--", label="A's exception, published")
        axes.axhline(0.5, color="grey", linestyle=":")
        axes.set(title=name, xlabel="segment", ylim=(0, 1), xticks=[1, 4, 7, 10])
    panels[0].set_ylabel("probability of answering A")
    figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside upper center", ncols=3)
