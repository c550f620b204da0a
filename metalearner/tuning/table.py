"""Experience without its predictions: a row per episode, of meta-features and losses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from metalearner.experience.judging import SCORINGS
from metalearner.experience.recording import policy_measures
from metalearner.experience.replay import Episode
from metalearner.policy.policy import allowance
from metalearner.policy.stacking import FLOOR, stack
from metalearner.tuning.known import PLACE
from toolbox.arrays import Floats

HINDSIGHT_ROWS = 4.0  # what the even prior is worth in the blend that is fitted to the test rows


def tabulate(episodes: Sequence[Episode]) -> pd.DataFrame:
    """Laid out as `known_environments` is."""
    places = [[getattr(one, part) for part in PLACE] for one in episodes]
    rows = list(map(_row, episodes))
    parts = {part: pd.DataFrame([row[part] for row in rows]) for part in rows[0]}
    measured = parts["measure"].dropna(axis=1)
    parts["measure"] = measured[
        policy_measures(episodes[0].task).index.intersection(measured.columns)
    ]
    return pd.concat(parts, axis=1).set_axis(pd.MultiIndex.from_tuples(places, names=PLACE))


def _row(episode: Episode) -> dict[str, dict[str, float]]:
    runs = {name: episode.runs[name] for name in episode.worked}
    estimates = {one.name: one.cost or allowance(episode.features) for one in episode.candidates}
    prior = np.full(len(runs), HINDSIGHT_ROWS / len(runs))
    answers, loss = episode.answers, SCORINGS[episode.task].surrogate
    shares = stack(_tests(episode), answers, np.ones(len(answers)), prior, loss)
    return {
        "measure": dict(episode.features),
        "loss": {name: run.loss / episode.baseline for name, run in runs.items()},
        "share": dict(zip(runs, shares.round(3), strict=True)),
        "seconds": {name: run.seconds for name, run in runs.items()},
        "slowness": {name: (run.seconds + 1e-4) / estimates[name] for name, run in runs.items()},
    }


def _tests(episode: Episode) -> Floats:
    return np.array([episode.runs[name].test for name in episode.worked])


def likeness(episodes: Sequence[Episode]) -> pd.DataFrame:
    """The mean correlation between two learners' departures from the consensus."""
    names = pd.Index([name for one in episodes for name in one.worked]).unique()
    total, count = np.zeros((2, len(names), len(names)))
    for one in episodes:
        predictions = _tests(one)
        if predictions.shape[2] > 1:
            predictions = np.sqrt(predictions + FLOOR)
        departures = (predictions - predictions.mean(axis=0)).reshape(len(predictions), -1)
        departures /= np.abs(departures).max() or 1
        departures /= np.linalg.norm(departures, axis=1, keepdims=True) + 1e-12
        cells = np.ix_(*2 * [names.get_indexer(one.worked)])
        total[cells] += departures @ departures.T
        count[cells] += 1
    return pd.DataFrame(total / np.maximum(count, 1), names, names)
