"""Connected pieces of the domain, and cutting them. A face's label is a boundary face's number, or a Seam."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.curves import Line, component
from radialis.geometry.faces import Edge, End, Face, Sample, Seam, segment
from radialis.geometry.quadrature import tensor_gauss
from radialis.geometry.trapezoids import Trapezoid, connected_groups, trapezoids


class Box:
    """A piece that fills its bounding box. `labels` has the low side, then the high side, of each axis."""

    def __init__(self, low: tuple[float, ...], high: tuple[float, ...], labels: tuple[Any, ...]) -> None:
        self.low, self.high, self.labels = low, high, labels

    @property
    def cells(self) -> list["Box"]:
        return [self]

    def span(self, index: int) -> tuple[float, float]:
        """The parameters at the start and end of a face."""
        if len(self.low) == 1:
            return (0.0, 1.0) if index else (1.0, 0.0)
        along = 1 - index // 2
        return (self.low[along], self.high[along]) if index in (1, 2) else (self.high[along], self.low[along])

    @property
    def faces(self) -> list[Face]:
        if len(self.low) == 1:
            return [End(self.low[0], -1, self.labels[0]), End(self.high[0], 1, self.labels[1])]
        a, c = complex(*self.low), complex(*self.high)
        b, d = complex(c.real, a.imag), complex(a.real, c.imag)
        return [segment(*ends, label) for ends, label in zip(((d, a), (b, c), (a, b), (c, d)), self.labels, strict=True)]

    def locate(self, reference: Array) -> Sample:
        points = np.array([a + (b - a) * part for a, b, part in zip(self.low, self.high, reference, strict=True)])
        volume = math.prod(b - a for a, b in zip(self.low, self.high, strict=True))
        return Sample(points, np.full(reference.shape[1:], volume), None)

    def interior(self, count: int) -> tuple[Array, Array]:
        """Points and weights that pin down a polynomial of degree below `count`."""
        nodes, weights = tensor_gauss((count,) * len(self.low))
        sample = self.locate(nodes)
        return sample.points, weights * sample.density

    def contains(self, points: Array, slack: float) -> Array:
        return ((points.T >= np.array(self.low) - slack) & (points.T <= np.array(self.high) + slack)).all(axis=1)

    def landmarks(self, axis: int) -> list[float]:
        """Coordinates that a cut should keep away from."""
        return [self.low[axis], self.high[axis]]

    def cut(self, axis: int, position: float, seam: Seam) -> tuple[list["Piece"], list["Piece"]]:
        """The pieces below and above a plane."""
        low, high, labels = self.low, self.high, self.labels
        return (
            [Box(low, (*high[:axis], position, *high[axis + 1 :]), (*labels[: 2 * axis + 1], seam, *labels[2 * axis + 2 :]))],
            [Box((*low[:axis], position, *low[axis + 1 :]), high, (*labels[: 2 * axis], seam, *labels[2 * axis + 1 :]))],
        )


class Outline:
    """A piece of the plane with any boundary."""

    def __init__(self, edges: list[Edge]) -> None:
        self.faces = sorted(edges, key=lambda edge: (edge.start.real, edge.start.imag))  # so that translates agree
        self.labels = tuple(edge.label for edge in self.faces)
        x, y = self.landmarks(0), self.landmarks(1)
        self.low, self.high = (min(x), min(y)), (max(x), max(y))

    @cached_property
    def cells(self) -> list[Trapezoid]:
        return trapezoids(self.faces)

    def span(self, index: int) -> tuple[float, float]:
        return self.faces[index].span

    def interior(self, count: int) -> tuple[Array, Array]:
        """Each cell gets its share of the points of a Chebyshev grid on the bounding box."""
        points, weights = [], []
        for cell in self.cells:
            x, bottom, top = cell.corners()
            across = self._share(1, min(bottom), max(top))
            along = max(self._share(0, *x), self._share(1, *bottom), self._share(1, *top))
            counts = tuple(min(2 * math.ceil(0.55 * count * share + 0.9), count + count % 2) for share in (along, across))
            nodes, reference_weights = tensor_gauss(counts)
            sample = cell.locate_grid(nodes.reshape(2, *counts))
            points.append(sample.points.reshape(2, -1))
            weights.append(reference_weights * sample.density.ravel())
        return np.concatenate(points, axis=1), np.concatenate(weights)

    def _share(self, axis: int, start: float, end: float) -> float:
        low, width = self.low[axis], self.high[axis] - self.low[axis]
        first, last = (math.acos(min(max(2 * (value - low) / width - 1, -1), 1)) for value in (start, end))
        return abs(first - last) / math.pi

    def contains(self, points: Array, slack: float) -> Array:
        inside = np.zeros(points.shape[1], dtype=bool)
        for cell in self.cells:
            near = np.flatnonzero((points[0] >= cell.left - slack) & (points[0] <= cell.right + slack) & ~inside)
            if len(near):
                inside[near] = cell.contains(points[0, near], points[1, near], slack)
        return inside

    def landmarks(self, axis: int) -> list[float]:
        return [edge.start.imag for edge in self.faces] if axis else [edge.start.real for edge in self.faces]

    def cut(self, axis: int, position: float, seam: Seam) -> tuple[list["Piece"], list["Piece"]]:
        sides: tuple[list[Edge], list[Edge]] = ([], [])
        for whole in self.faces:
            first, last = component(whole.start, axis) - position, component(whole.end, axis) - position
            crosses = first < 0 < last or last < 0 < first
            for edge in whole.divided([whole.crossing(axis, position)]) if crosses else [whole]:
                offset = (component(edge.start, axis) - position) + (component(edge.end, axis) - position)
                inward = component(1j * (edge.end - edge.start), axis)  # decides for an edge on the line
                sides[(offset or inward) > 0].append(edge)
        loose: dict[complex, int] = {}
        for edge in sides[0]:
            for point, change in ((edge.end, 1), (edge.start, -1)):
                if component(point, axis) == position:
                    loose[point] = loose.get(point, 0) + change
        ends = sorted((p for p, n in loose.items() for _ in range(abs(n))), key=lambda p: p.imag - p.real)
        closing = [segment(a, b, seam) for a, b in zip(ends[::2], ends[1::2], strict=True) if a != b]
        below, above = sides[0] + closing, sides[1] + [edge.reversed() for edge in closing]
        if len(closing) == 1:
            return [_piece(below)], [_piece(above)]
        return connected_pieces(below), connected_pieces(above)


Piece = Box | Outline


def connected_pieces(faces: list[Any]) -> list[Piece]:
    """The separate pieces that a closed boundary encloses."""
    if faces and isinstance(faces[0], End):
        ends = sorted(faces, key=lambda end: end.position)
        return [Box((a.position,), (b.position,), (a.label, b.label)) for a, b in zip(ends[::2], ends[1::2], strict=True)]
    return [_piece(edges) for edges in connected_groups(faces)]


def _piece(edges: list[Edge]) -> Piece:
    outline = Outline(edges)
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
