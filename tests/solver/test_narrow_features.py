"""Features that a patch's samples barely see, or that the rounding of far-off coordinates would blur."""

import math

import numpy as np
import pytest
from known import LINE, SQUARE, assert_right, solve


def gaussian_source(middle, width, area):
    """The source, and the answer whose second derivative is minus that."""
    s = f"((x - {middle})/{width})"
    source = f"{area / width}*exp(-{s}^2)/sqrt(pi)"
    return source, f"-{area * width / 2}*({s}*erf({s}) + exp(-{s}^2)/sqrt(pi))"


@pytest.mark.parametrize("tol", [1e-3, 1e-5])
def test_a_peak_at_the_end_of_a_patch_is_not_taken_for_smooth(tol):
    """Two samples see it, and their modes happen to fall off."""
    source, answer = gaussian_source(-0.3203968556320085, 1.7338990115342402e-4, 0.28)
    solution = solve("interval(-1, 1)", f"-laplace(u) = sin(x) + {source}", "u = ue", f"sin(x) + {answer}", tol)
    assert_right(solution, u="ue")


@pytest.mark.parametrize("start", [1e3, 47149.04, 1e6])
def test_a_narrow_bump_far_from_the_origin_keeps_its_digits(start):
    answer = f"sin(3*(x - {start})) + exp(-((x - {start} - 0.519)/4e-4)^2)"
    boundary = {"left": "u = ue", "right": "dn(u) = dn(ue)"}
    solution = solve(f"interval({start}, {start + 1})", "laplace(u) = laplace(ue)", boundary, answer, 1e-6)
    assert_right(solution, u="ue")


def test_a_steep_barrier_far_from_the_origin():
    equation = "div(grad(u)/(1 + 1e4*max(1 - abs(x - 1325.797)/1e-3, 0))) = 0"
    boundary, report = {"left": "u = 0", "right": "u = 1"}, {"slope": "mean(dn(u), right)"}
    assert_right(solve("interval(1325, 1327)", equation, boundary, tol=1e-5, report=report), slope=1 / 12)


@pytest.mark.parametrize("contrast", [1e5, 3e5, 1e6])
def test_the_rounding_that_a_good_conductor_leaks_is_counted(contrast):
    define = {"k": f"where(x^2 + y^2 < 1/16, {contrast}, 1)"}
    inner = 2 / (1 + contrast)
    answer = f"1 + x*where(x^2 + y^2 < 1/16, {inner}, 1 + {inner - 1}/(16*(x^2 + y^2)))"
    boundary = "dn(u - ue) + u - ue = 0"
    assert_right(solve("ellipse((0.1, 0), (1, 0.6))", "div(k*grad(u)) = 0", boundary, answer, define=define), u="ue")


@pytest.mark.parametrize("area", [0.1, 1])
def test_a_peak_of_conductivity_at_one_temperature_is_found(area):
    equation = f"div((1 + {area}*exp(-((u - 0.4321)/1e-3)^2))*grad(u)) = 0"
    boundary, report = {"left": "u = 0", "right": "u = 1"}, {"slope": "mean(dn(u), right)"}
    solution = solve(LINE, equation, boundary, tol=1e-5, report=report)
    assert_right(solution, slope=1 + area * 1e-3 * math.sqrt(math.pi))


def test_a_kink_of_conductivity_at_one_temperature():
    excess = "(x - 0.3)"
    answer = f"0.3 + 2*{excess}/(1 + sqrt(1 + 8*max({excess}, 0)))"
    solution = solve(LINE, "div((1 + 4*max(u - 0.3, 0))*grad(u)) = 0", "u = ue", answer, 1e-6)
    assert_right(solution, u="ue")
    assert np.isclose(solution.evaluate("u", [0.3])[0], 0.3, atol=1e-5)


def test_a_thin_layer_far_from_the_origin_keeps_its_thickness():
    start, define = 1481025.0, {"k": "where(abs(x - 1481025 - 0.3) < 0.001, 1e-3, 1)"}
    boundary, report = {"left": "u = 0", "right": "u = 1"}, {"slope": "mean(dn(u), right)"}
    keys = {"tol": 1e-8, "define": define, "report": report}
    assert_right(solve(f"interval({start}, {start + 1})", "div(k*grad(u)) = 0", boundary, **keys), slope=1 / 2.998)


def test_a_loose_bound_on_a_walls_formula_does_not_cut_the_whole_wall():
    angles = "atan2(abs(y), x - 0.5001) - atan2(abs(y), x - 0.4999)"
    boundary = {"bottom": "u = 2 + where(abs(x - 0.5) < 1e-4, 1e3*pi, 0)", "rest": "u = ue"}
    solution = solve(SQUARE, "laplace(u) = 0", boundary, f"2 + 1e3*({angles})", 1e-2, report={"a": "at(u, 0.5, 0.5)"})
    assert solution.patch_count < 1500
    assert_right(solution, a=2 + 2e3 * math.atan(2e-4))


def test_a_peak_of_conductivity_that_one_sample_sees_keeps_its_area():
    equation = "div((1 + 1.18356*exp(-((u - 1.6623296)/0.00045885588)^2))*grad(u)) = 0"
    boundary, report = {"left": "u = 1", "right": "u = 2"}, {"slope": "mean(dn(u), right)"}
    solution = solve(LINE, equation, boundary, tol=3.3e-4, report=report)
    assert_right(solution, slope=1 + 1.18356 * 0.00045885588 * math.sqrt(math.pi))
