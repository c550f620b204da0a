"""What all replications can be told, and the environments that this gives them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import pandas as pd

import environments
from environments import Environment
from metalearner.studies.fingerprint import fingerprint
from metalearner.studies.partitions import whole_number
from metalearner.studies.runner import Job, Runner
from metalearner.studies.store import Arrays


@dataclass(frozen=True)
class Sample:
    """Environments to replicate on, and the words that tell the reader which they are."""

    environments: dict[str, Environment]
    description: str
    are_czerlinskis: bool = False


@dataclass(frozen=True)
class Settings:
    data: str | PathLike[str] | None = None
    download: bool = False
    repeats: int | None = None
    random_state: int = 0
    n_jobs: int | None = None
    store: str | PathLike[str] | None = None
    progress: bool = True
    scheduler: str | None = None

    def repeats_or(self, default: int) -> int:
        return whole_number("repeats", default if self.repeats is None else self.repeats, 2)

    @property
    def runner(self) -> Runner:
        return Runner(self.n_jobs, self.store, self.progress, self.scheduler)

    @property
    def study(self) -> dict[str, Any]:
        """The options to hand to a study."""
        return {"random_state": self.random_state, **vars(self.runner)}

    def compute(self, calls: Iterable[Callable[[], Arrays]], label: str, unit: str) -> list[Arrays]:
        """Each call's result, which a store keeps under the call's fingerprint."""
        return self.runner.run([Job(call, fingerprint(call)) for call in calls], label, unit)

    def environment(self, name: str) -> Environment:
        return _numeric(environments.load(name, folder=self.data, download=self.download))

    def binary_sample(self) -> Sample:
        """Czerlinski's environments if the folder marks them; else all that there are."""
        if self.data is None:
            found, left_out = environments.load_catalogue("quantity", download=self.download)
            split = {name: environment.dichotomised() for name, environment in found.items()}
            words = f"the catalogue's {_count(split)}, with each cue split at its median"
            return Sample(split, words + (f" ({left_out})" if left_out else ""))
        listed = environments.read_manifest(self.data)
        marks = listed.get("czerlinski_20", pd.Series("", listed.index)).astype(str).str.lower()
        marked = listed.index[marks.str.strip().isin(["yes", "true"])].tolist()
        found = environments.load_folder(self.data, marked or None, binary=True)
        found = {name: _numeric(environment) for name, environment in found.items()}
        if len(marked) == 20:
            return Sample(found, "Czerlinski's 20 environments, with binary cues", True)
        return Sample(found, f"the folder's {_count(found)}, with binary cues")


def _count(found: dict[str, Environment]) -> str:
    return f"{len(found)} environment{'s' * (len(found) != 1)}"


def _numeric(environment: Environment) -> Environment:
    """The published studies had numbers only, so a word is a slip and must not become a cue."""
    for label, cells in [*environment.cues.items(), ("the criterion", environment.criterion)]:
        if cells.dtype.kind not in "biuf":
            words = cells[pd.to_numeric(cells, errors="coerce").isna()].dropna().tolist()
            raise ValueError(
                f"In {environment.name}, {label} holds {(words or cells.tolist())[0]!r}, which is "
                "not a plain number. Only the column 'name' may hold text."
            )
    return environment
