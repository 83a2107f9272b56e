import csv
import json
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from scipy.optimize import brentq

import radialis
from radialis import Problem, ProblemError, StoppedError
from radialis.cli import main
from radialis.sweeps import job, processes

ROD = {"domain": "interval(0, 1)", "boundary": {"all": "u = 0"}, "report": {"top": "at(u, 0.5)"}}
LINEAR = Problem(**ROD, equations="-k*laplace(u) = q", define={"k": 1, "q": 1})
BRATU = Problem(**ROD, equations="-laplace(u) = a*exp(u)", define={"a": 1})
forks = pytest.mark.skipif(processes.START_METHOD != "fork", reason="only a forked worker has the test's patches")


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def before_each_point(monkeypatch, action):
    solve = job.Job._solve
    monkeypatch.setattr(job.Job, "_solve", lambda *own: (action(*own[1:]), solve(*own))[1])


def test_a_grid_with_a_point_that_fails(tmp_path, capfd):
    table = radialis.sweep(LINEAR, {"k": [1, "1 + 1", "-oops"], "q": np.array([8, 16.0])}, out=tmp_path / "a.csv")
    assert table.columns == ["k", "q", "top", "error(top)", "error(u)", "status", "message"]
    assert table["top"][:4] == pytest.approx([1, 2, 0.5, 1]) and np.isnan(table["top"][4:]).all()
    rows = read(tmp_path / "a.csv")
    assert [float(row["top"]) for row in rows[:4]] == table["top"][:4].tolist()
    assert (rows[4]["k"], rows[4]["top"], rows[4]["status"]) == ("(-oops)", "", "refused")
    assert "unknown name 'oops'" in rows[4]["message"]
    assert os.listdir(tmp_path) == ["a.csv"] and capfd.readouterr() == ("", "")


def test_names_stay_text_and_apart(tmp_path):
    report = {"=1+1": "at(u, 0.5)", "q": "2*q", "status": "1j*q"}
    problem = Problem(**ROD | {"report": report}, equations="-laplace(u) = q", define={"q": 1})
    radialis.sweep(problem, {"q": [-8]}).save(tmp_path / "a.csv")
    (row,) = read(tmp_path / "a.csv")
    assert float(row["(=1+1)"]) == pytest.approx(-1)
    assert [row[name] for name in ("q", "report(q)", "imag(report(status))", "status")] == ["-8", "-16.0", "-8.0", "ok"]


def test_a_value_may_name_another_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "q.csv").write_text("x,q\n0,16\n1,16\n")
    problem = Problem(**LINEAR.keys)
    assert radialis.sweep(problem, {"q": [8, "table('q.csv', x)"]})["top"] == pytest.approx([1, 2])


def test_eigenvalues_and_unknowns_are_columns():
    keys = {"domain": "interval(0, L)", "boundary": {"all": "u = 0"}, "define": {"L": 1}}
    modes = Problem(**keys, equations="-laplace(u) = s^2*u", eigen={"value": "s", "count": 2})
    assert radialis.sweep(modes, {"L": [1, 2]})["eigenvalue(2)"] == pytest.approx([2 * math.pi, math.pi])
    inverse = Problem(**keys, equations="-laplace(u) = q", unknowns={"q": 1}, constraints="at(u, L/2) = 1")
    assert radialis.sweep(inverse, {"L": [1, 2, 4]})["q"] == pytest.approx([8, 2, 0.5])


@forks
def test_warm_starts_follow_from_the_points_alone(tmp_path, monkeypatch):
    before_each_point(monkeypatch, lambda point, guess: guess and (tmp_path / str(point["a"])).touch())
    values = [k / 4 for k in range(1, 10)]
    one, two = (radialis.sweep(BRATU, {"a": values}, workers=count) for count in (1, 2))
    assert one.rows == two.rows
    assert sorted(map(float, os.listdir(tmp_path))) == [own for k, own in enumerate(values) if k % 3]
    roots = [brentq(lambda z, a=a: z - math.sqrt(2 * a) * math.cosh(z / 4), 0, 4.8) for a in values]
    assert one["top"] == pytest.approx(2 * np.log(np.cosh(np.array(roots) / 4)), rel=1e-6)


