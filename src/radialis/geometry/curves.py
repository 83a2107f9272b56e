"""True curves in the plane. A point is a complex number; a parameter is a float or an array."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.roots import zeros

_TOWARD_ENDS = np.sin(np.linspace(0, np.pi / 2, 65)) ** 2


def _cos_and_sin(t: Any) -> tuple[Any, Any]:
    return (math.cos(t), math.sin(t)) if isinstance(t, float) else (np.cos(t), np.sin(t))


def component(point: Any, axis: int) -> Any:
    return point.imag if axis else point.real


@dataclass(eq=False, slots=True)
class Line:
    origin: complex
    direction: complex

    def at(self, t: Any) -> Any:
        return self.origin + self.direction * t

    def velocity(self, t: Any) -> Any:
        return self.direction + 0 * t

    def motion(self, t: Array) -> tuple[Array, Any]:
        """`at`, and a velocity that broadcasts against it."""
        return self.at(t), self.direction

    def turns(self, low: float, high: float) -> list[float]:
        """The parameters at which x or y reverses."""
        return []

    def reach(self, axis: int, value: Any, low: float, high: float) -> Any:
        """The parameter at which a coordinate has `value`, on a stretch without turns."""
        return (value - component(self.origin, axis)) / component(self.direction, axis)

    def foot(self, point: Any, low: float, high: float) -> Any:
        """A parameter near the point: exactly the point's own if it lies on the curve."""
        return ((point - self.origin) / self.direction).real

    def gap(self, points: Any, low: float, high: float) -> Any:
        """The signed distance from the curve, exact for points near it."""
        return ((points - self.origin) * (abs(self.direction) / self.direction)).imag

    def moved(self, turn: complex, shift: complex) -> "Line":
        return Line(turn * self.origin + shift, turn * self.direction)


@dataclass(eq=False, slots=True)
class Ellipse:
    """centre + first*cos(t) + second*sin(t), with the two semi-axes at right angles."""

    centre: complex
    first: complex
    second: complex

    def at(self, t: Any) -> Any:
        cos, sin = _cos_and_sin(t)
        return self.centre + self.first * cos + self.second * sin

    def velocity(self, t: Any) -> Any:
        cos, sin = _cos_and_sin(t)
        return self.second * cos - self.first * sin

    def motion(self, t: Array) -> tuple[Array, Any]:
        cos, sin = _cos_and_sin(t)
        return self.centre + self.first * cos + self.second * sin, self.second * cos - self.first * sin

    def _wave(self, axis: int) -> tuple[float, float]:
        """Amplitude and phase of one coordinate."""
        return cmath.polar(complex(component(self.first, axis), component(self.second, axis)))

    def turns(self, low: float, high: float) -> list[float]:
        return [
            phase + k * math.pi
            for _, phase in map(self._wave, (0, 1))
            for k in range(math.ceil((low - phase) / math.pi), math.floor((high - phase) / math.pi) + 1)
        ]

    def reach(self, axis: int, value: Any, low: float, high: float) -> Any:
        amplitude, phase = self._wave(axis)
        half_turns = math.floor(((low + high) / 2 - phase) / math.pi)
        cosine = (value - component(self.centre, axis)) / (-amplitude if half_turns % 2 else amplitude)
        if isinstance(cosine, float):
            return phase + half_turns * math.pi + math.acos(min(max(cosine, -1.0), 1.0))
        return phase + half_turns * math.pi + np.arccos(np.minimum(np.maximum(cosine, -1.0), 1.0))

    def foot(self, point: Any, low: float, high: float) -> Any:
        offset, middle = point - self.centre, (low + high) / 2
        angle = np.arctan2((offset / self.second).real, (offset / self.first).real)
        return middle + (angle - middle + math.pi) % math.tau - math.pi

    def gap(self, points: Any, low: float, high: float) -> Any:
        u, v = ((points - self.centre) / self.first).real, ((points - self.centre) / self.second).real
        return (u * u + v * v - 1) / (2 * np.hypot(u / abs(self.first), v / abs(self.second)) + 1e-30 / abs(self.first))

    def moved(self, turn: complex, shift: complex) -> "Ellipse":
        return Ellipse(turn * self.centre + shift, turn * self.first, turn * self.second)


