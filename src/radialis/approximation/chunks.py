"""Parts of a body or of its faces in three dimensions, each with a ladder of quadrature rules."""

from abc import ABC, abstractmethod
from functools import cache

import numpy as np

from radialis.arrays import Array
from radialis.geometry.quadrature import Sample, spectrum, tensor_gauss


class Chunk(ABC):
    low: Array
    high: Array
    top_rung: int
    noise: float  # the relative error of its rules on the polynomials that they hold
    cost_of_cut: int  # with the new rules, it takes as long as a formula at so many points

    @abstractmethod
    def rung_for(self, degree: int) -> int:
        """The one to start on, for a field of this degree."""

    @abstractmethod
    def rule(self, rung: int) -> Sample:
        """Points of its own, with the weights as their density."""

    @abstractmethod
    def probes(self, degree: int) -> Sample:
        """Points inside and on the rim, at which to look for the summit of a polynomial."""

    @abstractmethod
    def nearest(self, points: Array) -> Sample:
        """Points of its own for some that lie close together; NaN where none was found."""

    @abstractmethod
    def roughness(self, values: Array, rung: int) -> Array:
        """How much of the values on a rung is unresolved along each axis."""

    @abstractmethod
    def cut(self, axis: int, position: float) -> list["Chunk"]: ...


class Brick(Chunk):
    """A box, or with a `normal`, the side of one. The rule on each rung has that many Gauss nodes along an axis."""

    top_rung, noise, cost_of_cut = 26, 2e-16, 0

    def __init__(self, low: Array, high: Array, normal: Array | None) -> None:
        self.low, self.high, self._normal = low, high, normal
        self._axes = np.arange(3) if normal is None else np.flatnonzero(normal == 0)

    def rung_for(self, degree: int) -> int:
        return max(degree // 2, 3)

    def rule(self, rung: int) -> Sample:
        nodes, weights = tensor_gauss((rung,) * len(self._axes))
        return self._placed(nodes, weights * (self.high - self.low)[self._axes].prod())

    def probes(self, degree: int) -> Sample:
        grid = _even_grid(len(self._axes), degree // 2 + 3)
        return self._placed(grid, np.ones(grid.shape[1]))

    def nearest(self, points: Array) -> Sample:
        return self._sample(np.clip(points, self.low[:, None], self.high[:, None]), np.ones(points.shape[1]))

    def roughness(self, values: Array, rung: int) -> Array:
        coefficients, found = np.abs(spectrum(values[None], rung, len(self._axes))[0]), np.zeros(3)
        found[self._axes] = [np.moveaxis(coefficients, k, 0)[-2:].max() for k in range(len(self._axes))]
        return found

    def cut(self, axis: int, position: float) -> list[Chunk]:
        end, start = self.high.copy(), self.low.copy()
        end[axis] = start[axis] = position
        return [Brick(self.low, end, self._normal), Brick(start, self.high, self._normal)]

    def _placed(self, fractions: Array, weights: Array) -> Sample:
        points = self.low[:, None].repeat(len(weights), axis=1)
        points[self._axes] += (self.high - self.low)[self._axes, None] * fractions
        return self._sample(points, weights)

    def _sample(self, points: Array, weights: Array) -> Sample:
        return Sample(points, weights, None if self._normal is None else self._normal[:, None].repeat(len(weights), 1))


@cache
def _even_grid(dimension: int, count: int) -> Array:
    return np.indices((count,) * dimension).reshape(dimension, -1) / (count - 1)
