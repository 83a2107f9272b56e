"""Cuts that the shape and the equation's form call for, whatever the data."""

import math
import statistics
from functools import cache, partial
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.geometry.curves import Ellipse, Line
from radialis.geometry.faces import Seam
from radialis.geometry.quadrature import gauss
from radialis.solver.equations.forms import split_operator
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.structure import is_axis
from radialis.solver.fitting.neurons import felt_holes, outline_points, ray_crosses, round_holes, uses_ring
from radialis.solver.tiling.patches import PATCH_LIMIT, Patch, Tiling

_MOST_CORNERS = 6
_MOST_HOLES = 4
_TROUGH = 3.0  # radii of a concave wall that a plate's patch may span


def cut_at_switches(tiling: Tiling) -> None:
    """Put a seam on each plane along the frame where the equation's data jump or kink."""
    for axis, plane in tiling.linear.switches.planes:
        for patch in list(tiling.patches.values()):
            nearest = min(patch.piece.landmarks(axis), key=lambda mark: abs(mark - plane))
            position = nearest if abs(nearest - plane) <= tiling.linear.frame.precision else plane
            if patch.piece.low[axis] < position < patch.piece.high[axis]:
                tiling.cut_exactly(patch, axis, position)


def enrich_lone_patch(tiling: Tiling) -> None:
    """A richer patch costs less than a second round, where no survey of a source says what degree it needs."""
    if (linear := tiling.linear).dimension >= 3:
        tiling.enrich_lone_patch()  # type: ignore[attr-defined]
    elif len(tiling.patches) == 1:
        (patch,) = tiling.patches.values()
        is_surveyed = isinstance(patch.piece, Box) and (linear.interior.is_constant or not linear.is_single)
        if not is_surveyed and not uses_ring(linear, patch.piece, patch.corners):
            patch.enrich(patch.degree + 4 * (linear.dimension == 2))


def cut_at_layers(tiling: Tiling, tol: float) -> None:
    """Grade boxes toward each wall at which wind or reaction makes a layer, exp(-distance/thickness)."""
    linear = tiling.linear
    for component, equation in enumerate(linear.structure.equations):
        orders = {sum(jet.orders) for jet in equation.coefficients if jet.component == component}
        if len(orders) > 1 and max(orders) <= 2:
            _grade(tiling, component, tol)


def _grade(tiling: Tiling, component: int, tol: float) -> None:
    linear, thicknesses = tiling.linear, cache(partial(_layer_thicknesses, tiling.linear, component))
    for face in range(2 * linear.dimension):
        axis, is_high = divmod(face, 2)
        for patch in list(tiling.patches.values()):
            piece = patch.piece
            if not isinstance(piece, Box) or isinstance(piece.labels[face], Seam):
                continue
            wall = None if is_axis(linear.problem.conditions[piece.labels[face]]) else linear.walls[piece.labels[face]]
            if wall is None or (component, (0,) * linear.dimension, 0) not in (jet for _, jet in wall.terms):
                continue  # a layer in the slope alone is faint
            thickness = thicknesses(patch)[face]
            depths = [0.7 * tiling.degree**2 / math.log(3 / tol) * thickness]  # as deep as one lattice resolves
            while depths[-1] < 1.5 * thickness * math.log(3 / tol) < math.inf:
                depths.append(3 * depths[-1])
            start, inward = (piece.high[axis], -1) if is_high else (piece.low[axis], 1)
            for depth in reversed(depths):
                if 1e-12 * abs(start) < depth < 0.4 * patch.widths[axis]:
                    patch = tiling.cut(patch, axis, start + inward * depth)[is_high]


