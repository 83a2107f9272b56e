"""Where a function of which only values can be had jumps or kinks."""

import math

import numpy as np

from radialis.arrays import Array
from radialis.supplied.differences import Function

_SUSPECTS = 500
_FINEST = (1e-11, 1e-6, 1e-4)  # of the box: how closely rounding lets a break be seen in each derivative
_FAINTEST = (1e-6, 1e-13, 1e-13)  # of the values. The first lets single precision pass
_MOST_CELLS = 3000
_CLEAR = 8  # cells of the grid between two kinks, so that each is seen on its own


class Scan:
    """The function's `values` on a grid with these `knots` along each axis."""

    def __init__(self, function: Function, knots: list[Array]) -> None:
        self._function, self.knots = function, knots
        self.values = self._at(np.array(np.meshgrid(*knots, indexing="ij")))
        self._height = np.abs(self.values[np.isfinite(self.values)]).max(initial=0)

    def _at(self, points: Array) -> Array:
        flat = points.reshape(len(points), -1)
        return self._function(flat).reshape(points.shape[1:]) if flat.size else points[0]

    def _along(self, axis: int, points: Array, offsets: Array) -> tuple[Array, Array]:
        """Lines (axis, point, offset) that are kept within the box, and the values on them."""
        lines, knots = np.repeat(points[..., None], len(offsets), axis=2), self.knots[axis]
        lines[axis] = np.clip(points[axis], knots[0] - offsets[0], knots[-1] - offsets[-1])[:, None] + offsets
        return lines, self._at(lines)

    def _suspects(self, axis: int) -> Array:
        """Peaks of the fourth differences: the highest of all, and the highest at each place along the axis."""
        rough = _fourth_differences(np.moveaxis(self.values, axis, -1))
        padded = np.pad(rough, [(0, 0)] * (rough.ndim - 1) + [(1, 1)])
        rough *= (rough >= padded[..., :-2]) & (rough >= padded[..., 2:]) & (rough > 1e-13 * self._height)
        highest = rough.reshape(-1, count := rough.shape[-1]).argmax(axis=0) * count + np.arange(count)
        chosen = np.union1d(np.argsort(rough, axis=None)[-_SUSPECTS:], highest)
        *others, own = np.unravel_index(chosen[rough.flat[chosen] > 0], rough.shape)
        indices = [*others[:axis], own + 2, *others[axis:]]
        return np.array([knots[index] for knots, index in zip(self.knots, indices, strict=True)])

    def breaks(self, axis: int, order: int) -> Array:
        """Points (axis, point) where the derivative of this order jumps along an axis.

        The step is halved again and again toward the largest difference, which at a break falls as step^order.
        """
        points, knots = self._suspects(axis), self.knots[axis]
        step, sizes = knots[1] - knots[0], list[Array]()
        while step > _FINEST[order] * np.ptp(knots) + 1e-14 * np.abs(knots).max() or len(sizes) < 4:
            lines, values = self._along(axis, points, (step := step / 2) * np.arange(-6, 7))
            differences = _fourth_differences(values)
            points = lines[:, np.arange(points.shape[1]), differences.argmax(axis=1) + 2]
            sizes.append(differences.max(axis=1))
        return points[:, (sizes[-1] > 0.3 * sizes[-4] / 8**order) & (sizes[-1] > _FAINTEST[order] * self._height)]

    def kinks(self) -> tuple[list[list[float]], Array]:
        """For each axis, the planes across it that have kinks; and points of the kinks that those leave out."""
        planes, others, every = [], [], []
        for axis, knots in enumerate(self.knots):
            every.append(points := self.breaks(axis, 1))
            length = np.ptp(knots)
            shifts = np.array([(own[1] - own[0]) * (k != axis) for k, own in enumerate(self.knots)])
            middles = np.array([own.mean() for own in self.knots])
            beside = points + 0.3 * np.copysign(shifts, middles - points.T).T
            here, there = self._meeting(axis, points), self._meeting(axis, beside)
            is_on_plane = (np.abs(here - there) < 1e-8 * length) & (np.abs(here - points[axis]) < 1e-5 * length)
            found = np.sort(here[is_on_plane])
            planes.append(found[np.diff(found, prepend=-np.inf) > 1e-5 * length].tolist())
            is_clear = (np.diff(planes[-1]) > _CLEAR * (knots[1] - knots[0])).all()
            gaps = np.abs(points[axis][:, None] - planes[-1]).min(axis=1, initial=np.inf)
            others.append(points[:, (gaps > 1e-5 * length) | ~is_clear])
        if math.prod(len(own) + 1 for own in planes) > _MOST_CELLS:
            return [[] for _ in planes], np.hstack(every)
        return planes, np.hstack(others)

    def _meeting(self, axis: int, points: Array) -> Array:
        """Where the straight lines from both sides of each point meet."""
        step = _FINEST[1] * np.ptp(self.knots[axis])
        lines, values = self._along(axis, points, step * np.array([-12, -4, 4, 12]))
        with np.errstate(all="ignore"):
            before, across, after = np.diff(values).T
            return np.asarray(lines[axis, :, 1] + 8 * step * (across - after) / (before - after))


def _fourth_differences(values: Array) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(np.nan_to_num(np.abs(np.diff(values, 4)), posinf=0))
