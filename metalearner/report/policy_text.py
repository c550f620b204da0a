"""What the policy saw in a table, in plain text."""

from collections.abc import Mapping
from typing import Any

from metalearner.features import catalogue

EXPLAINED = 3  # learners
FAVOURED = "Experience with other tables favoured these learners for this one:"


def properties(reasons: Mapping[str, str], task: str) -> str:
    """Measures that are each "high" or "low", in words."""
    if not reasons:
        return ""
    described = catalogue(task)["description"]
    return ", and ".join(f"{level} in {described.get(n, n)}" for n, level in reasons.items())


def favoured(model: Any) -> list[str]:
    """The properties of the table that spoke for the learners that the model trusts most."""
    spoken = [(name, reasons) for name, reasons in model.reasons_.items() if reasons][:EXPLAINED]
    return [f"{name}, as the table is {properties(why, model.task)}" for name, why in spoken]


def environment_text(model: Any) -> str:
    if not model.reasons_:
        return ""
    if not (lines := favoured(model)):
        return "Nothing about this table favoured these learners before validation."
    return "\n  ".join([FAVOURED, *lines])
