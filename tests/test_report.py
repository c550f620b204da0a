import re
from copy import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import metalearner
from metalearner import AdaptiveClassifier, AdaptiveComparator, AdaptiveRegressor, Policy
from metalearner.report.axis import Axis
from metalearner.report.page import report_html
from metalearner.report.rule_text import price_text
from metalearner.tuning.known import known_environments
from tests.pages import read
from toolbox.export.legible import legible

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(200, 3)), columns=["strong", "weak", "idle"])
AMOUNT = (3 * X["strong"] + X["weak"] + RNG.normal(size=200)).rename("amount")
KIND = pd.Series(np.where(AMOUNT > 0, "up", "down"), name="kind")
LABELS = pd.DataFrame({"high": AMOUNT > 2, "up": AMOUNT > 0, "never": False}).astype(int)
WIDE = RNG.normal(size=(40, 2100))
CHEAP = {"cv": 3, "n_jobs": 1}


def classifier(**options):
    return AdaptiveClassifier(**{"learners": ["logistic", "cart"], **CHEAP, **options})


def regressor(**options):
    return AdaptiveRegressor(**{"learners": ["ridge", "cart"], **CHEAP, **options})


FITS = {
    "binary": (classifier(), X, KIND, "The positive class is 'up'"),
    "quantity": (regressor(), X, AMOUNT, "Predicting amount"),
    "many classes": (classifier(), X, pd.qcut(AMOUNT, 20, labels=False), "and 12 more"),
    "frugal": (classifier(strategy="frugal"), X, KIND, "The model is the"),
    "select": (regressor(strategy="select"), X, AMOUNT, "the selected learner"),
    "instant": (regressor(effort="instant"), X, AMOUNT, "the only learner fitted"),
    "scorer": (classifier(scoring="roc_auc", policy=Policy.flat()), X, KIND, "Expected roc auc"),
    "no rule": (regressor(learners=["ridge"]), X, AMOUNT, "gives a simple rule"),
    "noise": (regressor(), X[["idle"]], AMOUNT, "No rule is shown"),
    "few rows": (classifier(), X[:8], KIND[:8], "too few to show this"),
    "constant": (regressor(), X, np.full(200, 7.0), "does not beat the baseline"),
    "huge": (regressor(), X, AMOUNT * 1e150, "e+149"),
    "leak": (classifier(), X.assign(copy=KIND), KIND, "'copy' alone gives the target away"),
    "flawless": (classifier(), X.assign(copy=KIND), KIND, "new ones may not all be"),
    "wide": (regressor(learners=["cart"]), WIDE, WIDE[:, 0], "only for tables of up to 2,000"),
    "labels": (classifier(rules="high -> up @hard"), X, LABELS, "The label high"),
    "hard rule": (regressor(rules="amount <= 5 @hard"), X, AMOUNT, "but at most 5"),
    "undrawable rule": (
        regressor(rules="amount <= -1 or amount >= 1 @hard"),
        X,
        AMOUNT,
        "take the nearest value",
    ),
    "comparison": (
        AdaptiveComparator(learners=["take_the_best"], **CHEAP),
        X[:40],
        AMOUNT[:40],
        "strong: higher wins",
    ),
}


@cache
def fitted(kind):
    model, table, target, _ = FITS[kind]
    return model.fit(table, target)


@cache
def page_of(kind):
    return read(report_html(fitted(kind)))


@pytest.mark.parametrize("kind", FITS)
def test_every_kind_of_model_has_a_page(kind):
    text = page_of(kind).text
    assert FITS[kind][-1] in text
    assert not re.search(r"\b(nan|inf|None)\b(?! of)", text)


