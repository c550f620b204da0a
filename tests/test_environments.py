import hashlib
import sys
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import polars as pl
import pytest
import rdata

import environments
from environments import Environment, names, natural
from environments.sources import Download, Rdatasets
from toolbox.encoding import meaning

TOWNS = {"Name": ["a", "b", "c", "d"], "people": [9, 4, 7, 1], "shops": [5.0, 1.0, 8.0, np.nan]}


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame])
def test_a_frame_is_split_into_objects_cues_and_criterion(make):
    towns = Environment.from_frame(make(TOWNS), "People", credit="the census")
    assert towns.objects.tolist() == TOWNS["Name"] and towns.cues.columns.tolist() == ["shops"]
    assert towns.criterion.to_dict() == {"a": 9, "b": 4, "c": 7, "d": 1}
    assert towns.credit == "the census"


def test_the_criterion_is_matched_by_position_and_the_frame_is_copied():
    cues = pd.DataFrame({"x": [1, 2, 3]}, index=[2, 1, 0])
    environment = Environment(cues, pd.Series([10, 20, 30]))
    cues.iloc[0, 0] = 99
    assert environment.criterion.tolist() == (10 * environment.cues["x"]).tolist()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"criterion": [1], "x": [1]}, "too few objects"),
        ({"criterion": [2, 2], "x": [1, 0]}, "constant"),
        ({"criterion": [1, 2]}, "no cues"),
        ({"criterion": [1, np.inf, None], "x": [1, 0, 1]}, "for 2 objects, first in row 2"),
        ({"criteria": [1, 2], "x": [1, 0]}, "Did you mean 'criteria'"),
    ],
)
def test_what_cannot_be_an_environment_is_refused(table, message):
    with pytest.raises(ValueError, match=message):
        Environment.from_frame(table)


def test_dichotomising_splits_at_the_median_and_loses_no_cue():
    cues = {"wide": [1, 2, 3, 4, np.nan], "top": [1, 2, 5, 5, 5], "flag": [3, 7, 7, 7, 7]}
    split = Environment(cues | {"kind": list("abcab")}, range(5)).dichotomised().cues
    np.testing.assert_array_equal(split["wide"], [0, 0, 1, 1, np.nan])
    assert split["top"].tolist() == [0, 0, 1, 1, 1]
    assert split["flag"].tolist() == cues["flag"] and split["kind"].tolist() == list("abcab")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "01.csv").write_text("name,criterion,x\na,1,10\nb,2,30\nc,3,20\n")
    (tmp_path / "two.csv").write_text("criterion,x\n1,1\n2,0\n")
    (tmp_path / "coded.txt").write_text("criterion,x\n1,1\n2,0\n3,1\n")
    return tmp_path


def test_a_folder_without_a_manifest_holds_its_csv_files(folder):
    (folder / "two.csv").rename(folder / "two.CSV")
    assert list(environments.load_folder(folder)) == ["01", "two"]
    assert environments.load("01", folder=folder).cues["x"].tolist() == [10, 30, 20]
    assert environments.load_folder(folder, binary=True)["01"].cues["x"].tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match="Did you mean 'two'"):
        environments.load("twoo", folder=folder)


def test_a_manifest_chooses_credits_and_checks(folder):
    manifest = folder / "manifest.csv"
    manifest.write_text("name,objects,binary_file,source,licence\n01,3,coded.txt,A survey,MIT\n")
    (only,) = environments.load_folder(folder, binary=True).values()
    assert only.cues["x"].tolist() == [1, 0, 1] and only.credit == "A survey. Licence: MIT"
    for rows, message in ("01,4", "4 objects, but its file has 3"), ("gone,3", "is missing"):
        manifest.write_text(f"name,objects\n{rows}\n")
        with pytest.raises(ValueError, match=message):
            environments.load_folder(folder)


def test_a_files_leftovers_are_told_of_and_its_options_passed_on(folder):
    (folder / "two.csv").write_text("Towns;;\nname;criterion;x\na;1;1.000\nb;2;2.000\nTotal;3;\n")
    with pytest.raises(ValueError, match=r"two\.csv: .*--decimal"):
        environments.load_folder(folder)
    told = []
    two = environments.load_folder(folder, decimal=",", tell=told.append)["two"]
    assert two.cues["x"].to_dict() == {"a": 1000, "b": 2000}
    assert "two.csv: Skipped row 5: a total." in told


def test_codes_keep_their_spelling_and_a_trailing_separator_is_no_cue(tmp_path):
    codes = ["01", "1", "2", "3", "4", "5+"]
    rows = [f"{number},{code}," for number, code in enumerate(codes)]
    (tmp_path / "t.csv").write_text("\n".join(["criterion,code,", *rows]))
    cues = Environment.from_file(tmp_path / "t.csv", categorical=["code"]).cues
    assert cues.to_dict("list") == {"code": codes} and cues["code"].dtype == "category"


