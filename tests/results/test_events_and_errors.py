"""Numbers that a solution could give wrongly with a small error."""

import math

import pytest
from scipy.optimize import brentq

from radialis import ConvergenceError, Problem, ProblemError, solve

IN_TIME = {"domain": "interval(0, 1)", "initial": {"u": 0}}
PEAK = math.pi - math.atan(10)


def swing(t):
    return math.sin(t) * math.exp(t / 10)


@pytest.mark.parametrize("excess", [-1e-3, 1e-3, -1e-7])
def test_a_level_that_an_earlier_peak_only_just_reaches_or_misses(excess):
    """Which of two swings gets there first hangs on far less than tol."""
    level = swing(PEAK) * (1 + excess)
    problem = Problem(
        **IN_TIME,
        time=[0, 12],
        equations="diff(u, t) = laplace(u) + sin(pi*x)*exp(t/10)*(cos(t) + (0.1 + pi^2)*sin(t))",
        boundary={"all": "u = 0"},
        report={"first": f"when(at(u, 0.5) > {level!r})"},
    )
    try:
        solution = solve(problem, 1e-2)
    except ConvergenceError as error:
        assert abs(excess) < 1e-6
        solution = error.solution
    exact = brentq(lambda t: swing(t) - level, 0, PEAK + 2 * math.pi * (excess > 0))
    assert abs(solution.report["first"] - exact) <= solution.errors["first"] * solution.report["first"]


@pytest.mark.parametrize("condition", ["at(u, 1)/at(u, 0) > 1.1", "sqrt(0.5 - mean(u)) > 2"])
def test_a_condition_that_is_undefined_is_refused(condition):
    keys = {"time": [0, 1], "equations": "diff(u, t) = laplace(u) + 1 + x", "boundary": {"all": "dn(u) = 0"}}
    with pytest.raises(ProblemError, match="the condition is undefined at the time"):
        solve(Problem(**IN_TIME, **keys, report={"first": f"when({condition})"}), 1e-2)


@pytest.mark.parametrize(
    "keys", [{"define": {"s": 8}}, {"unknowns": {"s": 1}, "constraints": "maximum(u) = 0.01"}], ids=["known", "unknown"]
)
def test_the_rounding_of_far_coordinates_is_in_every_error(keys):
    problem = Problem(domain="interval(1e7, 1e7 + 0.1)", equations="-laplace(u) = s", boundary={"all": "u = 0"}, **keys)
    solution = solve(problem, 1e-6)
    value, error = solution.compute("s/maximum(u)")
    assert 1e-9 < abs(value / 800 - 1) <= min(error, *solution.errors.values())
