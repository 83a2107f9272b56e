"""The simplest piece: an interval, a rectangle or a brick."""

import math
from functools import cached_property, reduce
from operator import and_
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.faces import End, Face, Seam, segment
from radialis.geometry.quadrature import Sample, tensor_gauss
from radialis.geometry.sheets import Side


class Box:
    """A piece that fills its bounding box. `labels` has the low side, then the high side, of each axis."""

    cell_count = 1
    sag = 0.0

    def __init__(self, low: tuple[float, ...], high: tuple[float, ...], labels: tuple[Any, ...]) -> None:
        self.low, self.high, self.labels = low, high, labels

    def span(self, index: int) -> tuple[float, float]:
        """The parameters at the start and end of a face."""
        if len(self.low) != 2:
            return (0.0, 1.0) if index % 2 else (1.0, 0.0)
        along = 1 - index // 2
        return (self.low[along], self.high[along]) if index in (1, 2) else (self.high[along], self.low[along])

    @cached_property
    def faces(self) -> list[Face]:
        if len(self.low) == 1:
            return [End(self.low[0], -1, self.labels[0]), End(self.high[0], 1, self.labels[1])]
        if len(self.low) > 2:
            return [Side(self.low, self.high, index, label) for index, label in enumerate(self.labels)]
        a, c = complex(*self.low), complex(*self.high)
        b, d = complex(c.real, a.imag), complex(a.real, c.imag)
        return [
            segment(*ends, label) for ends, label in zip(((d, a), (b, c), (a, b), (c, d)), self.labels, strict=True)
        ]

    def locate(self, reference: Array, cells: Any = 0) -> Sample:
        points = np.array([a + (b - a) * part for a, b, part in zip(self.low, self.high, reference, strict=True)])
        return Sample(points, np.full(reference.shape[1:], self.volume), None)

    @property
    def volume(self) -> float:
        return math.prod(b - a for a, b in zip(self.low, self.high, strict=True))

    rough_volume = volume

    def moments(self, degree: int) -> Array:
        """The integrals of products of Chebyshev polynomials, one for each axis, that run from -1 to 1 in the box."""
        means = np.zeros(degree + 1)
        means[::2] = 1 / (1 - np.arange(0, degree + 1, 2) ** 2)
        return self.volume * reduce(np.multiply.outer, [means] * len(self.low))

    def interior(self, count: int) -> tuple[Array, Array]:
        """Points and weights that pin down a polynomial of degree below `count`."""
        nodes, weights = tensor_gauss((count,) * len(self.low))
        sample = self.locate(nodes)
        return sample.points, weights * sample.density

    def contains(self, points: Array, slack: float) -> Array:
        ranges = zip(points, self.low, self.high, strict=True)
        return reduce(and_, [(along >= low - slack) & (along <= high + slack) for along, low, high in ranges])

    def landmarks(self, axis: int) -> list[float]:
        """Coordinates that a cut should keep away from."""
        return [self.low[axis], self.high[axis]]

    def cut(self, axis: int, position: float, seam: Seam) -> tuple[list[Any], list[Any]]:
        """The pieces below and above a plane."""
        below = Box(self.low, _with(self.high, axis, position), _with(self.labels, 2 * axis + 1, seam))
        above = Box(_with(self.low, axis, position), self.high, _with(self.labels, 2 * axis, seam))
        return [below], [above]


def _with(entries: tuple[Any, ...], index: int, entry: Any) -> tuple[Any, ...]:
    return (*entries[:index], entry, *entries[index + 1 :])
