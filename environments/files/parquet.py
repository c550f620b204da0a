"""Parquet files, whose columns state their types."""

from pathlib import Path

import pandas as pd

from environments.files.cells import check_size
from environments.files.columns import Meaning
from environments.files.gaps import ALWAYS


def load_parquet(path: Path) -> pd.DataFrame:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise ValueError("Reading Parquet needs pyarrow: pip install pyarrow") from None
    check_size(size=path.stat().st_size)
    try:
        with path.open("rb") as file:
            stated = parquet.read_metadata(file)
            check_size(rows=stated.num_rows, columns=stated.num_columns)
            return pd.read_parquet(file)
    except ArrowException as error:
        raise ValueError(f"It is damaged or not Parquet: {error}") from None


def stated_meaning(values: pd.Series) -> Meaning:
    """How to read this column if it later comes in a file of text."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = pd.Series(values.cat.categories)
    kind = pd.api.types.infer_dtype(values)
    if kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        return {"kind": "number"}
    if kind in ("datetime64", "datetime", "date", "boolean"):
        return {"kind": "yes/no" if kind == "boolean" else "date"}
    if kind in ("timedelta64", "timedelta", "time"):
        return {"kind": "time"}
    real = sorted(set(values[values.isin(ALWAYS - {""})])) if kind == "string" else []
    return {"kind": "text", "not_missing": real} if real else {"kind": "text"}
