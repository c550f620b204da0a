"""Finding the runs that experience lacks, and making them."""

import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from metalearner.experience.database import SKIPPED, pack, put
from metalearner.experience.judging import loss_on, validated_loss
from metalearner.experience.samples import Exam, Sample, Source, digest, set_exam
from metalearner.features import catalogue, measure
from metalearner.lineup import candidate_for
from metalearner.studies.fingerprint import settings_digest
from metalearner.studies.runner import Job
from metalearner.trials import run_trial
from toolbox.registry import Entry

Row = tuple[str, dict[str, Any]]  # a table of the database, and a row for it
# The first is in the table's own units, and the landmarkers say sooner what the others do.
UNSUITED_GROUPS = ("scale", "accuracy", "model_based")
_STARTED: set[tuple[str, str]] = set()  # a first use in this process is not timed


def policy_measures(task: str) -> pd.DataFrame:
    """The part of the meta-features' catalogue that a policy may read."""
    known = catalogue(task)
    return known[~known["group"].isin(UNSUITED_GROUPS)]


def version_of(entry: Entry, task: str) -> str:
    """The version that the registry states, and a digest of the settings and any user's code."""
    return f"{entry.version}-{settings_digest(entry.estimators[task])[:10]}"


def note_episode(database: sqlite3.Connection, source: Source, hashed: str, sample: Sample) -> str:
    """Store what replay needs to know of a sample, and return the key of its runs."""
    exam = set_exam(sample)
    problem, truth = exam.problem, exam.problem.truth
    splits = (rows.astype(np.int64) for split in problem.folds.splits for rows in split)
    episode = digest(sample.key, *splits)
    place = {"environment": source.name, "task": source.task, "data_hash": hashed}
    place_and_draw = place | {"size": len(sample.y), "repeat": sample.repeat, "episode": episode}
    matching = " AND ".join(f"{column}=?" for column in place_and_draw)
    query = f"SELECT 1 FROM episodes WHERE {matching}"
    if not database.execute(query, [*place_and_draw.values()]).fetchone():
        constant = np.tile(problem.mean_target(), (len(exam.answers), 1))
        arrays = {name: getattr(truth, name) for name in ("rows", "target", "weights", "groups")}
        facts = {
            "columns": problem.shape.features,
            "baseline": loss_on(source.task, exam.answers, constant),
            "arrays": pack(**arrays, floor=truth.floor, answers=exam.answers),
        }
        put(database, "episodes", place_and_draw | facts)
    return episode


@dataclass(frozen=True)
class Wanted:
    """The learners and the groups of meta-features that each episode of a task should have."""

    learners: list[tuple[Entry, str]]  # with their versions
    groups: dict[str, tuple[list[str], str]]  # their measures, and a version of the whole
    max_seconds: float

    @classmethod
    def noted(
        cls,
        database: sqlite3.Connection,
        task: str,
        entries: Sequence[Entry],
        measures: Sequence[str] | None,
        max_seconds: float,
    ) -> "Wanted":
        """These versions of the learners become the database's current ones."""
        learners = [(entry, version_of(entry, task)) for entry in entries]
        for entry, version in learners:
            about = {"learner": entry.name, "task": task, "learner_family": entry.family}
            facts = {"offers_rule": entry.offers_rule(task), "startup": entry.startup}
            put(database, "learners", about | facts | {"version": version})
        known = catalogue(task) if measures else policy_measures(task)
        if strange := set(measures or ()) - set(known["group"]):
            raise ValueError(
                f"{strange.pop()!r} is not a group of meta-features. "
                f"Choose from: {', '.join(known['group'].unique())}."
            )
        groups = {
            str(group): (list(rows.index), digest(rows["version"].to_dict()))
            for group, rows in known.groupby("group")
            if not measures or group in (*measures, known["group"]["rows"])
        }
        return cls(learners, groups, max_seconds)

    def missing(
        self, database: sqlite3.Connection, sample: Sample, episode: str
    ) -> Iterator[Job[Row]]:
        query = "SELECT measure_group, version FROM measures WHERE episode=?"
        measured = set(database.execute(query, [episode]))
        for group, (names, version) in self.groups.items():
            if (group, version) not in measured:
                row = {"episode": episode, "measure_group": group, "version": version}
                yield Job(partial(_measure, sample, names, row))
        done = set(database.execute("SELECT learner, version FROM runs WHERE episode=?", [episode]))
        for entry, version in self.learners:
            if (entry.name, version) not in done:
                row = {"episode": episode, "learner": entry.name, "version": version}
                yield from self._run_or_skip(database, sample, entry, row)

    def _run_or_skip(
        self, database: sqlite3.Connection, sample: Sample, entry: Entry, row: dict[str, Any]
    ) -> Iterator[Job[Row]]:
        candidate = candidate_for(entry, set_exam(sample).problem)
        if candidate.objection:
            put(database, "runs", row | {"status": SKIPPED + candidate.objection, "seconds": 0})
        elif (candidate.cost or 0) <= self.max_seconds:
            yield Job(partial(_run, sample, entry, row | {"estimate": candidate.cost}))


def _measure(sample: Sample, names: list[str], row: dict[str, Any]) -> Row:
    problem = set_exam(sample).problem
    started = time.thread_time()
    values = measure(problem, names).to_dict()
    return "measures", row | {
        "seconds": time.thread_time() - started,
        "measured": json.dumps(values),
    }


def _run(sample: Sample, entry: Entry, row: dict[str, Any]) -> Row:
    exam = set_exam(sample)
    if entry.startup and (entry.name, sample.task) not in _STARTED:
        _STARTED.add((entry.name, sample.task))
        run_trial(entry, exam.problem)
    # Processor time, which other work on the machine hardly changes.
    started = time.thread_time()
    trial = run_trial(entry, exam.problem)
    row = row | {"status": trial.status, "seconds": time.thread_time() - started}
    if trial.out_of_fold is not None:
        row |= _examined(exam, trial.learner, trial.out_of_fold)
    return "runs", row


def _examined(exam: Exam, learner: Any, out_of_fold: Any) -> dict[str, Any]:
    task, truth = exam.problem.task, exam.problem.truth
    try:
        test = exam.ask(learner)
        if not np.isfinite(test).all():
            raise ValueError("It predicted NaN or infinity.")
    except Exception as error:  # as in a fit, one learner's fault must not cost the others
        return {"status": f"failed: {type(error).__name__}: {error}"}
    return {
        "loss": loss_on(task, exam.answers, test),
        "validated_loss": validated_loss(task, truth, out_of_fold),
        "arrays": pack(out_of_fold=out_of_fold, test=test),
    }
