"""From contours to strokes whose ends meet exactly, with each stretch of the outline drawn once."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from radialis.errors import ProblemError
from radialis.geometry.contacts import meeting_boxes, parameter_on
from radialis.geometry.curves import Line
from radialis.geometry.drawings.contours import Contour, Title
from radialis.geometry.drawings.limits import limited
from radialis.geometry.drawings.mending import runs_along
from radialis.geometry.drawings.strokes import dragged, monotone
from radialis.geometry.faces import Edge, as_pairs, extents, format_place

_NEIGHBOURS = 8


@dataclass(frozen=True, eq=False)
class Stretch:
    """The label of a stroke."""

    titles: frozenset[Title]
    contour: int
    is_closed: bool


def joined(contours: list[Contour], exact: float, rounding: float) -> list[Edge]:
    """Points within `exact` are one. Only loose ends move further, so a small feature that is drawn right stays."""
    strokes = [
        stroke.relabelled(Stretch(own.titles, number, own.is_closed))
        for number, own in enumerate(contours)
        for stroke in own.strokes
    ]
    strokes = _single(_snapped(strokes, set(_degrees(strokes)), exact, is_pairing=False), exact, exact)
    strokes = _paired(strokes, exact, rounding)
    strokes = _single(_split(strokes, set(_degrees(strokes)), exact), exact, exact)
    for suspects in (_loose, _degrees):  # a copy of a line may also be in several parts, whose joints are not loose
        if _loose(strokes):
            strokes = _single(_split(strokes, set(suspects(strokes)), rounding), exact, rounding)
            strokes = _paired(strokes, exact, rounding)
    _check_closed(strokes)
    return strokes


def _degrees(strokes: list[Edge]) -> Counter[complex]:
    return Counter(point for stroke in strokes for point in (stroke.start, stroke.end))


def _loose(strokes: list[Edge]) -> set[complex]:
    return {point for point, degree in _degrees(strokes).items() if degree % 2}


def _paired(strokes: list[Edge], exact: float, rounding: float) -> list[Edge]:
    """Joining loose ends shows up strokes that are drawn twice, and dropping those may loosen other ends."""
    count = 0
    while (loose := _loose(strokes)) and len(strokes) != count:
        count, strokes = len(strokes), _single(_snapped(strokes, loose, rounding, is_pairing=True), exact, rounding)
    return strokes


def _snapped(strokes: list[Edge], movable: set[complex], reach: float, is_pairing: bool) -> list[Edge]:
    """Join vertices, the nearest first. When pairing, a vertex is content once it has an even number of strokes."""
    if not strokes:
        return []
    # Lines hold their ends and curves give way, so that a level side stays level.
    straight = [stroke for stroke in strokes if isinstance(stroke.curve, Line)]
    level = _degrees([s for s in straight if s.start.real == s.end.real or s.start.imag == s.end.imag])
    on_line = _degrees(straight)
    points = sorted(_degrees(strokes), key=lambda p: (p in movable, p not in level, p not in on_line, p.real, p.imag))
    places = as_pairs(np.array(points)).T
    distances, nearest = KDTree(places).query(places, k=_NEIGHBOURS, distance_upper_bound=reach)
    rows, columns = np.nonzero(np.isfinite(distances) & (nearest != np.arange(len(points))[:, None]))
    leaders, is_loose = list(range(len(points))), [point in movable for point in points]

    def leader(k: int) -> int:
        while leaders[k] != k:
            k = leaders[k]
        return k

    for _, i, j in sorted(zip(distances[rows, columns], rows.tolist(), nearest[rows, columns].tolist(), strict=True)):
        i, j = sorted((leader(i), leader(j)))
        if i != j and (is_loose[i] or is_loose[j]) and abs(points[i] - points[j]) <= 2 * reach:
            leaders[j], is_loose[i] = i, not (is_pairing and is_loose[i] and is_loose[j])
    goal = {point: points[leader(k)] for k, point in enumerate(points)}
    return [own for stroke in strokes for own in dragged(stroke, goal[stroke.start], goal[stroke.end])]


def _split(strokes: list[Edge], vertices: set[complex], reach: float) -> list[Edge]:
    """Divide each stroke at the vertices that lie on it, so that overlapping strokes have whole parts in common."""
    if not vertices:
        return strokes
    points = list(vertices)
    edges = monotone([stroke.relabelled(number) for number, stroke in enumerate(strokes)])
    (low, high), places = extents(edges), as_pairs(np.array(points))
    stops: dict[int, dict[complex, float]] = defaultdict(dict)
    for i, j in limited(meeting_boxes(low - reach, high + reach, places, places)):
        stroke, point = strokes[edges[i].label], points[j]
        is_inner = min(abs(point - stroke.start), abs(point - stroke.end)) > reach
        if is_inner and (t := parameter_on(edges[i], point, reach)) is not None:
            stops[edges[i].label][point] = t
    goal = {point: complex(strokes[number].curve.at(t)) for number in stops for point, t in stops[number].items()}
    found = []
    for number, stroke in enumerate(strokes):
        feet = {complex(stroke.curve.at(t)): point for point, t in stops[number].items()}
        for part in stroke.divided((stops[number][point], foot) for foot, point in feet.items()):
            ends = (feet.get(end, end) for end in (part.start, part.end))
            found += dragged(part.relabelled(replace(part.label)) if feet else part, *(goal.get(p, p) for p in ends))
    return found


def _single(strokes: list[Edge], exact: float, reach: float) -> list[Edge]:
    """Keep one of the strokes that coincide, with the names of all; or none, where two outlines share a side."""
    between: dict[frozenset[complex], list[list[Edge]]] = defaultdict(list)
    for stroke in strokes:
        groups = between[frozenset((stroke.start, stroke.end))]
        for group in groups:
            slack = exact if stroke.label.is_closed and group[0].label.is_closed else reach
            if runs_along(stroke, monotone(group[:1]), 2 * slack, [0.23, 0.5, 0.81]):
                group.append(stroke)
                break
        else:
            groups.append([stroke])
    found = []
    for group in (group for groups in between.values() for group in groups):
        passes: Counter[int] = Counter()  # of each closed contour, forward less backward
        for stroke in group:
            if stroke.label.is_closed:
                passes[stroke.label.contour] += 1 if stroke.start == group[0].start else -1
        if passes and sum(map(bool, passes.values())) % 2 == 0:
            continue
        kept = max(group, key=lambda stroke: bool(passes[stroke.label.contour]))
        titles = frozenset().union(*(stroke.label.titles for stroke in group))
        found.append(kept if titles == kept.label.titles else kept.relabelled(replace(kept.label, titles=titles)))
    return found


def _check_closed(strokes: list[Edge]) -> None:
    degrees = _degrees(strokes)
    if not (loose := sorted(_loose(strokes), key=lambda point: (point.real, point.imag))):
        return
    ends = [point for point in loose if degrees[point] == 1]
    point, other = (ends or loose)[0], None
    if len(ends) > 1:
        places = as_pairs(np.array(ends)).T
        distances, nearest = KDTree(places).query(places, k=2)
        first = int(distances[:, 1].argmin())
        point, other = ends[first], ends[nearest[first, 1]]
    titles = sorted({own for s in strokes if point in (s.start, s.end) for own in s.label.titles})
    where = "".join(f" ({title.kind} {title.text[:60]!r})" for title in titles[:1])
    if other is not None:
        more = f", and {len(ends) - 2} more loose ends" * (len(ends) > 2)
        raise ProblemError(
            f"the outline has a gap of {abs(point - other):.3g} between {format_place(point)} and "
            f"{format_place(other)}{where}{more}; close it, or hide the lines that are no part of the shape"
        )
    if ends:
        raise ProblemError(f"the outline has a gap or a stray line: it has a loose end at {format_place(point)}{where}")
    raise ProblemError(
        f"{degrees[point]} lines meet at {format_place(point)}{where}, so the inside is not clear; "
        "hide the lines that are no part of the outline"
    )