@forks
def test_a_killed_worker_loses_nothing(tmp_path, monkeypatch):
    vary = {"a": [k / 4 for k in range(1, 10)]}
    whole = radialis.sweep(BRATU, vary)

    def die(point, guess):
        if point["a"] == 2 or (point["a"] == 0.5 and not (tmp_path / "died").exists()):
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    before_each_point(monkeypatch, die)
    table = radialis.sweep(BRATU, vary, workers=2)
    assert table.rows[:7] == whole.rows[:7] and table["top"][8] == pytest.approx(whole["top"][8], rel=2e-6)
    assert table.rows[7]["status"] == "crashed" and "worker died" in table.rows[7]["message"]
    assert not multiprocessing.active_children()


def interrupted(problem, vary, out):
    def interrupt(done, total):
        if done >= 3:
            raise KeyboardInterrupt

    with pytest.raises(StoppedError, match="after 3 of 9 points") as caught:
        radialis.sweep(problem, vary, out=out, workers=1, callback=interrupt)
    return caught.value.solution


def done_at_start(problem, vary, out, tol=None):
    counts = []
    radialis.sweep(problem, vary, tol, out=out, callback=lambda done, total: counts.append(done))
    return counts[0]


def test_an_interrupted_sweep_resumes(tmp_path):
    vary, out = {"a": [k / 4 for k in range(1, 10)]}, tmp_path / "a.csv"
    assert interrupted(BRATU, vary, out).solved_count == 3
    assert [row["status"] for row in read(out)] == ["ok"] * 3 + ["not run"] * 6
    with open(f"{out}.resume", "a") as file:
        file.write('\n["cut sho')
    assert done_at_start(BRATU, vary, out) == 3
    radialis.sweep(BRATU, vary, out=tmp_path / "b.csv")
    assert out.read_bytes() == (tmp_path / "b.csv").read_bytes() and len(os.listdir(tmp_path)) == 2


