"""A fitted adaptive estimator, in plain text."""

import math
from textwrap import indent
from typing import Any

import pandas as pd

from metalearner.estimate import ExpectedScore
from metalearner.report import rule_text
from metalearner.report.policy_text import environment_text
from metalearner.trust.rates import Diagnostics, Rate
from toolbox.conditions import printable
from toolbox.export.text import percent

LISTED = 8


def number(value: float) -> str:
    """Three significant digits, without an exponent at everyday sizes."""
    if not math.isfinite(value):
        return "unknown"
    if value == 0:
        return "0"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:#.3g}".rstrip(".")


def listing(items: list[str], most: int = LISTED) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(printable, map(str, items[:most]))) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * bool(count != 1)}"


def aligned(rows: list[list[str]], right: range = range(0)) -> str:
    """Rows as columns of text, flush left except for the columns in `right`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def padded(index: int, cell: str) -> str:
        return cell.rjust(widths[index]) if index in right else cell.ljust(widths[index])

    return "\n".join("  ".join(padded(*pair) for pair in enumerate(row)).rstrip() for row in rows)


def column_groups(summary: pd.DataFrame) -> dict[str, list[str]]:
    """The columns by how they were read, and last those left out."""
    groups = summary.sort_values("used", ascending=False, kind="stable")
    return {
        meaning if used else f"not used ({meaning})": list(columns.index)
        for (used, meaning), columns in groups.groupby(["used", "meaning"], sort=False)
    }


def columns_text(summary: pd.DataFrame) -> str:
    groups = column_groups(summary).items()
    return "\n".join(f"  {meaning}: {listing(names)}" for meaning, names in groups)


def score_lines(score: ExpectedScore, kind: str) -> list[str]:
    direction = "lower" if score.lower_is_better else "higher"
    lines = [
        f"{kind} {score.metric} on new rows: {number(score.value)} "
        f"(95% interval {number(score.low)} to {number(score.high)}; {direction} is better)",
        f"Baseline that ignores the columns: {number(score.baseline)}",
    ]
    for name, (value, baseline) in score.others.items():
        lines.append(f"{kind} {name}: {number(value)} (baseline {number(baseline)})")
    return lines


def score_cautions(score: ExpectedScore) -> list[str]:
    if score.beats_baseline:
        return [f"The evidence is weak: {score.weakness}."] if score.weakness else []
    sentences = ["The model does not beat the baseline by more than chance could explain."]
    if score.weakness:
        sentences.append(f"The rows are too few to tell whether it is better: {score.weakness}.")
    return sentences


def cautions(model: Any) -> list[str]:
    """The sentences that a user should read before relying on the model."""
    sentences = score_cautions(model.expected_score_)
    if (trust := getattr(model, "trust_", None)) and (names := trust.giveaways):
        which = ("Column " if len(names) == 1 else "Each of ") + listing(list(map(repr, names)))
        sentences.append(
            f"{which} alone gives the target away. "
            "If it is known only after the outcome, drop it and fit again."
        )
    return sentences


def score_text(model: Any) -> str:
    return "\n".join([*score_lines(model.expected_score_, "Expected"), *cautions(model)])


def rate_text(rate: Rate) -> str:
    if math.isnan(rate.value):
        return "unknown"
    return f"{rate.value:.1%} (95% interval {rate.low:.1%} to {rate.high:.1%})"


def diagnostics_text(found: Diagnostics | None, positive: Any, kind: str) -> str:
    if found is None:
        return ""
    auc = found.auc
    rows = [
        ["sensitivity", rate_text(found.sensitivity)],
        ["specificity", rate_text(found.specificity)],
        ["AUC", f"{number(auc.value)} (95% interval {number(auc.low)} to {number(auc.high)})"],
    ]
    return f"{kind} in finding {positive!r}:\n{indent(aligned(rows), '  ')}"


def leaderboard_text(board: pd.DataFrame, metric: str) -> str:
    rows = [["learner", "family", metric, "+/-", "weight", "seconds"]]
    for name, row in board[board["status"] == "ok"].iterrows():
        figures = [number(row["score"]), number(row["standard_error"]), f"{row['weight']:.0%}"]
        rows.append([str(name), row["family"], *figures, f"{row['seconds']:.2f}"])
    others = board[board["status"] != "ok"].groupby("status", sort=False)
    notes = [f"{listing(list(group.index))}: {status}" for status, group in others]
    return "\n".join([aligned(rows, right=range(2, 6)), *notes])


def trust_text(model: Any) -> str:
    used = model.weights_[model.weights_ > 0]
    if len(used) == 1:
        reason = (
            "the only learner fitted"
            if len(model.weights_) == 1
            else "chosen by validation and experience"
        )
        return f"The model is {used.index[0]}, {reason}."
    families = used.groupby(model.leaderboard_["family"]).sum().sort_values(ascending=False)
    shares = ", ".join(f"{family} {weight:.0%}" for family, weight in families.items())
    blends = f"The model blends {len(used)} learners by how they did on held-out rows."
    return f"{blends}\nBy family: {shares}."


def attention_text(model: Any) -> str:
    for name in model.weights_.index:
        attention = getattr(model.learners_[name], "attention_", None)
        if attention is not None and len(attention) > 1:
            most = attention.nlargest(5).items()
            shares = [f"{printable(str(column))} {part:.0%}" for column, part in most]
            return f"Columns that {name} attends to most:\n  {', '.join(shares)}"
    return ""


def threshold_text(model: Any) -> str:
    if getattr(model, "threshold_", None) is None:
        return ""
    text = (
        f"The positive class is {model.positive_class_!r}, "
        f"predicted where its probability is above {model.threshold_:.3g}."
    )
    if model.min_sensitivity is None:
        return text
    return f"{text}\nIt aims at a sensitivity of {100 * model.min_sensitivity:g}% or more."


def share(value: float) -> str:
    return "" if math.isnan(value) else percent(value)


def knowledge_text(model: Any) -> str:
    """How the user's rules fared, and what they acted on."""
    if getattr(model, "rule_report_", None) is None:
        return ""
    head, table = "Your rules, with predictions for held-out rows:", knowledge_rows(model)
    return "\n".join([head, aligned(table, right=range(2, 5)), *knowledge_remarks(model)])


