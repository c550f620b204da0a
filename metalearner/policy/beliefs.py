"""What experience has taught about each learner, as linear functions of a few meta-features.

A learner's *regret* on a table is the logarithm of its loss over the best learner's, so 0.05 is
about 5% worse. Regrets are taken to be log-normal, and to move together by a few common factors.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toolbox.arrays import Floats

# Regrets below the first are all as good as none, and those above the second all hopeless.
SLIGHT, HOPELESS = 0.01, 1.0
LOSS_FLOOR = 0.01  # of the baseline's loss; without it, nearly perfect fits differ by huge ratios
N_SCENARIOS = 512
LINES = ("regret", "prior", "cost")


def standing(loss: Floats | float, baseline: Floats | float) -> Floats:
    """The scale on which losses are compared: differences of it are regrets."""
    return np.log(loss + LOSS_FLOOR * baseline + np.finfo(float).tiny)


def compress(values: Floats) -> Floats:
    """Counts become logarithms, and shares stay nearly as they are."""
    return np.sign(values) * np.log1p(np.abs(values))


def terms(standard: Floats) -> Floats:
    """One, each measure, and each measure times the first, along the last axis.

    The first is the number of rows: what a table's structure is worth depends on having the rows
    to learn it.
    """
    ones = np.ones((*standard.shape[:-1], 1))
    return np.concatenate([ones, standard, standard * standard[..., :1]], axis=-1)


@dataclass(frozen=True, eq=False, repr=False)
class Beliefs:
    """Arrays with a row per learner. Each of `LINES` has a weight for each of the `terms`."""

    measures: tuple[str, ...]
    scales: Floats  # for each compressed measure: centre, spread, and the least and most seen
    learners: tuple[str, ...]
    families: tuple[str, ...]
    regret: Floats  # gives the mean of log(regret + SLIGHT)
    prior: Floats  # gives the log of the share in a blend of all, but for a constant
    cost: Floats  # gives the log of the true over the registry's estimated seconds
    factors: Floats  # how the log regret follows each common factor
    own_spread: Floats  # and how far it varies by itself
    style: Floats  # the dot product of two rows is how alike the learners' predictions are

    def inputs(self, features: Mapping[str, float]) -> Floats:
        """The `terms` of the measures in standard units, held within experience."""
        centre, spread, least, most = self.scales.T
        values = compress(np.array([features[name] for name in self.measures], dtype=float))
        return terms((np.clip(values, least, most) - centre) / spread)

    @property
    def most_rows(self) -> float:
        """The edge of experience; without the measure there is none."""
        if "rows" not in self.measures:
            return np.inf
        most = self.scales[self.measures.index("rows"), -1]
        return float(np.rint(np.expm1(np.clip(most, 1, 30))))

    @cached_property
    def surprises(self) -> Floats:
        """(learners, scenarios) of log regret about its mean. The same for every table."""
        # The legacy generator's stream is frozen, so a policy plans alike under every NumPy.
        normal = np.random.RandomState(0).standard_normal
        common = normal((self.factors.shape[1], N_SCENARIOS // 2))
        own = normal((len(self.learners), N_SCENARIOS // 2))
        half = self.factors @ common + self.own_spread[:, None] * own
        return np.hstack([half, -half])

    def scenarios(self, inputs: Floats) -> Floats:
        """(learners, scenarios): ways in which the regrets may turn out."""
        logs = (self.regret @ inputs)[:, None] + self.surprises
        return np.exp(np.minimum(logs, np.log(HOPELESS + SLIGHT))) - SLIGHT

    def __repr__(self) -> str:
        return f"<Beliefs about {len(self.learners)} learners, from {len(self.measures)} measures>"
