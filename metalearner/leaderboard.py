"""The table of how each learner fared."""

import numpy as np
import pandas as pd

from metalearner.evidence import Evidence
from metalearner.policy import Advice, Blend, Goal
from metalearner.policy.weigh import decisions_of, learner_losses
from metalearner.scoring import standard_error
from metalearner.trials import Trial
from toolbox.arrays import Floats


def leaderboard(
    trials: list[Trial], evidence: Evidence, blend: Blend, advice: Advice, goal: Goal
) -> pd.DataFrame:
    """A row per learner, best first, with those that did not run last.

    `score` is the metric with its natural sign. `loss` is how far it falls short of a perfect
    score, so for an error metric the two are equal.
    """
    truth, scoring = evidence.truth, goal.scoring
    losses = learner_losses(evidence, scoring, blend.costs)
    perfect = np.nan_to_num(scoring.loss(truth, truth.target))
    names = pd.Index([trial.name for trial in trials], name="learner")

    def error_of(outputs: Floats) -> float:
        if goal.hurried:
            return np.nan
        return standard_error(scoring.jackknife(truth, outputs, decisions_of(outputs, blend.costs)))

    def validated(values: object) -> pd.Series:
        return pd.Series(values, list(evidence.names), dtype=float).reindex(names)

    board = pd.DataFrame(
        {
            "family": [trial.family for trial in trials],
            "prior": advice.priors(list(names)),
            "loss": validated(losses - perfect),
            "standard_error": validated([error_of(one) for one in evidence.predictions]),
            "score": validated([scoring.natural(loss) for loss in losses]),
            "weight": validated(blend.weights).fillna(0.0),
            "seconds": [trial.seconds for trial in trials],
            "status": [trial.status for trial in trials],
        },
        names,
    )
    return board.sort_values(["loss", "weight"], ascending=[True, False], kind="stable")
