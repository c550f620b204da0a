"""Runs jobs through joblib, with progress, and keeps each result so that a killed run resumes.

It knows nothing of studies. Only the calling process touches the store, so the workers of a
cluster need no shared disk.
"""

import sys
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from os import PathLike
from typing import Any, Generic, TypeVar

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

    With `scheduler`, the address of a Dask scheduler, they run on all of its workers instead.

    >>> import numpy as np
    >>> Runner().run([Job(lambda: {"squares": np.arange(3) ** 2})])
    [{'squares': array([0, 1, 4])}]
    """

    n_jobs: int | None = None
    store: str | PathLike[str] | None = None
    progress: bool = True
    scheduler: str | None = None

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
    ) -> Generator[tuple[int, Result], None, None]:
        """The position and result of each job that is not `done`, as soon as it ends."""
        left = [(index, job.call) for index, job in enumerate(jobs) if index not in done]
        total, initial = sum(job.size for job in jobs), sum(jobs[index].size for index in done)
        with ExitStack() as stack:
            results = self._start(left, stack)
            bar = stack.enter_context(progress_bar(label, unit, self.progress, total, initial))
            try:
                for index, result in results:
                    yield index, result
                    bar.update(jobs[index].size)
            except BrokenExecutor as error:
                raise ChildProcessError(
                    "A worker process died, or could not load its job. If memory is short, use "
                    "fewer jobs."
                ) from error

    def _start(self, calls: list[tuple[int, Callable[[], Any]]], stack: ExitStack) -> Any:
        # In a batch, a finished job would wait for the others before it is stored.
        options: dict[str, Any] = {"n_jobs": self.n_jobs, "batch_size": 1}
        items: Iterable[tuple[int, Callable[[], Any]]] = calls
        if self.scheduler is not None:
            from metalearner.studies.cluster import connected, portable

            options |= {"n_jobs": -1, "backend": stack.enter_context(connected(self.scheduler))}
            items = ((index, portable(call)) for index, call in calls)
        parallel = Parallel(return_as="generator_unordered", **options)
        return stack.enter_context(closing(parallel(delayed(_work)(*item) for item in items)))


def progress_bar(label: str, unit: str, shown: bool, total: int | None, initial: int = 0) -> Any:
    """A bar on standard error, which appears once the work has taken a while."""
    return tqdm(
        desc=label,
        total=total,
        initial=initial,
        unit=f" {unit}",
        disable=not shown,
        delay=QUIET_SECONDS,
        mininterval=0.2 if sys.stderr.isatty() else 10,  # a log keeps every update
        miniters=0,
        smoothing=0,
    )


def _work(index: int, call: Callable[[], Result]) -> tuple[int, Result]:
    # On one thread, sums come out the same whatever `n_jobs` is.
    with SingleThreadedBlas(), single_threaded_openmp():
        return index, call()
