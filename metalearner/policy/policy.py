"""The settings that steer planning and weighing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from toolbox.arrays import Floats

Effort = Literal["instant", "default", "thorough"]


@dataclass(frozen=True)
class Policy:
    """Which learners to try first, how much work to spend, and how far to trust validation.

    A learner that the policy does not name is always given a trial.
    """

    order: tuple[str, ...]  # most useful first
    reserve: tuple[str, ...] = ()  # run only by effort="thorough", or when asked for
    base_seconds: float = 3.0
    seconds_per_million_rows: float = 100.0
    seconds_per_million_cells: float = 3.0
    thorough_factor: float = 6.0
    prior_rows: float = 12.0  # what the prior over weights is worth, in validated rows
    doubt: float = 0.4  # log prior lost per standard error by which a learner trails the best

    @classmethod
    def flat(cls) -> "Policy":
        """The policy that believes the same of every learner until it has seen it validated."""
        # The order is that of benchmarks/choose_order.py, but for two changes. The kernel model
        # waits for the two that do better on large tables, where the budget binds. The readable
        # learners add nothing to a blend, and run so that there is a rule to offer.
        return cls(
            order=(
                "network",
                "boosting",
                "kernel",
                "prototypes",
                "log_network",
                "radial_basis",
                "logistic",
                "ridge",
                "linear_rule",
                "cart",
                "lexicographic",
                "tallying",
                "fast_frugal_tree",
                "random_forest",
                "log_boosting",
                "splines",
                # The rest only compare.
                "take_the_best",
                "naive_bayes",
                "rank_kernel",
                "exemplar_pair",
                "network_pair",
                "recognition",
                "recognition_then_best",
            ),
            reserve=(
                "extra_trees",
                "log_kernel",
                "neighbours",
                "hdp",
                "rational",
                "scorecard",
                "elimination",
                "quickest",
                "mapping",
                "c45",
                "gaussian_process",
                "gcm",
                "prototype_model",
                "kernel_density",
                "mixture",
                "alcove",
                "sustain",
                "sbr",
                # The rest only compare.
                "franklin",
                "most_accurate_cue",
                "greedy_take_the_best",
                "linear_regression",
                "logistic_regression",
                "single_cue",
                "minimalist",
                "take_the_last",
                "nearest_pair",
                "cart_pair",
                "c45_pair",
            ),
        )

    def priors(self, names: Sequence[str]) -> Floats:
        """Each learner's expected weight before validation. They sum to 1."""
        return np.full(len(names), 1 / len(names))

    def budget(self, rows: float, features: float, effort: Effort) -> float:
        """Estimated seconds on one core that a table of this size may take."""
        per_million = self.seconds_per_million_rows + self.seconds_per_million_cells * features
        seconds = self.base_seconds + per_million * rows / 1e6
        return seconds * (self.thorough_factor if effort == "thorough" else 1)
