"""How each feature that a rule may ask about is read from the user's columns."""

from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Literal

from toolbox.encoding import Encoder, Feature
from toolbox.encoding.categories import CategoryReader, MixedReader
from toolbox.encoding.dates import DateReader, DurationReader
from toolbox.encoding.numbers import NumberReader, parse_number
from toolbox.encoding.text import TextReader

Reading = Literal[
    "number", "number_among_words", "category", "word_among_numbers", "has_word",
    "moment", "month", "weekday", "hour", "hours",
]  # fmt: skip
DATE_PARTS: tuple[Reading, ...] = ("moment", "month", "weekday", "hour")
ANSWERS = {True: ("yes", "y", "t", "true", 1.0), False: ("no", "n", "f", "false", 0.0, -1.0)}


@dataclass(frozen=True)
class Input:
    feature: Feature
    reading: Reading | None  # None if no export can read it
    column: str = ""
    position: int = 0
    namesakes: tuple[str, ...] = ()  # other columns whose names differ at most in case
    word: str = ""
    zone: Any = None
    alike: dict[Any, list[str]] = field(default_factory=dict)  # by lower case, or by yes or no

    def spellings(self, named: list[str]) -> tuple[list[str], dict[str | float, str]]:
        """The texts that stand for themselves, and the level that any other stands for.

        The second is by the text in lower case, or by the number that it spells.
        """
        meant: dict[str | float, str] = {}
        for level in self.feature.levels:
            if (number := parse_number(level)) is not None and abs(number) < 2**53:
                meant[number] = level
        meant |= {word: meant[n] for word, n in (("true", 1), ("false", 0)) if n in meant}
        for key, texts in self.alike.items():
            meant |= dict.fromkeys(ANSWERS.get(key, (key,)), texts[0])
        meant = {key: level for key, level in meant.items() if level in named}
        known = dict.fromkeys([*self.feature.levels, *chain(*self.alike.values())])
        return [text for text in known if {text.casefold(), parse_number(text)} & {*meant}], meant


def inputs_of(encoder: Encoder) -> tuple[Input, ...]:
    """One for each of the encoder's features."""
    by_case: dict[str, list[int]] = {}
    for position, name in enumerate(encoder.names):
        by_case.setdefault(name.lower(), []).append(position)
    found = []
    for position, reader in encoder.readers.items():
        name = encoder.names[position]
        namesakes = tuple(encoder.names[p] for p in by_case[name.lower()] if p != position)
        place: dict[str, Any] = {"column": name, "position": position, "namesakes": namesakes}
        found += [replace(one, **place) for one in _read_by(reader)]
    return tuple(found[index] for index in encoder.varying)


def _read_by(reader: Any) -> list[Input]:
    features = reader.features
    match reader:
        case NumberReader():
            return [Input(features[0], "number")]
        case CategoryReader():
            return [Input(features[0], "category")]
        case MixedReader(numbers_are_levels=both):
            text = Input(features[1], "category" if both else "word_among_numbers")
            return [Input(features[0], "number_among_words"), text]
        case TextReader(whole=whole, words=words):
            flags = zip(features[1:], words, strict=True)
            return _read_by(whole) + [Input(flag, "has_word", word=word) for flag, word in flags]
        case DateReader(zone=zone):
            return [Input(*pair, zone=zone) for pair in zip(features, DATE_PARTS, strict=True)]
        case DurationReader():
            return [Input(features[0], "hours")]
        case object(readers=parts):  # a written test has a reader to itself
            return [_read_by(inner)[part] for inner, part in parts]
        case object(reader=inner, spellings=spellings):  # a hard rule forgives other spellings
            return [replace(one, alike=spellings.known) for one in _read_by(inner)]
    return [Input(feature, None) for feature in features]
