"""Connected pieces of the domain, and cutting them. A face's label is a boundary face's number, or a Seam."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Any, Union

import numpy as np

from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.geometry.curves import Line, component
from radialis.geometry.faces import Edge, End, Seam, segment
from radialis.geometry.hyper import Hyperbody
from radialis.geometry.quadrature import Sample, tensor_gauss
from radialis.geometry.sheets import Sheet, Side
from radialis.geometry.trapezoids import Trapezoids, connected_groups

if TYPE_CHECKING:
    from radialis.geometry.solids.solid import Solid


class Outline:
    """A piece of the plane with any boundary."""

    sag = 0.0

    def __init__(self, edges: list[Edge]) -> None:
        self.faces = sorted(edges, key=lambda edge: (edge.start.real, edge.start.imag))  # so that translates agree
        self.labels = tuple(edge.label for edge in self.faces)
        x, y = self.landmarks(0), self.landmarks(1)
        self.low, self.high = (min(x), min(y)), (max(x), max(y))

    @cached_property
    def cells(self) -> Trapezoids:
        return Trapezoids(self.faces)

    @property
    def cell_count(self) -> int:
        return len(self.cells)

    def locate(self, reference: Array, cells: Array) -> Sample:
        """Points of the unit square, in the cells that broadcast against them."""
        return self.cells.locate(reference, cells)

    def span(self, index: int) -> tuple[float, float]:
        return self.faces[index].span

    def interior(self, count: int) -> tuple[Array, Array]:
        """Each cell gets its share of the points of a Chebyshev grid on the bounding box."""
        counts = np.minimum(np.maximum(np.ceil(count * self._shares + 0.6), 2), count).astype(int)
        nodes, weights = zip(*map(tensor_gauss, map(tuple, counts.tolist())), strict=True)
        cells = np.arange(len(weights)).repeat([len(own) for own in weights])
        sample = self.cells.locate(np.concatenate(nodes, axis=1), cells, smooth=False)
        return sample.points, np.concatenate(weights) * sample.density

    @cached_property
    def _shares(self) -> Array:
        """Shape (cell, 2): how much of that grid each cell spans, along and across."""
        low, high = np.array([(*self.low, self.low[1]), (*self.high, self.high[1])])[:, :, None, None]
        fractions = 2 * (self.cells.corners - low) / (high - low) - 1
        angles = np.arccos(np.minimum(np.maximum(fractions, -1), 1)) / np.pi
        left, right = angles[:, 0], angles[:, 1]
        across = np.maximum(left[1], right[1]) - np.minimum(left[2], right[2])
        return np.array([np.abs(left - right).max(axis=0), across]).T

    def contains(self, points: Array, slack: float) -> Array:
        return self.cells.contains(points, slack)

    def landmarks(self, axis: int) -> list[float]:
        return [edge.start.imag for edge in self.faces] if axis else [edge.start.real for edge in self.faces]

    def cut(self, axis: int, position: float, seam: Seam) -> tuple[list["Piece"], list["Piece"]]:
        nearest = min(self.landmarks(axis), key=lambda mark: abs(mark - position))
        rounding = 2e-15 * max(map(abs, (*self.low, *self.high)))
        if abs(nearest - position) <= rounding and self.low[axis] < nearest < self.high[axis]:
            position = nearest  # or the cut would leave a sliver beside the vertex
        sides: tuple[list[Edge], list[Edge]] = ([], [])
        loose: dict[complex, int] = defaultdict(int)  # where the edges below end on the line, or start
        for whole in self.faces:
            first, last = component(whole.start, axis) - position, component(whole.end, axis) - position
            if first * last > 0:
                sides[first > 0].append(whole)
                continue
            crosses = first < 0 < last or last < 0 < first
            for edge in whole.divided([whole.crossing(axis, position)]) if crosses else [whole]:
                first, last = component(edge.start, axis) - position, component(edge.end, axis) - position
                inward = component(1j * (edge.end - edge.start), axis)  # decides for an edge on the line
                sides[is_above := (first + last or inward) > 0].append(edge)
                for point, offset, change in () if is_above else ((edge.end, last, 1), (edge.start, first, -1)):
                    loose[point] += change * (not offset)
        ends = sorted((p for p, n in loose.items() for _ in range(abs(n))), key=lambda p: p.imag - p.real)
        closing = [segment(a, b, seam) for a, b in zip(ends[::2], ends[1::2], strict=True) if a != b]
        below, above = sides[0] + closing, sides[1] + [edge.reversed() for edge in closing]
        if len(closing) == 1 and nearest != position:  # at a vertex, a side may fall apart
            return [_simplest(Outline(below))], [_simplest(Outline(above))]
        return connected_pieces(below), connected_pieces(above)


Piece = Union[Box, Outline, Hyperbody, "Solid"]  # solids are imported only where there are some


def connected_pieces(faces: list[Any]) -> list[Piece]:
    """The separate pieces that a closed boundary encloses."""
    if faces and isinstance(faces[0], End):
        ends = sorted(faces, key=lambda end: end.position)
        return [
            Box((a.position,), (b.position,), (a.label, b.label)) for a, b in zip(ends[::2], ends[1::2], strict=True)
        ]
    if faces and isinstance(faces[0], Sheet) and len(faces[0].low) > 3:
        return [Hyperbody(faces)]
    if faces and isinstance(faces[0], Sheet) and len(faces[0].low) == 3 and not _is_box(faces):
        from radialis.geometry.solids.faceted import assembled
        from radialis.geometry.solids.solid import pieces_of

        return pieces_of(assembled(faces))
    if faces and isinstance(faces[0], Side):
        sides = sorted(faces, key=lambda side: (side.axis, side.sense))
        low, high = zip(
            *((a.low[a.axis], b.low[a.axis]) for a, b in zip(sides[::2], sides[1::2], strict=True)), strict=True
        )
        return [Box(low, high, tuple(side.label for side in sides))]
    if len({edge.start.real for edge in faces}) < 2:
        return []
    whole = Outline(faces)
    if len(faces) < 6 and all(isinstance(edge.curve, Line) for edge in faces):
        return [_simplest(whole)]
    groups = connected_groups(whole.faces, whole.cells)
    outlines = [Outline(edges) for edges in groups] if len(groups) > 1 else [whole]
    # Between curves that touch, a cut can leave a stretch with no width.
    return [_simplest(o) for o in outlines if o.low[0] < o.high[0] and o.low[1] < o.high[1]]


def _is_box(faces: list[Sheet]) -> bool:
    return len(faces) == 6 and all(isinstance(face, Side) for face in faces)


def _simplest(outline: Outline) -> Piece:
    edges = outline.faces
    if len(edges) != 4:
        return outline
    labels: list[Any] = [None] * 4
    for edge in edges:
        run = edge.end - edge.start
        along = int(run.real == 0)
        # A box's faces have a coordinate as their parameter; a slanted periodic pair does not.
        by_coordinate = abs(edge.t0 - component(edge.start, along)) <= 1e-12 * abs(edge.t1 - edge.t0)
        if not isinstance(edge.curve, Line) or (run.real and run.imag) or not by_coordinate:
            return outline
        labels[(run.imag > 0) if along else 2 + (run.real < 0)] = edge.label
    return Box(outline.low, outline.high, tuple(labels))


def any_contains(pieces: Iterable[Piece], points: Array, slack: float) -> Array:
    found = [piece.contains(points, slack) for piece in pieces]
    return reduce(or_, found) if found else np.zeros(points.shape[1], dtype=bool)


def interior_samples(pieces: Iterable[Piece], count: int) -> tuple[Array, Array]:
    """Points (axis, point) and weights: the `interior` of each piece, one after the other."""
    points, weights = zip(*(piece.interior(count) for piece in pieces), strict=True)
    return np.concatenate(points, axis=1), np.concatenate(weights)
