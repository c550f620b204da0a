"""One word in several spellings: `North`, `north` and `NORTH`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

# The genotypes Aa and AA differ, and so may the codes a and A. M, f, Y and n are initials.
_CASE_MATTERS = re.compile(r"(?:(\w)\1)+|[^mfynt]")
_SYNONYMS = [
    dict.fromkeys(["yes", "y", "true"], "yes") | dict.fromkeys(["no", "n", "false"], "no"),
    dict.fromkeys(["male", "m"], "male") | dict.fromkeys(["female", "f"], "female"),
]


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split())


def _sense_among(texts: Collection[str]) -> Callable[[str], str]:
    """N is no only in a column that holds nothing but yes and no."""
    for synonyms in _SYNONYMS:
        if all(folded(text) in synonyms for text in texts):
            return lambda text: synonyms.get(word := folded(text), word)
    return folded


def variants(texts: Collection[str]) -> dict[str, list[str]]:
    """The texts that are one word but for letter case, spacing or a last dot, by that word."""
    groups, sense = defaultdict(list), _sense_among(texts)
    for text in texts:
        groups[sense(text)].append(text)
    return {word: group for word, group in groups.items() if len(group) > 1}


def usual_spellings(commonest_first: Collection[str]) -> dict[str, str]:
    """The commonest spelling of each word that has several, unless case may mean something.

    >>> usual_spellings(["North", "South", "NORTH"]), usual_spellings(["AA", "Aa"])
    ({'north': 'North'}, {})
    """
    found = variants(commonest_first)
    if any(map(_CASE_MATTERS.fullmatch, found)):
        return {}
    return {folded(text): group[0] for group in found.values() for text in group}


def respellings(texts: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each new text that is a known one in another spelling, that one.

    >>> respellings(["MALE", "female", "other"], ["Male", "female"])
    {'MALE': 'Male'}
    >>> respellings(["N"], ["yes", "no"]), respellings(["N"], ["yes", "no", "maybe"])
    ({'N': 'no'}, {})
    """
    known = set(known)
    unclear, sense = variants(known), _sense_among(known)
    usual = {sense(text): text for text in known}
    words = {text: sense(text) for text in texts if text not in known}
    return {
        text: usual[word]
        for text, word in words.items()
        if word in usual and word not in unclear and not _CASE_MATTERS.fullmatch(word)
    }
