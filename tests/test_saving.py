"""A loaded model behaves exactly as the saved one."""

import datetime
import pickle
import re
from collections import OrderedDict
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, gaussian_process, linear_model, neighbors, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.callback import ProgressBar
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.compose import make_column_selector as select
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

import toolbox
from metalearner import AdaptiveClassifier, AdaptiveComparator, AdaptiveRegressor, Policy, selection
from tests.saved import assert_same, reloaded
from tests.tables import LEARNERS, mixed_table, outputs
from toolbox import bayes, connectionist, exemplar, heuristics, sbr
from toolbox.rules import CollectiveClassifier, Rule
from toolbox.trees import boosting
from toolbox.trees.boosters import HistogramBooster


def every_kind_of_column(n_rows, seed):
    X, quantity, labels = mixed_table(n_rows, seed)
    rng = np.random.default_rng(seed)
    words = ["late", "early", "paid", "lost", "kind", "rude", "twice", "never"]
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 700, n_rows), "D")
    X["wait"] = pd.to_timedelta(rng.integers(0, 99, n_rows), "h")
    X["note"] = [" ".join(rng.choice(words, 5)) for _ in range(n_rows)]
    X["dose"] = np.where(rng.random(n_rows) < 0.2, "<5", rng.integers(5, 99, n_rows).astype(str))
    X["member"] = rng.random(n_rows) < 0.5
    X["shop"] = rng.choice(list("abcdefghij"), n_rows)
    return X, quantity, labels


X, QUANTITY, LABELS = every_kind_of_column(60, 0)
NEW = every_kind_of_column(30, 1)[0]
TARGETS = {"classification": LABELS, "regression": QUANTITY, "comparison": QUANTITY}
ADDRESS = re.compile(r"0x\w+")
FEW = ["age", "income", "town"]
RULES = """
age < 25 -> no @hard
town in {Oak, Elm} and not member or income is missing -> yes @weight=2
day >= 2025-06-01 -> probability(yes) <= 0.9
exactly_one(member, 18 <= age < 65, dose is "<5") <-> yes @name="odd one" @weight=0.1
increasing(age)
"""


def assert_alike(model, loaded, rows=NEW):
    assert ADDRESS.sub("", repr(loaded)) == ADDRESS.sub("", repr(model))
    if hasattr(model, "compare"):
        assert_same(*(one.decision_function(rows, rows[::-1]) for one in (model, loaded)))
    else:
        assert_same(outputs(model, rows), outputs(loaded, rows))
        assert_same(model.predict(rows), loaded.predict(rows))
    if hasattr(model, "describe"):
        assert loaded.describe() == model.describe()
    if hasattr(model, "leaderboard_"):
        assert loaded.explain() == model.explain()
        for name in ("leaderboard_", "weights_", "meta_features_"):
            assert_same(getattr(model, name), getattr(loaded, name))
        assert list(loaded.learners_) == list(model.learners_)
        assert vars(loaded).keys() == vars(model).keys() - {"_skl_callbacks"}
        for name, learner in model.learners_.items():
            assert_alike(learner, loaded.learners_[name], rows)


@pytest.mark.parametrize(
    ("name", "task"),
    LEARNERS + [(name, "comparison") for name in toolbox.learners("comparison").index],
)
def test_every_learner(name, task, tmp_path):
    model = toolbox.make(name, task).fit(X, TARGETS[task])
    assert_alike(model, reloaded(model, tmp_path))


def test_boosting_without_lightgbm(monkeypatch, tmp_path):
    monkeypatch.setattr(boosting, "choose_engine", lambda: HistogramBooster)
    model = AdaptiveClassifier(learners=["boosting"], cv=2).fit(X[FEW], LABELS)
    assert_alike(model, reloaded(model, tmp_path))


