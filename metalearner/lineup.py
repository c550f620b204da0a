"""Which learners a fit may use: the `learners` option."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sklearn.pipeline import Pipeline

from metalearner.policy import Candidate
from toolbox import registry
from toolbox.comparison.adapters import as_comparator
from toolbox.kept_rows import keeps_rows
from toolbox.problem import Problem
from toolbox.registry import Entry
from toolbox.rules import RuleSet


def line_up(
    learners: Any, problem: Problem, keep_rows: bool = True
) -> list[tuple[Entry, Candidate]]:
    """The learners of the `learners` option, each as a policy may know it."""
    lineup = []
    for entry in resolve(learners, problem.task):
        candidate = candidate_for(entry, problem, requested=learners is not None)
        if not keep_rows and keeps_rows(entry.estimators[problem.task]):
            candidate = replace(candidate, objection="may keep training rows")
        lineup.append((entry, candidate))
    return lineup


def candidate_for(entry: Entry, problem: Problem, requested: bool = False) -> Candidate:
    return Candidate(
        name=entry.name,
        cost=entry.cost(problem.shape) if entry.cost else None,
        objection=entry.objection(problem) if entry.objection else None,
        requested=requested,
        family=entry.family,
        offers_rule=entry.offers_rule(problem.task),
        startup=entry.startup,
    )


def resolve(learners: Any, task: str) -> list[Entry]:
    """Names, families, estimators and (name, estimator) pairs as entries; None means all.

    A learner that is asked for by name raises no objection.
    """
    if learners is None:
        return registry.entries(task)
    found: dict[str, Entry] = {}
    items = as_list(learners)
    for name in (item for item in items if isinstance(item, str)):
        if name in registry.families():
            found |= {e.name: e for e in registry.entries(task, name) if e.name not in found}
        elif task == "comparison" and task not in registry.entry(name).estimators:
            found[name] = _adapted(registry.entry(name))
        else:
            registry.make(name, task)
            found[name] = replace(registry.entry(name), objection=None)
    for item in (item for item in items if not isinstance(item, str)):
        entry = _own_entry(item, task, found)
        found[entry.name] = entry
    if not found:
        raise ValueError(f"learners={learners!r} has no learner for {task}. Add one.")
    return list(found.values())


def rule_learners(learners: Any, task: str, rules: RuleSet, keep_rows: bool) -> list[Entry]:
    """The learners that have a `rules` setting, with these rules.

    They are the user's own such estimators, or else all that are registered.
    """

    def takes_rules(entry: Entry) -> bool:
        return "rules" in entry.estimators[task].get_params(deep=False)

    own: dict[str, Entry] = {}
    for item in [] if learners is None else as_list(learners):
        if not isinstance(item, str):
            entry = _own_entry(item, task, own)
            own[entry.name] = entry
    # One that has rules of its own keeps them, and is a learner like any other.
    chosen = [e for e in own.values() if takes_rules(e) and e.estimators[task].rules is None]
    chosen = chosen or list(filter(takes_rules, registry.entries(task)))
    if not keep_rows:
        chosen = [entry for entry in chosen if not keeps_rows(entry.estimators[task])]
        if not chosen and len(rules) > len(rules.hard):
            raise ValueError(
                "Soft rules are taught to learners that keep training rows. Make the rules hard, "
                "or set keep_rows=True."
            )
    return [replace(e, estimators={task: e.make(task).set_params(rules=rules)}) for e in chosen]


def as_list(learners: Any) -> list[Any]:
    if isinstance(learners, Mapping):
        return list(learners.items())
    # Pipelines and forests can be iterated over too, but each is one learner.
    if isinstance(learners, str) or hasattr(learners, "fit"):
        return [learners]
    if not isinstance(learners, Iterable):
        raise TypeError(f"learners must be a list of names or estimators, not {learners!r}.")
    return list(learners)


def _adapted(entry: Entry) -> Entry:
    """A learner of tables as a comparator, on the objects if it can regress."""
    estimator = entry.estimators.get("regression", entry.estimators.get("classification"))
    return Entry(entry.name, entry.family, {"comparison": as_comparator(estimator)})


def _own_entry(item: Any, task: str, taken: Mapping[str, Any]) -> Entry:
    name, estimator = item if isinstance(item, tuple) else (None, item)
    estimators = registry.by_task(estimator)
    if task == "comparison" and task not in estimators:
        estimators = {task: as_comparator(estimator)}
    name = stem = str(name or readable_name(estimator))
    if task not in estimators:
        raise ValueError(f"learners holds {name}, which cannot do {task}. Remove it.")
    for number in range(2, len(taken) + 2):
        name = f"{stem}_{number}" if name in taken else name
    for known in registry.entries(task):  # one of ours, with the user's settings
        if type(known.estimators[task]) is type(estimator):
            return replace(known, name=name, estimators=estimators, objection=None)
    return Entry(name, "custom", estimators)


def readable_name(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        return readable_name(estimator.steps[-1][1])
    return type(estimator).__name__
