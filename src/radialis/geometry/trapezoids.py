"""The inside of an outline as cells with two vertical sides and true curves above and below."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.curves import Line, Traced
from radialis.geometry.faces import Edge, Sample

_PAIRS = 200_000  # of a cell and a point, tested at a time


class Trapezoids:
    """Cell k runs from left[k] to right[k], between the edges numbered lower[k] and upper[k]."""

    def __init__(self, edges: list[Edge]) -> None:
        self._edges = edges
        cells = np.array(_sweep(edges)).T
        self.left, self.right = cells[:2]
        self.lower, self.upper = cells[2:].astype(int)
        self._curves = list({edge.curve: None for edge in edges if isinstance(edge.curve, Traced)})
        numbers: dict[Any, int] = {curve: number for number, curve in enumerate(self._curves)}
        self._traced = np.array([numbers.get(edge.curve, -1) for edge in edges])  # each edge's place in `_curves`
        self._graphs = np.array([_graph(edge) for edge in edges]).T
        self._ends = np.array([sorted((edge.start, edge.end), key=lambda end: end.real) for edge in edges]).T

    def __len__(self) -> int:
        return len(self.left)

    @cached_property
    def _is_curved(self) -> Array:
        """Whether either edge of each cell turns vertical within a cell's width of it, or may do so."""
        edges = np.array([self.lower, self.upper])
        x0, _, _, _, scale = self._graphs[:, edges]
        reach = np.maximum(x0 - self.left, self.right - x0) + self.right - self.left
        return ((reach * scale > 1) | (self._traced[edges] >= 0)).any(axis=0)

    def heights(self, edges: Array, x: Array) -> Array:
        """y at x on the numbered edges."""
        x0, y0, slope, bulge, scale = self._graphs.take(edges, axis=1)
        run = x - x0
        y = y0 + slope * run + bulge * np.sqrt(np.maximum(1 - (run * scale) ** 2, 0))
        for number in np.unique(self._traced[edges]).tolist() if self._curves else ():
            if number >= 0:
                own, curve = np.broadcast_to(self._traced[edges] == number, y.shape), self._curves[number]
                pairs, places = np.unique(np.broadcast_to(edges + 1j * x, y.shape)[own], return_inverse=True)
                used, stretch = np.unique(pairs.real.astype(int), return_inverse=True)
                limits = np.array([self._edges[k].limits for k in used.tolist()])
                y[own] = curve.at(curve.reach_many(0, pairs.imag, limits, stretch)).imag[places]
        return y

    def corners(self) -> tuple[Array, Array, Array]:
        """Shape (side, cell): x, then y of the lower edge, then y of the upper."""
        x, edges = np.array([self.left, self.right]), np.array([self.lower, self.upper])[:, None]
        first, last = self._ends[:, edges]
        y = np.where(x == first.real, first.imag, np.where(x == last.real, last.imag, self.heights(edges, x)))
        return x, y[0], y[1]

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
        left, width = self.left[cells], (self.right - self.left)[cells]
        x = left + width * along
        bottom = self.heights(self.lower[cells], x)
        height = np.maximum(self.heights(self.upper[cells], x) - bottom, 0.0)
        return Sample(np.array([x, bottom + height * across]), width * slope * height, None)

    def contains(self, points: Array, slack: float) -> Array:
        order = np.argsort(points[0])
        x, y = points[0][order], points[1][order]
        starts = x.searchsorted(self.left - slack)
        counts = x.searchsorted(self.right + slack, side="right") - starts
        lowest, highest = (
            self._ends.imag.min(axis=0)[self.lower] - slack,
            self._ends.imag.max(axis=0)[self.upper] + slack,
        )
        shifts = np.where(self._ends[1].imag < self._ends[0].imag, slack, -slack)
        inside, totals = np.zeros(len(x), dtype=bool), np.cumsum(counts)
        for chosen in (
            np.split(np.arange(len(self)), np.flatnonzero(np.diff(totals // _PAIRS)) + 1)
            if totals[-1] > _PAIRS
            else [np.arange(len(self))]
        ):
            cells = chosen.repeat(counts[chosen])
            places = np.arange(len(cells)) + (starts[chosen] + counts[chosen] - np.cumsum(counts[chosen])).repeat(
                counts[chosen]
            )
            near = np.flatnonzero((y[places] >= lowest[cells]) & (y[places] <= highest[cells]))
            cells, places = cells[near], places[near]
            # An edge is monotone, so a point is near it if it is near the step from x - slack to x + slack.
            own_x, own_y, left, right = x[places], y[places], self.left[cells], self.right[cells]
            lower, upper = self.lower[cells], self.upper[cells]
            bottom = self.heights(lower, np.minimum(np.maximum(own_x + shifts[lower], left), right))
            top = self.heights(upper, np.minimum(np.maximum(own_x - shifts[upper], left), right))
            inside[order[places[(own_y >= bottom - slack) & (own_y <= top + slack)]]] = True
        return inside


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
    arriving = defaultdict(list)
    for number, edge in enumerate(edges):
        if edge.start.real != edge.end.real:
            arriving[min(edge.start.real, edge.end.real)].append(number)
    ends = [max(edge.start.real, edge.end.real) for edge in edges]
    goes_right = [edge.start.real < edge.end.real for edge in edges]
    events = sorted({edge.start.real for edge in edges})
    lowers: list[int] = []  # edges that go right have the domain above them
    uppers: list[int] = []
    cells: dict[tuple[int, int], list[float]] = {}
    found = []
    for left, right in zip(events, events[1:], strict=False):
        lowers, uppers = [n for n in lowers if ends[n] > left], [n for n in uppers if ends[n] > left]
        for number in arriving[left]:
            active = lowers if goes_right[number] else uppers
            active.insert(_rank(edges, active, edges[number]), number)
        for pair in zip(lowers, uppers, strict=True):
            if pair in cells and cells[pair][1] == left:
                cells[pair][1] = right
            else:
                cells[pair] = [left, right, *pair]
                found.append(cells[pair])
    return found


def _rank(edges: list[Edge], active: list[int], edge: Edge) -> int:
    """How many of the `active` edges lie below `edge`."""
    low, high = 0, len(active)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if _is_below(edges[active[middle]], edge) else (low, middle)
    return low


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
    sides, bottoms, tops = (values.T.tolist() for values in cells.corners())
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
