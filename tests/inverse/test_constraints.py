"""Constants that constraints fix, against closed forms."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq

import radialis

ROD, SQUARE, DISK = "interval(0, 1)", "rectangle((0, 0), (1, 1))", "disk((0, 0), 1)"
CASES = {
    "a prop under a beam": (
        {"R": 5 / 8},
        {
            "domain": ROD,
            "equations": "diff(u, x, 4) = 1 - R*delta(0.5)",
            "boundary": {"all": ["u = 0", "diff(u, x, 2) = 0"]},
            "constraints": "at(u, 0.5) = 0",
        },
    ),
    "the pressure gradient for a flow rate": (
        {"G": 8 * 3 / math.pi},
        {
            "domain": DISK,
            "equations": "-laplace(u) = G",
            "boundary": {"all": "u = 0"},
            "constraints": "integral(u) = 3",
        },
    ),
    "a conductivity": (
        {"k": 0.25 / 40},
        {
            "domain": DISK,
            "equations": "-k*laplace(u) = 1",
            "boundary": {"all": "u = 0"},
            "constraints": "maximum(u) = 40",
        },
    ),
    "a varying source where the guess has none": (
        {"a": 2 * math.pi**2},
        {
            "domain": SQUARE,
            "equations": "-laplace(u) = a*sin(pi*x)*sin(pi*y)",
            "boundary": {"all": "u = 0"},
            "constraints": "at(u, 0.5, 0.5) = 1",
        },
    ),
    "a source that balances a floating body": (
        {"s": -2 * 3.0},
        {
            "domain": DISK,
            "equations": "-laplace(u) = s",
            "boundary": {"all": "dn(u) = 3 + x"},
            "constraints": "mean(u) = 0",
        },
    ),
    "a floating body, its level and a flux": (
        {"s": -2.0, "q": 2.0},
        {
            "domain": ROD,
            "equations": "-diff(u, x, 2) = s",
            "boundary": {"left": "dn(u) = 0", "right": "dn(u) = q"},
            "constraints": ["at(diff(u, x), 0.5) = 1", "at(u, 0) = q"],
        },
    ),
    "a level that is unknown itself": (
        {"c": 7 - 0.5},
        {
            "domain": ROD,
            "equations": "diff(u, x, 2) = 0",
            "boundary": {"left": "dn(u) = -1", "right": "dn(u) = 1"},
            "constraints": ["mean(u) = c", "at(u + c, 1) = 13.5"],
        },
    ),
    "flow in a periodic channel": (
        {"G": 12 * 0.1 * 2},
        {
            "domain": SQUARE,
            "fields": {"u": "vector", "p": "scalar"},
            "equations": ["-0.1*laplace(u) + grad(p) = (G, 0)", "div(u) = 0"],
            "periodic": ["left", "right"],
            "boundary": {"rest": "u = 0"},
            "constraints": ["integral(u[0], right) = 2", "mean(p) = 0"],
        },
    ),
    "the force that holds a free plate": (
        {"F": 5.0},
        {
            "domain": SQUARE,
            "fields": {"u": "vector"},
            "define": {"stress": "2*sym(grad(u)) + div(u)*identity"},
            "equations": "div(stress) = 0",
            "boundary": {
                "left": "dot(stress, normal) = (-5, 0)",
                "right": "dot(stress, normal) = (F, 0)",
                "rest": "dot(stress, normal) = 0",
            },
            "constraints": ["mean(u) = 0", "mean(curl(u)) = 0"],
        },
    ),
    "the load on Bratu's equation": (
        {"load": 8 * math.acosh(math.exp(0.25)) ** 2 / math.exp(0.5)},
        {
            "domain": ROD,
            "equations": "-diff(u, x, 2) = load*exp(u)",
            "boundary": {"all": "u = 0"},
            "constraints": "at(u, 0.5) = 0.5",
        },
    ),
    "a material in a region": (
        {"k2": 0.25},
        {
            "domain": SQUARE,
            "shapes": {"layer": "rectangle((0.5, 0), (1, 1))"},
            "define": {"k": 1},
            "regions": {"layer": {"k": "k2"}},
            "equations": "div(k*grad(u)) = 0",
            "boundary": {"left": "u = 0", "layer.right": "u = 1", "rest": "dn(u) = 0"},
            "constraints": "at(u, 0.5, 0.3) = 0.2",
        },
    ),
    "a contact resistance": (
        {"R": 3.0},
        {
            "domain": ROD,
            "shapes": {"first": "interval(-1, 0.4)"},
            "equations": "diff(u, x, 2) = 0",
            "interfaces": {"first": "dn(u) = jump(u)/R"},
            "boundary": {"left": "u = 0", "right": "u = 1"},
            "constraints": "at(diff(u, x), 1) = 0.25",
        },
    ),
    "a well and its aquifer": (
        {"k": math.log(2) / math.tau / 0.1},
        {
            "domain": DISK,
            "equations": "-k*laplace(u) = delta(0, 0)",
            "boundary": {"all": "u = 0"},
            "constraints": "at(u, 0.3, 0.4) = 0.1",
        },
    ),
    "a wind against the guess": (
        {"v": -brentq(lambda v: 1 / (1 + math.exp(-v / 2)) - 0.9, 1, 9)},
        {
            "domain": ROD,
            "equations": "diff(u, x, 2) = v*diff(u, x)",
            "boundary": {"left": "u = 0", "right": "u = 1"},
            "constraints": "at(u, 0.5) = 0.9",
        },
    ),
    "a complex amplitude": (
        {"a": math.cos(2), "b": -math.sin(2)},
        {
            "domain": ROD,
            "equations": "diff(u, x, 2) + 4*u = 0",
            "boundary": {"left": "u = a + 1j*b", "right": "dn(u) = 2j*u"},
            "constraints": "at(u, 1) = 1",
        },
    ),
    "a diffusivity from one moment": (
        {"D": math.log(2) / math.pi**2 / 0.5},
        {
            "domain": ROD,
            "time": [0, 1],
            "equations": "diff(u, t) = D*diff(u, x, 2)",
            "initial": {"u": "sin(pi*x)"},
            "boundary": {"all": "u = 0"},
            "constraints": "at(u, 0.5, t=0.5) = 0.5",
        },
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_constants_meet_tol_and_their_estimates(case):
    truth, keys = CASES[case]
    solution = radialis.solve(radialis.Problem(unknowns=dict.fromkeys(truth, 1), **keys))
    for name, value in truth.items():
        assert solution.errors[name] <= solution.tol
        assert abs(solution.unknowns[name] / value - 1) <= 3 * solution.errors[name] + 1e-12
    assert solution.error <= solution.tol
    assert not solution.standard_errors


@pytest.mark.parametrize("guess", [1e-6, 1e6, -3])
def test_the_guess_may_be_far_off(guess):
    truth, keys = CASES["a conductivity"]
    assert radialis.solve(radialis.Problem(unknowns={"k": guess}, **keys)).unknowns == pytest.approx(truth, rel=1e-6)


def test_reports_and_evaluate_take_the_constants():
    truth, keys = CASES["a well and its aquifer"]
    report = {"flow": "integral(-k*dn(u), all)", "inverse": "1/k", "missed": "at(u, 0.3, 0.4) - 0.1"}
    solution = radialis.solve(radialis.Problem(unknowns={"k": 50}, report=report, **keys))
    assert solution.report == pytest.approx({"flow": 1, "inverse": 1 / truth["k"], "missed": 0}, rel=1e-6, abs=0)
    np.testing.assert_allclose(solution.evaluate("k*u", [[0.1, 0]]), math.log(10) / math.tau, rtol=1e-6)
    assert solution.compute("k^2")[0] == pytest.approx(truth["k"] ** 2, rel=2e-6)


def test_an_amplified_error_is_still_within_tol():
    """The constraint hardly depends on the constant, so the fields must be far more accurate than `tol`."""
    problem = radialis.Problem(
        domain=SQUARE,
        equations="laplace(u) = 0",
        define={"exact": "exp(3*x)*sin(3*y)"},
        boundary={"all": "u = exact + 1e-4*a"},
        constraints="at(u - exact, 0.3, 0.6) = 2e-4",
        unknowns={"a": 1},
        tol=1e-4,
    )
    solution = radialis.solve(problem)
    assert abs(solution.unknowns["a"] / 2 - 1) <= max(solution.errors["a"], 1e-10) <= 1e-4


def test_a_constant_that_is_zero_is_given_as_zero():
    keys = {"domain": ROD, "equations": "-diff(u, x, 2) = s", "boundary": {"left": "u = 0", "right": "u = 1"}}
    solution = radialis.solve(
        radialis.Problem(unknowns={"s": 1}, constraints="mean(u) = 0.5", report={"twice": "2*s"}, **keys)
    )
    assert solution.unknowns == {"s": 0} and solution.report == {"twice": 0}


@pytest.mark.parametrize("constraint", ["at(u, 0.01, t=1e-4) = erf(0.5)", "when(at(u, 0.01) == erf(0.5)) = 1e-4"])
def test_the_times_that_are_left_out_after_a_clash_end_before_a_constraint(constraint):
    keys = {"domain": "interval(0, 1)", "time": [0, 0.05], "initial": {"u": 1}, "boundary": {"all": "u = 0"}}
    keys |= {"equations": "diff(u, t) = k*laplace(u)", "constraints": constraint}
    solution = radialis.solve(radialis.Problem(**keys, unknowns={"k": 1.1}), 0.03)
    ((start, end),) = solution.left_out_times
    assert 0 == start < end < 1e-4 and abs(solution.unknowns["k"] - 1) <= solution.errors["k"] <= 0.03


def test_a_field_that_decays_carries_its_unknowns_error_at_its_own_size():
    keys = {"domain": "interval(0, pi)", "equations": "diff(u, t) = a*laplace(u)", "boundary": {"all": "u = 0"}}
    keys |= {"time": [0, 1], "initial": {"u": "sin(x)"}, "unknowns": {"a": 3}, "tol": 1e-5}
    solution = radialis.solve(radialis.Problem(constraints=["at(u, pi/2, t=1) = exp(-4)"], **keys))
    assert solution.errors["u"] >= 4 * solution.errors["a"]  # u goes as exp(-a)
    assert solution.unknowns["a"] == pytest.approx(4, rel=1e-5)
