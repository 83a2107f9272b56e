"""Numbers taken over regions, and on either side of an interface."""

import math
from functools import cache

import pytest

import radialis
from radialis import Problem, ProblemError

# A disk of conductivity 4 in a uniform gradient: inside, u = 0.4*x.
INCLUSION = {
    "domain": "plate",
    "shapes": {
        "plate": "rectangle((-2, -2), (2, 2))",
        "core": "disk((0, 0), 1)",
        "matrix": "plate - core",
        "probe": "disk((0.3, 0.1), 0.5)",
        "strip": "rectangle((0, -3), (3, 3))",
    },
    "define": {"k": 1},
    "regions": {"core": {"k": 4}},
    "equations": "div(k*grad(u)) = 0",
    "boundary": {"all": "u = x*(1 - 0.6/(x^2 + y^2))"},
    "tol": 1e-8,
}
# Two layers, whose slopes are 1.6 and 0.4.
LAYERS = {
    "domain": "a + b",
    "shapes": {"a": "rectangle((0, 0), (0.5, 2))", "b": "rectangle((0.5, 0), (1, 2))"},
    "define": {"k": 4},
    "regions": {"a": {"k": 1}},
    "equations": "div(k*grad(u)) = 0",
    "boundary": {"left": "u = 0", "right": "u = 1", "rest": "dn(u) = 0"},
    "tol": 1e-9,
}
ROD = LAYERS | {
    "shapes": {"a": "interval(0, 0.5)", "b": "interval(0.5, 1)", "c": "interval(0.25, 0.75)"},
    "boundary": {"left": "u = 0", "right": "u = 1"},
}
PROBLEMS = {"inclusion": INCLUSION, "layers": LAYERS, "rod": ROD}


@cache
def solved(name):
    return radialis.solve(Problem(**PROBLEMS[name]))


@pytest.mark.parametrize(
    ("name", "expression", "expected"),
    [
        ("inclusion", "integral(k, core)", 4 * math.pi),
        ("inclusion", "integral(k, matrix.inside)", 16 - math.pi),
        ("inclusion", "integral(1, matrix)", 16),
        ("inclusion", "mean(u, probe)", 0.12),
        ("inclusion", "integral(k, plate.inside)", 16 + 3 * math.pi),
        ("inclusion", "integral(k, strip.inside)", 8 + 1.5 * math.pi),
        ("inclusion", "maximum(u, core)", 0.4),
        ("inclusion", "minimum(u, probe)", -0.08),
        ("inclusion", "argmax(u, probe)[0]", 0.8),
        ("inclusion", "maximum(k*diff(u, x))", 1.6),
        ("inclusion", "maximum(k, matrix.inside)", 1),
        ("inclusion", "integral(x*k*dn(u), core.boundary)", 1.6 * math.pi),
        ("inclusion", "integral(x*dn(u), core.boundary, side=core)", 0.4 * math.pi),
        ("inclusion", "integral(x*dn(u), core.boundary, side=matrix)", 1.6 * math.pi),
        ("inclusion", "integral(x*dn(u), probe.boundary)", 0.1 * math.pi),
        ("inclusion", "integral(k, strip.left)", 10),
        ("inclusion", "maximum(dn(u), core.boundary, side=core)", 0.4),
        ("inclusion", "at(u, 0.6, 0.8)", 0.24),
        ("inclusion", "at(k*dn(u), 0.6, 0.8, side=core)", 0.96),
        ("inclusion", "at(dn(u), 0.6, 0.8, side=matrix)", -0.96),
        ("layers", "integral(k*dn(u), a.boundary, side=a)", 3.2),
        ("layers", "integral(k*dn(u), a.right)", 3.2),
        ("layers", "integral(k*dn(u), a.boundary)", -3.2),
        ("layers", "mean(dn(u), a.boundary, side=b)", 0.4),
        ("layers", "at(k*diff(u, x), 0.5, 0)", 1.6),
        ("layers", "at(k, 0.5, 2, side=b)", 4),
        ("layers", "at(where(x <= 0.5, 1, 4)*diff(u, x), 0.5, 1, side=b)", 1.6),
        ("layers", "maximum(where(x < 0.5, 1, 4)*diff(u, x))", 1.6),
        ("layers", "minimum(k*diff(u, x))", 1.6),
        ("rod", "at(dn(u), 0.5, side=b)", -0.4),
        ("rod", "integral(k*dn(u), a.boundary, side=b)", 1.6),
        ("rod", "integral(k, c)", 1.25),
        ("rod", "maximum(u, c.boundary)", 0.9),
    ],
)
def test_values_and_their_errors(name, expression, expected):
    value, error = solved(name).compute(expression)
    assert value == pytest.approx(expected, rel=max(3 * error, 1e-9))
    assert error < 1e-5


def test_reports_meet_tol_and_name_their_outlines():
    report = {"mean": "mean(u, probe)", "slope": "at(dn(u), 1, 0, side=matrix)", "flux": "at(k*diff(u, x), 1, 0)"}
    problem = Problem(**INCLUSION, report=report)
    assert problem.outlines == [problem.domain.regions.level(name) for name in ("core", "probe", "matrix")]
    assert radialis.solve(problem).report == pytest.approx({"mean": 0.12, "slope": -1.6, "flux": 1.6}, rel=1e-8)


def test_a_flux_evaluated_on_an_interface_is_of_one_material():
    points = [[0.5, y / 5] for y in range(11)]
    assert solved("layers").evaluate("k*diff(u, x)", points) == pytest.approx(1.6)


@pytest.mark.parametrize(
    ("name", "expression", "words"),
    [
        ("inclusion", "at(diff(u, x), 1, 0)", "jumps at .*give side="),
        ("inclusion", "at(k, 0.6, 0.8, side=plate)", "both sides"),
        ("inclusion", "mean(k, core.boundary)", "jumps across .*give side="),
        ("inclusion", "at(dn(u), 1, 0)", "give side="),
        ("inclusion", "at(u, 1.5, 0, side=core)", "neither in 'core'"),
        ("inclusion", "at(dn(u), 0, 0, side=core)", "no normal"),
        ("inclusion", "at(u, 1, 0, side=cor)", "did you mean 'core'"),
        ("inclusion", "mean(u, cor)", "did you mean 'core'"),
        ("inclusion", "mean(u, core.insid)", "did you mean 'core.inside'"),
        ("inclusion", "mean(dn(u), core)", "core.boundary"),
        ("inclusion", "mean(u, core, side=core)", "write core.boundary"),
        ("inclusion", "mean(u, side=core)", "needs an interface"),
        ("inclusion", "mean(u, top, side=core)", "one side only"),
        ("inclusion", "mean(u, plate.boundary, side=plate)", "no stretch"),
        ("inclusion", "mean(u, core.boundary, side=probe)", "neither side"),
        ("rod", "at(k, 0.5)", "give side="),
    ],
)
def test_mistakes(name, expression, words):
    with pytest.raises(ProblemError, match=words):
        solved(name).compute(expression)


def test_a_report_that_jumps_stops_the_solve():
    with pytest.raises(ProblemError, match=r"\[report\] slope: .*give side="):
        radialis.solve(Problem(**LAYERS, report={"slope": "at(diff(u, x), 0.5, 1)"}))