def knowledge_rows(model: Any) -> list[list[str]]:
    rows = [["rule", "", "premise holds", "targets break it", "predictions break it"]]
    for name, row in model.rule_report_.iterrows():
        shares = [share(row[column]) for column in ("premise", "contradicted", "violated")]
        rows.append([str(name), "hard" if row["hard"] else "soft", *shares])
    return rows


def knowledge_remarks(model: Any) -> list[str]:
    report, lines = model.rule_report_, []
    if not report["hard"].all():
        weight = model.weights_.reindex(model.taught_).sum()
        lines.append(
            f"Soft rules were taught only to {listing(model.taught_)}: {weight:.0%} of the blend."
            if model.taught_
            else "No learner that takes rules was fitted, so none was taught the soft rules."
        )
    if report["hard"].any():
        lines.append("Hard rules hold in the model and its expected score, not in the leaderboard.")
    if len(doubted := report.index[report["hard"] & (report["contradicted"] > 0)]):
        lines.append(
            f"Check {listing(list(map(repr, doubted)))}: it is hard, but targets break it."
        )
    return lines


def labels_text(model: Any) -> str:
    """A line for each label of a multi-label model."""
    table = [aligned(label_rows(model), right=range(1, 5))] if model.by_label_ else []
    return "\n".join([*table, *label_remarks(model)])


def label_rows(model: Any) -> list[list[str]]:
    metric = model.expected_score_.metric.removeprefix("mean ")
    rows = [["label", "rows", metric, "baseline", "threshold", "trusts most"]]
    for name, blend in model.by_label_.items():
        score, most = blend.expected_score_, blend.weights_[blend.weights_ > 0][:3]
        figures = map(number, (score.value, score.baseline, blend.threshold_))
        trusted = ", ".join(f"{learner} {weight:.0%}" for learner, weight in most.items())
        rows.append([printable(name), f"{blend.meta_features_['rows']:,.0f}", *figures, trusted])
    return rows


def label_remarks(model: Any) -> list[str]:
    lines = []
    if model.deduced_labels_:
        lines.append(
            f"The rules supplied examples of {listing(model.deduced_labels_)}. "
            "They count in this table, but not in the expected score."
        )
    if lone := [name for name in model.labels_ if name not in model.by_label_]:
        source = listing(model.taught_) or "a constant"
        lines.append(f"Lacking examples of both kinds, and so left to {source}: {listing(lone)}.")
    return lines


def results(model: Any) -> list[str]:
    """The paragraphs that follow the description of the table."""
    if getattr(model, "by_label_", None) is not None:
        paragraphs = [labels_text(model), knowledge_text(model), score_text(model)]
        return [paragraph for paragraph in paragraphs if paragraph]
    beats, diagnostics = model.expected_score_.beats_baseline, getattr(model, "diagnostics_", None)
    blend = (
        []
        if model.strategy == "frugal"
        else [trust_text(model), environment_text(model), beats and attention_text(model)]
    )
    paragraphs = [
        leaderboard_text(model.leaderboard_, model.expected_score_.metric),
        "\n".join(filter(None, [*blend, threshold_text(model)])),
        rule_text.paragraph(model),
        knowledge_text(model),
        diagnostics_text(diagnostics, getattr(model, "positive_class_", None), "Expected"),
        score_text(model),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def aim_text(model: Any) -> str:
    classes = getattr(model, "classes_", None)
    quantity = printable(getattr(model, "target_name_", None) or "a quantity")
    aim = quantity if classes is None else f"the classes {listing(list(map(str, classes)))}"
    aim = "which of two objects is higher" if model.task == "comparison" else aim
    if getattr(model, "by_label_", None) is not None:
        return f"Predicts the labels {listing(model.labels_)}, from these columns:"
    return f"Predicts {aim}, from {model.meta_features_['rows']:,.0f} rows of these columns:"


def explanation(model: Any) -> str:
    head = f"{aim_text(model)}\n{columns_text(model.encoder_.summary())}"
    return "\n\n".join([head, *results(model)])
