import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import toolbox
from environments import Environment, linear_environment
from metalearner import Experience, Source, meta_features, register_measure, unregister_measure
from metalearner.experience import generated_sources, recorder, recording, samples
from metalearner.experience.database import connect, put_run
from metalearner.studies import runner
from toolbox import registry

LINEAR = Source(linear_environment(60, 3, binary=False), "regression")
QUICK = {"learners": ["ridge", "tallying"], "measures": "general", "sizes": 20, "n_jobs": 1}


def record(folder, sources=LINEAR, **options):
    return Experience(folder).record(sources, **QUICK | options)


@pytest.fixture
def ran(monkeypatch):
    """The learners that were really fitted."""
    names, run_trial = [], recording.run_trial

    def spy(entry, problem):
        names.append(entry.name)
        return run_trial(entry, problem)

    monkeypatch.setattr(recording, "run_trial", spy)
    return names


@pytest.fixture
def registering():
    before = registry.entries()
    yield toolbox.register
    registry.restore(before)


def test_losses_and_meta_features_are_those_of_the_rows_drawn(tmp_path):
    frame = record(tmp_path, learners="ridge").to_frame(meta_features=True)
    (run,), (sample,) = frame.to_dict("records"), samples.draw(LINEAR, "", [20], 1)
    predicted = toolbox.make("ridge", "regression").fit(sample.X, sample.y).predict(sample.test_X)
    assert run["loss"] == pytest.approx(np.sqrt(np.mean((predicted - sample.test_y) ** 2)))
    assert run["baseline"] == pytest.approx(
        np.sqrt(np.mean((sample.y.mean() - sample.test_y) ** 2))
    )
    measured = meta_features(sample.X, sample.y, task="regression", measures="general")
    assert {name: run[name] for name in measured.index} == pytest.approx(measured.to_dict())
    assert (run["status"], run["size"], run["family"]) == ("ok", 20, "linear")
    assert run["seconds"] > 0
    (episode,) = Experience(tmp_path).episodes("regression")
    np.testing.assert_allclose(episode.runs["ridge"].test.ravel(), predicted)
    assert episode.runs["ridge"].out_of_fold.shape == (20, 1)


@given(st.integers(2, 5), st.integers(30, 90), st.integers(0, 9))
def test_a_draw_tests_on_other_rows_and_on_classes_that_were_seen(classes, rows, seed):
    labels = np.append(np.arange(classes), np.random.default_rng(seed).integers(2, size=rows))
    source = Source(Environment(np.c_[np.arange(len(labels))], labels), "classification")
    for sample in samples.draw(source, "", samples.training_sizes(source, None, 6000), 2):
        assert sorted([*sample.X[0], *sample.test_X[0]]) == list(range(len(labels)))
        assert set(sample.test_y) <= set(sample.y) and 2 * len(sample.test_y) >= len(sample.y)


def test_only_what_is_new_or_changed_runs_again(tmp_path, ran, registering, monkeypatch):
    def runs(sources=LINEAR, **options):
        ran.clear()
        made = record(tmp_path, sources, **{"learners": ["ridge", "mine"]} | options).tally["made"]
        assert made == len(ran)
        return sorted(ran)

    registering("mine", Ridge())
    assert runs() == ["mine", "ridge"] and runs() == []
    assert runs(learners=["ridge", "mine", "tallying"]) == ["tallying"]
    assert runs(sizes=[20, 30]) == runs(repeats=2) == ["mine", "ridge"]
    first = Experience(tmp_path).to_frame()
    registering("mine", Ridge(alpha=50), replace=True)
    assert runs() == ["mine"]
    registering("mine", Ridge(alpha=50), version=2, replace=True)
    assert runs() == ["mine"]
    registering("mine", Ridge(), replace=True)
    assert runs() == [] and Experience(tmp_path).to_frame().equals(first)

    cues = LINEAR.environment.cues.copy()
    cues.iloc[59, 2] += 1
    assert runs(replace(LINEAR, environment=replace(LINEAR.environment, cues=cues))) != []
    assert len(Experience(tmp_path).to_frame()) == 2  # the old data's runs are not shown
    assert runs(replace(LINEAR, family="kin")) == []
    assert set(Experience(tmp_path).to_frame()["family"]) == {"kin"}

    prepare = samples.prepare
    monkeypatch.setattr(samples, "prepare", lambda *given: prepare(*given, cv=3))
    samples.set_exam.cache_clear()
    assert runs() == ["mine", "ridge"]  # other folds
    samples.set_exam.cache_clear()


def test_an_edited_measure_is_measured_again_and_no_learner_runs(tmp_path, ran):
    try:
        for value in (1, 2):
            register_measure("mine", lambda sample, value=value: value, replace=True)
            frame = record(tmp_path, measures="custom").to_frame(meta_features=True)
            assert frame["mine"].tolist() == [value] * 2 and len(ran) == 2
    finally:
        unregister_measure("mine")


