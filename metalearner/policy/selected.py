"""A fitted selector in the place of a policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from metalearner.policy.advice import Advice, Candidate, Effort, Expectation, Settings
from metalearner.policy.policy import SIZE_MEASURES, allowance

SHORTLISTS = {"default": 4, "thorough": 10}
SETTINGS = Settings(price=0, ceiling=4)
REGRET_PER_PLACE = 0.01


@dataclass(frozen=True)
class SelectorPolicy:
    """Runs the learners that a selector ranks first, with prior weights that fall as 1 / place."""

    selector: Any
    patience: float = 1.0

    def reads(self, task: str) -> list[str]:
        return list(dict.fromkeys([*SIZE_MEASURES, *self.selector.feature_names_in_.tolist()]))

    def advise(
        self,
        task: str,
        features: Mapping[str, float],
        candidates: Sequence[Candidate],
        effort: Effort,
    ) -> Advice:
        possible = {one.name: one for one in candidates if not one.objection}
        ranking = self.selector.rank(pd.DataFrame([dict(features)]))[0].tolist()
        ranked = [name for name in ranking if name in possible]
        if possible and not ranked and not any(one.requested for one in candidates):
            raise ValueError(
                f"The selector ranks {', '.join(map(repr, ranking[:3]))} and so on, but none "
                f"of them can run here for {task}. Name its losses as in toolbox.learners()."
            )
        seconds = self.patience * allowance(features)
        # Instant effort goes down the ranking until one works, so the plan gets it whole.
        shortlist = ranked
        if effort != "instant":
            costs = {name: possible[name].cost or 0.0 for name in ranked}
            shortlist = _shortlist(costs, SHORTLISTS[effort], SETTINGS.ceiling * seconds)

        def judged(one: Candidate) -> Candidate:
            if one.requested or one.objection:
                return one
            if one.name not in shortlist:
                return replace(one, objection="not on the selector's shortlist")
            return replace(one, requested=effort != "instant")

        expected = {
            name: Expectation(
                np.array([REGRET_PER_PLACE * place]), -np.log1p(place), np.zeros(1), {}
            )
            for place, name in enumerate(ranked)
        }
        return Advice(
            list(map(judged, candidates)), expected, SETTINGS, seconds, effort == "instant"
        )


def _shortlist(costs: Mapping[str, float], count: int, budget: float) -> list[str]:
    """The first that fit the budget together, or else the cheapest."""
    chosen: list[str] = []
    for name, cost in costs.items():
        if len(chosen) < count and cost <= budget:
            chosen.append(name)
            budget -= cost
    return chosen or sorted(costs, key=costs.__getitem__)[:1]
