"""The registry, users' estimators, failures and the time limit."""

import time

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

import toolbox
from metalearner import AdaptiveClassifier, AdaptiveRegressor
from tests.tables import table_for
from toolbox.foreign import ForeignRegressor

X, Y = table_for("regression")
LABELS = table_for("classification")[1]


class Scripted(RegressorMixin, BaseEstimator):
    """Calls `on_fit` with its rows, and always predicts `answer`."""

    def __init__(self, on_fit=len, answer=10.0):
        self.on_fit, self.answer = on_fit, answer

    def fit(self, X, y):
        self.on_fit(X)
        return self

    def predict(self, X):
        return np.full(len(X), self.answer)


def explode(_):
    raise RuntimeError("out of cheese")


@pytest.fixture
def name():
    yield "mine"
    toolbox.unregister("mine")


@pytest.fixture
def clock(monkeypatch):
    """A clock that moves only when a test moves it."""
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    def advance(seconds):
        now[0] += seconds
        return now[0]

    return advance


def test_one_call_adds_a_learner_to_every_fit(name):
    toolbox.register(name, SVC(), SVR())
    assert toolbox.learners(family="custom").index.tolist() == [name]
    assert toolbox.make(name, "regression").fit(X, Y).score(X, Y) > 0.8
    assert AdaptiveClassifier().fit(X, LABELS).leaderboard_["status"][name] == "ok"
    with pytest.raises(ValueError, match="already registered"):
        toolbox.register(name, SVC())


def test_a_learner_that_scales_badly_is_skipped_by_its_estimate(name):
    toolbox.register(name, Scripted(explode), cost=lambda shape: shape.rows**3)
    status = AdaptiveRegressor().fit(X, Y).leaderboard_["status"][name]
    assert status == "skipped: over the work budget (about 1,728,000.0 s)"


def test_instances_are_cloned_seeded_and_run_under_readable_names():
    forest = RandomForestClassifier(10)
    mine = [
        forest,
        SVC(),
        SVC(C=9),
        ("bayes", MultinomialNB()),
        make_pipeline(StandardScaler(), LogisticRegression()),
        "cart",
    ]
    first, second = (AdaptiveClassifier(learners=mine).fit(X, LABELS) for _ in range(2))
    assert set(first.learners_) == {
        "RandomForestClassifier",
        "SVC",
        "SVC_2",
        "bayes",
        "LogisticRegression",
        "cart",
    }
    assert not hasattr(forest, "estimators_") and forest.random_state is None
    assert np.array_equal(first.predict_proba(X), second.predict_proba(X))
    assert first.learners_["SVC_2"].estimator_.C == 9


def test_a_pipeline_that_picks_columns_gets_the_raw_table():
    columns = make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["age"]))
    pipeline = make_pipeline(columns, LinearRegression())
    weights = 1 + np.arange(120) % 3
    model = AdaptiveRegressor(learners=pipeline).fit(X, Y, sample_weight=weights)
    expected = pipeline.fit(X, Y, linearregression__sample_weight=weights).predict(X)
    np.testing.assert_allclose(
        model.learners_["LinearRegression"].predict(X.iloc[:, ::-1]), expected
    )


class WantsCodes(LogisticRegression):
    def fit(self, X, y):
        if set(y) != set(range(len(set(y)))):
            raise ValueError("labels must be 0, 1, 2, ...")
        return super().fit(X, y)