def assert_same_objects(ours, reference):
    """Equal up to the order of the rows and the zero of a coded cue."""

    def rows(environment):
        table = np.column_stack([environment.criterion, environment.cues - environment.cues.min()])
        return table[np.lexsort(table.round(4).T)]

    np.testing.assert_allclose(rows(ours), rows(reference), rtol=1e-6, atol=1e-6)


PACKAGED = [name for name, r in natural.RECIPES.items() if isinstance(r.source, Rdatasets)]


@pytest.mark.parametrize("name", PACKAGED)
def test_packaged_environments_are_the_reference_ones(name, shared):
    reference = environments.load(name, folder=shared / "data" / "environments")
    assert_same_objects(environments.load(name), reference)


def test_the_catalogue_describes_what_loads(tmp_path, monkeypatch):
    monkeypatch.setenv("ADAPTIVE_TOOLBOX_CACHE", str(tmp_path))
    listed = environments.catalogue()
    assert listed.index[listed["needs"] != ""].tolist() == ["german_cities", "highschool_dropout"]
    for name, row in listed[listed["needs"] == ""].iterrows():
        environment = environments.load(name)
        assert f" {len(environment)} " in row["about"]
        assert (environment.criterion.dtype.kind == "f") == (row["criterion"] == "quantity")
        assert (environment.cues.dtypes == np.float64).all()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdatasets", None)
    with pytest.raises(ImportError, match=r"adaptive-toolbox\[datasets\]"):
        environments.load("swiss_fertility")


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Points an entry at a folder on a local server, and returns the list of requests."""
    monkeypatch.setenv("ADAPTIVE_TOOLBOX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    requests, servers = [], []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    def start(name, folder, **changes):
        servers.append(HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        recipe, url = natural.RECIPES[name], f"http://127.0.0.1:{servers[-1].server_port}/"
        source = replace(recipe.source, base_url=url, **changes)
        monkeypatch.setitem(natural.RECIPES, name, replace(recipe, source=source))
        return requests

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_a_download_happens_on_request_once_and_is_checked(serve, tmp_path):
    file = tmp_path / "city_population_original.rda"
    cities = {"Name": ["a", "b"], "Running_Number": [1, 2], "Population": [5, 3], "Team": [1, 0]}
    rdata.write_rda(file, {file.stem: pd.DataFrame(cities).astype({"Name": object})})
    content = file.read_bytes()
    requests = serve("german_cities", tmp_path, sha256=hashlib.sha256(content).hexdigest())
    with pytest.raises(ValueError, match="download=True"):
        environments.load("german_cities")
    assert requests == []

    file.write_bytes(content + b"tampered")
    with pytest.raises(ValueError, match="SHA256"):
        environments.load("german_cities", download=True)
    assert list((tmp_path / "cache").iterdir()) == []

    file.write_bytes(content)
    environments.load("german_cities", download=True)
    assert environments.load("german_cities").criterion.to_dict() == {"a": 5, "b": 3}
    assert len(requests) == 2

    (tmp_path / "cache" / file.name).write_bytes(b"damaged")
    with pytest.raises(ValueError, match="download=True"):
        environments.load("german_cities")
    file.unlink()
    with pytest.raises(OSError, match=r"Could not download .* 404"):
        environments.load("german_cities", download=True)


@pytest.mark.parametrize(
    "name", [name for name, r in natural.RECIPES.items() if isinstance(r.source, Download)]
)
def test_the_pinned_files_give_the_reference_environments(name, serve, shared):
    folder = shared / "data" / "environments"
    serve(name, folder / "rda")
    ours, reference = environments.load(name, download=True), environments.load(name, folder=folder)
    assert_same_objects(ours, reference)
    assert ours.cues.columns.tolist() == reference.cues.columns.tolist()


def test_ids_are_those_that_the_learners_know_and_are_never_split():
    assert names.ID_NAME.pattern == meaning.ID_NAME.pattern  # neither package imports the other
    cues = {"id": [3, 1, 2, 4], "zone_id": [1, 2, 3, 3], "index": [0.5, 1, 2, 3], "year": range(4)}
    towns = Environment(cues, range(4))
    assert towns.ids == ["id"]
    assert towns.dichotomised().cues.to_numpy().T.tolist() == [cues["id"], *[[0, 0, 1, 1]] * 3]
    with pytest.raises(ValueError, match="no cues"):
        Environment({"id": range(4)}, range(4))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, lambda y: pl.DataFrame(y)["people"]])
def test_the_criterion_may_be_a_single_column(make):
    towns = Environment({"shops": [1, 2, 2]}, make({"people": [9, 4, 7]}))
    assert towns.criterion.name == "people" and towns.criterion.tolist() == [9, 4, 7]
    with pytest.raises(ValueError, match="criterion has 2 columns"):
        Environment(towns.cues, np.eye(3)[:, :2])
