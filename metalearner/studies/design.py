"""What every study settles first: environments, task, learners, sizes, repeats and seed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

import environments as catalogue
from environments import Environment
from metalearner.lineup import as_list
from metalearner.studies.arenas import Arena, Split, make_arena
from metalearner.studies.contestants import (
    TASKS,
    Contestant,
    Registries,
    hold_out,
    line_up,
    tasks_of,
)
from metalearner.studies.fingerprint import fingerprint
from metalearner.studies.partitions import orders, training_sizes, whole_number
from metalearner.studies.runner import Job, Runner
from metalearner.studies.store import Arrays
from toolbox.targets import infer_task

DEFAULT_LEARNERS = {
    "comparison": ["take_the_best", "tallying", "naive_bayes", "linear_regression"],
    "classification": ["tallying", "logistic", "cart", "neighbours"],
    "regression": ["ridge", "cart", "neighbours"],
}
DEFAULT_REPEATS = {"comparison": 500, "classification": 20, "regression": 20}


@dataclass(frozen=True)
class Cell:
    """Some learners, on some partitions of one environment, at one training size."""

    arena: Arena
    learners: Mapping[str, Any]
    size: int
    repeats: range
    seed: int

    def measure(self, measure: Callable[[Any, Split], Any]) -> Iterator[tuple[int, list[Any]]]:
        """Each repeat that can be used, with `measure(unfitted model, split)` for each learner."""
        arena, size = self.arena, self.size
        contestants = {name: Contestant(learner) for name, learner in self.learners.items()}
        drawn = orders(arena.n_objects, self.repeats, self.seed, arena.classes)
        for repeat, (order, seed) in zip(self.repeats, drawn, strict=True):
            if split := arena.split(order[:size], order[size:]):
                found = []
                for name, contestant in contestants.items():
                    with self._blaming(name):
                        found.append(measure(contestant.fresh(seed), split))
                yield repeat, found

    @contextmanager
    def _blaming(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            where = f"{self.arena.name} with {self.size} training objects"
            raise ValueError(f"{name} failed on {where}: {error}") from error


@dataclass(frozen=True)
class Design:
    task: str
    learners: Mapping[str, Any]
    points: list[tuple[Arena, int]]  # each environment at each of its training sizes
    repeats: int
    seed: int
    scoring: Any
    sources: Mapping[str, Environment]
    own_names: Mapping[str, str]  # what each environment was called before the study named it

    def run(
        self, work: Callable[[Cell], Arrays], cells: list[Cell], runner: Runner, label: str
    ) -> list[Arrays]:
        """`work` on each cell. A stored result is found only by all that it depends on."""
        digests, registries = {}, Registries.needed_by(self.learners.values())
        unseeing = {
            (source, name): hold_out(learner, source, own_name)
            for source, own_name in self.own_names.items()
            for name, learner in self.learners.items()
        }
        if runner.store is not None:
            settings = fingerprint(work, self.task, self.scoring, registries)
            data = {name: _digest(source) for name, source in self.sources.items()}
            digests = {name: fingerprint(learner) for name, learner in self.learners.items()}

        def key(cell: Cell) -> str:
            learners = [(digests[n], unseeing[cell.arena.name, n][1]) for n in cell.learners]
            return fingerprint(
                settings, data[cell.arena.name], learners, cell.size, cell.repeats, cell.seed
            )

        def job(cell: Cell) -> Job[Arrays]:
            learners = {name: unseeing[cell.arena.name, name][0] for name in cell.learners}
            call = partial(_call, work, replace(cell, learners=learners), registries)
            return Job(call, key(cell) if digests else "", len(cell.repeats) * len(learners))

        return runner.run(list(map(job, cells)), label, "fits")


def _call(work: Callable[[Cell], Arrays], cell: Cell, registries: Registries | None) -> Arrays:
    if registries:
        registries.adopt()
    return work(cell)


def _digest(environment: Environment) -> str:
    columns = [*environment.cues.items(), (None, environment.criterion)]
    return fingerprint([(name, cells.dtype, np.array(cells)) for name, cells in columns])


def design_study(
    environments: Any,
    learners: Any,
    task: str | None,
    sizes: Any,
    repeats: int | None,
    random_state: int,
    scoring: Any = None,
) -> Design:
    given = _by_name(environments)
    sources, own_names = as_environments(given), {name: one.name for name, one in given.items()}
    task = choose_task(sources, learners) if task is None else task
    if task not in TASKS:
        raise ValueError(f"task must be one of {TASKS}, not {task!r}.")
    lined_up = line_up(DEFAULT_LEARNERS[task] if learners is None else learners, task)
    sizes = list(sizes) if isinstance(sizes, Iterator) else sizes
    points = []
    for name, source in sources.items():
        arena = make_arena(source, task, scoring)
        start = max(arena.smallest_size, 0 if arena.classes is None else arena.classes.max() + 1)
        points += [(arena, size) for size in training_sizes(sizes, len(source), start, name)]
    count = whole_number("repeats", DEFAULT_REPEATS[task] if repeats is None else repeats, 2)
    seed = whole_number("random_state", random_state, 0)
    return Design(task, lined_up, points, count, seed, scoring, sources, own_names)


def as_environments(given: Any) -> dict[str, Environment]:
    """Environments by name, from one or many of them, or of the catalogue's names."""
    return {name: replace(one, name=name) for name, one in _by_name(given).items()}


def _by_name(given: Any) -> dict[str, Environment]:
    if isinstance(given, Mapping):
        named = [(str(name), _environment(item)) for name, item in given.items()]
    else:
        single = isinstance(given, str | Environment) or hasattr(given, "shape")
        named = [(one.name, one) for one in map(_environment, [given] if single else given)]
    found = dict(named)
    if not found:
        raise ValueError("There is no environment to study.")
    if len(found) < len(named):
        raise ValueError("Two environments have the same name. Pass a dict that names each.")
    return found


def _environment(item: Any) -> Environment:
    if not isinstance(item, str | Environment):
        raise TypeError(
            f"Expected an Environment or its name, not a {type(item).__name__}. Make one with "
            "Environment(X, y) or Environment.from_frame(table, criterion)."
        )
    return catalogue.load(item) if isinstance(item, str) else item


def choose_task(sources: Mapping[str, Environment], learners: Any, usual: str = TASKS[2]) -> str:
    """The task that the learners and the criteria allow; `usual` if a quantity leaves it open."""
    able = [tasks_of(learner) for learner in as_list([] if learners is None else learners)]
    common = set(TASKS).intersection(*able)
    if {"comparison"} in able or not common:
        return "comparison"  # the one task that the others can be adapted to
    if len(common) == 1:
        return common.pop()
    kinds = {infer_task(source.criterion)[0] for source in sources.values()}
    if kinds == {"classification"} and "classification" in common:
        return "classification"
    return next(task for task in (usual, "regression", "comparison") if task in common)
