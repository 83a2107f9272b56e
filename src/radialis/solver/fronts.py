"""A direct solver that merges dense blocks up the tree of cuts."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import get_lapack_funcs

from radialis.arrays import Array

Block = tuple[Array, Array]  # the numbers of some unknowns, and the matrix among them


class Front(NamedTuple):
    inner: Array  # eliminated here
    outer: Array
    factors: Array
    pivots: Array
    upper: Array  # the inner block's inverse times its coupling to the outer unknowns
    lower: Array


class Fronts:
    """LU factors of a sum of blocks. Unknowns are numbered in the order of their elimination."""

    def __init__(self, dtype: type) -> None:
        self._dtype = dtype
        self._fronts: list[Front] = []
        self._getrf, self._getrs = get_lapack_funcs(("getrf", "getrs"), dtype=dtype)

    def merge(self, blocks: list[Block], limit: int) -> Block:
        """Add the blocks and eliminate their unknowns below `limit`, which no other block may have."""
        numbers = np.sort(np.concatenate([own for own, _ in blocks]))
        numbers = numbers[np.append(True, numbers[1:] != numbers[:-1])]
        size = len(numbers)
        matrix: Array = np.zeros(size * size, dtype=self._dtype)
        for own, block in blocks:
            places = numbers.searchsorted(own)
            np.add.at(matrix, (places[:, None] * size + places).ravel(), block.ravel())
        matrix = matrix.reshape(size, size)
        count = int(numbers.searchsorted(limit))
        factors, pivots, zero_pivot = self._getrf(matrix[:count, :count])
        if zero_pivot:  # the huge answer that follows is diagnosed by the caller
            diagonal = factors.diagonal()
            np.fill_diagonal(factors, np.where(diagonal == 0, 1e-16 * max(np.abs(factors).max(), 1e-200), diagonal))
        upper = matrix[:count, count:]
        if count < size:
            upper = self._getrs(factors, pivots, upper)[0]
        lower = matrix[count:, :count].copy()
        self._fronts.append(Front(numbers[:count], numbers[count:], factors, pivots, upper, lower))
        return numbers[count:], matrix[count:, count:] - lower @ upper

    def solve(self, sides: Array) -> Array:
        """`sides` has shape (unknown, side), and is overwritten."""
        for inner, outer, factors, pivots, _, lower in self._fronts:
            sides[inner] = own = self._getrs(factors, pivots, sides[inner])[0]
            sides[outer] -= lower @ own
        for inner, outer, _, _, upper, _ in reversed(self._fronts):
            sides[inner] -= upper @ sides[outer]
        return sides

    def solve_transposed(self, sides: Array) -> Array:
        for inner, outer, _, _, upper, _ in self._fronts:
            sides[outer] -= upper.T @ sides[inner]
        for inner, outer, factors, pivots, _, lower in reversed(self._fronts):
            sides[inner] = self._getrs(factors, pivots, sides[inner] - lower.T @ sides[outer], trans=1)[0]
        return sides
