"""The fit of a box on which one equation has constant coefficients.

Derivatives only lower a polynomial's degree. So the equation's rows, taken against Legendre polynomials in place of
points, are triangular as they stand, which saves two thirds of the factorisation.
"""

from functools import cache, lru_cache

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


@lru_cache(maxsize=64)
def _derivatives(layout: UnitLayout, terms: tuple[Orders, ...]) -> Array:
    return np.array([_derivative(layout, orders).ravel() for orders in terms])


def _derivative(layout: UnitLayout, orders: Orders) -> Array:
    """Shape (neuron, mode), for a coefficient that is 1 in the first row. The first mode is the residual's mean."""
    table = layout.lattice.rows(layout.inner, {orders: np.sqrt(layout.areas / layout.areas[0])}) @ _modes(layout)
    indices = layout.lattice.indices
    table *= (indices[:, :, None] - np.array(orders)[:, None, None] >= indices[:, None]).all(axis=0)  # exact zeros
    table[:, 0] *= MEAN_WEIGHT
    return table


class ModalFit(Fit):
    """Its rows are those of the faces, then the modes. A misfit starts with what the modes cannot hold."""

    def __init__(self, layout: UnitLayout, operator: Operator, outer: Array, means: Array, scales: Array) -> None:
        """`operator` is weighted as for the first inner point. `outer` and `means` are the faces' rows."""
        self._modes, self._stairs = _modes(layout), len(outer)
        coefficients = np.array(list(operator.values()), dtype=outer.dtype)
        inside = (coefficients @ _derivatives(layout, tuple(operator))).reshape(len(outer), -1)
        super().__init__(layout, np.concatenate([outer, inside], axis=1), means, scales)

    def _even_sources(self, equations: int) -> Array:
        sides = np.zeros((1, len(self._reflectors)))
        sides[0, -self.count] = MEAN_WEIGHT
        return sides

    def rotate(self, sides: Array) -> tuple[Array, Array]:
        inner, outer = sides[:, : len(self._modes)], sides[:, len(self._modes) :]
        modes = inner @ self._modes
        beyond = inner - modes @ self._modes.T
        modes[:, 0] *= MEAN_WEIGHT
        loads, misfits = self._reflect(np.concatenate([outer, modes], axis=1))
        return loads, np.concatenate([beyond, misfits], axis=1)

    def entry_misfits(self, entries: Array) -> Array:
        return np.concatenate([np.zeros((len(entries), len(self._modes))), super().entry_misfits(entries)], axis=1)

    def residuals(self, misfit: Array) -> Array:
        rows = super().residuals(misfit[len(self._modes) :])
        return np.concatenate([misfit[: len(self._modes)] + self._modes @ rows[-self.count :], rows[: -self.count]])
