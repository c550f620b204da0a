"""Exported rules are run, and have to predict as the model does."""

import datetime
import re
import sqlite3
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import toolbox
from tests.exports import assert_alike, drawn, in_python, in_sqlite
from tests.tables import mixed_table, table_for
from toolbox import export
from toolbox.conditions import Condition
from toolbox.export.rule import Bands, Leaf, SimpleRule, Slope, chain
from toolbox.export.sql_cells import literal
from toolbox.heuristics import LinearRuleRegressor, WrittenTreeClassifier
from toolbox.problem import prepare
from toolbox.rules import Outputs, bind
from toolbox.rules.overruled import Overruled
from toolbox.trees import CartClassifier, CartRegressor

BOTH = ["cart", "tallying", "lexicographic", "scorecard", "linear_rule"]
EXPORTED = [
    *((name, "classification") for name in [*BOTH, "fast_frugal_tree"]),
    *((name, "regression") for name in [*BOTH, "mapping", "quickest"]),
]
AWKWARD = [
    *("it's", 'a "b"', "x\ny", "select", "class", "total", "row", "<script>&", "\\", "'''"),
    *("été", "日本", "a]--;", "{0}", "%s", "None", "min", "step1", "a b", "a_b", "²", "\x1b"),
]
texts = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=6
).filter(str.strip)


def distinct(count):
    return st.lists(texts, min_size=count, max_size=count, unique_by=lambda t: t.strip().lower())


@pytest.mark.parametrize(("name", "task"), EXPORTED)
@settings(max_examples=5, deadline=None, derandomize=True)
@given(distinct(4), distinct(5), distinct(2), st.integers(0, 99))
def test_exports_predict_as_the_model_whatever_the_text(name, task, columns, levels, labels, seed):
    rng, n = np.random.default_rng(seed), 300
    x, code = rng.normal(size=n), np.append(rng.integers(0, 3, 200), rng.integers(0, 5, 100))
    seconds, flag = rng.integers(0, 10**8, n), rng.random(n) < 0.5
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(seconds, "s")
    cells = [x * 10.0 ** rng.integers(-9, 9), np.array(levels, object)[code], times, flag]
    X = pd.DataFrame(dict(zip(columns, cells, strict=True))).astype({columns[3]: "boolean"})
    X = X.mask(rng.random(X.shape) < 0.08)
    y = x + 2 * (code == 1) + 2 * (seconds > 5e7) - 2 * flag + rng.normal(0, 0.2, n)
    y = y if task == "regression" else np.array(labels, object)[1 * (y > 0.7)]
    model = toolbox.make(name, task).fit(X[:200], y[:200])
    model.costs_ = None if task == "regression" else np.array([[0, 1], [rng.uniform(0.2, 5), 0]])
    rule = model.simple_rule()
    assert_alike(model, rule, X)
    assert all(line.isprintable() for line in export.to_text(rule).split("\n"))


DAYS = pd.date_range("2023-01-01", periods=240, freq="37h13min7s")
WORDS = ["Great VALUE", "poor value", "café, great!", "Café “poor”", "greatly", "great_one", "ÉTÉ"]
NOTES = [f"{WORDS[k % 7]} no {k}" for k in range(240)]
COLUMNS = {
    "month": (DAYS, DAYS.month > 6, ["2024-07-01", "2024-06-30T23:59:59.9", None]),
    "weekday": (DAYS, DAYS.day_of_week > 4, [datetime.date(2024, 6, k) for k in range(1, 8)]),
    "hour": (DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo"), DAYS.hour > 9, [None]),
    "dates as text": (
        DAYS.astype(str),
        DAYS.year > 2023,
        ["0000-00-00", " 2031-01-01 10:30+01:00"],
    ),
    "duration": (DAYS - DAYS[0], DAYS.month > 4, [None]),
    "time of day": (DAYS.time, DAYS.hour > 9, [None]),
    "word": (NOTES, np.isin(np.arange(240) % 7, [0, 2]), ["GREAT", "great2", "so—great", None]),
    "accented word": (NOTES, np.isin(np.arange(240) % 7, [2, 3]), ["CAFÉ", "cafés", "cafe"]),
    "numbers among words": (
        [str(k) if k % 4 else "<5" for k in range(240)],
        [k > 100 or not k % 4 for k in range(240)],
        [" 150 ", 7, "1e3", "150 mg", "<5 ", "", "true"],
    ),
    "codes": (["07", "8", "x"] * 80, [1, 0, 0] * 80, [7, 7.0, "7.0", " 07", "8.0", "", "y"]),
    "twin codes": (["7", "07", "x"] * 80, [1, 0, 0] * 80, [7, 7.0, "007", "07"]),
    "truths": (["TRUE", "FALSE", "?"] * 80, [1, 0, 0] * 80, [True, False, "true", 1.0]),
    "accents": (["é", "e", "\0"] * 80, [0, 1, 2] * 80, ["e\u0301", "\u00a0é\t", "É"]),
    "flag": ([True, False] * 120, [1, 0] * 120, ["True", "false", 1, None]),
    "infinities": (np.arange(240.0), np.arange(240) > 99, [np.inf, -np.inf, "120", " "]),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_kind_of_column_is_read_as_at_fit(kind):
    cells, y, later = COLUMNS[kind]
    X = pd.DataFrame({"x": cells})
    model = CartClassifier().fit(X, y)
    assert model.score(X, y) > 0.95
    for rows in X, pd.DataFrame({"x": pd.Series(later, dtype=object)}):
        assert_alike(model, model.simple_rule(), rows)


@pytest.mark.parametrize("scale", [1 / 3, 1e-17, 7e22])
def test_rows_on_a_cut_and_a_bit_beside_it_fall_on_the_models_side(scale):
    x = scale * (1 + np.arange(60) * 2.0**-50)
    model = CartRegressor().fit(pd.DataFrame({"x": x}), np.arange(60) // 15)
    cuts = np.array([condition.value for condition in model.simple_rule().conditions])
    near = pd.DataFrame({"x": np.r_[cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, 0)]})
    assert len(set(model.predict(near))) >= 4
    assert_alike(model, model.simple_rule(), near)


def test_sqlite_reads_every_number_to_the_last_bit():
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=600) * 10.0 ** rng.integers(-300, 300, 600)).tolist()
    database = sqlite3.connect(":memory:")
    assert [database.execute(f"SELECT {literal(x)}").fetchone()[0] for x in numbers] == numbers
    database.close()


