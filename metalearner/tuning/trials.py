"""Optuna studies, each resumed from whatever its storage holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from metalearner.policy import Settings
from metalearner.selection.search import quiet_optuna

RANDOM_TRIALS = 8  # before the sampler has enough to go on
PRICES_TRIED_FIRST = 6  # evenly spread, so that even a short search has a whole front
JOURNAL_START = b'{"op_code"'
LOCK_SECONDS = 3  # a lock that is held this long, with nothing written, was left by a kill


@dataclass(frozen=True, order=True)
class Point:
    """Settings, with the mean regret and time that they gave."""

    regret: float
    time: float
    settings: Settings = field(compare=False)


def open_storage(path: str | PathLike[str] | None) -> Any:
    """Optuna's journal in a file, or its memory. Any other file is refused, and left as it is."""
    if path is None:
        return optuna.storages.InMemoryStorage()
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as journal:
        journal.seek(0)
        text = journal.read()
        if not JOURNAL_START.startswith(text[: len(JOURNAL_START)]):
            raise ValueError(f"{path} is not a journal of trials. Name a new file.")
        if not text.endswith(b"\n"):  # a kill cut the last record short
            journal.truncate(text.rfind(b"\n") + 1)
    # Optuna's default lock is a symbolic link, which under a relative path never goes stale.
    lock = JournalFileOpenLock(str(path), LOCK_SECONDS)
    try:
        return JournalStorage(JournalFileBackend(str(path), lock))
    except (ValueError, KeyError) as error:
        raise ValueError(f"{path} is a damaged journal of trials. Name a new file.") from error


def complete_trials(
    storage: Any,
    name: str,
    objective: Callable[[optuna.Trial], Any],
    n_objectives: int,
    first: Sequence[dict[str, Any]],
    count: int,
    seed: int,
    bar: Any,
) -> list[FrozenTrial]:
    """Minimise until `count` trials are complete, beginning with the values in `first`."""
    with quiet_optuna():
        directions: Any = ["minimize"] * n_objectives
        study = optuna.create_study(
            storage=storage, study_name=name, directions=directions, load_if_exists=True
        )
        while len(done := study.get_trials(False, [TrialState.COMPLETE])) < count:
            bar.update(len(done) - bar.n)
            # Seeded by the trial, so that a resumed search goes on as an unbroken one would.
            own_seed = int(np.random.default_rng([seed, len(done)]).integers(2**31))
            study.sampler = optuna.samplers.TPESampler(
                seed=own_seed, n_startup_trials=RANDOM_TRIALS, constant_liar=False
            )
            if len(done) < len(first) and not study.get_trials(False, [TrialState.WAITING]):
                study.enqueue_trial(first[len(done)])
            study.optimize(objective, n_trials=1)
        bar.update(count - bar.n)
    return done[:count]  # a longer search may have come before


def run_study(
    storage: Any,
    name: str,
    start: Settings,
    ranges: Mapping[str, tuple[float, float]],
    judge: Callable[[Settings], Point],
    count: int,
    seed: int,
    with_time: bool,
    bar: Any,
) -> list[Point]:
    """Run trials until `count` are complete. The objectives are regret and perhaps time."""

    def settings_of(values: Mapping[str, float]) -> Settings:
        return replace(start, **{key: float(f"{value:.3g}") for key, value in values.items()})

    def objective(trial: optuna.Trial) -> tuple[float, ...]:
        values = {
            key: trial.suggest_float(key, *ends, log=ends[0] > 0) for key, ends in ranges.items()
        }
        point = judge(settings_of(values))
        trial.set_user_attr("time", point.time)
        return (point.regret, float(np.log(point.time))) if with_time else (point.regret,)

    first = [{key: float(np.clip(getattr(start, key), *ends)) for key, ends in ranges.items()}]
    if with_time:
        prices = np.geomspace(*ranges["price"], PRICES_TRIED_FIRST + 2)[1:-1]
        first += [first[0] | {"price": price} for price in prices.tolist()]
    done = complete_trials(storage, name, objective, 1 + with_time, first, count, seed, bar)
    return [Point(one.values[0], one.user_attrs["time"], settings_of(one.params)) for one in done]
