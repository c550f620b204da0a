"""Columns that alone predict the target almost perfectly, as one that leaks it would."""

import numpy as np
from scipy.stats import rankdata

from metalearner.trust.background import owners_of
from toolbox.problem import Problem

MAX_ROWS = 2000
MIN_ROWS = 10  # outside the commonest value; fewer can line up by chance
UNEXPLAINED = 0.02


def giveaways(problem: Problem) -> tuple[str, ...]:
    """Sort the rows by each column, and see whether neighbours have the same target.

    Like Chatterjee's (2021) coefficient this needs no model, and finds any shape of dependence,
    also on a category or on which cells are empty.
    """
    # A group's rows resemble each other in every column, so only one of them counts.
    shuffled = np.random.default_rng(0).permutation(len(problem))
    rows = shuffled[np.sort(np.unique(problem.groups[shuffled], return_index=True)[1])[:MAX_ROWS]]
    target = problem.strata[rows]
    counts = np.unique(target, return_counts=True)[1]
    if len(rows) - counts.max() < max(MIN_ROWS, 2 * len(counts) * problem.is_classification):
        return ()
    order = np.argsort(problem.table.values[rows].T, kind="stable")
    if problem.is_classification:
        # Even a perfect order has to pass from each class to the next.
        jumps = np.count_nonzero(np.diff(target[order]), axis=1) - (len(counts) - 1)
        by_chance = len(rows) - counts @ counts / len(rows) - (len(counts) - 1)
    else:
        ranks = rankdata(target)
        jumps, by_chance = (np.diff(ranks[order]) ** 2).sum(axis=1), 2 * len(rows) * ranks.var()
    encoder = problem.table.encoder
    found = np.unique(owners_of(encoder)[jumps <= UNEXPLAINED * by_chance])
    return tuple(encoder.names[position] for position in found)
