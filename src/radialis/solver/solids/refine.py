"""Choosing, for a patch of a solid whose error is too large, between more neurons and cuts."""

import math
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.solver.estimate import Estimate
from radialis.solver.solids.tiling import SolidTiling
from radialis.solver.tiling.patches import Patch

_GRADING = 0.25  # of a patch's width: where to cut toward a singular edge
_AIM = 0.65  # of the tolerance
_FOREMOST = 0.12  # of the largest excess. Patches with less wait, since much of it is their neighbours' doing
_FOCUS = 0.5  # the share of a part's squared residual that must lie that near to it
_FAST = 0.22  # the error falls at least this much for two degrees where the solution is smooth


def rebalanced(excess: Array, aim: float) -> Array:
    """For errors that add up with one sign, as a Galerkin fit's do. `excess` is for errors that add in squares."""
    ranked = np.sort(excess)
    if not ranked[-1] > 1:
        return excess
    wanted = ranked.sum() * min(np.linalg.norm(np.minimum(ranked, 1)) / np.linalg.norm(ranked) * _AIM / aim, 0.8)
    levels = (wanted - np.cumsum(ranked) + ranked) / np.arange(len(ranked), 0, -1)
    return np.where(excess > _FOREMOST * ranked[-1], excess / levels[np.argmax(levels <= ranked)], 0.0)


def improve(tiling: SolidTiling, estimate: Estimate, number: int, excess: float) -> bool:
    """A higher degree gains twice the order that a cut does, even at a singular edge, so it comes first."""
    patch, residual, gain = estimate.system.patches[number], estimate.residuals[number], estimate.gains[number]
    layout: Any = patch.layout
    rho = min(max(residual / (residual + gain if layout.is_weak else math.hypot(residual, gain)), 0.02), 0.99)
    count, (points, squares) = len(tiling.patches), estimate.residual_map(number)
    is_early = tiling.enriches_first(patch)
    if layout.is_weak and rho > _FAST and excess > (8 if is_early else 1.6):
        if is_early:  # it needs a cut as well
            is_early = rho < 0.35 or excess < 25
            patch.enrich(tiling.degree + 2)
        if len(tiling.cut_hollow(patch)) > 1 or _cut_along_edges(tiling, patch):
            return True
    has_edge = tiling.edges.doubt(patch) > 0
    axes = _rough_axes(tiling, estimate, number, layout)
    focused = sum(bool(_focus(tiling, patch, axis, points, squares)) for axis in axes)
    is_slow = rho > _FAST and tiling.linear.phase(patch.widths) < 0.5 * patch.degree
    is_singular = layout.is_weak and (
        patch.is_rough or (is_slow and focused >= min(len(axes), 2)) or (focused > 0 and has_edge)
    )
    is_sharp = patch.is_rough or has_edge or rho > 0.5
    rho = max(
        rho, 0.1 if layout.is_weak else 0, (patch.degree / (patch.degree + 2)) ** (3 if is_sharp else 5) * is_singular
    )
    rho = (
        min(rho, (patch.degree / (patch.degree + 2)) ** 4.5) if layout.is_weak and is_singular and not is_sharp else rho
    )
    steps = max(math.ceil(2 * math.log(excess) / -math.log(rho)), 1)
    room = tiling.highest_degree(patch, is_smooth=rho < (_FAST if layout.is_weak else 0.45)) - layout.degree
    is_stuck = not any(tiling.can_cut(patch, axis) for axis in axes)
    # The join costs about the fifth power of the degree. Graded cuts triple it, and even ones do far worse.
    worth = (
        min(1.5 * room, patch.degree * (0.25 if is_singular and is_sharp else 0.7)) if layout.is_weak else 2.5 * room
    )
    if room > 0 and (is_early or is_stuck or steps <= worth):
        patch.enrich(
            layout.degree
            + min(steps + steps % 2 * (not layout.is_weak), room, 3 - (layout.degree > 7) if layout.is_weak else 6)
        )
        return True
    if is_singular:
        levels = 1 + (patch.zooms > 0 and excess > 10)
        # The more levels there will be, the higher the degree that the outer ones need.
        rise = min(int(math.log(excess, 4)), 2) * (not patch.zooms)
        patch.enrich(max(min(patch.degree + rise, tiling.degree + 4, tiling.highest_degree(patch) - 2), patch.degree))
        _grade(tiling, patch, points, squares, [levels * (axis in axes) for axis in range(3)])
    if len(tiling.patches) == count:
        # Halving gains about a factor of three for every two degrees, and then lets further degrees gain more.
        shortfall = excess / 3 ** (patch.degree / 2) if len(axes) > 1 and not is_singular else 1
        degree = patch.degree + math.ceil(2 * math.log(shortfall) / -math.log(rho / 3))
        for part in tiling.split(patch, axes if not is_stuck else tiling.longest_axes(patch)):
            if part is not patch and layout.is_weak:
                part.enrich(min(max(degree, patch.degree - 2, tiling.degree), tiling.degree + 4, patch.degree))
    return len(tiling.patches) > count


