"""A patch's side of the join: from its load and the field on its seams, to its weights and its fluxes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import get_lapack_funcs

from radialis.arrays import Array
from radialis.solver.layout import Layout, Panel

_DAMPING = 2e-15  # keeps the weights of nearly dependent neurons finite


class Fit:
    """The least-squares problem of one patch, factorised.

    The first rows are fixed by the problem's data. The last ask that s*u + q = g at the nodes of the ports,
    where q is the outward flux. The patch shares a trace with its neighbours, and answers it with the flux
    q + t*(trace - u); so g = (s + t)*trace - (t*u - q). Port values are scaled by the root of their weights.

    A "load" is a right side in the coordinates of the factorisation, in which the rows are orthonormal.
    The finest neurons come last, so the last coordinates are what those neurons add.
    """

    def __init__(self, layout: Layout, ports: Sequence[Panel], rows: Array, values: Array, areas: Array) -> None:
        """`rows` has shape (neuron, row). `values` has the neurons at points with the weights `areas`."""
        self.layout, self.network, self.ports = layout, layout.network, ports
        self.areas, self.area = areas, float(areas.sum())
        self.order = np.argsort(self.network.finest, kind="stable")
        self.count, self.finest = len(self.order), int(self.network.finest.sum())
        sizes = np.sqrt(np.einsum("nr,nr->n", rows, rows.conj()).real + (values * values) @ areas / self.area)
        self.scales = 1 / np.where(sizes > 1e-150, sizes, np.inf)[self.order]
        self.values = values
        self._tpqrt, self._tpmqrt, self._trtrs = get_lapack_funcs(("tpqrt", "tpmqrt", "trtrs"), (rows,))
        self._adjoint = "C" if np.iscomplexobj(rows) else "T"
        matrix = rows.take(self.order, axis=0)
        matrix *= self.scales[:, None]
        damping = np.diag(np.full(self.count, _DAMPING, dtype=rows.dtype)).T
        self._triangle, self._reflectors, self._blocks, _ = self._tpqrt(0, min(16, self.count), damping, matrix.T, 1, 1)
        self.layouts: dict[Any, Array] = {}

    def couple(self, entry: Array, outgoing: Array, inward: Array, outward: Array) -> None:
        """Derive the port matrices. `entry` weights g in its rows; `outgoing` is t*u - q; s and t are the last two."""
        nodes, rows = len(entry), len(self._reflectors)
        sides = np.zeros((nodes, rows), dtype=self._triangle.dtype)
        sides[np.arange(nodes), np.arange(rows - nodes, rows)] = entry
        inlet, misfit = self.rotate(sides)  # (node, neuron) and (node, row)
        outlet = self.to_load_row(outgoing.T)
        inverse = np.linalg.inv(np.eye(nodes) + inlet @ outlet.T)
        self.penalty = outward
        self.flux_of_load = outlet.T @ inverse  # (neuron, node): minus the flux, and minus g, with no trace
        self.entry_of_trace = (inward + outward)[:, None] * inverse
        self.stiffness = self.entry_of_trace.T - np.diag(inward)
        self.inlet, self.misfit_of_entry = inlet, misfit

    def rotate(self, sides: Array) -> tuple[Array, Array]:
        """Right sides (side, row) to their loads (side, neuron), and what no neuron fits (side, row)."""
        loads = np.zeros((self.count, len(sides)), dtype=self._triangle.dtype, order="F")
        loads, misfits, _ = self._tpmqrt(0, self._reflectors, self._blocks, loads, sides.T, trans=self._adjoint, overwrite_a=1)
        return loads.T, misfits.T

    def residuals(self, misfit: Array) -> Array:
        """The residual of each row, from the misfit that `rotate` gives."""
        loads = np.zeros((self.count, 1), dtype=self._triangle.dtype)
        return self._tpmqrt(0, self._reflectors, self._blocks, loads, misfit[:, None])[1][:, 0]

    def weights(self, loads: Array) -> Array:
        """Shape (..., neuron) to the same."""
        solved = self._trtrs(self._triangle, loads.reshape(-1, self.count).T)[0].T
        weights = np.empty(solved.shape, dtype=solved.dtype)
        weights[:, self.order] = solved * self.scales
        return weights.reshape(loads.shape)

    def to_load_row(self, rows: Array) -> Array:
        """Rows (row, neuron) that act on weights, as rows that act on loads."""
        return self._trtrs(self._triangle, (rows[:, self.order] * self.scales).T, trans=1)[0].T
