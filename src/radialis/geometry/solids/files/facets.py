"""Gathering triangles into what an engineer calls a face: a flat region, or a smooth run of facets."""

import numpy as np

from radialis.arrays import Array
from radialis.geometry.solids.files.mesh import Mesh, components, members

_CREASE = np.radians(32)  # a hole with twelve sides is round
_WIDER = 3.3  # neighbours on one curved face differ less in width; cosine spacing gives 3
_SLIVER = 30  # in roundings: a lower triangle has no normal to speak of
_LEAST_RUN = 3  # two facets are a roof


def face_numbers(mesh: Mesh, rounding: float) -> Array:
    """For each triangle. No face lies in two groups."""
    pairs = mesh.paired_sides()
    pairs = pairs[:, np.equal(*mesh.groups[pairs // 3])]
    flats = _flats(mesh, pairs, rounding)
    pairs = pairs[:, np.not_equal(*flats[pairs // 3])]
    normals = _unit(np.array([np.bincount(flats, own) for own in mesh.area_vectors().T]).T)
    pairs = pairs[:, np.vecdot(*normals[flats[pairs // 3]]) > np.cos(_CREASE)]
    return _runs(mesh, flats, pairs)[flats]


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.finfo(float).tiny)


def _flats(mesh: Mesh, pairs: Array, rounding: float) -> Array:
    """Numbers the regions whose triangles are parallel as far as rounding lets one tell."""
    normals, heights = _unit(mesh.area_vectors()), np.maximum(mesh.heights(), rounding / 10)
    links, is_sliver = pairs // 3, heights < _SLIVER * rounding
    is_parallel = np.linalg.norm(np.subtract(*normals[links]), axis=1) <= 3 * rounding * (1 / heights[links]).sum(
        axis=0
    )
    joins = [links[:, is_parallel & ~is_sliver[links].any(axis=0)]]
    # A sliver joins one neighbour only, or it would bridge a sharp edge: the one in whose plane it lies best.
    corners, is_placed = mesh.corners(), ~is_sliver
    links = np.hstack([links, links[::-1]])
    for allowed in (3 * rounding, np.inf):
        while len((frontier := links[:, ~is_placed[links[0]] & is_placed[links[1]]]).T):
            sliver, host = frontier
            misses = np.ptp(np.vecdot(corners[sliver], normals[host, None]), axis=1)
            order = np.argsort(misses)[: np.count_nonzero(misses <= allowed)]
            if not len(order):
                break
            best = order[np.unique(sliver[order], return_index=True)[1]]
            joins.append(frontier[:, best])
            is_placed[sliver[best]], normals[sliver[best]] = True, normals[host[best]]
    joins.append(links[:, ~is_placed[links[0]]])
    return components(len(normals), np.hstack(joins))


def _runs(mesh: Mesh, flats: Array, pairs: Array) -> Array:
    """A face's number for each flat region. `pairs` are the sides at which two regions meet gently."""
    count, links = flats.max() + 1, flats[pairs // 3]
    widths, lengths = _widths(mesh, flats, pairs), mesh.side_lengths().ravel()[pairs[0]]
    areas = np.bincount(flats, mesh.areas())
    is_wider = widths > _WIDER * widths[::-1]
    votes = lengths * np.where(is_wider & (areas[links] > _WIDER * areas[links[::-1]]), 1, -1)
    is_plane = (np.bincount(links.ravel(), votes.ravel(), count) > 0) & (np.bincount(flats) > 1)
    is_free = ~is_plane[links].any(axis=0)
    is_joined = is_free & ~is_wider.any(axis=0)
    runs = components(count, links[:, is_joined])
    # An uneven mesh leaves scraps, which go to the run with which they share their longest side.
    while len(
        (ways := np.nonzero((np.bincount(runs)[runs[links]] < _LEAST_RUN) & is_free & np.not_equal(*runs[links])))[0]
    ):
        order = np.argsort(-lengths[ways[1]], kind="stable")
        is_joined[ways[1][order[np.unique(runs[links[ways]][order], return_index=True)[1]]]] = True
        runs = components(count, links[:, is_joined])
    return components(count, links[:, is_joined & (np.bincount(runs)[runs[links[0]]] >= _LEAST_RUN)])


def _widths(mesh: Mesh, flats: Array, sides: Array) -> Array:
    """How far the flat region of each side reaches from that side's line."""
    ends = mesh.vertices[mesh.sides()[sides.ravel()]]
    starts, directions, owners = ends[:, 0], _unit(ends[:, 1] - ends[:, 0]), flats[sides.ravel() // 3]
    # The corners that lie farthest in a few directions stand for the region.
    corners, numbers = mesh.corners().reshape(-1, 3), flats.repeat(3)
    order = np.concatenate(members(numbers))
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
