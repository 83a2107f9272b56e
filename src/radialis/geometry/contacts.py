"""Where edges meet, and on which side of an outline a point lies."""

from collections.abc import Iterator

import numpy as np

from radialis.arrays import Array
from radialis.geometry.curves import Line
from radialis.geometry.faces import Edge, extents
from radialis.geometry.roots import zeros

_BLOCK = 512


def near_pairs(first: list[Edge], second: list[Edge], slack: float) -> Iterator[tuple[int, int]]:
    """The pairs of edges whose bounding boxes meet."""
    (low, high), (other_low, other_high) = extents(first), extents(second)
    for start in range(0, len(first), _BLOCK):
        block = np.s_[:, start : start + _BLOCK, None]
        meet = (low[block] <= other_high[:, None] + slack) & (high[block] >= other_low[:, None] - slack)
        for i, j in np.argwhere(meet.all(axis=0)).tolist():
            yield start + i, j


def parameter_on(edge: Edge, point: complex, slack: float) -> float | None:
    """The point's parameter, if it lies on the edge."""
    a, b = edge.start, edge.end
    if not min(a.real, b.real) - slack <= point.real <= max(a.real, b.real) + slack:
        return None
    if not min(a.imag, b.imag) - slack <= point.imag <= max(a.imag, b.imag) + slack:
        return None
    t = float(edge.foot(point))
    return t if abs(edge.curve.at(t) - point) <= slack else None


def contacts(edge: Edge, other: Edge, slack: float) -> list[tuple[float, float]]:
    """The parameters, on each edge, of the points where they cross, touch, or begin to overlap."""
    found = []
    for t, point in ((edge.t0, edge.start), (edge.t1, edge.end)):
        if (s := parameter_on(other, point, slack)) is not None:
            found.append((t, s))
    for s, point in ((other.t0, other.start), (other.t1, other.end)):
        if (own := parameter_on(edge, point, slack)) is not None:
            found.append((own, s))
    low, high = edge.limits
    if isinstance(edge.curve, Line) and isinstance(other.curve, Line):
        slope = (edge.curve.direction / other.curve.direction).imag
        crossings = (
            [] if found or not slope else [((other.start - edge.curve.origin) / other.curve.direction).imag / slope]
        )
    else:
        crossings = zeros(lambda t: other.curve.gap(edge.curve.at(t), *other.limits), low, high, slack)
    for t in crossings:
        s = parameter_on(other, edge.curve.at(t), slack) if low <= t <= high else None
        if s is not None and not any(_same_contact(edge, other, t, known, slack) for known, _ in found):
            found.append((t, s))
    return found


def _same_contact(edge: Edge, other: Edge, t: float, known: float, slack: float) -> bool:
    """Curves that touch stay within `slack` for a long way, all of which is one contact."""
    return parameter_on(other, edge.curve.at((t + known) / 2), slack) is not None


def encloses(edges: list[Edge], points: Array) -> Array:
    """Whether each complex point, which must not lie on the outline, is inside it."""
    inside = np.zeros(len(points), dtype=bool)
    x = points.real
    least, most = x.min(), x.max()
    for edge in edges:
        left, right = sorted((edge.start.real, edge.end.real))
        if left <= most and right > least:
            below = np.flatnonzero((left <= x) & (x < right))
            if len(below):
                inside[below] ^= edge.height(x[below]) > points[below].imag
    return inside


def welded(edges: list[Edge], slack: float) -> list[Edge]:
    """The edges with coordinates that differ by rounding made equal, and edges of no length dropped."""
    ends = np.array([(edge.start, edge.end) for edge in edges]).ravel()
    for values in (ends.real, ends.imag):
        order = np.argsort(values)
        ranked = values[order]
        is_first = np.concatenate([[True], np.diff(ranked) > slack])
        first = np.flatnonzero(is_first)
        middle = (first + np.append(first[1:], len(ranked))) // 2
        values[order] = ranked[middle][np.cumsum(is_first) - 1]
    pairs = ends.reshape(-1, 2).tolist()
    return [Edge(e.curve, e.t0, e.t1, a, b, e.label) for e, (a, b) in zip(edges, pairs, strict=True) if a != b]
