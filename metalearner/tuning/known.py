"""The environments that the shipped policy learned from, and where a table stands among them."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from metalearner.features import catalogue
from metalearner.policy.beliefs import compress, standing

FOLDER = Path(__file__).with_name("known")
PLACE = ["environment", "family", "size", "repeat"]


def known_environments(task: str) -> pd.DataFrame:
    """A row for each episode, and columns in two levels.

    `measure` has the meta-features, and each of the rest has the learners. `loss` is on the test
    rows, as a share of the best constant's. `share` is the weight in the blend that does best on
    them. `slowness` is `seconds` over the registry's estimate.

    >>> table = known_environments("regression")
    >>> bool(table["loss"]["boosting"].median() < table["loss"]["tallying"].median())
    True
    """
    catalogue(task)  # refuses what is not a task
    return _read(task).copy()


@cache
def _read(task: str) -> pd.DataFrame:
    return pd.read_csv(FOLDER / f"{task}.csv.gz", header=[0, 1], index_col=list(range(len(PLACE))))


def write_known(task: str, table: pd.DataFrame) -> None:
    path = FOLDER / f"{task}.csv.gz"
    table.to_csv(path, float_format="%.4g", compression={"method": "gzip", "mtime": 0})


def regrets_in(table: pd.DataFrame) -> pd.DataFrame:
    """Episodes by learners: the log of each loss over the episode's best."""
    standings = table["loss"].apply(standing, baseline=1)
    return standings.sub(standings.min(axis=1), axis=0)


def most_similar(task: str, features: pd.Series, count: int = 5) -> pd.DataFrame:
    """By environment, nearest first: the training size that came nearest, and what won there.

    `distance` is the root mean square over `features`, in standard deviations.
    """
    table = _read(task)
    names = features.index.intersection(table["measure"].columns)
    known = compress(table["measure"][names].to_numpy())
    gaps = (known - compress(features[names].to_numpy())) / (known.std(axis=0) + 1e-9)
    columns = {"distance": np.sqrt((gaps**2).mean(axis=1)), "best": table["loss"].idxmin(axis=1)}
    found = pd.DataFrame(columns).reset_index().sort_values("distance", kind="stable")
    nearest = found.drop_duplicates("environment").set_index("environment")
    return nearest[["size", "distance", "best"]][:count]


def percentiles(task: str, features: pd.Series) -> pd.DataFrame:
    """By measure: its value, its description, and the share of known episodes that lie below."""
    known = _read(task)["measure"]
    values = features[features.index.intersection(known.columns)]
    below = (known[values.index].lt(values).mean() + known[values.index].le(values).mean()) / 2
    described = catalogue(task)["description"][values.index]
    return pd.DataFrame({"value": values, "description": described, "below": below})
