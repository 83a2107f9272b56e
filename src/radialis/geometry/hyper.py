"""Shapes in four to ten dimensions: a box or a ball, which is one piece and is never cut."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.convex import Block, Convex, Round
from radialis.geometry.quadrature import Sample
from radialis.geometry.sheets import Sheet, Side, spread

MOST_DIMENSIONS = 10


def check_dimension(dimension: int) -> None:
    if dimension > MOST_DIMENSIONS:
        raise ProblemError(f"it has {dimension} dimensions, but the limit is {MOST_DIMENSIONS}")


def unsupported(what: str) -> ProblemError:
    return ProblemError(f"{what} beyond three dimensions, where the domain is one box or one ball")


class Sphere(Sheet):
    axis, sense, is_flat = None, 1.0, False

    def __init__(self, centre: Sequence[float], radius: float, label: Any) -> None:
        self.round, self.label = Round(np.array(centre), radius, is_hollow=True), label
        self.low, self.high = (tuple(own + sign * radius for own in centre) for sign in (-1, 1))

    def locate(self, reference: Array) -> Sample:
        return self._placed(np.clip(spread(reference[0], len(self.low) + 1), 1e-9, 1 - 1e-9), self.round.measure)

    def rule(self, degree: int, widths: Sequence[float]) -> Sample:
        return self._placed(self.round.fractions(64 * degree, 0), self.round.measure / (64 * degree))

    def _placed(self, fractions: Array, density: float) -> Sample:
        points = self.round.evenly(fractions)
        return Sample(points, np.full(points.shape[1], density), self.round.normals(points))

    def normals_at(self, points: Array, slack: float) -> Array:
        offsets = (points - self.round.centre) / self.round.radius
        return np.where(np.abs(np.linalg.norm(offsets, axis=0) - 1) * self.round.radius <= slack, offsets, np.nan)


class Hyperbody:
    """A box or a ball as a piece."""

    sag = 0.0

    def __init__(self, faces: Sequence[Any]) -> None:
        self.faces = sorted(faces, key=lambda face: (face.axis, face.sense))
        self.labels = tuple(face.label for face in self.faces)
        low, high = np.min([face.low for face in faces], axis=0), np.max([face.high for face in faces], axis=0)
        self.low, self.high = tuple(low.tolist()), tuple(high.tolist())
        self.is_round = isinstance(faces[0], Sphere)
        self.inside = Round(faces[0].round.centre[:, 0], faces[0].round.radius) if self.is_round else Block(low, high)

    def interior(self, count: int) -> tuple[Array, Array]:
        """Evenly spread points with equal weights: more for a higher `count`, but never a grid."""
        total = min(64 * count**2, 4096)
        return self.inside.evenly(self.inside.fractions(total, 0)), np.full(total, self.inside.measure / total)

    def contains(self, points: Array, slack: float) -> Array:
        with np.errstate(invalid="ignore"):
            return np.linalg.norm(points - self.inside.nearest(points), axis=0) <= slack

    def span(self, index: int) -> tuple[float, float]:
        return self.faces[index].span

    def landmarks(self, axis: int) -> list[float]:
        return [self.low[axis], self.high[axis]]

    def cut(self, axis: int, position: float, seam: Any) -> NoReturn:
        raise unsupported("nothing can be cut")


def convex_of(holder: Hyperbody | Sphere | Side) -> Convex:
    if isinstance(holder, Side):
        return Block(np.array(holder.low), np.array(holder.high), holder.sense * np.eye(len(holder.low))[holder.axis])
    return holder.round if isinstance(holder, Sphere) else holder.inside


def shifted(face: Sphere | Side, by: Sequence[float]) -> Sphere | Side:
    if isinstance(face, Sphere):
        return Sphere((face.round.centre[:, 0] + by).tolist(), face.round.radius, face.label)
    low, high = (np.add(own, by).tolist() for own in (face.low, face.high))
    return Side(low, high, 2 * face.axis + (face.sense > 0), face.label)
