"""An unknown function as a sum of modes, ordered from the smoothest to the roughest."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from radialis.arrays import Array, Orders
from radialis.geometry.frame import Frame
from radialis.geometry.quadrature import tensor_gauss
from radialis.language import graph
from radialis.language.graph import Expr, Lookup

_TENSION = 0.01  # the weight of the slope in the roughness, beside the curvature's


class Modes:
    """Polynomials on a box of the frame, which may be flat along an axis.

    The first is the constant 1. The others have a mean of 0 and a roughness of 1, and are orthogonal in roughness.
    """

    def __init__(self, frame: Frame, low: Array, high: Array, degree: int) -> None:
        self.frame, self.centre = frame, (low + high) / 2
        is_flat = high - low <= 10 * frame.precision
        self.halves = np.where(is_flat, 1.0, (high - low) / 2)
        self.shape = tuple(1 if flat else degree + 1 for flat in is_flat)
        self._kept = np.flatnonzero(np.indices(self.shape).sum(axis=0).ravel() <= degree)
        self._length = self.halves[~is_flat].max(initial=0)
        self.slopes = [  # along each axis, the derivative as a matrix on Legendre coefficients
            np.vstack([legendre.legder(np.eye(count)), np.zeros(count)])[:count] / half
            for count, half in zip(self.shape, self.halves, strict=True)
        ]
        self._last: tuple[Array, list[Array]] = np.zeros(0), []

    def __len__(self) -> int:
        return len(self._kept)

    def series(self, weights: Array) -> Array:
        """The Legendre coefficients of a sum of the modes."""
        found = np.zeros(self.shape)
        found.flat[self._kept] = np.append(weights[0], self._polynomials @ weights[1:])
        return found

    def tables(self, points: Array) -> list[Array]:
        """For each axis, the Legendre polynomials (point, degree). Every mode asks for the same points in turn."""
        last = self._last
        if not np.array_equal(points, last[0]):
            local = (self.frame.to_local(points) - self.centre[:, None]) / self.halves[:, None]
            tables = [legendre.legvander(own, count - 1) for own, count in zip(local, self.shape, strict=True)]
            last = self._last = points, [np.ascontiguousarray(own) for own in tables]
        return last[1]

    @cached_property
    def _polynomials(self) -> Array:
        """The modes after the first, as columns."""
        slopes = [slope * self._length for slope in self.slopes]
        masses = [np.diag((2.0 * np.arange(count) + 1) ** -0.5) for count in self.shape]

        def derivative(*axes: int) -> Array:
            found = np.ones((1, 1))
            for axis, (slope, mass) in enumerate(zip(slopes, masses, strict=True)):
                found = np.kron(found, mass @ np.linalg.matrix_power(slope, axes.count(axis)))
            return found[np.ix_(self._kept, self._kept[1:])]

        axes = range(len(self.shape))
        rough = [derivative(i, j) for i in axes for j in axes] + [_TENSION**0.5 * derivative(i) for i in axes]
        norms = derivative()[1:].diagonal()
        _, sizes, turns = np.linalg.svd(np.vstack(rough) / norms, full_matrices=False)
        return (turns.T / sizes / norms[:, None])[:, ::-1]


class Expansion:
    """A sum of modes, which formulas take as they take a table.

    Its own `weights` hold, unless a last argument gives other Expansions, one for each version of a solution.
    """

    is_grid, bends = False, None  # it has no knots and no narrow features

    def __init__(self, modes: Modes | None = None, weights: Array | None = None) -> None:
        self.modes, self.spline = modes, self
        self.set(weights)

    def set(self, weights: Array | None) -> None:
        self.coefficients = None if self.modes is None or weights is None else self.modes.series(weights)

    def formula(self, dimension: int, *others: Expr) -> Expr:
        arguments = [*map(graph.coordinate, range(dimension)), *others]
        return graph.lookup(Lookup(self, self, (0,) * len(arguments)), arguments)

    def __call__(self, arguments: Any, orders: Orders) -> Array:
        if self.modes is not None:
            return _values([self], arguments, orders)[0]
        *points, versions = arguments
        if not isinstance(np.ravel(versions)[0], Expansion) or orders[-1]:  # no solution has given it values yet
            return np.zeros(np.broadcast_shapes(*map(np.shape, points)))
        found = _values(np.ravel(versions).tolist(), points, orders[:-1])
        return found if np.ndim(versions) else found[0]

    def bounds(self, lows: Array, highs: Array, orders: Orders) -> tuple[Array, Array]:
        """Over boxes (axis, box). Samples will do, since it is smooth."""
        nodes = tensor_gauss((12,) * len(lows))[0][:, None]
        values = self(np.nan_to_num(lows[..., None] + (highs - lows)[..., None] * nodes), orders)
        room = 0.05 * np.ptp(values, axis=-1)
        return values.min(axis=-1) - room, values.max(axis=-1) + room

    def check(self, arguments: Array, doubts: Any = 0.0) -> None:
        """Unlike a table, it has no ends."""

    def doubts(self, arguments: Array, share: Array) -> float:
        return 0.0


def _values(expansions: list[Any], arguments: Any, orders: Orders) -> Array:
    """Shape (expansion, ...) for points of the user's coordinates."""
    modes, points = expansions[0].modes, np.array(np.broadcast_arrays(*arguments), dtype=float)
    tables = modes.tables(points.reshape(len(points), -1))
    found = np.zeros((len(expansions), len(tables[0])))
    for own, weight in modes.frame.derivative(tuple(orders)).items():
        series = np.array([expansion.coefficients for expansion in expansions])
        for axis in (axis for axis, order in enumerate(own) for _ in range(order)):
            series = np.moveaxis(np.moveaxis(series, axis + 1, -1) @ modes.slopes[axis].T, -1, axis + 1)
        for total, one in zip(found, series, strict=True):
            values = np.tensordot(tables[0], one, 1)
            for table in tables[1:]:
                values = np.einsum("pj...,pj->p...", values, table)
            total += weight * values
    return found.reshape(len(found), *points.shape[1:])
