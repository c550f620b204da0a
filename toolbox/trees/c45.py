"""Quinlan's C4.5."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from toolbox.arrays import Floats, Integers, Mask
from toolbox.base import Classifier, Model
from toolbox.conditions import Condition
from toolbox.encoding import Feature, Table
from toolbox.problem import Problem
from toolbox.readable import Readable, Say
from toolbox.trees.induction import Branching, Ranked, c45_tree

PRIOR_ROWS = 1.0  # so few that a leaf of two rows or more hardly ever changes its class
SETTINGS = {
    "confidence": [Interval(Real, 0, 0.5, closed="right")],
    "min_cases": [Interval(Real, 0, None, closed="neither")],
}


def shrunk_shares(tree: Branching, prior: Floats) -> Floats:
    """Each node's class shares, drawn towards its parent's by `PRIOR_ROWS`."""
    widths, sizes = tree.nodes["width"], tree.nodes["size"][:, None] + PRIOR_ROWS
    shares, level, above = np.empty_like(tree.counts), slice(0, 1), prior[None]
    while len(above):  # the nodes are breadth first
        shares[level] = (tree.counts[level] + PRIOR_ROWS * above) / sizes[level]
        above = np.repeat(shares[level], widths[level], axis=0)
        level = slice(level.stop, level.stop + len(above))
    return shares


@dataclass(frozen=True)
class C45Tree:
    """A pruned tree, and the class probabilities at each of its nodes."""

    tree: Branching
    outcomes: Floats

    @property
    def tested(self) -> Integers:
        return np.unique(self.tree.nodes["feature"][self.tree.nodes["width"] > 0])

    def predict(self, table: Table) -> Floats:
        return self.tree.follow(table.values, self.outcomes)

    def lines(self, features: list[Feature], say: Say) -> list[str]:
        if not self.tree.children(0):
            return [say(self.outcomes[0])]
        lines, stack = [], [("", 0, -1, False)]
        while stack:
            head, node, depth, stops = stack.pop()
            if stops or not self.tree.children(node):
                lines.append(f"{'    ' * depth}{head} {say(self.outcomes[node])}")
                continue
            lines += [f"{'    ' * depth}{head}"] if head else []
            for text, child in reversed(self._branches(features, node)):
                stack.append((text, child, depth + 1, child == node))
        return lines

    def _branches(self, features: list[Feature], node: int) -> list[tuple[str, int]]:
        """Each branch's heading and child. Values that have no branch stay at the node."""
        index, cut = int(self.tree.nodes["feature"][node]), float(self.tree.nodes["cut"][node])
        children, feature = self.tree.children(node), features[index]
        if feature.kind != "category":
            above = Condition(index, ">", 0.0 if feature.kind == "flag" else cut)
            return [(f"if {above.text(features)}:", children[-1]), ("else:", children[0])]
        tests = [
            Condition(index, "is", code).text(features)
            if code < len(feature.levels)
            else f"{feature.name} is rare or new"
            for code in self.tree.nodes["branch"][children]
        ]
        heads = [f"{'else if' if k else 'if'} {test}:" for k, test in enumerate(tests)]
        return [*zip(heads, children, strict=True), ("else:", node)]


def nominal_features(table: Table) -> Mask:
    return np.array([feature.kind in ("category", "flag") for feature in table.features])


def fit_c45(problem: Problem, rows: Integers, min_cases: float, confidence: float) -> C45Tree:
    labels, weights = problem.target[rows].argmax(axis=1), problem.weights[rows]
    values, nominal = problem.table.values[rows], nominal_features(problem.table)
    data = Ranked.of(values, nominal, labels, problem.target.shape[1], weights.sum())
    tree = c45_tree(data, weights, min_cases, confidence)
    return C45Tree(tree, shrunk_shares(tree, problem.mean_target(rows)))


class C45Classifier(Classifier, Readable):
    """A tree grown by gain ratio and pruned by pessimistic errors (Quinlan, 1993; release 8).

    A category gets a branch per value, and a row with a gap goes down every branch with a
    fraction of its weight. Pruning may put a fork's largest branch in its place. The folds only
    calibrate the probabilities. `describe()` prints the tree.

    Parameters
    ----------
    confidence : float in (0, 0.5]
        The lower, the more errors a leaf is feared to make, and the more is pruned.
    min_cases : float
        The rows that two branches of a fork must each hold. A row of average weight counts as 1.

    >>> X = [[sky, wind] for sky in ("cloud", "rain", "sun") for wind in range(20)]
    >>> y = ["out" if sky == "sun" or (sky == "cloud" and wind < 8) else "in" for sky, wind in X]
    >>> for line in C45Classifier().fit(X, y).describe().splitlines():
    ...     print(line.split(" (")[0])
    if x0 is 'cloud':
        if x1 > 7: in
        else: out
    else if x0 is 'rain': in
    else if x0 is 'sun': out
    else: in
    """

    _parameter_constraints: ClassVar = SETTINGS
    has_plain_form = False

    def __init__(
        self, *, confidence: float = 0.25, min_cases: float = 2, random_state: Any = 0
    ) -> None:
        self.confidence = confidence
        self.min_cases = min_cases
        self.random_state = random_state

    def _learn(self, problem: Problem) -> tuple[Model, Floats]:
        def validate(_: int, train: Integers, test: Integers) -> Floats:
            model = fit_c45(problem, train, self.min_cases, self.confidence)
            return model.tree.follow(problem.table.values[test], model.outcomes)

        out_of_fold = problem.folds.pool(problem.map_folds(validate))
        rows = np.arange(len(problem))
        return fit_c45(problem, rows, self.min_cases, self.confidence), out_of_fold

    @property
    def _tests_gaps(self) -> bool:
        return bool(np.isin(self.model_.tested, self.encoder_.design.gappy).any())

    def describe(self) -> str:
        """The tree, in the column names, units and category values of the training table."""
        check_is_fitted(self, "model_")
        lines = self.model_.lines(self.encoder_.features, self._say)
        if self._tests_gaps:
            lines.append("(a missing value takes every branch, weighted by its training rows)")
        return "\n".join(lines)
