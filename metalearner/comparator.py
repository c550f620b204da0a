"""The adaptive comparator."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.callback import with_callbacks

from metalearner.evidence import Evidence
from metalearner.pipeline import Adaptive
from metalearner.policy import Goal
from metalearner.report.notebook import ShowsReport
from metalearner.scoring import Scoring
from toolbox.arrays import Floats, Integers
from toolbox.comparison import Objects
from toolbox.comparison.base import PairEstimator
from toolbox.comparison.problem import PairProblem, chances, pair_problem, prepare_pairs
from toolbox.comparison.scores import DIGITS
from toolbox.problem import Problem, seed_from
from toolbox.rules import name_of
from toolbox.truth import Truth


@dataclass(frozen=True)
class PairAccuracy(Scoring):
    """The share of pairs right, with a guess counting half."""

    def _own_loss(self, truth: Truth, outputs: Floats, weights: Floats) -> Floats:
        lead = (outputs[:, 1] - outputs[:, 0]).round(DIGITS) * (2 * truth.target[:, 1] - 1)
        return -weights @ (np.sign(lead) + 1) / (2 * weights.sum(-1))

    def natural(self, loss: float) -> float:
        """An interval from few objects would otherwise reach below zero."""
        return round(float(np.clip(-loss, 0, 1)), 12)


class AdaptiveComparator(ShowsReport, Adaptive, PairEstimator):
    """Validates comparators on held-out objects, and blends them or selects one.

    Its options and results are those of `AdaptiveClassifier` that apply. `cv` and `groups` divide
    the objects, scores are the share of pairs right, and `learners` may also hold classifiers
    and regressors, which are adapted.

    >>> from sklearn.datasets import load_diabetes
    >>> cues, criterion = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = AdaptiveComparator().fit(cues[:100], criterion[:100])
    >>> model.expected_score_.beats_baseline, model.score(cues[100:], criterion[100:]) > 0.7
    (True, True)
    """

    @with_callbacks
    def fit(self, cues: Any, criterion: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from objects. Those of one group are held out together."""
        deadline = self._start_clock()
        problem = prepare_pairs(
            cues,
            criterion,
            sample_weight=sample_weight,
            groups=groups,
            cv=self.cv,
            categorical=self.categorical,
            random_state=self.random_state,
        )
        return self._fit_pairs(problem, deadline, cues, criterion)

    @with_callbacks
    def fit_objects(self, objects: Objects) -> Self:
        """Learn from objects that are already encoded, as by `read_objects`."""
        deadline, seed = self._start_clock(), seed_from(self.random_state)
        problem = pair_problem(objects, np.arange(len(objects)), self.cv, seed)
        return self._fit_pairs(problem, deadline, objects.values, objects.criterion)

    def _fit_pairs(self, problem: PairProblem, deadline: float, cues: Any, criterion: Any) -> Self:
        self._fit(problem, deadline, cues, criterion)
        self._remember_input(problem.table.reader)
        self.target_name_ = name_of(criterion)
        return self

    def _without_hindsight(self, problem: Problem, evidence: Evidence) -> Evidence:
        """A learner's slope weighs it too, so its luck on a pair must not count when judging it."""
        assert isinstance(problem, PairProblem)
        fair = [problem.without_hindsight(one) for one in evidence.predictions]
        return replace(evidence, predictions=np.array(fair))

    def _goal(self, problem: Problem) -> Goal:
        return Goal(PairAccuracy("accuracy", "log", lower_is_better=False), self.strategy)

    def margins(self, values: Floats, first: Integers, second: Integers) -> Floats:
        return sum(self._votes(values, first, second).values(), np.zeros(len(first))).round(DIGITS)

    def _votes(self, values: Floats, first: Integers, second: Integers) -> dict[str, Floats]:
        weighted = zip(self.learners_.items(), self.blend_.weights, strict=True)
        return {
            name: weight * learner.slope_ * learner.margins(values, first, second)
            for (name, learner), weight in weighted
            if weight > 0
        }

    def explain(self, a: Any = None, b: Any = None) -> Any:
        """The model in words; or, for pairs of rows, a frame of how each was decided.

        It has the choice, the probability that `a` is higher, and each trusted learner's vote.
        The votes add up to `decision_function`.
        """
        if a is None and b is None:
            return super().explain()
        if a is None or b is None:
            raise ValueError("A pair takes two objects. Give both a and b, or neither.")
        outcome = {"choice": self.compare(a, b), "probability": self.compare_proba(a, b)}
        votes = pd.DataFrame(self._votes(*self._read_pairs(a, b)))
        return pd.concat([pd.DataFrame(outcome), votes], axis=1)

    @property
    def affordable_pairs(self) -> int:
        return min(learner.affordable_pairs for learner in self._used)

    @property
    def _used(self) -> list[Any]:
        return [self.learners_[name] for name, weight in self.weights_.items() if weight > 0]

    def keys(self, values: Floats) -> Floats | None:
        return self._used[0].keys(values) if len(self._used) == 1 else None

    def compare_proba(self, a: Any, b: Any) -> Floats:
        """For each pair of rows, the probability that `a` is the higher, given that one is."""
        margins = self.decision_function(a, b)
        forwards, backwards = (self.blend_.calibration(chances(m)) for m in (margins, -margins))
        return (forwards[:, 1] + backwards[:, 0]) / 2
