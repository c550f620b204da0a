"""Which measures there are: the built-in ones, and those that a user adds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import get_args

import pandas as pd

from metalearner.features.accuracy import ACCURACY
from metalearner.features.ecological import ECOLOGICAL
from metalearner.features.general import GENERAL, OF_CLASSES, OF_QUANTITIES
from metalearner.features.information import INFORMATION
from metalearner.features.landmarkers import LANDMARKERS
from metalearner.features.model_based import MODEL_BASED
from metalearner.features.sample import Formula, Formulas
from metalearner.features.statistical import SCALE, STATISTICAL
from toolbox.syntax import nearest
from toolbox.targets import Task

TASKS: tuple[Task, ...] = get_args(Task)


@dataclass(frozen=True)
class Measure:
    formula: Formula
    group: str
    description: str
    version: int | str
    tasks: tuple[str, ...]


def _built_in(
    group: str, version: int, formulas: Formulas, tasks: tuple[Task, ...] = TASKS
) -> dict[str, Measure]:
    return {
        name: Measure(formula, group, description, version, tasks)
        for name, (description, formula) in formulas.items()
    }


# Raise a version whenever its values change, so that recorded ones are measured again.
_BUILT_IN = {
    **_built_in("general", 2, GENERAL),
    **_built_in("general", 2, OF_CLASSES, ("classification",)),
    **_built_in("general", 2, OF_QUANTITIES, ("regression", "comparison")),
    **_built_in("statistical", 2, STATISTICAL),
    **_built_in("scale", 2, SCALE),
    **_built_in("information", 2, INFORMATION),
    **_built_in("model_based", 2, MODEL_BASED),
    **_built_in("accuracy", 2, ACCURACY),
    **_built_in("landmarkers", 2, LANDMARKERS),
    **_built_in("ecological", 2, ECOLOGICAL),
}
_MEASURES = dict(_BUILT_IN)


def measures(task: str | None = None, names: Iterable[str] | None = None) -> dict[str, Measure]:
    """The measures of a task, or the named ones in the order given. A group stands for its own."""
    if task is not None:
        _check_task(task)
    usable = {name: one for name, one in _MEASURES.items() if task is None or task in one.tasks}
    if names is None:
        return usable
    found = {}
    for name in [names] if isinstance(names, str) else names:
        if name in usable:
            found[name] = usable[name]
        elif name in _MEASURES:
            raise ValueError(f"The meta-feature {name!r} is not defined for {task}. Leave it out.")
        elif name in _groups():
            found |= {member: one for member, one in usable.items() if one.group == name}
        else:
            hint = nearest(str(name), [*_MEASURES, *_groups()])
            raise ValueError(f"There is no meta-feature or group named {name!r}. {hint}")
    return found


def catalogue(task: str | None = None) -> pd.DataFrame:
    """Each measure's group, description and version, by name.

    >>> catalogue().loc["redundancy"].tolist()[:2]
    ['ecological', 'columns that say the same thing']
    """
    found = measures(task)
    rows = [(one.group, one.description, one.version) for one in found.values()]
    names = pd.Index(list(found), name="name")
    return pd.DataFrame(rows, names, ["group", "description", "version"])


def register_measure(
    name: str,
    formula: Formula,
    *,
    description: str | None = None,
    group: str = "custom",
    tasks: Iterable[str] = TASKS,
    replace: bool = False,
) -> None:
    """Add a meta-feature: a function from a `Sample` to a number. A new `group` is made by use.

    `description` completes the sentence "the table is high in ...".

    >>> from metalearner import meta_features
    >>> register_measure("zeros", lambda sample: (sample.values == 0).mean())
    >>> meta_features([[0, 1], [2, 3]], ["a", "b"], measures="custom").to_dict()
    {'zeros': 0.25}
    >>> unregister_measure("zeros")
    """
    from metalearner.studies.fingerprint import fingerprint

    if not (isinstance(name, str) and isinstance(group, str) and callable(formula)):
        raise TypeError("register_measure takes a name, then a function from a Sample to a number.")
    if name in _BUILT_IN:
        raise ValueError(f"{name!r} is a built-in meta-feature. Choose another name.")
    if name in _MEASURES and not replace:
        raise ValueError(f"{name!r} is already registered. Choose another name, or replace=True.")
    if name == group or name in _groups() or group in _MEASURES:
        raise ValueError(f"A meta-feature and a group cannot share a name: {name!r}, {group!r}.")
    chosen = tuple(map(_check_task, [tasks] if isinstance(tasks, str) else tasks))
    try:
        version = fingerprint(formula)[:16]
    except ValueError as error:
        raise ValueError(
            f"{name!r} refers to something that cannot be pickled, so its recorded values could "
            "not be kept up to date. Make that object inside the function."
        ) from error
    words = description or name.replace("_", " ")
    _MEASURES[name] = Measure(formula, group, words, version, chosen)


def unregister_measure(name: str) -> None:
    """Remove one of your own meta-features, or all of yours in a group."""
    if not (own := measures(names=name).keys() - _BUILT_IN):
        raise ValueError(f"{name!r} is built in. To leave it out, name the measures that you want.")
    for member in own:
        del _MEASURES[member]


def own_measures() -> dict[str, Measure]:
    """Those that the user has registered."""
    return {name: one for name, one in _MEASURES.items() if name not in _BUILT_IN}


def restore_measures(own: Mapping[str, Measure]) -> None:
    """Make the user's measures what `own_measures()` gave, as a worker process must."""
    global _MEASURES
    _MEASURES = _BUILT_IN | dict(own)


def _groups() -> set[str]:
    return {one.group for one in _MEASURES.values()}


def _check_task(task: str) -> str:
    if task not in TASKS:
        raise ValueError(f"There is no task named {task!r}. Choose from: {', '.join(TASKS)}.")
    return task
