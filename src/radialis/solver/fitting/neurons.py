"""Choosing the neurons of a patch."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.curves import Ellipse
from radialis.geometry.faces import Edge, as_pairs
from radialis.geometry.pieces import Piece
from radialis.network.collars import Collar, unflattened
from radialis.network.derived import derived
from radialis.network.family import Family, Network, VectorFamily
from radialis.network.lattice import Lattice
from radialis.network.powers import HoleWaves, Ring
from radialis.network.sources import BiharmonicSources, Kernel, Sources
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.potentials import HoleSeries, Potential
from radialis.solver.singular.corners import CornerTerms

_ALONG = np.linspace(0, 1, 9)
_DEPTH = 0.3  # a round hole's sources lie at this share of its radius
_CLEARANCE = 0.3  # of their depth, by which they must miss the patch


class Neurons:
    """Each component has a lattice. Those and `fitted` meet the equation by their weights; `exact` ones each alone."""

    def __init__(
        self,
        linear: LinearProblem,
        piece: Piece,
        degree: int,
        corners: Sequence[CornerTerms],
        holes: Sequence[Ellipse],
        may_ring: bool,
    ) -> None:
        self._piece, self._degree = piece, degree
        self.centre = (np.array(piece.low) + piece.high) / 2
        self.halves = (np.array(piece.high) - piece.low) / 2
        self._rim = outline_points(piece.faces)
        self.corners = [corner for corner in corners if not ray_crosses(corner, self._rim)]
        self.sites = np.array([corner.corner.point for corner in self.corners], dtype=complex)  # the singular points
        self.hole_counts: dict[int, int] = {}  # how many sources lie behind each face
        self.wavenumber = 0.0  # of the waves that the ring adds
        self.fitted: list[Family | VectorFamily] = []
        self.collars: list[Collar] = []
        self.exact: list[Family | VectorFamily] = []
        are_exact = all(corner.is_exact for corner in self.corners)
        self.has_ring = may_ring and are_exact and uses_ring(linear, piece, self.corners)
        vertices = {face.start for face in piece.faces}  # type: ignore[union-attr]
        self.free = [own for corner in corners for own in corner.free if own.corner.point in vertices]
        for corner in self.corners:
            radius = float(np.hypot(*np.abs(corner.point - self.centre) + self.halves))
            (self.exact if are_exact else self.fitted).extend(
                corner.neurons(self.centre, radius, degree, corner.corner.point in vertices)
            )
        kernel = linear.kernel
        self._potentials = (
            _potentials(linear, piece) if linear.is_principal and kernel is None and (holes or self.has_ring) else []
        )
        if kernel is not None and np.abs(kernel.drift) @ self.halves < 10:
            self.exact += [self._summed(own, hole) for hole in holes if (own := self._hole_sources(kernel, hole))]
        elif linear.has_collars:
            for hole in felt_holes(linear, piece, holes):
                self._add_collars(linear, hole)
        elif kernel is None and holes:
            self._add_block_sources(linear, holes)
        if self.has_ring:  # the lattice has only to hold one particular solution
            degree = self._add_block_rings(linear) if kernel is None else self._add_ring(kernel)
        lattices = {drop: Lattice(self.halves.tolist(), degree - drop) for drop in set(linear.drops)}
        self.lattices = [lattices[drop] for drop in linear.drops]
        for lattice in self.lattices if self.has_ring else ():
            lattice.finest[:] = False

    def network(self) -> Network:
        others = [*self.fitted, *self.exact]
        return Network([*self.lattices, *others], [*range(len(self.lattices)), *[0] * len(others)])

    def _add_collars(self, linear: LinearProblem, hole: Ellipse) -> None:
        """One for each component."""
        chart = linear.chart_at(self._piece.interior(2)[0][:, :1]) if linear.is_single else None
        kernel, degree = Kernel(np.eye(2) if chart is None else chart, np.zeros(2), 0.0), self._degree
        forward, backward = _charted(kernel, hole)
        row, centre = (kernel.chart[0] + 1j * kernel.chart[1]) / forward, as_pairs(hole.centre)
        spine = centre[:, None] + np.linalg.solve(
            kernel.chart, as_pairs(2 * (forward * backward) ** 0.5 * (2 * _ALONG - 1))
        )
        if chart is not None and self._piece.contains(spine, 0.0).any():  # the chart has moved the foci
            return
        offsets = as_pairs(self._rim.ravel()) - centre[:, None]
        depths = np.log(np.abs(unflattened(row @ offsets, backward / forward)))
        if depths.max() < 1e-6:  # the piece lies within the outline, as a second material's does
            return
        faces = round_holes(self._piece.faces).get(hole, [])
        spans = {index: (t0 - t1) / math.pi for index in faces for t0, t1 in [self._piece.span(index)]}
        share = min(1.0, 0.4 + 0.5 * sum(spans.values()))  # less of its outline needs fewer
        orders, factors = max(round(0.55 * share * degree), 2), max(0.65 * share * degree, 2)
        counts = tuple(math.ceil(1 + (factors - 1) * (1 - n / orders) ** 0.75) for n in range(orders + 1))
        span = max(float(depths.min()), 0.0) * (not faces), float(depths.max())
        self.collars.append(collar := Collar(centre - self.centre, row, backward / forward, span, counts))
        self.fitted += [VectorFamily({j: collar}) for j in range(linear.structure.count)]
        self.sites = np.append(self.sites, hole.centre)
        self.hole_counts |= {index: math.ceil((2 * orders + 1) * min(own, 1)) for index, own in spans.items()}

    def _add_ring(self, kernel: Kernel) -> int:
        """Neurons around the patch that span the equation's smooth solutions. Returns the lattice's degree."""
        radius = float(np.hypot(*kernel.chart @ (as_pairs(self._rim.ravel()) - self.centre[:, None])).max())
        chart, phase = (kernel.chart[0] + 1j * kernel.chart[1]) / radius, kernel.wavenumber * radius
        if not phase:
            self.exact.append(Ring(chart, 3, 2 * self._degree))
            return 2
        self.wavenumber = kernel.wavenumber * float(np.abs(kernel.chart).sum(axis=1).max())
        beyond = self._degree * max(0.45 * phase ** (1 / 3), 1.5) + phase ** (
            1 / 3
        )  # J_n(phase) dies off past n = phase
        self.exact.append(Ring(chart, 0, math.ceil(phase + beyond), phase))
        return 0

    def _add_block_rings(self, linear: LinearProblem) -> int:
        """The same for each block, through its potential."""
        order, rim = max(linear.structure.orders), as_pairs(self._rim.ravel()) - self.centre[:, None]
        for potential in self._potentials:
            for chart in (np.array([1, root]) for root in potential.roots):
                for bars in range(1 + potential.is_repeated):
                    lowest, highest = (degree + potential.order - bars for degree in (order + 1, 2 * self._degree))
                    ring = Ring(chart / np.abs(chart @ rim).max(), lowest, highest, bars=bars)
                    self.exact.append(derived(ring, potential.columns[0]))
        return order

    def _add_block_sources(self, linear: LinearProblem, holes: Sequence[Ellipse]) -> None:
        """The fundamental solutions of the piece's own material: forces along each axis, or a plate's two kinds."""
        for potential, hole in product(self._potentials, holes):
            columns = [own for j, own in zip(potential.block, potential.columns, strict=True) if not linear.drops[j]]
            if len(potential.roots) > 1 and (len(columns) != 2 or len(potential.block) > 2):
                continue
            clearance = _CLEARANCE * (len(potential.roots) == 1)  # a series is smooth up to its foci
            rings = [own for kernel in potential.kernels if (own := self._hole_sources(kernel, hole, clearance))]
            if len(rings) < len(potential.roots):
                continue
            if len(rings) > 1:  # a hole that is slender in a chart would take too many sources, so they are summed
                outlines = [_charted(kernel, hole) for kernel in potential.kernels]
                place = potential.roots, as_pairs(hole.centre) - self.centre, outlines
                self.exact.append(derived(HoleSeries(*place, self._degree), columns[0]))
                self.exact += [derived(HoleSeries(*place, 0), column) for column in columns]
                continue
            (sources,) = rings
            if potential.is_repeated:
                potentials = BiharmonicSources(sources.kernel, sources.centres)
                self.exact += [derived(potentials, own) for own in columns]
            if len(columns) == 1:
                self.exact.append(derived(sources, columns[0]))

    def _summed(self, sources: Sources, hole: Ellipse) -> Family:
        """Round a circle, waves of every order come from two Bessel functions. In a tiny hole they would overflow."""
        kernel, count = sources.kernel, sources.centres.shape[1]
        forward, backward = _charted(kernel, hole)
        if kernel.wavenumber * abs(forward) < 0.5 or kernel.drift.any() or abs(backward) > 1e-14 * abs(forward):
            return sources
        chart = kernel.chart[0] + 1j * kernel.chart[1]
        return HoleWaves(as_pairs(hole.centre) - self.centre, chart, count // 2, kernel.wavenumber)

    def _hole_sources(self, kernel: Kernel, hole: Ellipse, clearance: float = _CLEARANCE) -> Sources | None:
        """A ring of sources inside a round hole, on a smaller ellipse with the same foci."""
        forward, backward = _charted(kernel, hole)
        depth = max(_DEPTH, abs(backward / forward) ** 0.42)
        orders = 0.9 * self._degree * min(math.log(_DEPTH) / math.log(depth), 4)
        count = 2 * math.ceil(orders + 1.1 * kernel.wavenumber * abs(forward)) + 1
        depth = max(depth, 1e-18 ** (1 / count))  # or the shortest waves would drown in rounding
        w = depth * np.exp(2j * np.pi * (np.arange(count) + 0.3) / count)
        centres = np.linalg.solve(kernel.chart, as_pairs(forward * w + backward / w)) + as_pairs(hole.centre)[:, None]
        offsets = centres - self.centre[:, None]
        if not (np.abs(offsets) < (self.halves + 2 * self.halves.max())[:, None]).all(axis=0).any():
            return None
        spans = {index: self._piece.span(index) for index in round_holes(self._piece.faces).get(hole, [])}
        turned = sum(t0 - t1 for t0, t1 in spans.values())
        short, long = sorted((abs(hole.first), abs(hole.second)))
        if turned < math.tau - 1e-9 and self._piece.contains(centres, clearance * (1 - depth) * short**2 / long).any():
            return None  # an arc whose whole ellipse is no hole
        self.sites = np.append(self.sites, centres[0] + 1j * centres[1])
        for index, (t0, t1) in spans.items():
            own = math.ceil(count * (t0 - t1) / max(turned, math.pi))
            self.hole_counts[index] = max(own, self.hole_counts.get(index, 0))
        return Sources(kernel, offsets)


def felt_holes(linear: LinearProblem, piece: Piece, holes: Sequence[Ellipse]) -> Sequence[Ellipse]:
    """Those that give the piece neurons."""
    return holes if linear.has_kernels else small_holes(piece, holes) if linear.has_collars else []


def small_holes(piece: Piece, holes: Sequence[Ellipse]) -> list[Ellipse]:
    """Those so small beside the piece that its lattice cannot bend round them, with their foci clear of it."""
    size, found = max(high - low for low, high in zip(piece.low, piece.high, strict=True)), []
    for hole in holes:
        short, long = sorted((abs(hole.first), abs(hole.second)))
        spine = hole.centre + (hole.first**2 + hole.second**2) ** 0.5 * (2 * _ALONG - 1)
        if 1.5 * short < size and not piece.contains(as_pairs(spine), _CLEARANCE * short**2 / long).any():
            found.append(hole)
    return found


def _charted(kernel: Kernel, hole: Ellipse) -> tuple[complex, complex]:
    """In the kernel's chart, the hole's outline is forward*w + backward/w for w on the unit circle."""
    row = kernel.chart[0] + 1j * kernel.chart[1]
    first, second = (row[0] * axis.real + row[1] * axis.imag for axis in (hole.first, hole.second))
    backward, forward = sorted(((first - 1j * second) / 2, (first + 1j * second) / 2), key=abs)
    return forward, backward


def uses_ring(linear: LinearProblem, piece: Piece, corners: Sequence[CornerTerms]) -> bool:
    """Whether neurons around the piece replace most of its lattice."""
    if not linear.has_uniform_source:
        return False
    kernel = linear.kernel
    if not linear.is_principal if kernel is None else kernel.decay > 0 or kernel.drift.any():
        return False
    widths = [(b - a) * stretch for a, b, stretch in zip(piece.low, piece.high, linear.stretch, strict=True)]
    if max(widths) > 6 * min(widths):
        return False
    if kernel is None:
        potentials = _potentials(linear, piece)
        is_round = all(
            own.is_precise and root.imag > 0.1 and abs(root) < 10 for own in potentials for root in own.roots
        )
        return is_round and sum(len(own.block) for own in potentials) == linear.structure.count
    return not kernel.decay or (not corners and kernel.wavenumber * max(widths) > 6)


def _potentials(linear: LinearProblem, piece: Piece) -> list[Potential]:
    """Those of the piece's own material."""
    return linear.potentials_at(complex(*piece.interior(2)[0][:, 0]))


def round_holes(faces: Sequence[Any]) -> dict[Ellipse, list[int]]:
    """The circles and ellipses that have the domain outside them, each with the indices of its faces."""
    holes: dict[Ellipse, list[int]] = {}
    for index, face in enumerate(faces):
        if isinstance(face, Edge) and isinstance(face.curve, Ellipse) and face.t1 < face.t0:
            holes.setdefault(face.curve, []).append(index)
    return holes


def outline_points(faces: Sequence[Any]) -> Array:
    """Complex points along each edge, shape (edge, point)."""
    return np.array([edge.curve.at(edge.t0 + (edge.t1 - edge.t0) * _ALONG) for edge in faces])


def ray_crosses(singular: CornerTerms, rim: Array) -> bool:
    """Whether the ray of sources that leaves a corner would pass through an outline."""
    offsets = rim - singular.corner.point
    z = singular.chart[0] * offsets.real + singular.chart[1] * offsets.imag
    angles, is_away = np.arctan2(z.imag, z.real), np.abs(z) > 1e-9 * np.abs(z).max()
    return bool(((np.abs(angles[:, 1:] - angles[:, :-1]) > math.pi) & is_away[:, 1:] & is_away[:, :-1]).any())
