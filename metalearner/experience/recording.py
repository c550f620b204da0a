"""Finding the runs that experience lacks, and making them."""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from metalearner.experience.database import FAILED, SKIPPED, pack, put, put_run
from metalearner.experience.judging import loss_on, validated_loss
from metalearner.experience.samples import Exam, Sample, Source, digest, set_exam
from metalearner.features import catalogue, measure
from metalearner.features.registry import Measure, own_measures, restore_measures
from metalearner.lineup import candidate_for, resolve
from metalearner.studies.contestants import Registries
from metalearner.studies.fingerprint import settings_digest
from metalearner.studies.runner import Job
from metalearner.trials import failure, run_trial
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
    try:
        return f"{entry.version}-{settings_digest(entry.estimators[task])[:10]}"
    except ValueError as error:
        raise ValueError(
            f"{entry.name} refers to something that cannot be pickled, so a change in it could not "
            f"be noticed: {error.__cause__}. Make that object inside its fit."
        ) from error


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
    retry_failed: bool

    @classmethod
    def of(cls, task: str, learners: Any, measures: Sequence[str] | None, *limits: Any) -> "Wanted":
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
        versions = [(entry, version_of(entry, task)) for entry in resolve(learners, task)]
        return cls(versions, groups, *limits)

    def make_current(self, database: sqlite3.Connection, task: str) -> None:
        """From now on, results are those of these versions of the learners."""
        for entry, version in self.learners:
            about = {"learner": entry.name, "task": task, "learner_family": entry.family}
            facts = {"offers_rule": entry.offers_rule(task), "startup": entry.startup}
            put(database, "learners", about | facts | {"version": version})

    def missing_measures(
        self, database: sqlite3.Connection, sample: Sample, episode: str
    ) -> Iterator[Job[Row]]:
        query = "SELECT measure_group, version FROM measures WHERE episode=?"
        measured = set(database.execute(query, [episode]))
        for group, (names, version) in self.groups.items():
            if (group, version) not in measured:
                row = {"episode": episode, "measure_group": group, "version": version}
                yield Job(partial(_measure, sample, names, own_measures(), row))

    def missing_runs(
        self, database: sqlite3.Connection, sample: Sample, episode: str, tally: Counter[str]
    ) -> Iterator[Job[Row]]:
        """`tally` counts the runs that are `reused`, and those that are `too slow` to make."""
        query = "SELECT learner, version, status FROM runs WHERE episode=?"
        statuses = {(name, v): status for name, v, status in database.execute(query, [episode])}
        # An objection is heard afresh, since a learner that is asked for by name raises none.
        unsettled = (SKIPPED, FAILED) if self.retry_failed else SKIPPED
        for entry, version in self.learners:
            status = statuses.get((entry.name, version))
            if status and not status.startswith(unsettled):
                tally["reused"] += 1
                continue
            row = {"episode": episode, "learner": entry.name, "version": version}
            candidate = candidate_for(entry, set_exam(sample).problem)
            if candidate.objection:
                if status != SKIPPED + candidate.objection:
                    put_run(database, row | {"status": SKIPPED + candidate.objection, "seconds": 0})
            elif (candidate.cost or 0) > self.max_seconds:
                tally["too slow"] += 1
            else:
                needed = Registries.needed_by([entry.estimators[sample.task]])
                yield Job(partial(_run, sample, entry, needed, row | {"estimate": candidate.cost}))


def _measure(sample: Sample, names: list[str], own: dict[str, Measure], row: dict[str, Any]) -> Row:
    restore_measures(own)
    problem = set_exam(sample).problem
    started = time.thread_time()
    values = measure(problem, names).to_dict()
    return "measures", row | {
        "seconds": time.thread_time() - started,
        "measured": json.dumps(values),
    }


def _run(sample: Sample, entry: Entry, registries: Registries | None, row: dict[str, Any]) -> Row:
    if registries:
        registries.adopt()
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
        return {"status": failure(error)}
    return {
        "loss": loss_on(task, exam.answers, test),
        "validated_loss": validated_loss(task, truth, out_of_fold),
        "arrays": pack(out_of_fold=out_of_fold, test=test),
    }
