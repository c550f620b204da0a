"""Deciding whom to trust, from the prior and the evidence."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from metalearner.decision import costs_for_scorer
from metalearner.evidence import Evidence
from metalearner.policy.advice import Advice
from metalearner.policy.stacking import pool, stack
from metalearner.scoring import Scoring, standard_error
from toolbox.arrays import Floats, Integers, softmax
from toolbox.calibration import LineCalibration, ProbabilityCalibration
from toolbox.losses import decide
from toolbox.truth import Truth

Strategy = Literal["combine", "select", "frugal"]
SMALLEST_WEIGHT = 0.03  # below this a learner is not worth its prediction time
CALIBRATION_STIFFNESS = 20.0
CLIMB_MARGIN = 0.25  # standard errors that a step towards the user's scorer must gain
CLIMB_STEPS = (0.5, 0.5, 1)  # shares of the way to a single learner
CLEARLY_BEATEN = 4.0  # standard errors, past which no experience has a learner selected
MAX_ROWS = 30_000  # a dozen weights are settled long before this


@dataclass(frozen=True)
class Goal:
    """What the user asked for. `costs` is [true class, predicted class]."""

    scoring: Scoring
    strategy: Strategy = "combine"
    costs: Floats | None = None
    hurried: bool = False  # the time limit leaves room for only the essential calls of a scorer


@dataclass(frozen=True)
class Blend:
    """How the learners' predictions become the model's."""

    weights: Floats
    calibration: Callable[[Floats], Floats]
    costs: Floats | None

    def outputs(self, predictions: Floats) -> Floats:
        """Blend (learners, rows, outputs)."""
        return self.calibration(pool(predictions, self.weights))


def decisions_of(outputs: Floats, costs: Floats | None) -> Integers | None:
    return None if costs is None else decide(outputs, costs)


def weigh(advice: Advice, evidence: Evidence, goal: Goal) -> Blend:
    """The blend that the prior and the evidence support."""
    if len(evidence.truth) > MAX_ROWS:
        evidence = evidence.take(
            np.random.default_rng(0).permutation(len(evidence.truth))[:MAX_ROWS]
        )
    scoring = goal.scoring
    smooth = Scoring("", scoring.surrogate)
    if goal.strategy == "select":
        best = _selected(advice, evidence, goal, smooth)
        return _calibrated(evidence, np.eye(len(evidence.names))[best], goal)
    weights = _stacked(advice, evidence, smooth)
    blend = _calibrated(evidence, weights, goal)
    if not scoring.follows_surrogate and len(weights) > 1 and not goal.hurried:
        return _calibrated(evidence, _climbed(evidence, blend, scoring), goal)
    return blend


def learner_losses(evidence: Evidence, scoring: Scoring, costs: Floats | None) -> Floats:
    return np.array(
        [
            scoring.loss(evidence.truth, one, decisions_of(one, costs))
            for one in evidence.predictions
        ]
    )


def _selected(advice: Advice, evidence: Evidence, goal: Goal, smooth: Scoring) -> int:
    """The learner with the lowest validated loss, once its expected regret is counted.

    That regret is in the default loss, so it has no say where the user scores by another.
    """
    scoring, losses = goal.scoring, learner_losses(evidence, smooth, None)
    if not scoring.follows_surrogate:
        # Each is scored on the decisions that the blend's costs would make of it.
        costs = _calibrated(evidence, _stacked(advice, evidence, smooth), goal).costs
        # Accuracy and its like often tie; the smooth loss then decides.
        return int(np.lexsort([losses, learner_losses(evidence, scoring, costs)])[0])
    # The noise in a relative loss falls with the rows, and so does the prior's say.
    say = advice.settings.conviction / evidence.truth.weights.sum()
    demerits = np.log(losses + np.finfo(float).tiny) + say * advice.regrets(evidence.names)
    beaten = _trailing(evidence, smooth) > CLEARLY_BEATEN
    return int(np.lexsort([losses, demerits, beaten])[0])


def _trailing(evidence: Evidence, smooth: Scoring) -> Floats:
    """By how many standard errors each learner's loss exceeds the best one's."""
    losses = learner_losses(evidence, smooth, None)
    jackknifed = np.array([smooth.jackknife(evidence.truth, one) for one in evidence.predictions])
    gap_errors = np.array([standard_error(row) for row in jackknifed - jackknifed[losses.argmin()]])
    gaps = losses - losses.min()
    return np.divide(gaps, gap_errors, out=np.zeros_like(gaps), where=gap_errors > 0)


def _stacked(advice: Advice, evidence: Evidence, smooth: Scoring) -> Floats:
    truth, settings, trailing = evidence.truth, advice.settings, _trailing(evidence, smooth)
    # Without the doubt, each hopeless learner would keep its share of the prior in the blend.
    belief = softmax(np.log(advice.priors(evidence.names)) - settings.doubt * trailing)
    prior = settings.prior_rows * (100 / max(truth.weights.sum(), 1)) ** settings.fading * belief
    weights = stack(evidence.predictions, truth.target, truth.weights, prior, smooth.surrogate)
    return _trimmed(weights)


def _trimmed(weights: Floats) -> Floats:
    weights = np.where(weights >= min(SMALLEST_WEIGHT, weights.max()), weights, 0)
    return weights / weights.sum()


def _calibrated(evidence: Evidence, weights: Floats, goal: Goal) -> Blend:
    truth, scoring = evidence.truth, goal.scoring
    pooled = pool(evidence.predictions, weights)
    if scoring.surrogate != "log":
        if scoring.follows_surrogate:
            line = LineCalibration.fit(pooled, truth, scoring.surrogate, CALIBRATION_STIFFNESS)
        else:  # a least-squares line can ruin a relative error
            line = LineCalibration(_best_shift(pooled, truth, scoring), floor=truth.floor)
        return Blend(weights, line, None)
    calibration = ProbabilityCalibration.fit(pooled, truth, CALIBRATION_STIFFNESS)
    if goal.costs is None and scoring.judges_decisions:
        return Blend(weights, calibration, costs_for_scorer(scoring, truth, calibration(pooled)))
    return Blend(weights, calibration, goal.costs)


def _best_shift(pooled: Floats, truth: Truth, scoring: Scoring) -> float:
    """A lopsided scorer, such as a quantile's, wants predictions above or below the mean."""
    residuals = truth.target - pooled
    if truth.ordered:  # their mean is drift
        residuals = residuals - residuals.mean()
    levels = [0.02, 0.05, *np.arange(0.1, 0.95, 0.1), 0.95, 0.98]
    shifts = np.append(0, np.quantile(residuals, levels))
    centred = truth.target - residuals
    losses = [scoring.loss(truth, np.maximum(centred + shift, truth.floor)) for shift in shifts]
    return float(shifts[np.argmin(np.nan_to_num(losses, nan=np.inf))])


def _climbed(evidence: Evidence, blend: Blend, scoring: Scoring) -> Floats:
    """Shift weight towards single learners while the user's scorer gains more than noise would."""

    def judged(weights: Floats) -> tuple[Truth, Floats, Integers | None]:
        outputs = replace(blend, weights=weights).outputs(evidence.predictions)
        return evidence.truth, outputs, decisions_of(outputs, blend.costs)

    weights = blend.weights
    loss = np.nan_to_num(scoring.loss(*judged(weights)), nan=np.inf)
    margin = CLIMB_MARGIN * np.nan_to_num(standard_error(scoring.jackknife(*judged(weights))))
    for step in CLIMB_STEPS:
        moves = (1 - step) * weights + step * np.eye(len(weights))
        losses = np.nan_to_num([scoring.loss(*judged(move)) for move in moves], nan=np.inf)
        # Giving up the blend altogether has to be clearly right.
        if losses.min() < loss - margin * (4 if step == 1 else 1):
            weights, loss = moves[losses.argmin()], losses.min()
    return _trimmed(weights)
