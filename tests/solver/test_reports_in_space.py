"""Numbers taken in three dimensions, from networks that are set by hand."""

import math
from functools import cache

import numpy as np
import pytest
from scipy.special import erf

from radialis import Problem, ProblemError, solve
from radialis.approximation.patchwork import Approximation, Group, Patchwork
from radialis.approximation.quantities import Quantity
from radialis.approximation.tree import Node
from radialis.language.compiler import Program
from radialis.language.graph import ZERO, apply
from radialis.network.family import Network
from radialis.network.lattice import Lattice
from radialis.results.solution import Solution
from radialis.solver.equations.switches import Switches

CUBE = "box((0, 0, 0), (1, 1, 1))"
E = math.e


def fitted(domain, field, degree=8, cuts=3, tol=1e-8, is_settled=False, **keys):
    """A solution whose patches hold the formula `field`, after `cuts` rounds of cutting."""
    problem = Problem(domain=domain, equations="laplace(u) = 0", boundary={"all": "u = 0"}, **keys)
    switches = Switches([apply("<", level, ZERO) for level in problem.outlines * is_settled], problem.domain)
    leaves = roots = [Node(piece) for piece in switches.pieces]
    for axis in (count % 3 for count in range(cuts)):
        leaves = [own for n in leaves for own in n.split(axis, 0.53 * n.piece.low[axis] + 0.47 * n.piece.high[axis])]
    low, high = np.array([(leaf.piece.low, leaf.piece.high) for leaf in leaves]).transpose(1, 2, 0)
    network = Network([Lattice([1.0] * 3, degree)])
    group = Group(network, leaves, (low + high) / 2, (high - low) / 2)
    nodes = np.cos(np.pi * (np.indices((degree + 1,) * 3).reshape(3, -1) + 0.5) / (degree + 1))
    (values,) = Program([problem.formula(field)])(
        group.centres[:, :, None] + group.stretches[:, :, None] * nodes[:, None]
    )
    weights = np.linalg.lstsq(network.rows(nodes, {(0, 0, 0): 1.0}).T, values.T)[0].T
    versions = np.concatenate([weights[None], np.zeros((4, *weights.shape))])
    return Solution(
        problem,
        Approximation(Patchwork(problem.domain, roots, [group], switches.settled), [versions], [0], [1]),
        tol,
        {},
        {},
    )


def assert_number(solution, text, truth, tol=1e-8):
    value, error = solution.compute(text)
    assert np.abs(np.subtract(value, truth)).max() <= np.max(error * np.abs(truth)) + 1e-12, (text, value, error)
    assert np.max(error) <= tol


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("integral(u)", 1 / 4 + 1 / 3),
        ("mean(u^2)", 1 / 9 + 1 / 5 + 1 / 6),
        ("integral(exp(x + y + z))", (E - 1) ** 3),
        ("integral(dn(u), all)", 2),
        ("integral(u, top)", 5 / 4),
        ("mean(u*normal[0], left)", -1 / 3),
        ("integral(where(x < 0.3, u, 0))", 0.09 / 4 + 0.1),
        ("integral(sqrt(x))", 2 / 3),
        ("integral(exp(-1e5*((x - 0.31)^2 + (y - 0.62)^2 + (z - 0.2)^2)))", (math.pi / 1e5) ** 1.5),
        ("integral(exp(-4*u), left)", math.pi**0.5 / 4 * erf(2)),
        ("maximum(u)", 2),
        ("maximum(u, front)", 1),
        ("maximum(1 - 300*(x - 0.7*y - 0.2*z)^2 - (y - 0.55)^2 - (z - 0.3)^2)", 1),
        ("minimum(1 + (u - 0.4)^2)", 1),
        ("maximum(u + sin(3*x) - x*y)", 2),
        ("maximum(x/9 + exp(-1e5*((x - 0.31)^2 + (y - 0.62)^2 + (z - 0.2)^2)) - x/9)", 1),
        ("at(dn(u), 1, 0.25, 0.5)", 0.25),
    ],
)
def test_numbers_on_boxes(text, truth):
    assert_number(fitted(CUBE, "x*y + z^2"), text, truth)


def test_the_place_of_a_summit_on_a_side():
    value, _ = fitted(CUBE, "z - (x - 0.3)^2 - (y - 0.6)^2 - (x - 0.3)*(y - 0.6)").compute("argmax(u)")
    assert value == pytest.approx([0.3, 0.6, 1], abs=1e-7)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("integral(abs(u - 1.5))", 13 / 32),
        ("integral(where(x^2 + y^2 < 0.81, 1, 0))", math.pi * 0.81 / 4),
        ("integral(1/sqrt(x^2 + y^2 + z^2))", 1.5 * math.log(2 + 3**0.5) - math.pi / 4),
    ],
)
def test_rough_integrands_have_honest_errors(text, truth):
    assert_number(fitted(CUBE, "x + y + z", 2, tol=1e-2), text, truth, 1e-2)


