"""From a table to a saved model and back, as someone at a shell goes."""

import io
import json
import runpy
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import log_loss, recall_score, root_mean_squared_error

import metalearner
from metalearner import AdaptiveClassifier, AdaptiveRegressor, Policy
from metalearner.cli.roles import later_splits
from metalearner.saving import describe_saved
from tests.test_cli import run


def patients(n_rows, seed):
    rng = np.random.default_rng(seed)
    age, town = rng.integers(20, 80, n_rows), rng.choice(["Ash", "Elm", "=1+1"], n_rows)
    cost = (3 * age + 40 * (town == "Ash") + rng.normal(0, 8, n_rows)).round(2)
    columns = {"id": np.arange(n_rows) + 1000 * seed, "age": age, "town": town}
    columns["noise"] = rng.normal(size=n_rows).round(2)
    ill = np.where(cost + rng.normal(0, 30, n_rows) > 170, "ill", "well")
    return pd.DataFrame(columns | {"cost": cost, "state": ill})


OLD, NEW = patients(150, 0), patients(40, 1)
CUES = ["id", "age", "town", "noise"]
CLASSES = ["--target", "state", "--drop", "cost", "-l", "logistic,cart"]
COSTS = ["--target", "cost", "--drop", "state", "-l", "ridge,linear_rule"]


def succeed(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.stderr
    return result


def as_json(*arguments):
    return json.loads(succeed(*arguments, "--json").stdout, parse_constant=pytest.fail)


def printed(*arguments, **options):
    return pd.read_csv(io.StringIO(succeed("predict", *arguments).stdout), **options)


def saved(table, path, **options):
    table.to_csv(path, index=False, **options)
    return path


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    old, _ = saved(OLD, folder / "old.csv"), saved(NEW, folder / "new.csv")
    succeed("fit", old, *CLASSES, "--positive-class", "ILL", "--out", folder / "state.model")
    succeed("fit", old, *COSTS, "--strategy", "frugal", "--out", folder / "cost.model")
    return folder


def test_the_commands_predict_as_the_library_does(home):
    model = AdaptiveClassifier(learners=["logistic", "cart"], positive_class="ill")
    model.fit(OLD[CUES], OLD["state"])
    found = printed(home / "state.model", home / "new.csv", "--coverage", "95%")
    assert found["id"].tolist() == NEW["id"].tolist()
    assert found["prediction"].tolist() == model.predict(NEW).tolist()
    chances = found[["probability_ill", "probability_well"]]
    np.testing.assert_allclose(chances, model.predict_proba(NEW))
    sets = [set(model.classes_[row]) for row in model.predict_set(NEW, 0.95)]
    assert [set(cell.split(" | ")) for cell in found["prediction_set"]] == sets


def test_intervals_and_reasons_follow_how_the_table_was_made(home):
    found = printed(home / "cost.model", home / "new.csv", "--coverage", 0.9, "--reasons", 6)
    assert NEW["cost"].between(found["prediction_low"], found["prediction_high"]).mean() > 0.75
    oldest, youngest = found.loc[NEW["age"].idxmax()], found.loc[NEW["age"].idxmin()]
    assert oldest["reason_1"].startswith(f"age is {NEW['age'].max()} (+")
    assert youngest["reason_1"].startswith(f"age is {NEW['age'].min()} (-")
    assert found["reason_6"].isna().all()


def test_evaluate_agrees_with_scikit_learn(home, tmp_path):
    found = printed(home / "state.model", home / "new.csv")[3:]
    gapped = NEW.assign(state=NEW["state"].mask(NEW.index < 3)).rename(columns={"state": "Truth"})
    path = saved(gapped, tmp_path / "t.csv")
    result = as_json("evaluate", home / "state.model", path, "--target", "truth")
    loss = log_loss(found["state"], found[["probability_ill", "probability_well"]])
    assert (result["rows"], result["unlabelled"], result["notes"]) == (37, 3, [])
    assert result["score"]["value"] == pytest.approx(loss)
    recall = recall_score(found["state"], found["prediction"], pos_label="ill")
    assert result["diagnostics"]["sensitivity"]["value"] == pytest.approx(recall)
    assert "this very file" in succeed("evaluate", home / "state.model", home / "old.csv").stdout


def test_weights_and_groups_are_used_and_never_learned_from(tmp_path):
    def extended(table):
        return table.assign(w=1 + table.index % 5, ward=table.index % 12)

    old, new = extended(OLD), extended(NEW)
    roles = ["--weights", "W", "--groups", "ward", "--out", tmp_path / "m"]
    fitted = as_json("fit", saved(old, tmp_path / "old.csv"), *COSTS, *roles)
    model = AdaptiveRegressor(learners=["ridge", "linear_rule"])
    model.fit(old[CUES], old["cost"], sample_weight=old["w"], groups=old["ward"])
    assert [column["column"] for column in fitted["columns"]] == CUES
    assert fitted["expected_score"]["value"] == pytest.approx(model.expected_score_.value)
    for table, weights in (new, new["w"]), (NEW, None):
        result = as_json("evaluate", tmp_path / "m", saved(table, tmp_path / "new.csv"))
        error = root_mean_squared_error(NEW["cost"], model.predict(NEW), sample_weight=weights)
        assert result["score"]["value"] == pytest.approx(error)


def test_time_order_shows_a_drift_that_shuffled_folds_hide(tmp_path):
    days = np.random.default_rng(0).permutation(150)
    table = pd.DataFrame({"day": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")})
    path = saved(table.assign(sales=days + 0.5), tmp_path / "t.csv")
    command = ["fit", path, "--target", "sales", "-l", "cart"]
    shuffled, ordered = as_json(*command), as_json(*command, "--time", "day")
    assert ordered["expected_score"]["value"] > 2 * shuffled["expected_score"]["value"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 20)), min_size=2, max_size=60))
