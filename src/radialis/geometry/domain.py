"""A domain ready to solve on: its frame, pieces, named parts and corners."""

import cmath
import math
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.geometry.boundary import find_part
from radialis.geometry.curves import Line, Traced
from radialis.geometry.faces import Edge, Seam
from radialis.geometry.frame import Frame
from radialis.geometry.pieces import any_contains, connected_pieces
from radialis.geometry.regions import Regions
from radialis.geometry.sheets import Flaw
from radialis.language.features import Lookout
from radialis.language.graph import Expr


class Corner(NamedTuple):
    """A point where the boundary turns or its condition may change."""

    point: complex
    direction: complex  # of the edge that leaves it; the domain lies counter-clockwise from there
    angle: float  # inside the domain
    leaving: Any  # the labels of its faces
    arriving: Any
    is_curved: bool
    is_blend: bool = False  # whether one curve runs on into another, as at the end of a fillet


class Domain:
    """`faces` are labelled with their numbers, or with a Seam where they are periodic."""

    def __init__(
        self, frame: Frame, faces: list[Any], parts: dict[str, set[Any] | None], hoops: int, regions: Regions
    ) -> None:
        self.hoops = hoops  # how many directions go round the radius, which is then the first coordinate
        self.frame, self.faces, self.parts, self.regions = frame, faces, parts, regions
        self.radial: set[int] = set()  # the components of the fields that point along the radius
        self.dimension = frame.dimension
        self.pieces = connected_pieces(faces)
        self.corners = _corners(faces) if self.dimension == 2 else []

    @cached_property
    def extent(self) -> tuple[Array, Array]:
        """The centre and half-widths of the bounding box in the frame, each of shape (axis, 1)."""
        spans = np.array([(piece.low, piece.high) for piece in self.pieces])
        low, high = spans[:, 0].min(axis=0)[:, None], spans[:, 1].max(axis=0)[:, None]
        return (low + high) / 2, (high - low) / 2

    @cached_property
    def flaws(self) -> list[Flaw]:
        """In space, where curved faces graze each other too closely for their polygons. The worst is first."""
        if self.dimension != 3:
            return []
        from radialis.geometry.solids.contacts import lost_edges

        bodies: list[Any] = [self, *(level.value for level in self.regions.levels.values())]
        found = {flaw for body in bodies for face in body.faces for flaw in face.flaws}
        found.update(*(lost_edges(piece.hull) for body in bodies for piece in body.pieces if piece.sag))
        return sorted(found, key=lambda flaw: -flaw.volume)

    @cached_property
    def defect(self) -> float:
        """The share of the volume that the flaws may misplace."""
        pieces: list[Any] = self.pieces
        return sum(flaw.volume for flaw in self.flaws) / sum(own.volume for own in pieces) if self.flaws else 0.0

    @cached_property
    def area_defect(self) -> float:
        """The share of the boundary that the flaws may misplace or misname."""
        return sum(flaw.area for flaw in self.flaws) / sum(face.area for face in self.faces) if self.flaws else 0.0

    def contains(self, points: Array, slack: float | None = None) -> Array:
        return any_contains(self.pieces, points, slack or self.frame.precision)

    def lookout(self, formulas: Sequence[Expr], settled: Container[Expr] = ()) -> Lookout:
        centre, halves = self.extent
        return Lookout(formulas, self.frame.axes, (self.frame.to_user(centre), halves), settled)

    def part(self, name: str) -> set[Any]:
        return find_part(self.parts, name)

    def local(self, point: Sequence[float]) -> Array:
        """A point that the user says is in the domain, in the frame and with shape (axis, 1)."""
        local = self.frame.to_local(np.array(point)[:, None])
        if not self.contains(local)[0]:
            raise ProblemError(f"the point {format_point(point)} is outside the domain")
        return local


def _heading_near(edge: Edge, fraction: float) -> complex:
    if isinstance(edge.curve, Line):
        return (edge.end - edge.start) / abs(edge.end - edge.start)
    return complex(edge.heading(edge.t0 + (edge.t1 - edge.t0) * fraction))


def _heading_after(edge: Edge, distance: float) -> complex:
    return _heading_near(edge, distance / abs(edge.end - edge.start))


def _crack_direction(before: Edge, edge: Edge) -> complex | None:
    """The way out of a cusp that points into the domain. A traced curve stops there, so look from nearby."""
    if not (isinstance(before.curve, Traced) or isinstance(edge.curve, Traced)):
        return None
    away, back = _heading_near(edge, 1e-6), -_heading_near(before, 1 - 1e-6)
    return (away + back) / abs(away + back) if -1e-5 < cmath.phase(back / away) < 0 else None


def _vertices(edges: list[Edge]) -> Iterator[tuple[Edge, Edge]]:
    """Each edge, after the one that arrives at its start."""
    arriving_at = defaultdict(list)
    for edge in edges:
        arriving_at[edge.end].append(edge)
    for edge in edges:
        candidates = arriving_at[edge.start]
        before = candidates[0]
        if len(candidates) > 1:  # outlines touch here; look a little way out, which tells a cusp's sides apart
            way = 1e-4 * min(abs(own.end - own.start) for own in (edge, *candidates))
            away = _heading_after(edge, way)
            before = min(candidates, key=lambda own: cmath.phase(_heading_after(own.reversed(), way) / away) % math.tau)
        yield before, edge


def _sector(before: Edge, edge: Edge) -> Corner:
    direction = _heading_near(edge, 1e-13)
    angle = cmath.phase(-_heading_near(before, 1 - 1e-13) / direction) % math.tau
    is_curved = not (isinstance(edge.curve, Line) and isinstance(before.curve, Line))
    is_blend = is_curved and edge.curve is not before.curve and abs(angle - math.pi) < 1e-5
    return Corner(edge.start, direction, angle, edge.label, before.label, is_curved, is_blend)


def sectors(edges: list[Edge]) -> list[Corner]:
    """What a piece has round each of its vertices, straight or not, seams included."""
    return [_sector(before, edge) for before, edge in _vertices(edges)]


def _corners(edges: list[Edge]) -> list[Corner]:
    corners = []
    for before, edge in _vertices(edges):
        if isinstance(edge.label, Seam) or isinstance(before.label, Seam):
            continue
        if (direction := _crack_direction(before, edge)) is not None:
            corners.append(Corner(edge.start, direction, math.tau - 1e-9, edge.label, before.label, True))
            continue
        if (before.curve, before.label, before.t1) == (edge.curve, edge.label, edge.t0):
            continue
        corner = _sector(before, edge)
        if not 1e-5 < corner.angle < math.tau - 1e-5:
            continue  # a cusp that points outward has no singular functions of this kind
        if before.label != edge.label or abs(corner.angle - math.pi) > 1e-9:
            corners.append(corner)
    return corners
