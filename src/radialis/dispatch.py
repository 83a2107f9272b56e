"""`solve`: a forward problem goes to the solver, and one with unknowns to the search for them."""

from radialis.arrays import short_buffers
from radialis.errors import ConvergenceError, ProblemError, StoppedError, located
from radialis.geometry.blur import shape_blur
from radialis.problem.keys import checked_tol
from radialis.problem.statement import Problem
from radialis.results.solution import Solution
from radialis.solver.equations.posedness import check_scope
from radialis.solver.solve import solve_forward
from radialis.threads import one_blas_thread
from radialis.watch import Callback, Watch


def solve(
    problem: Problem,
    tol: float | None = None,
    guess: Solution | None = None,
    *,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Solution:
    """Solve to a relative error of `tol`, by default the problem's own. Raises ConvergenceError if that fails.

    A nonlinear problem starts from the earlier solution `guess`, if one is given, and so do unknown constants.
    `callback` gets a Progress after each round or step. Ctrl-C, or `time_limit` in seconds, ends the solve with a
    StoppedError that holds the best result so far.
    """
    if not isinstance(problem, Problem):
        raise ProblemError(f"solve needs a Problem, as load_problem gives, not {type(problem).__name__}")
    with located(problem.origin), one_blas_thread(), short_buffers():
        goal = problem.tol if tol is None else checked_tol(tol)
        if not isinstance(guess, Solution | None):
            raise ProblemError("guess: this must be an earlier solution; a formula goes in [guess]")
        try:
            return Watch(problem, callback, time_limit).run(lambda: _solved(problem, goal, guess))
        except ConvergenceError as error:
            if error.solution is not None:
                error.solution.converged = False
            kind = StoppedError if isinstance(error, StoppedError) else ConvergenceError
            raise kind(f"{problem.origin}: {error}".removeprefix(": "), error.solution) from None


def _solved(problem: Problem, tol: float, guess: Solution | None) -> Solution:
    check_scope(problem)
    if not (problem.supplies and problem.supplies.fields):
        return _solved_alone(problem, tol, guess)
    from radialis.supplied.driven import solve_driven

    return solve_driven(problem, tol, guess, _solved_alone)


def _solved_alone(problem: Problem, tol: float, guess: Solution | None) -> Solution:
    """With what the rounding of the shape's coordinates may do added to the errors."""
    if not (blur := shape_blur(problem.domain, tol)):
        return _solved_on_exact_shape(problem, tol, guess)
    solution = _solved_on_exact_shape(problem, max(tol - blur, blur), guess)
    # An error may exceed tol of its own accord, as that of a fit to noisy readings does.
    is_spoilt = blur > tol or any(error <= solution.tol and error + blur > tol for error in solution.errors.values())
    solution.tol, solution.errors = tol, {name: error + blur for name, error in solution.errors.items()}
    if is_spoilt:
        raise ConvergenceError(
            f"tol = {tol:g} was not met: the domain lies so far from the origin, for its thickness, that the rounding "
            f"of its coordinates changes the answer by up to {blur:.1e}. Move it nearer, or ask for a looser tol.",
            solution,
        )
    return solution


def _solved_on_exact_shape(problem: Problem, tol: float, guess: Solution | None) -> Solution:
    if not problem.unknowns:
        return solve_forward(problem, tol, guess)
    from radialis.inverse.recover import recover  # forward problems start sooner without it

    return recover(problem, tol, guess)
