"""Primitive shapes and their transforms. A shape is the list of its faces, each labelled with its names."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from radialis.errors import ProblemError
from radialis.geometry.contacts import contacts, near_pairs, welded
from radialis.geometry.curves import Ellipse, Line, Traced
from radialis.geometry.faces import (
    Edge,
    End,
    arcs,
    bounds,
    closed_arcs,
    format_place,
    precision,
    segment,
    split_at_turns,
)
from radialis.geometry.hyper import Sphere, check_dimension
from radialis.geometry.quadrature import gauss
from radialis.geometry.sheets import Side

FACE_LIMIT = 50_000
LENGTH_LIMIT = 1e50  # so that powers of a length do not overflow


class Name(NamedTuple):
    text: str
    side: object = None  # for a bare side name, which primitive's side it is
    moves: int = 0  # how often the face was moved since it got the name


class Tag(NamedTuple):
    """A face's names. Neighbouring faces with equal tags join smoothly."""

    names: frozenset[Name]
    stretch: object


class Shape(NamedTuple):
    dimension: int
    faces: list[Any]


def _tag(side: str | None = None, primitive: object = None) -> Tag:
    return Tag(frozenset([Name(side, primitive)] if side else []), object())


def check_range(longest: float) -> None:
    if longest > LENGTH_LIMIT:
        raise ProblemError(f"the limit for a length is {LENGTH_LIMIT:g}")


def slack_of(edges: list[Edge]) -> float:
    return precision(*bounds(edges))


def interval(left: float, right: float) -> Shape:
    if not left < right:
        raise ProblemError(f"its size must be positive, but it runs from {left:g} to {right:g}")
    primitive = object()
    return Shape(1, [End(left, -1, _tag("left", primitive)), End(right, 1, _tag("right", primitive))])


def rectangle(low: complex, high: complex) -> Shape:
    if not (low.real < high.real and low.imag < high.imag):
        raise ProblemError("its size must be positive: give the lower left corner, then the upper right")
    points = [low, complex(high.real, low.imag), high, complex(low.real, high.imag)]
    return Shape(2, _sides(points, ["bottom", "right", "top", "left"]))


def box(low: Sequence[float], high: Sequence[float]) -> Shape:
    """In three or more dimensions."""
    if not all(a < b for a, b in zip(low, high, strict=True)):
        raise ProblemError("its size must be positive: give the lowest corner, then the highest")
    names, primitive = ["left", "right", "front", "back", "bottom", "top"], object()
    if len(low) == 3:
        return Shape(3, [Side(low, high, index, _tag(name, primitive)) for index, name in enumerate(names)])
    check_dimension(len(low))
    sides = [[f"x{k // 2 + 1}_{('low', 'high')[k % 2]}", *names[k : k + 1]] for k in range(2 * len(low))]
    tags = [Tag(frozenset(Name(name, primitive) for name in own), object()) for own in sides]
    return Shape(len(low), [Side(low, high, index, tag) for index, tag in enumerate(tags)])


def hyperball(centre: Sequence[float], radius: float) -> Shape:
    check_dimension(len(centre))
    return Shape(len(centre), [Sphere(centre, radius, _tag())])


def ellipse(centre: complex, width: float, height: float) -> Shape:
    return Shape(2, closed_arcs(Ellipse(centre, width, 1j * height), _tag()))


def polygon(points: Sequence[complex], sides: Sequence[str] | None = None) -> Shape:
    closed_by_hand = len(points) > 1 and points[0] == points[-1]
    if sides is not None and len(sides) not in (len(points), len(points) - closed_by_hand):
        raise ProblemError(f"it has {len(points) - closed_by_hand} sides but {len(sides)} names")
    return _closed(_sides(points, [*sides, None] if sides else [None] * len(points)))


def curve(trace: Callable[[Any], tuple[Any, Any]], stops: Sequence[float]) -> Shape:
    """A closed curve, smooth between the parameters `stops`."""
    traced = Traced(trace)
    edges = [edge for t0, t1 in pairwise(stops) for edge in arcs(traced, t0, t1, _tag())]
    start, end = edges[0].start, edges[-1].end
    if abs(start - end) > slack_of(edges):
        ends = " to ".join(format_place(point) for point in (start, end))
        raise ProblemError(f"it is not closed: it runs from {ends}")
    return _closed(edges)


