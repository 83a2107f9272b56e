"""Choosing, for a patch of a solid whose error is too large, between more neurons and a cut."""

import math
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.solver.estimate import Estimate
from radialis.solver.patches import Patch, Tiling

_GRADING = 0.25  # of a patch's width: where to cut toward a singular edge
_FOCUS = 0.75  # of the squared residual that then lies within that share


def improve(tiling: Tiling, estimate: Estimate, number: int, excess: float) -> bool:
    """A higher degree gains twice the order that a cut does, even at a singular edge, so it comes first."""
    patch, residual = estimate.system.patches[number], estimate.residuals[number]
    layout: Any = patch.layout
    rho = min(max(residual / (residual + estimate.gains[number]), 0.02), 0.999)
    points, squares = estimate.residual_map(number)
    batch, member = estimate.system.patchwork.place(number)
    axes = _rough_axes(layout, estimate.state.loads[batch][0, member])
    sides = {axis: side for axis in axes if (side := _focus(patch, axis, points[axis], squares))}
    if sides or patch.is_rough:
        rho = max(rho, (patch.degree / (patch.degree + 2)) ** 2.5)
    steps, room = (
        max(math.ceil(2 * math.log(excess) / -math.log(rho)), 1),
        _highest_degree(tiling, layout) - patch.degree,
    )
    if room > 0 and steps <= (1.5 * room if sides or patch.is_rough else 2.5 * room):
        patch.enrich(patch.degree + min(steps, room, 3))
        return True
    count, parts = len(tiling.patches), [patch]
    for axis, side in sides.items():
        if tiling.can_cut(near := parts[-1], axis):
            end = (near.piece.low if side < 0 else near.piece.high)[axis]
            parts = tiling.cut(near, axis, end - side * _GRADING * near.widths[axis])[::side]
    if not sides or len(axes) > len(sides) == 1:
        tiling.split(parts[-1], [axis for axis in axes if axis not in sides])
    return len(tiling.patches) > count


def _highest_degree(tiling: Tiling, layout: Any) -> int:
    """Beyond this, a patch costs more than its parts would."""
    return tiling.degree + 3 + layout.is_box + 2 * (len(tiling.patches) <= 8) - 2 * (len(tiling.linear.scales) > 1)


def _focus(patch: Patch, axis: int, along: Array, squares: Array) -> int:
    """-1 or 1 if the residual gathers at the low or the high end of an axis, else 0."""
    fractions = (along - patch.piece.low[axis]) / patch.widths[axis]
    return int(squares[fractions > 1 - _GRADING].sum() > _FOCUS) - int(squares[fractions < _GRADING].sum() > _FOCUS)


def _rough_axes(layout: Any, load: Array) -> list[int]:
    """The axes along which the finest polynomials vary, the roughest first."""
    indices = np.hstack([lattice.indices[:, lattice.finest] for lattice in layout.network.families])
    along = (indices / indices.sum(axis=0)) @ np.abs(load[layout.coarse :]) ** 2
    return [axis for axis in np.argsort(-along).tolist() if along[axis] >= 0.35 * along.max()]
