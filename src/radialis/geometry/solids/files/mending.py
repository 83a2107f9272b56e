"""Closing a surface that is open only by an exporter's carelessness."""

import numpy as np
from scipy.spatial import KDTree

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.geometry.solids.files.mesh import Mesh, distinct
from radialis.geometry.solids.tools import components

_FLAT = 1e-10  # of the size: a lower triangle has no area
_OPEN_LIMIT = 100_000  # a surface with more open edges, after welding, is past mending
_PAIR_LIMIT = 20_000_000  # and so is one with more pairs of an open edge and a loose vertex near it
_ROUNDS = 6  # each splits one side of a triangle


def closed(mesh: Mesh, reach: float) -> Mesh:
    """An even number of triangles meets at every edge of the result. Points within `reach` may be joined."""
    first, numbers = distinct(mesh.vertices)
    mesh, failures = Mesh(mesh.vertices[first], numbers[mesh.triangles], mesh.groups), []
    # The least that closes it, so that small features survive.
    for distance in (reach / 1000, reach / 10, reach):
        welded = _welded(_with_area(mesh), distance)
        if not len(welded.triangles):
            raise ProblemError("it is empty: none of its triangles has an area")
        # A triangle that comes twice is a slip, or else the wall between two bodies.
        first, numbers = distinct(np.sort(welded.triangles, axis=1))
        is_odd = np.bincount(numbers) % 2 == 1
        for kept in [first, first[is_odd]] if 0 < is_odd.sum() < len(first) else [first]:
            mended = _without_t_junctions(welded.only(kept), distance)
            if not len(mended.open_sides()):
                return mended.compacted()
            failures.append(mended)
    raise _gap(min(failures, key=lambda own: len(own.open_sides())))


def _with_area(mesh: Mesh) -> Mesh:
    return mesh.only(mesh.areas() > _FLAT * mesh.size() * mesh.side_lengths().max(axis=1))


def _welded(mesh: Mesh, reach: float) -> Mesh:
    once = mesh.only(distinct(np.sort(mesh.triangles, axis=1))[0])
    loose = np.unique(once.sides()[once.open_sides()])
    if not len(loose):
        return mesh
    first, cells = distinct(np.floor(mesh.vertices[loose] / (reach / 2)))  # one of each crowd is enough
    pairs = KDTree(mesh.vertices[loose[first]]).query_pairs(reach, output_type="ndarray").T
    clusters = components(len(mesh.vertices), np.hstack([[loose, loose[first[cells]]], loose[first[pairs]]]))
    return _with_area(mesh._replace(triangles=np.unique(clusters, return_index=True)[1][clusters][mesh.triangles]))


def _without_t_junctions(mesh: Mesh, reach: float) -> Mesh:
    """Split each open side at the ends of other open sides that lie on it."""
    for _ in range(_ROUNDS):
        sides = mesh.open_sides()
        if not 0 < len(sides) <= _OPEN_LIMIT:
            break
        fans = {}
        for side, stops in _stops(mesh, sides, reach).items():
            start, end, tip = np.roll(mesh.triangles[side // 3], -(side % 3))
            path = [start, *(stop for stop in stops if stop != tip), end]
            if len(path) > 2:
                fans[side // 3] = [(a, b, tip) for a, b in zip(path, path[1:], strict=False)]
        if not fans:
            break
        kept = mesh.only(np.delete(np.arange(len(mesh.triangles)), list(fans)))
        groups = np.repeat(mesh.groups[list(fans)], [len(fan) for fan in fans.values()])
        mesh = _with_area(
            Mesh(mesh.vertices, np.vstack([kept.triangles, *fans.values()]), np.append(kept.groups, groups))
        )
    return mesh


def _stops(mesh: Mesh, sides: Array, reach: float) -> dict[int, list[int]]:
    """For each side, the loose vertices along it, in order."""
    ends = mesh.sides()[sides]
    loose, starts = np.unique(ends), mesh.vertices[ends[:, 0]]
    runs = mesh.vertices[ends[:, 1]] - starts
    tree, radii = KDTree(mesh.vertices[loose]), np.linalg.norm(runs, axis=1) / 2 * (1 - 1e-9)
    found: dict[int, list[int]] = {}
    stride = 1 + len(sides) // 200
    if (
        stride * tree.query_ball_point((starts + runs / 2)[::stride], radii[::stride], return_length=True).sum()
        > _PAIR_LIMIT
    ):
        return found
    for k in np.flatnonzero(tree.query(starts + runs / 2)[0] < radii):
        near = loose[tree.query_ball_point(starts[k] + runs[k] / 2, radii[k])]
        near = near[(near != ends[k, 0]) & (near != ends[k, 1])]
        offsets = mesh.vertices[near] - starts[k]
        fractions = offsets @ runs[k] / (runs[k] @ runs[k])
        is_on = np.linalg.norm(offsets - np.outer(fractions, runs[k]), axis=1) <= reach
        if is_on.any():
            found[sides[k]] = near[is_on][np.argsort(fractions[is_on])].tolist()
    return found


def _gap(mesh: Mesh) -> ProblemError:
    sides = mesh.open_sides()
    is_bare = mesh.edges()[1][sides] == 1
    ends = mesh.sides()[sides[is_bare] if is_bare.any() else sides]
    start, end = map(format_point, mesh.vertices[min(np.sort(ends, axis=1).tolist())])
    if not is_bare.any():
        return ProblemError(
            f"the surface is not closed: it branches at the edge from {start} to {end}; remove the wall inside it"
        )
    count = len(np.unique(components(len(mesh.vertices), ends.T)[ends]))
    gaps = "a gap" if count == 1 else f"{count:,} gaps, one"
    return ProblemError(f"the surface is not closed: it has {gaps} at the edge from {start} to {end}")
