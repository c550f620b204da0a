"""Sources from tables, files, folders, OpenML and the generators."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from http.client import HTTPException
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

import numpy as np
import pandas as pd
from sklearn.datasets import fetch_openml

import environments
from environments import Environment
from environments.files import ReadOptions
from environments.folders import MANIFEST
from environments.names import find, matches
from environments.natural import FAMILIES
from metalearner.experience.samples import SIZES, Source
from toolbox.targets import Task, infer_task

Tell = Callable[[str], object]
SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", ".pq")
PACKINGS = (".gz", ".bz2", ".xz")
TASK_NAMES = {task: task for task in SIZES} | dict.fromkeys(
    ["binary", "multiclass"], "classification"
)
USUAL_TARGETS = ("target", "criterion")
GENERATED, GENERATED_ROWS = 12, 600


@dataclass(frozen=True)
class Unread:
    """Sources that are read each time their turn comes, so that only one is in memory."""

    readers: Sequence[Callable[[], Source]]

    def __iter__(self) -> Iterator[Source]:
        return (read() for read in self.readers)

    def __len__(self) -> int:
        return len(self.readers)


def table_source(
    table: pd.DataFrame,
    target: Any = None,
    *,
    name: str,
    task: Task | None = None,
    family: str = "",
    categorical: Any = (),
    tell: Tell | None = None,
) -> Source:
    """The rows that have a `target`: by default the column called target or criterion.

    Without `task`, a numeric criterion is compared, and any other target's task is inferred.
    `tell`, such as `print`, is given a note on each guess and on all that is left out.

    >>> table = pd.DataFrame({"rooms": [1, 2, 3, 4], "rent": [4.5, None, 8.0, 9.5]})
    >>> source = table_source(table, "rent", name="flats", tell=print)
    Left out 1 of 4 rows, where rent is missing or infinite.
    Task: regression of rent, because the target has fractional values.
    >>> source.name, source.family
    ('flats:rent', 'flats')
    """
    tell, column = tell or (lambda note: None), _target_column(table, target)
    coded = [find("column", one, table) for one in ReadOptions(categorical=categorical).categorical]
    known = ~(table[column].isna() | table[column].isin([np.inf, -np.inf]))
    if not known.any():
        raise ValueError(f"Column {column!r} has no values to learn from.")
    if not known.all():
        left_out = f"{(~known).sum():,} of {len(table):,} rows"
        tell(f"Left out {left_out}, where {column} is missing or infinite.")
    table = table[known].astype(dict.fromkeys(coded, "category"))
    if task is None:
        if target is None and matches("criterion", [column]) and table[column].dtype.kind in "iuf":
            task, reason = "comparison", "it is a numeric criterion"
        else:
            task, reason = infer_task(table[column])
        tell(f"Task: {task} of {column}, because {reason}.")
    # Two targets in one table are two environments of one family.
    full_name = name if [column] == _usual_targets(table)[:1] else f"{name}:{column}"
    if task == "comparison":
        environment = Environment.from_frame(table, column, name=full_name)
    else:
        environment = Environment(table.drop(columns=column), table[column], name=full_name)
    if ids := environment.ids:  # a few training rows would not show them to be ids
        tell(f"Left out as an id: {', '.join(map(str, ids))}.")
        environment = replace(environment, cues=environment.cues.drop(columns=ids))
    return Source(environment, task, family or FAMILIES.get(name, name))


def _usual_targets(table: pd.DataFrame) -> list[Any]:
    return [column for name in USUAL_TARGETS for column in matches(name, table)]


def _target_column(table: pd.DataFrame, target: Any) -> Any:
    if target is not None:
        return find("target column", target, table)
    if usual := _usual_targets(table):
        return usual[0]
    raise ValueError("No column is called target or criterion. Name one with --target (target=).")


def file_source(
    path: str | PathLike[str],
    target: Any = None,
    *,
    task: Task | None = None,
    family: str = "",
    tell: Tell | None = None,
    **options: Any,
) -> Source:
    """As `table_source`, named after a file. `options` are those of `read_table`."""
    path = Path(path)
    say = _prefixed(path.name, tell)
    file, coded = environments.read_file(path, **options), options.get("categorical", ())
    for note in file.notes:
        say(note)
    sheet = options.get("sheet")
    name, family = _stem(path), family or ("" if sheet is None else _stem(path))
    name += "" if sheet is None else f"[{sheet}]"
    try:
        return table_source(
            file.table, target, name=name, task=task, family=family, categorical=coded, tell=say
        )
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _prefixed(name: str, tell: Tell | None) -> Tell:
    return lambda note: tell and tell(f"{name}: {note}")


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in PACKINGS else path


def _stem(path: Path) -> str:
    return _unpacked(path).stem


def table_files(folder: Path) -> list[Path]:
    """Without hidden files, and those by which a spreadsheet marks a workbook as open."""
    paths = sorted(path for path in folder.glob("[!.~]*") if path.is_file())
    return [path for path in paths if _unpacked(path).suffix.lower() in SUFFIXES]


def folder_sources(
    folder: str | PathLike[str], target: Any = None, *, tell: Tell | None = None, **options: Any
) -> Unread:
    """A `file_source` for each table in a folder, or for each `name` in its manifest.csv.

    The manifest may give each a `target`, a `task` and a `family`. Arguments override them.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder.")
    files = table_files(folder)
    listed: list[tuple[Path, dict[str, Any]]] = [(path, {}) for path in files]
    if manifests := [path for path in files if path.name.lower() == MANIFEST]:
        listed = list(_listed(manifests[0], files))
    if not listed:
        raise ValueError(f"{folder} holds no tables. Their names end in {', '.join(SUFFIXES)}.")
    # Each table is read more than once, and its notes are told once.
    options |= {"target": target, "tell": tell and cache(tell)}
    given = {key: value for key, value in options.items() if value is not None}
    return Unread([partial(file_source, path, **stated | given) for path, stated in listed])


