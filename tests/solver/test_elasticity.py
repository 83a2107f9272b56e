"""Elastic bodies: closed forms, rubber, singular corners, and stresses that have no limit."""

import math

import numpy as np
import pytest
from known import FREE, L_SHAPE, SQUARE, assert_right, plane_strain, solve
from scipy.optimize import brentq

BALANCE = "div(stress) = 0"


def with_definitions(keys, **more):
    return keys | {"define": keys["define"] | more}


def test_a_spherical_vessel_has_lames_hoop_stress():
    boundary, report = {"left": "dot(stress, normal) = -normal", "right": FREE}, {"hoop": "at(stress[1, 1], 1)"}
    keys = plane_strain() | {"coordinates": "spherical", "report": report}
    assert_right(solve("interval(1, 2)", BALANCE, boundary, tol=1e-8, **keys), hoop=5 / 7)


def test_a_spinning_shaft():
    boundary = {"top, bottom": ["u[1] = 0", "stress[0, 1] = 0"], "right": FREE}
    keys = plane_strain() | {"coordinates": "axisymmetric", "report": {"hoop": "at(stress[2, 2], 0, 0.5)"}}
    assert_right(solve(SQUARE, "div(stress) + (r, 0) = 0", boundary, **keys), hoop=(3 - 0.6) / (8 * 0.7))


def test_rubber_does_not_lock():
    keys = with_definitions(
        plane_strain(1, 0.49999), known="E/(1 + nu)*(sym(grad(ue)) + nu/(1 - 2*nu)*div(ue)*identity)"
    )
    answer = "curl(sin(2*x)*exp(y)) + 1e-5*(x*y, cos(y))"
    assert_right(solve(SQUARE, "div(stress) = div(known)", "u = ue", answer, **keys), u="ue")


def test_a_free_ring_is_held_by_constraints():
    boundary = {"bore": "dot(stress, normal) = -1e8*normal", "rest": FREE}
    keys = plane_strain(2e11) | {"shapes": {"bore": "disk((0, 0), 0.1)"}, "report": {"peak": "maximum(stress[0, 0])"}}
    solution = solve(
        "disk((0, 0), 0.2) - bore", BALANCE, boundary, constraints=["mean(u) = 0", "mean(curl(u)) = 0"], **keys
    )
    assert_right(solution, peak=1e8 * 5 / 3, u="1e8/3*1.3/2e11*(0.4 + 0.04/(x^2 + y^2))*(x, y)")


def test_a_notch_has_williams_eigenfunction():
    """The opening mode of a right-angled notch. Its faces are free, and only the far sides are given the answer."""
    half = 0.75 * math.pi
    power = brentq(lambda own: math.sin(2 * own * half) + own * math.sin(2 * half), 0.51, 0.9)
    mix = power * math.cos(2 * half) + math.cos(2 * power * half)
    along, across = (
        f"({1.8 + sign * mix}*{f}({power}*a) - {sign * power}*{f}({power - 2}*a))"
        for f, sign in (("cos", 1), ("sin", -1))
    )
    define = {"X": "(y - x)/sqrt(2)", "Y": "-(x + y)/sqrt(2)", "a": "atan2(Y, X)"}
    answer = f"(x^2 + y^2)^{power / 2}*({along}*(-1, 1) + {across}*(-1, -1))"
    keys = with_definitions(plane_strain(), **define) | {"parts": {"notch": "x*y == 0 and x >= 0 and y <= 0"}}
    assert_right(solve(L_SHAPE, BALANCE, {"notch": FREE, "rest": "u = ue"}, answer, **keys), u="ue")


def test_the_stress_in_a_notch_has_no_limit_but_the_energy_has():
    report = {"notch": "at(mises(stress), 0, 0)", "balance": "integral(inner(stress, strain))/integral(-u[1])"}
    keys = plane_strain() | {"parts": {"wall": "y == 1"}, "report": report}
    solution = solve(L_SHAPE, "div(stress) = (0, 1)", {"wall": "u = 0", "rest": FREE}, tol=1e-2, **keys)
    assert math.isnan(solution.report["notch"]) and math.isinf(solution.errors["notch"])
    assert np.isnan(solution.compute("maximum(mises(stress))")[0])
    assert_right(solution, balance=1)


def test_a_stiff_inclusion_under_even_tension():
    """With no Poisson contraction, u = (1 - c)*r + c/r outside and (1 + 3*c)*r inside."""
    c = -19 / 65
    keys = plane_strain(1, 0) | {"shapes": {"core": "disk((0, 0), 0.5)"}, "regions": {"core": {"E": 20}}}
    answer = f"where(x^2 + y^2 < 0.25, {1 + 3 * c}, {1 - c} + {c}/(x^2 + y^2))*(x, y)"
    solution = solve(
        "disk((0, 0), 1)", BALANCE, "u = (x, y)", answer, report={"core": "at(stress[0, 0], 0, 0)"}, **keys
    )
    assert_right(solution, u="ue", core=20 * (1 + 3 * c))


@pytest.mark.parametrize("rise", [100, 1e-6])
def test_a_heated_body_that_is_free_to_expand(rise):
    stress = "E/(1 - nu^2)*((1 - nu)*strain + (nu*trace(strain) - (1 + nu)*1e-5*T)*identity)"
    keys = with_definitions(plane_strain(2e11), stress=stress) | {"fields": {"u": "vector", "T": "scalar"}}
    boundary = {"left": ["u = ue", "T = 0"], "rest": [FREE, f"T = {rise}*x"]}
    solution = solve(SQUARE, [BALANCE, "laplace(T) = 0"], boundary, f"{1e-5 * rise}*((x^2 - y^2)/2, x*y)", **keys)
    assert_right(solution, u="ue", T=f"{rise}*x")


def test_a_pin_pulls_on_a_sheet_with_fibres():
    """The hole bears a net force, which takes the material's own fundamental solution."""
    stress = "4*strain + 3*trace(strain)*identity + 8*dot(dot(strain, fibre), fibre)*outer(fibre, fibre)"
    keys = with_definitions(plane_strain(), stress=stress, fibre="(0.6, 0.8)")
    keys |= {"shapes": {"pin": "disk((0.1, 0), 0.03)"}, "report": {"held": "integral(dot(stress, normal)[0], rest)"}}
    boundary = {"pin": "dot(stress, normal) = (1, 0)", "rest": "u = 0"}
    solution = solve("disk((0, 0), 1) - pin", BALANCE, boundary, tol=1e-4, **keys)
    assert_right(solution, held=-math.tau * 0.03)
    assert solution.patch_count <= 4
