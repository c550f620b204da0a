"""The built-in learners that only compare, which importing this module registers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from toolbox import connectionist, exemplar, heuristics, linear, trees
from toolbox.costs import COMPILED, Cost
from toolbox.problem import Problem, Shape
from toolbox.registry import register

COUNTING = Cost(start=0.001, cells=0.5)
PAIRWISE = Cost(start=0.003, pairs=3.0)


def on_sampled_pairs(**rates: float) -> Callable[[Shape], float]:
    """Past about 250 objects these learners draw a sample of the pairs, and cost no more."""
    return lambda shape: Cost(**rates)(replace(shape, rows=min(shape.rows, 250)))


def unless_some_are_unknown(problem: Problem) -> str | None:
    unrecognised = np.isnan(problem.table.values).all(axis=1).any()
    return None if unrecognised else "every object is recognised"


def heuristic(name: str, comparator: Any, description: str, **options: Any) -> None:
    options = {"cost": COUNTING} | options
    register(name, comparator, family="heuristics", description=description, **options)


heuristic("take_the_best", heuristics.TakeTheBest(), "the most valid cue that differs decides")
heuristic(
    "greedy_take_the_best",
    heuristics.GreedyTakeTheBest(),
    "take_the_best, by conditional validity",
    cost=PAIRWISE,
)
heuristic("minimalist", heuristics.Minimalist(), "a random cue that differs decides")
heuristic("take_the_last", heuristics.TakeTheLast(), "start with the cue that last decided")
heuristic("single_cue", heuristics.SingleCue(), "the most valid cue, or a guess")
heuristic(
    "most_accurate_cue",
    heuristics.SingleCue(search="accuracy"),
    "the cue that gets most pairs right, or a guess",
)
heuristic("franklin", heuristics.FranklinsRule(), "add up the cues, weighted by validity")
heuristic("naive_bayes", heuristics.NaiveBayes(), "add up the cues' log odds")
heuristic(
    "recognition",
    heuristics.RecognitionHeuristic(),
    "choose the object that is recognised",
    objection=unless_some_are_unknown,
)
heuristic(
    "recognition_then_best",
    heuristics.RecognitionHeuristic(then=heuristics.TakeTheBest()),
    "recognition first, then take_the_best",
    objection=unless_some_are_unknown,
)
register(
    "rank_kernel",
    exemplar.RankKernelComparator(),
    family="exemplar",
    description="an object ranks like the similar ones",
    cost=Cost(start=0.005, rows=0.1, cells=0.5),
)
register(
    "linear_regression",
    linear.LinearComparator(),
    family="linear",
    description="least squares on the objects, unpenalised",
    cost=Cost(start=0.002, cells=0.7, products=0.5, rotations=1.0),
)
register(
    "logistic_regression",
    linear.LogisticComparator(),
    family="linear",
    description="logistic regression on the pairs, unpenalised",
    cost=PAIRWISE,
)
register(
    "nearest_pair",
    exemplar.NearestPairComparator(),
    family="exemplar",
    description="the nearest stored pair decides",
    cost=on_sampled_pairs(start=0.0002, cells=1.6, pairs=10, products=45),
)
register(
    "exemplar_pair",
    exemplar.ExemplarComparator(),
    family="exemplar",
    description="all stored pairs vote, by similarity",
    cost=on_sampled_pairs(start=0.0004, cells=1.3, pairs=14, products=51),
)
register(
    "network_pair",
    connectionist.NetworkComparator(),
    family="connectionist",
    description="a hidden layer on the pair's differences",
    cost=on_sampled_pairs(start=0.0096, pairs=28, scans=66, products=40),
)
register(
    "cart_pair",
    trees.CartComparator(),
    family="trees",
    description="CART on the pair's differences",
    cost=on_sampled_pairs(pairs=230, products=2500),
    startup=COMPILED,
)
register(
    "c45_pair",
    trees.C45Comparator(),
    family="trees",
    description="C4.5 on the pair's differences",
    cost=on_sampled_pairs(cells=16, pairs=65, products=1200),
    startup=COMPILED,
)
