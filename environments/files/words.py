"""One word in several spellings: `North`, `north` and `NORTH`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

# The genotypes Aa and AA differ, and so may the codes a and A. M, f, Y and n are initials.
_CASE_MATTERS = re.compile(r"(?:(\w)\1)+|[^mfynt]")


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split())


def variants(texts: Iterable[str]) -> dict[str, list[str]]:
    """The texts that differ only in letter case, spacing and a last dot, by their folded form."""
    groups = defaultdict(list)
    for text in texts:
        groups[folded(text)].append(text)
    return {word: group for word, group in groups.items() if len(group) > 1}


def usual_spellings(commonest_first: Iterable[str]) -> dict[str, str]:
    """The commonest spelling of each word that has several. None, if case may mean something.

    >>> usual_spellings(["North", "South", "NORTH"]), usual_spellings(["AA", "Aa"])
    ({'north': 'North'}, {})
    """
    found = variants(commonest_first)
    if any(map(_CASE_MATTERS.fullmatch, found)):
        return {}
    return {word: group[0] for word, group in found.items()}


def respellings(texts: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each new text that is a known one in another spelling, that one.

    >>> respellings(["MALE", "female", "other"], ["Male", "female"])
    {'MALE': 'Male'}
    """
    known = set(known)
    unclear = variants(known)
    usual = {folded(text): text for text in known}
    words = {text: folded(text) for text in texts if text not in known}
    return {
        text: usual[word]
        for text, word in words.items()
        if word in usual and word not in unclear and not _CASE_MATTERS.fullmatch(word)
    }
