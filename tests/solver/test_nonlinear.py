import math
import re

import numpy as np
import pytest
from known import DISK, FLOW, L_SHAPE, LINE, SQUARE, assert_right, solve, true_error
from scipy.optimize import brentq

import radialis
from radialis.solver.adapt import Refinement
from radialis.solver.equations.forms import NoRootError
from radialis.solver.equations.linear import LinearProblem


def made(domain, operator, answer, tol=1e-7):
    return domain, f"{operator.format('u')} = {operator.format('ue')}", "u = ue", answer, tol


def liouville(strength, branch):
    b = (4 - strength + branch * math.sqrt(16 - 8 * strength)) / strength
    return f"log({8 * b / strength}/(1 + {b}*(x^2 + y^2))^2)"


CASES = {
    "cubic reaction": made(L_SHAPE, "-laplace({0}) + {0}^3", "5*sin(3*x)*cos(y)"),
    "conductivity that grows": made(SQUARE, "div(exp({0})*grad({0}))", "4*sin(pi*x)*sin(pi*y)"),
    "hidden peak": made(SQUARE, "-laplace({0}) + {0}^3", "x + 5*exp(-((x - 0.3)^2 + (y - 0.6)^2)/1e-5)", 1e-5),
    "complex": made(LINE, "laplace({0}) + 1j*abs({0})^2*{0}", "exp(2j*x)"),
    "minimal surface": (
        "rectangle((-1.3, -1.3), (1.3, 1.3))",
        "div(grad(u)/sqrt(1 + dot(grad(u), grad(u)))) = 0",
        "u = ue",
        "log(cos(y)/cos(x))",
        1e-8,
    ),
    "steep front": (LINE, "div(u^3*grad(u)) = 0", {"left": "u = 1", "right": "u = 10"}, "(1 + 9999*x)^0.25", 1e-9),
    "shock": (LINE, "u*diff(u, x) = 1e-4*diff(u, x, 2)", "u = ue", "-tanh(5000*x)"),
    "only a constant start works": (SQUARE, "1e-3*laplace(u) + u - u^3 = 0", "u = ue", "tanh(x/sqrt(2e-3))"),
    "near the fold": (DISK, "laplace(u) + 1.99*exp(u) = 0", "u = 0", liouville(1.99, -1), 1e-9),
    "first order": (LINE, "diff(u, x) = u^2", {"left": "u = 0.9", "right": []}, "1/(1/0.9 - x)", 1e-9),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_meets_tol_with_an_honest_estimate(case):
    solution = solve(*case)
    assert solution.error <= solution.tol
    assert true_error(solution) <= min(solution.tol, max(2 * solution.error, 1e-11))


def test_a_guess_picks_the_branch():
    upper = solve(DISK, "laplace(u) + 1.5*exp(u) = 0", "u = 0", liouville(1.5, 1), guess={"u": "2.2*(1 - x^2 - y^2)"})
    assert true_error(upper) < 1e-6
    keys = {key: value for key, value in upper.problem.keys.items() if key != "guess"}
    nearby = radialis.Problem(
        **keys | {"equations": "laplace(u) + 1.4*exp(u) = 0", "define": {"ue": liouville(1.4, 1)}}
    )
    assert true_error(radialis.solve(nearby, guess=upper)) < 1e-6
    assert true_error(radialis.solve(nearby)) > 1


def test_radiation_alone_finds_its_level():
    boundary = {"left": "dn(u) = 0", "right": "-20*dn(u) = 5.67e-8*(u^4 - 300^4)"}
    solution = solve(LINE, "-20*laplace(u) = 1e3", boundary, tol=1e-10, report={"face": "at(u, 1)"})
    assert solution.report["face"] == pytest.approx((300**4 + 1e3 / 5.67e-8) ** 0.25, rel=1e-10)


def test_a_nonlinear_condition_with_a_linear_equation():
    boundary = {"core": "u = 1000", "rest": "-dn(u) = 1e-9*u^4"}
    shapes = {"core": "disk((0, 0), 0.2)"}
    solution = solve(f"{DISK} - core", "laplace(u) = 0", boundary, shapes=shapes, report={"rim": "at(u, 0.6, 0.8)"})
    rim = brentq(lambda value: (1000 - value) / math.log(5) - 1e-9 * value**4, 0, 1000)
    assert solution.report["rim"] == pytest.approx(rim, rel=1e-6)


def test_past_the_fold_the_message_says_how_far_continuation_got():
    with pytest.raises(radialis.ConvergenceError, match="no root") as failure:
        solve(DISK, "laplace(u) + 2.01*exp(u) = 0", "u = 0")
    assert 95 < float(re.search(r"got ([\d.]+)% of the way", str(failure.value))[1]) < 100


def test_continuation_finds_a_root_that_newton_alone_misses():
    """Lagerstrom's shock: the lines x - 1 and x + 0.5 meet at x = 0.25, up to terms that are exponentially small."""
    equation, ends = "1e-3*diff(u, x, 2) + u*diff(u, x) - u = 0", {"left": "u = -1", "right": "u = 1.5"}
    report = {"before": "at(u, 0.15)", "after": "at(u, 0.35)", "sum": "integral(u)"}
    solution = solve(LINE, equation, ends, tol=1e-4, report=report)
    assert_right(solution, before=-0.85, after=0.85, sum=0.625)
    with np.errstate(all="ignore"), pytest.raises(NoRootError):
        Refinement(LinearProblem(solution.problem, None), 1e-4).run()


def test_a_guess_picks_the_branch_of_a_system():
    equations, fields = ["laplace(u) + a*exp(v) = 0", "laplace(v) + a*exp(u) = 0"], {"u": "scalar", "v": "scalar"}
    keys = {"domain": DISK, "fields": fields, "equations": equations, "boundary": {"all": ["u = 0", "v = 0"]}}
    guess = dict.fromkeys(fields, "2.2*(1 - x^2 - y^2)")
    upper = radialis.solve(radialis.Problem(**keys, define={"a": 1.5}, guess=guess), 1e-3)
    nearby = radialis.solve(radialis.Problem(**keys, define={"a": 1.4}), 1e-4, guess=upper)
    assert_right(nearby, u=liouville(1.4, 1), v=liouville(1.4, 1))


def test_a_flow_starts_from_a_slower_one():
    define = {
        "Re": 10,
        "rate": "Re/2 - sqrt(Re^2/4 + 4*pi^2)",
        "ue": "(1 - exp(rate*x)*cos(2*pi*y), rate/(2*pi)*exp(rate*x)*sin(2*pi*y))",  # Kovasznay's wake
        "pe": "-exp(2*rate*x)/2",
    }
    equations, keys = ["dot(grad(u), u) + grad(p) = laplace(u)/Re", "div(u) = 0"], {"fields": FLOW, "define": define}
    slow = solve(SQUARE, equations, "u = ue", tol=1e-2, constraints="mean(p - pe) = 0", **keys)
    assert_right(radialis.solve(slow.problem.with_values(Re=30), 1e-5, guess=slow), u="ue", p="pe")


def test_a_guess_with_other_fields_is_refused():
    pair = {"fields": {"u": "scalar", "v": "scalar"}}
    other = solve(LINE, ["laplace(u) = 1", "laplace(v) = u"], ["u = 0", "v = 0"], **pair)
    with pytest.raises(radialis.ProblemError, match="other fields"):
        radialis.solve(
            radialis.Problem(domain=LINE, equations="laplace(u) = exp(u)", boundary={"all": "u = 0"}), guess=other
        )


def test_a_double_layer_of_ions():
    equations = ["-1e-4*laplace(V) = a - b", "div(grad(a) + a*grad(V)) = 0", "div(grad(b) - b*grad(V)) = 0"]
    boundary = {"left": ["V = 4", "dn(a) + a*dn(V) = 0", "dn(b) - b*dn(V) = 0"], "right": ["V = 0", "a = 1", "b = 1"]}
    define = {"g": "tanh(1)*exp(-sqrt(2e4)*x)", "Ve": "2*log((1 + g)/(1 - g))"}  # Gouy and Chapman
    solution = solve(LINE, equations, boundary, tol=1e-7, fields=dict.fromkeys("Vab", "scalar"), define=define)
    assert_right(solution, V="Ve", a="exp(-Ve)", b="exp(Ve)")


def test_two_nonlinear_materials():
    boundary, keys = {"left": "u = 0", "right": "u = 1", "rest": "dn(u) = 0"}, {"define": {"k": "where(x < 0.5, 1, 9)"}}
    report = {"flow": "mean(k*(1 + u^2)*dn(u), right)"}
    solution = solve(SQUARE, "div(k*(1 + u^2)*grad(u)) = 0", boundary, tol=1e-8, report=report, **keys)
    assert_right(solution, flow=(4 / 3) / (0.5 + 0.5 / 9))
