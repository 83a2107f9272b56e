import math
from pathlib import Path

import numpy as np
import pytest
from known import DISK, L_SHAPE, LINE, SQUARE, solve

import radialis

ODD = np.arange(1, 2001, 2.0)


@pytest.fixture(scope="module")
def dome():
    return solve(DISK, "-laplace(u) = 4", "u = 0", tol=1e-9)  # u = 1 - r^2


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("at(u, 0.3, 0.4)", 0.75),
        ("at(dn(u), 0.6, 0.8)", -2),
        ("at(laplace(u), 0, 0)", -4),
        ("integral(u)", math.pi / 2),
        ("integral(1, all)", math.tau),
        ("integral(dn(u), all)", -2 * math.tau),
        ("mean((u - mean(u))^2)", 1 / 12),
        ("integral(u/sqrt(x^2 + y^2))", 4 * math.pi / 3),
        ("integral(u*exp(-((x - 0.3)^2 + (y - 0.4)^2)/1e-8))", math.pi * 1e-8 * (0.75 - 1e-8)),
        ("maximum(u + x)", 1.25),
        ("argmax(u + x)[0]", 0.5),
        ("minimum(u + x + y)", -math.sqrt(2)),
        ("maximum(exp(-((x - 0.3)^2 + (y - 0.4)^2)/1e-8))", 1),
        ("maximum(y*dn(u), all)", 2),
    ],
)
def test_compute_is_right_within_its_error(dome, expression, expected):
    value, error = dome.compute(expression)
    assert error < 1e-6
    assert abs(value / expected - 1) <= max(2 * error, 1e-13)


def test_compute_keeps_a_vector_shape(dome):
    value, _ = dome.compute("at(grad(u), 0.3, 0.4)")
    np.testing.assert_allclose(value, [-0.6, -0.8], rtol=1e-9)


def test_evaluate_has_the_boundary_inside_and_nan_outside(dome):
    points = np.array([(0.6, 0.8), (1.0, 0.0), (0.0, 0.5), (0.8, 0.8), (np.nan, 0.0)])
    np.testing.assert_allclose(dome.evaluate("u", points), [0, 0, 0.75, np.nan, np.nan], atol=1e-9)
    np.testing.assert_allclose(dome.evaluate("grad(u)", points[:3]), -2 * points[:3], atol=1e-9)
    assert dome.evaluate("grad(grad(u))", np.empty((0, 2))).shape == (0, 2, 2)
    with pytest.raises(radialis.ProblemError, match=r"shape \(n, 2\)"):
        dome.evaluate("u", np.zeros((4, 3)))


def test_torsion_of_a_square_matches_its_series():
    reports = {"J": "2*integral(u)", "outflow": "integral(-dn(u), all)", "stress": "maximum(norm(grad(u)))"}
    solution = solve(SQUARE, "-laplace(u) = 2", "u = 0", tol=1e-9, report=reports)
    stiffness = 1 / 3 - 64 / math.pi**5 * (np.tanh(ODD * math.pi / 2) / ODD**5).sum()
    stress = 1 - 8 / math.pi**2 * (1 / (ODD[:20] ** 2 * np.cosh(ODD[:20] * math.pi / 2))).sum()
    assert solution.report == pytest.approx({"J": stiffness, "outflow": 2, "stress": stress}, rel=1e-9)
    assert max(solution.errors.values()) <= 1e-9


def test_a_small_number_is_met_relative_to_itself():
    boundary = {"left": "u = 1", "right": "u = 0"}
    solution = solve(LINE, "laplace(u) = 400*u", boundary, tol=1e-4, report={"far": "at(u, 0.9)"})
    assert solution.report["far"] == pytest.approx(math.sinh(2) / math.sinh(20), rel=1e-4)


def test_zero_and_no_limit_are_told_apart_from_numbers():
    reports = {"edge": "at(u, 1, 0.5)", "notch": "at(norm(grad(u)), 0, 0)", "flow": "integral(dn(u), all)"}
    solution = solve(L_SHAPE, "-laplace(u) = 1", "u = 0", tol=1e-5, report=reports)
    assert solution.report["edge"] == 0
    assert math.isnan(solution.report["notch"]) and solution.errors["notch"] == math.inf
    assert solution.report["flow"] == pytest.approx(-3, rel=1e-5)


def test_the_bracket_example_balances_its_heat():
    solution = radialis.solve(radialis.load_problem(Path(__file__).parents[2] / "examples" / "bracket.toml"))
    to_foot, _ = solution.compute("integral(-k*dn(T), foot)")
    assert solution.report["to_vents"] + to_foot == pytest.approx(solution.report["heat_in"], rel=2e-6)


@pytest.mark.parametrize(("width", "tol"), [(1e-6, 1e-9), (1e-9, 1e-6)])
def test_the_wall_slope_of_a_thin_layer_keeps_its_digits(width, tol):
    equation, ends = f"-{width}*diff(u, x, 2) + diff(u, x) = 0", {"left": "u = 0", "right": "u = 1"}
    solution = solve(LINE, equation, ends, tol=tol, report={"slope": "at(diff(u, x), 1)"})
    assert abs(solution.report["slope"] * width - 1) <= solution.errors["slope"] <= tol


@pytest.mark.parametrize(("sign", "turn"), [("+", 0), ("-", 0), ("+", 0.7)])
def test_a_cusp_that_points_inward_is_solved_as_a_crack(sign, turn):
    cardioid = f"curve(((1 {sign} cos(s))*cos(s), (1 {sign} cos(s))*sin(s)), s, 0, 2*pi)"
    solution = solve(f"rotate({cardioid}, {turn})", "-laplace(u) = 4", "u = 0", tol=1e-8, report={"J": "integral(u)"})
    assert abs(solution.report["J"] / (17 * math.pi / 16) - 1) <= solution.errors["J"] <= 1e-8
    assert solution.neuron_count < 1000


def test_a_level_that_cancels_leaves_its_rounding_in_the_error():
    found = solve(SQUARE, "laplace(u) = 0", "u = 300 + 1e-7*x", tol=1e-3, report={"rise": "at(u, 0.3, 0.5) - 300"})
    assert abs(found.report["rise"] / 3e-8 - 1) <= found.errors["rise"] <= 1e-3
