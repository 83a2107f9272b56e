"""Eigenvalues and modes against closed forms and published values."""

import math

import numpy as np
import pytest
from known import DISK, FLOW, FREE, LINE, SQUARE, plane_strain, solve
from numpy import pi
from scipy.optimize import brentq
from scipy.special import j1, jn_zeros

import radialis

MEMBRANE, CLAMPED = "-laplace(u) = w*u", ["u = 0", "dn(u) = 0"]
SQUARES = np.sort([pi**2 * (i * i + j * j) for i in range(1, 30) for j in range(1, 30)])
J01, J11 = jn_zeros(0, 1)[0], jn_zeros(1, 1)[0]


def modes(domain, equation, boundary, count, tol=1e-7, near=0, **keys):
    return solve(domain, equation, boundary, tol=tol, eigen={"value": "w", "count": count, "near": near}, **keys)


def assert_spectrum(truths, *problem, **keys):
    """Each value is within `tol` and within its estimate. A zero is judged against the largest."""
    truths = np.array(truths)
    solution = modes(*problem, len(truths), **keys)
    errors = np.abs(solution.eigenvalues - truths) / np.where(truths == 0, np.abs(truths).max(), np.abs(truths))
    estimates = solution.eigenvalue_errors
    assert (errors <= np.clip(estimates, 2e-11, solution.tol)).all(), (errors, estimates)


def test_no_repeated_value_is_missed():
    assert_spectrum(SQUARES[:20], SQUARE, MEMBRANE, "u = 0")
    torus = {"periodic": [["left", "right"], ["bottom", "top"]]}
    assert_spectrum(4 * pi**2 * np.array([0, 1, 1, 1, 1, 2, 2, 2, 2]), SQUARE, MEMBRANE, {}, **torus)
    assert_spectrum([J01**2] * 3 + [J11**2] * 6, f"repeat({DISK}, (3, 1), (3, 0))", MEMBRANE, "u = 0")


def test_close_values_are_told_apart():
    truths = pi**2 * np.array([1 + 1 / 1.000001**2, 1 + 4 / 1.000001**2, 4 + 1 / 1.000001**2])
    assert_spectrum(truths, "rectangle((0, 0), (1, 1.000001))", MEMBRANE, "u = 0", tol=1e-8)


def test_values_near_a_number_even_if_it_is_one():
    assert_spectrum(np.sort(SQUARES[np.argsort(abs(SQUARES - 900))[:4]]), SQUARE, MEMBRANE, "u = 0", near=900)
    assert_spectrum(pi**2 * np.array([9, 16, 25]), LINE, MEMBRANE, "u = 0", near="16*pi^2")


def test_a_hundred_modes_of_a_string():
    assert_spectrum((pi * np.arange(1, 101)) ** 2, LINE, MEMBRANE, "u = 0")


def test_a_cantilevers_frequencies_come_from_their_squares():
    roots = [brentq(lambda b: math.cos(b) * math.cosh(b) + 1, (k + 0.3) * pi, (k + 0.8) * pi) for k in range(4)]
    boundary = {"left": CLAMPED, "right": ["diff(u, x, 2) = 0", "diff(u, x, 3) = 0"]}
    truths = np.square(roots) / 4 * math.sqrt(2e3 / 3)
    assert_spectrum(truths, "interval(0, 2)", "2e3*diff(u, x, 4) = w^2*3*u", boundary)


def test_a_clamped_column_buckles():
    second = 2 * brentq(lambda b: math.tan(b) - b, 4.4, 4.6, xtol=1e-15)
    assert_spectrum([4 * pi**2, second**2], LINE, "diff(u, x, 4) + w*diff(u, x, 2) = 0", CLAMPED)


def test_stokes_flow_in_a_disk_has_no_spurious_modes():
    truths, equations = [J11**2] + [jn_zeros(2, 1)[0] ** 2] * 2, ["-laplace(u) + grad(p) = w*u", "div(u) = 0"]
    assert_spectrum(truths, DISK, equations, "u = 0", tol=1e-5, fields=FLOW, constraints=["mean(p) = 0"])


def test_a_free_disk_has_three_rigid_modes_and_twists_at_a_bessel_zero():
    solution = modes(DISK, "div(stress) + w*u = 0", FREE, 8, 1e-5, **plane_strain(young=2.6))
    assert np.abs(solution.eigenvalues[:3]).max() < 1e-5 < 1 < solution.eigenvalues[3]
    assert_spectrum([jn_zeros(2, 1)[0] ** 2], DISK, "div(stress) + w*u = 0", FREE, near=26.37, **plane_strain(2.6))


