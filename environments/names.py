"""Finding one name among several."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

LISTED = 20
ID_NAME = re.compile(r"(?i:(.*[\W_])?id|index|row_?names?|unnamed: 0)|.*[a-z](Id|ID)")


def matches(name: Any, known: Iterable[Any]) -> list[Any]:
    """The exact match, or else those that differ only in case, spaces and underscores."""
    spelled = {str(item): item for item in known}
    if str(name) in spelled:
        return [spelled[str(name)]]
    wanted = folded_name(str(name))
    return [item for text, item in spelled.items() if folded_name(text) == wanted]


def folded_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def find(kind: str, name: Any, known: Iterable[Any]) -> Any:
    """The one of `known` that `name` means.

    >>> find("column", "PRICE", ["size", "Price"])
    'Price'
    """
    known = list(known)
    if len(found := matches(name, known)) == 1:
        return found[0]
    spellings = list(map(str, known))
    close = get_close_matches(str(name), spellings, n=1)
    listed = ", ".join(map(repr, spellings[:LISTED])) + ", ..." * (len(known) > LISTED)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {listed}."
    if "column" in kind and not close:
        hint = f"The first row should name it: {listed}."
    raise ValueError(f"There is no {kind} {name!r}. {hint}")
