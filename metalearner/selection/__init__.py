"""Which learner for which task: selectors over any table of features by performance."""

from metalearner.selection.bandit import UpperConfidenceBandit
from metalearner.selection.base import Selector
from metalearner.selection.blend import BlendSelector
from metalearner.selection.evaluation import SelectorComparison, compare_selectors
from metalearner.selection.forest import ForestSelector
from metalearner.selection.kernel import KernelSelector
from metalearner.selection.neighbours import NeighbourSelector
from metalearner.selection.pairwise import PairwiseSelector
from metalearner.selection.regression import RegressionSelector
from metalearner.selection.reinforcement import StrategySelectionLearning
from metalearner.selection.static import PortfolioSelector, SingleBestSelector
from metalearner.selection.stream import StreamSelector
from metalearner.selection.tuning import TunedSelector

__all__ = [
    "BlendSelector",
    "ForestSelector",
    "KernelSelector",
    "NeighbourSelector",
    "PairwiseSelector",
    "PortfolioSelector",
    "RegressionSelector",
    "Selector",
    "SelectorComparison",
    "SingleBestSelector",
    "StrategySelectionLearning",
    "StreamSelector",
    "TunedSelector",
    "UpperConfidenceBandit",
    "compare_selectors",
]
