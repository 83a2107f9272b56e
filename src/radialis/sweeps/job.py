"""What a worker is sent once, and what it does with each chain of points."""

import hashlib
import json
import math
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

from radialis.dispatch import solve
from radialis.errors import ConvergenceError, ProblemError
from radialis.problem.keys import redefined
from radialis.problem.statement import Problem
from radialis.results.solution import Solution, eigenvalue_names
from radialis.sweeps.points import Point
from radialis.sweeps.table import CRASHED, REFUSED, SOLVED, UNMET, WAITING, Outcome
from radialis.threads import one_blas_thread


class Job:
    """It holds every file that a point reads, since a worker may have none of them."""

    def __init__(self, problem: Problem, points: Sequence[Point], tol: float | None) -> None:
        self._keys, self._tol, self._inputs = problem.keys, tol, problem.inputs.copy()
        for name, text in {pair for point in points for pair in point.items() if "table" in str(pair[1])}:
            with suppress(ProblemError):  # that point's row will say why
                Problem.from_keys(redefined(problem.keys, {name: text}), "", self._inputs)
        self._inputs.folder = None

    def run(self, points: Sequence[Point]) -> list[Outcome]:
        outcomes, solution = [], None
        for point in points:
            try:
                with one_blas_thread():
                    outcomes.append(_solved(solution := self._solve(point, solution)))
            except (ProblemError, ConvergenceError) as error:
                status = REFUSED if isinstance(error, ProblemError) else UNMET
                outcomes.append(Outcome(status, " ".join(str(error).split())))
            except Exception as error:  # such as a lack of memory, which the other points may not meet
                outcomes.append(Outcome(CRASHED, f"{type(error).__name__}: {error}"))
        return outcomes

    def _solve(self, point: Point, guess: Solution | None) -> Solution:
        problem = Problem.from_keys(redefined(self._keys, point), "", self._inputs.copy())
        if guess is not None:
            with suppress(ProblemError, ConvergenceError):  # the last point may be a worse start than none
                return solve(problem, self._tol, guess)
        return solve(problem, self._tol)

    def fingerprint(self, problem: Problem) -> str:
        """It changes with all that could change a row, apart from the row's own values."""
        files = {name: hashlib.sha256(data).hexdigest() for name, data in sorted(self._inputs.contents.items())}
        parts = [
            version("radialis"),
            problem.plain_keys(),
            files,
            self._tol,
            problem.supplies and problem.supplies.digest(),
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _solved(solution: Solution) -> Outcome:
    results, errors = solution.numbers()
    return Outcome(
        SOLVED,
        "",
        {name: complex(own) if isinstance(own, complex) else float(own) for name, own in results.items()},
        {name: float(own) for name, own in errors.items()},
        {name: float(own) for name, own in solution.standard_errors.items()},
    )


def blank(problem: Problem) -> Outcome:
    """With the names that a solved point has."""
    constants = [name for name, own in problem.unknowns.items() if own.shape is None]
    eigenvalues = eigenvalue_names(problem.eigen.count if problem.eigen else 0)
    results = dict.fromkeys([*eigenvalues, *constants, *problem.reports], math.nan)
    return Outcome(
        WAITING, "", results, results | dict.fromkeys(problem.fields, math.nan), results if problem.data else {}
    )
