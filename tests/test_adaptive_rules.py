"""Rules and several labels in the adaptive estimators and the command."""

import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.dummy import DummyClassifier
from sklearn.metrics import get_scorer, log_loss, roc_auc_score
from sklearn.model_selection import KFold

import toolbox
from metalearner import AdaptiveClassifier, AdaptiveRegressor, Policy
from metalearner.cli import main
from tests.policies import beliefs_of
from toolbox import registry
from toolbox.sbr import SBRClassifier, SBRRegressor

MINORS = "age < 18 -> not approved @hard"
QUICK = {"learners": ["logistic"], "cv": 3}


@pytest.fixture(autouse=True)
def quick_rule_learner(monkeypatch):
    """Under another name, which must make no difference, and with no search for settings."""
    others = {name: one for name, one in registry._ENTRIES.items() if one.family != "sbr"}
    monkeypatch.setattr(registry, "_ENTRIES", others)
    settings = {"rule_weight": 1.0, "smoothing": 0.1, "n_centres": 40}
    registry.register("taught", SBRClassifier(**settings), SBRRegressor(**settings), family="sbr")


def people(n=120, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.uniform(5, 60, n), "income": rng.normal(size=n)})
    approved = (X.age >= 18) & (X.income + rng.normal(size=n) / 2 > -0.5)
    return X, approved.rename("approved")


def pets(n=120, seed=0):
    X, _ = people(n, seed)
    noisy = X.income + np.random.default_rng(seed + 1).normal(size=n) / 2
    return X, pd.DataFrame({"cat": noisy > 0.5, "mammal": noisy > 0.2, "old": X.age > 40}) * 1.0


def test_hard_rules_hold_in_the_model_and_its_simple_rule():
    X, y = people(300)
    adults, fresh = X.age >= 18, people(500, seed=1)[0]
    model = AdaptiveClassifier(rules=MINORS, learners=["cart"], cv=3).fit(X[adults], y[adults])
    minors = fresh[fresh.age < 18]
    assert model.learners_["cart"].predict(minors).any()  # it has seen none
    for one in (model, model.rule_, pickle.loads(pickle.dumps(model))):
        assert not one.predict(minors).any()
        assert not one.predict_proba(minors)[:, 1].any()
        assert one.predict(fresh).any()
    assert "would break:\n  age < 18 -> not approved" in model.rule_.describe()
    # The rule is priced after the hard rules, and the leaderboard scores it before them.
    assert model.simplicity_.table["score"]["cart"] < model.leaderboard_["score"]["cart"]


def test_costs_never_choose_a_class_that_is_ruled_out():
    X, _ = people()
    y = pd.qcut(X.income, 3, ["low", "mid", "top"])
    costs = [[0, 9, 1], [9, 0, 1], [9, 9, 0]]  # when in doubt, say top
    model = AdaptiveClassifier(rules="age < 18 -> not top @hard", error_costs=costs, **QUICK)
    predicted = model.fit(X, y).predict(X)
    assert set(predicted[X.age < 18]) == {"low", "mid"}
    assert model.rule_report_.violated.tolist() == [0]
    assert model.rule_report_.contradicted.tolist() == [((X.age < 18) & (y == "top")).mean()]
    assert "it is hard, but targets break it" in model.explain()


def test_the_expected_score_pays_for_a_wrong_hard_rule():
    X, _ = people()
    price = (3 * X.income).rename("price")
    model = AdaptiveRegressor(rules="price <= 0 @hard", learners=["ridge"], cv=3).fit(X, price)
    assert model.predict(X).max() == 0
    unavoidable = np.sqrt(np.mean(price.clip(0) ** 2))
    assert model.expected_score_.value == pytest.approx(unavoidable, rel=0.02)
    assert model.leaderboard_.score["ridge"] < unavoidable / 10


