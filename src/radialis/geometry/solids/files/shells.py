"""What closed shells enclose: one inside another is a cavity, and those that touch or overlap are one body."""

import numpy as np
from manifold3d import Error, Manifold, Mesh64, OpType

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.geometry.solids.files.limits import check_count
from radialis.geometry.solids.files.mesh import Mesh
from radialis.geometry.solids.tools import components, grouped

_PROBES = 2000
_HARMLESS = 2e-3  # the share of the area that may lie beyond a crossing, since meshers leave tiny folds


def enclosed(mesh: Mesh, reach: float) -> Mesh:
    """Its triangles turn counter-clockwise from outside. Shells within `reach` of each other touch."""
    mesh, numbers = _consistent(_without_walls(mesh, reach))
    check_count(numbers.max() + 1, "shells")
    volumes = np.bincount(numbers, mesh.volumes())
    mesh = mesh.turned(volumes[numbers] < 0)
    shells = [mesh.only(chosen).compacted() for chosen in grouped(numbers)]
    for shell, volume in zip(shells, np.abs(volumes), strict=True):
        place = format_point(shell.vertices[0])
        if len(shell.open_sides()):
            raise ProblemError(f"its shells share edges in a way that leaves the inside in doubt, near {place}")
        if volume <= reach / 8 * shell.areas().sum():
            raise ProblemError(f"the shell through {place} has no thickness")
        check_crossing(shell, reach)
    return shells[0] if len(shells) == 1 else _united(shells, np.abs(volumes), reach)


def check_crossing(mesh: Mesh, reach: float) -> None:
    """Refuse triangles that pass through others."""
    areas, random = mesh.areas(), np.random.default_rng(0)
    probes = mesh.only(random.choice(len(areas), _PROBES, p=areas / areas.sum()))
    points = np.einsum("tc,tca->ta", random.dirichlet([1, 1, 1], _PROBES), probes.corners())
    steps, body = reach * probes.area_vectors() / probes.areas()[:, None], _body(mesh)
    windings = np.reshape(body.winding_number(np.vstack([points - steps, points + steps])), (2, -1))
    if (is_beyond := ((windings < 0) | (windings > 1)).any(axis=0)).mean() > _HARMLESS:
        raise ProblemError(f"the surface passes through itself near {format_point(points[is_beyond.argmax()])}")


def _consistent(mesh: Mesh) -> tuple[Mesh, Array]:
    """Neighbours turn alike in the result. Also numbers the sheets, which end where more than two triangles meet."""
    count, pairs, sides = len(mesh.triangles), mesh.paired_sides(), mesh.sides()
    first, second = pairs // 3
    clash = count * (sides[pairs[0], 0] == sides[pairs[1], 0])
    # Each triangle comes twice, as it is and turned over.
    links = np.hstack([[first, second + clash], [first + count, second + count - clash]])
    upright, overturned = components(2 * count, links).reshape(2, -1)
    if (is_twisted := upright == overturned).any():
        place = format_point(mesh.corners()[is_twisted.argmax(), 0])
        raise ProblemError(f"the shell through {place} has no inside: it passes through itself")
    return mesh.turned(overturned < upright), np.unique(np.minimum(upright, overturned), return_inverse=True)[1]


def _without_walls(mesh: Mesh, reach: float) -> Mesh:
    """Drop two sheets with one rim and nothing between them, where bodies share a face but not its triangles."""
    edges, counts = mesh.edges()
    if (counts == 2).all():
        return mesh
    mesh, numbers = _consistent(mesh)
    by_rim: dict[bytes, list[Array]] = {}
    for chosen in grouped(numbers):
        own, uses = np.unique(edges.reshape(-1, 3)[chosen], return_counts=True)
        if (uses % 2).any():
            by_rim.setdefault(own[uses % 2 == 1].tobytes(), []).append(chosen)
    is_kept, volumes, areas = np.ones(len(numbers), dtype=bool), mesh.volumes(), mesh.areas()
    for sheets in by_rim.values():
        for k, first in enumerate(sheets):
            for second in sheets[:k]:
                both = np.append(first, second)
                if is_kept[both].all() and np.isclose(areas[first].sum(), areas[second].sum(), rtol=1e-3, atol=0):
                    is_kept[both] = (
                        abs(abs(volumes[first].sum()) - abs(volumes[second].sum())) > reach * areas[both].sum()
                    )
    return mesh.only(is_kept) if is_kept.any() else mesh


def _united(shells: list[Mesh], volumes: Array, reach: float) -> Mesh:
    bodies = [_body(shell) for shell in shells]
    parents = _parents(bodies, volumes, reach)
    is_cavity = np.zeros(len(shells), dtype=bool)
    for k in np.argsort(-volumes):
        is_cavity[k] = parents[k] >= 0 and not is_cavity[parents[k]]

    def union(parts: list[Manifold]) -> Manifold:
        hollowed = [
            Manifold.batch_boolean([parts[k], *(parts[j] for j in np.flatnonzero(parents == k))], OpType.Subtract)
            for k in np.flatnonzero(~is_cavity)
        ]
        return Manifold.batch_boolean(hollowed, OpType.Add)

    whole = union(bodies)
    # Rounding leaves a crack between slanted faces that are meant to touch. Bodies that swell a little close it.
    swollen = union([_body(_swollen(shell, -reach if is_cavity[k] else reach)) for k, shell in enumerate(shells)])
    if whole.surface_area() - swollen.surface_area() > 10 * reach * sum(shell.size() for shell in shells):
        whole = swollen
    result = whole.to_mesh64()
    return Mesh(np.array(result.vert_properties), np.array(result.tri_verts, int), np.array(result.face_id, int))


def _body(shell: Mesh) -> Manifold:
    triangles, groups = (np.ascontiguousarray(own, np.uint64) for own in (shell.triangles, shell.groups))
    body = Manifold(Mesh64(np.ascontiguousarray(shell.vertices), triangles, face_id=groups))
    if body.status() != Error.NoError:  # it would pass for empty
        raise ProblemError(f"the shell through {format_point(shell.vertices[0])} does not enclose a body")
    return body


def _parents(bodies: list[Manifold], volumes: Array, reach: float) -> Array:
    """For each body the smallest that holds it, or -1."""
    low, high = np.array([body.bounding_box() for body in bodies]).reshape(-1, 2, 3).swapaxes(0, 1)
    parents = np.full(len(bodies), -1)
    for k, body in enumerate(bodies):
        slack = reach * body.surface_area()
        may_hold = ((low <= low[k] + reach) & (high >= high[k] - reach)).all(axis=1) & (volumes > volumes[k] + slack)
        candidates = sorted(np.flatnonzero(may_hold), key=lambda j: volumes[j])
        parents[k] = next((j for j in candidates if (body - bodies[j]).volume() <= slack), -1)
    return parents


def _swollen(shell: Mesh, distance: float) -> Mesh:
    """Each vertex moves so that the triangles round it move out by `distance`, as nearly as they can."""
    normals = shell.area_vectors() / shell.areas()[:, None]
    matrices, sums = np.zeros((len(shell.vertices), 3, 3)), np.zeros((len(shell.vertices), 3))
    np.add.at(matrices, shell.triangles, (normals[:, :, None] * normals[:, None])[:, None])
    np.add.at(sums, shell.triangles, normals[:, None])
    steps = np.linalg.solve(matrices + 1e-3 * np.eye(3), sums[..., None])[..., 0]
    return shell._replace(vertices=shell.vertices + distance * steps)
