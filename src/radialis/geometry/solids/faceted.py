"""A face in three dimensions that is made of polygons, on one true surface or flat."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.geometry.quadrature import Sample
from radialis.geometry.sheets import Sheet, Side, spread
from radialis.geometry.solids.cutting import halves
from radialis.geometry.solids.facets import CUT, FLAT, Facets, stacked
from radialis.geometry.solids.mending import closed, trimmed
from radialis.geometry.solids.rules import on_triangles
from radialis.geometry.solids.tools import blocks, cross, dot, least, norm
from radialis.geometry.solids.triangles import Triangles, tiled
from radialis.geometry.solids.truth import Hull

_ROUGH = 3e-3  # on a triangle at the end of the box, where polynomials are steepest; a whole face does far better
_FINE = 1e-9


class Faceted(Sheet):
    """`low` and `high` bound its polygons, from which the true face strays by up to `sag`."""

    def __init__(self, hull: Hull, label: Any) -> None:
        facets = hull.facets
        self.hull, self.label, self.precision, self.flaws = hull, label, facets.precision, facets.flaws
        self.low, self.high = (tuple(own.tolist()) for own in facets.bounds)
        self.is_curved, normal = bool(facets.forms[0] >= 0), facets.normals[0]
        self.is_flat = not self.is_curved and bool(np.abs(facets.normals - normal).max() <= 1e-12)
        self.is_flat = self.is_flat and bool(np.ptp(facets.points @ normal) <= facets.slack)
        axis = int(np.abs(normal).argmax())
        self.axis = axis if self.is_flat and self.low[axis] == self.high[axis] else None
        self.sense = float(facets.senses[0])

    @cached_property
    def sag(self) -> float:  # type: ignore[override]
        return float(self.hull.gaps.max())

    @cached_property
    def area(self) -> float:
        if not self.is_curved and not self._has_slivers:
            return float(self.hull.triangles.areas.sum())
        return float(self.exact_rule(0, (1, 1, 1)).density.sum())

    @cached_property
    def _has_slivers(self) -> bool:
        return bool(len(self.hull.facets.curved_edges) and self.hull.facets.forms[0] != CUT)

    def flipped(self) -> Sheet:
        own = self.hull.triangles
        turned = Triangles(own.corners[:, [0, 2, 1]], -own.normals, own.owners)
        return Faceted(Hull(self.hull.facets.flipped(), turned), self.label)

    def locate(self, reference: Array) -> Sample:
        (points, normals), shape = self._at(reference[0].ravel()), reference.shape[1:]
        return Sample(points.T.reshape(3, *shape), np.full(shape, self.area), normals.T.reshape(3, *shape))

    @property
    def rough_area(self) -> float:
        """That of its polygons."""
        return float(np.abs(self.hull.triangles.areas).sum())

    def scattered(self, count: int) -> Sample:
        """Points that are spread evenly, with weights that add up to `rough_area`."""
        points, normals = self._at((np.arange(count) + 0.5) / count)
        return Sample(points.T, np.full(count, self.rough_area / count), normals.T)

    def _at(self, fractions: Array) -> tuple[Array, Array]:
        triangles = self.hull.triangles
        areas = np.abs(triangles.areas)
        shares = areas.cumsum()
        chosen = np.minimum(np.searchsorted(shares, fractions * shares[-1]), len(areas) - 1)
        u = np.clip(1 - (shares[chosen] - fractions * shares[-1]) / areas[chosen], 1e-4, 1 - 1e-4)
        a, b, c = triangles.corners[chosen].swapaxes(0, 1)
        points = a + np.sqrt(u)[:, None] * (b - a + spread(fractions, 2)[1, :, None] * (c - b))
        return self._kept_on(*self.hull.project(triangles.owners[chosen], points), triangles.owners[chosen])

    def rule(self, degree: int, widths: Sequence[float]) -> Sample:
        """The nodes nearest to the slivers take on their area. A cut's polygon stays as it is."""
        hull, triangles = self.hull, self.hull.triangles
        nodes = on_triangles(triangles.corners, degree, np.array(widths), _ROUGH, 1 + self.is_curved)
        owners, normals = triangles.owners[nodes.cells], triangles.normals[nodes.cells]
        weights = 2 * nodes.weights * np.abs(triangles.areas)[nodes.cells]
        if self.is_curved:
            nodes, normals = hull.lifted(nodes, owners)
            weights = nodes.weights * norm(cross(nodes.first, nodes.second))
        points = nodes.points
        if self._has_slivers and len((slivers := hull.slivers(0, np.ones(3), 1.0)).normals):
            areas, places = slivers.areas.reshape(-1, 10).sum(axis=1), slivers.true.points[4::10]
            total = weights.sum() + areas.sum()
            weights = np.maximum(weights + _shared_out(areas, places, points, weights), weights / 4)
            weights *= max(total / weights.sum(), 0.25)
            points, normals = self._kept_on(points, normals, owners)
        return Sample(points.T, weights, normals.T)

    def exact_rule(self, degree: int, widths: Sequence[float]) -> Sample:
        """On a cut, the slivers reach out to the true walls, so that a piece's faces close it."""
        hull, triangles, sizes = self.hull, self.hull.triangles, np.array(widths)
        layers = [hull.domes(degree, sizes, _FINE)] if self.is_curved else []
        layers += [hull.slivers(degree, sizes, _FINE * 1e3)] if len(hull.facets.curved_edges) else []
        parts = [(layer.true.points, layer.areas, layer.normals) for layer in layers]
        if not self.is_curved:
            cells, points, _, _, weights = on_triangles(triangles.corners, degree, sizes, _FINE)
            parts.append((points, 2 * weights * triangles.areas[cells], triangles.normals[cells]))
        return Sample(*(np.concatenate(own).T for own in zip(*parts, strict=True)))

    def normals_at(self, points: Array, slack: float) -> Array:
        hull, found = self.hull, np.full(points.shape, np.nan)
        margin = slack + 1.2 * self.sag
        is_near = ((np.subtract(self.low, margin) <= points.T) & (np.add(self.high, margin) >= points.T)).all(axis=1)
        if not len(near := np.flatnonzero(is_near)):
            return found
        i, j, feet = hull.triangles.near(points.T[near], slack + 1.2 * hull.gaps[hull.triangles.owners])
        distances = norm(feet - points.T[near[i]])
        nearest = least(i, distances)
        near = near[i[nearest]]
        own = points.T[near]
        feet, normals = hull.project(hull.triangles.owners[j[nearest]], own)
        is_within = (distances[nearest] <= slack) | self.is_curved
        if self._has_slivers:
            i, _, overshoots, _ = hull.past_edges(own, slack, is_exact=True)
            is_within[i] = overshoots <= slack
        is_on = is_within & (norm(feet - own) <= slack)
        found[:, near[is_on]] = normals[is_on].T
        return found

    def cut(self, axis: int, position: float) -> tuple[list[Sheet], list[Sheet]]:
        below, above = (sheet_of(half.compacted(), self.label) for half in halves(self.hull.facets, axis, position))
        return below, above

    def _kept_on(self, points: Array, normals: Array, owners: Array) -> tuple[Array, Array]:
        """Points that the polygons have but the true face lacks are brought just inside its edge."""
        off = np.arange(len(points) * self._has_slivers)
        for _ in range(3):  # near a corner, a point may be past two edges
            if len(off):
                i, _, overshoots, feet = self.hull.past_edges(points[off], 0.0)
                off, feet = off[i[overshoots > 0]], feet[overshoots > 0]
                points[off], normals[off] = self.hull.project(owners[off], feet + 0.1 * (feet - points[off]))
        return points, normals


