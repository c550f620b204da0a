"""A folder of environments: a CSV file each, and perhaps a manifest that lists them."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from environments.environment import Environment
from environments.files import read_table
from environments.names import find

MANIFEST = "manifest.csv"
DESCRIBING = ["binary_file", "source", "licence", "note"]


def read_manifest(folder: str | PathLike[str]) -> pd.DataFrame:
    """What a folder holds, by name. Without a manifest, that is every CSV file in it."""
    folder = Path(folder)
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder.")
    if (folder / MANIFEST).exists():
        listed = read_table(folder / MANIFEST, categorical="name", total_row=False)
        listed = listed.rename(columns=str.lower).set_index("name")
        if listed.index.hasnans or listed.index.has_duplicates:
            raise ValueError(f"Each row of {MANIFEST} needs a name of its own.")
    else:
        files = sorted(_files(folder))
        listed = pd.DataFrame(index=pd.Index(files, name="name"))
    if not len(listed):
        raise ValueError(f"{folder} holds no environments. Each is a file named NAME.csv.")
    for column in DESCRIBING:
        listed[column] = listed[column].astype(object).fillna("") if column in listed else ""
    return listed


def _files(folder: Path) -> dict[str, str]:
    return {path.stem: path.name for path in folder.glob("[!.]*.[cC][sS][vV]")}


def load_folder(
    folder: str | PathLike[str],
    names: Iterable[str] | None = None,
    *,
    binary: bool = False,
    **options: Any,
) -> dict[str, Environment]:
    """The environments of a folder by name: all of them, or those in `names`.

    With `binary`, each comes from the manifest's `binary_file`, or else is split at its medians.
    `options` go to `Environment.from_file` for each file.
    """
    listed, files, found = read_manifest(folder), _files(Path(folder)), {}
    for wanted in [names] if isinstance(names, str) else listed.index if names is None else names:
        name = find(f"environment in {folder} called", wanted, listed.index)
        row = listed.loc[name]
        path = Path(folder, (binary and row["binary_file"]) or files.get(name, f"{name}.csv"))
        if not path.is_file():
            raise ValueError(f"{MANIFEST} lists {name}, but {path} is missing.")
        credit = ". Licence: ".join(str(row[part]) for part in ("source", "licence") if row[part])
        environment = Environment.from_file(
            path, name=name, credit=credit, note=str(row["note"]), **options
        )
        _check_size(environment, row)
        found[name] = environment.dichotomised() if binary else environment
    return found


def _check_size(environment: Environment, row: pd.Series) -> None:
    """A lost row or a stray column would otherwise change a result unseen."""
    for what, count in zip(("objects", "cues"), environment.cues.shape, strict=True):
        if pd.notna(stated := pd.to_numeric(row.get(what), errors="coerce")) and stated != count:
            raise ValueError(
                f"{MANIFEST} gives {environment.name} {stated:.0f} {what}, "
                f"but its file has {count}."
            )
