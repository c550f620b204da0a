"""Written tests of one column, such as `age < 18`: their grammar, and their meaning on a table.

A test reads the raw column. So it can name a value, or a column, that the learners' encoding
leaves out, and it can also name whatever a learned rule prints.
"""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from toolbox.arrays import Floats
from toolbox.conditions import OPPOSITE, Condition, Operator
from toolbox.encoding import Encoder, Feature, Table
from toolbox.encoding.categories import CategoryReader, MixedReader, spell
from toolbox.encoding.dates import DateReader
from toolbox.encoding.feature import Reader
from toolbox.encoding.meaning import UnusableColumn, choose_reader
from toolbox.encoding.numbers import NumberReader, parse_number, parse_numbers
from toolbox.encoding.text import TextReader
from toolbox.syntax import DATE, PlacedError, meaning_of, nearest, pointing, spell_name

if TYPE_CHECKING:
    from lark import Token, Tree

# A language includes this in its grammar, and hands each `test` node to `ColumnTest.of`.
GRAMMAR = r"""
    test: column _comparison
    _comparison: order _value | equal (_value | _set) | member _set | gap
    column: (WORD+ | QUOTED) ("[" NUMBER "]")?
    !order: ">" | "<=" | ">=" | "<"
    !equal: "is"i "not"i? | "=" | "==" | "!="
    !member: "is"i? "not"i? "in"i
    !gap: "is"i "not"i? ("missing"i | "given"i)
    _set: "{" _value ("," _value)* "}" | "[" _value ("," _value)* "]"
    _value: WORD | NUMBER | DATE | QUOTED
"""
ORDERS = (">", "<=", ">=", "<")


@dataclass(frozen=True)
class ColumnTest:
    """A test as it was written, before its name and values are looked up."""

    name: str
    occurrence: float | None  # among the columns of that name, from 1
    operator: Operator  # "is" and "is not" take one value or several
    values: list["Token"]
    text: str  # the whole rule
    position: int | None

    @classmethod
    def of(cls, node: "Tree[Any]", text: str) -> "ColumnTest":
        return cls.from_parts(node.children[0], node.children[1:], text)

    @classmethod
    def from_parts(cls, column: Any, comparison: list[Any], text: str) -> "ColumnTest":
        """A name that is compared with nothing asks whether the column is given."""
        operator: Any = "is given"
        if comparison:
            words = [word.casefold() for word in comparison[0].children]
            operator = {"order": words[0], "gap": f"is {words[-1]}"}.get(comparison[0].data, "is")
            if "not" in words or "!=" in words:
                operator = OPPOSITE[operator]
        parts = column.children
        occurrence = float(parts[-1]) if parts[-1].type == "NUMBER" else None
        name = " ".join(meaning_of(part) for part in parts if part.type != "NUMBER")
        return cls(name, occurrence, operator, comparison[1:], text, parts[0].start_pos)

    def error(self, message: str, token: "Token | None" = None) -> ValueError:
        position = self.position if token is None else token.start_pos
        return PlacedError(pointing(self.text, position, message))


@dataclass(frozen=True)
class Source:
    """Something that a test can name: a column, or one of the features read from it."""

    name: str
    spelling: str  # as it is printed
    column: int
    part: int  # among its reader's features


def sources_of(encoder: Encoder) -> list[Source]:
    found = [
        (feature.name, column, part)
        for column, name in enumerate(encoder.names)
        for part, feature in enumerate(
            encoder.readers[column].features if column in encoder.readers else [Feature(name)]
        )
    ]
    totals, seen, sources = Counter(name for name, _, _ in found), Counter[str](), []
    for name, column, part in found:
        seen[name] += 1
        spelling = spell_name(name) + (f"[{seen[name]}]" if totals[name] > 1 else "")
        sources.append(Source(name, spelling, column, part))
    return sources


def written_features(encoder: Encoder) -> tuple[list[Feature], list[int]]:
    """The encoder's features under names that can be parsed back, and the column of each."""
    read = [source for source in sources_of(encoder) if source.column in encoder.readers]
    used = [read[index] for index in encoder.varying]
    pairs = zip(encoder.features, used, strict=True)
    return [replace(one, name=source.spelling) for one, source in pairs], [s.column for s in used]


def find_source(test: ColumnTest, sources: list[Source]) -> Source:
    found = [source for source in sources if source.name == test.name]
    if not found:
        hint = nearest(test.name, (source.name for source in sources))
        raise test.error(f"X has no column {test.name!r}. {hint}")
    occurrence = 1 if test.occurrence is None and len(found) == 1 else test.occurrence
    if occurrence is None or occurrence not in range(1, len(found) + 1):
        options = " or ".join(source.spelling for source in found)
        raise test.error(f"say which column {test.name!r} is meant: {options}.")
    return found[int(occurrence) - 1]


