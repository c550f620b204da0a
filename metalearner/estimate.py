"""How well the model should do on new rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import stdtrit

from metalearner.decision import threshold_of
from metalearner.evidence import Evidence
from metalearner.policy import Advice, Blend, Goal, weigh
from metalearner.policy.stacking import pool
from metalearner.ruled import rules_of
from metalearner.scoring import Scoring, standard_error
from toolbox.arrays import Floats, Integers, weighted_quantile
from toolbox.losses import decide
from toolbox.problem import Problem
from toolbox.rules.overruled import decide_allowed
from toolbox.truth import Truth

# Folds share training rows, so their errors vary less than fresh ones would. This much wider,
# the interval holds the true loss 95 times in 100 (benchmarks/interval_coverage.py).
WIDENING = 1.3
FEW_ROWS = 30
FEW = 10


@dataclass(frozen=True)
class ExpectedScore:
    """The score to expect on new rows, with its natural sign, and its 95% interval.

    `baseline` is the score of the best constant prediction, and `beats_baseline` says whether
    the lead over it is more than chance would give. `others` maps more metrics to their value
    and their baseline. `weakness` says when there were too few rows to be sure.
    """

    metric: str
    value: float
    low: float
    high: float
    baseline: float
    lower_is_better: bool
    beats_baseline: bool
    weakness: str | None
    others: dict[str, tuple[float, float]]

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True)
class HeldOut:
    """What the model would have said of each validated row, had it not seen it."""

    outputs: Floats
    decisions: Integers
    thresholds: Floats  # for the second of two classes
    goal: Goal
    costs: Floats | None = None  # that give the final model a minimum sensitivity

    def on(self, truth: Truth) -> tuple[Truth, Floats, Integers]:
        """As `Scoring` takes it."""
        return truth, self.outputs, self.decisions


def rehearse(
    problem: Problem, advice: Advice, evidence: Evidence, goal: Goal, final: Blend
) -> HeldOut:
    """Each row is predicted by a blend that was weighed on rows its fold may see."""
    weigh_on, rules = _weigher(advice, goal, final), rules_of(problem)
    outputs = np.empty_like(evidence.predictions[0])
    decisions, thresholds = np.zeros(len(outputs), dtype=int), np.full(len(outputs), 0.5)
    for one in problem.folds.rehearsals:
        pupils = evidence.take(one.pupils)
        if one.self_taught:
            predicted, costs = _self_taught(weigh_on, pupils)
        else:
            blend = weigh_on(evidence.take(one.teachers))
            predicted, costs = blend.outputs(pupils.predictions), blend.costs
        if rules and rules.hard:
            predicted = rules.restrict(problem.table.raw.take(pupils.truth.rows), predicted)
        outputs[one.pupils] = predicted
        decisions[one.pupils] = (decide_allowed if rules else decide)(predicted, costs)
        if outputs.shape[1] == 2:
            thresholds[one.pupils] = threshold_of(costs, positive=1)
    return HeldOut(outputs, decisions, thresholds, goal)


def _self_taught(
    weigh_on: Callable[[Evidence], Blend], evidence: Evidence
) -> tuple[Floats, Floats | None]:
    """A fold with none before it weighs each half of itself on the other.

    It goes uncalibrated, or it would learn its own level.
    """
    outputs, costs = evidence.predictions.mean(axis=0), None
    halves = replace(evidence.truth, n_blocks=2).blocks
    for half in halves if len(halves) == 2 else []:
        blend = weigh_on(evidence.take(~half))
        outputs[half], costs = pool(evidence.predictions[:, half], blend.weights), blend.costs
    return outputs, costs


def _weigher(advice: Advice, goal: Goal, final: Blend) -> Callable[[Evidence], Blend]:
    """In a hurry only the weights are rehearsed, which takes no call of the user's scorer."""
    if not goal.hurried:
        return lambda evidence: weigh(advice, evidence, goal)
    smooth = replace(goal, scoring=Scoring("", goal.scoring.surrogate))
    return lambda evidence: replace(final, weights=weigh(advice, evidence, smooth).weights)


def best_constant(problem: Problem, scoring: Scoring, rows: Any = slice(None)) -> Floats:
    if scoring.surrogate != "absolute":
        return problem.mean_target(rows)
    return np.array([weighted_quantile(problem.target[rows, 0], problem.weights[rows], 0.5)])


def constant_predictions(problem: Problem, scoring: Scoring) -> Floats:
    """For every validated row, the best prediction that ignores the columns."""
    folds, constant = problem.folds, partial(best_constant, problem, scoring)
    if not folds.ordered:
        return np.tile(constant(slice(None)), (len(folds.validated), 1))
    # Under time order the overall mean would know the future.
    return folds.pool([np.tile(constant(train), (len(test), 1)) for train, test in folds.splits])


