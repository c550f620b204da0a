"""Rules get printed and passed on, so none may say "if name is 'Ann': 52000"."""

from dataclasses import replace
from typing import Any

import numpy as np

from toolbox.problem import Problem


def shows_a_row(learner: Any, problem: Problem) -> bool:
    """Whether its rule names a category of one training row, or gives one row alone its target."""
    rule, table = learner.simple_rule(), problem.table
    for condition in rule.conditions:
        if table.features[condition.feature].kind == "category":
            column = table.values[:, condition.feature]
            if any((column == code).sum() == 1 for code in condition.values):
                return True
    if rule.classes or rule.tree is None:
        return False
    predicted = learner.predict_encoded(table)[:, 0]
    answers, rows, counts = np.unique(predicted, return_index=True, return_counts=True)
    return bool(np.isclose(answers, problem.target[rows, 0], rtol=1e-9, atol=0)[counts == 1].any())


def without_lone_categories(problem: Problem) -> Problem:
    """Each category of one row passes for the commonest, so that no rule asks about it."""
    values = problem.table.values.copy(order="K")
    for column, feature in zip(values.T, problem.table.features, strict=True):
        if feature.kind == "category":
            codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            column[np.isin(column, codes[counts == 1])] = 0
    return replace(problem, table=replace(problem.table, values=values))
