"""Readable learners: what they print is what they do."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import toolbox
from tests.tables import LEARNERS, mixed_table, table_for
from toolbox.conditions import round_cut
from toolbox.heuristics import LexicographicClassifier, TallyingClassifier
from toolbox.heuristics.cues import Cues
from toolbox.problem import prepare
from toolbox.trees import CartClassifier
from toolbox.trees.cart import Ranks, grow_tree

READABLE = toolbox.learners().query("readable").index.drop("c45")  # it mixes branches at a gap


def holds(text, row):
    name, operator, value = re.fullmatch(r"(\w+) (>|<=|is not|is|not in|in) (.+)", text).groups()
    if value in ("missing", "given") or pd.isna(row[name]):
        return value == ("missing" if pd.isna(row[name]) else "given")
    if operator in (">", "<="):
        return (row[name] > float(value)) == (operator == ">")
    return (repr(row[name]) in value.strip("{}").split(", ")) != ("not" in operator)


def eliminate(lines, row, classes):
    """Work through a printed elimination as a reader would."""
    left = set(classes)
    for step in re.split(r"step \d+\n", "\n".join(lines))[1:]:
        tests = re.findall(r"if (.+): rule out (.+)", step)
        out = {name for test, names in tests if holds(test, row) for name in names.split(", ")}
        left = (left - out) or left
    heads = f"left with {', '.join(sorted(left))}: ", "else: "
    return next(line.split(": ")[1] for line in lines if line.startswith(heads))


def follow(lines, row):
    """Work through a printed rule as a reader would."""
    total = 0
    for index, line in enumerate(lines):
        if found := re.fullmatch(r"start at (.+)", line):
            total = float(found[1])
        elif found := re.fullmatch(r"([+-]\S+) if (.+)", line):
            total += float(found[1]) * holds(found[2], row)
        elif found := re.fullmatch(
            r"(\S+) x (\w+) .held within (\S+) and (\S+); (\S+) if .+", line
        ):
            rate, low, high, usual = map(float, found.group(1, 3, 4, 5))
            total += rate * np.nan_to_num(np.clip(row[found[2]], low, high), nan=usual)
        elif found := re.fullmatch(r"but at least (.+)", line):
            total = max(total, float(found[1]))
        elif found := re.fullmatch(r"total (.*?)(\S+): (.+)", line):
            if total <= float(found[2]) or found[1] == "above ":
                return found[3]
        elif found := re.fullmatch(r"(?:else ?)?(?:if (.+))?:(?: (.+))?", line):
            if found[1] is not None and not holds(found[1], row):
                continue
            return found[2] or follow([text[4:] for text in lines[index + 1 :]], row)
    assert lines[0].startswith("start at"), "the rule gave no answer"
    return str(total)


@pytest.mark.parametrize(("name", "task"), [pair for pair in LEARNERS if pair[0] in READABLE])
@pytest.mark.parametrize("seed", range(3))
def test_the_printed_rule_gives_the_predictions(name, task, seed):
    X, y = table_for(task, 400, seed)
    X.loc[::9, "age"] = np.nan
    if name == "elimination":
        y = np.where(X["income"] > 30_000, "rich", y)
    model = toolbox.make(name, task).fit(X[:300], y[:300])
    lines = model.describe().splitlines()
    assert "missing value fails every test" in lines[-1] or name == "linear_rule"
    read = partial(eliminate, classes=set(y)) if name == "elimination" else follow
    by_hand = [read(lines, row).split(" (")[0] for row in X.to_dict("records")]
    if task == "classification":
        assert by_hand == model.predict(X).tolist()
    else:
        np.testing.assert_allclose(np.array(by_hand, dtype=float), model.predict(X), rtol=1e-4)


def test_cart_grows_the_gini_tree():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    y = (X[:, :3] + rng.normal(size=(300, 3))).argmax(axis=1)
    problem = prepare(X, y, "classification")
    tree = grow_tree(Ranks.of(problem.table), problem, np.arange(300), 6)
    *_, leaves = tree.stages(problem.table.values)
    oracle = DecisionTreeClassifier(max_leaf_nodes=6).fit(X, y).apply(X)
    assert np.array_equal(pd.factorize(leaves)[0], pd.factorize(oracle)[0])


def test_cart_separates_numbers_that_single_precision_would_merge():
    X = 10**12 + np.arange(40)[:, None]
    assert CartClassifier().fit(X, np.arange(40) > 24).score(X, np.arange(40) > 24) == 1


def test_rules_show_names_dates_and_flags_as_the_user_has_them():
    days = pd.date_range("2024-01-01", periods=40)
    X = pd.DataFrame({'a["b"]: {c}': days, "member": np.arange(40) % 2 == 0})
    assert 'if a["b"]: {c} > 2024-01-20' in CartClassifier().fit(X, days > "2024-01-20").describe()
    assert "if member is true" in CartClassifier().fit(X, X["member"]).describe()


def test_validity_is_a_correlation():
    X, y, _ = mixed_table()
    table = prepare(X, y, "regression").table
    cues = Cues.of(table.features, table.values)
    expected = [np.corrcoef(met, y)[0, 1] for met in cues.met]
    np.testing.assert_allclose(
        cues.validities(y[:, None], np.ones(120))[:, 0] / y.std(), expected, atol=1e-6
    )


def test_each_heuristic_is_exact_in_its_own_environment_only():
    X = (np.random.default_rng(0).random((600, 3)) < 0.4).astype(int)
    majority = X.sum(axis=1) >= 2
    first_decides = np.where(X[:, 0], 0, np.where(X[:, 1], 1, 2))
    assert TallyingClassifier().fit(X, majority).score(X, majority) == 1
    assert LexicographicClassifier().fit(X, majority).score(X, majority) < 1
    assert LexicographicClassifier().fit(X, first_decides).score(X, first_decides) == 1


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True)
)
def test_a_round_cut_separates_its_neighbours(pair):
    below, above = sorted(pair)
    assert below <= round_cut(below, above) < above
