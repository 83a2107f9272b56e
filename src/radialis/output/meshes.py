"""Segments and triangles on the patches' own cells, so that their points lie on the true boundary.

Each cell has its own points, which keeps a jump between two materials sharp.
"""

from typing import NamedTuple

import numpy as np

from radialis.approximation.integration import Cells
from radialis.approximation.patchwork import Patchwork
from radialis.arrays import Array

_TURN = np.radians(2.5)  # of a curved edge, from one step to the next
_PER_PATCH = 10  # steps across a patch, however small it is
_MOST_STEPS = 1024  # along one side of a cell


class Mesh(NamedTuple):
    points: Array  # (axis, point), in the domain's frame
    owners: Array  # the patch of each point
    cells: Array  # (cell, corner), with positive size


def joined(meshes: list[Mesh]) -> Mesh:
    firsts = np.cumsum([0, *(len(own.owners) for own in meshes)])
    return Mesh(
        np.hstack([own.points for own in meshes]),
        np.concatenate([own.owners for own in meshes]),
        np.concatenate([own.cells + first for own, first in zip(meshes, firsts, strict=False)]),
    )


def flat_mesh(patchwork: Patchwork, steps: float) -> Mesh:
    """In one or two dimensions, with about `steps` across the domain, and more in small patches and on tight curves."""
    cells, dimension = Cells(patchwork, None), patchwork.domain.dimension
    counts, meshes = _step_counts(patchwork, cells, steps), []
    _, lows, widths = cells.whole()
    for own in np.unique(counts, axis=1).T:
        chosen = np.flatnonzero((own == counts.T).all(axis=1))
        nodes = np.indices(own + 1).reshape(dimension, -1) / own[:, None]
        sample = cells.sample(chosen, lows[:, chosen], widths[:, chosen], nodes)
        index = np.arange(len(sample.owners)).reshape(-1, *own + 1)
        if dimension == 1:
            corners = np.stack([index[:, :-1], index[:, 1:]], axis=-1)
        else:
            a, b, c, d = index[:, :-1, :-1], index[:, 1:, :-1], index[:, 1:, 1:], index[:, :-1, 1:]
            corners = np.stack([a, b, c, a, c, d], axis=-1)
        meshes.append(Mesh(sample.points, sample.owners, corners.reshape(-1, dimension + 1)))
    return oriented(joined(meshes), patchwork.domain.frame.rounding)


def signed_sizes(mesh: Mesh) -> Array:
    """Each simplex's length, area or volume."""
    return _signed_sizes(_sides(mesh))


def _sides(mesh: Mesh) -> Array:
    """From each simplex's first corner to the others, shape (axis, side, simplex)."""
    corners = mesh.points.take(mesh.cells.T, axis=1)
    return corners[:, 1:] - corners[:, :1]


def _signed_sizes(sides: Array) -> Array:
    if len(sides) == 3:
        return (sides[0] * np.cross(sides[1], sides[2], axis=0)).sum(axis=0) / 6
    return sides[0, 0] if len(sides) == 1 else (sides[0, 0] * sides[1, 1] - sides[0, 1] * sides[1, 0]) / 2


def oriented(mesh: Mesh, rounding: float) -> Mesh:
    """Without the simplices that are flat, as where a cell ends in a point, and with the others turned one way."""
    sizes, cells = _signed_sizes(sides := _sides(mesh)), mesh.cells.copy()
    widths = (sides.max(axis=1, initial=0) - sides.min(axis=1, initial=0)).max(axis=0)
    cells[sizes < 0, :2] = cells[sizes < 0, 1::-1]
    return mesh._replace(cells=cells.compress(np.abs(sizes) > rounding * widths ** (len(sides) - 1), axis=0))


def _step_counts(patchwork: Patchwork, cells: Cells, steps: float) -> Array:
    """Shape (axis of the cell, cell). They take few different values, so that many cells are sampled at once."""
    dimension = patchwork.domain.dimension
    rough = cells.sample(*cells.whole(), np.indices((9,) * dimension).reshape(dimension, -1) / 8)
    points = rough.points.reshape(dimension, -1, *(9,) * dimension)
    pitches = np.minimum(2 * patchwork.domain.extent[1] / steps, patchwork.widths[:, cells.owners] / _PER_PATCH)
    counts = []
    for axis in range(dimension):
        strides = np.moveaxis(np.diff(points, axis=2 + axis), 2 + axis, -1).reshape(dimension, len(cells.owners), -1, 8)
        needed = 8 * np.linalg.norm(strides / pitches[:, :, None, None], axis=0).max(axis=(1, 2))
        if dimension == 2:
            ways = np.where(np.hypot(*strides) > patchwork.domain.frame.precision, strides[0] + 1j * strides[1], np.nan)
            turns = np.nan_to_num(np.abs(np.angle(ways[..., 1:] * ways[..., :-1].conj()))).max(axis=(1, 2))
            needed = np.maximum(needed, 8 * turns / _TURN)
        counts.append(np.ceil(2 ** (np.ceil(3 * np.log2(np.clip(needed, 1, _MOST_STEPS))) / 3)))
    return np.array(counts, dtype=int)
