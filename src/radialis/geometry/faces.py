"""The parts that a boundary is made of: ends of an interval, and edges in the plane."""

import operator
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.errors import format_point
from radialis.geometry.curves import Curve, Line, Traced, component
from radialis.geometry.quadrature import Sample
from radialis.geometry.sheets import Sheet

MIDDLE = np.array([[0.47]])  # of a face, but clear of what symmetry puts at its very middle


class Seam:
    """The label of faces that pieces share: a cut, or a periodic pair. Both sides use one parameter.

    In space, `shift` takes a periodic face whose sense is positive to its image. A seam that `is_cut` only divides
    the work; others are true faces, such as those of a region.
    """

    __slots__ = ("is_cut", "is_divided", "shift")

    def __init__(self, shift: Array | None = None, is_cut: bool = True) -> None:
        self.shift, self.is_cut = shift, is_cut and shift is None
        self.is_divided = False  # whether something besides cuts has divided its faces


class End(NamedTuple):
    """An end of an interval."""

    position: float
    outward: float
    label: Any

    @property
    def span(self) -> tuple[float, float]:
        return (0.0, 1.0) if self.outward > 0 else (1.0, 0.0)

    def locate(self, reference: Array) -> Sample:
        ones = np.ones(reference.shape[1:])
        return Sample(self.position * ones[None], ones, self.outward * ones[None])

    def relabelled(self, label: Any) -> "End":
        return self._replace(label=label)


class Edge(NamedTuple):
    """A stretch of a curve with the domain on its left. Neither x nor y reverses along it."""

    curve: Curve
    t0: float
    t1: float
    start: complex  # shared exactly with the neighbouring edges
    end: complex
    label: Any

    @property
    def span(self) -> tuple[float, float]:
        return self.t0, self.t1

    @property
    def limits(self) -> tuple[float, float]:
        return (self.t0, self.t1) if self.t0 < self.t1 else (self.t1, self.t0)

    @property
    def middle(self) -> float:
        """The parameter at MIDDLE."""
        return 0.53 * self.t0 + 0.47 * self.t1

    def heading(self, t: Any) -> Any:
        """The unit tangent in the direction of travel."""
        velocity = self.curve.velocity(t) * (self.t1 - self.t0)
        return velocity / abs(velocity)

    def locate(self, reference: Array) -> Sample:
        """The points at fractions `reference` (1, ...) of the parameter's span."""
        length = self.t1 - self.t0
        place, velocity = self.curve.motion(self.t0 + length * reference[0])
        table, speed = np.empty((5, *place.shape)), abs(velocity)
        table[0], table[1], table[2] = place.real, place.imag, speed * abs(length)
        if isinstance(self.curve, Traced):  # it may stop, and has no normal there
            speed = np.where(speed > 0, speed, np.nan)
        onward = speed if length > 0 else -speed
        table[3], table[4] = velocity.imag / onward, velocity.real / -onward
        return Sample(table[:2], table[2], table[3:])

    def height(self, x: Any) -> Any:
        """y at x, which must be within the edge's range."""
        return self.curve.at(self.curve.reach(0, x, *self.limits)).imag

    def foot(self, point: Any) -> Any:
        low, high = self.limits
        return np.minimum(np.maximum(self.curve.foot(point, low, high), low), high)

    def crossing(self, axis: int, value: float) -> tuple[float, complex]:
        """The parameter and the point at which the edge crosses a line."""
        t = float(self.curve.reach(axis, value, *self.limits))
        ends = component(self.start, 1 - axis), component(self.end, 1 - axis)
        other = min(max(component(self.curve.at(t), 1 - axis), min(ends)), max(ends))
        return t, complex(other, value) if axis else complex(value, other)

    def divided(self, stops: Iterable[tuple[float, complex]]) -> list["Edge"]:
        """The edges between the given (parameter, point) pairs."""
        marks = [(self.t0, self.start), *sorted(stops, key=operator.itemgetter(0), reverse=self.t1 < self.t0)]
        marks.append((self.t1, self.end))
        return [Edge(self.curve, s, t, a, b, self.label) for (s, a), (t, b) in pairwise(marks)]

    def divided_at(self, parameters: Iterable[float], slack: float) -> list["Edge"]:
        """Like `divided`, leaving out stops within `slack` of an end or of each other."""
        stops: list[tuple[float, complex]] = []
        for t in sorted(parameters):
            point = complex(self.curve.at(t))
            if all(abs(point - other) > slack for other in (self.start, self.end, *(p for _, p in stops[-1:]))):
                stops.append((t, point))
        return self.divided(stops) if stops else [self]

    def reversed(self) -> "Edge":
        return Edge(self.curve, self.t1, self.t0, self.end, self.start, self.label)

    def relabelled(self, label: Any) -> "Edge":
        return Edge(self.curve, self.t0, self.t1, self.start, self.end, label)


