"""Triangles that tile polygons, and the points and lines that meet them."""

from dataclasses import dataclass, field
from functools import cached_property

import manifold3d
import numpy as np

from radialis.arrays import Array
from radialis.geometry.solids.facets import Facets
from radialis.geometry.solids.swept import axes_about
from radialis.geometry.solids.tools import (
    blocks,
    cross,
    dot,
    feet_on_segments,
    linked,
    norm,
    pairs_where,
    picked,
    spans,
    unit,
)

_UPWARD = axes_about(np.array([0.01234567, 0.02718281, 1]))  # rays this way graze no edge of a design


@dataclass(eq=False)
class Triangles:
    corners: Array  # (triangle, corner, 3)
    normals: Array
    owners: Array  # their polygons
    _views: dict[bytes, tuple[Array, ...]] = field(default_factory=dict, init=False)

    def __getitem__(self, chosen: Array) -> "Triangles":
        return Triangles(*(picked(own, chosen) for own in (self.corners, self.normals, self.owners)))

    @cached_property
    def areas(self) -> Array:
        a, b, c = self.corners.swapaxes(0, 1)
        return dot(cross(b - a, c - a), self.normals) / 2

    @cached_property
    def centres(self) -> Array:
        a, b, c = self.corners.swapaxes(0, 1)
        return (a + b + c) / 3

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        return spans(self.corners)

    def _shadows(self, axes: Array) -> tuple[Array, ...]:
        """Seen along the last of `axes`: the slopes, and for those that have any their numbers, sides and bounds."""
        if (key := axes.tobytes()) not in self._views:
            slopes = self.normals @ axes[:, 2]
            facing = np.flatnonzero(np.abs(slopes) > 1e-12)
            offsets = (self.corners.take(facing, axis=0) - self.corners[0, 0]).reshape(-1, 3)
            x, y = corners = (offsets @ axes[:, :2]).reshape(-1, 3, 2).T.copy()
            next_x, next_y = corners[:, [1, 2, 0]]
            sides = np.sign(slopes[facing]) * np.stack([y - next_y, next_x - x, x * next_y - y * next_x], axis=1)
            self._views[key] = slopes, facing, sides, corners.min(axis=1).T, corners.max(axis=1).T
        return self._views[key]

    def crossings(self, points: Array, axes: Array) -> tuple[Array, Array, Array]:
        """Where the lines through points along the last column of `axes` meet them: point, triangle and distance."""
        (slopes, facing, sides, low, high), places = self._shadows(axes), (points - self.corners[0, 0]) @ axes[:, :2]
        rows, found = np.column_stack([places, np.ones(len(places))]), [np.empty((2, 0), int)]
        for own, others in blocks(places, places, low, high):
            is_within = rows.take(own, axis=0) @ sides.take(others, axis=2) > 0
            found.append(pairs_where(is_within, own, facing[others]))
        i, j = np.hstack(found)
        offsets = self.corners[:, 0].take(j, axis=0) - points.take(i, axis=0)
        return i, j, dot(offsets, self.normals.take(j, axis=0)) / slopes[j]

    def enclose(self, points: Array) -> Array:
        i, j, distances = self.crossings(points, _UPWARD)
        return np.bincount(i, np.sign(self.normals[j] @ _UPWARD[:, 2]) * (distances > 0), len(points)).round() != 0

    @cached_property
    def _walls(self) -> Array:
        """Shape (plane, 4, triangle): for points from the first corner, the depth behind each side and each face."""
        inward = unit(cross(self.normals[:, None], np.roll(self.corners, -1, axis=1) - self.corners))
        walls = np.concatenate([inward, self.normals[:, None], -self.normals[:, None]], axis=1)
        offsets = -dot(walls, self.corners.take([0, 1, 2, 0, 0], axis=1) - self.corners[0, 0])
        return np.concatenate([walls, offsets[:, :, None]], axis=2).transpose(1, 2, 0).copy()

    def near(self, points: Array, reach: Array | float) -> tuple[Array, Array, Array]:
        """Pairs of a point and a triangle within that one's reach, with the triangle's nearest point.

        A triangle with a reach of minus infinity is passed over.
        """
        reach, (low, high) = reach + np.zeros(len(self.owners)), self.bounds
        rows, found = np.column_stack([points - self.corners[0, 0], np.ones(len(points))]), [np.empty((2, 0), int)]
        for own, others in blocks(points, points, low - reach[:, None], high + reach[:, None]):
            is_within = rows.take(own, axis=0) @ self._walls.take(others, axis=2) >= -reach[others]
            found.append(pairs_where(is_within, own, others))
        i, j = np.hstack(found)
        if not len(i):
            return i, j, points[i]
        own, corners, normals = points[i], self.corners[j], self.normals[j]
        feet = feet_on_segments(own[:, None], corners, corners[:, [1, 2, 0]])[1]
        feet = feet[np.arange(len(i)), norm(feet - own[:, None]).argmin(axis=1)]
        is_over = (dot(own[:, None] - corners, self._walls[:3, :3, j].transpose(2, 0, 1)) > 0).all(axis=1)
        feet[is_over] = (own - dot(own - corners[:, 0], normals)[:, None] * normals)[is_over]
        is_near = norm(feet - own) <= reach[j]
        return i[is_near], j[is_near], feet[is_near]


