"""Column importance, single rows and evaluations, in plain text."""

from textwrap import indent
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from metalearner.report.text import (
    LISTED,
    aligned,
    counted,
    diagnostics_text,
    listing,
    number,
    rate_text,
    score_cautions,
    score_lines,
    share,
)
from metalearner.trust.contributions import Contributions

if TYPE_CHECKING:
    from metalearner.trust.evaluation import Evaluation

REASONS = 5
NOTICEABLE = 0.005  # as a column's share
CELL_WIDTH = 40


def importance_text(importance: pd.DataFrame) -> str:
    shares = importance["share"][importance["share"] >= NOTICEABLE][:LISTED]
    if shares.empty:
        return "No column stands out in the predictions."
    rows = [[str(name), share(value)] for name, value in shares.items()]
    return f"What the predictions vary with:\n{indent(aligned(rows, right=range(1, 2)), '  ')}"


def cell_text(cell: Any) -> str:
    if pd.isna(cell) or (isinstance(cell, str) and not cell.strip()):
        return "missing"
    text = f"{cell:.10g}" if isinstance(cell, float | np.floating) else " ".join(str(cell).split())
    is_time = isinstance(cell, pd.Timedelta | np.timedelta64)
    text = text.removeprefix("0 days ") if is_time else text.removesuffix(" 00:00:00")
    return text if len(text) <= CELL_WIDTH else f"{text[: CELL_WIDTH - 3]}..."


def contributions_text(found: Contributions, of_classes: bool) -> str:
    """A paragraph for each row, with its strongest reasons first."""
    return "\n\n".join(_row_text(found, row, of_classes) for row in range(len(found.output)))


def _row_text(found: Contributions, row: int, of_classes: bool) -> str:
    def size(value: float) -> str:
        return f"{value:.1%}" if of_classes else number(value)

    effects, output = found.effects.iloc[row], size(found.output.iloc[row])
    order = np.argsort(-effects.abs().to_numpy(), kind="stable")
    reasons = [
        (effects.iloc[at], f"{effects.index[at]} is {cell_text(found.cells.iat[row, at])}")
        for at in order[:REASONS]
    ]
    if len(rest := order[REASONS:]):
        reasons.append((effects.iloc[rest].sum(), counted(len(rest), "other column")))
    reasons.append((found.by_rules.iloc[row], "hard rules"))
    lines = [[size(found.typical.iloc[row]), "for a typical row"]]
    steps = [["+-"[int(step < 0)] + size(abs(step)), why] for step, why in reasons]
    lines += [step for step in steps if step[0][1:] != size(0)]
    head = f"{found.predicted.iloc[row]}, with probability {output}" if of_classes else output
    return f"Row {found.output.index[row]}: {head}\n{indent(aligned(lines, range(1)), '  ')}"


def evaluation_text(result: "Evaluation") -> str:
    head = [f"Scored on {counted(result.rows, 'row')}."]
    if result.unlabelled:
        head.append(f"Left out for want of a label: {counted(result.unlabelled, 'row')}.")
    if result.unseen and result.overall_accuracy:
        classes = listing([f"{name!r} ({count:,})" for name, count in result.unseen.items()])
        head += [
            f"Left out because the model never saw their class: {classes}.",
            f"With those as errors, accuracy is {rate_text(result.overall_accuracy)}.",
        ]
    scores, expected = score_lines(result.score, "Measured"), result.expected
    ends = f"{number(expected.low)} to {number(expected.high)}"
    scores.insert(1, f"Expected at fit: {number(expected.value)} ({ends})")
    if result.overall_accuracy:
        held = f"sets hold the class in {rate_text(result.covered)} of rows; mean size"
    else:
        held = f"intervals hold the value in {rate_text(result.covered)} of rows; mean width"
    size = "unbounded" if np.isinf(result.size) else number(result.size)
    paragraphs = [
        "\n".join(head),
        "\n".join([*scores, *score_cautions(result.score)]),
        diagnostics_text(result.diagnostics, result.positive_class, "Measured"),
        f"The {100 * result.coverage:g}% prediction {held} {size}.",
    ]
    return "\n\n".join(filter(None, paragraphs))
