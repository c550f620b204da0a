"""Comparators whose every decision can be traced to cues."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from toolbox.arrays import Floats, Integers
from toolbox.comparison.base import Comparator
from toolbox.comparison.cues import split_at
from toolbox.comparison.lessons import Objects
from toolbox.comparison.pairs import Pairs
from toolbox.comparison.ranks import Counts
from toolbox.conditions import Condition


class Trace(NamedTuple):
    """For each pair: the margin, the cues looked up, and the cue that decided, or -1."""

    margins: Floats
    looked_up: Integers
    decider: Integers


@dataclass(frozen=True)
class CueUse:
    """How a rule uses the cues."""

    counts: Counts
    order: Integers  # the cues that it may look up
    directions: Floats
    weights: Floats


class ReadableComparator(Comparator):
    """Its model has `use`, a `CueUse`, and `trace(values, first, second)`."""

    keeps_rows = False
    can_be_followed = True

    @abstractmethod
    def _lines(self) -> list[str]:
        """The rule, line by line."""

    def describe(self) -> str:
        """The rule, in the column names and category values of the training table."""
        return "\n".join(self._lines())

    @property
    def cues_(self) -> pd.DataFrame:
        """By cue: its statistics on the training pairs, and its place and weight in the rule."""
        names, use = self._cue_names, self.model_.use
        places = np.full(len(names), np.nan)
        places[use.order] = np.arange(1, len(use.order) + 1)
        columns = {
            "validity": use.counts.validities,
            "direction": use.directions.astype(int),
            "discrimination": use.counts.discrimination,
            "right": use.counts.right,
            "wrong": use.counts.wrong,
            "place": pd.array(places, dtype="Int64"),
            "weight": np.where(np.isnan(places), 0.0, use.weights),
        }
        return pd.DataFrame(columns, pd.Index(names, name="cue"))

    @property
    def validities_(self) -> pd.Series:
        """By cue: the share right, in its better direction, of the untied pairs that it splits."""
        return self.cues_["validity"]

    @property
    def directions_(self) -> pd.Series:
        """By cue: +1 if more of it speaks for an object, -1 if less does, 0 if neither."""
        return self.cues_["direction"]

    @property
    def order_(self) -> list[str]:
        """The cues that the rule uses, first to last."""
        names = self._cue_names
        return [names[cue] for cue in self.model_.use.order]

    def explain(self, a: Any, b: Any) -> pd.DataFrame:
        """For each pair: the choice, the cue that decided it, and how many cues were looked up.

        Where several cues are added up, the cue is the weightiest on the winning side.
        """
        trace = self._trace(*self._read_pairs(a, b))
        names = np.array([*self._cue_names, None], dtype=object)
        choices = np.sign(trace.margins).astype(int)
        columns = {"choice": choices, "cue": names[trace.decider], "looked_up": trace.looked_up}
        return pd.DataFrame(columns)

    def frugality(self, cues: Any) -> float:
        """The mean number of cues looked up, over all pairs of these objects."""
        values = self._read(cues)
        if len(values) < 2:
            raise ValueError("A pair takes two objects, but there is only 1. Give two or more.")
        objects = Objects(self.encoder_, values, np.zeros(len(values)), np.ones(len(values)))
        pairs = self._pairs_to_walk(objects)
        looked_up = self._trace(values, pairs.first, pairs.second).looked_up
        return float(np.average(looked_up, weights=pairs.ties))

    def cues_looked_up(self, values: Floats, first: Integers, second: Integers) -> float:
        """Like `frugality`, for given pairs of encoded objects."""
        return float(self._trace(values, first, second).looked_up.mean())

    def _pairs_to_walk(self, objects: Objects) -> Pairs:
        """Pairs on which single decisions can be traced, which an expectation cannot."""
        return objects.pairs

    def _trace(self, values: Floats, first: Integers, second: Integers) -> Trace:
        return self.model_.trace(split_at(values, self.cuts_), first, second)

    @property
    def _cue_names(self) -> list[str]:
        return [feature.name for feature in self._reader.features]

    def _cue_text(self, cue: int) -> str:
        """The cue's name, or the question that a median split has made of it."""
        features = self._reader.features
        if self.cuts_ is None or features[cue].kind == "flag":
            return features[cue].name
        if levels := features[cue].levels:
            return f"{features[cue].name} > {levels[int(self.cuts_[cue])]!r}"
        return Condition(cue, ">", float(self.cuts_[cue])).text(features)
