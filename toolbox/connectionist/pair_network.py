"""A back-propagation network on the differences of a pair."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from toolbox.adam import Adam
from toolbox.arrays import Floats, chunks
from toolbox.comparison.base import Comparator
from toolbox.comparison.differences import Differences, PatternModel, Units
from toolbox.comparison.lessons import Lesson
from toolbox.connectionist.backpropagation import Networks

BATCH = 128  # patterns
EPOCHS, MIN_STEPS, MAX_STEPS = 10, 50, 500
RATE, MOMENTUM = 0.1, 0.8
DECAY, PRIOR_OBJECTS = 3.0, 5  # it fades with the objects, since their pairs are not independent


def antisymmetric_scores(network: Networks, both_ways: Floats) -> tuple[Floats, list[Floats]]:
    """f(x) - f(-x) for inputs followed by their mirror images, and the layers' activities."""
    activities = network.forward(both_ways)
    scores, half = activities[-1][0, :, 0], len(both_ways) // 2
    return scores[:half] - scores[half:], activities


@dataclass(frozen=True)
class PairNetwork(PatternModel):
    units: Units
    network: Networks

    def log_odds(self, patterns: Floats) -> Floats:
        points = self.units(patterns)
        parts = (points[run] for run in chunks(len(points), 2 * self.network.sizes[1], 2**16))
        both_ways = (np.concatenate([part, -part]) for part in parts)
        return np.concatenate([antisymmetric_scores(self.network, x)[0] for x in both_ways])


def train(
    points: Floats, outcomes: Floats, hidden: int, decay: float, rng: np.random.Generator
) -> Networks:
    """Minimise the mean log loss plus `decay` x half the sum of the squared parameters."""
    network = Networks.random(1, (points.shape[1], hidden, 1), rng)
    if not len(points):
        return network  # it starts silent
    gradient = Networks(np.zeros_like(network.flat), network.sizes)
    optimiser, n_batches = Adam(network.flat, MOMENTUM), -(-len(points) // BATCH)
    lost, won = (outcomes * (n_batches / 2 / outcomes.sum())).astype(np.float32)
    order = rng.permutation(len(points))
    batches = [
        (
            np.concatenate([points[rows], -points[rows]]),
            won[rows] - lost[rows],
            won[rows] + lost[rows],
        )
        for rows in (order[start::n_batches] for start in range(n_batches))
    ]
    steps = min(max(EPOCHS * n_batches, MIN_STEPS), MAX_STEPS)
    for step in range(steps):
        both_ways, lead, total = batches[step % n_batches]
        scores, activities = antisymmetric_scores(network, both_ways)
        error = total * np.tanh(scores / 2) - lead
        network.backward(activities, np.concatenate([error, -error])[None, :, None], gradient)
        gradient.flat += decay * network.flat
        gradient.gains[:] = 0  # gains would let the weights escape their decay
        optimiser.step(gradient.flat, RATE * (1 - step / steps))
    return network


class NetworkComparator(Comparator):
    """A hidden layer trained by back-propagation (Rumelhart, Hinton and Williams, 1986).

    For differences d, each in units of the cue's median difference, the log odds are
    f(d) - f(-d), where f is a network of `hidden` rectified units. Adam minimises the log loss,
    under a weight decay that falls with the number of objects.

    >>> model = NetworkComparator().fit([[1, 1], [1, 0], [0, 1], [0, 0]], [4, 3, 2, 1])
    >>> model.compare([[1, 0], [0, 0]], [[0, 1], [0, 1]]).tolist()
    [1, -1]
    """

    keeps_rows = False
    _parameter_constraints: ClassVar = {"hidden": [Interval(Integral, 1, None, closed="left")]}

    def __init__(
        self, *, hidden: int = 16, median_split: bool = False, random_state: Any = 0
    ) -> None:
        super().__init__(median_split=median_split, random_state=random_state)
        self.hidden = hidden

    def _learn(self, lesson: Lesson) -> PairNetwork:
        self._validate_params()
        patterns, outcomes = Differences.drawn(lesson, self.seed_).informative()
        units, rng = Units.fit(patterns), np.random.default_rng(self.seed_)
        decay = DECAY / (len(lesson) + PRIOR_OBJECTS)
        return PairNetwork(units, train(units(patterns), outcomes, self.hidden, decay, rng))
