"""A model, restated in the forms that skops stores well. The model itself is left untouched."""

import copy
import json
import sys
from collections.abc import Iterable
from functools import cache, cached_property, partial
from inspect import isroutine
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import PredefinedSplit

from metalearner.saving import standins
from metalearner.saving.allowed import allowed_classes, allowed_functions, full_name

SCALARS = (str, int, float, bool, type(None))
STORED_AS_IS = (np.dtype, np.ufunc, np.random.RandomState, np.random.Generator, bytes, slice)
COMPILED = ("sklearn.tree._tree", "sklearn._loss._loss", "sklearn.linear_model._sgd_fast")
CODE_OPTIONS = ("rules", "scoring", "statement")  # where any callable object is a function
SPLITS = Iterable | PredefinedSplit


class _Record:
    """Shown to skops under another class's name, with that class's arguments or its state.

    skops writes a shared object out wherever it occurs, but reads only the first copy. So the
    later ones are left empty; otherwise every learner would repeat the encoder.
    """

    def __init__(self, content: Any, is_call: bool) -> None:
        self.content, self.is_call = content, is_call

    def __reduce__(self) -> Any:
        return (type(self), self.__getstate__()) if self.is_call else ()

    def __getstate__(self) -> Any:
        content, self.content = self.content, ()
        return content


@cache
def _record_type(module: str, name: str) -> type:
    return type(name, (_Record,), {"__module__": module})


@cache
def _passing_attributes(kind: type) -> set[str]:
    """Caches, and the callbacks that watched the fit."""
    members = (item for base in kind.__mro__ for item in vars(base).items())
    cached = {name for name, member in members if isinstance(member, cached_property)}
    return cached | {"_skl_callbacks"}


