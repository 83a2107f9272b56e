"""Whole functions: near the truth, and with errors that cover it."""

import numpy as np
import pytest
from synthetic import fitted, noisy

ROD, SQUARE = "interval(0, 1)", "rectangle((0, 0), (1, 1))"
FUNCTION = {"field": "scalar", "guess": 0}
X = np.linspace(0, 1, 42)[1:-1]
GRID_X, GRID_Y = (own.ravel() for own in np.meshgrid(*[np.linspace(0.05, 0.95, 10)] * 2))
SOURCE = {"domain": ROD, "equations": "-diff(u, x, 2) = f", "boundary": {"all": "u = 0"}}


def assert_covers(solution, truth, within):
    for expression, value in truth.items():
        found, error = solution.compute(expression)
        assert abs(found - value) <= 1.5 * error * abs(found), expression
        assert error <= within, expression
    assert solution.error <= solution.tol


def test_a_source_is_the_smoothest_that_fits(tmp_path):
    columns, report = {"x": X, "u": noisy(np.sin(2 * np.pi * X), 1e-3)}, {"crest": "at(f, 0.25)"}
    solution = fitted(tmp_path, columns, 1e-3, unknowns={"f": FUNCTION}, report=report, **SOURCE)
    assert solution.misfit["u"] == pytest.approx(1e-3, rel=0.02)
    assert solution.errors["crest"] == pytest.approx(solution.compute("at(f, 0.25)")[1])
    assert (
        solution.errors["crest"] > 2 * solution.standard_errors["crest"] / solution.report["crest"] > 100 * solution.tol
    )
    assert_covers(solution, {"at(f, 0.25)": 4 * np.pi**2, "maximum(f)": 4 * np.pi**2}, 0.1)
    assert_covers(solution, {"at(diff(f, x), 0.5)": -8 * np.pi**3}, 0.5)
    np.testing.assert_allclose(solution.evaluate("f", X), -solution.evaluate("diff(u, x, 2)", X), atol=1e-2)
    assert not solution.unknowns


def test_errors_cover_the_truth_over_many_draws(tmp_path):
    places, scores = (0.1, 0.3, 0.45, 0.8), []
    report = {f"f{k}": f"at(f, {place})" for k, place in enumerate(places)}
    truth = np.array([(9 * x**2 + 3 * x - 4) * np.exp(3 * x) for x in places])
    for seed in range(10):
        columns = {"x": X, "u": noisy(X * (1 - X) * np.exp(3 * X), 2e-3, seed)}
        solution = fitted(tmp_path, columns, 2e-3, unknowns={"f": FUNCTION}, report=report, tol=1e-4, **SOURCE)
        scores += [abs(truth[k] / solution.report[name] - 1) / solution.errors[name] for k, name in enumerate(report)]
    assert np.mean(np.array(scores) < 1) >= 0.9
    assert np.median(scores) > 0.05  # they are not uselessly wide


def test_a_function_that_comes_out_constant_is_less_certain_than_a_constant(tmp_path):
    columns = {"x": X, "u": noisy(X * (1 - X), 2e-3)}
    function, constant = (fitted(tmp_path, columns, 2e-3, unknowns={"f": own}, **SOURCE) for own in (FUNCTION, 1))
    assert function.evaluate("f", [0.1, 0.9]) == pytest.approx(constant.unknowns["f"], rel=1e-4)
    assert function.standard_error("at(f, 0.1)") > 3 * constant.standard_errors["f"]


def test_a_source_in_the_plane(tmp_path):
    columns = {"x": GRID_X, "y": GRID_Y, "u": noisy(np.sin(np.pi * GRID_X) * np.sin(np.pi * GRID_Y), 1e-3)}
    keys = {"domain": SQUARE, "equations": "-laplace(u) = f", "boundary": {"all": "u = 0"}, "tol": 1e-4}
    solution = fitted(tmp_path, columns, 1e-3, unknowns={"f": FUNCTION}, **keys)
    assert_covers(solution, {"at(f, 0.5, 0.5)": 2 * np.pi**2, "integral(f)": 8}, 0.1)


def test_a_coefficient_from_a_guess_a_hundred_times_too_large(tmp_path):
    """The conductivity is 1/(1 + 0.5*cos(3x))."""
    keys = {"domain": ROD, "equations": "div(k*grad(u)) = 0", "boundary": {"left": "u = 0", "right": "k*dn(u) = 1"}}
    columns = {"x": X, "u": noisy(X + np.sin(3 * X) / 6, 1e-3)}
    solution = fitted(tmp_path, columns, 1e-3, unknowns={"k": {"field": "scalar", "guess": 100}}, **keys)
    assert_covers(solution, {f"at(k, {x})": 1 / (1 + 0.5 * np.cos(3 * x)) for x in (0.2, 0.5, 0.8)}, 0.05)


def test_a_boundary_value_with_a_constant_and_a_constraint(tmp_path):
    readings = np.sin(np.pi * GRID_X) * np.sinh(np.pi * GRID_Y) / np.sinh(np.pi) + 3 * (1 - GRID_Y)
    solution = fitted(
        tmp_path,
        {"x": GRID_X, "y": GRID_Y, "u": noisy(readings, 1e-3)},
        1e-3,
        domain=SQUARE,
        equations="laplace(u) = 0",
        boundary={"top": "u = g", "bottom": "u = c", "rest": "u = c*(1 - y)"},
        unknowns={"g": FUNCTION, "c": 1},
        constraints=["at(g, 0, 1) = 0", "at(g, 1, 1) = 0"],
        tol=1e-4,
    )
    assert_covers(solution, {"at(g, 0.5, 1)": 1, "mean(g, top)": 2 / np.pi, "c": 3}, 0.03)
    assert solution.evaluate("g", [[0, 1], [1, 1]]) == pytest.approx(0, abs=1e-4)
