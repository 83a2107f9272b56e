"""[interfaces] in a solve, and the points at which materials meet."""

import math

from known import DISK, FREE, LINE, SQUARE, assert_right, plane_strain, solve
from scipy.optimize import brentq

CONDUCTION = "div(k*grad(u)) = 0"
ACROSS = {"left": "u = 0", "right": "u = 1", "rest": "dn(u) = 0"}
HALF = {"half": "rectangle((0, 0), (0.5, 1))"}


def test_a_contact_resistance_round_a_core():
    keys = {"shapes": {"core": "disk((0, 0), 0.5)"}, "define": {"k": 1}, "regions": {"core": {"k": 5}}}
    keys |= {"interfaces": {"core": "k*dn(u) = jump(u)/0.1"}, "report": {"slope": "at(diff(u, x), 0, 0)"}}
    assert_right(solve(DISK, CONDUCTION, "u = x", tol=1e-8, **keys), slope=0.32)


def test_a_partition_coefficient():
    keys = {"shapes": {"gel": "interval(0, 0.5)"}, "interfaces": {"gel": "outside(u) = 3*u"}}
    answer = "where(x < 0.5, 1 - 1.5*x, 1.5*(1 - x))"
    assert_right(solve(LINE, "laplace(u) = 0", {"left": "u = 1", "right": "u = 0"}, answer, 1e-9, **keys), u="ue")


def test_a_nonlinear_electrode():
    keys = {
        "shapes": HALF,
        "interfaces": {"half": "dn(u) = sinh(jump(u))"},
        "report": {"current": "mean(dn(u), right)"},
    }
    solution = solve(SQUARE, "laplace(u) = 0", ACROSS | {"right": "u = 5"}, tol=1e-8, **keys)
    assert_right(solution, current=brentq(lambda current: current + math.asinh(current) - 5, 0, 5))


def test_a_layer_of_glue():
    boundary = {"left": "u = 0", "right": "dot(stress, normal) = (1, 0)", "rest": FREE}
    keys = plane_strain(1, 0) | {"shapes": HALF, "interfaces": {"half": "dot(stress, normal) = 4*jump(u)"}}
    assert_right(solve(SQUARE, "div(stress) = 0", boundary, "(x + where(x < 0.5, 0, 0.25), 0)", **keys), u="ue")


def test_a_lossy_dielectric():
    answer, define = "where(x < 0.5, x*(2 + 3j), 0.5*(1 + 3j) + x)/(1.5 + 1.5j)", {"k": "where(x < 0.5, 1, 2 + 3j)"}
    assert_right(solve(LINE, CONDUCTION, {"left": "u = 0", "right": "u = 1"}, answer, 1e-9, define=define), u="ue")


def test_a_wind_that_jumps_is_part_of_the_flux():
    define = {"middle": "exp(0.5) - 8/9", "rising": "where(x < 0.5, exp(x) - 1, middle*exp(9*x - 4.5) - 1/9)"}
    equation, answer = "div(grad(u) - (where(x < 0.5, 1, 9),)*u) = 0", "rising/(middle*exp(4.5) - 1/9)"
    assert_right(solve(LINE, equation, {"left": "u = 0", "right": "u = 1"}, answer, 1e-9, define=define), u="ue")


def test_a_square_inclusion_has_obnosovs_conductance():
    keys = {"shapes": {"core": "rectangle((0.25, 0.25), (0.75, 0.75))"}, "regions": {"core": {"k": 10}}}
    report = {"flow": "integral(k*dn(u), right)"}
    solution = solve(SQUARE, CONDUCTION, ACROSS, tol=1e-4, define={"k": 1}, report=report, **keys)
    assert_right(solution, flow=math.sqrt((1 + 3 * 10) / (3 + 10)))
