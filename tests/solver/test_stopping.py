"""Callbacks, time limits and Ctrl-C, for every kind of solve."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest

import radialis
from radialis import watch

PLATE = {"domain": "rectangle((0, 0), (1, 1))", "boundary": {"all": "u = 0"}}
ROD = {"domain": "interval(0, 1)", "boundary": {"all": "u = 0"}}
PROBLEMS = {
    "refining": PLATE | {"equations": "-laplace(u) = 1 + x*y", "tol": 1e-10, "report": {"top": "at(u, 0.5, 0.5)"}},
    "newton": PLATE | {"equations": "-laplace(u) = 3*exp(u)", "tol": 1e-5, "report": {"top": "at(u, 0.5, 0.5)"}},
    "stepping": ROD | {"equations": "diff(u, t) = laplace(u)", "time": [0, 1], "initial": {"u": "sin(pi*x)"}},
    "modes": {
        "domain": "polygon([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)])",
        "boundary": {"all": "u = 0"},
        "equations": "-laplace(u) = lambda*u",
        "eigen": {"value": "lambda", "count": 1},
        "tol": 1e-9,
    },
    "unknowns": ROD | {"equations": "-k*laplace(u) = 1", "unknowns": {"k": 1}, "constraints": "at(u, 0.5) = 0.01"},
}


def stopped(stage, error=StopIteration, count=1):
    seen = []

    def callback(progress):
        seen.extend([progress] * (progress.stage == stage))
        if len(seen) == count:
            raise error

    with pytest.raises(radialis.StoppedError, match="not converged") as caught:
        radialis.solve(radialis.Problem(**PROBLEMS[stage]), callback=callback)
    assert not caught.value.solution.converged and "not converged" in repr(caught.value.solution)
    return caught.value.solution, seen[-1]


@pytest.mark.parametrize("error", [StopIteration, KeyboardInterrupt])
@pytest.mark.parametrize("stage", ["refining", "newton"])
def test_a_steady_solve_keeps_a_result_whose_errors_hold(stage, error, capfd):
    solution, progress = stopped(stage, error)
    finished = radialis.solve(solution.problem)
    assert finished.converged and solution.error == progress.error > solution.tol
    assert abs(solution.report["top"] / finished.report["top"] - 1) <= solution.errors["top"]
    assert capfd.readouterr() == ("", "")


def test_a_run_in_time_keeps_the_times_that_it_reached():
    solution, progress = stopped("stepping", KeyboardInterrupt, count=2)
    assert 0 < progress.time < 1 and solution.step_count == 2
    assert solution.evaluate("u", [0.5])[0] == pytest.approx(math.exp(-(math.pi**2) * progress.time), rel=1e-5)
    with pytest.raises(radialis.ProblemError, match="reaches only"):
        solution.evaluate("u", [0.5], t=1)


def test_a_search_for_modes_keeps_its_eigenvalues():
    solution, _ = stopped("modes")
    assert abs(solution.eigenvalues[0] / 9.6397238440219 - 1) <= solution.eigenvalue_errors[0] < 0.01


def test_a_search_for_unknowns_keeps_its_values_and_claims_no_digit():
    solution, progress = stopped("unknowns", count=3)
    assert solution.unknowns == progress.unknowns and 1.1 < solution.unknowns["k"] < 25
    assert solution.errors["k"] >= 1


@pytest.mark.parametrize("stage", ["newton", "stepping", "unknowns"])
def test_a_time_limit_may_strike_anywhere(stage, monkeypatch):
    """The clock ticks each time that it is read."""
    problem, ticks, kept = radialis.Problem(**PROBLEMS[stage]), itertools.count(), []
    monkeypatch.setattr(watch, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    radialis.solve(problem)
    for limit in np.linspace(1, next(ticks) - 3, 6):
        with pytest.raises(radialis.StoppedError, match="time limit") as caught:
            radialis.solve(problem, time_limit=limit)
        kept.append(caught.value.solution)
    assert kept[0] is None and np.isfinite(kept[-1].evaluate("u", [0.5] * problem.domain.dimension)).all()


def test_a_missed_tolerance_is_marked_too(monkeypatch):
    monkeypatch.setattr("radialis.solver.failure._ROUNDS", 1)
    with pytest.raises(radialis.ConvergenceError) as caught:
        radialis.solve(radialis.Problem(**PROBLEMS["refining"]))
    assert not caught.value.solution.converged and not isinstance(caught.value, radialis.StoppedError)


@pytest.mark.parametrize("option", [{"time_limit": 0}, {"time_limit": math.nan}, {"time_limit": "1"}, {"callback": 1}])
def test_bad_options_are_refused(option):
    with pytest.raises(radialis.ProblemError, match="time limit|callback"):
        radialis.solve(radialis.Problem(**PROBLEMS["newton"]), **option)
