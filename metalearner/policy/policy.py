"""The policy: beliefs about learners, and how to act on them at each level of effort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from environments.files.atomic import write_text
from metalearner.policy import document
from metalearner.policy.advice import Advice, Candidate, Effort, Expectation, Settings
from metalearner.policy.beliefs import Beliefs
from toolbox.arrays import Floats

SIZE_MEASURES = ("rows", "features")  # every policy reads these, to set its allowance
BASE_SECONDS, SECONDS_PER_ROOT_ROW = 1.5, 0.05
SECONDS_PER_MILLION_ROWS, SECONDS_PER_MILLION_CELLS = 100.0, 3.0
UNTUNED = {"instant": Settings(), "default": Settings(), "thorough": Settings(0.002, ceiling=6)}
DEEPEST_DISCOUNT = 0.2
SHIPPED = Path(__file__).with_name("shipped.json")


def allowance(features: Mapping[str, float]) -> float:
    """The seconds on one core that a user would grant a table of this size."""
    per_million = SECONDS_PER_MILLION_ROWS + SECONDS_PER_MILLION_CELLS * features["features"]
    rows = features["rows"]
    return BASE_SECONDS + SECONDS_PER_ROOT_ROW * rows**0.5 + per_million * rows / 1e6


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """Which learners to run on a table, when to stop, and how far to trust validation.

    From a table's meta-features it expects a regret, a weight and a cost of each learner. One
    that it has never seen is always given a trial. `tune_policy` learns one from experience.

    >>> Policy.flat()
    <Policy that has learned nothing>
    >>> Policy.shipped().tasks
    ['classification', 'regression', 'comparison']
    """

    beliefs: Mapping[str, Beliefs] = field(default_factory=dict)  # by task
    settings: Mapping[str, Mapping[str, Settings]] = field(default_factory=dict)  # task, effort
    origin: Mapping[str, Any] = field(default_factory=dict)  # by task: what it was learned from
    patience: float = 1.0  # scales the time that it allows

    @classmethod
    def flat(cls) -> "Policy":
        """The policy that believes the same of every learner, and so tries them all."""
        return cls()

    @classmethod
    def shipped(cls) -> "Policy":
        """The default, tuned on public tables."""
        return _shipped()

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Policy":
        """Read a file that `save` wrote."""
        return cls(**document.read(Path(path)))

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as JSON. The file is replaced whole or not at all."""
        write_text(self.to_json(), path)

    def to_json(self) -> str:
        return document.as_text(self.beliefs, self.settings, self.origin, self.patience)

    @property
    def tasks(self) -> list[str]:
        """Those for which it has learned something. For any other it is flat."""
        return list(self.beliefs)

    def reads(self, task: str) -> list[str]:
        """The meta-features that it needs."""
        own = self.beliefs[task].measures if task in self.beliefs else ()
        return list(dict.fromkeys([*SIZE_MEASURES, *own]))

    def advise(
        self,
        task: str,
        features: Mapping[str, float],
        candidates: Sequence[Candidate],
        effort: Effort,
    ) -> Advice:
        """What it expects of these learners on a table with these meta-features."""
        seconds, settings = allowance(features), self.settings.get(task, UNTUNED)[effort]
        advice = Advice(candidates, {}, settings, self.patience * seconds, effort == "instant")
        if (beliefs := self.beliefs.get(task)) is None:
            return advice
        inputs = beliefs.inputs(features)
        costed, expected = _expect(beliefs, inputs, candidates, seconds)
        profile = dict(zip(beliefs.measures, inputs[1:].tolist(), strict=False))
        advice = replace(advice, candidates=costed, expected=expected, profile=profile)
        if advice.single or features["rows"] <= beliefs.most_rows:
            return advice
        price = settings.price * _discount(features, beliefs.most_rows)
        return replace(advice, settings=replace(settings, price=price), beyond=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and self.to_json() == other.to_json()

    def __repr__(self) -> str:
        return (
            f"<Policy for {', '.join(self.tasks)}>"
            if self.tasks
            else "<Policy that has learned nothing>"
        )


@cache
def _shipped() -> Policy:
    return Policy.load(SHIPPED)


def _discount(features: Mapping[str, float], edge: float) -> float:
    """The factor that prices a table longer than any in experience as the longest would be.

    Expected gains stop growing at that edge. If charges went on growing, a plan would drop the
    flexible learners just where there are the most rows to learn from.
    """
    dearer = features["rows"] / edge * allowance({**features, "rows": edge}) / allowance(features)
    return max(float(1 / dearer), DEEPEST_DISCOUNT)


def _expect(
    beliefs: Beliefs, inputs: Floats, candidates: Sequence[Candidate], seconds: float
) -> tuple[list[Candidate], dict[str, Expectation]]:
    # A namesake from another family is another learner.
    rows = {
        key: row for row, key in enumerate(zip(beliefs.learners, beliefs.families, strict=True))
    }
    scenarios, log_priors = beliefs.scenarios(inputs), beliefs.prior @ inputs
    pulls = (beliefs.regret.mean(axis=0) - beliefs.regret)[:, 1:] * inputs[1:]
    pulls = np.add(*np.hsplit(pulls, 2))  # a measure's own, and that of its product with the rows
    factors = np.exp(beliefs.cost @ inputs)
    costed, expected = [], {}
    for one in candidates:
        if (row := rows.get((one.name, one.family))) is not None:
            by_measure = dict(zip(beliefs.measures, pulls[row].tolist(), strict=True))
            expected[one.name] = Expectation(
                scenarios[row], log_priors[row], beliefs.style[row], by_measure
            )
            one = replace(one, cost=float(factors[row] * (one.cost or seconds)))
        costed.append(one)
    return costed, expected
