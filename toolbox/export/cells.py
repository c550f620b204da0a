"""Reading one cell with the standard library alone. An exported module holds copies of these."""

import datetime
import re
import unicodedata
from typing import Any


def is_gap(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or str(cell) in ("nan", "NaN", "NaT", "<NA>")


def number_among_words(cell: Any) -> Any:
    text = cell.strip().lower() if isinstance(cell, str) else ""
    if is_gap(cell) or "_" in text:
        return None
    try:
        value = float({"true": 1, "false": 0}.get(text, cell))
    except (TypeError, ValueError):
        return None
    return value if value == value else None


def number(cell: Any) -> Any:
    value = number_among_words(cell)
    if value is None and not is_gap(cell) and str(cell).strip().lower() != "nan":
        raise ValueError(f"{cell!r} is not a number. Correct it or leave it empty.")
    return value


def category(cell: Any, known: Any = (), meant: Any = None) -> Any:
    if is_gap(cell):
        return None
    text = unicodedata.normalize("NFC", str(cell)).strip()
    if isinstance(cell, datetime.date):
        text = text.removesuffix(" 00:00:00")
    elif not isinstance(cell, str) and getattr(cell, "is_integer", bool)() and "." in text:
        text = str(int(cell))
    if not meant or text in known:
        return text
    return meant.get(text.casefold(), meant.get(number_among_words(text), text))


def word_among_numbers(cell: Any, known: Any = (), meant: Any = None) -> Any:
    return category(cell, known, meant) if number_among_words(cell) is None else None


def has_word(cell: Any, word: str) -> float:
    return float(word in re.findall(r"\b[^\W\d_]{2,}\b", (category(cell) or "").casefold()))


def wall_clock(cell: Any, zone: Any) -> Any:
    if is_gap(cell) or not re.search("[1-9]", str(cell)):
        return None
    text = str(cell.to_timestamp() if hasattr(cell, "to_timestamp") else cell)
    time = datetime.datetime.fromisoformat(text.strip())
    return (time.astimezone(zone) if zone and time.tzinfo else time).replace(tzinfo=None)


def moment(cell: Any, zone: Any = None) -> Any:
    return (time := wall_clock(cell, zone)) and time.isoformat(" ", "seconds")


def month(cell: Any, zone: Any = None) -> Any:
    return (time := wall_clock(cell, zone)) and time.month


def weekday(cell: Any, zone: Any = None) -> Any:
    return (time := wall_clock(cell, zone)) and time.weekday()


def hour(cell: Any, zone: Any = None) -> Any:
    return (time := wall_clock(cell, zone)) and time.hour + time.minute / 60


def hours(cell: Any) -> Any:
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    return None if is_gap(cell) else cell.total_seconds() / 3600
