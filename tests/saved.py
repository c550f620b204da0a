"""Saving and loading, for the tests."""

import io
import re
from zipfile import ZipFile

import numpy as np
import pandas as pd

from metalearner import load, save


def reloaded(model, folder):
    """The model, back from a file that needs no trust."""
    missing = save(model, folder / "model").needs_trust
    assert not missing, f"Add to CLASSES in metalearner/saving/allowed.py: {' '.join(missing)}"
    return load(folder / "model")


def members(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def stored_arrays(path):
    """Every array of numbers in a model file, and the decimals in its text as one more."""
    arrays = []
    for name, content in members(members(path.read_bytes())["model.skops"]).items():
        if name.endswith(".npy"):
            array = np.load(io.BytesIO(content))
            arrays += [array[field] for field in array.dtype.names or ()] or [array]
        else:
            arrays.append(np.array(re.findall(rb"-?\d+\.\d+(?:e-?\d+)?", content), float))
    return [array for array in arrays if array.dtype.kind in "fiu" and array.size]


def assert_same(first, second):
    assert type(first) is type(second)
    if isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second, check_exact=True)
    elif isinstance(first, pd.Series):
        pd.testing.assert_series_equal(first, second, check_exact=True)
    else:
        np.testing.assert_array_equal(first, second, strict=True)
