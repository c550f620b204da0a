"""Column importance, the reasons for single rows, and columns that give the target away."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from metalearner import AdaptiveClassifier, AdaptiveRegressor
from metalearner.report.trust_text import importance_text
from metalearner.trust.background import Background
from metalearner.trust.contributions import shapley_values
from metalearner.trust.giveaway import giveaways
from metalearner.trust.importance import variance_shares
from tests.tables import log_odds_table, mixed_table
from toolbox.problem import prepare


def fit(X, y, learner="ridge", **options):
    return AdaptiveRegressor(learners=[learner], n_jobs=1, **options).fit(X, y)


def uniform_table(n_rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (n_rows, 4)), columns=["a", "b", "c", "noise"])
    return X, rng.normal(size=n_rows)


def varied_table(n_rows=160):
    X, y, _ = mixed_table(n_rows)
    rng = np.random.default_rng(1)
    days = pd.to_timedelta(rng.integers(900, size=n_rows), "D")
    more = {
        "name": [f"Secret{row}" for row in range(n_rows)],
        "seen": pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + days,
        "born": (pd.Timestamp("1980-01-01") + days).strftime("%Y-%m-%d"),
        "stay": days,
        "ward": pd.Categorical(rng.choice([3, 7, None], n_rows)),
        "member": pd.array(rng.choice([True, False, None], n_rows), dtype="boolean"),
        "dose": [str(x) if x > 0.1 else "<0.1" for x in rng.random(n_rows).round(3)],
        "note": [f"{rng.choice(['very', 'not'])} well Secret{row}" for row in range(n_rows)],
        "city": [f"Secret{row}" if row % 2 else "Rome" for row in range(n_rows)],
    }
    return X.assign(**more), y


def test_importance_is_the_variance_of_each_term_of_an_additive_truth():
    X, noise = uniform_table(3000)
    X["c"] = np.where(X["c"] > 0, "on", "off")
    y = 3 * X["a"] + 3 * X["b"] ** 2 + (X["c"] == "on") + noise
    variances = np.array([3, 0.8, 0.25, 0])
    found = fit(X, y, "splines").importance()
    assert list(found.index) == ["a", "b", "c", "noise"]
    assert found["share"].tolist() == pytest.approx(variances / 4.05, abs=0.025)
    assert found["explained"].tolist() == pytest.approx(variances / 5.05, abs=0.025)
    assert importance_text(found).split()[5] == "a"


@settings(max_examples=10)
@given(st.lists(st.integers(-5, 5), min_size=2, max_size=8).filter(any))
def test_shares_of_a_line_are_its_squared_slopes(slopes):
    bins = np.random.default_rng(0).integers(20, size=(3000, len(slopes)))
    shares = variance_shares(bins, bins @ np.array(slopes, dtype=float)[:, None])
    assert shares == pytest.approx(np.square(slopes) / np.square(slopes).sum(), abs=0.02)


@pytest.mark.parametrize("order", [2, 3])
def test_columns_that_matter_only_together_are_found(order):
    bins = np.random.default_rng(0).integers(2, size=(3000, 5))
    shares = variance_shares(bins, bins[:, :order].sum(axis=1, keepdims=True) % 2.0)
    assert shares[:order].min() > 0.15 and shares[order:].max() < 0.02


@pytest.mark.parametrize("learner", ["extra_trees", KNeighborsRegressor(1)], ids=["trees", "1-NN"])
def test_a_memoriser_does_not_flatter_noise(learner):
    X, noise = uniform_table(400)
    found = fit(X, 3 * X["a"] + 2 * X["b"] + noise, learner).importance()
    assert found["share"][["c", "noise"]].max() < 0.03
    assert fit(X, noise, learner).importance()["explained"].max() < 0.01


def test_importance_for_many_classes():
    X, _ = uniform_table(600)
    model = AdaptiveClassifier(learners=["prototypes"], n_jobs=1).fit(X, (X["b"] * 6).round())
    assert model.importance()["share"]["b"] > 0.9


def test_a_lines_contributions_are_slope_times_distance_from_the_mean():
    X, _ = uniform_table(1000)
    slopes = np.array([3, -2, 0.5, 0])
    model = fit(X, 10 + X @ slopes, LinearRegression())
    found = model.contributions(X[5:9])
    assert found.effects.to_numpy() == pytest.approx((X[5:9] - X.mean()) * slopes, abs=0.04)
    assert list(found.effects.index) == [5, 6, 7, 8]
    alone = model.contributions(X[7:8][X.columns[::-1]])
    assert alone.effects.to_numpy() == pytest.approx(found.effects[2:3].to_numpy(), abs=1e-6)


def test_an_interaction_is_shared_equally():
    X, noise = uniform_table(2000)
    problem = prepare(X, noise, "regression")
    _, effects = shapley_values(
        lambda frame: (frame.data["a"] * frame.data["b"]).to_numpy()[:, None],
        problem.table.encoder,
        Background.of(problem),
        [np.array([value]) for value in (2.0, 3.0, 1.0, 1.0)],
        np.array([0]),
    )
    assert effects[0] == pytest.approx([3, 3, 0, 0], abs=0.1)


def test_every_kind_of_column_is_explained_in_the_users_words():
    X, y = varied_table()
    model = fit(X, y)
    found = model.contributions(X[:3])
    assert (found.typical + found.effects.sum(axis=1)).tolist() == pytest.approx(
        model.predict(X[:3]), rel=1e-5
    )
    assert list(model.importance().index[:2]) == ["age", "town"]
    text = model.explain(X[:1].assign(age=69, town="Oak"))
    assert "age is 69\n" in text and "town is Oak\n" in text and "other columns" in text


def test_no_row_and_no_rare_text_is_kept():
    X, y = varied_table()
    X["income"] += np.random.default_rng(0).random(len(X))
    saved = pickle.dumps(fit(X, y).trust_)
    assert b"Secret" not in saved and b"Rome" in saved
    assert not any(value.tobytes() in saved for value in X["income"].dropna().to_numpy())
    assert not any(value.tobytes() in saved for value in y)


def test_the_words_of_one_text_are_not_kept_together():
    rng = np.random.default_rng(0)
    words = [first + second for first in "bcdfgh" for second in ("ab", "ec", "id", "of", "ug")]
    texts = [frozenset(rng.choice(words, 10, replace=False)) for _ in range(60)]
    X = pd.DataFrame({"note": [" ".join(sorted(text)) for text in texts]})
    kept = Background.of(prepare(X, rng.normal(size=60), "regression")).distinct[0]
    assert {word for cell in kept for word in cell.split()} == set(words)
    assert not {frozenset(cell.split()) for cell in kept} & set(texts)


def test_contributions_to_a_class_add_up_with_hard_rules():
    X, _, y = mixed_table()
    model = AdaptiveClassifier(learners=["logistic"], rules=["age > 65 -> no @hard"], n_jobs=1)
    rows = X[:2].assign(age=[60, 68], town="Oak")
    found = model.fit(X, y).contributions(rows)
    total = found.typical + found.effects.sum(axis=1) + found.by_rules
    assert total.tolist() == pytest.approx(model.predict_proba(rows).max(axis=1), abs=1e-5)
    assert found.predicted.tolist() == ["yes", "no"] and found.by_rules[1] > 0.5
    assert [("hard rules" in part) for part in model.explain(rows).split("\n\n")] == [False, True]


def test_a_pipeline_that_reads_raw_columns_is_explained():
    X, y, _ = mixed_table()
    X["town"] = pd.Categorical(X["town"].map({"Ash": 1, "Elm": 2, "Oak": 3}))
    columns = make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["age"]))
    model = fit(X, y, make_pipeline(columns, LinearRegression()))
    assert model.importance()["share"]["income"] < 0.005
    assert model.contributions(X[:2]).effects["income"].abs().max() < 1e-9


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array, np.ndarray.tolist])
def test_tables_without_names(wrap):
    X, y, _ = log_odds_table(300)
    model = AdaptiveClassifier(learners=["logistic"], n_jobs=1).fit(wrap(X), y)
    assert list(model.importance().index) == ["x0", "x1", "x2"]
    assert "x0 is 3" in model.explain(wrap(np.array([[3.0, 0, 0]]))).splitlines()[2]


def test_limits_are_refused(monkeypatch):
    X, noise = uniform_table(1001)
    with pytest.raises(ValueError, match="At most 1,000 rows"):
        fit(X, noise).explain(X)
    with pytest.raises(ValueError, match="501 classes; the limit is 500"):
        AdaptiveClassifier().fit(X, np.arange(1001) % 501)
    monkeypatch.setattr("metalearner.trust.background.MAX_COLUMNS", 3)
    with pytest.raises(ValueError, match="limited to 2,000 columns"):
        fit(X, noise).importance()


@pytest.mark.parametrize(
    ("task", "leak"),
    [
        ("regression", lambda y: np.exp(-y)),
        ("regression", lambda y: y.round(1)),
        ("classification", lambda y: np.where(y > 10, "paid", "open")),
        ("classification", lambda y: np.where(y > 10, np.cos(99 * y), np.nan)),
        ("classification", lambda y: y),
    ],
)
def test_a_column_that_gives_the_target_away_is_found(task, leak):
    X, y, _ = mixed_table(80)
    target = y if task == "regression" else y > 10
    assert giveaways(prepare(X, target, task)) == ()
    assert giveaways(prepare(X.assign(later=leak(y)), target, task)) == ("later",)


def test_a_giveaway_is_said_plainly():
    X, y, _ = mixed_table()
    assert "Column 'tax' alone gives the target away" in fit(X.assign(tax=y / 5), y).explain()
    assert "away" not in fit(X, y).explain()


def test_neither_sorted_rows_nor_groups_raise_the_alarm():
    X, y, _ = mixed_table(60)
    assert giveaways(prepare(X.assign(flag=np.arange(60) == 0), np.sort(y), "regression")) == ()
    copies = np.repeat(np.arange(60), 100)
    assert giveaways(prepare(X.iloc[copies], y[copies], "regression", groups=copies)) == ()
