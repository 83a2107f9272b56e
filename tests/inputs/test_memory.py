"""A solve that would not fit in memory ends with its best attempt."""

import itertools
import subprocess
import sys

import pytest

import radialis
from radialis import memory, watch

PLATE = {"domain": "rectangle((0, 0), (1, 1))", "equations": "-laplace(u) = 1 + x*y", "boundary": {"all": "u = 0"}}
UNDER_ULIMIT = """
import resource, psutil, radialis

notched = "box((0, 0, 0), (2, 2, 2)) - box((1, 1, 1), (3, 3, 3))"
problem = radialis.Problem(domain=notched, equations="-laplace(u) = 1", boundary={"all": "u = 0"})

def cap(progress):
    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 150_000_000,) * 2)

try:
    radialis.solve(problem, 1e-8, callback=cap, time_limit=100)
except radialis.ConvergenceError as error:
    print(error, error.solution.converged, error.solution.evaluate("u", [(0.7, 0.7, 0.7)])[0])
"""


@pytest.fixture
def constant_looks(monkeypatch):
    monkeypatch.setattr(watch, "_FIRST_LOOK", 0)
    monkeypatch.setattr(watch, "_INTERVAL", 0)


def test_it_stops_while_memory_is_left(constant_looks, monkeypatch):
    """Once there is a result, each look finds 20 MB more taken, of 200."""
    rounds, taken, steps = [], [0], itertools.count(0, 20e6)

    def held_bytes():
        taken.append(next(steps) if rounds else 0)
        return taken[-1]

    monkeypatch.setattr(memory, "held_bytes", held_bytes)
    monkeypatch.setattr(memory, "free_bytes", lambda: 200e6 - taken[-1])
    with pytest.raises(radialis.ConvergenceError, match="more memory than is free") as caught:
        radialis.solve(radialis.Problem(**PLATE), 1e-10, callback=rounds.append)
    assert 100e6 < taken[-1] < 200e6 and not isinstance(caught.value, radialis.StoppedError)
    assert not caught.value.solution.converged and caught.value.solution.error == rounds[-1].error


def test_a_solve_that_takes_little_never_asks_what_is_free(constant_looks, monkeypatch):
    monkeypatch.setattr(memory, "held_bytes", itertools.cycle([100e6, 105e6]).__next__)
    monkeypatch.setattr(memory, "free_bytes", None)
    assert radialis.solve(radialis.Problem(**PLATE)).converged


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps on a process")
def test_under_a_real_cap():
    printed = subprocess.run([sys.executable, "-c", UNDER_ULIMIT], capture_output=True, text=True, check=True).stdout
    *_, converged, value = printed.split()
    assert "more memory than is free" in printed and converged == "False" and 0.1 < float(value) < 0.225  # a cube's


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has control groups")
@pytest.mark.parametrize(
    ("controller", "names"),
    [
        ("", ["memory.max", "memory.current", "inactive_file"]),
        ("memory", ["memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"]),
    ],
)
def test_the_cap_of_a_group_above_counts_and_its_cache_is_free(controller, names, tmp_path, monkeypatch):
    (tmp_path / "cgroup").write_text(f"3:cpu:/other\n0:{controller}:/pod/own\n")
    for group, cap in (("pod", 9000), ("pod/own", "max")):
        (folder := tmp_path / controller / group).mkdir(parents=True)
        for name, text in ((names[0], cap), (names[1], 5000), ("memory.stat", f"anon 7\n{names[2]} 300")):
            (folder / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.free_bytes() == 4300
