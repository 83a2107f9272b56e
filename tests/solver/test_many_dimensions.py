"""Boxes and balls in four to ten dimensions."""

import math
from functools import cache

import numpy as np
import pytest
from known import solve

from radialis import ConvergenceError, Problem, ProblemError
from radialis.geometry.convex import Block, Round
from radialis.network.sparse import Profile, SparseLattice
from radialis.solver.sparse import tiling


def box(dimension, low=0):
    return f"box({(low,) * dimension}, {(1,) * dimension})"


def ball(dimension):
    return f"ball({(0,) * dimension}, 1)"


def over(dimension, term, sign="+"):
    return "(" + sign.join(term.replace("X", f"x{axis + 1}") for axis in range(dimension)) + ")"


def manufactured(domain, answer, tol, operator="-laplace(U)", boundary="u = ue", **keys):
    return solve(domain, f"{operator.replace('U', 'u')} = {operator.replace('U', 'ue')}", boundary, answer, tol, **keys)


def assert_right(solution, most_neurons):
    body = solution.problem.domain.pieces[0].inside
    points = body.evenly(np.random.default_rng(0).random((len(body.centre) + 1, 4000))).T
    found, truth = (solution.evaluate(name, points) for name in ("u", "ue"))
    assert np.sqrt(np.mean(np.abs(found - truth) ** 2)) / truth.std() <= solution.error + 1e-13
    assert solution.error <= solution.tol and solution.neuron_count <= most_neurons


@pytest.mark.parametrize(
    ("domain", "answer", "tol"),
    [
        (box(10), over(10, "sin(3*X)"), 1e-6),
        (box(8, -1), "x1 + 0.01*x1*x2*x3*x4*x7", 1e-6),
        (box(10, -1), f"exp(-{over(10, 'X^2')})", 1e-3),
        (ball(6), f"sin({over(6, 'X')}) + x1*x2", 1e-4),
        (box(5), f"x1 + {over(5, 'exp(-300*(X - 0.3)^2)', '*')}", 1e-4),
    ],
)
def test_a_simple_solution_needs_few_neurons(domain, answer, tol):
    assert_right(manufactured(domain, answer, tol), 150)


def test_varying_coefficients_nonlinear_terms_and_mixed_conditions():
    boundary = {"left": "u = ue", "x5_high": "dn(u) + u = dn(ue) + ue", "rest": "dn(u) = dn(ue)"}
    operator = "-div((2 + x1*x2)*grad(U)) + U^3"
    assert_right(manufactured(box(5), "sin(x1 + x5) + x3^2", 1e-5, operator, boundary), 150)


def test_a_free_level_needs_a_constraint_and_fluxes_that_balance():
    keys = {"domain": box(4), "answer": "cos(pi*x1) + cos(pi*x4)", "tol": 1e-5}
    assert_right(manufactured(boundary="dn(u) = 0", constraints=["mean(u) = 0"], **keys), 100)
    with pytest.raises(ProblemError, match="not unique"):
        manufactured(boundary="dn(u) = 0", **keys)
    with pytest.raises(ProblemError, match="no solution"):
        manufactured(boundary="dn(u) = 1", constraints=["mean(u) = 0"], **keys)


def test_a_report_brings_out_a_term_too_faint_for_the_field():
    report = {"twist": "at(diff(u, x2, x3), 0, 0, 0, 0, 0)"}
    solution = manufactured(box(5, -1), "sin(x1) + 1e-5*x2*x3", 1e-2, report=report)
    assert solution.report["twist"] == pytest.approx(1e-5, rel=1e-2)


def test_heat_decays():
    start = over(6, "sin(X)")
    keys = {"time": [0, 1], "initial": {"u": start}}
    assert_right(solve(box(6), "diff(u, t) = laplace(u)", "u = ue", f"exp(-t)*{start}", 1e-3, **keys), 150)


def test_modes_of_another_symmetry_are_not_missed():
    keys = {"eigen": {"value": "lambda", "count": 6}, "tol": 1e-2}
    solution = solve(box(4), "-laplace(u) = lambda*u", "dn(u) = 0", **keys)
    assert solution.eigenvalues == pytest.approx(math.pi**2 * np.array([0, 1, 1, 1, 1, 2]), rel=1e-2)


def test_a_constant_is_found_from_a_constraint():
    keys = {"unknowns": {"q": 1}, "constraints": ["at(u, 0, 0, 0, 0, 0) = 2"]}
    assert solve(ball(5), "-laplace(u) = q", "u = 0", **keys).unknowns["q"] == pytest.approx(20, rel=1e-6)


