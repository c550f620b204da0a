"""Why one row gets its prediction: Shapley values of its cells."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metalearner.trust.background import Background
from toolbox.arrays import Floats, Integers, chunks
from toolbox.encoding import Encoder, Frame
from toolbox.encoding.columns import locate

MAX_ROWS = 1000
STEPS = 1200  # predictions for each row, unless the table is very wide
FEWEST_STARTS, MOST_STARTS = 2, 50


@dataclass(frozen=True)
class Contributions:
    """For each row, `typical` + its `effects` + `by_rules` = `output`.

    `output` is the predicted value, or the probability of the `predicted` class. `typical` is
    its mean over made-up rows, and `by_rules` is what hard rules changed. `effects` and the
    `cells` that caused them are frames of rows by columns.
    """

    predicted: pd.Series
    output: pd.Series
    typical: pd.Series
    by_rules: pd.Series
    effects: pd.DataFrame
    cells: pd.DataFrame


def used_cells(encoder: Encoder, frame: Frame) -> list[Any]:
    found = locate(frame, encoder.labels, encoder.names, list(encoder.readers), "the model")
    return [frame.column(position) for position in found.values()]


def shapley_values(
    predict: Callable[[Frame], Floats],
    encoder: Encoder,
    background: Background,
    cells: list[Any],
    outputs: Integers,
) -> tuple[Floats, Floats]:
    """For one output of each row: its typical value, and the effects as [row, used column].

    Walk from a made-up row to the real one a cell at a time, and credit each step to its column
    (Strumbelj & Kononenko 2010). Each order is also walked backwards, which shares an interaction
    of two columns exactly. All rows take the same walks, so none depends on the others.
    """
    n_columns, rng = len(cells), np.random.default_rng(0)
    n_starts = int(np.clip(STEPS // (2 * n_columns), FEWEST_STARTS, MOST_STARTS))
    starts = np.tile(background.draw(n_starts, n_columns, rng), (2, 1))
    turns = rng.permuted(np.tile(np.arange(n_columns), (n_starts, 1)), axis=1)
    turns = np.vstack([turns, n_columns - 1 - turns])
    changed = turns[:, None] < np.arange(n_columns + 1)[:, None]  # [walk, step, column]
    typical, effects = np.empty(len(outputs)), np.empty((len(outputs), n_columns))
    for run in chunks(len(outputs), changed.size, 2**18):
        rows = np.arange(len(outputs))[run]
        picks = np.where(changed, len(background) + rows[:, None, None, None], starts[:, None])
        answers = predict(background.rows(encoder, picks.reshape(-1, n_columns), cells))
        walks = answers.reshape(*picks.shape[:3], -1)[np.arange(len(rows)), :, :, outputs[run]]
        typical[run] = walks[:, :, 0].mean(axis=1)
        effects[run] = np.take_along_axis(np.diff(walks), turns[None], axis=2).mean(axis=1)
    return typical, effects
