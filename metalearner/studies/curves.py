"""Learning curves over training size and repeated random partitions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metalearner.studies import plots
from metalearner.studies.arenas import Split
from metalearner.studies.design import Cell, Design, design_study
from metalearner.studies.intervals import mean_and_interval
from metalearner.studies.partitions import blocks
from metalearner.studies.ranking import Ranking
from metalearner.studies.runner import Runner
from metalearner.studies.store import Arrays

POINT = ["environment", "learner", "size"]


@dataclass(frozen=True, eq=False)
class Curves:
    """`frame` has the columns environment, learner, size, repeat and score: a row for each fit.

    A partition that some learner could not be scored on is left out for all of them.
    """

    frame: pd.DataFrame
    task: str
    measure: str
    lower_is_better: bool

    def summary(self) -> pd.DataFrame:
        """The mean score at each point, its 95% interval, and the number of partitions behind it.

        The interval is for the mean over all partitions of these objects, not for other objects.
        """
        found = mean_and_interval(self.frame.groupby(POINT, observed=True)["score"])
        return found.rename(columns={"mean": "score", "count": "repeats"}).reset_index()

    def ranking(self) -> Ranking:
        """The learners ranked in each environment by their mean over the training sizes."""
        means = self.summary().groupby(POINT[:2], observed=True)["score"].mean()
        return Ranking.of(means.reset_index(), self.measure, self.lower_is_better)

    def plot(self, path: plots.File = None) -> Any:
        """A matplotlib figure with a panel for each environment, also saved if `path` is given."""
        return plots.draw(lambda figure: plots.curves(figure, self.summary(), self.measure), path)


def learning_curves(
    environments: Any,
    learners: Any = None,
    *,
    task: str | None = None,
    sizes: Any = None,
    repeats: int | None = None,
    scoring: Any = None,
    random_state: int = 0,
    **running: Any,
) -> Curves:
    """Train each learner on a random sample of the objects, and score it on all the others.

    `environments` holds one or more `Environment`s or names from the catalogue. `learners` holds
    names or families from the registry, "adaptive", scikit-learn estimators or comparators; a dict
    names them. `sizes` are counts of training objects or shares below 1, or a function from the
    number of objects to those. All learners see the same `repeats` partitions. `running` takes
    `n_jobs` or a Dask `scheduler`, `progress`, and the file `store`, from which a run that was
    stopped resumes. An adaptive learner's shipped policy forgets the environment that it is on.

    >>> from environments import guttman_environment
    >>> curves = learning_curves(guttman_environment(), "take_the_best", sizes=[5, 20], repeats=50)
    >>> curves.summary()[["size", "score"]].round(2)
       size  score
    0     5   0.95
    1    20   1.00
    """
    design = design_study(environments, learners, task, sizes, repeats, random_state, scoring)
    arena = design.points[0][0]
    frame = trace(design, _scores, Runner(**running), "Learning curves")
    return Curves(frame, design.task, arena.measure, arena.lower_is_better)


def rank_learners(
    environments: Any, learners: Any = None, *, sizes: Any = 0.5, **options: Any
) -> Ranking:
    """Rank learners across environments. The options are those of `learning_curves`."""
    return learning_curves(environments, learners, sizes=sizes, **options).ranking()


def _scores(cell: Cell) -> Arrays:
    return collect(cell, cell.arena.score)


def collect(cell: Cell, measure: Callable[[Any, Split], float]) -> Arrays:
    """A cell's scores, without the repeats in which any is undefined."""
    found = dict(cell.measure(measure))
    scores = np.array(list(found.values()), dtype=float).reshape(-1, len(cell.learners))
    defined = np.isfinite(scores).all(axis=1)
    return {"repeats": np.array(list(found), dtype=int)[defined], "scores": scores[defined]}


def trace(
    design: Design, work: Callable[[Cell], Arrays], runner: Runner, label: str
) -> pd.DataFrame:
    """The frame of `Curves`, from `work` on every cell."""
    # A block of every point comes before the next block of any, so that a learner that cannot
    # cope fails at once, and the time left is estimated well.
    cells = [
        Cell(arena, design.learners, size, block, design.seed)
        for block in blocks(design.repeats)
        for arena, size in design.points
    ]
    results, names = design.run(work, cells, runner, label), list(design.learners)
    parts, n_points = [], len(design.points)
    for index, (arena, size) in enumerate(design.points):
        repeats, scores = (
            np.concatenate([result[part] for result in results[index::n_points]])
            for part in ("repeats", "scores")
        )
        if not len(repeats):
            raise ValueError(
                f"No partition of {arena.name} with {size} training objects could be scored: "
                "its criterion varies too little, or a score was undefined. Try another size."
            )
        columns = {
            "environment": pd.Categorical([arena.name], list(design.sources)).repeat(scores.size),
            "learner": pd.Categorical(names, names).repeat(len(repeats)),
            "size": size,
            "repeat": np.tile(repeats, len(names)),
            "score": scores.T.ravel(),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)
