"""A problem with no unknowns: the starts that are tried in turn."""

from contextlib import suppress

from radialis.approximation.patchwork import Approximation
from radialis.errors import ConvergenceError, ProblemError
from radialis.problem.statement import Problem
from radialis.results.solution import Solution
from radialis.solver.adapt import Refinement
from radialis.solver.continuation import continued
from radialis.solver.equations.forms import NoRootError
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.starts import smoothing_problem

_START_TOL = 1e-2


def solve_forward(problem: Problem, tol: float, guess: Solution | None) -> Solution:
    if problem.span:
        from radialis.solver.stepping import run_in_time  # steady problems start sooner without these

        return run_in_time(problem, tol)
    if problem.eigen:
        from radialis.solver.modes import find_modes

        return find_modes(problem, tol)
    if guess is None and (smooth := _smooth_start(problem)):
        with suppress(NoRootError):  # the constant start is then tried too
            return Refinement(LinearProblem(problem, smooth), tol).run()
    start = None if guess is None else guess.approximation.without_deviations()
    with suppress(NoRootError):
        return Refinement(LinearProblem(problem, start), tol).run()
    return continued(LinearProblem(problem, start), tol)


def _smooth_start(problem: Problem) -> Approximation | None:
    """For a nonlinear problem, the smoothest field with the values that its boundary fixes."""
    if problem.domain.dimension > 3:  # that field is seldom as simple as the solution
        return None
    if all(equation.is_linear for equation in problem.all_equations()) or not (smoothing := smoothing_problem(problem)):
        return None
    try:
        return Refinement(LinearProblem(smoothing, None), _START_TOL).run().approximation.without_deviations()
    except (ProblemError, ConvergenceError):  # a piece may have no fixed value
        return None
