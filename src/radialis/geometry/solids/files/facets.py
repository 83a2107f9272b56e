"""Gathering triangles into what an engineer calls a face: a flat region, or a smooth run of facets."""

import numpy as np

from radialis.arrays import Array
from radialis.geometry.solids.files.mesh import Mesh
from radialis.geometry.solids.tools import components, grouped, least, norm, sums, unit

_CREASE = np.radians(32)  # a hole with twelve sides is round
_WIDER = 3.3  # neighbours on one curved face differ less in width; cosine spacing gives 3
_SLIVER = 30  # in roundings: a lower triangle has no normal to speak of
_CHAMFER = np.radians(24)
_FEW = 6  # flat regions
_SPECK = 1e-4  # of a neighbour's area
_ROOF = np.radians(0.5)  # two facets alone that meet at more than this are two faces


def face_numbers(mesh: Mesh, rounding: float) -> Array:
    """For each triangle. No face lies in two groups."""
    pairs = mesh.paired_sides()
    pairs = pairs[:, np.equal(*mesh.groups[pairs // 3])]
    flats = _flats(mesh, pairs, rounding)
    pairs = pairs[:, np.not_equal(*flats[pairs // 3])]
    normals = _normals(mesh, flats)
    turns = np.arccos(np.clip(np.vecdot(*normals[flats[pairs // 3]]), -1, 1))
    faces = _runs(mesh, flats, pairs[:, turns < _CREASE], turns[turns < _CREASE])[flats]
    return _without_specks(mesh, faces, pairs // 3)


def _normals(mesh: Mesh, flats: Array) -> Array:
    return unit(sums(flats, mesh.area_vectors(), 0))


def _flats(mesh: Mesh, pairs: Array, rounding: float) -> Array:
    """Numbers the regions whose triangles are parallel as far as rounding lets one tell."""
    normals, heights = unit(mesh.area_vectors()), np.maximum(mesh.heights(), rounding / 10)
    links, corners = np.hstack([pairs, pairs[::-1]]) // 3, mesh.corners()
    doubts = 3 * rounding * (1 / heights[links]).sum(axis=0)
    is_parallel = np.linalg.norm(np.subtract(*normals[links]), axis=1) <= doubts
    is_placed, joins = np.zeros(len(heights), dtype=bool), []
    # High triangles have the surest normals, and go first. A lower one beside them joins the one in whose plane it
    # lies best, and no other, or it would bridge an edge.
    for lowest, allowed in ((10 * _SLIVER, 3), (_SLIVER, 3), (np.inf, np.inf)):
        is_new = ~is_placed & (heights >= lowest * rounding)
        joins.append(links[:, is_parallel & is_new[links].all(axis=0)])
        is_placed |= is_new
        while len((frontier := links[:, ~is_placed[links[0]] & is_placed[links[1]]]).T):
            guest, host = frontier
            misses = np.ptp(np.vecdot(corners[guest], normals[host, None]), axis=1)
            best = least(guest, misses)
            if not len(best := best[misses[best] <= allowed * rounding]):
                break
            joins.append(frontier[:, best])
            is_placed[guest[best]], normals[guest[best]] = True, normals[host[best]]
    joins.append(links[:, ~is_placed[links[0]]])
    flats = components(len(normals), np.hstack(joins))
    # A band of slivers may have cut a region in two.
    links, normals, spans = flats[links], _normals(mesh, flats), np.sqrt(np.bincount(flats, mesh.areas()))
    doubts = np.minimum(3 * rounding * (1 / spans[links]).sum(axis=0), _ROOF)
    return components(len(normals), links[:, np.linalg.norm(np.subtract(*normals[links]), axis=1) <= doubts])[flats]


def _runs(mesh: Mesh, flats: Array, pairs: Array, turns: Array) -> Array:
    """A face's number for each flat region. At the sides `pairs`, two regions meet at the gentle angles `turns`."""
    count, links, sizes = flats.max() + 1, flats[pairs // 3], np.bincount(flats)
    widths, lengths = _widths(mesh, flats, pairs), mesh.side_lengths().ravel()
    curvatures, sharpest = turns / widths.mean(axis=0), np.zeros(count)
    np.maximum.at(sharpest, links.ravel(), np.tile(curvatures, 2))
    np.maximum.at(sharpest, links.ravel(), sharpest[links[::-1].ravel()])  # a triangle may not span the bend
    is_wider = widths > _WIDER * widths[::-1]
    # On one curved face, a wide facet turns through a wide angle. So does a plane beside a chamfer.
    is_straighter = is_wider & (sharpest[links[::-1]] > _WIDER * curvatures)
    chains = components(count, links)
    is_apart = is_straighter | (is_wider & ((turns > _CHAMFER) | (np.bincount(chains)[chains[links]] < _FEW)))
    is_apart |= is_wider & (sizes[links] > _FEW)

    every = mesh.paired_sides()
    rims = every[:, np.not_equal(*flats[every // 3])].ravel()
    girths = np.bincount(flats, mesh.areas()) / np.maximum(np.bincount(flats[rims // 3], lengths[rims], count), 1e-300)
    votes = lengths[pairs[0]] * np.where(is_apart & (girths[links] > 2 * girths[links[::-1]]), 1, -0.7)
    is_plane = (np.bincount(links.ravel(), votes.ravel(), count) > 0) & (sizes > 1)
    is_free = ~is_plane[links].any(axis=0)
    is_joined = is_free & ~(is_straighter & (sizes[links] == 2)).any(axis=0)
    # An uneven mesh leaves scraps, which go to the run with which they share their longest side.
    while True:
        runs = components(count, links[:, is_joined])
        is_scrap = np.bincount(runs)[runs[links]] < _FEW
        ends, ways = np.nonzero(is_scrap & is_free & np.not_equal(*runs[links]))
        if not len(ways):
            is_roof = (np.bincount(runs)[runs[links[0]]] == 2) & (turns > _ROOF)
            return components(count, links[:, is_joined & ~is_roof])
        is_joined[ways[least(runs[links[ends, ways]], -lengths[pairs[0, ways]])]] = True


def _without_specks(mesh: Mesh, faces: Array, links: Array) -> Array:
    """Exporters crumple a few triangles at poles and tight bends. They go to the curved face beside them."""
    areas, links = np.bincount(faces, mesh.areas()), np.hstack([faces[links], faces[links[::-1]]])
    is_curved = norm(sums(faces, mesh.area_vectors(), 0)) < 0.999 * areas
    specks, hosts = links[:, is_curved[links[1]] & (areas[links[0]] < _SPECK * areas[links[1]])]
    specks, hosts = np.unique([specks, hosts], axis=1)
    is_lone = np.bincount(specks)[specks] == 1  # a pinhole through a shell has two
    return components(len(areas), np.array([specks[is_lone], hosts[is_lone]]))[faces]


def _widths(mesh: Mesh, flats: Array, sides: Array) -> Array:
    """How far the flat region of each side reaches from that side's line."""
    ends = mesh.vertices[mesh.sides()[sides.ravel()]]
    starts, directions, owners = ends[:, 0], unit(ends[:, 1] - ends[:, 0]), flats[sides.ravel() // 3]
    # The corners that lie farthest in a few directions stand for the region.
    corners, numbers = mesh.corners().reshape(-1, 3), flats.repeat(3)
    order = np.concatenate(grouped(numbers))
    corners, numbers = corners[order], numbers[order]
    firsts, widths = np.flatnonzero(np.diff(numbers, prepend=-1)), np.zeros(len(owners))
    probes = [corners[firsts + k] for k in range(3)]
    for direction in [(1, 0.9, 0.8), (1, -0.9, 0.7), (0.6, 1, -0.9), (-0.8, 0.7, 1)]:
        for levels in (corners @ direction, -corners @ direction):
            is_farthest = levels == np.maximum.reduceat(levels, firsts)[numbers]
            probes.append(corners[np.maximum.reduceat(np.arange(len(levels)) * is_farthest, firsts)])
    for points in [
        *(probe[owners] for probe in probes),
        mesh.vertices[np.roll(mesh.triangles, -2, 1).ravel()[sides.ravel()]],
    ]:
        widths = np.maximum(widths, np.linalg.norm(np.cross(points - starts, directions), axis=1))
    return widths.reshape(sides.shape)
