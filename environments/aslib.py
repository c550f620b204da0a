"""Reading a scenario in the format of ASlib (Bischl et al. 2016)."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from environments.names import find
from environments.scenario import Scenario, Step

DESCRIPTION = "description.txt"
KEYS = ["instance_id", "repetition"]


def read_aslib(
    folder: str | PathLike[str], *, measure: str | None = None, steps: Iterable[str] | None = None
) -> Scenario:
    """Read an ASlib scenario from its folder.

    Parameters
    ----------
    measure : str, optional
        One of the scenario's performance measures. By default, the first.
    steps : list of str, optional
        The feature steps whose features are kept. By default, the scenario's `default_steps`.
    """
    folder = Path(folder)
    described = _read_description(folder / DESCRIPTION)
    measure, maximise, cutoff = _goal(described, measure)
    runs = _read_runs(folder / "algorithm_runs.arff", measure, cutoff)
    instances = runs.index.unique("instance")
    known = _read_steps(folder, described, instances)
    wanted = _listed(steps if steps is not None else described.get("default_steps") or known)
    kept = [known[find("feature step called", name, known)] for name in wanted]
    names = list(dict.fromkeys(name for step in kept for name in step.provides))
    return Scenario(
        name=described.get("scenario_id", folder.name),
        measure=measure,
        features=_means(folder / "feature_values.arff", names, instances),
        runs=-runs if maximise else runs,
        folds=_read_folds(folder / "cv.arff", instances),
        steps=known,
        cutoff=cutoff,
    )


def _text(path: Path) -> str:
    if not path.is_file():
        raise ValueError(f"{path.parent} is not an ASlib scenario: it has no {path.name}.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None


def _listed(value: Any) -> list[str]:
    return [value] if isinstance(value, str) and value else list(value or [])


def _read_description(path: Path) -> dict[str, Any]:
    try:
        # This loader builds only text, lists and mappings, so a feature called `no` stays text.
        described = yaml.load(_text(path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"{DESCRIPTION} is not YAML: {error}") from None
    for key in ("performance_measures", "maximize", "performance_type", "feature_steps"):
        if not isinstance(described, dict) or not described.get(key):
            raise ValueError(f"{DESCRIPTION} does not give {key}.")
    return described


def _goal(described: dict[str, Any], measure: str | None) -> tuple[str, bool, float | None]:
    """The measure, whether more of it is better, and the cutoff if it is a run time."""
    measures = _listed(described["performance_measures"])
    measure = measures[0] if measure is None else find("measure called", measure, measures)

    def setting(key: str, allowed: list[str]) -> str:
        if len(given := _listed(described[key])) != len(measures):
            raise ValueError(f"{DESCRIPTION} needs one {key} for each performance measure.")
        return find(f"{key} in {DESCRIPTION} called", given[measures.index(measure)], allowed)

    maximise = setting("maximize", ["true", "yes", "false", "no"]) in ("true", "yes")
    if setting("performance_type", ["runtime", "solution_quality"]) != "runtime":
        return measure, maximise, None
    cutoff = float(pd.to_numeric(str(described.get("algorithm_cutoff_time")), errors="coerce"))
    if maximise or not 0 < cutoff < np.inf:
        raise ValueError(
            f"For a run time, {DESCRIPTION} needs a positive algorithm_cutoff_time "
            "and maximize: false."
        )
    return measure, False, cutoff


def _read_arff(path: Path, numbers: list[str], words: Iterable[str] = ()) -> pd.DataFrame:
    """Some columns of an ARFF file, by instance and repetition."""
    from sklearn.externals import _arff  # SciPy's reader refuses text columns

    text = re.sub(r"(?m)^(\s*@\w+)\t", r"\1 ", _text(path))  # it wants a space after a keyword
    try:
        read = _arff.loads(text)
    except (_arff.ArffException, ValueError) as error:
        raise ValueError(f"{path.name} is not valid ARFF: {error}") from None
    table = pd.DataFrame(read["data"], columns=[name for name, _ in read["attributes"]])
    wanted = [*KEYS, *numbers, *words]
    table = table[[find(f"attribute in {path.name} called", name, table) for name in wanted]]
    table.columns = wanted
    if table.empty or table[KEYS].isna().any(axis=None):
        raise ValueError(f"{path.name} needs rows, each with an instance_id and a repetition.")
    if table["instance_id"].dtype == float:  # declared NUMERIC here, and perhaps STRING elsewhere
        table["instance_id"] = table["instance_id"].map("{:.15g}".format)
    try:
        return table.set_index(KEYS).astype(dict.fromkeys(numbers, float))
    except ValueError as error:
        raise ValueError(f"{path.name} has text where a number belongs: {error}") from None


def _read_runs(path: Path, measure: str, cutoff: float | None) -> pd.Series:
    table = _read_arff(path, [measure], ["algorithm", "runstatus"])
    if table[["algorithm", "runstatus"]].isna().any(axis=None):
        raise ValueError(f"Each row of {path.name} needs an algorithm and a runstatus.")
    table = table.set_index("algorithm", append=True).rename_axis(index={"instance_id": "instance"})
    if table.index.has_duplicates:
        instance, _, algorithm = table.index[table.index.duplicated()][0]
        raise ValueError(f"{path.name} lists the same run of {algorithm} on {instance} twice.")
    if cutoff is None:
        return table[measure]
    seconds = table[measure].mask(table["runstatus"].str.lower() != "ok", np.inf)
    if (seconds < 0).any():
        raise ValueError(f"{path.name} has a negative {measure} on {seconds.idxmin()[0]}.")
    return seconds


def _covering(table: Any, instances: pd.Index, path: Path) -> Any:
    if len(absent := instances.difference(table.index)):
        raise ValueError(f"{path.name} has no row for the instance {absent[0]}.")
    return table.reindex(instances)


def _means(path: Path, names: list[str], instances: pd.Index) -> pd.DataFrame:
    return _covering(_read_arff(path, names).groupby("instance_id").mean(), instances, path)


def _read_steps(folder: Path, described: dict[str, Any], instances: pd.Index) -> dict[str, Step]:
    steps = described["feature_steps"]
    if not isinstance(steps, dict) or not all(
        isinstance(step, dict) and "provides" in step for step in steps.values()
    ):
        raise ValueError(f"Each of the feature_steps in {DESCRIPTION} must say what it provides.")
    names = list(steps)
    seconds = pd.DataFrame(0.0, instances, names)
    solves = pd.DataFrame(False, instances, names)
    if (path := folder / "feature_costs.arff").exists():
        seconds = _means(path, names, instances).fillna(0)
    if (path := folder / "feature_runstatus.arff").exists():
        presolved = _read_arff(path, [], names).eq("presolved").groupby("instance_id").all()
        solves = _covering(presolved, instances, path)
    return {
        name: Step(
            tuple(_listed(step["provides"])),
            tuple(find("feature step called", need, names) for need in _requires(step)),
            seconds[name],
            solves[name],
        )
        for name, step in steps.items()
    }


def _requires(step: dict[str, Any]) -> list[str]:
    return [name for name in _listed(step.get("requires")) if name not in ("null", "~")]


def _read_folds(path: Path, instances: pd.Index) -> pd.Series | None:
    """The folds of the first repetition."""
    if not path.exists():
        return None
    folds = _read_arff(path, ["fold"])["fold"].dropna()
    first = folds.xs(folds.index.unique("repetition").min(), level="repetition")
    if first.index.has_duplicates:
        raise ValueError(f"{path.name} lists {first.index[first.index.duplicated()][0]} twice.")
    return _covering(first, instances, path).astype(int)
