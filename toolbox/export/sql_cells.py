"""Names, values and the reading of cells, in SQLite's dialect."""

import math
import re
import sqlite3
import unicodedata
from contextlib import closing
from functools import cache

from toolbox.conditions import number_text
from toolbox.export.inputs import Input

BLANKS = f"char({', '.join(str(code) for code in range(0x3001) if chr(code).isspace())})"
# Exact for Latin-1. Beyond it, all but the blocks of punctuation and symbols count as letters.
NOT_IN_A_WORD = "[^0-9A-Za-z_ª²³µ¹º¼-¾À-ÖØ-öø-ῼⰀ-ⷿぁ-ﷻ０-９Ａ-Ｚａ-ｚ]"  # noqa: RUF001
CLOCK = {
    "moment": "datetime({0})",
    "month": "CAST(strftime('%m', {0}) AS INTEGER)",
    "weekday": "(strftime('%w', {0}) + 6) % 7",
    "hour": "strftime('%H', {0}) + strftime('%M', {0}) / 60.0",
}


def quoted(name: str) -> str:
    if "\0" in name:
        raise ValueError(f"SQL cannot name {name!r}, which holds a NUL character. Rename it.")
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    if isinstance(value, bool | int):
        return str(int(value))
    if isinstance(value, float):
        return _exact(value)
    parts = ["'" + part.replace("'", "''") + "'" for part in str(value).split("\0")]
    return parts[0] if len(parts) == 1 else f"({' || char(0) || '.join(parts)})"


@cache
def _exact(value: float) -> str:
    """SQLite misreads a few decimals by their last bit. Those are written as binary fractions."""
    text = number_text(value)
    with closing(sqlite3.connect(":memory:")) as database:
        if database.execute(f"SELECT {text}").fetchone()[0] == value:
            return text
    fraction, exponent = math.frexp(value)
    whole, rest = divmod(abs(exponent - 53), 62)
    factors = [f"{int(fraction * 2**53)} * 1.0", *[str(2**62)] * whole, str(2**rest)]
    return f"({(' * ' if exponent > 53 else ' / ').join(factors)})"


def _is_number(cell: str) -> str:
    return f"CAST({cell} AS NUMERIC) = {cell}"


def reading(source: Input, cell: str) -> str:
    """The cell as a number, as trimmed text, or NULL for a gap, whatever type it is stored as."""
    text = f"NULLIF(TRIM({cell}, {BLANKS}), '')"
    truths = "".join(
        f" WHEN LOWER(TRIM({cell})) = '{word}' THEN {n}" for n, word in enumerate(["false", "true"])
    )
    match source.reading:
        case "number" | "number_among_words":
            plain = source.reading == "number" and source.feature.kind != "flag"
            return (
                f"CASE WHEN {_is_number(cell)} THEN CAST({cell} AS REAL){truths * (not plain)} END"
            )
        case "category":
            whole = f"typeof({cell}) = 'real' AND {cell} = CAST({cell} AS INTEGER)"
            return f"CASE WHEN {whole} THEN '' || CAST({cell} AS INTEGER) ELSE {text} END"
        case "word_among_numbers":
            numeric = f"{_is_number(cell)} OR LOWER(TRIM({cell})) IN ('true', 'false')"
            return f"CASE WHEN NOT ({numeric}) THEN {text} END"
        case "has_word":
            pattern = "".join(map(_either_case, source.word))
            padded = f"' ' || REPLACE(COALESCE({cell}, ''), 'ß', 'ss') || ' '"
            return f"({padded}) GLOB {literal(f'*{NOT_IN_A_WORD}{pattern}{NOT_IN_A_WORD}*')}"
        case "hours":
            seconds = f"strftime('%s', '1970-01-01 ' || {cell})"
            return f"CASE WHEN {_is_number(cell)} THEN {cell} ELSE {seconds} END / 3600.0"
    # The wall clock: fractions of a second and any offset are cut off.
    length = f"CASE substr(TRIM({cell}), 17, 1) WHEN ':' THEN 19 ELSE 16 END"
    return CLOCK[str(source.reading)].format(f"substr(TRIM({cell}), 1, {length})")


def _either_case(letter: str) -> str:
    forms = dict.fromkeys([letter, letter.upper(), *"ς" * (letter == "ς".casefold())])
    return f"[{''.join(form for form in forms if len(form) == 1)}]"


def respelling(source: Input, named: list[str], name: str) -> str:
    """The trimmed text `name`, with other spellings of the `named` levels turned into them."""
    known, meant = source.spellings(named)
    others = {unicodedata.normalize("NFD", level): level for level in named}
    others |= {f"{day} 00:00:00": day for day in named if re.fullmatch(r"\d{4}-\d\d-\d\d", day)}
    for key, level in meant.items():
        if isinstance(key, str) and not key.isascii():  # LOWER knows only ASCII
            forms = (level.lower(), key, key.upper(), key.title(), key.capitalize())
            others |= dict.fromkeys(forms, level)
    cases = [
        (f"{name} = {literal(text)}", level) for text, level in others.items() if text != level
    ]
    for key, level in meant.items():
        if isinstance(key, str):
            cases.append((f"LOWER({name}) = {literal(key)}", level))
        else:
            cases.append((f"{_is_number(name)} AND CAST({name} AS REAL) = {literal(key)}", level))
    if not cases:
        return name
    kept = f" WHEN {name} IN ({', '.join(map(literal, known))}) THEN {name}" * bool(known)
    changed = "".join(f" WHEN {test} THEN {literal(level)}" for test, level in cases)
    return f"CASE{kept}{changed} ELSE {name} END"
