"""`solve`: the starts that are tried in turn."""

from contextlib import suppress

from radialis.approximation.patchwork import Approximation
from radialis.errors import ConvergenceError, ProblemError, located
from radialis.problem.keys import checked_tol
from radialis.problem.statement import Problem
from radialis.results.solution import Solution
from radialis.solver.adapt import Refinement
from radialis.solver.continuation import continued
from radialis.solver.forms import NoRootError
from radialis.solver.linear import LinearProblem
from radialis.solver.modes import find_modes
from radialis.solver.posedness import check_scope
from radialis.solver.starts import smoothing_problem
from radialis.solver.stepping import run_in_time
from radialis.threads import one_blas_thread

_START_TOL = 1e-2


def solve(problem: Problem, tol: float | None = None, guess: Solution | None = None) -> Solution:
    """Solve to a relative error of `tol`, by default the problem's own. Raises ConvergenceError if that fails.

    A nonlinear problem starts from the earlier solution `guess`, if one is given.
    """
    with located(problem.origin), one_blas_thread():
        tol = problem.tol if tol is None else checked_tol(tol)
        if not isinstance(guess, Solution | None):
            raise ProblemError("guess: this must be an earlier solution; a formula goes in [guess]")
        check_scope(problem)
        try:
            if problem.span:
                return run_in_time(problem, tol)
            if problem.eigen:
                return find_modes(problem, tol)
            if guess is None and (smooth := _smooth_start(problem)):
                with suppress(NoRootError):  # the constant start is then tried too
                    return Refinement(LinearProblem(problem, smooth), tol).run()
            start = None if guess is None else guess.approximation.without_deviations()
            with suppress(NoRootError):
                return Refinement(LinearProblem(problem, start), tol).run()
            return continued(LinearProblem(problem, start), tol)
        except ConvergenceError as error:
            raise ConvergenceError(f"{problem.origin}: {error}".removeprefix(": "), error.solution) from None


def _smooth_start(problem: Problem) -> Approximation | None:
    """For a nonlinear problem, the smoothest field with the values that its boundary fixes."""
    if all(equation.is_linear for equation in problem.all_equations()) or not (smoothing := smoothing_problem(problem)):
        return None
    try:
        return Refinement(LinearProblem(smoothing, None), _START_TOL).run().approximation.without_deviations()
    except (ProblemError, ConvergenceError):  # a piece may have no fixed value
        return None
