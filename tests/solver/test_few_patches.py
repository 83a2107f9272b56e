"""Neurons that suit a hole or a corner should converge fast, with no cuts round it."""

import numpy as np
import pytest
from known import SQUARE, assert_right, solve
from scipy import optimize, special

from radialis.geometry.quadrature import gauss
from radialis.solver.fitting.layout import Panel
from radialis.solver.fitting.shaped import _denser


def patch_count(solution):
    return len(solution.approximation.patchwork.leaves)


@pytest.mark.parametrize("hole", ["disk((0, 0), 0.2)", "disk((0, 0), 0.003)", "ellipse((0, 0), (0.3, 0.2))"])
def test_a_hole_in_a_varying_material(hole):
    answer = "log(x^2 + y^2) + x"
    solution = solve(f"disk((0.1, 0), 1) - {hole}", "div((2 + sin(x + y))*grad(u - ue)) = 0", "u = ue", answer, 1e-5)
    assert_right(solution, u="ue")
    assert patch_count(solution) <= 4


def test_the_lowest_mode_of_a_ring():
    def mismatch(k):
        return special.j0(0.1 * k) * special.y0(k) - special.j0(k) * special.y0(0.1 * k)

    ring, keys = "disk((0, 0), 1) - disk((0, 0), 0.1)", {"eigen": {"value": "L", "count": 1}}
    solution = solve(ring, "-laplace(u) = L*u", "u = 0", tol=1e-4, **keys)
    assert solution.eigenvalues[0] == pytest.approx(optimize.brentq(mismatch, 2, 4) ** 2, rel=1e-4)
    assert patch_count(solution) <= 4


@pytest.mark.parametrize("radius", [0.3, 1e-3])
def test_waves_from_a_circular_hole(radius):
    answer = "bessely(0, 20*sqrt(x^2 + y^2))"
    solution = solve(f"disk((0.2, 0), 1) - disk((0, 0), {radius})", "laplace(u) + 400*u = 0", "u = ue", answer, 1e-9)
    assert_right(solution, u="ue")
    assert patch_count(solution) == 1


def test_four_corners_with_a_reaction():
    n = np.arange(1, 20_001, 2) * np.pi  # a sine series along x, solved exactly along y
    rate = np.sqrt(n**2 + 5)
    mean = (8 / (n * rate) ** 2 * (1 - 2 * np.tanh(rate / 2) / rate)).sum()
    solution = solve(SQUARE, "-laplace(u) + 5*u = 1", "u = 0", tol=1e-9, report={"mean": "mean(u)"})
    assert_right(solution, mean=mean)
    assert patch_count(solution) <= 4


def test_cells_with_different_walls_share_their_neurons():
    shapes = {"plate": SQUARE, "holes": "repeat(disk((1/6, 1/6), 0.08), (3, 3), (1/3, 1/3))"}
    boundary = {"plate.left": "u = ue", "plate.top": "dn(u - ue) = 3*(ue - u)", "rest": "dn(u - ue) = 0"}
    answer = "exp(2*x)*cos(2*y) + log((x - 0.5)^2 + (y - 0.5)^2)"
    solution = solve("plate - holes", "laplace(u) = 0", boundary, answer, 1e-4, shapes=shapes)
    assert_right(solution, u="ue")
    assert len(solution.approximation.patchwork.groups) < 4 < patch_count(solution)


@pytest.mark.parametrize("count", [10, 60, 400])
def test_no_node_of_a_crowded_wall_falls_into_a_corner_s_rounding(count):
    panel = _denser(Panel(0, 0.0, 1.0, count, power=4.0), 1.5)
    assert gauss(panel.count)[0][0] ** panel.power > 1e-13


def test_a_minimal_surface_is_not_cut_for_its_iterates_sake():
    square, equation = "rectangle((-1.2, -1.2), (1.2, 1.2))", "div(grad(u)/sqrt(1 + dot(grad(u), grad(u)))) = 0"
    solution = solve(square, equation, "u = ue", "log(cos(y)/cos(x))", 1e-6)
    assert_right(solution, u="ue")
    assert patch_count(solution) <= 30


def test_many_modes_of_a_disk():
    values = np.sort([z**2 for n in range(9) for z in special.jn_zeros(n, 4) for _ in range(1 + (n > 0))])[:19]
    solution = solve("disk((0, 0), 1)", "-laplace(u) = L*u", "u = 0", tol=1e-4, eigen={"value": "L", "count": 19})
    assert solution.eigenvalues == pytest.approx(values, rel=1e-4)
    assert patch_count(solution) == 1
