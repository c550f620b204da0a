"""Spreadsheets as people keep them, and one value in the spellings that a new file gives it."""

import datetime
import json
import os
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import to_excel

import metalearner
from environments import read_file, read_table
from tests.test_files import BODY, CLEAN, EUROPEAN, HEADER, TEXT, assert_values, with_column

ROWS = [["North", 1, 5], ["North", 2, 7], ["North", 4, 2], ["South", 9, 3], ["South", 3, 8]]


@pytest.fixture(scope="module")
def text_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "t.csv"

    def save(content):
        path.write_text(content, encoding="utf-8")
        return path

    return save


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", [".xlsx", ".xls"])
def test_merged_cells_hold_for_every_row_and_hidden_sheets_are_passed_over(suffix, tmp_path):
    path = tmp_path / f"t{suffix}"
    book = xlwt.Workbook() if suffix == ".xls" else xlsxwriter.Workbook(path)
    sheet, lists = map(book.add_sheet if suffix == ".xls" else book.add_worksheet, "ab")
    merged = (0, 0, 0, 2, "Shops"), (1, 0, 2, 0, "region"), (1, 1, 1, 2, "Sales")
    for top, left, bottom, right, text in *merged, (3, 0, 5, 0, "North"), (6, 0, 7, 0, "South"):
        if suffix == ".xls":
            sheet.write_merge(top, bottom, left, right, text)
        else:
            sheet.merge_range(top, left, bottom, right, text)
    for row, values in enumerate([["", "old", "new"], *ROWS], 2):
        for place in 1, 2:
            sheet.write(row, place, values[place])
            lists.write(row, place, values[place])
    if suffix == ".xls":
        lists.visibility = 1
        book.save(path)
    else:
        lists.hide()
        book.close()
    expected = pd.DataFrame(ROWS, columns=["region", "old", "new"])
    pd.testing.assert_frame_equal(read_table(path), expected)


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("region,Sales,\n,old,new", ["region", "old", "new"]),
        ("region,Men,Women\n,n,n", None),
        (",2019,2020\nregion,n,n", ["region", "2019 n", "2020 n"]),
    ],
)
def test_two_rows_of_names_make_one(head, names, text_file):
    table = read_table(text_file("\n".join([head, *(",".join(map(str, row)) for row in ROWS)])))
    assert table.to_numpy().tolist() == ROWS
    assert list(table) == (names or ["region", "Men", "Women"])  # n is their unit


@pytest.mark.parametrize(
    "content",
    [
        TEXT + "All figures are in euros,,,,,\n",
        TEXT + "\nConfidential\n",
        TEXT + "\n,,see the annex\n",
        TEXT + "\nSource:,the census,,,,\n",
        TEXT + "\nSummary\nport,n\nyes,3\nno,2\n",
        TEXT + ",,,15,,\n",
        "sep=;\n" + EUROPEAN,
    ],
)
def test_what_stands_around_the_table_is_no_data(content, text_file):
    pd.testing.assert_frame_equal(read_table(text_file(content)), CLEAN)


def test_sparse_last_rows_are_data(text_file):
    assert len(read_table(text_file(f"{HEADER}\n{BODY}\nLeeds,,,7,,\n"))) == 6
    assert len(read_table(text_file("review,y\nI like it a lot,\nnot my cup of tea,\n"))) == 2


def test_a_formula_without_a_result_is_pointed_out(tmp_path):
    path = workbook(tmp_path / "t.xlsx", [["a", "b"], [1, "=A2*2"], [2, "=A3*2"]])
    assert "(2 in all, first in B2)" in read_file(path).notes[0]


