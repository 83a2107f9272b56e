"""Points that pin down polynomials on a body of any form."""

import math

import numpy as np

from radialis.arrays import Array
from radialis.geometry.solids.inside import near_curved
from radialis.geometry.solids.truth import Hull

_PER_POLYNOMIAL = 3
_FEWEST = 40
_STRIDES = np.sqrt([2.0, 3, 5, 7, 11, 13]) % 1
_BULKY = 0.3  # the share of its bounding box that a piece fills


def interior(hull: Hull, count: int, volume: float) -> tuple[Array, Array]:
    """Start on the boundary, then move along three axes in turn, each time to a Chebyshev-like place on the chord.

    In a box or a ball that leads to the equilibrium measure, and no part is missed for being thin.
    """
    triangles, total = hull.triangles, max(_PER_POLYNOMIAL * math.comb(count + 2, 3), _FEWEST)
    draws = (0.5 + np.outer(_STRIDES, np.arange(1, total + 1))) % 1
    areas, marks = np.abs(triangles.areas), hull.facets.marks[triangles.owners]
    boosts = np.bincount(marks, areas)[marks] ** -0.3  # the rim of a thin piece needs more than its share
    shares = (areas * boosts).cumsum()
    chosen = np.searchsorted(shares, shares[-1] * (np.arange(total) + 0.5) / total)
    a, b, c = triangles.corners[chosen].swapaxes(0, 1)
    points = a + np.sqrt(draws[3])[:, None] * (b - a + draws[4][:, None] * (c - b))
    low, high = hull.facets.bounds
    axes = np.eye(3)
    if volume < _BULKY * (high - low).prod():
        offsets = triangles.corners.reshape(-1, 3) - areas @ triangles.centres / areas.sum()
        axes = np.linalg.eigh(offsets.T * areas.repeat(3) @ offsets)[1]
        axes *= np.linalg.det(axes)
    slopes = triangles.normals[chosen] @ axes
    sizes = np.abs(slopes).cumsum(axis=1)
    firsts = (draws[5, :, None] * sizes[:, 2:] > sizes[:, :2]).sum(axis=1)
    points -= hull.facets.slack * (np.sign(slopes[np.arange(total), firsts]) * axes[:, firsts]).T
    weights, angles = sizes[:, 2] / boosts[chosen], np.pi * (0.002 + 0.996 * draws[:3])
    for step in range(5):
        axis, own = step % 3, np.flatnonzero((firsts <= step) & (step < firsts + 3) & (weights > 0))
        i, _, distances = triangles.crossings(points[own], np.roll(axes, 2 - axis, axis=1))
        ahead, behind = np.full((2, len(own)), np.inf)
        np.minimum.at(ahead, i, np.where(distances > 0, distances, np.inf))
        np.minimum.at(behind, i, np.where(distances < 0, -distances, np.inf))
        is_lost = np.isinf(ahead + behind)
        ahead[is_lost] = behind[is_lost] = weights[own[is_lost]] = 0
        lengths = ahead + behind
        points[own] += np.outer(lengths * np.sin(angles[axis, own] / 2) ** 2 - behind, axes[:, axis])
        weights[own] *= np.where(firsts[own] == step, lengths, 1) * np.maximum(np.sin(angles[axis, own]), 1 / count)
    if hull.is_curved.any():
        doubtful, verdicts = near_curved(hull, points, 0.0)
        if len(outside := doubtful[~verdicts]) < 0.9 * total:  # else the piece is a crumb that only the polygons have
            weights[outside] = 0
    return points[weights > 0].T, weights[weights > 0] * (volume / weights.sum())
