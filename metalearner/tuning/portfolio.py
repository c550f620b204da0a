"""Searching a learner's settings with Optuna, for what they add to a blend of recorded learners."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import optuna
import pandas as pd
from tqdm import tqdm

from metalearner.experience.recording import version_of
from metalearner.experience.replay import Episode, Run, conclude
from metalearner.experience.samples import Exam, Source, data_hash, digest, draw, set_exam
from metalearner.policy import Advice
from metalearner.policy.policy import allowance
from metalearner.studies.runner import QUIET_SECONDS
from metalearner.tuning.trials import complete_trials, open_storage
from toolbox import registry
from toolbox.workers import SingleThreadedBlas

Range = tuple[float, float] | list[Any]  # the ends of a logarithmic range, or choices
ROLES = ("beside", "instead")  # of the registered settings
NEWCOMER = "(newcomer)"
MOST_SAY = 0.1  # of one episode's gain in the search, so that no single table steers it
LEAST_FAMILIES = 4  # two on each side, for a standard error


@dataclass(frozen=True)
class Audition:
    """A recorded episode with its rows drawn again, so that a new learner can join its blend."""

    episode: Episode
    exam: Exam
    blend: tuple[str, ...]
    loss: float  # the blend's, on the test rows

    @classmethod
    def of(cls, episode: Episode, source: Source, blend: Collection[str]) -> "Audition":
        hashed = data_hash(source.environment)
        *_, sample = draw(source, hashed, [episode.size], episode.repeat + 1)
        exam = set_exam(sample)
        if exam.answers.shape != episode.answers.shape or not np.allclose(
            exam.answers, episode.answers
        ):
            raise ValueError(f"{source.name} has changed since it was recorded. Record it again.")
        names = tuple(name for name in episode.worked if name in blend)
        return cls(episode, exam, names, conclude(Advice(), episode, names, "combine").loss)

    def hear(self, learner: Any, rival: str) -> list[dict[str, Any]]:
        """For each role, how far the log of the blend's loss falls and how much time is added."""
        started = time.thread_time()
        out_of_fold = learner.fit_problem(self.exam.problem)
        seconds = time.thread_time() - started
        run = Run(seconds, outcome=0.0, out_of_fold=out_of_fold, test=self.exam.ask(learner))
        episode = replace(self.episode, runs={**self.episode.runs, NEWCOMER: run})
        rows = []
        for role, leaving in zip(ROLES, [(), (rival,)], strict=True):
            names = [name for name in (*self.blend, NEWCOMER) if name not in leaving]
            loss = conclude(Advice(), episode, names, "combine").loss
            added = seconds - sum(episode.runs[name].seconds for name in leaving)
            rows.append(
                {
                    "role": role,
                    "family": episode.family,
                    "gain": episode.standing(self.loss) - episode.standing(loss),
                    "seconds": added,
                    "allowances": added / allowance(episode.features),
                }
            )
        return rows


