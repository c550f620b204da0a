"""What learners did on many environments, kept in a folder."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd
from tqdm import tqdm

from metalearner.experience import recording
from metalearner.experience.database import connect, put
from metalearner.experience.episodes import read_episodes, read_measures
from metalearner.experience.replay import Episode
from metalearner.experience.samples import MAX_ROWS, Source, data_hash, draw, training_sizes
from metalearner.lineup import resolve
from metalearner.studies.runner import QUIET_SECONDS, Job, Runner

MAX_SECONDS = 10.0
PLACE = ["environment", "family", "task", "size", "repeat"]


class Experience:
    """For each environment, training size and learner: predictions, loss and cost.

    `folder` is made when something is first recorded. Only what is new or changed runs again.

    >>> import tempfile
    >>> from environments import linear_environment
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     source = Source(linear_environment(), "regression")
    ...     experience = Experience(folder).record([source], learners="linear", n_jobs=1)
    ...     experience.to_frame().query("learner == 'ridge'")["size"].tolist()
    [20, 66]
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)

    def record(
        self,
        sources: Iterable[Source],
        *,
        learners: Any = None,
        measures: Sequence[str] | None = None,
        sizes: Sequence[int] | None = None,
        repeats: int = 1,
        max_rows: int = MAX_ROWS,
        max_seconds: float = MAX_SECONDS,
        n_jobs: int | None = -1,
        progress: bool = True,
    ) -> Self:
        """Run the learners on `repeats` draws of each training size from each source.

        `learners` is as for `AdaptiveClassifier`. One that is estimated to take more than
        `max_seconds` on a draw is not run there. `measures` names groups of meta-features: by
        default all that a policy may read.
        """
        sources = list(sources)
        _check(sources, [repeats, max_rows, *(sizes or [])])
        entries = {task: resolve(learners, task) for task in {one.task for one in sources}}
        with connect(self.folder, writing=True) as database:
            wanted = {
                task: recording.Wanted.noted(database, task, some, measures, max_seconds)
                for task, some in entries.items()
            }
            jobs: list[Job[recording.Row]] = []
            for source in tqdm(
                sources, "Checking", unit=" tables", disable=not progress, delay=QUIET_SECONDS
            ):
                some = training_sizes(source, sizes, max_rows)
                jobs += _missing(database, source, some, repeats, wanted[source.task])
            for _, (table, row) in Runner(n_jobs, progress=progress).stream(
                jobs, "Recording", "runs"
            ):
                put(database, table, row)
        return self

    def to_frame(self, *, meta_features: bool = False) -> pd.DataFrame:
        """A row for each environment, size, repeat and learner, at their current versions.

        `loss` is on the test rows: log loss, RMSE, or the share of pairs wrong. `baseline` is the
        best constant's, and `seconds` is processor time.
        """
        with connect(self.folder) as database:
            frame = pd.read_sql(
                f"SELECT * FROM results ORDER BY {', '.join(PLACE)}, learner", database
            )
            if meta_features:
                measured = {
                    key: {
                        n: v
                        for values, _ in read_measures(database, key).values()
                        for n, v in values.items()
                    }
                    for key in frame["episode"].unique()
                }
                frame = frame.join(
                    pd.DataFrame.from_dict(measured, orient="index"),
                    on="episode",
                    rsuffix="_measure",
                )
        return frame.drop(columns="episode")

    def episodes(self, task: str) -> list[Episode]:
        """Each draw of a task with all its predictions, as `replay` takes it."""
        with connect(self.folder) as database:
            return list(read_episodes(database, task))

    def __repr__(self) -> str:
        return f"Experience({str(self.folder)!r})"


def _check(sources: list[Source], counts: list[Any]) -> None:
    if not sources or not all(isinstance(one, Source) for one in sources):
        raise TypeError("record takes a list of one or more Source(environment, task).")
    if not all(isinstance(count, Integral) and int(count) > 0 for count in counts):
        raise ValueError("sizes, repeats and max_rows must be whole numbers above zero.")
    named = pd.Index([(one.name, one.task) for one in sources])
    if named.has_duplicates:
        name, task = named[named.duplicated()][0]
        raise ValueError(f"Two sources for {task} are named {name!r}. Give each its own name.")


def _missing(
    database: sqlite3.Connection,
    source: Source,
    sizes: list[int],
    repeats: int,
    wanted: recording.Wanted,
) -> Iterator[Job[recording.Row]]:
    hashed, trouble, usable = data_hash(source.environment), "", False
    for sample in draw(source, hashed, sizes, repeats):
        try:
            episode = recording.note_episode(database, source, hashed, sample)
        except ValueError as error:  # so few rows can be all alike by chance
            trouble = str(error)
            continue
        usable = True
        yield from wanted.missing(database, sample, episode)
    if not usable:
        cause = trouble or (
            "No training size fits: each needs half as many rows again to test on, "
            "and three rows for each class."
        )
        raise ValueError(f"{source.name} cannot be recorded for {source.task}. {cause}")
    about = {"environment": source.name, "task": source.task, "data_hash": hashed}
    put(database, "environments", about | {"family": source.family or source.name})