def test_quantum_wells():
    assert_spectrum([-4, -1], "interval(-20, 20)", "-laplace(u) - 6*u/cosh(x)^2 = w*u", "u = 0", near=-5)
    hydrogen = ("interval(0, 120)", "-laplace(u)/2 - u/r = w*u", {"right": "u = 0"})
    assert_spectrum(-0.5 / np.array([1, 4, 9]), *hydrogen, near=-0.6, coordinates="spherical")


def test_complex_values():
    assert_spectrum([J01**2, J11**2 - 3j, J11**2 + 3j], DISK, "-laplace(u) + 3*dot((-y, x), grad(u)) = w*u", "u = 0")
    damped = [-0.2 + 1j * np.sign(k) * math.sqrt((k * pi) ** 2 - 0.04) for k in (-1, 1, -2, 2)]
    assert_spectrum(damped, LINE, "w^2*u + 0.4*w*u = laplace(u)", "u = 0")


def test_the_unstable_wave_of_channel_flow():
    """Orszag, Journal of Fluid Mechanics 50 (1971), to eight decimals."""
    equation = "(diff(u, x, 4) - 2*laplace(u) + u)/1e4j = (1 - x^2 - w)*(laplace(u) - u) + 2*u"
    solution = modes("interval(-1, 1)", equation, CLAMPED, 1, 1e-8, near="0.24 + 0j")
    assert solution.eigenvalues[0] == pytest.approx(0.23752649 + 0.00373967j, abs=1e-8)


@pytest.mark.parametrize(
    ("equation", "boundary"),
    [("-0.005*laplace(u) + diff(u, x) = w*u", "u = 0"), ("diff(u, x) = w*u", {"left": "u = 0", "right": []})],
    ids=["a strong wind", "no eigenvalue at all"],
)
def test_values_that_rounding_makes_are_not_returned(equation, boundary):
    with pytest.raises(radialis.ConvergenceError):
        modes(LINE, equation, boundary, 2, 1e-3)


def test_a_value_in_a_condition():
    assert_spectrum([0, 1, 1, 2, 2], DISK, "laplace(u) = 0", "dn(u) = w*u")


def test_the_fundamental_comes_first_whatever_the_sign():
    assert_spectrum(-(pi**2) * np.array([1, 4, 9]), LINE, "laplace(u) = w*u", "u = 0")


def test_an_imaginary_part_has_its_own_error():
    solution = modes(DISK, "-laplace(u) + 3*dot((-y, x), grad(u)) = w*u", "u = 0", 3, 1e-3)
    value, error = solution.compute("imag(eigenvalue(2))")
    assert abs(value + 3) <= error * abs(solution.eigenvalues[1])
    assert solution.compute("mean(abs(u)^2, mode=2)")[0] == pytest.approx(1, abs=1e-4)


def test_modes_on_a_curved_shape_have_a_root_mean_square_of_one():
    solution = modes(DISK, MEMBRANE, "u = 0", 2)
    assert abs(solution.evaluate("u", [0, 0])[0]) == pytest.approx(1 / j1(J01), rel=1e-7)
    assert solution.compute("mean(u^2, mode=2)")[0] == pytest.approx(1, abs=1e-7)


def test_mode_shapes():
    solution = modes("rectangle((0, 0), (1, 0.7))", MEMBRANE, "u = 0", 3)
    points = np.random.default_rng(0).uniform(0, [1, 0.7], (200, 2))
    for mode, (i, j) in enumerate([(1, 1), (2, 1), (1, 2)], 1):
        found, shape = solution.evaluate("u", points, mode=mode), np.sin(points * [i * pi, j * pi / 0.7]).prod(axis=1)
        assert np.linalg.norm(found - shape * (shape @ found) / (shape @ shape)) < 1e-7 * np.linalg.norm(found)
    with pytest.raises(radialis.ProblemError, match="there is no mode 4"):
        solution.evaluate("u", points, mode=4)


@pytest.mark.parametrize(
    ("equation", "count", "message"),
    [
        ("-laplace(u) = w*u^2", 2, "must be linear"),
        ("-laplace(u) = exp(w)*u", 2, "may only multiply the fields"),
        ("-laplace(u) = u", 2, "no equation or condition has w"),
        ("-laplace(u) = w*(1 + delta(0.5))*u", 2, "may hold no rate or eigenvalue"),
        (MEMBRANE, 0, "count must be a whole number"),
    ],
)
def test_refusals(equation, count, message):
    with pytest.raises(radialis.ProblemError, match=message):
        modes(LINE, equation, "u = 0", count)


def test_a_well_far_narrower_than_its_domain():
    """The first shift suits the domain, and is a million times too large."""
    assert_spectrum([1, 3, 5, 7, 9, 11], "interval(-1, 1)", "-9e-8*laplace(u) + ((x + 0.026)/3e-4)^2*u = w*u", "u = 0")
