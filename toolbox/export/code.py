"""What the Python and the SQL exports share."""

from collections.abc import Callable

from toolbox.conditions import Condition, last_second
from toolbox.export.rule import TOTAL, SimpleRule


def variables(rule: SimpleRule, spell: Callable[[str], str], reserved: set[str]) -> dict[int, str]:
    """A name for each input that is read, like its own, and unlike any other in any case."""
    names, taken = {TOTAL: "total"}, {"total", *map(str.lower, reserved)}
    for index in rule.used:
        source = rule.inputs[index]
        if source.reading is None:
            raise ValueError(f"The way that column {source.column!r} is read cannot be exported.")
        name = spell(source.feature.name)
        while name.lower() in taken:
            name += "_"
        names[index] = name
        taken.add(name.lower())
    return names


def operands(rule: SimpleRule, condition: Condition) -> list[str | float]:
    """What a condition compares with. A date is text, which sorts as time does."""
    feature = None if condition.feature == TOTAL else rule.inputs[condition.feature].feature
    if feature and feature.kind == "category":
        return [feature.levels[int(code)] for code in condition.values]
    if feature and feature.kind == "date":
        return [str(last_second(days)).replace("T", " ") for days in condition.values]
    return [float(value) for value in condition.values]
