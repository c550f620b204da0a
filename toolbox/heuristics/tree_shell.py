"""What grown and written fast-and-frugal trees share: deciding, printing and reporting."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from toolbox.arrays import Floats, Integers
from toolbox.base import Classifier
from toolbox.conditions import GAP_POLICY, first_met
from toolbox.encoding import Feature, Table
from toolbox.error_costs import class_position
from toolbox.export.rule import Leaf, SimpleRule, chain
from toolbox.heuristics.frugal_tree import FrugalTree, Stakes, performance
from toolbox.heuristics.lexicographic import list_lines
from toolbox.heuristics.shell import shrunk_means
from toolbox.losses import decide
from toolbox.problem import Problem
from toolbox.readable import Readable
from toolbox.syntax import spell_value
from toolbox.targets import read_classes, read_weights


def exit_shares(tree: FrugalTree) -> Floats:
    """The rough class probabilities at each exit."""
    totals = tree.counts.sum(axis=0) + 0.5
    return shrunk_means(tree.counts, tree.counts.sum(axis=1), totals / totals.sum())


def encoded_values(table: Table) -> Floats:
    return table.values


@dataclass(frozen=True)
class TreeModel:
    """The tree in use, and the fan that it was chosen from."""

    tree: FrugalTree
    fan: list[FrugalTree]
    stakes: Stakes
    features: list[Feature]  # named as a written rule names them
    read: Callable[[Table], Floats]  # the features' values

    def exits(self, table: Table) -> Integers:
        return first_met(self.tree.conditions, self.read(table))

    def predict(self, table: Table) -> Floats:
        return exit_shares(self.tree)[self.exits(table)]


class TreeClassifier(Classifier, Readable):
    """`predict` gives the class at each row's exit, and `predict_proba` that exit's odds.

    Setting `costs_` after the fit, as an adaptive estimator does, keeps the questions and gives
    each exit the class that is cheapest under its probabilities. The printed rule follows.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {"cue_costs": [Mapping, pd.Series, None]}
    model_: TreeModel

    @property
    def costs_(self) -> Floats | None:
        return self._costs

    @costs_.setter
    def costs_(self, costs: Floats | None) -> None:
        self._costs, self._keeps_exits = costs, False

    def fit_problem(self, problem: Problem) -> Floats:
        out_of_fold = super().fit_problem(problem)
        stakes = self.model_.stakes
        self._costs = stakes.errors_for(problem.weights @ problem.target)
        self._keeps_exits = True
        binary = len(self.classes_) == 2
        self.positive_class_ = self.classes_.tolist()[stakes.positive] if binary else None
        return out_of_fold

    def _exits(self) -> tuple[Integers, Floats]:
        """Each exit's class, and its calibrated probabilities."""
        tree = self.model_.tree
        chances = self.link_(exit_shares(tree))
        chosen = np.array(tree.classes) if self._keeps_exits else decide(chances, self.costs_)
        return chosen, chances

    def predict(self, X: Any) -> Any:
        """The class at each row's exit, as it was spelled in `y`."""
        check_is_fitted(self, "model_")
        exits = self._map_encoded(X, self.model_.exits)
        return self.classes_[self._exits()[0][exits]]

    def simple_rule(self) -> SimpleRule:
        check_is_fitted(self, "model_")
        chosen, chances = self._exits()
        leaves = list(map(Leaf, chosen.tolist(), map(tuple, chances.tolist())))
        return replace(self._blank(), tree=chain(self.model_.tree.conditions, leaves))

    def describe(self) -> str:
        """The tree in words, which `WrittenTreeClassifier` reads back."""
        check_is_fitted(self, "model_")
        answers = [
            f"{spell_value(self.classes_[chosen])} ({chances[chosen]:.0%})"
            for chosen, chances in zip(*self._exits(), strict=True)
        ]
        lines = list_lines(self.model_.tree.conditions, self.model_.features, answers)
        return "\n".join([*lines, GAP_POLICY])

    def fan(self, X: Any = None, y: Any = None, sample_weight: Any = None) -> pd.DataFrame:
        """How each tree does on the given rows, or else on the training rows.

        Trees are numbered from 1, the best on the training rows. `rule` is the tree in words.
        """
        check_is_fitted(self, "model_")
        trees = self.model_.fan
        index = pd.RangeIndex(1, len(trees) + 1, name="tree")
        return self._report(trees, index, X, y, sample_weight)

    def _report(
        self, trees: Sequence[FrugalTree], index: Any, X: Any, y: Any, sample_weight: Any
    ) -> pd.DataFrame:
        if X is not None or y is not None or sample_weight is not None:
            if X is None or y is None:
                raise ValueError("Give both X and y, or nothing for the training rows.")
            values = np.asfortranarray(self._map_encoded(X, self.model_.read))
            classes, codes = read_classes(y, len(values))
            known = [
                class_position(label, self.classes_, "The test target")
                for label in classes.tolist()
            ]
            labels, weights = np.array(known)[codes], read_weights(sample_weight, len(values))
            trees = [tree.counted(values, labels, weights) for tree in trees]
        rows = [
            {
                "nodes": len(tree.conditions),
                **performance(tree, self.model_.stakes),
                "rule": self._words(tree),
            }
            for tree in trees
        ]
        return pd.DataFrame(rows, index)

    def _words(self, tree: FrugalTree) -> str:
        answers = (spell_value(self.classes_[chosen]) for chosen in tree.classes)
        return "; ".join(list_lines(tree.conditions, self.model_.features, answers))