def test_a_row_gives_the_number_from_the_weights():
    solution = fitted(CUBE, "exp(x - y*z)")
    quantity = Quantity(solution.approximation, solution.problem.quantity("mean(u) + integral(dn(u), top)"), 1e-12)
    assert (quantity.row()[0] * solution.approximation.weights[0][0]).sum() == pytest.approx(quantity.value, rel=1e-13)


def test_an_undefined_integrand_is_refused():
    with pytest.raises(ProblemError, match="undefined"):
        fitted(CUBE, "x - 0.5", 2).compute("integral(sqrt(u))")


BALL, ROD = "ball((0, 0, 0), 1)", "cylinder((0, 0, 0), (0, 0, 2), 1)"
PIERCED = "box((-1, -1, 0), (1, 1, 1)) - cylinder((0, 0, -1), (0, 0, 2), 0.5)"
WEDGE = "extrude(polygon([(0, 0), (1, 0), (0, 1)]), 0, 1)"
CURVED = [
    (BALL, "integral(exp(u/3))", 4 * math.pi / E),
    (BALL, "integral(u*dn(u), all)", 12 * math.pi),
    (BALL, "maximum(u)", 3),
    (BALL, "maximum(2 - (u - 1)^2 - (x - 0.2)^2 - y^2)", 2),
    (ROD, "mean(u^2, side)", 5 / 2 + 16 / 3),
    (ROD, "integral(u, end)", 4 * math.pi),
    (ROD, "maximum(u)", 4 + 5**0.5),
    (ROD, "minimum(u, end)", 4 - 5**0.5),
    (PIERCED, "integral(u)", 4 - math.pi / 4),
    (PIERCED, "minimum(x^2 + y^2 + u/100)", 0.25 - 5**0.5 / 200),
    (WEDGE, "integral(u)", 1),
    (WEDGE, "maximum(u)", 4),
]
ramp = cache(lambda domain, cuts: fitted(domain, "x + 2*y + 2*z", 4, cuts, 1e-6))


@pytest.mark.parametrize(("domain", "text", "truth"), CURVED)
def test_numbers_on_solids(domain, text, truth):
    value, error = ramp(domain, 3 * (domain != ROD)).compute(text)
    assert abs(value / truth - 1) <= error + 1e-9 <= 1e-6


INCLUSION = {
    "domain": "block",
    "shapes": {"block": "box((-2, -2, -2), (2, 2, 2))", "core": BALL, "slab": "box((-3, -3, 0.5), (3, 3, 3))"},
    "define": {"k": 1},
    "regions": {"core": {"k": 4}},
}


@cache
def inclusion(is_settled):
    return fitted(field="x + z^2", degree=3, cuts=1, tol=1e-6, is_settled=is_settled, **INCLUSION)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("integral(u, core)", 4 * math.pi / 15),
        ("integral(dn(u), core.boundary)", 8 * math.pi / 3),
        ("at(k*dn(u), 0, 0, 1, side=core)", 8),
        ("integral(u, slab.bottom)", 4),
        ("mean(u, slab)", 1.75),
    ],
)
def test_numbers_on_regions(text, truth):
    """The slab's outline is no seam; and where only the slab matters, neither is the core's."""
    value, error = inclusion("core" in text).compute(text)
    assert abs(value / truth - 1) <= error + 1e-9 <= 1e-6


def test_a_jump_on_an_interface_needs_a_side():
    assert inclusion(True).compute("integral(k*dn(u), core.boundary, side=core)")[0] == pytest.approx(32 * math.pi / 3)
    with pytest.raises(ProblemError, match="side="):
        inclusion(True).compute("at(k*u, 0, 0, 1)")


def test_a_formula_is_taken_only_where_the_body_is():
    value, error = fitted(PIERCED, "x", 2, 2, 1e-2).compute("integral(sqrt(x^2 + y^2 - 0.25)^2, top)")
    assert value == pytest.approx(5 / 3 + math.pi / 32, rel=1e-8) and error < 1e-8


@pytest.mark.parametrize(("domain", "x"), [(f"rotate({CUBE}, 0.5)", 0.1), (f"translate({CUBE}, (1000, 0, 0))", 1000.3)])
def test_a_narrow_bump_is_found_in_a_body_that_is_turned_or_far_off(domain, x):
    solution, bump = fitted(domain, "y", 4, 0, 1e-3), f"exp(-((x - {x})^2 + (y - 0.62)^2 + (z - 0.53)^2)/1e-5)"
    assert solution.compute(f"integral(1 + {bump}/(pi*1e-5)^1.5)")[0] == pytest.approx(2, rel=1e-3)
    assert solution.compute(f"maximum({bump})")[0] == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize("domain", [CUBE, "rectangle((0, 0), (1, 1))"])
def test_extremes_that_nearly_cancel_keep_the_tolerance(domain):
    problem = Problem(domain=domain, equations="laplace(u) = 0", boundary={"all": "u = x"}, tol=1e-3)
    value, error = solve(problem).compute("maximum(1e4 + sin(3*u)) - minimum(1e4 + sin(3*u))")
    assert abs(value - 1) <= error <= 1e-3
