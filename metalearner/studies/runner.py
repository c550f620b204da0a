"""Runs jobs through joblib, with progress, and keeps each result so that a killed run resumes.

It knows nothing of studies. Another backend, such as Dask, is chosen with joblib's
`parallel_config`; only the calling process touches the store.
"""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from os import PathLike
from typing import Generic, TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

from metalearner.studies.store import Arrays, open_store
from toolbox.workers import SingleThreadedBlas, single_threaded_openmp

QUIET_SECONDS = 2  # a shorter run shows no progress
Result = TypeVar("Result")


@dataclass(frozen=True)
class Job(Generic[Result]):
    """A piece of work. Jobs of the same `key` must give the same result."""

    call: Callable[[], Result]
    key: str = ""  # without one it is never stored
    size: int = 1  # its share of the progress bar


@dataclass(frozen=True)
class Runner:
    """How to run jobs: on `n_jobs` processes, keeping their results in the file `store`.

    >>> import numpy as np
    >>> Runner().run([Job(lambda: {"squares": np.arange(3) ** 2})])
    [{'squares': array([0, 1, 4])}]
    """

    n_jobs: int | None = None
    store: str | PathLike[str] | None = None
    progress: bool = True

    def run(self, jobs: Sequence[Job[Arrays]], label: str = "", unit: str = "jobs") -> list[Arrays]:
        """Each job's result, in the order of the jobs."""
        with nullcontext() if self.store is None else open_store(self.store) as store:
            results = {
                index: kept
                for index, job in enumerate(jobs)
                if store and job.key and (kept := store.get(job.key)) is not None
            }
            for index, result in self.stream(jobs, label, unit, done=set(results)):
                if store and jobs[index].key:
                    store.put(jobs[index].key, result)
                results[index] = result
        return [results[index] for index in range(len(jobs))]

    def stream(
        self, jobs: Sequence[Job[Result]], label: str, unit: str, done: Collection[int] = ()
    ) -> Iterator[tuple[int, Result]]:
        """The position and result of each job that is not `done`, as soon as it ends."""
        with tqdm(
            desc=label,
            total=sum(job.size for job in jobs),
            initial=sum(jobs[index].size for index in done),
            unit=f" {unit}",
            disable=not self.progress,
            delay=QUIET_SECONDS,
            mininterval=0.2 if sys.stderr.isatty() else 10,  # a log keeps every update
            miniters=1,
            smoothing=0,
        ) as bar:
            left = [(index, job.call) for index, job in enumerate(jobs) if index not in done]
            parallel = Parallel(self.n_jobs, return_as="generator_unordered")
            for index, result in parallel(delayed(_work)(*item) for item in left):
                yield index, result
                bar.update(jobs[index].size)


def _work(index: int, call: Callable[[], Result]) -> tuple[int, Result]:
    # On one thread, sums come out the same whatever `n_jobs` is.
    with SingleThreadedBlas(), single_threaded_openmp():
        return index, call()
