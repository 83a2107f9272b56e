"""Cutting polygons with a plane across an axis, or along any line on which a function of their points is zero."""

from collections.abc import Callable

import numpy as np

from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.geometry.solids.facets import CUT, FLAT, Facets
from radialis.geometry.solids.tools import cross, dot, linked, matches


def halves(facets: Facets, axis: int, position: float) -> tuple[Facets, Facets]:
    """What lies below and above a plane, not yet compacted. A polygon in the plane goes to the side behind it."""
    heights = facets.points[:, axis] - position
    heights[np.abs(heights) <= facets.slack] = 0
    below, above = parted_at(facets, heights, np.broadcast_to(np.eye(3)[axis], facets.normals.shape))
    below.points[len(heights) :, axis] = below.points[np.flatnonzero(heights == 0), axis] = position
    return below, above


def parted_at(
    facets: Facets, heights: Array, slopes: Array, roots: Callable[[Array], Array] | None = None
) -> tuple[Facets, Facets]:
    """Where a function is negative and positive, from its values at the points and its slope on each polygon.

    `roots` gives the fractions of edges at which it is zero; by default it is linear. Both halves share their points.
    """
    at_ends = heights[facets.ends]
    edges = np.flatnonzero(np.sign(at_ends[:, 0]) * at_ends[:, 1] < 0)
    firsts, numbers = np.unique(facets.keys[edges], return_index=True, return_inverse=True)[1:]
    (tails, heads), (start, end) = facets.ends[edges[firsts]].T, at_ends[edges[firsts]].T
    fractions = (roots(edges[firsts]) if roots else start / (start - end))[:, None]
    points, aims = (
        np.vstack([own, own[tails] + fractions * (own[heads] - own[tails])]) for own in (facets.points, facets.aims)
    )
    count = len(facets.ends)
    facets = facets.with_edges(np.append(np.arange(count), edges), points=points, aims=aims)
    facets.ends[edges, 1] = facets.ends[count:, 0] = numbers + len(heights)
    sides = np.append(np.sign(heights), np.zeros(len(firsts)))
    places = sides[facets.ends].sum(axis=1)
    if len(level := np.flatnonzero(places == 0)):
        owners = facets.owners[level]
        below, above = (np.bincount(facets.owners, places * sign > 0, len(facets))[owners] > 0 for sign in (-1, 1))
        inward = np.where(dot(cross(facets.normals[owners], facets.runs[level]), slopes[owners]) > 0, 1, -1)
        places[level] = np.select([below & above, below, above], [inward, -1, 1], -dot(facets.normals, slopes)[owners])
    return _closed_halves(facets, places < 0, sides == 0, cross(facets.normals, slopes))


def _closed_halves(facets: Facets, is_below: Array, is_on: Array, headings: Array) -> tuple[Facets, Facets]:
    """Two sets of edges, each with untrimmed ones that close its polygons.

    These run along each polygon's heading, and stop at all its points that are on the line.
    """
    count, (edges, is_head) = len(facets.points), np.nonzero(is_on[facets.ends])
    keys, numbers = np.unique(facets.owners[edges] * count + facets.ends[edges, is_head], return_inverse=True)
    owners, points = np.divmod(keys, count)
    order = np.lexsort((dot(facets.points[points], headings[owners]), owners))
    unclosed = np.bincount(numbers, is_below[edges] * (2 * is_head - 1), len(keys))[order].cumsum().astype(int)
    steps = np.arange(len(keys)).repeat(np.abs(unclosed))
    is_back = unclosed[steps] < 0
    closing, owners = points[order[np.array([steps + is_back, steps + ~is_back]).T]], owners[order[steps]]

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
