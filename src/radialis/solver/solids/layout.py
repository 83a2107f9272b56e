"""A patch's lattice in a basis that is orthonormal in energy, with rules for its volume and its faces."""

import math
from collections.abc import Sequence
from enum import Enum
from functools import cache, cached_property
from typing import Any

import numpy as np

from radialis.approximation.reactions import is_natural, nearness
from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.geometry.faces import Seam
from radialis.geometry.sheets import Side
from radialis.network.family import Network
from radialis.network.lattice import Lattice
from radialis.solver.fitting.layout import Layout
from radialis.solver.solids.inside import Inside, box_inside, whitened
from radialis.solver.solids.operators import JETS, strips
from radialis.solver.solids.traces import Trace

_FAINT_ENERGY = 1e-12
_SLAB = 0.3  # of its length: the thickness below which a patch is one
_CAPACITY = 7.0  # twice a ball's, for an area of 1
_BULGE = 0.12  # a whole ball has 0.28, and an eighth of one 0.2
_MARGIN = 1.5  # on the least penalty that keeps the energy positive


class Kind(Enum):
    """Of a face. On a held wall, some value is fixed."""

    SEAM, HELD, NATURAL, OPEN = range(4)


def kind_of(wall: Any) -> Kind:
    """For a face's conditions, or None, or the class Seam."""
    if wall is Seam or wall is None:
        return Kind.SEAM if wall else Kind.OPEN
    return Kind.NATURAL if is_natural(wall.equations) else Kind.HELD


