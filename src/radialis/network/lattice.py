"""Gaussians on a triangular or round lattice, evaluated in their stable form.

Along one axis, Gaussians at equal spacing span one Gaussian envelope times the polynomials in exp(b*x)
(Platte and Driscoll, 2005). Chebyshev polynomials are a well-conditioned basis of that span. As the
Gaussians widen, the envelope tends to 1 and the span to the polynomials in x: the flat limit.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from radialis.arrays import Array, Operator, Orders
from radialis.geometry.quadrature import chebyshev
from radialis.network.family import Family, by_patch
from radialis.network.kept import kept_with_points

_CHUNK = 12_000  # entries of rows at a time, which stay in the cache


def index_lengths(indices: Array) -> Array:
    """The length of each index (axis, index), as a whole number."""
    return np.floor(np.sqrt((indices**2).sum(axis=0)) + 0.7)


@cache
def lattice_indices(dimension: int, degree: int, is_round: bool) -> tuple[Array, Array]:
    """The indices (axis, neuron) within `degree` of the origin, nearest first, and their distances.

    Distance is the indices' sum, or for a round lattice their length, which resolves all directions alike.
    """
    indices = np.indices((degree + 1,) * dimension).reshape(dimension, -1)
    distances = index_lengths(indices) if is_round else indices.sum(axis=0)
    kept = np.argsort(distances, kind="stable")[: np.count_nonzero(distances <= degree)]
    return indices[:, kept], distances[kept]


@cache
def differentiation(degree: int, rate: float) -> Array:
    """Row j has the Chebyshev coefficients of d/dx T_j(s), where s maps exp(rate*x) onto [-1, 1]."""
    j, k = np.indices((degree + 1, degree + 1))
    slope = np.where((j > k) & ((j - k) % 2 == 1), 2.0 * j, 0.0)
    slope[:, 0] /= 2
    if not rate:
        return slope
    times_s = 0.5 * (np.abs(j - k) == 1)
    times_s[0, 1:2] = 1
    return rate * (slope @ times_s + slope / math.tanh(rate))  # ds/dx = rate*(s + coth(rate))


class Lattice(Family):
    """`sharpness` is the patch's half-width over the Gaussians' width; 0 is the flat limit."""

    def __init__(self, halves: Sequence[float], degree: int, sharpness: float = 0.0, is_round: bool = False) -> None:
        self.halves, self.degree, self.sharpness, self.is_round = np.array(halves), degree, sharpness, is_round
        self.indices, distances = lattice_indices(len(halves), degree, is_round)
        self.finest = distances > max(degree - 2, 2)
        self.spacing = 2 / max(degree, 1)  # in half-widths

    @cached_property
    def first_centre(self) -> float:
        """It puts the lattice's centroid at 0."""
        return -self.spacing * float(self.indices[0].mean())

    def rows(self, points: Array, operator: Operator) -> Array:
        tables = self._tables(points, max(map(max, operator)))
        # Terms that agree beyond the first axis are summed while they are still small tables.
        grouped: dict[Orders, Array] = {}
        for orders, coefficient in operator.items():
            term = tables[orders[0]][0] * (coefficient * self._scale(orders))
            grouped[orders[1:]] = grouped[orders[1:]] + term if orders[1:] in grouped else term
        found = np.empty((len(self.finest), points.shape[1]), np.result_type(*grouped.values()))
        terms = [  # `take` would copy a table that is not contiguous, each time
            [table.astype(found.dtype, copy=False)]
            + [np.ascontiguousarray(tables[order][axis]) for axis, order in enumerate(later, start=1)]
            for later, table in grouped.items()
        ]
        step = _CHUNK // max(points.shape[1], 1) + 1
        for start in range(0, len(found), step):
            indices, target = self.indices[:, start : start + step], found[start : start + step]
            for number, factors in enumerate(terms):
                rows = factors[0].take(indices[0], 0, None if number else target, "clip")
                for axis in range(1, len(factors)):
                    rows *= factors[axis].take(indices[axis], axis=0)
                if number:
                    target += rows
        return found

    def evaluate(self, points: Array, orders: Orders, weights: Array, stops: Sequence[int]) -> Array:
        tables, count = self._tables(points, max(orders)), self.degree + 1
        grid = np.zeros((*weights.shape[:2], *(count,) * len(orders)), dtype=weights.dtype)
        grid[(..., *self.indices)] = weights * self._scale(orders)
        by_last = grid.reshape(*grid.shape[:2], -1, count).swapaxes(1, 2).reshape(-1, grid.shape[1], count)
        values = by_patch(by_last, tables[orders[-1]][-1], stops)
        for axis in reversed(range(len(orders) - 1)):
            values = np.einsum("skp,kp->sp", values.reshape(-1, count, points.shape[1]), tables[orders[axis]][axis])
        return values

    def _scale(self, orders: Orders) -> float:
        return 1 / math.prod(map(pow, self.halves.tolist(), orders))

    def _tables(self, points: Array, highest: int) -> list[Array]:
        """For each order of derivative, the factors along each axis: shape (axis, factor, point)."""
        tables = [self._polynomials(points, order) for order in range(highest + 1)]
        if not self.sharpness:
            return tables
        square, offset = self.sharpness**2, (points / self.halves[:, None] - self.first_centre)[:, None]
        envelope = [np.exp(-square * (offset**2 - self.first_centre**2))]
        for order in range(highest):  # the Hermite recurrence
            envelope.append(-2 * square * (offset * envelope[order] + order * envelope[order - 1]))
        return [
            sum(math.comb(order, k) * envelope[k] * tables[order - k] for k in range(order + 1))  # type: ignore[misc]
            for order in range(highest + 1)
        ]

    @kept_with_points
    def _polynomials(self, points: Array, order: int) -> Array:
        """A derivative of those factors without their envelope."""
        rate = 2 * self.sharpness**2 * self.spacing
        if order:
            return differentiation(self.degree, rate) @ self._polynomials(points, order - 1)
        x = points / self.halves[:, None]
        x = (np.expm1(rate * x) - 2 * math.sinh(rate / 2) ** 2) / math.sinh(rate) if rate else x
        return chebyshev(x, self.degree).swapaxes(0, 1)
