"""The rows and columns that measures look at, few enough to bound their cost."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from toolbox.arrays import Floats, Integers
from toolbox.comparison.problem import PairProblem
from toolbox.encoding import Feature
from toolbox.problem import Problem
from toolbox.truth import strata_of

MAX_ROWS, MAX_COLUMNS, MAX_CLASSES = 1000, 80, 16
MAX_CELLS, MAX_TARGET_CELLS = 24_000, 8000  # rows times columns, and rows times classes
POOL_ROWS, POOL_CELLS = 20_000, 1_000_000  # for measures that need only one pass
QUANTITY_BANDS = 3
LIGHTEST = 1e-6  # of the heaviest row, so that no sum of weights vanishes
STREAM = 77_001  # apart from the streams of learners, which count folds

Result = TypeVar("Result")
Array = TypeVar("Array", bound=np.ndarray[Any, Any])


class Sample:
    """A seeded sample of a problem's rows and columns. A small table is taken whole, in order.

    The rows of a comparison are its objects. Arrays are made on first use, and are read-only.

    Attributes
    ----------
    values : (rows, columns) array
        Numbers in their own units, categories as codes, and NaN in the gaps.
    features : list of Feature
        Each column's name, kind and levels.
    target : array
        Each row's quantity, or the code of its class.
    labels : array
        Each row's class, or the third of the quantities that it lies in, numbered from 0.
    weights : array
        Positive, with mean 1.
    problem : Problem
        The whole problem.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.classifying = problem.task == "classification"
        self.memory: dict[Callable[..., Any], Any] = {}
        if isinstance(problem, PairProblem):
            self._target, self._weights = problem.table.criterion[:, None], problem.table.weights
        else:
            self._target, self._weights = problem.target, problem.weights

    def __len__(self) -> int:
        return len(self.rows)

    def rng(self, purpose: str) -> np.random.Generator:
        """A generator that depends on the seed and `purpose`, never on what else is measured."""
        return self.problem.rng(STREAM, *purpose.encode())

    def draw(self, total: int, limit: int, purpose: str) -> Integers:
        """At most `limit` of the numbers below `total`, in rising order."""
        if total <= limit:
            return np.arange(total)
        return np.sort(self.rng(purpose).choice(total, limit, replace=False, shuffle=False))

    @cached_property
    def pool(self) -> Integers:
        """A larger sample of rows, from which `rows` is drawn."""
        total, outputs = self._target.shape
        return self.draw(total, min(POOL_ROWS, POOL_CELLS // outputs), "pool")

    @cached_property
    def pool_target(self) -> Any:
        return _frozen(strata_of(self._target[self.pool]))

    @cached_property
    def pool_weights(self) -> Floats:
        return _frozen(self._weights[self.pool])

    @cached_property
    def columns(self) -> Integers:
        return self.draw(self.problem.table.values.shape[1], MAX_COLUMNS, "columns")

    @cached_property
    def _chosen(self) -> Integers:
        """Positions in the pool. Leaving out classes keeps their shapes; merging would not."""
        eligible = np.arange(len(self.pool))
        if self._target.shape[1] > MAX_CLASSES:
            commonest = np.argsort(-np.bincount(self.pool_target), kind="stable")[:MAX_CLASSES]
            eligible = eligible[np.isin(self.pool_target, commonest)]
        outputs = min(self._target.shape[1], MAX_CLASSES)
        limit = min(MAX_ROWS, MAX_CELLS // len(self.columns), MAX_TARGET_CELLS // outputs)
        return eligible[self.draw(len(eligible), limit, "rows")]

    @cached_property
    def rows(self) -> Integers:
        return _frozen(self.pool[self._chosen])

    @cached_property
    def values(self) -> Floats:
        return _frozen(self.problem.table.values[self.rows[:, None], self.columns])

    @cached_property
    def features(self) -> list[Feature]:
        features = self.problem.table.features
        return [features[column] for column in self.columns]

    @cached_property
    def target(self) -> Any:
        return _frozen(self.pool_target[self._chosen])

    @cached_property
    def weights(self) -> Floats:
        weights = self.pool_weights[self._chosen]
        weights = np.maximum(weights / (weights.max() or 1), LIGHTEST)
        return _frozen(weights / weights.mean())

    @cached_property
    def labels(self) -> Integers:
        codes = self.target
        if not self.classifying:
            ordered = np.sort(codes)
            cuts = ordered[np.arange(1, QUANTITY_BANDS) * len(codes) // QUANTITY_BANDS]
            # A value at a cut is a band's edge whether the ties lie above it or below.
            above = codes[:, None] >= cuts
            codes = np.where(cuts > ordered[0], above, codes[:, None] > cuts).sum(axis=1)
        return _frozen(np.unique(codes, return_inverse=True)[1])

    @cached_property
    def groups(self) -> Integers:
        """Rows that must be held out together share a number."""
        groups = self.problem.groups
        if isinstance(self.problem, PairProblem):  # it knows the groups of paired objects only
            groups = -1 - np.arange(len(self._target))
            groups[self.problem.ends] = self.problem.groups
        return np.unique(groups[self.rows], return_inverse=True)[1]


Formula: TypeAlias = Callable[[Sample], Any]
Formulas: TypeAlias = dict[str, tuple[str, Formula]]  # by name, with their descriptions


def shared(step: Callable[[Sample], Result]) -> Callable[[Sample], Result]:
    """Compute an intermediate result once for each sample, when a measure first needs it."""

    @wraps(step)
    def remembered(sample: Sample) -> Result:
        if step not in sample.memory:
            sample.memory[step] = step(sample)
        return cast(Result, sample.memory[step])

    return remembered


def _frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array
