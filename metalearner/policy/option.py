"""Understanding the `policy` option, and what it needs to know of a table."""

import reprlib
from os import PathLike
from pathlib import Path
from typing import Any

from sklearn.utils.validation import check_is_fitted

from metalearner.features.registry import measures
from metalearner.policy.policy import Policy
from metalearner.policy.selected import SelectorPolicy

UNFITTED = (
    "The selector given as policy is not fitted. Fit it first; and in a parameter grid, which "
    "clones its values, wrap it in sklearn.frozen.FrozenEstimator."
)


def as_policy(option: Any) -> Policy | SelectorPolicy:
    """From None, a policy, the path of one, or a fitted selector."""
    if option is None:
        return Policy.shipped()
    if isinstance(option, Policy | SelectorPolicy):
        return option
    if isinstance(option, str | PathLike):
        if not Path(option).is_file():
            raise FileNotFoundError(
                f"policy={str(option)!r} is not a file. Give one that `tune` wrote, a Policy such "
                "as Policy.flat(), or None for the shipped one."
            )
        return Policy.load(option)
    if isinstance(option, type) or not all(hasattr(option, name) for name in ("fit", "rank")):
        raise TypeError(
            f"policy must be a Policy, its path or a fitted selector, not {reprlib.repr(option)}."
        )
    check_is_fitted(option, msg=UNFITTED)
    return SelectorPolicy(option)


def measures_for(policy: Policy | SelectorPolicy, task: str) -> list[str]:
    """The meta-features that it reads, all of which this process can measure."""
    names, known = policy.reads(task), measures(task)
    if lacking := [name for name in names if name not in known]:
        raise ValueError(
            f"The policy reads {lacking[0]!r}, which is not a meta-feature of {task} here. If it "
            "is your own, call register_measure first. A selector must be fitted on a data frame "
            "of this task's meta-features."
        )
    return names
