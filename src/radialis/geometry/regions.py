"""The named shapes as parts of the domain."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, unknown
from radialis.geometry.booleans import combine, parted
from radialis.geometry.box import Box
from radialis.geometry.contacts import parameter_on
from radialis.geometry.faces import MIDDLE, End, Face, Seam
from radialis.geometry.frame import Frame
from radialis.geometry.pieces import Piece, any_contains, connected_pieces
from radialis.geometry.shapes import Shape, Tag
from radialis.geometry.sheets import Sheet
from radialis.language import graph
from radialis.language.graph import Expr


class Region:
    """Called with points in the user's coordinates, it gives -1 inside and 1 outside.

    `faces` are in the frame, as are `walls`, those of the domain.
    """

    def __init__(self, shape: Shape, frame: Frame, walls: Sequence[Face]) -> None:
        self.shape, self._frame, self._walls = shape, frame, walls
        self.faces: list[Face] = frame.placed(shape)
        self.pieces = connected_pieces(self.faces)

    def __call__(self, points: Array) -> Array:
        inside = self.holds(self._frame.to_local(np.reshape(points, (len(points), -1))), self._frame.rounding)
        return np.where(inside, -1.0, 1.0).reshape(np.shape(points)[1:])

    def holds(self, points: Array, slack: float) -> Array:
        """For points of the frame."""
        return any_contains(self.pieces, points, slack)

    @cached_property
    def inner_faces(self) -> list[Face]:
        """Those that have the domain on both sides."""
        slack = self._frame.precision
        return [face for face in self.faces if not lies_on(self._walls, face.locate(MIDDLE).points[:, 0], slack)]

    def clipped(self, piece: Piece) -> list[Piece]:
        """What it has of a piece."""
        if len(piece.low) == 1:
            spans = [(max(own.low, piece.low), min(own.high, piece.high)) for own in self.pieces]
            return [Box(low, high, (None, None)) for low, high in spans if high[0] - low[0] > self._frame.rounding]
        if len(piece.low) == 3:
            from radialis.geometry.solids.dividing import inside_and_outside, with_seams

            return inside_and_outside(piece, with_seams(self.faces))[0]
        outline: list[Any] = [face.relabelled(Seam()) for face in self.faces]
        inside, outside = parted(piece.faces, outline)  # type: ignore[arg-type]
        return connected_pieces(inside) if outside else [piece]


def lies_on(faces: Sequence[Face], point: Array, slack: float) -> bool:
    def holds(face: Face) -> bool:
        if isinstance(face, Sheet):
            return not np.isnan(face.normals_at(point[:, None], slack)).any()
        if isinstance(face, End):
            return abs(face.position - point[0]) <= slack
        return parameter_on(face, complex(*point), slack) is not None

    return any(map(holds, faces))


class Regions:
    """Gives each named shape one leaf, which is negative in what the shape has of the domain."""

    def __init__(self, shapes: Mapping[str, Shape], whole: Shape, frame: Frame) -> None:
        self.shapes, self._whole, self._frame = shapes, whole, frame
        self.levels: dict[str, Expr] = {}
        self._borrowed: dict[Expr, Expr] = {}

    @cached_property
    def _walls(self) -> list[Face]:
        return self._frame.placed(self._whole)

    def level(self, name: str) -> Expr:
        if name not in self.levels:
            if name not in self.shapes:
                raise unknown("shape", name, self.shapes)
            if (level := self._leaf(self.shapes[name])) is None:
                raise ProblemError(f"the shape '{name}' has nothing of the domain in it")
            self.levels[name] = level
        return self.levels[name]

    def _leaf(self, shape: Shape) -> Expr | None:
        if shape.dimension == 3:  # so that no sheet is partly a wall and partly inside the domain
            stretch = object()
            tagged = [face.relabelled(Tag(face.label.names, (face.label.stretch, stretch))) for face in shape.faces]
            shape = Shape(3, tagged)
        within = combine("&", self._whole, shape)
        return graph.region(Region(within, self._frame, self._walls)) if within.faces else None

    def borrowed(self, formula: Expr) -> Expr:
        """A formula of another problem, with what its regions have of this domain in their place."""
        for leaf in graph.leaves([formula], graph.POSITION):
            if leaf.op == "region" and leaf not in self._borrowed:
                self._borrowed[leaf] = self._leaf(leaf.value.shape) or graph.ONE
        return graph.substitute(formula, self._borrowed)

    def surrounds(self, points: Array) -> Array:
        """Whether the domain lies all round each point, which is in the user's coordinates."""
        if not points.size:
            return np.zeros(0, dtype=bool)
        whole, steps = Region(self._whole, self._frame, self._walls), 1e-5 * self._frame.size * np.eye(len(points))
        return np.all([whole(points + step[:, None]) < 0 for step in (*steps, *-steps)], axis=0)
