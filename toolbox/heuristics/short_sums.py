"""Choosing a few terms to add up, one at a time, and rounding them for a reader."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from toolbox.arrays import Floats, Integers, chunks
from toolbox.encoding import Feature
from toolbox.export.rule import Points, Slope, Term
from toolbox.heuristics.cues import candidates

SPANS = ((0, 1), (0.05, 0.95))  # the quantiles within which a number may be held
MAX_FEATURES = 24  # the search goes on among those that say most on their own
RIDGE = 5.0  # in rows, on standardised terms
CUT_DISCOUNT = 0.55  # a feature has many cuts, so its best one owes more to luck than its slope
NEWTON_STEPS = 2  # for each new term, from the last solution


def amounts(term: Term, values: Floats, rows: Integers | slice = slice(None)) -> Floats:
    """What the term adds for each row."""
    if isinstance(term, Points):
        return term.points * term.condition.holds(values, rows).astype(float)
    column = values[rows, term.feature]
    return term.rate * np.where(np.isnan(column), term.usual, column.clip(term.low, term.high))


def scaled(term: Term, size: float) -> Term:
    return replace(term, points=size) if isinstance(term, Points) else replace(term, rate=size)


def rounded(value: float, slack: float) -> float:
    """With as few digits as keep it within half of `slack`."""
    return round(float(value), -math.floor(math.log10(max(slack, 1e-300)))) + 0.0


def slopes(index: int, feature: Feature, column: Floats) -> list[Slope]:
    present = np.sort(column[~np.isnan(column)])
    if feature.kind != "number" or not ((present > present[:1]) & (present < present[-1:])).any():
        return []
    found = []
    for span in SPANS:
        low, high = (float(present[round(level * (len(present) - 1))]) for level in span)
        if 1e-100 < (width := high - low) < 1e100:
            usual = rounded(present[len(present) // 2], width / 20)
            low, high = rounded(low, width / 10), rounded(high, width / 10)
            found.append(Slope(1.0, index, low, high, min(max(usual, low), high)))
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Pool:
    """The terms to choose from, and what each adds for each row, standardised."""

    terms: list[Term]
    feature: Integers
    columns: Floats  # (terms, rows)
    deviations: Floats

    @classmethod
    def of(cls, features: list[Feature], values: Floats, *, with_slopes: bool) -> "Pool":
        terms: list[Term] = []
        owners: list[int] = []
        for index, feature in enumerate(features):
            column = values[:, index]
            terms += slopes(index, feature, column) if with_slopes else []
            terms += [Points(1.0, one) for one in candidates(index, feature, column)]
            owners += [index] * (len(terms) - len(owners))
        columns, deviations = np.empty((len(terms), len(values)), "f4"), np.empty(len(terms))
        for run in chunks(len(terms), len(values), 2**16):
            block = np.array([amounts(term, values) for term in terms[run]])
            block -= block.mean(axis=1, keepdims=True)
            deviations[run] = np.maximum(np.sqrt((block**2).mean(axis=1)), 1e-150)
            columns[run] = block / deviations[run, None]
        return cls(terms, np.array(owners, dtype=int), columns, deviations)

    def shortlist(self, target: Floats, weights: Floats) -> Integers:
        """The terms of the features that go most with the target."""
        centred = weights * (target - np.average(target, weights=weights))
        order = np.argsort(-np.abs(self.columns @ centred.astype("f4")), kind="stable")
        firsts = np.sort(np.unique(self.feature[order], return_index=True)[1])
        return np.flatnonzero(np.isin(self.feature, self.feature[order[firsts[:MAX_FEATURES]]]))


def forward(
    pool: Pool, target: Floats, weights: Floats, max_terms: int, *, logistic: bool
) -> Iterator[tuple[list[int], Floats]]:
    """The best 1, 2, ... terms found greedily, and their coefficients on `pool.columns`.

    The next term is the one with the highest score statistic, given those already chosen.
    """
    offered = pool.shortlist(target, weights)
    columns = pool.columns if len(offered) == len(pool.terms) else pool.columns[offered]
    is_slope = np.array([isinstance(pool.terms[k], Slope) for k in offered], dtype=bool)
    merit, squares = np.where(is_slope, 1, CUT_DISCOUNT), columns**2
    mean = (weights @ target + 0.5 * logistic) / (weights.sum() + logistic)
    design = np.ones((1, len(target)))
    solution = np.array([math.log(mean / (1 - mean)) if logistic else mean])
    ridge = RIDGE * (mean * (1 - mean) if logistic else 1e-6)
    chosen: list[int] = []

    def local() -> tuple[Floats, Floats, Floats, Floats]:
        fitted = expit(solution @ design) if logistic else solution @ design
        curvature = weights * fitted * (1 - fitted) if logistic else weights
        penalty = np.append(1e-6, np.full(len(chosen), ridge))
        return weights * (target - fitted), curvature, penalty, design * curvature

    for _ in range(max_terms):
        residuals, curvature, penalty, bent = local()
        products = (columns @ np.vstack([residuals, bent]).T.astype("f4")).astype(float)
        inverse, shared = np.linalg.inv(bent @ design.T + np.diag(penalty)), products[:, 1:]
        alone = squares @ curvature.astype("f4")
        left = alone - ((shared @ inverse) * shared).sum(axis=1)
        pull = products[:, 0] - shared @ inverse @ (design @ residuals)
        gains = merit * (left > 0.01 * alone) * pull**2 / (np.abs(left) + ridge)
        if not len(gains) or gains.max() <= 1e-7 * weights.sum():
            return
        best = int(np.argmax(gains >= gains.max() * (1 - 1e-5)))  # rounding must not break ties
        chosen.append(int(offered[best]))
        merit[best] = 0
        merit[is_slope & is_slope[best] & (pool.feature[offered] == pool.feature[chosen[-1]])] = 0
        design, solution = np.vstack([design, columns[best]]), np.append(solution, 0)
        for _ in range(NEWTON_STEPS if logistic else 1):
            residuals, _, penalty, bent = local()
            gradient = design @ residuals - penalty * solution
            step = np.linalg.solve(bent @ design.T + np.diag(penalty), gradient)
            solution = solution + step / max(1, logistic * np.abs(step).max() / 2)
        yield list(chosen), solution
