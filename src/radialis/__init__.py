"""Solve differential equations to a tolerance with radial-basis-function networks and no mesh."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from radialis.errors import ConvergenceError, ProblemError, StoppedError

if TYPE_CHECKING:
    from radialis import optimize
    from radialis.dispatch import solve
    from radialis.output.shape import Shape
    from radialis.problem.file import load_problem
    from radialis.problem.statement import Problem
    from radialis.results.solution import Solution
    from radialis.saving.solutions import load_solution
    from radialis.sweeps.running import sweep
    from radialis.sweeps.table import Sweep
    from radialis.training.fitting import fit
    from radialis.training.problems import train
    from radialis.watch import Progress

__all__ = [
    "ConvergenceError",
    "Problem",
    "ProblemError",
    "Progress",
    "Shape",
    "Solution",
    "StoppedError",
    "Sweep",
    "fit",
    "load_problem",
    "load_solution",
    "optimize",
    "solve",
    "sweep",
    "train",
]

# Loaded on first use, so that the command line starts without NumPy and SciPy.
_HOMES = {
    "Problem": "problem.statement",
    "Progress": "watch",
    "Shape": "output.shape",
    "Solution": "results.solution",
    "Sweep": "sweeps.table",
    "fit": "training.fitting",
    "load_problem": "problem.file",
    "load_solution": "saving.solutions",
    "solve": "dispatch",
    "sweep": "sweeps.running",
    "train": "training.problems",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # or a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> Any:
        if name == "optimize":
            return import_module("radialis.optimize")
        if name not in _HOMES:
            raise AttributeError(f"module 'radialis' has no attribute '{name}'")
        value = globals()[name] = getattr(import_module(f"radialis.{_HOMES[name]}"), name)
        return value
