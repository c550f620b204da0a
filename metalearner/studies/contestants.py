"""The learners of a study: their names, their task, their seeds and what they may know."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from sklearn.base import clone, is_classifier, is_regressor

import metalearner
from metalearner.features.registry import Measure, own_measures, restore_measures
from metalearner.lineup import as_list, readable_name
from metalearner.pipeline import Adaptive
from metalearner.policy import Policy
from metalearner.tuning.unseen import known_families, policy_without
from toolbox import registry
from toolbox.comparison import ClassifierComparator, RegressorComparator
from toolbox.comparison.base import PairEstimator
from toolbox.comparison.wrapped import ends_in_comparator

ADAPTIVE = {
    "classification": "AdaptiveClassifier",
    "regression": "AdaptiveRegressor",
    "comparison": "AdaptiveComparator",
}
TASKS = tuple(ADAPTIVE)


def tasks_of(learner: Any) -> set[str]:
    """What a name or an estimator can do without an adapter."""
    if isinstance(learner, tuple):
        return tasks_of(learner[1])
    if isinstance(learner, str):
        if learner == "adaptive":
            return set(TASKS)
        return {task for entry in _entries(learner) for task in entry.estimators}
    if isinstance(learner, type):
        raise TypeError(f"Pass an estimator, not its class: {learner.__name__}().")
    if ends_in_comparator(learner) and hasattr(learner, "score"):
        return {"comparison"}
    if hasattr(learner, "__sklearn_tags__") and (is_classifier(learner) or is_regressor(learner)):
        return {"classification" if is_classifier(learner) else "regression"}
    raise TypeError(
        f"{learner!r} is neither a scikit-learn classifier or regressor, nor a comparator with "
        "fit, compare and score."
    )


def _entries(name: str) -> list[registry.Entry]:
    return registry.entries(family=name) if name in registry.families() else [registry.entry(name)]


def line_up(learners: Any, task: str) -> dict[str, Any]:
    """Unfitted estimators by name, from names, families, estimators and (name, learner) pairs."""
    found: dict[str, Any] = {}
    for item in as_list(learners):
        label, learner = item if isinstance(item, tuple) else (None, item)
        if isinstance(learner, str) and learner in registry.families() and label is None:
            found |= {entry.name: entry.make(task) for entry in registry.entries(task, learner)}
            continue
        name = stem = str(
            label or (learner if isinstance(learner, str) else readable_name(learner))
        )
        if label is not None or not isinstance(learner, str):  # a name given twice runs once
            for number in range(2, len(found) + 2):
                name = f"{stem}_{number}" if name in found else name
        found[name] = _estimator(name, learner, task)
    if not found:
        raise ValueError(f"learners={learners!r} has no learner for {task}. Add one.")
    return found


def _estimator(name: str, learner: Any, task: str) -> Any:
    able = tasks_of(learner)
    if task in able:
        if not isinstance(learner, str):
            return clone(learner, safe=False)
        if learner == "adaptive":
            return getattr(metalearner, ADAPTIVE[task])(n_jobs=1)
        return registry.make(learner, task)
    if task != "comparison":
        raise ValueError(f"{name} cannot do {task}; it does {' and '.join(sorted(able))}.")
    if "regression" in able:
        return RegressorComparator(_estimator(name, learner, "regression"))
    return ClassifierComparator(_estimator(name, learner, "classification"))


class Contestant:
    """Hands out an estimator for each partition, with every `random_state` moved by its seed.

    A fixed seed would break each tie the same way in all partitions, and no mean could undo that.
    """

    def __init__(self, template: Any) -> None:
        self.template = template
        self._renew()

    def _renew(self) -> None:
        self.model = clone(self.template, safe=False)
        self.seeded = [
            (part, int(part.random_state) if isinstance(part.random_state, Integral) else 0)
            for part in _parts(self.model)
            if hasattr(part, "random_state")
        ]

    def fresh(self, seed: int) -> Any:
        # The toolbox's comparators forget all at each fit, which takes less time than a clone.
        if not is_built_in_comparator(self.template):
            self._renew()
        for part, own_seed in self.seeded:
            part.random_state = (own_seed + seed) % 2**31
        return self.model


def is_built_in_comparator(estimator: Any) -> bool:
    """A user's subclass is not: it may override `fit`, or keep something from the last one."""
    module = type(estimator).__module__
    return isinstance(estimator, PairEstimator) and module.startswith(("toolbox.", "metalearner."))


def adaptive_parts(learner: Any) -> list[Any]:
    """The learner if it is adaptive, and any such within it."""
    return [part for part in _parts(learner) if isinstance(part, Adaptive)]


@dataclass(frozen=True)
class Registries:
    """What was registered in the calling process, for jobs to take to another."""

    entries: list[registry.Entry]
    measures: dict[str, Measure]

    @classmethod
    def now(cls) -> "Registries":
        return cls(registry.entries(), own_measures())

    @classmethod
    def needed_by(cls, learners: Iterable[Any]) -> "Registries | None":
        """Only an adaptive learner depends on them."""
        return cls.now() if any(map(adaptive_parts, learners)) else None

    def adopt(self) -> None:
        """A worker has only what is built in, or what an earlier job brought."""
        registry.restore(self.entries)
        restore_measures(self.measures)


def hold_out(learner: Any, *names: str) -> tuple[Any, list[tuple[str, ...]]]:
    """The learner with no experience of the environment of these names, and the families lost.

    A policy of the user's own is left as it is.
    """
    if not adaptive_parts(learner):
        return learner, []
    learner, lost = clone(learner, safe=False), []
    for part in adaptive_parts(learner):
        if part.policy is None or part.policy == Policy.shipped():
            lost.append(known_families(part.task, *names))
            part.policy = policy_without(part.task, lost[-1])
    return learner, lost


def _parts(estimator: Any) -> Iterable[Any]:
    settings: Mapping[str, Any] = getattr(estimator, "get_params", dict)()
    return [estimator, *settings.values()]
