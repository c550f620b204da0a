"""Fast-and-frugal trees: one question a level, and an exit after each."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Literal, get_args

import numpy as np
import pandas as pd
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from toolbox.arrays import Floats, Integers
from toolbox.column_tests import written_features
from toolbox.conditions import first_met
from toolbox.heuristics.exits import Chase, FanExits, ValidityExits, median_splits
from toolbox.heuristics.fan import Grower, Offer, ranked
from toolbox.heuristics.frugal_tree import FrugalTree, Stakes
from toolbox.heuristics.shell import only, sample_of, values_of
from toolbox.heuristics.thresholds import Thresholds
from toolbox.heuristics.tree_shell import TreeClassifier, TreeModel, encoded_values, exit_shares
from toolbox.problem import Problem

Algorithm = Literal["ifan", "dfan", "max", "zigzag"]
LEVELS = 4
MULTICLASS_LEVELS = 12
MULTICLASS_TREES = 16


@dataclass(frozen=True)
class GrownModel(TreeModel):
    stumps: list[FrugalTree]  # each feature's best question, as a tree of its own


class _Nursery:
    """A problem's rows, prepared once for the fans of all its folds."""

    def __init__(
        self, problem: Problem, stakes: Stakes, options: "FastFrugalTreeClassifier"
    ) -> None:
        self.problem, self.stakes, self.algorithm = problem, stakes, options.algorithm
        enough = int(np.clip(len(problem.classes), LEVELS, MULTICLASS_LEVELS))
        self.levels = options.max_levels or enough
        self.sample, self.weights = sample_of(problem)
        self.labels, features = problem.strata[self.sample], problem.table.features
        self.values = values_of(problem, self.sample)
        self.thresholds = Thresholds(features, self.values, options.max_thresholds)
        self.splits = [] if self.algorithm.endswith("fan") else median_splits(features, self.values)

    def _grower(self, weights: Floats) -> Grower:
        return Grower(self.values, self.labels, weights, len(self.problem.classes), self.stakes)

    def _offers(self, grower: Grower) -> list[Offer]:
        if self.algorithm in ("max", "zigzag"):
            return [ValidityExits(grower, self.splits, zigzag=self.algorithm == "zigzag")]
        # A cue that does not pay alone may pay in company, or by sparing rows a dearer one.
        chases: list[Chase] = ["accuracy"]
        if self.stakes.errors is not None:
            chases += ["cost", "thrift"] if self.stakes.prices else ["cost"]
        refit = self.algorithm == "dfan"
        return [FanExits(grower, self.thresholds, refit=refit, chase=chase) for chase in chases]

    def fan(self, weights: Floats) -> list[FrugalTree]:
        grower = self._grower(weights)
        trees = [tree for offer in self._offers(grower) for tree in grower.grow(offer, self.levels)]
        return ranked(trees, self.stakes)[: None if grower.binary else MULTICLASS_TREES]

    def stumps(self) -> list[FrugalTree]:
        grower = self._grower(self.weights)
        cues = FanExits(grower, self.thresholds, refit=False, chase="accuracy").single_cues()
        return [grower.close(grower.extend(grower.root, *cue)) for cue in cues]

    def on_all_rows(self, trees: list[FrugalTree]) -> list[FrugalTree]:
        if len(self.sample) == len(problem := self.problem):
            return trees
        return [
            tree.counted(problem.table.values, problem.strata, problem.weights) for tree in trees
        ]


class FastFrugalTreeClassifier(TreeClassifier):
    """A few questions in a fixed order, each of which can end the search with an answer.

    Each choice of exits gives a tree, and together they make a fan that runs from few misses to
    few false alarms. The tree with the best balanced accuracy on the training rows is used, or
    the cheapest once `error_costs` or `cue_costs` is given. `fan()` lists them all.

    Parameters
    ----------
    algorithm : {"ifan", "dfan", "max", "zigzag"}
        ifan ranks the cues once and dfan again at each level, as in the R package FFTrees
        (Phillips, Neth, Woike and Gaissmaier, 2017). max and zigzag order median splits by their
        predictive values (Martignon, Katsikopoulos and Woike, 2008).
    max_levels : int, optional
        The most questions. By default 4, or one per class up to 12 if that is more.
    max_thresholds : int
        How many of a number's distinct values, evenly spaced in rank, ifan and dfan try.
    tree : int
        Which tree of the fan to use; 1 is the best on the training rows.
    positive_class : label, optional
        Of two classes, the one that sensitivity is about. By default the one that sorts last.
    error_costs : dict or matrix, optional
        The cost of missing each class, or costs[true, predicted]. An error not named costs 1.
    cue_costs : dict, optional
        The cost of looking up each column, in the same units. A column not named is free.
    random_state : int, generator or None
        Fixes the folds that calibrate the probabilities.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"fever": [0, 0, 1, 1] * 10, "cough": ["dry", "wet"] * 20})
    >>> model = FastFrugalTreeClassifier().fit(X, ["well", "well", "ill", "well"] * 10)
    >>> model.fan().loc[1, "rule"]
    "if fever <= 0: well; else if cough is 'wet': well; else: ill"
    """

    _parameter_constraints: ClassVar = {
        **TreeClassifier._parameter_constraints,
        "algorithm": [StrOptions(set(get_args(Algorithm)))],
        "max_levels": [Interval(Integral, 1, None, closed="left"), None],
        "max_thresholds": [Interval(Integral, 2, None, closed="left")],
        "tree": [Interval(Integral, 1, None, closed="left")],
    }
    model_: GrownModel

    def __init__(
        self,
        *,
        algorithm: Algorithm = "ifan",
        max_levels: int | None = None,
        max_thresholds: int = 10,
        tree: int = 1,
        positive_class: Any = None,
        error_costs: Any = None,
        cue_costs: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.algorithm = algorithm
        self.max_levels = max_levels
        self.max_thresholds = max_thresholds
        self.tree = tree
        self.positive_class = positive_class
        self.error_costs = error_costs
        self.cue_costs = cue_costs
        self.random_state = random_state

    def _learn(self, problem: Problem) -> tuple[GrownModel, Floats]:
        encoder = problem.table.encoder
        features, columns = written_features(encoder)
        stakes = Stakes.read(self, problem.classes, encoder, columns)
        nursery = _Nursery(problem, stakes, self)
        fan = ranked(nursery.on_all_rows(nursery.fan(nursery.weights)), stakes)
        if self.tree > len(fan):
            raise ValueError(f"tree is {self.tree}, but the fan ends at tree {len(fan)}.")

        def validate(_: int, train: Integers, test: Integers) -> Floats:
            tree = nursery.fan(only(nursery.weights, nursery.sample, train))[: self.tree][-1]
            return exit_shares(tree)[first_met(tree.conditions, problem.table.values, test)]

        stumps = nursery.on_all_rows(nursery.stumps())
        model = GrownModel(fan[self.tree - 1], fan, stakes, features, encoded_values, stumps)
        return model, problem.folds.pool(problem.map_folds(validate))

    def cues(self, X: Any = None, y: Any = None, sample_weight: Any = None) -> pd.DataFrame:
        """Like `fan`, for each feature alone at its threshold of best balanced accuracy."""
        check_is_fitted(self, "model_")
        stumps, features = self.model_.stumps, self.encoder_.features
        names = [features[stump.conditions[0].feature].name for stump in stumps]
        return self._report(stumps, pd.Index(names, name="cue"), X, y, sample_weight)
