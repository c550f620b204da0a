"""A multi-label target, checked and encoded once, and its score as a mean over the labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metalearner.estimate import FEW, ExpectedScore, with_interval
from metalearner.ruled import RuledProblem, bind_for_blend
from metalearner.scoring import Scoring, resolve_scoring
from toolbox.arrays import Floats, Integers, Mask
from toolbox.encoding import Table, as_frame, fit_encoder
from toolbox.folds import Folds, fold_count, given_folds, stratified_folds, user_folds
from toolbox.labels import label_names, label_patterns, labelled_rows, read_labels
from toolbox.problem import Problem, seed_from
from toolbox.rules import Outputs, RuleSet
from toolbox.sbr.deduction import deduce
from toolbox.sbr.lesson import Lesson, rows_for_problem
from toolbox.sbr.points import take
from toolbox.targets import read_groups, read_weights
from toolbox.truth import Truth


@dataclass(frozen=True)
class LabelProblem:
    table: Table
    names: list[str]
    given: Floats  # [row, label]: 1, 0 or NaN
    target: Floats  # with what the rules imply for labels that lack examples
    weights: Floats
    groups: Integers
    folds: Folds
    seed: int
    rules: RuleSet | None
    scoring_option: Any

    @classmethod
    def read(cls, model: Any, X: Any, Y: Any, sample_weight: Any, groups: Any) -> "LabelProblem":
        """Under `model`'s options. Rows of weight zero are left out altogether."""
        for option in ("positive_class", "error_costs", "min_sensitivity"):
            if getattr(model, option) is not None:
                raise ValueError(f"{option} is for a single target. Leave it unset for several.")
        frame = as_frame(X)
        names, given = label_names(Y), read_labels(Y, frame.n_rows)
        weights, codes = read_weights(sample_weight, frame.n_rows), read_groups(groups, len(given))
        kept, seed = weights > 0, seed_from(model.random_state)
        labelled_rows(given[kept])
        kept_groups = pd.factorize(codes[kept])[0]
        patterns: Any = label_patterns(given)
        if (folds := user_folds(model.cv, frame.data, patterns, groups, codes, kept)) is None:
            rng = np.random.default_rng(seed)
            folds = stratified_folds(patterns[kept], kept_groups, fold_count(model.cv), rng)
        table = fit_encoder(frame.take(np.flatnonzero(kept)), model.categorical)
        rules, given = bind_for_blend(model.rules, table, Outputs.labels(names)), given[kept]
        _check_examples(names, given, rules)
        target = given if rules is None else deduce(given, rules, table)
        weights, scoring = weights[kept] / weights.max(), _for_one_label(model.scoring)
        return cls(table, names, given, target, weights, kept_groups, folds, seed, rules, scoring)

    def take(self, rows: Integers) -> Table:
        if len(rows) == len(self.table):
            return self.table  # with the views that it has computed
        return take(self.table, rows)

    def _known(self, label: int) -> Mask:
        return ~np.isnan(self.target[:, label])

    def _folds_of(self, known: Mask) -> Folds | None:
        if not any(known[train].any() and known[test].any() for train, test in self.folds.splits):
            return None
        return self.folds if known.all() else given_folds(self.folds.splits, self.groups, known)

    @cached_property
    def learnable(self) -> dict[int, Folds]:
        """The labels that have examples of both kinds, with the folds of their known rows."""
        varied = np.flatnonzero((self.target == 0).any(axis=0) & (self.target == 1).any(axis=0))
        found = {label: self._folds_of(self._known(label)) for label in varied.tolist()}
        return {label: folds for label, folds in found.items() if folds is not None}

    def validated(self, label: int) -> Integers:
        return np.flatnonzero(self._known(label))[self.learnable[label].validated]

    @cached_property
    def shares(self) -> Floats:
        """How often each label holds. Half a row each way keeps it from 0 and 1."""
        weights = self.weights / self.weights.mean()
        known = weights @ ~np.isnan(self.target)
        return (weights @ np.nan_to_num(self.target) + 0.5) / (known + 1)

    def of_label(self, label: int) -> RuledProblem:
        known = self._known(label)
        target, folds = np.eye(2)[self.target[known, label].astype(int)], self.learnable[label]
        rows = rows_for_problem(known, self.table, self.weights, self.groups)
        return RuledProblem(
            target=target, classes=np.arange(2), folds=folds, seed=self.seed, **rows
        )

    @cached_property
    def lesson(self) -> Lesson | None:
        """All the labels at once, for learners that take rules."""
        if self.rules is None:
            return None
        folds = given_folds(self.folds.splits, self.groups, labelled_rows(self.target))
        return Lesson.of_labels(
            self.table, self.target, self.weights, self.groups, folds, self.seed, self.rules, {}
        )

    @cached_property
    def scoring(self) -> "MeanOverLabels":
        if not self.learnable:
            return MeanOverLabels("mean log loss", "log", each=Scoring("log loss", "log"))
        example: Problem = self.of_label(next(iter(self.learnable)))
        each = resolve_scoring(self.scoring_option, example, positive=1)
        each = replace(each, raw=each.raw and self.table.raw)
        return MeanOverLabels(f"mean {each.name}", "log", each.lower_is_better, each=each)

    def expected_score(self, chances: Floats, decided: Floats) -> ExpectedScore:
        """From held-out predictions, on the cells that the user gave."""
        rows = self.folds.validated
        cells = self.given[rows]
        at = np.flatnonzero(~np.isnan(cells).all(axis=1))
        truth = Truth(rows[at], cells[at], self.weights[rows[at]], self.groups[rows[at]])
        model, constant = (chances[at], decided[at].astype(int)), self._constant()[at]
        options = [(constant > 0.5).astype(int), np.ones(constant.shape, dtype=int)]
        trivial = constant, min(options, key=lambda one: self.scoring.loss(truth, constant, one))
        known = ~np.isnan(truth.target) * truth.weights[:, None]
        ours, theirs = (
            np.average(truth.target == d, weights=known) for d in (model[1], options[0])
        )
        counts = np.minimum((truth.target == 0).sum(axis=0), (truth.target == 1).sum(axis=0))
        weakness = None
        if (fewest := counts.min()) < FEW:
            name = self.names[counts.argmin()]
            weakness = f"the rarer value of {name!r} is given in {fewest} of the validated rows"
        others = {"accuracy by cell": (float(ours), float(theirs))}
        rarer = max(1, min(counts.sum(), len(truth)))
        return with_interval(self.scoring, truth, model, trivial, rarer, weakness, others)

    def _constant(self) -> Floats:
        """Each label's share. Under time order the overall one would know the future."""
        if not self.folds.ordered:
            return np.tile(self.shares, (len(self.folds.validated), 1))
        seen = (
            (replace(self, target=self.target[train], weights=self.weights[train]), len(test))
            for train, test in self.folds.splits
        )
        return self.folds.pool([np.tile(past.shares, (size, 1)) for past, size in seen])


