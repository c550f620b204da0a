import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import toolbox
from metalearner.cli import main
from tests.tables import mixed_table

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def table():
    X, quantity, labels = mixed_table()
    return X.assign(visits=(10 * quantity).round().astype(int), ill=(labels == "yes").astype(int))


def fit(table, folder, *options):
    table.to_csv(folder / "t.csv", index=False)
    return run("fit", folder / "t.csv", "--effort", "instant", *options)


def test_fit_reports_what_it_read_and_how_it_did():
    result = run("fit", PENGUINS, "--target", "species")
    assert result.exit_code == 0
    for part in "344 rows and 8 columns", "Task: classification", "weight", "Expected log loss":
        assert part in result.stdout
    entropy = -sum(n / 344 * np.log(n / 344) for n in (152, 124, 68))
    assert f"Baseline that ignores the columns: {entropy:.2f}" in result.stdout
    assert result.stderr.startswith("Validating ") and result.stderr.count("\n") == 1
    assert len(result.stdout.splitlines()) < 45 and "rule_." not in result.stdout


def test_a_whole_number_target_is_guessed_aloud_and_can_be_overridden(table, tmp_path):
    assert (
        "Task: regression of visits, because" in fit(table, tmp_path, "--target", "visits").stdout
    )
    assert "Task: classification of ill, because" in fit(table, tmp_path, "--target", "ILL").stdout
    assert "RMSE" in fit(table, tmp_path, "--target", "ill", "--task", "regression").stdout


def test_rows_without_a_target_are_counted_and_labels_keep_their_spelling(table, tmp_path):
    table["ill"] = [np.nan, np.nan, np.inf, *table["ill"][3:]]
    result = fit(table, tmp_path, "--target", "ill", "--positive-class", "0")
    assert "Left out 3 rows" in result.stdout and "positive class is 0," in result.stdout


def test_one_word_in_a_numeric_target_is_named(table, tmp_path):
    table["visits"] = ["pending", *table["visits"][1:]]
    assert "but 'pending' in row 2" in fit(table, tmp_path, "--target", "visits").stderr


def test_a_target_named_as_categorical_holds_classes(table, tmp_path):
    table["ill"] = ["3+", *table["ill"][1:]]
    result = fit(table, tmp_path, "--target", "ill", "--categorical", "ILL")
    assert result.exit_code == 0 and "Task: classification" in result.stdout


def test_labels_sort_and_match_as_a_reader_expects(table, tmp_path):
    table["size"], table["flag"] = 2 + 8 * table["ill"], np.where(table["ill"], "true", "false")
    assert "class is 10," in fit(table, tmp_path, "--target", "size").stdout
    chosen = fit(table, tmp_path, "--target", "flag", "--positive-class", "false")
    assert "class is False," in chosen.stdout


def test_a_categorical_column_keeps_its_leading_zeros(table, tmp_path):
    table["zip"] = np.where(table["ill"], "01", "1")
    result = fit(table, tmp_path, "--target", "ill", "--categorical", "zip", "--keep", "zip")
    assert "category: town, zip" in result.stdout


def test_tsv_and_parquet_give_the_csvs_result(table, tmp_path):
    table.to_csv(tmp_path / "t.tsv", sep="\t", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    expected = fit(table, tmp_path, "--target", "ill").stdout.splitlines()[-3:]
    for name in "t.tsv", "t.parquet":
        result = run("fit", tmp_path / name, "--effort", "instant", "--target", "ill")
        assert result.stdout.splitlines()[-3:] == expected


def test_a_spreadsheets_export_gives_the_clean_result_and_says_what_it_skipped(table, tmp_path):
    expected = fit(table, tmp_path, "--target", "ill").stdout.splitlines()[-3:]
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as book:
        table[:9].to_excel(book, sheet_name="trial", index=False)
        table.to_excel(book, sheet_name="all", index=False, startrow=2)
        book.sheets["all"]["A1"] = "Visits"
    command = ["fit", tmp_path / "t.xlsx", "--effort", "instant", "--target", "Ill"]
    assert "--sheet" in run(*command).stderr
    printed = run(*command, "--sheet", "all").stdout
    assert "Skipped row 1: above the header." in printed and printed.splitlines()[-3:] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,colour\n1,red\n2,blue\n", "Did you mean 'colour'"),
        (b"a,color\n1,red\n2,red\n", "only one class"),
        (b"a,color\n1,\n2,\n", "no values"),
        (b"a,color\n1,red,7\n2,blue,8\n", "same length"),
        (b'a,color\n"1,234",red\n', "--decimal"),
        (b"a,color\n", "no rows"),
        (b"", "is empty"),
    ],
)
def test_an_error_is_one_line(content, message, tmp_path):
    (tmp_path / "t.csv").write_bytes(content)
    result = run("fit", tmp_path / "t.csv", "--target", "color")
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]


def test_learners_lists_the_registry():
    names = [line.split()[0] for line in run("learners").stdout.splitlines()[1:]]
    assert names == toolbox.learners().index.tolist()
    assert "Did you mean 'trees'" in run("learners", "--family", "tree").stderr


def test_help_does_not_load_scikit_learn():
    code = "import sys, metalearner.cli; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
