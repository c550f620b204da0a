import shutil
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import environments
from environments import linear_environment
from metalearner.studies.compression import compression_curves
from metalearner.studies.curves import Curves, learning_curves
from metalearner.studies.design import Cell
from metalearner.studies.partitions import orders
from metalearner.studies.replications import REPLICATIONS, brighton, replicate
from tests.test_cli import PENGUINS, run
from toolbox.trees.description_length import compression_rate
from toolbox.trees.pair_trees import C45Comparator


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ADAPTIVE_TOOLBOX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    for seed, name in enumerate(["=first", "second"]):
        made = linear_environment(16, 3, binary=False, random_state=seed)
        made.cues.assign(criterion=made.criterion).to_csv(
            tmp_path / f"data/{name}.csv", index=False
        )
    return tmp_path / "data"


QUICK = ["-l", "take_the_best,minimalist", "--sizes", "4,0.5", "--repeats", "6"]


def test_study_prints_and_writes_what_python_gives(folder, tmp_path, cache):
    out, plot = tmp_path / "new" / "out.csv", tmp_path / "plot.png"
    result = run("study", "curves", folder, *QUICK, "--seed", "3", "--out", out, "--plot", plot)
    learners, found = ["take_the_best", "minimalist"], environments.load_folder(folder)
    expected = learning_curves(found, learners, sizes=[4, 8], repeats=6, random_state=3)
    written = pd.read_csv(out)
    assert written["score"].tolist() == pytest.approx(expected.frame["score"].tolist())
    assert written["environment"].unique().tolist() == ["'=first", "second"]
    assert all(f"{score:.3f}" in result.stdout for score in expected.summary()["score"])
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert list((cache / "unfinished").iterdir()) == []


def test_a_saved_index_is_named_and_changes_no_result(folder, tmp_path):
    pd.read_csv(folder / "second.csv").sort_values("criterion").to_csv(
        tmp_path / "second.csv", index=False
    )
    plain = run("study", "curves", tmp_path / "second.csv", "--binary", *QUICK).stdout
    pd.read_csv(tmp_path / "second.csv").to_csv(tmp_path / "second.csv")
    numbered = run("study", "curves", tmp_path / "second.csv", "--binary", *QUICK).stdout
    assert plain != numbered and plain == numbered.replace("  not used (an id): Unnamed: 0\n", "")


def test_text_is_not_written_under_the_name_of_another_format(folder, tmp_path):
    result = run("study", "curves", folder, *QUICK, "--out", tmp_path / "out.doc")
    assert ".xlsx or .parquet" in result.stderr and not (tmp_path / "out.doc").exists()


@pytest.mark.parametrize(
    ("kind", "words"), [("ranks", "in 2 environments, with 95%"), ("bias-variance", "error rate")]
)
def test_the_other_kinds_of_study(kind, words, folder):
    assert words in run("study", kind, folder, *QUICK).stdout


def test_a_named_target_is_predicted_and_the_columns_are_shown(folder):
    options = ["-l", "tallying", "--sizes", "10", "--repeats", "2"]
    printed = run("study", "curves", PENGUINS, "--target", "Species", *options).stdout
    assert "Task: classification" in printed and "category: island" in printed
    printed = run("study", "curves", folder / "second.csv", "--target", "cue_1", *options).stdout
    assert "Task: regression" in printed and "Mean r2" in printed


def test_without_matplotlib_the_table_is_printed_and_the_work_kept(folder, tmp_path, monkeypatch):
    command = ["study", "ranks", folder, *QUICK, "--plot", tmp_path / "ranks.svg"]
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "matplotlib.figure", None)
        failed = run(*command)
    assert "take_the_best" in failed.stdout and "adaptive-toolbox[plots]" in failed.stderr
    monkeypatch.delattr(Cell, "measure")
    assert run(*command).stdout == failed.stdout and (tmp_path / "ranks.svg").exists()


def test_no_output_goes_over_an_input(folder, tmp_path):
    file, link = folder / "second.csv", tmp_path / "link.csv"
    link.hardlink_to(file)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for arguments in (
        ["study", "curves", file, "--out", folder / ".." / "data" / "second.csv"],
        ["study", "curves", file, "--store", file],
        ["study", "curves", folder, "--out", link],
        ["study", "curves", folder, "--out", folder / "third.csv"],
        ["replicate", "czerlinski", "--data", folder, "--out", folder],
    ):
        assert "would write into the input" in run(*arguments).stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["study", "curves", "irs"], "Did you mean 'iris'"),
        (["study", "curves", "gone.csv"], "no file or folder gone.csv"),
        (["study", "curves", "iris", "--target", "x"], "Give a file"),
        (["study", "curves", "iris", "--plot", "x.doc"], "must end in"),
        (["study", "curves", "iris", "--sizes", "ten"], "'ten' is not a valid"),
        (["study", "curves", PENGUINS], "no criterion column"),
        (["study", "bias-variance", "iris", "--scoring", "f1"], "takes no --scoring"),
        (["replicate", "cities"], "--download"),
    ],
)
def test_an_error_is_one_line(arguments, message):
    result = run(*arguments)
    assert result.exit_code and message in result.stderr.splitlines()[-1]


def test_the_catalogue_and_the_replications_are_listed():
    names = [line.split()[0] for line in run("environments").stdout.splitlines()[1:]]
    assert names == environments.catalogue().index.tolist()
    assert all(f"{name}: " in run("replicate", "--help").stdout for name in REPLICATIONS)


