"""`solve`: a forward problem goes to the solver, and one with unknowns to the search for them."""

from radialis.errors import ConvergenceError, ProblemError, located
from radialis.problem.keys import checked_tol
from radialis.problem.statement import Problem
from radialis.results.solution import Solution
from radialis.solver.posedness import check_scope
from radialis.solver.solve import solve_forward
from radialis.threads import one_blas_thread


def solve(problem: Problem, tol: float | None = None, guess: Solution | None = None) -> Solution:
    """Solve to a relative error of `tol`, by default the problem's own. Raises ConvergenceError if that fails.

    A nonlinear problem starts from the earlier solution `guess`, if one is given, and so do unknown constants.
    """
    with located(problem.origin), one_blas_thread():
        tol = problem.tol if tol is None else checked_tol(tol)
        if not isinstance(guess, Solution | None):
            raise ProblemError("guess: this must be an earlier solution; a formula goes in [guess]")
        check_scope(problem)
        try:
            if not problem.unknowns:
                return solve_forward(problem, tol, guess)
            from radialis.inverse.recover import recover  # forward problems start sooner without it

            return recover(problem, tol, guess)
        except ConvergenceError as error:
            raise ConvergenceError(f"{problem.origin}: {error}".removeprefix(": "), error.solution) from None
