"""The true boundary as a signed sum of smooth cells, each the image of a part of the polygons.

A curved face is its triangles projected onto its surface. Each trimmed edge adds the sliver between its chord and the
true edge, projected onto the face's own surface. Neither depends on how the polygons have been cut, so the pieces of a
body add up to it.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.quadrature import gauss
from radialis.geometry.solids.facets import CUT, Facets
from radialis.geometry.solids.rules import Nodes, counts_along, on_triangles
from radialis.geometry.solids.snapping import on_edges, projected
from radialis.geometry.solids.tools import cross, dot, grouped, least, near_segments, norm, run_starts, unit
from radialis.geometry.solids.triangles import Triangles

_STEP = 1e-5  # of a cell, for the slope of the normal
_ALONG = 5  # nodes along an edge, at least
_PROBES = np.array([[2, 2, 2], [3, 3, 0], [0, 3, 3], [3, 0, 3], [6, 0, 0], [0, 6, 0], [0, 0, 6]]) / 6


class Layer(NamedTuple):
    """Nodes of the true boundary, and the points of the polygons that they come from."""

    base: Nodes
    true: Nodes
    normals: Array

    @property
    def areas(self) -> Array:
        return self.true.weights * dot(cross(self.true.first, self.true.second), self.normals)


def _powers(fractions: Array) -> tuple[Array, Array]:
    """Shape (fraction, power): the monomials of an edge, and their slopes."""
    powers = np.arange(_ALONG)
    return fractions[:, None] ** powers, powers * fractions[:, None] ** np.maximum(powers - 1, 0)


class Hull:
    """Polygons with their triangles."""

    def __init__(self, facets: Facets, triangles: Triangles, whole: tuple["Hull", Array, Array] | None = None) -> None:
        """`whole` has a hull that this is part of, and the numbers there of its edges and triangles."""
        self.facets, self.triangles, self._whole = facets, triangles, whole
        self.is_curved = facets.forms[triangles.owners] >= 0

    def parted(self, kinds: Array, shares_work: bool = False) -> Iterator["Hull"]:
        """The polygons of each kind in turn."""
        facets, triangles = self.facets, self.triangles
        kinds = np.unique(kinds, return_inverse=True)[1]
        if not kinds.any():
            yield self
            return
        count, places, numbers = kinds.max() + 1, np.empty(len(kinds), int), np.empty(len(facets.points), int)
        members = (grouped(own, count) for own in (kinds, kinds[facets.owners], kinds[triangles.owners]))
        for polygons, edges, chosen in zip(*members, strict=True):
            places[polygons] = np.arange(len(polygons))
            ends = facets.ends.take(edges, axis=0)
            used = np.sort(ends, axis=None)
            used = used[run_starts(used)]
            numbers[used] = np.arange(len(used))
            points, aims = facets.points.take(used, axis=0), facets.aims.take(used, axis=0)
            part = facets.with_edges(edges, ends=numbers[ends], points=points, aims=aims)
            tiles = triangles[chosen]
            tiles.owners = places[tiles.owners]
            yield Hull(
                part.regrouped(polygons, places[part.owners]), tiles, (self, edges, chosen) if shares_work else None
            )

    def project(self, owners: Array, points: Array) -> tuple[Array, Array]:
        """Onto the surfaces of these polygons, with the outward normals."""
        facets = self.facets
        anchors, normals = (own.take(owners, axis=0) for own in (self._anchors, facets.normals))
        return projected(facets.surfaces, facets.forms[owners], points, anchors, normals)

    @cached_property
    def _anchors(self) -> Array:
        corners = np.zeros(len(self.facets), int)
        corners[self.facets.owners] = self.facets.ends[:, 0]
        return self.facets.points.take(corners, axis=0)

    def _probed(self, shares: Array) -> tuple[Array, Array, Array]:
        """Points of the curved triangles with their feet and normals, each of shape (probe, triangle, 3)."""
        own = self.triangles[self.is_curved]
        probes = (shares @ own.corners.swapaxes(0, 1).reshape(3, -1)).reshape(len(shares), -1, 3)
        feet, normals = self.project(np.tile(own.owners, len(shares)), probes.reshape(-1, 3))
        return probes, feet.reshape(probes.shape), normals.reshape(probes.shape)

    @cached_property
    def _sags(self) -> Array:
        """For each triangle, its distance from its surface."""
        if self._whole:
            return self._whole[0]._sags[self._whole[2]]
        gaps = np.zeros(len(self.is_curved))
        if self.is_curved.any():
            probes, feet, _ = self._probed(_PROBES)
            gaps[self.is_curved] = norm(feet - probes).max(axis=0)
        return gaps

    @cached_property
    def _counts(self) -> Array:
        """For each triangle, the nodes each way that follow its surface to about 1e-9."""
        if self._whole:
            return self._whole[0]._counts[self._whole[2]]
        counts = np.zeros(len(self.is_curved), int)
        if self.is_curved.any():
            middles, corners = np.split(self._probed(_PROBES[1:])[2], 2)
            turns = np.maximum(2 * norm(middles - middles[[1, 2, 0]]).max(axis=0), 1e-6)
            # Each node gains the square of how unevenly the normal turns, as it does along a cone.
            unevenness = norm(middles - unit(corners + corners[[1, 2, 0]])).max(axis=0) / turns
            needed = np.log(3e-10 / turns**2) / (2 * np.log(np.clip(unevenness, turns / 3, None).clip(max=0.5)))
            counts[self.is_curved] = np.ceil(needed).clip(3, 8)
        return counts

    @cached_property
    def widths(self) -> Array:
        """Of the sliver on each curved edge."""
        return 1.3 * norm(_powers(gauss(_ALONG)[0])[0] @ self.shifts).max(axis=1, initial=0)

    @cached_property
    def gaps(self) -> Array:
        """For each polygon, how far its part of the true boundary may be from it."""
        gaps = np.zeros(len(self.facets))
        np.maximum.at(gaps, self.triangles.owners, 1.15 * self._sags)
        np.maximum.at(gaps, self.facets.owners[self.facets.curved_edges], self.widths)
        return gaps

    @cached_property
    def shifts(self) -> Array:
        """Shape (curved edge, power, 3): from the chord to the true edge, as a polynomial in the fraction along it.

        On a cut they lead to the wall's surface. They interpolate at Gauss nodes, so integrals gain twice the digits.
        """
        facets, nodes = self.facets, gauss(_ALONG)[0]
        if self._whole:
            whole, edges, _ = self._whole
            return whole.shifts[whole.facets.curved_edges.searchsorted(edges[facets.curved_edges])]
        edges, fractions = facets.curved_edges.repeat(_ALONG), np.tile(nodes, len(facets.curved_edges))
        chords = facets.points[facets.ends[edges, 0]] + fractions[:, None] * facets.runs[edges]
        places, is_cut = np.empty_like(chords), facets.forms[facets.owners[edges]] == CUT
        places[~is_cut] = on_edges(facets, edges[~is_cut], fractions[~is_cut])[0]
        own = chords[is_cut]
        places[is_cut] = projected(facets.surfaces, facets.trims[edges[is_cut]], own, own, own)[0]
        return np.linalg.inv(_powers(nodes)[0]) @ (places - chords).reshape(-1, _ALONG, 3)

    def lifted(self, nodes: Nodes, owners: Array) -> tuple[Nodes, Array]:
        """Nodes near these polygons, projected onto their surfaces together with their tangents; and the normals."""
        _, points, first, second, _ = nodes
        probes = np.vstack([points, points + _STEP * first, points + _STEP * second])
        feet, normals = (own.reshape(3, -1, 3) for own in self.project(np.tile(owners, 3), probes))
        heights = dot(points - feet[0], normals[0])[:, None]
        first, second = (
            tangents - dot(tangents, normals[0])[:, None] * normals[0] - heights * (tilted - normals[0]) / _STEP
            for tangents, tilted in zip((first, second), normals[1:], strict=True)
        )
        return nodes._replace(points=feet[0], first=first, second=second), normals[0]

    def domes(self, degree: int, widths: Array, accuracy: float) -> Layer:
        """The images of the curved triangles."""
        own = self.triangles[self.is_curved]
        base = on_triangles(own.corners, degree, widths, accuracy, self._counts[self.is_curved], extra=1)
        return Layer(base, *self.lifted(base, own.owners[base.cells]))

    def slivers(self, degree: int, widths: Array, accuracy: float, on_flats: bool = True) -> Layer:
        """Their area is positive where the true face reaches past its polygon."""
        facets, edges = self.facets, self.facets.curved_edges
        is_kept = (self.widths > 1e-3 * facets.slack) & (on_flats | (facets.forms[facets.owners[edges]] >= 0))
        edges = edges[is_kept]
        count = max(_ALONG, 2 + int(counts_along(facets.runs[edges], degree, widths, accuracy).max(initial=0)))
        (u, u_weights), (v, v_weights) = gauss(count), gauss(2)
        shifts, slopes = (own @ self.shifts[is_kept] for own in _powers(u))
        runs, cells = facets.runs[edges, None], edges.repeat(2 * count)
        chords = facets.points[facets.ends[edges, 0], None] + u[:, None] * runs

        def spread(constant: Array, linear: Array) -> Array:
            return (constant[:, :, None] + v[:, None] * linear[:, :, None]).reshape(-1, 3)

        weights, zero = np.tile(np.outer(u_weights, v_weights).ravel(), len(edges)), 0 * shifts
        base = Nodes(cells, spread(chords, zero), spread(zero, zero), spread(runs, zero), weights)
        ruled = Nodes(cells, spread(chords, shifts), spread(shifts, zero), spread(runs, slopes), weights)
        true, normals = self.lifted(ruled, facets.owners[cells])
        if (is_cut := facets.forms[facets.owners[cells]] == CUT).any():  # these leave the plane, to close the piece
            own = cross(ruled.first, ruled.second)
            normals[is_cut] = (own / np.copysign(norm(own) + 1e-300, dot(own, normals))[:, None])[is_cut]
            for projection, plain in zip(true[1:4], ruled[1:4], strict=True):
                projection[is_cut] = plain[is_cut]
        return Layer(base, true, normals)

    def past_edges(
        self, points: Array, slack: float, is_exact: bool = False, only_tangent: bool = False
    ) -> tuple[Array, Array, Array, Array]:
        """For each point near a curved edge of a wall: that edge, how far outside it the point is, and its foot.

        Edges are interpolated, to about 1e-6 of their slivers, unless `is_exact`. Tangent ones are found for each face.
        """
        facets, edges = self.facets, self.facets.curved_edges
        forms = facets.forms[facets.owners[edges]]
        rows = np.flatnonzero((forms != CUT) & (facets.is_tangent[edges] | (not only_tangent)))
        reach = 1.2 * np.where(forms >= 0, self.gaps[facets.owners[edges]], 0) + self.widths + slack
        i, j, fractions, distances = near_segments(points, facets.points[facets.ends[edges[rows]]], reach[rows])
        nearest = least(i * (len(facets.surfaces) + 1) + forms[rows[j]] if only_tangent else i, distances)
        i, rows, fractions = i[nearest], rows[j[nearest]], fractions[nearest]
        if not len(i):
            return i, i, fractions, points[i]
        edges, terms = edges[rows], self.shifts[rows]
        terms[:, 0] += facets.points[facets.ends[edges, 0]]
        terms[:, 1] += facets.runs[edges]
        for step in range(4):
            feet, headings = ((own[:, :, None] * terms).sum(axis=1) for own in _powers(fractions))
            if step < 3:
                fractions = np.clip(
                    fractions + dot(points[i] - feet, headings) / (dot(headings, headings) + 1e-300), -0.3, 1.3
                )
        if is_exact:
            feet = on_edges(facets, edges, fractions)[0]
        outward = unit(cross(headings, facets.normals[facets.owners[edges]]))
        if (facets.forms[facets.owners[edges]] >= 0).any():
            outward = unit(cross(headings, self.project(facets.owners[edges], feet)[1]))
        outward *= np.sign(-dot(outward, facets.inward[edges]))[:, None]
        return i, edges, dot(points[i] - feet, outward), feet
