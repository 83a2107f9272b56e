"""Array operations for lists of vectors (n, 3), boxes and links."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from radialis.arrays import Array

_BLOCK = 20_000  # pairs that are tried at once
ASKEW = np.array([0.8012337, 0.5031979, 0.3237212])  # a direction that no design prefers


def dot(first: Array, second: Array) -> Array:
    return np.einsum("...i,...i", first, second)


def cross(first: Array, second: Array) -> Array:
    """Several times faster than NumPy's."""
    (x, y, z), (u, v, w) = ((own[..., 0], own[..., 1], own[..., 2]) for own in (first, second))
    along_x = y * w - z * v
    found = np.empty((*along_x.shape, 3), along_x.dtype)
    found[..., 0], found[..., 1], found[..., 2] = along_x, z * u - x * w, x * v - y * u
    return found


def spans(corners: Array) -> tuple[Array, Array]:
    """The least and the largest along axis 1, which is short. NumPy's reductions are ten times slower there."""
    parts = corners.swapaxes(0, 1)
    return reduce(np.minimum, parts), reduce(np.maximum, parts)


def box_round(points: Array) -> tuple[Array, Array]:
    along = points.T.copy()
    return along.min(axis=1), along.max(axis=1)


def norm(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(norm(vectors), 1e-300)[..., None]


def picked(rows: Array, chosen: Array) -> Array:
    """By flags or by numbers. Indexing is several times slower for short rows."""
    return rows.compress(chosen, axis=0) if chosen.dtype == bool else rows.take(chosen, axis=0)


def sums(owners: Array, vectors: Array, count: int) -> Array:
    return np.array([np.bincount(owners, part, count) for part in vectors.T]).T


def extremes(owners: Array, values: Array, count: int) -> tuple[Array, Array]:
    low = np.full((count, *values.shape[1:]), np.inf)
    high = -low
    np.minimum.at(low, owners, values)
    np.maximum.at(high, owners, values)
    return low, high


def ragged(counts: Array) -> tuple[Array, Array]:
    """For items laid out in runs of these lengths: the run of each, and its place in the run."""
    runs = np.arange(len(counts)).repeat(counts)
    return runs, np.arange(len(runs)) - (counts.cumsum() - counts)[runs]


def grouped(keys: Array, count: int = 0) -> list[Array]:
    """The indices that have each key, from 0 up."""
    order, stops = np.argsort(keys, kind="stable"), np.bincount(keys, minlength=count).cumsum().tolist()
    return [order[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]


def matches(keys: Array, others: Array) -> tuple[Array, Array]:
    """All pairs of indices with equal keys."""
    order = np.argsort(others, kind="stable")
    starts = np.searchsorted(others[order], keys)
    first, places = ragged(np.searchsorted(others[order], keys, "right") - starts)
    return first, order[starts[first] + places]


def least(keys: Array, values: Array) -> Array:
    """For each key in ascending order, the index of its least value."""
    order = np.lexsort((values, keys))
    return order[run_starts(keys[order])]


def run_starts(keys: Array) -> Array:
    flags = np.ones(len(keys), bool)
    flags[1:] = keys[1:] != keys[:-1]
    return flags


def linked(count: int, first: Array, second: Array) -> Array:
    """For each node, the lowest one that these links join it to."""
    roots = np.arange(count)
    while (differ := roots[first] != roots[second]).any():
        first, second = roots[first[differ]], roots[second[differ]]
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second))
        while ((jumped := roots[roots]) != roots).any():
            roots = jumped
    return roots


def components(count: int, links: Array) -> Array:
    """The same for `links` (2, link), as consecutive numbers."""
    roots = linked(count, *links)
    return (np.cumsum(roots == np.arange(count)) - 1)[roots]


