"""Which parts of a fitted model may hold training rows."""

from typing import Any

from metalearner.pipeline import Adaptive
from metalearner.selection import Selector
from toolbox.base import Learner
from toolbox.comparison import Comparator
from toolbox.kept_rows import keeps_rows, keeps_rows_itself


def row_keepers(estimators: list[tuple[tuple[Any, ...], Any]]) -> list[str]:
    """Their names on a leaderboard, or else their classes' names.

    `estimators` has every estimator in the model with its path, each before those inside it.
    """
    names: dict[int, str] = {}
    learners: set[tuple[Any, ...]] = set()
    found = []
    for path, estimator in estimators:
        fitted = any(name.endswith("_") for name in getattr(estimator, "__dict__", ()))
        # A learner answers for all that is inside it.
        if not fitted or any(path[:depth] in learners for depth in range(len(path))):
            continue
        if isinstance(estimator, Adaptive):
            for name, learner in estimator.learners_.items():
                shown = name[-1] if isinstance(name, tuple) else name  # (label, learner)
                names[id(learner)] = names[id(getattr(learner, "learner", learner))] = shown
        elif isinstance(estimator, Selector):  # it learned from measures of other tables
            learners.add(path)
        elif isinstance(estimator, Learner | Comparator):
            learners.add(path)
            found += [estimator] * keeps_rows(estimator)
        elif not type(estimator).__module__.startswith("metalearner."):  # those only wrap learners
            found += [estimator] * keeps_rows_itself(estimator)
    return sorted({names.get(id(one), type(one).__name__) for one in found})
