"""Whether a model is any good, for someone who knows no metric."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from metalearner.report import text

BASELINE = "The baseline, which ignores the columns,"
MEANINGS = {
    "log loss": "how far the probabilities are from what happened",
    "mean log loss": "how far the probabilities are from what happened",
    "RMSE": "the size of the errors, with large ones counting extra",
    "MAE": "the average size of an error",
    "accuracy": "the share of right answers",
    "balanced_accuracy": "the share of right answers, with every class counting equally",
    "roc_auc": "how often a row of a class is ranked above a row of another",
    "r2": "the share of the variation that is predicted",
}


@dataclass(frozen=True)
class Verdict:
    tone: Literal["good", "doubtful", "poor"]
    headline: str
    comparison: str
    cautions: list[str]


def verdict_of(model: Any) -> Verdict:
    headline, comparison = _claims(model)
    cautions = text.cautions(model)
    if not model.expected_score_.beats_baseline:
        return Verdict("poor", cautions[0], f"{headline} {comparison}", cautions[1:])
    return Verdict("doubtful" if cautions else "good", headline, comparison, cautions)


def percent(value: float) -> str:
    """Whole, except near the ends: only what never fails is 100%.

    >>> [percent(value) for value in (0.916, 0.9962, 0.99999, 1.0)]
    ['92%', '99.6%', '99.9%', '100%']
    """
    if math.isnan(value):
        return "unknown"
    if 0.99 < round(value, 12) < 1:
        return f"{min(value, 0.999):.1%}"
    return text.share(value)


def _claims(model: Any) -> tuple[str, str]:
    """What to expect of the model and of the baseline, in the most familiar measure at hand."""
    score = model.expected_score_
    known = {**score.others, score.metric: (score.value, score.baseline)}
    if "MAE" in known:
        ours, trivial = map(text.number, known["MAE"])
        return (
            f"On new rows, expect predictions to be off by {ours} on average.",
            f"{BASELINE} is off by {trivial}.",
        )
    if not (name := next((n for n in ("accuracy", "accuracy by cell") if n in known), None)):
        ours, trivial = map(text.number, known[score.metric])
        return f"On new rows, expect a {score.metric} of {ours}.", f"{BASELINE} gets {trivial}."
    ours, trivial = map(percent, known[name])
    if model.task == "comparison":
        return f"Expect the right choice in {ours} of new pairs.", f"Guessing gets {trivial}."
    what = "new rows" if name == "accuracy" else "the labels of new rows"
    comparison = f"{BASELINE} gets {trivial} right."
    if score.beats_baseline and known[name][0] < known[name][1] + 0.01:
        comparison += f" The model's lead is in {score.metric}, not in the share of right answers."
    return f"Expect the right answer for {ours} of {what}.", comparison
