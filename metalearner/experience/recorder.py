"""Working through sources a batch at a time, so that memory does not grow with their number."""

import sqlite3
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from metalearner.experience.database import put, put_run
from metalearner.experience.recording import Row, Wanted, note_episode
from metalearner.experience.samples import Source, data_hash, draw, training_sizes
from metalearner.studies.runner import Job, Runner

BATCH_CELLS, BATCH_JOBS = 10_000_000, 20_000


@dataclass(frozen=True)
class Request:
    """What to record of each source."""

    wanted: Callable[[str], Wanted]  # by task
    sizes: Sequence[int] | None
    repeats: int
    max_rows: int

    def checked(self, sources: Iterable[Any]) -> Iterator[tuple[Source, list[int]]]:
        """Each source with its training sizes."""
        seen = set()
        for source in sources:
            if not isinstance(source, Source):
                raise TypeError(f"record takes Source(environment, task), not {type(source)}.")
            if (source.name, source.task) in seen:
                raise ValueError(
                    f"Two sources for {source.task} are named {source.name!r}. "
                    "Give each its own name."
                )
            seen.add((source.name, source.task))
            self.wanted(source.task)
            if not (sizes := training_sizes(source, self.sizes, self.max_rows)):
                raise _unusable(
                    source,
                    f"No training size fits its {len(source.environment):,} rows: each needs half "
                    "as many again to test on, and three for each class.",
                )
            yield source, sizes
        if not seen:
            raise ValueError("There is no source to record.")


@dataclass
class Recorder:
    """Gathers the jobs that a database lacks, and stores each result as it comes."""

    database: sqlite3.Connection
    request: Request
    runner: Runner
    bar: Any
    tally: Counter[str]
    jobs: list[Job[Row]] = field(default_factory=list)
    cells: int = 0  # that the jobs hold
    ends: Counter[int] = field(default_factory=Counter)  # how many sources end with each job
    tasks: set[str] = field(default_factory=set)

    def add(self, source: Source, sizes: list[int]) -> None:
        hashed, wanted = data_hash(source.environment), self.request.wanted(source.task)
        trouble, usable = "", False
        for sample in draw(source, hashed, sizes, self.request.repeats):
            try:
                episode = note_episode(self.database, source, hashed, sample)
            except ValueError as error:  # so few rows can be all alike by chance
                trouble = str(error)
                continue
            if not usable:
                self._make_current(source, hashed)
                usable = True
            jobs = [
                *wanted.missing_measures(self.database, sample, episode),
                *wanted.missing_runs(self.database, sample, episode, self.tally),
            ]
            self.jobs += jobs
            self.cells += bool(jobs) * (sample.X.size + sample.test_X.size)
            if self.cells > BATCH_CELLS or len(self.jobs) > BATCH_JOBS:
                self.run()
        if not usable:
            raise _unusable(source, trouble)
        if self.jobs:
            self.ends[len(self.jobs) - 1] += 1
        self.bar.update(not self.jobs)

    def run(self) -> None:
        with closing(self.runner.stream(self.jobs, "", "")) as results:
            for index, (table, row) in results:
                if table == "runs":
                    put_run(self.database, row)
                    self.tally["made"] += 1
                else:
                    put(self.database, table, row)
                self.bar.set_postfix_str(f"{self.tally['made']:,} runs", refresh=False)
                self.bar.update(self.ends[index])
        self.jobs, self.cells, self.ends = [], 0, Counter()

    def _make_current(self, source: Source, hashed: str) -> None:
        if source.task not in self.tasks:
            self.tasks.add(source.task)
            self.request.wanted(source.task).make_current(self.database, source.task)
        about = {"environment": str(source.name), "task": source.task, "data_hash": hashed}
        query = "SELECT 1 FROM environments WHERE environment=? AND task=? AND data_hash!=?"
        if self.database.execute(query, [*about.values()]).fetchone() and not self.bar.disable:
            self.bar.clear()
            print(f"{source.name} has new data, which replace the old.", file=sys.stderr)
        put(self.database, "environments", about | {"family": str(source.family or source.name)})


def _unusable(source: Source, cause: str) -> ValueError:
    return ValueError(f"{source.name} cannot be recorded for {source.task}. {cause}")