def _cut_along_edges(tiling: SolidTiling, patch: Patch, depth: int = 2) -> bool:
    """Along the longest sharp edges that lie inside it."""
    planes = [
        (length, axis, place)
        for axis in range(3)
        if tiling.can_cut(patch, axis)
        for place, length in zip(*tiling.edges.planes(patch, axis), strict=True)
    ]
    if not planes or not depth:
        return False
    _, axis, place = max(planes)
    parts = tiling.cut(patch, axis, float(place))
    for part in parts if len(parts) > 1 else ():
        _cut_along_edges(tiling, part, depth - 1)
    return len(parts) > 1


def _focus(tiling: SolidTiling, patch: Patch, axis: int, points: Array, squares: Array) -> int:
    """-1 or 1 if a good part of the residual lies in the patch, and gathers at one end of the axis; else 0."""
    fractions = (points.T - patch.piece.low) / patch.widths
    own = squares * (np.abs(fractions - 0.5) < 0.501).all(axis=1)
    ends = own[fractions[:, axis] < _GRADING].sum(), own[fractions[:, axis] > 1 - _GRADING].sum()
    least = max(_FOCUS * own.sum(), 2 * min(ends), 0.08)
    side = int(ends[1] > least) - int(ends[0] > least)
    # Elsewhere, what gathers at a seam is a poor neighbour's doing.
    return side if side and (patch.is_rough or tiling.edges.has_wall_at(patch, axis, side, _GRADING)) else 0


def _grade(tiling: SolidTiling, patch: Patch, points: Array, squares: Array, levels: list[int]) -> None:
    """Cut each part toward where its residual gathers, as often along each axis as `levels` says."""
    waiting = [(patch, levels)]
    while waiting:
        part, left = waiting.pop()
        part.zooms = patch.zooms + 1
        options = [(left[k], part.widths[k], k) for k in range(3) if left[k] and tiling.can_cut(part, k)]
        for _, _, axis in sorted(options, reverse=True):
            if side := _focus(tiling, part, axis, points, squares):
                position = tiling.position_near(part, axis, 0.5 + side * (0.5 - _GRADING))
                later = [own - (k == axis) for k, own in enumerate(left)]
                waiting += [(child, later) for child in tiling.cut(part, axis, position)]
                break
        else:
            smallness = math.log10(math.prod(patch.widths) / math.prod(part.widths))
            part.enrich(max(part.degree - round(smallness - 0.1), tiling.degree))


def _rough_axes(tiling: SolidTiling, estimate: Estimate, number: int, layout: Any) -> list[int]:
    """The axes along which the finest polynomials vary, the roughest first."""
    patch, (batch, member) = estimate.system.patches[number], estimate.system.patchwork.place(number)
    if not layout.is_weak:
        return tiling.longest_axes(patch)
    indices = np.hstack([lattice.indices[:, lattice.finest] for lattice in layout.network.families])
    along = (indices / indices.sum(axis=0)) @ np.abs(
        (estimate.state.loads[batch][0, member] * layout.shares)[layout.coarse :]
    ) ** 2
    return [axis for axis in np.argsort(-along).tolist() if along[axis] >= 0.25 * along.max()]
