"""Searching a policy's settings with Optuna, by replaying experience."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.metadata import version
from numbers import Integral
from os import PathLike
from typing import Any
from uuid import uuid4

import numpy as np
from joblib import effective_n_jobs
from tqdm import tqdm

from metalearner.experience import Experience
from metalearner.experience.replay import Episode
from metalearner.experience.samples import digest
from metalearner.policy import Effort, Policy, Settings
from metalearner.policy.beliefs import Beliefs
from metalearner.policy.weigh import Strategy
from metalearner.studies.runner import QUIET_SECONDS, Job, Runner
from metalearner.tuning.held_out import Lessons, check_families, family_folds, replay_all
from metalearner.tuning.learning import MAX_MEASURES
from metalearner.tuning.trials import Point, open_storage, run_study
from toolbox.arrays import Floats
from toolbox.registry import TASKS
from toolbox.workers import SingleThreadedBlas

START = Settings(
    price=0.05,
    heed=1.5,
    caution=2,
    diversity=0.06,
    upset=0.15,
    ceiling=4,
    favour=0.7,
    prior_rows=25,
    fading=0.25,
    doubt=0.3,
    conviction=100,
)
# Each effort is the best point of the front when an allowance of time is worth this much loss.
TIME_PRICES = {"instant": 0.2, "default": 0.04, "thorough": 0.004}


@dataclass(frozen=True)
class Stage:
    """Settings that are searched together. A range that starts above zero is logarithmic."""

    name: str
    ranges: Mapping[str, tuple[float, float]]
    share: float  # of the trials
    effort: Effort = "default"
    strategy: Strategy = "combine"

    @property
    def costs_time(self) -> bool:
        return "price" in self.ranges


# Weighing has no bearing on time, so it is settled first, and the front is searched with the rest.
WEIGHING = Stage(
    "weighing",
    {
        "sharpness": (0, 2.5),
        "favour": (0, 2.5),
        "prior_rows": (5, 80),
        "fading": (0, 0.7),
        "doubt": (0, 0.8),
    },
    0.35,
)
PLANNING = Stage(
    "planning",
    {
        "price": (0.002, 0.4),
        "caution": (1, 10),
        "diversity": (0.01, 0.5),
        "upset": (0, 0.4),
        "heed": (0.3, 5),
    },
    0.45,
)
INSTANT = Stage("instant", {"price": (0.02, 5)}, 0.1, effort="instant")
SELECTING = Stage("selecting", {"conviction": (100, 10_000)}, 0.1, strategy="select")


def tune_policy(
    experience: Experience | str | PathLike[str],
    *,
    tasks: Sequence[str] | None = None,
    n_trials: int = 80,
    n_folds: int = 5,
    max_measures: int = MAX_MEASURES,
    storage: str | PathLike[str] | None = None,
    n_jobs: int | None = -1,
    random_state: int = 0,
    progress: bool = True,
) -> Policy:
    """Learn a policy from experience, with `n_trials` for each task that it holds.

    A trial replays every episode under beliefs learned without its family, and measures loss and
    time. With `storage`, a file, a stopped search goes on where it was. `n_jobs` processes share
    each trial, and the result does not depend on their number. `origin` holds the front.
    """
    for name, value, least in (
        ("n_trials", n_trials, 1),
        ("n_folds", n_folds, 2),
        ("max_measures", max_measures, 0),
    ):
        if not isinstance(value, Integral) or value < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    experience = experience if isinstance(experience, Experience) else Experience(experience)
    results = experience.to_frame().dropna(subset="loss")
    recorded = [task for task in TASKS if task in set(results["task"])]
    tasks = [tasks] if isinstance(tasks, str) else tasks or recorded
    lacking = [task for task in tasks if task not in recorded]
    if lacking or not tasks:
        about = f" of {lacking[0]}" if lacking else ""
        raise ValueError(
            f"{experience.folder} holds no runs{about} that worked. Record some first."
        )
    for task in tasks:  # before any is searched
        check_families(task, results["family"][results["task"] == task])
    kept, beliefs, settings, origin = open_storage(storage), {}, {}, {}
    for task in tasks:
        runs = results[results["task"] == task]
        with SingleThreadedBlas(), _loaded(str(experience.folder.absolute()), task) as shelf:
            episodes, state = _episodes(*shelf), digest(runs.to_csv())
            check_families(task, (one.family for one in episodes))
            lessons = Lessons(episodes, family_folds(episodes, n_folds), max_measures)
            search = _Search(lessons, shelf, state, kept, n_trials, n_jobs, random_state, progress)
            beliefs[task], (settings[task], measured) = lessons.beliefs(), search.efforts()
        origin[task] = {
            "adaptive-toolbox": version("adaptive-toolbox"),
            "episodes": len(episodes),
            **measured,
            "learners": runs.groupby("learner")["version"].first().to_dict(),
            "tables": sorted({one.environment for one in episodes}),
        }
    return Policy(beliefs, settings, origin)


@lru_cache(maxsize=1)  # each process reads the predictions once, not once a trial
def _episodes(folder: str, task: str, search: str) -> list[Episode]:
    return Experience(folder).episodes(task)


@contextmanager
def _loaded(folder: str, task: str) -> Iterator[tuple[str, ...]]:
    try:
        # Workers outlive a search, and must not answer the next from what they read for this one.
        yield folder, task, uuid4().hex
    finally:
        _episodes.cache_clear()


def _replay_part(
    shelf: tuple[str, ...], count: int, part: slice, beliefs: list[Beliefs], *how: Any
) -> Floats:
    if len(episodes := _episodes(*shelf)) != count:
        raise ValueError(f"{shelf[0]} changed during tuning. Tune once recording has ended.")
    return replay_all(episodes[part], beliefs, *how)


@dataclass(frozen=True)
class _Search:
    lessons: Lessons
    shelf: tuple[str, ...]  # by which another process finds the same episodes
    state: str  # a digest of the runs
    storage: Any
    n_trials: int
    n_jobs: int | None
    seed: int
    progress: bool

    def efforts(self) -> tuple[dict[str, Settings], dict[str, Any]]:
        """The settings for each level of effort; and their points, with the whole front."""
        weighing = min(self._run(WEIGHING, START)).settings
        everything = self._judge(PLANNING, replace(weighing, price=0, ceiling=1e6))
        several, single = self._run(PLANNING, weighing), self._run(INSTANT, weighing)
        chosen = {
            effort: _best_at(single if effort == "instant" else several, price)
            for effort, price in TIME_PRICES.items()
        }
        conviction = min(self._run(SELECTING, chosen["default"].settings)).settings.conviction

        def relative(point: Point) -> dict[str, float]:
            loss = float(np.exp(point.regret - everything.regret))
            return {"loss": round(loss, 4), "time": round(point.time / everything.time, 4)}

        measured = {
            "efforts": {effort: relative(point) for effort, point in chosen.items()},
            "front": list(map(relative, _front([*single, *several]))),
        }
        return {e: replace(p.settings, conviction=conviction) for e, p in chosen.items()}, measured

    def _run(self, stage: Stage, start: Settings) -> list[Point]:
        task, lessons = self.lessons.episodes[0].task, self.lessons
        # Trials on other experience, or from another start, are not comparable.
        terms = digest(
            self.state,
            lessons.table["measure"].to_csv(),
            lessons.folds,
            lessons.max_measures,
            start,
            self.seed,
        )
        count = max(1, round(stage.share * self.n_trials))
        with tqdm(
            desc=f"{task}, {stage.name}",
            total=count,
            unit=" trials",
            disable=not self.progress,
            delay=QUIET_SECONDS,
        ) as bar:
            name, judge = f"{task} {stage.name} {terms}", partial(self._judge, stage)
            return run_study(
                self.storage,
                name,
                start,
                stage.ranges,
                judge,
                count,
                self.seed,
                stage.costs_time,
                bar,
            )

    def _judge(self, stage: Stage, settings: Settings) -> Point:
        beliefs, n_parts = self.lessons.held_out, effective_n_jobs(self.n_jobs)
        parts = [slice(first, None, n_parts) for first in range(n_parts)]
        how = settings, stage.effort, stage.strategy
        jobs = [
            Job(partial(_replay_part, self.shelf, len(beliefs), part, beliefs[part], *how))
            for part in parts
        ]
        results = np.empty((len(beliefs), 2))
        for index, result in Runner(self.n_jobs, progress=False).stream(jobs, "", ""):
            results[parts[index]] = result
        regret, time = results.mean(axis=0).tolist()
        return Point(regret, time, settings)


def _front(points: list[Point]) -> list[Point]:
    """Quickest first, those that no other beats in both loss and time."""
    front: list[Point] = []
    for point in sorted(points, key=lambda one: (one.time, one.regret)):
        if not front or point.regret < front[-1].regret:
            front.append(point)
    return front


def _best_at(points: list[Point], price: float) -> Point:
    return min(points, key=lambda point: point.regret + price * point.time)