def test_no_fold_learns_from_its_own_time_a_later_one_or_its_own_groups(rows):
    times, groups = np.array(rows).T
    assert bool(later_splits(rankdata(times), None)) == (len(set(times)) > 1)
    for train, test in later_splits(rankdata(times), groups):
        assert times[train].max() < times[test].min()
        assert not set(groups[train]) & set(groups[test])


def test_options_reach_the_model(home, tmp_path):
    Policy.flat().save(tmp_path / "p.json")
    options = ["--min-sensitivity", "90%", "--tolerance", 0.2, "--scoring", "roc_auc", "--seed", 3]
    options += ["--policy", tmp_path / "p.json", "--no-keep-rows", "-l", "prototypes"]
    succeed("fit", home / "old.csv", *CLASSES, *options, "--out", tmp_path / "m")
    model = metalearner.load(tmp_path / "m")
    assert (model.min_sensitivity, model.tolerance, model.random_state) == (0.9, 0.2, 3)
    assert isinstance(model.policy, Policy) and model.expected_score_.metric == "roc_auc"
    assert describe_saved(tmp_path / "m").rows_kept_by == []


def test_saving_says_once_that_the_file_holds_rows(home, tmp_path, caplog):
    result = succeed("fit", home / "old.csv", *CLASSES, "-l", "prototypes", "--out", tmp_path / "m")
    assert result.stderr.count("training rows") == 1 and "--no-keep-rows" in result.stderr
    assert not caplog.records


def test_every_export_of_a_frugal_model_predicts_as_it_does(home, tmp_path):
    names = ["r.txt", "r.csv", "r.svg", "r.py", "r.SQL"]
    exports = [word for name in names for word in ("--export", tmp_path / name)]
    succeed("show", home / "cost.model", *exports, "--sql-table", "new rows")
    expected = printed(home / "cost.model", home / "new.csv")["prediction"]
    predict = runpy.run_path(str(tmp_path / "r.py"))["predict"]
    np.testing.assert_allclose(list(map(predict, NEW.to_dict("records"))), expected)
    with closing(sqlite3.connect(":memory:")) as database:
        NEW.to_sql("new rows", database)
        answers = pd.read_sql((tmp_path / "r.SQL").read_text(), database)
    np.testing.assert_allclose(answers["prediction"], expected)
    assert "age" in "".join(ElementTree.parse(tmp_path / "r.svg").getroot().itertext())
    assert "age" in (tmp_path / "r.csv").read_text()
    first = (tmp_path / "r.txt").read_text().splitlines()[0]
    assert first in succeed("show", home / "cost.model").stdout
    assert as_json("show", home / "cost.model")["importance"][0]["column"] == "age"


