"""Tables of features by performance."""

import numpy as np
import pandas as pd


def two_regimes(tasks=60, seed=0):
    """'small' wins below size 100 and 'large' above it, while 'steady' is best on average."""
    rng = np.random.default_rng(seed)
    powers = np.r_[np.linspace(0, 1.5, tasks // 2), np.linspace(2.5, 4, tasks // 2)]
    size = 10 ** rng.permutation(powers)
    features = pd.DataFrame({"size": size, "noise": rng.normal(size=tasks)})
    losses = pd.DataFrame({"small": 1.0 * (size > 100), "large": 1.0 * (size < 100), "steady": 0.4})
    return features, losses.add(rng.uniform(0, 0.2, tasks), axis=0)


def noise(seed, tasks=20, learners=4):
    """Three features that say nothing about the losses."""
    rng = np.random.default_rng(seed)
    return rng.random((tasks, 3)), rng.random((tasks, learners))
