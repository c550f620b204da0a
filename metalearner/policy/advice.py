"""What a policy says about one table: all that planning and weighing know of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from metalearner.policy.beliefs import SLIGHT
from toolbox.arrays import Floats

Effort = Literal["instant", "default", "thorough"]
REASONS, LEAST_PULL = 2, 0.1  # a measure is a reason if it cuts the expected regret by a tenth


@dataclass(frozen=True)
class Candidate:
    """A learner, as much as a policy may know of it."""

    name: str
    cost: float | None  # the registry's estimate of its seconds on one core
    objection: str | None = None
    requested: bool = False
    family: str = "custom"
    offers_rule: bool = False
    startup: float = 0.0  # seconds more for its first use in a process


@dataclass(frozen=True)
class Settings:
    """How to act on beliefs, at one level of effort. `tune_policy` searches these."""

    price: float = 0.02  # the fall in log loss that a whole allowance of time has to buy
    ceiling: float = 1.0  # the most allowances to spend
    caution: float = 3.0  # a learner worth this many times its price does not wait for evidence
    diversity: float = 0.5  # what a learner adds to a blend by predicting unlike the others
    upset: float = 0.0  # how far it may overturn the order, as a share of the learners' spread
    heed: float = 1.0  # how sharply validated losses revise the expected regrets
    sharpness: float = 1.0  # the power to which prior weights are raised
    favour: float = 0.0  # and the power of the expected regret by which they are divided
    prior_rows: float = 12.0  # what the prior over weights is worth, in a table of 100 rows
    fading: float = 0.0  # the power of the rows by which that worth falls
    doubt: float = 0.4  # log prior lost per standard error by which a learner trails the best
    conviction: float = 0.0  # in selecting one learner, the weight of its expected regret

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            may_be_zero = name not in ("ceiling", "prior_rows")
            if not isinstance(value, int | float) or not (
                0 < value < 1e9 or (may_be_zero and value == 0)
            ):
                raise ValueError(f"the setting {name} must be a positive number, not {value!r}")


@dataclass(frozen=True)
class Expectation:
    """What is believed of a learner on this table, before it has run."""

    regrets: Floats  # one for each scenario
    log_share: float  # of a blend of all the learners, but for a constant
    style: Floats
    pulls: Mapping[str, float]  # by measure: the log of how far it cuts the expected regret

    @cached_property
    def regret(self) -> float:
        return float(self.regrets.mean())


@dataclass(frozen=True)
class Advice:
    """Candidates with their costs corrected, and what is expected of those that are known."""

    candidates: Sequence[Candidate] = ()
    expected: Mapping[str, Expectation] = field(default_factory=dict)
    settings: Settings = Settings()
    allowance: float = np.inf  # the seconds that a table of this size is worth
    single: bool = False  # only one learner is to run
    profile: Mapping[str, float] = field(default_factory=dict)  # the measures, in standard units
    beyond: bool = False  # the table is longer than any in experience, so regrets may be far out

    def reasons(self, names: Iterable[str]) -> dict[str, dict[str, str]]:
        """By learner: the measures that speak most for it, and whether each is high or low."""

        def strongest(pulls: Mapping[str, float]) -> dict[str, str]:
            ranked = sorted(pulls, key=pulls.__getitem__, reverse=True)[:REASONS]
            strong = [measure for measure in ranked if pulls[measure] >= LEAST_PULL]
            return {measure: "high" if self.profile[measure] > 0 else "low" for measure in strong}

        # A selector, or a policy that reads no measure, has none to give.
        known = [name for name in names if name in self.expected and self.profile]
        return {name: strongest(self.expected[name].pulls) for name in known}

    def priors(self, names: Sequence[str]) -> Floats:
        """Each learner's expected weight in a blend of these. An unknown one has an even share."""
        known = np.array([name in self.expected for name in names])
        priors = np.full(len(names), 1 / len(names))
        if known.any():
            some = [self.expected[name] for name in names if name in self.expected]
            logs = self.settings.sharpness * np.array([one.log_share for one in some])
            logs -= self.settings.favour * np.log([one.regret + SLIGHT for one in some])
            odds = np.exp(np.maximum(logs - logs.max(), -30))
            priors[known] = known.mean() * odds / odds.sum()
        return priors

    def regrets(self, names: Sequence[str]) -> Floats:
        """Each learner's expected regret. An unknown one is taken to equal the best known."""
        found = np.array([self.expected[n].regret if n in self.expected else np.inf for n in names])
        return np.where(np.isinf(found), np.nan_to_num(found.min(), posinf=0), found)
