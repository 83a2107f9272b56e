import math

import numpy as np
import pytest
from known import DISK, LINE, SQUARE, solve, true_error

AXISYMMETRIC = {"coordinates": "axisymmetric"}


def test_a_heated_ball():
    reports = {"volume": "integral(1)", "flow": "integral(dn(u), all)", "mean": "mean(u)", "centre": "at(u, 0)"}
    solution = solve(LINE, "-laplace(u) = 6", "u = 0", tol=1e-10, coordinates="spherical", report=reports)
    assert solution.report == pytest.approx(
        {"volume": 4 * math.pi / 3, "flow": -8 * math.pi, "mean": 0.4, "centre": 1}, rel=1e-10
    )


def test_symmetry_may_be_stated_on_the_axis():
    boundary = {"left": "dn(u) = 0", "right": "u = ue"}
    assert true_error(solve(LINE, "laplace(u) = 900*u", boundary, "besseli(0, 30*r)", 1e-9, **AXISYMMETRIC)) < 1e-9


def test_a_ball_as_a_half_disk():
    answer = "1/sqrt(r^2 + (z - 2)^2)"
    solution = solve(f"{DISK} & rectangle((0, -2), (2, 2))", "laplace(u) = 0", "u = ue", answer, **AXISYMMETRIC)
    assert true_error(solution) <= min(1e-6, 2 * solution.error)
    assert solution.compute("integral(1, all)")[0] == pytest.approx(4 * math.pi, rel=1e-6)


def test_the_conductance_of_a_disk_electrode():
    answer = "2/pi*asin(1/(sqrt((r - 0.5)^2 + z^2) + sqrt((r + 0.5)^2 + z^2)))"
    boundary = {"electrode": "u = 1", "bottom": "dn(u) = 0", "rest": "u = ue"}
    keys = {"parts": {"electrode": "z == 0 and r < 0.5"}, "report": {"current": "integral(dn(u), electrode)"}}
    assert solve(SQUARE, "laplace(u) = 0", boundary, answer, **keys, **AXISYMMETRIC).report["current"] == pytest.approx(
        2, rel=1e-6
    )


@pytest.mark.parametrize(
    ("domain", "coordinates", "formula", "expected"),
    [
        (SQUARE, "axisymmetric", "grad((r^2*z, z))", [[0.5, 0.25, 0], [0, 1, 0], [0, 0, 0.25]]),
        (SQUARE, "axisymmetric", "laplace((r^3, r^2))", [4, 4]),
        (SQUARE, "axisymmetric", "div(r*z*identity)", [0.5, 0.5]),
        (SQUARE, "axisymmetric", "dot(grad((r^2*z, z)), (1, 1))", [0.75, 1]),
        (LINE, "spherical", "div(grad((1/r^2,)))", [0]),
        (LINE, "spherical", "div((r,))", 3),
    ],
)
def test_vectors_have_their_hoop_terms(domain, coordinates, formula, expected):
    solution = solve(domain, "laplace(u) = 0", "u = 1", coordinates=coordinates)
    point = np.full((1, solution.problem.domain.dimension), 0.5)
    np.testing.assert_allclose(solution.evaluate(formula, point)[0], expected, atol=1e-12)
