"""A column as its distinct spellings, and those as a few shapes.

100,000 prices have perhaps five shapes, such as `$9,999.99`. Patterns look at each shape once.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from environments.files.cells import Stored

Texts = NDArray[np.object_]
Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]

# Texts are joined by NUL, which `tidy` has removed, so that one call treats them all.
JOINT = "\0"
# Full-width characters, the typographic minus and apostrophe. Lengths stay as they are.
AS_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: "-", 0x2019: "'"}
_SHAPE = str.maketrans("012345678\1", "9999999990")
_LEADING_ZERO = re.compile(r"0(?<![\d.,]0)(?<!\d[ ']0)")


@dataclass(frozen=True)
class Spellings:
    texts: Texts  # distinct, and tidied
    codes: Positions  # each cell's place among them
    stored: Mask  # whether a workbook holds the text as a number

    @classmethod
    def of(cls, cells: Texts, *, workbook: bool = False) -> Self:
        # Tidying copies the texts side by side in memory, which halves the time of later steps.
        codes, distinct = pd.factorize(np.array(tidy(cells.tolist()), dtype=object))
        stored = np.zeros(len(distinct), dtype=bool)
        if workbook:
            stored[codes[[type(cell) is Stored for cell in cells]]] = True
        return cls(distinct, codes, stored)

    @cached_property
    def counts(self) -> Positions:
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def _shaped(self) -> tuple[Texts, list[tuple[str, Positions]]]:
        if not len(self.texts):
            return self.texts, []
        joined = JOINT.join(self.texts.tolist())
        plain = joined if joined.isascii() else joined.translate(AS_ASCII)
        codes, distinct = pd.factorize(_split(_shape(plain)))
        order, ends = np.argsort(codes, kind="stable"), np.bincount(codes).cumsum().tolist()
        members = [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        texts = self.texts if plain == joined else _split(plain)
        return texts, list(zip(distinct.tolist(), members, strict=True))

    @property
    def shapes(self) -> list[tuple[str, Positions]]:
        """Each shape with the places of its texts. A digit is 9, but a leading zero stays."""
        return self._shaped[1]

    def cut(self, places: Positions, start: int, end: int) -> list[str]:
        """The same part of each text of one shape."""
        texts = self._shaped[0][places].tolist()
        return texts if end - start == len(texts[0]) else [text[start:end] for text in texts]

    def matching(self, pattern: re.Pattern[str]) -> Mask:
        """Which texts have a shape that the pattern matches."""
        found = np.zeros(len(self.texts), dtype=bool)
        for _, places in self.matches(pattern):
            found[places] = True
        return found

    def matches(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Positions]]:
        for shape, places in self.shapes:
            if match := pattern.fullmatch(shape):
                yield match, places

    def among(self, words: Any) -> Mask:
        """Which texts are one of `words`."""
        found, words = np.zeros(len(self.texts), dtype=bool), set(words)
        shapes = set(_shape(JOINT.join(words).translate(AS_ASCII)).split(JOINT))
        for shape, places in self.shapes:
            if shape in shapes:
                found[places] = [text in words for text in self.texts[places]]
        return found

    def first(self, chosen: Mask) -> tuple[str, int]:
        """The first of the chosen texts, and the position of its first cell."""
        place = chosen.argmax()
        return self.texts[place], int((self.codes == place).argmax())


def tidy(texts: list[str]) -> list[str]:
    """Without the differences that no one sees: outer spaces, kinds of space and of accent."""
    joined = JOINT.join(texts)
    if joined.count(JOINT) >= len(texts):  # padding from a fixed-width export
        return tidy([text.replace(JOINT, "") for text in texts]) if texts else []
    if not joined.isascii():
        joined = re.sub("[\u00a0\u2009\u202f]", " ", re.sub("[\u200b\ufeff]", "", joined))
        joined = unicodedata.normalize("NFC", joined)
    return list(map(str.strip, joined.split(JOINT)))


def _shape(text: str) -> str:
    return _LEADING_ZERO.sub("\1", text.replace("\1", "?")).translate(_SHAPE)


def _split(joined: str) -> Texts:
    return np.array(joined.split(JOINT), dtype=object)