def paired_round(keys: Array, angles: Array, is_leading: Array) -> Array:
    """The partner of each item. Items with one key stand round a hub, and a leading one takes the one before it.

    Each hub must have as many leading items as others.
    """
    order = np.lexsort((~is_leading, angles, keys))
    leads, starts = is_leading[order], run_starts(keys[order])
    hubs, places = ragged(counts := np.diff(np.append(np.flatnonzero(starts), len(keys))) // 2)
    before = np.arange(len(hubs)) - places + (places - leads[starts][hubs]) % counts[hubs]
    partners = np.empty(len(keys), int)
    partners[order[leads]] = order[~leads][before]
    partners[order[~leads][before]] = order[leads]
    return partners


def blocks(low: Array, high: Array, other_low: Array, other_high: Array) -> Iterator[tuple[Array, Array]]:
    """Indices into two lists of boxes. Each pair that meets is in one block, and no box of the first is in two."""
    if len(low) * len(other_low) <= _BLOCK:
        yield from [(np.arange(len(low)), np.arange(len(other_low)))] if len(low) and len(other_low) else []
        return
    # With a row for each bound, two boxes meet where all of the other's entries are at most the first's.
    own_bounds, other_bounds = np.vstack([high.T, -low.T]).copy("C"), np.vstack([other_low.T, -other_high.T]).copy("C")
    own = np.flatnonzero((own_bounds >= np.fmin.reduce(other_bounds, axis=1)[:, None]).all(axis=0))
    waiting, axes = [(own, np.arange(len(other_low)), other_bounds)] if len(own) else [], low.shape[1]
    while waiting:
        own, others, other_bounds = waiting.pop()
        bounds = own_bounds.take(own, axis=1)
        reach = np.fmax.reduce(bounds, axis=1)
        near = np.flatnonzero((other_bounds <= reach[:, None]).all(axis=0))
        if len(own) * len(near) > _BLOCK and len(own) > 8:
            half, rest = len(own) // 2, (others[near], other_bounds.take(near, axis=1))
            own = own[np.argpartition(bounds[axes + np.ptp(bounds[axes:], axis=1).argmax()], half)]
            waiting += [(own[:half], *rest), (own[half:], *rest)]
        elif len(near):
            yield own, others[near]


def pairs_where(flags: Array, own: Array, others: Array) -> Array:
    """Shape (2, pair), where all of a block's `flags` (test, own, other) hold."""
    i, j = np.divmod(np.flatnonzero(flags.all(axis=0)), len(others))
    return np.array([own[i], others[j]])


def meeting(low: Array, high: Array, other_low: Array, other_high: Array) -> tuple[Array, Array]:
    """The pairs of boxes that meet."""
    found = [np.empty((2, 0), int)]
    for own, others in blocks(low, high, other_low, other_high):
        bottom, top, other_bottom, other_top = (
            ends.take(chosen, axis=0).T.copy()
            for ends, chosen in ((low, own), (high, own), (other_low, others), (other_high, others))
        )
        meet = (bottom[:, :, None] <= other_top[:, None]) & (top[:, :, None] >= other_bottom[:, None])
        found.append(pairs_where(meet, own, others))
    first, second = np.hstack(found)
    return first, second


def feet_on_segments(points: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """The fraction along each segment that is nearest to its point, and the place."""
    runs = ends - starts
    fractions = np.clip(dot(points - starts, runs) / np.maximum(dot(runs, runs), 1e-300), 0, 1)
    return fractions, starts + fractions[..., None] * runs


def near_segments(points: Array, segments: Array, reach: Array) -> tuple[Array, Array, Array, Array]:
    """Pairs of a point and a segment within that one's reach, with the fraction along it and the distance."""
    starts, ends = segments.swapaxes(0, 1)
    i, j = meeting(points, points, np.minimum(starts, ends) - reach[:, None], np.maximum(starts, ends) + reach[:, None])
    fractions, feet = feet_on_segments(points[i], starts[j], ends[j])
    distances = norm(feet - points[i])
    is_near = distances <= reach[j]
    return i[is_near], j[is_near], fractions[is_near], distances[is_near]