def _shared_out(amounts: Array, places: Array, points: Array, weights: Array) -> Array:
    """What each point gets when the amounts go to those near their places, more to the heavier."""
    found, origin = np.zeros(len(points)), points[0]
    reach = 3 * np.sqrt(weights.max())
    places, points = places - origin, points - origin
    for own, others in blocks(places, places, points - reach, points + reach):
        squares = dot(places[own], places[own])[:, None] - 2 * places[own] @ points[others].T
        squares += dot(points[others], points[others]) + 1e-6 * reach**2
        pulls = weights[others] * (squares.min(axis=1, keepdims=True) / squares) ** 3
        found[others] += (amounts[own] / pulls.sum(axis=1)) @ pulls
    return found


def sheet_of(facets: Facets, label: Any) -> list[Sheet]:
    """One sheet, or none if the polygons have no area."""
    if not len(facets) or not len((hull := Hull(*tiled(facets))).is_curved):
        return []
    return [_simplest(Faceted(hull, label))]


def sheets_of(hull: Hull) -> list[Sheet]:
    """One for each label and surface, and on a seam for each sense."""
    facets = hull.facets
    is_seam = np.array([isinstance(label, Seam) for label in facets.labels])[facets.marks]
    kinds = 2 * (facets.marks * (len(facets.surfaces) - CUT) + facets.forms - CUT) + (is_seam & (facets.senses > 0))
    return [
        _simplest(Faceted(own, facets.labels[own.facets.marks[0]]))
        for own in hull.parted(kinds, shares_work=True)
        if len(own.triangles.owners)
    ]


def _simplest(sheet: Faceted) -> Sheet:
    facets = sheet.hull.facets
    if sheet.axis is None or len(facets.ends) != 4 or (facets.trims >= 0).any():
        return sheet
    if ((facets.runs != 0).sum(axis=1) != 1).any() or sheet.sense != facets.normals[0, sheet.axis]:
        return sheet
    side = Side(sheet.low, sheet.high, 2 * sheet.axis + (sheet.sense > 0), sheet.label)
    side.precision, side.flaws = sheet.precision, sheet.flaws
    return side


def facets_of(sheet: Sheet) -> Facets:
    """With its label as the only one."""
    if isinstance(sheet, Faceted):
        return sheet.hull.facets.but(marks=np.zeros(len(sheet.hull.facets), int), labels=[sheet.label])
    assert isinstance(sheet, Side)
    is_high = np.roll([[0, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1]], sheet.axis, axis=1)[:: int(sheet.sense)]
    ends = np.array([[0, 1], [1, 2], [2, 3], [3, 0]])
    form = CUT if isinstance(sheet.label, Seam) and sheet.label.is_cut else FLAT
    points = np.where(is_high, sheet.high, sheet.low).astype(float)
    facets = Facets.from_edges(points, ends, np.zeros(4, int), np.array([form]), np.zeros(1, int), [], [sheet.label])
    facets.precision, facets.flaws = sheet.precision, sheet.flaws
    return facets


def assembled(sheets: Sequence[Sheet]) -> Facets:
    """The closed boundary that these faces make. Equal labels get one number."""
    facets = closed(stacked([facets_of(sheet) for sheet in sheets]))
    numbers = {label: number for number, label in enumerate(dict.fromkeys(facets.labels))}
    marks = np.array([numbers[label] for label in facets.labels])[facets.marks]
    return trimmed(facets.but(marks=marks, labels=list(numbers)))
