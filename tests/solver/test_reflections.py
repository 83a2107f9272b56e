import numpy as np
import pytest

from radialis.lapack import Reflections


@pytest.mark.parametrize("unit", [0, 1j])
@pytest.mark.parametrize(("height", "stairs", "sides"), [(30, 0, 1), (30, 12, 200), (12, 12, 0)])
def test_reflections_solve_least_squares_and_undo_themselves(unit, height, stairs, sides):
    random = np.random.default_rng(height + sides)
    rows, right = (random.normal(size=(height, n)) + unit * random.normal(size=(height, n)) for n in (12, sides))
    rows[height - stairs :] = np.triu(rows[height - stairs :])
    triangle = np.asfortranarray(0.1 * np.eye(12, dtype=rows.dtype))
    wanted = np.linalg.solve(rows.conj().T @ rows + 0.01 * np.eye(12), rows.conj().T @ right)
    reflections = Reflections(triangle, np.array(rows, order="F"), stairs)
    loads, misfits = reflections.applied(np.array(right, order="F"), is_adjoint=True)
    np.testing.assert_allclose(np.linalg.solve(np.triu(triangle), loads), wanted, atol=1e-10)
    np.testing.assert_allclose(reflections.applied(misfits, is_adjoint=False)[1], right - rows @ wanted, atol=1e-10)


def test_a_matrix_in_the_other_order_is_refused():
    with pytest.raises(TypeError, match="contiguous"):
        Reflections(np.eye(3, order="F"), np.ones((5, 3)), 0)
