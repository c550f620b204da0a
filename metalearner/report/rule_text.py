"""The simple rule and its price, in plain text."""

import math
from textwrap import indent
from typing import Any

from metalearner.frugal_model import Simplicity
from metalearner.report import text


def rival(model: Any) -> str:
    """What the rules are measured against."""
    return "the selected learner" if model.strategy == "select" else "the full blend"


def price_text(model: Any) -> str:
    """What the rule gives up against the blend, and how sure that is."""
    simplicity: Simplicity = model.simplicity_
    row, score = simplicity.table.loc[simplicity.rule], model.expected_score_
    price = _gap(row["price"])
    if score.lower_is_better and simplicity.blend_loss > 0 and row["price"]:
        price = f"{_ratio(row['loss'] / simplicity.blend_loss)}, or {price}"
    if math.isfinite(row["low"]) and row["low"] < row["high"]:
        price += f" (95% interval: {_gap(row['low'])} to {_gap(row['high'])})"
    lines = [
        f"On held-out rows the rule's {score.metric} is {text.number(row['score'])}, against "
        f"{text.number(simplicity.blend_score)} for {rival(model)}.",
        f"That is {price}.",
    ]
    if simplicity.blend_specificity is not None:
        lines.append(
            f"At the minimum sensitivity its specificity is {text.share(row['specificity'])}, "
            f"against {text.share(simplicity.blend_specificity)}."
        )
    if row["close"] and not row["high"] <= simplicity.tolerance * abs(simplicity.blend_loss):
        lines.append("With these rows, it may yet be worse than the tolerance allows.")
    return "\n".join(lines)


def _gap(price: float) -> str:
    if price == 0:
        return "no worse"
    return f"{text.number(abs(price))} {'worse' if price > 0 else 'better'}"


def _ratio(ratio: float) -> str:
    if ratio >= 2:
        return f"{ratio:,.{int(ratio < 10)}f} times as high"
    return f"{abs(ratio - 1):.1%} {'higher' if ratio > 1 else 'lower'}"


def verdict_text(model: Any) -> str:
    """Whether the rule is as good as was asked."""
    simplicity: Simplicity = model.simplicity_
    close = simplicity.table["close"][simplicity.rule]
    rule = f"{simplicity.rule}, {size_text(model, simplicity.rule)}"
    allowed = f"the tolerance of {100 * simplicity.tolerance:g}%"
    if simplicity.is_the_model and close:
        return f"The model is the simplest rule within {allowed} of the full blend ({rule})."
    if simplicity.is_the_model:
        return (
            f"No simple rule is within {allowed} of the full blend.\n"
            f"The model is the rule that came closest ({rule})."
        )
    if close:
        return f"A simple rule is nearly as good as this model, or better ({rule})."
    return f"The best simple rule ({rule}) falls short of this model."


def worth_telling(model: Any) -> bool:
    """Beside a model that has learned nothing, any rule would look good."""
    simplicity = model.simplicity_
    return bool(simplicity and (simplicity.is_the_model or model.expected_score_.beats_baseline))


def paragraph(model: Any) -> str:
    """A frugal model's rule, or any other model's if it is nearly as good."""
    if not worth_telling(model):
        return ""
    simplicity: Simplicity = model.simplicity_
    shown = simplicity.is_the_model or simplicity.table["close"][simplicity.rule]
    rule = [indent(model.rule_.describe(), "  ")] if shown else []
    return "\n".join([verdict_text(model), *rule, price_text(model)])


def size_text(model: Any, rule: str) -> str:
    size = model.simplicity_.table["conditions"][rule]
    if model.task == "comparison":
        return f"{size:g} cue{'s' * bool(size != 1)} per pair"
    return text.counted(int(size), "condition")
