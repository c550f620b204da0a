"""The simple rule and its price, in plain text."""

import math
from textwrap import indent
from typing import Any

from metalearner.frugal_model import Simplicity
from metalearner.report import text


def price_text(model: Any) -> str:
    """What the rule gives up against the blend, and how sure that is."""
    simplicity: Simplicity = model.simplicity_
    row, metric = simplicity.table.loc[simplicity.rule], model.expected_score_.metric
    other = "the selected learner" if model.strategy == "select" else "the full blend"
    price = f"a price of {text.number(row['price'])}"
    if simplicity.blend_loss > 0:
        loss = "loss" if model.expected_score_.lower_is_better else "shortfall from a perfect score"
        share = row["price"] / simplicity.blend_loss
        price += f", or {abs(share):.1%} {'more' if share >= 0 else 'less'} {loss}"
    if math.isfinite(row["low"]):
        price += (
            f" (95% interval of the price: {text.number(row['low'])} to {text.number(row['high'])})"
        )
    return (
        f"On held-out rows its {metric} is {text.number(row['score'])}, against "
        f"{text.number(simplicity.blend_score)} for {other}:\n{price}."
    )


def verdict_text(model: Any) -> str:
    """Whether the rule is as good as was asked."""
    simplicity: Simplicity = model.simplicity_
    row, size = simplicity.table.loc[simplicity.rule], _size_text(model)
    rule, allowed = (
        f"{simplicity.rule}, {size}",
        f"the tolerance of {100 * simplicity.tolerance:g}%",
    )
    if simplicity.is_the_model and row["close"]:
        return f"The model is the simplest rule within {allowed} of the full blend ({rule})."
    if simplicity.is_the_model:
        return (
            f"No simple rule is within {allowed} of the full blend. The model is the best ({rule})."
        )
    if row["close"]:
        return f"A simple rule is nearly as good as this model, or better ({rule})."
    return f"The best simple rule ({rule}) falls short of this model; rule_.describe() prints it."


def paragraph(model: Any) -> str:
    """A frugal model's rule, or any other model's if it is nearly as good."""
    if (simplicity := model.simplicity_) is None:
        return ""
    if not (simplicity.is_the_model or model.expected_score_.beats_baseline):
        return ""
    row = simplicity.table.loc[simplicity.rule]
    shown = simplicity.is_the_model or row["close"]
    lines = [verdict_text(model), *[indent(model.rule_.describe(), "  ")] * bool(shown)]
    lines.append(price_text(model))
    if row["close"] and not row["high"] <= simplicity.tolerance * abs(simplicity.blend_loss):
        lines.append("These rows cannot rule out a price above the tolerance.")
    return "\n".join(lines)


def _size_text(model: Any) -> str:
    size = model.simplicity_.table["conditions"][model.simplicity_.rule]
    if model.task == "comparison":
        return f"{size:g} cue{'s' * bool(size != 1)} looked up for a pair"
    return f"{size:g} condition{'s' * bool(size != 1)}"
