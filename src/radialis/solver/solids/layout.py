"""A patch's lattice in a basis that is orthonormal in energy, with rules for its volume and its faces."""

from collections.abc import Sequence
from enum import Enum
from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebder
from scipy.linalg import eigh, get_lapack_funcs

from radialis.approximation.reactions import is_natural, nearness
from radialis.arrays import Array, Operator, Orders
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import Box
from radialis.network.family import Network
from radialis.network.lattice import Lattice, lattice_indices
from radialis.solver.layout import Layout
from radialis.solver.solids.traces import Trace

_potrf, _trtri = get_lapack_funcs(("potrf", "trtri"), dtype=float)
_FAINT_MASS = 1e-15  # of a polynomial's square on the box: less of it on the piece is lost in the moments' rounding
_FAINT_ENERGY = 1e-12
_MARGIN = 1.5  # on the least penalty that keeps the energy positive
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
        super().__init__(piece, Network([lattices[drop] for drop in drops], range(len(drops))), degree, degree + 2)
        self.kinds, self.is_box, self.volume = kinds, isinstance(piece, Box), float(self.areas.sum())
        self._stretch = np.array(stretch)
        self.lowest = 1 / float((halves * stretch).max())
        self._place_faces(piece.faces)
        self._on_inner, self._on_nodes = (lattices[0].rows(own, {JETS[0]: 1.0}) for own in (self.inner, self.nodes))
        self._slopes = [slope / half for slope, half in zip(_slopes(degree), halves.tolist(), strict=True)]
        gram = (self._on_inner * self.areas) @ self._on_inner.T if self.is_box else _gram(piece.moments(2 * degree))
        self._orthonormalise(gram / self.volume)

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
        self.port_nodes = sum(map(len, self.traces.values()))

    def _orthonormalise(self, gram: Array) -> None:
        pairs = zip(self._slopes, (self._stretch * self.lowest).tolist(), strict=True)
        energy = gram + sum(slope @ gram @ slope.T / scale**2 for slope, scale in pairs)
        self.lower, basis, faint = _whitened(energy, _FAINT_ENERGY * (not self.is_box))
        self._maps: dict[Orders, Array] = {JETS[0]: basis}
        self.damping = faint * basis @ basis.T
        lower, plain, faint = _whitened(gram, _FAINT_MASS * (not self.is_box))
        self._plain = plain @ self._on_inner
        weighted = self._plain * (self.areas / self.volume)
        if not self.is_box:
            # The points only pin a polynomial down; its integral against a test function comes from the moments.
            lost = faint * plain @ plain.T
            weighted = np.linalg.solve(weighted @ self._plain.T + lost, weighted)
            lower = lower - lower @ lost
        self._fitting = weighted
        self.inner_tests = self.volume * (basis @ lower) @ weighted
        shares = np.sqrt(((basis @ gram) * basis).sum(axis=1).clip(min=(0.1 / self.amplification) ** 2))
        self.shares = np.concatenate([shares[: len(own.finest)] for own in self.network.families])[self.order]
        self.steepness = self._steepness(plain)

    def _steepness(self, plain: Array) -> float:
        """Times `nearness`, it bounds the square of a slope on the penalised faces by its square inside."""
        is_held = np.array([kind in (Kind.SEAM, Kind.HELD) for kind in self.kinds])[self.node_faces]
        count = lattice_indices(3, self.degree - 1, False)[0].shape[1]
        values = plain[:count, :count] @ self._on_nodes[:count, is_held]
        values *= np.sqrt((self.lengths / self.nearness)[is_held] / self.volume)
        return _MARGIN * float(eigh(values @ values.T, eigvals_only=True, subset_by_index=[count - 1] * 2)[0]) or 1.0

    def _map(self, orders: Orders) -> Array:
        if orders not in self._maps:
            axis = int(np.argmax(orders))
            self._maps[orders] = self._map(tuple(n - (k == axis) for k, n in enumerate(orders))) @ self._slopes[axis]
        return self._maps[orders]

    def applied(self, operator: Operator, count: int, nodes: Array | None = None) -> Array:
        """To the first `count` polynomials, at some nodes or else at the inner points."""
        values = self._on_inner if nodes is None else self._on_nodes[:, nodes]
        even = [c * self._map(orders)[:count] for orders, c in operator.items() if not np.ndim(c)]
        terms = [(self._map(orders)[:count] @ values) * c for orders, c in operator.items() if np.ndim(c)]
        terms += [sum(even) @ values] if even else []
        return sum(terms[1:], terms[0])

    def node_jets(self) -> Array:
        """The values and slopes at the nodes, shape (4, polynomial, node)."""
        return np.array([self._map(orders) for orders in JETS]) @ self._on_nodes

    def unfitted(self, values: Array) -> Array:
        """What no polynomial of the patch's degree has of values (..., inner point)."""
        return values - (values @ self._fitting.T) @ self._plain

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


@cache
def _slopes(degree: int) -> list[Array]:
    """For each axis, the matrix whose rows have the derivatives of the lattice's neurons in terms of the neurons."""
    indices, along = lattice_indices(3, degree, False)[0], np.zeros((degree + 1, degree + 1))
    along[:, :-1] = chebder(np.eye(degree + 1), axis=1)
    is_same = indices[:, :, None] == indices[:, None]
    return [along[np.ix_(own, own)] * np.delete(is_same, axis, 0).all(axis=0) for axis, own in enumerate(indices)]


@cache
def _product_places(degree: int) -> Array:
    """T(i) T(j) is the mean of T(i + j) and T(|i - j|), so a product of two neurons is the mean of eight."""
    places = np.zeros((1, 1, 1), dtype=np.int32)
    for own in lattice_indices(3, degree, False)[0].astype(np.int32):
        both = np.array([own[:, None] + own, abs(own[:, None] - own)])
        places = (places[:, None] * (2 * degree + 1) + both).reshape(-1, len(own), len(own))
    return places


def _gram(moments: Array) -> Array:
    return moments.ravel()[_product_places(len(moments) // 2)].mean(axis=0)


def _whitened(gram: Array, faint: float) -> tuple[Array, Array, float]:
    """The Cholesky factor and its inverse, with as much added to the diagonal as it takes, from `faint` up."""
    faint *= float(gram.diagonal().max())
    while True:
        lower, failure = _potrf(gram + faint * np.eye(len(gram)), lower=1, clean=1)
        if not failure:
            return lower, _trtri(lower, lower=1)[0], faint
        faint = max(30 * faint, 1e-16)
