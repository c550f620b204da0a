"""Worker processes: joblib's own, and those of a Dask cluster on the loopback."""

import logging
import os
import signal
import socket
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import Ridge

import toolbox
from environments import linear_environment
from metalearner import (
    AdaptiveRegressor,
    Experience,
    Source,
    learning_curves,
    register_measure,
    replicate,
    unregister_measure,
)
from metalearner.cli import main
from metalearner.selection import SingleBestSelector
from metalearner.studies.runner import Job, Runner

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
from metalearner.studies import cluster  # noqa: E402

LINEAR = linear_environment(60, 3, binary=False)
needs_kill = pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")


def local_cluster(**options):
    options = {"n_workers": 1, "threads_per_worker": 1, "silence_logs": logging.CRITICAL} | options
    own = {"dashboard": False, "allowed_failures": 1}
    return distributed.LocalCluster(
        host="127.0.0.1", dashboard_address="127.0.0.1:0", scheduler_kwargs=own, **options
    )


@pytest.fixture(scope="module")
def scheduler():
    with local_cluster() as started:
        yield started.scheduler_address


@pytest.fixture
def own_parts():
    class Shifted(Ridge):
        def predict(self, X):
            return super().predict(X) + 1

    toolbox.register("shifted", Shifted())
    register_measure("process", lambda sample: os.getpid())
    yield
    toolbox.unregister("shifted")
    unregister_measure("process")


@pytest.mark.parametrize("where", ["n_jobs", "scheduler"])
def test_own_learners_and_measures_work_in_other_processes(where, scheduler, own_parts, tmp_path):
    elsewhere = {"n_jobs": 2} if where == "n_jobs" else {"scheduler": scheduler, "n_jobs": None}
    options = {"learners": ["ridge", "shifted"], "measures": "custom", "sizes": [20, 30]}
    here, there = (
        Experience(tmp_path / name).record(Source(LINEAR, "regression"), **options, **how)
        for name, how in {"here": {"n_jobs": 1}, "there": elsewhere}.items()
    )
    assert here.to_frame().drop(columns="seconds").equals(there.to_frame().drop(columns="seconds"))
    assert os.getpid() not in there.to_frame(meta_features=True)["process"].tolist()

    selector = SingleBestSelector().fit(
        pd.DataFrame({"process": [1, 2]}), pd.DataFrame({"shifted": [1, 1], "ridge": [2, 2]})
    )
    adaptive = AdaptiveRegressor(policy=selector, effort="instant", n_jobs=1)
    study = partial(learning_curves, LINEAR, adaptive, sizes=20, repeats=2)
    pd.testing.assert_frame_equal(study(**elsewhere).frame, study().frame)


def test_commands_and_replications_run_on_the_scheduler(scheduler, tmp_path, monkeypatch):
    sent, portable = [], cluster.portable
    monkeypatch.setattr(cluster, "portable", lambda call: sent.append(call) or portable(call))
    monkeypatch.setenv("ADAPTIVE_TOOLBOX_CACHE", str(tmp_path))
    for command in [
        "study curves diabetes -l ridge --sizes 20 --repeats 2",
        f"experience {tmp_path / 'e'} --generated 1 --task regression -l ridge --sizes 20",
    ]:
        sent.clear()
        result = CliRunner().invoke(main, [*command.split(), "--scheduler", scheduler])
        assert result.exit_code == 0 and sent
    sent.clear()
    there = replicate("shared-clusters", repeats=2, scheduler=scheduler)
    assert len(sent) == 10 and str(there) == str(replicate("shared-clusters", repeats=2))


def test_errors_on_a_worker_reach_the_caller(scheduler, monkeypatch, tmp_path):
    run = Runner(scheduler=scheduler).run
    with pytest.raises(ValueError, match="invalid literal"):
        run([Job(partial(int, "x"))])
    (tmp_path / "only_here.py").write_text("def work(): pass")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match=r"lacks your code.*only_here"):
        run([Job(__import__("only_here").work)])
    monkeypatch.setattr(cluster, "own_code", lambda: b"an older one")
    with pytest.raises(ImportError, match="another version"):
        run([Job(dict)])


@needs_kill
def test_a_killed_worker_costs_no_run(scheduler, tmp_path):
    mark, caller = str(tmp_path / "killed"), os.getpid()

    class Fatal(Ridge):
        def fit(self, X, y):
            if len(X) > 20 and os.getpid() != caller and not Path(mark).exists():
                Path(mark).touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().fit(X, y)

    options = {"learners": ["ridge", Fatal()], "sizes": [10, 30, 40], "measures": "general"}
    here, there = (
        Experience(tmp_path / name)
        .record(Source(LINEAR, "regression"), **options, **how)
        .to_frame()
        for name, how in {"here": {"n_jobs": 1}, "there": {"scheduler": scheduler}}.items()
    )
    assert Path(mark).exists() and there["status"].tolist() == ["ok"] * 6
    np.testing.assert_array_equal(here["loss"], there["loss"])


@needs_kill
@pytest.mark.parametrize("where", ["n_jobs", "scheduler"])
def test_a_job_that_kills_every_worker_is_an_error(where, scheduler):
    runner = Runner(2) if where == "n_jobs" else Runner(scheduler=scheduler)
    with pytest.raises(ChildProcessError, match="memory"):
        runner.run([Job(lambda: os.kill(os.getpid(), signal.SIGKILL))])


def test_a_scheduler_without_workers_or_that_is_lost_is_an_error(monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.1)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 3)
    with local_cluster(n_workers=0) as empty, pytest.raises(TimeoutError, match="no worker"):
        Runner(scheduler=empty.scheduler_address).run([Job(dict)])
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "3s"}),
        local_cluster(processes=False, protocol="tcp://") as doomed,
    ):
        results = Runner(scheduler=doomed.scheduler_address).stream([Job(dict)] * 9999, "", "")
        next(results)
        doomed.sync(doomed.scheduler.close)
        with pytest.raises(ConnectionError, match="was lost"):
            list(results)


def test_an_absent_scheduler_or_extra_is_one_line(tmp_path, monkeypatch):
    def error(address):
        command = ["experience", str(tmp_path / "e"), "--generated", "1", "--scheduler", address]
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert result.exit_code == 1 and result.stderr.count("\n") == 1
        return result.stderr

    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:  # ours, and not listening
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert f"Cannot reach a Dask scheduler at {address}" in error(address)
        assert "an address such as" in error("")
        monkeypatch.delitem(sys.modules, cluster.__name__)
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "adaptive-toolbox[dask]" in error(address)
    assert not (tmp_path / "e").exists()
