"""A patch's side of the join: from its load and the trace on its seams, to its weights and its fluxes."""

import copy
from typing import Any

import numpy as np
from scipy.linalg import get_lapack_funcs

from radialis.arrays import Array
from radialis.lapack import Reflections, lu_routines
from radialis.solver.fitting.layout import Layout
from radialis.watch import check_time

MEAN_WEIGHT = 10.0  # a residual's mean is a net source, whose effect spreads far


def scaled_means(means: Array) -> Array:
    """The means (mean, row), so long that adding a residual's projection on one weighs that mean by MEAN_WEIGHT."""
    return means * np.sqrt((MEAN_WEIGHT - 1) / np.maximum(np.vecdot(means, means), 1e-300))[:, None]


class Fit:
    """The least-squares problem of a patch, factorised. Patches with equal rows share one.

    The last rows belong to the nodes of the faces. On a seam they ask that (s*u + q)/(s + t) = g, where q is
    the outward flux. The patch shares a trace with its neighbour and answers it with the flux q + t*(trace - u),
    so g = trace - (t*u - q)/(s + t). Values at nodes are scaled by the roots of their Gauss weights.
    With several channels, each node has one entry for each, side by side.

    A "load" is a right side in the coordinates of the factorisation, in which the rows are orthonormal.
    The finest neurons come last, so a load's last coordinates are what those neurons add.
    """

    _changes: tuple[Array, Array]  # of a changed fit: the LU factors of its operator's transpose
    _stairs = 0  # how many more rows follow those of the nodes, as an upper triangle
    roughness = 0.0  # the share of a box's operators that its points barely resolve
    doubt = 1.0  # how many times larger than it looks its error may be, for the points that its rows have
    springs: tuple[Array, Array] | None = None  # of a patch with no seams: the load of each pull, and each mean's row

    def __init__(self, layout: Layout, rows: Array, means: Array, scales: Array) -> None:
        """`rows` has shape (neuron, row) in C's order, and is overwritten. `means` (mean, row) must be at right angles.

        The first means are those of the equations. `scales` are the components' sizes.
        """
        check_time()
        self.layout, self.count = layout, len(rows)
        sizes = np.sqrt(np.vecdot(rows, rows).real + scales**-2.0 @ layout.mean_squares)
        for family, span in zip(layout.network.families, layout.network.slices, strict=True):
            if family.shares_scale:
                sizes[span] = sizes[span].max()
        self.sizes = np.maximum(sizes, 1e-150)
        rows *= 1 / self.sizes[:, None]
        self._means = scaled_means(means)
        self._weigh_means(rows)
        self._trtrs = get_lapack_funcs("trtrs", dtype=rows.dtype)
        # With only the damping on top, the reflections keep the digits of rows that are far smaller than others.
        self._triangle = np.diag(layout.network.damping[layout.order].astype(rows.dtype)).T
        self._reflections = Reflections(self._triangle, rows[layout.order].T, self._stairs)
        self.masses: dict[int, tuple[Array, Array]] = {}
        self.shifted: dict[complex, Fit] = {}
        self.joined: dict[Any, Array] = {}  # the join's matrix for each arrangement of neighbours
        self.load_of_source = self._reflect(self._even_sources(len(scales)))[0]

    def _even_sources(self, equations: int) -> Array:
        """In each equation, a residual of size 1."""
        return self._means[:equations] / (MEAN_WEIGHT - 1) ** 0.5

    def _weigh_means(self, rows: Array) -> None:
        own = rows[:, : self._means.shape[1]]
        own += (own @ self._means.T) @ self._means

    def couple(self, entry: Array, outgoing: Array, inward: Array, conductance: Array, levels: Array) -> None:
        """Derive the maps at the nodes, which all act from the right.

        Per node: `entry` is the weight of g in its row, 0 on a wall; `outgoing` (neuron, node) is (t*u - q)/(s + t);
        `inward` is s/(s + t); and `conductance` is s + t times the length of the node's panel.

        The traces of a flow leave its pressure's level open. `levels` (level, node) has the g of each such level,
        which becomes one more node. Its trace is the level, and its flux is what the other traces leak.
        """
        self._take_entries(entry, extra := len(levels))
        self._outlet = self.on_loads(outgoing)
        self._levels = levels / np.maximum(np.linalg.norm(levels, axis=1, keepdims=True), 1e-300) if extra else levels
        self.inward, self.conductance = (np.append(own, [1] * extra) if extra else own for own in (inward, conductance))
        self.penalty = self.conductance * (1 - self.inward)
        self._close()

    def _take_entries(self, entry: Array, extra: int) -> None:
        self._used = used = np.flatnonzero(entry.any(axis=1))  # a box has ports on its walls too
        sides = np.zeros((len(used), self._reflections.height), dtype=self._triangle.dtype)
        sides[:, self._means.shape[1] - entry.shape[1] : self._means.shape[1]] = entry.take(used, axis=0)
        self.load_of_entry = np.zeros((len(entry) + extra, self.count), dtype=sides.dtype)
        self.load_of_entry[used], self._misfit_of_entry = self._reflect(sides)

    def entry_misfits(self, entries: Array) -> Array:
        return entries.take(self._used, axis=1) @ self._misfit_of_entry

    def on_loads(self, rows: Array) -> Array:
        """Shape (neuron, row), for loads in place of weights."""
        return self.to_load_row(rows.T).T

    def _close(self) -> None:
        levels, nodes = self._levels, self._outlet.shape[1]
        identity = np.eye(nodes, dtype=self.load_of_entry.dtype)
        to_traces, gesv = identity + self.load_of_entry[:nodes] @ self._outlet, get_lapack_funcs("gesv", (identity,))
        if len(levels):
            inverse = gesv(to_traces + levels.conj().T @ levels, np.hstack([identity, levels.conj().T]))[2]
            self.entry_of_trace = np.vstack([inverse, levels @ inverse])
        else:
            self.entry_of_trace = gesv(to_traces, identity)[2]
        self.entry_of_load = -self._outlet @ self.entry_of_trace[:nodes]
        self.stiffness = self.conductance[:, None] * (self.entry_of_trace.T - np.diag(self.inward))  # from the left

    def add_mass(self, rate: int, rows: Array) -> None:
        """`rows` (neuron, row) are the terms of one rate. They are kept as maps from loads to loads and misfits."""
        loads, misfits = map(self.on_loads, self.rotate(rows))
        self.masses[rate] = loads, misfits

    def changed(self, operator: Array) -> "Fit":
        """For an `operator` on loads in place of the identity. Its loads must first go through `respond`."""
        other = copy.copy(self)
        other._changes, other.joined = lu_routines(operator.dtype)[0](operator.T, overwrite_a=1)[:2], {}
        if hasattr(self, "stiffness"):
            other.load_of_entry = other.respond(self.load_of_entry)
            other._close()
        return other

    def respond(self, loads: Array) -> Array:
        factors, pivots = self._changes
        solve = lu_routines(np.result_type(factors, loads))[1]
        return solve(factors, pivots.copy(), loads.T)[0].T  # it shifts the pivots while it runs

    def rotate(self, sides: Array) -> tuple[Array, Array]:
        """Right sides (side, row) to their loads (side, neuron), and what no neuron fits (side, row)."""
        return self._reflect(sides.astype(self._triangle.dtype, order="C"))

    def _reflect(self, sides: Array) -> tuple[Array, Array]:
        """`sides` is overwritten."""
        self._weigh_means(sides := np.ascontiguousarray(sides, self._triangle.dtype))
        loads, misfits = self._reflections.applied(sides.T, is_adjoint=True)
        return loads.T, misfits.T

    def _reflect_back(self, misfits: Array) -> Array:
        return self._reflections.applied(misfits.astype(self._triangle.dtype, order="C").T, is_adjoint=False)[1].T

    def residuals(self, misfit: Array) -> Array:
        """The residual of each row, from the misfit that `rotate` gives."""
        return self._reflect_back(misfit[None])[0]

    def on_rows(self, misfits: Array) -> Array:
        """The adjoint of `rotate` on misfits (side, row): a right side's product with these is that of its misfit."""
        self._weigh_means(sides := self._reflect_back(misfits))
        return sides

    def weights(self, loads: Array) -> Array:
        """Shape (side, neuron) to the same."""
        return self._trtrs(self._triangle, loads.T)[0][self.layout.ranks].T / self.sizes

    def to_load_row(self, rows: Array) -> Array:
        """Rows (row, neuron) that act on weights, as rows that act on loads."""
        return self._trtrs(self._triangle, (rows / self.sizes).T[self.layout.order], trans=1)[0].T
