"""A patch's Galerkin problem, factorised, behind the same interface as a least-squares one."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import get_lapack_funcs

from radialis.arrays import Array
from radialis.solver.fitting.fit import Fit
from radialis.solver.solids.layout import WeakLayout
from radialis.solver.solids.operators import Operators
from radialis.watch import check_time


class Rows(NamedTuple):
    """A patch's rows, or its test functions. Those on the seams are few, so they are a table (polynomial, row)."""

    inside: Operators
    walls: Operators
    seams: Array

    def applied(self, polynomials: Array) -> Array:
        return np.hstack([self.inside.applied(polynomials), self.walls.applied(polynomials), polynomials @ self.seams])

    def tested(self, sides: Array) -> Array:
        inside, walls, seams = np.split(sides, np.cumsum([self.inside.count, self.walls.count]), axis=1)
        return self.inside.tested(inside) + self.walls.tested(walls) + seams @ self.seams.T


class WeakFit(Fit):
    """The residuals of the rows vanish against test functions. A misfit is the rows' residual itself.

    A load's finest coordinates are those of the solution, in the layout's basis. Its coarse ones are the solution
    that the coarse neurons alone would give, so a change of the finest is orthogonal to the coarse test functions.
    """

    layout: WeakLayout
    steepness: float  # as `Reactions` takes it
    softness: Array  # as `Faces` has it

    def __init__(
        self, layout: WeakLayout, rows: Rows, tests: Rows, products: tuple[Array, Array], scales: Array, energies: Array
    ) -> None:
        """`products` has the matrix of the tests against the rows, and for a flow the length of each polynomial's rows.

        `energies` has, for each equation, the signed energy of a polynomial with coordinates of length 1.
        """
        check_time()
        matrix, lengths = products
        self.layout, self.count, self.sizes = layout, len(matrix), np.ones(len(matrix))
        self._rows, self._tests, spans = rows, tests, layout.network.slices
        self._trtrs = get_lapack_funcs("trtrs", (matrix,))
        counts = [span.stop - span.start for span in spans]
        units = np.repeat(scales, counts)
        is_measured = np.isfinite(units)
        self.is_measured = is_measured[layout.order]
        if not is_measured.all():  # a pressure is scaled by what it does to the rows
            units = np.where(is_measured, units, np.median((lengths * units)[is_measured]) / (lengths + 1e-300))
        matrix *= units
        largest = np.abs(matrix).max(axis=1)
        if layout.damping is not None:
            for span, size, sign in zip(spans, counts, energies / np.abs(energies), strict=True):
                matrix[span, span] += sign * np.median(largest[span]) * layout.damping[:size, :size]
            largest = np.abs(matrix).max(axis=1)
        balance, order, coarse = 1 / np.maximum(largest, 1e-300), layout.order, layout.coarse
        matrix *= balance[:, None]
        inverse, self._lifting = _block_factors(matrix[order][:, order], coarse)
        self._solver, self._units = inverse[:, layout.ranks] * balance, units
        upper = np.zeros_like(matrix)
        for span, size in zip(spans, counts, strict=True):
            upper[span, span] = layout.lower[:size, :size].T / units[span, None]
        self._triangle = upper[order][:, order]
        self._triangle[:coarse] += self._lifting @ self._triangle[coarse:]
        even = np.kron(np.eye(len(spans)), np.sqrt(layout.areas / layout.volume))  # a residual of 1 in each equation
        self.load_of_source = tests.inside.tested(even) @ self._solver.T
        self._energies = -np.repeat(energies, counts) * units * is_measured
        self.masses, self.shifted, self.joined = {}, {}, {}

    def _take_entries(self, entry: Array, extra: int) -> None:
        self._entry = entry
        self.load_of_entry = np.zeros((len(entry) + extra, self.count), dtype=self._solver.dtype)
        self.load_of_entry[: len(entry)] = (self._solver @ (self._tests.seams * entry)).T

    def rows_of(self, loads: Array) -> Array:
        polynomials, coarse = loads.astype(np.result_type(loads, self._lifting)), self.layout.coarse
        polynomials[:, :coarse] -= loads[:, coarse:] @ self._lifting.T
        return self._rows.applied(polynomials[:, self.layout.ranks] * self._units)

    def softening(self, misfits: Array) -> Array:
        """The loads by which a field that met the natural conditions would differ, for a hollow of radius 1.

        A flux f that is left on the wall of a hollow with radius r hides a value of about r*f/k there, which acts
        through the test function's own flux. Either flux is the row times `softness`.
        """
        layout, rows = self.layout, self._rows
        yields = layout.is_natural / layout.nearness * (layout.amplification * layout.lowest) ** 2 / layout.degree
        left = misfits[:, rows.inside.count :][:, : rows.walls.count].reshape(len(misfits), *self.softness.shape[1:])
        fluxes = np.einsum("fjn,sjn->sfn", self.softness, left) * yields[: layout.wall_nodes]
        hidden = np.einsum("fjn,sfn->sjn", self.softness.conj(), fluxes)
        return rows.walls.tested(hidden) * self._energies @ self._solver.T

    def pinning(self, misfits: Array) -> Array:
        """The loads by which a field that met the values on small held faces would differ."""
        rows = self._rows
        left = misfits[:, rows.inside.count :][:, : rows.walls.count].reshape(len(misfits), -1, self.layout.wall_nodes)
        return self._tests.walls.tested((left * self.layout.slack).reshape(len(left), -1)) @ self._solver.T

    def entry_misfits(self, entries: Array) -> Array:
        misfits = -self.rows_of(entries @ self.load_of_entry)
        misfits[:, -len(self._entry) :] += entries[:, : len(self._entry)] * self._entry
        return misfits

    def rotate(self, sides: Array) -> tuple[Array, Array]:
        loads = self._tests.tested(sides) @ self._solver.T
        return loads, sides - self.rows_of(loads)

    def residuals(self, misfit: Array) -> Array:
        return misfit

    def on_loads(self, rows: Array) -> Array:
        """`rows` are in the layout's basis."""
        found, coarse = (rows * self._units[:, None])[self.layout.order], self.layout.coarse
        found[coarse:] -= self._lifting.T @ found[:coarse]
        return found

    def add_mass(self, rate: int, rows: Array) -> None:
        self.masses[rate] = self.rotate(self.on_loads(rows))


def _block_factors(matrix: Array, coarse: int) -> tuple[Array, Array]:
    """With the matrix as L @ [[1, X], [0, 1]] and L lower triangular in blocks: the inverse of L, and X."""
    first = np.linalg.inv(matrix[:coarse, :coarse])
    lifting = first @ matrix[:coarse, coarse:]
    second = np.linalg.inv(matrix[coarse:, coarse:] - matrix[coarse:, :coarse] @ lifting)
    inverse = np.zeros_like(matrix)
    inverse[:coarse, :coarse], inverse[coarse:, coarse:] = first, second
    inverse[coarse:, :coarse] = -second @ matrix[coarse:, :coarse] @ first
    return inverse, lifting