def test_fit_and_show_write_the_same_report(home, tmp_path):
    files = ["--out", tmp_path / "m", "--report", tmp_path / "a.html"]
    score = as_json("fit", home / "old.csv", *COSTS, *files)["expected_score"]["value"]
    succeed("show", tmp_path / "m", "--report", tmp_path / "b.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "Predicting cost" in page and f"{score:#.3g}" in page
    assert page == (tmp_path / "b.html").read_text(encoding="utf-8")


def test_a_rule_needs_only_its_own_columns_and_others_may_hold_anything(home, tmp_path):
    expected = printed(home / "cost.model", home / "new.csv")["prediction"]
    table = NEW[["town", "age"]].rename(columns=str.upper).assign(id="new", cost="1,234")
    found = printed(home / "cost.model", saved(table, tmp_path / "t.csv"))
    assert found["prediction"].tolist() == expected.tolist()
    refused = run("predict", home / "state.model", tmp_path / "t.csv")
    assert refused.exit_code == 1 and "t.csv lacks 'noise'" in refused.stderr


def test_every_row_is_kept_and_no_column_is_clobbered(home, tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "age;town;noise;prediction;code;n\n30;Ash;0,5;NA;007;1\n;;;;;\n70;=1+1;-1,5;x;008;2\n"
    )
    rows = pd.DataFrame({"id": 0, "age": [30, 70], "town": ["Ash", "=1+1"], "noise": [0.5, -1.5]})
    model, command = metalearner.load(home / "state.model"), [home / "state.model", path]
    (first, last), chances = model.predict(rows), model.predict_proba(rows)[:, 0]
    found = printed(*command, sep=";", decimal=",", keep_default_na=False, na_values=[""])
    assert found["prediction"].fillna("").tolist() == ["NA", "", "x"]
    assert found["prediction_"].fillna("").tolist() == [first, "", last]
    assert found["town"][2] == "'=1+1" and found["noise"][2] == -1.5
    np.testing.assert_allclose(found["probability_ill"][[0, 2]], chances)
    listed = as_json("predict", *command)["rows"]
    assert [(row["row"], row["prediction"]) for row in listed] == [(2, first), (3, None), (4, last)]
    for name in "p.xlsx", "p.parquet":
        assert "is prediction_." in succeed("predict", *command, "--out", tmp_path / name).stderr
    cells = list(load_workbook(tmp_path / "p.xlsx").active.iter_rows())
    assert [cell.value for cell in cells[1][:7]] == [30, "Ash", 0.5, "NA", "007", 1, first]
    assert (cells[3][1].value, cells[3][1].data_type) == ("=1+1", "s")
    stored = pd.read_parquet(tmp_path / "p.parquet")
    np.testing.assert_allclose(stored["probability_ill"][[0, 2]], chances)


def test_one_new_row_is_read_with_the_meanings_of_the_fit(tmp_path):
    days = pd.date_range("2024-01-01", periods=120)
    table = pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "zip": ["01", "1"] * 60})
    table["y"] = np.arange(120) + np.tile([500.5, 0.5], 60)
    command = ["--target", "y", "--categorical", "zip", "-l", "ridge", "--out", tmp_path / "m"]
    succeed("fit", saved(table, tmp_path / "old.csv"), *command)
    (tmp_path / "new.csv").write_text("day,zip\n01/04/2024,01\n")
    found = printed(tmp_path / "m", tmp_path / "new.csv")
    assert found["prediction"][0] == pytest.approx(91 + 500.5, abs=10)
    (tmp_path / "new.csv").write_text("day,zip\n45383,01\n")
    assert printed(tmp_path / "m", tmp_path / "new.csv")["prediction"][0] == found["prediction"][0]


