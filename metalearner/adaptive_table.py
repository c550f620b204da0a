"""What the adaptive classifier and regressor share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.callback import with_callbacks

from metalearner.estimate import HeldOut
from metalearner.frugal_model import simple_rule_of
from metalearner.pipeline import Adaptive
from metalearner.policy import Advice, Effort, Goal
from metalearner.policy.weigh import Strategy
from metalearner.report.notebook import ShowsReport
from metalearner.report.trust_text import contributions_text
from metalearner.ruled import rule_report, rules_of, with_rules
from metalearner.scoring import resolve_scoring
from metalearner.trials import Trial
from metalearner.trust import questions
from metalearner.trust.contributions import Contributions
from metalearner.trust.record import Trust
from toolbox import export
from toolbox.arrays import Floats
from toolbox.base import TableEstimator
from toolbox.encoding import Table
from toolbox.error_costs import positive_position
from toolbox.problem import Problem, prepare
from toolbox.rules import name_of
from toolbox.rules.overruled import Overruled


class AdaptiveTable(ShowsReport, Adaptive, TableEstimator):
    """A blend that predicts from the rows of a table, and answers for its predictions."""

    trust_: Trust | None

    def __init__(
        self,
        *,
        strategy: Strategy = "combine",
        effort: Effort = "default",
        time_limit: float | None = None,
        learners: Any = None,
        policy: Any = None,
        keep_rows: bool = True,
        categorical: Any = None,
        tolerance: float = 0.05,
        scoring: Any = None,
        cv: Any = None,
        rules: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            strategy=strategy,
            effort=effort,
            time_limit=time_limit,
            learners=learners,
            keep_rows=keep_rows,
            policy=policy,
            categorical=categorical,
            tolerance=tolerance,
            cv=cv,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.scoring = scoring
        self.rules = rules

    @with_callbacks
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to a raw table. Rows of one group are held out together."""
        return self._fit_table(X, y, sample_weight, groups, self._start_clock())

    def _fit_table(self, X: Any, y: Any, sample_weight: Any, groups: Any, deadline: float) -> Self:
        problem = prepare(
            X,
            y,
            self.task,
            sample_weight=sample_weight,
            groups=groups,
            cv=self.cv,
            categorical=self.categorical,
            random_state=self.random_state,
        )
        self._fit(with_rules(problem, self.rules, name_of(y)), deadline, X, y)
        self.target_name_ = name_of(y)
        return self

    def _goal(self, problem: Problem) -> Goal:
        return Goal(resolve_scoring(self.scoring, problem, positive=1), self.strategy)

    def _conclude(self, problem: Problem, trials: list[Trial], advice: Advice, goal: Goal) -> None:
        super()._conclude(problem, trials, advice, goal)
        self._remember_input(problem)
        if self.rule_ is not None and self.rules_ and self.rules_.hard:
            self.rule_ = Overruled(self.rule_, self.rules_)

    def _review(self, problem: Problem, held_out: HeldOut) -> None:
        rules, report, outputs = rules_of(problem), None, held_out.outputs
        if rules:
            chosen = np.eye(outputs.shape[1])[held_out.decisions]
            decided, rows = chosen if problem.is_classification else outputs, problem.truth.rows
            report = rule_report(rules, problem.table, problem.target, rows, outputs, decided)
        positive = positive_position(getattr(self, "positive_class", None), problem.classes)
        self.trust_ = Trust.of(problem, held_out, positive)
        self.rules_, self.rule_report_ = rules, report

    def explain(self, rows: Any = None) -> str:
        """The model in words; or, given rows, which of their cells led to each prediction."""
        if rows is None:
            return super().explain()
        return contributions_text(self.contributions(rows), self.task == "classification")

    def export_rule(self, form: str = "text", **options: Any) -> Any:
        """`rule_` as "text", a "table", an "svg" drawing, "python" or "sql"."""
        return export.write(simple_rule_of(self), form, **options)

    def contributions(self, rows: Any) -> Contributions:
        """The numbers behind `explain(rows)`."""
        return questions.contributions_to(self, rows)

    def importance(self) -> pd.DataFrame:
        """By column: its `share` of the predictions' variance, and how much `y` it `explained`."""
        return questions.importance_of(self)

    def predict_encoded(self, table: Table) -> Floats:
        outputs = self._blend_of(table)
        return self.rules_.restrict(table, outputs) if self.rules_ else outputs

    def _before_rules(self, X: Any) -> Floats:
        """Made-up rows may leave hard rules with no answer, so they go without."""
        return self._map_encoded(X, self._blend_of)

    def _blend_of(self, table: Table) -> Floats:
        return self._blended(lambda _, learner: learner.predict_encoded(table))

    def _blended(self, predicted: Callable[[str, Any], Floats]) -> Floats:
        weights = self.blend_.weights
        pairs = zip(self.learners_.items(), weights, strict=True)
        predictions = [predicted(*named) for named, weight in pairs if weight > 0]
        return replace(self.blend_, weights=weights[weights > 0]).outputs(np.array(predictions))
