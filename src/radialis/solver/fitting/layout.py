"""A network with the points at which its residuals are taken, all relative to the patch's centre."""

import sys
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array, Orders, Row
from radialis.geometry.box import Box
from radialis.geometry.pieces import Piece
from radialis.geometry.quadrature import Sample, gauss, legendre
from radialis.network.family import Family, Network
from radialis.network.lattice import Lattice
from radialis.solver.singular.free_corners import FreeCorner

Tables = dict[tuple[Family, Orders], Array]  # derivatives of neurons at one set of points


class Panel(NamedTuple):
    """Gauss nodes on a stretch of one face. `start` and `end` are fractions of its parameter, rising with it."""

    face: int
    start: float
    end: float
    count: int  # type: ignore[assignment]
    power: float = 1.0  # the nodes, raised to this, crowd toward `start`
    is_core: bool = False  # at a junction, where both sides have these very nodes and nothing is interpolated


@cache
def _interpolation(count: int, other: int) -> Array:
    """From scaled values at `count` Gauss nodes to plain values at `other` such nodes."""
    nodes, weights = gauss(count)
    return (legendre(nodes, count) * np.sqrt(weights)).T @ legendre(gauss(other)[0], count)


class Layout:
    """The equation is taken at `inner` points and the faces' conditions at `nodes`; norms at `points`.

    `ports` may lie on a seam. A rich network could match a port at its nodes alone, so `checks` repeats each port
    with more nodes, at which the port's values are interpolated. On a seam, the normals times `senses` are the
    same for both neighbours.
    """

    is_unit = False  # whether each patch stretches the layout from the unit box
    is_modal = False  # whether it has one lattice of polynomials on the unit box
    is_weak = False  # whether its rows are tested by its neurons, not by themselves
    has_ring = has_collars = False
    rows_kind: Any = None  # the class that builds its rows, if it has its own
    fit_kind: Any = None  # the class that factorises them, if not `Fit`
    port_nodes = seam_nodes = 0
    free: Sequence[FreeCorner] = ()  # each takes over the row of one of the last inner points
    _fitted = sys.maxsize  # the neurons from here on solve the equation

    def __init__(self, piece: Piece, network: Network, degree: int, count: int) -> None:
        """`count` is that of `Piece.interior`. Each kind of layout places its own nodes."""
        self.network, self.degree = network, degree
        self.centre = (np.array(piece.low) + piece.high) / 2
        self.halves = (np.array(piece.high) - piece.low) / 2
        points, self.areas = piece.interior(count)
        self.points = self.inner = points - self.centre[:, None]
        self.volumes = self.areas
        self.order: Any = slice(None)  # of the neurons in a factorisation, the finest last; `ranks` undoes it
        self.ranks: Any = slice(None)
        if len(network.families) > 1:
            self.order = np.argsort(network.finest, kind="stable")
            self.ranks = np.argsort(self.order)
        self._inner_tables: Tables = {}
        self._norm_tables: Tables = {}
        self._groups: dict[tuple[int, int], Array] = {}
        self._entries: dict[int, Array] = {}
        self.coarse = len(network) - int(network.finest.sum())

    @cached_property
    def values(self) -> Array:
        """At the points of the norms, shape (neuron, component and point)."""
        network, plain = self.network, {(0,) * len(self.points): 1.0}
        values = [network.rows(self.points, plain, j) for j in range(len(network.parts))]
        return np.concatenate(values, axis=1) if len(values) > 1 else values[0]

    @cached_property
    def _served(self) -> list[tuple[slice, Array]]:
        """For each component: a span with all its neurons, and that block of `values`."""
        spans = [slice(own[0][0].start, own[-1][0].stop) for _, own in sorted(self.network.parts.items())]
        blocks = self.values.reshape(len(self.network), len(spans), -1)
        return [(span, blocks[span, component]) for component, span in enumerate(spans)]

    @cached_property
    def mean_squares(self) -> Array:
        """Shape (component, neuron)."""
        found = np.zeros((len(self._served), len(self.network)))
        for own, (span, values) in zip(found, self._served, strict=True):
            own[span] = values**2 @ self.areas
        return found / self.areas.sum()

    def sample(self, weights: Array) -> Array:
        """For weights (..., neuron): the values (..., component, point) at the points of the norms."""
        flat = weights.reshape(-1, weights.shape[-1])
        parts = [flat[:, span] @ values for span, values in self._served]
        return (np.concatenate(parts, axis=1) if parts[1:] else parts[0]).reshape(*weights.shape[:-1], len(parts), -1)

    def sample_rows(self, factors: Array) -> Array:
        """`sample` transposed."""
        rows = np.zeros((*factors.shape[:-2], len(self.network)), np.result_type(float, factors))
        for component, (span, values) in enumerate(self._served):
            rows[..., span] += factors[..., component, :] @ values.T
        return rows

    def _place_panels(self, piece: Piece, walls: list[Panel], checks: list[Panel], ports: list[Panel]) -> None:
        self.panels = ports
        self._place_nodes(piece, walls + checks + ports)
        self.port_nodes = sum(panel.count for panel in ports)
        self.seam_nodes = self.port_nodes + sum(panel.count for panel in checks)
        self.from_ports = np.zeros((self.port_nodes, self.seam_nodes))  # to plain values at the checks and ports
        np.fill_diagonal(self.from_ports[:, -self.port_nodes :], 1 / self.roots[-self.port_nodes :])
        row = column = 0
        for port, check in zip(ports, checks, strict=False):
            self.from_ports[row : row + port.count, column : column + check.count] = _interpolation(
                port.count, check.count
            )
            row, column = row + port.count, column + check.count
        if checks:
            self.lengths[-self.seam_nodes :] /= 2

    def _place_nodes(self, piece: Piece, panels: list[Panel]) -> None:
        faces, (numbers, starts, ends, counts, powers, _) = piece.faces, zip(*panels, strict=True)
        nodes, weights = np.concatenate([gauss(count) for count in counts], axis=1)
        runs = [(t1 - t0) for t0, t1 in (faces[number].span for number in numbers)]
        starts, ends, powers, runs = np.repeat([starts, ends, powers, runs], counts, axis=1)
        bends, self.node_faces, self.senses = nodes ** (powers - 1), np.repeat(numbers, counts), np.sign(runs)
        fractions, self.spans = starts + (ends - starts) * nodes * bends, np.abs(runs) * (ends - starts)
        fractions, size = np.where(runs > 0, fractions, 1 - fractions), len(self.centre)
        self.nodes, self.normals, density = (
            np.empty((size, len(nodes))),
            np.empty((size, len(nodes))),
            np.empty(len(nodes)),
        )
        for number in set(numbers):
            own = (self.node_faces == number).nonzero()[0]
            self.nodes[:, own], density[own], self.normals[:, own] = faces[number].locate(fractions[None, own])
        self.nodes -= self.centre[:, None]
        self.lengths, self.roots = density * np.abs(ends - starts) * powers * bends * weights, np.sqrt(weights)

    def _place_samples(self, samples: Mapping[int, Sample]) -> None:
        """Nodes from a rule on each face, by the face's number."""
        points, self.lengths, self.normals = (
            np.concatenate(own, axis=-1) for own in zip(*samples.values(), strict=True)
        )
        self.nodes = points - self.centre[:, None]
        self.node_faces = np.repeat(list(samples), [len(sample.density) for sample in samples.values()])

    def by_point(self, residuals: Array, equations: int) -> Array:
        """The sums of the rows' squares at each inner point, then at each node."""
        split, squares = equations * self.inner.shape[1], np.abs(residuals) ** 2
        inside, outside = squares[:split].reshape(equations, -1), squares[split:].reshape(self.nodes.shape[1], -1)
        return np.concatenate([inside.sum(axis=0), outside.sum(axis=1)])

    def row_groups(self, equations: int, channels: int) -> Array:
        """Shape (group, row): the inside's rows of each equation, then each face's of each channel."""
        if (equations, channels) not in self._groups:
            outer = equations + channels * self.node_faces[:, None] + np.arange(channels)
            groups = np.concatenate([np.arange(equations).repeat(self.inner.shape[1]), outer.ravel()])
            self._groups[equations, channels] = (groups == np.arange(groups.max() + 1)[:, None]).astype(float)
        return self._groups[equations, channels]

    def entries(self, channels: int) -> Array:
        """`from_ports`, with each node's channels side by side."""
        if channels not in self._entries:
            self._entries[channels] = np.kron(self.from_ports, np.eye(channels)) if channels > 1 else self.from_ports
        return self._entries[channels]

    @cached_property
    def nearness(self) -> Array:
        """Per node, one over the patch's half-width across its face; the same all along a face, so smooth there."""
        own = (np.abs(self.normals) / self.halves[:, None]).sum(axis=0)
        return (np.bincount(self.node_faces, own) / np.maximum(np.bincount(self.node_faces), 1))[self.node_faces]

    def evaluate(self, is_inner: bool, weights: Array, component: int, orders: Orders) -> Array:
        """A derivative at the inner points or at those of the norms, for weights (..., neuron). Tables are kept."""
        points, total = self.inner if is_inner else self.points, 0.0
        tables = self._inner_tables if points is self.inner else self._norm_tables
        for span, family in self.network.parts[component]:
            if (family, orders) not in tables:
                tables[family, orders] = family.rows(points, {orders: 1.0})
            total = total + weights[..., span] @ tables[family, orders]
        return total  # type: ignore[return-value]

    def fill_inner(self, rows: Sequence[Row], found: Array) -> None:
        """Add each operator on each neuron at the inner points to `found`, with shape (neuron, operator, point)."""
        self._fill(self.inner, rows, found, self._fitted, {})

    def fill_outer(self, rows: Sequence[Row], outgoing: Sequence[Row], found: Array, outlet: Array) -> None:
        """The same with some operators at all the nodes, and with others at those of the ports."""
        tables: Tables = {}
        count, first = self.nodes.shape[1], self.nodes.shape[1] - self.port_nodes
        if not outgoing:
            self._fill(self.nodes, rows, found, len(found), tables)
        elif len(rows) > 1 or len(self.network.parts) > 1:
            self._fill(self.nodes, rows, found, len(found), tables)
            tables = {key: table[:, first:] for key, table in tables.items()}
            self._fill(self.nodes[:, first:], outgoing, outlet, len(found), tables)
        else:  # one pass over both sets of points
            own, zeros = outgoing[0][0], np.zeros(self.port_nodes)
            both = {orders: np.concatenate([c, own.get(orders, zeros)]) for orders, c in rows[0][0].items()}
            values = self.network.rows(np.concatenate([self.nodes, self.nodes[:, first:]], axis=1), both)
            found[:, 0], outlet[:, 0] = values[:, :count], values[:, count:]

    def _fill(self, points: Array, rows: Sequence[Row], found: Array, neurons: int, tables: Tables) -> None:
        """Several operators share a table of each derivative. A lone one is cheaper without."""
        for number, row in enumerate(rows):
            for component, operator in row.items():
                for span, family in self.network.parts[component]:
                    if span.start >= neurons:
                        continue
                    target = found[span, number]
                    if len(self.network.parts) == len(rows) == 1 and not self.is_unit:
                        target += family.rows(points, operator)
                        continue
                    for orders, coefficient in operator.items():
                        if (family, orders) not in tables:
                            tables[family, orders] = family.rows(points, {orders: 1.0})
                        target += tables[family, orders] * coefficient

    def wavenumbers(self, points: Array) -> Any:
        """Per axis, the typical wavenumber of the network's error at the points."""
        return (max(0.2 * self.degree, 1.0) / self.halves).tolist()


