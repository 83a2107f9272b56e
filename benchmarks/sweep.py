"""How much faster a sweep of 200 points is on two cores than on one. The workers' start counts.

uv run python benchmarks/sweep.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import radialis

POINTS, REPEATS = 200, 2
# Each takes some hundredths of a second, which is the hard case for a sweep.
PROBLEMS = {
    "a cooled plate": radialis.Problem(
        domain="rectangle((0, 0), (0.6, 1))",
        fields={"T": "scalar"},
        equations="div(52*grad(T)) = 0",
        define={"h": 750},
        boundary={"bottom": "T = 100", "left": "dn(T) = 0", "right, top": "-52*dn(T) = h*T"},
        report={"T_edge": "at(T, 0.6, 0.2)"},
    ),
    "a nonlinear reaction": radialis.Problem(
        domain="disk((0, 0), 1)",
        equations="-laplace(u) = h/600*exp(u)",
        define={"h": 750},
        boundary={"all": "u = 0"},
        report={"peak": "at(u, 0, 0)"},
    ),
}


def in_python(file, workers, out):
    radialis.sweep(radialis.load_problem(file), {"h": np.linspace(100, 1000, POINTS)}, workers=workers, out=out)


def from_the_shell(file, workers, out):
    options = ["--vary", f"h=100:1000:{POINTS}", "--workers", str(workers), "--out", out]
    subprocess.run([sys.executable, "-m", "radialis.cli", "sweep", file, *options], check=True, capture_output=True)


def timed(run, problem, workers):
    """The seconds, and the table."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "problem.toml")).write_text(problem.to_toml())
        start = time.perf_counter()
        run(file, workers, out := Path(folder, "runs.csv"))
        return time.perf_counter() - start, out.read_text()


if __name__ == "__main__":
    for name, problem in PROBLEMS.items():
        for run in (in_python, from_the_shell):
            rounds = [[timed(run, problem, workers) for workers in (1, 2)] for _ in range(REPEATS)]
            (one, first), (two, second) = (min(own) for own in zip(*rounds, strict=True))
            assert first == second and first.count(",ok,") == POINTS
            way = run.__name__.replace("_", " ")
            print(f"{name}, {way}: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f} times as fast")
