import numpy as np
import pytest
from scipy.special import eval_sh_legendre, roots_sh_legendre

from radialis.geometry.quadrature import gauss, legendre


@pytest.mark.parametrize("count", [1, 2, 3, 8, 31, 32, 150])
def test_rules_and_tables_match_scipy(count):
    (nodes, weights), orders = roots_sh_legendre(count), np.arange(count)[:, None]
    assert np.abs(np.subtract(gauss(count), (nodes, weights))).max() < 1e-14
    assert np.abs(legendre(nodes, count) / np.sqrt(2 * orders + 1) - eval_sh_legendre(orders, nodes)).max() < 1e-11
