"""Union, difference and intersection of shapes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from radialis.errors import ProblemError
from radialis.geometry.contacts import contacts, encloses, meeting_boxes, near_pairs, parameter_on, welded
from radialis.geometry.faces import Edge, End, bounding_boxes, precision
from radialis.geometry.hyper import unsupported
from radialis.geometry.overlap import AGAINST, ALONG, INSIDE, KEPT, OUTSIDE
from radialis.geometry.shapes import Shape, Tag, slack_of

OVERLAP_LIMIT = 40_000  # pairs of bounding boxes in a union: enough for 10,000 copies that each meet eight


def combine(op: str, first: Shape, second: Shape) -> Shape:
    """A set operation; or with "name", the first shape with the second's names where their outlines coincide."""
    if first.dimension != second.dimension:
        raise ProblemError(f"a {first.dimension}D shape cannot be combined with a {second.dimension}D one")
    if first.dimension > 3 and op == "name":
        return first
    if first.dimension > 3:
        raise unsupported("there are no regions, and shapes cannot be combined,")
    if not first.faces or not second.faces:
        return Shape(first.dimension, [] if op == "&" else first.faces + second.faces * (op == "+"))
    if first.dimension == 3:
        from radialis.geometry.solids import combining

        return combining.combine(op, first, second)
    own, others = (_compare_ends if first.dimension == 1 else _compare_edges)(first.faces, second.faces)
    kept, kept_of_second = KEPT[op]
    faces = [
        face if twin is None else face.relabelled(Tag(face.label.names | twin.label.names, face.label.stretch))
        for face, place, twin in own
        if place in kept
    ]
    for face, place, _ in others:
        if place == kept_of_second:
            faces.append(face if op != "-" else _flipped(face))
    if first.dimension == 2 and faces:
        faces = welded(faces, slack_of(first.faces + second.faces))
    return Shape(first.dimension, faces)


def parted(edges: list[Edge], outline: list[Edge], blur: float = 0.0) -> tuple[list[Edge], list[Edge]]:
    """The boundaries of what lies inside an outline and outside it. Where the two meet, both have its edges.

    `blur` is how far off their points may be from having been found in other coordinates.
    """
    own, others = _compare_edges(edges, outline, blur)
    placed: list[tuple[Edge, bool | None]] = [(edge, place in (INSIDE, ALONG)) for edge, place, _ in own]
    placed += [(edge, None) for edge, place, _ in others if place == INSIDE]
    marked = welded([edge.relabelled((edge.label, side)) for edge, side in placed], max(slack_of(edges), blur))
    inside, outside, shared = (
        [e.relabelled(e.label[0]) for e in marked if e.label[1] is side] for side in (True, False, None)
    )
    return inside + shared, outside + [edge.reversed() for edge in shared]


def union(shapes: Sequence[Shape]) -> Shape:
    """The union of many shapes, in halves, so that the work grows gently with their number."""
    if len(shapes) == 1:
        return shapes[0]
    if shapes[0].dimension == 3:
        from radialis.geometry.solids import combining

        return combining.union(shapes)
    if shapes[0].dimension == 2 and all(shape.faces for shape in shapes) and _apart(shapes):
        return Shape(2, [face for shape in shapes for face in shape.faces])
    return combine("+", union(shapes[: len(shapes) // 2]), union(shapes[len(shapes) // 2 :]))


def _apart(shapes: Sequence[Shape]) -> bool:
    """Whether no two bounding boxes meet. Shapes that pile up are refused, since each cuts all the others."""
    low, high = np.split(bounding_boxes([shape.faces for shape in shapes]), 2)
    reach = high + precision(low.min(axis=1), high.max(axis=1))
    pairs = ((i, j) for i, j in meeting_boxes(low, reach, low, reach) if i < j)
    if (count := len(list(islice(pairs, OVERLAP_LIMIT + 1)))) > OVERLAP_LIMIT:
        raise ProblemError(f"more than {OVERLAP_LIMIT:,} pairs of the shapes overlap, which is the limit")
    return not count


def _flipped(face: Any) -> Any:
    return face._replace(outward=-face.outward) if isinstance(face, End) else face.reversed()


Placed = list[tuple[Any, int, Any]]  # a face, where it lies, and the other shape's face that coincides with it


def _compare_ends(first: list[End], second: list[End]) -> tuple[Placed, Placed]:
    positions = np.array([[end.position for end in first + second]])
    slack = precision(positions.min(axis=1), positions.max(axis=1))

    def place(end: End, others: list[End]) -> tuple[End, int, End | None]:
        for other in others:
            if abs(other.position - end.position) <= slack:
                return end, ALONG if other.outward == end.outward else AGAINST, other
        return end, sum(other.position < end.position for other in others) % 2, None

    return [place(end, second) for end in first], [place(end, first) for end in second]


def _compare_edges(first: list[Edge], second: list[Edge], blur: float = 0.0) -> tuple[Placed, Placed]:
    slack = max(slack_of(first + second), blur)
    met: dict[tuple[int, int], list[tuple[float, Edge]]] = defaultdict(list)
    for i, j in near_pairs(first, second, slack):
        for t, s in contacts(first[i], second[j], slack):
            met[0, i].append((t, second[j]))
            met[1, j].append((s, first[i]))

    def place(side: int, edges: list[Edge], others: list[Edge]) -> Placed:
        parts: list[tuple[Edge, int, Edge | None, int]] = []
        probes: list[complex] = []
        clear_end = None  # of the last edge, if it met nothing: one that goes on from it lies on the same side
        for index, whole in enumerate(edges):
            meetings = met.get((side, index), [])
            if not meetings and whole.start == clear_end:
                parts.append((whole, OUTSIDE, None, len(probes) - 1))
            else:
                for edge in whole.divided_at([t for t, _ in meetings], slack):
                    parts.append((edge, *_overlap(edge, [other for _, other in meetings], slack), len(probes)))
                    probes.append(edge.curve.at(edge.middle))
            clear_end = None if meetings else whole.end
        inside = encloses(others, probes)
        return [(edge, inside[probe] if twin is None else way, twin) for edge, way, twin, probe in parts]

    return place(0, first, second), place(1, second, first)


def _overlap(edge: Edge, candidates: list[Edge], slack: float) -> tuple[int, Edge | None]:
    t = edge.middle
    for other in candidates:
        if (s := parameter_on(other, edge.curve.at(t), slack)) is not None:
            return ALONG if (edge.heading(t) / other.heading(s)).real > 0 else AGAINST, other
    return OUTSIDE, None