def expected_score(problem: Problem, truth: Truth, goal: Goal, held_out: HeldOut) -> ExpectedScore:
    constant = constant_predictions(problem, goal.scoring)
    return score_against(problem, truth, goal, (held_out.outputs, held_out.decisions), constant)


def score_against(
    problem: Problem,
    truth: Truth,
    goal: Goal,
    model: tuple[Floats, Integers],
    constant: Floats,
    widening: float = WIDENING,
) -> ExpectedScore:
    """Score the model's outputs and decisions, with the `constant` predictions as baseline."""
    trivial = constant, _constant_decisions(truth, constant, goal)
    weakness, others = _weakness(problem, truth), _familiar_scores(truth, model, constant, goal)
    return with_interval(
        goal.scoring, truth, model, trivial, _smaller_side(truth), weakness, others, widening
    )


def with_interval(
    scoring: Scoring,
    truth: Truth,
    model: tuple[Floats, Integers],
    trivial: tuple[Floats, Integers],
    smaller_side: float,
    weakness: str | None,
    others: dict[str, tuple[float, float]],
    widening: float = WIDENING,
) -> ExpectedScore:
    """Score the outputs and decisions of the model, and those of the baseline."""
    loss, baseline = scoring.loss(truth, *model), scoring.loss(truth, *trivial)
    jackknifed = scoring.jackknife(truth, *model)
    gaps = scoring.jackknife(truth, *trivial) - jackknifed
    # A handful of rows can all come out right by luck, and then show no variation at all. So
    # allow for one more, among the rarer classes, that goes as the baseline does.
    luck = (baseline - loss) / smaller_side
    freedom = max(1, len(truth.blocks) - 1)
    margin = widening * stdtrit(freedom, 0.975) * np.hypot(standard_error(jackknifed), luck)
    perfect = scoring.loss(truth, truth.target)
    ends = (
        scoring.natural(np.fmax(loss - margin, min(perfect, loss))),
        scoring.natural(loss + margin),
    )
    doubt = stdtrit(freedom, 0.975) * np.hypot(standard_error(gaps), luck)
    return ExpectedScore(
        metric=scoring.name,
        value=scoring.natural(loss),
        low=float(np.min(ends)),
        high=float(np.max(ends)),
        baseline=scoring.natural(baseline),
        lower_is_better=scoring.lower_is_better,
        beats_baseline=bool(baseline - loss > doubt),
        weakness=weakness,
        others=others,
    )


def _weakness(problem: Problem, truth: Truth) -> str | None:
    if problem.task == "comparison":
        objects = round(truth.weights.sum())
        return f"it rests on only {objects} independent objects" if objects < FEW_ROWS else None
    classes = problem.classes
    if classes is not None and (counts := truth.target.sum(axis=0)).min() < FEW:
        rarest = classes.tolist()[counts.argmin()]
        return f"class {rarest!r} has only {counts.min():.0f} of the validated rows"
    if (n_groups := len(np.unique(truth.groups))) < min(FEW, len(truth)):
        return f"only {n_groups} groups were validated"
    if (effective := round(truth.weights.sum())) < min(FEW_ROWS, len(truth)):
        return f"given their groups and weights, the rows count as only {effective}"
    return f"only {len(truth)} rows were validated" if len(truth) < FEW_ROWS else None


def _smaller_side(truth: Truth) -> float:
    """The rows outside the commonest class, or all rows for a quantity."""
    rows = len(truth) - (truth.target.sum(axis=0).max() if truth.target.shape[1] > 1 else 0)
    return float(max(1, min(rows, truth.weights.sum())))


def _constant_decisions(truth: Truth, constant: Floats, goal: Goal) -> Integers:
    if not goal.scoring.judges_decisions:
        return decide(constant, goal.costs)
    # Always answering the commonest class suits accuracy; always the rarest suits recall or F1.
    order = np.argsort(constant[0])
    options = [np.full(len(truth), order[end]) for end in (-1, 0)]
    return min(options, key=lambda option: goal.scoring.loss(truth, constant, option))


def _familiar_scores(
    truth: Truth, model: tuple[Floats, Integers], constant: Floats, goal: Goal
) -> dict[str, tuple[float, float]]:
    def means(*per_row: Floats) -> tuple[float, float]:
        ours, trivial = (float(np.average(values, weights=truth.weights)) for values in per_row)
        return ours, trivial

    (outputs, decisions), codes = model, truth.strata
    if goal.scoring.surrogate != "log":
        scores = {"MAE": means(*(np.abs(codes - one[:, 0]) for one in (outputs, constant)))}
    else:
        scores = {"accuracy": means(decisions == codes, constant.argmax(axis=1) == codes)}
    if (costs := goal.costs) is not None:
        scores["mean cost"] = means(costs[codes, decisions], costs[codes, decide(constant, costs)])
    return {name: pair for name, pair in scores.items() if name != goal.scoring.name}