QUICK = {"learners": ["logistic", "cart"], "cv": 3}
TAUGHT = sbr.SBRClassifier(rule_weight=1.0, smoothing=0.1)
ADAPTIVE = [
    AdaptiveClassifier(),
    AdaptiveRegressor(),
    AdaptiveComparator(),
    AdaptiveComparator(learners=["cart", GaussianNB(), make_pipeline(heuristics.Tallying())], cv=2),
    AdaptiveClassifier(strategy="select", error_costs={"yes": 3, "no": 1}, **QUICK),
    AdaptiveClassifier(scoring=make_scorer(fbeta_score, beta=2), policy=Policy.flat(), **QUICK),
    AdaptiveClassifier(
        categorical=pd.Index(["age"]), random_state=np.random.default_rng(0), **QUICK
    ),
    AdaptiveRegressor(scoring="mae", learners=["ridge"], cv=TimeSeriesSplit(3)),
    AdaptiveClassifier(rules=[RULES, Rule("member -> yes")], learners=["cart", TAUGHT], cv=3),
    AdaptiveRegressor(rules=["8 <= y <= 12 @hard", "y <= age"], learners=["cart"], cv=2),
]


@pytest.mark.parametrize("model", ADAPTIVE, ids=lambda model: " ".join(repr(model).split())[:60])
def test_adaptive_estimators(model, tmp_path):
    model.fit(X, TARGETS[model.task])
    before = pickle.dumps(model)
    loaded = reloaded(model, tmp_path)
    assert pickle.dumps(model) == before
    assert_alike(model, loaded)
    assert all(one.encoder_ is loaded.encoder_ for one in loaded.learners_.values())
    if model.learners is not None:  # a default line-up is too slow to go round twice
        assert_alike(model, reloaded(loaded, tmp_path))


def test_intervals_sets_importance_and_reasons(tmp_path):
    for model, question in [
        (AdaptiveClassifier(min_sensitivity=0.7, **QUICK).fit(X, LABELS), "predict_set"),
        (AdaptiveRegressor(learners=["ridge"]).fit(X, QUANTITY), "predict_interval"),
    ]:
        loaded = reloaded(model, tmp_path)
        assert_same(getattr(loaded, question)(NEW), getattr(model, question)(NEW))
        assert_same(loaded.importance(), model.importance())
        assert loaded.explain(NEW[:2]) == model.explain(NEW[:2])


@pytest.mark.parametrize("rules", [None, [{"mammal": ["cat"]}, "at_most_one(cat, old) @hard"]])
def test_several_labels(rules, tmp_path):
    old = (X.age > 60) & (QUANTITY > 9)
    labels = pd.DataFrame({"cat": QUANTITY < 9, "mammal": QUANTITY < 10, "old": old})
    model = AdaptiveClassifier(rules=rules, learners=["logistic", TAUGHT], cv=2).fit(X[FEW], labels)
    assert_alike(model, reloaded(model, tmp_path))


def test_a_loaded_model_fits_again_and_leaves_its_callbacks_behind(tmp_path):
    model = AdaptiveClassifier(learners=["logistic"], cv=GroupKFold(3))
    groups = np.arange(len(X)) // 4
    loaded = reloaded(model.fit(X, LABELS, groups=groups).set_callbacks(ProgressBar()), tmp_path)
    assert not hasattr(loaded, "_skl_callbacks")
    assert_same(loaded.fit(X, LABELS, groups=groups).predict_proba(NEW), model.predict_proba(NEW))


