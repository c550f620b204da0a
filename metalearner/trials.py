"""Running the plan's waves, within the time limit, and keeping going past failures."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from metalearner.policy import Candidate, Plan
from metalearner.policy.plan import Outcomes, outcome_of
from toolbox.arrays import Floats
from toolbox.base import Learner
from toolbox.problem import Problem
from toolbox.registry import Entry
from toolbox.workers import OutOfTime

OUT_OF_TIME = "skipped: time limit"
LEFT_OUT = " (left out)"  # ends the name of a callback task in which nothing runs


@dataclass(frozen=True)
class Trial:
    """What became of one learner. Only one that worked has a `learner` and predictions."""

    name: str
    family: str
    status: str
    seconds: float = 0.0
    learner: Learner | None = None
    out_of_fold: Floats | None = None


def failure(error: Exception) -> str:
    """The status of a learner that raised this, on one line."""
    return " ".join(f"failed: {type(error).__name__}: {error}".split())


def run_trial(entry: Entry, problem: Problem) -> Trial:
    started = time.perf_counter()
    try:
        problem.workers.check()
        learner = entry.make(problem.task)
        out_of_fold = learner.fit_problem(problem)
    except OutOfTime:
        return Trial(entry.name, entry.family, OUT_OF_TIME, time.perf_counter() - started)
    except Exception as error:  # one learner's fault must not cost the user the others
        return Trial(entry.name, entry.family, failure(error), time.perf_counter() - started)
    seconds = time.perf_counter() - started
    return Trial(entry.name, entry.family, "ok", seconds, learner, out_of_fold)


class Progress:
    """Tells scikit-learn's callbacks of each trial, one at a time, and hears them say stop."""

    def __init__(self, estimator: Any, context: Any) -> None:
        self.estimator, self.context = estimator, context
        self.stop_requested = False
        self._lock = threading.Lock()

    def report(self, name: str, run: Callable[[], Trial]) -> Trial:
        with self._lock:
            task = self.context.subcontext(task_name=name)
            task.call_on_fit_task_begin(estimator=self.estimator)
        trial = run()
        with self._lock:
            stop = task.call_on_fit_task_end(estimator=self.estimator)
            self.stop_requested |= stop and trial.learner is not None
        return trial


def run_trials(
    lineup: list[tuple[Entry, Candidate]],
    problem: Problem,
    next_wave: Callable[[Outcomes], Plan],
    progress: Progress,
) -> list[Trial]:
    """A trial for each learner of the line-up, in its order. At least one of them worked."""
    entries = {entry.name: entry for entry, _ in lineup}
    costs = {candidate.name: candidate.cost for _, candidate in lineup}
    trials: dict[str, Trial] = {}

    def skipped(name: str, status: str) -> Trial:
        return Trial(name, entries[name].family, status)

    def attempt(name: str, problem: Problem = problem) -> Trial:
        if progress.stop_requested:
            return skipped(name, "skipped: stopped by a callback")
        if (costs[name] or 0) * entries[name].estimators[
            problem.task
        ].least_share > problem.workers.seconds_left:
            return skipped(name, OUT_OF_TIME)
        return run_trial(entries[name], problem)

    def any_worked() -> bool:
        return any(trial.learner is not None for trial in trials.values())

    outcomes: dict[str, float | None] = {}
    while (plan := next_wave(outcomes)).wave:
        done = problem.workers.map(lambda n: progress.report(n, partial(attempt, n)), plan.wave)
        for trial in done:
            trials[trial.name], held_out = trial, trial.out_of_fold
            outcomes[trial.name] = (
                None if held_out is None else outcome_of(problem.truth, problem.loss, held_out)
            )
    # Better late than no model: if time ran out on all of them, the cheapest gets all it needs.
    unhurried = problem.run_by(problem.workers.until(math.inf))
    for name in sorted(trials, key=lambda name: costs[name] or math.inf):
        if trials[name].status == OUT_OF_TIME and not any_worked():
            trials[name] = attempt(name, unhurried)
    for name, reason in plan.left_out.items():
        trials[name] = progress.report(
            name + LEFT_OUT, partial(skipped, name, f"skipped: {reason}")
        )
    if not any_worked():
        causes = "\n".join(f"  {trial.name}: {trial.status}" for trial in trials.values())
        raise ValueError(f"No learner could be fitted. Fix a cause or choose others.\n{causes}")
    return [trials[name] for name in entries]
