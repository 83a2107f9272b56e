"""Array operations for lists of vectors (n, 3), boxes and links."""

from collections.abc import Iterator

import numpy as np

from radialis.arrays import Array

_BLOCK = 30_000  # pairs that are tried at once
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
ASKEW = np.array([0.8012337, 0.5031979, 0.3237212])  # a direction that no design prefers


def dot(first: Array, second: Array) -> Array:
    return np.einsum("...i,...i", first, second)


def cross(first: Array, second: Array) -> Array:
    """Several times faster than NumPy's on short lists."""
    return first[..., _NEXT] * second[..., _LAST] - first[..., _LAST] * second[..., _NEXT]


def norm(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(norm(vectors), 1e-300)[..., None]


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


def grouped(keys: Array, count: int) -> list[Array]:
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
    waiting = [(np.arange(len(low)), np.arange(len(other_low)))]
    while waiting:
        own, others = waiting.pop()
        if len(own) * len(others) > _BLOCK:
            bottom, top = low[own].min(axis=0), high[own].max(axis=0)
            others = others[((other_low[others] <= top) & (other_high[others] >= bottom)).all(axis=1)]
            if len(own) * len(others) > _BLOCK and len(own) > 8:
                half = len(own) // 2
                own = own[np.argpartition(low[own, np.argmax(low[own].max(axis=0) - bottom)], half)]
                waiting += [(own[:half], others), (own[half:], others)]
                continue
        if len(own) and len(others):
            yield own, others


def meeting(low: Array, high: Array, other_low: Array, other_high: Array) -> tuple[Array, Array]:
    """The pairs of boxes that meet."""
    found = [np.empty((2, 0), int)]
    for own, others in blocks(low, high, other_low, other_high):
        meet = np.ones((len(own), len(others)), bool)
        for axis in range(low.shape[1]):
            meet &= (low[own, axis, None] <= other_high[others, axis]) & (
                high[own, axis, None] >= other_low[others, axis]
            )
        i, j = np.nonzero(meet)
        found.append(np.array([own[i], others[j]]))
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