def test_sql_reads_a_table_that_holds_only_text_and_misses_no_column():
    X, y, _ = mixed_table(200)
    model = LinearRuleRegressor().fit(X, y)
    as_text = X.astype(str).where(X.notna(), "")
    assert in_sqlite(model.simple_rule(), as_text, "TEXT") == model.predict(X).tolist()
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(model.simple_rule(), X.drop(columns="age"))


def test_a_written_tree_is_exported_with_its_own_tests():
    X, _, y = mixed_table(200)
    text = (
        "if town is not in {Oak, Ash}: no; else if income is missing: yes; else if age >= 45: yes"
    )
    model = WrittenTreeClassifier(f"{text}; else: no").fit(X, y)
    assert_alike(model, model.simple_rule(), X.replace({"Ash": "Yew"}).mask(X == 45))


CLASS_RULES = [
    "age < 62 -> not top",
    "town is oak and (income > 20000 or not member) -> y in {top, mid}; age > 60 -> not mid",
    "at_most_one(age > 50, member, income is missing) or low",
]
VALUE_RULES = [
    "y <= 11; y > 8.5",
    "age < 40 and not member -> y <= 9; town is OAK -> y >= 8",
    "y < cap; member or y <= 10",
]


def ruled_table():
    X, quantity, _ = mixed_table(240)
    X["member"], X["cap"] = (
        np.resize(["yes", "no", "no"], 240),
        np.resize([9.5, 12, np.nan, 11], 240),
    )
    later = X.replace({"Oak": " OAK", "no": "F", "yes": 1})
    later = later.mask(np.random.default_rng(0).random(X.shape) < 0.15)
    return X, quantity, later


def overruled(name, text, task):
    X, y, later = ruled_table()
    outputs = Outputs.quantity()
    if task == "classification":
        y = np.array(["low", "mid", "top"])[np.digitize(y, [9.5, 11.5])]
        outputs = Outputs.classes(np.unique(y))
    rules = "\n".join(f"{rule} @hard" for rule in text.split("; "))
    bound = bind(rules, prepare(X, y, task).table, outputs)
    return Overruled(toolbox.make(name, task).fit(X, y), bound), pd.concat([X, later])


@pytest.mark.parametrize("name", ["cart", "linear_rule"])
@pytest.mark.parametrize("text", CLASS_RULES + VALUE_RULES)
def test_exports_obey_hard_rules(name, text):
    model, X = overruled(name, text, "regression" if text in VALUE_RULES else "classification")
    if text in CLASS_RULES:
        model.learner.costs_ = np.array([[0, 1, 4], [2, 0, 1], [1, 3, 0.0]])
    assert (model.predict(X) != model.learner.predict(X)).any()
    assert_alike(model, model.simple_rule(), X)


