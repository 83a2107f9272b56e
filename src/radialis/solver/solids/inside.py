"""The polynomials of one degree inside a piece: their products' means, their derivatives, and fits by them."""

from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebder
from scipy.linalg import get_lapack_funcs

from radialis.arrays import Array
from radialis.geometry.pieces import Box
from radialis.network.lattice import Lattice, lattice_indices

_potrf, _trtri = get_lapack_funcs(("potrf", "trtri"), dtype=float)
_FAINT = 1e-15  # of a polynomial's square on the box: less of it on the piece is lost in the moments' rounding


class Inside:
    """`plain` takes the lattice's neurons to polynomials with mean squares of 1, at right angles, and `lower` back.

    `fitting` (polynomial, point) takes values at the piece's points to those. The points only pin a polynomial down;
    its integral against another comes from the piece's moments.
    """

    def __init__(self, piece: Any, degree: int, count: int) -> None:
        (points, weights), halves = piece.interior(count), np.subtract(piece.high, piece.low) / 2
        self.values = Lattice(halves.tolist(), degree).rows((points.T - piece.low - halves).T, {(0, 0, 0): 1.0})
        self.gram = piece.moments(2 * degree).ravel()[_product_places(degree)].mean(axis=0) / weights.sum()
        lower, self.plain, faint = whitened(self.gram, _FAINT)
        values, lost = self.plain @ self.values, faint * self.plain @ self.plain.T
        weighted = values * (weights / weights.sum())
        self.fitting, self.lower = np.linalg.inv(weighted @ values.T + lost) @ weighted, lower - lower @ lost


@cache
def box_inside(degree: int) -> Inside:
    return Inside(Box((-1.0,) * 3, (1.0,) * 3, (None,) * 6), degree, degree + 1)


@cache
def slopes(degree: int) -> list[Array]:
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


def whitened(gram: Array, faint: float) -> tuple[Array, Array, float]:
    """The Cholesky factor and its inverse, with as much added to the diagonal as it takes, from `faint` up."""
    faint *= float(gram.diagonal().max())
    while True:
        lower, failure = _potrf(gram + faint * np.eye(len(gram)), lower=1, clean=1)
        if not failure:
            return lower, _trtri(lower, lower=1)[0], faint
        faint = max(30 * faint, 1e-16)
