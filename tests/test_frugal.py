"""The frugal strategy: what it chooses, what it says that costs, and what it hands over."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import make_scorer, mean_pinball_loss, root_mean_squared_error

from metalearner import AdaptiveClassifier, AdaptiveComparator, AdaptiveRegressor, load, save
from metalearner.frugal_model import simple_rule_of
from metalearner.pricing import Standings
from tests.exports import assert_alike, in_python
from tests.tables import mixed_table, table_for
from toolbox import registry

LEARNERS = ["splines", "linear_rule", "cart", "tallying"]


def frugal(kind, **options):
    return kind(**{"strategy": "frugal", "learners": LEARNERS, "n_jobs": 1} | options)


def many_small_causes(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 20))
    return X, X.sum(axis=1) + rng.normal(size=n_rows)


@settings(derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(95, 110)), min_size=1), st.integers(0, 9))
def test_the_choice_is_that_of_enumeration(rules, percent):
    good = [rule for rule in rules if rule[1] <= 100 + percent]
    expected = min(good) if good else min(rules, key=lambda rule: rule[::-1])
    sizes, losses = np.transpose([(0, 100), *rules])
    assert rules[Standings(losses, losses).simplest(sizes[1:], (percent + 0.5) / 100)] == expected


def test_one_cause_gives_a_rule_of_one_condition():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.integers(0, 10, 600), "noise": rng.normal(size=600)})
    y = np.where((X["dose"] > 4) ^ (rng.random(600) < 0.1), "ill", "well")
    model = frugal(AdaptiveClassifier).fit(X, y)
    assert model.simplicity_.table.loc[model.simplicity_.rule, "conditions"] == 1
    assert model.weights_[model.simplicity_.rule] == 1
    assert model.predict(X).tolist() == np.where(X["dose"] > 4, "ill", "well").tolist()
    assert "simplest rule within the tolerance of 5%" in model.explain()
    assert "if dose > 4" in model.explain() and "if dose > 4" in model.export_rule()
    assert "nearly as good" in frugal(AdaptiveClassifier, strategy="combine").fit(X, y).explain()


def test_the_score_and_the_price_are_those_of_the_rule_on_new_rows():
    (X, y), (later, truth) = many_small_causes(600, 0), many_small_causes(5000, 1)
    rule = frugal(AdaptiveRegressor).fit(X, y)
    blend = frugal(AdaptiveRegressor, strategy="combine").fit(X, y)
    errors = [root_mean_squared_error(truth, one.predict(later)) for one in (rule, blend)]
    score, row = rule.expected_score_, rule.simplicity_.table.loc[rule.simplicity_.rule]
    assert 2 * errors[1] < score.low < errors[0] < score.high
    assert row["low"] < errors[0] - errors[1] < row["high"]
    assert row["loss"] == rule.simplicity_.table["loss"].min() and not row["close"]
    assert rule.simplicity_.blend_score == blend.expected_score_.value
    assert "No simple rule is within" in rule.explain()
    assert "falls short" in blend.explain() and blend.rule_.describe() not in blend.explain()


def test_a_wider_tolerance_buys_a_shorter_rule():
    X, y = many_small_causes(300, 0)
    found = [frugal(AdaptiveRegressor, tolerance=t).fit(X, y).simplicity_ for t in (0, 10)]
    strict, lax = (one.table["conditions"][one.rule] for one in found)
    assert lax == found[1].table["conditions"].min() < strict
    with pytest.raises(ValueError, match="tolerance"):
        frugal(AdaptiveRegressor, tolerance=-1).fit(X, y)


def accuracy(y, predicted):
    """Without scikit-learn's checks, which would take most of a test's time."""
    return np.mean(y == predicted)


def test_choosing_among_rules_does_not_flatter_the_winner():
    rng, scores = np.random.default_rng(0), []
    few = ["cart", "tallying", "lexicographic", "fast_frugal_tree"]
    for _ in range(12):
        model = frugal(AdaptiveClassifier, learners=few, scoring=make_scorer(accuracy), tolerance=0)
        model.fit(rng.normal(size=(200, 4)), np.arange(200) % 2)
        scores.append([model.expected_score_.value, model.simplicity_.table["score"].max()])
    expected, winning = np.mean(scores, axis=0)
    assert expected < 0.515 < winning


CHOICES = [
    {},
    {"error_costs": {"no": 6}, "positive_class": "no"},
    {"scoring": "f1"},
    {"min_sensitivity": 0.98},
    {"rules": "age > 60 and town is ash -> no @hard", "error_costs": {"yes": 3}},
]


@pytest.mark.parametrize(("options", "name"), list(product(CHOICES, ["linear_rule", "cart"])))
def test_a_classifier_its_rule_and_the_exports_agree(options, name, tmp_path):
    model = frugal(AdaptiveClassifier, learners=[name], **options)
    model.fit(*table_for("classification", 200))
    if not options:
        save(model, tmp_path / "model")
        model = load(tmp_path / "model")
    X, _ = table_for("classification", 300, seed=1)
    X = X.replace({"Elm": "Yew"}).mask(np.random.default_rng(0).random(X.shape) < 0.1)
    np.testing.assert_array_equal(model.rule_.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(model.rule_.predict(X), model.predict(X))
    assert_alike(model, simple_rule_of(model), X)


def two_steps(n_rows, seed):
    """Of the positive rows 85% have the highest dose, and 97% one of the two highest."""
    rng = np.random.default_rng(seed)
    dose = rng.integers(0, 3, n_rows)
    X = np.column_stack([dose, rng.normal(size=n_rows)])
    return X, rng.random(n_rows) < np.array([0.03, 0.12, 0.85])[dose]


@pytest.mark.parametrize("strategy", ["frugal", "select", "combine"])
def test_a_rule_has_the_minimum_sensitivity_and_the_specificity_that_is_stated(strategy):
    later, truth = two_steps(5000, 99)
    learners = ["cart"] if strategy == "select" else ["logistic", "cart", "scorecard"]
    for seed in range(5):
        model = frugal(AdaptiveClassifier, strategy=strategy, learners=learners)
        model.set_params(min_sensitivity=0.93).fit(*two_steps(600, seed))
        flagged, found = model.rule_.predict(later), model.simplicity_
        said = found.table["specificity"][found.rule]
        assert flagged[truth].mean() > 0.93
        assert said == pytest.approx(1 - flagged[~truth].mean(), abs=0.08)
        if strategy != "combine":
            assert model.diagnostics_.specificity.value == pytest.approx(said, abs=0.02)
            np.testing.assert_array_equal(model.predict(later), flagged)
    assert_alike(model.rule_, simple_rule_of(model), pd.DataFrame(later[:50]).add_prefix("x"))


def test_a_rule_that_must_flag_every_row_is_not_close():
    found = Standings(np.ones(3), np.array([0.5, 0.5, 0.6]), specificities=np.array([0.6, 0, 0.4]))
    assert not found.close(0.05).any()
    assert found.simplest(np.array([1, 5]), 0.05) == 1


def one_stands_out():
    X, y, _ = mixed_table(40)
    X.loc[0, "town"] = "Zelda"
    return X, np.append(7777.25, y[1:])


@pytest.mark.parametrize("name", ["tallying", "quickest", "scorecard"])
def test_no_rule_singles_out_a_row(name):
    X, y = one_stands_out()
    blend = frugal(AdaptiveRegressor, strategy="combine", learners=[name]).fit(X, y)
    assert "Zelda" in blend.learners_[name].describe() and blend.rule_ is None
    model = frugal(AdaptiveRegressor, learners=[name]).fit(X, y)
    shown = model.explain() + model.export_rule("python")
    assert "Zelda" not in shown and "7777" not in shown
    assert_alike(model, simple_rule_of(model), X)


def test_a_rule_that_can_only_give_one_row_its_own_target_is_refused():
    with pytest.raises(ValueError, match="single out one training row"):
        frugal(AdaptiveRegressor, learners="mapping").fit(*one_stands_out())


def test_only_learners_that_can_be_exported_are_run_for_their_rule():
    X, y = table_for("classification")
    able = [one for one in registry.entries("classification") if one.gives_rule("classification")]
    assert len(able) >= 6
    for entry in able:
        assert entry.make("classification").fit(X, y).simple_rule().size


def test_an_export_follows_a_threshold_that_was_set_afterwards():
    X, y = table_for("classification", 200)
    model = frugal(AdaptiveClassifier).fit(X, y)
    before, model.threshold_ = model.predict(X), 0.9
    assert (model.predict(X) != before).any()
    assert_alike(model, simple_rule_of(model), X)


QUANTILE = make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False)


@pytest.mark.parametrize("name", ["linear_rule", "cart"])
@pytest.mark.parametrize("options", [{}, {"scoring": QUANTILE}, {"rules": "y <= 11 @hard"}])
def test_a_regressor_its_rule_and_the_exports_agree(options, name):
    X, y, _ = mixed_table(200)
    model = frugal(AdaptiveRegressor, learners=[name], **options).fit(X, y)
    assert (np.mean(y < model.predict(X)) > 0.8) == ("scoring" in options)
    np.testing.assert_array_equal(model.rule_.predict(X), model.predict(X))
    assert_alike(model, simple_rule_of(model), X)


def test_an_ordinary_fit_exports_its_rule_and_not_its_blend():
    X, y, _ = mixed_table()
    model = frugal(AdaptiveRegressor, strategy="combine").fit(X, y)
    module = {}
    exec(model.export_rule("python"), module)
    assert list(map(module["predict"], X.to_dict("records"))) == model.rule_.predict(X).tolist()


@pytest.mark.parametrize("learners", [None, ["ridge", "quickest", "mapping"]])
@pytest.mark.parametrize("options", [{"time_limit": 1e-3}, {"effort": "instant"}])
def test_there_is_a_rule_however_great_the_hurry(options, learners):
    X, y, _ = mixed_table()
    model = frugal(AdaptiveRegressor, learners=learners, **options).fit(X, y)
    assert_alike(model, simple_rule_of(model), X)


def test_without_a_readable_learner_there_is_a_clear_error():
    X, y, _ = mixed_table()
    with pytest.raises(ValueError, match="needs a learner that gives a simple rule"):
        frugal(AdaptiveRegressor, learners="ridge").fit(X, y)
    with pytest.raises(ValueError, match="No simple rule"):
        AdaptiveRegressor(learners="ridge").fit(X, y).export_rule()


def test_each_of_several_labels_gets_its_own_rule():
    X, _, _ = mixed_table()
    labels = pd.DataFrame({"old": X["age"] > 45, "oak": X["town"] == "Oak"})
    model = frugal(AdaptiveClassifier).fit(X, labels)
    predict = in_python(simple_rule_of(model.by_label_["oak"]))["predict"]
    assert list(map(predict, X.to_dict("records"))) == labels["oak"].tolist()
    with pytest.raises(ValueError, match="by_label_"):
        model.export_rule()


@pytest.mark.parametrize(("weights", "name"), [([100, 1, 1], "take_the_best"), ([1] * 3, "ridge")])
def test_a_comparator_looks_up_few_cues_where_few_will_do(weights, name):
    rng = np.random.default_rng(0)
    cues = rng.normal(size=(150, 3))
    model = frugal(AdaptiveComparator, learners=["take_the_best", "ridge"])
    model.fit(cues, cues @ weights + max(weights) * rng.normal(size=150))
    assert model.simplicity_.rule == name
    a, b = cues[:75], cues[75:]
    np.testing.assert_array_equal(model.compare(a, b), model.learners_[name].compare(a, b))