class WeakLayout(Layout):
    """Nodes run over the walls, then the seams. `basis` has the polynomials in terms of the lattice's neurons.

    A polynomial with coordinates y has the energy |y|^2 * volume * lowest^2, with `lowest` the wavenumber of the
    patch's longest side, so y is in the units of the field. Lower degrees come first, and span themselves.
    """

    is_weak = True

    def __init__(
        self, piece: Any, degree: int, drops: Sequence[int], stretch: Sequence[float], kinds: Sequence[Kind]
    ) -> None:
        halves = np.subtract(piece.high, piece.low) / 2
        lattices = {drop: Lattice(halves.tolist(), degree - drop) for drop in (0, *drops)}
        self.kinds, self.is_box = kinds, isinstance(piece, Box)
        network = Network([lattices[drop] for drop in drops], range(len(drops)))
        super().__init__(piece, network, degree, degree + 2 - self.is_box)
        self.volume, self._stretch = float(self.areas.sum()), np.array(stretch)
        self.lowest = 1 / float((halves * stretch).max())
        self._place_faces(piece.faces)
        self.inside = box_inside(degree) if self.is_box else Inside(piece, degree, degree + 2)
        size = len(lattices[0].finest)
        self.places = np.concatenate([j * size + np.arange(len(own.finest)) for j, own in enumerate(network.families)])
        self._lattice, values = lattices[0], lattices[0].rows(self.nodes, {JETS[0]: 1.0})
        self.on_walls = np.ascontiguousarray(values[:, : self.wall_nodes])
        self.on_modes = self.to_modes(values[:, None, self.wall_nodes :])
        self._orthonormalise()
        held = tuple(kind in (Kind.SEAM, Kind.HELD) for kind in kinds)
        weights = self.lengths / self.nearness / self.volume * np.array(held)[self.node_faces]
        self.steepness = (
            _box_steepness(degree, held) if self.is_box else _steepness(self.inside, degree, values, weights)
        )

    def _place_faces(self, faces: Sequence[Any]) -> None:
        self.traces = {k: Trace(faces[k], self.degree) for k, kind in enumerate(self.kinds) if kind is Kind.SEAM}
        walls = [k for k, kind in enumerate(self.kinds) if kind in (Kind.HELD, Kind.NATURAL)]
        # A slab's polynomials could meet a wall's values at just so many points, and nothing inside would tell.
        thinnest = int(self.halves.argmin())
        self.is_held_slab = bool(self.halves[thinnest] < _SLAB * self.halves.max()) and any(
            kind is Kind.HELD and face.axis in (thinnest, None) for kind, face in zip(self.kinds, faces, strict=True)
        )
        degree = 2 * self.degree + 2 * self.is_held_slab
        samples = {k: faces[k].rule(degree, (2 * self.halves).tolist()) for k in walls}
        samples |= {k: trace.rule for k, trace in self.traces.items()}
        self._place_samples(samples or {0: faces[0].locate(np.zeros((1, 0)))})
        ends = np.cumsum([0, *(len(sample.density) for sample in samples.values())]).tolist()
        self.stretches_of = {k: slice(start, end) for k, start, end in zip(samples, ends, ends[1:], strict=False)}
        self.wall_nodes = ends[len(walls)]
        self.nearness = nearness(self.normals, self.halves[:, None])
        for span in (self.stretches_of[face] for face in self.traces):
            self.nearness[span] = self.nearness[span].mean()
        self.is_natural = np.array([kind is Kind.NATURAL for kind in self.kinds])[self.node_faces]
        self.port_nodes = sum(map(len, self.traces.values()))

    @cached_property
    def slack(self) -> Array:
        """For each node of a wall: the multiple of its penalty's flux that is in doubt, on a small held face.

        A ball or a spot that the neurons cannot follow draws by its capacity, which goes as the root of its area.
        """
        faces, nodes = self.node_faces[: self.wall_nodes], slice(self.wall_nodes)
        areas = np.bincount(faces, self.lengths[nodes], len(self.kinds))[faces]
        is_held = np.array([kind is Kind.HELD for kind in self.kinds])[faces]
        ratios = _CAPACITY / (np.sqrt(areas + 1e-300) * self.steepness * self.nearness[nodes])
        is_small = np.sqrt(areas) < _CAPACITY * np.median(self.halves) / self.degree
        return np.maximum(ratios, 2) * (is_held & is_small)

    @cached_property
    def has_pin(self) -> bool:
        """Whether such a face bulges into the body as a ball's does, or a part of one."""
        for face in np.unique(self.node_faces[: self.wall_nodes][self.slack > 0]).tolist():
            nodes = self.stretches_of[face]
            shares = self.lengths[nodes] / (area := self.lengths[nodes].sum())
            offsets = self.nodes[:, nodes] - (self.nodes[:, nodes] @ shares)[:, None]
            if -(self.normals[:, nodes] * offsets).sum(axis=0) @ shares > _BULGE * area**0.5:
                return True
        return False

    def _orthonormalise(self) -> None:
        grams = self.inside.grams
        energy = np.tensordot(np.append(1, (self.halves * self._stretch * self.lowest) ** -2), grams, 1)
        self.lower, self.basis, faint = whitened(energy, _FAINT_ENERGY * (not self.is_box))
        # The power spares the polynomials that are not faint, which a slender body would feel as a spring.
        self.damping = np.linalg.matrix_power(faint * self.basis @ self.basis.T, 3) if faint else None
        shares = np.sqrt(np.vecdot(self.basis @ grams[0], self.basis).clip(min=(0.1 / self.amplification) ** 2))
        self.shares = shares[self.places % len(shares)][self.order]

    def on_seams(self) -> Array:
        """The neurons at the nodes there. `on_walls` and `on_modes` are kept, since they are needed more often."""
        return self._lattice.rows(self.nodes[:, self.wall_nodes :], {JETS[0]: 1.0})

    def to_modes(self, values: Array) -> Array:
        """From (..., channel, node of a seam) to (..., mode and channel)."""
        spans = (self.stretches_of[face] for face in self.traces)
        parts = (values[..., span.start - self.wall_nodes : span.stop - self.wall_nodes] for span in spans)
        found = [
            own.reshape(-1, own.shape[-1]) @ trace.projection
            for own, trace in zip(parts, self.traces.values(), strict=True)
        ]
        modes = np.hstack(found).reshape(*values.shape[:-1], -1) if found else values[..., :0]
        return modes.swapaxes(-1, -2).reshape(*values.shape[:-2], -1)

    def sample(self, weights: Array) -> Array:
        spans = self.network.slices
        return np.stack([weights[..., own] @ self.inside.values[: own.stop - own.start] for own in spans], axis=-2)

    def sample_rows(self, factors: Array) -> Array:
        sizes = [span.stop - span.start for span in self.network.slices]
        return np.concatenate([factors[..., j, :] @ self.inside.values[:size].T for j, size in enumerate(sizes)], -1)

    def by_point(self, residuals: Array, equations: int) -> Array:
        split, squares = equations * self.inner.shape[1], np.abs(residuals) ** 2
        channels = (len(squares) - split) // max(self.wall_nodes + self.port_nodes, 1)
        walls = squares[split : split + channels * self.wall_nodes].reshape(channels, self.wall_nodes)
        found, start = [squares[:split].reshape(equations, -1).sum(axis=0), walls.sum(axis=0)], split + walls.size
        for trace in self.traces.values():
            values = residuals[start : start + channels * len(trace)].reshape(-1, channels).T @ trace.values
            found.append((np.abs(values) ** 2).sum(axis=0) * trace.rule.density / trace.area)
            start += channels * len(trace)
        return np.concatenate(found)

    def wavenumbers(self, points: Array | None = None) -> Any:
        return (self.degree / self.halves).tolist()

    @property
    def amplification(self) -> float:
        """The length of the coordinates of an error of size 1 at those wavenumbers."""
        return float(np.linalg.norm(self.wavenumbers() / self._stretch)) / self.lowest


def _steepness(inside: Inside, degree: int, on_nodes: Array, weights: Array) -> float:
    """Times `nearness`, it bounds the square of a slope on the penalised faces by its square inside."""
    count, held = math.comb(degree + 2, 3), np.flatnonzero(weights)
    gram = np.zeros((count, count))
    for nodes in (held[strip] for strip in strips(len(held))):
        values = inside.plain[:count, :count] @ (on_nodes[:count, nodes] * np.sqrt(weights[nodes]))
        gram += values @ values.T
    return _MARGIN * float(np.linalg.eigvalsh(gram)[-1]) or 1.0


@cache
def _box_steepness(degree: int, held: tuple[bool, ...]) -> float:
    """It is the same for any widths."""
    rules = [Side((-1.0,) * 3, (1.0,) * 3, index, None).rule(2 * degree, ()) for index in range(6)]
    values = Lattice([1.0] * 3, degree).rows(np.hstack([rule.points for rule in rules]), {JETS[0]: 1.0})
    weights = np.concatenate([rule.density / 8 * is_held for rule, is_held in zip(rules, held, strict=True)])
    return _steepness(box_inside(degree), degree, values, weights)