class UnitLayout(Layout):
    """A lattice on the box [-1, 1]^d. It depends on no problem, so its tables are kept."""

    is_unit = True

    def __init__(self, dimension: int, degree: int, for_waves: bool, drops: tuple[int, ...]) -> None:
        """`drops` has, for each component, by how much its lattice's degree is lower."""
        box = Box((-1.0,) * dimension, (1.0,) * dimension, (None,) * 2 * dimension)
        panels = [Panel(face, 0.0, 1.0, (degree + 1) ** (dimension - 1)) for face in range(2 * dimension)]
        # Gaussians of finite width fit waves far better than their flat limit, and other functions worse.
        sharpness = 0.15 * degree**0.5 * for_waves
        lattices = {drop: Lattice([1.0] * dimension, degree - drop, sharpness, is_round=True) for drop in drops}
        network = Network([lattices[drop] for drop in drops], range(len(drops)))
        super().__init__(box, network, degree, degree + 2)
        self.lattice, self.is_modal = lattices[drops[0]], len(drops) == 1 and not for_waves
        self._place_panels(box, [], [], panels)
        self._node_tables: Tables = {}

    def fill_inner(self, rows: Sequence[Row], found: Array) -> None:
        self._fill(self.inner, rows, found, len(found), self._inner_tables)

    def fill_outer(self, rows: Sequence[Row], outgoing: Sequence[Row], found: Array, outlet: Array) -> None:
        self._fill(self.nodes, rows, found, len(found), self._node_tables)
        self._fill(self.nodes, outgoing, outlet, len(found), self._node_tables)


unit_layout = cache(UnitLayout)
