"""Fast-and-frugal rules, which ignore most of the information on purpose."""

from toolbox.heuristics.elimination import EliminationClassifier
from toolbox.heuristics.fast_frugal_tree import FastFrugalTreeClassifier
from toolbox.heuristics.lexicographic import LexicographicClassifier, LexicographicRegressor
from toolbox.heuristics.many_reasons import FranklinsRule, NaiveBayes, Tallying
from toolbox.heuristics.mapping import MappingRegressor
from toolbox.heuristics.one_reason import (
    GreedyTakeTheBest,
    Minimalist,
    SingleCue,
    TakeTheBest,
    TakeTheLast,
)
from toolbox.heuristics.pair_heuristic import PairHeuristic
from toolbox.heuristics.quickest import QuickEstRegressor
from toolbox.heuristics.recognition import RecognitionHeuristic
from toolbox.heuristics.scorecard import (
    LinearRuleClassifier,
    LinearRuleRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
)
from toolbox.heuristics.tallying import TallyingClassifier, TallyingRegressor
from toolbox.heuristics.written_tree import WrittenTreeClassifier

__all__ = [
    "EliminationClassifier",
    "FastFrugalTreeClassifier",
    "FranklinsRule",
    "GreedyTakeTheBest",
    "LexicographicClassifier",
    "LexicographicRegressor",
    "LinearRuleClassifier",
    "LinearRuleRegressor",
    "MappingRegressor",
    "Minimalist",
    "NaiveBayes",
    "PairHeuristic",
    "QuickEstRegressor",
    "RecognitionHeuristic",
    "ScorecardClassifier",
    "ScorecardRegressor",
    "SingleCue",
    "TakeTheBest",
    "TakeTheLast",
    "Tallying",
    "TallyingClassifier",
    "TallyingRegressor",
    "WrittenTreeClassifier",
]
