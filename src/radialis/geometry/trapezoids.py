"""The inside of an outline as cells with two vertical sides and true curves above and below."""

from collections import defaultdict
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.curves import Line
from radialis.geometry.faces import Edge, Sample


class Trapezoid:
    __slots__ = ("left", "lower", "right", "upper")

    def __init__(self, left: float, right: float, lower: Edge, upper: Edge) -> None:
        self.left, self.right, self.lower, self.upper = left, right, lower, upper

    def corners(self) -> tuple[tuple[float, float], ...]:
        """The x of the two sides, then y of the lower edge there, then y of the upper."""
        sides = self.left, self.right
        return sides, *((_height(edge, self.left), _height(edge, self.right)) for edge in (self.lower, self.upper))

    def locate(self, reference: Array) -> Sample:
        return self._fill(reference[0], reference[1])

    def locate_grid(self, reference: Array) -> Sample:
        """`locate` for a grid (axis, along, across), which needs each height only once."""
        return self._fill(reference[0, :, :1], reference[1])

    def _fill(self, along: Array, across: Array) -> Sample:
        slope: Any = 1.0
        if not (isinstance(self.lower.curve, Line) and isinstance(self.upper.curve, Line)):
            # Where a curve turns vertical, y is a square root of x; this change of variable makes it smooth.
            along, slope = along * along * (3 - 2 * along), 6 * along * (1 - along)
        x = self.left + (self.right - self.left) * along
        bottom = self.lower.height(x)
        height = np.maximum(self.upper.height(x) - bottom, 0.0)
        zero = np.zeros(across.shape)
        return Sample(np.array([x + zero, bottom + height * across]), (self.right - self.left) * slope * height + zero, None)

    def contains(self, x: Array, y: Array, slack: float) -> Array:
        # An edge is monotone, so a point is near it if it is near the step between x - slack and x + slack.
        def lean(edge: Edge) -> Array:
            shift = slack if edge.end.imag < edge.start.imag else -slack
            return edge.height(np.minimum(np.maximum(x + shift, self.left), self.right))

        return (y >= lean(self.lower) - slack) & (y <= lean(self.upper) + slack)


def _height(edge: Edge, x: float) -> float:
    return edge.start.imag if x == edge.start.real else edge.end.imag if x == edge.end.real else edge.height(x)


def trapezoids(edges: list[Edge]) -> list[Trapezoid]:
    """Sweep from left to right; a cell lasts as long as its two edges face each other."""
    arriving = defaultdict(list)
    for edge in edges:
        if edge.start.real != edge.end.real:
            arriving[min(edge.start.real, edge.end.real)].append(edge)
    events = sorted({edge.start.real for edge in edges})
    active: list[Edge] = []
    cells: dict[tuple[int, int, float], Trapezoid] = {}  # by lower edge, upper edge and right side
    for left, right in zip(events, events[1:], strict=False):
        active = [edge for edge in active if edge.start.real > left or edge.end.real > left]
        for edge in arriving[left]:
            active.insert(_rank(active, edge), edge)
        # Edges going right have the domain above them. Pairing by that is safe where two edges touch.
        lowers = [edge for edge in active if edge.start.real < edge.end.real]
        uppers = [edge for edge in active if edge.start.real > edge.end.real]
        for lower, upper in zip(lowers, uppers, strict=True):
            cell = cells.pop((id(lower), id(upper), left), None) or Trapezoid(left, right, lower, upper)
            cell.right = right
            cells[id(lower), id(upper), right] = cell
    return list(cells.values())


def _rank(active: list[Edge], edge: Edge) -> int:
    """How many of the `active` edges lie below `edge`."""
    low, high = 0, len(active)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if _is_below(active[middle], edge) else (low, middle)
    return low


def _is_below(edge: Edge, other: Edge) -> bool:
    if max(edge.start.imag, edge.end.imag) <= min(other.start.imag, other.end.imag):
        return True
    if min(edge.start.imag, edge.end.imag) >= max(other.start.imag, other.end.imag):
        return False
    # Edges never cross, so compare them in the middle of their common range, far from a shared end.
    left = max(min(e.start.real, e.end.real) for e in (edge, other))
    right = min(max(e.start.real, e.end.real) for e in (edge, other))
    x = (left + right) / 2
    return bool(edge.height(x) < other.height(x))


def connected_groups(edges: list[Edge]) -> list[list[Edge]]:
    """The edges of each separate piece. Pieces that touch at a point are separate."""
    parent = {id(edge): id(edge) for edge in edges}

    def root(key: int) -> int:
        while parent[key] != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    def join(edge: Edge, other: Edge) -> None:
        parent[root(id(edge))] = root(id(other))

    # At each x: the stretches of y that lie just left of it, and just right. Vertical edges stand in as well.
    walls: dict[float, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    for cell in trapezoids(edges):
        join(cell.lower, cell.upper)
        sides, bottom, top = cell.corners()
        for k in (0, 1):
            walls[sides[k]][1 - k].append((bottom[k], top[k], cell.lower))
    for edge in edges:
        if edge.start.real == edge.end.real:
            walls[edge.start.real][edge.end.imag > edge.start.imag].append((*sorted((edge.start.imag, edge.end.imag)), edge))
    rounding = 2e-15 * max((abs(edge.start) for edge in edges), default=0)
    for before, after in walls.values():
        for low, high, edge in before:
            for other_low, other_high, other in after:
                if min(high, other_high) - max(low, other_low) > rounding:
                    join(edge, other)
    groups = defaultdict(list)
    following = {edge.start: edge for edge in edges}
    for edge in edges:
        if edge.start.real == edge.end.real and abs(edge.end - edge.start) <= rounding:
            join(edge, following[edge.end])
    for edge in edges:
        groups[root(id(edge))].append(edge)
    return list(groups.values())