PREPARE = make_column_transformer(
    (make_pipeline(SimpleImputer(), StandardScaler()), ["age", "income"]),
    (OneHotEncoder(handle_unknown="ignore"), select("town")),
    (TfidfVectorizer(), "note"),
    sparse_threshold=0,
)
FOREIGN = [
    linear_model.LogisticRegression(),
    linear_model.SGDClassifier(),
    linear_model.PoissonRegressor(),
    make_pipeline(SelectKBest(k=2), GaussianNB()),
    make_pipeline(PolynomialFeatures(), linear_model.RidgeCV()),
    make_pipeline(PREPARE, linear_model.Ridge()),
    LinearDiscriminantAnalysis(),
    svm.SVC(),
    neighbors.KNeighborsClassifier(),
    neighbors.KNeighborsRegressor(algorithm="ball_tree", metric="manhattan"),
    ensemble.RandomForestClassifier(5),
    ensemble.GradientBoostingClassifier(n_estimators=5),
    ensemble.HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=5),
    ensemble.VotingClassifier([("a", GaussianNB()), ("b", svm.SVC())]),
    gaussian_process.GaussianProcessRegressor(2 * RBF() + Matern() + WhiteKernel(), optimizer=None),
    gaussian_process.GaussianProcessClassifier(optimizer=None),
    MLPClassifier((4,), tol=0.1),
    CalibratedClassifierCV(svm.SVC(), cv=2),
    GridSearchCV(svm.SVR(), {"C": [1, 2], "gamma": ["auto"]}, scoring="r2", cv=KFold(2)),
    GridSearchCV(GaussianNB(), {"var_smoothing": [0.1]}, cv=2),
    TransformedTargetRegressor(linear_model.Ridge(), func=np.log, inverse_func=np.exp),
    LGBMClassifier(n_estimators=5, min_child_samples=3, verbosity=-1),
    LGBMRegressor(n_estimators=5, min_child_samples=3, verbosity=-1),
]


@pytest.mark.parametrize("estimator", FOREIGN, ids=lambda estimator: type(estimator).__name__)
def test_common_estimators_as_learners(estimator, tmp_path):
    (task,) = toolbox.registry.by_task(estimator)
    adaptive = AdaptiveClassifier if task == "classification" else AdaptiveRegressor
    model = adaptive(learners=[estimator], cv=2).fit(X[[*FEW, "note"]], TARGETS[task])
    assert_alike(model, reloaded(model, tmp_path))


def test_pipelines_and_searches_around_an_adaptive_estimator(tmp_path):
    pipeline = make_pipeline(PREPARE, AdaptiveClassifier(**QUICK))
    search = GridSearchCV(pipeline, {"adaptiveclassifier__strategy": ["select"]}, cv=2)
    for model in (pipeline.fit(X, LABELS), search.fit(X, LABELS)):
        assert_same(reloaded(model, tmp_path).predict_proba(NEW), model.predict_proba(NEW))


BITS = np.random.default_rng(0).integers(0, 2, (16, 3))
HEARD = [["give", "dative"], ["give", "double"], ["donate", "dative"]]
FRIENDS = "forall a: exists b: friends(a, b) and a != b and y(a) -> y(b)"
LOSSES = np.random.default_rng(0).random((16, 3))
SYMPTOMS = BITS[:, :2].repeat(3, axis=1)
OTHERS = [
    (exemplar.GCM(), BITS, BITS[:, 0], "predict_proba"),
    (exemplar.PrototypeModel(), BITS, BITS[:, 0], "predict_proba"),
    (connectionist.ALCOVE(), BITS, BITS[:, 0], "predict_proba"),
    (connectionist.SUSTAIN(), BITS, BITS[:, 0], "predict_proba"),
    (bayes.RationalModel(), X[FEW], None, "fill"),
    (bayes.IndianBuffet(), SYMPTOMS, None, "transform"),
    (bayes.IndianBuffet(), SYMPTOMS + np.tile(LOSSES, 2) / 9, None, "transform"),
    (bayes.GenerativeLanguageLearner(), HEARD, None, "predict_proba"),
    (bayes.DiscriminativeLanguageLearner(), HEARD, [1, 0, 1], "predict_proba"),
    (heuristics.WrittenTreeClassifier("if age < 50: no; else: yes"), X, LABELS, "predict_proba"),
    (heuristics.PairHeuristic(stop="confirmed"), BITS, LOSSES[:, 0], "rank"),
    (CollectiveClassifier(DummyClassifier(), "age < 30 -> no"), X, LABELS, "predict_proba"),
    (selection.SingleBestSelector(), BITS, LOSSES, "predict"),
    (selection.PortfolioSelector(), BITS, LOSSES, "predict"),
    (selection.NeighbourSelector(), BITS, LOSSES, "predict"),
    (selection.KernelSelector(), BITS, LOSSES, "predict"),
    (selection.ForestSelector(n_estimators=3), BITS, LOSSES, "predict"),
    (selection.RegressionSelector(), BITS, LOSSES, "predict"),
    (selection.PairwiseSelector(), BITS, LOSSES, "predict"),
    (selection.BlendSelector([selection.KernelSelector()]), BITS, LOSSES, "predict"),
    (selection.TunedSelector(n_trials=2, n_best=1), BITS, LOSSES, "predict"),
]


