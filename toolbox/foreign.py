"""Any scikit-learn estimator as a learner."""

import time
from dataclasses import dataclass
from itertools import product
from typing import Any, get_args

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from toolbox.arrays import Floats, Integers, softmax
from toolbox.base import Classifier, Learner, Model, Regressor
from toolbox.encoding import Table
from toolbox.folds import takes_groups
from toolbox.foreign_views import Inputs, View, likely_views
from toolbox.problem import Problem
from toolbox.scaling import TargetScale
from toolbox.workers import OutOfTime, single_threaded_openmp

PROBE_ROWS = 250


@dataclass(frozen=True)
class ForeignModel:
    estimator: Any
    inputs: Inputs
    seen: Integers | None  # which of the classes its own columns are
    n_outputs: int

    def predict(self, table: Table, rows: Integers | slice = slice(None)) -> Floats:
        X = self.inputs(table, rows)
        if self.seen is None:
            return np.asarray(self.estimator.predict(X), dtype=float).reshape(-1, 1)
        probabilities = np.zeros((X.shape[0], self.n_outputs))
        probabilities[:, self.seen] = self._votes(X)
        return probabilities

    def _votes(self, X: Any) -> Any:
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(X)
        if not hasattr(self.estimator, "decision_function"):
            return np.asarray(self.estimator.predict(X))[:, None] == self.estimator.classes_
        scores = self.estimator.decision_function(X)
        return softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores)


