"""The adaptive classifier and regressor."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.callback import with_callbacks
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval

from metalearner.decision import threshold_of
from metalearner.estimate import HeldOut
from metalearner.frugal_model import simple_rule_of
from metalearner.label_problem import LabelProblem
from metalearner.pipeline import Adaptive
from metalearner.policy import Advice, Effort, Goal
from metalearner.policy.weigh import Strategy
from metalearner.report.trust_text import contributions_text
from metalearner.ruled import rule_report, rules_of, with_rules
from metalearner.scoring import resolve_scoring
from metalearner.trials import Trial
from metalearner.trust import questions
from metalearner.trust.contributions import Contributions
from metalearner.trust.rates import Diagnostics
from metalearner.trust.record import Trust
from metalearner.trust.sensitivity import SensitiveGoal
from toolbox import export
from toolbox.arrays import Floats, Integers, Mask
from toolbox.base import Classifier, Regressor, TableEstimator
from toolbox.encoding import Table
from toolbox.encoding.columns import remember_columns
from toolbox.error_costs import cost_matrix, positive_position
from toolbox.labels import is_multilabel, share_all_right
from toolbox.problem import Problem, prepare
from toolbox.rules import name_of
from toolbox.rules.overruled import Overruled, decide_allowed


class _AdaptiveTable(Adaptive, TableEstimator):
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
        return self._fit(with_rules(problem, self.rules, name_of(y)), deadline, X, y)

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


class AdaptiveClassifier(Classifier, _AdaptiveTable):
    """Validates learners with different biases on a table, and blends them or selects one.

    Parameters
    ----------
    strategy : {"combine", "select", "frugal"}
        Blend the learners, keep the one that validates best, or keep the simplest good rule.
    effort : {"instant", "default", "thorough"}
        Run one learner, those expected to repay their time, or all that may help.
    time_limit : float, optional
        Seconds for the whole of `fit`. If it bites, the result depends on the machine's speed.
    learners : list, optional
        Registry names, family names, estimators or (name, estimator) pairs. All by default.
    keep_rows : bool
        With False, skip the learners that may keep training rows, so that the model holds none.
    policy : Policy, path or fitted selector, optional
        What to run, when to stop and how far to trust validation. `Policy.shipped()` by default.
    categorical : list, optional
        Names or positions of the columns whose numbers are codes.
    positive_class : label, optional
        Of two classes, the one that `threshold_` and scorers such as "f1" are about.
        By default the one that sorts last.
    error_costs : dict or matrix, optional
        The cost of missing each class, or costs[true, predicted]. `predict` minimises it.
    min_sensitivity : float, optional
        Of two classes: set `threshold_` to find at least this share of positive rows, on average.
    tolerance : float
        The share by which a rule's loss may exceed the blend's and still be good enough.
    scoring : str or callable, optional
        Any scikit-learn scorer. Log loss by default.
    cv : int, splitter or list of splits, optional
        By default shuffled, stratified folds that keep groups whole.
    rules : text, or a list of text, `Rule`s, hierarchies and functions, optional
        What is known beforehand; see `toolbox.rules`. Learners that take rules then always run,
        and predictions obey the hard ones.
    n_jobs : int
        Threads; -1 uses every core. The model does not depend on it.
    random_state : int, generator or None
        Fixes the folds and every learner.

    Attributes
    ----------
    leaderboard_ : DataFrame
        By learner: family, prior, loss, standard_error, score, weight, seconds, status.
    weights_ : Series
        By fitted learner, largest first, summing to 1.
    learners_ : dict
        The fitted learners by name. Each predicts from raw rows.
    expected_score_ : ExpectedScore
        The score to expect on new rows, its interval and the baseline's score.
    meta_features_ : Series
        Those that the policy read.
    reasons_ : dict
        By trusted learner: the measures that spoke most for it, each "high" or "low".
    rule_ : estimator or None
        The best readable learner that was tried; `describe()` prints it.
    simplicity_ : Simplicity or None
        Each rule's size, and its price against the blend.
    rule_report_ : DataFrame or None
        By rule of `rules`: hard, truth, violated, premise, contradicted.
    labels_, by_label_
        Where `y` is a table of labels, with NaN in unknown cells: their names, and their blends.
    positive_class_, threshold_
        For two classes: `predict` gives the one where its probability is above the other.
    diagnostics_ : Diagnostics or None
        For two classes: the sensitivity, specificity and AUC to expect, with their intervals.
    trust_ : Trust
        Summaries of the validation, such as calibration `bins` and `giveaways`. It holds no row.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = AdaptiveClassifier().fit(X, y)
    >>> model.expected_score_.beats_baseline
    True
    """

    _parameter_constraints: ClassVar = Adaptive._parameter_constraints | {
        "min_sensitivity": [Interval(Real, 0, 1, closed="neither"), None]
    }

    def __init__(
        self,
        *,
        strategy: Strategy = "combine",
        keep_rows: bool = True,
        effort: Effort = "default",
        time_limit: float | None = None,
        learners: Any = None,
        policy: Any = None,
        categorical: Any = None,
        positive_class: Any = None,
        error_costs: Any = None,
        min_sensitivity: float | None = None,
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
            scoring=scoring,
            cv=cv,
            rules=rules,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.positive_class = positive_class
        self.error_costs = error_costs
        self.min_sensitivity = min_sensitivity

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
        self.trust_ = None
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
        self.by_label_: dict[str, AdaptiveClassifier] | None = None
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


class AdaptiveRegressor(Regressor, _AdaptiveTable):
    """The regression counterpart of `AdaptiveClassifier`, with the options that apply to it.

    It minimises squared error by default. With `scoring="neg_mean_absolute_error"` the
    learners, the weights and the calibration all aim at the median instead.

    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> score = AdaptiveRegressor().fit(X, y).expected_score_
    >>> score.metric, round(score.baseline), score.value < 60
    ('RMSE', 77, True)
    """

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """[row, (low, high)]: intervals that hold the value for a share `coverage` of new rows."""
        return questions.intervals_for(self, X, coverage)
