"""The largest eigenvalues of a matrix that is known by its products, with none of a repeated value's copies missed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg

from radialis.arrays import Array
from radialis.errors import ConvergenceError
from radialis.watch import check_time

Product = Callable[[Array], Array]  # of vectors in rows
_DENSE = 250  # the size up to which the whole matrix is cheaper
_BLOCK = 6  # vectors at a time, which cost a product little more than one does
_RESTARTS = 60
_TAME = 100  # the condition of a value, up to which the caller's margin covers it
_ROUNDING = 1e-16


class Pairs(NamedTuple):
    """Largest first. The rows of `lefts` take from a vector its share of each row of `rights`."""

    values: Array
    rights: Array
    lefts: Array


def largest_pairs(product: Product, transposed: Product, size: int, count: int, dtype: type, tol: float) -> Pairs:
    """At least `count`, or all that there are. They end in a gap, so that no cluster is cut."""
    if size <= max(_DENSE, 4 * count + 20):
        values, lefts, rights = linalg.eig(product(np.eye(size, dtype=dtype)).T, left=True)
        order = np.argsort(-np.abs(values))
        kept = order[: _gap(values[order], count)]
        return _paired(values[kept], rights.T[kept], lefts.T[kept].conj())
    allowed, left_tol = tol, tol**0.5
    while True:
        pairs = _iterated(product, transposed, size, count, dtype, allowed, left_tol)
        # Far from a normal operator, a small residual is met by values that are nowhere near true ones.
        condition = (np.linalg.norm(pairs.lefts, axis=1) * np.linalg.norm(pairs.rights, axis=1)).max()
        if allowed * condition <= _TAME * tol or allowed <= _ROUNDING:
            return pairs
        allowed = left_tol = max(tol / condition, _ROUNDING)


def _iterated(
    product: Product, transposed: Product, size: int, count: int, dtype: type, tol: float, left_tol: float
) -> Pairs:
    block = max(_BLOCK, count // 8)
    while True:
        values, rights = _dominant(Krylov(product, size, block, dtype), count + 4, count, tol)
        # A block finds no more copies of a value than it has vectors.
        copies = (np.abs(values[:, None] - values) <= 1e-5 * np.abs(values)).sum(axis=0).max()
        if copies < block or block >= count + 4:
            break
        block *= 2
    count = _gap(values, count)
    lefts = _dominant(Krylov(transposed, size, block, dtype), count, count, left_tol)[1]
    return _paired(values[:count], rights[:count], lefts)


def _gap(values: Array, least: int) -> int:
    sizes = np.abs(values[least - 1 : least + 4])
    return least + int(np.argmin(sizes[1:] / np.maximum(sizes[:-1], 1e-300))) if len(sizes) > 1 else len(values)


def _paired(values: Array, rights: Array, lefts: Array) -> Pairs:
    return Pairs(values, rights, np.linalg.lstsq(lefts @ rights.T, lefts, rcond=None)[0])


class Krylov:
    """Arnoldi's method on a block of vectors, restarted as in Stewart's Krylov-Schur method.

    The rows of `basis` are orthonormal, and the images of all but its last block are `factors @ basis`.
    """

    def __init__(self, product: Product, size: int, block: int, dtype: type) -> None:
        self._product, self._block, self._rng = product, block, np.random.default_rng(0)
        self.basis: Array = np.zeros((0, size), dtype=dtype)
        self.factors: Array = np.zeros((0, block), dtype=dtype)
        self.basis = self._fresh(product(self._rng.standard_normal((block, size)).astype(dtype)))

    def __len__(self) -> int:
        return len(self.factors)

    def _fresh(self, vectors: Array) -> Array:
        """Orthonormal, and at right angles to the basis. Noise takes the place of what is not new."""
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors = vectors + 1e-18 * (lengths + 1e-280) * self._rng.standard_normal(vectors.shape[1])
        for _ in range(2):
            vectors = vectors - (vectors.conj() @ self.basis.T).conj() @ self.basis
            vectors = linalg.qr(vectors.T, mode="economic", check_finite=False)[0].T
        return vectors

    def grow(self) -> None:
        check_time()
        images = self._product(self.basis[-self._block :])
        self.basis = np.vstack([self.basis, self._fresh(images)])
        self.factors = np.vstack(
            [np.pad(self.factors, ((0, 0), (0, self._block))), (images.conj() @ self.basis.T).conj()]
        )

    def ritz(self) -> tuple[Array, Array, Array]:
        """Values, largest first; their vectors as mixtures of the basis; and the lengths of their residuals."""
        values, mixtures = linalg.eig(self.factors[:, : len(self)].T, check_finite=False)
        order = np.argsort(-np.abs(values), kind="stable")
        mixtures = mixtures.T[order]
        return values[order], mixtures, np.linalg.norm(mixtures @ self.factors[:, len(self) :], axis=1)

    def shrink(self, least: float) -> None:
        """Keep the part whose values are larger than `least`."""
        count, is_real = len(self), self.factors.dtype.kind == "f"
        is_kept = (lambda re, im: np.hypot(re, im) > least) if is_real else (lambda value: abs(value) > least)
        _, vectors, kept = linalg.schur(self.factors[:, :count].T, "real" if is_real else "complex", sort=is_kept)
        mixing = vectors.T[:kept]
        mixed = mixing @ self.factors
        self.factors = np.hstack([mixed[:, :count] @ mixing.conj().T, mixed[:, count:]])
        self.basis = np.vstack([mixing @ self.basis[:count], self.basis[count:]])


def _dominant(krylov: Krylov, count: int, least: int, tol: float) -> tuple[Array, Array]:
    """The values up to a gap after `least` are found to `tol`, and the rest of `count` roughly."""
    size = krylov.basis.shape[1]
    most, due = min(4 * count + 25 * _BLOCK, size - 2 * len(krylov.basis)), 2 * count + 4 * _BLOCK
    for _ in range(_RESTARTS):
        while True:
            while len(krylov) < min(due, most):
                krylov.grow()
            values, mixtures, residuals = krylov.ritz()
            sizes, wanted = np.abs(values), _gap(values[:count], least)
            allowed = np.where(np.arange(count) < wanted, tol, 1e-3) * sizes[:count] + _ROUNDING * sizes[0]
            if (residuals[:count] <= allowed).all():
                return values[:count], mixtures[:count] @ krylov.basis[: len(krylov)]
            if len(krylov) >= most:
                break
            due = len(krylov) + len(krylov) // 6
        cut = _gap(values, (count + most) // 3)
        krylov.shrink((sizes[cut - 1] + sizes[cut]) / 2)
    raise ConvergenceError("the eigenvalues lie too close together to be told apart; give eigen a near")
