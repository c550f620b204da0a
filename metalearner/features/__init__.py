"""Meta-features: what kind of environment a table is."""

from metalearner.features.measuring import measure, meta_features
from metalearner.features.registry import catalogue, register_measure, unregister_measure
from metalearner.features.sample import Sample

__all__ = [
    "Sample",
    "catalogue",
    "measure",
    "meta_features",
    "register_measure",
    "unregister_measure",
]
