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
        x, y, z = self.axes.T / self.scale @ (points - self.origin[:, None])
        given, own = np.empty(len(x), complex), np.zeros(points.shape)
        radii = np.sqrt(x * x + y * y)
        given.real, given.imag = (radii, z) if self.is_revolved else (x, y)
        feet, normals = self.profile.nearest(given)
        if self.is_revolved:
            is_on_axis = radii == 0
            shares = normals.real / (radii + is_on_axis)
            own[0], own[1], own[2] = (x + is_on_axis) * shares, y * shares, normals.imag
        else:
            own[0], own[1] = normals.real, normals.imag
        directions = self.axes @ own
        return points + self.scale * ((feet - given) * np.conj(normals)).real * directions, directions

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
    is_zero = sizes < 1e-300
    return (numbers + is_zero) * (1 / (sizes + is_zero))
