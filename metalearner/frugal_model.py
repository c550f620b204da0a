"""What a fitted model keeps of its simple rules, and how it hands one over."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from metalearner.policy import Blend
from metalearner.policy.stacking import pool
from toolbox.arrays import Floats
from toolbox.calibration import LineCalibration
from toolbox.export import SimpleRule
from toolbox.link import Link
from toolbox.rules.overruled import Overruled
from toolbox.scaling import TargetScale


@dataclass(frozen=True)
class Simplicity:
    """Accuracy against simplicity.

    `table` has a row for each rule, shortest first: its `conditions`; its held-out `score`, and
    its `loss`, the distance from a perfect score; the `price`, by which that exceeds `blend_loss`,
    with the 95% interval from `low` to `high`; and whether it is `close`, within the tolerance.
    With a minimum sensitivity it also has each rule's `specificity`.
    """

    table: pd.DataFrame
    rule: str  # the row of `rule_`
    is_the_model: bool
    blend_score: float
    blend_loss: float
    tolerance: float
    blend_specificity: float | None = None


@dataclass(frozen=True)
class Alone(Blend):
    """One learner, whose link already ends in `calibration`."""

    def outputs(self, predictions: Floats) -> Floats:
        return predictions[self.weights.argmax()]


@dataclass(frozen=True)
class Recalibrated:
    link: Link
    calibration: Link

    def __call__(self, rough: Floats) -> Floats:
        return self.calibration(pool(self.link(rough)[None], np.ones(1)))


def finished(link: Link, calibration: Link) -> Link:
    """The link followed by the calibration, which for values only shifts them."""
    if not (isinstance(link, TargetScale) and isinstance(calibration, LineCalibration)):
        return Recalibrated(link, calibration)
    if not (shift := calibration.intercept):
        return link
    return replace(link, mean=link.mean + shift, floor=max(link.floor + shift, calibration.floor))


def simple_rule_of(model: Any) -> SimpleRule:
    """`model.rule_` in the form that exports take. A frugal model's follows its `threshold_`."""
    check_is_fitted(model, "blend_")
    if getattr(model, "by_label_", None) is not None:
        raise ValueError("Each label has a rule of its own. Export one from by_label_[label].")
    if model.rule_ is None:
        raise ValueError("No simple rule was fitted. Fit with strategy='frugal'.")
    ruled = isinstance(model.rule_, Overruled)
    rule: SimpleRule = (model.rule_.learner if ruled else model.rule_).simple_rule()
    if model.simplicity_.is_the_model and rule.classes:
        rule = rule.decided_by(model._decide)
    return model.rule_.obeyed_by(rule) if ruled else rule