def search_settings(
    learner: str,
    ranges: Mapping[str, Range],
    episodes: Sequence[Episode],
    sources: Iterable[Source],
    *,
    blend: Collection[str] | None = None,
    price: float = 0.05,
    n_trials: int = 30,
    n_confirmed: int = 3,
    storage: str | PathLike[str] | None = None,
    random_state: int = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """Search a registered learner's settings on half the families, and test the best on the rest.

    `episodes` are some of `Experience.episodes(task)`, recorded from `sources`. `ranges` gives
    each setting a list of choices, or a tuple with the ends of a logarithmic range. The settings
    join the learners in `blend` (by default all), both beside the registered ones and instead of
    them. Their worth is the fall in the log of the blend's test loss, less `price` for each
    allowance of time that they add. With `storage`, a file, a stopped search goes on where it was.

    The result has a row for each role of the `n_confirmed` best settings. `searched` is their worth
    in the search. `gain`, its `standard_error`, the added `seconds` and `worth` are means over the
    held-out families. Time is measured, so the seed fixes the result only at a `price` of zero.
    """
    for name, value in (("n_trials", n_trials), ("n_confirmed", n_confirmed)):
        if not isinstance(value, Integral) or value < 1:
            raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")
    if not 0 <= price < np.inf:
        raise ValueError(f"price must be zero or more, not {price!r}.")
    entry = registry.entry(learner)
    usable = [one for one in episodes if learner in one.worked]
    searching, held_out = split_families(usable, random_state)
    task = _task_of(usable)
    _check_ranges(entry.make(task), ranges)
    members = {learner, *_blend_of(usable, blend)}
    by_name = {one.name: one for one in sources if one.task == task}
    if lacking := {one.environment for one in usable} - set(by_name):
        raise ValueError(f"sources lacks {min(lacking)!r}, which was recorded for {task}.")

    def auditions(some: list[Episode]) -> list[Audition]:
        return [Audition.of(one, by_name[one.environment], members) for one in some]

    def hear(settings: dict[str, Any], some: list[Audition]) -> pd.DataFrame:
        made = entry.make(task).set_params(**settings)
        return pd.DataFrame([row for one in some for row in one.hear(made, learner)])

    def objective(trial: optuna.Trial) -> float:
        settings = {name: _suggest(trial, name, within) for name, within in ranges.items()}
        heard = hear(settings, seen)
        worth = summarise(heard.assign(gain=heard["gain"].clip(-MOST_SAY, MOST_SAY)), price)[
            "worth"
        ]
        trial.set_user_attr("settings", settings)
        trial.set_user_attr("worth", worth.to_dict())
        return -float(worth.max())

    kept, rows = open_storage(storage), {}
    quiet = {"disable": not progress, "delay": QUIET_SECONDS}
    with SingleThreadedBlas(), tqdm(desc=f"{task}, {learner}", total=n_trials, **quiet) as bar:
        seen = auditions(searching)
        # Trials on other terms are not comparable.
        scene = [(one.episode, one.blend, round(one.loss, 6)) for one in seen]
        terms = digest(version_of(entry, task), dict(ranges), scene, price, random_state)
        first = [_registered(entry.make(task), ranges)]
        name = f"{task} {learner} {terms}"
        done = complete_trials(kept, name, objective, 1, first, n_trials, random_state, bar)
        unseen = auditions(held_out)
        for trial in sorted(done, key=lambda one: one.values[0])[:n_confirmed]:
            settings, searched = trial.user_attrs["settings"], trial.user_attrs["worth"]
            found = summarise(hear(settings, unseen), price)
            rows[trial.number] = found.assign(searched=pd.Series(searched), settings=[settings] * 2)
    return pd.concat(rows, names=["trial"])


def split_families(episodes: Sequence[Episode], seed: int) -> tuple[list[Episode], list[Episode]]:
    """One episode of each table in half the families, and all the episodes of the other half."""
    families = sorted({one.family for one in episodes})
    if len(families) < LEAST_FAMILIES:
        raise ValueError(
            f"The search needs the learner's runs on {LEAST_FAMILIES} families, and these episodes "
            f"hold {len(families)}. Record more sources."
        )
    rng = np.random.default_rng(seed)
    searched = set(rng.permutation(families)[: len(families) // 2])
    shuffled = (episodes[index] for index in rng.permutation(len(episodes)))
    by_table = {one.environment: one for one in shuffled if one.family in searched}
    return list(by_table.values()), [one for one in episodes if one.family not in searched]


def summarise(heard: pd.DataFrame, price: float) -> pd.DataFrame:
    """By role, means in which each family counts once."""
    families = heard.groupby(["role", "family"]).mean().groupby("role")
    means = families.mean()
    return pd.DataFrame(
        {
            "gain": means["gain"],
            "standard_error": families["gain"].sem(),
            "seconds": means["seconds"],
            "worth": means["gain"] - price * means["allowances"],
            "families": families.size(),
        }
    )


def _task_of(episodes: Sequence[Episode]) -> str:
    task, *others = {one.task for one in episodes}
    if others:
        raise ValueError("The episodes are of several tasks. Search for one task at a time.")
    return task


def _blend_of(episodes: Sequence[Episode], blend: Collection[str] | None) -> set[str]:
    recorded = {name for one in episodes for name in one.worked}
    if strange := set(blend or ()) - recorded:
        raise ValueError(f"The episodes hold no runs of {min(strange)!r}. Leave it out of blend.")
    return recorded if blend is None else set(blend)


def _check_ranges(estimator: Any, ranges: Mapping[str, Range]) -> None:
    known = estimator.get_params()
    if not ranges or not set(ranges) <= set(known):
        raise ValueError(f"ranges must name some of these settings: {', '.join(known)}.")
    for name, within in ranges.items():
        is_range = isinstance(within, tuple) and len(within) == 2 and 0 < within[0] < within[1]
        if not is_range and not (isinstance(within, list) and within):
            raise ValueError(
                f"Give {name} a list of choices, or a tuple (low, high) above zero, not {within!r}."
            )


def _registered(estimator: Any, ranges: Mapping[str, Range]) -> dict[str, Any]:
    """The estimator's own settings, where the ranges hold them."""

    def holds(within: Range, value: Any) -> bool:
        if isinstance(within, list):
            return value in within
        return value is not None and bool(within[0] <= value <= within[1])

    own = estimator.get_params()
    return {name: own[name] for name, within in ranges.items() if holds(within, own[name])}


def _suggest(trial: optuna.Trial, name: str, within: Range) -> Any:
    if isinstance(within, list):
        return trial.suggest_categorical(name, within)
    low, high = within
    if isinstance(low, int) and isinstance(high, int):
        return trial.suggest_int(name, low, high, log=True)
    return float(f"{trial.suggest_float(name, low, high, log=True):.2g}")