@pytest.mark.parametrize(
    ("spelled", "expected"),
    [
        (" $1,200.50 | $-   | $(30.00)|$  5.00", [1200.5, 0, -30, 5]),
        ("1.200,50 €|-   €|-30,00 €", [1200.5, 0, -30]),
        ("USD 1.50|USD 2", [1.5, 2]),
        ("8:30|1:05 PM", [pd.Timedelta("8.5h"), pd.Timedelta("785min")]),
        ("21:05|1:02:03", None),
        ("Jan 2024|Monday, January 8, 2024", [pd.Timestamp(2024, 1, 1), pd.Timestamp(2024, 1, 8)]),
        ("2024-01-31|45292", [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 1, 1)]),
        ("yes|Yes|Yes|NO|YES.", ["Yes", "Yes", "Yes", "NO", "Yes"]),
        ("New York|New York|new  york", ["New York"] * 3),
        ("M|M|m|F", ["M", "M", "M", "F"]),
        ("yes|no|no|yes|Y|n", ["yes", "no", "no", "yes", "yes", "no"]),
        ("N|S|no", None),
        ("AA|Aa|aa", None),
        ("a|A|b", None),
    ],
)
def test_formats_and_slips_give_the_value(spelled, expected, text_file):
    values = spelled.split("|")
    assert_values(read_table(text_file(with_column(values)))["x"], expected or values)


def test_codes_keep_their_case(text_file):
    assert read_table(text_file("x\nab\nAB\n"), categorical="x")["x"].tolist() == ["ab", "AB"]


@settings(derandomize=True, max_examples=20)
@given(st.datetimes(datetime.datetime(1930, 1, 1), datetime.datetime(2099, 1, 1)))
def test_day_numbers_are_dates_under_such_a_name_or_after_a_fit_on_dates(text_file, time):
    time = time.replace(microsecond=0)
    path = text_file("StartDate,paid to date,x\n" + ",".join([str(to_excel(time))] * 3))
    assert read_table(path).iloc[0].tolist() == [time, to_excel(time), to_excel(time)]
    assert read_table(path, meanings={"x": {"kind": "date"}})["x"][0] == time


def test_a_workbook_and_its_csv_read_each_others_rows(text_file, tmp_path):
    hours = datetime.timedelta(hours=1)
    rows = [["share", "at", "took"], [0.125, datetime.time(8, 5), 26 * hours]]
    paths = workbook(tmp_path / "t.xlsx", rows), text_file("share,at,took\n12.5%,8:05,26:00:00")
    for old, new in paths, paths[::-1]:
        table = read_table(new, meanings=json.loads(json.dumps(read_file(old).meanings)))
        assert table.iloc[0].tolist() == [0.125, pd.Timedelta("485min"), 26 * hours]
    with pytest.raises(ValueError, match=re.escape("in %, but '12.5'")):
        points = workbook(tmp_path / "u.xlsx", [["share", "n"], [12.5, 1]])
        read_table(points, meanings=read_file(paths[1]).meanings)


def test_the_names_of_the_fit_show_the_header(text_file):
    meanings = {name: {"kind": "number"} for name in ("450", "400")}
    table = read_table(text_file("Spectra,May\n450,400\n1,2\n3,4\n"), meanings=meanings)
    assert table.to_dict("list") == {"450": [1, 3], "400": [2, 4]}


def test_a_name_that_two_columns_bear_is_refused_if_they_differ(text_file):
    meanings = {"x": {"kind": "number"}}
    assert read_table(text_file("x,x\n1,1\n"), meanings=meanings)["x"][0] == 1
    with pytest.raises(ValueError, match="Two columns are named 'x'"):
        read_table(text_file("x,x\n1,2\n"), meanings=meanings)


def test_a_failed_write_leaves_the_old_report_or_policy(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError("The disk is full")

    X = np.arange(40.0).reshape(20, 2)
    model = metalearner.AdaptiveRegressor(learners=["ridge"]).fit(X, X[:, 0] % 7)
    (path := tmp_path / "old").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    for write in metalearner.Policy.flat().save, lambda to: metalearner.write_report(model, to):
        with pytest.raises(OSError, match="full"):
            write(path)
        assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