def test_the_verdict_comes_first_and_holds_on_new_rows():
    header = page_of("quantity").first("article").first("header")
    said = float(re.search(r"off by ([\d.]+)", header.first("h1").text)[1])
    assert said == pytest.approx(np.sqrt(2 / np.pi), rel=0.15)  # the noise's mean size
    said = int(re.search(r"(\d+)% of new rows", page_of("binary").first("h1").text)[1])
    assert said == pytest.approx(100 * (1 - np.arctan(10**-0.5) / np.pi), abs=5)


def test_a_model_that_learned_nothing_says_so_and_ranks_no_column():
    page = page_of("noise")
    assert "does not beat the baseline" in page.first("h1").text
    assert "Which columns matter" not in page.text
    tones = [page_of(k).first("header").attributes["class"] for k in ("noise", "leak", "binary")]
    assert tones == ["poor", "doubtful", "good"]


def test_a_lead_that_accuracy_does_not_show_is_not_claimed_for_it():
    model = classifier(error_costs={"up": 100, "down": 1}).fit(X, KIND.where(AMOUNT > 4, "down"))
    accuracy, baseline = model.expected_score_.others["accuracy"]
    assert accuracy < baseline and model.expected_score_.beats_baseline
    assert "lead is in log loss" in read(report_html(model)).text


def test_the_bars_have_the_shares_that_made_the_target():
    rows = page_of("quantity").panel("Which columns matter").rows
    assert [row[0].text for row in rows] == ["strong", "weak", "idle"]
    widths = [row[1].first("rect").percent("width") for row in rows]
    assert widths == pytest.approx([100, 100 / 9, 0], abs=5)


@pytest.mark.parametrize("kind", ["binary", "scorer"])
def test_the_better_learner_lies_to_the_right_whichever_way_the_metric_runs(kind):
    rows = page_of(kind).panel("Leaderboard").rows
    places = {row[0].first("span").text: row[1].first("circle").percent("cx") for row in rows}
    assert places["logistic"] > places["cart"]


def test_a_rule_is_in_the_green_zone_only_if_it_is_close():
    model = regressor(learners=["ridge", "cart", "linear_rule"]).fit(X, AMOUNT)
    rows = read(report_html(model)).panel("Accuracy against simplicity").rows
    inside = {
        name.first("span").text: plot.first("circle").percent("cx")
        >= plot.first("rect").percent("x")
        for name, plot, _ in rows
    }
    assert inside == {"linear_rule": True, "cart": False}


def test_calibration_is_drawn_where_the_bins_are():
    bins = fitted("binary").trust_.bins
    dots = page_of("binary").panel("Can its probabilities be trusted?").all("circle")
    drawn = [(dot.percent("cx"), 100 - dot.percent("cy")) for dot in dots]
    np.testing.assert_allclose(drawn, 100 * np.c_[bins.predicted, bins.observed], atol=0.01)


def test_the_profile_ranks_the_table_among_the_known_ones():
    name, plot, _ = page_of("binary").panel("This table among others").rows[0]
    sizes = known_environments("classification")["measure"]["rows"]
    place = plot.first("circle").percent("cx") / 100
    assert name.text == "number of rows"
    assert (sizes < 200).mean() - 1e-4 <= place <= (sizes <= 200).mean() + 1e-4


HOSTILE = ["</style><script>x</script>", '" onload="x', "{{ 7*7 }}", "a\0\x1b\u202e", "שלום 5"]
TEXTS = st.sampled_from(HOSTILE) | st.text(min_size=1)


@settings(max_examples=12)
@given(TEXTS)
@example("W" * 5000)
@example("]]></svg>&amp;<!--")
def test_users_text_stays_text(words):
    level = np.where(KIND == "up", f"a{words}a", "other")
    table = pd.DataFrame({f"c{words}c": np.where(X["idle"] > 1, "other", level)})
    target = pd.Series(np.where(KIND == "up", f"y{words}y", "no"), name=f"t{words}t")
    learners = ["cart", (f"l{words}l", LogisticRegression())]
    html = report_html(classifier(learners=learners).fit(table, target), notes=[f"n{words}n"])
    text = read(html).text
    if words.isprintable():
        assert all(f"{letter}{words}{letter}" in text for letter in "cytln")


