import datetime
import gzip
import json
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from environments import read_file, read_table, write_table
from environments.files import cells, writing

NAN = np.nan
CLEAN = pd.DataFrame(
    {
        "town": ["Århus", "Köln", "Lee, Essex", "Nîmes", "York"],
        "since": pd.to_datetime(
            ["2024-01-31", "2024-02-01", "2023-12-05", "2024-03-14", "2024-04-02"]
        ).as_unit("us"),
        "income": [12000.5, 2300.25, -1500.75, NAN, 980.0],
        "shops": [3, 4, 5, 1, 2],
        "code": ["007", "012", "120", "007", "300"],
        "port": [True, False, True, False, True],
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)
EUROPEAN = CLEAN.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def save(content, name="t.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


def with_column(values, separator=","):
    frame = pd.DataFrame({"row": [f"r{n}" for n in range(len(values))], "x": values})
    return frame.to_csv(index=False, sep=separator)


def assert_values(series, expected):
    assert [None if pd.isna(value) else value for value in series] == expected


FORMS = {
    "clean": TEXT,
    "utf-16": TEXT.encode("utf-16"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "cp1252": TEXT.encode("cp1252"),
    "old line ends": TEXT.replace("\n", "\r"),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "european": EUROPEAN.replace("12000,5", "12.000,5").encode("cp1252"),
    "american": CLEAN.to_csv(index=False, date_format="%m/%d/%y").replace("12000.5", '"12,000.5"'),
    "spaces": TEXT.replace("Köln,", " Ko\u0308ln\u00a0, ").replace("shops", "shops "),
    "title": "Towns,,,,,\n,,,,,\n" + TEXT,
    "european title": "Towns;;;;;\n;;;;;\n" + EUROPEAN,
    "groups above names": "Who,,Money,Trade,,Sea\n" + TEXT,
    "units": f"{HEADER}\n,,EUR,count,,\n{BODY}",
    "empty rows": f"{HEADER}\n\n{BODY},,,,,\n  \n",
    "header again": TEXT.replace("York", f"{HEADER}\nYork"),
    "total and source": TEXT + "Total,,13780,15,,\nAverage,,3445,3,,\n\nSource: a census\n",
    "total without a label": TEXT + ",,13780,15,,\n",
    "subtotal": TEXT.replace('"Lee', 'North Total,,14300.75,7,,\n"Lee'),
    "error cell": TEXT.replace(",,1,", ",#DIV/0!,1,"),
    "last separator": TEXT.replace("\n", ",\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_clean_table(form, saved):
    pd.testing.assert_frame_equal(read_table(saved(FORMS[form])), CLEAN)


def test_what_was_skipped_is_told_by_row(saved):
    file = read_file(saved("Towns\n\n" + FORMS["error cell"] + "Total,,13780,15,,\n"))
    assert file.skipped == {1: "above the header", 2: "empty", 9: "a total"}
    assert file.rows.tolist() == [4, 5, 6, 7, 8]
    assert "Skipped row 9: a total." in file.notes
    assert "In income: '#DIV/0!' read as empty (1 in all, first in row 7)." in file.notes


@pytest.mark.parametrize(
    ("spelled", "expected"),
    [
        ("1.234|2.345", [1.234, 2.345]),
        ("1,234|2,5", [1.234, 2.5]),
        ("1,234|1,000,000", [1234, 1000000]),
        ("0,125|1,234", [0.125, 1.234]),
        ("45\u202f000,1|1'000,5", [45000.1, 1000.5]),
        ("12,34,567|5", [1234567, 5]),
        ("(5)|6-|\u22127|\uff18|1e-2|-inf", [-5, -6, -7, 8, 0.01, -np.inf]),
        ("$5|-$6.50|7", [5, -6.5, 7]),
        ("12.3%|5 %", [0.123, 0.05]),
        ("1kg|2kg|3 kg|4kg|5kg", [1, 2, 3, 4, 5]),
        ("1|-|n.a.|None|#REF!|2", [1, None, None, None, None, 2]),
        ("23|07|45", [23, 7, 45]),
        ("007|120|300", None),
        ("01|02|1|11", None),
        ("12345678901234567891|12345678901234567892", None),
        ("1st|2nd|3rd|4th|5th|6th", None),
        ("36 months|60 months", None),
        ("1.2.10|1.2.11", None),
        ("0|1|2|3+|3+|3+", None),
        ("None|Mild|-", None),
        ("None|1|2|None", None),
        ("NA|US|DE", None),
        ("NA|YES|NO", [None, "YES", "NO"]),
        ("true|FALSE|NA", [True, False, None]),
    ],
)
def test_a_column_is_read_as_a_person_would(spelled, expected, saved):
    values = spelled.split("|")
    assert_values(read_table(saved(with_column(values)))["x"], expected or values)


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        (with_column(["1,234", "5"]), "--decimal", {"decimal": "."}, [1234, 5]),
        (with_column(["1.234", "5"], ";"), "--decimal", {"decimal": ","}, [1234, 5]),
        (
            with_column(["01/02/2024"]),
            "--day-first",
            {"day_first": True},
            [pd.Timestamp(2024, 2, 1)],
        ),
        (with_column(["1", "2", "ten"]), "'ten' in row 4", {"odd_cells": "gap"}, [1, 2, None]),
        (with_column(["1", "2", "<1"]), "--odd-cells", {"odd_cells": "keep"}, [1, 2, "<1"]),
        (with_column(["1", "2", "n.d."]), "holds numbers", {"missing": "n.d."}, [1, 2, None]),
        (with_column(["1", "2", "3+"]), "--categorical", {"categorical": "X"}, ["1", "2", "3+"]),
        (with_column(["5%", "6%", "7"]), "in %", {"skip_rows": 4}, [0.05, 0.06]),
        (
            with_column(["2024-01-31", "2024-01-30", "2024-02-30"]),
            "holds dates, but '2024-02-30'",
            {"skip_rows": [2, 4]},
            [pd.Timestamp(2024, 1, 30)],
        ),
        ("firm,x\nBP,1\nEni,2\nTotal,9\n", "--no-total-row", {"total_row": False}, [1, 2, 9]),
        ("firm,x\nBP,1\nEni,2\nTotal,9\n", "--total-row", {"total_row": True}, [1, 2]),
        ("a,x\nu,1\nv,2\nSubtotal,4\nw,5\n", "subtotal", {"skip_rows": 4}, [1, 2, 5]),
        ("5.1,x\n4.9,b\n4.7,c\n", "--header-row", {"header_row": 1}, ["b", "c"]),
        ("a,x\n1,2\n3,4,5\n", "same length", {"skip_rows": 3}, [2]),
        ("Sales\nby town\na;x\n1;2,5\n3;4\n5;6\n", "--separator", {"separator": ";"}, [2.5, 4, 6]),
        (with_column(["Тула"]).encode("cp1251"), "--encoding", {"encoding": "cp1251"}, ["Тула"]),
    ],
)
def test_what_is_unclear_is_asked_and_an_option_settles_it(
    content, message, options, expected, saved
):
    with pytest.raises(ValueError, match=message):
        read_table(saved(content))
    assert_values(read_table(saved(content), **options)["x"], expected)


def test_rows_and_names_that_only_look_like_leftovers_stay(saved):
    ratings = "rating,x\ngood,1\naverage,7\nbad,3\naverage,2\n"
    assert len(read_table(saved(ratings))) == 4
    assert len(read_table(saved("name,x\nAl,0\nJo,1\nMax,1\n"))) == 3
    assert len(read_table(saved("film,x,y\nUp,0,4\nIt,0,5\nTotal Recall,0,6\nUs,1,2\n"))) == 4
    assert len(read_table(saved("x,y\n<5,<1\n6,2\n7,3\n"), odd_cells="keep")) == 3
    assert read_table(saved("a,b,\nu,1,note\nv,2,\n")).shape == (2, 3)
    assert read_table(saved(",a\n0,u\n1,v\n")).columns.tolist() == ["Unnamed: 0", "a"]
    assert read_table(saved("land,2019,2020\nu,1,2\nv,3,4\n")).columns[1] == "2019"
    assert read_table(saved("a,a,a.1\n1,2,3\n")).columns.tolist() == ["a", "a.2", "a.1"]
    assert read_table(saved("1,2\n3,4\n"), header_row=0).to_numpy().tolist() == [[1, 2], [3, 4]]
    assert_values(read_table(saved(with_column(["NA", "b"])), not_missing="NA")["x"], ["NA", "b"])


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ('a,b\n1,"x\n2,y\n3,z\n', "t.csv", "never closed"),
        (with_column(["1 kg", "2 kg", "3 kg", "400 g", "500 g"]), "t.csv", "in kg, but '400 g'"),
        (" \n", "t.csv", "is empty"),
        (TEXT, "t.xlsx", "no workbook"),
        (TEXT, "t.parquet", "not Parquet"),
        (gzip.compress(TEXT.encode())[:-9], "t.csv.gz", "cannot be unpacked"),
    ],
)
def test_a_broken_file_is_named(content, name, message, saved):
    with pytest.raises(ValueError, match=f"^{name}: .*{message}"):
        read_table(saved(content, name))


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".xlsx", ".parquet"])
@pytest.mark.parametrize(("limit", "value"), [("BYTES", 99), ("COLUMNS", 5), ("CELLS", 29)])
def test_a_file_past_a_limit_is_refused(suffix, limit, value, tmp_path, monkeypatch):
    write_table(CLEAN, path := tmp_path / f"t{suffix}")
    pd.testing.assert_frame_equal(read_table(path), CLEAN)
    monkeypatch.setattr(cells, f"MAX_{limit}", value)
    with pytest.raises(ValueError, match="limit is"):
        read_table(path)


