"""What each learner is, and how to find, make and add one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, get_args

import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor

from toolbox.base import Learner
from toolbox.comparison import Comparator
from toolbox.comparison.adapters import ForeignComparator
from toolbox.comparison.wrapped import ends_in_comparator
from toolbox.foreign import ForeignClassifier, ForeignRegressor
from toolbox.foreign_views import View
from toolbox.problem import Problem, Shape
from toolbox.targets import Task

TASKS = get_args(Task)


@dataclass(frozen=True)
class Entry:
    """One learner, with an unfitted estimator for each task that it can do."""

    name: str
    family: str
    estimators: Mapping[str, Any]  # a Learner, or for comparison a Comparator
    description: str = ""
    cost: Callable[[Shape], float] | None = None  # estimated seconds on one core
    objection: Callable[[Problem], str | None] | None = None  # why it would not suit a problem
    version: int = 1  # raised when its predictions change, so that recorded runs are made again
    startup: float = 0.0  # seconds more for its first use in a process, as for compiled loops

    @property
    def readable(self) -> bool:
        return all(hasattr(estimator, "describe") for estimator in self.estimators.values())

    def gives_rule(self, task: str) -> bool:
        """Whether what it learns can be a simple rule."""
        estimator = self.estimators[task]
        if task == "comparison":
            return hasattr(estimator, "cues_looked_up")
        return hasattr(estimator, "simple_rule") and getattr(estimator, "has_plain_form", True)

    def offers_rule(self, task: str) -> bool:
        """Whether it should run in every fit, so that there is a simple rule to mention."""
        return getattr(self.estimators[task], "offers_rule", False)

    def make(self, task: str) -> Any:
        if task not in self.estimators:
            raise ValueError(
                f"{self.name!r} cannot do {task}; it does {' and '.join(self.estimators)}."
            )
        return clone(self.estimators[task])


_ENTRIES: dict[str, Entry] = {}


def by_task(*estimators: Any, view: View | None = None) -> dict[str, Any]:
    """Sort estimators by task, wrapping those that are not learners already."""
    found: dict[str, Any] = {}
    for estimator in estimators:
        if isinstance(estimator, type):
            raise TypeError(f"Pass an estimator, not its class: {estimator.__name__}().")
        learner = _as_learner(estimator, view)
        if learner.task in found:
            raise ValueError(f"Two estimators do {learner.task}; give each its own name.")
        found[learner.task] = clone(learner)
    return found


def _as_learner(estimator: Any, view: View | None) -> Learner | Comparator:
    if isinstance(estimator, Learner | Comparator):
        return estimator
    if ends_in_comparator(estimator):
        return ForeignComparator(estimator)
    tagged = hasattr(estimator, "__sklearn_tags__")
    if not tagged or not (is_classifier(estimator) or is_regressor(estimator)):
        raise TypeError(
            f"{estimator!r} is not a scikit-learn classifier or regressor, or a comparator."
        )
    wrapper = ForeignClassifier if is_classifier(estimator) else ForeignRegressor
    return wrapper(estimator, view=view)


def register(
    name: str,
    *estimators: Any,
    family: str = "custom",
    description: str = "",
    view: View | None = None,
    cost: Callable[[Shape], float] | None = None,
    objection: Callable[[Problem], str | None] | None = None,
    version: int = 1,
    startup: float = 0.0,
    replace: bool = False,
) -> None:
    """Add a learner: a scikit-learn classifier, a regressor, a comparator, or one of each.

    `view` is what the estimator is fed (see `ForeignClassifier`). `cost` estimates its seconds
    from a table's `Shape`; without one it is always given a trial. `objection` returns a reason
    to leave it out of a problem, or None. Raise `version` to have `Experience` run it again.

    >>> from sklearn.svm import SVC, SVR
    >>> register("svm", SVC(), SVR())
    >>> learners(family="custom").index.tolist()
    ['svm']
    >>> unregister("svm")
    """
    if not isinstance(name, str) or not estimators:
        raise TypeError("register takes a name, then an estimator for each of its tasks.")
    if name in _ENTRIES and not replace:
        raise ValueError(f"{name!r} is already registered. Choose another name, or replace=True.")
    namesake = family in _ENTRIES and _ENTRIES[family].family != family
    if (name in families() and name != family) or namesake:
        raise ValueError(f"Only its own family can share a learner's name: {name!r}, {family!r}.")
    made = by_task(*estimators, view=view)
    _ENTRIES[name] = Entry(name, family, made, description, cost, objection, version, startup)


def unregister(name: str) -> None:
    """Remove a learner from the registry."""
    del _ENTRIES[entry(name).name]


def restore(saved: Iterable[Entry]) -> None:
    """Make the registry what `entries()` gave, as a worker process must."""
    global _ENTRIES
    _ENTRIES = {found.name: found for found in saved}


def families() -> list[str]:
    return sorted({found.family for found in _ENTRIES.values()})


def entry(name: str) -> Entry:
    if name not in _ENTRIES:
        raise ValueError(_unknown("learner", name, list(_ENTRIES)))
    return _ENTRIES[name]


def entries(task: str | None = None, family: str | None = None) -> list[Entry]:
    if task is not None and task not in TASKS:
        raise ValueError(_unknown("task", task, list(TASKS)))
    if family is not None and family not in families():
        raise ValueError(_unknown("family", family, families()))
    return [
        found
        for found in _ENTRIES.values()
        if family in (None, found.family) and (task is None or task in found.estimators)
    ]


def learners(task: str | None = None, family: str | None = None) -> pd.DataFrame:
    """The registered learners, by name.

    >>> learners("classification", "linear").index.tolist()
    ['logistic', 'splines']
    """
    rows = [
        (found.name, found.family, ", ".join(found.estimators), found.readable, found.description)
        for found in entries(task, family)
    ]
    columns = ["name", "family", "tasks", "readable", "description"]
    return pd.DataFrame(rows, columns=columns).set_index("name")


def make(name: str, task: str) -> Any:
    """A new, unfitted estimator that takes raw tables.

    >>> make("boosting", "regression")
    BoostingRegressor()
    """
    return entry(name).make(task)


def _unknown(kind: str, name: str, known: list[str]) -> str:
    close = get_close_matches(str(name), known, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known)}."
    return f"There is no {kind} named {name!r}. {hint}"
