"""Two closed boundaries, divided along each other, with the place of every part."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.overlap import AGAINST, ALONG
from radialis.geometry.solids.facets import CUT, Facets, Unclosed, stacked
from radialis.geometry.solids.mending import cancelled, divided_at_points, merged
from radialis.geometry.solids.tools import cross, dot, least, linked, matches, meeting, norm, unit
from radialis.geometry.solids.triangles import Triangles
from radialis.geometry.solids.truth import Hull

_CHUNK = 200_000  # pairs of triangles


class Arrangement(NamedTuple):
    """Each edge tells of the part of its polygon that is on its left."""

    facets: Facets
    is_second: Array
    places: Array  # relative to the other body
    twins: Array  # the mark of the other body's polygon that coincides with it, or -1


class _Cutters(NamedTuple):
    """Triangles, with the trim that each gives to the lines that it draws."""

    triangles: Triangles
    forms: Array
    is_fin: Array


def arranged(first: Hull, second: Hull, slack: float) -> Arrangement:
    both, count = stacked([first.facets, second.facets]), len(first.facets)
    own, others = first.triangles, replace(second.triangles, owners=second.triangles.owners + count)
    cutters = (
        _cutters(both, own, _flat_borders(first.facets)),
        _cutters(both, others, len(first.facets.ends) + _flat_borders(second.facets)),
    )
    whole, longest, numbers = _divided(both, *cutters, slack)
    probes, normals = _probes(whole, longest), whole.normals[whole.owners[longest]]
    places, twins = np.zeros(len(longest), int), np.full(len(longest), -1)
    for is_second, triangles in ((False, others), (True, own)):
        chosen = np.flatnonzero((whole.owners[longest] >= count) == is_second)
        places[chosen] = triangles.enclose(probes[chosen])
        i, j, _ = triangles.near(probes[chosen], slack)
        cosines = dot(normals[chosen[i]], triangles.normals[j])
        is_parallel = np.abs(cosines) > 1 - 1e-8
        places[chosen[i[is_parallel]]] = np.where(cosines[is_parallel] > 0, ALONG, AGAINST)
        twins[chosen[i[is_parallel]]] = both.marks[triangles.owners[j[is_parallel]]]
    return Arrangement(whole, whole.owners >= count, places[numbers], twins[numbers])


def covered(first: Hull, second: Hull, slack: float) -> Facets:
    """What the second has of the first, where both are open and lie on the same polygons."""
    both, count = stacked([first.facets, second.facets]), len(first.facets)
    rim = _cutters(both, second.triangles[np.arange(0)], np.arange(len(first.facets.ends), len(both.ends)))
    whole, longest, numbers = _divided(both, _cutters(both, first.triangles, np.arange(0)), rim, slack)
    is_covered = np.zeros(len(longest), bool)
    is_covered[second.triangles.near(_probes(whole, longest), slack)[0]] = True
    part = whole.with_edges(is_covered[numbers] & (whole.owners < count))
    return cancelled(part.but(is_tangent=np.zeros(len(part.ends), bool))).compacted()


def _divided(both: Facets, first: _Cutters, second: _Cutters, slack: float) -> tuple[Facets, Array, Array]:
    """The polygons with the lines drawn in, the longest edge of each loop, and the loop of each edge."""
    whole = _drawn_on(both, first, second, slack)
    whole.is_tangent = np.arange(len(whole.ends)) >= len(both.ends)  # marks the drawn edges; trims are judged afresh
    whole = divided_at_points(merged(whole, slack), slack)[0]
    whole = _without_repeats(whole, whole.is_tangent)
    loops = linked(len(whole.ends), np.arange(len(whole.ends)), _successors(whole))
    longest = least(loops, -norm(whole.runs))
    return whole, longest, np.searchsorted(loops[longest], loops)


def _flat_borders(body: Facets) -> Array:
    """The edges between faces of one plane. They cross nothing, and yet must be drawn on the other body."""
    normals, marks = body.normals[body.owners], body.marks[body.owners]
    return np.flatnonzero((dot(normals, normals[body.twins]) > 1 - 1e-12) & (marks < marks[body.twins]))


def _cutters(both: Facets, triangles: Triangles, edges: Array) -> _Cutters:
    """The triangles, and a low fin under each of these edges."""
    (tails, heads), owners = both.points[both.ends[edges].T], both.owners[edges]
    tips = (tails + heads) / 2 - norm(heads - tails)[:, None] * both.normals[owners] / 10
    return _Cutters(
        Triangles(
            np.vstack([triangles.corners, np.stack([tails, heads, tips], axis=1)]),
            np.vstack([triangles.normals, both.inward[edges]]),
            np.append(triangles.owners, owners),
        ),
        np.append(both.forms[triangles.owners], both.trims[edges]),
        np.arange(len(triangles.owners) + len(edges)) >= len(triangles.owners),
    )


def _drawn_on(both: Facets, first: _Cutters, second: _Cutters, slack: float) -> Facets:
    """With a pair of opposite edges in each polygon wherever one of the other body meets it."""
    a, b = first.triangles, second.triangles
    near = meeting(*a.bounds, b.bounds[0] - slack, b.bounds[1] + slack)
    chunks = range(0, len(near[0]) + 1, _CHUNK)
    found = [_segments(first, second, near[0][k : k + _CHUNK], near[1][k : k + _CHUNK], slack) for k in chunks]
    i, j, segments = (np.concatenate(own) for own in zip(*found, strict=True))
    ends = len(both.points) + np.arange(2 * len(i)).reshape(-1, 2)
    is_real = np.tile(~np.append(first.is_fin[i], second.is_fin[j]), 2)
    new = {
        "ends": np.vstack([ends, ends, ends[:, ::-1], ends[:, ::-1]]),
        "owners": np.tile(np.append(a.owners[i], b.owners[j]), 2),
        "trims": np.tile(np.append(second.forms[j], first.forms[i]), 2),
        "trim_normals": np.tile(np.vstack([b.normals[j], a.normals[i]]), (2, 1)),
    }
    points = np.vstack([both.points, segments.reshape(-1, 3)])
    joined = {name: np.concatenate([getattr(both, name), values[is_real]]) for name, values in new.items()}
    return both.but(points=points, aims=np.vstack([both.aims, points[len(both.aims) :]]), **joined)


def _segments(first: _Cutters, second: _Cutters, i: Array, j: Array, slack: float) -> tuple[Array, Array, Array]:
    """The pairs of triangles that share a stretch of a line, and its ends (pair, 2, 3)."""
    a, b = first.triangles, second.triangles
    heights = np.array(
        [
            dot(a.corners[i] - b.corners[j, :1], b.normals[j, None]),
            dot(b.corners[j] - a.corners[i, :1], a.normals[i, None]),
        ]
    )
    heights[np.abs(heights) <= slack] = 0
    directions = cross(a.normals[i], b.normals[j])
    meets = ((heights.min(axis=2) <= 0) & (heights.max(axis=2) >= 0) & heights.any(axis=2)).all(axis=0)
    meets &= ~(np.array([first.is_fin[i], second.is_fin[j]]) & heights[:, :, :2].any(axis=2)).any(axis=0)
    meets &= norm(directions) > 1e-12
    i, j, heights, directions = i[meets], j[meets], heights[:, meets], unit(directions[meets])
    corners, following = np.array([a.corners[i], b.corners[j]]), heights[:, :, [1, 2, 0]]
    crosses = np.sign(heights) * following < 0
    fractions = np.where(crosses, heights, 0) / np.where(crosses, heights - following, 1)
    points = corners + fractions[..., None] * (corners[:, :, [1, 2, 0]] - corners)
    along = dot(points - corners[:1, :, :1], directions[:, None])
    is_valid, rows, ends = crosses | (heights == 0), np.arange(len(i)), []
    for sign in (1, -1):  # the later start, then the earlier end
        keys = np.where(is_valid, sign * along, np.inf)
        body = keys.min(axis=2).argmax(axis=0)
        ends.append(points[body, rows, keys[body, rows].argmin(axis=1)])
    is_long = dot(ends[1] - ends[0], directions) > slack
    return i[is_long], j[is_long], np.stack(ends, axis=1)[is_long]


def _without_repeats(facets: Facets, is_drawn: Array) -> Facets:
    """A line is drawn once each way, and not at all on a polygon's own edge, which gains its trim if it has none."""
    lines = np.unique(facets.keys, return_inverse=True)[1]
    numbers = np.unique(facets.owners * len(lines) + lines, return_inverse=True)[1]
    slants = np.where(facets.trims == CUT, 2, np.abs(dot(facets.trim_normals, facets.normals[facets.owners])))
    best = least(numbers, slants)[numbers]
    is_kept = ~is_drawn
    is_new = np.bincount(numbers, is_kept)[numbers] == 0
    once = least(2 * numbers + (facets.ends[:, 0] < facets.ends[:, 1]), slants)
    is_kept[once[is_new[once]]] = True
    kept = np.flatnonzero(is_kept)
    return facets.with_edges(kept, trims=facets.trims[best[kept]], trim_normals=facets.trim_normals[best[kept]])


