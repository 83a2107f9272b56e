"""The fit of a box on which one equation has constant coefficients.

Derivatives only lower a polynomial's degree. So the equation's rows, taken against Legendre polynomials in place of
points, are triangular as they stand, and only the few rows of the faces are left to factorise.
"""

from functools import cache

import numpy as np

from radialis.arrays import Array, Operator, Orders
from radialis.geometry.quadrature import legendre
from radialis.solver.fit import MEAN_WEIGHT, Fit
from radialis.solver.layout import UnitLayout


@cache
def _modes(layout: UnitLayout) -> Array:
    """Orthonormal columns (inner point, mode), one for each neuron and of its degrees."""
    columns = np.sqrt(layout.areas / layout.areas.sum())
    for points, indices in zip(layout.inner, layout.lattice.indices, strict=True):
        columns = columns * legendre((points + 1) / 2, layout.degree + 1)[indices]
    return np.ascontiguousarray(columns.T)


@cache
def _derivative(layout: UnitLayout, orders: Orders) -> Array:
    """Shape (neuron, mode), for a coefficient that is 1 in the first row. The first mode is the residual's mean."""
    table = layout.lattice.rows(layout.inner, {orders: np.sqrt(layout.areas / layout.areas[0])}) @ _modes(layout)
    indices = layout.lattice.indices
    table *= (indices[:, :, None] - np.array(orders)[:, None, None] >= indices[:, None]).all(axis=0)  # exact zeros
    table[:, 0] *= MEAN_WEIGHT
    return table


class ModalFit(Fit):
    """A misfit's inner entries are what the modes cannot hold."""

    def __init__(self, layout: UnitLayout, operator: Operator, rows: Array, means: Array, scales: Array) -> None:
        """`operator` is weighted as for the first inner point. `rows` and `means` are those of the faces alone."""
        self._modes = _modes(layout)
        inside = np.zeros((len(rows), len(rows)), dtype=rows.dtype)
        for orders, coefficient in operator.items():
            inside += _derivative(layout, orders) * coefficient
        self._scale(layout, [rows, inside], scales)
        self._factorise(inside.T, rows, means)
        diagonal = self._triangle.T.reshape(-1)[:: self.count + 1]
        diagonal[np.abs(diagonal) < 1e-14] = 1e-14  # where an ill-posed problem leaves a neuron free
        source = np.zeros((1, self.count), dtype=rows.dtype)
        source[0, 0] = MEAN_WEIGHT
        self.load_of_source = self._reflect(source, np.zeros((1, rows.shape[1])))[0]

    def rotate(self, sides: Array) -> tuple[Array, Array]:
        inner = sides[:, : len(self._modes)]
        loads = inner @ self._modes
        beyond = inner - loads @ self._modes.T
        loads[:, 0] *= MEAN_WEIGHT
        loads, misfits = self._reflect(loads, sides[:, len(self._modes) :])
        return loads, np.concatenate([beyond, misfits], axis=1)

    def entry_misfits(self, entries: Array) -> Array:
        return np.concatenate([np.zeros((len(entries), len(self._modes))), super().entry_misfits(entries)], axis=1)

    def residuals(self, misfit: Array) -> Array:
        modes, outer = self._reflect_back(misfit[None, len(self._modes) :])
        return np.concatenate([misfit[: len(self._modes)] + self._modes @ modes[0], outer[0]])
