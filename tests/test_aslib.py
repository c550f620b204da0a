"""The ASlib reader, on a scenario small enough to work by hand and on published ones."""

import numpy as np
import pandas as pd
import pytest

from environments import read_aslib
from metalearner.selection import NeighbourSelector, SingleBestSelector, compare_selectors

HEAD = "@relation r\n@attribute instance_id string\n@attribute repetition numeric\n"
FILES = {
    "description.txt": """\
scenario_id: tiny
performance_measures: [runtime, quality]
maximize: [false, true]
performance_type: [runtime, solution_quality]
algorithm_cutoff_time: 100
default_steps: [count, probe]
feature_steps:
  probe: {provides: [no], requires: [count]}
  count: {provides: [size]}
  extra: {provides: [depth]}
""",
    "algorithm_runs.arff": HEAD
    + """\
@attribute algorithm string
@attribute runtime numeric
@attribute quality numeric
@attribute runstatus {ok, timeout, crash}
@data
007,1,fast,10,0.5,ok
007,2,fast,98,0.7,ok
007,1,slow,3,?,crash
'é, b',1,fast,100,0.1,timeout
'é, b',1,slow,50,0.9,ok
NA,1,fast,20,0.2,ok
""",
    "feature_values.arff": HEAD
    + "@attribute size numeric\n@attribute no numeric\n@attribute depth numeric\n@data\n"
    + "NA,1,3,NaN,0\n007,1,1,4,0\n007,2,1,6,0\n'é, b',1,2,?,0\n",
    "feature_costs.arff": HEAD
    + "@attribute count numeric\n@attribute probe numeric\n@attribute extra numeric\n@data\n"
    + "007,1,1,4,9\n'é, b',1,2,?,9\nNA,1,3,7,9\n",
    "feature_runstatus.arff": HEAD
    + "@attribute count {ok,presolved}\n@attribute probe {ok}\n@attribute extra {ok}\n@data\n"
    + "007,1,ok,ok,ok\n'é, b',1,ok,ok,ok\nNA,1,presolved,ok,ok\n",
    "cv.arff": HEAD + "@attribute fold numeric\n@data\nNA,2,9\nNA,1,3\n007,1,1\n'é, b',1,2\n",
}
PAR10 = [[54, 1000], [1000, 50], [20, np.nan]]


def write(folder, change=lambda text: text, encoding="utf-8"):
    for name, text in FILES.items():
        (folder / name).write_bytes(change(text).encode(encoding))
    return folder


def same(table, expected):
    np.testing.assert_allclose(table.to_numpy(), expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("@attribute ", "@ATTRIBUTE ").replace("@data", "\n% note\n@DATA"),
        lambda text: text.replace("@attribute ", "@attribute\t").replace(" numeric", "\tREAL"),
        lambda text: text.replace(",1,", ", 1, ").replace("'", '"').replace("\n", " \n\n"),
        lambda text: text.replace("false", "False").replace("true", "yes").rstrip(),
    ],
)
def test_a_scenario_however_it_was_saved(tmp_path, change):
    scenario = read_aslib(write(tmp_path, change))
    assert (scenario.name, scenario.measure, scenario.cutoff) == ("tiny", "runtime", 100)
    assert scenario.folds.to_dict() == {"007": 1, "é, b": 2, "NA": 3}
    assert scenario.features.columns.tolist() == ["size", "no"]
    assert scenario.losses.columns.tolist() == ["fast", "slow"]
    same(scenario.features, [[1, 5], [2, np.nan], [3, np.nan]])
    same(scenario.losses, PAR10)


def test_features_cost_their_steps_and_can_time_a_run_out_or_solve_it(tmp_path):
    scenario = read_aslib(write(tmp_path))
    same(scenario.charged(["size"]), [[55, 1000], [1000, 52], [3, np.nan]])
    same(scenario.charged(["no"]), [[(15 + 1000) / 2, 1000], [1000, 52], [3, np.nan]])


def test_a_measure_to_maximise_is_negated_and_pays_for_no_features(tmp_path):
    scenario = read_aslib(write(tmp_path), measure="quality", steps=["extra"])
    assert scenario.features.columns.tolist() == ["depth"]
    same(scenario.charged(["depth"]), [[-0.6, np.nan], [-0.1, -0.9], [-0.2, np.nan]])


def test_only_selectors_that_read_features_pay_for_them(tmp_path):
    scenario = read_aslib(write(tmp_path), steps=["extra"])  # a constant, which costs 9 s
    selectors = {"static": SingleBestSelector(), "reading": NeighbourSelector()}
    frame = compare_selectors(selectors, scenario).frame.set_index(["selector", "task"])
    assert frame.loc["static", "loss"].tolist() == [1000, 1000, 20]
    assert frame.loc["reading", "loss"].tolist() == [1000, 1000, 29]
    assert frame.loc["reading", "regret"].tolist() == [946, 950, 9]


def test_optional_files_may_be_absent(tmp_path):
    write(tmp_path)
    for name in ("cv", "feature_costs", "feature_runstatus"):
        (tmp_path / f"{name}.arff").unlink()
    scenario = read_aslib(tmp_path)
    assert scenario.folds is None
    same(scenario.charged(["no"]), PAR10)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("scenario_id: tiny", "a: [", "description.txt is not YAML"),
        ("maximize:", "maximise:", "does not give maximize"),
        ("[false, true]", "[false]", "one maximize for each"),
        ("time: 100", "time: '?'", "positive algorithm_cutoff_time"),
        ("requires: [count]", "requires: [cont]", "Did you mean 'count'"),
        ("{provides: [size]}", "{}", "must say what it provides"),
        ("@attribute size", "@attribute rows", "feature_values.arff called 'size'"),
        ("fast,10,0.5,ok", "fast,10,ok", "algorithm_runs.arff is not valid ARFF.*line 9"),
        ("fast,10,", "fast,ten,", "algorithm_runs.arff is not valid ARFF.*line 9"),
        ("fast,10,", "fast,-10,", "negative"),
        ("007,2,fast", "007,1,fast", "fast on 007 twice"),
        ("NA,1,3,NaN,0\n", "", "feature_values.arff has no row for the instance NA"),
        ("NA,2,9", "NA,1,9", "cv.arff lists NA twice"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        read_aslib(write(tmp_path, lambda text: text.replace(old, new)))


def test_a_wrong_folder_or_encoding_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"has no description\.txt"):
        read_aslib(tmp_path)
    with pytest.raises(ValueError, match="not UTF-8"):
        read_aslib(write(tmp_path, encoding="cp1252"))


@pytest.mark.parametrize("name", ["OPENML-WEKA-2017", "BNSL-2016", "MAXSAT12-PMS"])
def test_published_scenarios_give_their_baselines(shared, name):
    known = pd.read_csv(shared / "reference/oracles/aslib_baselines.csv", index_col=0).loc[name]
    scenario = read_aslib(shared / "data/aslib" / name)
    assert scenario.features.shape == (known["instances"], known["features"])
    assert scenario.features.isna().sum(axis=None) == known["missing_feature_cells"]
    found = compare_selectors(SingleBestSelector(), scenario)
    assert set(found.frame["chosen"]) == {known["sbs_name"]}
    assert found.frame["fold"].nunique() == known["folds"]
    loss, regret = found.summary().iloc[0][["loss", "regret"]]
    assert np.abs([loss, loss - regret]) == pytest.approx([known["sbs_cv"], known["vbs"]], abs=1e-6)
