"""What `fit` leaves out unasked, and options that must change the answer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metalearner.cli.leaks import leaks
from tests.test_cli import run
from tests.test_model_commands import CLASSES, NEW, OLD, as_json, printed, saved, succeed


def test_a_row_number_and_a_recoded_target_are_left_out_unless_kept(tmp_path):
    table = OLD.sort_values("state").drop(columns="id")
    table = table.assign(line=range(1, 151), code=(table["state"] == "ill") * 7)
    command = ["fit", saved(table, tmp_path / "t.csv"), *CLASSES[:4], "-l", "logistic"]
    found = as_json(*command)
    assert [column["column"] for column in found["columns"]] == ["age", "town", "noise"]
    assert "Left out code, which is state in another form. --keep 'code' uses it." in found["notes"]
    kept = as_json(*command, "--keep", "CODE", "--time", "age")
    assert [column["column"] for column in kept["columns"]][-2:] == ["noise", "code"]


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.integers(0, 999), st.integers(20, 200))
def test_only_copies_and_counters_are_leaks(seed, n_rows):
    rng = np.random.default_rng(seed)
    y = rng.lognormal(8, 1, n_rows)
    y[0] *= 1e4
    honest = {"year": np.arange(n_rows) + 1950, "cause": y * rng.lognormal(0, 0.2, n_rows)}
    honest |= {"number": rng.integers(0, 9, n_rows), "rank": rng.permutation(n_rows) + 1}
    leaky = {"in thousands": y / -1000, "log": np.log(y).round(3), "n": np.arange(n_rows)}
    leaky["Case No."] = rng.permutation(5 * n_rows)[:n_rows]
    leaky["user_id"] = [np.nan, *(rng.permutation(n_rows - 1) + 100)]
    found = leaks(pd.DataFrame(honest | leaky), pd.DataFrame({"y": y}), of_classes=False)
    assert list(found) == list(leaky)


@pytest.fixture(scope="module")
def costly(tmp_path_factory):
    folder = tmp_path_factory.mktemp("costly")
    table = OLD.assign(state=OLD["state"].mask(OLD.index % 9 == 0, OLD["state"].str.upper() + " "))
    options = ["--error-costs", "ILL=4", "--out", folder / "m"]
    succeed("fit", saved(table, folder / "t.csv"), *CLASSES, *options)
    return folder / "m"


def test_error_costs_move_the_threshold_and_stray_case_makes_no_class(costly, tmp_path):
    found = printed(costly, saved(NEW, tmp_path / "new.csv"))
    assert list(found)[-3:] == ["prediction", "probability_ill", "probability_well"]
    assert found["probability_ill"].between(0.2, 0.5).any()
    assert ((found["prediction"] == "ill") == (found["probability_ill"] > 1 / (1 + 4))).all()


def test_another_letter_case_scores_as_the_clean_file(costly, tmp_path):
    loud = NEW.assign(town=NEW["town"].str.upper(), state=NEW["state"].str.title())
    clean, other = (as_json("evaluate", costly, saved(t, tmp_path / "t.csv")) for t in (NEW, loud))
    assert other["score"] == clean["score"]


def test_another_unit_is_pointed_out(costly, tmp_path):
    path = saved(NEW[:2].assign(age=[50, 600]), tmp_path / "t.csv")
    (note,) = as_json("predict", costly, path)["notes"]
    assert note.startswith("In age: 600 is far from the values at fit (1 row, first in row 3)")


def test_the_shell_is_not_told_pythons_arguments(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\n01/02/2024,1\n")
    assert run("fit", path, "--target", "y").stderr.endswith("--day-first or --no-day-first.\n")


def test_a_renamed_column_is_suggested(costly, tmp_path):
    path = saved(NEW.rename(columns={"town": "towns"}), tmp_path / "t.csv")
    assert "If 'towns' is 'town', rename it." in run("predict", costly, path).stderr


def test_times_of_day_are_a_quantity_to_learn_from_and_no_target(tmp_path):
    at = [f"{age // 4}:{age % 4 * 15:02}" for age in OLD["age"]]
    path = saved(OLD[["town", "cost"]].assign(at=at), tmp_path / "t.csv")
    succeed("fit", path, "--target", "cost", "-l", "ridge", "--out", tmp_path / "m")
    (new := tmp_path / "new.csv").write_text("town,at\nElm,6:10 PM\n")
    found = printed(tmp_path / "m", new, "--reasons", 1).iloc[0]
    assert found["prediction"] == pytest.approx(3 * 4 * (18 + 1 / 6), abs=5)
    assert found["reason_1"].startswith("at is 18:10:00")
    assert "dates or times" in run("fit", path, "--target", "at").stderr
