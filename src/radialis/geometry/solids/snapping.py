"""From points of the polygons to the true surfaces, edges and corners."""

from collections.abc import Sequence

import numpy as np

from radialis.arrays import Array
from radialis.geometry.solids.facets import CUT, Facets
from radialis.geometry.solids.surfaces import Surface
from radialis.geometry.solids.tools import cross, dot, norm, sums, unit

_FARTHEST = 40  # a true edge is sought within this many times the chord's distance from the surfaces


def projected(
    surfaces: Sequence[Surface], forms: Array, points: Array, anchors: Array, normals: Array
) -> tuple[Array, Array]:
    """The nearest points on each one's own surface, with normals on the side of `normals`.

    A flat surface is the plane through the anchor.
    """
    feet, found = points - dot(points - anchors, normals)[:, None] * normals, normals.copy()
    for form in np.flatnonzero(np.bincount(forms - CUT)[-CUT:]).tolist():
        own = np.flatnonzero(forms == form)
        feet[own], found[own] = (part.T for part in surfaces[form].project(points[own].T))
    return feet, np.where(dot(found, normals)[:, None] < 0, -found, found)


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


def _on_crossing(facets: Facets, edges: Array, start: Array) -> tuple[Array, Array]:
    """Newton's method, with the shortest step to both tangent planes."""
    points, active, misses = start.copy(), np.arange(len(edges)), np.zeros(len(edges))
    for step in range(12):
        feet, normals = on_both(facets, edges[active], points[active])
        gaps, cosines = dot(feet - points[active], normals), dot(*normals)
        misses[active] = np.abs(gaps).max(axis=0)
        if not step:
            first_misses, limits = misses.copy(), _FARTHEST * misses + facets.slack
        amounts = (gaps - cosines * gaps[::-1]) / (1 - cosines**2 + 1e-12)
        moves = points[active] - start[active] + (amounts[:, :, None] * normals).sum(axis=0)
        points[active] = start[active] + moves * np.minimum(1, limits[active] / (norm(moves) + 1e-300))[:, None]
        if not len(active := active[misses[active] > facets.slack]):
            return points, misses
    lost = active[misses[active] > 1e-3 * first_misses[active]]
    points[lost], misses[lost] = start[lost], first_misses[lost]
    return points, misses


def _on_touching(facets: Facets, edges: Array, start: Array) -> tuple[Array, Array]:
    """Surfaces that touch have a double root there, so seek instead where their normals agree."""
    lengths = norm(facets.runs[edges])
    sideways = unit(cross(on_both(facets, edges, start)[1][0], facets.runs[edges])) * lengths[:, None]

    def tilt(offsets: Array) -> tuple[Array, Array]:
        feet, (first, second) = on_both(facets, edges, start + offsets[:, None] * sideways)
        return dot(first - np.sign(dot(first, second))[:, None] * second, sideways) / lengths, feet

    offsets = np.zeros(len(edges))
    for _ in range(3):
        tilts = tilt(offsets)[0]
        slopes = (tilt(offsets + 1e-5)[0] - tilts) / 1e-5
        offsets = offsets - tilts / np.where(np.abs(slopes) > 1e-3, slopes, np.inf)
        offsets[np.abs(offsets) > 0.1] = 0
    feet = tilt(offsets)[1]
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
    points = start.copy()
    for step in range(12):
        feet, normals = on_both(facets, edges, points[numbers])
        gaps, normals = dot(feet - points[numbers], normals).ravel(), normals.reshape(-1, 3)
        misses = np.zeros(len(chosen))
        np.maximum.at(misses, both, np.abs(gaps))
        if not step:
            first_misses = misses
        matrices = sums(both, (normals[:, :, None] * normals[:, None]).reshape(-1, 9), len(chosen)).reshape(-1, 3, 3)
        pulls = sums(both, gaps[:, None] * normals, len(chosen))
        moves = points - start + (np.linalg.pinv(matrices, 1e-5, hermitian=True) @ pulls[:, :, None])[:, :, 0]
        before = points
        points = start + moves * np.minimum(1, _FARTHEST * first_misses / (norm(moves) + 1e-300))[:, None]
        if np.abs(points - before).max() <= facets.slack:
            break
    aims[chosen] = np.where((misses <= first_misses / 2 + facets.slack)[:, None], points, start)
    return aims