def test_what_cannot_be_exported_is_refused():
    with pytest.raises(ValueError, match="separate ranges"):
        overruled("cart", "y <= 9 or y >= 11", "regression")[0].simple_rule()
    X, y = table_for("classification")
    with pytest.raises(ValueError, match="cannot be exported"):
        toolbox.make("elimination", "classification").fit(X, y).simple_rule()
    twins = CartClassifier().fit(X.set_axis(["a", "a", "town"], axis=1), y)
    with pytest.raises(ValueError, match="cannot tell column 'a'"):
        export.to_sql(twins.simple_rule())
    predict = in_python(twins.simple_rule())["predict"]
    assert list(map(predict, X.to_numpy())) == twins.predict(X.to_numpy()).tolist()
    with pytest.raises(ValueError, match="share a name"):
        predict({"a": 1, "town": "Oak"})
    with pytest.raises(ValueError, match="Choose from: text"):
        export.write(twins.simple_rule(), "pdf")


def test_the_python_runs_without_any_package(tmp_path):
    model = CartClassifier().fit(*table_for("classification"))
    row = {"age": 66, "income": None, "town": "Oak"}
    script = tmp_path / "rule.py"
    script.write_text(f"{export.to_python(model.simple_rule())}\nprint(predict({row}))", "utf-8")
    done = subprocess.run([sys.executable, "-IS", script], capture_output=True, text=True)
    assert done.stdout.split() == model.predict(pd.DataFrame([row])).tolist()


def test_exports_hold_only_the_values_that_the_rule_names():
    X = pd.DataFrame({"name": [f"person{k % 12}" for k in range(120)], "secret": np.arange(120)})
    rule = CartClassifier().fit(X, X["name"] == "person3").simple_rule()
    for form in export.FORMATS:
        text = str(export.write(rule, form)).replace("person3", "#")
        assert "#" in text and "person" not in text and "secret" not in text


def test_the_text_the_table_and_the_drawing_of_a_known_rule():
    X = pd.DataFrame({"age": [1, 2], "<b>": ["x", "y"]})
    inputs = CartClassifier().fit(X, [0, 1]).simple_rule().inputs
    leaves = [Leaf(1, (0.1, 0.9)), Leaf(0, (0.8, 0.2)), Leaf(1, (0.7, 0.3))]
    tree = chain([Condition(0, ">", 1.5), Condition(1, "is", 1)], leaves)
    rule = SimpleRule(inputs, ("well", "ill"), tree)
    assert export.to_text(rule).splitlines()[:3] == [
        "if age > 1.5: ill (90%)",
        "else if <b> is 'y': well (80%)",
        "else: ill (30%)",
    ]
    assert export.to_table(rule).to_numpy().tolist() == [
        ["answer", "if age > 1.5", "ill", 0.9],
        ["answer", "if not (age > 1.5) and <b> is 'y'", "well", 0.8],
        ["answer", "if not (age > 1.5) and not (<b> is 'y')", "ill", 0.3],
    ]
    assert drawn(rule)[:-1] == [
        *("age > 1.5?", "yes", "ill (90%)", "no", "<b> is 'y'?", "yes", "well (80%)", "no"),
        "ill (30%)",
    ]


def banded(leaves):
    inputs = CartClassifier().fit([[1], [2]], [0, 1]).simple_rule().inputs
    bands = Bands(tuple(range(len(leaves) - 1)), tuple(leaves))
    return SimpleRule(inputs, ("a", "b"), bands, (Slope(1, 0, -99, 99, 0),))


def test_like_bands_share_a_line_except_in_the_table():
    chances = [0.001, 0.01, 0.04, 0.3, 0.49, 0.51, 0.99, 0.991]
    rule = banded([Leaf(int(p > 0.5), (1 - p, p)) for p in chances])
    assert export.to_text(rule).splitlines()[1:] == [
        "total up to 2: a (96% to 99.9%)",
        "total above 2, up to 3: a (70%)",
        "total above 3, up to 4: a (51%)",
        "total above 4, up to 5: b (51%)",
        "total above 5: b (99%)",
    ]
    assert drawn(rule)[-2:] == ["total above 5", "b (99%)"]
    assert export.to_table(rule)["probability"].count() == len(chances)


@settings(max_examples=25)
@given(st.lists(st.floats(0.02, 0.98), min_size=2, max_size=14))
def test_the_printed_band_of_any_total_has_its_class_and_probability(chances):
    rule = banded([Leaf(int(p > 0.5), (1 - p, p)) for p in chances])
    lines, module = export.to_text(rule).splitlines()[1:], in_python(rule)
    tops = [float(top[1]) if (top := re.search(r"up to (\d+)", one)) else np.inf for one in lines]
    for total in range(len(chances)):
        said = lines[np.searchsorted(tops, total)].split(": ")[1]
        ends = [int(end) for end in re.findall(r"\d+", said)]
        assert said[0] == module["predict"]([total])
        assert ends[0] - 0.51 <= 100 * max(module["predict_proba"]([total])) <= ends[-1] + 0.51
