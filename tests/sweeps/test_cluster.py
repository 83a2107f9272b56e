import os
import signal
import socket
import sys

import numpy as np
import pytest

import radialis
from radialis.sweeps import cluster as backend

distributed = pytest.importorskip("distributed")


@pytest.fixture
def problem(tmp_path, monkeypatch):
    """It is nonlinear, and read a table that is gone."""
    monkeypatch.chdir(tmp_path)
    (table := tmp_path / "k.csv").write_text("u,k\n-1,0.5\n5,3.5\n")
    problem = radialis.Problem(
        domain="interval(-1, 1)",
        equations="-div(table('k.csv', u)*grad(u)) = 2*q",
        define={"q": 1},
        boundary={"all": "u = 0"},
        report={"top": "at(u, 0)"},
        tol=1e-4,
    )
    table.unlink()
    return problem


def test_a_cluster_gives_the_same_table_though_a_worker_is_killed(problem, tmp_path):
    values = np.linspace(0.1, 0.9, 9)
    vary = {"q": [*values, "oops"]}
    local = radialis.sweep(problem, vary, out="local.csv")
    assert local["top"][:9] == pytest.approx(2 * np.sqrt(1 + values) - 2, rel=1e-4)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    options |= {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(**options, processes=True, local_directory=str(tmp_path)) as cluster:
        victims = [cluster.workers[0].pid]

        def kill(done, total):
            if done and victims:
                os.kill(victims.pop(), signal.SIGTERM)

        radialis.sweep(problem, vary, out="cluster.csv", scheduler=cluster.scheduler_address, callback=kill)
    assert not victims and (tmp_path / "cluster.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


def test_a_scheduler_that_does_not_answer(problem, monkeypatch):
    monkeypatch.setattr(backend, "_PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(radialis.ProblemError, match="cannot be reached"):
            radialis.sweep(problem, {"q": [1]}, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_without_the_extra(problem, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(radialis.ProblemError, match=r"pip install .*\[cluster\]"):
        radialis.sweep(problem, {"q": [1]}, scheduler="unused")
