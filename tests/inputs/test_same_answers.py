"""The same input gives the same digits, on any thread and in any process."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import radialis

STARTERS = Path(radialis.__file__).parent / "starters"
PATHS = [STARTERS / f"{kind}.toml" for kind in ("heat", "stress", "transient", "modes", "inverse", "solid")]
PROGRAM = """
import sys, radialis

for path in sys.argv[1:]:
    solution = radialis.solve(radialis.load_problem(path))
    print((solution.report, solution.errors))
"""


def digits(problem):
    solution = radialis.solve(problem)
    return repr((solution.report, solution.errors))


@pytest.fixture(scope="module")
def alone():
    return [digits(radialis.load_problem(path)) for path in PATHS]


def test_threads_that_read_and_share_problems(alone):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(4) as pool:
            problems = list(pool.map(radialis.load_problem, PATHS))
            found = list(pool.map(digits, [problem for problem in problems for _ in range(2)]))
    finally:
        sys.setswitchinterval(interval)
    assert found[::2] == found[1::2] == alone


def test_another_process_with_other_hashes_and_threads(alone):
    settings = os.environ | {"PYTHONHASHSEED": "1", "OPENBLAS_NUM_THREADS": "2"}
    run = subprocess.run([sys.executable, "-c", PROGRAM, *PATHS[::-1]], env=settings, capture_output=True, text=True)
    assert run.stdout.splitlines()[::-1] == alone, run.stderr


def test_a_stop_ends_only_its_own_solve(alone):
    def stop(_):
        raise StopIteration

    problem = radialis.load_problem(PATHS[2])
    with ThreadPoolExecutor(2) as pool:
        other, stopped = pool.submit(digits, problem), pool.submit(radialis.solve, problem, callback=stop)
    assert isinstance(stopped.exception(), radialis.StoppedError) and other.result() == alone[2]
