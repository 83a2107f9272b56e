"""The polynomials of one degree inside a piece: their products' means, and fits by them."""

from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import get_lapack_funcs

from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.network.lattice import Lattice, lattice_indices
from radialis.solver.solids.operators import JETS, derivatives

_potrf, _trtri = get_lapack_funcs(("potrf", "trtri"), dtype=float)
_FAINT = 1e-15  # of a polynomial's square on the box: less of it on the piece is lost in the moments' rounding


class Inside:
    """`plain` takes the lattice's neurons to polynomials with mean squares of 1, at right angles.

    `means` (neuron, point) gives the mean product of each neuron with values at the piece's points. The points only
    pin a polynomial down; its integral against another comes from the piece's moments. `products` is `means` on the
    neurons themselves. `grams` has the mean products of the neurons, then of their slopes on the unit box.
    """

    def __init__(self, piece: Any, degree: int, count: int) -> None:
        (points, weights), halves = piece.interior(count), np.subtract(piece.high, piece.low) / 2
        self.values = Lattice(halves.tolist(), degree).rows((points.T - piece.low - halves).T, {(0, 0, 0): 1.0})
        gram = piece.moments(2 * degree).ravel().take(_product_places(degree)).sum(axis=0) / (8 * weights.sum())
        slopes = derivatives(degree, JETS)[1:, :, : (left := lattice_indices(3, degree - 1, False)[0].shape[1])]
        self.grams = np.concatenate([gram[None], slopes @ gram[:left, :left] @ slopes.swapaxes(1, 2)])
        lower, self.plain, faint = whitened(gram, _FAINT)
        self._shares, lost = weights / weights.sum(), faint * self.plain @ self.plain.T
        values = self.plain @ self.values * np.sqrt(self._shares)
        self._fitting = np.linalg.inv(values @ values.T + lost)
        weighing = (lower - lower @ lost) @ self._fitting
        self.means = weighing @ values * np.sqrt(self._shares)
        self.products = self.means @ self.values.T

    def unfitted(self, values: Array) -> Array:
        """What no polynomial of the degree has of values (..., point)."""
        return (
            values - (values * self._shares) @ self.values.T @ self.plain.T @ self._fitting @ self.plain @ self.values
        )


@cache
def box_inside(degree: int) -> Inside:
    return Inside(Box((-1.0,) * 3, (1.0,) * 3, (None,) * 6), degree, degree + 1)


@cache
def _product_places(degree: int) -> Array:
    """T(i) T(j) is the mean of T(i + j) and T(|i - j|), so a product of two neurons is the mean of eight."""
    places = np.zeros((1, 1, 1), dtype=int)
    for own in lattice_indices(3, degree, False)[0]:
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