def test_invisible_characters_are_spelled_out_and_words_keep_their_place():
    assert legible("a\u202eb\ud800") == "a\\u202eb\\ud800"
    assert legible("גיל המטופל > 5") == "גיל המטופל\u200e > 5"


class Quoting(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        raise ValueError("cannot read 'patient-007'")


def test_the_page_holds_no_rows():
    table = X.assign(who=[f"patient-{k:03}" for k in range(200)])
    model = classifier(learners=["neighbours", "cart", Quoting()]).fit(table, KIND)
    html = report_html(model)
    assert "patient-007" in model.explain() and "failed" in html
    assert "patient-" not in html
    assert not any(f"{cell:.6f}" in html for cell in X.to_numpy().ravel())


@pytest.mark.parametrize("kind", ["binary", "hard rule"])
def test_a_loaded_model_writes_the_same_page(kind, tmp_path):
    metalearner.save(fitted(kind), tmp_path / "saved")
    path, options = tmp_path / "new" / "page.html", {"title": "Café", "notes": ["One note."]}
    metalearner.write_report(metalearner.load(tmp_path / "saved"), path, **options)
    assert path.read_text("utf-8") == report_html(fitted(kind), **options)
    assert read(path.read_text("utf-8")).first("title").text == "Café"


def test_what_has_no_report_is_refused():
    with pytest.raises(NotFittedError):
        report_html(classifier())
    with pytest.raises(TypeError, match="last step"):
        report_html(make_pipeline(fitted("binary")))


def test_a_notebook_shows_the_report_of_a_fitted_model_only():
    model = fitted("binary")
    shown = model._repr_mimebundle_()["text/html"]
    assert shown == model._repr_html_() and next(read(shown).all()).tag == "article"
    for other in (classifier(), AdaptiveComparator(), make_pipeline(model)):
        assert "sk-top-container" in other._repr_html_()
        assert "adaptive-report" not in other._repr_html_()
    with config_context(display="text"):
        assert list(model._repr_mimebundle_()) == ["text/plain"]


def test_no_style_reaches_outside_the_report():
    style = re.sub(
        r"(?s)/\*.*?\*/", "", read(fitted("binary")._repr_html_()).first("style").parts[0]
    )
    depths = np.cumsum([(letter == "{") - (letter == "}") for letter in style.strip()])
    outside = "".join(np.array(list(style.strip()))[depths == 0])
    assert outside == ":is(.adaptive-report, #outranks-the-host) }"


@settings(max_examples=200)
@given(st.lists(st.floats(-1e6, 1e6, width=32) | st.just(np.nan), max_size=4), st.integers(-60, 60))
def test_an_axis_holds_its_values_and_labels_them_truly(values, power):
    values = np.array(values) * 10.0**power
    axis, units = Axis.around(values), {"k": "e3", "M": "e6", "B": "e9", "T": "e12", ",": ""}
    assert all(0 < axis.at(value) < 100 for value in values[np.isfinite(values)])
    assert len(axis.ticks()) >= 2
    for value, label in axis.ticks():
        assert float(label.translate(str.maketrans(units))) == pytest.approx(value, 1e-12, 0)


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (0.216, "11 times as high, or 0.196 worse (95% interval: 0.186 worse to 0.206 worse)"),
        (0.019, "5.0% lower, or 0.00100 better (95% interval: 0.0110 better to 0.00900 worse)"),
    ],
)
def test_the_price_of_a_rule_in_words(loss, expected):
    model = copy(fitted("frugal"))
    price = loss - 0.02
    table = model.simplicity_.table.assign(
        loss=loss, price=price, low=price - 0.01, high=price + 0.01
    )
    model.simplicity_ = replace(model.simplicity_, table=table, blend_loss=0.02)
    assert f"That is {expected}." in price_text(model)
