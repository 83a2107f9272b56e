"""Chunks of any form. No map leads to them from a cube, so their rules are fitted to their moments."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.linalg import cho_solve

from radialis.approximation.chunks import Brick, Chunk
from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.geometry.faces import Seam
from radialis.geometry.quadrature import Sample, chebyshev
from radialis.geometry.sheets import Side
from radialis.geometry.solids.faceted import Faceted
from radialis.geometry.solids.moments import chebyshev_sums
from radialis.geometry.solids.nearest import nearest_in, nearest_on
from radialis.geometry.solids.rules import thinned
from radialis.network.lattice import lattice_indices

_DAMPING = 1e-9  # keeps the moments' errors out of the weights, where a piece fills little of its box
_RULES: WeakKeyDictionary[Any, dict[int, Sample]] = WeakKeyDictionary()  # a piece outlives many solves


class Lump(Chunk):
    """A Solid or a Faceted sheet. The rule on a rung is exact to twice that degree."""

    top_rung, cost_of_cut = 7, 15_000

    def __init__(self, holder: Any) -> None:
        self._holder, self._is_face = holder, isinstance(holder, Faceted)
        self.low, self.high = np.array(holder.low), np.array(holder.high)
        self.noise = 3e-10 if holder.sag or self._is_face else 1e-13

    def rung_for(self, degree: int) -> int:
        return min(max(degree // 2 - 1, 2), 4)

    def rule(self, rung: int) -> Sample:
        rules = _RULES.setdefault(self._holder, {})
        if rung not in rules:
            rules[rung] = (self._on_face if self._is_face else self._inside)(2 * rung)
        return rules[rung]

    def _inside(self, degree: int) -> Sample:
        points, weights = self._holder.interior(degree + 1)
        moments = self._holder.moments(degree)[*self._indices(degree)]
        return Sample(points, _corrected(weights, self._basis(points, degree), moments), None)

    def _on_face(self, degree: int) -> Sample:
        face, widths = self._holder, self._widths
        exact = face.exact_rule(degree, widths)
        if not face.sag:  # its points are all on it
            return exact
        points, weights, normals = thinned(face.rule(2 * degree + 2, widths), 5 * (degree + 1) ** 2)
        moments = chebyshev_sums(self._in_box(exact.points).T, exact.density, degree)[*self._indices(degree)]
        return Sample(points, _corrected(weights, self._basis(points, degree), moments), normals)

    @property
    def _widths(self) -> Array:
        return np.where(self.high > self.low, self.high - self.low + self._is_face * self._holder.sag, 1.0)

    def _indices(self, degree: int) -> Array:
        indices = lattice_indices(3, degree, False)[0]
        return indices[:, ~indices[self.high == self.low].any(axis=0)]

    def _in_box(self, points: Array) -> Array:
        return ((2 * points.T - self.low - self.high) / self._widths).T

    def _basis(self, points: Array, degree: int) -> Array:
        """Products of Chebyshev polynomials on the bounding box, shape (polynomial, point)."""
        table = chebyshev(self._in_box(points), degree)
        i, j, k = self._indices(degree)
        return table[i, 0] * table[j, 1] * table[k, 2]

    def probes(self, degree: int) -> Sample:
        holder, degree = self._holder, min(degree, 16)
        if self._is_face:
            return thinned(holder.rule(2 * degree, self._widths), 4 * degree**2)
        walls = [face for face in holder.faces if not isinstance(face.label, Seam)]
        rims = [thinned(face.rule(degree, self._widths), degree**2).points for face in walls]
        points = np.hstack([holder.interior(degree + 1)[0], *rims])
        return Sample(points, np.ones(points.shape[1]), None)

    def nearest(self, points: Array) -> Sample:
        found, normals = nearest_on(self._holder, points) if self._is_face else (nearest_in(self._holder, points), None)
        return Sample(found, np.ones(points.shape[1]), normals)

    def roughness(self, values: Array, rung: int) -> Array:
        return (self.high - self.low) ** 3

    def cut(self, axis: int, position: float) -> list[Chunk]:
        seam = () if self._is_face else (Seam(),)
        return [chunk_of(part) for side in self._holder.cut(axis, position, *seam) for part in side]


def chunk_of(holder: Any) -> Chunk:
    if not isinstance(holder, Box | Side):
        return Lump(holder)
    normal = holder.sense * np.eye(3)[holder.axis] if isinstance(holder, Side) else None
    return Brick(np.array(holder.low, dtype=float), np.array(holder.high, dtype=float), normal)


def _corrected(weights: Array, basis: Array, moments: Array) -> Array:
    """The weights nearest to rough ones that give the moments."""
    roots = np.sqrt(weights / weights.sum())
    triangle = np.linalg.qr(np.vstack([(basis * roots).T, _DAMPING * np.eye(len(basis))]), mode="r")
    for _ in range(2):  # the second pass takes out the rounding of the first
        weights = weights + roots**2 * (cho_solve((triangle, False), moments - basis @ weights) @ basis)
    return weights
