"""Boosting engines that grow a few rounds at a time: LightGBM, or else scikit-learn's."""

import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np

from toolbox.arrays import Floats, softmax
from toolbox.losses import Loss
from toolbox.workers import single_threaded_openmp


@dataclass(frozen=True)
class Settings:
    loss: Loss
    rate: float
    leaves: int
    leaf_rows: int
    column_share: float
    random_cuts: bool
    penalty: float
    seed: int


class Booster(Protocol):
    """A growing sum of trees. Its scores are log odds per class, or one value."""

    def grow(self, rounds: int) -> None: ...

    def scores(self, inputs: Floats, start: int, stop: int) -> Floats:
        """What the rounds from `start` up to `stop` add to the scores."""

    def finish(self, rounds: int) -> None:
        """Forget the training rows, and if possible the rounds past `rounds`."""


@cache
def _lightgbm() -> Any:
    try:
        import lightgbm
    except (ImportError, OSError) as error:
        warnings.warn(
            f"LightGBM could not be loaded ({error}), so scikit-learn's slower boosting is used. "
            "It needs OpenMP: `brew install libomp` on macOS, or the libgomp package on Linux.",
            stacklevel=1,
        )
        return None
    return lightgbm


def choose_engine() -> Any:
    return LightBooster if _lightgbm() else HistogramBooster


def outputs_of(scores: Floats, loss: Loss) -> Floats:
    if loss != "log":
        return scores
    return softmax(np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores)


class LightBooster:
    def __init__(self, inputs: Floats, target: Floats, weights: Floats, settings: Settings) -> None:
        n_outputs = target.shape[1]
        objective = {"squared": "l2", "absolute": "l1", "log": "binary"}[settings.loss]
        options = {
            "objective": "multiclass" if n_outputs > 2 else objective,
            "num_class": n_outputs if n_outputs > 2 else 1,
            "metric": "none",
            "learning_rate": settings.rate,
            "num_leaves": settings.leaves,
            "min_data_in_leaf": settings.leaf_rows,
            "feature_fraction": settings.column_share,
            "extra_trees": settings.random_cuts,
            "lambda_l2": settings.penalty,
            "min_data_in_bin": 1,
            "feature_pre_filter": False,
            "seed": settings.seed,
            # Left to choose its layout, LightGBM times both, and the result follows the clock.
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": 1,
            "verbosity": -1,
        }
        labels = target.argmax(axis=1) if n_outputs > 1 else target[:, 0]
        uneven = weights if np.ptp(weights) else None
        rows = _lightgbm().Dataset(inputs, labels, weight=uneven, params=options)
        self.booster = _lightgbm().Booster(options, rows)

    def grow(self, rounds: int) -> None:
        # LightGBM keeps a log level per thread, and sets it only in calls that take options.
        self.scores(np.zeros((1, self.booster.num_feature())), 0, 1)
        for _ in range(rounds):
            self.booster.update()

    def scores(self, inputs: Floats, start: int, stop: int) -> Floats:
        added = self.booster.predict(
            inputs, start, stop - start, raw_score=True, num_threads=1, verbosity=-1
        )
        return np.reshape(added, (len(inputs), -1))

    def finish(self, rounds: int) -> None:
        self.booster = _lightgbm().Booster(model_str=self.booster.model_to_string(rounds))


class HistogramBooster:
    """scikit-learn's booster behind the same interface. It has no random cuts."""

    def __init__(self, inputs: Floats, target: Floats, weights: Floats, settings: Settings) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        self.n_outputs = target.shape[1]
        options = {
            "learning_rate": settings.rate,
            "max_leaf_nodes": settings.leaves,
            "min_samples_leaf": settings.leaf_rows,
            "max_features": float(settings.column_share),
            "l2_regularization": settings.penalty,
            "early_stopping": False,
            "warm_start": True,
            "random_state": settings.seed,
        }
        labels = target[:, 0]
        if self.n_outputs == 1:
            self.booster = HistGradientBoostingRegressor(f"{settings.loss}_error", **options)
        else:
            self.booster = HistGradientBoostingClassifier(**options)
            # A class that this fold lacks still needs its column, so it gets a token row.
            absent = np.flatnonzero(~target.any(axis=0))
            labels = np.append(target.argmax(axis=1), absent)
            inputs = np.vstack([inputs, inputs[np.zeros_like(absent)]])
            weights = np.append(weights, np.full(len(absent), 1e-3))
        self.rows: tuple[Any, ...] = (inputs, labels, weights if np.ptp(weights) else None)
        self.rounds = 0

    def grow(self, rounds: int) -> None:
        self.rounds += rounds
        with single_threaded_openmp():
            self.booster.set_params(max_iter=self.rounds).fit(*self.rows)

    def scores(self, inputs: Floats, start: int, stop: int) -> Floats:
        staged = getattr(self.booster, "staged_decision_function", self.booster.staged_predict)
        with single_threaded_openmp():
            sums = {
                k: total
                for k, total in zip(range(1, stop + 1), staged(inputs), strict=False)
                if k in (start, stop)
            }
        return np.reshape(sums[stop] - sums.get(start, 0), (len(inputs), -1))

    def finish(self, rounds: int) -> None:
        self.rows = ()
