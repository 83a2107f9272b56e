"""Joining the patches: one trace on each stretch that two of them share, and fluxes that cancel there."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from radialis.approximation.tree import Node
from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.geometry.quadrature import gauss, legendre
from radialis.solver.fit import Fit
from radialis.solver.fronts import Block, Fronts

_FRONT = 40  # unknowns worth a front of their own
Overlap = tuple[int, int, float, float]  # a port's nodes, a link's nodes, and the link's ends as fractions of the port


class Port(NamedTuple):
    start: float
    end: float
    count: int
    offset: int  # of its nodes among all ports' nodes
    links: list[tuple[int, Overlap]]  # the first unknown of each


@lru_cache(maxsize=4096)
def _projection(count: int, link_count: int, start: float, end: float) -> Array:
    """From a link's nodes to a port's, shape (count, link_count); values are scaled by the roots of their weights."""
    if (count, start, end) == (link_count, 0, 1):
        return np.eye(count)
    (nodes, weights), (link_nodes, link_weights) = gauss(count), gauss(link_count)
    on_link = legendre(start + (end - start) * link_nodes, count) * np.sqrt(link_weights * (end - start))
    return (legendre(nodes, count) * np.sqrt(weights)).T @ on_link


class Join:
    """The factorised system of all traces. Port values have shape (node, side), patch after patch.

    Each of `anchors` is a list of roots whose level must be held: one of their links gets a spring.
    """

    def __init__(
        self, roots: Sequence[Node], batches: Sequence[tuple[Fit, Sequence[Node]]], anchors: Sequence[Sequence[Node]], dtype: type
    ) -> None:
        self._seams: dict[Seam, tuple[list[Port], list[Port]]] = defaultdict(lambda: ([], []))
        self._patches: dict[Node, tuple[Fit, list[Port]]] = {}
        self.node_count = self.count = 0
        for fit, leaves in batches:
            for leaf in leaves:
                self._patches[leaf] = fit, self._ports(fit, leaf)
        self._places: dict[Overlap, list[tuple[int, int]]] = defaultdict(list)
        self._ranges: dict[Node, tuple[int, int]] = {}  # of the unknowns on each cut
        for root in roots:
            self._number(root)
        for seam in list(self._seams):  # the periodic ones are left
            self._link(seam)
        self.spread = self._spread_matrix()
        self._gather = self.spread.T
        self.springs: list[tuple[Array, Array, float]] = []  # a link's unknowns, the row of their mean, a stiffness
        self._spring_blocks: dict[Node, list[Block]] = defaultdict(list)
        for group in anchors:
            self._add_spring(group)
        self.fronts = Fronts(dtype)
        blocks = [block for root in roots for block in self._merge(root)[0]]
        if any(len(numbers) for numbers, _ in blocks):
            self.fronts.merge(blocks, self.count)

    def traces(self, fluxes: Array, pulls: Array | None) -> Array:
        """The unknowns for which the patches' own fluxes cancel `fluxes`, given at the ports."""
        sides = self._gather @ fluxes
        if pulls is not None:
            for (numbers, mean, stiffness), pull in zip(self.springs, pulls.T, strict=True):
                sides[numbers] += stiffness * np.outer(mean, pull)
        return self.fronts.solve(sides)

    def traces_transposed(self, rows: Array) -> Array:
        return self.fronts.solve_transposed(self._gather @ rows)

    def stretches(self, traces: Array, pulls: Array | None) -> Array:
        held = np.array([mean @ traces[numbers] for numbers, mean, _ in self.springs]).reshape(-1, traces.shape[1]).T
        return held if pulls is None else held - pulls

    def _ports(self, fit: Fit, leaf: Node) -> list[Port]:
        ports, piece = [], leaf.piece
        for face, start, end, count in fit.ports:
            t0, t1 = piece.span(face)
            low, high = (t0, t1) if t0 < t1 else (t1, t0)
            port = Port(low + (high - low) * start, high - (high - low) * (1 - end), count, self.node_count, [])
            self._seams[piece.labels[face]][t0 < t1].append(port)
            self.node_count += count
            ports.append(port)
        return ports

    def _number(self, node: Node) -> None:
        if node.cut is not None:
            for child in node.cut.below + node.cut.above:
                self._number(child)
            start = self.count
            self._link(node.cut.seam)
            self._ranges[node] = start, self.count

    def _link(self, seam: Seam) -> None:
        first, second = self._seams.pop(seam, ([], []))
        first.sort(reverse=True)
        second.sort(reverse=True)
        while first and second:
            one, other = first[-1], second[-1]
            start, end = max(one.start, other.start), min(one.end, other.end)
            slack = 1e-12 * min(one.end - one.start, other.end - other.start)
            if end - start > slack:
                count = max(one.count, other.count)
                for port in (one, other):
                    length = port.end - port.start
                    lead, lag = start - port.start, port.end - end
                    overlap = (
                        port.count,
                        count,
                        0.0 if lead <= slack else round(lead / length, 14),
                        1.0 if lag <= slack else round(1 - lag / length, 14),
                    )
                    port.links.append((self.count, overlap))
                    self._places[overlap].append((port.offset, self.count))
                self.count += count
            (first if one.end <= other.end else second).pop()

    def _spread_matrix(self) -> Any:
        rows, columns, values = [], [], []
        for overlap, places in self._places.items():
            table, corners = _projection(*overlap), np.array(places)
            down, across = np.nonzero(table)
            rows.append((corners[:, :1] + down).ravel())
            columns.append((corners[:, 1:] + across).ravel())
            values.append(np.tile(table[down, across], len(places)))
        entries = np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))
        return csr_array(entries, shape=(self.node_count, self.count))

    def _add_spring(self, roots: Sequence[Node]) -> None:
        """Hold the mean trace on the longest link that has no spring yet."""
        taken, waiting, options = {int(numbers[0]) for numbers, _, _ in self.springs}, list(roots), []
        while waiting:
            node = waiting.pop()
            if node.cut is not None:
                waiting += node.cut.below + node.cut.above
                continue
            for port in self._patches[node][1]:
                length = port.end - port.start
                options += [(length * (o[3] - o[2]), first, o[1], node) for first, o in port.links if first not in taken]
        length, first, count, leaf = max(options, key=lambda option: option[:2])
        numbers, direction = np.arange(first, first + count), np.sqrt(gauss(count)[1])
        stiffness = float(self._patches[leaf][0].penalty.mean()) / 4
        self.springs.append((numbers, direction / length**0.5, stiffness * length))
        self._spring_blocks[leaf].append((numbers, stiffness * np.outer(direction, direction)))

    def _merge(self, node: Node) -> tuple[list[Block], int]:
        """The blocks of a subtree, and how many unknowns only they have."""
        if node.cut is None:
            return ([self._block(*self._patches[node]), *self._spring_blocks.get(node, ())] if self._patches[node][1] else []), 0
        blocks: list[Block] = []
        start, limit = self._ranges[node]
        pending = limit - start
        for child in node.cut.below + node.cut.above:
            own, waiting = self._merge(child)
            blocks, pending = blocks + own, pending + waiting
        if pending < _FRONT:
            return blocks, pending
        return [self.fronts.merge(blocks, limit)], 0

    @staticmethod
    def _block(fit: Fit, ports: list[Port]) -> Block:
        numbers = np.concatenate([np.arange(first, first + o[1]) for port in ports for first, o in port.links] or [np.arange(0)])
        key = tuple(tuple(overlap for _, overlap in port.links) for port in ports)
        if key not in fit.layouts:
            if all(overlaps == ((port.count, port.count, 0, 1),) for overlaps, port in zip(key, ports, strict=True)):
                fit.layouts[key] = fit.stiffness
            else:
                spread, penalty = np.zeros((len(fit.stiffness), len(numbers))), np.empty(len(numbers))
                stiffness = fit.stiffness.copy()
                row = column = 0
                for port, overlaps in zip(ports, key, strict=True):
                    # What of a trace the port's nodes cannot see meets only the penalty.
                    own = np.arange(row, row + port.count)
                    mean = fit.penalty[row : row + port.count].sum() / port.count
                    stiffness[own, own] -= mean
                    for overlap in overlaps:
                        spread[row : row + port.count, column : column + overlap[1]] = _projection(*overlap)
                        penalty[column : column + overlap[1]] = mean
                        column += overlap[1]
                    row += port.count
                fit.layouts[key] = spread.T @ stiffness @ spread + np.diag(penalty)
        return numbers, fit.layouts[key]
