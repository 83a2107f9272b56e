"""Differential operators on a patch's polynomials at a set of points, kept in factors.

Their tables, with a row for each polynomial and a column for each point, would take most of a solve's memory.
"""

import copy
import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebder

from radialis.arrays import Array, Orders, Row
from radialis.network.lattice import lattice_indices

JETS: tuple[Orders, ...] = ((0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1))
_STRIP = 1024  # points whose tables stay in the cache


def strips(points: int) -> list[slice]:
    return [slice(start, start + _STRIP) for start in range(0, points, _STRIP)]


def dense(rows: Sequence[Row], components: int, nodes: int, dtype: type, jets: Sequence[Orders] = JETS) -> Array:
    """Shape (row, component, jet, node). Other derivatives are left out."""
    found: Array = np.zeros((len(rows), components, len(jets), nodes), dtype=dtype)
    for target, row in zip(found, rows, strict=True):
        for component, operator in row.items():
            for orders in operator.keys() & jets:
                target[component, jets.index(orders)] = operator[orders]
    return found


def jets_of(rows: Sequence[Row], least: Sequence[Orders] = ()) -> tuple[Orders, ...]:
    """`least`, then the other derivatives that the rows have."""
    used = {orders for row in rows for operator in row.values() for orders in operator}
    return (*least, *sorted(used - set(least))) or JETS[:1]


@cache
def derivatives(degree: int, jets: tuple[Orders, ...]) -> Array:
    """On the unit box: for each jet, the matrix whose rows have that of the neurons in terms of the neurons."""
    indices, along = lattice_indices(3, degree, False)[0], np.zeros((degree + 1, degree + 1))
    along[:, :-1] = chebder(np.eye(degree + 1), axis=1)
    found = np.ones((len(jets), *indices.shape[1:] * 2))
    for matrix, orders in zip(found, jets, strict=True):
        for own, order in zip(indices, orders, strict=True):
            matrix *= np.linalg.matrix_power(along, order)[np.ix_(own, own)]
    return found


class Operators:
    """`coefficients` has shape (row, component, jet, point), with one point if they are the same at all.

    `values` (neuron, point) are the lattice's, and `weights` (row, point) multiply the results. Polynomials are in the
    layout's basis, component after component, and results run row after row.
    """

    def __init__(
        self, layout: Any, values: Array, coefficients: Array, jets: tuple[Orders, ...] = JETS, weights: Any = 1.0
    ) -> None:
        self._layout, self._values, self._jets, self._weights = layout, values, jets, weights
        self._coefficients = coefficients * (layout.halves ** -np.array(jets)).prod(axis=1)[:, None]
        self._derivatives = derivatives(layout.degree, jets)
        self.count, self.is_even = len(coefficients) * values.shape[1], coefficients.shape[-1] == 1

    def at(self, points: slice) -> "Operators":
        """It must have no weights, and coefficients for each point."""
        part = copy.copy(self)
        part._values, part._coefficients = self._values[:, points], self._coefficients[..., points]
        return part

    def applied(self, polynomials: Array) -> Array:
        """From shape (side, polynomial) to (side, result)."""
        (_, components, jets, _), (size, points), sides = self._coefficients.shape, self._values.shape, len(polynomials)
        padded = np.zeros((sides, components * size), polynomials.dtype)
        padded[:, self._layout.places] = polynomials
        series = padded.reshape(-1, size) @ self._layout.basis @ self._derivatives
        fields = (series.reshape(-1, size) @ self._values).reshape(jets, sides, components, points)
        return (np.einsum("rckn,kscn->srn", self._coefficients, fields) * self._weights).reshape(sides, self.count)

    def tested(self, results: Array) -> Array:
        """`applied` transposed."""
        (rows, components, jets, _), (size, points), sides = self._coefficients.shape, self._values.shape, len(results)
        fields = np.einsum("rckn,srn->kscn", self._coefficients, results.reshape(sides, rows, points) * self._weights)
        series = (fields.reshape(jets * sides * components, points) @ self._values.T).reshape(jets, -1, size)
        padded = (series @ self._derivatives.swapaxes(1, 2)).sum(axis=0) @ self._layout.basis.T
        return padded.reshape(sides, -1)[:, self._layout.places]

    def table(self, jets: Array | None = None) -> Array:
        """Shape (polynomial, row, point). `jets` are those of `jet_tables`, or of more, if they are at hand."""
        coefficients, spans, values = self._coefficients, self._layout.network.slices, self._values
        found = np.empty((spans[-1].stop, len(coefficients), values.shape[1]), coefficients.dtype)
        if jets is None and self.is_even:
            for span, row, series in self.series():
                found[span, row] = series @ values[: series.shape[1]]
        else:
            jets = (self.jet_tables() if jets is None else jets)[: len(self._jets)]
            for row, own in enumerate(coefficients):
                for span, factors in zip(spans, own, strict=True):
                    np.einsum("kpn,kn->pn", jets[:, : span.stop - span.start], factors, out=found[span, row])
        if np.ndim(self._weights):
            found *= self._weights
        return found

    def series(self) -> list[tuple[slice, int, Array]]:
        """If it `is_even`: for each component and row, the results in terms of the first neurons."""
        basis, left = self._layout.basis, self._count_below(min(map(sum, self._jets)))
        flat = self._derivatives.reshape(len(self._jets), -1)
        return [
            (span, row, basis[: span.stop - span.start] @ (factors @ flat).reshape(basis.shape)[:, :left])
            for row, own in enumerate(self._coefficients[..., 0])
            for span, factors in zip(self._layout.network.slices, own, strict=True)
        ]

    def jet_tables(self) -> Array:
        """Shape (jet, polynomial, point), on the unit box."""
        basis, values = self._layout.basis, self._values
        found = np.empty((len(self._jets), *values.shape))
        for orders, matrix, target in zip(self._jets, self._derivatives, found, strict=True):
            left = self._count_below(sum(orders))
            factors = [basis, matrix[:, :left], values[:left]] if any(orders) else [basis, values]
            np.linalg.multi_dot(factors, out=target)
        return found

    def _count_below(self, order: int) -> int:
        """Of the neurons that a derivative of this order can give."""
        return math.comb(max(self._layout.degree - order, 0) + 3, 3)
