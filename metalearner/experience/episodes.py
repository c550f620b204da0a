"""Reading the database's rows back as episodes."""

import json
import sqlite3
from collections.abc import Iterator

from metalearner.experience.database import SKIPPED, unpack
from metalearner.experience.judging import SCORINGS
from metalearner.experience.replay import Episode, Run
from metalearner.policy import Candidate
from metalearner.policy.plan import outcome_of
from toolbox import registry
from toolbox.comparison.problem import PairTruth
from toolbox.truth import Truth

EPISODES = """
    SELECT environment, family, size, repeat, episode, baseline, arrays FROM current_episodes
    WHERE task=? ORDER BY environment, size, repeat"""
RUNS = """
    SELECT learner, learner_family, offers_rule, startup, status, loss, seconds, estimate, arrays
    FROM runs JOIN learners USING (learner, version) WHERE episode=? AND task=?"""


def read_measures(
    database: sqlite3.Connection, episode: str
) -> dict[str, tuple[dict[str, float], float]]:
    """By group of meta-features: their values, and the seconds that they took."""
    query = "SELECT measure_group, measured, seconds FROM measures WHERE episode=? ORDER BY 1"
    found = database.execute(query, [episode])
    try:
        return {group: (json.loads(values), seconds) for group, values, seconds in found}
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError("some meta-features cannot be read") from error


def read_episodes(database: sqlite3.Connection, task: str) -> Iterator[Episode]:
    """Those that were measured, and in which some learner worked."""
    for *place, key, baseline, packed in database.execute(EPISODES, [task]).fetchall():
        environment, family, size, repeat = place
        arrays, groups = unpack(packed), read_measures(database, key)
        answers, floor = arrays.pop("answers"), float(arrays.pop("floor"))
        truth = (PairTruth if task == "comparison" else Truth)(**arrays, floor=floor)
        candidates, runs = _read_runs(database, key, task, truth)
        features = {name: value for values, _ in groups.values() for name, value in values.items()}
        episode = Episode(
            environment,
            family,
            task,
            size,
            repeat,
            truth,
            answers,
            baseline,
            features,
            group_of={name: group for group, (values, _) in groups.items() for name in values},
            group_seconds={group: seconds for group, (_, seconds) in groups.items()},
            candidates=candidates,
            runs=runs,
        )
        if episode.worked and "rows" in features:
            yield episode


def _read_runs(
    database: sqlite3.Connection, episode: str, task: str, truth: Truth
) -> tuple[list[Candidate], dict[str, Run]]:
    # In the order of a live fit, so that even rounding comes out the same.
    places = {entry.name: place for place, entry in enumerate(registry.entries(task))}
    rows = database.execute(RUNS, [episode, task]).fetchall()
    rows.sort(key=lambda row: (places.get(row[0], len(places)), row[0]))
    candidates, runs = [], {}
    for name, family, offers_rule, startup, status, loss, seconds, estimate, packed in rows:
        objection = status.removeprefix(SKIPPED) if status.startswith(SKIPPED) else None
        candidates.append(
            Candidate(name, estimate, objection, False, family, bool(offers_rule), startup or 0)
        )
        if packed is not None:
            arrays = unpack(packed)
            outcome = outcome_of(truth, SCORINGS[task].surrogate, arrays["out_of_fold"])
            runs[name] = Run(seconds, loss, outcome, **arrays)
        elif not objection:
            runs[name] = Run(seconds)
    return candidates, runs
