"""Equations of the third order and above."""

import math

import numpy as np
import pytest
from known import DISK, L_SHAPE, LINE, SQUARE, assert_right, solve

PLATE, CLAMPED = "laplace(laplace(u)) = 1", ["u = 0", "dn(u) = 0"]
BENDING = {"H": "grad(grad(u))", "M": "0.7*H + 0.3*laplace(u)*identity"}
NO_MOMENT = "dot(dot(M, normal), normal) = 0"
FREE_EDGE = [NO_MOMENT, "dn(laplace(u)) + 0.7*dot(dot(dot(grad(H), tangent), tangent), normal) = 0"]  # if straight
ODD = np.arange(1, 2000, 2.0)

# equation, boundary, answer, other keys
ON_A_LINE = {
    "point load": (
        "diff(u, x, 4) = delta(0.3)",
        ["u = 0", "diff(u, x, 2) = 0"],
        "0.7*x*(0.51 - x^2)/6 + max(x - 0.3, 0)^3/6",
    ),
    "stepped cantilever": (
        "diff(where(x < 0.5, 4, 1)*diff(u, x, 2), x, 2) = 0",
        {"left": CLAMPED, "right": ["diff(u, x, 2) = 1", "diff(u, x, 3) = 0"]},
        "x^2/8 + 3*max(x - 0.5, 0)^2/8",
    ),
    "free beam with constraints": (
        "diff(u, x, 4) = cos(2*pi*x)",
        ["diff(u, x, 3) = 0", "diff(u, x, 2) = 0"],
        "cos(2*pi*x)/(2*pi)^4 + ((x - 0.5)^2 - 1/12)/(8*pi^2)",
        {"constraints": ["mean(u) = 0", "at(u, 0) = at(u, 1)"]},
    ),
    "taut beam": (
        "1e-8*diff(u, x, 4) - diff(u, x, 2) = 1",
        CLAMPED,
        "x*(1 - x)/2 + 5e-5*(exp(-1e4*x) + exp(1e4*(x - 1)) - 1)",
    ),
    "round plate": (PLATE, {"right": CLAMPED}, "(1 - r^2)^2/64", {"coordinates": "axisymmetric"}),
    "third order": (
        "diff(u, x, 3) = diff(ue, x, 3)",
        {"left": ["dn(u) = dn(ue)", "laplace(u) = laplace(ue)"], "right": "u = ue"},
        "atan(50*(x - 0.4))",
    ),
    "sixth order": (
        "diff(u, x, 6) = diff(ue, x, 6)",
        ["u = ue", "dn(u) = dn(ue)", "laplace(u) = laplace(ue)"],
        "1/(1.1 + x^2) + sin(20*x)",
    ),
}


@pytest.mark.parametrize("case", ON_A_LINE.values(), ids=ON_A_LINE)
def test_on_a_line(case):
    assert_right(solve(LINE, *case[:3], 1e-8, **dict(*case[3:])), u="ue")


def test_blasius_wall_shear():
    boundary, report = {"left": CLAMPED, "right": "diff(u, x) = 1"}, {"shear": "at(diff(u, x, 2), 0)"}
    solution = solve("interval(0, 20)", "diff(u, x, 3) + u*diff(u, x, 2)/2 = 0", boundary, tol=1e-9, report=report)
    assert_right(solution, shear=0.332057336215196)


def test_a_hinged_square_has_naviers_series():
    m, n = ODD[:, None], ODD
    series = 16 / math.pi**6 * ((-1) ** ((m + n) / 2 - 1) / (m * n * (m**2 + n**2) ** 2)).sum()
    solution = solve(SQUARE, PLATE, ["u = 0", NO_MOMENT], tol=1e-8, define=BENDING, report={"sag": "at(u, 0.5, 0.5)"})
    assert_right(solution, sag=series)


def test_a_hinged_disk_feels_poissons_ratio():
    answer = "(1 - x^2 - y^2)*(5.3/1.3 - x^2 - y^2)/64"
    assert_right(solve(DISK, PLATE, ["u = 0", NO_MOMENT], answer, 1e-8, define=BENDING), u="ue")


def test_a_stream_function_and_its_vorticity_are_a_clamped_plate():
    report, fields = {"sag": "at(u, 0.5, 0.5)"}, {"u": "scalar", "w": "scalar"}
    pair = solve(SQUARE, ["laplace(u) = -w", "laplace(w) = -1"], CLAMPED, tol=1e-4, fields=fields, report=report)
    assert_right(pair, sag=solve(SQUARE, PLATE, CLAMPED, tol=1e-8, report=report).report["sag"])


@pytest.mark.parametrize(
    ("domain", "wall", "tol"),
    [
        (SQUARE, "x == 0", 1e-5),
        ("polygon([(0, 0), (2, 0.3), (1.5, 1.4), (0, 1)])", "x == 0", 1e-5),
        (L_SHAPE, "y == 1", 1e-3),
    ],
)
def test_free_corners_bear_no_force(domain, wall, tol):
    """A force on a corner would do work, and the load's work would then differ from the bending energy."""
    keys = {"parts": {"wall": wall}, "define": BENDING, "report": {"balance": "integral(u)/integral(inner(M, H))"}}
    assert_right(solve(domain, PLATE, {"wall": CLAMPED, "rest": FREE_EDGE}, tol=tol, **keys), balance=1)


def test_a_deep_trough_in_the_outline():
    limacon = "curve(((1 + 0.9*cos(s))*cos(s), (1 + 0.9*cos(s))*sin(s)), s, 0, 2*pi)"
    solution = solve(limacon, PLATE, CLAMPED, tol=1e-3)
    assert solution.compute("integral(u)/integral(laplace(u)^2)")[0] == pytest.approx(1, rel=1e-3)
    assert solution.patch_count < 40


def test_a_plate_on_two_adjacent_edges_cannot_twist_freely():
    """A twist x*y meets every edge condition. By reciprocity with a corner force, w there is 1/(8*(1 - nu))."""
    moment = "diff(u, {n}, 2) + 0.3*diff(u, {t}, 2) = 0"
    shear = "diff(u, {n}, 3) + 1.7*diff(u, {n}, {t}, {t}) = 0"
    boundary = {}
    for held, free, axes in (("left", "right", {"n": "x", "t": "y"}), ("bottom", "top", {"n": "y", "t": "x"})):
        boundary |= {held: ["u = 0", moment.format(**axes)], free: [moment.format(**axes), shear.format(**axes)]}
    solution = solve(SQUARE, "laplace(laplace(u)) = 1", boundary, tol=1e-5, report={"tip": "at(u, 1, 1)"})
    assert_right(solution, tip=1 / (8 * 0.7))


def test_the_error_that_damping_leaves_is_counted():
    """Two hinged edges and two free ones: a reciprocal twist gives the free corner's deflection."""
    hinged = {"left": ["u = 0", "diff(u, x, 2) = 0"], "bottom": ["u = 0", "diff(u, y, 2) = 0"]}
    free = {
        side: [f"diff(u, {n}, 2) + 0.3*diff(u, {t}, 2) = 0", f"diff(u, {n}, 3) + 1.7*diff(u, {n}, {t}, {t}) = 0"]
        for side, n, t in (("right", "x", "y"), ("top", "y", "x"))
    }
    solution = solve(SQUARE, "laplace(laplace(u)) = 1", hinged | free, tol=1e-9, report={"tip": "at(u, 1, 1)"})
    assert abs(5.6 * solution.report["tip"] - 1) <= solution.errors["tip"]
