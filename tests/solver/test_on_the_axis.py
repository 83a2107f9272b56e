"""Terms that divide by the radius, on the axis and close to it."""

import math
from functools import cache

import numpy as np
import pytest
from known import DISK, LINE, SQUARE, solve

from radialis import Problem
from radialis.approximation.patchwork import Approximation, Group, Patchwork
from radialis.approximation.tree import Node
from radialis.network.family import Network
from radialis.network.lattice import Lattice
from radialis.results.solution import Solution

RADII = np.array([0, 1e-15, 1e-12, 1e-9, 1e-6, 1e-3, 0.04, 0.2])
ANSWER = "cos(2*r)*exp(z)"


@cache
def solved(domain):
    report = {"centre": "at(laplace(u), 0, 0.5)", "least": "minimum(diff(u, r)/r)"}
    return solve(domain, "laplace(u) = laplace(ue)", "u = ue", ANSWER, 1e-7, coordinates="axisymmetric", report=report)


@pytest.mark.parametrize("domain", [SQUARE, f"{DISK} & rectangle((0, -2), (2, 2))"])
def test_reports_have_the_limit(domain):
    assert solved(domain).report == pytest.approx({"centre": -7 * math.exp(0.5), "least": -4 * math.e}, rel=1e-7)


@pytest.mark.parametrize(
    "formula",
    [
        "diff(u, r)/r",
        "1/r*diff(u, r)",
        "diff(r*diff(u, r), r)*r^-1 - diff(u, r, 2)",
        "-sqrt((diff(u, r)/(2*r))^2)*2",
        "grad(grad(u))[2, 2]",
        "-2*sin(2*r)*u/(r*cos(2*r))",
    ],
)
def test_no_digits_are_lost_near_the_axis(formula):
    values = solved(SQUARE).evaluate(formula, np.column_stack([RADII, 0 * RADII + 0.5]))
    assert values == pytest.approx(-4 * np.sinc(2 * RADII / np.pi) * math.exp(0.5), rel=1e-7)


def test_a_term_with_no_limit_stays_infinite():
    assert solved(SQUARE).evaluate("u/r", [[0, 0], [1e-9, 0]]) == pytest.approx([np.inf, 1e9])
    assert solved(SQUARE).compute("at(u/r, 0, 0.5)")[1] == np.inf


def polynomial(kind, function):
    """A field on a ball, with no solve."""
    problem = Problem(domain=LINE, coordinates="spherical", fields={"u": kind}, equations="u = 0", boundary={"all": []})
    nodes, network = [Node(problem.domain.pieces[0])], Network([Lattice([0.5], 6)])
    patchwork = Patchwork(problem.domain, nodes, [Group(network, nodes, np.full((1, 1), 0.5), np.ones((1, 1)))])
    weights = np.polynomial.Chebyshev.interpolate(function, 6, (0, 1)).coef
    return Solution(problem, Approximation(patchwork, [weights[None, None]], [0.0], [1.0]), 1e-6, {}, {})


@pytest.mark.parametrize(
    ("kind", "function", "formula", "expected"),
    [
        ("vector", lambda r: 1e-9 + 2 * r + r**3, "grad(u)[2, 2]", 2 + RADII**2),
        ("vector", lambda r: 1e-9 + 2 * r + r**3, "laplace(u)[0] + 1", 1 + 10 * RADII),
        ("scalar", lambda r: 1e-9 * r + r**4, "laplace(laplace(u))", 120 + 0 * RADII),
    ],
)
def test_a_miss_of_symmetry_is_not_divided_by_the_radius(kind, function, formula, expected):
    assert polynomial(kind, function).evaluate(formula, RADII) == pytest.approx(expected, rel=1e-7)
