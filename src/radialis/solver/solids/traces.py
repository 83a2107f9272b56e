"""Polynomials on the faces that patches share, and the links between two such faces."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.quadrature import gauss, legendre
from radialis.geometry.sheets import Sheet, Side
from radialis.network.lattice import chebyshev, lattice_indices

_FAINTEST = 1e-9  # a polynomial that is this small on a face, beside its size on the face's box, is left out


class Trace:
    """The polynomials of one degree on a face, with mean squares of 1 and at right angles under its `rule`."""

    def __init__(self, face: Sheet, degree: int, highest: int = 0) -> None:
        """The rule serves for polynomials of the degree `highest` too."""
        highest = max(highest, degree)
        self.face, self.degree = face, degree
        self._axes = [axis for axis in range(3) if axis != face.axis]
        widths = np.subtract(face.high, face.low)
        self._low, self._widths = np.array(face.low)[self._axes, None], widths[self._axes, None]
        self.rule = face.rule(2 * highest, np.maximum(widths, 1e-6 * widths.max()).tolist())
        self.area = float(self.rule.density.sum())
        self._mixing: Array | None = None
        if isinstance(face, Side):
            self.values = _side_values(degree, highest)  # shape (mode, point)
            return
        values = self.at(self.rule.points)
        triangle: Any = np.linalg.qr((values * np.sqrt(self.rule.density / self.area)).T, mode="r")
        self._mixing = _whitening(triangle)
        self.values = self._mixing @ values

    def __len__(self) -> int:
        return len(self.values)

    def at(self, points: Array) -> Array:
        values = _products((points[self._axes] - self._low) / np.maximum(self._widths, 1e-300), self.degree)
        return values if self._mixing is None else self._mixing @ values

    @property
    def projection(self) -> Array:
        """From values at the rule's points to modes, shape (point, mode)."""
        return (self.values * (self.rule.density / self.area)).T

    def moments(self) -> Array:
        """Shape (mode, 4): the modes of a constant, and of a slope along each axis."""
        offsets = self.rule.points - self.rule.points.mean(axis=1, keepdims=True)
        return (np.vstack([np.ones(offsets.shape[1]), offsets / offsets.std()]) @ self.projection).T


def _whitening(triangle: Array) -> Array:
    """From polynomials with this QR factor to orthonormal ones, less the faint. The SVD is seldom needed, and slow."""
    if len(triangle) == triangle.shape[1] and np.abs(triangle.diagonal()).min() > _FAINTEST:
        inverse = np.linalg.inv(triangle)
        if np.linalg.norm(inverse) * np.linalg.norm(triangle) < 1 / _FAINTEST:
            return inverse.T
    _, sizes, turn = np.linalg.svd(triangle, full_matrices=False)
    return (turn / np.maximum(sizes, 1e-300)[:, None])[sizes > _FAINTEST * sizes[0]]


@cache
def _to_legendre(degree: int) -> Array:
    """From Chebyshev's polynomials, whose table is quicker to make."""
    nodes = gauss(degree + 1)[0]
    return np.linalg.solve(chebyshev(2 * nodes - 1, degree).T, legendre(nodes, degree + 1).T).T


def _products(fractions: Array, degree: int) -> Array:
    indices = lattice_indices(len(fractions), degree, False)[0]
    tables = _to_legendre(degree) @ chebyshev(2 * fractions - 1, degree).swapaxes(0, 1)
    return reduce(np.multiply, (table.take(own, axis=0) for table, own in zip(tables, indices, strict=True)))


@cache
def _side_values(degree: int, highest: int) -> Array:
    return _products(_SQUARE.rule(2 * highest, ()).points[:2], degree)


_SQUARE = Side((0.0, 0.0, 0.0), (1.0, 1.0, 1.0), 4, None)


@dataclass(eq=False)
class Cover:
    """What a link covers of a port, as means over the port: of products of their modes, and of 1."""

    table: Array  # shape (port's mode, link's mode)
    gram: Array  # of the port's modes
    share: float
    recurs: bool = False  # whether other links have this very object
    is_whole: bool = False


def cover(port: Trace, link: Trace, shift: Any) -> Cover:
    """`shift` takes the link's points to the port's."""
    if link is port:
        return _whole(len(port))
    if isinstance(port.face, Side) and isinstance(link.face, Side):
        ends = (np.add([link.face.low, link.face.high], shift).T[port._axes] - port._low) / port._widths
        return _rectangle(port.degree, link.degree, *np.round(ends, 13).ravel().tolist())
    return _covered(port.at((link.rule.points.T + shift).T), link, port.area)


def _covered(values: Array, link: Trace, area: float) -> Cover:
    weighted = values * (link.rule.density / area)
    return Cover(weighted @ link.values.T, weighted @ values.T, link.area / area)


@cache
def _whole(count: int) -> Cover:
    return Cover(np.eye(count), np.eye(count), 1.0, recurs=True, is_whole=True)


@lru_cache(maxsize=1024)
def _rectangle(degree: int, link_degree: int, x0: float, x1: float, y0: float, y1: float) -> Cover:
    if (degree, x0, x1, y0, y1) == (link_degree, 0, 1, 0, 1):
        return _whole(len(_side_values(degree, degree)))
    link = Trace(Side((x0, y0, 0.0), (x1, y1, 1.0), 4, None), link_degree, degree)
    return replace(_covered(_products(link.rule.points[:2], degree), link, 1.0), recurs=True)
