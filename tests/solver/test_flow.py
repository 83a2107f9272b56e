"""Stokes and Navier-Stokes flow, and fields that are zero or faint beside the others."""

import math

import numpy as np
import pytest
from known import DISK, FLOW, SQUARE, STOKES, assert_right, solve, true_error

CLOSED = {"fields": FLOW, "constraints": "mean(p) = 0"}


def test_water_in_a_pipe_at_atmospheric_pressure():
    equations = ["1000*dot(grad(u), u) + grad(p) = 1e-3*laplace(u)", "div(u) = 0"]
    boundary = {"bottom": "u = ue", "top": ["p = 101325", "u[0] = 0"], "right": "u = 0"}
    keys = {"fields": FLOW, "coordinates": "axisymmetric"}
    solution = solve("rectangle((0, 0), (0.01, 0.1))", equations, boundary, "(0, 0.01*(1 - 1e4*r^2))", **keys)
    assert_right(solution, u="ue", p="101325 + 0.4*(0.1 - z)")


def test_stokes_drag_on_a_sphere():
    answer = "(0, 1)*(1 - 0.75/R - 0.25/R^3) + (r, z)*z*(0.75/R^5 - 0.75/R^3)"
    keys = {"coordinates": "axisymmetric", "shapes": {"ball": DISK}, "define": {"R": "sqrt(r^2 + z^2)"}} | CLOSED
    report = {"drag": "-integral(dot(2*sym(grad(u)) - p*identity, normal)[1], ball)"}
    domain, boundary = "(disk((0, 0), 2) - ball) & rectangle((0, -3), (3, 3))", {"ball": "u = 0", "rest": "u = ue"}
    solution = solve(domain, STOKES, boundary, answer, 1e-3, report=report, **keys)
    assert_right(solution, u="ue", p="-1.5*z/R^3", drag=6 * math.pi)


def test_a_periodic_array_of_fibres_has_the_drag_of_its_series():
    share, keys = 0.01, {"periodic": [["left", "right"], ["bottom", "top"]], "report": {"drag": "1/integral(u[0])"}}
    keys |= CLOSED | {"shapes": {"fibre": f"disk((0.5, 0.5), sqrt({share}/pi))"}}
    solution = solve(f"{SQUARE} - fibre", ["grad(p) = laplace(u) + (1, 0)", "div(u) = 0"], {"fibre": "u = 0"}, **keys)
    series = -0.5 * math.log(share) - 0.738 + share - 0.887 * share**2  # Sangani and Acrivos, with three decimals
    assert solution.report["drag"] == pytest.approx(4 * math.pi / series, rel=3e-4)


def test_the_corners_of_a_lid_are_left_out_of_the_pressure():
    solution = solve(SQUARE, STOKES, {"top": "u = (1, 0)", "rest": "u = 0"}, tol=1e-4, **CLOSED)
    assert sorted((own.field, *np.round(own.point, 9)) for own in solution.left_out) == [("p", 0, 1), ("p", 1, 1)]
    assert all(0 < own.radius < 0.02 for own in solution.left_out)
    finer = solve(SQUARE, STOKES, {"top": "u = (1, 0)", "rest": "u = 0"}, tol=1e-7, **CLOSED)
    assert all(true_error(solution, name, finer) <= solution.errors[name] for name in FLOW)


def test_two_fluids_in_shear():
    keys = CLOSED | {"define": {"mu": "where(y < 0.5, 1, 100)"}}
    equations, answer = ["grad(p) = div(2*mu*sym(grad(u)))", "div(u) = 0"], "(where(y < 0.5, 100*y, 49.5 + y), 0)"
    assert_right(solve(SQUARE, equations, "u = ue", answer, 1e-8, **keys), u="ue")


def test_a_pressure_that_is_zero_everywhere():
    boundary, answer = {"shaft": "u = (-y, x)", "rest": "u = 0"}, "(-y, x)*(4/(x^2 + y^2) - 1)/3"
    solution = solve("disk((0, 0), 2) - shaft", STOKES, boundary, answer, shapes={"shaft": DISK}, **CLOSED)
    assert_right(solution, u="ue")
    assert solution.left_out == [] and solution.compute("maximum(abs(p))")[0] < 1e-8


@pytest.mark.parametrize("faint", [1e-3, 1e-6])
def test_a_faint_pressure_beside_a_fast_shear_is_not_taken_for_zero(faint):
    answer = f"(y, 0) + {faint}*curl(x*exp(x)*cos(y))"
    define = {"wave": f"{-2 * faint}*exp(x)*sin(y)"}
    solution = solve(SQUARE, STOKES, "u = ue", answer, 1e-4, define=define, **CLOSED)
    assert_right(solution, u="ue", p="wave - mean(wave)")


@pytest.mark.parametrize("faint", [1e-3, 1e-8])
def test_a_faint_flow_beside_a_hydrostatic_pressure_is_not_taken_for_zero(faint):
    equations, answer = ["grad(p) = laplace(u) - (0, 1)", "div(u) = 0"], f"{faint}*curl(exp(3*x)*cos(3*y))"
    assert_right(solve(SQUARE, equations, "u = ue", answer, 1e-4, **CLOSED), u="ue", p="0.5 - y")


def test_water_at_rest():
    solution = solve(SQUARE, ["grad(p) = 1e-3*laplace(u) - (0, 9810)", "div(u) = 0"], "u = 0", **CLOSED)
    assert_right(solution, p="9810*(0.5 - y)")
    assert np.abs(solution.evaluate("u", [(0.3, 0.4), (0.8, 0.9)])).max() < 1e-12 * 9810 / 1e-3