def test_a_workbooks_sheets_errors_and_stored_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for row in ["Title"], [], ["x", "y"], [1.234, "#REF!"], ["2,5", 3]:
        (book["Data"] if "Data" in book else book.create_sheet("Data")).append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert_values(read_table(path)["x"], [1.234, 2.5])
    assert_values(read_table(path)["y"], [None, 3])
    book.copy_worksheet(book["Data"])["A4"] = 9
    book.save(path)
    with pytest.raises(ValueError, match=r"'Data', 'Data Copy'.*--sheet"):
        read_table(path)
    assert [read_table(path, sheet=sheet)["x"][0] for sheet in ("data", "3", 3)] == [1.234, 9, 9]


def test_an_error_cell_in_an_old_workbook_is_no_number(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, values in enumerate([("x", "y"), (1, 2), (3,)]):
        for place, value in enumerate(values):
            sheet.write(row, place, value)
    sheet.row(2).set_cell_error(1, "#DIV/0!")
    book.save(tmp_path / "t.xls")
    assert_values(read_table(tmp_path / "t.xls")["y"], [2, None])


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]),
    st.sampled_from(",;\t"),
)
def test_amounts_survive_any_marks(saved, cents, marks, separator):
    spelled = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    table = read_table(saved(with_column(spelled, separator)))
    assert table["x"].tolist() == [amount / 100 for amount in cents]


