"""Cutting polygons with a plane across an axis, or along any line on which a function of their points is zero."""

import numpy as np

from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.geometry.solids.facets import CUT, FLAT, Facets
from radialis.geometry.solids.tools import cross, dot, linked, matches


def with_points(facets: Facets, edges: Array, fractions: Array) -> tuple[Facets, Array]:
    """Divide edges at one point each, and give the new points' numbers. Fractions count from the lower-numbered end."""
    firsts, numbers = np.unique(facets.keys[edges], return_index=True, return_inverse=True)[1:]
    lower, upper = np.sort(facets.ends[edges[firsts]], axis=1).T
    points, aims = (
        np.vstack([own, own[lower] + fractions[firsts, None] * (own[upper] - own[lower])])
        for own in (facets.points, facets.aims)
    )
    count, numbers = len(facets.ends), numbers + len(facets.points)
    divided = facets.with_edges(np.append(np.arange(count), edges), points=points, aims=aims)
    divided.ends[edges, 1] = divided.ends[count:, 0] = numbers
    return divided, numbers


def halves(facets: Facets, axis: int, position: float) -> tuple[Facets, Facets]:
    """What lies below and above a plane, not yet compacted. A polygon in the plane goes to the side behind it."""
    heights = facets.points[:, axis] - position
    heights[np.abs(heights) <= facets.slack] = 0
    at_ends = heights[np.sort(facets.ends, axis=1)]
    crossing = np.flatnonzero(np.sign(at_ends[:, 0]) * at_ends[:, 1] < 0)
    facets, _ = with_points(facets, crossing, at_ends[crossing, 0] / (at_ends[crossing, 0] - at_ends[crossing, 1]))
    sides = np.append(np.sign(heights), np.zeros(len(facets.points) - len(heights)))
    facets.points[sides == 0, axis] = position
    places = sides[facets.ends[:, 0]] + sides[facets.ends[:, 1]]
    if len(level := np.flatnonzero(places == 0)):
        owners = facets.owners[level]
        normals = facets.normals[owners]
        has_below, has_above = (
            np.bincount(facets.owners, places * sign > 0, len(facets))[owners] > 0 for sign in (-1, 1)
        )
        inward = np.where(cross(normals, facets.runs[level])[:, axis] > 0, 1, -1)
        places[level] = np.select([has_below & has_above, has_below, has_above], [inward, -1, 1], -normals[:, axis])
    return closed_halves(facets, places < 0, cross(facets.normals, np.eye(3)[axis]))


def closed_halves(facets: Facets, is_below: Array, headings: Array) -> tuple[Facets, Facets]:
    """Two sets of edges, each with untrimmed ones that close its polygons. These run along each polygon's heading."""
    count = len(facets.points)
    keys, numbers = np.unique(facets.owners[is_below, None] * count + facets.ends[is_below], return_inverse=True)
    surplus = np.bincount(numbers[:, 1], minlength=len(keys)) - np.bincount(numbers[:, 0], minlength=len(keys))
    owners, points = np.divmod(keys.repeat(np.abs(surplus)), count)
    order = np.lexsort((dot(facets.points[points], headings[owners]), owners, surplus.repeat(np.abs(surplus)) < 0))
    closing, owners = points[order].reshape(2, -1).T, owners[order[: len(order) // 2]]

    def closed(chosen: Array, ends: Array) -> Facets:
        own = facets.with_edges(np.append(chosen, np.zeros(len(ends), int)))
        new = slice(len(chosen), None)
        own.ends[new], own.owners[new], own.trims[new], own.is_tangent[new] = ends, owners, CUT, False
        return own

    return closed(np.flatnonzero(is_below), closing), closed(np.flatnonzero(~is_below), closing[:, ::-1])


def capped(half: Facets, axis: int, position: float, sense: int, seam: Seam) -> Facets:
    """With a polygon that closes its opening in the plane, whose outward normal has this sense."""
    rim = np.flatnonzero((half.points[half.ends, axis] == position).all(axis=1))
    first, second = (rim[own] for own in matches(half.keys[rim], half.keys[rim]))
    is_back = half.ends[first, 0] != half.ends[second, 0]
    first, second = first[is_back], second[is_back]
    if len(first):
        # Edges that are closed already need no cap, but the tip of a groove must part the cap as it parts the body.
        normals, others = half.normals[half.owners[first]], half.normals[half.owners[second]]
        is_groove = dot(cross(normals, others), half.runs[first]) < 0
        is_groove &= np.maximum(normals[:, axis] * sense, others[:, axis] * sense) < 1 - 1e-12
        is_alone = np.bincount(first, minlength=len(half.ends))[first] == 1
        is_alone &= np.bincount(first, minlength=len(half.ends))[second] == 1
        rim = np.setdiff1d(rim, first[is_alone & ~is_groove])
        if not is_alone.all():
            rim = _uncancelled(half, rim, np.unique(first[~is_alone]))
    count, beside = len(half.ends), half.owners[rim]
    whole = half.with_edges(np.append(np.arange(count), rim))
    whole.ends[count:], whole.owners[count:], whole.is_tangent[count:] = half.ends[rim, ::-1], len(half), False
    is_level = np.abs(half.normals[beside, axis]) > 1 - 1e-12
    trims = np.where(is_level & (half.forms[beside] == FLAT), half.trims[rim], half.forms[beside])
    whole.trims[count:] = np.where(trims >= 0, trims, CUT)
    whole.normals = np.vstack([half.normals, sense * np.eye(3)[axis]])
    whole.forms, whole.senses = np.append(half.forms, CUT), np.append(half.senses, sense)
    whole.marks, whole.labels = np.append(half.marks, len(half.labels)), [*half.labels, seam]
    return whole.compacted()


def _uncancelled(half: Facets, rim: Array, crowded: Array) -> Array:
    """The rim, less as many opposite pairs as there are among the crowded edges."""
    gone: list[int] = []
    for key in np.unique(half.keys[crowded]):
        own = crowded[half.keys[crowded] == key]
        is_forward = half.ends[own, 0] < half.ends[own, 1]
        gone += [edge for pair in zip(own[is_forward], own[~is_forward], strict=False) for edge in pair]
    return np.setdiff1d(rim, gone)


def shells(facets: Facets) -> Array:
    """For each polygon of a closed boundary, the lowest one that it is joined to."""
    return linked(len(facets), facets.owners, facets.owners[facets.twins])
