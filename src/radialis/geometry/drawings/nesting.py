"""From joined strokes to loops that have the shape on their left, by the even-odd rule."""

from collections import defaultdict

import numpy as np

from radialis.errors import ProblemError
from radialis.geometry.contacts import contacts, encloses, near_pairs, welded
from radialis.geometry.curves import component
from radialis.geometry.drawings.joining import place
from radialis.geometry.faces import Edge

_ASIDE = 50  # slacks by which a probe keeps off its edge


def oriented_loops(edges: list[Edge], slack: float) -> list[list[Edge]]:
    edges = welded(_divided_at_contacts(welded(edges, slack), slack), slack)
    chains = _chains(edges)
    probes = []
    for chain in chains:
        edge = max((edge for edge, _ in chain), key=lambda edge: abs(edge.end - edge.start))
        t = 0.53 * edge.t0 + 0.47 * edge.t1
        probes.append(edge.curve.at(t) + 1j * _ASIDE * slack * edge.heading(t))
    senses: dict[tuple[int, complex], bool] = {}
    oriented = []
    for chain, is_right in zip(chains, encloses(edges, np.array(probes)).tolist(), strict=True):
        oriented.append([edge for edge, _ in chain] if is_right else [edge.reversed() for edge, _ in chain[::-1]])
        # Where outlines cross, each has the shape on one side before and on the other after.
        for (edge, is_forward), point in ((chain[0], chain[0][0].start), (chain[-1], chain[-1][0].end)):
            if senses.setdefault((edge.label.contour, point), is_forward == is_right) != (is_forward == is_right):
                raise ProblemError(
                    f"outlines cross at {place(point)}, so the inside is not clear; merge or trim them in the drawing"
                )
    return _loops(oriented)


def _divided_at_contacts(edges: list[Edge], slack: float) -> list[Edge]:
    stops = defaultdict(list)
    for i, j in near_pairs(edges, edges, slack):
        if i < j and not _part_at_vertex(edges[i], edges[j]):
            for t, s in contacts(edges[i], edges[j], slack):
                stops[i].append(t)
                stops[j].append(s)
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
            raise ProblemError(f"lines lie on top of each other at {place(origin)}; delete one of them")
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
            raise ProblemError(f"lines lie on top of each other at {place(point)}; delete one of them")
    return loops
