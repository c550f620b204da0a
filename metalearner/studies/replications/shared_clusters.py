"""With shared clusters, learning one category speeds up learning the next."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from metalearner.studies import plots
from metalearner.studies.replications.result import Claim, Replication, Table
from metalearner.studies.replications.settings import Settings
from metalearner.studies.store import Arrays
from toolbox.bayes.cells import ClusterPrior
from toolbox.bayes.hdp import HDPClassifier

SOURCE = (
    "Griffiths, Inferring structure from data (slides): the promise of the HDP with shared "
    "clusters. The slides give no figures, and these stimuli are generated."
)
FEATURES, NOISE, KINDS, OLD_ROWS, TEST_ROWS = 24, 0.2, 4, 120, 200
EXAMPLES, FEW = (1, 2, 4, 8, 16), 4
# Gamma, and whether the new categories are made of kinds that the old one had.
CONDITIONS = {
    "shared, familiar kinds": (1.0, True),
    "not shared": (np.inf, True),
    "shared, new kinds": (1.0, False),
}


def _scores(examples: int, gamma: float, familiar: bool, seed: list[int]) -> dict[str, float]:
    """How well two new categories, of one kind each, are told apart."""
    rng = np.random.default_rng(seed)
    prototypes = rng.random((2 * KINDS, FEATURES)) < 0.5

    def items(kinds: Any) -> Any:
        return prototypes[kinds] ^ (rng.random((len(kinds), FEATURES)) < NOISE)

    old = items(np.arange(OLD_ROWS) % KINDS + (0 if familiar else KINDS))
    taught, tested = np.arange(2 * examples) % 2, np.arange(TEST_ROWS) % 2
    model = HDPClassifier(
        gamma=gamma, prior=ClusterPrior(), calibrate=False, chains=1, sweeps=40, random_state=rng
    )
    tests = items(tested)
    model.fit(np.vstack([old, items(taught)]), [*[2] * OLD_ROWS, *taught])
    chances = model.predict_proba(tests)[:, :2]
    right = chances[np.arange(TEST_ROWS), tested] / chances.sum(axis=1)
    return {"accuracy": 50 + 50 * np.sign(right - 0.5).mean(), "probability": 100 * right.mean()}


def _world(examples: int, seed: list[int]) -> Arrays:
    """Each score, by condition."""
    scores = pd.DataFrame(_scores(examples, *one, seed) for one in CONDITIONS.values())
    return {str(name): values.to_numpy() for name, values in scores.items()}


def run(settings: Settings) -> Replication:
    repeats = settings.repeats_or(40)
    worlds = list(product(EXAMPLES, range(repeats)))
    calls = [partial(_world, count, [settings.random_state, repeat]) for count, repeat in worlds]
    results = settings.compute(calls, "Shared clusters", "worlds")
    runs = pd.concat(
        pd.DataFrame({"examples": count, "repeat": repeat, "learner": list(CONDITIONS), **scores})
        for (count, repeat), scores in zip(worlds, results, strict=True)
    ).pivot(index=["examples", "repeat"], columns="learner")
    means = runs.groupby("examples").mean()
    first = runs["accuracy"].loc[:FEW].groupby("repeat").mean()
    method = (
        f"An old category of {OLD_ROWS} items has {KINDS} kinds: prototypes of {FEATURES} binary "
        f"features, each flipped with chance {NOISE}. Two new categories, of one kind each, are "
        f"then learned from a few examples, with gamma 1 or infinite. Means of {repeats} worlds."
    )
    shared, apart, novel = (first[name] for name in CONDITIONS)
    claims = [
        Claim(
            statement,
            bool((shared - other).mean() > 3 * (shared - other).sem()),
            f"From up to {FEW} examples each, {shared.mean():.0f}% of choices are right, against "
            f"{other.mean():.0f}%.",
        )
        for statement, other in [
            ("Sharing clusters speeds up learning the next category.", apart),
            ("The gain comes from what was learned: kinds never seen do worse.", novel),
        ]
    ]
    captions = {
        "accuracy": "Percent of right choices between the new categories",
        "probability": "Percent probability given to the right one. Sharing lowers it: a category "
        "of few examples may yet turn out to have the other familiar kinds.",
    }
    tables = {key: Table(means[key].reset_index(), text) for key, text in captions.items()}
    return Replication(
        SOURCE, method, tables, claims, {"curves": partial(_draw, means["accuracy"])}
    )


def _draw(found: pd.DataFrame, figure: Any) -> None:
    (axes,) = plots.panels(figure, 1)
    for name, colour, marker in zip(CONDITIONS, plots.COLOURS, plots.MARKERS, strict=False):
        axes.plot(found[name], marker=marker, color=colour, markersize=5, label=name)
    axes.set(xscale="log", xlabel="examples of each new category", ylim=(50, 100))
    axes.set_ylabel("right choices between the new categories (%)")
    axes.set_xticks(EXAMPLES, list(map(str, EXAMPLES)))
    axes.minorticks_off()
    figure.legend(loc="outside upper center", ncols=3)
