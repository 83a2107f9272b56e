"""Faces in three or more dimensions, and the simplest of them: the side of a box."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from radialis.arrays import Array
from radialis.geometry.quadrature import Sample, tensor_gauss


class Flaw(NamedTuple):
    """Where a body's polygons miss something of its true form, with about how much volume and area that is."""

    place: tuple[float, ...]
    volume: float
    area: float


class Sheet(ABC):
    """`low` and `high` bound it. The two sides of a seam have opposite `senses`.

    If it is flat and lies across an axis, `axis` is that one, and `sense` is the sign of its outward normal there.
    """

    label: Any
    low: tuple[float, ...]
    high: tuple[float, ...]
    axis: int | None
    sense: float
    is_flat = True
    sag = 0.0  # how far the true face may reach past `low` and `high`
    precision = 0.0  # of the file that it came from
    flaws: frozenset[Flaw] = frozenset()  # of the whole body

    @property
    def span(self) -> tuple[float, float]:
        return (0.0, 1.0) if self.sense > 0 else (1.0, 0.0)

    def relabelled(self, label: Any) -> Self:
        other = copy.copy(self)
        other.label = label
        return other

    def flipped(self) -> "Sheet":
        """With its normals reversed."""
        other = copy.copy(self)
        other.sense = -self.sense
        return other

    @abstractmethod
    def locate(self, reference: Array) -> Sample:
        """One point for each fraction in `reference` (1, point). Evenly spaced fractions spread over the whole face."""

    @abstractmethod
    def rule(self, degree: int, widths: Sequence[float]) -> Sample:
        """Points on it, with positive weights as their density, for polynomials of a box with these widths."""

    def exact_rule(self, degree: int, widths: Sequence[float]) -> Sample:
        """Like `rule`, but good to about 1e-9. Weights may be negative, and points a little off the face's edge."""
        return self.rule(degree, widths)

    @abstractmethod
    def normals_at(self, points: Array, slack: float) -> Array:
        """The outward normal at the points that lie on it, and NaN at others."""


class Side(Sheet):
    axis: int

    def __init__(self, low: Sequence[float], high: Sequence[float], index: int, label: Any) -> None:
        """Of the box from `low` to `high`. `index` counts the low side, then the high side, of each axis."""
        self.axis, self.sense, self.label = index // 2, 2.0 * (index % 2) - 1, label
        position = (low, high)[index % 2][self.axis]
        self.low, self.high = ((*own[: self.axis], position, *own[self.axis + 1 :]) for own in (low, high))

    def locate(self, reference: Array) -> Sample:
        return self._placed(spread(reference[0], len(self.low) - 1), np.ones(reference.shape[1]))

    def rule(self, degree: int, widths: Sequence[float]) -> Sample:
        return self._placed(*tensor_gauss((degree // 2 + 1,) * (len(self.low) - 1)))

    def normals_at(self, points: Array, slack: float) -> Array:
        is_on = ((np.subtract(self.low, slack) <= points.T) & (np.add(self.high, slack) >= points.T)).all(axis=1)
        return np.where(is_on, self.sense * np.eye(len(points))[:, self.axis, None], np.nan)

    @property
    def area(self) -> float:
        return math.prod(b - a for k, (a, b) in enumerate(zip(self.low, self.high, strict=True)) if k != self.axis)

    def within(self, low: Sequence[float], high: Sequence[float]) -> "Side":
        """The side in the same plane that has these bounds along the other axes."""
        other, k = copy.copy(self), self.axis
        other.low, other.high = ((*own[:k], self.low[k], *own[k + 1 :]) for own in (low, high))
        return other

    def cut(self, axis: int, position: float) -> tuple[list[Sheet], list[Sheet]]:
        """What lies below and above a plane. In the plane, it goes to the side behind it."""
        low, high = self.low, self.high
        if not low[axis] < position < high[axis]:
            is_below = self.sense > 0 if low[axis] == position == high[axis] else high[axis] <= position
            return ([self], []) if is_below else ([], [self])
        top, bottom = ((*own[:axis], position, *own[axis + 1 :]) for own in (high, low))
        return [self.within(low, top)], [self.within(bottom, high)]

    def _placed(self, fractions: Array, weights: Array) -> Sample:
        low, widths = np.array(self.low)[:, None], np.subtract(self.high, self.low)[:, None]
        normals = np.zeros((len(low), len(weights)))
        normals[self.axis] = self.sense
        shares = np.concatenate([fractions[: self.axis], normals[self.axis, None] * 0, fractions[self.axis :]])
        return Sample(low + widths * shares, self.area * weights, normals)


def spread(fractions: Array, dimension: int) -> Array:
    """Points (axis, point) of the unit box, on a line that winds through it and has its centre at the fraction 1/2."""
    windings = 61 * np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29][: dimension - 1])
    return np.vstack([fractions, (0.5 + np.outer(windings, fractions - 0.5)) % 1])
