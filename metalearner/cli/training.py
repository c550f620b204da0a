"""From a file and the options of `fit` to a fitted model, saying what was assumed."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from environments import FileTable
from environments.names import matches
from metalearner import AdaptiveClassifier, AdaptiveComparator, AdaptiveRegressor
from metalearner.cli.leaks import leaks
from metalearner.cli.reading import column_named
from metalearner.cli.roles import labelled_rows, splits_by_time, weights_and_groups
from metalearner.cli.terminal import say
from metalearner.lineup import resolve
from metalearner.report.text import listing
from toolbox.encoding.categories import spell
from toolbox.rules import parse_rules
from toolbox.targets import infer_task

ESTIMATORS: dict[str, Any] = {
    "classification": AdaptiveClassifier,
    "regression": AdaptiveRegressor,
    "comparison": AdaptiveComparator,
}


@dataclass(frozen=True)
class Roles:
    """What the options make of the columns."""

    targets: list[Any]
    drop: list[Any]
    keep: list[Any]
    categorical: list[Any]
    weights: Any
    groups: Any
    time: Any

    @classmethod
    def among(cls, table: pd.DataFrame, **given: Any) -> "Roles":
        """With each name spelled as the table spells it."""

        def found(names: Any) -> Any:
            if isinstance(names, tuple):
                return list(dict.fromkeys(map(found, names)))
            return None if names is None else column_named(names, table)

        roles = cls(**{role: found(names) for role, names in given.items()})
        for target in roles.targets:
            if target in (*roles.drop, roles.weights, roles.groups, roles.time):
                raise ValueError(f"{target!r} is the target, so no other option may name it.")
        if both := [name for name in roles.keep if name not in roles.inputs(table)]:
            raise ValueError(f"--keep cannot name {both[0]!r}, which another option takes out.")
        if not roles.inputs(table):
            raise ValueError("No column is left to learn from. Keep one beside the target.")
        return roles

    def inputs(self, table: pd.DataFrame) -> list[Any]:
        taken = {*self.targets, *self.drop, self.weights, self.groups}
        return [column for column in table.columns if column not in taken]


def read_rules(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    if not parse_rules(text):
        raise ValueError(f"{path.name} holds no rule. Write one on each line.")
    return text


def prepared(
    file: FileTable, roles: Roles, task: str | None, options: dict[str, Any]
) -> tuple[Any, tuple[Any, Any], dict[str, Any], list[str]]:
    """The estimator, its table and target, the other arguments of its `fit`, and notes."""
    table = labelled_rows(file, roles.targets)
    options = {name: value for name, value in options.items() if value is not None}
    if len(roles.targets) > 1:
        task, y = "classification", _several_labels(table[roles.targets], task, options)
    else:
        y = table[roles.targets[0]]
        task = _task_of(y, task or ("classification" if y.name in roles.categorical else None))
        y = _as_labels(y) if task == "classification" else y
    inputs, notes = _without_leaks(file, table, roles, task, options.get("rules", ""))
    model = ESTIMATORS[task](categorical=[name for name in roles.categorical if name in inputs])
    if unfit := [name for name in options if name not in model.get_params()]:
        flag = unfit[0].replace("_", "-")
        raise ValueError(f"--{flag} does not apply to {task}. Leave it out, or give --task.")
    if "positive_class" in options:
        options["positive_class"] = _class_spelled(options["positive_class"], y)
    if "error_costs" in options:
        costs = options["error_costs"].items()
        options["error_costs"] = {_class_spelled(label, y): cost for label, cost in costs}
    extras = weights_and_groups(table, roles.weights, roles.groups)
    if roles.time is not None:
        options["cv"] = splits_by_time(table, roles.time, extras.get("groups"))
    return model.set_params(**options), (table[inputs], y), extras, notes


def _without_leaks(
    file: FileTable, labelled: pd.DataFrame, roles: Roles, task: str, rules: str
) -> tuple[list[Any], list[str]]:
    """A column that an option or a rule names is meant to be used, and so is the only one."""
    inputs, meant = roles.inputs(file.table), {*roles.keep, roles.time}
    doubted = [
        name
        for name in inputs
        if name not in meant and not re.search(rf"(?<!\w){re.escape(str(name))}(?!\w)", rules)
    ]
    cells = file.table[doubted].set_axis(file.rows)
    found = leaks(cells, labelled[roles.targets], of_classes=task == "classification")
    if len(found) == len(inputs):
        return inputs, []
    notes = [
        f"Left out {name}, which {why}. --keep {str(name)!r} uses it."
        for name, why in found.items()
    ]
    for note in notes:
        say(note)
    return [name for name in inputs if name not in found], notes


def check_some_rule(model: Any) -> None:
    """Before the fit, which may take minutes."""
    entries = resolve(model.learners, model.task)
    if not any(hasattr(entry.estimators[model.task], "simple_rule") for entry in entries):
        raise ValueError(
            f"--export needs a simple rule, and none comes from "
            f"{listing([entry.name for entry in entries])}. Add heuristics to --learners."
        )


def _several_labels(y: pd.DataFrame, task: str | None, options: dict[str, Any]) -> pd.DataFrame:
    if task not in (None, "classification") or options.keys() & {"positive_class", "error_costs"}:
        raise ValueError(
            "Several targets are yes/no labels: leave out --task regression, --positive-class "
            "and --error-costs."
        )
    say(f"Task: classification of {y.shape[1]} labels.")
    if gaps := int(y.isna().sum().sum()):
        say(f"{gaps:,} of their cells are empty, and count as unknown.")
    return y


def _task_of(y: pd.Series, task: str | None) -> str:
    if task is not None:
        say(f"Task: {task} of {y.name}.")
        return task
    if pd.api.types.infer_dtype(y) in ("datetime64", "datetime", "date", "timedelta64"):
        raise ValueError(
            f"The target {y.name!r} holds dates or times. Make it a number, such as days or "
            "minutes, or give --categorical to predict it as a class."
        )
    task, reason = infer_task(y)
    say(f"Task: {task} of {y.name}, because {reason}. --task overrides this.")
    return task


def _as_labels(y: pd.Series) -> pd.Series:
    """A gap has made floats of whole numbers."""
    y = y.convert_dtypes()
    if y.dtype.kind in "biu":
        return y
    codes, spellings = spell(y.to_numpy())
    return pd.Series([spellings[code] for code in codes], y.index, name=y.name)


def _class_spelled(text: str, y: pd.Series) -> Any:
    alike = matches(text, y.unique().tolist())
    return alike[0] if len(alike) == 1 else text