def test_rule_learners_always_run_under_a_neutral_prior():
    shares = {"logistic": 3, "cart": 1, "taught": 1e-9}
    families = [toolbox.learners().family[name] for name in shares]
    beliefs = beliefs_of({"logistic": 0.05, "cart": 0.2, "taught": 0.9}, shares, families)
    policy = Policy({"classification": beliefs})
    options = {"learners": ["logistic", "cart"], "effort": "instant", "policy": policy, "cv": 3}
    model = AdaptiveClassifier(rules="increasing(income)", **options).fit(*people())
    assert model.taught_ == ["taught"]
    assert len(model.learners_) == 2
    assert model.learners_["taught"].rules_.monotone[0].feature == "income"
    expected = {"taught": 1 / 3, "logistic": 1 / 2, "cart": 1 / 6}
    assert model.leaderboard_.prior.to_dict() == pytest.approx(expected)


def test_the_users_own_rule_learner_takes_the_rules():
    own = ("mine", SBRClassifier(rule_weight=2.0, smoothing=1.0, n_centres=20))
    model = AdaptiveClassifier(rules=MINORS, learners=[own], cv=2).fit(*people())
    assert list(model.learners_) == model.taught_ == ["mine"]


def test_no_rules_at_all_is_the_plain_fit():
    X, y = people()
    plain, empty = (AdaptiveClassifier(rules=rules, **QUICK).fit(X, y) for rules in (None, []))
    assert empty.explain().count("\n") == plain.explain().count("\n")
    assert empty.rule_report_ is None
    np.testing.assert_array_equal(empty.predict_proba(X), plain.predict_proba(X))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([MINORS, "income > 1 -> approved @hard"], "contradict each other"),
        ("increasing(age) @hard", "cannot be guaranteed"),
        ("exists x: approved(x) @hard", "ties rows together"),
        ("age < 18 -> not aproved", "Did you mean 'approved'"),
        (lambda X, f: 1 / 0, "could not be learned: taught failed: ZeroDivisionError"),
    ],
)
def test_rules_that_cannot_be_honoured_stop_the_fit(rules, message):
    with pytest.raises(ValueError, match=message):
        AdaptiveClassifier(rules=rules, **QUICK).fit(*people())


def test_without_rules_each_label_is_a_fit_to_its_known_rows():
    X, Y = pets()
    splits = list(KFold(3).split(X))
    Y.loc[::3, "old"] = np.nan
    model = AdaptiveClassifier(learners=["cart"], cv=splits).fit(X, Y)
    alone = [
        AdaptiveClassifier(learners=["cart"], cv=splits).fit(X, Y[k].fillna(0), Y[k].notna())
        for k in Y
    ]
    expected = np.column_stack([one.predict_proba(X)[:, 1] for one in alone])
    np.testing.assert_allclose(model.predict_proba(X), expected)
    scores = [one.expected_score_.value for one in alone]
    assert model.expected_score_.value == pytest.approx(np.mean(scores))
    assert model.labels_ == list(model.by_label_) == list(Y)
    right = ((model.predict(X) == Y) | Y.isna()).all(axis=1).mean()
    assert model.score(X, Y) == model.score(X, Y[["old", "cat", "mammal"]]) == right
    assert model.fit(X, Y.cat).by_label_ is None
    assert model.predict(X).shape == (len(X),)


def test_several_labels_obey_hard_rules_and_their_score_is_honest():
    (X, Y), (fresh, answers) = pets(200), pets(3000, seed=5)
    Y = Y.mask(np.random.default_rng(0).random(Y.shape) < 0.3)
    rules = ["cat -> mammal @hard", "age < 18 -> not mammal @hard"]  # the second is wrong
    model = AdaptiveClassifier(rules=rules, scoring="accuracy", **QUICK).fit(X, Y)
    cat, mammal, _ = (predicted := pickle.loads(pickle.dumps(model)).predict(fresh)).T
    assert (cat <= mammal).all()
    assert not mammal[fresh.age < 18].any()
    score = model.expected_score_
    assert score.low < (answers == predicted).mean().mean() < score.high
    assert score.value < np.mean([one.expected_score_.value for one in model.by_label_.values()])
    assert model.weights_.sum() == pytest.approx(1)
    assert model.rule_report_.violated.tolist() == [0, 0]
    joint = model.learners_["old", "taught"]
    assert log_loss(answers.old, joint.predict_proba(fresh)) < 0.3


def test_a_threshold_that_suits_the_scorer_counts_within_the_hard_rules():
    X, Y = pets()
    options = {"rules": "cat -> mammal @hard", "scoring": "balanced_accuracy"}
    model = AdaptiveClassifier(**options, **QUICK)
    cat, mammal = model.fit(X, Y[["cat", "mammal"]]).predict(X).T
    assert cat.sum() > (model.predict_proba(X)[:, 0] > 0.5).sum()
    assert (cat <= mammal).all()


