"""Dates as people write them: `2024-01-31`, `31.01.2024`, `1/31/24 5:30 PM`, `31 Jan 2024`."""

import re
from typing import Any

import numpy as np
import pandas as pd

from environments.files.spellings import Mask, Spellings

LAST_SHORT_YEAR = 2029  # a spreadsheet reads 29 as 2029 and 30 as 1930
NO_DATE = np.datetime64("NaT", "us")
SERIAL_START = np.datetime64("1899-12-30", "us")
SERIALS = 10_959, 73_051  # from 1930 to 2099

_MONTH = "(?P<b>(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
_YEAR = r"(?:(?P<Y>\d{4})|(?P<y>\d\d))"
_TIME = (
    r"(?:(?:T|,? +)(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d)(?:\.(?P<f>\d{1,9}))?)?"
    r"(?: ?(?P<p>[ap]m))?)?(?P<zone>(?(H) ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?)"
)
_FORMS = [
    r"(?P<Y>\d{4})(?P<mark>[-/.])(?P<m>\d\d?)(?P=mark)(?P<d>\d\d?)",
    # 1.2.10 is a version and 10-12-14 a code, so short years need slashes or full padding.
    rf"(?=\d\d\.\d\d\.|.*\d{{4}})(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?{_YEAR}",
    rf"(?=\d+/|.*\d{{4}})(?P<first>\d\d?)(?P<mark>[-/])(?P<second>\d\d?)(?P=mark){_YEAR}",
    rf"(?P<d>\d\d?)\.?[-/ ]?{_MONTH}\.?,?[-/ ]?{_YEAR}",
    rf"(?:(?P<A>[a-z]{{3,6}}day), )?{_MONTH}\.? (?P<d>\d\d?),? (?P<Y>\d{{4}})",
    rf"{_MONTH}[- ](?P<Y>\d{{4}})",
]
PATTERNS = [re.compile(form + _TIME, re.IGNORECASE | re.ASCII) for form in _FORMS]
_EITHER_ORDER = PATTERNS[2]
_CLOCK = re.compile(
    r"([09]{1,4}):([09]{2})(?::([09]{2}(?:\.[09]+)?))?(?: ?([ap])m)?", re.IGNORECASE
)
_HAS_A_DATE = re.compile(r".*[09].*[-/. a-zA-Z].*[09][09].*")


def date_shaped(column: Spellings) -> Mask:
    if not any(column.matches(_HAS_A_DATE)):
        return np.zeros(len(column.texts), dtype=bool)
    return np.any([column.matching(pattern) for pattern in PATTERNS], axis=0)


def read_dates(column: Spellings, day_first: bool) -> Any:
    """Each spelling's time on the wall clock, or NaT.

    >>> cells = np.array(["1/2/24 5:30 PM", "31 Jan 2024", "soon"], dtype=object)
    >>> read_dates(Spellings.of(cells), day_first=True).astype("M8[m]").astype(str).tolist()
    ['2024-02-01T17:30', '2024-01-31T00:00', 'NaT']
    """
    dates = np.full(len(column.texts), NO_DATE)
    for pattern in PATTERNS:
        for match, places in column.matches(pattern):
            texts = column.cut(places, 0, match.start("zone"))
            times = pd.to_datetime(texts, format=_format(match, day_first), errors="coerce")
            if match.groupdict().get("y"):
                times = times.where(times.year <= LAST_SHORT_YEAR, times - pd.DateOffset(years=100))
            dates[places] = times.as_unit("us").to_numpy()
    return dates


def read_serials(numbers: Any) -> Any:
    """The dates that a spreadsheet stores as these numbers, or NaT.

    >>> read_serials(np.array([45292.5, 7])).astype("M8[h]").astype(str).tolist()
    ['2024-01-01T12', 'NaT']
    """
    days = np.where((numbers >= SERIALS[0]) & (numbers < SERIALS[1]), numbers, np.nan)
    return SERIAL_START + np.round(days * 86_400).astype("m8[s]")


def read_clock(column: Spellings) -> Any:
    """Each spelling's time since midnight or duration, or NaT.

    >>> cells = np.array(["8:30", "12:15:30 AM", "26:00:00", "45:10"], dtype=object)
    >>> (read_clock(Spellings.of(cells)) / np.timedelta64(1, "m")).tolist()
    [510.0, 15.5, 1560.0, nan]
    """
    total = np.full(len(column.texts), np.nan)
    for match, places in column.matches(_CLOCK):
        hours, minutes, seconds = (
            np.array(column.cut(places, *match.span(part)) if match[part] else 0, dtype=float)
            for part in (1, 2, 3)
        )
        # 45:10 has minutes and seconds, or is a score.
        sound = (minutes < 60) & (seconds < 60) & ((hours <= 24) | bool(match[3]))
        if match[4]:
            hours = hours % 12 + 12 * (match[4].lower() == "p")
        total[places] = np.where(sound, 3600 * hours + 60 * minutes + seconds, np.nan)
    return np.round(total * 1e6).astype("m8[us]")


def clock_shaped(column: Spellings) -> Mask:
    """None among race times, where 21:05 beside 1:02:03 has no hours."""
    forms = {bool(match[3]) for match, _ in column.matches(_CLOCK)}
    return column.matching(_CLOCK) & (len(forms) == 1)


def _format(match: re.Match[str], day_first: bool) -> str:
    """The shape, with a strptime directive in the place of each named part."""
    letters = {"first": "md"[day_first], "second": "dm"[day_first], "H": "I" if match["p"] else "H"}
    letters["b"] = "b" if len(match.groupdict().get("b", "")) == 3 else "B"
    parts = [name for name, text in match.groupdict().items() if text and name != "mark"]
    form = match.string
    for name in sorted(parts, key=match.start, reverse=True):
        directive = "" if name == "zone" else f"%{letters.get(name, name)}"
        form = form[: match.start(name)] + directive + form[match.end(name) :]
    return form


def orders_shown(column: Spellings) -> tuple[dict[bool, int], Mask]:
    """How many cells fit one order alone, by `day_first`, and the texts that fit both."""
    if not any(column.matches(_EITHER_ORDER)):
        return {}, np.zeros(len(column.texts), dtype=bool)
    by_day, by_month = read_dates(column, True), read_dates(column, False)
    day_fits, month_fits = ~np.isnat(by_day), ~np.isnat(by_month)
    votes = {True: day_fits & ~month_fits, False: month_fits & ~day_fits}
    counted = {order: int(column.counts[only].sum()) for order, only in votes.items() if only.any()}
    return counted, day_fits & month_fits & (by_day != by_month)
