"""A piecewise cubic through values on a grid, with a continuous slope and no overshoot."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline, NdBSpline

from radialis.arrays import Array, Orders

_MOST_CELLS = 3000  # between breaks; each one costs a patch
_FEW_BREAKS = 20  # along an axis; of more, the faint ones are not worth a seam


def allowed_range(values: Array) -> tuple[float, float]:
    """A smooth summit between two values may pass them a little, but data of one sign keep it."""
    low, high = float(values.min()), float(values.max())
    room = 0.1 * (high - low)
    return low - (min(room, low / 2) if low >= 0 else room), high + (min(room, -high / 2) if high <= 0 else room)


def _controls(knots: Array, values: Array, limits: tuple[float, float]) -> Array:
    """Along the first axis: the Bezier points on either side of each knot. The curve stays within their range.

    The slopes are a cubic spline's, cut back to keep each interval monotone (Hyman, 1983), except at a smooth turn.
    """
    widths = np.diff(knots)[:, None]
    slopes, secants = CubicSpline(knots, values)(knots, 1), np.diff(values, axis=0) / widths
    around = np.pad(secants, ((2, 2), (0, 0)), mode="edge")
    before, after = around[1:-2], around[2:-1]
    most = 3 * np.minimum(np.abs(before), np.abs(after)) * (np.sign(before) == np.sign(after))
    monotone = np.sign(after) * np.clip(np.sign(after) * slopes, 0, most)
    if len(knots) > 2:
        bends = np.pad(np.diff(secants, axis=0) / (widths[1:] + widths[:-1]), ((2, 2), (0, 0)), mode="edge")
        nearby = np.array([bends[:-2], bends[1:-1], bends[2:]])
        is_smooth = np.abs(nearby.sum(axis=0)) > 1.5 * np.abs(nearby).max(axis=0)
        is_smooth &= np.sign(nearby.min(axis=0)) == np.sign(nearby.max(axis=0))
        monotone = np.where(is_smooth & (np.sign(around[:-3]) * np.sign(around[3:]) < 0), slopes, monotone)
    steps = np.array([np.vstack([[0], -widths]), np.vstack([widths, [0]])]) * monotone / 3
    room = np.where(steps < 0, values - limits[0], limits[1] - values).clip(0)
    shares = np.divide(room, np.abs(steps), out=np.ones(steps.shape), where=np.abs(steps) > room).min(axis=0)
    return (values + shares * steps).swapaxes(0, 1).reshape(-1, values.shape[1])


def _continued(knots: Array, controls: Array, keeps_sign: bool) -> tuple[Array, Array]:
    """B-spline knots and coefficients, with one more interval at each end in which the curve levels off."""
    ends, levels = [], []
    for end, inner in ((0, 1), (-1, -2)):
        width, rise = knots[end] - knots[inner], controls[end] - controls[inner]
        reach = (knots[-1] - knots[0]) / abs(width)
        if keeps_sign and (falls := np.sign(rise) * np.sign(controls[end]) < 0).any():
            reach = max(min(reach, 0.5 * np.abs(controls[end][falls] / rise[falls]).min()), 1e-3)
        ends.append(knots[end] + reach * width)
        levels.append([controls[end] + reach * rise] * 3)
    return np.concatenate([ends[:1] * 4, knots.repeat(2), ends[1:] * 4]), np.vstack(
        [levels[0], controls[1:-1], levels[1]]
    )


class Spline:
    """`knots` has the rising coordinates of each axis of `values`. Beyond them it levels off to a constant."""

    def __init__(self, knots: Sequence[Array], values: Array) -> None:
        self.knots, self._values = knots, values
        limits, coefficients, vectors = allowed_range(values), values, list(knots)
        for is_continuing in (False, True):
            for axis, own in enumerate(knots):
                moved = np.moveaxis(coefficients, axis, 0)
                flat = moved.reshape(len(moved), -1)
                if is_continuing:
                    vectors[axis], flat = _continued(own, flat, limits[0] > 0 or limits[1] < 0)
                else:
                    flat = _controls(own, flat, limits)
                coefficients = np.moveaxis(flat.reshape(-1, *moved.shape[1:]), 0, axis)
        self._spline = NdBSpline(tuple(vectors), np.ascontiguousarray(coefficients), 3)
        self._coefficients = {(0,) * len(knots): coefficients}

    def __call__(self, arguments: Sequence[Any], orders: Orders) -> Array:
        given = np.stack(np.broadcast_arrays(*arguments), axis=-1).astype(float)
        points = np.clip(given, *np.array([(t[0], t[-1]) for t in self._spline.t]).T)
        if max(orders) > 3:
            return 0 * points[..., 0]
        is_level = ((np.abs(given - points) > 0) & (np.array(orders) > 0)).any(axis=-1)
        for axis, (order, knots) in enumerate(zip(orders, self.knots, strict=True)):
            if order > 1:  # the ends belong to the table, and not to what continues it
                own, slack = points[..., axis], 1e-9 * np.diff(knots).min()
                inside = np.clip(own, knots[0], np.nextafter(knots[-1], -np.inf))
                points[..., axis] = np.where(np.abs(own - inside) <= slack, inside, own)
        values = self._spline(points.reshape(-1, len(orders)), nu=orders).reshape(is_level.shape)
        return np.where(is_level, 0.0, values)

    def bounds(self, lows: Array, highs: Array, orders: Orders) -> tuple[Array, Array]:
        """Of a derivative over boxes (axis, box): by its B-spline coefficients, and in small boxes by its slopes."""
        if max(orders) > 3:
            return np.zeros(lows.shape[1]), np.zeros(lows.shape[1])
        first, last = (
            np.array([t[2:-2:2].searchsorted(own, "right") - 1 for t, own in zip(self._spline.t, side, strict=True)])
            for side in (lows, highs)
        )
        counts = np.array([[len(knots)] for knots in self.knots])
        is_cell = (first == last) & (first >= 0) & (first <= counts)
        is_beyond = (((first < 0) | (last > counts)) & (np.array(orders)[:, None] > 0)).any(axis=0)
        first, last = first.clip(0, counts), last.clip(0, counts)

        def hull(own: Orders) -> tuple[Array, Array]:
            return _ranges(self._derived(own), 2 * first, 2 * last + 4 - np.array(own)[:, None])

        low, high = hull(orders)
        reach = np.zeros(len(low))
        for axis, order in enumerate(orders):
            steepest = np.abs(hull((*orders[:axis], order + 1, *orders[axis + 1 :]))).max(axis=0) if order < 3 else 0
            reach += np.where(is_cell[axis] | (order < 2), steepest * (highs[axis] - lows[axis]) / 2, np.inf)
        middle = self(list((lows + highs) / 2), orders)
        low, high = np.where(is_beyond, [np.minimum(low, 0), np.maximum(high, 0)], [low, high])
        return np.fmax(low, middle - reach), np.fmin(high, middle + reach)

    def _derived(self, orders: Orders) -> Array:
        """The B-spline coefficients of a derivative."""
        if orders not in self._coefficients:
            axis = int(np.argmax(orders))
            order, knots = orders[axis], self._spline.t[axis]
            below = self._derived((*orders[:axis], order - 1, *orders[axis + 1 :]))
            spans = knots[4:-order] - knots[order:-4]
            changes = np.moveaxis(np.diff(below, axis=axis), axis, -1) * (4 - order)
            self._coefficients[orders] = np.moveaxis(changes / np.where(spans > 0, spans, np.inf), -1, axis)
        return self._coefficients[orders]

    @cached_property
    def breaks(self) -> list[list[float]]:
        """For each axis, the knots at which the cubic changes; if they are many, those where it changes most."""
        found, most = [], int(_MOST_CELLS ** (1 / len(self.knots)))
        for axis, knots in enumerate(self.knots):
            widths, inner = np.diff(knots), knots[1:-1]
            steps = np.minimum(widths[1:], widths[:-1])
            strengths = np.zeros(len(inner))
            for order in (2, 3):
                orders, sides = tuple(order * (k == axis) for k in range(len(self.knots))), []
                for own in (np.nextafter(inner, -np.inf), inner):
                    grid = np.meshgrid(*self.knots[:axis], own, *self.knots[axis + 1 :], indexing="ij")
                    sides.append(self(grid, orders))
                others = tuple(k for k in range(len(self.knots)) if k != axis)
                strengths += np.abs(sides[1] - sides[0]).max(axis=others) * steps**order
            least = 1e-9 * np.ptp(self._values) + 1e-13 * np.abs(self._values).max()
            if np.count_nonzero(strengths > least) > _FEW_BREAKS:
                least = max(least, 1e-6 * np.ptp(self._values))
            if np.count_nonzero(strengths > least) > most:
                least = max(30 * np.median(strengths), np.sort(strengths)[-most - 1])
            found.append(inner[strengths > least].tolist())
        return found

    @cached_property
    def bends(self) -> "Bends | None":
        """None if the values are linear along each axis."""
        total = np.zeros(self._values.shape)
        for axis, knots in enumerate(self.knots):
            widths, values = np.diff(knots), np.moveaxis(self._values, axis, -1)
            turns = np.abs(np.diff(np.diff(values) / widths))
            turns[turns * np.minimum(widths[1:], widths[:-1]) < 1e-13 * np.abs(values).max()] = 0
            np.moveaxis(total, axis, -1)[..., 1:-1] += turns / (widths[1:] + widths[:-1]) * np.ptp(knots) ** 2
        for axis in range(total.ndim):
            total = np.maximum(np.delete(total, 0, axis), np.delete(total, -1, axis))
        return Bends(self.knots, total) if total.any() else None


class Bends:
    """How sharply the values bend beside each cell of a grid, which peaks at their narrow features."""

    def __init__(self, knots: Sequence[Array], heights: Array) -> None:
        self._knots, self._heights = knots, heights

    def _cells(self, arguments: Any) -> Array:
        pairs = zip(self._knots, np.broadcast_arrays(*arguments), strict=True)
        return np.array([knots[1:-1].searchsorted(own) for knots, own in pairs])

    def __call__(self, arguments: Sequence[Any], orders: Orders) -> Array:
        return self._heights[tuple(self._cells(arguments))]

    def bounds(self, lows: Array, highs: Array, orders: Orders) -> tuple[Array, Array]:
        return _ranges(self._heights, self._cells(lows), self._cells(highs) + 1)


def _ranges(values: Array, starts: Array, stops: Array) -> tuple[Array, Array]:
    """The least and the most in each block of indices (axis, block)."""
    blocks, numbers = np.unique(np.vstack([starts, stops]), axis=1, return_inverse=True)
    parts = [values[tuple(map(slice, own[: values.ndim], own[values.ndim :]))] for own in blocks.T.tolist()]
    low, high = np.array([(part.min(), part.max()) for part in parts]).reshape(-1, 2)[numbers.ravel()].T
    return low, high
