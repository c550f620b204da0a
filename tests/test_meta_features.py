"""What every meta-feature promises, and how users choose and add them."""

import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from metalearner import meta_features, register_measure, unregister_measure
from metalearner.features import Sample, catalogue, measure, registry, views
from toolbox.comparison.problem import prepare_pairs
from toolbox.problem import prepare

TASKS = ["classification", "regression", "comparison"]
AWKWARD = [0.0, -0.0, 1.0, 2.0, 0.1, np.nan, 1e-300, 1e-320, 1e300, -1.7e308, 1e15 + 1, 1e15]
BOUNDED = "_share$|_skill$|_accuracy$|_dominance$|_agreement$|_validity$|_relevance$|_evenness$"


def problem_of(X, y, task, **options):
    return (
        prepare_pairs(X, y, **options) if task == "comparison" else prepare(X, y, task, **options)
    )


def mixed(task, rows=90, seed=0, **options):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.lognormal(size=(rows, 4)), columns=list("abcd"))
    y = X.a - X.b + rng.normal(size=rows)
    X["kind"] = rng.choice(list("pqr"), rows)
    X.loc[::7, "c"] = np.nan
    return problem_of(
        X, np.digitize(y, [-1, 1]) if task == "classification" else y, task, **options
    )


def check_sound(problem):
    found = measure(problem)
    assert found.index.tolist() == catalogue(problem.task).index.tolist()
    assert np.isfinite(found).all()
    shares = found.filter(regex=BOUNDED)
    assert shares[~shares.between(0, 1 + 1e-6)].to_dict() == {}


@pytest.fixture
def own_measures(monkeypatch):
    monkeypatch.setattr(registry, "_MEASURES", dict(registry._MEASURES))


@pytest.mark.parametrize("task", TASKS)
@given(st.data())
def test_any_table_that_can_be_prepared_gets_finite_values_in_silence(task, data):
    rows, columns = data.draw(st.integers(2, 14)), data.draw(st.integers(1, 4))

    def cells(shape, choices):
        return data.draw(arrays(float, shape, elements=st.sampled_from(choices), fill=st.nothing()))

    X = cells((rows, columns), data.draw(st.lists(st.sampled_from(AWKWARD), min_size=2)))
    y = cells(rows, [0, 1, 2] if task == "classification" else [0, 1, -3, 1e-300, 1e150])
    options = {
        "sample_weight": data.draw(st.sampled_from([None, cells(rows, [1, 1e-30, 1e6])])),
        "groups": data.draw(st.sampled_from([None, cells(rows, [0, 1, 2])])),
        "categorical": data.draw(st.sampled_from([None, [0]])),
    }
    try:
        problem = problem_of(X, y, task, **options)
    except ValueError:
        assume(False)
    check_sound(problem)


@pytest.mark.parametrize(
    ("X", "y", "task"),
    [
        ([[1], [2]], [0, 1], "classification"),
        ([["a"], ["b"]], [0.5, 0.5], "regression"),
        ([[1, 5], [2, 5], [3, 5], [4, 5]], [-1.7e308, 0, 1, 1.7e308], "regression"),
        ([[1.0], [np.nan], [1.0], [np.nan]], [0, 1, 0, 1], "classification"),
        (np.ones((8, 2)), np.arange(8), "comparison"),
        (np.arange(40.0)[:, None] / 3, np.arange(40), "classification"),
    ],
    ids=["two rows", "constant target", "huge target", "only gaps vary", "no cue", "all classes"],
)
def test_degenerate_tables(X, y, task):
    check_sound(problem_of(X, y, task))


def test_a_sample_may_miss_the_only_row_that_differs():
    X, y = np.zeros((3000, 1)), np.zeros(3000, dtype=int)
    X[1], y[1] = 1, 1
    problem = prepare(X, y, "classification")
    assert not Sample(problem).values.any()
    check_sound(problem)
    assert measure(problem, "rarest_class_share").item() == pytest.approx(1 / 3000)


@pytest.mark.parametrize("task", TASKS)
def test_a_value_depends_on_nothing_else_that_is_measured(task):
    problem = mixed(task, rows=110)
    together = measure(problem)
    alone = pd.concat([measure(problem, [name]) for name in together.index])
    pd.testing.assert_series_equal(alone, together, check_exact=True)


@pytest.mark.parametrize("task", TASKS)
def test_the_problem_is_left_as_it_was(task):
    problem = mixed(task)
    state = problem.table, problem.target, problem.weights, problem.groups, problem.folds
    assert problem.shape  # a comparison's cues are named on first use
    measure(problem, "categorical_share")
    before = pickle.dumps(state)
    measure(problem)
    assert pickle.dumps(state) == before


def test_only_the_needed_work_is_done(own_measures):
    register_measure("steps", lambda sample: len(sample.memory))
    problem = mixed("regression")
    assert measure(problem, ["rows", "target_skewness", "steps"])["steps"] == 0
    done = []
    register_measure("seen", lambda sample: done.extend(sample.memory) or 0)
    measure(problem, ["linear_skill", "seen"])
    assert views.design.__wrapped__ in done
    assert views.components.__wrapped__ not in done


