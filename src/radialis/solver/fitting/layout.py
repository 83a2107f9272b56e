"""A network with the points at which its residuals are taken, all relative to the patch's centre."""

import math
import sys
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array, Orders, Row
from radialis.geometry.box import Box
from radialis.geometry.curves import Line
from radialis.geometry.faces import Seam, as_pairs
from radialis.geometry.pieces import Piece
from radialis.geometry.quadrature import Sample, gauss, legendre
from radialis.network.family import Family, Network
from radialis.network.lattice import Lattice
from radialis.network.powers import Rays
from radialis.solver.fitting.neurons import Neurons
from radialis.solver.singular.free_corners import FreeCorner

_OVERSAMPLING = 2.2
_CORE_NODES = 8
_CROWDED = 32  # the nodes for which `_crowding` holds: the first lies at about 1e-3 of the panel
_RATE = 3.0  # by which each further node on a face should cut the error of interpolating there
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


def _crowding(resolution: float, fixes_value: bool) -> float:
    """Toward a corner, nodes must go deep enough to see a flux that is concentrated there, but not into rounding."""
    return min(max(math.log10(resolution) / 3 - 0.7, 1), 1.5 if fixes_value else 4)


def _denser(panel: Panel, density: float) -> Panel:
    """With more nodes, which crowd no nearer to a corner than those of a panel of the usual count would."""
    count = math.ceil(panel.count * density) + 1
    power = panel.power * min(math.log(_CROWDED) / math.log(count), 1)
    return panel._replace(count=count, power=max(power, min(panel.power, 1.5)))


def _graded(core: float) -> list[float]:
    """Ends of panels that grow from a core at 0 toward 1/2."""
    steps = math.ceil(math.log(0.5 / core, 6)) if core else 0
    return [0.0, *(core * (0.5 / core) ** (step / steps) for step in range(steps))]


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


