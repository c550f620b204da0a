"""The shipped policy as it would be had it never met an environment, for honest scores there."""

from collections.abc import Iterable
from functools import cache

import pandas as pd

from environments.names import matches
from environments.natural import FAMILIES
from metalearner.policy import Policy
from metalearner.tuning.known import known_environments
from metalearner.tuning.learning import learn_beliefs
from toolbox.workers import SingleThreadedBlas

# Environments whose data, or whose generator, the policy may know by another name.
ALIASES = FAMILIES | {
    "athlete_body_fat": "ais",
    "diabetes": "diabetes_progression",
    "land_rent": "minnesota_farmland",
    "linear": "generated_linear",
    "mortality": "city_mortality",
    "validity": "generated_validity",
    "wine": "wine_cultivar",
}


def known_families(task: str, *names: str) -> tuple[str, ...]:
    """The families of these environments that the shipped policy learned this task from.

    >>> known_families("regression", "diabetes"), known_families("regression", "my_table")
    (('diabetes_progression',), ())
    """
    shipped = Policy.shipped()
    if task not in shipped.tasks:
        return ()
    # A table that is known for one task can have relatives that are known for another.
    family_of = ALIASES | {
        name: kin for one in shipped.tasks for name, kin in _families(one).items()
    }
    spellings = {*family_of, *family_of.values()}

    def root(name: str) -> str:
        family = family_of.get(ALIASES.get(name, name), ALIASES.get(name, name))
        return ALIASES.get(family, family)

    roots = {root(found) for name in names for found in matches(name, spellings)}
    return tuple(sorted({kin for name, kin in _families(task).items() if root(name) in roots}))


@cache
def _families(task: str) -> dict[str, str]:
    places = known_environments(task).index.to_frame()
    return dict(zip(places["environment"], places["family"], strict=True))


@cache
def policy_without(task: str, families: tuple[str, ...]) -> Policy:
    """The shipped policy, with its beliefs about a task learned again without these families.

    Its settings stay, and so does how alike it takes the learners' predictions to be.
    """
    shipped = Policy.shipped()
    if not families:
        return shipped
    table, held = known_environments(task), shipped.beliefs[task]
    others = table[~table.index.get_level_values("family").isin(families)]
    likeness = pd.DataFrame(held.style @ held.style.T, held.learners, held.learners)
    with SingleThreadedBlas():
        learner_families = dict(zip(held.learners, held.families, strict=True))
        beliefs = learn_beliefs(others, likeness, learner_families)
    origin = {task: {"held out": list(families)}}
    return Policy({task: beliefs}, {task: shipped.settings[task]}, origin, shipped.patience)


def held_out_text(task: str, names: Iterable[str]) -> str:
    """For a study's method. Empty if the shipped policy knows none of the environments."""
    known = [bool(known_families(task, name)) for name in names]
    if not any(known):
        return ""
    which = "this environment" if len(known) == 1 else f"{sum(known)} of these environments"
    return (
        f"The shipped policy learned from {which}, so there the adaptive learner uses one that was "
        "learned again, under the shipped settings, with the environment's whole family held out."
    )