@given(
    st.lists(
        st.datetimes(datetime.datetime(1930, 1, 1), datetime.datetime(2029, 1, 1)), max_size=5
    ),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y"]),
    st.sampled_from([" %H:%M", " %I:%M %p", "T%H:%M:00+02:00"]),
)
def test_dates_survive_any_spelling(saved, times, day, clock):
    times = [t.replace(second=0, microsecond=0) for t in [*times, datetime.datetime(2024, 1, 31)]]
    table = read_table(saved(with_column([time.strftime(day + clock) for time in times])))
    assert table["x"].tolist() == times


def test_one_new_row_is_read_with_the_meanings_of_the_fit(saved):
    old = "n;day;code;land;note\n1,5;31/01/2024;007;US;a\n2;01/02/2024;012;DE;b\n"
    meanings = json.loads(json.dumps(read_file(saved(old)).meanings))
    file = read_file(
        saved("LAND;N;day;code;note;more\nNA;1.234;03/04/2024;120;;x 1\n"), meanings=meanings
    )
    row = file.table.iloc[0]
    assert_values(row[list(meanings)], [1234, pd.Timestamp(2024, 4, 3), "120", "NA", None])
    assert file.cells.iloc[0].tolist() == ["NA", "1.234", "03/04/2024", "120", "", "x 1"]
    assert read_table(saved("n,day\n1.234,\n"), meanings=meanings)["n"][0] == 1.234
    assert read_table(saved("n,day\n1,\n"), meanings=meanings)["day"].dtype.kind == "M"
    assert read_table(saved("code\n120\n"), meanings=meanings)["code"].tolist() == ["120"]
    with pytest.raises(ValueError, match="holds numbers, but 'ten'"):
        read_table(saved("n,day\nten,\n"), meanings=meanings)