SCRIPT = """
import os, signal, sys
import toolbox
from environments import linear_environment
from metalearner import Experience, Source
from sklearn.linear_model import Ridge

class Mine(Ridge):
    def predict(self, X):
        return super().predict(X) + {shift}

class Fatal(Ridge):
    def fit(self, X, y):
        if len(X) > 20 and os.environ.get("FATAL"):
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)

toolbox.register("mine", Mine())
toolbox.register("fatal", Fatal())
source = Source(linear_environment(60, 3, binary=False), "regression")
options = dict(learners=["ridge", "mine", "fatal"], sizes=[20, 40], measures="general", n_jobs=1)
print(Experience(sys.argv[1]).record(source, **options).tally["made"])
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_other_processes_resume_after_a_kill_and_notice_an_edited_class(tmp_path):
    def run(shift, **variables):
        command = [sys.executable, "-c", SCRIPT.format(shift=shift), tmp_path]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)

    assert run(0, FATAL="1").returncode == -signal.SIGKILL
    before = Experience(tmp_path).to_frame()
    assert before["status"].tolist() == ["ok"] * 5  # all but the one that was under way
    assert run(9).stdout == "3\n"  # that one, and the edited class at both sizes
    after = Experience(tmp_path).to_frame()
    assert after.query("learner == 'ridge'")["seconds"].isin(before["seconds"]).all()
    assert (after.query("learner == 'mine'")["version"] != before["version"][1]).all()


def test_writers_that_start_a_folder_at_once_lose_nothing(tmp_path):
    def write(folder, name):
        barrier.wait()
        with connect(folder, writing=True) as database:
            for episode in "abc":
                put_run(database, {"episode": episode, "learner": name, "version": ""})

    for attempt in range(15):
        barrier, folder = threading.Barrier(4), tmp_path / str(attempt)
        threads = [threading.Thread(target=write, args=(folder, name)) for name in "wxyz"]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        with connect(folder) as database:
            assert database.execute("SELECT count(*) FROM runs").fetchone() == (12,)


def test_a_second_process_writes_while_the_first_is_under_way(tmp_path, monkeypatch):
    run_trial, command = (
        recording.run_trial,
        [sys.executable, "-c", SCRIPT.format(shift=0), tmp_path],
    )

    def interrupted(entry, problem):
        if entry.name == "ridge":  # which the second then makes, and the first fails to
            subprocess.run(command, check=True, capture_output=True)
            entry = replace(entry, estimators={})
        return run_trial(entry, problem)

    monkeypatch.setattr(recording, "run_trial", interrupted)
    frame = record(tmp_path, learners=["tallying", "ridge", "cart"]).to_frame()
    counts = {"ridge": 2, "mine": 2, "fatal": 2, "tallying": 1, "cart": 1}
    assert frame["learner"].value_counts().to_dict() == counts and set(frame["status"]) == {"ok"}


class Fragile(DummyRegressor):
    def fit(self, X, y):
        if os.environ.get("BROKEN"):
            raise MemoryError("no room\nat all")
        return super().fit(X, y)


def test_a_failure_is_recorded_and_made_again_only_on_request(tmp_path, ran, monkeypatch):
    monkeypatch.setenv("BROKEN", "1")
    experience = record(tmp_path, learners=["ridge", Fragile()])
    failed = experience.to_frame().set_index("learner").loc["Fragile"]
    assert failed["status"].startswith("failed: ") and "no room at all" in failed["status"]
    assert np.isnan(failed["loss"]) and experience.episodes("regression")[0].worked == ["ridge"]
    assert experience.summary().loc["regression", ["worked", "failed"]].tolist() == [1, 1]
    monkeypatch.delenv("BROKEN")
    assert record(tmp_path, learners=["ridge", Fragile()]).tally == {"reused": 2}
    record(tmp_path, learners=["ridge", Fragile()], retry_failed=True)
    assert ran == ["ridge", "Fragile", "Fragile"] and set(experience.to_frame()["status"]) == {"ok"}


def test_a_learner_that_objected_or_was_too_slow_runs_when_asked_for(tmp_path, registering):
    registering("shy", Ridge(), objection=lambda problem: "too few rows", cost=lambda shape: 99)
    frame = record(tmp_path, learners="custom").to_frame()
    assert frame["status"].tolist() == ["skipped: too few rows"] and frame["loss"].dtype == float
    assert record(tmp_path, learners="shy").tally == {"too slow": 1}
    assert record(tmp_path, learners="shy", max_seconds=100).tally == {"made": 1}
    assert record(tmp_path, learners="custom").to_frame()["status"].tolist() == ["ok"]


def test_tables_are_let_go_batch_by_batch(tmp_path, monkeypatch):
    alive, counts, draw = weakref.WeakSet(), [], recorder.draw

    def watched(source, *how):
        alive.add(source.environment)
        for sample in draw(source, *how):
            alive.add(sample)
            counts.append(len(alive))
            yield sample

    monkeypatch.setattr(recorder, "draw", watched)
    monkeypatch.setattr(recorder, "BATCH_CELLS", 5000)
    frame = record(tmp_path, generated_sources("regression", 20), learners="tallying").to_frame()
    assert frame["environment"].nunique() == len(counts) == 20 and max(counts) <= 8


def test_progress_counts_tables_and_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(runner, "QUIET_SECONDS", 0)
    sources = list(generated_sources("regression", 3))
    record(tmp_path, sources[0], progress=False)
    assert capsys.readouterr().err == ""
    record(tmp_path, sources)
    last = capsys.readouterr().err.split("\r")[-1]
    assert "Recording: 100%" in last and "3/3" in last and "4 runs" in last


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sources": [LINEAR, LINEAR]}, "Two sources for regression are named 'linear'"),
        ({"sources": []}, "no source"),
        ({"sources": [LINEAR.environment]}, "takes Source"),
        ({"sizes": [41]}, "No training size fits its 60 rows"),
        ({"sizes": [0.5]}, "whole numbers"),
        ({"measures": "genral"}, "not a group"),
        ({"learners": "rigde"}, "Did you mean 'ridge'"),
        ({"learners": DummyRegressor(constant=lambda lock=threading.Lock(): 0)}, "be pickled"),  # noqa: B008
    ],
)
def test_a_slip_is_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        record(tmp_path / "new", **options)
    assert not (tmp_path / "new").exists()


def cut(path, length):
    path.write_bytes(path.read_bytes()[:length])


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(statement)


def newer(note):
    note.write_text(json.dumps(json.loads(note.read_text()) | {"format": 2}))


def foreign(path):
    path.unlink()
    execute(path, "CREATE TABLE customers (name)")


@pytest.mark.parametrize(
    ("name", "harm", "message"),
    [
        ("experience.json", newer, "format 2.*Upgrade"),
        ("experience.json", lambda path: cut(path, 9), "damaged"),
        ("experience.json", lambda path: path.write_text("[]"), "not from adaptive-toolbox"),
        ("experience.json", Path.unlink, "no experience.json"),
        ("runs.sqlite", lambda path: cut(path, 8192), "damaged"),
        ("runs.sqlite", lambda path: cut(path, -100), "damaged"),
        ("runs.sqlite", lambda path: cut(path, 1), "damaged"),
        ("runs.sqlite", lambda path: path.write_text("a,b\n" * 999), "damaged"),
        ("runs.sqlite", foreign, "another program's"),
    ],
)
def test_a_harmed_folder_is_refused_and_left_as_it_is(tmp_path, name, harm, message):
    experience = record(tmp_path)
    harm(tmp_path / name)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for use in (experience.to_frame, lambda: experience.episodes("regression")):
        with pytest.raises(ValueError, match=message):
            use()
    with pytest.raises(ValueError, match=message):
        record(tmp_path, sizes=30)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "change",
    ["runs SET arrays=substr(arrays, 9)", "runs SET arrays=x''", "measures SET measured=1||'{'"],
)
def test_a_damaged_row_is_reported(tmp_path, change):
    experience = record(tmp_path)
    execute(tmp_path / "runs.sqlite", f"UPDATE {change}")
    with pytest.raises(ValueError, match=r"runs\.sqlite is damaged"):
        experience.episodes("regression")


@pytest.mark.skipif(not hasattr(os, "seteuid"), reason="needs POSIX permissions")
@pytest.mark.parametrize("writer_at_work", [False, True])
def test_a_read_only_folder_can_be_read(writer_at_work):
    with tempfile.TemporaryDirectory() as name:  # unlike tmp_path, within another user's reach
        folder, user = Path(name), os.geteuid()
        record(folder)
        with closing(sqlite3.connect(folder / "runs.sqlite")) as writer:
            if writer_at_work:  # so the newest runs are only in the log beside the database
                writer.execute("SELECT * FROM runs").fetchall()
            expected = record(folder, sizes=30).to_frame()
            for path in [*folder.iterdir(), folder]:
                path.chmod(0o555)
            os.seteuid(user or 65534)  # permissions do not bind the superuser
            try:
                assert len(expected) == 4 and Experience(folder).to_frame().equals(expected)
                if not writer_at_work:
                    with pytest.raises(OSError, match="Cannot use"):
                        record(folder, sizes=25)
            finally:
                os.seteuid(user)
                folder.chmod(0o700)


def test_a_folder_without_runs_gives_empty_frames(tmp_path):
    experience = record(tmp_path, max_seconds=0)
    assert experience.to_frame(meta_features=True).empty and experience.summary().empty
    assert "loss" in experience.to_frame()