def _check_examples(names: list[str], given: Floats, rules: RuleSet | None) -> None:
    named = set() if rules is None else rules.named_outputs
    for label in np.flatnonzero(np.isnan(given).all(axis=0)):
        if label not in named:
            raise ValueError(
                f"The label {names[label]!r} has no examples, and no rule speaks of it. "
                "Give it either, or leave it out."
            )


def _for_one_label(scoring: Any) -> Any:
    if not isinstance(scoring, str):
        return scoring
    stem, _, average = scoring.rpartition("_")
    if average in ("micro", "samples", "weighted"):
        raise ValueError(
            f"scoring={scoring!r} is not a plain mean over the labels. Use {stem!r}, which is."
        )
    return stem if average == "macro" else scoring


@dataclass(frozen=True, kw_only=True)
class MeanOverLabels(Scoring):
    """A binary score, averaged over the labels for which it is defined."""

    each: Scoring

    def _cells(self, truth: Truth, outputs: Floats, decisions: Any) -> Any:
        for label, column in enumerate(truth.target.T):
            if (known := ~np.isnan(column)).any():
                target = np.eye(2)[column[known].astype(int)]
                own = Truth(truth.rows[known], target, truth.weights[known], truth.groups[known])
                chances = np.nan_to_num(outputs[known, label])
                chosen = None if decisions is None else decisions[known, label]
                yield own, np.column_stack([1 - chances, chances]), chosen

    def loss(self, truth: Truth, outputs: Floats, decisions: Integers | None = None) -> float:
        losses = np.array([self.each.loss(*one) for one in self._cells(truth, outputs, decisions)])
        defined = losses[~np.isnan(losses)]
        return float(defined.mean()) if len(defined) else np.nan

    def jackknife(self, truth: Truth, outputs: Floats, decisions: Integers | None = None) -> Floats:
        return np.array(
            [
                self.loss(truth.take(~b), outputs[~b], None if decisions is None else decisions[~b])
                for b in truth.blocks
            ]
        )
