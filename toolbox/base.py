"""The scikit-learn shell that every learner shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from toolbox.arrays import Floats, chunks
from toolbox.encoding import Encoder, Table, as_frame
from toolbox.encoding.columns import remember_columns
from toolbox.link import fit_link
from toolbox.losses import decide
from toolbox.problem import Problem, prepare
from toolbox.scaling import TargetScale
from toolbox.targets import Task
from toolbox.workers import SingleThreadedBlas

PREDICTION_CELLS = 2**23


class Model(Protocol):
    """What a learner learned: encoded rows in, a column per class or one column out."""

    def predict(self, table: Table) -> Floats: ...


class TableEstimator(BaseEstimator, ABC):
    """An estimator that takes raw tables and predicts from their encoding."""

    task: ClassVar[Task]
    encoder_: Encoder
    costs_: Floats | None  # [true class, predicted class]; None to predict the likeliest

    @abstractmethod
    def predict_encoded(self, table: Table) -> Floats:
        """Class probabilities, or one column of values, for rows that are already encoded."""

    def _remember_input(self, problem: Problem) -> None:
        self.encoder_ = problem.table.encoder
        remember_columns(self, self.encoder_.labels, len(self.encoder_.names))
        if problem.is_classification:
            self.classes_ = problem.classes

    def _predict_outputs(self, X: Any) -> Floats:
        return self._map_encoded(X, self.predict_encoded)

    def _map_encoded(self, X: Any, job: Callable[[Table], Any]) -> Any:
        """Encode raw rows a run at a time, and join what `job` makes of each run."""
        check_is_fitted(self, "encoder_")
        frame = as_frame(X)
        runs = chunks(frame.n_rows, len(self.encoder_.design.source), PREDICTION_CELLS)
        parts = (frame.take(rows) for rows in runs) if len(runs) > 1 else [frame]
        tables = (self.encoder_.encode(part, type(self).__name__) for part in parts)
        with SingleThreadedBlas():
            return np.concatenate([job(table) for table in tables])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class Learner(TableEstimator):
    """A learner: one `_learn` method gives both its model and its out-of-fold predictions.

    The folds also choose its settings and calibrate it, so fitting it alone and fitting it
    inside an adaptive estimator are the same computation.
    """

    keeps_rows: ClassVar[bool] = True  # unless its model is known to hold no training row
    least_share: ClassVar[float] = 1.0  # of its usual time, before a deadline can cut it short
    offers_rule: ClassVar[bool] = False  # cheap, readable and good enough to run in every fit
    model_: Any
    link_: Callable[[Floats], Floats]

    def __init__(self, *, random_state: Any = 0) -> None:
        self.random_state = random_state

    @abstractmethod
    def _learn(self, problem: Problem) -> tuple[Model, Floats]:
        """Return the model, and its out-of-fold predictions for `problem.folds.validated`.

        A numeric target arrives standardised. Class probabilities may be rough.
        """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to a raw table. Rows of one group are held out together."""
        problem = prepare(
            X,
            y,
            self.task,
            sample_weight=sample_weight,
            groups=groups,
            random_state=self.random_state,
        )
        with SingleThreadedBlas():
            self.fit_problem(problem)
        return self

    def fit_problem(self, problem: Problem) -> Floats:
        """Fit to a prepared problem and return the out-of-fold predictions."""
        self._validate_settings()
        scale = None if problem.is_classification else self._target_scale(problem)
        scaled = replace(problem, target=scale.apply(problem.target)) if scale else problem
        model, out_of_fold = self._learn(scaled)
        if not np.isfinite(out_of_fold).all():
            raise ValueError("The learner predicted NaN or infinity.")
        self.link_, linked = fit_link(problem, out_of_fold, scale)
        self.model_, self.costs_ = model, None
        self._remember_input(problem)
        return linked

    def predict_encoded(self, table: Table) -> Floats:
        return self.link_(np.asarray(self.model_.predict(table), dtype=float))

    def _target_scale(self, problem: Problem) -> TargetScale:
        return TargetScale.fit(problem)

    def _validate_settings(self) -> None:
        if hasattr(self, "_parameter_constraints"):
            self._validate_params()


class LogTarget(Learner):
    """A regressor that can learn the logarithm of its target, and still predicts the mean."""

    _parameter_constraints: ClassVar = {"log_target": ["boolean"]}

    def __init__(self, *, log_target: bool = False, random_state: Any = 0) -> None:
        self.log_target = log_target
        self.random_state = random_state

    def _target_scale(self, problem: Problem) -> TargetScale:
        return TargetScale.fit(problem, self.log_target)


class Classifier(ClassifierMixin, TableEstimator):
    """The classification face of a table estimator."""

    task = "classification"

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, for each row."""
        return self._predict_outputs(X)

    def predict(self, X: Any) -> Any:
        """Each row's class, as it was spelled in `y`."""
        chosen = self._decide(self.predict_proba(X))
        return self.classes_[chosen]

    def _decide(self, probabilities: Floats) -> Any:
        return decide(probabilities, self.costs_)


class Regressor(RegressorMixin, TableEstimator):
    """The regression face of a table estimator."""

    task = "regression"

    def predict(self, X: Any) -> Floats:
        """Each row's value, in the units of `y`."""
        return self._predict_outputs(X)[:, 0]
