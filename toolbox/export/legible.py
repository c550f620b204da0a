"""Users' text as it may be set in a page or a drawing."""

import re
import unicodedata

LEFT_TO_RIGHT_MARK = "\u200e"
JOINERS = "\u200c\u200d"  # part of the spelling of Persian words and of emoji
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_PHRASE = re.compile(f"[{_RIGHT_TO_LEFT}](?:[\\s_{JOINERS}]*[{_RIGHT_TO_LEFT}])*")


def legible(text: str) -> str:
    r"""Invisible characters spelled out, and right-to-left words kept from moving their neighbours.

    >>> print(legible("bell\x07 and override\u202e"))
    bell\x07 and override\u202e
    """
    if text.isascii() and text.isprintable():
        return text
    spelled = "".join(one if _harmless(one) else ascii(one)[1:-1] for one in text)
    return _PHRASE.sub(lambda phrase: phrase[0] + LEFT_TO_RIGHT_MARK, spelled)


def _harmless(letter: str) -> bool:
    return letter.isprintable() or letter in f"\n{JOINERS}" or unicodedata.category(letter) == "Zs"
