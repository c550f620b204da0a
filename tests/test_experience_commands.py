import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from metalearner import Experience, Policy, recommend
from metalearner.cli import main
from metalearner.tuning import search

PENGUINS = Path(__file__).parent.parent / "examples" / "penguins.csv"
RECORD = "--task regression -l ridge,tallying,cart --sizes 20 --jobs 1"
TUNE = "--trials 8 --jobs 1"


def run(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    result = CliRunner().invoke(
        main, ["experience", str(folder), *f"--generated 4 {RECORD}".split()]
    )
    assert "Made 12 runs, and reused 0." in result.stdout
    return folder


@pytest.fixture(autouse=True)
def here(recorded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ADAPTIVE_TOOLBOX_CACHE", str(tmp_path / "cache"))
    shutil.copytree(recorded, "kept")
    Path("tables").mkdir()
    shutil.copy(PENGUINS, "tables/p.csv")


def test_experience_adds_tables_then_summarises_and_writes_them():
    result = run(f"experience kept tables --generated 4 --target body_mass_g {RECORD}")
    assert result.stdout.count("p.csv: Left out 2 of 344 rows") == 1
    assert "Made 3 runs, and reused 12." in result.stdout
    result = run("experience kept --out runs.csv --meta-features")
    assert result.stdout.splitlines()[2].split()[:8] == "regression 5 3 5 3 15 0 0".split()  # noqa: SIM905
    written, frame = pd.read_csv("runs.csv"), Experience("kept").to_frame()
    assert written["loss"].tolist() == pytest.approx(frame["loss"].tolist())
    assert set(written["rows"]) == {20} and "p:body_mass_g" in set(written["environment"])


def test_a_stopped_search_resumes_by_default_and_its_policy_can_be_used(monkeypatch):
    judged, judge, limit = [], search.replay_all, 99

    def counted(*given):
        if len(judged) == limit:
            raise KeyboardInterrupt
        judged.append(1)
        return judge(*given)

    monkeypatch.setattr(search, "replay_all", counted)
    result, whole = run(f"tune kept --out whole.json {TUNE}"), len(judged)
    judged[:], limit = [], 3
    assert run(f"tune kept --out policy.json {TUNE}").exit_code == 130
    assert not Path("policy.json").exists()
    limit = 99
    assert run(f"tune kept --out policy.json {TUNE}").stdout == result.stdout
    assert len(judged) == whole and Policy.load("policy.json") == Policy.load("whole.json")
    rows = [line.split() for line in result.stdout.splitlines()]
    for point in Policy.load("policy.json").origin["regression"]["front"]:
        assert [f"{point['time']:.3f}", f"{point['loss']:.3f}"] in rows
    assert {"instant", "default", "thorough"} <= {row[0] for row in rows if row}
    used = run("recommend tables/p.csv --target body_mass_g --policy policy.json --json")
    expected = [one for one in json.loads(used.stdout)["learners"] if one["regret"] is not None]
    assert {one["learner"] for one in expected} == {"ridge", "tallying", "cart"}


def test_recommend_prints_what_the_function_returns():
    table = pd.read_csv(PENGUINS)
    ranking = recommend(table.drop(columns="species"), table["species"])
    printed = run("recommend tables/p.csv --target Species --json").stdout
    found = json.loads(printed, parse_constant=pytest.fail)
    assert [one["learner"] for one in found["learners"]] == ranking.index.tolist()
    assert found["learners"][0]["regret"] == pytest.approx(ranking["regret"].iloc[0])
    assert (found["task"], found["target"]) == ("classification", "species")
    text = run("recommend tables/p.csv --target species").stdout
    places = [text.index(f"\n{name} ") for name in ranking.index]
    assert places == sorted(places) and all(why in text for why in ranking["reasons"])
    for ours, known in zip(found["similar"], ranking.attrs["similar"], strict=True):
        assert ours["environment"] == known["environment"] and f"\n{ours['environment']} " in text


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("experience absent", "holds no experience"),
        ("experience tables/p.csv --generated 1", "is a file"),
        ("experience tables tables --target sex", "holds other files"),
        ("experience kept absent.csv", "no file or folder"),
        ("experience kept tables", "--target"),
        ("experience kept tables --target specie", "Did you mean 'species'"),
        ("experience kept tables --target sex --task regression", "cannot be recorded"),
        ("experience kept tables --target sex --sizes 900", "No training size fits"),
        ("experience kept tables tables/p.csv --target sex", "Two sources"),
        ("experience kept tables/p.csv --target sex --out tables/p.csv", "into the input"),
        ("experience kept tables --target sex --out tables/runs.csv", "into the input"),
        ("experience kept --generated 1 --target sex", "need a file"),
        ("experience kept --task regression", "--task needs something to record"),
        ("tune absent --out p.json", "holds no experience"),
        ("tune kept --out kept/experience.json", "into the input"),
        ("tune kept --out p.json --store kept/runs.sqlite", "into the input"),
        ("tune kept --out p.json --store tables/p.csv", "not a journal"),
        ("tune kept --out tables/p.csv", "must end in .json"),
        ("tune kept --out p.json --task comparison", "no runs of comparison"),
        ("recommend tables/p.csv --target mass", "no column 'mass'"),
        ("recommend tables/p.csv --target sex --task regression", "must be numeric"),
        ("recommend tables/p.csv --target sex -l rigde", "Did you mean 'ridge'"),
        ("recommend tables/p.csv --target sex --policy kept/experience.json", "not a policy"),
    ],
)
def test_a_slip_gets_one_line_and_changes_nothing(command, message):
    def files():
        return {
            path: path.read_bytes() for name in ("kept", "tables") for path in Path(name).iterdir()
        }

    before, result = files(), run(command)
    assert result.exit_code == 1 and result.stderr.count("\n") == 1 and message in result.stderr
    assert files() == before


def test_help_imports_nothing_heavy():
    script = """
import sys
from metalearner.cli import main
for command in ("experience", "tune", "recommend"):
    main([command, "--help"], standalone_mode=False)
sys.exit(len({"numpy", "pandas", "sklearn", "optuna", "joblib"} & set(sys.modules)))
"""
    root = PENGUINS.parent.parent
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=root
    )
    assert result.returncode == 0 and result.stdout.count("Usage:") == 3


@pytest.mark.filterwarnings("always:five-four")
def test_a_replication_uses_its_store_or_says_that_it_does_not(monkeypatch):
    from metalearner.studies.replications import smith_minda

    first = run("replicate smith-minda --repeats 2 --store done")
    monkeypatch.delattr(smith_minda, "clone")  # nothing can be fitted any more
    assert run("replicate smith-minda --repeats 2 --store done").stdout == first.stdout != ""
    assert run("replicate five-four").stderr == ""
    for option in ("--jobs 2", "--store unused"):
        assert "Warning: five-four is one short" in run(f"replicate five-four {option}").stderr
