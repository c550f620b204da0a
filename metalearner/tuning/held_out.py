"""Replaying each episode under beliefs that were learned without its family."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from metalearner.experience.replay import Episode, replay
from metalearner.policy import Effort, Policy, Settings
from metalearner.policy.beliefs import Beliefs
from metalearner.policy.policy import allowance
from metalearner.policy.weigh import Strategy
from metalearner.tuning.learning import MAX_MEASURES, learn_beliefs
from metalearner.tuning.table import likeness, tabulate
from toolbox.arrays import Floats, Integers

LEAST_FAMILIES = 3  # a learner recorded on fewer stays unknown, and so keeps its trial


def check_families(task: str, families: Iterable[str]) -> None:
    if len(found := set(families)) < 2:
        held = f"is all from one, {found.pop()!r}" if found else "has no meta-features yet"
        raise ValueError(
            f"Tuning holds out whole families, but the {task} experience {held}. "
            "Record more environments."
        )


def family_folds(episodes: Sequence[Episode], n_folds: int) -> Integers:
    """A fold for each episode, the same for a whole family."""
    names, families = np.unique([one.family for one in episodes], return_inverse=True)
    return (np.random.default_rng(0).permutation(len(names)) % n_folds)[families]


def widely_recorded(episodes: Sequence[Episode]) -> dict[str, str]:
    """The learners that met enough families to be judged, each with its own family."""
    met = defaultdict(set)
    for episode in episodes:
        for one in episode.candidates:
            met[one.name, one.family].add(episode.family)
    worked = {name for episode in episodes for name in episode.worked}
    least = min(LEAST_FAMILIES, max(len(kin) for (name, _), kin in met.items() if name in worked))
    return dict(learner for learner, kin in met.items() if len(kin) >= least)


@dataclass(frozen=True)
class Lessons:
    """One task's episodes, and what is learned from some or all of them."""

    episodes: Sequence[Episode]
    folds: Integers
    max_measures: int = MAX_MEASURES

    @cached_property
    def table(self) -> pd.DataFrame:
        return tabulate(self.episodes)

    def reading_at_most(self, measures: int) -> "Lessons":
        other = replace(self, max_measures=measures)
        vars(other)["table"] = self.table  # it is costly, and does not depend on them
        return other

    def beliefs(self, without_fold: int = -1) -> Beliefs:
        kept = self.folds != without_fold
        episodes = [one for one, keep in zip(self.episodes, kept, strict=True) if keep]
        families = widely_recorded(episodes)
        return learn_beliefs(self.table[kept], likeness(episodes), families, self.max_measures)

    @cached_property
    def held_out(self) -> list[Beliefs]:
        """By episode."""
        by_fold = {fold: self.beliefs(fold) for fold in np.unique(self.folds)}
        return [by_fold[fold] for fold in self.folds]


def regret_and_time(episode: Episode, loss: float, seconds: float) -> tuple[float, float]:
    """The regret against the best single learner in hindsight, and the time in allowances."""
    best = min(episode.runs[name].loss for name in episode.worked)
    return float(episode.standing(loss) - episode.standing(best)), seconds / allowance(
        episode.features
    )


def replay_all(
    episodes: Sequence[Episode],
    beliefs: Sequence[Beliefs],
    settings: Settings,
    effort: Effort = "default",
    strategy: Strategy = "combine",
) -> Floats:
    """`regret_and_time` for each episode, under its own beliefs."""
    results = []
    for episode, held in zip(episodes, beliefs, strict=True):
        policy = Policy({episode.task: held}, {episode.task: {effort: settings}})
        played = replay(policy, episode, effort, strategy)
        results.append(regret_and_time(episode, played.loss, played.seconds))
    return np.array(results).reshape(-1, 2)
