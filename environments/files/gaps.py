"""Spellings of "no value". Some of them are real values among words: None, -, Namibia's NA."""

import re
from collections.abc import Collection

from environments.files.spellings import Mask, Spellings

ALWAYS = {"", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "\\N", "?"}
# #DIV/0!, #NAME? and their translations, and the hashes of a column that was too narrow.
ERROR = re.compile(r"#(?:[A-ZÄÖÜÉ¡¿/09]{3,}[!?]|N/[AD]|NV|##+)|Err:[09]{3}")
AMONG_NUMBERS = re.compile(
    r"(?i)n[./]?a\.?|#n/a|nan|null|none|nil|missing|\(blank\)|[-\u2013\u2014.?]+|0999-09-09"
)
_ANSWERS = {"NO", "OK", "YES"}
_REGIONS = {"EU", "EMEA", "APAC", "LATAM"}


def is_gap(text: str) -> bool:
    """Whether one cell would be a gap among numbers."""
    return text in ALWAYS or bool(ERROR.fullmatch(text) or AMONG_NUMBERS.fullmatch(text))


def find_gaps(column: Spellings, missing: Collection[str], kept: Collection[str]) -> Mask:
    """The texts that are gaps in a column of any kind."""
    gaps = column.among(ALWAYS.union(missing)) | column.matching(ERROR)
    return gaps & ~column.among(kept) if kept else gaps


def na_is_a_place(values: Collection[str]) -> bool:
    """Whether NA, beside these other values, is the code of Namibia or North America."""
    if not values or not all(re.fullmatch("[A-Z]{2,5}", value) for value in values):
        return False
    pairs = [value for value in values if len(value) == 2 and value not in _ANSWERS]
    return len(pairs) > len(values) / 2 or not _REGIONS.isdisjoint(values)
