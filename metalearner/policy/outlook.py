"""How much each further learner should lower the loss, given how the others have done."""

from collections.abc import Mapping, Sequence

import numpy as np

from metalearner.policy.advice import Advice
from metalearner.policy.beliefs import HOPELESS, SLIGHT
from toolbox.arrays import Floats, softmax


def likelihoods(regrets: Floats, standings: Floats, heed: float) -> Floats:
    """A weight for each scenario, by how well its gaps between learners match the validated ones.

    `regrets` is (learners that ran, scenarios).
    """
    seen = np.minimum(standings - standings.min(), HOPELESS)
    misfits = np.log((regrets - regrets.min(axis=0) + SLIGHT) / (seen[:, None] + SLIGHT))
    # Learners' misfits echo each other, so their evidence grows more slowly than their number.
    return softmax(-heed * (misfits**2).sum(axis=0) / np.sqrt(len(seen)), axis=0)


def surprise(regrets: Floats, standings: Floats, weights: Floats) -> float:
    """How many times wider the validated gaps are than in the scenarios that match them best."""
    seen = np.minimum(standings - standings.min(), HOPELESS).mean()
    foreseen = (regrets - regrets.min(axis=0)).mean(axis=0) @ weights
    return max(float((seen + SLIGHT) / (foreseen + SLIGHT)), 1.0)


def blend_gains(leads: Floats, differences: Floats) -> Floats:
    """The fall in loss from mixing in a learner that is better by `leads`, at the best weight.

    Under squared error, with a disagreement of d + |lead|, that is the lead if positive, plus
    d^2 / 4 (d + |lead|). `differences` is d: the part of the disagreement that is not error.
    """
    return np.maximum(leads, 0) + differences**2 / (4 * (differences + np.abs(leads)) + 1e-12)


def upset_gains(leads: Floats, scales: Floats) -> Floats:
    """How much Laplace noise in a lead adds to the mean of its positive part."""
    return scales / 2 * np.exp(-np.abs(leads) / (scales + 1e-12))


class Outlook:
    """The regret of the blend so far in each scenario, as learners are added to it."""

    def __init__(self, advice: Advice, standings: Mapping[str, float]) -> None:
        self.rows = {name: row for row, name in enumerate(advice.expected)}
        self.regrets = np.array([one.regrets for one in advice.expected.values()])
        styles = np.array([one.style for one in advice.expected.values()])
        self.likeness = np.clip(styles @ styles.T, 0, 1)
        self.novelty = np.ones(len(self.rows))
        self.level = np.full(self.regrets.shape[1], np.inf)
        self.weights = np.full(len(self.level), 1 / len(self.level))
        if ran := sorted(
            (name for name in standings if name in self.rows), key=standings.__getitem__
        ):
            seen = np.array([standings[name] for name in ran])
            rows = [self.rows[name] for name in ran]
            self.weights = likelihoods(self.regrets[rows], seen, advice.settings.heed)
            if advice.beyond:
                scale = surprise(self.regrets[rows], seen, self.weights)
                self.regrets = np.minimum(scale * self.regrets, HOPELESS)
        # Where even the better learners lie far apart, there is more to gain by mixing them.
        ranked = np.maximum(np.sort(self.regrets, axis=0) + SLIGHT, 0)
        self.stakes = advice.settings.diversity * ranked[len(ranked) // 3]
        # Where the simple ones trail far, one of another kind sometimes leads as far again.
        self.upsets = advice.settings.upset * ranked[3 * len(ranked) // 4]
        for name in ran:
            self.add(name)

    @property
    def empty(self) -> bool:
        return bool(np.isinf(self.level[0]))

    def _gains(self, rows: Sequence[int]) -> Floats:
        if self.empty:
            return HOPELESS - self.regrets[rows]
        leads, novelty = self.level - self.regrets[rows], self.novelty[rows, None]
        return blend_gains(leads, novelty * self.stakes) + upset_gains(leads, novelty * self.upsets)

    def gains(self, names: Sequence[str]) -> Floats:
        """The expected fall in log loss from running each of these next."""
        return self._gains([self.rows[name] for name in names]) @ self.weights

    def add(self, name: str) -> None:
        row = self.rows[name]
        self.level = self.regrets[row] if self.empty else self.level - self._gains([row])[0]
        self.novelty = np.minimum(self.novelty, 1 - self.likeness[row] ** 2)
