"""What every adaptive estimator does: measure, plan, validate, weigh, calibrate."""

import math
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.callback import CallbackSupportMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from metalearner.estimate import HeldOut, expected_score, rehearse
from metalearner.evidence import Evidence
from metalearner.features import measure
from metalearner.frugal import choose, with_some_rule
from metalearner.leaderboard import leaderboard
from metalearner.lineup import candidate_for, line_up, rule_learners
from metalearner.policy import Advice, Blend, Candidate, Effort, Goal, Plan, plan, weigh
from metalearner.policy.option import as_policy, measures_for
from metalearner.policy.plan import Outcomes
from metalearner.policy.weigh import Strategy
from metalearner.report.text import explanation
from metalearner.ruled import RuledProblem, check_taught
from metalearner.timing import share_time
from metalearner.trials import Progress, Trial, run_trials
from toolbox.arrays import Floats
from toolbox.problem import Problem
from toolbox.registry import Entry
from toolbox.workers import start_workers


class Adaptive(CallbackSupportMixin, BaseEstimator, ABC):
    """The steps from a prepared problem to a blend, whatever the task."""

    costs_: Floats | None
    rule_: Any
    _parameter_constraints: ClassVar = {
        "strategy": [StrOptions(set(get_args(Strategy)))],
        "effort": [StrOptions(set(get_args(Effort)))],
        "keep_rows": ["boolean"],
        "time_limit": [Interval(Real, 0, math.inf, closed="right"), None],
        "tolerance": [Interval(Real, 0, None, closed="left")],
        "n_jobs": [
            Interval(Integral, 1, None, closed="left"),
            Interval(Integral, None, 0, closed="neither"),
            None,
        ],
        "random_state": ["random_state", np.random.Generator],
    }

    def __init__(
        self,
        *,
        strategy: Strategy = "combine",
        effort: Effort = "default",
        time_limit: float | None = None,
        learners: Any = None,
        keep_rows: bool = True,
        policy: Any = None,
        categorical: Any = None,
        tolerance: float = 0.05,
        cv: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self.strategy = strategy
        self.effort = effort
        self.time_limit = time_limit
        self.learners = learners
        self.keep_rows = keep_rows
        self.policy = policy
        self.categorical = categorical
        self.tolerance = tolerance
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_clone__(self) -> Self:
        """A selector given as `policy` stays fitted."""
        copy = super().__sklearn_clone__()
        copy.policy = self.policy
        return copy

    def _start_clock(self) -> float:
        """Check the options, and return the time by which the fit must end."""
        started = time.perf_counter()
        self._validate_params()
        return started + (self.time_limit or math.inf)

    def _fit(self, problem: Problem, deadline: float, X: Any, y: Any) -> Self:
        policy, goal = as_policy(self.policy), self._goal(problem)
        lineup, assured, taught = self._line_up(problem)
        features = measure(problem, measures_for(policy, problem.task))
        # The policy's experience was without the rules, so it has no say on who learns them.
        candidates = [candidate for _, candidate in lineup if candidate.name not in assured]
        advice = policy.advise(problem.task, features.to_dict(), candidates, self.effort)
        costed = {candidate.name: candidate for candidate in advice.candidates}
        lineup = [(entry, costed.get(entry.name, candidate)) for entry, candidate in lineup]

        def next_wave(outcomes: Outcomes) -> Plan:
            chosen = plan(advice, {n: one for n, one in outcomes.items() if n not in assured})
            return replace(chosen, wave=(*(n for n in assured if n not in outcomes), *chosen.wave))

        context = self._init_callback_context(max_subtasks=len(lineup))
        context.call_on_fit_task_begin(estimator=self, X=X, y=y)
        with start_workers(self.n_jobs) as workers:
            goal, learners_deadline = share_time(problem, goal, deadline)
            timed = replace(
                problem, loss=goal.scoring.surrogate, workers=workers.until(learners_deadline)
            )
            trials = run_trials(lineup, timed, next_wave, Progress(self, context)) if lineup else []
            if self.strategy == "frugal":
                unhurried = timed.run_by(workers.until(math.inf))
                trials = with_some_rule(trials, [entry for entry, _ in lineup], unhurried)
            check_taught([trial for trial in trials if trial.name in assured])
            self._conclude(problem, [*trials, *taught], advice, goal)
        self.meta_features_ = features
        self.reasons_ = advice.reasons(self.weights_[self.weights_ > 0].index)
        neutral = [*assured, *(trial.name for trial in taught)]
        self.taught_ = [name for name in neutral if name in self.learners_]
        context.call_on_fit_task_end(estimator=self, X=X, y=y, reconstruction_attributes={})
        return self

    def _line_up(
        self, problem: Problem
    ) -> tuple[list[tuple[Entry, Candidate]], list[str], tuple[Trial, ...]]:
        """The learners to try, those that run whatever the plan says, and trials already made."""
        lineup = line_up(self.learners, problem, self.keep_rows)
        if self.strategy == "frugal":  # every rule is then worth a trial
            lineup = [(e, replace(c, offers_rule=e.gives_rule(problem.task))) for e, c in lineup]
        if not isinstance(problem, RuledProblem):
            return lineup, [], ()
        rules = problem.rules
        assured = rule_learners(self.learners, problem.task, rules, self.keep_rows) if rules else []
        names = [entry.name for entry in assured]
        replaced = [*names, *(trial.name for trial in problem.taught if trial.learner)]
        lineup = [(entry, candidate) for entry, candidate in lineup if entry.name not in replaced]
        lineup += [(entry, candidate_for(entry, problem)) for entry in assured]
        left = [entry.name for entry, _ in lineup]
        return lineup, names, tuple(trial for trial in problem.taught if trial.name not in left)

    @abstractmethod
    def _goal(self, problem: Problem) -> Goal: ...

    def _conclude(self, problem: Problem, trials: list[Trial], advice: Advice, goal: Goal) -> None:
        fitted = {trial.name: trial.learner for trial in trials if trial.learner is not None}
        predictions = np.array([trial.out_of_fold for trial in trials if trial.name in fitted])
        truth = replace(problem.truth, n_blocks=4) if goal.hurried else problem.truth
        evidence = Evidence(tuple(fitted), predictions, truth)

        def settle(some: Evidence) -> tuple[Blend, HeldOut]:
            blend, fair = weigh(advice, some, goal), self._without_hindsight(problem, some)
            return blend, rehearse(problem, advice, fair, goal, blend)

        frugal = self.strategy == "frugal"
        choice = choose(problem, fitted, evidence, goal, self.tolerance, settle, frugal=frugal)
        fitted, blend, held_out = choice.learners, choice.blend, choice.held_out
        board = leaderboard(trials, evidence, blend, advice, goal)
        score = expected_score(problem, truth, goal, held_out)
        # Nothing is stored until nothing more can fail, so a refit is all or nothing.
        self._review(problem, held_out)
        self.expected_score_ = score
        self.blend_, self.leaderboard_, self.learners_ = blend, board, fitted
        self.weights_ = board["weight"][board.index.isin(fitted)].sort_values(
            ascending=False, kind="stable"
        )
        self.costs_ = blend.costs
        for learner in fitted.values():  # the learners decide as they were scored
            learner.costs_ = blend.costs
        self.rule_, self.simplicity_ = choice.rule, choice.simplicity

    def _without_hindsight(self, problem: Problem, evidence: Evidence) -> Evidence:
        """The evidence for the expected score, in which no prediction knows its own outcome."""
        return evidence

    def _review(self, problem: Problem, held_out: HeldOut) -> None:
        """A chance to keep more of what validation showed."""

    def explain(self) -> str:
        """What was read, whom the model trusts, how well it should do, and its simplest rule."""
        check_is_fitted(self, "blend_")
        return explanation(self)
