"""The normal equations of a lone solid patch give what its QR gives."""

from types import SimpleNamespace

import numpy as np
import pytest

from radialis.solver.fitting.fit import Fit
from radialis.solver.solids.normal import NormalFit, cheapest_fit

NEURONS, ROWS = 30, 90


def fitted(kind, condition, dtype):
    random = np.random.default_rng(0)

    def draw(*shape):
        return random.normal(size=shape) + (1j * random.normal(size=shape) if dtype is complex else 0)

    order = random.permutation(NEURONS)
    network = SimpleNamespace(families=[], slices=[], damping=np.full(NEURONS, 1e-14))
    layout = SimpleNamespace(network=network, order=order, ranks=order.argsort(), mean_squares=np.zeros((1, NEURONS)))
    rows = draw(NEURONS, NEURONS) * np.geomspace(1, 1 / condition, NEURONS) @ draw(NEURONS, ROWS)
    sides = draw(2, NEURONS) @ rows + [[0], [1e-3]] * draw(2, ROWS)
    fit = kind(layout, rows, np.kron(np.eye(2), np.ones(ROWS // 2)), np.ones(1))
    loads, misfits = fit.rotate(sides)
    return fit, fit.weights(loads), np.abs(loads), fit.residuals(misfits[1])


@pytest.mark.parametrize("dtype", [float, complex])
def test_weights_loads_and_residuals_agree_beyond_the_squared_condition(dtype):
    (fit, *found), (_, *right) = fitted(cheapest_fit, 1e4, dtype), fitted(Fit, 1e4, dtype)
    assert isinstance(fit, NormalFit)
    assert found[0] == pytest.approx(right[0], abs=1e-9)
    assert found[1] == pytest.approx(right[1], rel=1e-4)
    assert found[2] == pytest.approx(right[2], abs=1e-12)


def test_nearly_dependent_neurons_are_left_to_the_qr():
    (fit, weights, *_), (_, right, *_) = fitted(cheapest_fit, 1e8, float), fitted(Fit, 1e8, float)
    assert not isinstance(fit, NormalFit)
    assert np.array_equal(weights, right)
