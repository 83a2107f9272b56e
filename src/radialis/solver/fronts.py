"""A direct solver that merges dense blocks up the tree of cuts."""

from bisect import bisect_right
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from radialis.arrays import Array
from radialis.threads import all_blas_threads

_LARGE = 3e8  # multiplications, from which more threads pay
Runs = list[tuple[int, int]]  # ranges of unknowns; a seam's are consecutive, so a block has few
Block = tuple[Runs, Array]  # some unknowns, and the matrix among them


class Front(NamedTuple):
    inner: Any  # the unknowns eliminated here
    outer: Any
    factors: Array
    pivots: Array
    upper: Array  # the inner block's inverse times its coupling to the outer unknowns
    lower: Array


def _joined(runs: Iterable[tuple[int, int]]) -> Runs:
    """The union of sorted runs."""
    found: Runs = []
    for start, end in runs:
        if found and start <= found[-1][1]:
            found[-1] = found[-1][0], max(end, found[-1][1])
        else:
            found.append((start, end))
    return found


def _indices(runs: Runs) -> Any:
    return np.concatenate([np.arange(*run) for run in runs]) if len(runs) > 1 else slice(*(runs or [(0, 0)])[0])


class Fronts:
    """LU factors of a sum of blocks. Unknowns are numbered in the order of their elimination."""

    def __init__(self, dtype: type) -> None:
        self._dtype = dtype
        self._fronts: list[Front] = []
        self._getrf, self._getrs = get_lapack_funcs(("getrf", "getrs"), dtype=dtype)
        self._gemm = get_blas_funcs("gemm", dtype=dtype)

    def merge(self, blocks: list[Block], limit: int) -> Block:
        """Add the blocks and eliminate their unknowns below `limit`, which no other block may have."""
        every = _joined(sorted(run for runs, _ in blocks for run in runs))
        inner = [(start, min(end, limit)) for start, end in every if start < limit]
        outer = [(max(start, limit), end) for start, end in every if end > limit]
        starts, shifts, sizes = [], [], [0, 0]
        for side, runs in enumerate((inner, outer)):
            for start, end in runs:
                starts.append(start)
                shifts.append(sizes[side] - start)
                sizes[side] += end - start
        parts: list[list[Array]] = [
            [np.zeros((rows, columns), dtype=self._dtype, order="F") for columns in sizes] for rows in sizes
        ]
        for runs, block in blocks:
            places, position = [], 0
            for first, last in runs:
                for start, end in ((first, limit), (limit, last)) if first < limit < last else ((first, last),):
                    shift = shifts[bisect_right(starts, start) - 1]
                    places.append(
                        (start >= limit, slice(start + shift, end + shift), slice(position, position + end - start))
                    )
                    position += end - start
            for side, rows, own_rows in places:
                targets, strip = parts[side], block[own_rows]
                for other_side, columns, own_columns in places:
                    target = targets[other_side][rows, columns]
                    target += strip[:, own_columns]
        (pivot, upper), (lower, rest) = parts
        with all_blas_threads() if sizes[0] * sum(sizes) ** 2 > _LARGE else nullcontext():
            return self._eliminate(pivot, upper, lower, rest, inner, outer, blocks)

    def _eliminate(
        self, pivot: Array, upper: Array, lower: Array, rest: Array, inner: Runs, outer: Runs, blocks: list[Block]
    ) -> Block:
        factors, pivots, zero_pivot = self._getrf(pivot, overwrite_a=1)
        if zero_pivot:  # the huge answer that follows is diagnosed by the caller
            diagonal = factors.diagonal()
            np.fill_diagonal(
                factors,
                np.where(diagonal == 0, 1e-16 * max(1e-30, *(np.abs(block).max() for _, block in blocks)), diagonal),
            )
        if outer:
            upper = self._getrs(factors, pivots, upper, overwrite_b=1)[0]
            rest = self._gemm(-1.0, lower, upper, 1.0, rest, overwrite_c=1)
        self._fronts.append(Front(_indices(inner), _indices(outer), factors, pivots, upper, lower))
        return outer, rest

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