@dataclass(frozen=True, eq=False)
class Traced:
    """A curve given by a formula: `trace` returns the points and the velocities."""

    trace: Callable[[Any], tuple[Any, Any]]
    turn: complex = 1
    shift: complex = 0

    def at(self, t: Any) -> Any:
        return self.turn * self.trace(t)[0] + self.shift

    def velocity(self, t: Any) -> Any:
        return self.turn * self.trace(t)[1]

    def motion(self, t: Array) -> tuple[Array, Any]:
        place, velocity = self.trace(t)
        return self.turn * place + self.shift, self.turn * velocity

    def turns(self, low: float, high: float) -> list[float]:
        stops = np.linspace(low, high, 10) + (high - low) * np.array([1e-12, *[0.0137] * 8, -1e-12])
        slack = 1e-12 * np.median(np.abs(self.velocity(stops)))

        def along(axis: int, start: float, end: float) -> list[float]:
            return zeros(lambda t: component(self.velocity(t), axis), start, end, slack)

        return [t for axis in (0, 1) for start, end in pairwise(stops) for t in along(axis, start, end)]

    def reach(self, axis: int, value: Any, low: float, high: float) -> Any:
        return self.reach_many(axis, value, np.array([[low, high]]), 0)

    def reach_many(self, axis: int, value: Any, limits: Array, stretch: Any) -> Any:
        """The same on several stretches at once. `stretch` has, for each value, its row of `limits`."""
        spans = limits[:, 1] - limits[:, 0]
        table = limits[:, :1] + spans[:, None] * _TOWARD_ENDS
        values = component(self.at(table), axis)
        first, rise = values[:, 0], values[:, -1] - values[:, 0]
        rise = np.where(rise == 0, 1.0, rise)
        # Each stretch's values are mapped to [0, 1] and moved up, so that one sorted list holds them all.
        ranks = (np.clip((values - first[:, None]) / rise[:, None], 0, 1) + 2 * np.arange(len(table))[:, None]).ravel()
        value = np.clip(value, values.min(axis=1)[stretch], values.max(axis=1)[stretch])
        rank = np.clip((value - first[stretch]) / rise[stretch], 0, 1) + 2 * stretch
        k = np.clip(np.searchsorted(ranks, rank) - table.shape[1] * stretch, 1, table.shape[1] - 1)
        below, above, t = table[stretch, k - 1], table[stretch, k], np.interp(rank, ranks, table.ravel())
        sign, narrowest = np.sign(rise)[stretch], 1e-15 * np.maximum(spans, np.abs(limits).max(axis=1))[stretch]
        rounding = 1e-15 * (np.abs(values).max() + abs(self.shift))
        for _ in range(60):  # Newton's method, kept inside a shrinking bracket
            point, velocity = self.trace(t)
            miss = sign * (component(self.turn * point + self.shift, axis) - value)
            done = (np.abs(miss) <= rounding) | (above - below <= narrowest)
            if done.all():
                break
            below, above = np.where(miss < 0, t, below), np.where(miss > 0, t, above)
            with np.errstate(all="ignore"):
                step = t - miss / (sign * component(self.turn * velocity, axis))
            t = np.where(done, t, np.where((step > below) & (step < above), step, (below + above) / 2))
        return t[()]

    def foot(self, point: Any, low: float, high: float) -> Any:
        table = np.linspace(low, high, 35)[1:-1]
        t = table[np.argmin(np.abs(np.asarray(point)[..., None] - self.at(table)), axis=-1)]
        for step in range(40):
            place, velocity = self.trace(t)
            miss = point - self.turn * place - self.shift
            with np.errstate(all="ignore"):
                along = (miss / (self.turn * velocity)).real
            before, t = t, np.clip(t + np.where(np.isfinite(along), along, 0), low, high)
            # Points on the curve are followed longer: toward an end at which it stops, each step only halves the way.
            moves = np.abs((t - before) * self.turn * velocity)
            if ((np.abs(t - before) <= 1e-13 * (high - low)) | ((moves < 0.5 * np.abs(miss)) & (step > 4))).all():
                break
        return t

    def gap(self, points: Any, low: float, high: float) -> Any:
        feet = self.foot(points, low, high)
        return ((points - self.at(feet)) * np.exp(-1j * np.angle(self.velocity(feet)))).imag

    def moved(self, turn: complex, shift: complex) -> "Traced":
        return replace(self, turn=turn * self.turn, shift=turn * self.shift + shift)


Curve = Line | Ellipse | Traced
