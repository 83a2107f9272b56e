"""Which points a body holds, by its true surfaces."""

import numpy as np

from radialis.arrays import Array
from radialis.geometry.solids.facets import CUT
from radialis.geometry.solids.tools import dot, least, matches, norm
from radialis.geometry.solids.truth import Hull


def holds(hull: Hull, points: Array, slack: float) -> Array:
    (low, high), triangles = hull.facets.bounds, hull.triangles
    margin = slack + 2 * hull.gaps.max()
    candidates = np.flatnonzero(((points >= low - margin) & (points <= high + margin)).all(axis=1))
    found = np.zeros(len(points), bool)
    if len(candidates):
        found[candidates] = triangles.enclose(points[candidates])
        if len(outside := candidates[~found[candidates]]):
            found[outside[triangles.near(points[outside], slack + 1e-4 * hull.facets.slack)[0]]] = True
        doubtful, verdicts = near_curved(hull, points[candidates], slack)
        found[candidates[doubtful]] = verdicts
    return found


def near_curved(hull: Hull, points: Array, slack: float) -> tuple[Array, Array]:
    """The points for which the polygons may mislead, and whether each is inside.

    A point in front of a true surface is outside, unless it is behind another that makes a hollow with that one.
    """
    facets, triangles = hull.facets, hull.triangles
    gaps = hull.gaps[triangles.owners]
    is_loose = hull.is_curved & (gaps > 0)
    reach = np.zeros(len(points))
    if is_loose.any():
        i, j, _ = triangles.near(points, np.where(is_loose, 1.2 * gaps + slack, -np.inf))
        np.maximum.at(reach, i, 1.5 * gaps[j])
    if not len(doubtful := np.flatnonzero(reach)):
        return doubtful, np.zeros(0, bool)
    points, reach = points[doubtful], reach[doubtful]
    i, j, feet = triangles.near(points, reach.max() + 2 * slack)
    distances, forms = norm(feet - points[i]), facets.forms[triangles.owners[j]]
    faces = np.where(forms >= 0, forms, len(facets.surfaces) + triangles.owners[j])
    kept = least(i * (len(facets.surfaces) + len(facets)) + faces, distances)
    kept = kept[distances[kept] <= reach[i[kept]] + 2 * slack]
    if facets.is_tangent[facets.curved_edges].any():  # past such an edge, a surface runs on beside the next
        past, edges, overshoots, _ = hull.past_edges(points, reach.max() + 2 * slack, only_tangent=True)
        keys = (past * (len(facets.surfaces) + 2) + facets.forms[facets.owners[edges]])[overshoots > 1e-3 * reach[past]]
        is_past = np.isin(i[kept] * (len(facets.surfaces) + 2) + forms[kept], keys)
        is_past &= (forms[kept] >= 0) | np.isin(triangles.owners[j[kept]], facets.owners[edges])
        kept = kept[~is_past | (np.bincount(i[kept], ~is_past)[i[kept]] == 0)]
    i, j, feet, forms = i[kept], j[kept], feet[kept], forms[kept]
    on_true, normals = hull.project(triangles.owners[j], points[i])
    # Beside a cut, a point may belong to a polygon across it, so both sides hold it.
    is_ahead = dot(points[i] - on_true, normals) > slack + np.where(forms == CUT, reach[i], 1e-4 * facets.slack)
    inward = triangles.centres[j] - feet
    within = feet + inward * np.minimum(1, reach[i] / (norm(inward) + 1e-300))[:, None]
    ahead, behind = np.flatnonzero(is_ahead), np.flatnonzero(~is_ahead)
    a, b = matches(i[ahead], i[behind])
    a, b = ahead[a], behind[b]
    is_hollow = dot(triangles.normals[j[a]] - triangles.normals[j[b]], within[b] - within[a]) > 1e-4 * facets.slack
    is_ahead[a[is_hollow]] = False
    return doubtful, np.bincount(i, is_ahead, len(points)) == 0
