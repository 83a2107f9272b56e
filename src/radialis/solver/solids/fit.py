"""A patch's Galerkin problem, factorised, behind the same interface as a least-squares one."""

import numpy as np
from scipy.linalg import block_diag, get_lapack_funcs

from radialis.arrays import Array
from radialis.solver.fit import Fit
from radialis.solver.solids.layout import WeakLayout
from radialis.watch import check_time


class WeakFit(Fit):
    """The residuals of the rows vanish against test functions. A misfit is the rows' residual itself.

    A load's finest coordinates are those of the solution, in the layout's basis. Its coarse ones are the solution
    that the coarse neurons alone would give, so a change of the finest is orthogonal to the coarse test functions.
    """

    layout: WeakLayout
    steepness: float  # as `Reactions` takes it

    def __init__(self, layout: WeakLayout, rows: Array, tests: Array, scales: Array, energies: Array) -> None:
        """`rows` and `tests` have shape (polynomial, row), component after component.

        `energies` has, for each equation, the signed energy of a polynomial with coordinates of length 1.
        """
        check_time()
        self.layout, self.count, self.sizes = layout, len(rows), np.ones(len(rows))
        self._rows, self._tests, spans = rows, tests, layout.network.slices
        self._trtrs = get_lapack_funcs("trtrs", (rows,))
        counts = [span.stop - span.start for span in spans]
        units = np.repeat(scales, counts)
        is_measured = np.isfinite(units)
        self.is_measured = is_measured[layout.order]
        if not is_measured.all():  # a pressure is scaled by what it does to the rows
            lengths = np.linalg.norm(rows, axis=1) + 1e-300
            units = np.where(is_measured, units, np.median((lengths * units)[is_measured]) / lengths)
        matrix = tests @ rows.T * units
        for span, sign in zip(spans, energies / np.abs(energies), strict=True):
            size = span.stop - span.start
            matrix[span, span] += sign * np.median(np.abs(matrix[span]).max(axis=1)) * layout.damping[:size, :size]
        order, coarse = np.arange(self.count)[layout.order], layout.coarse
        balance = 1 / np.maximum(np.abs(matrix).max(axis=1), 1e-300)
        inverse, lifting = _block_factors((matrix * balance[:, None])[np.ix_(order, order)], coarse)
        self._solver = inverse[:, layout.ranks] * balance
        upper = block_diag(*(layout.lower[: own.stop - own.start, : own.stop - own.start].T for own in spans))
        self._triangle = (upper / units[:, None])[np.ix_(order, order)].astype(rows.dtype)
        self._triangle[:coarse] += lifting @ self._triangle[coarse:]
        self._to_basis = np.eye(self.count, dtype=rows.dtype)
        self._to_basis[coarse:, :coarse] = -lifting.T
        self._to_basis = self._to_basis[:, layout.ranks] * units
        inner = layout.inner.shape[1]
        even = np.sqrt(layout.areas / layout.volume)  # in each equation, a residual of size 1
        sources = tests[:, : len(spans) * inner].reshape(self.count, -1, inner) @ even
        self.load_of_source = sources.T @ self._solver.T
        channels = (rows.shape[1] - len(spans) * inner) // max(layout.wall_nodes + layout.port_nodes, 1)
        walls = slice(layout.wall_nodes)
        self._natural = slice(len(spans) * inner, None)
        self._yields = np.tile(
            (layout.is_natural / layout.nearness)[walls] * (layout.amplification * layout.lowest) ** 2 / layout.degree,
            channels,
        )
        self._energies = -np.repeat(energies, counts) * units * is_measured
        self.masses, self.shifted, self.joined = {}, {}, {}

    def _take_entries(self, entry: Array, extra: int) -> None:
        self._entry = entry
        self.load_of_entry = np.zeros((len(entry) + extra, self.count), dtype=self._solver.dtype)
        self.load_of_entry[: len(entry)] = (self._solver @ (self._tests[:, -len(entry) :] * entry)).T

    def rows_of(self, loads: Array) -> Array:
        return (loads @ self._to_basis) @ self._rows

    def softening(self, misfits: Array) -> Array:
        """The loads by which a field that met the natural conditions would differ, for a hollow of radius 1.

        A flux f that is left on the wall of a hollow with radius r hides a value of about r*f/k there, which acts
        through the test function's own flux. That is the row itself.
        """
        span = slice(self._natural.start, self._natural.start + len(self._yields))
        return (misfits[:, span] * self._yields) @ self._rows[:, span].T * self._energies @ self._solver.T

    def entry_misfits(self, entries: Array) -> Array:
        misfits = -self.rows_of(entries @ self.load_of_entry)
        misfits[:, -len(self._entry) :] += entries[:, : len(self._entry)] * self._entry
        return misfits

    def rotate(self, sides: Array) -> tuple[Array, Array]:
        loads = sides @ self._tests.T @ self._solver.T
        return loads, sides - self.rows_of(loads)

    def residuals(self, misfit: Array) -> Array:
        return misfit

    def on_loads(self, rows: Array) -> Array:
        """`rows` are in the layout's basis."""
        return self._to_basis @ rows

    def add_mass(self, rate: int, rows: Array) -> None:
        self.masses[rate] = self.rotate(self.on_loads(rows))


def _block_factors(matrix: Array, coarse: int) -> tuple[Array, Array]:
    """With the matrix as L @ [[1, X], [0, 1]] and L lower triangular in blocks: the inverse of L, and X."""
    first = np.linalg.inv(matrix[:coarse, :coarse])
    lifting = first @ matrix[:coarse, coarse:]
    second = np.linalg.inv(matrix[coarse:, coarse:] - matrix[coarse:, :coarse] @ lifting)
    return np.block([[first, 0 * lifting], [-second @ matrix[coarse:, :coarse] @ first, second]]), lifting
