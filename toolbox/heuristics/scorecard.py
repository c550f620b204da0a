"""Rules that add up a few round numbers: a scorecard, and a short linear rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, logit
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval

from toolbox.arrays import Floats, Integers, group_sums, weighted_quantile
from toolbox.base import Classifier, Model, Regressor
from toolbox.conditions import Condition
from toolbox.encoding import Table
from toolbox.export.rule import Bands, Limit, Points, SimpleRule, Term
from toolbox.heuristics.shell import only, sample_of, shrunk_means, values_of
from toolbox.heuristics.short_sums import Pool, amounts, forward, rounded, scaled
from toolbox.problem import Problem
from toolbox.readable import Readable, ToLeaf
from toolbox.scaling import TargetScale

Span = tuple[int, int]
MOST_POINTS = 5  # for one answer on a scorecard
POINTS_PER_LOG_ODDS = 10
BAND_EDGES = np.array([-4.4, -3.1, -2.1, -1.3, -0.6, 0, 0.6, 1.3, 2.1, 3.1, 4.4])  # log odds


def total_of(start: float, terms: Sequence[Term], values: Floats, rows: Integers | slice) -> Floats:
    """Added in the order in which they are printed, so that an export rounds alike."""
    return sum(
        (amounts(term, values, rows) for term in terms), np.full(len(values[rows, :0]), start)
    )


@dataclass(frozen=True)
class ShortSum:
    """The total is the value, or else picks a row of `outcomes` by its place among `cuts`."""

    start: float
    terms: tuple[Term, ...]
    cuts: tuple[float, ...] = ()
    outcomes: Floats | None = None
    span: Span | None = None

    @property
    def conditions(self) -> list[Condition]:
        return [term.condition for term in self.terms if isinstance(term, Points)]

    def predict(self, table: Table, rows: Integers | slice = slice(None)) -> Floats:
        total = total_of(self.start, self.terms, table.values, rows)
        if self.outcomes is None:
            return total[:, None]
        return self.outcomes[np.searchsorted(self.cuts, total)]

    def outline(self, blank: SimpleRule, leaf: ToLeaf) -> SimpleRule:
        rule = replace(blank, terms=self.terms, start=self.start)
        if self.outcomes is None:
            return rule
        return replace(rule, tree=Bands(self.cuts, tuple(map(leaf, self.outcomes)), self.span))


@dataclass(frozen=True)
class _Lesson:
    """The rows that a fold learns from: those whose weight is above zero."""

    pool: Pool
    values: Floats
    target: Floats
    weights: Floats

    def sums(self, max_terms: int) -> list[ShortSum]:
        """The rules of 1, 2, ... `max_terms` terms. The last stands in for any that are lacking."""
        outputs = self.target.shape[1]
        aim = self.target[:, -1] if outputs <= 2 else self.target @ self._class_scores()
        centre, unit = (0.0, 1.0) if outputs == 2 else (self._mean(aim), np.ptp(aim) or 1.0)
        steps = forward(
            self.pool, (aim - centre) / unit, self.weights, max_terms, logistic=outputs == 2
        )
        rules = []
        for chosen, solution in list(steps) or [([], np.zeros(1))]:
            fitted = solution[0] + solution[1:] @ self.pool.columns[chosen]
            if outputs == 1:
                noise = math.sqrt(self._mean(((aim - centre) / unit - fitted) ** 2)) + 1e-3
                rules.append(self._for_values(chosen, unit * solution[1:], unit * noise / 10))
            else:
                rules.append(self._for_classes(chosen, solution[1:], fitted))
        return rules + rules[-1:] * (max_terms - len(rules))

    def _mean(self, values: Floats) -> float:
        return float(self.weights / self.weights.sum() @ values)

    def _class_scores(self) -> Floats:
        """Places for the classes on one line, along which the terms tell them apart best."""
        shares = self.weights @ self.target / self.weights.sum()
        roots = np.sqrt(shares + 1e-9)
        centred = (self.target - shares) * self.weights[:, None] / roots
        validities = (self.pool.columns @ centred.astype("f4")).astype(float)
        direction = np.linalg.eigh(validities.T @ validities)[1][:, -1]
        return direction * (np.sign(direction @ np.arange(len(shares))) or 1) / roots

    def _terms(self, chosen: list[int], effects: Floats, slack: float) -> tuple[Term, ...]:
        deviations = self.pool.deviations[chosen]
        sizes = map(rounded, effects / deviations, slack / np.maximum(deviations, 1e-100))
        return self._sized(chosen, list(sizes))

    def _sized(self, chosen: list[int], sizes: list[float]) -> tuple[Term, ...]:
        pairs = zip(chosen, sizes, strict=True)
        return tuple(scaled(self.pool.terms[k], float(size)) for k, size in pairs if size)

    def _for_values(self, chosen: list[int], effects: Floats, slack: float) -> ShortSum:
        terms = self._terms(chosen, effects, slack)
        left = self.target[:, 0] - total_of(0.0, terms, self.values, slice(None))
        return ShortSum(rounded(self._mean(left), slack), terms)

    def _for_classes(self, chosen: list[int], effects: Floats, fitted: Floats) -> ShortSum:
        binary = self.target.shape[1] == 2
        terms, span = self._points(chosen, effects * (1 if binary else 10))
        total = total_of(0.0, terms, self.values, slice(None))
        # Rounding has moved the total, so the log odds are read off it anew.
        centred = total - self._mean(total)
        slope = self._mean(centred * fitted) / (self._mean(centred**2) + 1e-12)
        if binary and slope > 0:
            edges = self._mean(total) + (self._edges() - self._mean(fitted)) / slope
            cuts, bands = self._bands(total, np.floor(edges) if span else np.rint(edges))
            # The curve is smoother than the bands' own shares of each class.
            curve = self.weights * expit(self._mean(fitted) + slope * centred)
            chance = np.bincount(bands, curve) / np.bincount(bands, self.weights)
            return ShortSum(0.0, terms, cuts, np.column_stack([1 - chance, chance]), span)
        edges = weighted_quantile(total, self.weights, np.linspace(0, 1, 13)[1:-1])
        cuts, bands = self._bands(total, np.ceil(edges))
        sums = group_sums(bands, self.target * self.weights[:, None], len(cuts) + 1)
        overall = sums.sum(axis=0) + 0.5
        outcomes = shrunk_means(sums, sums.sum(axis=1), overall / overall.sum())
        return ShortSum(0.0, terms, cuts, outcomes, span)

    def _points(self, chosen: list[int], effects: Floats) -> tuple[tuple[Term, ...], Span | None]:
        """Questions alone get small whole points, and then the totals have a known span."""
        if not all(isinstance(self.pool.terms[k], Points) for k in chosen):
            return self._terms(chosen, effects * POINTS_PER_LOG_ODDS, 1.0), None
        sizes = effects / self.pool.deviations[chosen]
        points = np.rint(MOST_POINTS * sizes / np.abs(sizes).max(initial=1e-9)).astype(int)
        points //= np.gcd.reduce(points) or 1
        span = int(points[points < 0].sum()), int(points[points > 0].sum())
        return self._sized(chosen, points.tolist()), span

    def _bands(self, total: Floats, edges: Floats) -> tuple[tuple[float, ...], Integers]:
        """The cuts, and each row's band. Bands without rows are shared out to their neighbours."""
        cuts = np.unique(edges) + 0.0
        filled = np.flatnonzero(np.bincount(np.searchsorted(cuts, total), self.weights))
        cuts = cuts[(filled[:-1] + filled[1:] - 1) // 2]
        return tuple(cuts.tolist()), np.searchsorted(cuts, total)

    def _edges(self) -> Floats:
        """Even odds and the base rate are where decisions turn, so each is an edge."""
        base = logit(np.clip(self._mean(self.target[:, 1]), 1e-6, 1 - 1e-6))
        kept = (np.abs(BAND_EDGES - base) > 0.3) | (BAND_EDGES == 0)
        return np.append(BAND_EDGES[kept], base)


class _ShortSum(Readable):
    _parameter_constraints: ClassVar = {"max_terms": [Interval(Integral, 1, None, closed="left")]}
    with_slopes: ClassVar[bool]

    def __init__(self, *, max_terms: int = 8, random_state: Any = 0) -> None:
        self.max_terms = max_terms
        self.random_state = random_state

    def _target_scale(self, problem: Problem) -> TargetScale:
        """Round numbers are round in the user's units, so the target stays in them."""
        floor = problem.truth.floor
        return TargetScale(0.0, 1.0, floor=rounded(floor, floor) if floor > 0 else floor)

    def _learn(self, problem: Problem) -> tuple[Model, Floats]:
        sample, weights = sample_of(problem)
        values, target = values_of(problem, sample), problem.target[sample]
        pool = Pool.of(problem.table.features, values, with_slopes=self.with_slopes)

        def sums(weights: Floats) -> list[ShortSum]:
            return _Lesson(pool, values, target, weights).sums(self.max_terms)

        scale, judge = None, problem
        if not problem.is_classification:  # squares of the user's units may overflow
            scale = TargetScale.fit(problem)
            judge = replace(problem, target=scale.apply(problem.target))

        def validate(_: int, train: Integers, test: Integers) -> Floats:
            rules = sums(only(weights, sample, train))
            outputs = np.stack([rule.predict(problem.table, test) for rule in rules], axis=1)
            return scale.apply(outputs) if scale else outputs

        by_fold = problem.map_folds(validate)
        # The scorecard is there to be short, and the linear rule to come close to a blend.
        best, out_of_fold = judge.best_setting(by_fold, frugal=not self.with_slopes)
        return sums(weights)[best], scale(out_of_fold) if scale else out_of_fold


class _SumClassifier(Classifier, _ShortSum):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # one total can part only classes that lie in a row
        return tags


class _SumRegressor(Regressor, _ShortSum):
    def simple_rule(self) -> SimpleRule:
        rule, link = super().simple_rule(), self.link_
        assert isinstance(link, TargetScale)
        ends = [
            (0, t.points) if isinstance(t, Points) else (t.rate * t.low, t.rate * t.high)
            for t in rule.terms
        ]
        start = rule.start + link.mean
        can_fall_short = start + sum(map(min, ends)) < link.floor
        return replace(rule, start=start, limits=(Limit(False, link.floor),) * can_fall_short)


class ScorecardClassifier(_SumClassifier):
    """A few yes/no questions, each worth up to five points; the total gives the probabilities.

    Questions are added one at a time to a logistic regression, whose weights are then rounded.
    The folds choose how many, up to `max_terms`. Three or more classes are placed along one line.

    >>> X = [[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)] * 20
    >>> model = ScorecardClassifier().fit(X, [a + b - c > 0 for a, b, c in X])
    >>> model.describe().splitlines()[:3]
    ['+1 if x0 > 0', '+1 if x1 > 0', '-1 if x2 > 0']
    """

    with_slopes = False


class ScorecardRegressor(_SumRegressor):
    """A starting value, and a round amount for each of a few yes/no questions.

    >>> X = [[a, b] for a in (0, 1) for b in (0, 1)] * 20
    >>> print(ScorecardRegressor().fit(X, [50 + 20 * a - 5 * b for a, b in X]).describe())
    start at 50
    +20 if x0 > 0
    -5 if x1 > 0
    """

    with_slopes = False


class LinearRuleClassifier(_SumClassifier):
    """A scorecard that may also multiply numbers. Each band of totals has its probabilities.

    >>> X = [[a, b] for a in range(20) for b in range(20)]
    >>> model = LinearRuleClassifier(max_terms=2).fit(X, [a > b for a, b in X])
    >>> model.predict([[9, 7], [7, 9]]).tolist()
    [True, False]
    """

    with_slopes = offers_rule = True


class LinearRuleRegressor(_SumRegressor):
    """Least squares on a few numbers and yes/no questions, chosen one at a time.

    >>> X = [[a, b] for a in range(11) for b in (0, 1)] * 10
    >>> print(LinearRuleRegressor().fit(X, [50 + 3 * a - 5 * b for a, b in X]).describe())
    start at 50
    +3 x x0 (held within 0 and 10; 5 if missing)
    -5 if x1 > 0
    """

    with_slopes = offers_rule = True
