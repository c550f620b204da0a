"""What the policy saw in a table, in plain text."""

from collections.abc import Mapping
from typing import Any

from metalearner.features import catalogue

EXPLAINED = 3  # learners


def properties(reasons: Mapping[str, str], task: str) -> str:
    """Measures that are each "high" or "low", in words."""
    if not reasons:
        return ""
    described = catalogue(task)["description"]
    return ", and ".join(f"{level} in {described.get(n, n)}" for n, level in reasons.items())


def environment_text(model: Any) -> str:
    """The properties of the table that spoke for the learners that the model trusts most."""
    if not model.reasons_:
        return ""
    spoken = [(name, reasons) for name, reasons in model.reasons_.items() if reasons][:EXPLAINED]
    if not spoken:
        return "Nothing about this table favoured these learners before validation."
    lines = [f"  {name}, as it is {properties(reasons, model.task)}" for name, reasons in spoken]
    return "\n".join(["Beside the tables that the policy knows, this one favoured:", *lines])