def tiled(facets: Facets) -> tuple[Facets, Triangles]:
    """The same boundary with a polygon for each connected part, and its triangles."""
    points, owners, (tails, heads) = facets.points, facets.owners, facets.ends.T
    apexes = np.empty(len(facets), int)
    apexes[owners] = tails
    apexes = apexes[owners]
    spokes = points.take(tails, axis=0) - points.take(apexes, axis=0)
    areas = dot(cross(spokes, facets.runs), facets.normals.take(owners, axis=0))
    least_areas = 1e-4 * facets.slack * norm(spokes)
    # A fan from one corner serves where none of its triangles is turned over.
    is_hard = np.bincount(owners, (areas < -least_areas) | (tails == apexes), len(facets)) > 1
    in_fan = ~is_hard[owners] & (areas > least_areas) & (heads != apexes)
    corners, parents = np.array([apexes, tails, heads]).compress(in_fan, axis=1).T, owners[in_fan]
    if is_hard.any():
        hard = np.flatnonzero(is_hard[owners])
        more, loop_of_triangle, loop_of_edge = _by_ears(facets.with_edges(hard))
        firsts, numbers = np.unique(loop_of_edge, return_index=True, return_inverse=True)[1:]
        new_owners = owners.copy()
        new_owners[hard] = len(facets) + numbers
        parents = np.append(parents, len(facets) + np.searchsorted(loop_of_edge[firsts], loop_of_triangle))
        kept = np.append(~is_hard, np.ones(len(firsts), bool))
        places = kept.cumsum() - 1
        facets = facets.regrouped(np.append(np.arange(len(facets)), owners[hard[firsts]])[kept], places[new_owners])
        corners, parents = np.vstack([corners, more]), places[parents]
    triangles = Triangles(points.take(corners, axis=0), facets.normals.take(parents, axis=0), parents)
    if is_hard.any():
        sides = triangles.corners[:, 1:] - triangles.corners[:, :1]
        triangles = triangles[np.abs(triangles.areas) > 1e-4 * facets.slack * norm(sides).max(axis=1)]
    return facets, triangles


def _by_ears(facets: Facets) -> tuple[Array, Array, Array]:
    """Triangles, with a number for the connected part that has each of them, and each edge."""
    successors, owners = facets.successors.tolist(), facets.owners.tolist()
    loops: dict[int, list[list[int]]] = {}
    for start in range(len(owners)):
        loop, edge = [], start
        while successors[edge] >= 0:
            loop.append(edge)
            successors[edge], edge = -1, successors[edge]
        if loop:
            loops.setdefault(owners[start], []).append(loop)
    found, slits = [np.empty((0, 3), int)], []
    starts = facets.points[facets.ends[:, 0]]
    for owner, own in loops.items():
        normal = facets.normals[owner]
        axis = int(np.abs(normal).argmax())
        across = [(axis + 1) % 3, (axis + 2) % 3][:: 1 if normal[axis] > 0 else -1]
        # A loop with no area is a slit. It needs no triangles, but stays with its polygon.
        is_slit = [len(loop) == 2 * len(set(facets.keys[loop].tolist())) for loop in own]
        wide = [loop for loop, flag in zip(own, is_slit, strict=True) if not flag]
        slits += [(edge, (wide or own)[0][0]) for loop, flag in zip(own, is_slit, strict=True) if flag for edge in loop]
        if wide:
            outlines = [np.ascontiguousarray((starts[loop] - starts[wide[0][0]])[:, across]) for loop in wide]
            found.append(np.concatenate(wide)[manifold3d.triangulate(outlines, 1e-2 * facets.slack)])
    edges = np.vstack(found)
    links = np.vstack([edges[:, :2], edges[:, 1:], np.array(slits, int).reshape(-1, 2)])
    parts = linked(len(owners), *links.T)
    return facets.ends[edges, 0], parts[edges[:, 0]], parts
