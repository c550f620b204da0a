"""Learners whose whole model can be printed as a rule."""

from collections.abc import Callable
from typing import Any, ClassVar

from sklearn.utils.validation import check_is_fitted

from toolbox.arrays import Floats
from toolbox.base import Learner
from toolbox.conditions import GAP_POLICY
from toolbox.export.inputs import inputs_of
from toolbox.export.rule import Leaf, SimpleRule
from toolbox.export.text import answer, lines_of
from toolbox.losses import decide

Say = Callable[[Floats], str]
ToLeaf = Callable[[Floats], Leaf]


class Readable(Learner):
    """Its model has `conditions`, and `outline(blank, leaf)`, which fills in a `SimpleRule`.

    `leaf` turns rough outputs into an answer. A model that does not fit that form has
    `lines(features, say)` instead, where `say` words them, and can only be printed.
    """

    keeps_rows = False
    has_plain_form: ClassVar[bool] = True  # False where no fit has an `outline`

    @property
    def can_be_exported(self) -> bool:
        return self.has_plain_form

    def simple_rule(self) -> SimpleRule:
        """The rule with its final answers, as `toolbox.export` takes it."""
        check_is_fitted(self, "model_")
        if not self.can_be_exported:
            raise ValueError(
                f"This {type(self).__name__} is not a plain tree or sum, so it cannot be "
                "exported. describe() prints it."
            )
        return self.model_.outline(self._blank(), self._leaf)

    def describe(self) -> str:
        """The rule, in the column names, units and category values of the training table."""
        check_is_fitted(self, "model_")
        if self.can_be_exported:
            lines = lines_of(self.simple_rule())
        else:
            lines = self.model_.lines(self.encoder_.features, self._say)
        gappy = self.encoder_.design.gappy
        if any(condition.feature in gappy for condition in self.model_.conditions):
            lines.append(GAP_POLICY)
        return "\n".join(lines)

    @property
    def _labels(self) -> tuple[Any, ...]:
        return () if self.task == "regression" else tuple(self.classes_.tolist())

    def _blank(self) -> SimpleRule:
        return SimpleRule(inputs_of(self.encoder_), self._labels, None)

    def _leaf(self, outputs: Floats) -> Leaf:
        predicted = self.link_(outputs[None])
        if self.task == "regression":
            return Leaf(float(predicted[0, 0]))
        return Leaf(int(decide(predicted, self.costs_)[0]), tuple(predicted[0].tolist()))

    def _say(self, outputs: Floats) -> str:
        return answer(SimpleRule((), self._labels, None), self._leaf(outputs))
