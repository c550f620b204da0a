"""Add a learner of your own, which then competes in every fit."""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

import toolbox
from metalearner import AdaptiveRegressor


class BestWave(RegressorMixin, BaseEstimator):
    """Believes that the target is a sine wave in the first column."""

    def fit(self, X, y):
        def misfit(frequency):
            return np.linalg.lstsq(self._waves(X, frequency), y)[1].sum()

        self.frequency_ = min(np.linspace(0.5, 30, 300), key=misfit)
        self.weights_ = np.linalg.lstsq(self._waves(X, self.frequency_), y)[0]
        return self

    def predict(self, X):
        return self._waves(X, self.frequency_) @ self.weights_

    def _waves(self, X, frequency):
        angles = frequency * np.asarray(X)[:, 0]
        return np.column_stack([np.sin(angles), np.cos(angles), np.ones(len(angles))])


toolbox.register("wave", BestWave(), view="raw", description="one sine wave")

rng = np.random.default_rng(0)
X = rng.uniform(-2, 2, (80, 3))
y = np.sin(12 * X[:, 0]) + rng.normal(0, 0.3, 80)

# The policy has never seen it, so it gets a trial, and validation decides its weight.
model = AdaptiveRegressor().fit(X, y)
print(model.leaderboard_[["family", "loss", "weight"]].head(3).round(2))
print(f"The model trusts {model.weights_.idxmax()} most.")
