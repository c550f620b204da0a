"""Model files: what they say, what they refuse, and that nothing is lost."""

import json
import logging
import os
import pickle
import subprocess
import sys
from functools import partial
from inspect import isabstract
from pkgutil import resolve_name

import numpy as np
import pytest
import sklearn
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.metrics import make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

import metalearner
import toolbox
from metalearner import AdaptiveRegressor, load, save, selection
from metalearner.saving import ModelFileError, allowed, archive, describe_saved
from tests.saved import assert_same, members, zipped
from tests.tables import table_for
from toolbox.linear.ridge import standard_view
from toolbox.rules import Rule
from toolbox.sbr import SBRRegressor

X, Y = table_for("regression", 40)
RIDGE = toolbox.make("ridge", "regression").fit(X, Y)


class Middle(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.middle_ = np.median(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.middle_)


class Forgetful(Middle):
    def __setstate__(self, state):
        raise RuntimeError("I forget")


class Judge:
    def __call__(self, estimator, X, y):
        return -np.abs(estimator.predict(X) - y).mean()


def ceiling(X, f):
    return 20 - f


@pytest.fixture
def path(tmp_path):
    save(RIDGE, tmp_path / "model")
    return tmp_path / "model"


def edit_manifest(path, **changes):
    contents = members(path.read_bytes())
    contents[archive.MANIFEST] = json.dumps(json.loads(contents[archive.MANIFEST]) | changes)
    path.write_bytes(zipped(contents))


def edit_model(path, old, new):
    contents = members(path.read_bytes())
    model = members(contents[archive.MODEL])
    assert old.encode() in model["schema.json"]
    model["schema.json"] = model["schema.json"].replace(old.encode(), new.encode())
    path.write_bytes(zipped(contents | {archive.MODEL: zipped(model)}))


def test_the_file_describes_itself_without_loading_any_library(path):
    metadata = {"target": "prix €", "columns": [{"age": "number"}, None]}
    saved = save(RIDGE, path, metadata=metadata)
    assert describe_saved(path) == saved
    assert (saved.format, saved.model, saved.metadata) == (1, "RidgeRegressor", metadata)
    assert saved.versions["scikit-learn"] == sklearn.__version__
    code = (
        "import sys; from metalearner.saving import describe_saved;"
        "print(describe_saved(sys.argv[1]).model, {'numpy', 'sklearn', 'skops'} & {*sys.modules})"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert printed.strip() == "RidgeRegressor set()"


def test_another_process_loads_it_in_silence(path):
    model = AdaptiveRegressor(learners=["boosting", "kernel"], cv=2).fit(X, Y)
    save(model, path)
    code = (
        "import sys, metalearner;"
        "print(metalearner.load(sys.argv[1]).predict([[30, 2e4, 'Oak']]).tolist())"
    )
    run = subprocess.run([sys.executable, "-c", code, path], text=True, capture_output=True)
    assert (run.stdout, run.stderr) == (f"{model.predict([[30, 2e4, 'Oak']]).tolist()}\n", "")


@pytest.mark.parametrize("metadata", [{"a": np.nan}, {"a": {1}}, {1: "a"}, {"a": (1,)}, "text"])
def test_metadata_that_would_change_is_refused(metadata, path):
    with pytest.raises(TypeError, match="metadata"):
        save(RIDGE, path, metadata=metadata)


def test_own_classes_must_be_named(path, caplog):
    model = AdaptiveRegressor(learners=[Middle(), "ridge"]).fit(X, Y)
    name = f"{__name__}.Middle"
    with caplog.at_level(logging.WARNING):
        assert save(model, path).needs_trust == [name]
    assert f"trusted=['{name}']" in caplog.text
    for trusted in (Middle, [Middle], name, [name]):
        assert_same(load(path, trusted).predict(X), model.predict(X))
    edit_manifest(path, needs_trust=[])  # what the file says counts for nothing
    for trusted in ((), [Judge]):
        with pytest.raises(ModelFileError, match=f"names {name}, which"):
            load(path, trusted)
    with pytest.raises(TypeError, match="classes or their full names"):
        load(path, trusted=True)


def test_only_listed_functions_are_named(path):
    edit_model(path, "toolbox.linear.ridge.standard_view", "builtins.print")
    with pytest.raises(ModelFileError, match=r"'builtins\.print' is not one"):
        load(path)


@pytest.mark.parametrize(
    "value", [print, partial(np.log), FunctionTransformer().fit, standard_view]
)
def test_skops_is_trusted_with_no_function_even_a_listed_one(value, path):
    path.write_bytes(zipped(members(path.read_bytes()) | {archive.MODEL: skops.io.dumps(value)}))
    with pytest.raises(ModelFileError, match="does not trust"):
        load(path)


CALLS = []


class Unlisted:
    def __new__(cls, *arguments, **options):
        CALLS.append(arguments)


def nodes_in(state):
    if isinstance(state, dict) and "__loader__" in state:
        yield state
    if isinstance(state, dict | list):
        for part in state.values() if isinstance(state, dict) else state:
            yield from nodes_in(part)


def test_no_kind_of_stored_part_can_name_an_unlisted_class(path):
    model = Middle().fit(X, Y)
    model.parts_ = [RIDGE, np.log, np.dtype(int), np.float32(1), b"x", slice(1), {1}, float]
    model.parts_ += [np.random.RandomState(0), np.random.default_rng(0), sparse.eye(2).tocsr()]
    model.parts_ += [HistGradientBoostingRegressor(max_iter=1).fit(X[["age"]], Y)]
    model.parts_ += [DecisionTreeRegressor().fit(X[["age"]], Y)]
    save(model, path)
    outer = members(path.read_bytes())
    inner = members(outer[archive.MODEL])
    kinds = {node["__loader__"] for node in nodes_in(json.loads(inner["schema.json"]))}
    assert len(kinds) >= 16
    for kind in kinds - {"JsonNode", "SliceNode"}:  # those two ignore the name
        schema = json.loads(inner["schema.json"])
        node = next(node for node in nodes_in(schema) if node["__loader__"] == kind)
        node |= {"__module__": __name__, "__class__": "Unlisted", "__id__": None}
        changed = zipped(inner | {"schema.json": json.dumps(schema)})
        path.write_bytes(zipped(outer | {archive.MODEL: changed}))
        with pytest.raises(ModelFileError, match="Unlisted, which this release does not trust"):
            load(path, trusted=Middle)
    assert not CALLS


def local_learner():
    class Inner(Middle):
        pass

    return Inner()


QUICK = {"learners": ["ridge"], "cv": 2}
SET = {"rule_weight": 1, "smoothing": 0.1}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SBRRegressor(["y <= 20", ceiling], **SET), r"model.rules\[1\] is .* callable 'ceiling'"),
        (SBRRegressor(Rule(lambda X, f: f), **SET), "rules.statement is .* callable '<lambda>'"),
        (AdaptiveRegressor(scoring=Judge(), **QUICK), "model.scoring is .* callable 'Judge'"),
        (AdaptiveRegressor(scoring=make_scorer(np.dot), **QUICK), "scoring.* callable 'dot'"),
        (make_pipeline(FunctionTransformer(partial(np.copy)), Middle()), "callable 'copy'"),
        (local_learner(), "Inner, which a file cannot hold. Define the class at the top level"),
        (Forgetful(), "would not load, so it was not saved: I forget"),
    ],
)
def test_what_cannot_be_stored_is_refused_before_anything_is_written(model, message, path):
    before = path.read_bytes()
    with pytest.raises(TypeError, match=message):
        save(model.fit(X, Y), path)
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == ["model"]


