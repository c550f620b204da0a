"""The scikit-learn shell that selectors share."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from metalearner.selection.search import Space
from metalearner.selection.tables import (
    aligned,
    as_losses,
    as_table,
    completed,
    for_learners,
    paid,
    quantiles,
    regrets,
)
from toolbox.arrays import Floats, Integers, Mask

INNER_FOLDS = 5


class Selector(BaseEstimator):
    """Learns from past tasks which learner to choose for a new one.

    A subclass writes `_learn` and `_demerits`. It sees each feature as a quantile among the
    training tasks, and a table of losses without gaps.

    Attributes
    ----------
    learners_ : array
        The learners' names: the columns of the losses, or their positions in an array.
    feature_names_in_ : array
        The features that the selector reads, likewise. Empty if it reads none.
    """

    _reads_features: ClassVar[bool] = True
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {}
    _space: ClassVar[Space] = {}  # what TunedSelector searches by default

    def fit(self, features: Any, losses: Any) -> Self:
        """Learn from tasks x features and tasks x learners, where a lower loss is better.

        Either may have gaps. A missing loss is a learner that was not run on that task.
        """
        self._learn(*self._prepare(features, losses)[:2])
        return self

    def rank(self, features: Any) -> NDArray[Any]:
        """For each task, the learners' names, best first. One that never ran comes last."""
        check_is_fitted(self)
        read = quantiles(self._read(features), self._training)
        demerits = np.full((len(read), len(self.learners_)), np.inf)
        if len(read):
            demerits[:, self._tried] = self._demerits(read)
        return self.learners_[np.argsort(demerits, axis=1, kind="stable")]

    def predict(self, features: Any) -> NDArray[Any]:
        """For each task, the name of the chosen learner."""
        return self.rank(features)[:, 0]

    def score(self, features: Any, losses: Any) -> float:
        """Minus the mean regret. Choosing a learner that was not run costs the task's worst."""
        chosen = self.predict(aligned(features, losses, "features"))
        table = as_losses(for_learners(losses, self.learners_.tolist(), "losses"))
        cost = paid(regrets(table.to_numpy()), table.columns.get_indexer(chosen)[:, None])
        return -float(np.nanmean(cost))

    def _prepare(self, features: Any, losses: Any) -> tuple[Floats, Floats, Mask]:
        """Quantiles and complete losses of the tasks on which anything ran, and which those are."""
        self._validate_params()
        table = as_losses(losses)
        described = aligned(features, losses, "features")
        if self._reads_features and not described.shape[1]:
            raise ValueError(f"{type(self).__name__} needs at least one feature.")
        read = described if self._reads_features else described.iloc[:, :0]
        run = table.notna().to_numpy()
        tasks = run.any(axis=1)
        self.learners_ = table.columns.to_numpy()
        self.feature_names_in_ = read.columns.to_numpy()
        self.n_features_in_ = described.shape[1]
        self._tried = run.any(axis=0)
        self._training = read.to_numpy(float)[tasks]
        known = table.to_numpy()[tasks][:, self._tried]
        return quantiles(self._training, self._training), completed(known), tasks

    def _read(self, features: Any) -> Floats:
        """The columns that were fitted: by name where both have names, or else by position."""
        names = self.feature_names_in_
        if isinstance(features, pd.Series):
            features = features.to_frame().T
        if not len(names):
            return np.empty((len(features), 0))
        if hasattr(features, "columns") and names.tolist() != list(range(len(names))):
            if absent := [name for name in names.tolist() if name not in features]:
                raise ValueError(f"The features lack {absent[0]!r}, which the selector reads.")
            features = features[names.tolist()]
        table = as_table(features, "features")
        if table.shape[1] != len(names):
            raise ValueError(f"The selector reads {len(names)} features, not {table.shape[1]}.")
        return table.to_numpy()

    def _learn(self, features: Floats, losses: Floats) -> None:
        raise NotImplementedError

    def _demerits(self, features: Floats) -> Floats:
        """Tasks x learners, lowest for the learner to choose."""
        raise NotImplementedError

    def _held_out(self, features: Floats, losses: Floats, groups: Integers) -> Floats:
        """Each task's demerits, learned without its group. Groups are shuffled codes from 0."""
        demerits, folds = np.empty(losses.shape), groups % INNER_FOLDS
        for fold in np.unique(folds):
            held, selector = folds == fold, clone(self)
            selector._learn(features[~held], losses[~held])
            demerits[held] = selector._demerits(features[held])
        return demerits


def seeded(estimator: Any, seed: Any) -> Any:
    """A clone in which every random state, however deep, is `seed`."""
    copy = clone(estimator)
    names = [name for name in copy.get_params() if name.endswith("random_state")]
    return copy.set_params(**dict.fromkeys(names, seed))
