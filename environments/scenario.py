"""An algorithm-selection scenario, and what a selector pays in it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from environments.names import find

PENALTY = 10  # the 10 of PAR10


@dataclass(frozen=True, eq=False)
class Step:
    """A computation that gives some features. `seconds` and `solves` are by instance."""

    provides: tuple[str, ...]
    requires: tuple[str, ...]
    seconds: pd.Series
    solves: pd.Series


@dataclass(frozen=True, eq=False)
class Scenario:
    """Algorithms run on instances, as `read_aslib` returns them.

    Attributes
    ----------
    features : DataFrame
        Instances x features.
    runs : Series
        By instance, algorithm and repetition: the measure, negated if more is better.
        The time of a run that failed is infinite.
    folds : Series or None
        The fold in which each instance is held out.
    cutoff : float or None
        The limit in seconds, if the measure is a run time.
    """

    name: str
    measure: str
    features: pd.DataFrame = field(repr=False)
    runs: pd.Series = field(repr=False)
    folds: pd.Series | None = field(repr=False)
    steps: Mapping[str, Step] = field(repr=False)
    cutoff: float | None

    @property
    def losses(self) -> pd.DataFrame:
        """Instances x algorithms, without feature costs. Run times are PAR10."""
        return self.charged([])

    def charged(self, features: Iterable[str]) -> pd.DataFrame:
        """The losses of a selector that first computes `features`.

        Their time counts towards the cutoff, and a step that solves the instance ends the run.
        Repetitions are averaged. Features cost nothing unless the measure is a run time.
        """
        runs = self.runs
        if self.cutoff is not None:
            instances = runs.index.get_level_values("instance")
            spent, solved = np.zeros(len(runs)), np.zeros(len(runs), bool)
            for step in self._steps_for(features):
                spent += np.where(solved, 0, step.seconds[instances])
                solved |= step.solves[instances].to_numpy()
            runs = runs.mask(solved, 0) + spent
            runs = runs.mask(runs > self.cutoff, PENALTY * self.cutoff)
        means = runs.groupby(["instance", "algorithm"]).mean().unstack()
        return means.reindex(self.features.index)

    def _steps_for(self, features: Iterable[str]) -> list[Step]:
        """The steps that give `features`, each after those that it requires."""
        wanted = {find("feature called", name, self.features.columns) for name in features}
        seen, ordered = set(), []

        def visit(name: str) -> None:
            if name not in seen:
                seen.add(name)
                for earlier in self.steps[name].requires:
                    visit(earlier)
                ordered.append(self.steps[name])

        for name, step in self.steps.items():
            if wanted.intersection(step.provides):
                visit(name)
        return ordered
