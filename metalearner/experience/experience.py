"""What learners did on many environments, kept in a folder."""

from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from functools import cache
from numbers import Integral
from operator import length_hint
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from metalearner.experience.database import FAILED, SKIPPED, connect
from metalearner.experience.episodes import read_episodes, read_measures
from metalearner.experience.recorder import Recorder, Request
from metalearner.experience.recording import Wanted
from metalearner.experience.replay import Episode
from metalearner.experience.samples import MAX_ROWS, Source
from metalearner.lineup import as_list
from metalearner.studies.runner import Runner, progress_bar

MAX_SECONDS = 10.0
PLACE = ["environment", "family", "task", "size", "repeat"]
AMOUNTS = ["loss", "validated_loss", "baseline", "seconds", "estimate"]


class Experience:
    """For each environment, training size and learner: predictions, loss and cost.

    `folder` is made when something is first recorded. Only what is new or changed runs again.
    `tally` counts the last recording's runs: `made`, `reused`, and `too slow` to be made.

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
        self.tally: Counter[str] = Counter()

    def record(
        self,
        sources: Source | Iterable[Source],
        *,
        learners: Any = None,
        measures: Sequence[str] | None = None,
        sizes: Sequence[int] | None = None,
        repeats: int = 1,
        max_rows: int = MAX_ROWS,
        max_seconds: float = MAX_SECONDS,
        retry_failed: bool = False,
        n_jobs: int | None = -1,
        scheduler: str | None = None,
        progress: bool = True,
    ) -> Self:
        """Run the learners on `repeats` draws of each training size from each source.

        `learners` is as for `AdaptiveClassifier`. One that is estimated to take more than
        `max_seconds` on a draw is not run there. `measures` names groups of meta-features: by
        default all that a policy may read. A run that failed is made again only with
        `retry_failed`. `scheduler` is the address of a Dask scheduler to run on.
        """
        sources = [sources] if isinstance(sources, Source) else sources
        sizes = None if sizes is None else np.ravel(sizes).tolist()
        counts = [repeats, max_rows, *(sizes or [])]
        if not all(isinstance(count, Integral) and int(count) > 0 for count in counts):
            raise ValueError("sizes, repeats and max_rows must be whole numbers above zero.")
        learners = None if learners is None else as_list(learners)
        groups = [measures] if isinstance(measures, str) else measures
        wanted = cache(lambda task: Wanted.of(task, learners, groups, max_seconds, retry_failed))
        request, total = Request(wanted, sizes, repeats, max_rows), length_hint(sources) or None
        if isinstance(sources, Sized):  # a slip in the last is found before hours of work
            with progress_bar("Checking", "tables", progress, total) as bar:
                for _ in request.checked(sources):
                    bar.update()
        runner, self.tally = Runner(n_jobs, progress=False, scheduler=scheduler), Counter()
        runner.run([])  # and so is one in the scheduler's address
        with (
            connect(self.folder, writing=True) as database,
            progress_bar("Recording", "tables", progress, total) as bar,
        ):
            recorder = Recorder(database, request, runner, bar, self.tally)
            for source, some in request.checked(sources):
                recorder.add(source, some)
            recorder.run()
        return self

    def to_frame(self, *, meta_features: bool = False) -> pd.DataFrame:
        """A row for each environment, size, repeat and learner, at their current versions.

        `loss` is on the test rows: log loss, RMSE, or the share of pairs wrong. `baseline` is the
        best constant's, and `seconds` is processor time.
        """
        with connect(self.folder) as database:
            rows = database.execute(f"SELECT * FROM results ORDER BY {', '.join(PLACE)}, learner")
            frame = pd.DataFrame(rows.fetchall(), columns=[name for name, *_ in rows.description])
            if meta_features:
                measured: dict[str, dict[str, float]] = {}
                for key in frame["episode"].unique():
                    for values, _ in read_measures(database, key).values():
                        measured.setdefault(key, {}).update(values)
                table = pd.DataFrame.from_dict(measured, orient="index")
                taken = {name: f"{name}_measure" for name in frame}
                frame = frame.join(table.rename(columns=taken), on="episode")
        return frame.drop(columns="episode").astype(dict.fromkeys(AMOUNTS, float))

    def summary(self) -> pd.DataFrame:
        """By task: how many environments, families, draws and learners, and how the runs ended."""
        frame = self.to_frame()
        status = frame["status"].astype(str)
        tasks = frame.assign(
            draw=~frame.duplicated(PLACE),
            worked=status == "ok",
            failed=status.str.startswith(FAILED),
            skipped=status.str.startswith(SKIPPED),
        ).groupby("task")
        return tasks.agg(
            environments=("environment", "nunique"),
            families=("family", "nunique"),
            draws=("draw", "sum"),
            learners=("learner", "nunique"),
            **{name: (name, "sum") for name in ("worked", "failed", "skipped", "seconds")},
        )

    def episodes(self, task: str) -> list[Episode]:
        """Each draw of a task with all its predictions, as `replay` takes it."""
        with connect(self.folder) as database:
            return list(read_episodes(database, task))

    def __repr__(self) -> str:
        return f"Experience({str(self.folder)!r})"
