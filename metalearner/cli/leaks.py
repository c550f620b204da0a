"""Columns that would flatter a model: a row number, and the target in another form.

Validation cannot expose them, since held-out rows have them too.
"""

import re
from typing import Any

import numpy as np
import pandas as pd

from toolbox.encoding.meaning import ID_NAME, is_id

MIN_ROWS = 10  # fewer can line up by chance
SAME_LINE = 1 - 5e-5  # leaves room for rounding
_NUMBERING = re.compile(
    r"(?i)((row|case|record|serial|obs|line|entry|sr?|sl)[\W_]*)?(no|nr|num|number|n°|#|№)\.?"
    r"|row|case|record|obs|observation"
)


def leaks(inputs: pd.DataFrame, targets: pd.DataFrame, *, of_classes: bool) -> dict[Any, str]:
    """Why each such column should be left out. `inputs` also has the rows without a target."""
    found, places = {}, inputs.index.get_indexer(targets.index)
    truths = {target: _plain(y) for target, y in targets.items()}
    for name, column in inputs.items():
        cells = _plain(column)
        if _numbers_the_rows(str(name), cells):
            found[name] = "numbers the rows"
        for target, y in truths.items():
            if _repeats(cells[places], y, of_classes):
                found[name] = f"is {target} in another form"
    return found


def _plain(column: pd.Series) -> Any:
    return (
        column.to_numpy(float, na_value=np.nan) if column.dtype.kind in "iuf" else column.to_numpy()
    )


def _numbers_the_rows(name: str, cells: Any) -> bool:
    """1, 2, 3 and so on; or, under a name such as "No.", whole numbers that hardly ever repeat."""
    if cells.dtype.kind != "f" or len(values := cells[np.isfinite(cells)]) < MIN_ROWS:
        return False
    if is_id(name, cells):  # every fit leaves it out
        return False
    if values[0] in (0, 1) and (np.diff(values) == 1).all():
        return True
    named = _NUMBERING.fullmatch(name) or ID_NAME.fullmatch(name)
    return bool(named and not (values % 1).any() and len(set(values)) >= 0.95 * len(values))


def _repeats(cells: Any, y: Any, of_classes: bool) -> bool:
    """The same classes under other names, or the same quantity in other units or as a logarithm."""
    labelled = ~pd.isna(y)
    known = labelled & ~pd.isna(cells)
    if known.sum() < max(MIN_ROWS, labelled.sum() / 2):
        return False
    cells, y = cells[known], y[known]
    if of_classes:
        counts = np.bincount(classes := pd.factorize(y)[0])
        enough = len(y) - counts.max() >= max(MIN_ROWS, 2 * len(counts))
        return bool(enough and (classes == pd.factorize(cells)[0]).all())
    if cells.dtype.kind != "f" or y.dtype.kind != "f":
        return False
    with np.errstate(all="ignore"):  # what is undefined is no copy
        forms = (cells, y), (np.log(cells), y), (cells, np.log(y))
        return any(_in_line(*form) for form in forms)


def _in_line(x: Any, y: Any) -> bool:
    """Also without the ends, since one giant row puts any two columns in line."""
    if not abs(np.corrcoef(x, y)[0, 1]) > SAME_LINE:
        return False
    middle = np.argsort(y)[len(y) // 10 : -(len(y) // 10)]
    return not abs(np.corrcoef(x[middle], y[middle])[0, 1]) < 0.999
