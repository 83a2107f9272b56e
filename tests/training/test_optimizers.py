"""The optimisers on plain functions."""

import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

import radialis
from radialis import optimize
from radialis.optimize.loop import iterate
from radialis.optimize.objectives import LinearSquares
from radialis.optimize.searches import FletcherReeves, PolakRibiere, QuadraticCg, SteepestDescent


def moves(method, slopes, **options):
    """The steps that a method takes in one parameter when it is shown these gradients, wherever it is."""
    visited, script = [], iter(slopes)

    def gradient(point):
        visited.append(point[0])
        return [next(script)]

    last = method(gradient, [0.0], steps=len(slopes), **options)
    return np.diff([*visited, last[0]])


@pytest.mark.parametrize(
    ("slopes", "rate", "expected"),
    [
        pytest.param([3, 1e-9, 700], 0.1, [-0.1, -0.12, -0.144], id="growth"),
        pytest.param([1, -1, 1, 1], 0.1, [-0.1, 0.05, -0.025, -0.03], id="halving without backtracking"),
        pytest.param([-1, -1, -1, -1, 1], 40, [40, 48, 50, 50, -25], id="upper limit"),
        pytest.param([1, -1, 1, -1, -1], 3e-6, [-3e-6, 1.5e-6, -1e-6, 1e-6, 1.2e-6], id="lower limit"),
        pytest.param([1, 1, 0, -1, -1], 0.1, [-0.1, -0.12, 0, 0.12, 0.144], id="zero gradient"),
        pytest.param([1e-200, 1e-200], 0.1, [-0.1, -0.12], id="a product that would underflow"),
    ],
)
def test_rprop_follows_its_rule(slopes, rate, expected):
    assert moves(optimize.rprop, slopes, rate=rate) == pytest.approx(expected, rel=1e-12)


def test_each_parameter_has_its_own_rprop_step():
    slopes = iter([[1, 1], [1, -1]])
    assert optimize.rprop(lambda point: next(slopes), [0, 0], steps=2) == pytest.approx([-0.22, -0.05])


def test_irprop_rests_after_a_flip():
    assert moves(optimize.irprop, [1, 1, -1, -1, -1]) == pytest.approx([-0.1, -0.12, 0, 0.06, 0.072])


def test_quickprop_follows_its_rule():
    # A gradient step; the largest growth plus one; the secant plus one; the secant alone once past the bottom.
    expected = [-0.4, -0.7 - 0.5, -0.3 - 0.1, 0.2]
    assert moves(optimize.quickprop, [4, 5, 1, -1], rate=0.1) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_the_three_conjugate_gradients_take_the_same_steps(seed):
    random = np.random.default_rng(seed)
    squares = LinearSquares(random.standard_normal((40, 8)), random.standard_normal(40))
    start = random.standard_normal(8)
    for steps in range(1, 9):
        classical = iterate(QuadraticCg(), squares.normal_form, start, steps)
        for rule in (FletcherReeves, PolakRibiere):
            assert iterate(rule(), squares, start, steps) == pytest.approx(classical, abs=1e-11)
        if steps == 2:
            assert np.abs(iterate(SteepestDescent(), squares, start, steps) - classical).max() > 1e-3
    assert classical == pytest.approx(np.linalg.lstsq(squares.matrix, squares.target)[0], abs=1e-11)


def test_steepest_descent_stops_where_the_gradient_is_orthogonal_to_the_last():
    squares = LinearSquares(np.diag([1.0, 3.0]), np.ones(2))
    moved = iterate(SteepestDescent(), squares, np.zeros(2), 1)
    assert moved == pytest.approx(np.array([1, 3]) * 10 / 82)


CENTRE = np.array([[1.0, -2.0], [0.5, 3.0]])


def bowl(point):
    return np.cosh(point - CENTRE).sum() - 4


def bowl_gradient(point):
    return np.sinh(point - CENTRE)


@pytest.mark.parametrize(
    ("method", "arguments", "options"),
    [
        (optimize.gradient_descent, [bowl_gradient], {"rate": 0.2}),
        (optimize.rprop, [bowl_gradient], {}),
        (optimize.irprop, [bowl_gradient], {}),
        (optimize.quickprop, [bowl_gradient], {}),
        (optimize.steepest_descent, [bowl, bowl_gradient], {}),
        (optimize.conjugate_gradients, [bowl, bowl_gradient], {}),
        (optimize.conjugate_gradients, [bowl, bowl_gradient], {"formula": "fletcher-reeves"}),
        (optimize.bfgs, [bowl, bowl_gradient], {}),
        (optimize.levenberg_marquardt, [bowl_gradient, lambda point: np.diag(np.cosh(point - CENTRE).ravel())], {}),
    ],
)
def test_every_method_finds_the_bottom_of_a_bowl(method, arguments, options):
    start = np.zeros((2, 2))
    assert method(*arguments, start, steps=150, **options) == pytest.approx(CENTRE, abs=3e-6)
    assert not start.any()
    assert method(*arguments, CENTRE, steps=3, **options) == pytest.approx(CENTRE, abs=0)


@pytest.mark.parametrize("method", [optimize.conjugate_gradients, optimize.bfgs])
def test_searches_follow_a_curved_valley(method):
    assert method(rosen, rosen_der, [-1.2, 1.0], steps=200) == pytest.approx([1, 1], abs=1e-6)


def test_quadratic_cg_solves_a_system():
    assert optimize.quadratic_cg([[4, 1], [1, 3]], [1, 2], [0, 0], steps=50) == pytest.approx([1 / 11, 7 / 11])


def test_divergence_is_an_error_that_holds_the_last_finite_point():
    with pytest.raises(radialis.ConvergenceError, match="diverged") as caught:
        optimize.gradient_descent(lambda point: point, [1.0], steps=1000, rate=1e3)
    assert 1e300 < abs(caught.value.solution[0]) < np.inf


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"steps": -1}, "steps"), ({"rate": 0}, "rate"), ({"start": [np.nan]}, "not finite"), ({"start": "a"}, "real")],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(radialis.ProblemError, match=cause):
        optimize.rprop(np.sin, **{"start": [1.0]} | options)
