"""How an adaptive estimator fits and decides classes, or several labels at once."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from metalearner.adaptive_table import AdaptiveTable
from metalearner.decision import threshold_of
from metalearner.label_problem import LabelProblem
from metalearner.policy import Advice, Goal
from metalearner.scoring import resolve_scoring
from metalearner.trials import Trial
from metalearner.trust import questions
from metalearner.trust.rates import Diagnostics
from metalearner.trust.sensitivity import SensitiveGoal
from toolbox.arrays import Floats, Integers, Mask
from toolbox.base import Classifier
from toolbox.encoding import Table
from toolbox.encoding.columns import remember_columns
from toolbox.error_costs import cost_matrix, positive_position
from toolbox.labels import is_multilabel, share_all_right
from toolbox.problem import Problem
from toolbox.rules.overruled import decide_allowed


class AdaptiveClasses(Classifier, AdaptiveTable):
    """Turns the blend's probabilities into classes, by costs, a threshold and hard rules."""

    positive_class: Any
    error_costs: Any
    min_sensitivity: float | None

    def _fit_table(self, X: Any, y: Any, sample_weight: Any, groups: Any, deadline: float) -> Self:
        if not is_multilabel(y):
            return super()._fit_table(X, y, sample_weight, groups, deadline)
        # Its blends are classifiers of this kind, so it cannot be imported before this module.
        from metalearner.multilabel import fit_labels

        problem = LabelProblem.read(self, X, y, sample_weight, groups)
        context = self._init_callback_context(max_subtasks=None)
        context.call_on_fit_task_begin(estimator=self, X=X, y=y)
        for name, value in fit_labels(self, problem, deadline, context).items():
            setattr(self, name, value)
        self.trust_ = self.target_name_ = None
        remember_columns(self, self.encoder_.labels, len(self.encoder_.names))
        context.call_on_fit_task_end(estimator=self, X=X, y=y, reconstruction_attributes={})
        return self

    def _goal(self, problem: Problem) -> Goal:
        positive = positive_position(self.positive_class, problem.classes)
        costs = cost_matrix(self.error_costs, problem.classes)
        goal = Goal(resolve_scoring(self.scoring, problem, positive), self.strategy, costs)
        if self.min_sensitivity is None:
            return goal
        goal = SensitiveGoal(**vars(goal), min_sensitivity=self.min_sensitivity, positive=positive)
        goal.check(problem)
        return goal

    def _conclude(self, problem: Problem, trials: list[Trial], advice: Advice, goal: Goal) -> None:
        super()._conclude(problem, trials, advice, goal)
        if self.trust_ and (costs := self.trust_.costs) is not None:
            self.costs_, self.blend_ = costs, replace(self.blend_, costs=costs)
            for learner in self.learners_.values():
                learner.costs_ = costs
        positive = positive_position(self.positive_class, self.classes_)
        binary = len(self.classes_) == 2
        self.positive_class_ = self.classes_.tolist()[positive] if binary else None
        self.threshold_ = threshold_of(self.costs_, positive) if binary else None
        self.by_label_: dict[str, Any] | None = None
        self.labels_: list[str] = []
        self.deduced_labels_: list[str] = []

    @property
    def diagnostics_(self) -> Diagnostics | None:
        return self.trust_.diagnostics if self.trust_ else None

    @property
    def _label_blends(self) -> Any:
        """The blends of a multi-label target, or None."""
        return None if self.by_label_ is None else self.blend_

    def predict_encoded(self, table: Table) -> Floats:
        return (
            self._label_blends.chances(table)
            if self._label_blends
            else super().predict_encoded(table)
        )

    def predict(self, X: Any) -> Any:
        """Each row's class as `y` spelled it, or 0 or 1 for each label. Hard rules hold."""
        chances = self.predict_proba(X)
        if self._label_blends:
            return self._label_blends.decide(X, chances).astype(int)
        return self.classes_[self._choose(chances)]

    def predict_set(self, X: Any, coverage: float = 0.9) -> Mask:
        """[row, class]: sets that hold the true class for a share `coverage` of new rows."""
        return questions.sets_for(self, X, coverage)

    def _choose(self, chances: Floats) -> Integers:
        chosen = self._decide(chances)
        if self.rules_:
            ruled_out = chances[np.arange(len(chosen)), chosen] == 0
            chosen = np.where(ruled_out, decide_allowed(chances, self.costs_), chosen)
        return chosen

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. With several labels, the share of labelled rows with every known cell right."""
        if not is_multilabel(y):
            return super().score(X, y, sample_weight)
        return share_all_right(self.predict(X), y, self.labels_, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _decide(self, probabilities: Floats) -> Any:
        if self.threshold_ is None:
            return super()._decide(probabilities)
        positive = positive_position(self.positive_class_, self.classes_)
        return np.where(probabilities[:, positive] > self.threshold_, positive, 1 - positive)
