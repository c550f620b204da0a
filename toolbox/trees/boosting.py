"""Gradient-boosted trees."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from toolbox.arrays import Floats, Integers
from toolbox.base import Classifier, Learner, LogTarget, Model, Regressor
from toolbox.encoding import Table
from toolbox.losses import Loss
from toolbox.problem import Problem
from toolbox.trees.boosters import Booster, Settings, choose_engine, outputs_of
from toolbox.trees.inputs import TreeInputs, fit_tree_inputs

STRIDE = 10  # rounds between validations
MAX_ROUNDS = 400
PATIENCE = 20  # rounds without a gain of MIN_GAIN before stopping
MIN_GAIN = 1e-3
FACTOR = Interval(Real, 0, 100, closed="right")


@dataclass(frozen=True)
class BoostedModel:
    members: list[tuple[TreeInputs, Booster]]
    rounds: int
    loss: Loss

    def predict(self, table: Table) -> Floats:
        scores = [booster.scores(inputs(table), 0, self.rounds) for inputs, booster in self.members]
        return outputs_of(np.mean(scores, axis=0), self.loss)


@dataclass(kw_only=True, repr=False, eq=False)
class _Boosting(Learner):
    rate: float = 0.12
    leaves_factor: float = 1.0
    leaf_rows_factor: float = 1.0
    columns_factor: float = 1.0
    random_cuts: bool | None = None
    penalty: float = 1.0
    random_state: Any = 0

    keeps_rows = False
    least_share = 0.1
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "rate": [Interval(Real, 0, 1, closed="right")],
        "leaves_factor": [FACTOR],
        "leaf_rows_factor": [FACTOR],
        "columns_factor": [FACTOR],
        "random_cuts": ["boolean", None],
        "penalty": [Interval(Real, 0, None, closed="left")],
    }

    def _settings_for(self, problem: Problem, fold: int) -> Settings:
        n_rows, width = len(problem), problem.shape.width
        leaves = np.clip(0.28 * n_rows**0.5, 4, 100)
        leaf_rows = np.clip(n_rows**0.5 / 4, 1, 20)
        column_share = min(1, max(min(0.6, 5 / width**0.5), 3 / width))
        # On few rows the best cut between classes is mostly noise.
        noisy = problem.is_classification and n_rows < 700
        return Settings(
            loss=problem.loss,
            rate=self.rate,
            leaves=max(2, int(self.leaves_factor * leaves)),
            leaf_rows=max(1, int(self.leaf_rows_factor * leaf_rows)),
            column_share=min(1, self.columns_factor * column_share),
            random_cuts=noisy if self.random_cuts is None else bool(self.random_cuts),
            penalty=self.penalty,
            seed=int(problem.rng(fold).integers(2**31 - 1)),
        )

    def _learn(self, problem: Problem) -> tuple[Model, Floats]:
        engine, folds = choose_engine(), problem.folds

        def start(fold: int, rows: Integers, *_: object) -> tuple[TreeInputs, Booster]:
            fitted, inputs = fit_tree_inputs(problem, rows)
            settings = self._settings_for(problem, fold)
            return fitted, engine(inputs, problem.target[rows], problem.weights[rows], settings)

        members = problem.map_folds(start)
        tests = [members[k][0](problem.table, test) for k, (_, test) in enumerate(folds.splits)]
        if not folds.can_average:
            members.append(start(len(folds), np.arange(len(problem))))
        rounds, out_of_fold = _grow_together(problem, [booster for _, booster in members], tests)
        members = members if folds.can_average else members[-1:]
        for _, booster in members:
            booster.finish(rounds)
        return BoostedModel(members, rounds, problem.loss), out_of_fold


def _grow_together(
    problem: Problem, boosters: list[Booster], tests: list[Floats]
) -> tuple[int, Floats]:
    """Stop all folds at one round, which is far less optimistic than each at its own best."""
    scores = [np.zeros((len(test), 1)) for test in tests]
    rounds, best_loss, last_gain, gain_loss = 0, np.inf, 0, np.inf

    def advance(index: int) -> None:
        boosters[index].grow(STRIDE)
        if index < len(tests):
            added = boosters[index].scores(tests[index], rounds, rounds + STRIDE)
            scores[index] = scores[index] + added

    while rounds < MAX_ROUNDS and rounds - last_gain < PATIENCE:
        problem.workers.map(advance, range(len(boosters)))
        rounds += STRIDE
        out_of_fold = outputs_of(problem.folds.pool(scores), problem.loss)
        loss = problem.validated_loss(out_of_fold)
        if not loss >= best_loss:
            best_loss, best = loss, (rounds, out_of_fold)
        if loss < gain_loss * (1 - MIN_GAIN):
            gain_loss, last_gain = loss, rounds
        if problem.workers.should_stop():
            break
    return best


class BoostingClassifier(Classifier, _Boosting):
    """Small trees, each fitted to what the earlier ones got wrong (Friedman, 2001).

    Each fold grows its own sum of trees; they stop together and are averaged to predict.

    `rate` shrinks each tree, and `penalty` is the L2 penalty on its leaves' values. The leaves in
    a tree, the least rows in a leaf and the share of columns that a tree sees all follow the
    table's size; `leaves_factor`, `leaf_rows_factor` and `columns_factor` multiply them. With
    `random_cuts`, each column offers one cut at random: by default, for classes on under 700 rows.

    >>> model = BoostingClassifier().fit([[x] for x in range(40)], ["a"] * 20 + ["b"] * 20)
    >>> model.predict([[5], [35]]).tolist()
    ['a', 'b']
    """


@dataclass(kw_only=True, repr=False, eq=False)
class BoostingRegressor(Regressor, LogTarget, _Boosting):
    """Small trees, each fitted to the residuals of the earlier ones (Friedman, 2001).

    Its settings are those of `BoostingClassifier`. With `log_target`, it learns the logarithm of
    the target, which suits skewed amounts.

    >>> model = BoostingRegressor().fit([[x] for x in range(40)], [1] * 20 + [10] * 20)
    >>> model.predict([[5], [35]]).round()
    array([ 1., 10.])
    """

    log_target: bool = False

    _parameter_constraints: ClassVar = (
        _Boosting._parameter_constraints | LogTarget._parameter_constraints
    )
