"""Replaying each episode under beliefs that were learned without its family."""

from collections.abc import Sequence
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


def family_folds(episodes: Sequence[Episode], n_folds: int) -> Integers:
    """A fold for each episode, the same for a whole family."""
    families = np.unique([one.family for one in episodes], return_inverse=True)[1]
    if (n_families := families.max() + 1) < 2:
        raise ValueError(
            f"Tuning holds out whole families, but all {episodes[0].task} experience is from one, "
            f"{episodes[0].family!r}. Record more environments."
        )
    return (np.random.default_rng(0).permutation(n_families) % n_folds)[families]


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
        families = {one.name: one.family for episode in episodes for one in episode.candidates}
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
