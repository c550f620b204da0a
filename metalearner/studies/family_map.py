"""Which family of learners wins where, on the environments that the shipped policy knows."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from metalearner.features import catalogue
from metalearner.policy import Policy
from metalearner.policy.beliefs import HOPELESS
from metalearner.studies import plots
from metalearner.studies.intervals import clustered_error
from metalearner.tuning.known import known_environments, regrets_in

LEAST_EPISODES = 8  # in a cell of the map


@dataclass(frozen=True)
class FamilyMap:
    """`cells` has a row for each pair of bands: the winning `family` and `learner`, and more.

    `lead` is the winner's mean lead in log loss over the best learner of the `runner_up` family,
    and `clear` says whether that is more than two standard errors, over families of environments.
    """

    task: str
    cells: pd.DataFrame

    def plot(self, path: plots.File = None) -> Any:
        """A matplotlib figure. Cells without a clear winner are pale."""
        return plots.draw(partial(_draw, found=self), path)


def family_map(task: str, x: str = "rows", y: str = "nonlinearity", bands: int = 4) -> FamilyMap:
    """Divide the known episodes by quantiles of two meta-features, and find each cell's winner.

    A family counts by the member that does best over the whole cell. Counting single episodes
    would favour the families with most members.

    >>> family_map("regression", bands=2).cells.index.names
    FrozenList(['rows', 'nonlinearity'])
    """
    table, beliefs = known_environments(task), Policy.shipped().beliefs[task]
    if x == y or not {x, y} <= set(table["measure"]):
        raise ValueError(f"x and y must be two of: {', '.join(table['measure'])}.")
    families = pd.Series(beliefs.families, beliefs.learners)
    cuts = [
        pd.qcut(table["measure"][name], bands, duplicates="drop", precision=2) for name in (x, y)
    ]
    regrets = regrets_in(table).clip(upper=HOPELESS).groupby(cuts, observed=True)
    cells = {key: _winner(cell, families) for key, cell in regrets if len(cell) >= LEAST_EPISODES}
    if not cells:
        raise ValueError(
            f"No cell has {LEAST_EPISODES} episodes. Use fewer bands, or other measures."
        )
    return FamilyMap(task, pd.DataFrame.from_dict(cells, orient="index").rename_axis([x, y]))


def _winner(regrets: pd.DataFrame, families: pd.Series) -> dict[str, Any]:
    # One that runs only where it suits would otherwise be judged on its best ground alone.
    regrets = regrets.loc[:, regrets.notna().mean() > 0.9].fillna(HOPELESS)
    ranked = families[regrets.mean().sort_values().index].drop_duplicates()
    gaps = regrets[ranked.index[1]] - regrets[ranked.index[0]]
    error = clustered_error(gaps, "family")
    return {
        "family": ranked.iloc[0],
        "learner": ranked.index[0],
        "runner_up": ranked.iloc[1],
        "lead": gaps.mean(),
        "clear": bool(gaps.mean() > 2 * error),
        "episodes": len(gaps),
    }


def _draw(figure: Any, found: FamilyMap) -> None:
    (axes,), cells = plots.panels(figure, 1), found.cells
    families = sorted(set(Policy.shipped().beliefs[found.task].families))
    across, up = (sorted(cells.index.unique(level)) for level in (0, 1))
    for (x, y), cell in cells.iterrows():
        place, colour = (
            (across.index(x), up.index(y)),
            plots.COLOURS[families.index(cell["family"])],
        )
        axes.bar(
            place[0],
            0.96,
            0.98,
            place[1] - 0.48,
            color=colour,
            alpha=0.55 if cell["clear"] else 0.18,
        )
        axes.text(
            *place,
            f"{cell['family']}\n{cell['learner']}, {cell['lead']:+.1%}",
            ha="center",
            va="center",
            size=8,
        )
    described = catalogue(found.task)["description"]
    for axis, bands, name in zip(
        (axes.xaxis, axes.yaxis), (across, up), cells.index.names, strict=True
    ):
        labels = [f"{band.left:.4g} to {band.right:.4g}" for band in bands]
        axis.set_ticks(range(len(bands)), [f"up to {bands[0].right:.4g}", *labels[1:]])
        axis.set_label_text(described[name])
    axes.set_title(
        f"Best for {found.task}, and its lead over the next family\n(pale: within chance)"
    )
