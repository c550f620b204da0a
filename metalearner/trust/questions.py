"""What can be asked of a fitted adaptive classifier or regressor, from its `trust_`."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from metalearner.trust.background import MAX_COLUMNS, Background
from metalearner.trust.conformal import check_coverage
from metalearner.trust.contributions import MAX_ROWS, Contributions, shapley_values, used_cells
from metalearner.trust.importance import column_shares
from metalearner.trust.record import Trust
from metalearner.trust.sets import likely_classes
from toolbox.arrays import Floats, Mask
from toolbox.encoding import Table, as_frame

FAR = 1e30  # stands for an open end, since rules compare finite numbers


def trust_of(model: Any, what: str) -> Trust:
    check_is_fitted(model)
    if not hasattr(model, "trust_"):
        raise TypeError(
            f"{what} takes an AdaptiveClassifier or an AdaptiveRegressor, "
            f"not {type(model).__name__}. Use its score method."
        )
    if model.trust_ is None:
        raise ValueError(f"{what} is for a single target. Use one label's blend in by_label_.")
    return model.trust_


def intervals_for(model: Any, X: Any, coverage: float) -> Floats:
    intervals = trust_of(model, "predict_interval").intervals
    assert intervals is not None
    check_coverage(coverage)

    def ends_of(table: Table) -> Floats:
        ends = intervals.around(model.predict_encoded(table)[:, 0], table, coverage)
        if not (model.rules_ and model.rules_.hard):
            return ends
        finite = np.nan_to_num(ends, posinf=FAR, neginf=-FAR)
        allowed = np.hstack([model.rules_.restrict(table, end[:, None]) for end in finite.T])
        return np.where(allowed == finite, ends, allowed)

    return model._map_encoded(X, ends_of)


def sets_for(model: Any, X: Any, coverage: float) -> Mask:
    ranks = trust_of(model, "predict_set").sets
    assert ranks is not None
    check_coverage(coverage)
    return likely_classes(ranks, model.predict_proba(X), coverage)


def _background(model: Any, what: str) -> Background:
    if (background := trust_of(model, what).background) is None:
        raise ValueError(
            f"{what} is limited to {MAX_COLUMNS:,} columns, and the table has "
            f"{model.n_features_in_:,}. Fit on fewer."
        )
    return background


def importance_of(model: Any) -> pd.DataFrame:
    background = _background(model, "importance")
    shares = column_shares(model._before_rules, model.encoder_, background)
    columns = {"share": shares, "explained": shares * model.trust_.explained}
    table = pd.DataFrame(columns, pd.Index(model.encoder_.names, name="column"))
    return table.sort_values("share", ascending=False, kind="stable")


def contributions_to(model: Any, X: Any) -> Contributions:
    background, frame, encoder = _background(model, "Explaining rows"), as_frame(X), model.encoder_
    if frame.n_rows > MAX_ROWS:
        raise ValueError(
            f"At most {MAX_ROWS:,} rows are explained at once, not {frame.n_rows:,}. Give fewer."
        )
    predicted, outputs = model.predict(frame), model._predict_outputs(frame)
    chosen = np.zeros(len(outputs), dtype=int)
    if model.task == "classification":
        chosen = model._choose(outputs)
    cells, at = used_cells(encoder, frame), (np.arange(len(chosen)), chosen)
    typical, effects = shapley_values(model._before_rules, encoder, background, cells, chosen)
    before = model._before_rules(frame)[at]
    by_rules = np.where(np.isclose(outputs[at], before, rtol=1e-9, atol=0), 0, outputs[at] - before)
    index = frame.data.index if frame.labels is not None else pd.RangeIndex(frame.n_rows)
    names = [encoder.names[position] for position in encoder.readers]
    return Contributions(
        predicted=pd.Series(predicted, index),
        output=pd.Series(outputs[at], index),
        typical=pd.Series(typical, index),
        by_rules=pd.Series(by_rules, index),
        effects=pd.DataFrame(effects, index, names),
        cells=pd.DataFrame(dict(enumerate(cells)), index).set_axis(names, axis=1),
    )
