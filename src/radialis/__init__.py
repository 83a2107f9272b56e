"""Solve differential equations to a tolerance with radial-basis-function networks and no mesh."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from radialis.errors import ConvergenceError, ProblemError

if TYPE_CHECKING:
    from radialis.problem.file import load_problem
    from radialis.problem.statement import Problem
    from radialis.results.solution import Solution
    from radialis.solver.adapt import solve

__all__ = ["ConvergenceError", "Problem", "ProblemError", "Solution", "load_problem", "solve"]

# Loaded on first use, so that the command line starts without NumPy and SciPy.
_HOMES = {
    "Problem": "problem.statement",
    "Solution": "results.solution",
    "load_problem": "problem.file",
    "solve": "solver.adapt",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'radialis' has no attribute '{name}'")
    value = globals()[name] = getattr(import_module(f"radialis.{_HOMES[name]}"), name)
    return value
