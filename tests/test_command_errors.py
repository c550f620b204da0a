"""A command that fails says why in one line, and loses nothing."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metalearner import AdaptiveRegressor, Policy
from metalearner.cli.terminal import harmless
from tests.test_cli import run
from tests.test_model_commands import COSTS, OLD, saved, succeed

FIT = "fit t.csv --target cost --drop state -l ridge"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    table = OLD.assign(gappy=OLD["age"].mask(OLD.index == 4), same=1, day="2024-01-31")
    succeed("fit", saved(table, folder / "t.csv"), *COSTS, "--out", folder / "m")
    (folder / "cut").write_bytes((folder / "m").read_bytes()[:500])
    (folder / "rules.txt").write_text("cost >= 0 @hard")
    Policy.flat().save(folder / "p.json")
    return folder


@pytest.fixture
def folder(originals, tmp_path, monkeypatch):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def fit_raises(monkeypatch):
    def arrange(error):
        def fit(*arguments, **options):
            raise error

        monkeypatch.setattr(AdaptiveRegressor, "fit", fit)

    return arrange


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit t.csv", "Missing option '--target'"),
        ("fits t.csv", "No such command"),
        ("--bogus", "No such option"),
        (f"{FIT} --out other.csv", "such as other.model"),
        (f"{FIT} --export rule.doc", ".sql"),
        (f"{FIT} --export rule.sql", "none comes from ridge"),
        (f"{FIT} --out cut", "holds no model"),
        (f"{FIT} --keep state", "another option takes out"),
        (f"{FIT} --error-costs 5", "as in ill=5"),
        (f"{FIT} --error-costs a=5", "--error-costs does not apply"),
        ("fit t.csv --target state --error-costs sick=5", "--error-costs names 'sick'"),
        ("fit t.csv --target state --error-costs ill=inf", "--error-costs needs costs"),
        (
            "fit t.csv --target state --error-costs ill=5 --min-sensitivity 0.9",
            "--min-sensitivity and --error-costs both",
        ),
        (f"{FIT} --drop cost", "is the target"),
        (f"{FIT} --drop agee", "Did you mean 'age'"),
        (f"{FIT} --weights noise", "'noise' is negative in row"),
        (f"{FIT} --weights town", "must be numeric"),
        (f"{FIT} --groups gappy", "'gappy' is empty in row 6"),
        (f"{FIT} --groups same", "--groups has a single value"),
        (f"{FIT} --time town", "dates or numbers"),
        (f"{FIT} --time same", "never changes"),
        (f"{FIT} --min-sensitivity 0.9", "--min-sensitivity does not apply to regression"),
        (f"{FIT} --min-sensitivity 90", "range"),
        (f"{FIT} --policy t.csv", "t.csv"),
        ("fit t.csv --target town --positive-class Ash", "--positive-class needs two classes"),
        ("fit t.csv --target day", "holds dates"),
        (f"{FIT} --tolerance 5", "range"),
        (f"{FIT} --scoring rsme", "--scoring rsme is not a scorer. Try"),
        ("predict t.csv m", "t.csv is not a model"),
        ("predict cut t.csv", "cut short"),
        ("predict m t.csv --out p.json", ".parquet"),
        ("predict m t.csv --coverage nan", "--coverage"),
        ("evaluate m t.csv --target age", "predicts from 'age'"),
        ("evaluate m t.csv --target price", "no column 'price'"),
        ("show m --label old", "several labels"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(command, message, folder):
    before, result = contents(folder), run(*command.split())
    *earlier, last = result.stderr.splitlines()
    assert result.exit_code > 0 and last.startswith("Error: ") and message in last
    assert all(line.startswith(("Validating", "Read ")) for line in earlier)
    assert contents(folder) == before


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("command", "source", "name"),
    [
        (f"{FIT} --out", "t.csv", "alias"),
        (f"{FIT} --export", "t.csv", "alias.csv"),
        (f"{FIT} --policy p.json --out", "p.json", "alias"),
        (f"{FIT} --rules rules.txt --export", "rules.txt", "alias.txt"),
        (f"{FIT} --out m --export", "m", "alias.txt"),
        ("predict m t.csv --out", "t.csv", "alias.csv"),
        ("predict m t.csv --out", "m", "alias"),
        (f"{FIT} --report", "t.csv", "alias.html"),
        ("show m --report", "m", "alias.html"),
        ("show m --export", "m", "alias.py"),
    ],
)
def test_no_command_overwrites_its_input(command, source, name, link, folder):
    link(source, name)
    before = contents(folder)
    for spelling in name, folder / name, f"absent/../{name}":
        result = run(*command.split(), spelling)
        assert "into the input" in result.stderr or "different files" in result.stderr
        assert result.exit_code == 1 and contents(folder) == before


def test_an_output_is_checked_before_the_fit(folder, fit_raises):
    fit_raises(AssertionError("fitted"))
    assert "cannot be written" in run(*FIT.split(), "--out", "cut/m").stderr
    assert "needs a simple rule" in run(*FIT.split(), "--export", "rule.txt").stderr


def test_a_failed_export_costs_neither_the_model_nor_the_result(folder, monkeypatch):
    def refuse(*arguments, **options):
        raise ValueError("No form fits this rule.")

    monkeypatch.setattr(AdaptiveRegressor, "export_rule", refuse)
    result = run("fit", "t.csv", *COSTS, "--out", "new", "--export", "rule.sql")
    assert result.exit_code == 1 and "Expected RMSE" in result.stdout
    assert run("show", "new").exit_code == 0


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (KeyboardInterrupt(), 130, "Stopped."),
        (MemoryError(), 1, "not enough memory"),
        (KeyError("a\nb"), 1, "Unexpected KeyError"),
        (OSError(errno.ENOSPC, "No space left", "m"), 1, "No space left: m."),
    ],
)
def test_what_was_not_foreseen_is_one_line_too(error, code, message, folder, fit_raises):
    fit_raises(error)
    before, result = contents(folder), run(*FIT.split(), "--out", "m")
    assert result.exit_code == code and message in result.stderr
    assert result.stderr.count("\n") == 1 and contents(folder) == before


def test_a_closed_pipe_ends_the_command_quietly(folder):
    reader, writer = os.pipe()
    os.close(reader)
    code = "from metalearner.cli import main; main()"
    command = [sys.executable, "-c", code, "predict", folder / "m", folder / "t.csv"]
    root = Path(__file__).parents[1]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=root, check=False)
    os.close(writer)
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 1
    assert result.stderr.startswith(b"Read 150 rows")


def test_a_tables_text_cannot_steer_the_terminal(folder):
    title = "\x1b]0;hello\x07"
    table = OLD.rename(columns={"age": f"age{title}"}).replace("Ash", f"Ash{title}")
    saved(table, folder / "t.csv", encoding="utf-8-sig")
    fitted = succeed("fit", "t.csv", *COSTS, "--out", "m")
    for result in fitted, succeed("show", "m"), run("fit", "t.csv", "--target", title):
        assert "\x1b" not in result.output and r"\x1b]0;hello\x07" in result.output
    assert f"Ash{title}" in succeed("predict", "m", "t.csv").stdout  # piped data stay as they are


@settings(derandomize=True)
@given(st.text())
def test_only_control_characters_are_respelled(text):
    assert all(
        mark in "\n\t" or not (mark < " " or "\x7f" <= mark < "\xa0") for mark in harmless(text)
    )
    assert harmless(text) == text or not text.isprintable()