@pytest.mark.parametrize(
    "estimator",
    [
        WantsCodes(),
        SVC(decision_function_shape="ovo"),
        SVC(class_weight={"high": 1, "low": 2, "mid": 1}),
        AdaptiveClassifier(learners="logistic", categorical=["town"]),
        GridSearchCV(SVC(), {"C": [1, 9]}, cv=GroupKFold(2)),
        HistGradientBoostingClassifier(categorical_features=["town"], max_iter=20),
        make_pipeline(FunctionTransformer(np.log1p), StandardScaler(), LogisticRegression()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_estimators_with_needs_of_their_own_learn(estimator):
    y = np.array(["low", "mid", "high"])[np.digitize(Y, [9.5, 11.5])]
    model = AdaptiveClassifier(learners=estimator).fit(X, y, groups=np.arange(120) // 2)
    assert model.expected_score_.value < 0.65 * model.expected_score_.baseline


def test_a_text_pipeline_gets_its_one_column():
    texts, y = [["fine film"], ["dull film"]] * 20, [1, 0] * 20
    model = AdaptiveClassifier(learners=make_pipeline(TfidfVectorizer(), MultinomialNB()))
    assert model.fit(texts, y).predict([["so dull"], ["just fine"]]).tolist() == [0, 1]


def test_an_estimator_without_weights_gets_rows_in_proportion_to_them():
    x, y = np.arange(200.0)[:, None], np.arange(200) % 2
    model = ForeignRegressor(KNeighborsRegressor(100)).fit(x, y, sample_weight=1 + 8 * y)
    assert model.predict([[100]])[0] == pytest.approx(0.9, abs=0.1)


def test_a_failure_is_shown_with_its_cause_and_the_fit_goes_on():
    mine = {
        "broken": Scripted(explode),
        "wild": Scripted(answer=np.nan),
        "plain": LinearRegression(),
    }
    model = AdaptiveRegressor(learners=mine).fit(X, Y)
    assert model.leaderboard_["status"].to_dict() == {
        "plain": "ok",
        "broken": "failed: RuntimeError: out of cheese",
        "wild": "failed: ValueError: The learner predicted NaN or infinity.",
    }
    assert "out of cheese" in model.explain() and model.score(X, Y) > 0.9


def test_when_all_fail_each_cause_is_given():
    with pytest.raises(ValueError, match=r"No learner(.|\n)*Scripted: failed.*out of cheese"):
        AdaptiveRegressor(learners=[Scripted(explode)]).fit(X, Y)


def test_an_interrupt_is_not_taken_for_a_learners_failure():
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        AdaptiveRegressor(learners=["ridge", Scripted(interrupt)]).fit(X, Y)


@pytest.mark.parametrize(
    ("learners", "message"),
    [
        (["bosting"], "Did you mean 'boosting'"),
        (["logistic"], "cannot do regression"),
        ([SVC()], "SVC, which cannot do regression"),
        ([SVR], r"not its class: SVR\(\)"),
        ([KMeans()], "not a scikit-learn classifier or regressor"),
        (3, "learners must be a list"),
        ([], "no learner for regression"),
    ],
)
def test_unusable_learners_are_refused(learners, message):
    with pytest.raises((ValueError, TypeError), match=message):
        AdaptiveRegressor(learners=learners).fit(X, Y)


def test_the_time_limit_returns_the_best_so_far(clock):
    mine = ["ridge", ("slow", Scripted(lambda _: clock(4))), ("late", LinearRegression())]
    model = AdaptiveRegressor(learners=mine, time_limit=10, n_jobs=1).fit(X, Y)
    assert list(model.learners_) == ["ridge"]
    assert set(model.leaderboard_["status"][["slow", "late"]]) == {"skipped: time limit"}


def test_a_slow_estimator_is_found_out_on_samples_before_it_can_overrun(clock):
    quadratic = Scripted(lambda rows: clock(len(rows) ** 2 / 1e6))
    model = AdaptiveRegressor(learners=["ridge", quadratic], time_limit=10, n_jobs=1)
    assert list(model.fit(*table_for("regression", 8000)).learners_) == ["ridge"]
    assert clock(0) < 3


def test_a_slow_scorer_does_not_starve_the_learners(clock):
    def slow(estimator, X, y):
        clock(0.1)
        return -np.abs(estimator.predict(X) - y).max()

    model = AdaptiveRegressor(scoring=slow, time_limit=10).fit(X, Y)
    assert clock(0) < 10
    assert set(model.learners_) == set(AdaptiveRegressor().fit(X, Y).learners_)


def test_an_impossible_limit_still_gives_a_model():
    model = AdaptiveRegressor(time_limit=1e-9).fit(X, Y)
    assert len(model.learners_) == 1 and model.score(X, Y) > 0.4


def test_a_generous_limit_changes_nothing():
    limited, free = (AdaptiveRegressor(time_limit=limit).fit(X, Y) for limit in (1e4, None))
    assert np.array_equal(limited.predict(X), free.predict(X))
