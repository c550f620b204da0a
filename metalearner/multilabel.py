"""Several labels at once: a blend for each, on shared folds, decided together.

Learners that take rules see all the labels in one fit. The others see one label at a time, in the
rows where it is known.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.callback import with_callbacks

from metalearner.adaptive import AdaptiveClassifier
from metalearner.adaptive_classes import AdaptiveClasses
from metalearner.estimate import HeldOut
from metalearner.label_problem import LabelProblem
from metalearner.lineup import rule_learners
from metalearner.policy.option import as_policy
from metalearner.ruled import check_taught, rule_report
from metalearner.trials import OUT_OF_TIME, Trial, run_trial
from toolbox.arrays import Floats
from toolbox.base import Classifier
from toolbox.encoding import Table
from toolbox.labels import label_classes
from toolbox.losses import SMALLEST_PROBABILITY
from toolbox.problem import Problem
from toolbox.rules import RuleSet
from toolbox.workers import start_workers


def _both(chances: Floats) -> Floats:
    chances = np.clip(chances, SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)
    return np.column_stack([1 - chances, chances])


class OneLabel(Classifier):
    """One label of a fitted multi-label learner, as a binary classifier."""

    def __init__(self, learner: Any, label: int) -> None:
        self.learner, self.label = learner, label

    def reading(self, problem: Problem) -> "OneLabel":
        self._remember_input(problem)
        self.costs_ = None
        return self

    def predict_encoded(self, table: Table) -> Floats:
        return _both(self.learner.predict_encoded(table)[:, self.label])

    def fit(self, X: Any, y: Any) -> None:
        raise TypeError("This is one label of a fitted learner. Fit its `learner` to all of them.")


class LabelBlend(AdaptiveClassifier):
    """The blend of one label among several."""

    @with_callbacks
    def fit_label(self, problem: Problem, deadline: float) -> HeldOut:
        self._fit(problem, deadline, problem.table.raw.data, problem.strata)
        return self.__dict__.pop("_held_out")

    def _review(self, problem: Problem, held_out: HeldOut) -> None:
        super()._review(problem, held_out)
        self._held_out = held_out

    def chances(self, table: Table, joint: dict[str, Floats]) -> Floats:
        """`joint` has what the multi-label learners predict, so that they do so only once."""

        def predicted(name: str, learner: Any) -> Floats:
            if name in joint:
                return _both(joint[name][:, learner.label])
            return learner.predict_encoded(table)

        return self._blended(predicted)[:, 1]


@dataclass(frozen=True)
class LabelBlends:
    """A label that was only ever true, or only ever false, has no blend.

    It takes the mean of the multi-label learners, or without any its smoothed share.
    """

    blends: dict[int, LabelBlend]
    joint: dict[str, Any]
    shares: Floats
    rules: RuleSet | None

    def chances(self, table: Table, joint: dict[str, Floats] | None = None) -> Floats:
        if joint is None:
            joint = {name: learner.predict_encoded(table) for name, learner in self.joint.items()}
        chances = np.mean([*joint.values()] or [np.tile(self.shares, (len(table), 1))], axis=0)
        for label, blend in self.blends.items():
            chances[:, label] = blend.chances(table, joint)
        return chances

    @property
    def thresholds(self) -> Floats:
        found = (self.blends.get(label) for label in range(len(self.shares)))
        return np.array([0.5 if blend is None else blend.threshold_ for blend in found])

    def decide(self, X: Any, chances: Floats, thresholds: Floats | None = None) -> Floats:
        cuts = self.thresholds if thresholds is None else thresholds
        if self.rules is None or not self.rules.hard:
            return (chances > cuts).astype(float)
        # Dividing the odds by the threshold's keeps what the scorer prefers within the rules.
        lifted = chances * (1 - cuts)
        return self.rules.decode(X, lifted / np.maximum(lifted + (1 - chances) * cuts, 1e-300))


def fit_labels(
    model: AdaptiveClasses, problem: LabelProblem, deadline: float, context: Any
) -> dict[str, Any]:
    """The fitted attributes of a multi-label `model`."""
    fitted, chances, decided = _fit_blends(model, problem, deadline, context)
    blends = {problem.names[label]: blend for label, blend in fitted.blends.items()}
    board, weights = _combined(blends, list(fitted.joint))
    rules, rows, report = problem.rules, problem.folds.validated, None
    if rules:
        report = rule_report(rules, problem.table, problem.given, rows, chances, decided)
    filled = (np.isnan(problem.given) & ~np.isnan(problem.target)).any(axis=0)
    features = {name: blend.meta_features_ for name, blend in blends.items()}
    return {
        "blend_": fitted,
        "by_label_": blends,
        "classes_": label_classes(len(problem.names)),
        "deduced_labels_": [problem.names[label] for label in np.flatnonzero(filled)],
        "encoder_": problem.table.encoder,
        "expected_score_": problem.expected_score(chances, decided),
        "labels_": problem.names,
        "leaderboard_": board,
        "learners_": {(k, n): one for k in blends for n, one in blends[k].learners_.items()},
        "meta_features_": pd.DataFrame(features).T.rename_axis("label"),
        "rule_report_": report,
        "rules_": rules,
        "taught_": list(fitted.joint),
        "weights_": weights,
        **dict.fromkeys(["costs_", "positive_class_", "rule_", "simplicity_", "threshold_"]),
    }


def _fit_blends(
    model: AdaptiveClasses, problem: LabelProblem, deadline: float, context: Any
) -> tuple[LabelBlends, Floats, Floats]:
    """The blends, and their held-out probabilities and decisions for the validated rows."""
    taught = _teach(model, problem, deadline, context)
    options = model.get_params(deep=False) | {
        "rules": None,
        "scoring": problem.scoring_option,
        "policy": _shared(model.policy, len(problem.learnable)),
    }
    blends, held_out = {}, {}
    for done, label in enumerate(problem.learnable):
        own = problem.of_label(label)
        own = replace(own, taught=tuple(_of_label(one, problem, own, label) for one in taught))
        left, blends[label] = deadline - time.perf_counter(), LabelBlend(**options)
        share = time.perf_counter() + left / (len(problem.learnable) - done)
        with _task(model, context, problem.names[label]):
            held_out[label] = blends[label].fit_label(own, share)
    joint = {trial.name: trial.learner for trial in taught if trial.learner is not None}
    fitted = LabelBlends(blends, joint, problem.shares, problem.rules)
    # Where a label is unknown, its blend has not learned from that row, so it can stand in.
    rows = problem.folds.validated
    table = problem.take(rows)
    pooled = {one.name: one.out_of_fold[rows] for one in taught if one.out_of_fold is not None}
    chances = fitted.chances(table, pooled)
    cuts = np.tile(fitted.thresholds, (len(rows), 1))
    for label, one in held_out.items():
        at = np.searchsorted(rows, problem.validated(label))
        chances[at, label], cuts[at, label] = one.outputs[:, 1], one.thresholds
    return fitted, chances, fitted.decide(table, chances, cuts)


@contextmanager
def _task(model: AdaptiveClasses, context: Any, name: str) -> Iterator[None]:
    task = context.subcontext(task_name=name)
    task.call_on_fit_task_begin(estimator=model)
    yield
    task.call_on_fit_task_end(estimator=model)


def _shared(option: Any, n_labels: int) -> Any:
    """The work for all the labels grows as the square root of their number."""
    policy = as_policy(option)
    return replace(policy, patience=policy.patience / math.sqrt(max(1, n_labels)))


def _teach(
    model: AdaptiveClasses, problem: LabelProblem, deadline: float, context: Any
) -> list[Trial]:
    """Fit the learners that take rules, in half the time. Predictions are by row of the table."""
    if problem.lesson is None or problem.rules is None:
        return []
    trials, now = [], time.perf_counter()
    with start_workers(model.n_jobs) as workers:
        for entry in rule_learners(
            model.learners, "classification", problem.rules, model.keep_rows
        ):
            with _task(model, context, entry.name):
                lesson = problem.lesson.run_by(workers.until(now + (deadline - now) / 2))
                trial = run_trial(entry, lesson)
                if trial.status == OUT_OF_TIME and len(problem.learnable) < len(problem.names):
                    trial = run_trial(entry, problem.lesson.run_by(workers))  # no other can
            if trial.out_of_fold is not None:
                by_row = np.tile(problem.shares, (len(problem.table), 1))
                by_row[problem.lesson.labelled[lesson.folds.validated]] = trial.out_of_fold
                trial = replace(trial, out_of_fold=by_row)
            trials.append(trial)
    check_taught(trials)
    return trials


def _of_label(trial: Trial, problem: LabelProblem, own: Problem, label: int) -> Trial:
    if trial.out_of_fold is None:
        return trial
    learner: Any = OneLabel(trial.learner, label).reading(own)
    out_of_fold = _both(trial.out_of_fold[problem.validated(label), label])
    seconds = trial.seconds / len(problem.learnable)
    return replace(trial, learner=learner, out_of_fold=out_of_fold, seconds=seconds)


def _combined(blends: dict[str, LabelBlend], joint: list[str]) -> tuple[Any, Any]:
    """The leaderboards by label and learner, and each learner's mean weight over the labels."""
    if not blends:
        board = pd.DataFrame(index=pd.MultiIndex.from_tuples([], names=["label", "learner"]))
        return board, pd.Series(1 / max(1, len(joint)), pd.Index(joint, name="learner"), float)
    board = pd.concat({name: one.leaderboard_ for name, one in blends.items()}, names=["label"])
    weights = board["weight"][board["status"] == "ok"].groupby("learner").sum() / len(blends)
    return board, weights.sort_values(ascending=False, kind="stable")
