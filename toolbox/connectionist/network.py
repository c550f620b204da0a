"""A feed-forward network per fold, all trained in one batch."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from toolbox.adam import Adam
from toolbox.arrays import Floats, Integers, chunks
from toolbox.base import Classifier, Learner, LogTarget, Model, Regressor
from toolbox.connectionist.backpropagation import Networks, output_error, outputs_of
from toolbox.encoding import Table
from toolbox.encoding.ramps import Ramps
from toolbox.losses import Loss
from toolbox.problem import Problem

MIN_BATCH, MAX_BATCH = 32, 128
MIN_STEPS, MAX_STEPS = 200, 20_000
MAX_RAMPS = 200
CHECKS = 16  # validations in a full run
PATIENCE = 4  # checks without a gain before stopping
UPKEEP = 4  # steps between applications of weight decay and averaging
COUNT = Interval(Integral, 1, None, closed="left")


def network_inputs(table: Table, ramps: Ramps) -> Floats:
    return np.hstack([table.softened, ramps(table) / 2])


def run(networks: Networks, inputs: Floats, loss: Loss) -> Floats:
    """The networks' mean output."""
    runs = chunks(len(inputs), len(networks.flat) * max(networks.sizes))
    outputs = [outputs_of(networks.forward(inputs[rows])[-1], loss).mean(axis=0) for rows in runs]
    return np.concatenate(outputs)


@dataclass(frozen=True)
class NetworkModel:
    ramps: Ramps
    networks: Networks
    loss: Loss

    def predict(self, table: Table) -> Floats:
        return run(self.networks, network_inputs(table, self.ramps).astype(float), self.loss)


def training_plan(n_rows: int, epochs: int) -> tuple[int, int]:
    """The rows in a batch, and the most steps to take."""
    batch = int(np.clip(n_rows // 8, min(n_rows, MIN_BATCH), MAX_BATCH))
    return batch, int(np.clip(epochs * n_rows / batch, MIN_STEPS, MAX_STEPS))


def _batches(members: list[Integers], size: int, rng: np.random.Generator) -> Iterator[Integers]:
    """Endless (members, size) row numbers, each member going through its own rows in turn."""
    length = size * max(8, -(-max(map(len, members)) // size))
    while True:
        shuffles = [
            np.concatenate([rng.permutation(rows) for _ in range(-(-length // len(rows)))])[:length]
            for rows in members
        ]
        yield from np.array(shuffles).reshape(len(members), -1, size).transpose(1, 0, 2)


def train(
    problem: Problem, inputs: Floats, members: list[Integers], settings: "_Network"
) -> Iterator[Networks]:
    """Train a network on each set of rows, yielding a running average of the weights."""
    rng = problem.rng()
    target, weights = problem.target.astype(np.float32), problem.weights.astype(np.float32)
    sizes = (inputs.shape[1], *[settings.width] * settings.depth, target.shape[1])
    networks = Networks.random(len(members), sizes, rng)
    for bias, rows in zip(networks.biases[-1], members, strict=True):
        mean = problem.mean_target(rows)
        bias[:] = np.log(mean) if problem.is_classification else mean
    gradient = Networks(np.zeros_like(networks.flat), networks.sizes)
    average = networks.flat.copy()
    optimiser = Adam(networks.flat)
    batch, steps = training_plan(max(map(len, members)), settings.epochs)
    decay = settings.decay_factor * float(np.clip(200 / len(problem), 0.1, 1.0))
    for step, rows in zip(range(1, steps + 1), _batches(members, batch, rng), strict=False):
        activities = networks.forward(inputs[rows])
        error = output_error(activities[-1], target[rows], problem.loss)
        networks.backward(activities, error * (weights[rows, None] / batch), gradient)
        rate = settings.rate * min(step / 10, 1.02 - step / steps)
        optimiser.step(gradient.flat, rate)
        if step % UPKEEP == 0:
            networks.flat *= max(0, 1 - UPKEEP * rate * decay)
            # The average remembers about half the way back to the last check.
            average += (networks.flat - average) * (2 * UPKEEP * CHECKS / steps)
        stopping = problem.workers.should_stop()
        if stopping or (step >= 2 * UPKEEP and (steps - step) % (steps // CHECKS) == 0):
            yield Networks(average.copy(), networks.sizes)
        if stopping:
            return


@dataclass(kw_only=True, repr=False, eq=False)
class _Network(Learner):
    width: int = 64
    depth: int = 2
    epochs: int = 60
    rate: float = 0.01
    decay_factor: float = 1.0
    ramps: int = 10
    random_state: Any = 0

    keeps_rows = False
    least_share = 0.1
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "width": [COUNT],
        "depth": [COUNT],
        "epochs": [COUNT],
        "rate": [Interval(Real, 0, 0.1, closed="right")],
        "decay_factor": [Interval(Real, 0, None, closed="left")],
        "ramps": [Interval(Integral, 0, None, closed="left")],
    }

    def _learn(self, problem: Problem) -> tuple[Model, Floats]:
        ramps = Ramps.fit(problem.table, self.ramps, MAX_RAMPS)
        inputs, folds = network_inputs(problem.table, ramps), problem.folds
        members = [rows for rows, _ in folds.splits]
        members += [] if folds.can_average else [np.arange(len(problem))] * 3
        best_loss, waited = np.inf, 0
        for networks in train(problem, inputs, members, self):
            held_out = [
                run(networks.member(fold), inputs[test], problem.loss)
                for fold, (_, test) in enumerate(folds.splits)
            ]
            out_of_fold = folds.pool(held_out)
            loss, waited = problem.validated_loss(out_of_fold), waited + 1
            if not loss >= best_loss:
                best_loss, waited, best, best_out_of_fold = loss, 0, networks, out_of_fold
            elif waited >= PATIENCE:
                break
        if not folds.can_average:
            best = Networks(best.flat[len(folds) :].copy(), best.sizes)
        return NetworkModel(ramps, best, problem.loss), best_out_of_fold


class NetworkClassifier(Classifier, _Network):
    """Hidden layers trained by back-propagation (Rumelhart, Hinton and Williams, 1986).

    Each fold has its own network. They train as one batched matrix product, stop together, and
    are averaged to predict. Numbers enter both as they are and through piecewise-linear ramps.

    There are `depth` hidden layers of `width` units, and up to `ramps` ramps for each number.
    Adam's step falls from `rate` to nearly nothing over `epochs` passes, which are held to between
    200 and 20,000 steps. `decay_factor` multiplies a weight decay that is stronger on few rows.

    >>> X = [[a, b] for a in range(10) for b in range(10)]
    >>> model = NetworkClassifier().fit(X, [(a < 5) != (b < 5) for a, b in X])
    >>> model.predict([[1, 1], [1, 8], [8, 8]]).tolist()
    [False, True, False]
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkRegressor(Regressor, LogTarget, _Network):
    """The network of `NetworkClassifier`, with one linear output.

    With `log_target`, it learns the logarithm of the target, which suits skewed amounts.

    >>> X = [[a, b] for a in range(10) for b in range(10)]
    >>> y = [a * b for a, b in X]
    >>> NetworkRegressor().fit(X, y).score(X, y) > 0.99
    True
    """

    log_target: bool = False

    _parameter_constraints: ClassVar = (
        _Network._parameter_constraints | LogTarget._parameter_constraints
    )
