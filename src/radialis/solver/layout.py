"""What a patch gets: its neurons, and the points at which their residuals are taken."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.curves import Line
from radialis.geometry.faces import Edge, End, Sample, Seam, as_pairs
from radialis.geometry.pieces import Box, Piece
from radialis.geometry.quadrature import gauss
from radialis.network.family import Family, Network
from radialis.network.lattice import Lattice
from radialis.network.powers import Ring
from radialis.network.sources import Sources
from radialis.solver.corners import Singularity
from radialis.solver.linear import LinearProblem

_ALONG = np.linspace(0, 1, 9)
_RATE = 3.0  # by which each further node on a face should cut the error of interpolating there


class Panel(NamedTuple):
    """Gauss nodes on a stretch of one face. `start` and `end` are fractions of its parameter, rising with it."""

    face: int
    start: float
    end: float
    count: int


class Layout:
    def __init__(self, linear: LinearProblem, piece: Piece, degree: int, corners: Sequence[Singularity]) -> None:
        self.linear, self.piece, self.degree = linear, piece, degree
        self.faces = piece.faces
        self.centre = (np.array(piece.low) + piece.high) / 2
        self.halves = (np.array(piece.high) - piece.low) / 2
        self.corners = [corner for corner in corners if not ray_crosses(corner, piece)]
        self._hole_counts: dict[int, int] = {}
        self._waves = 0.0
        self.sites = np.array([corner.corner.point for corner in self.corners], dtype=complex)
        self.is_plain = isinstance(piece, Box) and not self.corners
        # `fitted` must satisfy the equation by their weights; `exact` satisfy it each alone.
        self.fitted: list[Family] = []
        self.exact: list[Family] = []
        self.has_particular_solution = False
        self._choose_neurons()
        self.network = Network([*self.fitted, *self.exact])

    def _choose_neurons(self) -> None:
        kernel, degree = self.linear.kernel, self.degree
        rays = [c.neurons(self.centre, float(np.hypot.reduce(np.abs(c.point - self.centre) + self.halves)), degree) for c in self.corners]
        rays_are_exact = all(corner.is_exact for corner in self.corners)
        (self.exact if rays_are_exact else self.fitted).extend(rays)
        lattice_degree = degree
        if kernel is not None and np.abs(kernel.drift) @ self.halves < 10:
            if not isinstance(self.piece, Box):
                self._add_hole_sources()
            if rays_are_exact and uses_ring(self.linear, self.piece, self.corners):
                self.has_particular_solution = True
                lattice_degree = self._add_ring()
        self.fitted.insert(0, Lattice(self.halves.tolist(), lattice_degree))

    def _add_ring(self) -> int:
        """Neurons around the patch that span the equation's smooth solutions. Returns the lattice's degree."""
        kernel = self.linear.kernel
        assert kernel is not None
        rim = kernel.chart @ (as_pairs(outline_points(self.faces).ravel()) - self.centre[:, None])
        radius = float(np.hypot(*rim).max())
        if not kernel.decay:
            self.exact.append(Ring((kernel.chart[0] + 1j * kernel.chart[1]) / radius, 3, self.degree))
            return 2
        self._waves = kernel.wavenumber * float(np.linalg.norm(kernel.chart, 2))
        phase = kernel.wavenumber * radius
        count = 2 * math.ceil(phase + 0.5 * phase ** (1 / 3) + self.degree) + 1
        ring = as_pairs(radius * (1.25 + 6 / (phase + 4)) * np.exp(2j * np.pi * (np.arange(count) + 0.3) / count))
        self.exact.append(Sources(kernel, np.linalg.solve(kernel.chart, ring)))
        return 0

    def _add_hole_sources(self) -> None:
        """Sources behind each concave curve, half way to the centre of the largest circle that fits there."""
        kernel = self.linear.kernel
        concave = [index for index, face in enumerate(self.faces) if is_concave(face)]
        if kernel is None or not concave:
            return
        row, size = kernel.chart[0] + 1j * kernel.chart[1], 0.0
        rim = outline_points(self.faces)
        rim = row[0] * rim.real + row[1] * rim.imag
        size = float(np.abs(rim - rim[0, 0]).max())
        centres = []
        for index in concave:
            edge: Any = self.faces[index]
            length = float(np.abs(np.diff(rim[index])).sum())
            depths = _depths(edge, row, _ALONG[1::2], rim.ravel(), size)[2]
            wanted = length * float(np.mean(0.16 * self.degree / depths) + 0.4 * kernel.wavenumber)
            self._hole_counts[index] = count = min(math.ceil(wanted), 2 * self.degree + math.ceil(length * kernel.wavenumber))
            points, normals, depths = _depths(edge, row, (np.arange(count) + 0.5) / count, rim.ravel(), size)
            centres.append(points + normals * depths)
        local = np.linalg.solve(kernel.chart, as_pairs(np.concatenate(centres)))
        self.exact.append(Sources(kernel, local - self.centre[:, None]))
        self.sites = np.append(self.sites, local[0] + 1j * local[1])

    def panels(self, index: int) -> list[Panel]:
        """A face in stretches short enough, and with nodes enough, for the singular points near it."""
        face = self.faces[index]
        is_wall = not isinstance(face.label, Seam)
        if isinstance(face, End):
            return [Panel(index, 0.0, 1.0, 1)]
        if self.is_plain and not self._waves:
            return [Panel(index, 0.0, 1.0, self.degree + 1 + 2 * is_wall)]
        sites = self.sites[: len(self.corners)] if index in self._hole_counts else self.sites
        at_ends = (sites == face.start) | (sites == face.end)
        extra = 2 * self._hole_counts.get(index, 0) + self.degree * int(at_ends.sum())
        sites, (low, high) = sites[~at_ends], face.limits
        found, waiting = [], [(0.0, 1.0)]
        while waiting:
            start, end = waiting.pop()
            first, last = face.curve.at(low + (high - low) * start), face.curve.at(low + (high - low) * end)
            run = last - first
            share = max(abs(run.real) / self.halves[0], abs(run.imag) / self.halves[1], 1e-9) / 2
            rate = 4 / 3 / share + math.hypot(4 / 3 / share, 1)
            if len(sites) and run:  # the Bernstein ellipse through the nearest site
                major = float((np.abs(sites - first) + np.abs(sites - last)).min()) / abs(run)
                rate = min(rate, major + math.sqrt(max(major**2 - 1, 0)))
            if rate < 1.9 and end - start > 1e-6:
                waiting += [((start + end) / 2, end), (start, (start + end) / 2)]
                continue
            count = (self.degree + 1) * math.log(_RATE) / math.log(max(rate, 1.9)) + 0.6 * self._waves * abs(run)
            if is_wall:
                count = max(1.25 * count, 0.6 * count + extra * (end - start) ** 0.5) + 1
            found.append(Panel(index, start, end, max(math.ceil(count - 1e-9), 3)))
        return found

    def sample(self, panel: Panel) -> tuple[Sample, Array]:
        """The panel's points, with lengths as their density; and their weights in the face's parameter."""
        face, (nodes, weights) = self.faces[panel.face], gauss(panel.count)
        t0, t1 = face.span
        fractions, weights = panel.start + (panel.end - panel.start) * nodes, (panel.end - panel.start) * weights
        points, density, normals = face.locate((fractions if t0 < t1 else 1 - fractions)[None])
        return Sample(points, density * weights, normals), weights * abs(t1 - t0)

    def interior(self) -> tuple[Array, Array]:
        """Points and weights for the equation, and for norms."""
        if self.has_particular_solution:
            return self.piece.interior(self.degree // 3 + 3 + math.ceil(0.4 * self._waves * self.halves.max()))
        return self.piece.interior(self.degree + 2 - self.degree % 2 * (len(self.halves) == 1))

    def graded_interior(self) -> tuple[Array, Array]:
        """Further points that crowd toward the corners whose neurons do not solve the equation."""
        points, weights = [np.empty((len(self.halves), 0))], [np.empty(0)]
        for singular in self.corners:
            if not singular.is_exact:
                corner, count = singular.corner, 3 + math.ceil(1.5 * singular.corner.angle)
                radii = self.halves.min() * 0.45 ** np.arange(1, 9)[:, None]
                fan = as_pairs((corner.point + corner.direction * radii * np.exp(1j * corner.angle * gauss(count)[0])).ravel())
                inside = self.piece.contains(fan, 0.0)
                points.append(fan[:, inside])
                weights.append((0.8 * radii**2 * corner.angle * gauss(count)[1]).ravel()[inside])
        return np.concatenate(points, axis=1), np.concatenate(weights)

    def wavenumbers(self, points: Array) -> Any:
        """Per axis, the typical wavenumber of the network's error: higher near a singular point."""
        base = max(0.2 * self.degree, 1.0) / self.halves
        if not len(self.sites):
            return base.tolist()
        distances = np.abs(points[0] + 1j * points[1] - self.sites[:, None]).min(axis=0)
        return np.maximum(base[:, None], 1 / np.maximum(distances, 1e-9 * self.halves.max()))


