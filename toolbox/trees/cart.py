"""A single decision tree, small enough to read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils._param_validation import Interval

from toolbox.arrays import Floats, Integers
from toolbox.base import Classifier, Model, Regressor
from toolbox.conditions import Condition, round_cut
from toolbox.encoding import Table
from toolbox.export.rule import Fork, Node, SimpleRule
from toolbox.problem import Problem
from toolbox.readable import Readable, ToLeaf

PRIOR_ROWS = 2.0


@dataclass(frozen=True)
class Tree:
    """Split k divides node `parents[k]` into node 2k + 1 (no) and node 2k + 2 (yes).

    The splits are in the order of growth, best first, so any prefix of them is a tree too.
    """

    parents: list[int]
    conditions: list[Condition]
    outcomes: Floats  # by node

    def first(self, n_splits: int) -> "Tree":
        nodes = self.outcomes[: 2 * n_splits + 1]
        return Tree(self.parents[:n_splits], self.conditions[:n_splits], nodes)

    def stages(self, values: Floats) -> Iterator[Integers]:
        """Each row's node after 0, 1, 2, ... splits."""
        nodes = np.zeros(len(values), dtype=int)
        yield nodes
        for k, (parent, condition) in enumerate(zip(self.parents, self.conditions, strict=True)):
            nodes = np.where(nodes == parent, 2 * k + 1 + condition.holds(values), nodes)
            yield nodes

    def predict(self, table: Table) -> Floats:
        *_, nodes = self.stages(table.values)
        return self.outcomes[nodes]

    def outline(self, blank: SimpleRule, leaf: ToLeaf) -> SimpleRule:
        def below(node: int) -> Node:
            if node not in self.parents:
                return leaf(self.outcomes[node])
            k = self.parents.index(node)
            return Fork(self.conditions[k], below(2 * k + 2), below(2 * k + 1))

        return replace(blank, tree=below(0))


@dataclass(frozen=True)
class Ranks:
    """Numbers as ranks, with gaps lowest, then level indicators.

    Unlike raw values, ranks survive the single precision in which trees are grown.
    """

    table: Table
    distinct: list[Floats]
    matrix: Floats

    @classmethod
    def of(cls, table: Table) -> "Ranks":
        design = table.encoder.design
        columns = table.values[:, design.numeric].T
        distinct = [np.unique(column[~np.isnan(column)]) for column in columns]
        ranks = [
            np.where(np.isnan(column), -1, np.searchsorted(values, column))
            for values, column in zip(distinct, columns, strict=True)
        ]
        flags = table.standard[:, len(ranks) :].T
        return cls(table, distinct, np.array([*ranks, *flags], dtype=np.float32).T)

    def condition(self, column: int, threshold: float) -> Condition:
        """The test on the original feature that `matrix[:, column] > threshold` stands for."""
        design = self.table.encoder.design
        feature, level = int(design.source[column]), column - len(design.numeric)
        if level >= len(design.level_code):
            return Condition(feature, "is missing")
        if level >= 0:
            return Condition(feature, "is", design.level_code[level])
        if threshold < 0:
            return Condition(feature, "is given")
        below, above = self.distinct[column][int(threshold) : int(threshold) + 2]
        return Condition(feature, ">", round_cut(below, above))


def grow_tree(ranks: Ranks, problem: Problem, rows: Integers, max_leaves: int) -> Tree:
    """Grow best first, then shrink each node towards its parent, the more the fewer its rows."""
    grower = DecisionTreeRegressor(max_leaf_nodes=max_leaves, random_state=problem.seed)
    grown = grower.fit(ranks.matrix[rows], problem.target[rows], problem.weights[rows]).tree_
    parents = sorted(np.flatnonzero(grown.children_left > 0), key=grown.children_left.item)
    means, sizes = grown.value[:, :, 0], grown.weighted_n_node_samples
    outcomes = [problem.mean_target(rows)]
    for parent in parents:
        for child in grown.children_left[parent], grown.children_right[parent]:
            trust = sizes[child] / (sizes[child] + PRIOR_ROWS)
            outcomes.append(trust * means[child] + (1 - trust) * outcomes[parent])
    conditions = [ranks.condition(grown.feature[node], grown.threshold[node]) for node in parents]
    return Tree(list(map(int, parents)), conditions, np.array(outcomes))


class _Cart(Readable):
    offers_rule = True
    _parameter_constraints: ClassVar = {"max_leaves": [Interval(Integral, 2, None, closed="left")]}

    def __init__(self, *, max_leaves: int = 16, random_state: Any = 0) -> None:
        self.max_leaves = max_leaves
        self.random_state = random_state

    def _learn(self, problem: Problem) -> tuple[Model, Floats]:
        ranks = Ranks.of(problem.table)
        tree = grow_tree(ranks, problem, np.arange(len(problem)), self.max_leaves)
        sizes = np.arange(1, max(1, len(tree.parents)) + 1)

        def validate(_: int, train: Integers, test: Integers) -> Floats:
            grown = grow_tree(ranks, problem, train, self.max_leaves)
            nodes = np.array(list(grown.stages(problem.table.values[test])))
            return grown.outcomes[nodes[np.minimum(sizes, len(nodes) - 1)].T]

        best, out_of_fold = problem.best_setting(problem.map_folds(validate), frugal=True)
        return tree.first(sizes[best]), out_of_fold


class CartClassifier(Classifier, _Cart):
    """A binary tree grown by the Gini index (Breiman, Friedman, Olshen and Stone, 1984).

    The folds choose its size, up to `max_leaves`. `describe()` prints it.

    >>> model = CartClassifier().fit([[x] for x in range(40)], ["a"] * 30 + ["b"] * 10)
    >>> [line.split(" (")[0] for line in model.describe().splitlines()]
    ['if x0 > 29.5: b', 'else: a']
    """


class CartRegressor(Regressor, _Cart):
    """A binary tree grown by squared error, whose size the folds choose.

    >>> model = CartRegressor().fit([[x] for x in range(36)], [0] * 18 + [20] * 18)
    >>> print(model.describe())
    if x0 > 17.5: 19
    else: 1
    """