def test_the_seed_fixes_the_sample():
    first, again, other = (
        measure(mixed("regression", 1500, random_state=seed), ["rows", "redundancy", "tree_skill"])
        for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert (first != other).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("rows", "columns", "classes", "shape"),
    [
        (30_000, 2, 2, (1000, 2)),
        (400, 120, 2, (300, 80)),
        (600, 2, 100, (96, 2)),
        (900, 2, 10, (800, 2)),
    ],
)
def test_large_tables_are_sampled_but_counted_whole(rows, columns, classes, shape):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    problem = prepare(X, np.arange(rows) % classes, "classification")
    assert Sample(problem).values.shape == shape
    assert measure(problem, ["rows", "features", "classes"]).tolist() == [rows, columns, classes]


def test_only_the_scale_group_and_two_accuracies_depend_on_units():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 3))
    y = X[:, 0] * X[:, 1] + X[:, 2]
    plain, scaled = meta_features(X, y), meta_features(X * [1e-20, 3, 1e20], y * 1e100)
    changed = plain.index[~np.isclose(plain, scaled, rtol=1e-3, atol=1e-4)]
    expected = [*catalogue().query("group == 'scale'").index]
    assert set(changed) == {*expected, "naive_bayes_accuracy", "neighbour_accuracy"}


def test_measures_and_groups_come_in_the_order_asked():
    found = measure(mixed("regression"), iter(["scarcity", "accuracy", "rows", "scarcity"]))
    accuracies = catalogue().query("group == 'accuracy'").index
    assert found.index.tolist() == ["scarcity", *accuracies, "rows"]
    assert measure(mixed("regression"), []).empty


def test_slips_are_named():
    X, y = [[1], [2], [3]], [0.5, 1, 3]
    with pytest.raises(ValueError, match=r"named 'redundency'\. Did you mean 'redundancy'"):
        meta_features(X, y, measures=["redundency"])
    with pytest.raises(ValueError, match="'class_entropy' is not defined for regression"):
        meta_features(X, y, measures=["class_entropy"])
    with pytest.raises(ValueError, match="no task named 'ranking'"):
        meta_features(X, y, task="ranking")


def test_no_built_in_measure_hides_another():
    tables = [value for name, value in vars(registry).items() if name.isupper() and name[0] != "_"]
    names = [name for table in tables if isinstance(table, dict) for name in table]
    listed = catalogue()
    assert sorted(names) == sorted(listed.index)
    assert listed.description.is_unique
    assert not set(listed.group) & set(names)


def test_a_group_of_own_measures_comes_and_goes(own_measures):
    before = catalogue()
    register_measure("largest", lambda s: np.nanmax(s.values), group="mine", description="size")
    register_measure("total", lambda s: s.target.sum(), group="mine", tasks="regression")
    X = [[1], [7], [3]]
    assert meta_features(X, [0.5, 1, 3], measures="mine").to_dict() == {"largest": 7, "total": 4.5}
    assert meta_features(X, list("aab")).index[-1] == "largest"
    assert catalogue().loc["largest", "description"] == "size"
    unregister_measure("mine")
    assert catalogue().equals(before)


def test_an_own_measure_s_version_follows_its_code(own_measures):
    versions = []
    for formula in (lambda s: len(s) + 1, lambda s: len(s) + 1, lambda s: len(s) + 2):
        register_measure("mine", formula, replace=True)
        versions.append(catalogue().version["mine"])
    assert versions[0] == versions[1] != versions[2]


def test_own_measures_cannot_displace_others(own_measures):
    register_measure("mine", len)
    before, lock = catalogue(), threading.Lock()
    for name, formula, options, message in [
        ("rows", len, {"replace": True}, "built-in"),
        ("mine", len, {}, "already registered"),
        ("general", len, {}, "share a name"),
        ("new", len, {"group": "rows"}, "share a name"),
        ("new", len, {"tasks": ["ranking"]}, "no task named"),
        ("new", lambda _: lock.locked(), {}, "cannot be pickled"),
    ]:
        with pytest.raises(ValueError, match=message):
            register_measure(name, formula, **options)
    with pytest.raises(ValueError, match="built in"):
        unregister_measure("general")
    assert catalogue().equals(before)


def test_own_measures_are_held_to_one_finite_number(own_measures):
    problem = mixed("regression")
    register_measure("undefined", lambda _: np.nan)
    register_measure("endless", lambda _: -np.inf)
    assert measure(problem, "custom").tolist() == [0, -1e30]
    register_measure("many", lambda s: s.weights)
    with pytest.raises(TypeError, match="'many' must give one number"):
        measure(problem, "many")
    register_measure("meddler", lambda s: s.values.fill(0))
    with pytest.raises(ValueError, match=r"(?s)read-only.*'meddler'"):
        measure(problem, "meddler")
