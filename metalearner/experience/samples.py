"""Drawing training and test rows from an environment, and preparing them as a fit would."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from environments import Environment
from toolbox.arrays import Floats, Integers
from toolbox.comparison import read_objects
from toolbox.comparison.problem import PairProblem, chances, prepare_pairs
from toolbox.encoding import as_frame
from toolbox.problem import Problem, prepare
from toolbox.targets import Task

SIZES = {
    "classification": (20, 60, 200, 700),
    "regression": (20, 60, 200, 700),
    "comparison": (8, 20, 60),
}
MAX_ROWS = 6000
MAX_CELLS = 600_000
MAX_TEST_ROWS = MAX_TEST_PAIRS = 2000
LEAST_ROWS = 4
ROWS_PER_CLASS = 3  # on average; with fewer there is nothing to validate


@dataclass(frozen=True)
class Source:
    """An environment and what to learn there. Those of one `family` share their origin."""

    environment: Environment
    task: Task
    family: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.environment, Environment):
            raise TypeError("A Source takes an Environment. Make one with Environment(X, y).")
        if self.task not in SIZES:
            raise ValueError(f"task must be one of {tuple(SIZES)}, not {self.task!r}.")

    @property
    def name(self) -> str:
        return self.environment.name


@dataclass(frozen=True)
class Sample:
    """One draw of training and test rows. Samples of the same `key` hold the same."""

    key: str
    task: Task
    repeat: int
    X: pd.DataFrame = field(compare=False)
    y: pd.Series = field(compare=False)
    test_X: pd.DataFrame = field(compare=False)
    test_y: pd.Series = field(compare=False)


@dataclass(frozen=True)
class Exam:
    """A sample made ready: what to learn from, the test's answers, and how a learner sits it."""

    problem: Problem
    answers: Floats
    ask: Callable[[Any], Floats]


def digest(*parts: Any) -> str:
    """A short hash of arrays of numbers and of anything whose text says all about it."""
    found = hashlib.sha256()
    for part in parts:
        found.update(part.tobytes() if isinstance(part, np.ndarray) else str(part).encode())
        found.update(b"\0")
    return found.hexdigest()[:20]


def data_hash(environment: Environment) -> str:
    cues, criterion = environment.cues, environment.criterion
    cells = [pd.util.hash_pandas_object(part, index=False).to_numpy() for part in (cues, criterion)]
    # Whether a column is a category changes how it is read, though its cells hash alike.
    kinds = [isinstance(kind, pd.CategoricalDtype) for kind in cues.dtypes]
    return digest(*cells, list(cues.columns), kinds)


def training_sizes(source: Source, sizes: Sequence[int] | None, max_rows: int) -> list[int]:
    """The sizes that leave a third of the rows to test on. By default, up to the most that do."""
    rows, columns = source.environment.cues.shape
    most = min(2 * rows // 3, max_rows)
    if sizes is None:
        most = min(most, MAX_CELLS // columns)
        sizes = [*(size for size in SIZES[source.task] if size < 0.6 * most), most]
    classes = source.environment.criterion.nunique() if source.task == "classification" else 0
    least = max(LEAST_ROWS, ROWS_PER_CLASS * classes)
    return sorted({size for size in sizes if least <= size <= most})


def draw(source: Source, hashed: str, sizes: Sequence[int], repeats: int) -> Iterator[Sample]:
    cues, criterion = source.environment.cues, source.environment.criterion
    for size in sizes:
        for repeat in range(repeats):
            order: Integers = np.random.default_rng([size, repeat]).permutation(len(cues))
            if source.task == "classification":
                order = _every_class_first(order, criterion)
            train, test = order[:size], order[size : size + MAX_TEST_ROWS]
            parts = [part.iloc[rows] for rows in (train, test) for part in (cues, criterion)]
            yield Sample(digest(source.task, hashed, train, test), source.task, repeat, *parts)


def _every_class_first(order: Integers, labels: pd.Series) -> Integers:
    """With two rows of each class in training, every test row's class is one that was seen."""
    codes = pd.factorize(labels.iloc[order])[0]
    early = pd.Series(codes).groupby(codes).cumcount().to_numpy() < 2
    return np.concatenate([order[early], order[~early]])


@lru_cache(maxsize=2)  # a worker is sent one learner after another for the same sample
def set_exam(sample: Sample) -> Exam:
    """Raises ValueError if the rows drawn hold nothing to learn or to test."""
    if sample.task == "comparison":
        return _pair_exam(sample, prepare_pairs(sample.X, sample.y))
    if sample.y.nunique() < 2:
        raise ValueError("The target is constant in the rows drawn.")
    problem = prepare(sample.X, sample.y, sample.task)
    table = problem.table.encoder.encode(as_frame(sample.test_X))
    if problem.is_classification:
        answers = np.eye(len(problem.classes))[pd.Index(problem.classes).get_indexer(sample.test_y)]
    else:
        answers = sample.test_y.to_numpy(dtype=float)[:, None]
    return Exam(problem, answers, lambda learner: learner.predict_encoded(table))


def _pair_exam(sample: Sample, problem: PairProblem) -> Exam:
    objects = read_objects(sample.test_X, sample.test_y, reader=problem.table.reader)
    if not objects.has_pairs:
        raise ValueError("The criterion is constant in the test rows drawn.")
    pairs = objects.single_pairs(MAX_TEST_PAIRS, 0).untied()
    higher = objects.criterion[pairs.first] > objects.criterion[pairs.second]
    # Every other pair is turned round, so that neither answer is the commoner.
    first_higher = np.arange(len(pairs)) % 2
    turned = higher != first_higher.astype(bool)
    first, second = np.where(turned, [pairs.second, pairs.first], [pairs.first, pairs.second])

    def ask(learner: Any) -> Floats:
        return chances(learner.slope_ * learner.margins(objects.values, first, second))

    return Exam(problem, np.eye(2)[first_higher], ask)
