"""Lines, arcs and splines as they are drawn. A stroke is an Edge along which x and y may still reverse."""

import cmath
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.curves import Ellipse, Line
from radialis.geometry.drawings.limits import DEGREE_LIMIT, check_edges, check_numbers
from radialis.geometry.faces import Edge, segment, split_at_turns
from radialis.geometry.splines import Nurbs, Spline

_FLAT = 1e-4  # radians; the centre of a flatter arc is so far off that its points would lose digits
_HANDLE = 1e-6  # of the way to the next control point


class Affine(NamedTuple):
    """Where the unit steps along x and y go, and where the origin does."""

    x: complex = 1
    y: complex = 1j
    shift: complex = 0

    def step(self, z: Any) -> Any:
        return self.x * z.real + self.y * z.imag

    def point(self, z: Any) -> Any:
        return self.step(z) + self.shift

    def after(self, inner: "Affine") -> "Affine":
        return Affine(self.step(inner.x), self.step(inner.y), self.point(inner.shift))


def line(start: complex, end: complex) -> list[Edge]:
    check_numbers(start, end)
    return [segment(start, end, None)] if start != end else []


def polyline(points: Sequence[complex]) -> list[Edge]:
    check_edges(len(points) - 1)
    return [stroke for start, end in pairwise(points) for stroke in line(start, end)]


def arc(
    centre: complex, first: complex, second: complex, t0: float, t1: float, ends: Sequence[complex] = ()
) -> list[Edge]:
    """centre + first*cos(t) + second*sin(t), for any two conjugate semi-diameters."""
    check_numbers(centre, first, second, t0, t1)
    drawn = Ellipse(centre, first, second)
    start, end = ends or (drawn.at(float(t0)), drawn.at(float(t1)))
    if abs(t1 - t0) < _FLAT:
        outward = Ellipse(0, first, second).at((t0 + t1) / 2)
        return bezier([start, (start + end) / 2 + outward * ((t1 - t0) / 2) ** 2, end]) if start != end else []
    forward, backward = (first - 1j * second) / 2, (first + 1j * second) / 2  # the factors of exp(it) and exp(-it)
    if abs(backward) > abs(forward):  # an Ellipse runs counter-clockwise
        forward, backward, t0, t1 = backward, forward, -t0, -t1
    if abs(backward) <= 1e-14 * abs(forward):
        backward = 0
    major, minor = abs(forward) + abs(backward), abs(forward) - abs(backward)
    if minor <= 1e-12 * major:
        return line(start, end)
    axis = cmath.rect(1, cmath.phase(forward * backward) / 2 % math.pi) if backward else 1 + 0j
    lead = cmath.phase(forward / axis)
    return [Edge(Ellipse(centre, major * axis, 1j * minor * axis), t0 + lead, t1 + lead, start, end, None)]


def ellipse(centre: complex, width: float, height: float) -> list[Edge]:
    return arc(centre, width, 1j * height, 0, math.tau, [centre + width] * 2)


def bulged(start: complex, end: complex, bulge: float) -> list[Edge]:
    """`bulge` is the tangent of a quarter of the angle, counter-clockwise."""
    if abs(bulge) < 1e-10 or start == end:
        return line(start, end)
    radius = (start - end) / 2 * (1 + 0.5j * (1 / bulge - bulge))
    return arc(start - radius, radius, 1j * radius, 0, 4 * math.atan(bulge), (start, end))


def bezier(points: Sequence[complex]) -> list[Edge]:
    return spline(np.array(points), np.ones(len(points)), np.repeat([0.0, 1.0], len(points)))


def spline(points: Array, weights: Array, knots: Array) -> list[Edge]:
    """One stroke for each stretch between knots at which the spline may have a corner."""
    check_edges(len(points))
    check_numbers(*points, *weights, *knots)
    degree = len(knots) - len(points) - 1
    if not 0 < degree < len(points) == len(weights) or (np.diff(knots) < 0).any() or weights.min() <= 0:
        raise ProblemError("a spline's control points, weights and knots do not fit together")
    if degree > DEGREE_LIMIT:
        raise ProblemError(f"a spline has degree {degree}, and the limit is {DEGREE_LIMIT}")
    spans = degree + np.flatnonzero(np.diff(knots[degree : len(points) + 1]))
    runs = np.split(spans, np.flatnonzero(np.diff(spans) >= degree) + 1) if len(spans) else []
    return [
        stroke
        for first, last in ((run[0] - degree, run[-1] + 1) for run in runs)
        for stroke in _smooth_spline(points[first:last], weights[first:last], knots[first : last + degree + 1])
    ]


def _smooth_spline(points: Array, weights: Array, knots: Array) -> list[Edge]:
    origin, degree = complex(points[0]), len(knots) - len(points) - 1
    offsets = points - origin
    size = np.abs(offsets).max()
    if not size:
        return []
    # A curve whose handle has no length would stop at its end, and have no direction there.
    for own in (offsets, offsets[::-1]):
        apart = int(np.argmax(np.abs(own - own[0]) > 1e-9 * size))
        own[1:apart] = own[0] + _HANDLE * (own[apart] - own[0]) * np.arange(1, apart)
    curve = Spline(Nurbs(offsets, weights, (knots - knots[degree]) / (knots[-degree - 1] - knots[degree])), 1, origin)
    start = origin if knots[1] == knots[degree] else complex(curve.at(0.0))
    end = complex(points[-1] if knots[-2] == knots[-degree - 1] else curve.at(1.0))
    if start != end and np.abs(((points - start) * abs(end - start) / (end - start)).imag).max() <= 1e-10 * size:
        return line(start, end)
    return [Edge(curve, 0.0, 1.0, start, end, None)]


def monotone(strokes: list[Edge]) -> list[Edge]:
    """The strokes split where x or y reverses."""
    return [edge for own in strokes for edge in ([own] if isinstance(own.curve, Line) else split_at_turns(own))]


def transformed(stroke: Edge, affine: Affine) -> list[Edge]:
    curve, start, end = stroke.curve, affine.point(stroke.start), affine.point(stroke.end)
    if isinstance(curve, Line):
        return line(start, end)
    if isinstance(curve, Ellipse):
        axes = affine.step(curve.first), affine.step(curve.second)
        return arc(affine.point(curve.centre), *axes, stroke.t0, stroke.t1, (start, end))
    assert isinstance(curve, Spline)
    return spline(affine.point(curve.turn * curve.trace.points + curve.shift), curve.trace.weights, curve.trace.knots)


def dragged(stroke: Edge, start: complex, end: complex) -> list[Edge]:
    """The stroke with its ends moved a little. A curve is turned and scaled to fit, so it keeps its kind."""
    if (start, end) == (stroke.start, stroke.end):
        return [stroke]
    if isinstance(stroke.curve, Line):
        return [segment(start, end, stroke.label)] if start != end else []
    t = (stroke.t0 + stroke.t1) / 2
    middle, chord = complex(stroke.curve.at(t)), stroke.end - stroke.start
    reach, move = abs(middle - stroke.start), max(abs(start - stroke.start), abs(end - stroke.end))
    if start == end and reach <= 2 * move:
        return []
    if move <= 1e-12 * reach:
        return [stroke._replace(start=start, end=end)]
    if abs(chord) < 0.3 * reach:  # nearly closed, so its chord says little about how to turn it
        first, second = stroke.divided([(t, middle)])
        return dragged(first, start, middle) + dragged(second, middle, end)
    turn = (end - start) / chord
    return [stroke._replace(curve=stroke.curve.moved(turn, start - turn * stroke.start), start=start, end=end)]
