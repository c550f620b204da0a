"""The scikit-learn shell that every comparator shares."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from toolbox.arrays import Floats, Integers, chunks
from toolbox.comparison.cues import CueReader, median_cuts, split_at
from toolbox.comparison.lessons import Lesson, Objects, read_judgements, read_objects
from toolbox.comparison.pairs import MAX_PAIRS, Pairs, profiles_of
from toolbox.encoding import as_frame
from toolbox.encoding.columns import remember_columns
from toolbox.problem import seed_from

if TYPE_CHECKING:
    from toolbox.comparison.problem import PairProblem

LEAST_RIVALS = 50  # that each object meets, where ranking cannot afford all the pairs


class PairModel(Protocol):
    """What a comparator learned.

    One that puts all objects in a line may also have `keys(values)`: numbers in that order, or
    None. Scoring and ranking then take a sort and no pairs.
    """

    def margins(self, values: Floats, first: Integers, second: Integers) -> Floats:
        """Roughly the log odds that the first is higher: 0 to guess, negated by a swap."""
        ...


class PairEstimator(BaseEstimator, ABC):
    """An estimator that reads raw objects and compares them."""

    task: ClassVar = "comparison"
    encoder_: CueReader

    @abstractmethod
    def margins(self, values: Floats, first: Integers, second: Integers) -> Floats:
        """`decision_function` for pairs of rows that are already encoded."""

    def keys(self, values: Floats) -> Floats | None:
        """Numbers in the order of the objects, if every pair follows one order."""
        return None

    def decision_function(self, a: Any, b: Any) -> Floats:
        """How strongly each row of `a` is preferred to the same row of `b`."""
        return self.margins(*self._read_pairs(a, b))

    def compare(self, a: Any, b: Any) -> Integers:
        """For each pair of rows: +1 if `a` is higher, -1 if `b` is, and 0 for a guess.

        A single row is compared with every row on the other side.
        """
        return np.sign(self.decision_function(a, b)).astype(int)

    def score(self, cues: Any, criterion: Any, sample_weight: Any = None) -> float:
        """The share of pairs right among those whose criterion differs; a guess counts half."""
        return self.score_objects(read_objects(cues, criterion, sample_weight, reader=self._reader))

    def score_objects(self, objects: Objects) -> float:
        """`score`, for objects from the same `read_objects` as those of `fit_objects`."""
        if not objects.has_pairs:
            raise ValueError("The criterion is constant, so there is no pair to score.")
        if (keys := self.keys(objects.values)) is not None:
            return objects.accuracy_of(keys)
        pairs = self._pairs_to_judge(objects)
        return pairs.accuracy(self._mean_decisions(objects.values, pairs.first, pairs.second))

    def rank(self, cues: Any) -> Integers:
        """Each object's place, from 1 for the highest. Objects that tie share the better place.

        Where comparisons can go round in a circle, the place follows wins less losses.
        """
        values = self._read(cues)
        if (keys := self.keys(values)) is None:
            profiles, examples = profiles_of(values)
            rivals, sizes = examples, np.bincount(profiles).astype(float)
            room = max(LEAST_RIVALS, 2 * self.affordable_pairs // len(examples))
            if len(rivals) > room:
                drawn = np.random.default_rng(0).choice(len(rivals), room, p=sizes / sizes.sum())
                rivals, sizes = rivals[drawn], np.ones(room)
            leads = []
            for run in chunks(len(examples), len(rivals)):
                first, second = np.meshgrid(examples[run], rivals, indexing="ij")
                decisions = self._mean_decisions(values, first.ravel(), second.ravel())
                leads.append(decisions.reshape(first.shape) @ sizes)
            keys = np.concatenate(leads).round(6)[profiles]
        return np.searchsorted(np.sort(-keys), -keys) + 1

    @property
    def affordable_pairs(self) -> int:
        """How many pairs `score` and `rank` may ask about, before they turn to a sample."""
        return MAX_PAIRS

    def _pairs_to_judge(self, objects: Objects) -> Pairs:
        return objects.some_pairs(self.affordable_pairs)

    def _mean_decisions(self, values: Floats, first: Integers, second: Integers) -> Floats:
        """The decisions, or their expectation where they are random."""
        return np.sign(self.margins(values, first, second))

    @property
    def _reader(self) -> CueReader:
        if not hasattr(self, "encoder_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.encoder_

    def _read(self, cues: Any) -> Floats:
        reader = self._reader
        # With one cue, a Series is that cue's column, unless its index names the cue.
        if isinstance(cues, pd.Series) and (reader.n_columns > 1 or reader.names[0] in cues.index):
            cues = cues.to_dict() if reader.labels else cues.tolist()
        if isinstance(cues, dict):
            by_column = any(map(pd.api.types.is_list_like, cues.values()))
            cues = pd.DataFrame(cues if by_column else [cues])
        elif isinstance(cues, list | tuple) and cues and isinstance(cues[0], dict):
            cues = pd.DataFrame(list(cues))
        elif reader.n_columns == 1 and np.ndim(cues) < 2:
            cues = [[cell] for cell in (cues if np.ndim(cues) else [cues])]
        elif isinstance(cues, list | tuple | np.ndarray) and len(cues) and not np.ndim(cues[0]):
            cues = [list(cues)]
        return reader.read(as_frame(cues), type(self).__name__)

    def _read_pairs(self, a: Any, b: Any) -> tuple[Floats, Integers, Integers]:
        left, right = self._read(a), self._read(b)
        if len(left) != len(right) and 1 not in (len(left), len(right)):
            raise ValueError(f"a has {len(left)} rows and b has {len(right)}; a pair needs both.")
        rows = np.arange(max(len(left), len(right)))
        return np.concatenate([left, right]), rows % len(left), len(left) + rows % len(right)

    def _remember_input(self, reader: CueReader) -> None:
        self.encoder_ = reader
        remember_columns(self, reader.labels, reader.n_columns)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags


class Comparator(PairEstimator):
    """A learner of paired comparisons: one `_learn` method gives its model.

    With `median_split`, each cue becomes yes or no: above its median among the training objects.
    """

    offers_rule: ClassVar[bool] = False
    keeps_rows: ClassVar[bool] = True  # unless its model is known to hold no training row
    least_share: ClassVar[float] = 1.0
    model_: Any
    cuts_: Floats | None
    seed_: int

    def __init__(self, *, median_split: bool = False, random_state: Any = 0) -> None:
        self.median_split = median_split
        self.random_state = random_state

    @abstractmethod
    def _learn(self, lesson: Lesson) -> PairModel:
        """Return the model. `self.seed_` is the seed of any random choice."""

    def fit(self, cues: Any, criterion: Any, sample_weight: Any = None) -> Self:
        """Learn from objects: a row of cues and a criterion for each."""
        return self.fit_objects(read_objects(cues, criterion, sample_weight))

    def fit_pairs(self, a: Any, b: Any, judgement: Any, sample_weight: Any = None) -> Self:
        """Learn from judged pairs: +1 or True where `a` is higher, -1 or False where `b` is."""
        return self.fit_objects(read_judgements(a, b, judgement, sample_weight))

    def fit_objects(self, lesson: Lesson) -> Self:
        """Learn from rows that are already encoded, as by `read_objects`."""
        if not lesson.has_pairs:
            raise ValueError("The criterion is constant, so no object is above another.")
        if not isinstance(self.median_split, bool | np.bool_):
            raise ValueError(f"median_split must be True or False, not {self.median_split!r}.")
        state = self.random_state
        self.seed_ = state if type(state) is int and 0 <= state < 2**31 else seed_from(state)
        cuts = median_cuts(lesson.values) if self.median_split else None
        seen = lesson if cuts is None else lesson.with_values(split_at(lesson.values, cuts))
        self.model_, self.cuts_ = self._learn(seen), cuts
        self._remember_input(lesson.reader)
        return self

    def fit_problem(self, problem: "PairProblem") -> Floats:
        """Fit to a prepared problem, and return the probabilities of its held-out pairs."""
        self.slope_, out_of_fold = problem.cross_fit(self)
        self.fit_objects(problem.table)
        return out_of_fold

    def margins(self, values: Floats, first: Integers, second: Integers) -> Floats:
        return self.model_.margins(split_at(values, self.cuts_), first, second)

    def keys(self, values: Floats) -> Floats | None:
        in_line = getattr(self.model_, "keys", None)
        return in_line(split_at(values, self.cuts_)) if in_line else None
