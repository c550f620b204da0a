"""Policies whose beliefs are set by hand."""

import numpy as np

from metalearner import Policy
from metalearner.policy import Candidate, Settings
from metalearner.policy.beliefs import SLIGHT, Beliefs

FEATURES = {"rows": 806, "features": 0}  # an allowance of just over 3 s


def beliefs_of(regrets, shares=None, families=None, spread=0.0, factors=None, style=None):
    """With no spread, each learner's regret is certain. By default no two predict alike."""
    count = len(regrets)
    return Beliefs(
        measures=(),
        scales=np.empty((0, 4)),
        learners=tuple(regrets),
        families=tuple(families or ["custom"] * count),
        regret=np.log(np.array([*regrets.values()]) + SLIGHT)[:, None],
        prior=np.log([(shares or {}).get(name, 1) for name in regrets])[:, None],
        cost=np.zeros((count, 1)),
        factors=np.zeros((count, 1)) if factors is None else np.array(factors, dtype=float),
        own_spread=np.broadcast_to(np.array(spread, dtype=float), count),
        style=np.eye(count) if style is None else np.array(style, dtype=float),
    )


def advice_for(regrets, shares=None, *, candidates=None, settings=None, effort="default", **more):
    beliefs, settings = beliefs_of(regrets, shares, **more), settings or Settings()
    policy = Policy({"regression": beliefs}, {"regression": {effort: settings}})
    candidates = candidates or [Candidate(name, 0.3) for name in regrets]
    return policy.advise("regression", FEATURES, candidates, effort)
