"""Ridge and logistic regression."""

from numbers import Real
from typing import Any, ClassVar

from sklearn.utils._param_validation import Interval

from toolbox.arrays import Floats
from toolbox.base import Classifier, Learner, Model, Regressor
from toolbox.encoding import Table
from toolbox.linear.penalised import fit_linear
from toolbox.problem import Problem


def standard_view(table: Table) -> Floats:
    return table.standard


class Penalised(Learner):
    """A linear model with one penalty, given or chosen by validation."""

    keeps_rows = False
    _parameter_constraints: ClassVar = {
        "penalty": [Interval(Real, 0, None, closed="neither"), None]
    }

    def __init__(self, *, penalty: float | None = None, random_state: Any = 0) -> None:
        self.penalty = penalty
        self.random_state = random_state

    def _learn(self, problem: Problem) -> tuple[Model, Floats]:
        return fit_linear(problem, standard_view, self.penalty)


class RidgeRegressor(Regressor, Penalised):
    """Least squares on standardised columns, with the penalty `penalty` |b|^2.

    One eigendecomposition a fold gives every penalty (Hoerl and Kennard, 1970). With
    `penalty=None` the folds choose it.

    >>> model = RidgeRegressor().fit([[0], [1], [2], [3], [4]], [1, 3, 5, 7, 9])
    >>> model.predict([[6]]).round(2)
    array([13.])
    """


class LogisticClassifier(Classifier, Penalised):
    """Softmax regression on standardised columns, with the penalty `penalty` |b|^2 / 2.

    All folds are solved together. With `penalty=None` they choose the penalty.

    >>> model = LogisticClassifier().fit([[x] for x in range(10)], ["low"] * 5 + ["high"] * 5)
    >>> model.predict([[1], [8]]).tolist()
    ['low', 'high']
    """
