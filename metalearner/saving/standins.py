"""Builders for what skops cannot store faithfully. A file names one, with its arguments.

skops calls only classes, so each is a class whose construction returns the real thing.
Files depend on these names and arguments.
"""

import json
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from metalearner.saving.allowed import allowed_functions


class Plain:
    """A list or tuple of text and numbers, as one piece of JSON."""

    def __new__(cls, text: str, is_tuple: bool) -> Any:
        return tuple(json.loads(text)) if is_tuple else json.loads(text)


class Objects:
    """An array of Python objects."""

    def __new__(cls, items: list[Any], shape: tuple[int, ...]) -> Any:
        return np.fromiter(items, object, len(items)).reshape(shape)


class Masked:
    def __new__(cls, data: Any, mask: Any) -> Any:
        return np.ma.MaskedArray(data, mask)


class Filled:
    """A mapping with any keys; skops would turn them into text and back."""

    def __new__(cls, empty: Any, keys: list[Any], values: list[Any]) -> Any:
        for key, value in zip(keys, values, strict=True):
            empty[key] = value
        return empty


class Function:
    """A reference to a listed function. If skops trusted it, a file could also call it."""

    def __new__(cls, name: str) -> Any:
        if name not in allowed_functions():
            raise ValueError(f"the function {name!r} is not one that a model may name")
        return resolve_name(name)


class Booster:
    """LightGBM's trees from their text. Its own class also takes paths and memory addresses."""

    def __new__(cls, text: str) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=text)


class Frame:
    def __new__(cls, values: list[Any], index: Any, columns: Any, attrs: Any) -> Any:
        series = {at: pd.Series(one, dtype=one.dtype) for at, one in enumerate(values)}
        frame = pd.DataFrame(series, pd.RangeIndex(len(index)))
        frame.index, frame.columns, frame.attrs = index, columns, attrs
        return frame


class Series:
    def __new__(cls, values: Any, index: Any, name: Any, attrs: Any) -> Any:
        series = pd.Series(values, index, values.dtype, name)
        series.attrs = attrs
        return series


class Index:
    def __new__(cls, levels: list[Any], names: list[Any]) -> Any:
        if len(levels) > 1:
            return pd.MultiIndex.from_arrays(levels, names=names)
        return pd.Index(levels[0], levels[0].dtype, name=names[0], tupleize_cols=False)


class Categorical:
    def __new__(cls, codes: Any, categories: Any, ordered: bool) -> Any:
        return pd.Categorical.from_codes(codes, categories, ordered)


class Column:
    """An array of one of pandas' own types, with None in its gaps."""

    def __new__(cls, cells: list[Any], dtype: str) -> Any:
        return pd.array(cells, dtype)


class Moment:
    def __new__(cls, instant: Any, zone: Any) -> Any:
        return pd.Timestamp(instant, tz="UTC").tz_convert(zone)


class Location:
    """A path, whose own class differs by system. The file is not touched."""

    def __new__(cls, text: str) -> Any:
        return Path(text)


class Gap:
    def __new__(cls, is_time: bool) -> Any:
        return pd.NaT if is_time else pd.NA


class UnsavedSplits:
    """Stands for a `cv` that listed the training rows, so that a refit cannot ignore it."""

    def split(self, *_: Any, **__: Any) -> Any:
        raise ValueError("cv listed the training rows, so it was not saved. Set cv, then fit.")

    get_n_splits = split

    def __repr__(self) -> str:
        return "UnsavedSplits()"
