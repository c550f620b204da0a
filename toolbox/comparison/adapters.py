"""Any scikit-learn classifier or regressor as a comparator."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils._param_validation import Interval

from toolbox.arrays import Floats, Integers, chunks
from toolbox.comparison.base import Comparator
from toolbox.comparison.lessons import Lesson, Objects
from toolbox.comparison.scores import DIGITS, ScoredModel, Standardiser, known_or_zero
from toolbox.comparison.wrapped import compare
from toolbox.foreign import fit_with_groups, tamed, weighted_rows
from toolbox.foreign_views import accepted_by

SUREST = 1e-3  # a probability of 0 or 1 counts as this far from it


def fit_copy(estimator: Any, X: Floats, y: Any, weights: Floats, groups: Any, seed: int) -> Any:
    copy = tamed(estimator, seed)
    rows, arguments = weighted_rows(copy, weights / weights.mean(), np.random.default_rng(seed))
    fit_with_groups(copy, X[rows], y[rows], groups[rows], arguments)
    return copy


def with_criterion(lesson: Lesson, who: str) -> Objects:
    if not isinstance(lesson, Objects):
        raise ValueError(
            f"{who} needs each object's criterion, which judged pairs do not give. "
            "Use a heuristic or ClassifierComparator."
        )
    return lesson


def presented(estimator: Any, numbers: Floats) -> Floats:
    """An estimator that takes no negative numbers gets the two signs as separate columns."""
    if accepted_by(estimator).positive_only:
        return np.maximum(np.hstack([numbers, -numbers]), 0)
    return numbers


@dataclass(frozen=True)
class DifferenceModel:
    classifier: Any
    standardiser: Standardiser

    def margins(self, values: Floats, first: Integers, second: Integers) -> Floats:
        scores, margins = self.standardiser(values), np.zeros(len(first))
        for run in chunks(len(first), values.shape[1]):
            differences = known_or_zero(scores[first[run]] - scores[second[run]])
            # Asking both ways round makes any classifier antisymmetric.
            margins[run] = (self._log_odds(differences) - self._log_odds(-differences)) / 2
        return margins.round(DIGITS)

    def _log_odds(self, differences: Floats) -> Floats:
        X = presented(self.classifier, differences)
        if hasattr(self.classifier, "predict_proba"):
            lower, higher = np.log(self.classifier.predict_proba(X).astype(float) + SUREST).T
            return higher - lower
        if hasattr(self.classifier, "decision_function"):
            return self.classifier.decision_function(X)
        return 2.0 * self.classifier.predict(X) - 1


@dataclass(frozen=True)
class EstimateModel(ScoredModel):
    regressor: Any
    standardiser: Standardiser
    criterion: Standardiser

    def scores(self, values: Floats) -> Floats:
        X = presented(self.regressor, self.standardiser.filled(values))
        return self.criterion(np.asarray(self.regressor.predict(X), float).reshape(-1, 1))[:, 0]


class ClassifierComparator(Comparator):
    """A classifier that learns from the differences of pairs which of the two is higher.

    It sees each pair both ways round, as differences of z-scores with 0 where a cue is unknown.
    Past `max_pairs` it sees a random sample of them.

    >>> from sklearn.svm import SVC
    >>> model = ClassifierComparator(SVC()).fit([[1], [2], [4], [8]], [10, 20, 30, 40])
    >>> model.compare([[5], [3]], [[3], [5]]).tolist()
    [1, -1]
    """

    keeps_rows = False  # beyond those that its estimator keeps
    _parameter_constraints: ClassVar = {"max_pairs": [Interval(Integral, 1, None, closed="left")]}

    def __init__(
        self,
        estimator: Any,
        *,
        max_pairs: int = 5000,
        median_split: bool = False,
        random_state: Any = 0,
    ) -> None:
        super().__init__(median_split=median_split, random_state=random_state)
        self.estimator = estimator
        self.max_pairs = max_pairs

    def _learn(self, lesson: Lesson) -> DifferenceModel:
        self._validate_params()
        if not hasattr(self.estimator, "__sklearn_tags__") or not is_classifier(self.estimator):
            raise TypeError(f"{self.estimator!r} is not a scikit-learn classifier.")
        pairs = lesson.single_pairs(self.max_pairs, self.seed_).untied()
        standardiser = Standardiser.fit(lesson.values)
        scores = standardiser(lesson.values)
        upwards = known_or_zero(scores[pairs.first] - scores[pairs.second])
        upwards *= np.sign(pairs.wins - pairs.losses)[:, None]
        X = presented(self.estimator, np.concatenate([upwards, -upwards]))
        weights, twins = np.tile(pairs.wins + pairs.losses, 2), np.tile(np.arange(len(pairs)), 2)
        y = np.repeat([1, 0], len(pairs))
        fitted = fit_copy(self.estimator, X, y, weights, twins, self.seed_)
        return DifferenceModel(fitted, standardiser)


class RegressorComparator(Comparator):
    """A regressor that estimates each object's criterion; the higher estimate wins.

    It sees the cues as z-scores, with the mean for each unknown.

    >>> from sklearn.svm import SVR
    >>> model = RegressorComparator(SVR()).fit([[1], [2], [4], [8]], [10, 20, 30, 40])
    >>> model.rank([[3], [7], [2]]).tolist()
    [2, 1, 3]
    """

    keeps_rows = False  # beyond those that its estimator keeps

    def __init__(
        self, estimator: Any, *, median_split: bool = False, random_state: Any = 0
    ) -> None:
        super().__init__(median_split=median_split, random_state=random_state)
        self.estimator = estimator

    def _learn(self, lesson: Lesson) -> EstimateModel:
        if not hasattr(self.estimator, "__sklearn_tags__") or not is_regressor(self.estimator):
            raise TypeError(f"{self.estimator!r} is not a scikit-learn regressor.")
        lesson = with_criterion(lesson, "A regressor")
        standardiser, y = Standardiser.fit(lesson.values), lesson.criterion
        X = presented(self.estimator, standardiser.filled(lesson.values))
        fitted = fit_copy(self.estimator, X, y, lesson.weights, np.arange(len(y)), self.seed_)
        return EstimateModel(fitted, standardiser, Standardiser.fit(y[:, None]))


@dataclass(frozen=True)
class AskedModel:
    comparator: Any
    names: list[str] | None

    def shown(self, values: Floats) -> Any:
        return values if self.names is None else pd.DataFrame(values, columns=self.names)

    def margins(self, values: Floats, first: Integers, second: Integers) -> Floats:
        a, b = self.shown(values[first]), self.shown(values[second])
        forwards, backwards = compare(self.comparator, a, b), compare(self.comparator, b, a)
        return (np.asarray(forwards, dtype=float) - np.asarray(backwards)) / 2


class ForeignComparator(Comparator):
    """Any object with `fit(cues, criterion)` and `compare(a, b)`, given the cues as numbers."""

    keeps_rows = False  # beyond those that its estimator keeps

    def __init__(
        self, estimator: Any, *, median_split: bool = False, random_state: Any = 0
    ) -> None:
        super().__init__(median_split=median_split, random_state=random_state)
        self.estimator = estimator

    def __sklearn_clone__(self) -> "ForeignComparator":
        options = self.get_params(deep=False) | {"estimator": clone(self.estimator, safe=False)}
        return type(self)(**options)

    def _learn(self, lesson: Lesson) -> AskedModel:
        objects = with_criterion(lesson, type(self.estimator).__name__)
        names = [cue.name for cue in lesson.features] if lesson.reader.labels else None
        model = AskedModel(clone(self.estimator, safe=False), names)
        rng = np.random.default_rng(self.seed_)
        rows, arguments = weighted_rows(model.comparator, objects.weights, rng)
        cues = model.shown(objects.values[rows])
        model.comparator.fit(cues, objects.criterion[rows], **arguments)
        return model


def as_comparator(estimator: Any) -> Comparator:
    """A classifier or regressor in the adapter that suits it."""
    return (ClassifierComparator if is_classifier(estimator) else RegressorComparator)(estimator)