class ShapedLayout(Layout):
    """Any neurons on any piece of the plane, with points that crowd toward their singularities."""

    def __init__(self, piece: Piece, neurons: Neurons, degree: int, ported: Sequence[bool]) -> None:
        """`ported` says which faces have ports: every seam, and perhaps some walls."""
        self._neurons, self.has_ring, self.halves = neurons, neurons.has_ring, neurons.halves
        network, self.has_collars = neurons.network(), bool(neurons.collars)
        panels = [
            panel
            for index, face in enumerate(piece.faces)
            for panel in self._panels(index, face, degree, ported[index])
        ]
        ports = [panel for panel in panels if ported[panel.face]]
        # The faces alone must pin down the neurons that solve the equation, or nearly do.
        free = (len(network) - sum(len(own.finest) for own in neurons.lattices)) / len(neurons.lattices)
        free -= sum(len(own.finest) - 2 * len(own.counts) for own in neurons.collars)
        free -= sum(len(own.finest) // 2 for own in neurons.fitted if isinstance(own, Rays))  # most only correct others
        free += 2 * degree * (not self.has_ring)
        density = max(_OVERSAMPLING * free / sum(panel.count for panel in panels), 1)
        denser = [(ported[p.face], p if p.is_core else _denser(p, density)) for p in panels]
        walls, checks = ([panel for is_port, panel in denser if is_port == wanted] for wanted in (False, True))
        count = degree + 2
        if self.has_ring:
            count = degree // 2 + 3 + math.ceil(0.3 * neurons.wavenumber * neurons.halves.max())
        super().__init__(piece, network, degree, count)
        self._place_panels(piece, walls, checks, ports)
        self._fitted = len(network) - sum(len(family.finest) for family in neurons.exact)
        self._sites = neurons.sites - complex(*self.centre)
        if any(panel.is_core for panel in ports):  # a seam's Robin constant follows the scale of the singular terms
            counts = [panel.count for panel in walls + checks + ports]
            sizes = np.add.reduceat(self.lengths, np.cumsum([0, *counts[:-1]])).repeat(counts)
            self.nearness = np.maximum(self.nearness, 0.25 / sizes)
        if self.has_ring and len(set(neurons.lattices)) > 1:
            self.inner, self.volumes = piece.interior(2)  # the residual of a flow's divergence is linear
            self.inner = self.inner - self.centre[:, None]
        elif self.has_ring:  # the equation's residual is then one constant
            self.inner, self.volumes = self.points[:, self.areas.argmax(), None], self.areas.sum(keepdims=True)
        elif neurons.fitted:
            self._grade_inner(piece)
        self.free = neurons.free
        for own in self.free:
            point = own.rule(self.halves.max())[0].points[:, :1] - self.centre[:, None]
            self.inner, self.volumes = np.hstack([self.inner, point]), np.append(self.volumes, 1e-30 * self.areas.sum())

    def wavenumbers(self, points: Array) -> Any:
        base = super().wavenumbers(points)
        if not len(self._sites):
            return base
        distances = np.abs(points[0] + 1j * points[1] - self._sites[:, None]).min(axis=0)
        return np.maximum(np.array(base)[:, None], 1 / np.maximum(distances, 1e-14 * self.halves.max()))

    def _panels(self, index: int, face: Any, degree: int, has_ports: bool) -> list[Panel]:
        """A face in stretches short enough, and with nodes enough, for the singular points near it."""
        neurons, (low, high) = self._neurons, face.limits
        sites = neurons.sites[: len(neurons.corners)] if index in neurons.hole_counts else neurons.sites
        extra = 1.5 * neurons.hole_counts.get(index, 0)
        powers = {}  # by end of the parameter's span, for the ends at a corner
        cores = {}  # likewise, on a seam: the innermost panel's share of the span
        for singular in neurons.corners:
            for point, t, is_fixed in zip((face.start, face.end), face.span, singular.fixes_value, strict=True):
                if abs(point - singular.corner.point) <= singular.core * 1e-4:
                    length = abs(face.curve.velocity(t) * (high - low))
                    if isinstance(face.label, Seam) and 0 < singular.core < 0.3 * length:
                        cores[float(t == high)] = singular.core / length
                        continue
                    sites = sites[sites != singular.corner.point]
                    if not isinstance(face.label, Seam):
                        powers[float(t == high)] = _crowding(abs(face.end - face.start) / singular.rounding, is_fixed)
        width, height = (2 * self.halves).tolist()
        digits = (degree + 1) * math.log(_RATE) * (1.3 if self.has_ring and not neurons.wavenumber else 1)
        found, waiting = [], [(0.0, 0.5), (0.5, 1.0)] if len(powers) == 2 else [(0.0, 1.0)]
        if cores:
            stops = [*_graded(cores.get(0.0, 0.0)), 0.5, *(1 - own for own in reversed(_graded(cores.get(1.0, 0.0))))]
            waiting = list(pairwise(stops))
            found = [Panel(index, *waiting.pop(-int(end)), _CORE_NODES, is_core=True) for end in cores]
        while waiting:
            start, end = waiting.pop()
            first, last = face.curve.at(low + (high - low) * start), face.curve.at(low + (high - low) * end)
            run = last - first
            reach = 4 / 3 / max(abs(run.real) / width, abs(run.imag) / height, 1e-9)  # gives _RATE on a whole side
            rate = reach + math.hypot(reach, 1)
            if len(sites) and run:  # the Bernstein ellipse through the nearest site
                major = float((np.abs(sites - first) + np.abs(sites - last)).min()) / abs(run)
                near = major + math.sqrt(max(major**2 - 1, 0))
                if near < 1.8 and end - start > 1e-6:
                    waiting += [((start + end) / 2, end), (start, (start + end) / 2)]
                    continue
                rate = min(rate, max(near, 1.8))
            count = digits / math.log(rate) + 0.6 * neurons.wavenumber * abs(run)
            if not has_ports:
                count = max(1.4 * count, count + extra * (end - start) ** 0.5)
            elif not isinstance(face.curve, Line):  # the normal turns, whatever the face's length
                count = max(count, (0.6 * degree + 0.6 * extra) * (end - start) ** 0.5)
            nodes = max(math.ceil(count - 1e-9), 3)
            if start in powers or end in powers:
                start, end = (start, end) if start in powers else (end, start)
                found.append(
                    Panel(index, start, end, math.ceil(nodes * powers[start] ** 0.5 + 0.7 * degree), powers[start])
                )
            else:
                found.append(Panel(index, start, end, nodes))
        return found

    def _grade_inner(self, piece: Piece) -> None:
        """Add points that crowd toward the corners whose neurons do not solve the equation."""
        for collar in self._neurons.collars:
            (nodes, weights), count = gauss(max(collar.counts) + 3), 2 * len(collar.counts) + 8
            (low, high), turns = collar.span, np.arange(count) + 0.38 * np.arange(len(nodes))[:, None]
            w = np.exp(low + (high - low) * nodes[:, None] + 2j * np.pi / count * turns)
            areas = np.abs(w - collar.flatness / w) ** 2 * weights[:, None] * (high - low) * 2 * np.pi / count
            areas /= abs((collar.chart[0].conjugate() * collar.chart[1]).imag)
            rings = collar.points_at(w.ravel())
            inside = piece.contains(rings + self.centre[:, None], 0.0)
            self.inner = np.concatenate([self.inner, rings[:, inside]], axis=1)
            self.volumes = np.append(self.volumes, areas.ravel()[inside])
        for singular in self._neurons.corners:
            corner = singular.corner
            nodes, weights = gauss(3 + math.ceil(1.5 * corner.angle))
            radii = self.halves.min() * 0.45 ** np.arange(1, 6 if singular.is_mild else 9)[:, None]
            fan = as_pairs((corner.point + corner.direction * radii * np.exp(1j * corner.angle * nodes)).ravel())
            inside = piece.contains(fan, 0.0)
            self.inner = np.concatenate([self.inner, fan[:, inside] - self.centre[:, None]], axis=1)
            self.volumes = np.append(self.volumes, (0.8 * radii**2 * corner.angle * weights).ravel()[inside])
