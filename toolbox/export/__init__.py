"""A simple rule as text, a table, a drawing, Python or SQL.

>>> from toolbox.trees import CartRegressor
>>> rule = CartRegressor().fit([[x] for x in range(36)], [0] * 18 + [20] * 18).simple_rule()
>>> write(rule, "table")["when"].tolist()
['if x0 > 17.5', 'if not (x0 > 17.5)']
"""

from collections.abc import Callable
from typing import Any

from toolbox.export.drawing import to_svg
from toolbox.export.python import to_python
from toolbox.export.rule import SimpleRule
from toolbox.export.sql import to_sql
from toolbox.export.table import to_table
from toolbox.export.text import to_text

FORMATS: dict[str, Callable[..., Any]] = {
    "text": to_text,
    "table": to_table,
    "svg": to_svg,
    "python": to_python,
    "sql": to_sql,
}


def write(rule: SimpleRule, form: str = "text", **options: Any) -> Any:
    """The rule in one of `FORMATS`: a data frame for "table", and otherwise text."""
    if form not in FORMATS:
        raise ValueError(f"There is no format {form!r}. Choose from: {', '.join(FORMATS)}.")
    return FORMATS[form](rule, **options)


__all__ = ["FORMATS", "SimpleRule", "to_python", "to_sql", "to_svg", "to_table", "to_text", "write"]