def _layer_thicknesses(linear: LinearProblem, component: int, patch: Patch) -> list[float]:
    """At each face of a box."""
    (nodes, normals), operator = _face_nodes(linear.dimension), linear.rows[component][component]
    if not linear.interior.is_constant:
        points = np.array(patch.piece.low)[:, None] + np.array(patch.widths)[:, None] * nodes
        operator = linear.interior.operator(points, None, component)
    diffusion, wind, reaction = split_operator(operator, linear.dimension)
    across = np.abs(sum(diffusion[axis][axis] * normal**2 for axis, normal in enumerate(normals)))
    outflow = sum(np.real(own) * normal for own, normal in zip(wind, normals, strict=True))
    rate = np.real(outflow + np.sqrt(outflow**2 + 4 * across * reaction + 0j))
    found = np.where(rate > 0, 2 * across / np.where(rate > 0, rate, 1), np.inf).reshape(2 * linear.dimension, -1)
    return [statistics.median(own) for own in found.tolist()]


@cache
def _face_nodes(dimension: int) -> tuple[Array, Array]:
    """Points just inside each face of the unit box in turn, and their normals."""
    box = Box((0.0,) * dimension, (1.0,) * dimension, (None,) * 2 * dimension)
    points = [face.locate(gauss(4)[0][None]).points for face in box.faces]
    normals = (np.eye(dimension).repeat(2, axis=1) * np.tile([-1, 1], dimension)).repeat(points[0].shape[1], axis=1)
    return np.concatenate(points, axis=1) - 1e-9 * normals, normals


def simplified(tiling: Tiling, patches: list[Patch]) -> list[Patch]:
    """Cut patches whose shape no one network suits."""
    done = []
    while patches:
        patch = patches.pop()
        if len(tiling.patches) >= PATCH_LIMIT:
            parts = [patch]
        elif tiling.linear.dimension == 3:
            parts = tiling.simplify(patch)  # type: ignore[attr-defined]
        else:
            parts = tiling.split(patch, _awkward_axes(tiling, patch))
        if len(parts) == 1:
            done.append(patch)
        else:
            patches += parts
    return done


def _awkward_axes(tiling: Tiling, patch: Patch) -> list[int]:
    linear, piece = tiling.linear, patch.piece
    if linear.wavenumber and linear.phase(patch.widths) > (
        200 if uses_ring(linear, piece, patch.corners) else patch.degree
    ):
        return tiling.longest_axes(patch)[:1]
    holes = felt_holes(linear, piece, patch.holes)
    if isinstance(piece, Box) and not patch.corners and not holes:
        return []
    own = patch.own_corners
    faces: list[Any] = piece.faces
    vertices = {face.start for face in faces}
    is_crowded = len(patch.corners) > (
        _MOST_CORNERS if linear.is_single or all(corner.is_exact for corner in own) else 2
    )
    # The size stops the cuts at a cusp.
    is_plate = max(linear.structure.orders) > 2 and max(patch.widths) > 1e-2 * linear.frame.size
    if (
        (is_crowded and max(patch.widths) > 1e-6 * linear.frame.size)
        or len(piece.labels) > 60
        or (is_plate and _sharpest_trough(faces) * max(patch.widths) > _TROUGH)
        or (linear.has_collars and bool(linear.problem.span) and _separable_holes(patch) > 1)
        or len(holes) > (_MOST_HOLES if linear.has_kernels or linear.is_single else 2)
        or _separable_holes(patch) * bool(holes) > (1 if len(holes) > 1 and len(tiling.patches) > 1 else _MOST_HOLES)
        or any(corner.corner.point in vertices and ray_crosses(corner, outline_points(faces)) for corner in own)
    ):
        return tiling.longest_axes(patch)[:1]
    return []


def _separable_holes(patch: Patch) -> int:
    """How many round holes it borders, less those that are far larger: no cut parts two holes that touch."""
    return sum(0.2 * abs(hole.second) < max(patch.widths) for hole in round_holes(patch.piece.faces))


def _sharpest_trough(faces: list[Any]) -> float:
    """The greatest curvature away from the domain. No sources lie behind such a wall, unless it is an ellipse."""
    sharpest = 0.0
    for face in (own for own in faces if not isinstance(own.curve, Line | Ellipse)):
        chords = np.diff(face.curve.at(np.linspace(face.t0, face.t1, 100)))
        sharpest = max(sharpest, float((np.angle(chords[:-1] / chords[1:]) / np.abs(chords[1:])).max()))
    return sharpest