torsion = cache(lambda: solve(f"translate({ball(7)}, (0, 0, 0, 0, 0, 0, 2))", "-laplace(u) = 14", "u = 0", tol=1e-4))
waves = cache(lambda: manufactured(box(6), over(6, "sin(7*X)"), 1e-5, report={"a": "mean(u)", "b": "mean(dn(u), top)"}))
VOLUME = 16 * math.pi**3 / 105


@pytest.mark.parametrize(
    ("solution", "text", "truth"),
    [
        (torsion, "integral(u)", 2 * VOLUME / 9),
        (torsion, "integral(dn(u), all)", -14 * VOLUME),
        (torsion, "at(dn(u), 1, 0, 0, 0, 0, 0, 2)", -2),
        (torsion, "maximum(u + x1)", 1.25),
        (torsion, "minimum(x7, all)", 1),
        (waves, "mean(u)", 6 * (1 - math.cos(7)) / 7),
        (waves, "integral(dn(u), x6_high)", 7 * math.cos(7)),
        (waves, "minimum(u)", -6),
    ],
)
def test_reported_numbers(solution, text, truth):
    value, error = solution().compute(text)
    assert abs(value / truth - 1) <= error + 1e-13 <= solution().tol


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("integral(where(x1 + x2 < 1, 1, 0))", 0.5),
        (f"mean(1 + 1e9*exp(-1e3*{over(6, '(X - 0.4)^2')}))", 1 + math.pi**3),
    ],
)
def test_rough_integrands_have_honest_errors(text, truth):
    value, error = waves().compute(text)
    assert abs(value - truth) <= error * value


@pytest.mark.parametrize(
    ("equation", "boundary"),
    [
        ("-laplace(u) = 1", "u = 0"),
        (f"-laplace(u) = where({over(6, '(X - 0.37)^2')} < 1e-3, 1e9, 0)", "u = x1"),
        ("laplace(u) = 0", f"u = x1 + 1e6*exp(-900*({over(5, '(X - 0.37)^2')} + x6^2))"),
    ],
)
def test_singular_edges_and_narrow_bumps_are_not_passed_off_as_solved(monkeypatch, equation, boundary):
    monkeypatch.setattr(tiling, "NEURON_LIMIT", 100)
    with pytest.raises(ConvergenceError, match="neuron"):
        solve(box(6), equation, boundary, tol=1e-3)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"domain": box(11)}, "limit is 10"),
        ({"domain": ball(11)}, "limit is 10"),
        ({"domain": f"{box(4)} - {ball(4)}"}, "combined"),
        ({"domain": f"rotate({box(4)}, 1)"}, "turned"),
        ({"periodic": [["left", "right"]]}, "periodic"),
        ({"parts": {"half": "x1 == 0 and x2 < 0.5"}}, "whole sides"),
    ],
)
def test_what_is_refused(keys, cause):
    with pytest.raises(ProblemError, match=cause):
        Problem(**{"domain": box(4), "equations": "laplace(u) = 1", "boundary": {"all": "u = 0"}} | keys)


def test_sparse_grids_are_exact_to_their_degree():
    points, weights = Block(np.zeros(5), np.ones(5)).rule(3)
    assert (points[0] ** 3 * points[2] ** 2 * points[4] ** 2) @ weights == pytest.approx(1 / 36, rel=1e-12)
    points, weights = Round(np.zeros(5), 1.0).rule(3)
    assert (points[0] ** 4 * points[3] ** 2) @ weights == pytest.approx(3 / (7 * 9 * 11), rel=1e-12)


@pytest.mark.parametrize("orders", [(0, 0, 0, 0), (1, 0, 0, 0), (0, 1, 0, 1), (2, 0, 1, 0)])
def test_the_neurons_derivatives_agree_with_differences(orders):
    random = np.random.default_rng(1)
    bends = random.normal(size=(4, 4)) / 9
    profiles = [Profile(0.1, random.normal(size=4) / 4, bends + bends.T, sharpness) for sharpness in (0.0, 0.5)]
    lattice = SparseLattice(np.array([1, 2, 0.5, 1]), 2.0, profiles, random.integers(0, 3, (6, 40)), 0)
    points, step = random.uniform(-0.4, 0.4, (4, 9)), np.array([[0], [0], [1e-5], [0]])
    ahead, behind = (lattice.rows(points + own, {orders: 1.0}) for own in (step, -step))
    slopes = lattice.rows(points, {(*orders[:2], orders[2] + 1, orders[3]): 1.0})
    assert np.abs((ahead - behind) / 2e-5 - slopes).max() <= 1e-7 * np.abs(slopes).max()
