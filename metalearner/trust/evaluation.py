"""A fitted model's score on new labelled rows."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning

from metalearner.estimate import ExpectedScore, score_against
from metalearner.policy import Goal
from metalearner.report.trust_text import evaluation_text
from metalearner.scoring import resolve_scoring
from metalearner.trust.bins import Bins
from metalearner.trust.conformal import check_coverage
from metalearner.trust.questions import trust_of
from metalearner.trust.rates import Diagnostics, Rate, diagnose, rate_of
from toolbox.arrays import Floats, Mask
from toolbox.encoding import Frame, as_frame
from toolbox.encoding.categories import CategoryReader, spell
from toolbox.error_costs import cost_matrix, positive_position
from toolbox.folds import Folds
from toolbox.problem import Problem
from toolbox.targets import read_groups, read_quantities, read_weights


@dataclass(frozen=True)
class Evaluation:
    """How a model did on new rows. `print` gives it in words.

    `score` is in the model's own metric, and its baseline is the constant that was learned at
    fit; `expected` is what the fit foresaw. `covered` is the share of rows inside their interval
    or set at the level `coverage`, and `size` the intervals' mean width or the sets' mean size.

    Rows without a label are counted in `unlabelled`. Rows of classes that the model never saw
    are counted in `unseen`; they have no probability to score, so they count only in
    `overall_accuracy`, as errors.
    """

    rows: int
    unlabelled: int
    unseen: dict[str, int]
    score: ExpectedScore
    expected: ExpectedScore
    coverage: float
    covered: Rate
    size: float
    bins: Bins
    overall_accuracy: Rate | None = None
    positive_class: Any = None
    diagnostics: Diagnostics | None = None

    def __str__(self) -> str:
        return evaluation_text(self)


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    coverage: float = 0.9,
) -> Evaluation:
    """Score a fitted adaptive classifier or regressor on rows that it has not learned from.

    >>> from sklearn.datasets import load_diabetes
    >>> from metalearner import AdaptiveRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = AdaptiveRegressor(learners=["ridge"]).fit(X[:300], y[:300])
    >>> result = evaluate(model, X[300:], y[300:])
    >>> result.rows, result.score.beats_baseline, round(result.covered.value, 1)
    (142, True, 0.9)
    """
    trust, frame = trust_of(model, "evaluate"), as_frame(X)
    check_coverage(coverage)
    classes, cells = getattr(model, "classes_", None), _label_cells(y, frame.n_rows)
    weights, codes = read_weights(sample_weight, frame.n_rows), read_groups(groups, frame.n_rows)
    labels, strange = _read_labels(cells, classes)
    counted = weights > 0
    strange, scored = strange & counted, ~np.isnan(labels) & ~strange & counted
    unseen = _tally(cells[strange])
    if not scored.any():
        raise ValueError(_nothing_to_score(unseen, classes))
    frame = frame.take(np.flatnonzero(scored))
    problem = _problem(model, frame, labels[scored], weights[scored], codes[scored])
    truth, outputs = problem.truth, model._predict_outputs(frame)
    positive = positive_position(getattr(model, "positive_class_", None), classes)
    decisions = np.zeros(len(outputs), int) if classes is None else model._choose(outputs)
    with warnings.catch_warnings():  # a metric that these rows leave undefined is reported as NaN
        warnings.simplefilter("ignore", UndefinedMetricWarning)
        warnings.filterwarnings("ignore", "y_pred contains classes|A single label was found")
        costs = cost_matrix(getattr(model, "error_costs", None), classes)
        goal = Goal(resolve_scoring(model.scoring, problem, positive), costs=costs)
        constant = np.tile(trust.constant, (len(truth), 1))
        score = score_against(problem, truth, goal, (outputs, decisions), constant, widening=1.0)
    inside, sizes = _inside(model, frame, truth.strata, coverage)
    result = Evaluation(
        rows=len(truth),
        unlabelled=int((np.isnan(labels) & counted).sum()),
        unseen=unseen,
        score=score,
        expected=model.expected_score_,
        coverage=coverage,
        covered=rate_of(inside, truth.weights, truth.groups),
        size=float(np.average(sizes, weights=truth.weights)),
        bins=Bins.of(outputs, truth, positive),
    )
    if classes is None:
        return result
    right, labelled = np.zeros(len(labels), dtype=bool), scored | strange
    right[scored] = decisions == truth.strata
    return replace(
        result,
        overall_accuracy=rate_of(right[labelled], weights[labelled], codes[labelled]),
        positive_class=model.positive_class_,
        diagnostics=diagnose(outputs, decisions, truth, positive) if len(classes) == 2 else None,
    )


def _label_cells(y: Any, n_rows: int) -> Any:
    cells = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    if cells.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"y needs one label for each of the {n_rows} rows; got {cells.shape}.")
    return cells.ravel()


def _read_labels(cells: Any, classes: Any) -> tuple[Floats, Mask]:
    """Each row's quantity or class position, NaN for a gap; and whether its class is new."""
    if classes is None:
        given = spell(cells)[0] >= 0 if cells.dtype.kind in "OU" else ~pd.isna(cells)
        labels = np.full(len(cells), np.nan)
        labels[given] = read_quantities(cells[given], int(given.sum()))
        return labels, np.zeros(len(cells), dtype=bool)
    # A class may come back from a file in another type, as 1, 1.0 or "1".
    codes, spellings = spell(classes)
    (respelled,) = CategoryReader("y", tuple(spellings[code] for code in codes)).read(cells)
    exact = pd.Index(classes, dtype=object).get_indexer(pd.Index(cells, dtype=object))
    labels = np.where(exact >= 0, exact, respelled)
    return labels, labels == len(classes)


def _tally(cells: Any) -> dict[str, int]:
    codes, spellings = spell(cells)
    counts = np.bincount(codes, minlength=len(spellings)).tolist()
    return dict(sorted(zip(spellings, counts, strict=True), key=lambda pair: -pair[1]))


def _nothing_to_score(unseen: dict[str, int], classes: Any) -> str:
    if not unseen:
        return "No row has a label, so there is nothing to score. Fill in the target."
    return (
        f"No label is a class that the model knows: y has {list(unseen)[:5]}, and the model has "
        f"{classes.tolist()[:5]}. Check that this is the same target, spelled as at fit."
    )


def _problem(model: Any, frame: Frame, labels: Floats, weights: Floats, groups: Any) -> Problem:
    """The new rows as a problem in which every row is held out."""
    classes, rows = getattr(model, "classes_", None), np.arange(len(labels))
    weights = weights / weights.max()
    return Problem(
        table=model.encoder_.encode(frame),
        target=labels[:, None] if classes is None else np.eye(len(classes))[labels.astype(int)],
        weights=weights / weights.mean(),
        groups=pd.factorize(groups)[0],
        folds=Folds([(rows[:0], rows)], len(rows)),
        classes=classes,
        loss="squared" if classes is None else "log",
        seed=0,
    )


def _inside(model: Any, frame: Frame, labels: Any, coverage: float) -> tuple[Mask, Floats]:
    """Whether each row's interval or set holds its label, and how large it is."""
    if model.task == "classification":
        sets = model.predict_set(frame, coverage)
        return sets[np.arange(len(labels)), labels], sets.sum(axis=1)
    low, high = model.predict_interval(frame, coverage).T
    return (low <= labels) & (labels <= high), high - low
