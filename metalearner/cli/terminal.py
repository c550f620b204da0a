"""What reaches the screen: users' text as text, and JSON by itself."""

import json
import math
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import fields, is_dataclass
from typing import Any

import click

# Control characters, and the marks that reorder a line. A terminal would obey them.
_OBEYED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as JSON, for scripts."
)


def harmless(text: str) -> str:
    r"""The text with its control characters spelled out.

    >>> print(harmless("\x1b[2Jtown"))
    \x1b[2Jtown
    """
    return _OBEYED.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str, *, err: bool = False, nl: bool = True) -> None:
    click.echo(harmless(text), err=err, nl=nl)


@contextmanager
def asides(to_stderr: bool = True) -> Iterator[None]:
    """Keep standard output for a result that a program will read."""
    with redirect_stdout(sys.stderr if to_stderr else sys.stdout):
        yield


def print_json(result: Any) -> None:
    click.echo(json.dumps(_plain(result), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    """Only what JSON has. A gap, and an end that is open, become null."""
    import numpy as np
    import pandas as pd

    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, pd.DataFrame):
        value = value.reset_index(drop=not any(value.index.names)).to_dict("records")
    if isinstance(value, dict | pd.Series):
        return {str(key): _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else str(value)
