"""A connected piece of space with any boundary."""

from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.geometry.faces import Seam
from radialis.geometry.solids import creases, inside, interior, moments
from radialis.geometry.solids.cutting import capped, halves, shells
from radialis.geometry.solids.faceted import sheets_of
from radialis.geometry.solids.facets import CUT, Facets
from radialis.geometry.solids.tools import dot
from radialis.geometry.solids.triangles import tiled
from radialis.geometry.solids.truth import Hull


class Solid:
    """`low` and `high` bound its polygons, from which the true boundary strays by up to `sag`."""

    def __init__(self, hull: Hull) -> None:
        self.hull = hull
        self.low, self.high = (tuple(own.tolist()) for own in hull.facets.bounds)
        self._moments = np.zeros((0, 0, 0))
        self._interiors: dict[int, tuple[Array, Array]] = {}

    @cached_property
    def faces(self) -> list[Any]:
        return sheets_of(self.hull)

    @cached_property
    def labels(self) -> tuple[Any, ...]:
        return tuple(face.label for face in self.faces)

    def span(self, index: int) -> tuple[float, float]:
        return self.faces[index].span

    @cached_property
    def sag(self) -> float:
        return float(self.hull.gaps.max())

    @property
    def volume(self) -> float:
        return float(self.moments(0)[0, 0, 0])

    @cached_property
    def rough_volume(self) -> float:
        """That within its polygons."""
        return float(_volumes(self.hull).sum())

    def moments(self, degree: int) -> Array:
        """The integrals of T_i(X) T_j(Y) T_k(Z) for i + j + k <= degree, where X, Y, Z run from -1 to 1 in its box."""
        if degree >= len(self._moments):
            self._moments = moments.moments(self.hull, *self.hull.facets.bounds, degree)
        return self._moments[: degree + 1, : degree + 1, : degree + 1]

    def interior(self, count: int) -> tuple[Array, Array]:
        """Points that pin down a polynomial of total degree below `count`. Their weights add up to `rough_volume`."""
        if count not in self._interiors:
            self._interiors[count] = interior.interior(self.hull, count, self.rough_volume)
        return self._interiors[count]

    def contains(self, points: Array, slack: float) -> Array:
        return inside.holds(self.hull, points.T, slack)

    @cached_property
    def _angles(self) -> Array:
        return creases.dihedral_angles(self.hull)

    @cached_property
    def creases(self) -> creases.Creases:
        return creases.creases(self.hull, self._angles)

    def landmarks(self, axis: int) -> list[float]:
        return creases.landmarks(self.hull, self._angles, axis).tolist()

    def cut(self, axis: int, position: float, seam: Seam) -> tuple[list[Any], list[Any]]:
        below, above = (
            pieces_of(capped(half, axis, position, sense, seam)) if len(half.ends) else []
            for half, sense in zip(halves(self.hull.facets, axis, position), (1, -1), strict=True)
        )
        return below, above


def pieces_of(facets: Facets) -> list[Any]:
    """The connected pieces within a closed boundary. A cavity stays with the piece round it."""
    hull = Hull(*tiled(facets))
    kinds, triangles = shells(hull.facets), hull.triangles
    volumes, areas = (
        np.bincount(kinds[triangles.owners], own, len(kinds)) for own in (_volumes(hull), triangles.areas)
    )
    is_real = np.abs(volumes) > 1e-2 * facets.slack * areas
    outers = np.flatnonzero(is_real & (volumes > 0))
    hosts = np.where(is_real & (volumes > 0), np.arange(len(kinds)), -1)
    if len(cavities := np.flatnonzero(is_real & (volumes < 0))):
        order = np.argsort(triangles.areas)
        largest = np.zeros(len(kinds), int)
        largest[kinds[triangles.owners[order]]] = order
        probes = (triangles.centres - 10 * facets.slack * triangles.normals)[largest[cavities]]
        for outer in outers[np.argsort(-volumes[outers])]:
            hosts[cavities[triangles[kinds[triangles.owners] == outer].enclose(probes)]] = outer
    parts = zip(np.unique(hosts[kinds]), hull.parted(hosts[kinds]), strict=True)
    return [_simplest(part) for host, part in parts if host >= 0]


def _volumes(hull: Hull) -> Array:
    """Of the cone from one point to each triangle."""
    triangles = hull.triangles
    return triangles.areas * dot(triangles.corners[:, 0] - hull.facets.points[0], triangles.normals) / 3


def _simplest(hull: Hull) -> Box | Solid:
    facets, solid = hull.facets, Solid(hull)
    axes = np.abs(facets.normals).argmax(axis=1)
    is_high = facets.normals[np.arange(len(axes)), axes] > 0
    levels = np.array(facets.bounds)[is_high.astype(int), axes]
    if (facets.points[facets.ends[:, 0], axes[facets.owners]] != levels[facets.owners]).any():
        return solid
    if (facets.forms >= 0).any() or (facets.trims[facets.forms[facets.owners] != CUT] >= 0).any():
        return solid
    sides = sorted(set(zip((2 * axes + is_high).tolist(), facets.marks.tolist(), strict=True)))
    return Box(solid.low, solid.high, tuple(facets.labels[mark] for _, mark in sides)) if len(sides) == 6 else solid
