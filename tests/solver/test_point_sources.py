"""delta(...) in a solve, and the neighbourhoods that are left out round it."""

import math

import numpy as np
import pytest
from known import DISK, FLOW, LINE, SQUARE, assert_right, plane_strain, solve

import radialis

RADIUS = {"R": "sqrt(x^2 + y^2)"}
CLAMPED = ["u = 0", "dn(u) = 0"]

# domain, equation, boundary, answer, other keys
CASES = {
    "off centre in a disk": (
        DISK,
        "-laplace(u) = delta(0.5, 0)",
        "u = 0",
        "log(((0.5*x - 1)^2 + y^2/4)/((x - 0.5)^2 + y^2))/(4*pi)",
        {},
    ),
    "sound": (
        SQUARE,
        "laplace(u) + 400*u = -delta(0.3, 0.4)",
        "dn(u) - 20j*u = dn(ue) - 20j*ue",
        "0.25j*(besselj(0, phase) + 1j*bessely(0, phase))",
        {"define": {"phase": "20*sqrt((x - 0.3)^2 + (y - 0.4)^2)"}},
    ),
    "on the axis": (
        "rectangle((0, -1), (1, 1))",
        "-laplace(u) = delta(0, 0.2)",
        "u = ue",
        "1/(4*pi*sqrt(r^2 + (z - 0.2)^2)) + z",
        {"coordinates": "axisymmetric"},
    ),
    "in a ball": (
        LINE,
        "-laplace(u) + 4*u = delta(0)",
        "u = 0",
        "sinh(2*(1 - r))/(4*pi*r*sinh(2))",
        {"coordinates": "spherical"},
    ),
    "in a core": (
        DISK,
        "-div(where(x^2 + y^2 < 0.25, 5, 1)*grad(u)) = delta(0, 0)",
        "u = 0",
        "-where(R < 0.5, log(2*R)/5 + log(0.5), log(R))/(2*pi)",
        {"define": RADIUS},
    ),
    "on a plate": (
        DISK,
        "laplace(laplace(u)) = delta(0, 0)",
        CLAMPED,
        "(1 - R^2 + 2*R^2*log(R))/(16*pi)",
        {"define": RADIUS},
    ),
    "on a round plate": (
        LINE,
        "laplace(laplace(u)) = delta(0)",
        {"right": CLAMPED},
        "(1 - r^2 + 2*r^2*log(r))/(16*pi)",
        {"coordinates": "axisymmetric"},
    ),
    "a spring on a string": (LINE, "-laplace(u) = (1 - 4*u)*delta(0.5)", "u = 0", "min(x, 1 - x)/4", {}),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_closed_forms(case):
    assert_right(solve(*case[:4], 1e-7, **case[4]), u="ue")


def test_an_orthotropic_plate_has_naviers_series():
    equation = "diff(u, x, 4) + 3*diff(u, x, 2, y, 2) + 0.5*diff(u, y, 4) = delta(0.4, 0.3)"
    m, n = np.pi * np.arange(1, 900)[:, None], np.pi * np.arange(1, 900)
    terms = 4 * np.sin(0.4 * m) * np.sin(0.3 * n) * np.sin(m / 2) * np.sin(n / 2) / (m**4 + 3 * (m * n) ** 2 + n**4 / 2)
    assert_right(
        solve(SQUARE, equation, ["u = 0", "laplace(u) = 0"], report={"sag": "at(u, 0.5, 0.5)"}), sag=terms.sum()
    )


def test_the_wall_bears_a_point_force_in_a_solid():
    report = {"force": "integral(dot(stress, normal)[1], all)"}
    solution = solve(DISK, "div(stress) + (1, 2)*delta(0.2, 0) = 0", "u = 0", report=report, **plane_strain())
    assert_right(solution, force=-2)


def test_and_in_a_fluid():
    equations = ["grad(p) = laplace(u) + (1, 0)*delta(0.2, 0)", "div(u) = 0"]
    keys = {"fields": FLOW, "constraints": "at(p, 0, 0.5) = 0"}
    solution = solve(DISK, equations, "u = 0", report={"force": "integral(dn(u)[0] - p*normal[0], all)"}, **keys)
    assert_right(solution, force=-1)
    assert sorted(own.field for own in solution.left_out) == ["p", "u"]


def test_a_ring_source_gives_its_whole_strength():
    keys = {"coordinates": "axisymmetric", "report": {"flow": "integral(dn(u), all)"}}
    assert_right(
        solve("rectangle((0, -1), (1, 1))", "-laplace(u) = delta(0.5, 0.2)", "u = 0", tol=1e-4, **keys), flow=-1
    )


def test_an_infinite_value_is_left_out_and_gets_no_digits():
    solution = solve(SQUARE, "-laplace(u) = delta(0.3, 0.4)", "u = 0", report={"peak": "at(u, 0.3, 0.4)"})
    ((field, point, radius),) = solution.left_out
    assert (field, point) == ("u", (0.3, 0.4)) and 0 < radius < 0.02
    assert math.isnan(solution.report["peak"]) and math.isinf(solution.errors["peak"])


def test_under_a_load_a_plate_has_a_sag_but_no_moment():
    report = {"sag": "at(u, 0, 0)", "moment": "at(laplace(u), 0, 0)"}
    solution = solve(DISK, "laplace(laplace(u)) = delta(0, 0)", CLAMPED, report=report)
    assert_right(solution, sag=1 / (16 * math.pi))
    assert solution.left_out == [] and math.isnan(solution.report["moment"])


def test_a_nonlinear_solve_starts_from_one_with_a_weaker_source():
    define = {"q": 1, "ue": "-q*log(x^2 + y^2)/(4*pi)"}
    weak = solve(DISK, "-laplace(u) + u^3 - ue^3 = q*delta(0, 0)", "u = 0", tol=1e-3, define=define)
    assert_right(radialis.solve(weak.problem.with_values(q=5), 1e-6, guess=weak), u="ue")