def _sides(points: Sequence[complex], names: Sequence[str | None]) -> list[Edge]:
    primitive = object()
    pairs = zip(points, [*points[1:], points[0]], names, strict=False)
    return [segment(start, end, _tag(name, primitive)) for start, end, name in pairs if start != end]


def _closed(edges: list[Edge]) -> Shape:
    """The inside of one loop, of either winding."""
    if len(edges) >= 2:
        slack = slack_of(edges)
        edges = welded(edges, slack)
    if len(edges) < 2 or (len(edges) == 2 and isinstance(edges[0].curve, Line)):
        raise ProblemError("it is empty: it needs at least three different points")
    for i, j in near_pairs(edges, edges, slack):
        if i < j:
            shared = [edges[i].end] * (j == i + 1) + [edges[i].start] * (i == 0 and j == len(edges) - 1)
            runs = edges[i].end - edges[i].start, edges[j].end - edges[j].start
            if shared and (isinstance(edges[i].curve, Traced) or (runs[0] / runs[1]).real >= 0):
                continue  # neighbours meet again only if they are straight and fold back
            for t, _ in contacts(edges[i], edges[j], slack):
                point = edges[i].curve.at(t)
                if all(abs(point - vertex) > 4 * slack for vertex in shared):
                    raise ProblemError(f"it crosses itself at {format_place(point)}")
    area = enclosed_area(edges)
    if abs(area) <= slack * sum(abs(edge.end - edge.start) for edge in edges) / 4:
        raise ProblemError("it is empty: it encloses no area")
    if area < 0:
        edges = [edge.reversed() for edge in reversed(edges)]
    return Shape(2, edges)


def enclosed_area(edges: list[Edge]) -> float:
    """Negative for a clockwise loop."""
    return sum(_swept_area(edge, edges[0].start) for edge in edges)


def _swept_area(edge: Edge, pole: complex) -> float:
    if isinstance(edge.curve, Line):
        return ((edge.start - pole).conjugate() * (edge.end - pole)).imag / 2
    nodes, weights = gauss(12)
    t = edge.t0 + (edge.t1 - edge.t0) * nodes
    return float((np.conj(edge.curve.at(t) - pole) * edge.curve.velocity(t)).imag @ weights * (edge.t1 - edge.t0) / 2)


def moved(shape: Shape, turn: complex, shift: complex) -> Shape:
    """The image under z -> turn*z + shift."""
    if shape.dimension == 1:
        return Shape(1, [end._replace(position=end.position + shift.real) for end in shape.faces])
    images = {edge.curve: edge.curve.moved(turn, shift) for edge in shape.faces}
    edges: list[Edge] = []
    for edge in shape.faces if turn == 1 else _rejoined(shape.faces):
        start, end = turn * edge.start + shift, turn * edge.end + shift
        if isinstance(edge.curve, Line):
            edges += [segment(start, end, edge.label)] if start != end else []
        else:
            image = Edge(images[edge.curve], edge.t0, edge.t1, start, end, edge.label)
            edges += [image] if turn == 1 else split_at_turns(image)
    return Shape(2, edges)


def _rejoined(edges: list[Edge]) -> list[Edge]:
    """Undo the splits at turning points, which a rotation moves. Splits where other edges meet are kept."""
    starts, joined = Counter(edge.start for edge in edges), edges[:1]
    for edge in edges[1:]:
        last = joined[-1]
        if (last.curve, last.label, last.t1) == (edge.curve, edge.label, edge.t0) and starts[edge.start] == 1:
            joined[-1] = last._replace(t1=edge.t1, end=edge.end)
        else:
            joined.append(edge)
    return joined


def renamed(shape: Shape, change: Callable[[frozenset[Name]], frozenset[Name]]) -> Shape:
    tags = {tag: Tag(change(tag.names), tag.stretch) for tag in {face.label for face in shape.faces}}
    return Shape(shape.dimension, [face.relabelled(tags[face.label]) for face in shape.faces])