def test_czerlinskis_four_test_means_are_the_archives(shared):
    archive = pd.read_csv(shared / "reference/oracles/czerlinski_archived_results.csv")
    result = replicate("czerlinski", data=shared / "data/environments", repeats=150)
    means = result.tables["means"].frame
    expected = 100 * archive[["cv_min", "cv_ttb", "cv_unit", "cv_reg"]].mean().to_numpy()
    assert means["test"].tolist() == pytest.approx(expected, abs=1)
    assert means["test, published"].tolist() == pytest.approx(expected, abs=0.005)
    assert [claim.holds for claim in result.claims] == [True, True, True, True, False]


def test_the_cities_hold_and_altered_ones_do_not(shared, folder):
    shutil.copy(shared / "data/environments/german_cities.csv", folder)
    assert all(claim.holds for claim in replicate("cities", data=folder, repeats=300).claims)
    corrected = shared / "data/environments/german_cities_corrected.csv"
    shutil.copy(corrected, folder / "german_cities.csv")
    printed = run("replicate", "cities", "--data", folder, "--repeats", "2").stdout
    assert "DOES NOT HOLD: The nine validities" in printed


def test_other_environments_are_not_passed_off_as_czerlinskis(tmp_path):
    options = ["--repeats", "2", "--out", tmp_path / "out", "--plot", tmp_path / "means.svg"]
    printed = " ".join(run("replicate", "czerlinski", *options).stdout.split())
    assert "Undecided: The four test means" in printed and "2 more need --download" in printed
    assert len(pd.read_csv(tmp_path / "out" / "czerlinski-environments.csv")) == 14
    assert "published" in (tmp_path / "means.svg").read_text()


def test_too_little_evidence_refutes_nothing(folder):
    assert {claim.holds for claim in replicate("czerlinski", data=folder, repeats=2).claims} == {
        None
    }
    assert replicate("less-is-more", data=folder, repeats=5).claims[1].holds is None


def test_less_is_more_just_where_the_closed_form_says(folder):
    result = replicate("less-is-more", data=folder, repeats=50)
    assert result.tables["constant"].frame["less is more"].tolist() == ["yes"] * 3 + ["no"] * 2
    assert result.claims[0].holds and len(result.plot().axes) == 2


def test_a_word_among_a_replications_numbers_is_refused(folder):
    (folder / "second.csv").write_text("criterion,x\n1,3\n2,4 kg\n3,5\n4,1\n")
    assert "but '4 kg' in row 3" in run("replicate", "czerlinski", "--data", folder).stderr


def test_a_respelled_category_is_pointed_out(tmp_path):
    rows = [f"{n},{side}" for n, side in enumerate(["north", "south"] * 4 + ["North"])]
    (tmp_path / "t.csv").write_text("\n".join(["criterion,side", *rows]))
    assert "'North' read as 'north'" in run("study", "ranks", tmp_path / "t.csv", *QUICK).stdout


def test_compression_is_that_of_the_training_samples(folder):
    (one,) = environments.load_folder(folder, ["second"], binary=True).values()
    frame = compression_curves(one, sizes=12, repeats=3).frame
    samples = [order[:12] for order, _ in orders(len(one), range(3), 0)]
    parts = [(one.cues.iloc[rows], one.criterion.iloc[rows]) for rows in samples]
    expected = [compression_rate(C45Comparator().fit(*part), *part) for part in parts]
    assert frame["score"][frame["learner"] == "c45"].tolist() == pytest.approx(expected)
    printed = run("study", "compression", "iris", "--sizes", "100", "--repeats", "2").stdout
    assert all(float(line.split()[1]) < 0.5 for line in printed.splitlines()[-2:])
    refused = run("study", "compression", folder, "-l", "tallying", "--repeats", "2")
    assert "cannot be coded as a tree" in refused.stderr


def test_brightons_figures_are_drawn_and_its_table_is_the_curves(folder, tmp_path):
    (folder / "=first.csv").unlink()
    options = ["--repeats", "4", "--out", tmp_path, "--plot", tmp_path / "b.svg"]
    printed = run("replicate", "brighton", "--data", folder, *options).stdout
    found = environments.load_folder(folder, binary=True)
    curves = learning_curves(found, "take_the_best", sizes=[4, 6, 7, 9, 10, 12], repeats=4)
    row = pd.read_csv(tmp_path / "brighton-accuracy.csv").iloc[0]
    assert row["TTB"] == pytest.approx(100 * curves.frame["score"].mean())
    assert "Undecided: A meta-learner" in printed  # one environment gives no interval
    assert "adaptive" in (tmp_path / "b.svg").read_text()
    assert "compression rate" in (tmp_path / "b-compression.svg").read_text()


@pytest.mark.parametrize("lead", [0.05, -0.05])
def test_brightons_claims_follow_the_scores(lead):
    levels = {"environment": ["a", "b"], "learner": list(brighton.MODELS), "size": [4, 8]}
    index = pd.MultiIndex.from_product([*levels.values(), range(9)], names=[*levels, "repeat"])
    frame = index.to_frame(index=False)
    noise = np.random.default_rng(0).normal(0, 0.001, len(frame))
    frame["score"] = 0.7 + lead * (frame["learner"] == "TTB") + noise
    six = Curves(frame, "comparison", "accuracy", False)
    clearly, sometimes = brighton._leads(brighton._standing(six))
    assert (clearly.holds, sometimes.holds) == ((True, None) if lead > 0 else (False, False))
    assert brighton._alike(six).holds
    rates = replace(six, frame=frame.assign(score=-lead * frame["score"]))
    assert brighton._agreement(six, rates).holds == (lead > 0)
