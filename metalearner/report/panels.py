"""What each panel of the page shows. A panel that has nothing to show is None."""

from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from markupsafe import Markup

import toolbox
from metalearner.report.axis import Axis
from metalearner.report.trust_text import NOTICEABLE
from metalearner.tuning import known

LEADERS = 5
MEASURES = 8
COLUMNS = 12
NAMED = 40  # columns of each kind
LABELS = 4  # that are shown in full
SIZE = ["rows", "features"]


@dataclass(frozen=True)
class Board:
    """The learners that lead or have a say, the others that ran, and the names of the rest."""

    leaders: pd.DataFrame
    others: pd.DataFrame
    absent: dict[str, list[str]]
    axis: Axis


@dataclass(frozen=True)
class Profile:
    measures: pd.DataFrame
    similar: pd.DataFrame


@dataclass(frozen=True)
class Importance:
    shares: pd.Series
    others: int
    others_share: float


@dataclass(frozen=True)
class Drawing:
    svg: Markup
    width: int


def board_of(model: Any) -> Board:
    board = model.leaderboard_
    ran, absent = board[board["status"] == "ok"], board[board["status"] != "ok"]
    listed = toolbox.learners().reindex(ran.index)
    error = ran["standard_error"]
    ran = ran.assign(
        # A user's estimator may bear a registry name.
        description=listed["description"].where(listed["family"] == ran["family"], ""),
        low=ran["score"] - error,
        high=ran["score"] + error,
    )
    leads = (ran["weight"] > 0) | ran.index.isin(ran.index[:LEADERS])
    # An error's message may quote a training row.
    reasons = absent["status"].str.replace(r"(?s)^failed.*", "failed", regex=True)
    names = {reason: list(group.index) for reason, group in absent.groupby(reasons, sort=False)}
    axis = Axis.around(*(ran[column][leads] for column in ("score", "low", "high")))
    better_right = axis.flipped() if model.expected_score_.lower_is_better else axis
    return Board(ran[leads], ran[~leads], names, better_right)


def profile_of(model: Any) -> Profile | None:
    """The table's size, then the measures in which it is most unusual."""
    measures = known.percentiles(model.task, model.meta_features_)
    if measures.empty:
        return None
    oddness = (measures["below"] - 0.5).abs().mask(measures.index.isin(SIZE), 1.0)
    shown = measures.loc[oddness.nlargest(MEASURES).index]
    return Profile(shown, known.most_similar(model.task, model.meta_features_, 3))


def importance_of(model: Any) -> Importance:
    shares = model.importance()["share"]
    shown = shares[shares >= NOTICEABLE].iloc[:COLUMNS]
    if len(shown) == len(shares) - 1 > 0:  # the one left would take a line anyway
        shown = shares
    return Importance(shown, len(shares) - len(shown), float(shares.iloc[len(shown) :].sum()))


def drawing_of(model: Any) -> Drawing | None:
    """None for a rule that has only its words."""
    if model.task == "comparison":
        return None
    try:
        svg = model.export_rule("svg")
    except ValueError:  # some hard rules fit no exported form
        return None
    return Drawing(Markup(svg), int(ElementTree.fromstring(svg).attrib["width"]))