def test_other_mistakes_in_saving(path):
    with pytest.raises(NotFittedError):
        save(AdaptiveRegressor(), path)
    with pytest.raises(TypeError, match="a fitted model and then a path"):
        save(str(path), RIDGE)
    with pytest.raises(ValueError, match="not an ordinary file"):
        save(RIDGE, path.parent)
    model = Middle().fit(X, Y)
    model.twin_ = [model]
    with pytest.raises(TypeError, match=r"model.twin_\[0\] is a Middle that refers to itself"):
        save(model, path)


@pytest.mark.parametrize("fault", [OSError("disk full"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(fault, path, monkeypatch):
    def fail(_):
        raise fault

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(fault)):
        save(RIDGE, path, metadata={"new": True})
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == ["model"]


@pytest.mark.skipif(os.name != "posix", reason="links and modes")
def test_saving_again_keeps_links_and_privacy(path):
    path.chmod(0o600)
    (link := path.with_name("latest")).symlink_to(path)
    save(RIDGE, link, metadata={"new": True})
    assert link.is_symlink()
    assert describe_saved(path).metadata == {"new": True}
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "model"
    save(RIDGE, path)
    return path.read_bytes(), path


@given(share=st.floats(0.02, 1, exclude_max=True))
def test_a_file_cut_anywhere_is_refused(original, share):
    content, path = original
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(ModelFileError, match="cut short or damaged"):
        load(path)


@given(at=st.integers(-200, 3000), flip=st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(original, at, flip):
    content, path = bytearray(original[0]), original[1]
    content[at] ^= flip
    path.write_bytes(content)
    try:
        loaded = load(path)
    except ModelFileError:
        return
    assert_same(loaded.predict(X), RIDGE.predict(X))


def test_foreign_files_are_refused(path):
    for content in (pickle.dumps(RIDGE), X.to_csv().encode(), skops.io.dumps([1])):
        path.write_bytes(content)
        with pytest.raises(ModelFileError, match="not a model saved by adaptive-toolbox"):
            load(path)
    path.write_bytes(b"")
    with pytest.raises(ModelFileError, match="is empty"):
        load(path)


def test_a_newer_format_is_refused(path):
    edit_manifest(path, format=2)
    with pytest.raises(ModelFileError, match=r"format 2.* up to format 1\. Upgrade"):
        load(path)


def test_a_failure_names_the_versions_that_differ(path):
    edit_manifest(path, versions=describe_saved(path).versions | {"adaptive-toolbox": "99.0"})
    assert_same(load(path).predict(X), RIDGE.predict(X))
    edit_model(path, '"RidgeRegressor"', '"FutureRegressor"')
    with pytest.raises(ModelFileError, match=r"FutureRegressor.* with adaptive-toolbox 99\.0 \("):
        load(path)


def test_the_size_limit(path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 2000)
    with pytest.raises(ModelFileError, match="the limit"):
        load(path)
    with pytest.raises(ValueError, match="the limit"):
        save(RIDGE, path)


def test_every_name_that_a_file_may_hold_still_exists():
    def found(name):
        try:
            return resolve_name(name)
        except (AttributeError, ImportError):
            return None

    gone = [name for name in allowed.allowed_functions() if not found(name)]
    for name in allowed.allowed_classes():
        gone += [] if found(name) and allowed.full_name(found(name)) == name else [name]
    assert not gone, f"metalearner/saving/allowed.py lists names that are gone: {gone}"


def test_every_public_estimator_may_be_saved():
    packages = [metalearner, selection, *(getattr(toolbox, name) for name in toolbox.__all__)]
    public = [getattr(one, name) for one in packages for name in getattr(one, "__all__", ())]
    kinds = [one for one in public if isinstance(one, type) and issubclass(one, BaseEstimator)]
    concrete = {allowed.full_name(kind) for kind in kinds if not isabstract(kind)}
    missing = sorted(concrete - allowed.allowed_classes())
    assert not missing, f"Add to CLASSES in metalearner/saving/allowed.py: {' '.join(missing)}"
