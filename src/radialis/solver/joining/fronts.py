"""A direct solver that merges dense blocks up a tree."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.lapack import lu_routines
from radialis.threads import in_parallel

_STRIP = 256  # columns of a front that one thread takes at a time
_SMALL = 400  # unknowns, up to which a front's cost is in the count of its additions, not in their size
Runs = list[tuple[int, int]]  # ranges of unknowns; a seam's are consecutive, so a block has few
Block = tuple[Runs, Array]  # some unknowns, and the matrix among them
Places = list[tuple[slice, slice]]  # stretches of a front's inner or outer unknowns, each with the block's own


class Front(NamedTuple):
    """A part of the LU factors. Unknowns are numbered in the order of their elimination."""

    inner: Any  # the unknowns eliminated here
    outer: Any
    factors: Array
    pivots: Array
    upper: Array  # minus the inner block's inverse times its coupling to the outer unknowns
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


def _placed(blocks: list[Block], inner: Runs, outer: Runs, limit: int) -> list[tuple[Array, Places, Places]]:
    """Each block's matrix, with its places among the inner and among the outer unknowns."""
    starts, shifts, found = [], [], []
    for runs in (inner, outer):
        size = 0
        for start, end in runs:
            starts.append(start)
            shifts.append(size - start)
            size += end - start
    for runs, block in blocks:
        places: tuple[Places, Places] = [], []
        position = 0
        for first, last in runs:
            for start, end in ((first, limit), (limit, last)) if first < limit < last else ((first, last),):
                shift = shifts[bisect_right(starts, start) - 1]
                own = slice(position, position := position + end - start)
                places[start >= limit].append((slice(start + shift, end + shift), own))
        found.append((block, *places))
    return found


def folded(runs: Runs, matrix: Array) -> Block:
    """For runs that have some unknowns twice, which a block may not."""
    distinct, places = np.unique(np.concatenate([np.arange(*run) for run in runs]), return_inverse=True)
    sums = np.eye(len(distinct))[places]
    return _joined(sorted(runs)), sums.T @ matrix @ sums


def _summed(blocks: list[Block], every: Runs, dtype: Any) -> Array:
    """Rows are spread out first, so that each run takes one addition."""
    starts, firsts = [start for start, _ in every], [0, *accumulate([end - start for start, end in every])]
    whole = np.zeros((size := firsts[-1], size), dtype, order="F")
    for runs, block in blocks:
        places, position, tall = [], 0, np.zeros((size, len(block)), dtype, order="F")
        for start, end in runs:
            first = firsts[number := bisect_right(starts, start) - 1] + start - starts[number]
            place, own = slice(first, first + end - start), slice(position, position := position + end - start)
            tall[place] = block[own]
            places.append((place, own))
        for place, own in places:
            target = whole[:, place]
            target += tall[:, own]
    return whole


def _within(places: Places, first: int, last: int) -> Places:
    found = []
    for place, own in places:
        if (start := max(place.start, first)) < (end := min(place.stop, last)):
            found.append((slice(start, end), slice(own.start + start - place.start, own.start + end - place.start)))
    return found


def _add(target: Array, block: Array, rows: Places, columns: Places, operation: Any = np.add) -> None:
    for place, own in columns:
        targets, strip = target[:, place], block[:, own]
        for row, own_row in rows:
            part = targets[row]
            operation(part, strip[own_row], part)


def merged(blocks: list[Block], limit: int, dtype: Any) -> tuple[Front, Block]:
    """Add the blocks and eliminate their unknowns below `limit`, which no other block may have."""
    every = _joined(sorted(run for runs, _ in blocks for run in runs))
    inner = [(start, min(end, limit)) for start, end in every if start < limit]
    outer = [(max(start, limit), end) for start, end in every if end > limit]
    count, left = (sum([end - start for start, end in runs]) for runs in (inner, outer))
    if count + left > _SMALL:
        *parts, rest = _eliminated_in_strips(_placed(blocks, inner, outer, limit), count, left, dtype)
    else:
        *parts, rest = _eliminated(_summed(blocks, every, dtype), count)
    return Front(_indices(inner), _indices(outer), *parts), (outer, rest)


def _factorised(pivot: Array, blocks: Iterable[Array]) -> tuple[Array, Array]:
    factors, pivots, zero_pivot = lu_routines(pivot.dtype)[0](pivot, overwrite_a=1)
    if zero_pivot:  # the huge answer that follows is diagnosed by the caller
        least = 1e-16 * max(1e-30, *(np.abs(block).max() for block in blocks))
        np.fill_diagonal(factors, np.where(factors.diagonal() == 0, least, factors.diagonal()))
    return factors, pivots


def _eliminated(whole: Array, count: int) -> tuple[Array, ...]:
    """A front's factors, pivots, upper and lower, and the block that is left."""
    factors, pivots = _factorised(whole[:count, :count].copy("F"), [whole])
    upper, lower = -whole[:count, count:], whole[count:, :count].copy("F")
    if upper.size:
        upper = lu_routines(whole.dtype)[1](factors, pivots, upper, overwrite_b=1)[0]
    rest = (upper.T @ lower.T).T
    rest += whole[count:, count:]
    return factors, pivots, upper, lower, rest


def _eliminated_in_strips(
    placed: list[tuple[Array, Places, Places]], count: int, left: int, dtype: Any
) -> tuple[Array, ...]:
    """The same without their sum, and on all cores."""
    # Fresh zeros that are first read, then written, would fault in each page twice.
    pivot, upper, lower, rest = (
        np.empty((rows, columns), dtype, order="F") for rows in (count, left) for columns in (count, left)
    )
    pivot[:] = lower[:] = 0
    for block, inside, outside in placed:
        _add(pivot, block, inside, inside)
        _add(lower, block, outside, inside)
    factors, pivots = _factorised(pivot, (block for block, _, _ in placed))
    getrs = lu_routines(dtype)[1]
    strips = 2 * round(left / (2 * _STRIP)) or min(left, 1)

    def eliminate(strip: int) -> None:
        first, last = left * strip // strips, left * (strip + 1) // strips
        columns = [_within(outside, first, last) if strips > 1 else outside for _, _, outside in placed]
        upper[:, first:last] = 0
        for (block, inside, _), own in zip(placed, columns, strict=True):
            _add(upper, block, inside, own, np.subtract)
        getrs(factors, pivots.copy(), upper[:, first:last], overwrite_b=1)  # it shifts the pivots while it runs
        np.matmul(upper[:, first:last].T, lower.T, rest[:, first:last].T)
        for (block, _, outside), own in zip(placed, columns, strict=True):
            _add(rest, block, outside, own)

    in_parallel(eliminate, range(strips), count * left * (count + left))
    return factors, pivots, upper, lower, rest


def solve(fronts: list[Front], sides: Array) -> Array:
    """`sides` has shape (unknown, side), and is overwritten."""
    for inner, outer, factors, pivots, _, lower in fronts:
        sides[inner] = own = lu_routines(factors.dtype)[1](factors, pivots, sides[inner])[0]
        sides[outer] -= lower @ own
    for inner, outer, _, _, upper, _ in reversed(fronts):
        sides[inner] += upper @ sides[outer]
    return sides


def solve_transposed(fronts: list[Front], sides: Array) -> Array:
    for inner, outer, _, _, upper, _ in fronts:
        sides[outer] += upper.T @ sides[inner]
    for inner, outer, factors, pivots, _, lower in reversed(fronts):
        sides[inner] = lu_routines(factors.dtype)[1](factors, pivots, sides[inner] - lower.T @ sides[outer], trans=1)[0]
    return sides
