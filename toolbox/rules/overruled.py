"""A fitted readable learner, held to hard rules."""

from typing import Any

import numpy as np

from toolbox.arrays import Floats, Integers
from toolbox.export.hard import obeying
from toolbox.export.rule import SimpleRule
from toolbox.losses import decide
from toolbox.rules.binding import RuleSet


def decide_allowed(chances: Floats, costs: Floats | None) -> Integers:
    """Like `decide`, but never a class that `RuleSet.restrict` has ruled out."""
    if costs is None:
        return decide(chances, None)
    return np.where(chances > 0, chances @ costs, np.inf).argmin(axis=1)


class Overruled:
    """Predicts as `learner` does, except where that would break a hard rule."""

    def __init__(self, learner: Any, rules: RuleSet) -> None:
        self.learner, self.rules = learner, rules.hard

    def predict_proba(self, X: Any) -> Floats:
        return self.rules.restrict(X, self.learner.predict_proba(X))

    def predict(self, X: Any) -> Any:
        if self.learner.task == "regression":
            return self.rules.restrict(X, self.learner.predict(X)[:, None])[:, 0]
        return self.learner.classes_[self._decide(self.predict_proba(X))]

    def simple_rule(self) -> SimpleRule:
        """The learner's rule and the hard rules as one, as `toolbox.export` takes it."""
        return self.obeyed_by(self.learner.simple_rule())

    def obeyed_by(self, rule: SimpleRule) -> SimpleRule:
        return obeying(rule, self.rules, self._decide)

    def _decide(self, chances: Floats) -> Integers:
        return decide_allowed(chances, self.learner.costs_)

    def describe(self) -> str:
        """The learner's rule, then the hard rules that overrule it."""
        instead = "nearest value" if self.learner.task == "regression" else "next best class"
        lines = [f"  {rule.wording or rule.name}" for rule in self.rules.rules]
        return "\n".join(
            [self.learner.describe(), f"but take the {instead} where that would break:", *lines]
        )
