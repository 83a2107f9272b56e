"""The largest eigenvalues of a matrix that is known by its products, with none of a repeated value's copies missed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigs

from radialis.arrays import Array
from radialis.errors import ConvergenceError
from radialis.watch import check_time

Product = Callable[[Array], Array]  # of vectors in rows
_DENSE = 250  # the size up to which the whole matrix is cheaper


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
    values, rights = _dominant(product, size, count + 4, dtype, tol)
    count = _gap(values, count)
    return _paired(values[:count], rights[:count], _dominant(transposed, size, count, dtype, tol**0.5)[1][:count])


def _gap(values: Array, least: int) -> int:
    sizes = np.abs(values[least - 1 : least + 4])
    return least + int(np.argmin(sizes[1:] / np.maximum(sizes[:-1], 1e-300))) if len(sizes) > 1 else len(values)


def _paired(values: Array, rights: Array, lefts: Array) -> Pairs:
    return Pairs(values, rights, np.linalg.lstsq(lefts @ rights.T, lefts, rcond=None)[0])


def _dominant(product: Product, size: int, count: int, dtype: type, tol: float) -> tuple[Array, Array]:
    """Arnoldi's method sees one vector of a repeated value, so it starts again beside what it has found."""
    rng, least = np.random.default_rng(0), 0.0
    basis: Array = np.zeros((0, size), dtype=dtype)

    def deflated(vector: Array) -> Array:
        check_time()
        found = product(vector.reshape(1, -1))[0]
        return found - (basis.conj() @ found) @ basis

    while True:
        wanted, start = 2 if len(basis) else count, deflated(deflated(rng.standard_normal(size).astype(dtype)))
        operator = LinearOperator((size, size), deflated, dtype=dtype)
        if len(basis) and np.abs(_arpack(operator, 1, start, 1e-2)[0]).max() < 0.97 * least:
            break  # a rough look is enough to see that nothing is left
        values, vectors = _arpack(operator, wanted, start, tol)
        if not (is_new := np.abs(values) > least * (1 + 1e-6)).any():
            break
        vectors = vectors.T[is_new]
        vectors = np.vstack([vectors.real, vectors.imag]) if dtype is float else vectors
        basis = linalg.orth(np.vstack([basis, vectors]).T, 1e-7).T
        found, mixtures = linalg.eig(basis.conj() @ product(basis).T)
        least = np.sort(np.abs(found))[::-1][min(count, len(found)) - 1]
    order = np.argsort(-np.abs(found))
    return found[order], mixtures.T[order] @ basis


def _arpack(operator: LinearOperator, count: int, start: Array, tol: float) -> tuple[Array, Array]:
    try:
        return eigs(operator, count, v0=start, tol=tol, ncv=min(2 * count + 18, len(start) - 1), maxiter=300)
    except ArpackNoConvergence:
        raise ConvergenceError("the eigenvalues lie too close together to be told apart; give eigen a near") from None
