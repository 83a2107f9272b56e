"""The inside of an outline as cells with two vertical sides and true curves above and below."""

from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.contacts import meeting_blocks
from radialis.geometry.curves import Ellipse, Line, Traced
from radialis.geometry.faces import Edge
from radialis.geometry.quadrature import Sample

_PAIRS, _FEWEST = 100_000, 24  # pairs of a cell and a point, and cells, that are tested at a time


class Trapezoids:
    """Cell k runs from left[k] to right[k], between the edges numbered lower[k] and upper[k]."""

    def __init__(self, edges: list[Edge]) -> None:
        self._edges = edges
        cells = np.array(_sweep(edges)).T.copy()
        self._sides, self._lids = cells[:2], cells[2:].astype(int)
        (self.left, self.right), (self.lower, self.upper) = self._sides, self._lids
        table = np.array([_graph(edge) + _ends(edge) for edge in edges]).T.copy()
        self._graphs, self._ends = table[:5], table[5:]
        self._has_arcs = any(isinstance(edge.curve, Ellipse) for edge in edges)
        self._curves = list({edge.curve: None for edge in edges if isinstance(edge.curve, Traced)})

    def __len__(self) -> int:
        return len(self.left)

    @cached_property
    def _traced(self) -> Array:
        """Each edge's place in `_curves`, or -1."""
        numbers: dict[Any, int] = {curve: number for number, curve in enumerate(self._curves)}
        return np.array([numbers.get(edge.curve, -1) for edge in self._edges])

    @cached_property
    def _is_curved(self) -> Array:
        """Whether either edge of each cell turns vertical within a cell's width of it, or may do so."""
        x0, _, _, _, scale = self._graphs[:, self._lids]
        reach = np.maximum(x0 - self.left, self.right - x0) + self.right - self.left
        return ((reach * scale > 1) | (self._traced[self._lids] >= 0)).any(axis=0)

    def heights(self, edges: Array, x: Array) -> Array:
        """y at x on the numbered edges."""
        x0, y0, slope, *arc = self._graphs[: 5 if self._has_arcs else 3].take(edges, axis=1)
        run = x - x0
        y = y0 + slope * run
        if arc:
            y += arc[0] * np.sqrt(np.maximum(1 - (run * arc[1]) ** 2, 0))
        for number in np.unique(self._traced[edges]).tolist() if self._curves else ():
            if number >= 0:
                own, curve = np.broadcast_to(self._traced[edges] == number, y.shape), self._curves[number]
                pairs, places = np.unique(np.broadcast_to(edges + 1j * x, y.shape)[own], return_inverse=True)
                used, stretch = np.unique(pairs.real.astype(int), return_inverse=True)
                limits = np.array([self._edges[k].limits for k in used.tolist()])
                y[own] = curve.at(curve.reach_many(0, pairs.imag, limits, stretch)).imag[places]
        return y

    @cached_property
    def corners(self) -> Array:
        """Shape (3, side, cell): x, then y of the lower edge, then y of the upper."""
        x, edges = self._sides, self._lids[:, None]
        left, right, first, last = self._ends.take(edges, axis=1)
        y = np.where(x == left, first, np.where(x == right, last, self.heights(edges, x)))
        return np.concatenate([x[None], y])

    def locate(self, reference: Array, cells: Array, smooth: bool = True) -> Sample:
        """Points of the unit square, in the cells that broadcast against them."""
        along, across = reference
        slope: Any = 1.0
        if smooth and (is_curved := self._is_curved[cells]).any():
            # Where a curve turns vertical, y is a square root of x; this change of variable makes it smooth.
            along, slope = (
                np.where(is_curved, along * along * (3 - 2 * along), along),
                np.where(is_curved, 6 * along * (1 - along), 1),
            )
        left, right = self._sides.take(cells, axis=1)
        x = left + (width := right - left) * along
        bottom, top = (self.heights(edges, x) for edges in self._lids.take(cells, axis=1))
        height = np.maximum(top - bottom, 0.0)
        return Sample(np.array([x, bottom + height * across]), width * slope * height, None)

    @cached_property
    def _boxes(self) -> tuple[Array, Array, Array]:
        """The low and high corners (axis, cell) of boxes round the cells, and which way is out along x at each lid."""
        first, last = self._ends[2:].take(self._lids, axis=1)
        low, high = [self.left, np.minimum(first[0], last[0])], [self.right, np.maximum(first[1], last[1])]
        return np.array(low), np.array(high), np.where(last < first, [[1.0], [-1.0]], [[-1.0], [1.0]])

    def contains(self, points: Array, slack: float) -> Array:
        low, high, outward = self._boxes
        low, high, inside = low - slack, high + slack, np.zeros(points.shape[1], dtype=bool)
        for cells, places in meeting_blocks(low, high, points, points, max(_PAIRS // (len(inside) + 1), _FEWEST)):
            # An edge is monotone, so a point is near it if it is near the step from x - slack to x + slack.
            (x, y), (left, right) = points.take(places, axis=1), self._sides.take(cells, axis=1)
            beside = np.minimum(np.maximum(x + (slack * outward).take(cells, axis=1), left), right)
            bottom, top = self.heights(self._lids.take(cells, axis=1), beside)
            inside[places.take(((y >= bottom - slack) & (y <= top + slack)).nonzero()[0])] = True
        return inside


def _ends(edge: Edge) -> tuple[float, ...]:
    """x of the left and the right end, then y of those."""
    first, last = (edge.start, edge.end) if edge.start.real <= edge.end.real else (edge.end, edge.start)
    return first.real, last.real, first.imag, last.imag


def _graph(edge: Edge) -> tuple[float, ...]:
    """x0, y0, slope, bulge and scale in y = y0 + slope*(x - x0) + bulge*sqrt(1 - (scale*(x - x0))^2)."""
    curve, run = edge.curve, edge.end - edge.start
    if isinstance(curve, Line | Traced):
        return edge.start.real, edge.start.imag, run.imag / run.real if run.real else 0.0, 0.0, 0.0
    a, b = curve.first, curve.second
    square = a.real**2 + b.real**2
    bulge = (a.conjugate() * b).imag / square**0.5 * (-1 if run.real * (edge.t1 - edge.t0) > 0 else 1)
    return curve.centre.real, curve.centre.imag, (a.real * a.imag + b.real * b.imag) / square, bulge, square**-0.5


def _sweep(edges: list[Edge]) -> list[list[float]]:
    """Left, right, lower and upper of each cell. A cell lasts as long as its two edges face each other."""
    events: dict[float, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))  # the edges that end, and begin
    for number, edge in enumerate(edges):
        first, last = edge.start.real, edge.end.real
        if first != last:
            events[first][first < last].append(number)
            events[last][last < first].append(number)
    uppers, lowers = sides = list[int](), list[int]()  # edges that go right have the domain above them
    current: list[list[float]] = []
    found = []
    for x, changes in sorted(events.items()):
        below = above = len(current)  # how many cells go on beneath the changes, and over them
        for begins, numbers in enumerate(changes):
            for number in numbers:
                edge = edges[number]
                active = sides[edge.start.real < edge.end.real]
                if begins:
                    active.insert(place := _rank(edges, active, edge), number)
                else:
                    del active[place := active.index(number)]
                below, above = min(below, place), min(above, len(active) - place - begins)
        ending = {(cell[2], cell[3]): cell for cell in current[below : len(current) - above]}
        changed = []
        for pair in zip(lowers[below : len(lowers) - above], uppers[below : len(uppers) - above], strict=True):
            if (cell := ending.pop(pair, None)) is None:
                found.append(cell := [x, x, *pair])
            changed.append(cell)
        for cell in ending.values():
            cell[1] = x
        current[below : len(current) - above] = changed
    return found


def _rank(edges: list[Edge], active: list[int], edge: Edge) -> int:
    """How many of the `active` edges lie below `edge`."""
    return bisect_left(active, True, key=lambda number: not _is_below(edges[number], edge))


def _is_below(edge: Edge, other: Edge) -> bool:
    if max(edge.start.imag, edge.end.imag) <= min(other.start.imag, other.end.imag):
        return True
    if min(edge.start.imag, edge.end.imag) >= max(other.start.imag, other.end.imag):
        return False
    # Edges never cross, so compare them in the middle of their common range, far from a shared end.
    left = max(min(e.start.real, e.end.real) for e in (edge, other))
    right = min(max(e.start.real, e.end.real) for e in (edge, other))
    return bool(edge.height((left + right) / 2) < other.height((left + right) / 2))


def connected_groups(edges: list[Edge], cells: Trapezoids) -> list[list[Edge]]:
    """The edges of each separate piece. Pieces that touch at a point are separate."""
    parent = list(range(len(edges)))

    def root(number: int) -> int:
        while parent[number] != number:
            parent[number] = parent[parent[number]]
            number = parent[number]
        return number

    def join(number: int, other: int) -> None:
        parent[root(number)] = root(other)

    # At each x: the stretches of y that the domain has just left of it, and just right.
    # A vertical edge stands in for the side that has no domain.
    walls: dict[float, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    sides, bottoms, tops = cells.corners.swapaxes(1, 2).tolist()
    for lower, upper, x, bottom, top in zip(
        cells.lower.tolist(), cells.upper.tolist(), sides, bottoms, tops, strict=True
    ):
        join(lower, upper)
        walls[x[0]][1].append((bottom[0], top[0], lower))
        walls[x[1]][0].append((bottom[1], top[1], lower))
    rounding = 2e-15 * max(abs(edge.start) for edge in edges)
    for number, edge in enumerate(edges):
        if edge.start.real == edge.end.real:
            low, high = sorted((edge.start.imag, edge.end.imag))
            walls[edge.start.real][edge.end.imag > edge.start.imag].append((low, high, number))
            if high - low <= 2 * rounding:
                join(number, next(k for k, other in enumerate(edges) if other.start == edge.end))
    for before, after in walls.values():
        before.sort(reverse=True)
        after.sort(reverse=True)
        while before and after:
            (low, high, number), (other_low, other_high, other) = before[-1], after[-1]
            if min(high, other_high) - max(low, other_low) > rounding:
                join(number, other)
            (before if high <= other_high else after).pop()
    groups = defaultdict(list)
    for number, edge in enumerate(edges):
        groups[root(number)].append(edge)
    return list(groups.values())
