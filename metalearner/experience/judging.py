"""The loss by which experience judges each task: log loss, RMSE, or the share of pairs wrong."""

import numpy as np

from metalearner.comparator import PairAccuracy
from metalearner.scoring import OWN_NAMES, Scoring
from toolbox.arrays import Floats
from toolbox.truth import Truth

SCORINGS = {
    "classification": Scoring(OWN_NAMES["log"], "log"),
    "regression": Scoring(OWN_NAMES["squared"], "squared"),
    "comparison": PairAccuracy("accuracy", "log", lower_is_better=False),
}


def validated_loss(task: str, truth: Truth, outputs: Floats) -> float:
    return SCORINGS[task].loss(truth, outputs) + (task == "comparison")


def loss_on(task: str, answers: Floats, outputs: Floats) -> float:
    rows = np.arange(len(answers))
    return validated_loss(task, Truth(rows, answers, np.ones(len(rows)), rows), outputs)
