"""Whether a model is any good, for someone who knows no metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from metalearner.report import text
from toolbox.export.text import percent

BASELINE = "The baseline, which ignores the columns,"
REAL_LEAD = "The model's lead is more than chance could explain."
FAMILIAR = {
    "MAE": (
        "On new rows, expect predictions to be off by {} on average.",
        BASELINE + " is off by {}.",
    ),
    "accuracy": ("Expect the right answer for {} of new rows.", BASELINE + " gets {} right."),
    "accuracy by cell": (
        "On new rows, expect {} of the labels to be right.",
        BASELINE + " gets {} right.",
    ),
}
UNFAMILIAR = ("On new rows, expect {metric} to be {}.", BASELINE + " gets {}.")
PAIRS = ("Expect the right choice in {} of new pairs.", "Guessing gets {} right.")
FLAWLESS = "Every held-out answer was right, though new ones may not all be."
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


def spelling(metric: str) -> Callable[[float], str]:
    return percent if metric in ("accuracy", "accuracy by cell") else text.number


def _claims(model: Any) -> tuple[str, str]:
    """What to expect of the model and of the baseline, in the most familiar measure at hand."""
    score = model.expected_score_
    known = {**score.others, score.metric: (score.value, score.baseline)}
    name = next((name for name in FAMILIAR if name in known), score.metric)
    (value, baseline), (ours, trivial) = known[name], map(spelling(name), known[name])
    claim, comparison = PAIRS if model.task == "comparison" else FAMILIAR.get(name, UNFAMILIAR)
    comparison = comparison.format(trivial)
    if spelling(name) is percent and value == 1:
        claim = FLAWLESS
    if score.beats_baseline:
        shows = name == score.metric or (ours != trivial and (value < baseline) == (name == "MAE"))
        elsewhere = f"The model's lead is in {score.metric}, and does not show in this figure."
        comparison += f" {REAL_LEAD if shows else elsewhere}"
    return claim.format(ours, metric=name), comparison
