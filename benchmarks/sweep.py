"""How much faster a sweep of 200 points is on two cores than on one. The workers' start counts.

uv run python benchmarks/sweep.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import radialis

EXAMPLES = Path(__file__).parents[1] / "examples"
SWEEPS = {"bracket.toml": ("h", 100, 1000), "heat.toml": ("sag", 0, 0.04)}  # the second is nonlinear
POINTS, REPEATS = 200, 2


def in_python(file, name, first, last, workers, out):
    values = [first + (last - first) * k / (POINTS - 1) for k in range(POINTS)]
    radialis.sweep(radialis.load_problem(EXAMPLES / file), {name: values}, workers=workers, out=out)


def from_the_shell(file, name, first, last, workers, out):
    options = ["--vary", f"{name}={first}:{last}:{POINTS}", "--workers", str(workers), "--out", out]
    command = [sys.executable, "-m", "radialis.cli", "sweep", EXAMPLES / file, *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def timed(run, *arguments):
    """The seconds, and the table."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        run(*arguments, out := Path(folder, "runs.csv"))
        return time.perf_counter() - start, out.read_text()


if __name__ == "__main__":
    for file, vary in SWEEPS.items():
        for run in (in_python, from_the_shell):
            rounds = [[timed(run, file, *vary, workers) for workers in (1, 2)] for _ in range(REPEATS)]
            (one, first), (two, second) = (min(own) for own in zip(*rounds, strict=True))
            assert first == second and first.count(",ok,") == POINTS
            way = run.__name__.replace("_", " ")
            print(f"{file} {way}: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f} times as fast")
