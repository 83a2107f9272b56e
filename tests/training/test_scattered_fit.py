"""`fit` on samples of known functions."""

import numpy as np
import pytest

import radialis


def wave(points):
    return np.sin(3 * points[:, 0]) * np.cos(2 * points[:, 1])


POINTS, OTHERS = np.random.default_rng(0).random((300, 2)), 0.05 + 0.9 * np.random.default_rng(1).random((500, 2))


def test_values_and_derivatives():
    fitted, (x, y) = radialis.fit(POINTS, wave(POINTS)), OTHERS.T
    assert fitted(OTHERS) == pytest.approx(wave(OTHERS), abs=1e-4)
    slopes = np.column_stack([3 * np.cos(3 * x) * np.cos(2 * y), -2 * np.sin(3 * x) * np.sin(2 * y)])
    assert fitted.gradient(OTHERS) == pytest.approx(slopes, abs=1e-3)
    assert fitted.evaluate(OTHERS, derivative=(0, 2)) == pytest.approx(-4 * wave(OTHERS), abs=3e-2)


@pytest.mark.parametrize("options", [{}, {"shapes": "fixed"}, {"network": "perceptron", "hidden": (8,)}])
def test_noise_is_smoothed_and_shows_in_the_held_out_error(options):
    values = wave(POINTS) + 0.02 * np.random.default_rng(2).standard_normal(len(POINTS))
    fitted = radialis.fit(POINTS, values, **options)
    misfit = (fitted(POINTS) - values)[fitted.held_out]
    assert len(fitted.held_out) == 60
    assert fitted.error == pytest.approx(np.mean(misfit**2) ** 0.5 / values.std())
    assert 0.7 < fitted.error / (0.02 / values.std()) < 1.4
    assert np.std(fitted(OTHERS) - wave(OTHERS)) < 0.01


def test_pure_noise_cannot_be_predicted():
    assert radialis.fit(POINTS, np.random.default_rng(3).standard_normal(300), neurons=64).error > 0.8


@pytest.mark.parametrize(
    "options",
    [
        {"weights": "cg", "shapes": "gd"},
        {"shapes": "rprop", "kernel": "matern"},
        {"network": "perceptron", "method": "rprop", "hidden": 8},
    ],
)
def test_other_methods(options):
    assert radialis.fit(POINTS, wave(POINTS), cycles=60, **options).error < 0.1


def test_units_of_the_columns_do_not_matter():
    stretch, shift = np.array([1e5, 0.01]), np.array([3e5, -7.0])
    fitted = radialis.fit(POINTS * stretch + shift, 300 + 1e-3 * wave(POINTS), cycles=20)
    assert fitted(OTHERS * stretch + shift) - 300 == pytest.approx(1e-3 * wave(OTHERS), abs=1e-6)
    slope = 3e-8 * np.cos(3 * OTHERS[:, 0]) * np.cos(2 * OTHERS[:, 1])
    assert fitted(OTHERS * stretch + shift, (1, 0)) == pytest.approx(slope, abs=1e-10)


def test_one_coordinate_and_several_columns():
    x = np.linspace(0, 2, 80)
    fitted = radialis.fit(x, np.column_stack([np.exp(x), 1e-6 * x**2, np.full(80, 5.0)]))
    assert fitted([0.77]) == pytest.approx(np.array([[np.exp(0.77), 1e-6 * 0.77**2, 5]]), rel=1e-5)
    assert fitted([0.77], 1)[0, :2] == pytest.approx([np.exp(0.77), 1.54e-6], rel=1e-4)


def test_four_coordinates():
    points = np.random.default_rng(0).random((500, 4))
    assert radialis.fit(points, np.exp(points @ [0.3, -0.5, 0.2, 0.4]), cycles=30).error < 1e-3


@pytest.mark.parametrize(
    ("points", "values", "options", "cause"),
    [
        (POINTS, np.ones(7), {}, r"shapes.*\(300, 2\) and \(7,\)"),
        (POINTS[:3], np.ones(3), {}, "at least 5 points"),
        (POINTS, np.where(np.arange(300) == 17, np.nan, 1), {}, r"values: the entry at \[17\]"),
        (POINTS, np.full(300, 1j), {}, "real numbers"),
        (POINTS * [1, 0], np.ones(300), {}, "coordinate 2 is the same"),
        (POINTS, np.ones(300), {"holdout": 0.9}, "holdout"),
        (POINTS, np.ones(300), {"penalty": 1}, "unknown option 'penalty'"),
    ],
)
def test_bad_input_is_named(points, values, options, cause):
    with pytest.raises(radialis.ProblemError, match=cause):
        radialis.fit(points, values, **options)
