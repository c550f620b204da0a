import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import _openml

import environments
from metalearner import Experience
from metalearner.cli import main
from metalearner.experience import (
    file_source,
    folder_sources,
    generated_sources,
    openml_source,
)
from metalearner.experience.samples import data_hash

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"area": RNG.random(40).round(3), "zip": RNG.integers(3, size=40), "rent": np.arange(40) / 4}
).assign(let=["yes", "no"] * 20)


def about(found):
    return [(one.name, one.task, one.family) for one in found]


def test_a_file_loses_its_ids_and_its_rows_without_a_target(tmp_path):
    gaps = TABLE.assign(id=range(40), rent=TABLE["rent"].mask(TABLE.index < 3))
    gaps.to_csv(tmp_path / "flats.csv.gz", sep=";", decimal=",", index=False)
    notes = []
    source = file_source(tmp_path / "flats.csv.gz", "RENT", categorical="zip", tell=notes.append)
    assert about([source]) == [("flats:rent", "regression", "flats")]
    assert source.environment.criterion.tolist() == TABLE["rent"][3:].tolist()
    assert source.environment.cues["area"].tolist() == TABLE["area"][3:].tolist()
    assert list(source.environment.cues) == ["area", "zip", "let"]
    assert source.environment.cues["zip"].dtype == "category"
    assert "Left out 3 of 40 rows" in "".join(notes) and "as an id: id" in "".join(notes)


def test_two_targets_or_sheets_of_a_file_are_two_environments_of_one_family(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "flats.xlsx") as book:
        for sheet in "ab":
            TABLE.to_excel(book, sheet_name=sheet, index=False)
    found = [
        file_source(path, t, sheet=s) for t, s in [("rent", "a"), ("area", "a"), ("rent", "b")]
    ]
    assert len({one.name for one in found}) == 3 and {one.family for one in found} == {"flats"}


def test_a_manifest_chooses_and_describes_the_tables(tmp_path):
    TABLE.rename(columns={"rent": "target"}).to_parquet(tmp_path / "007.parquet")
    TABLE.rename(columns={"rent": "criterion"}).to_csv(tmp_path / "b.CSV", index=False)
    for name in ("notes.txt", "~$open.xlsx", ".hidden.csv"):
        (tmp_path / name).write_text("no table")
    assert about(folder_sources(tmp_path)) == [
        ("007", "regression", "007"),
        ("b", "comparison", "b"),
    ]
    TABLE.to_csv(tmp_path / "c.csv", index=False)
    with pytest.raises(ValueError, match=r"c\.csv: No column is called target"):
        list(folder_sources(tmp_path))
    manifest = tmp_path / "manifest.csv"
    manifest.write_text("Name;Task;Family;Target\n007;;01;\nc.csv;Multiclass;NA;zip\n")
    assert about(folder_sources(tmp_path)) == [
        ("007", "regression", "01"),
        ("c:zip", "classification", "c"),
    ]
    assert about(folder_sources(tmp_path, "area", task="comparison", family="all")) == [
        ("007:area", "comparison", "all"),
        ("c:area", "comparison", "all"),
    ]
    for text, message in [("name,task\nd,binary", "lists 'd'"), ("name,task\nb,rank", "'rank'")]:
        manifest.write_text(text)
        with pytest.raises(ValueError, match=message):
            folder_sources(tmp_path)


def test_the_reference_folders_are_read_as_they_are(shared):
    natural = shared / "data" / "environments"
    found = {one.name: one for one in folder_sources(natural)}
    assert {one.task for one in found.values()} == {"comparison"}
    assert found["attractiveness_men"].family == found["attractiveness_women"].family
    for name, environment in environments.load_folder(natural).items():
        assert data_hash(found[name].environment) == data_hash(environment)
    corpus = shared / "data" / "corpus"
    listed = pd.read_csv(corpus / "manifest.csv")[::25]
    for read, row in zip(folder_sources(corpus).readers[::25], listed.itertuples(), strict=True):
        source = read()
        assert (source.name, source.family) == (row.name, row.family)
        assert (source.task == "regression") == (row.task == "regression")
        assert source.environment.cues.shape == (row.rows, row.features)


def test_more_generated_sources_leave_the_first_as_they_were():
    few, many = ([*generated_sources("classification", count)] for count in (2, 5))
    hashes = [data_hash(one.environment) for one in few + many]
    assert hashes[:2] == hashes[2:4] and len(set(hashes)) == 5
    assert {one.environment.criterion.nunique() for one in many} == {2}


ARFF = "@relation flats\n@attribute area numeric\n@attribute let {yes,no}\n@data\n0.5,?\n" + (
    TABLE[["area", "let"]].to_csv(header=False, index=False, lineterminator="\n")
)


@pytest.fixture
def openml(monkeypatch, tmp_path):
    """A stand-in on the loopback, which has data set 7, and 8 without a target of its own."""

    def pages(number):
        plain = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": 0}
        columns = [("area", "numeric", False), ("let", "nominal", number == "7")]
        features = [
            {"index": i, "name": name, "data_type": kind, "is_target": str(aim).lower(), **plain}
            for i, (name, kind, aim) in enumerate(columns)
        ]
        features[1]["number_of_missing_values"] = 1
        info = {"name": "flats", "status": "active", "format": "ARFF", "description": ""}
        info |= {"default_target_attribute": "let"} if number == "7" else {}
        info |= {
            "url": f"{base}/arff/{number}",
            "md5_checksum": hashlib.md5(ARFF.encode()).hexdigest(),
        }
        return {
            "info": json.dumps({"data_set_description": info}),
            "features": json.dumps({"data_features": {"feature": features}}),
            "qualities": json.dumps({"data_qualities": {"quality": []}}),
            "arff": ARFF,
        }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            _, page, number = self.path.split("/")
            self.send_response({"7": 200, "8": 200, "9": 412}.get(number, 503))
            self.end_headers()
            self.wfile.write(pages(number)[page].encode())

        def log_message(self, *_):
            pass

    asked, server = [], HTTPServer(("127.0.0.1", 0), Handler)
    base = f"http://127.0.0.1:{server.server_port}"
    for page in ("info", "features", "qualities"):
        monkeypatch.setattr(_openml, f"_DATA_{page.upper()}", f"{base}/{page}/{{}}")
    monkeypatch.setattr(_openml, "time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("ADAPTIVE_TOOLBOX_CACHE", str(tmp_path / "cache"))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield asked
    server.shutdown()
    server.server_close()


def test_openml_is_asked_once(openml, tmp_path):
    source = openml_source(7)
    assert about([source]) == [("flats_7:let", "classification", "flats")]
    assert source.environment.cues["area"].tolist() == TABLE["area"].tolist()
    assert source.environment.criterion.tolist() == TABLE["let"].tolist()
    assert about([openml_source(8, "area")]) == [("flats_8:area", "regression", "flats")]
    openml.clear()
    options = ["--openml", "7", "-l", "tallying", "--sizes", "20", "--jobs", "1"]
    assert CliRunner().invoke(main, ["experience", str(tmp_path / "e"), *options]).exit_code == 0
    assert Experience(tmp_path / "e").to_frame()["status"].tolist() == ["ok"] and not openml


@pytest.mark.parametrize(
    ("number", "message"),
    [(8, "OpenML 8 has no single target"), (9, "data_id 9 not found"), (10, "Could not download")],
)
@pytest.mark.filterwarnings("ignore:A network error")
def test_trouble_with_openml_is_one_line(openml, tmp_path, number, message):
    command = ["experience", str(tmp_path / "e"), "--openml", str(number)]
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == 1 and message in result.stderr.splitlines()[-1]
