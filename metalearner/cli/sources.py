"""From a command's arguments to environments, saying what was read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import pandas as pd

import environments
from environments import Environment
from metalearner.report.text import columns_text, listing
from metalearner.studies.arenas import make_arena
from metalearner.studies.contestants import tasks_of


@dataclass
class Reading:
    target: str | None
    objects: str | None
    categorical: tuple[str, ...]
    binary: bool
    download: bool
    options: dict[str, Any]  # for reading each file
    from_files: set[str] = field(default_factory=set)

    def all(self, sources: tuple[str, ...]) -> dict[str, Environment]:
        found: dict[str, Environment] = {}
        for source in sources:
            for environment in self._one(source):
                if environment.name in found:
                    raise ValueError(f"Two sources are named {environment.name}. Rename one.")
                found[environment.name] = environment
        return found

    def _one(self, source: str) -> list[Environment]:
        path, options = Path(source), {"tell": click.echo, **self.options}
        if path.is_dir():
            return list(environments.load_folder(path, binary=self.binary, **options).values())
        if path.exists():
            environment = Environment.from_file(
                path,
                self.target or "criterion",
                objects=self.objects,
                categorical=self.categorical,
                **options,
            )
            self.from_files.add(environment.name)
        elif path.suffix or path.name != source:
            raise ValueError(f"There is no file or folder {source}.")
        else:
            environment = environments.load(source, download=self.download)
        return [environment.dichotomised() if self.binary else environment]

    def describe(self, found: dict[str, Environment], task: str) -> None:
        """Every file's columns, and those of any other environment that holds text or ids."""
        if (self.target or self.objects or self.categorical) and not self.from_files:
            raise ValueError("Only the columns of a file can be named. Give a file.")
        others = []
        for name, environment in found.items():
            numeric = all(dtype.kind in "biuf" for dtype in environment.cues.dtypes)
            if numeric and not environment.ids and name not in self.from_files:
                others.append(f"{name} ({len(environment):,} objects)")
                continue
            criterion, columns = environment.criterion.name, make_arena(environment, task).columns
            click.echo(f"Read {name}: {len(environment):,} objects with {criterion} and the cues")
            ids = pd.DataFrame({"meaning": "an id", "used": False}, map(str, environment.ids))
            click.echo(columns_text(pd.concat([columns, ids])))
        if others:
            click.echo(f"Read {listing(others)}.")


def from_catalogue(task: str | None, learners: Any, reading: Reading) -> dict[str, Environment]:
    """All of the catalogue that suits the task and is at hand."""
    able = {task} if task else {one for learner in learners or () for one in tasks_of(learner)}
    criterion = "class" if able == {"classification"} else "quantity"
    found, left_out = environments.load_catalogue(criterion, download=reading.download)
    if left_out:
        click.echo(f"Of the catalogue, {left_out}.")
    return {name: one.dichotomised() if reading.binary else one for name, one in found.items()}
