"""Which learner for which task: selectors over any table of features by performance."""

from metalearner.selection.base import Selector
from metalearner.selection.neighbours import NeighbourSelector
from metalearner.selection.static import PortfolioSelector, SingleBestSelector

__all__ = ["NeighbourSelector", "PortfolioSelector", "Selector", "SingleBestSelector"]
