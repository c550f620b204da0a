"""Estimated seconds on one core, as a weighted sum of the kinds of work that a table implies."""

from toolbox.problem import Shape

COMPILED = 1.0  # the seconds that numba takes to import, and to load loops from its cache


def work(shape: Shape) -> dict[str, float]:
    """Sizes, in units that make each rate a number of seconds near 1."""
    rows, width, passes = shape.rows, shape.width, (shape.folds + 1) / 6
    outputs = shape.outputs if shape.outputs > 2 else 1
    amounts = {
        "start": 1,
        "rows": rows / 1e4,
        "columns": width / 1e3,
        "cells": rows * width / 1e6,
        "classes": outputs / 10,
        "votes": rows * outputs / 1e4,
        "scans": rows * width**0.5 * outputs / 1e6,
        "cuts": width**0.5 * outputs / 100,
        "pairs": rows * min(rows, 3000) / 1e7,
        "searches": rows * min(rows, 20_000) * (1 + width / 200) / 1e8,
        "products": rows * width * min(rows, width) / 1e9,
        "rotations": min(rows, width) ** 3 / 1e9,
    }
    return {kind: passes * amount for kind, amount in amounts.items()}


class Cost:
    """A rate for each kind of `work`. `benchmarks/fit_costs.py` measures them."""

    def __init__(self, **rates: float) -> None:
        self.rates = rates

    def __call__(self, shape: Shape) -> float:
        amounts = work(shape)
        return sum(rate * amounts[kind] for kind, rate in self.rates.items())
