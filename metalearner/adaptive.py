"""The adaptive classifier and regressor, with their options."""

from numbers import Real
from typing import Any, ClassVar

from sklearn.utils._param_validation import Interval

from metalearner.adaptive_classes import AdaptiveClasses
from metalearner.adaptive_table import AdaptiveTable
from metalearner.pipeline import Adaptive
from metalearner.policy import Effort
from metalearner.policy.weigh import Strategy
from metalearner.trust import questions
from toolbox.arrays import Floats
from toolbox.base import Regressor


class AdaptiveClassifier(AdaptiveClasses):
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
    target_name_ : str or None
        The name that `y` had.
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


class AdaptiveRegressor(Regressor, AdaptiveTable):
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
