"""Surfaces that a plane curve sweeps: along an axis, or round it. They include sphere, cylinder, cone and torus."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from radialis.arrays import Array


class Profile(Protocol):
    def nearest(self, points: Array) -> tuple[Array, Any]:
        """The nearest points on it and its unit normals there, as complex numbers."""


class Straight(NamedTuple):
    origin: complex
    normal: complex

    def nearest(self, points: Array) -> tuple[Array, Any]:
        return points - self.normal * ((points - self.origin) / self.normal).real, self.normal


class Circle(NamedTuple):
    centre: complex
    radius: float

    def nearest(self, points: Array) -> tuple[Array, Any]:
        normals = _unit(points - self.centre)
        return self.centre + self.radius * normals, normals


class Stretch:
    """Of any curve. The search starts among `stops`, and the curve goes straight on past the parameters `limits`."""

    def __init__(self, curve: Any, stops: Array, limits: tuple[float, float]) -> None:
        self._curve, self._limits = curve, limits
        self._table = np.interp(np.arange(0.25, len(stops) - 1, 0.5), np.arange(len(stops)), stops)
        self._marks = curve.at(self._table)

    def nearest(self, points: Array) -> tuple[Array, Any]:
        t = self._table[np.abs(points[:, None] - self._marks).argmin(axis=1)]
        for _ in range(12):
            places, velocities = self._curve.at(t), self._curve.velocity(t)
            headings = _unit(velocities)
            along, speeds = ((points - places) / headings).real, np.abs(velocities)
            before, t = t, np.clip(t + along / np.where(speeds > 0, speeds, np.inf), *self._limits)
            if np.abs(t - before).max(initial=0) <= 1e-12 * (self._limits[1] - self._limits[0]):
                break
        return places + along * headings, -1j * headings


@dataclass(frozen=True, eq=False)
class Swept:
    """In coordinates with x = origin + scale * axes @ own, the profile is in (x, y), or if revolved in (r, z)."""

    profile: Profile
    is_revolved: bool
    origin: Array
    axes: Array
    scale: float = 1.0

    def project(self, points: Array) -> tuple[Array, Array]:
        x, y, z = self.axes.T @ (points - self.origin[:, None]) / self.scale
        level = x + 1j * y
        given = np.abs(level) + 1j * z if self.is_revolved else level
        feet, normals = self.profile.nearest(given)
        normals = normals + 0 * given
        flat, rise = (_unit(level) * normals.real, normals.imag) if self.is_revolved else (normals, 0 * z)
        directions = self.axes @ np.array([flat.real, flat.imag, rise])
        return points + self.scale * ((feet - given) / normals).real * directions, directions

    def moved(self, turn: Array, shift: Array) -> "Swept":
        scale = float(np.linalg.norm(turn[0]))
        return replace(self, origin=turn @ self.origin + shift, axes=turn @ self.axes / scale, scale=scale * self.scale)


def axes_about(axis: Array) -> Array:
    """A rotation whose last column is along `axis`. Parallel and opposite axes get the same other two, but for sign."""
    third = axis / np.linalg.norm(axis)
    first = np.eye(3)[np.abs(third).round(9).argmin()]
    first = first - third * (first @ third)
    first /= np.linalg.norm(first)
    return np.array([first, np.cross(third, first), third]).T


def revolved(profile: Profile, origin: Array, axis: Array) -> Swept:
    return Swept(profile, True, np.asarray(origin, float), axes_about(np.asarray(axis, float)))


def _unit(numbers: Array) -> Array:
    sizes = np.abs(numbers)
    return np.where(sizes > 0, numbers, 1) / np.where(sizes > 0, sizes, 1)
