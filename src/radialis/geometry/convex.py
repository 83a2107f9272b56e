"""Boxes, balls and their faces beyond three dimensions, as sets to sample and to integrate over."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from radialis.arrays import Array
from radialis.geometry.quadrature import gauss

_STRIDES = np.sqrt([2.0, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31]) % 1


class Convex(ABC):
    """Points have shape (axis, point). `fractions` and `angles` have one row more."""

    centre: Array  # (axis, 1)
    halves: Array
    measure: float  # its volume, or as a face its area

    def fractions(self, count: int, seed: int) -> Array:
        """Evenly spread in the unit box: Kronecker's sequence, shifted at random and folded to act as if periodic."""
        shift = np.random.default_rng(seed).random((len(self.centre) + 1, 1))
        folded = np.abs(2 * ((shift + _STRIDES[: len(shift), None] * np.arange(count)) % 1) - 1)
        return np.clip(folded, 1e-12, 1 - 1e-12)

    @abstractmethod
    def evenly(self, fractions: Array) -> Array:
        """Points with a uniform density."""

    @abstractmethod
    def crowded(self, fractions: Array) -> Array:
        """Points that crowd where even ones leave polynomials too free."""

    @abstractmethod
    def nearest(self, points: Array) -> Array: ...

    @abstractmethod
    def normals(self, points: Array) -> Array | None:
        """Outward, if it is a face."""

    @abstractmethod
    def meets(self, centres: Array, halves: Array) -> Array:
        """Whether it has points in each of some boxes within its own."""

    @abstractmethod
    def rule(self, level: int) -> tuple[Array, Array]:
        """Points and signed weights that give the mean of a polynomial of total degree 2*level + 1."""

    @abstractmethod
    def rule_size(self, level: int) -> int: ...

    @abstractmethod
    def charted(self, angles: Array) -> Array:
        """A smooth map of all space onto it, under which a summit on its rim is a level one."""

    @abstractmethod
    def angles(self, points: Array) -> Array:
        """Undoes `charted`, but for a step off the rim, where every slope is zero."""


class Block(Convex):
    """A box, or with a `normal`, the side of one."""

    def __init__(self, low: Array, high: Array, normal: Array | None = None) -> None:
        self.centre, self.halves, self._normal = (high + low)[:, None] / 2, (high - low)[:, None] / 2, normal
        self._low, self._high, self._axes = low[:, None], high[:, None], np.flatnonzero(high > low)
        self.measure = float((high - low)[self._axes].prod())

    def evenly(self, fractions: Array) -> Array:
        return self.centre + self.halves * (2 * fractions[:-1] - 1)

    def crowded(self, fractions: Array) -> Array:
        return self.centre + self.halves * np.cos(np.pi * (0.002 + 0.996 * fractions[:-1]))

    def nearest(self, points: Array) -> Array:
        return np.clip(points, self._low, self._high)

    def normals(self, points: Array) -> Array | None:
        return None if self._normal is None else self._normal[:, None].repeat(points.shape[1], axis=1)

    def meets(self, centres: Array, halves: Array) -> Array:
        return np.full(centres.shape[1], True)

    def rule(self, level: int) -> tuple[Array, Array]:
        nodes, weights = _smolyak(len(self._axes), level, gauss)
        # Along the axes through the middle a far finer rule is cheap, and sums of waves need it.
        (fine, more), (coarse, less) = gauss(8 * level), gauss(level + 1)
        lines = 0.5 + np.kron(np.eye(len(nodes)), np.append(fine, coarse) - 0.5)
        nodes, weights = np.hstack([nodes, lines]), np.append(weights, np.tile(np.append(more, -less), len(nodes)))
        points = self.centre.repeat(len(weights), axis=1)
        points[self._axes] += self.halves[self._axes] * (2 * nodes - 1)
        return points, weights

    def rule_size(self, level: int) -> int:
        return math.comb(2 * len(self._axes) + level, level)

    def charted(self, angles: Array) -> Array:
        return self.nearest(self.centre + self.halves * np.sin(angles[:-1]))

    def angles(self, points: Array) -> Array:
        offsets = (points - self.centre) / np.where(self.halves > 0, self.halves, 1)
        return np.vstack([np.arcsin(np.clip(offsets, -1 + 1e-6, 1 - 1e-6)), 0 * points[0]])


