import math

import pytest
from known import DISK, L_SHAPE, LINE, SQUARE, solve, true_error
from scipy.optimize import brentq

import radialis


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


def test_past_the_fold_there_is_no_root():
    with pytest.raises(radialis.ConvergenceError, match="no root"):
        solve(DISK, "laplace(u) + 2.01*exp(u) = 0", "u = 0")