def test_new_categories_and_empty_columns_are_pointed_out(home, tmp_path):
    table = NEW[:4].assign(town=["Elm", "Oak", None, "Oak"], noise=None)
    for command in "predict", "evaluate":
        assert as_json(command, home / "state.model", saved(table, tmp_path / "t.csv"))[
            "notes"
        ] == [
            "No row has a value in noise.",
            "In town: the model has not learned 'Oak' (2 rows, first in row 3).",
        ]


def test_a_hard_rule_sees_a_column_that_was_constant_at_fit(tmp_path):
    (tmp_path / "rules.txt").write_text("dose > 5 -> cost <= 0 @hard")
    old = saved(OLD.assign(dose=1), tmp_path / "old.csv")
    options = ["--rules", tmp_path / "rules.txt", "--no-keep-rows", "--out", tmp_path / "m"]
    succeed("fit", old, *COSTS, *options)
    found = printed(tmp_path / "m", saved(NEW[:2].assign(dose=[1, 9]), tmp_path / "new.csv"))
    assert found["prediction"][0] > 50 and found["prediction"][1] <= 0


def test_a_comparison_ranks_new_rows_and_scores_their_pairs(home, tmp_path):
    options = ["--task", "comparison", "-l", "ridge", "--out", tmp_path / "m"]
    succeed("fit", home / "old.csv", *COSTS[:4], *options)
    ranks = printed(tmp_path / "m", home / "new.csv")["rank"]
    concordant = (1 - ranks.corr(NEW["cost"], method="kendall")) / 2
    right = as_json("evaluate", tmp_path / "m", home / "new.csv")["pairs_right"]
    assert right == pytest.approx(concordant, abs=0.005) and right > 0.9
    assert "which of two objects" in succeed("show", tmp_path / "m").stdout


def test_several_labels_each_get_a_prediction_a_score_and_a_rule(tmp_path):
    def labelled(table, name):
        labels = {"old": 1 * (table["age"] > 50), "ill": 1 * (table["state"] == "ill")}
        return saved(table[CUES].assign(**labels), tmp_path / name)

    options = ["--target", "old", "--target", "ill", "-l", "cart", "--out", tmp_path / "m"]
    assert as_json("fit", labelled(OLD, "old.csv"), *options)["labels"] == ["old", "ill"]
    found = printed(tmp_path / "m", new := labelled(NEW, "new.csv"))
    right = {name: (found[name] == found[f"prediction_{name}"]).mean() for name in ("old", "ill")}
    assert as_json("evaluate", tmp_path / "m", new)["accuracy"] == pytest.approx(right)
    assert "Predicts the labels" in succeed("show", tmp_path / "m").stdout
    assert "age" in as_json("show", tmp_path / "m", "--label", "OLD")["rule"]["text"]


class Thrice(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.rate_ = 3
        self.feature_names_in_ = np.array(X.columns, dtype=object)
        return self

    def predict(self, X):
        return self.rate_ * X["age"].to_numpy()


def test_a_model_saved_from_python_works_and_its_own_classes_need_trust(home, tmp_path):
    model = AdaptiveRegressor(learners=["ridge"]).fit(OLD[CUES], OLD["cost"])
    metalearner.save(model, tmp_path / "m")
    found = printed(tmp_path / "m", home / "new.csv")
    np.testing.assert_allclose(found["prediction"], model.predict(NEW))
    assert "Give --target" in run("evaluate", tmp_path / "m", home / "new.csv").stderr
    assert as_json("evaluate", tmp_path / "m", home / "new.csv", "--target", "cost")["rows"] == 40
    (name,) = metalearner.save(Thrice().fit(OLD[["age"]], None), tmp_path / "own").needs_trust
    assert f"--trust {name}" in run("predict", tmp_path / "own", home / "new.csv").stderr
    found = printed(tmp_path / "own", home / "new.csv", "--trust", name)
    assert found["prediction"].tolist() == (3 * NEW["age"]).tolist()
