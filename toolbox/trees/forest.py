"""Random forests and extremely randomised trees."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils._param_validation import Interval

from toolbox.arrays import Floats, Integers
from toolbox.base import Classifier, Learner, Model, Regressor
from toolbox.encoding import Table
from toolbox.problem import Problem
from toolbox.trees.inputs import TreeInputs, fit_tree_inputs

MAX_LEAVES = 4000


@dataclass(frozen=True)
class Grove:
    """The trees that were grown on one set of rows."""

    inputs: TreeInputs
    trees: list[Any]

    def predict(self, table: Table, rows: Integers | slice = slice(None)) -> Floats:
        inputs = np.ascontiguousarray(self.inputs(table, rows))
        total = sum(tree.predict(inputs) for tree in self.trees)
        return np.reshape(total, (len(inputs), -1)) / len(self.trees)


@dataclass(frozen=True)
class ForestModel:
    groves: list[Grove]
    is_binary: bool

    def predict(self, table: Table, rows: Integers | slice = slice(None)) -> Floats:
        mean = np.mean([grove.predict(table, rows) for grove in self.groves], axis=0)
        return np.hstack([1 - mean, mean]) if self.is_binary else mean


def grow(problem: Problem, rows: Integers, n_trees: int, extra: bool, stream: int) -> Grove:
    """Squared error on class indicators is the Gini index, so one kind of tree does every task."""
    fitted, inputs = fit_tree_inputs(problem, rows)
    inputs = np.asfortranarray(inputs)
    target = problem.target[rows, 1:] if problem.target.shape[1] == 2 else problem.target[rows]
    width, rng = inputs.shape[1], problem.rng(stream)
    share = (0.6 if problem.is_classification else 0.9) * (1 if extra else 0.6)
    grower = DecisionTreeRegressor(
        splitter="random" if extra else "best",
        max_features=max(1, round(min(width, max(width**0.5, min(share * width, 3 * width**0.5))))),
        min_samples_leaf=max(2 if len(rows) > 400 else 1, len(rows) // MAX_LEAVES),
        random_state=np.random.RandomState(rng.integers(2**31)),
    )
    trees: list[Any] = []
    with config_context(skip_parameter_validation=True, assume_finite=True):
        while len(trees) < n_trees and not (trees and problem.workers.should_stop()):
            draws = 1 if extra else rng.multinomial(len(rows), np.full(len(rows), 1 / len(rows)))
            grower.fit(inputs, target, problem.weights[rows] * draws, check_input=False)
            trees.append(grower.tree_)
    return Grove(fitted, trees)


class _Forest(Learner):
    _extra: ClassVar[bool]
    _parameter_constraints: ClassVar = {"n_trees": [Interval(Integral, 1, None, closed="left")]}

    def __init__(self, *, n_trees: int = 100, random_state: Any = 0) -> None:
        self.n_trees = n_trees
        self.random_state = random_state

    def _learn(self, problem: Problem) -> tuple[Model, Floats]:
        # Each tree leaves out one fold, so the one forest also gives predictions that respect
        # groups and time order, which out-of-bag ones would not.
        folds, is_binary = problem.folds, problem.target.shape[1] == 2
        per_fold = -(-self.n_trees // min(len(folds), 10))

        def validate(fold: int, train: Integers, test: Integers) -> tuple[list[Grove], Floats]:
            groves = [grow(problem, train, per_fold, self._extra, fold)]
            held_out = ForestModel(groves, is_binary).predict(problem.table, test)
            return groves if folds.can_average else [], held_out

        kept, held_out = zip(*problem.map_folds(validate), strict=True)
        groves = [grove for some in kept for grove in some]
        if not groves:
            groves = [grow(problem, np.arange(len(problem)), self.n_trees, self._extra, len(folds))]
        return ForestModel(groves, is_binary), folds.pool(held_out)


class ExtraTreesClassifier(Classifier, _Forest):
    """Deep trees whose cut points are drawn at random (Geurts, Ernst and Wehenkel, 2006).

    >>> X = [[a, b] for a in range(10) for b in range(10)]
    >>> model = ExtraTreesClassifier().fit(X, [(a < 5) != (b < 5) for a, b in X])
    >>> model.predict([[1, 1], [1, 8]]).tolist()
    [False, True]
    """

    keeps_rows = False  # unlike the regressor, whose leaves hold single rows' targets
    _extra = True


class ExtraTreesRegressor(Regressor, _Forest):
    """The mean of deep trees whose cut points are drawn at random.

    >>> model = ExtraTreesRegressor().fit([[x] for x in range(40)], [0] * 20 + [10] * 20)
    >>> model.predict([[5], [35]]).round()
    array([ 0., 10.])
    """

    _extra = True


class RandomForestClassifier(Classifier, _Forest):
    """Deep trees on bootstrap samples, each split on a random few columns (Breiman, 2001).

    >>> model = RandomForestClassifier().fit([[x] for x in range(40)], ["a"] * 20 + ["b"] * 20)
    >>> model.predict([[5], [35]]).tolist()
    ['a', 'b']
    """

    keeps_rows = False  # unlike the regressor, whose leaves hold single rows' targets
    _extra = False


class RandomForestRegressor(Regressor, _Forest):
    """The mean of deep trees on bootstrap samples, each split on a random few columns.

    >>> model = RandomForestRegressor().fit([[x] for x in range(40)], [0] * 20 + [10] * 20)
    >>> model.predict([[5], [35]]).round()
    array([ 0., 10.])
    """

    _extra = False
