"""The fit of a box on which one equation has constant coefficients.

Derivatives only lower a polynomial's degree. So the equation's rows, taken against Legendre polynomials in place of
points, are triangular as they stand, which saves two thirds of the factorisation.
"""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, Orders
from radialis.geometry.quadrature import gauss, legendre
from radialis.network.lattice import Lattice
from radialis.solver.fitting.fit import MEAN_WEIGHT, Fit
from radialis.solver.fitting.layout import UnitLayout


@cache
def _axis_modes(degree: int) -> Array:
    """Orthonormal Legendre modes (mode, Gauss node)."""
    nodes, weights = gauss(degree + 2)
    return legendre(nodes, degree + 1) * np.sqrt(weights)


@cache
def _axis_derivative(degree: int, order: int) -> Array:
    """That derivative of the lattice along one axis (factor, mode)."""
    nodes, weights = gauss(degree + 2)
    table = Lattice([1.0], degree).rows(2 * nodes[None] - 1, {(order,): np.sqrt(weights)}) @ _axis_modes(degree).T
    return np.tril(table, -order)  # exact zeros


@cache
def _modes(layout: UnitLayout) -> Array:
    """Orthonormal columns (inner point, mode), one for each neuron and of its degrees."""
    columns = np.ones((1, len(layout.network)))
    for indices in layout.lattice.indices:
        columns = (columns[:, None] * _axis_modes(layout.degree)[indices].T).reshape(-1, len(indices))
    return columns


@lru_cache(maxsize=256)
def _derivative(layout: UnitLayout, orders: Orders) -> Array:
    """Shape (neuron, mode), for a coefficient that is 1 in the first row. The first mode is the residual's mean."""
    table: Any = math.sqrt(layout.areas.sum() / layout.areas[0])
    for order, indices in zip(orders, layout.lattice.indices, strict=True):
        table = table * _axis_derivative(layout.degree, order).take(indices, axis=1).take(indices, axis=0)
    table[:, 0] *= MEAN_WEIGHT
    return table


class ModalFit(Fit):
    """Its rows are those of the faces, then the modes. A misfit starts with what the modes cannot hold."""

    def __init__(self, layout: UnitLayout, operator: Operator, outer: Array, means: Array, scales: Array) -> None:
        """`operator` is weighted as for the first inner point. `outer` and `means` are the faces' rows."""
        self._modes, self._stairs = _modes(layout), len(outer)
        rows = np.zeros((len(outer), outer.shape[1] + len(outer)), outer.dtype)
        rows[:, : outer.shape[1]] = outer
        for orders, coefficient in operator.items():
            rows[:, outer.shape[1] :] += coefficient * _derivative(layout, orders)
        super().__init__(layout, rows, means, scales)

    def _even_sources(self, equations: int) -> Array:
        sides = np.zeros((1, self._reflections.height))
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