def test_parquets_meanings_read_a_csv(saved, tmp_path):
    CLEAN.to_parquet(tmp_path / "t.parquet")
    meanings = read_file(tmp_path / "t.parquet").meanings
    table = read_table(saved(CLEAN[2:3].to_csv(index=False)), meanings=meanings)
    pd.testing.assert_frame_equal(table, CLEAN[2:3].reset_index(drop=True))


def test_parquets_index_reaches_the_results(tmp_path):
    CLEAN.set_index("town").to_parquet(tmp_path / "t.parquet")
    file, results = read_file(tmp_path / "t.parquet"), pd.DataFrame({"y": range(5)})
    pd.testing.assert_frame_equal(file.table, CLEAN.set_index("town"))
    pd.testing.assert_frame_equal(file.beside(results, parsed=True), CLEAN.join(results))


def test_results_stand_beside_every_input_row(saved, tmp_path):
    meanings = {"a": {"kind": "text"}, "x": {"kind": "number"}}
    file = read_file(saved("a;x\nu;1,50\n;\nNA;NA\nv;2\nTotal;3,5\n"), meanings=meanings)
    joined = file.beside(pd.DataFrame({"x": [7, 8, 9]}))
    assert joined["x"].tolist() == ["1,50", "", "NA", "2", "3,5"]
    assert_values(joined["x_"], [7, None, 8, 9, None])
    write_table(file.beside(pd.DataFrame({"y": [7, 8, 9]}), parsed=True), tmp_path / "t.parquet")
    written = pd.read_parquet(tmp_path / "t.parquet")
    assert_values(written["x"][:4], [1.5, None, None, 2])
    assert written["a"][4] == "Total"


RISKY = pd.DataFrame({"=h": ["=1+1", "+A1", "-A1", "@A1", "#N/A", "-1,5"], "n": range(-3, 3)})


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_table(RISKY.astype({"=h": "category"}), tmp_path / "t.csv")
    written = pd.read_csv(tmp_path / "t.csv", keep_default_na=False)
    assert written["'=h"].tolist() == ["'=1+1", "'+A1", "'-A1", "'@A1", "#N/A", "-1,5"]
    assert written["n"].tolist() == RISKY["n"].tolist()
    write_table(RISKY, tmp_path / "t.xlsx")
    text, numbers = openpyxl.load_workbook(tmp_path / "t.xlsx").active.columns
    assert [(c.value, c.data_type) for c in text] == [(v, "s") for v in ["=h", *RISKY["=h"]]]
    assert [cell.value for cell in numbers[1:]] == RISKY["n"].tolist()


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def half(frame, path):
        path.write_text("half")
        raise OSError("The disk is full")

    (path := tmp_path / "t.xlsx").write_text("old")
    monkeypatch.setitem(writing.TYPED, ".xlsx", half)
    with pytest.raises(OSError, match="full"):
        write_table(CLEAN, path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_help_does_not_load_pandas():
    code = "import sys, metalearner.cli; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
