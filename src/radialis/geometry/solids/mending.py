"""Making loose polygons into a boundary whose edges match."""

import numpy as np

from radialis.arrays import Array
from radialis.geometry.solids.facets import CUT, Facets, Unclosed
from radialis.geometry.solids.snapping import on_both, true_corners
from radialis.geometry.solids.tools import (
    cross,
    dot,
    extremes,
    least,
    linked,
    matches,
    meeting,
    near_segments,
    norm,
    picked,
    run_starts,
)

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
_TOUCHING = 1e-3  # the sine of an angle between surfaces, below which they are tangent


def merged(facets: Facets, slack: float = 0.0) -> Facets:
    """Points within `slack` become the first of them."""
    images = _first_equal(facets.points)
    if slack:
        firsts = np.flatnonzero(images == np.arange(len(images)))
        points = facets.points.take(firsts, axis=0)
        roots = linked(len(points), *meeting(points, points, points - slack, points + slack))
        images = firsts[roots][firsts.searchsorted(images)]
    ends = images[facets.ends]
    is_kept = ends[:, 0] != ends[:, 1]
    return facets.with_edges(is_kept, ends=picked(ends, is_kept))


def _first_equal(points: Array) -> Array:
    """For each point, the first with the same coordinates. Sorting by a hash of those is five times faster."""
    keys = np.zeros(len(points), np.uint64)
    for bits in (points + 0.0).view(np.uint64).T:
        keys = (keys ^ bits ^ bits >> np.uint64(32)) * _MIXER
        keys ^= keys >> np.uint64(29)
    order = np.argsort(keys)
    x, y, z = points.take(order, axis=0).T
    is_new = run_starts(x) | run_starts(y) | run_starts(z)
    images = np.empty(len(points), int)
    images[order] = np.minimum.reduceat(order, np.flatnonzero(is_new))[is_new.cumsum() - 1]
    return images


def divided_at_points(facets: Facets, slack: float, edges: Array | None = None) -> tuple[Facets, Array]:
    """Divide edges, or some of them, at the points that lie on them. Also gives the parent of each edge."""
    edges = np.arange(len(facets.ends)) if edges is None else edges
    used = np.unique(facets.ends[edges])
    keys, firsts = np.unique(facets.keys[edges], return_index=True)
    lines = np.sort(facets.ends[edges[firsts]], axis=1)
    i, j, fractions, _ = near_segments(facets.points[used], facets.points[lines], np.full(len(lines), slack))
    is_inner = (fractions > 0) & (fractions < 1) & (used[i, None] != lines[j]).all(axis=1)
    stops, on_line = matches(keys[j[is_inner]], facets.keys)
    count = len(facets.ends)
    fractions = fractions[is_inner][stops]
    fractions = np.where(facets.ends[on_line, 0] < facets.ends[on_line, 1], fractions, 1 - fractions)
    parents = np.append(np.arange(count), on_line)
    order = np.lexsort((np.append(np.full(count, -1), fractions), parents))
    parents, tails = parents[order], np.append(facets.ends[:, 0], used[i[is_inner]][stops])[order]
    heads = np.where(np.roll(run_starts(parents), -1), facets.ends[parents, 1], np.roll(tails, -1))
    return facets.with_edges(parents, ends=np.column_stack([tails, heads])), parents


def cancelled(facets: Facets) -> Facets:
    """Without the pairs of opposite edges within one polygon."""
    if run_starts(np.sort(facets.keys * len(facets) + facets.owners)).all():  # equal ones stay so if these overflow
        return facets
    lines = np.unique(facets.keys, return_inverse=True)[1]
    numbers = np.unique(facets.owners * len(lines) + lines, return_inverse=True)[1]
    signs = np.sign(facets.ends[:, 1] - facets.ends[:, 0])
    surplus = np.bincount(numbers, signs).astype(int)
    kept = least(numbers, -signs * surplus[numbers])
    return facets.with_edges(np.sort(kept.repeat(np.abs(surplus))))


