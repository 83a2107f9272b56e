"""A patch's lattice in a basis that is orthonormal in energy, with rules for its volume and its faces."""

from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np
from scipy.linalg import eigh

from radialis.approximation.reactions import is_natural, nearness
from radialis.arrays import Array, Operator, Orders
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import Box
from radialis.network.family import Network
from radialis.network.lattice import Lattice, lattice_indices
from radialis.solver.layout import Layout
from radialis.solver.solids.inside import Inside, box_inside, slopes, whitened
from radialis.solver.solids.traces import Trace

_FAINT_ENERGY = 1e-12
_MARGIN = 1.5  # on the least penalty that keeps the energy positive
_BOX_STEEPNESS: dict[tuple[int, tuple[bool, ...]], float] = {}
JETS: list[Orders] = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]


class Kind(Enum):
    """Of a face. On a held wall, some value is fixed."""

    SEAM, HELD, NATURAL, OPEN = range(4)


def kind_of(wall: Any) -> Kind:
    """For a face's conditions, or None, or the class Seam."""
    if wall is Seam or wall is None:
        return Kind.SEAM if wall else Kind.OPEN
    return Kind.NATURAL if is_natural(wall.equations) else Kind.HELD


class WeakLayout(Layout):
    """Nodes run over the walls, then the seams. Tables have shape (polynomial, point), in the orthonormal basis.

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
        self._inside = box_inside(degree) if self.is_box else Inside(piece, degree, degree + 2)
        self._on_nodes = lattices[0].rows(self.nodes, {JETS[0]: 1.0})
        self._slopes = [slope / half for slope, half in zip(slopes(degree), halves.tolist(), strict=True)]
        self._orthonormalise(self._inside.gram)
        held = tuple(kind in (Kind.SEAM, Kind.HELD) for kind in kinds)
        known = _BOX_STEEPNESS if self.is_box else {}  # a box's is the same for any widths
        if (degree, held) not in known:
            known[degree, held] = self._steepness(np.array(held)[self.node_faces])
        self.steepness = known[degree, held]

    def _place_faces(self, faces: Sequence[Any]) -> None:
        self.traces = {k: Trace(faces[k], self.degree) for k, kind in enumerate(self.kinds) if kind is Kind.SEAM}
        walls = [k for k, kind in enumerate(self.kinds) if kind in (Kind.HELD, Kind.NATURAL)]
        samples = {k: faces[k].rule(2 * self.degree, (2 * self.halves).tolist()) for k in walls}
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

    def _orthonormalise(self, gram: Array) -> None:
        pairs = zip(self._slopes, (self._stretch * self.lowest).tolist(), strict=True)
        energy = gram + sum(slope @ gram @ slope.T / scale**2 for slope, scale in pairs)
        self.lower, basis, faint = whitened(energy, _FAINT_ENERGY * (not self.is_box))
        self._maps: dict[Orders, Array] = {JETS[0]: basis}
        # The power spares the polynomials that are not faint, which a slender body would feel as a spring.
        self.damping = np.linalg.matrix_power(faint * basis @ basis.T, 3)
        shares = np.sqrt(((basis @ gram) * basis).sum(axis=1).clip(min=(0.1 / self.amplification) ** 2))
        self.shares = np.concatenate([shares[: len(own.finest)] for own in self.network.families])[self.order]

    def _steepness(self, is_held: Array) -> float:
        """Times `nearness`, it bounds the square of a slope on the penalised faces by its square inside."""
        count = lattice_indices(3, self.degree - 1, False)[0].shape[1]
        values = self._inside.plain[:count, :count] @ self._on_nodes[:count, is_held]
        values *= np.sqrt((self.lengths / self.nearness)[is_held] / self.volume)
        return _MARGIN * float(eigh(values @ values.T, eigvals_only=True, subset_by_index=[count - 1] * 2)[0]) or 1.0

    def _map(self, orders: Orders) -> Array:
        if orders not in self._maps:
            axis = int(np.argmax(orders))
            self._maps[orders] = self._map(tuple(n - (k == axis) for k, n in enumerate(orders))) @ self._slopes[axis]
        return self._maps[orders]

    def applied(self, operator: Operator, count: int, nodes: Array | None = None) -> Array:
        """To the first `count` polynomials, at some nodes or else at the inner points."""
        values = self._inside.values if nodes is None else self._on_nodes[:, nodes]
        even = [c * self._map(orders)[:count] for orders, c in operator.items() if not np.ndim(c)]
        terms = [(self._map(orders)[:count] @ values) * c for orders, c in operator.items() if np.ndim(c)]
        terms += [sum(even) @ values] if even else []
        return sum(terms[1:], terms[0])

    def node_jets(self) -> Array:
        """The values and slopes at the nodes, shape (4, polynomial, node)."""
        return (np.vstack([self._map(orders) for orders in JETS]) @ self._on_nodes).reshape(4, *self._on_nodes.shape)

    def inner_tests(self) -> Array:
        """The weights with which a residual at the inner points is integrated against each polynomial."""
        return (self.volume * self._maps[JETS[0]] @ self._inside.lower) @ self._inside.fitting

    def unfitted(self, values: Array) -> Array:
        """What no polynomial of the patch's degree has of values (..., inner point)."""
        return values - (values @ self._inside.fitting.T) @ self._inside.plain @ self._inside.values

    def sample(self, weights: Array) -> Array:
        spans = self.network.slices
        return np.stack([weights[..., own] @ self._inside.values[: own.stop - own.start] for own in spans], axis=-2)

    def sample_rows(self, factors: Array) -> Array:
        sizes = [span.stop - span.start for span in self.network.slices]
        return np.concatenate([factors[..., j, :] @ self._inside.values[:size].T for j, size in enumerate(sizes)], -1)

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
