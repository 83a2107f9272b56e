"""Rational B-splines as true curves."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy  # its subpackages load on first use, which spares a drawing without splines a third of a second

from radialis.arrays import Array
from radialis.geometry.curves import Traced, component


@dataclass(frozen=True, eq=False)
class Nurbs:
    """Complex control points with their weights and knots. A call gives the points and the velocities."""

    points: Array
    weights: Array
    knots: Array

    @property
    def degree(self) -> int:
        return len(self.knots) - len(self.points) - 1

    @cached_property
    def breaks(self) -> Array:
        """The ends of the spans, on each of which the curve is one formula."""
        return np.unique(self.knots[self.degree : len(self.points) + 1])

    @cached_property
    def powers(self) -> Array:
        """Shape (falling power, span, 4): the numerator, the denominator, and the slope of each."""
        spline = scipy.interpolate.BSpline(
            self.knots, np.array([self.points * self.weights, self.weights]).T, self.degree
        )
        rising = [spline(self.breaks[:-1], order) for order in range(self.degree + 1)]
        rising.append(0 * rising[0])
        return np.array([np.hstack(rising[k : k + 2]) / math.factorial(k) for k in range(self.degree, -1, -1)])

    @cached_property
    def _polynomials(self) -> Any:
        return scipy.interpolate.PPoly(self.powers, self.breaks)

    def __call__(self, t: Any) -> tuple[Any, Any]:
        values = self._polynomials(t)
        point = values[..., 0] / values[..., 1]
        return point, (values[..., 2] - point * values[..., 3]) / values[..., 1]


@dataclass(frozen=True, eq=False)
class Spline(Traced):
    trace: Nurbs

    def turns(self, low: float, high: float) -> list[float]:
        """The knots count too, so that every edge is analytic and Gauss rules converge fast on it."""
        top, bottom, top_slope, bottom_slope = self.trace.powers.transpose(2, 0, 1)
        heading = top_slope
        if np.ptp(self.trace.weights):
            heading = np.zeros((2 * len(top) - 1, top.shape[1]), dtype=complex)
            for k in range(len(top)):
                heading[k : k + len(top)] += top_slope * bottom[k] - top * bottom_slope[k]
        breaks = self.trace.breaks
        sizes = np.diff(breaks) ** np.arange(len(heading))[::-1, None]
        noise = 1e-12 * np.abs(heading * sizes).max(axis=0)  # a leading term of this size would spoil the roots
        found = breaks.tolist()
        for axis in (0, 1):
            along = component(self.turn * heading, axis)
            slope = scipy.interpolate.PPoly(np.where(np.abs(along * sizes) > noise, along, 0), breaks)
            found += slope.roots(discontinuity=False, extrapolate=False).tolist()
        return [t for t in found if low < t < high]