class Round(Convex):
    """A ball, or if it `is_hollow`, its sphere."""

    def __init__(self, centre: Array, radius: float, is_hollow: bool = False) -> None:
        self.centre, self.halves = centre[:, None], np.full((len(centre), 1), radius)
        self.radius, self._is_hollow, self._dimension = radius, is_hollow, len(centre)
        area = 2 * math.pi ** (len(centre) / 2) / math.gamma(len(centre) / 2) * radius ** (len(centre) - 1)
        self.measure = area if is_hollow else area * radius / len(centre)

    def evenly(self, fractions: Array) -> Array:
        return self._placed(fractions, fractions[-1] ** (1 / self._dimension))

    def crowded(self, fractions: Array) -> Array:
        return self._placed(fractions, np.sin(np.pi / 2 * (0.002 + 0.996 * fractions[-1])))

    def _placed(self, fractions: Array, radii: Array) -> Array:
        from scipy.special import ndtri

        return self.centre + self.radius * _unit(ndtri(fractions[:-1])) * (1.0 if self._is_hollow else radii)

    def nearest(self, points: Array) -> Array:
        offsets = points - self.centre
        is_kept = (np.linalg.norm(offsets, axis=0) <= self.radius) & (not self._is_hollow)
        return np.where(is_kept, points, self.centre + self.radius * _unit(offsets))

    def normals(self, points: Array) -> Array | None:
        return _unit(points - self.centre) if self._is_hollow else None

    def meets(self, centres: Array, halves: Array) -> Array:
        offsets = np.abs(centres - self.centre)
        near, far = (np.linalg.norm(np.maximum(offsets + sign * halves, 0), axis=0) for sign in (-1, 1))
        return (near <= self.radius) & ((far >= self.radius) | (not self._is_hollow))

    def rule(self, level: int) -> tuple[Array, Array]:
        """On the sphere, an even polynomial p equals |z|^(2*level) p(z/|z|), whose normal mean a sparse grid gives."""
        from scipy.special import roots_jacobi

        nodes, weights = _smolyak(self._dimension, level, _hermite)
        weights = weights * (nodes**2).sum(axis=0) ** level
        directions, weights = _unit(nodes[:, weights != 0]), weights[weights != 0]
        if not self._is_hollow:
            squares, shares = roots_jacobi(level + 1, 0, self._dimension / 2 - 1)
            directions = (directions[:, :, None] * np.sqrt((squares + 1) / 2)).reshape(self._dimension, -1)
            weights = np.outer(weights, shares).ravel()
        return self.centre + self.radius * directions, weights / weights.sum()

    def rule_size(self, level: int) -> int:
        return math.comb(2 * self._dimension + level, level) * (1 if self._is_hollow else level + 1)

    def charted(self, angles: Array) -> Array:
        return self.centre + self.radius * _unit(angles[:-1] if self._is_hollow else angles)[: self._dimension]

    def angles(self, points: Array) -> Array:
        offsets = (points - self.centre) / self.radius
        return np.vstack([offsets, np.sqrt(np.maximum(1 - (offsets**2).sum(axis=0), 1e-6))])


def _unit(vectors: Array) -> Array:
    """A zero vector becomes a diagonal one."""
    vectors = np.where(vectors.any(axis=0), vectors, 1.0)
    return vectors / np.linalg.norm(vectors, axis=0)


def _hermite(count: int) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, weights / weights.sum()


@lru_cache(maxsize=16)
def _smolyak(dimension: int, level: int, line: Callable[[int], tuple[Array, Array]]) -> tuple[Array, Array]:
    """The sparse grid of Gauss rules, by the combination formula (Smolyak, 1963)."""
    # For each total of the rules' levels so far: the nodes and weights of all such products of rules.
    blocks = [(line(total + 1)[0][None], line(total + 1)[1]) for total in range(level + 1)]
    for _ in range(dimension - 1):
        parts = [
            [_extended(*blocks[total - own], *line(own + 1)) for own in range(total + 1)] for total in range(level + 1)
        ]
        blocks = [(np.hstack([a for a, _ in part]), np.concatenate([b for _, b in part])) for part in parts]
    kept = list(enumerate(blocks[::-1][:dimension]))
    return np.hstack([nodes for _, (nodes, _) in kept]), np.concatenate(
        [(-1) ** lack * math.comb(dimension - 1, lack) * weights for lack, (_, weights) in kept]
    )


def _extended(nodes: Array, weights: Array, more: Array, shares: Array) -> tuple[Array, Array]:
    return np.vstack([nodes.repeat(len(more), axis=1), np.tile(more, len(weights))]), np.outer(weights, shares).ravel()
