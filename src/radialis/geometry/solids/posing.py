"""The axes that a body's flat faces follow."""

from collections.abc import Sequence

import numpy as np

from radialis.arrays import Array
from radialis.geometry.sheets import Sheet
from radialis.geometry.solids.faceted import Faceted, facets_of
from radialis.geometry.solids.swept import axes_about
from radialis.geometry.solids.tools import unit

_SMALLER = 0.3
_SHARE = 0.02  # of the boundary, below which flat faces are no reason to turn
_PARALLEL = 1e-5


def main_axes(faces: Sequence[Sheet]) -> Array:
    """Those of its flat faces, unless its principal axes give a far smaller box, as for a slanted rod."""
    axes, tiles = _of_flat_faces(faces), [facets_of(face).points for face in faces]
    points = np.vstack(tiles) - tiles[0][0]
    principal = np.linalg.eigh(np.cov(points.T))[1]
    principal[:, 0] *= np.linalg.det(principal)
    volumes = [np.ptp(own.T @ points.T, axis=1).prod() for own in (principal, axes)]
    return principal if volumes[0] < _SMALLER * volumes[1] else axes


def _of_flat_faces(faces: Sequence[Sheet]) -> Array:
    """A rotation whose columns most of the flat area lies across. A tie goes to the user's axes."""
    tiles = [(face.hull.triangles, face.is_curved) for face in faces if isinstance(face, Faceted)]
    sides = [face for face in faces if not isinstance(face, Faceted)]
    normals = np.vstack([np.eye(3)[[side.axis or 0 for side in sides]], *(own.normals for own, _ in tiles)])
    side_areas = np.array([side.area for side in sides])  # type: ignore[attr-defined]
    areas = np.concatenate([side_areas, *(own.areas * (not is_curved) for own, is_curved in tiles)])
    total = side_areas.sum() + sum(own.areas.sum() for own, _ in tiles)

    normals, areas = normals[areas != 0], areas[areas != 0]

    def across(direction: Array) -> Array:
        return areas * (np.abs(normals @ direction) > 1 - _PARALLEL**2)

    def commonest(weights: Array) -> Array:
        candidates = normals[np.argsort(-weights, kind="stable")[:50]]
        best = max(candidates, key=lambda own: across(own) @ (weights > 0))
        return unit((across(best) * np.sign(normals @ best)) @ normals)

    if areas.sum() < _SHARE * total:
        return np.eye(3)
    axes = axes_about(commonest(areas))
    if (upright := areas * (np.abs(normals @ axes[:, 2]) < _PARALLEL)).any():
        first = commonest(upright)
        first = unit(first - axes[:, 2] * (first @ axes[:, 2]))
        axes = np.array([first, np.cross(axes[:, 2], first), axes[:, 2]]).T
    turned, given = (sum(across(direction).sum() for direction in own.T) for own in (axes, np.eye(3)))
    return axes if turned > 1.1 * given + _SHARE * total else np.eye(3)