def uses_ring(linear: LinearProblem, piece: Piece, corners: Sequence[Singularity]) -> bool:
    """Whether neurons around the piece replace most of its lattice."""
    kernel = linear.kernel
    if kernel is None or kernel.decay > 0 or kernel.drift.any() or not linear.has_uniform_source:
        return False
    widths = [(b - a) * stretch for a, b, stretch in zip(piece.low, piece.high, linear.stretch, strict=True)]
    if max(widths) > 6 * min(widths):
        return False
    if kernel.decay:
        return not corners and kernel.wavenumber * max(widths) > 6
    return bool(corners) or not isinstance(piece, Box)


def is_concave(face: Any) -> bool:
    if not isinstance(face, Edge) or isinstance(face.curve, Line) or isinstance(face.label, Seam):
        return False
    return ((face.curve.at((face.t0 + face.t1) / 2) - face.start) / (face.end - face.start)).imag > 1e-3


def outline_points(faces: Sequence[Any]) -> Array:
    """Complex points along each edge, shape (edge, point)."""
    return np.array([edge.curve.at(edge.t0 + (edge.t1 - edge.t0) * _ALONG) for edge in faces])


def _depths(edge: Edge, row: Array, fractions: Array, rim: Array, size: float) -> tuple[Array, Array, Array]:
    t = edge.t0 + (edge.t1 - edge.t0) * fractions
    points, headings = (row[0] * z.real + row[1] * z.imag for z in (edge.curve.at(t), edge.heading(t)))
    normals = -1j * headings / np.abs(headings)
    offsets = (rim - points[:, None]) * normals.conj()[:, None]
    curvatures = (2 * offsets.real / (offsets.real**2 + offsets.imag**2 + (1e-9 * size) ** 2)).max(axis=1)
    return points, normals, 0.5 / np.maximum(curvatures, 1 / size)


def ray_crosses(singular: Singularity, piece: Piece) -> bool:
    """Whether the ray of sources that leaves a corner would pass through the piece."""
    rim = outline_points(piece.faces) - singular.corner.point
    z = singular.chart[0] * rim.real + singular.chart[1] * rim.imag
    angles, is_away = np.angle(z), np.abs(z) > 1e-9 * np.abs(z).max()
    return bool(((np.abs(np.diff(angles)) > math.pi) & is_away[:, 1:] & is_away[:, :-1]).any())
