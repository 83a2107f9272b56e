"""Every analytic derivative of training against central differences."""

from itertools import product

import numpy as np
import pytest
from training_cases import CASES, case

from radialis.network.kernels import KERNELS
from radialis.network.radial import RadialNetwork
from radialis.training import start
from radialis.training.loss import Evaluation
from radialis.training.objectives import AllParameters, EliminatedWeights, HeldWeights
from radialis.training.problems import Course
from radialis.training.settings import Settings
from radialis.training.weights import LeastSquares

POINTS = {"interior_points": 25, "boundary_points": 12}
SMALL = {name: {"neurons": 6, "kernel": name} for name in KERNELS} | {
    "perceptron": {"network": "perceptron", "hidden": (4, 3, 2)}
}


def differences(function, point, step=1e-6):
    """The derivative along each axis of `point`, which is the last axis of the result."""
    return np.stack([(function(point + h) - function(point - h)) / (2 * step) for h in step * np.eye(len(point))], -1)


def assert_close(found, expected, tolerance=1e-6):
    assert np.abs(found - expected).max() <= tolerance * np.abs(expected).max()


def evaluation(name, kind):
    """A network with random weights and shapes, on a case's loss."""
    random = np.random.default_rng(1)
    first = Course(case(name), Settings(SMALL[kind] | POINTS, tuple(POINTS))).start
    network = first.network.with_shapes(first.network.shapes + 0.05 * random.standard_normal(len(first.network.shapes)))
    return Evaluation(first.loss, network.with_weights(0.3 * random.standard_normal(network.weights.shape)))


@pytest.mark.parametrize(
    ("kernel", "formula"),
    [
        ("gaussian", lambda r: np.exp(-(r**2))),
        ("multiquadric", lambda r: np.sqrt(1 + r**2)),
        ("inverse-multiquadric", lambda r: 1 / np.sqrt(1 + r**2)),
        ("matern", lambda r: np.exp(-r) * (1 + r + 3 / 7 * r**2 + 2 / 21 * r**3 + r**4 / 105)),
        ("wendland", lambda r: np.maximum(1 - r, 0) ** 10 * (1 + 10 * r + 42 * r**2 + 90 * r**3 + 429 / 5 * r**4)),
    ],
)
def test_kernels_have_their_formulas(kernel, formula):
    r = np.linspace(0, 2, 21)
    neuron = RadialNetwork(np.array([[1.0, 2.0]]), np.array([0.5]), np.ones(1), kernel)
    assert neuron([1, 2] + r[:, None] * [0.3, 0.4]) == pytest.approx(formula(r), abs=1e-14)


@pytest.mark.parametrize("kind", SMALL)
def test_derivatives_in_space_up_to_the_fifth(kind):
    random, settings, low, high = np.random.default_rng(0), Settings(SMALL[kind], ()), np.zeros(2), np.ones(2)
    if settings.is_radial:
        network = start.radial_network(settings, low, high, 1)
    else:
        network = start.perceptron(settings, low, high, 1, random)
    network = network.with_weights(random.standard_normal(len(network.weights)))
    points = np.concatenate([random.random((9, 2)), getattr(network, "centres", np.zeros((1, 2)))])
    for i, j in ((i, j) for i, j in product(range(5), repeat=2) if i + j < 5):
        found = np.stack([network(points, (i + 1, j)), network(points, (i, j + 1))], axis=-1)
        assert_close(found, differences(lambda shift, orders=(i, j): network(points + shift, orders), np.zeros(2)))


@pytest.mark.parametrize(
    ("name", "kind"),
    [*product(CASES, ["gaussian", "perceptron"]), *product(["robin", "beam"], list(KERNELS)[1:])],
)
def test_jacobian_and_gradient_in_all_parameters(name, kind):
    current = evaluation(name, kind)
    objective = AllParameters(current, np.full(current.network.weights.size, 0.7))
    step = 1e-5 if name == "turned and far" else 1e-6  # centres in the millions round by 1e-9
    tolerance = 1e-4 if name == "turned and far" else 1e-6
    assert_close(
        objective.jacobian(objective.point), differences(objective.residuals, objective.point, step), tolerance
    )
    assert_close(objective.gradient(objective.point), differences(objective.value, objective.point, step), tolerance)


@pytest.mark.parametrize("name", ["poisson", "flow"])
def test_gradient_in_the_shapes_with_the_weights_held(name):
    objective = HeldWeights(evaluation(name, "gaussian"))
    assert_close(objective.gradient(objective.point), differences(objective.value, objective.point))


@pytest.mark.parametrize("name", ["poisson", "robin", "periodic", "complex constraint", "nonlinear"])
def test_gradient_in_the_shapes_with_the_weights_eliminated(name):
    least_squares, current = LeastSquares(1e-4), evaluation(name, "gaussian")
    for _ in range(4):  # Gauss-Newton, to rounding
        current = least_squares.solved(current)
    objective = EliminatedWeights(current, least_squares)
    expected = differences(objective.value, objective.point)
    assert_close(objective.gradient(objective.point), expected, 1e-5)
    assert_close(objective.residuals(objective.point) @ objective.jacobian(objective.point), expected, 1e-5)
