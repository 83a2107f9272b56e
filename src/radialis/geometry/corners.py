"""The points at which a plane outline turns, or its condition may change."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from radialis.geometry.curves import Line, Traced
from radialis.geometry.faces import Edge, Seam


class Corner(NamedTuple):
    point: complex
    direction: complex  # of the edge that leaves it; the domain lies counter-clockwise from there
    angle: float  # inside the domain
    leaving: Any  # the labels of its faces
    arriving: Any
    is_curved: bool
    is_blend: bool = False  # whether one curve runs on into another, as at the end of a fillet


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


def find_corners(edges: list[Edge]) -> list[Corner]:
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
