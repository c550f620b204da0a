"""Ranking the learners for a table without fitting any."""

from typing import Any

import numpy as np
import pandas as pd

from metalearner.features import measure
from metalearner.features.measuring import problem_for
from metalearner.lineup import line_up
from metalearner.policy import Advice, Candidate, Policy, plan
from metalearner.policy.option import as_policy, measures_for
from metalearner.policy.outlook import Outlook
from metalearner.policy.selected import SelectorPolicy
from metalearner.report.policy_text import properties
from metalearner.tuning.known import most_similar
from toolbox.targets import Task, infer_task


def recommend(
    X: Any,
    y: Any,
    *,
    task: Task | None = None,
    learners: Any = None,
    policy: Any = None,
    categorical: Any = None,
) -> pd.DataFrame:
    """The learners that suit a table, best first, by its meta-features alone.

    `regret` is the share by which a learner's loss should exceed the best one's. `gain` is the
    share of loss that it should save when blended with those above it, `prior` its expected weight
    in a blend of all, and `seconds` its cost. `planned` marks those with which a default fit
    begins. `attrs["similar"]` lists the most similar known environments, and what won there.
    A selector only ranks, so with one `regret` and `gain` are missing.

    >>> from sklearn.datasets import load_wine
    >>> ranking = recommend(*load_wine(return_X_y=True))
    >>> bool(ranking["regret"]["prototypes"] < ranking["regret"]["cart"])
    True
    """
    task, policy = task or infer_task(y)[0], as_policy(policy)
    # The shipped policy's measures find the similar environments.
    names = dict.fromkeys([*measures_for(policy, task), *Policy.shipped().reads(task)])
    problem = problem_for(task, X, y, categorical=categorical)
    features = measure(problem, names)
    candidates = [candidate for _, candidate in line_up(learners, problem)]
    advice = policy.advise(task, features.to_dict(), candidates, "default")
    ranking = _ranked(advice, candidates, task)
    if isinstance(policy, SelectorPolicy):  # it gives an order, and no amounts
        ranking[["regret", "gain"]] = np.nan
    ranking.attrs["similar"] = most_similar(task, features).reset_index().to_dict("records")
    return ranking


def _ranked(advice: Advice, candidates: list[Candidate], task: str) -> pd.DataFrame:
    suited = {one.name for one in candidates if not one.objection}
    able = {one.name: one for one in advice.candidates if one.name in suited}
    if not able:
        raise ValueError("None of these learners suits the table. Choose others.")
    known = sorted(
        (n for n in able if n in advice.expected), key=lambda n: advice.expected[n].regret
    )
    names, reasons = [*known, *(name for name in able if name not in known)], advice.reasons(known)
    columns = {
        "family": [able[name].family for name in names],
        "regret": pd.Series(
            {name: np.expm1(advice.expected[name].regret) for name in known}, dtype=float
        ),
        "gain": pd.Series(_gains(advice, known), dtype=float),
        "prior": advice.priors(names),
        "seconds": pd.Series({name: able[name].cost for name in names}, dtype=float),
        "planned": np.isin(names, plan(advice, {}).wave),
        "reasons": [
            properties(reasons.get(n, {}), task) if n in known else "the policy has never seen it"
            for n in names
        ],
    }
    return pd.DataFrame(columns, pd.Index(names, name="learner"))


def _gains(advice: Advice, names: list[str]) -> dict[str, float]:
    """Of each but the first, which has nothing to be blended with."""
    if not names:
        return {}
    outlook, gains = Outlook(advice, {}), {}
    for name in names:
        if not outlook.empty:
            gains[name] = float(-np.expm1(-outlook.gains([name])[0]))
        outlook.add(name)
    return gains
