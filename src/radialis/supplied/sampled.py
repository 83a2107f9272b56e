"""A function that cannot be read as a formula: what its values show of its slopes, kinks and narrow features."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array, Orders
from radialis.errors import ProblemError, format_point
from radialis.supplied.breaks import Scan
from radialis.supplied.differences import Function, derivative
from radialis.supplied.setting import Setting, Source, flattened

_SAMPLES, _MOST_ALONG = 200_000, 20_001


class Sampled(Source):
    """Kinks on planes across an axis become seams, as the knots of a table do.

    A jump with no seam would make the error seem far smaller than it is. So one in the function is refused, and one
    in a derivative is refused once that is asked for.
    """

    is_grid = True

    def __init__(self, function: Function, title: str, setting: Setting, low: Array, high: Array) -> None:
        from radialis.language.splines import Spline  # SciPy's interpolators are slow to import

        self._function, self._title, self._setting, self._low, self._high = function, title, setting, low, high
        count = min(round(_SAMPLES ** (1 / len(low))), _MOST_ALONG)
        self.scan = scan = Scan(function, list(np.linspace(low, high, count).T))
        if not (is_finite := np.isfinite(scan.values)).any():
            raise ProblemError(f"{title} has no finite value")
        self._refuse(self._inner_breaks(0), "jumps")
        self.breaks, kinks = scan.kinks()
        self._kinks = self._inner(kinks)
        self._spline = Spline(scan.knots, np.where(is_finite, scan.values, np.median(scan.values[is_finite])))
        self.bends = self._spline.bends

    def _inner(self, points: Array) -> Array:
        return points[:, self._setting.regions.surrounds(points[: len(self._setting.axes)])]

    def _inner_breaks(self, order: int) -> Array:
        return self._inner(np.hstack([self.scan.breaks(axis, order) for axis in range(len(self._low))]))

    @cached_property
    def _bends(self) -> Array:
        """Where it kinks, or its curvature jumps."""
        return self._inner_breaks(2)

    def _refuse(self, points: Array, fault: str) -> None:
        if points.size:
            count, point = len(self._setting.axes), [float(f"{own:.6g}") for own in points[:, -1]]
            when = "".join(f" at t = {time}" for time in point[count:])
            raise ProblemError(
                f"{self._title} {fault} near {format_point(point[:count])}{when}. Write it "
                "as a formula, with [regions], or with only np.where and NumPy's elementary functions"
            )

    def __call__(self, arguments: Sequence[Any], orders: Orders) -> Array:
        points, shape = flattened(arguments)
        if not points.size:
            return np.zeros(shape)
        points = np.clip(points.T, self._low, self._high).T
        if not any(orders):
            return self._function(points).reshape(shape)
        if sum(orders) > 2:
            raise ProblemError(f"{self._title} is differentiated more than twice; write it as a formula")
        self._refuse(self._kinks, "is differentiated, but has a kink that no seam can follow")
        if sum(orders) == 2:
            self._refuse(self._bends, "is differentiated twice, but has a kink or a jump of its curvature")
        return derivative(self._function, points, orders, self._low, self._high).reshape(shape)

    def bounds(self, lows: Array, highs: Array, orders: Orders) -> tuple[Array, Array]:
        return self._spline.bounds(lows, highs, orders)
