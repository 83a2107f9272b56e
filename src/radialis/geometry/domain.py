"""A domain ready to solve on: its frame, pieces, named parts and corners."""

from collections.abc import Container, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.geometry.boundary import find_part
from radialis.geometry.corners import find_corners
from radialis.geometry.frame import Frame
from radialis.geometry.pieces import any_contains, connected_pieces
from radialis.geometry.regions import Regions
from radialis.geometry.sheets import Flaw
from radialis.language.features import Lookout
from radialis.language.graph import Expr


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
        self.corners = find_corners(faces) if self.dimension == 2 else []

    @cached_property
    def extent(self) -> tuple[Array, Array]:
        """The centre and half-widths of the bounding box in the frame, each of shape (axis, 1)."""
        lows, highs = zip(*[(piece.low, piece.high) for piece in self.pieces], strict=True)
        spans = list(zip(map(min, zip(*lows, strict=True)), map(max, zip(*highs, strict=True)), strict=True))
        return np.array([[(a + b) / 2] for a, b in spans]), np.array([[(b - a) / 2] for a, b in spans])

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