def straightened(facets: Facets) -> Facets:
    """Without the points at which the only two polygons go straight on. The boundary must be closed."""
    if not (np.bincount(facets.ends[:, 1]) == 2).any():
        return facets
    following = facets.successors
    runs, lengths, heads = facets.runs, norm(facets.runs), facets.ends[:, 1]
    next_runs = runs.take(following, axis=0)
    goes_on = norm(cross(runs, next_runs)) <= 1e-2 * facets.slack * (lengths + lengths[following])
    goes_on &= (facets.trims == facets.trims[following]) & (dot(runs, next_runs) > 0)
    is_spare = (np.bincount(heads, goes_on) == 2) & (np.bincount(heads) == 2)
    lasts = np.where(is_spare[heads], following, np.arange(len(heads)))
    for _ in range(len(heads).bit_length()):
        lasts = lasts[lasts]
    kept = ~is_spare[facets.ends[:, 0]]
    return facets.with_edges(kept, ends=np.column_stack([facets.ends[:, 0], heads[lasts]])[kept])


def levelled(facets: Facets, slack: float) -> Facets:
    """Polygons that lie across an axis but for `slack` do so exactly, and those that share a level share it exactly."""
    points, normals, tails = facets.points.copy(), facets.normals.copy(), facets.ends[:, 0]
    for axis in range(3):
        if not (is_level := np.abs(normals[:, axis]) > 0.9999).any():
            continue
        low, high = extremes(facets.owners, points[:, axis].take(tails), len(facets))
        is_level &= high - low <= slack
        own = np.unique(tails[is_level[facets.owners]])
        values, numbers, counts = np.unique(points[own, axis], return_inverse=True, return_counts=True)
        levels = (np.diff(values, prepend=-np.inf) > slack).cumsum() - 1
        points[own, axis] = values[least(levels, -counts)][levels][numbers]
        normals[is_level] = np.sign(normals[is_level, axis, None]) * np.eye(3)[axis]
    return facets.but(points=points, normals=normals)


def trimmed(facets: Facets) -> Facets:
    """A closed boundary with the trims and aims that its polygons give each other.

    Where a neighbour is tangent or on the same surface, an edge keeps a trim that crosses it.
    """
    twins = facets.twins
    forms, marks = facets.forms[facets.owners], facets.marks[facets.owners]
    others, is_border = forms[twins], marks != marks[twins]
    is_cut = (forms == CUT) | (others == CUT)
    beside = np.where(is_cut, np.where((forms == CUT) & (others >= 0), others, CUT), others)
    beside[(forms == others) & (forms >= 0)] = CUT
    new = facets.but(trims=beside, trim_normals=facets.normals.take(facets.owners[twins], axis=0))
    is_tangent = _is_tangent(new)
    is_open = (is_tangent | (beside == CUT)) & (is_border | (forms != others)) & (forms != CUT)
    is_open &= (others != CUT) | (facets.trims >= 0)
    for source in (np.arange(len(twins)), twins) if is_open.any() else ():
        old = facets.but(trims=np.where(is_open, facets.trims[source], CUT), trim_normals=facets.trim_normals[source])
        is_better = (old.trims != CUT) & ~_is_tangent(old)
        new.trims = np.where(is_better, old.trims, new.trims)
        new.trim_normals = np.where(is_better[:, None], old.trim_normals, new.trim_normals)
        is_tangent, is_open = is_tangent & ~is_better, is_open & ~is_better
    new = new.but(is_tangent=is_tangent)
    return new.but(aims=true_corners(new))


def _is_tangent(facets: Facets) -> Array:
    edges, flags = np.flatnonzero(facets.trims != CUT), np.zeros(len(facets.ends), bool)
    if not len(edges):
        return flags
    sines = [norm(cross(*on_both(facets, edges, facets.points[own])[1])) for own in facets.ends[edges].T]
    flags[edges] = np.maximum(*sines) < _TOUCHING
    return flags


def closed(facets: Facets) -> Facets:
    """Loose polygons, joined where they have the same points, or failing that where they nearly do."""
    facets = merged(facets)
    if len(facets.loose_edges):
        facets = merged(facets, facets.slack)
        facets = cancelled(divided_at_points(facets, facets.slack, facets.loose_edges)[0])
    return checked(facets).compacted()


def checked(facets: Facets) -> Facets:
    if len(facets.loose_edges):
        raise Unclosed(facets.points[facets.ends[facets.loose_edges[0], 0]])
    return facets