def test_scorers_see_two_labels_as_two_labels():
    X, Y = pets()
    model = AdaptiveClassifier(**QUICK).fit(X, Y := Y[["cat", "old"]])
    assert get_scorer("roc_auc")(model, X, Y) == roc_auc_score(Y, model.predict_proba(X))


def test_a_label_without_examples_needs_a_rule():
    X, Y = pets()
    Y["mammal"] = np.nan
    with pytest.raises(ValueError, match="'mammal' has no examples"):
        AdaptiveClassifier(**QUICK).fit(X, Y)
    model = AdaptiveClassifier(rules="cat <-> mammal", **QUICK).fit(X, Y)
    assert (model.predict(X)[:, 1] == Y.cat).mean() > 0.8
    assert "The rules supplied examples of mammal" in model.explain()


def test_labels_that_never_vary_are_constants():
    X, Y = pets(40)
    model = AdaptiveClassifier(learners=[DummyClassifier()]).fit(X, np.tile([0, 1], (len(Y), 1)))
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[0.5 / 41, 40.5 / 41]])
    assert "left to a constant: y0, y1" in model.explain()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda Y: Y.assign(old="very"), {}, "'old' holds 'very'"),
        (lambda Y: Y.replace(0, -1), {}, "holds '-1'"),
        (lambda Y: Y.set_axis(["a", "a", "b"], axis=1), {}, "2 labels named 'a'"),
        (lambda Y: Y[1:], {}, "inconsistent"),
        (lambda Y: Y, {"error_costs": {1: 2}}, "single target"),
        (lambda Y: Y, {"scoring": "f1_micro"}, "Use 'f1'"),
    ],
)
def test_bad_label_tables_are_refused(change, options, message):
    X, Y = pets()
    with pytest.raises(ValueError, match=message):
        AdaptiveClassifier(**options).fit(X, change(Y))


def command(folder, table, rules, *targets):
    table.to_csv(folder / "t.csv", index=False)
    (folder / "rules.txt").write_bytes(rules if isinstance(rules, bytes) else rules.encode())
    arguments = ["fit", folder / "t.csv", "--rules", folder / "rules.txt", "--effort", "instant"]
    arguments += [word for target in targets for word in ("--target", target)]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_command_reads_rules_as_notepad_saves_them(tmp_path):
    X, y = people()
    table = X.assign(approved=y.map({True: "yes", False: "no"}))
    result = command(tmp_path, table, f"\ufeff# by law\r\n{MINORS}\r\n\r\n", "approved")
    line = next(line for line in result.stdout.split("\n") if line.startswith("age < 18"))
    assert line.split()[-4:] == ["hard", f"{(X.age < 18).mean():.0%}", "0%", "0%"]


@pytest.mark.filterwarnings("default:(?s).*is never")
def test_the_command_points_out_a_value_that_never_occurs(tmp_path):
    X, y = people()
    table = X.assign(approved=y, town=np.resize(["Oak", "Elm"], len(X)))
    result = command(tmp_path, table, "town is Birch -> approved", "approved")
    assert result.stderr.startswith("Warning: Line 1, column 9: 'town' is never 'Birch'")


def test_the_command_takes_several_targets(tmp_path):
    X, Y = pets()
    Y.loc[:9, "cat"] = np.nan
    result = command(tmp_path, X.join(Y), "cat -> mammal", "cat", "MAMMAL")
    for part in "2 labels", "10 of their cells", "number: age, income, old", "mean log loss":
        assert part in result.stdout


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("\nold -> kat", "rules.txt: Line 2, column 8: 'kat' is not"),
        ("old -> -> cat", "\n    old -> -> cat\n           ^\n"),
        ("# none yet", "holds no rule"),
        ("old -> cat".encode("utf-16"), "not UTF-8"),
    ],
)
def test_the_command_points_into_the_rules_file(tmp_path, rules, message):
    X, Y = pets()
    result = command(tmp_path, X.join(Y), rules, "cat")
    assert result.exit_code == 1
    assert message in result.stderr
