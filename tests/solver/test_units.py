"""Other units change neither the answer nor, by more than a factor of two, the number of neurons."""

import numpy as np
import pytest
from known import FLOW, FREE

import radialis

# The numbers that one metre, one pascal and 0 Celsius have.
SI = {"m": 1, "Pa": 1, "ice": 273.15}
POINTS = np.random.default_rng(0).uniform(0, 0.02, (500, 2))

# Each has its keys, and formulas in SI for its fields.
PROBLEMS = {
    "thermal stress": (
        {
            "domain": "rectangle((0, 0), (0.03*m, 0.02*m))",
            "fields": {"u": "vector", "T": "scalar"},
            "equations": [
                "div(stress) = 0",
                "-div(50/m*grad(T)) = 1e8/m^3*exp(-((x/m - 0.01)^2 + (y/m - 0.012)^2)/2e-5)",
            ],
            "define": {"e": "sym(grad(u))", "stress": "2.2e11*Pa*(0.7*e + (0.3*trace(e) - 1.6e-5*(T - ice))*identity)"},
            "boundary": {"left": ["u = 0", "T = ice + 20"], "rest": [FREE, "-50/m*dn(T) = 2000/m^2*(T - ice - 20)"]},
            "report": {"number": "at(mises(stress), 0.01*m, 0.012*m)/Pa"},
            "tol": 1e-3,
        },
        {"u": "u/m", "T": "T - ice"},
    ),
    "flow with inertia": (
        {
            "domain": "rectangle((0, 0), (0.02*m, 0.02*m))",
            "fields": FLOW,
            "equations": ["1000*Pa/m^2*dot(grad(u), u) + grad(p) = 0.007*Pa*laplace(u)", "div(u) = 0"],
            "define": {},
            "boundary": {"top": "u = (0.02*m*sin(pi*x/(0.02*m))^2, 0)", "rest": "u = 0"},
            "constraints": "mean(p) = 101325*Pa",
            "report": {"number": "at(u[0], 0.01*m, 0.01*m)/m"},
            "tol": 1e-3,
        },
        {"u": "u/m", "p": "p/Pa"},
    ),
    "a current that heats a radiating strip": (
        {
            "domain": "rectangle((0, 0), (0.05*m, 0.02*m))",
            "fields": {"V": "scalar", "T": "scalar"},
            "equations": ["div(sigma*grad(V)) = 0", "-div(20/m*grad(T)) = sigma*dot(grad(V), grad(V))"],
            "define": {"K": "T - ice + 273.15", "sigma": "1e6/m*300/K"},
            "boundary": {
                "left": ["V = 0", "T = ice + 20"],
                "right": ["V = 0.2", "T = ice + 60"],
                "rest": ["dn(V) = 0", "-20/m*dn(T) = 5.67e-8/m^2*(K^4 - 200^4)"],
            },
            "report": {"number": "integral(sigma*dn(V), right)*m"},
            "tol": 1e-6,
        },
        {"V": "V", "T": "K"},
    ),
}


def solved(keys, units):
    return radialis.solve(radialis.Problem(**keys | {"define": keys["define"] | units}))


@pytest.mark.parametrize(("keys", "formulas"), PROBLEMS.values(), ids=PROBLEMS)
def test_millimetres_gigapascals_and_celsius(keys, formulas):
    first, units = solved(keys, SI), {"m": 1e3, "Pa": 1e-9, "ice": 0}
    other = solved(keys, units)
    assert first.patch_count > 2
    assert 0.5 <= other.neuron_count / first.neuron_count <= 2
    assert abs(other.report["number"] / first.report["number"] - 1) <= first.errors["number"] + other.errors["number"]
    for name, formula in formulas.items():
        expected, found = first.evaluate(formula, POINTS), other.evaluate(formula, units["m"] * POINTS)
        error = np.sqrt(np.mean((found - expected) ** 2) / np.var(expected, axis=0).mean())
        assert error <= first.errors[name] + other.errors[name] <= 2 * first.tol