@pytest.mark.parametrize(("model", "rows", "y", "method"), OTHERS, ids=lambda v: type(v).__name__)
def test_estimators_outside_the_registry(model, rows, y, method, tmp_path):
    loaded = reloaded(model.fit(rows, y), tmp_path)
    assert_same(getattr(model, method)(rows), getattr(loaded, method)(rows))


def test_models_of_relations(tmp_path):
    links = bayes.InfiniteRelationalModel().fit(BITS)
    assert_same(reloaded(links, tmp_path).predict_links(), links.predict_links())
    friends = {"relations": {"friends": [(0, 1), (1, 2)]}}
    model = sbr.SBRClassifier(FRIENDS, rule_weight=1, smoothing=0.1).fit(
        BITS, BITS[:, 0], **friends
    )
    loaded = reloaded(model, tmp_path)
    assert_same(loaded.query(FRIENDS, BITS, **friends), model.query(FRIENDS, BITS, **friends))


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series(LABELS == "yes", dtype="boolean"),
        pd.Series(LABELS, dtype="category"),
        pd.Series(pd.cut(QUANTITY, 3)),
        pd.Series(pd.to_datetime(np.where(LABELS == "yes", "2024-01-01", "2025-01-01"), utc=True)),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_odd_labels_and_column_names(labels, tmp_path):
    rows = X[FEW].set_axis([("a", 1), pd.Timestamp("2024-05-01"), 7], axis=1)
    model = AdaptiveClassifier(**QUICK).fit(rows, labels)
    assert_alike(model, reloaded(model, tmp_path), rows)


def carried(value, folder):
    model = DummyClassifier().fit([[0]], [0])
    model.extra_ = value
    return reloaded(model, folder).extra_


KEYS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4)
VALUES = st.recursive(
    KEYS | st.floats() | st.binary(max_size=3) | st.dates() | st.frozensets(KEYS, max_size=1),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.lists(inner, max_size=4).map(tuple)
        | st.dictionaries(KEYS | st.tuples(KEYS, KEYS), inner, max_size=3)
    ),
    max_leaves=12,
)


@given(VALUES)
def test_plain_values_come_back_with_their_types(tmp_path_factory, value):
    assert repr(carried(value, tmp_path_factory.getbasetemp())) == repr(value)


def test_numpy_and_pandas_values_come_back_with_their_types(tmp_path):
    frame = pd.DataFrame(
        {
            "text": ["a", None],
            "objects": pd.Series(["a", "b"], dtype=object),
            "count": pd.array([1, None], "Int64"),
            "level": pd.Categorical(["z", None], ["z", "a"], ordered=True),
            "moment": pd.to_datetime(["2024-10-27 02:30+01:00", None]).tz_convert("Europe/Paris"),
            "offset": pd.to_datetime(["2024-10-27 02:30+01:00", None]),
            "wait": pd.to_timedelta([1, None], "s"),
        }
    ).set_axis(pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["x", None]))
    for value in (frame, frame[:0], frame[[]], frame["level"], np.array([[1, "a"]], object)):
        assert_same(carried(value, tmp_path), value)
    scalars = [pd.NA, pd.NaT, Decimal("1.10"), datetime.timedelta(1), np.float32(1), {1}, range(2)]
    for value in (scalars, OrderedDict([(np.int64(2), 1), (False, 2)]), np.dtype("f4")):
        assert repr(carried(value, tmp_path)) == repr(value)