def _listed(manifest: Path, files: list[Path]) -> Iterator[tuple[Path, dict[str, Any]]]:
    file = environments.read_file(manifest, categorical="name", total_row=False)
    columns = {
        key: np.where(file.table[found[0]].isna(), "", file.as_typed(found[0]))
        for key in ("name", "target", "task", "family")
        if (found := matches(key, file.table))
    }
    for row in pd.DataFrame(columns).to_dict("records"):
        stated = {key: str(text).strip() for key, text in row.items() if str(text).strip()}
        name = stated.pop("name", "")
        if len(paths := [path for path in files if name in (_stem(path), path.name)]) != 1:
            raise ValueError(f"{manifest} lists {name!r}, but {len(paths)} files have that name.")
        if "task" in stated:
            stated["task"] = TASK_NAMES[find(f"task, for {name},", stated["task"], TASK_NAMES)]
        yield paths[0], stated


def openml_source(
    data_id: int, target: str | None = None, *, tell: Tell | None = None, **options: Any
) -> Source:
    """As `table_source`, for an OpenML data set, by default with its own target.

    It is downloaded once, into the cache. The versions of a data set are one family.
    """
    label, home = f"OpenML {data_id}", environments.cache_folder()
    try:
        # Told of a target, the loader would refuse any gap in it.
        found = fetch_openml(data_id=data_id, target_column=None, as_frame=True, data_home=home)
    except (OSError, HTTPException) as error:
        if isinstance(error, HTTPError):
            error.close()
        raise OSError(f"Could not download {label}: {error}") from None
    except (ValueError, KeyError) as error:
        raise ValueError(f"Could not read {label}: {error}") from None
    title, own = found.details["name"], found.details.get("default_target_attribute")
    if not (target := target or (own if own in found.frame else None)):
        raise ValueError(f"{label} has no single target. Name one with --target (target=).")
    options |= {"family": options.get("family") or title, "tell": _prefixed(label, tell)}
    try:
        return table_source(found.frame, target, name=f"{title}_{data_id}", **options)
    except ValueError as error:
        raise ValueError(f"{label}: {error}") from None


def generated_sources(task: Task, count: int = GENERATED) -> Iterator[Source]:
    """Linear and validity environments of varied make. A larger `count` only adds to them.

    >>> [source.name for source in generated_sources("regression", 2)]
    ['generated_linear_0', 'generated_validity_1']
    """
    rng = np.random.default_rng(0)
    for seed in range(count):
        shared: Any = {"n_cues": int(rng.integers(3, 16)), "binary": seed % 4 < 2}
        shared |= {"n_objects": GENERATED_ROWS, "random_state": seed}
        if seed % 2:
            made = environments.validity_environment(
                validity=rng.uniform(0.65, 0.8), dispersion=rng.uniform(0, 0.08), **shared
            )
        else:
            made = environments.linear_environment(
                non_compensatoriness=rng.uniform(0, 1.2),
                redundancy=rng.uniform(0, 0.7),
                noise=rng.uniform(0.05, 0.7),
                **shared,
            )
        criterion = made.criterion
        if task == "classification":
            criterion = criterion > criterion.quantile(rng.uniform(0.5, 0.85))
        named = replace(made, criterion=criterion, name=f"generated_{made.name}_{seed}")
        yield Source(named, task, f"generated_{made.name}")