class Packer:
    """Packs one model, and notes the estimators that it meets."""

    def __init__(self) -> None:
        self.estimators: list[tuple[tuple[Any, ...], Any]] = []  # each with its path
        self._path: list[Any] = []
        self._packed: dict[int, tuple[Any, Any]] = {}  # holds the originals, to keep ids unique

    def pack(self, value: Any, *step: Any) -> Any:
        """`step` is the attribute or key that led to `value`."""
        if type(value) in SCALARS or isinstance(value, np.generic):
            return value
        self._path += step
        if id(value) not in self._packed:
            self._packed[id(value)] = value, None
            self._packed[id(value)] = value, self._convert(value)
        elif self._packed[id(value)][1] is None:
            raise self._refusal(f"a {type(value).__name__} that refers to itself")
        del self._path[len(self._path) - len(step) :]
        return self._packed[id(value)][1]

    def _convert(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, np.ndarray):
            return self._array(value)
        if kind in (list, tuple):
            if len(value) > 2 and all(type(item) in SCALARS for item in value):
                return self._call(standins.Plain, json.dumps(value), kind is tuple)
            return kind(self.pack(item, at) for at, item in enumerate(value))
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return self._call(kind, *value)
        if isinstance(value, dict):
            return self._mapping(value)
        if isinstance(value, type):
            self._check_importable(value)
            return value
        if isinstance(value, STORED_AS_IS) or sparse.issparse(value) or kind.__module__ in COMPILED:
            return value
        if isroutine(value) or isinstance(value, partial):
            return self._function(value)
        if full_name(kind) == "lightgbm.basic.Booster":
            return self._call(standins.Booster, value.model_to_string())
        if isinstance(value, Path):
            return self._call(standins.Location, value.as_posix())
        if recipe := _pandas_recipe(value):
            return self._call(*recipe)
        return self._object(value)

    def _array(self, array: Any) -> Any:
        if array.dtype != object:
            return array
        if np.ma.isMaskedArray(array):
            return self._call(standins.Masked, array.data, array.mask)
        return self._call(standins.Objects, list(array.flat), array.shape)

    def _mapping(self, mapping: dict[Any, Any]) -> Any:
        values = [self.pack(value, key) for key, value in mapping.items()]
        if type(mapping) is dict and all(type(key) is str for key in mapping):
            return dict(zip(mapping, values, strict=True))
        empty = copy.copy(mapping)
        empty.clear()
        self._check_importable(type(mapping))
        if not isinstance(factory := getattr(mapping, "default_factory", None), type | None):
            raise self._refusal(f"the Python callable {_callable_name(factory)}")
        return self._record(standins.Filled, (empty, self.pack(list(mapping)), values), True)

    def _function(self, function: Any) -> Any:
        ending = getattr(function, "__name__", "")
        for name in sorted(allowed_functions()):
            if name.endswith(ending) and resolve_name(name) is function:
                return self._call(standins.Function, name)
        raise self._refusal(f"the Python callable {_callable_name(function)}")

    def _object(self, value: Any) -> Any:
        kind = type(value)
        attribute = next((step for step in self._path[::-1] if type(step) is str), None)
        if (
            attribute in CODE_OPTIONS
            and callable(value)
            and full_name(kind) not in allowed_classes()
        ):
            raise self._refusal(f"the Python callable {_callable_name(value)}")
        try:
            reduced: list[Any] = [*value.__reduce_ex__(2), None]
        except (TypeError, ValueError) as error:
            raise self._refusal(f"a {kind.__name__}") from error
        build, arguments, state, *items = reduced  # as pickle would store it
        if build is kind and state is None and not any(items):
            return self._call(kind, *arguments)
        if len(arguments) != 1 or arguments[0] is not kind or any(items):
            raise self._refusal(f"a {kind.__name__}")
        if hasattr(value, "fit"):
            self.estimators.append((tuple(self._path), value))
        if type(state) is dict:
            state = {k: v for k, v in state.items() if k not in _passing_attributes(kind)}
            if isinstance(splits := state.get("cv"), SPLITS) and not isinstance(splits, str):
                state["cv"] = standins.UnsavedSplits()
        return self._record(kind, self.pack(state), False)

    def _call(self, kind: type, *arguments: Any) -> Any:
        return self._record(kind, tuple(map(self.pack, arguments)), True)

    def _record(self, kind: type, content: Any, is_call: bool) -> Any:
        self._check_importable(kind)
        return _record_type(kind.__module__, kind.__name__)(content, is_call)

    def _check_importable(self, kind: type) -> None:
        if getattr(sys.modules.get(kind.__module__), kind.__name__, None) is not kind:
            remedy = "Define the class at the top level of a module."
            raise self._refusal(f"a {kind.__qualname__}", remedy)

    def _refusal(self, what: str, remedy: str = "") -> TypeError:
        steps = (f".{step}" if isinstance(step, str) else f"[{step!r}]" for step in self._path)
        remedy = remedy or "Fit without it: give rules as text, and a scorer by its name."
        return TypeError(f"model{''.join(steps)} is {what}, which a file cannot hold. {remedy}")


def _callable_name(function: Any) -> str:
    function = function.func if isinstance(function, partial) else function
    return repr(getattr(function, "__name__", type(function).__name__))


def _pandas_recipe(value: Any) -> tuple[Any, ...] | None:
    """The stand-in for a pandas object, followed by its arguments."""
    if isinstance(value, pd.DataFrame):
        columns = [_values(column) for _, column in value.items()]
        return standins.Frame, columns, value.index, value.columns, value.attrs
    if isinstance(value, pd.Series):
        return standins.Series, _values(value), value.index, value.name, value.attrs
    if isinstance(value, pd.Index):
        levels = [_values(value.get_level_values(level)) for level in range(value.nlevels)]
        return standins.Index, levels, list(value.names)
    if isinstance(value, pd.Categorical):
        return standins.Categorical, value.codes, value.categories, value.ordered
    if isinstance(value, pd.api.extensions.ExtensionArray):
        cells = value.to_numpy(dtype=object, na_value=None).tolist()
        return standins.Column, cells, str(value.dtype)
    if isinstance(value, pd.Timestamp):
        return standins.Moment, value.to_datetime64(), value.tz and str(value.tz)
    if value is pd.NA or value is pd.NaT:
        return standins.Gap, value is pd.NaT
    return None


def _values(column: Any) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
