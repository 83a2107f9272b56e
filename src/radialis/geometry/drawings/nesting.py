"""From joined strokes to loops that have the shape on their left, by the even-odd rule."""

from collections import defaultdict

from radialis.errors import ProblemError
from radialis.geometry.contacts import contacts, encloses, near_pairs, welded
from radialis.geometry.curves import component
from radialis.geometry.drawings.limits import check_contacts, limited
from radialis.geometry.faces import Edge, format_place
from radialis.geometry.shapes import enclosed_area

_ASIDE = 50  # slacks by which a probe keeps off its edge
_CURL = 100  # roundings


def oriented_loops(edges: list[Edge], slack: float, rounding: float) -> list[list[Edge]]:
    if not (edges := welded(edges, slack)):
        raise ProblemError("the drawing is empty: it is thinner than the precision of its coordinates")
    edges = welded(_divided_at_contacts(edges, slack), slack)
    chains = _chains(edges)
    probes = []
    for chain in chains:
        edge = max((edge for edge, _ in chain), key=lambda edge: abs(edge.end - edge.start))
        probes.append(edge.curve.at(edge.middle) + 1j * _ASIDE * slack * edge.heading(edge.middle))
    oriented = []
    as_drawn: dict[Edge, bool] = {}
    for chain, is_right in zip(chains, encloses(edges, probes), strict=True):
        turned = chain if is_right else [(edge.reversed(), not is_forward) for edge, is_forward in chain[::-1]]
        oriented.append([edge for edge, _ in turned])
        as_drawn |= dict(turned)
    loops = _loops(oriented)
    if crossed := _crossed(as_drawn):
        loops = [loop for loop in loops if not (loop[0].label.contour in crossed and _is_curl(loop, rounding))]
        crossed = _crossed({edge: as_drawn[edge] for loop in loops for edge in loop})
    if crossed:
        point = min(set().union(*crossed.values()), key=lambda point: (point.real, point.imag))
        raise ProblemError(f"outlines cross at {format_place(point)}, so the inside is not clear; merge or trim them")
    return loops


def _crossed(as_drawn: dict[Edge, bool]) -> dict[int, set[complex]]:
    """The contours that have the shape now on their left and now on their right, each with where that changes."""
    vertices: dict[int, tuple[set[complex], set[complex]]] = defaultdict(lambda: (set(), set()))
    for edge, is_forward in as_drawn.items():
        vertices[edge.label.contour][is_forward].update((edge.start, edge.end))
    return {contour: left & right or left for contour, (right, left) in vertices.items() if left and right}


def _is_curl(loop: list[Edge], rounding: float) -> bool:
    """Whether it is a speck that rounding made, where one contour turns sharply and overshoots."""
    length = sum(abs(edge.end - edge.start) for edge in loop)
    is_speck = length < _CURL * rounding and abs(enclosed_area(loop)) < rounding * length / 2
    return is_speck and len({edge.label.contour for edge in loop}) == 1


def _divided_at_contacts(edges: list[Edge], slack: float) -> list[Edge]:
    stops, count = defaultdict(list), 0
    for i, j in limited(near_pairs(edges, edges, slack)):
        if i < j and not _part_at_vertex(edges[i], edges[j]):
            for t, s in contacts(edges[i], edges[j], slack):
                stops[i].append(t)
                stops[j].append(s)
                check_contacts(count := count + (t not in edges[i].span))
    return [part for k, edge in enumerate(edges) for part in edge.divided_at(stops[k], 4 * slack)]


def _part_at_vertex(edge: Edge, other: Edge) -> bool:
    """Whether they leave a common vertex in opposite directions along an axis, and so cannot meet again."""
    return any(
        component(far - vertex, axis) * component(other_far - vertex, axis) < 0
        for vertex, far in ((edge.start, edge.end), (edge.end, edge.start))
        for near, other_far in ((other.start, other.end), (other.end, other.start))
        if near == vertex
        for axis in (0, 1)
    )


def _chains(edges: list[Edge]) -> list[list[tuple[Edge, bool]]]:
    """Runs of edges between the vertices where more than two meet, each with whether it runs as drawn."""
    meeting = defaultdict(list)
    for number, edge in enumerate(edges):
        meeting[edge.start].append(number)
        meeting[edge.end].append(number)
    is_used, chains = [False] * len(edges), []
    for origin in sorted(meeting, key=lambda point: len(meeting[point]) == 2):
        if len(meeting[origin]) % 2:
            raise ProblemError(f"lines lie on top of each other at {format_place(origin)}; delete one of them")
        for number in meeting[origin]:
            chain, point = [], origin
            while not is_used[number]:
                is_used[number], is_forward = True, edges[number].start == point
                chain.append((edges[number] if is_forward else edges[number].reversed(), is_forward))
                point = chain[-1][0].end
                if len(meeting[point]) == 2:
                    number = sum(meeting[point]) - number
            chains += [chain] if chain else []
    return chains


def _loops(chains: list[list[Edge]]) -> list[list[Edge]]:
    """Loops that pass no vertex twice. Where loops touch, each keeps to its own contour if it can."""
    leaving = defaultdict(list)
    for chain in chains:
        leaving[chain[0].start].append(chain)
    loops = []
    for origin in sorted(leaving, key=lambda point: (point.real, point.imag)):
        walk: list[Edge] = []
        passed, point = {origin: 0}, origin
        while options := leaving[point]:
            is_own = [bool(walk) and own[0].label.contour == walk[-1].label.contour for own in options]
            walk += options.pop(is_own.index(max(is_own)))
            point = walk[-1].end
            if (first := passed.setdefault(point, len(walk))) < len(walk):
                loops.append(walk[first:])
                del walk[first:]
                passed = {vertex: count for vertex, count in passed.items() if count <= first}
        if walk:
            raise ProblemError(f"lines lie on top of each other at {format_place(point)}; delete one of them")
    return loops
