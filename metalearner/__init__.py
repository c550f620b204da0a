"""Measures a table, then selects or combines the toolbox's learners to suit it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metalearner.adaptive import AdaptiveClassifier, AdaptiveRegressor
    from metalearner.comparator import AdaptiveComparator
    from metalearner.estimate import ExpectedScore
    from metalearner.experience import Experience, Source
    from metalearner.features import meta_features, register_measure, unregister_measure
    from metalearner.policy import Policy
    from metalearner.recommending import recommend
    from metalearner.report.page import write_report
    from metalearner.saving import load, save
    from metalearner.studies.compression import compression_curves
    from metalearner.studies.curves import learning_curves, rank_learners
    from metalearner.studies.decomposition import bias_variance
    from metalearner.studies.family_map import family_map
    from metalearner.studies.replications import replicate
    from metalearner.trust.evaluation import evaluate
    from metalearner.tuning.known import known_environments
    from metalearner.tuning.search import tune_policy

__all__ = [
    "AdaptiveClassifier",
    "AdaptiveComparator",
    "AdaptiveRegressor",
    "ExpectedScore",
    "Experience",
    "Policy",
    "Source",
    "bias_variance",
    "compression_curves",
    "evaluate",
    "family_map",
    "known_environments",
    "learning_curves",
    "load",
    "meta_features",
    "rank_learners",
    "recommend",
    "register_measure",
    "replicate",
    "save",
    "tune_policy",
    "unregister_measure",
    "write_report",
]

# Names load on first use, so that the command's --help does not wait for scikit-learn.
_HOMES = {
    "AdaptiveClassifier": "adaptive",
    "AdaptiveComparator": "comparator",
    "AdaptiveRegressor": "adaptive",
    "ExpectedScore": "estimate",
    "Policy": "policy",
    "family_map": "studies.family_map",
    "known_environments": "tuning.known",
    "recommend": "recommending",
    "Experience": "experience",
    "Source": "experience",
    "tune_policy": "tuning.search",
    "evaluate": "trust.evaluation",
    "meta_features": "features",
    "register_measure": "features",
    "unregister_measure": "features",
    "write_report": "report.page",
    "load": "saving",
    "save": "saving",
    "learning_curves": "studies.curves",
    "rank_learners": "studies.curves",
    "bias_variance": "studies.decomposition",
    "compression_curves": "studies.compression",
    "replicate": "studies.replications",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metalearner' has no attribute {name!r}")
    return getattr(import_module(f"metalearner.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
