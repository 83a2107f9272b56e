"""Tetrahedra that fill a solid's patches, for programs that can show only meshes. No solve uses them."""

from itertools import permutations
from typing import Any

import numpy as np
from scipy.spatial import Delaunay, KDTree

from radialis.approximation.patchwork import Patchwork
from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.geometry.solids.triangles import Triangles
from radialis.output.meshes import Mesh, joined, oriented, signed_sizes

_PER_PATCH = 5  # steps along a patch, however small it is
_MISS = 1e-3  # the share of a patch's volume by which its tetrahedra may differ from its polygons
_TRIES = 4
_MOST_POINTS = 30_000  # in a patch: with so many, there is no further try


def solid_mesh(patchwork: Patchwork, steps: float) -> Mesh:
    """With about `steps` along each side of a cube of the domain's volume."""
    pieces: list[Any] = [leaf.piece for leaf in patchwork.leaves]
    pitch, meshes = sum(piece.volume for piece in pieces) ** (1 / 3) / steps, []
    for owner, (piece, widths) in enumerate(zip(pieces, patchwork.widths.T, strict=True)):
        if isinstance(piece, Box):
            points, cells = _in_box(piece, np.maximum(np.ceil(widths / pitch).astype(int), _PER_PATCH))
        else:
            points, cells = _in_polygons(piece.hull.triangles, min(pitch, widths.max() / _PER_PATCH))
        meshes.append(Mesh(points.T, np.full(len(points), owner), cells))
    return oriented(joined(meshes), patchwork.domain.frame.rounding)


def _lattice(low: Any, high: Any, counts: Array) -> Array:
    return low + np.indices(tuple(counts + 1)).reshape(3, -1).T / counts * np.subtract(high, low)


def _in_box(box: Box, counts: Array) -> tuple[Array, Array]:
    """Six to a brick, one for each way along its edges from the lowest corner to the highest."""
    index = np.arange((counts + 1).prod()).reshape(counts + 1)
    strides = index[1, 0, 0], index[0, 1, 0], index[0, 0, 1]
    ways = np.cumsum([(0, *order) for order in permutations(strides)], axis=1)
    return _lattice(box.low, box.high, counts), (index[:-1, :-1, :-1].reshape(-1, 1, 1) + ways).reshape(-1, 4)


def _in_polygons(triangles: Triangles, pitch: float) -> tuple[Array, Array]:
    """Delaunay's tetrahedra keep to a boundary once its points are close enough; their volume tells when."""
    origin = triangles.corners[0, 0]
    volume = np.linalg.det(triangles.corners - origin).sum() / 6
    for _ in range(_TRIES):
        points = _points(triangles, pitch)
        cells = Delaunay(points - origin).simplices
        sizes = np.abs(signed_sizes(Mesh(points.T, np.zeros(0), cells)))
        is_kept = sizes > 1e-9 * sizes.max()
        is_kept[is_kept] = triangles.enclose(points[cells[is_kept]].mean(axis=1))
        if abs(sizes[is_kept].sum() - volume) <= _MISS * volume or len(points) > _MOST_POINTS:
            break
        pitch /= 1.6
    return points, cells[is_kept]


def _points(triangles: Triangles, pitch: float) -> Array:
    """Along the creases; then where a lattice's lines meet the faces; then the lattice. Each keeps off the earlier."""
    corners = triangles.corners
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    counts = np.maximum(np.ceil((high - low) / pitch).astype(int), 3)
    steps = (high - low) / counts
    lattice = _lattice(low + steps / 2, high - steps / 2, counts - 1)
    groups = []
    for axis in range(3):
        starts = lattice[lattice[:, axis] == lattice[0, axis]]
        i, j, distances = triangles.crossings(starts, np.roll(np.eye(3), 2 - axis, axis=1))
        hits = starts[i] + np.outer(distances, np.eye(3)[axis])
        groups.append(hits[np.abs(triangles.normals[j, axis]) > 0.5])
    points = _on_creases(triangles, pitch)
    for group in [*groups, lattice[triangles.enclose(lattice)]]:
        points = np.vstack([points, group[KDTree(points / steps).query(group / steps)[0] > 0.4]])
    return points


def _on_creases(triangles: Triangles, pitch: float) -> Array:
    """The vertices, and points along each edge that does not lie within one flat polygon."""
    vertices, numbers = np.unique(triangles.corners.reshape(-1, 3), axis=0, return_inverse=True)
    numbers = numbers.reshape(-1, 3)
    ends = np.sort(np.stack([numbers, np.roll(numbers, 1, axis=1)], axis=2).reshape(-1, 2), axis=1)
    edges, which = np.unique(ends, axis=0, return_inverse=True)
    sums = np.zeros((len(edges), 3))
    np.add.at(sums, which.ravel(), triangles.normals.repeat(3, axis=0))
    starts, stops = vertices[edges[np.linalg.norm(sums, axis=1) < 2 - 1e-9].T]
    counts = np.ceil(np.linalg.norm(stops - starts, axis=1) / pitch - 1e-6).astype(int).clip(1)
    owners = np.repeat(np.arange(len(counts)), counts - 1)
    shares = (np.arange(len(owners)) - np.searchsorted(owners, owners) + 1) / counts[owners]
    return np.vstack([vertices, starts[owners] + shares[:, None] * (stops - starts)[owners]])
