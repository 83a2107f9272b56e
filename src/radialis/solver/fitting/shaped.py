"""The layout of a patch of any shape in the plane, whose points crowd toward its neurons' singularities."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.curves import Line
from radialis.geometry.faces import Seam, as_pairs
from radialis.geometry.pieces import Piece
from radialis.geometry.quadrature import gauss
from radialis.network.rays import Rays
from radialis.solver.fitting.layout import Layout, Panel
from radialis.solver.fitting.neurons import Neurons

_OVERSAMPLING = 2.2
_CORE_NODES = 8
_CROWDED = 32  # the nodes for which `_crowding` holds: the first lies at about 1e-3 of the panel
_RATE = 3.0  # by which each further node on a face should cut the error of interpolating there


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