def _successors(facets: Facets) -> Array:
    tails, heads = np.sort(facets.owners * len(facets.points) + facets.ends.T)
    if (tails != heads).any():
        raise Unclosed(facets.points[tails[tails != heads][0] % len(facets.points)])
    return facets.successors


def _probes(facets: Facets, edges: Array) -> Array:
    """A point well inside the part on the left of each edge: toward the next edge that lies across from it."""
    inward, along = facets.inward[edges], unit(facets.runs[edges])
    starts = facets.points[facets.ends[edges, 0]] + 0.4731 * facets.runs[edges]
    i, j = matches(facets.owners[edges], facets.owners)
    offsets = facets.points[facets.ends[j]] - starts[i, None]
    (x0, x1), (y0, y1) = dot(offsets, along[i, None]).T, dot(offsets, inward[i, None]).T
    crosses = (x0 > 0) & (x1 <= 0) & (facets.keys[j] != facets.keys[edges[i]])
    distances = (y0 + (y1 - y0) * x0 / np.where(crosses, x0 - x1, 1))[crosses]
    reach = np.full(len(edges), np.inf)
    np.minimum.at(reach, i[crosses], np.where(distances > 0, distances, np.inf))
    return starts + 0.4621 * np.where(np.isfinite(reach), reach, 0)[:, None] * inward
