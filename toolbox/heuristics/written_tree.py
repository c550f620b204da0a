"""A fast-and-frugal tree that the user writes in words."""

from typing import Any, ClassVar

import numpy as np

from toolbox import column_tests
from toolbox.arrays import Floats, Integers
from toolbox.column_tests import BoundTests, ColumnTest
from toolbox.conditions import GAP_POLICY, first_met
from toolbox.export.inputs import inputs_of
from toolbox.export.rule import SimpleRule
from toolbox.heuristics.frugal_tree import FrugalTree, Stakes
from toolbox.heuristics.tree_shell import TreeClassifier, TreeModel, exit_shares
from toolbox.problem import Problem
from toolbox.syntax import class_named, parse

GRAMMAR = rf"""
    start: (_if test _then answer)* _else _then? answer _POLICY?
    _if: _else? "if"i | "elif"i
    _else: "else"i | "otherwise"i
    _then: (":" | "," | "then"i | "decide"i | "predict"i)+
    answer: _value _SHARE? (";" | "." | ",")?
    _SHARE: /\([0-9]+%\)/
    _POLICY: "{GAP_POLICY}"
    {column_tests.GRAMMAR}
"""
HINTS = dict.fromkeys(["and", "or"], "Each level asks one test; give the next its own 'else if'.")


class WrittenTreeClassifier(TreeClassifier):
    """Your own tree, to be scored, compared and blended like a learned one.

    `fit` finds the columns and classes that `rule` names, and learns only the probabilities at
    its exits. `rule` may be whatever `describe()` or `fan()` of a fast-and-frugal tree printed.
    `positive_class`, `error_costs` and `cue_costs` serve the figures in `fan()`.

    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": [30, 70, 70, None], "pain": ["mild", "mild", "sharp", "sharp"]})
    >>> rule = "if age < 50: home; else if pain is sharp: ward; else: home"
    >>> WrittenTreeClassifier(rule).fit(X, ["home", "ward", "ward", "home"]).predict(X).tolist()
    ['home', 'home', 'ward', 'ward']
    """

    _parameter_constraints: ClassVar = {**TreeClassifier._parameter_constraints, "rule": [str]}

    def __init__(
        self,
        rule: str,
        *,
        positive_class: Any = None,
        error_costs: Any = None,
        cue_costs: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.rule = rule
        self.positive_class = positive_class
        self.error_costs = error_costs
        self.cue_costs = cue_costs
        self.random_state = random_state

    def _blank(self) -> SimpleRule:
        return SimpleRule(inputs_of(self._tests.encoder), self._labels, None)

    def _learn(self, problem: Problem) -> tuple[TreeModel, Floats]:
        nodes: list[Any] = parse(GRAMMAR, self.rule, HINTS).children
        tests = [ColumnTest.of(node, self.rule) for node in nodes if node.data == "test"]
        bound = BoundTests.of(tests, problem.table)
        self._tests = bound
        answers = [node.children[0] for node in nodes if node.data == "answer"]
        classes = tuple(class_named(answer, problem.classes, self.rule) for answer in answers)
        no_rows = np.zeros((len(classes), len(problem.classes)))
        values, labels, weights = bound(problem.table), problem.strata, problem.weights
        tree = FrugalTree(tuple(bound.conditions), classes, no_rows).counted(
            values, labels, weights
        )

        def validate(_: int, train: Integers, test: Integers) -> Floats:
            known = tree.counted(values[train], labels[train], weights[train])
            return exit_shares(known)[first_met(tree.conditions, values, test)]

        stakes = Stakes.read(self, problem.classes, problem.table.encoder, bound.columns)
        model = TreeModel(tree, [tree], stakes, bound.features, bound)
        return model, problem.folds.pool(problem.map_folds(validate))
