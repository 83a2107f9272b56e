"""What the command loads decides how soon it answers."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

BRACKET = Path(__file__).parents[2] / "examples" / "bracket.toml"


def loaded_by(*arguments):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from radialis.cli import main; main()"
    run = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    assert "radialis.cli" in run.stdout.split() and not run.stderr
    return set(run.stdout.split())


@pytest.mark.parametrize("command", [[], ["solve"], ["fit"]])
def test_help_loads_neither_numpy_nor_scipy(command):
    assert not {"numpy", "scipy"} & loaded_by(*command, "--help")


def test_a_steady_solve_loads_nothing_for_time_modes_solids_or_pictures():
    unused = {"scipy.sparse", "scipy.optimize", "scipy.spatial", "radialis.solver.stepping", "manifold3d", "matplotlib"}
    assert not unused & loaded_by("solve", BRACKET, "--tol", "1e-2")


def test_the_version():
    assert version("radialis") in (printed := loaded_by("--version")) and "numpy" not in printed