def _reader(test: ColumnTest, source: Source, encoder: Encoder, cells: Any) -> tuple[Reader, int]:
    """The column's usual reader where that can answer the test, and which of its features."""
    name, texts = source.name, list(map(meaning_of, test.values))
    try:
        reader = encoder.readers.get(source.column) or choose_reader(name, cells, categorical=False)
    except UnusableColumn:
        reader = CategoryReader(name, ())
    exact = NumberReader(name, -np.inf, np.inf)  # learners see infinities as finite
    if reader.features[source.part].kind == "category":
        if test.operator not in ORDERS:
            return _with_levels(reader, texts), source.part
        if re.fullmatch(DATE, texts[0]):
            return DateReader(name, None), 0
        if len(words := parse_numbers(cells)[1]):
            raise test.error(f"{name!r} holds text such as {words[0]!r}. Test it with is or in.")
        return exact, 0
    if isinstance(reader, MixedReader):
        if test.operator not in ORDERS and None in map(parse_number, texts):
            return _with_levels(CategoryReader(name, ()), texts), 0
        return replace(reader, numbers=exact), 0
    if isinstance(reader, NumberReader):
        return replace(exact, is_flag=reader.is_flag), 0
    return reader, source.part


def _with_levels(reader: Any, texts: list[str]) -> Reader:
    """The reader, with a level of its own for each of `texts`."""
    if isinstance(reader, MixedReader):
        return replace(reader, text=cast(CategoryReader, _with_levels(reader.text, texts)))
    if isinstance(reader, TextReader):
        return replace(reader, whole=cast(CategoryReader, _with_levels(reader.whole, texts)))
    for level in spell(np.array(texts, dtype=object))[1]:
        if _code(reader, level) == len(reader.levels):
            reader = CategoryReader(reader.name, (*reader.levels, level))
    return reader


def _code(reader: Reader, text: str) -> float:
    return float(reader.read(np.array([text], dtype=object))[0][0])


def _value(test: ColumnTest, token: "Token", feature: Feature) -> float:
    """A written value, as the feature encodes it."""
    text = meaning_of(token)
    if feature.kind == "category":
        value: float | None = _code(CategoryReader(test.name, feature.levels), text)
        wanted = "some text. For gaps, write 'is missing'"
    elif feature.kind == "date":
        wanted = "a date such as 2024-01-31"
        try:
            value = _code(DateReader(test.name, None), text) if re.fullmatch(DATE, text) else None
        except ValueError:
            value = None
    else:
        value, wanted = (
            parse_number(text),
            "true or false" if feature.kind == "flag" else "a number",
        )
    if value is None or not np.isfinite(value):
        raise test.error(f"{test.name!r} has to be compared with {wanted}.", token)
    return value


def _condition(test: ColumnTest, index: int, feature: Feature) -> Condition:
    values = [_value(test, token, feature) for token in test.values]
    if test.operator not in ("is", "is not"):
        return Condition(index, test.operator, values[0] if values else 0.0)
    condition = Condition.one_of(index, values)
    if feature.kind == "flag" and values in ([0], [1]):
        condition = Condition(index, ">" if values[0] else "<=", 0.0)
    return condition if test.operator == "is" else condition.opposite


def _warn_of_absent_levels(test: ColumnTest, feature: Feature, codes: Floats, cells: Any) -> None:
    """It may be a slip, but it may as well be a rare value that these rows happen to lack."""
    for token in test.values:
        if _value(test, token, feature) not in codes:
            hint = nearest(meaning_of(token), spell(cells)[1][:1000])
            message = f"{test.name!r} is never {meaning_of(token)!r} in these rows. {hint}"
            warnings.warn(pointing(test.text, token.start_pos, message), stacklevel=2)


@dataclass(frozen=True)
class _Parts:
    """Reads one column once for each test of it."""

    readers: list[tuple[Reader, int]]
    meaning: str = "tested"

    @property
    def features(self) -> list[Feature]:
        return [reader.features[part] for reader, part in self.readers]

    def read(self, cells: Any) -> list[Floats]:
        return [reader.read(cells)[part] for reader, part in self.readers]


@dataclass(frozen=True)
class BoundTests:
    """Tests whose names and values were found in a table. Test k has feature k to itself."""

    conditions: list[Condition]
    features: list[Feature]  # named as they are printed
    columns: list[int]
    encoder: Encoder

    @classmethod
    def of(cls, tests: Sequence[ColumnTest], table: Table) -> "BoundTests":
        sources, conditions, features, columns = sources_of(table.encoder), [], [], []
        readers: dict[int, _Parts] = {}
        for index, test in enumerate(tests):
            source = find_source(test, sources)
            cells = table.raw.column(source.column)
            reader, part = _reader(test, source, table.encoder, cells)
            features.append(feature := replace(reader.features[part], name=source.spelling))
            conditions.append(_condition(test, index, feature))
            if feature.kind == "category":
                _warn_of_absent_levels(test, feature, reader.read(cells)[part], cells)
            columns.append(source.column)
            readers.setdefault(source.column, _Parts([])).readers.append((reader, part))
        # The encoder reads column by column; `varying` puts the features back in the tests' order.
        order = np.argsort(np.argsort(columns, kind="stable")).tolist()
        by_column: dict[int, Reader] = dict(sorted(readers.items()))
        encoder = replace(table.encoder, readers=by_column, varying=order, features=features)
        return cls(conditions, features, columns, encoder)

    def __call__(self, table: Table) -> Floats:
        """What `conditions` are applied to, for any table with the same columns."""
        return self.encoder.encode(table.raw).values.reshape(len(table), len(self.features))
