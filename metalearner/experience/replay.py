"""A fit played again from recorded predictions, by the `plan` and `weigh` that a live one calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metalearner.evidence import Evidence
from metalearner.experience.judging import SCORINGS, loss_on
from metalearner.policy import Advice, Candidate, Effort, Goal, plan, weigh
from metalearner.policy.beliefs import standing
from metalearner.policy.weigh import Strategy
from toolbox.arrays import Floats
from toolbox.truth import Truth


@dataclass(frozen=True)
class Run:
    """What one learner did in an episode. One that failed has only its seconds."""

    seconds: float
    loss: float = np.nan  # on the test rows
    outcome: float | None = None  # what the plan is told
    out_of_fold: Any = None
    test: Any = None


@dataclass(frozen=True, repr=False)
class Episode:
    """One draw of rows from an environment, and every learner's run on it."""

    environment: str
    family: str
    task: str
    size: int
    repeat: int
    truth: Truth
    answers: Floats  # of the test rows
    baseline: float  # the test loss of the best constant
    features: Mapping[str, float]
    group_of: Mapping[str, str] = field(default_factory=dict)  # each measure's group
    group_seconds: Mapping[str, float] = field(default_factory=dict)
    candidates: Sequence[Candidate] = ()
    runs: Mapping[str, Run] = field(default_factory=dict)

    @property
    def worked(self) -> list[str]:
        return [name for name, run in self.runs.items() if run.outcome is not None]

    def standing(self, loss: Any) -> Any:
        return standing(loss, self.baseline)

    def __repr__(self) -> str:
        return f"<Episode: {self.task} on {self.size} rows of {self.environment}>"


@dataclass(frozen=True)
class Replay:
    """What a fit would have come to."""

    weights: dict[str, float]  # by learner that ran and worked
    loss: float  # on the test rows
    seconds: float  # of the learners and the meta-features


def replay(
    policy: Any, episode: Episode, effort: Effort = "default", strategy: Strategy = "combine"
) -> Replay:
    """Only the learners that were recorded can run."""
    reads = policy.reads(episode.task)
    if lacking := [name for name in reads if name not in episode.features]:
        raise ValueError(
            f"The policy reads {lacking[0]!r}, which this experience has not measured."
        )
    features = {name: episode.features[name] for name in reads}
    advice = policy.advise(episode.task, features, episode.candidates, effort)
    measuring = sum(episode.group_seconds[group] for group in {episode.group_of[n] for n in reads})
    return conclude(advice, episode, planned(advice, episode), strategy, measuring)


def planned(advice: Advice, episode: Episode) -> list[str]:
    """The learners that the plan would try."""
    outcomes: dict[str, float | None] = {}
    while wave := plan(advice, outcomes).wave:
        outcomes |= {name: episode.runs[name].outcome for name in wave}
    return list(outcomes)


def conclude(
    advice: Advice, episode: Episode, tried: Sequence[str], strategy: Strategy, overhead: float = 0
) -> Replay:
    """Weigh these learners, and test the result."""
    seconds = overhead + sum(episode.runs[name].seconds for name in tried)
    if not (runs := {name: episode.runs[name] for name in episode.worked if name in tried}):
        return Replay({}, episode.baseline, seconds)
    predictions = np.array([run.out_of_fold for run in runs.values()])
    goal = Goal(SCORINGS[episode.task], strategy)
    blend = weigh(advice, Evidence(tuple(runs), predictions, episode.truth), goal)
    outputs = blend.outputs(np.array([run.test for run in runs.values()]))
    weights = dict(zip(runs, blend.weights.tolist(), strict=True))
    return Replay(weights, loss_on(episode.task, episode.answers, outputs), seconds)