Face = End | Edge | Sheet


def as_pairs(points: Any) -> Array:
    return np.array([points.real, points.imag])


def format_place(point: complex) -> str:
    return format_point((point.real, point.imag))


def segment(start: complex, end: complex, label: Any) -> Edge:
    """A straight edge whose parameter is the coordinate that it mostly runs along."""
    run = end - start
    t0, t1 = (start.imag, end.imag) if abs(run.imag) > abs(run.real) else (start.real, end.real)
    direction = run / (t1 - t0)
    return Edge(Line(start - direction * t0, direction), t0, t1, start, end, label)


def arcs(curve: Curve, t0: float, t1: float, label: Any) -> list[Edge]:
    """A stretch of a curve, split where x or y reverses."""
    whole = Edge(curve, t0, t1, complex(curve.at(t0)), complex(curve.at(t1)), label)
    low, high = whole.limits
    margin = 1e-9 * (high - low)
    turns = sorted(t for t in curve.turns(low, high) if low + margin < t < high - margin)
    turns = [t for t, before in zip(turns, [low, *turns], strict=False) if t - before > margin]
    return whole.divided([(t, complex(curve.at(t))) for t in turns])


def split_at_turns(edge: Edge) -> list[Edge]:
    """`arcs` that keep the ends exactly."""
    edges = arcs(edge.curve, edge.t0, edge.t1, edge.label)
    edges[0] = edges[0]._replace(start=edge.start)
    edges[-1] = edges[-1]._replace(end=edge.end)
    return edges


def closed_arcs(curve: Curve, label: Any) -> list[Edge]:
    """One turn of an ellipse, which ends exactly where it starts."""
    edges = arcs(curve, 0.0, 2 * np.pi, label)
    return [*edges[:-1], edges[-1]._replace(end=edges[0].start)]


def extents(edges: list[Edge]) -> tuple[Array, Array]:
    """The corners (axis, edge) of each edge's bounding box."""
    ends = np.array([[edge.start for edge in edges], [edge.end for edge in edges]], dtype=complex)
    starts, ends = ends.view(float).reshape(2, -1, 2).swapaxes(1, 2)
    return np.minimum(starts, ends, order="C"), np.maximum(starts, ends, order="C")


def bounds(edges: list[Edge]) -> tuple[tuple[float, float], tuple[float, float]]:
    """The corners of the bounding box of them all."""
    ends = [edge.start for edge in edges] + [edge.end for edge in edges]
    x, y = [end.real for end in ends], [end.imag for end in ends]
    return (min(x), min(y)), (max(x), max(y))


def bounding_boxes(outlines: list[list[Edge]]) -> Array:
    """Rows of the left, bottom, right and top of each list of edges."""
    low, high = extents([edge for edges in outlines for edge in edges])
    starts = np.cumsum([0, *map(len, outlines[:-1])])
    return np.vstack([np.minimum.reduceat(low, starts, axis=1), np.maximum.reduceat(high, starts, axis=1)])


def precision(low: Collection[float], high: Collection[float]) -> float:
    """The distance below which two points of a shape with this bounding box are the same."""
    return float(1e-10 * max(map(operator.sub, high, low)) + 4e-15 * max(map(abs, (*low, *high))))
