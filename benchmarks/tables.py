"""The tables. Each yields its headings, and then for each row a name and the function that measures its cells."""

import math
import re
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

from benchmarks.features import FEATURES
from benchmarks.timing import RADIALIS, ROOT, Cost, call_afresh, run

GROWING = {  # the smaller size, which is then taken ten times
    "solve: holes": 100,
    "solve: polygon": 100,
    "solve: triangles": 1000,
    "solve: unknowns": 1000,
    "solve: table": 1000,
    "solve: wave in time": 2,
    "solve: heat in time": 1,
    "fit": 500,
    **{name: own.small for name, own in FEATURES.items() if name.startswith(("read", "evaluate"))},
}
ON_TWO_CORES = [
    ("solve: holes", 4),
    ("solve: front", 5),
    ("solve: elasticity", 1),
    ("solve: holes", 1024),
    ("solve: elasticity", 64),
    ("solve: sharp edges", 3),
    ("sweep", 200),
]
RIVALS = ["heat: NGSolve", "modes: NGSolve", "solid: NGSolve", "layer: solve_bvp", "reaction: solve_bvp"]
RIVALS += ["exact data: RBFInterpolator", "noisy data: RBFInterpolator"]


def rounded(number):
    """To three digits at most, with no exponent."""
    return "failed" if math.isnan(number) else f"{float(f'{number:.3g}'):,f}".rstrip("0").rstrip(".")


def seconds(cost, options):
    return cost.processor if options.cpu else cost.seconds


def sized(name, size):
    return f"{FEATURES[name].unit} {size:,}"


@cache
def measured(name, size, seed, cores=None):
    """The cost in Python, and a function that gives the command's, if there is a command."""
    folder = tempfile.TemporaryDirectory()
    found, process = call_afresh("features.lap", [name, size, seed], folder.name, cores)
    if found is None:
        return Cost(), Cost
    *times, command = found
    return Cost(*times, process.megabytes), command and (lambda: run([*RADIALIS, *command.split()], folder.name))


def start_up(options):
    def row(*arguments):
        with tempfile.TemporaryDirectory() as folder:
            plate = re.search(r"```toml\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
            Path(folder, "plate.toml").write_text(plate, "utf-8")
            commands = [*RADIALIS, *arguments], [sys.executable, "-c", "import scipy.linalg"]
            laps = [[seconds(run(command, folder), options) for command in commands] for _ in range(5)]
        ours, bare = map(min, zip(*laps, strict=True))
        return ours, bare, ours / bare

    yield "Command", "Seconds", "`import scipy.linalg`", "Ratio"
    yield "`radialis --help`", partial(row, "--help")
    yield "`radialis solve plate.toml`", partial(row, "solve", "plate.toml")
    yield "`radialis solve examples/bracket.toml`", partial(row, "solve", str(ROOT / "examples/bracket.toml"))


def features(options):
    def row(name, size):
        cost, in_shell = measured(name, size, options.seed)
        shell = in_shell and in_shell()
        more = (seconds(shell, options), shell.megabytes) if shell else ("", "")
        return sized(name, size), seconds(cost, options), cost.megabytes, *more

    yield "Feature", "Size", "Python, s", "MB", "Command, s", "MB"
    for name, feature in FEATURES.items():
        for size in [options.size] if options.size else ["small", "large"]:
            if not name.startswith("evaluate"):
                yield name, partial(row, name, getattr(feature, size))


def evaluation(options):
    def row(name, count):
        cost = measured(name, count, options.seed)[0]
        return count / seconds(cost, options) / 1e6, cost.megabytes

    yield "Solution", "Million points a second", "MB"
    for name, feature in FEATURES.items():
        if name.startswith("evaluate"):
            yield name, partial(row, name, feature.large)


def growth(options):
    def row(name, size):
        small, large = (measured(name, own, options.seed)[0] for own in (size, 10 * size))
        first, last = seconds(small, options), seconds(large, options)
        return f"{sized(name, size)} to {10 * size:,}", first, last, last / first, large.megabytes / small.megabytes

    yield "Feature", "Sizes", "Seconds", "At ten times", "Time ratio", "Memory ratio"
    for name, size in GROWING.items():
        yield name, partial(row, name, size)


def cores(options):
    def row(name, size):
        one, every = measured(name, size, options.seed, 1)[0], measured(name, size, options.seed)[0]
        return sized(name, size), one.seconds, every.seconds, one.seconds / every.seconds, every.megabytes

    yield "Feature", "Size", "One core, s", "All cores, s", "Gain", "MB"
    for name, size in ON_TWO_CORES:
        if options.size in (None, "small" if size == FEATURES[name].small else "large"):
            yield name, partial(row, name, size)


def rivals(options):
    def row(name):
        with tempfile.TemporaryDirectory() as folder:
            found, _ = call_afresh("rivals.race", [name.partition(":")[0], options.seed, options.cpu], folder)
        tol, ours, bare, checked = found or [math.nan] * 4
        return f"{tol:.0e}", ours, bare, checked, checked / ours

    yield "Race", "Error", "Radialis, s", "Rival, s", "With its check, s", "Rival over Radialis"
    for name in RIVALS:
        yield name, partial(row, name)


TABLES = {"start-up": start_up, "features": features, "evaluation": evaluation}
TABLES |= {"growth": growth, "cores": cores, "rivals": rivals}
