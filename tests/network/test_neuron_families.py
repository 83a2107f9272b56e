import numpy as np
import pytest
from scipy import special

from radialis.network.collars import Collar
from radialis.network.lattice import Lattice
from radialis.network.powers import HoleWaves, Ring
from radialis.network.rays import Rays, Term
from radialis.network.sources import Kernel, Sources

POINTS = np.random.default_rng(0).uniform(0.2, 0.9, (2, 40)) * [[1], [-1]]
SKEW = np.array([[1.2, 0.3], [0.3, 0.8]])
RING = 3 * np.array([np.cos(np.arange(9) * 0.698), np.sin(np.arange(9) * 0.698)])
TERMS = [Term(2 / 3, 0, False), Term(2, 0, False), Term(1.0001, 1, False), Term(-1 / 3, 2, True)]
FAMILIES = {
    "flat lattice": Lattice([1, 2], 6),
    "narrow round lattice": Lattice([1, 2], 6, 0.8, is_round=True),
    "logarithms": Sources(Kernel(SKEW, np.zeros(2), 0.0), RING),
    "decaying with drift": Sources(Kernel(SKEW, np.array([0.4, -0.2]), 2.0), RING),
    "waves": Sources(Kernel(np.eye(2), np.zeros(2), -9.0), RING),
    "powers": Ring(SKEW[0] + 1j * SKEW[1], 3, 8),
    "bessel waves": Ring(SKEW[0] + 1j * SKEW[1], 0, 12, 7.0),
    "waves of a hole": HoleWaves(np.array([-1.0, 0.3]), SKEW[0] + 1j * SKEW[1], 9, 7.0),
    "collar": Collar(np.array([-0.5, 0.3]), 3 * (SKEW[0] + 1j * SKEW[1]), 0.2 + 0.1j, (0.0, 2.0), (4, 3, 2, 1)),
    "rays": Rays(np.zeros(2), SKEW[0] + 1j * SKEW[1], TERMS, True, 1e-16),
}


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
@pytest.mark.parametrize("orders", [(0, 0), (1, 0), (0, 1), (1, 1), (0, 2)])
@pytest.mark.parametrize("axis", [0, 1])
def test_derivatives_match_differences(family, orders, axis):
    step = 1e-5 * np.eye(2)[:, axis, None]
    ahead, behind = (family.rows(POINTS + sign * step, {orders: 1.0}) for sign in (1, -1))
    exact = family.rows(POINTS, {(orders[0] + (axis == 0), orders[1] + (axis == 1)): 1.0})
    assert np.abs((ahead - behind) / 2e-5 - exact).max() < 1e-7 * np.abs(exact).max()


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
@pytest.mark.parametrize("unit", [1, 1j])
def test_evaluate_sums_each_patch_with_its_own_weights(family, unit):
    weights = unit * np.random.default_rng(1).normal(size=(3, 2, len(family.finest)))
    rows = family.rows(POINTS, {(1, 0): 1.0})
    expected = np.hstack([weights[:, 0] @ rows[:, :15], weights[:, 1] @ rows[:, 15:]])
    np.testing.assert_allclose(family.evaluate(POINTS, (1, 0), weights, [0, 15, 40]), expected, atol=1e-10)


def test_lattice_spans_exactly_its_gaussians():
    lattice = Lattice([1, 2], 5, sharpness=1.1)
    centres = (lattice.first_centre + lattice.spacing * lattice.indices) * lattice.halves[:, None]
    points = np.random.default_rng(2).uniform(-1, 1, (2, 200)) * lattice.halves[:, None]
    widths = lattice.halves[:, None, None] / lattice.sharpness
    gaussians = np.exp(-(((points[:, None] - centres[:, :, None]) / widths) ** 2).sum(axis=0))
    stable = lattice.rows(points, {(0, 0): 1.0})
    combination = np.linalg.lstsq(stable.T, gaussians.T)[0]
    assert np.linalg.matrix_rank(combination) == len(stable)
    np.testing.assert_allclose(stable.T @ combination, gaussians.T, atol=1e-12)


def test_lattice_tends_to_the_polynomials():
    flat = Lattice([1, 1], 5).rows(POINTS, {(0, 1): 1.0})
    gaps = [np.abs(Lattice([1, 1], 5, s).rows(POINTS, {(0, 1): 1.0}) - flat).max() for s in (1e-2, 1e-3)]
    assert gaps[0] / gaps[1] == pytest.approx(100, rel=0.01)


@pytest.mark.parametrize(
    ("name", "decay", "drift"),
    [
        ("logarithms", 0, 0),
        ("decaying with drift", 2, 1),
        ("powers", 0, 0),
        ("bessel waves", -49, 0),
        ("waves of a hole", -49, 0),
    ],
)
def test_neurons_solve_their_equation(name, decay, drift):
    a, beta = np.linalg.inv(SKEW @ SKEW), drift * np.array([0.4, -0.2])
    b = -2 * a @ beta
    operator = {(2, 0): a[0, 0], (1, 1): 2 * a[0, 1], (0, 2): a[1, 1], (1, 0): b[0], (0, 1): b[1]}
    residuals = FAMILIES[name].rows(POINTS, operator | {(0, 0): beta @ a @ beta - decay})
    assert np.abs(residuals).max() < 1e-12 * np.abs(FAMILIES[name].rows(POINTS, {(2, 0): 1.0})).max()


def test_bessel_waves_match_scipy_at_the_centre_and_at_zeros():
    radii = np.array([0, 1e-9, special.jn_zeros(0, 3)[2], special.jn_zeros(1, 2)[1], 99.0]) / 100
    rows = Ring(np.array([1, 1j]), 0, 130, 100.0).rows(np.array([radii, 0 * radii]), {(0, 0): 1.0})
    np.testing.assert_allclose(rows[:131], special.jv(np.arange(130, -1, -1)[:, None], 100 * radii), atol=3e-14)