def _weight_argument(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _weight_argument(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def weighted_rows(
    estimator: Any, weights: Floats, rng: np.random.Generator
) -> tuple[Integers, dict[str, Any]]:
    """The rows to fit on, and the arguments that carry their weights.

    An estimator that takes no weights gets rows drawn in proportion to them.
    """
    rows = np.arange(len(weights))
    if np.ptp(weights) == 0:
        return rows, {}
    if name := _weight_argument(estimator):
        return rows, {name: weights}
    return np.searchsorted(np.cumsum(weights)[:-1], (rows + rng.random()) * weights.mean()), {}


def fit_with_groups(
    estimator: Any, X: Any, y: Any, groups: Integers, arguments: dict[str, Any]
) -> None:
    """Fit on one thread, with `groups` if the estimator or its splitter takes them."""
    splitter = getattr(estimator, "cv", None)
    if has_fit_parameter(estimator, "groups") or (
        hasattr(splitter, "split") and takes_groups(splitter)
    ):
        arguments = arguments | {"groups": groups}
    # Routing has no use for step prefixes, and would ask each step for a request.
    with config_context(enable_metadata_routing=False), single_threaded_openmp():
        estimator.fit(X, y, **arguments)


def tamed(estimator: Any, seed: int) -> Any:
    """A clone that repeats its results, keeps to one thread and scores each class once."""
    copy = clone(estimator)
    for name, value in copy.get_params().items():
        option = name.split("__")[-1]
        if option == "random_state" and value is None:
            copy.set_params(**{name: seed})
        elif option == "decision_function_shape":
            copy.set_params(**{name: "ovr"})
    # To these two, n_jobs=None means every core.
    if type(copy).__module__.startswith(("lightgbm.", "xgboost.")) and copy.n_jobs is None:
        copy.set_params(n_jobs=1)
    return copy


@dataclass(frozen=True)
class Recipe:
    """One way to present a problem to an estimator."""

    estimator: Any
    inputs: Inputs
    coded: bool  # classes as 0, 1, 2, ... in place of the user's labels

    def fit(self, problem: Problem, rows: Integers) -> ForeignModel:
        copy = tamed(self.estimator, problem.seed)
        drawn, arguments = weighted_rows(copy, problem.weights[rows], problem.rng())
        rows = rows[drawn]
        y, seen = problem.strata[rows], None
        if problem.is_classification:
            seen, codes = np.unique(y, return_inverse=True)
            y = codes if self.coded else problem.classes[y]
        fit_with_groups(copy, self.inputs(problem.table, rows), y, problem.groups[rows], arguments)
        return ForeignModel(copy, self.inputs, seen, problem.target.shape[1])


def check_affordable(recipe: Recipe, problem: Problem) -> None:
    """A foreign fit cannot be interrupted, so under a deadline time it on growing samples."""
    order, size, before = problem.rng().permutation(len(problem)), PROBE_ROWS, np.inf
    while size <= len(problem) / 2 and problem.workers.seconds_left < np.inf:
        started = time.perf_counter()
        try:
            recipe.fit(problem, order[:size]).predict(problem.table, order[:50])
        except ValueError:  # the sample may lack a class; the real fit will tell
            return
        seconds = time.perf_counter() - started
        growth = np.clip(np.log2(seconds / before + 1e-9), 0.5, 3)
        needed = seconds * (len(problem) / size) ** growth * (0.7 * len(problem.folds) + 1)
        if seconds > problem.workers.seconds_left / 100 and needed > problem.workers.seconds_left:
            raise OutOfTime
        size, before = size * 2, seconds


def cross_fit(recipe: Recipe, problem: Problem) -> tuple[ForeignModel, Floats]:
    check_affordable(recipe, problem)

    def validate(_: int, train: Integers, test: Integers) -> Floats:
        if problem.is_classification and np.ptp(problem.strata[train]) == 0:
            return np.tile(problem.mean_target(train), (len(test), 1))
        return recipe.fit(problem, train).predict(problem.table, test)

    out_of_fold = problem.folds.pool(problem.map_folds(validate))
    problem.workers.check()
    return recipe.fit(problem, np.arange(len(problem))), out_of_fold


class _Foreign(Learner):
    keeps_rows = False  # beyond those that its estimator keeps

    def __init__(self, estimator: Any, *, view: View | None = None, random_state: Any = 0) -> None:
        self.estimator = estimator
        self.view = view
        self.random_state = random_state

    @property
    def estimator_(self) -> Any:
        """The clone that was fitted to all the rows."""
        return self.model_.estimator

    def _target_scale(self, problem: Problem) -> TargetScale:
        return TargetScale(0.0, 1.0)  # its settings, or its loss, may assume the user's units

    def _learn(self, problem: Problem) -> tuple[Model, Floats]:
        if self.view not in (None, *get_args(View)):
            raise ValueError(f"view must be one of {get_args(View)}, not {self.view!r}.")
        views = [self.view] if self.view else likely_views(self.estimator)
        codings = [False, True] if problem.is_classification else [False]
        refusals = []
        # Tags say little of what an estimator needs, but it refuses the wrong input at once.
        for view, coded in product(views, codings):
            inputs = Inputs.fit(view, self.estimator, problem.table)
            try:
                return cross_fit(Recipe(self.estimator, inputs, coded), problem)
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                refusals.append(error)
        raise refusals[0]


class ForeignClassifier(Classifier, _Foreign):
    """Gives any scikit-learn classifier raw tables, folds and calibrated probabilities.

    `view` is what it is fed: "standard" (z-scores and indicators), "plain" (the same in the
    user's units), "nonnegative" (shifted to start at zero) or "raw" (the table as given).
    By default it gets the likeliest one that it accepts.

    >>> from sklearn.svm import SVC
    >>> X, y = [["red"], ["green"]] * 10, ["stop", "go"] * 10
    >>> ForeignClassifier(SVC()).fit(X, y).predict([["green"]]).tolist()
    ['go']
    """


class ForeignRegressor(Regressor, _Foreign):
    """Gives any scikit-learn regressor raw tables and folds. `view` is as for the classifier.

    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = [["small"], ["large"]] * 10, [1, 5] * 10
    >>> ForeignRegressor(LinearRegression()).fit(X, y).predict([["large"]]).round()
    array([5.])
    """
