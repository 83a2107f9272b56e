"""Slits, holes and sharp edges in space. Each body is drawn out from a plane one, whose solution is the right one."""

import numpy as np
import pytest
from in_space import points_in, relative_error

import radialis
from radialis.network.multipoles import Multipoles

PLATE = "rectangle((0, 0), (1, 1.5))"
SHAPES = {
    "a thin slit": f"{PLATE} - rectangle((0.3, 0.7), (2, 0.704))",
    "a notch": f"{PLATE} - polygon([(0.5, 0.6), (1.01, 0.55), (1.01, 0.65)])",
    "small holes": f"{PLATE} - disk((0.4, 0.5), 0.03) - disk((0.6, 1), 0.08)",
    "a neck": f"{PLATE} - disk((0.3, 0.75), 0.22) - rectangle((0.4, 0.65), (2, 0.85))",
}


def conduction(shape, held, tol):
    parts = {"low": f"y == 0 and x < {held}", "high": "y == 1.5"}
    conditions = {"low": "u = 0", "high": "u = 1", "rest": "dn(u) = 0"}
    report = {"flow": "mean(dn(u), high)"}
    problem = radialis.Problem(
        domain=shape, equations="laplace(u) = 0", parts=parts, boundary=conditions, report=report
    )
    return radialis.solve(problem, tol)


@pytest.mark.parametrize(("name", "held"), [*((name, 2) for name in SHAPES), ("small holes", 0.4)])
def test_the_estimate_covers_what_polynomials_cannot_bend_round(name, held):
    right, found = conduction(SHAPES[name], held, 1e-5), conduction(f"extrude({SHAPES[name]}, 0, 0.4)", held, 2e-2)
    points = points_in(found.problem)
    assert relative_error(found.evaluate("u", points), right.evaluate("u", points[:, :2])) <= found.error <= 2e-2
    assert abs(found.report["flow"] / right.report["flow"] - 1) <= found.errors["flow"] <= 2e-2


@pytest.mark.parametrize(
    ("shape", "depth"),
    [
        ("rectangle((0, 0), (0.99, 1.09)) - rectangle((0.29, 0.7), (9, 0.77)) - disk((0.5, 0.53), 0.11)", 0.21),
        ("rectangle((0, 0), (1.06, 1.98)) - rectangle((0.72, 1.47), (9, 1.5)) - disk((0.69, 1.09), 0.044)", 0.54),
    ],
)
def test_the_estimate_covers_the_end_of_a_slit_beside_a_hole(shape, depth):
    parts, conditions = {"heated": "y == 0"}, {"heated": "dn(u) = 1", "rest": "dn(u) + 0.3*u = 0"}
    keys = {"equations": "laplace(u) = 0", "report": {"average": "mean(u)"}}
    right = radialis.solve(radialis.Problem(domain=shape, parts=parts, boundary=conditions, **keys), 1e-5)
    parts, conditions = parts | {"ends": f"z == 0 or z == {depth}"}, conditions | {"ends": "dn(u) = 0"}
    problem = radialis.Problem(domain=f"extrude({shape}, 0, {depth})", parts=parts, boundary=conditions, **keys)
    found, points = radialis.solve(problem, 5e-2), points_in(problem)
    assert relative_error(found.evaluate("u", points), right.evaluate("u", points[:, :2])) <= found.error
    assert abs(found.report["average"] / right.report["average"] - 1) <= found.errors["average"]


def test_the_estimate_covers_the_round_edge_of_an_electrode():
    """Weber's disk on a half space passes a current of four times its radius."""
    problem = radialis.Problem(
        domain="box((-1, -1, -1), (1, 1, 0))",
        parts={"pad": "z == 0 and x^2 + y^2 < a^2"},
        equations="laplace(u) = 0",
        define={"a": 0.03, "s": "sqrt(x^2 + y^2)", "reach": "sqrt((s - a)^2 + z^2) + sqrt((s + a)^2 + z^2)"},
        boundary={"pad": "u = 1", "top": "dn(u) = 0", "rest": "u = 2/pi*asin(min(1, 2*a/reach))"},
        report={"current": "integral(dn(u), pad)"},
    )
    found = radialis.solve(problem, 0.3)
    assert abs(found.report["current"] / 0.12 - 1) <= found.errors["current"] <= 0.3


@pytest.mark.parametrize("orders", [(1, 0, 0), (0, 2, 0), (1, 1, 1), (0, 0, 2)])
def test_multipoles_have_the_derivatives_of_their_values(orders):
    poles, points = Multipoles(np.zeros(3), 0.5, 4, True), np.random.default_rng(0).uniform(0.4, 1, (3, 5))
    step = 1e-6 * np.eye(3)[np.argmax(orders), :, None]
    lower = {tuple(np.subtract(orders, step[:, 0] > 0).tolist()): 1.0}
    slopes = (poles.rows(points + step, lower) - poles.rows(points - step, lower)) / 2e-6
    assert poles.rows(points, {orders: 1.0}) == pytest.approx(slopes, rel=1e-6, abs=1e-7)
