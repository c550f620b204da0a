"""A policy as JSON, with a line for each measure, learner and level of effort."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import numpy as np

from metalearner.policy.advice import Effort, Settings
from metalearner.policy.beliefs import LINES, Beliefs
from toolbox.arrays import Floats
from toolbox.targets import Task

FORMAT = 1
KIND = "adaptive-toolbox policy"
SCALES = ("centre", "spread", "least", "most")
BY_LEARNER = (*LINES, "factors", "own_spread", "style")
LARGEST = 1e6  # no honest number in a policy comes near it
MAX_BYTES = 50_000_000
LINE_DEPTH = 4  # values nested deeper than this share a line


def as_text(
    beliefs: Mapping[str, Beliefs],
    settings: Mapping[str, Mapping[str, Settings]],
    origin: Mapping[str, Any],
    patience: float,
) -> str:
    tasks: dict[str, Any] = {task: {} for task in [*beliefs, *settings]}
    for task, efforts in settings.items():
        tasks[task]["efforts"] = {effort: asdict(one) for effort, one in efforts.items()}
    for task, held in beliefs.items():
        scales = (dict(zip(SCALES, row, strict=True)) for row in held.scales.tolist())
        tasks[task]["measures"] = dict(zip(held.measures, scales, strict=True))
        tasks[task]["learners"] = {
            name: {"family": held.families[row]}
            | {part: getattr(held, part)[row].tolist() for part in BY_LEARNER}
            for row, name in enumerate(held.learners)
        }
    whole = {"kind": KIND, "format": FORMAT, "patience": patience, "tasks": tasks}
    return _laid_out(whole | {"origin": dict(origin)}) + "\n"


def _laid_out(value: Any, depth: int = 0) -> str:
    if depth == LINE_DEPTH or not isinstance(value, dict) or not value:
        return json.dumps(value)
    margin = "  " * depth
    lines = [f"{margin}  {json.dumps(k)}: {_laid_out(v, depth + 1)}" for k, v in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"


def read(path: Path) -> dict[str, Any]:
    """The fields of a `Policy`, checked."""
    try:
        whole = json.loads(path.read_bytes()) if path.stat().st_size <= MAX_BYTES else None
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or is not a policy: it is not JSON ({error})."
        ) from None
    if not isinstance(whole, dict) or whole.get("kind") != KIND:
        raise ValueError(f"{path} is not a policy. `adaptive-toolbox tune` writes one.")
    try:
        newer = whole["format"] > FORMAT
        fields = None if newer else _fields(whole)
    except KeyError as error:
        raise ValueError(f"{path} is a damaged policy: it lacks {error}.") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"{path} is a damaged policy: {error}.") from None
    if fields is None:
        raise ValueError(
            f"{path} has format {whole['format']}, and this version reads up to {FORMAT}. "
            "Upgrade adaptive-toolbox."
        )
    return fields


def _fields(whole: dict[str, Any]) -> dict[str, Any]:
    tasks = whole["tasks"]
    if strange := set(tasks) - set(get_args(Task)):
        raise ValueError(f"{strange.pop()!r} is not a task")
    if not 0 < whole["patience"] < math.inf:
        raise ValueError("patience must be above zero")
    return {
        "beliefs": {
            task: _beliefs(part)
            for task, part in tasks.items()
            if "learners" in part or "measures" in part
        },
        "settings": {
            task: _efforts(part["efforts"]) for task, part in tasks.items() if "efforts" in part
        },
        "origin": dict(whole["origin"]),
        "patience": whole["patience"],
    }


def _efforts(efforts: dict[str, Any]) -> dict[str, Settings]:
    return {effort: Settings(**efforts[effort]) for effort in get_args(Effort)}


def _beliefs(part: dict[str, Any]) -> Beliefs:
    measures, learners = part["measures"], part["learners"]
    rows = [[one[name] for name in SCALES] for one in measures.values()]
    scales = _numbers("the measures' scales", rows).reshape(len(measures), len(SCALES))
    if (scales[:, 1] <= 0).any():
        raise ValueError("a measure's spread must be above zero")
    arrays = {name: _numbers(name, [one[name] for one in learners.values()]) for name in BY_LEARNER}
    for name, array in arrays.items():
        misshapen = name in LINES and array.shape[1:] != (1 + 2 * len(measures),)
        if misshapen or array.ndim != (1 if name == "own_spread" else 2):
            raise ValueError(f"the learners' {name} has the wrong number of values")
    families = tuple(str(one["family"]) for one in learners.values())
    return Beliefs(tuple(measures), scales, tuple(learners), families, **arrays)


def _numbers(name: str, values: Any) -> Floats:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be numbers, as many for one as for another") from None
    if not (np.abs(array) < LARGEST).all():
        raise ValueError(f"{name} holds a number that is missing or out of range")
    return array
