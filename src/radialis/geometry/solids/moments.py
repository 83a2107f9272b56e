"""The integrals of products of Chebyshev polynomials over a body."""

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from radialis.arrays import Array
from radialis.geometry.quadrature import gauss
from radialis.geometry.solids.rules import on_triangles
from radialis.geometry.solids.tools import cross, dot
from radialis.geometry.solids.truth import Hull, Layer

_CHUNK = 2048  # points, so that their products stay in the cache


def moments(hull: Hull, low: Array, high: Array, degree: int) -> Array:
    """Of the polyhedron by the divergence theorem, and of the thin layer between it and the true boundary directly."""
    centre, halves, triangles = (low + high) / 2, (high - low) / 2, hull.triangles
    axis = int((triangles.normals != 0).sum(axis=0).argmin())
    facing = triangles[triangles.normals[:, axis] != 0]
    nodes = on_triangles((facing.corners - centre) / halves, degree + 1, np.full(3, 2.0), 1e-14)
    fluxes = nodes.weights * cross(nodes.first, nodes.second)[:, axis] * halves.prod()
    on_surface = chebyshev_sums(np.roll(nodes.points, -axis, axis=1), fluxes, degree + 1)[:, :-1, :-1]
    found = np.tensordot(_antiderivatives(degree), on_surface, (0, 0)).transpose(np.roll(np.arange(3), axis))
    if hull.is_curved.any():
        layers = hull.domes(degree, 2 * halves, 1e-5), hull.slivers(degree, 2 * halves, 1e-5, on_flats=False)
        thickness = 2 + int(degree**2 * hull.gaps.max() / halves.min() > 1)
        points, weights = (
            np.concatenate(own) for own in zip(*(_between(own, thickness) for own in layers), strict=True)
        )
        found = found + chebyshev_sums((points - centre) / halves, weights, degree)
    return found


@cache
def _antiderivatives(degree: int) -> Array:
    return chebyshev.chebint(np.eye(degree + 1))


def _between(layer: Layer, count: int) -> tuple[Array, Array]:
    """A signed rule for the volume swept from the polygons to the true boundary."""
    base, true, (t, weights) = layer.base, layer.true, gauss(count)
    points, first, second = (a + t[:, None, None] * (b - a) for a, b in zip(base[1:4], true[1:4], strict=True))
    volumes = weights[:, None] * base.weights * dot(cross(first, second), true.points - base.points)
    return points.reshape(-1, 3), volumes.ravel()


def chebyshev_sums(points: Array, weights: Array, degree: int) -> Array:
    """Of weights times T_i(x) T_j(y) T_k(z), wherever i + j + k <= degree."""
    found = np.zeros((degree + 1,) * 3)
    for start in range(0, len(weights), _CHUNK):
        twice = 2 * np.ascontiguousarray(points[start : start + _CHUNK].T)
        values = np.ones((degree + 2, *twice.shape))
        values[1] = twice / 2
        for k in range(2, degree + 1):
            values[k] = twice * values[k - 1] - values[k - 2]
        x, y, z = values.swapaxes(0, 1)
        for i, own in enumerate(x[:-1] * weights[start : start + _CHUNK]):
            rest = degree + 1 - i
            found[i, :rest, :rest] += (own * y[:rest]) @ z[:rest].T
    return found
