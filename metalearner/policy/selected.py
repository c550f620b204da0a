"""A fitted selector in the place of a policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from metalearner.policy.advice import Advice, Candidate, Effort, Expectation
from metalearner.policy.policy import SIZE_MEASURES, UNTUNED, Policy, allowance

SHORTLISTS = {"instant": None, "default": 4, "thorough": 10}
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
        possible = {one.name for one in candidates if not one.objection}
        ranking = self.selector.rank(pd.DataFrame([dict(features)]))[0].tolist()
        places = {name: place for place, name in enumerate(n for n in ranking if n in possible)}
        if not places:
            raise ValueError(
                f"The selector ranks {', '.join(map(repr, ranking[:3]))} and so on, but none "
                f"of them can run here for {task}. Name its losses as in toolbox.learners()."
            )
        shortlist = list(places)[: SHORTLISTS[effort]]

        def judged(one: Candidate) -> Candidate:
            if one.name in shortlist:
                return replace(one, requested=True)
            if one.requested or one.objection:
                return one
            return replace(one, objection="not on the selector's shortlist")

        expected = {
            name: Expectation(
                np.array([REGRET_PER_PLACE * place]), -np.log1p(place), np.zeros(1), {}
            )
            for name, place in places.items()
        }
        settings, seconds = replace(UNTUNED[effort], price=0), self.patience * allowance(features)
        return Advice(
            list(map(judged, candidates)), expected, settings, seconds, effort == "instant"
        )


def as_policy(option: Any) -> Policy | SelectorPolicy:
    """Understand the `policy` option: None, a policy, the path of one, or a fitted selector."""
    if option is None:
        return Policy.shipped()
    if isinstance(option, Policy | SelectorPolicy):
        return option
    if isinstance(option, str | PathLike):
        return Policy.load(option)
    if not hasattr(option, "rank"):
        raise TypeError(f"policy must be a Policy, its path or a fitted selector, not {option!r}.")
    check_is_fitted(option, msg="The selector given as policy is not fitted. Fit it first.")
    return SelectorPolicy(option)
