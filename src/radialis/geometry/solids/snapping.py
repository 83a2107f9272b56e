"""From points of the polygons to the true surfaces, edges and corners."""

from collections.abc import Sequence

import numpy as np

from radialis.arrays import Array
from radialis.geometry.solids.facets import CUT, FLAT, Facets
from radialis.geometry.solids.surfaces import Surface
from radialis.geometry.solids.tools import cross, dot, norm, sums, unit

_CHUNK = 4096  # points, so that their arrays stay in the cache
_STEPS = 25  # where surfaces only touch, each halves the way


def projected(
    surfaces: Sequence[Surface], forms: Array, points: Array, anchors: Array, normals: Array
) -> tuple[Array, Array]:
    """The nearest points on each one's own surface, with normals on the side of `normals`.

    A flat surface is the plane through the anchor.
    """
    feet, found = np.empty((2, 3, len(points)))  # long rows make for fast arithmetic
    for form in (np.flatnonzero(np.bincount(np.maximum(forms, FLAT) - FLAT)) + FLAT).tolist():
        chosen = np.flatnonzero(forms == form if form >= 0 else forms < 0)
        for start in range(0, len(chosen), _CHUNK):
            own = chosen[start : start + _CHUNK]
            places, sides = points.take(own, axis=0), normals.take(own, axis=0)
            if form >= 0:
                on_it, across = surfaces[form].project(places.T.copy())
                across = across * np.where((across * sides.T).sum(axis=0) < 0, -1.0, 1.0)
            else:
                on_it, across = places.T - dot(places - anchors.take(own, axis=0), sides) * sides.T, sides.T
            target = slice(own[0], own[-1] + 1) if own[-1] - own[0] + 1 == len(own) else own
            feet[:, target], found[:, target] = on_it, across
    return feet.T, found.T


def on_both(facets: Facets, edges: Array, points: Array) -> tuple[Array, Array]:
    """The feet and normals (2, point, 3) on the surface of each edge's polygon, and on its trim."""
    owners = facets.owners[edges]
    feet, normals = projected(
        facets.surfaces,
        np.append(facets.forms[owners], facets.trims[edges]),
        np.vstack([points, points]),
        facets.points[np.tile(facets.ends[edges, 0], 2)],
        np.vstack([facets.normals[owners], facets.trim_normals[edges]]),
    )
    return feet.reshape(2, -1, 3), normals.reshape(2, -1, 3)


def on_edges(facets: Facets, edges: Array, fractions: Array) -> tuple[Array, Array]:
    """The points of the true edges at fractions of their chords, and how far each is from one of its two surfaces."""
    tails, heads = facets.aims[facets.ends[edges].T]
    start = tails + fractions[:, None] * (heads - tails)
    points, misses = start.copy(), np.zeros(len(edges))
    is_tangent = facets.is_tangent[edges]
    for own, method in ((is_tangent, _on_touching), (~is_tangent, _on_crossing)):
        if own.any():
            points[own], misses[own] = method(facets, edges[own], start[own])
    return points, misses


def _reach(facets: Facets, misses: Array) -> Array:
    """How far to seek from a point that misses its surfaces by so much. If they graze, it goes as the square root."""
    return 2 * np.sqrt(1e10 * facets.slack * misses) + facets.slack


def _on_crossing(facets: Facets, edges: Array, start: Array) -> tuple[Array, Array]:
    """Newton's method, with the shortest step to both tangent planes."""
    points, active, misses = start.copy(), np.arange(len(edges)), np.zeros(len(edges))
    for step in range(_STEPS):
        feet, normals = on_both(facets, edges[active], points[active])
        gaps, cosines = dot(feet - points[active], normals), dot(*normals)
        misses[active] = np.abs(gaps).max(axis=0)
        if not step:
            first_misses, limits = misses.copy(), _reach(facets, misses)
        amounts = (gaps - cosines * gaps[::-1]) / (1 - cosines**2 + 1e-12)
        moves = points[active] - start[active] + (amounts[:, :, None] * normals).sum(axis=0)
        points[active] = start[active] + moves * np.minimum(1, limits[active] / (norm(moves) + 1e-300))[:, None]
        if not len(active := active[misses[active] > facets.slack * np.maximum(1 - cosines**2, 1e-5)]):
            return points, misses
    lost = active[misses[active] > 1e-3 * first_misses[active]]
    points[lost], misses[lost] = start[lost], first_misses[lost]
    return points, misses


def _on_touching(facets: Facets, edges: Array, start: Array) -> tuple[Array, Array]:
    """Surfaces that touch have a double root there, so seek instead where their normals agree."""
    lengths, (feet, normals) = norm(facets.runs[edges]), on_both(facets, edges, start)
    sideways = unit(cross(normals[0], facets.runs[edges])) * lengths[:, None]
    offsets, active = np.zeros(len(edges)), np.flatnonzero(norm(cross(*normals)) > 1e-9)
    for _ in range(4):
        if not len(active):
            break
        probes = start[active] + np.add.outer([0, 1e-5], offsets[active])[:, :, None] * sideways[active]
        found, (first, second) = (
            own.reshape(2, 2, -1, 3) for own in on_both(facets, np.tile(edges[active], 2), np.vstack(probes))
        )
        tilts = dot(first - np.sign(dot(first, second))[..., None] * second, sideways[active]) / lengths[active]
        slopes, feet[:, active] = (tilts[1] - tilts[0]) / 1e-5, found[:, 0]
        steps = tilts[0] / np.where(np.abs(slopes) > 1e-3, slopes, np.inf)
        offsets[active] -= steps
        active = active[(np.abs(steps) > 1e-9) & (np.abs(offsets[active]) < 0.1)]
    return feet.mean(axis=0), norm(feet[0] - feet[1])


def true_corners(facets: Facets) -> Array:
    """Each point of a trimmed edge, moved to where all the surfaces that meet there do. Others stay."""
    aims = facets.points.copy()
    is_trimmed = (facets.trims != CUT) & (facets.forms[facets.owners] != CUT)
    is_moved = np.zeros(len(aims), bool)
    is_moved[facets.ends[np.intersect1d(facets.curved_edges, np.flatnonzero(is_trimmed))]] = True
    edges, which = np.nonzero(is_moved[facets.ends] & is_trimmed[:, None])
    if not len(edges):
        return aims
    chosen, numbers = np.unique(facets.ends[edges, which], return_inverse=True)
    start, both = aims[chosen], np.tile(numbers, 2)
    points, cutoff = start.copy(), 1e-5 if facets.precision else 1e-11  # a file's tangent faces may miss each other
    for step in range(_STEPS):
        feet, normals = on_both(facets, edges, points[numbers])
        gaps, normals = dot(feet - points[numbers], normals).ravel(), normals.reshape(-1, 3)
        misses = np.zeros(len(chosen))
        np.maximum.at(misses, both, np.abs(gaps))
        if not step:
            first_misses = misses
        matrices = sums(both, (normals[:, :, None] * normals[:, None]).reshape(-1, 9), len(chosen)).reshape(-1, 3, 3)
        pulls = sums(both, gaps[:, None] * normals, len(chosen))
        moves = points - start + (np.linalg.pinv(matrices, cutoff, hermitian=True) @ pulls[:, :, None])[:, :, 0]
        before = points
        points = start + moves * np.minimum(1, _reach(facets, first_misses) / (norm(moves) + 1e-300))[:, None]
        if np.abs(points - before).max() <= facets.slack:
            break
    aims[chosen] = np.where(
        (misses <= first_misses / 100 + max(facets.slack, 10 * facets.precision))[:, None], points, start
    )
    return aims