@pytest.mark.parametrize("change", ["nothing", "value", "tol", "file", pytest.param("function", marks=forks)])
def test_rows_of_another_problem_are_not_resumed(change, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def problem(level=1, k=1, slope=1):
        (tmp_path / "f.csv").write_text(f"x,f\n0,1\n1,{level}\n")
        define = {"q": 1, "k": k, "g": (lambda x: slope * x) if change == "function" else 0}
        return Problem(**ROD, equations="-k*laplace(u) = 1j*q*table('f.csv', x) + g", define=define)

    interrupted(problem(), vary := {"q": range(1, 10)}, "a.csv")
    other = problem(**{"value": {"k": 2}, "file": {"level": 2}, "function": {"slope": 2}}.get(change, {}))
    assert done_at_start(other, vary, "a.csv", 1e-4 if change == "tol" else None) == 3 * (change == "nothing")
    assert all(float(row["imag(top)"]) > 0 for row in read("a.csv"))


@forks
def test_a_time_limit_ends_workers_that_are_busy(monkeypatch):
    before_each_point(monkeypatch, lambda *_: time.sleep(1000))
    with pytest.raises(StoppedError, match="after 0 of 2 points: the time limit"):
        radialis.sweep(LINEAR, {"q": [1, 2]}, time_limit=0.1)
    assert not multiprocessing.active_children()


def test_workers_that_start_afresh(monkeypatch):
    define = {"a": 1, "v": radialis.solve(LINEAR), "f": np.cos}
    problem = Problem(**ROD, equations="-laplace(u) = a*exp(u) + f*v", define=define)
    forked = radialis.sweep(problem, {"a": [1, 2, 3]})
    assert forked.solved_count == 3
    monkeypatch.setattr(processes, "START_METHOD", "spawn")
    assert radialis.sweep(problem, {"a": [1, 2, 3]}, workers=1).rows == forked.rows


@pytest.mark.parametrize(
    ("vary", "options", "cause"),
    [
        ({}, {}, "give each defined name"),
        ({"qq": [1]}, {}, "did you mean 'q'"),
        ({"q": 1}, {}, "a list of values"),
        ({"q": []}, {}, "no values"),
        ({"q": [math.nan]}, {}, "finite number"),
        ({"q": range(1000), "k": range(1000)}, {}, "limit"),
        ({"q": [1]}, {"out": "nowhere/a.csv"}, "folder does not exist"),
        ({"q": [1]}, {"out": "a.xlsx"}, "must end in .csv"),
        ({"q": [1]}, {"workers": 0}, "workers"),
        ({"q": [1]}, {"scheduler": ""}, "must be an address"),
        ({"q": [1]}, {"tol": 2}, "tol"),
    ],
)
def test_mistakes_are_refused_before_any_solve(vary, options, cause):
    with pytest.raises(ProblemError, match=cause):
        radialis.sweep(LINEAR, vary, callback=lambda *_: pytest.fail("it began"), **options)


@pytest.fixture
def command(tmp_path):
    (tmp_path / "rod.toml").write_text(LINEAR.to_toml())
    return ["sweep", str(tmp_path / "rod.toml")]


def test_the_command(command, tmp_path, capsys):
    assert main([*command, "--vary", "q=-0.3:0.3:3", "--vary", "k=1:100:3:log", "--out", str(tmp_path / "a.csv")]) == 0
    assert "Solved 9 of 9" in capsys.readouterr().out
    pairs = [(float(row["q"]), float(row["k"])) for row in read(tmp_path / "a.csv")]
    assert pairs == [(q, k) for q in (-0.3, 0, 0.3) for k in (1, 10, 100)]
    assert main([*command, "--vary", "q=8,max(1, 16),oops", "--set", "k=2", "--json"]) == 3
    found = json.loads(capsys.readouterr().out)
    assert [row["top"] for row in found["rows"]] == pytest.approx([0.5, 1, None]) and "1 of 3" in found["message"]
    assert main([*command, "--vary", "q=8"]) == 0
    assert float(next(csv.DictReader(capsys.readouterr().out.splitlines()))["top"]) == pytest.approx(1)


@pytest.mark.parametrize("text", ["q", "q=", "q=1:2", "q=1:2:0.5", "q=0:1:3:log", "q=1:inf:3", "q=1:2:10000000"])
def test_bad_ranges(command, text, capsys):
    assert main([*command, "--vary", text]) == 2
    assert "vary" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("is_killed", [False, True])
def test_ctrl_c_or_a_kill_leaves_rows_to_resume_from_and_no_worker(command, tmp_path, is_killed):
    options = ["--vary", "q=1:2:3000", "--out", str(tmp_path / "a.csv")]
    process = subprocess.Popen(
        [sys.executable, "-m", "radialis.cli", *command, *options], stderr=subprocess.PIPE, start_new_session=True
    )
    while not ((path := tmp_path / "a.csv.resume").exists() and path.stat().st_size) and process.poll() is None:
        time.sleep(0.02)
    os.kill(*((process.pid, signal.SIGKILL) if is_killed else (-process.pid, signal.SIGINT)))
    said = process.communicate(timeout=60)[1]  # this waits for the workers too, which share the pipe
    assert (tmp_path / "a.csv").exists() != is_killed and b"Traceback" not in said
    assert is_killed or (process.returncode == 3 and b"will resume" in said)
    assert main([*command, *options, "--time-limit", "1e-9"]) == 3
    assert read(tmp_path / "a.csv")[0]["status"] == "ok" or read(tmp_path / "a.csv")[1]["status"] == "ok"
