"""A fitted model in a screenful of text, or as data for scripts."""

from textwrap import indent
from typing import Any

from metalearner.report import rule_text, text
from metalearner.report.trust_text import importance_text

SHOWN = 5


def short_text(model: Any) -> str:
    """What `explain()` says, less the long leaderboard and the policy's reasons."""
    if getattr(model, "by_label_", None) is not None:
        return model.explain()
    blend = "" if model.strategy == "frugal" else text.trust_text(model)
    diagnostics = getattr(model, "diagnostics_", None)
    paragraphs = [
        f"Columns:\n{text.columns_text(model.encoder_.summary())}",
        _leaders_text(model),
        "\n".join(filter(None, [blend, text.threshold_text(model)])),
        rule_text.paragraph(model),
        text.knowledge_text(model),
        text.diagnostics_text(diagnostics, getattr(model, "positive_class_", None), "Expected"),
        text.score_text(model),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _leaders_text(model: Any) -> str:
    """The best few and the most trusted, and any that failed or ran out of time."""
    board = model.leaderboard_
    ran = board.index[board["status"] == "ok"]
    leaders = board.index.isin([*ran[:SHOWN], model.weights_.index[0]])
    troubled = board["status"].str.contains("^failed|time limit")
    lines = [text.leaderboard_text(board[leaders | troubled], model.expected_score_.metric)]
    if others := len(ran) - leaders.sum():
        lines.append(f"And {others} more; --details lists every learner.")
    return "\n".join(lines)


def full_text(model: Any) -> str:
    paragraphs = [model.explain()]
    if (
        model.rule_ is not None
        and (rule := indent(model.rule_.describe(), "  ")) not in paragraphs[0]
    ):
        paragraphs.append(f"The best simple rule ({model.simplicity_.rule}):\n{rule}")
    if (importance := _importance(model)) is not None:
        paragraphs.append(importance_text(importance))
    return "\n\n".join(paragraphs)


def _importance(model: Any) -> Any:
    known = getattr(model, "trust_", None) and model.trust_.background is not None
    return model.importance() if known else None


def as_data(model: Any, *, details: bool) -> dict[str, Any]:
    simplicity, labels = model.simplicity_, getattr(model, "labels_", None)
    rule = simplicity and {
        "learner": simplicity.rule,
        "is_the_model": simplicity.is_the_model,
        "text": model.rule_.describe(),
        **simplicity.table.to_dict("index")[simplicity.rule],
    }
    found = {
        "task": model.task,
        "classes": None if labels else getattr(model, "classes_", None),
        "labels": labels or None,
        "positive_class": getattr(model, "positive_class_", None),
        "threshold": getattr(model, "threshold_", None),
        "columns": model.encoder_.summary(),
        "expected_score": model.expected_score_,
        "diagnostics": getattr(model, "diagnostics_", None),
        "cautions": text.cautions(model),
        "rule": rule,
        "leaderboard": model.leaderboard_,
    }
    return found | ({"importance": _importance(model)} if details else {})
