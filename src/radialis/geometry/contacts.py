"""Where edges meet, and on which side of an outline a point lies."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise

import numpy as np

from radialis.arrays import Array
from radialis.geometry.curves import Curve, Ellipse, Line, Traced
from radialis.geometry.faces import Edge, extents
from radialis.geometry.roots import zeros

_BLOCK = 128
_STUB = 1e6  # slacks; a curve stays within one of its tangent for about the root of that


def near_pairs(first: list[Edge], second: list[Edge], slack: float) -> Iterator[tuple[int, int]]:
    """The pairs of edges whose bounding boxes meet."""
    (low, high), (other_low, other_high) = extents(first), extents(second)
    return meeting_boxes(low - slack, high + slack, other_low, other_high)


def meeting_boxes(low: Array, high: Array, other_low: Array, other_high: Array) -> Iterator[tuple[int, int]]:
    """The pairs of boxes (axis, box) that meet."""
    for own, others in meeting_blocks(low, high, other_low, other_high, _BLOCK):
        yield from zip(own.tolist(), others.tolist(), strict=True)


def meeting_blocks(
    low: Array, high: Array, other_low: Array, other_high: Array, size: int
) -> Iterator[tuple[Array, Array]]:
    """The same as two arrays for each `size` of the first boxes. Neighbours in a list lie close, so they meet few."""
    if low.shape[1] <= size:
        yield _meeting(low, high, other_low, other_high)
        return
    for start in range(0, low.shape[1], size):
        least, most = low[:, start : start + size], high[:, start : start + size]
        _, near = _meeting(least.min(axis=1)[:, None], most.max(axis=1)[:, None], other_low, other_high)
        rows, columns = _meeting(least, most, other_low.take(near, axis=1), other_high.take(near, axis=1))
        yield start + rows, near[columns]


def _meeting(low: Array, high: Array, other_low: Array, other_high: Array) -> tuple[Array, Array]:
    meet = low[:, :, None] <= other_high[:, None]
    meet &= high[:, :, None] >= other_low[:, None]
    places = reduce(np.logical_and, meet).ravel().nonzero()[0]
    rows = places // max(other_low.shape[1], 1)
    return rows, places - rows * other_low.shape[1]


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
    found: list[tuple[float, float]] = []
    if _is_clear_of(edge, other.curve, 2 * slack) or _is_clear_of(other, edge.curve, 2 * slack):
        return found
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


def _is_clear_of(edge: Edge, curve: Curve, slack: float) -> bool:
    """A quick proof, where there is one, that an edge keeps away from the whole of a curve."""
    own = edge.curve
    if isinstance(own, Line) and isinstance(curve, Line):
        first, last = curve.gap(edge.start, 0, 0), curve.gap(edge.end, 0, 0)
        return min(first, last) > slack or max(first, last) < -slack
    if not isinstance(own, Ellipse) or isinstance(curve, Traced):
        return False
    reach = max(abs(own.first), abs(own.second)) + slack
    if isinstance(curve, Line):
        return abs(curve.gap(own.centre, 0, 0)) > reach
    distance, radii = abs(own.centre - curve.centre), (abs(curve.first), abs(curve.second))
    return distance > max(radii) + reach or distance < min(radii) - reach


def _same_contact(edge: Edge, other: Edge, t: float, known: float, slack: float) -> bool:
    """Curves that touch stay within `slack` for a long way, all of which is one contact."""
    return parameter_on(other, edge.curve.at((t + known) / 2), slack) is not None


def encloses(edges: list[Edge], points: list[complex]) -> list[bool]:
    """Whether each point, which must not lie on the outline, is inside it."""
    ranked = sorted((point.real, point.imag, number) for number, point in enumerate(points))
    x, y, numbers = zip(*ranked, strict=True) if ranked else ((), (), ())
    inside = np.zeros(len(points), dtype=bool)  # by rank
    for edge in edges:
        start, end = edge.start, edge.end
        first, last = sorted((bisect_left(x, start.real), bisect_left(x, end.real)))
        if first == last or max(start.imag, end.imag) < min(own := y[first:last]):
            continue
        is_above = min(start.imag, end.imag) > max(own)
        inside[first:last] ^= is_above or edge.height(np.array(x[first:last])) > own
    return [is_inside for _, is_inside in sorted(zip(numbers, inside.tolist(), strict=True))]


def welded(edges: list[Edge], slack: float) -> list[Edge]:
    """The edges with coordinates that differ by rounding made equal, and edges of no length dropped."""
    ends = [edge.start for edge in edges] + [edge.end for edge in edges]
    x, y = _snapped([end.real for end in ends], slack), _snapped([end.imag for end in ends], slack)
    ends = list(map(complex, x, y))
    pairs = zip(edges, ends, ends[len(edges) :], strict=False)
    return _without_stubs([Edge(e.curve, e.t0, e.t1, a, b, e.label) for e, a, b in pairs if a != b], _STUB * slack)


def _snapped(values: list[float], slack: float) -> Iterator[float]:
    """Values with gaps of at most `slack` between them are replaced by their median."""
    ranked, snaps, cluster = sorted(values), {}, []
    for value, following in pairwise([*dict.fromkeys(ranked), math.inf]):
        snaps[value] = value + 0.0  # zero has two signs
        cluster.append(value)
        if following - value > slack:
            if len(cluster) > 1:
                median = ranked[(bisect_left(ranked, cluster[0]) + bisect_left(ranked, following)) // 2]
                snaps |= dict.fromkeys(cluster, median + 0.0)
            cluster = []
    return map(snaps.__getitem__, values)


def _without_stubs(edges: list[Edge], longest: float) -> list[Edge]:
    """Join to its neighbour each short arc that welding made level or upright.

    One lies between a point of tangency and a turn just beside it, on top of the edge that is touched.
    """
    stubs = [
        k
        for k, (curve, _, _, a, b, _) in enumerate(edges)
        if not isinstance(curve, Line) and abs(b - a) < longest and (a.real == b.real or a.imag == b.imag)
    ]
    if not stubs:
        return edges
    kept, meeting = dict(enumerate(edges)), defaultdict(set)
    for k, edge in kept.items():
        meeting[edge.start].add(k)
        meeting[edge.end].add(k)
    for k in stubs:
        for stub in (kept[k], kept[k].reversed()):
            if len(others := meeting[stub.start] - {k}) != 1:
                continue
            other = kept[number := others.pop()]
            before = other if other.end == stub.start else other.reversed()
            runs_on = before.t1 == stub.t0 or isinstance(stub.curve, Ellipse)  # whose parameter may wrap round
            if (before.curve, before.label) == (stub.curve, stub.label) and runs_on and before.start != stub.end:
                longer = before._replace(t1=before.t1 + stub.t1 - stub.t0, end=stub.end)
                kept[number] = longer if before is other else longer.reversed()
                meeting[stub.end] ^= {k, number}
                del kept[k]
                break
    return list(kept.values())
