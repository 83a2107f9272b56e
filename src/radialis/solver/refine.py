"""Choosing, for each patch whose error is too large, between more neurons and a cut."""

import math
from itertools import compress
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.box import Box
from radialis.solver.estimate import Estimate
from radialis.solver.fitting.layout import Layout
from radialis.solver.fitting.neurons import round_holes, small_holes
from radialis.solver.tiling.patches import Patch, Tiling
from radialis.solver.tiling.planning import simplified

_AIM = 0.35  # of the tolerance, so that one more round is seldom needed

_FAST = 0.4  # the residual falls at least this much for two degrees where more neurons are the remedy


def excesses(shares: Array, error: float, tol: float) -> Array:
    """By what factor each patch's share must fall, if all are to be equal at most, for the error to meet `tol`."""
    ranked = np.sort(shares)
    if not ranked[-1] > 0:
        return np.zeros(len(shares))
    ranked = ranked / ranked[-1]
    wanted = (ranked**2).sum() * (_AIM * tol / error) ** 2
    kept = np.cumsum(ranked**2) - ranked**2
    levels = np.sqrt(np.maximum(wanted - kept, 0) / np.arange(len(ranked), 0, -1))
    level = levels[np.argmax(levels <= ranked)] * shares.max()
    # While the answer is still far off, the small shares are mostly the large ones' doing.
    return np.where(shares > shares.max() * min(0.03, 0.1 * error), shares / max(level, 1e-300), 0.0)


def refine(tiling: Tiling, estimate: Estimate, excess: Array) -> bool:
    """Returns whether anything changed."""
    is_rounding, changes = estimate.residuals <= 3 * estimate.roundings, 0
    improve: Any = _improve
    if tiling.linear.dimension == 3:
        from radialis.solver.solids.refine import improve, rebalanced  # plane problems start sooner without it

        excess = rebalanced(excess, _AIM) if estimate.system.batches[0].layout.is_weak else excess
    elif tiling.linear.dimension > 3:
        return bool(excess[0] > 1 and not is_rounding[0]) and tiling.grow(estimate, excess[0])  # type: ignore[attr-defined]
    for number in np.flatnonzero(excess > 1).tolist():
        patch = estimate.system.patches[number]
        if patch.fit is None:  # another patch has changed it
            continue
        if not is_rounding[number]:
            changes += improve(tiling, estimate, number, float(excess[number]))
        elif patch.layout and patch.layout.has_ring and isinstance(patch.piece, Box) and not patch.corners:
            patch.may_ring, changes = False, changes + 1  # a lattice on a box is far better conditioned
            patch.enrich(min(patch.degree, tiling.degree))
    return changes > 0


def deepen(tiling: Tiling, estimate: Estimate, shares: Array) -> None:
    """Refine the patches with the largest shares, without a residual to go by."""
    if tiling.linear.dimension > 3:
        return tiling.deepen()  # type: ignore[attr-defined]
    for patch in compress(estimate.system.patches, shares > 0.1 * shares.max()):
        step, most = (2, 6) if tiling.linear.dimension == 3 else (6, 18)
        if patch.degree + step <= tiling.degree + most and not patch.corners:
            patch.enrich(patch.degree + step)
        else:
            tiling.split(patch, tiling.longest_axes(patch))


def _improve(tiling: Tiling, estimate: Estimate, number: int, excess: float) -> bool:
    patch, residual = estimate.system.patches[number], estimate.residuals[number]
    rho = min(max(residual / math.hypot(residual, estimate.gains[number]), 1e-3), 0.999)
    if patch.is_rough and (rho > 0.15 or not patch.corners):
        rho = max(rho, 0.5)
    assert patch.fit is not None
    # A box loses its tables with its first corner neurons, so a few more plain ones come first.
    is_near = patch.fit.layout.is_unit and rho < _FAST and excess * rho**3 < 1
    if (rho < 0.15 or is_near) and _add_neurons(tiling, patch, residual, rho, excess):
        return True

    layout, (points, squares) = patch.fit.layout, estimate.residual_map(number)
    near = {corner: squares[patch.is_near(points, corner.point)].sum() for corner in patch.nearby}
    waking = {own: share for own, share in near.items() if share > 0.04 and own not in patch.corners and own}
    if max(waking.values(), default=0) > 0.15 * layout.has_ring:  # all of a ring's residual is on the faces
        for corner in waking:
            corner.is_active = True
        if layout.has_ring and rho < _FAST and sum(waking.values()) < 0.4:  # they are not the main cause
            _add_neurons(tiling, patch, residual, rho, excess)
        # A box's lattice shrinks with its first corner neurons, and a nonlinear equation multiplies their terms.
        more = 4 if tiling.linear.is_linear else tiling.degree - 4
        is_first = layout.is_unit and tiling.is_one_box and tiling.linear.is_single
        patch.enrich(max(patch.degree, tiling.degree + more * is_first))
        patch.tail = None  # it may now hold too many corners
        return True
    if tiling.linear.may_collar and not tiling.linear.has_collars and small_holes(patch.piece, patch.holes):
        if rho < 0.25 and _add_neurons(tiling, patch, residual, rho, excess):
            return True
        return _add_collars(tiling)
    worst = points[:, squares.argmax()]
    is_focused = squares[patch.is_near(points, worst)].sum() > 0.6 and rho > 0.5
    at_corner = next((corner.point for corner, share in near.items() if share > 0.4), None)
    # A ring's own neurons may gain little while its ports, which grow with them, hold it back.
    is_held_back = (
        (layout.has_ring or layout.has_collars)
        and at_corner is None
        and not (is_focused and squares.argmax() < len(squares) - layout.seam_nodes)
    )
    if patch.corners and layout.seam_nodes:  # so may a corner's, and a cut would only repeat that on a smaller scale
        is_held_back |= rho > 0.5 and squares[-layout.seam_nodes :].sum() > 0.9
    hoped = min(rho, 0.3) if is_held_back else rho
    if layout.has_ring and tiling.linear.is_single and excess * rho**3 > 1 and _parts_holes(tiling, patch):
        return True
    if hoped < _FAST and _add_neurons(tiling, patch, residual, hoped, excess):
        return True

    batch, member = estimate.system.patchwork.place(number)
    axes = _rough_axes(tiling, patch, estimate.approximation.weights[batch][0, member])
    if at_corner is not None and len(axes) > 1:
        axes = tiling.longest_axes(patch)
    parts = tiling.split(patch, axes)
    if len(parts) > 1 and rho > 0.3 and not is_held_back:
        _zoom(tiling, patch, parts, worst if at_corner is None else at_corner, axes, excess)
    return len(parts) > 1


def _parts_holes(tiling: Tiling, patch: Patch) -> bool:
    """A ring follows the images of several holes in the walls only slowly, so each hole gets a patch."""
    if len(round_holes(patch.piece.faces)) < 2 or len(parts := tiling.split(patch, tiling.longest_axes(patch)[:1])) < 2:
        return False
    for part in simplified(tiling, parts):
        part.enrich(max(part.degree, min(patch.degree, tiling.degree + 4) + 2))
    return True


def _add_collars(tiling: Tiling) -> bool:
    """What one hole does to the fields, the others will do too."""
    tiling.linear.has_collars = True
    for patch in tiling.patches.values():
        if small_holes(patch.piece, patch.holes):
            patch.enrich(patch.degree)
            patch.tail, patch.promised = None, math.inf
    return True


def _add_neurons(tiling: Tiling, patch: Patch, residual: float, rho: float, excess: float) -> bool:
    """Raise the degree, if that should do within the highest that pays, and did not disappoint before."""
    assert patch.fit is not None
    bias = 0.3 if len(tiling.patches) == 1 else -0.1  # among many patches, a miss on one is made up by others
    layout, steps = patch.fit.layout, max(math.ceil(math.log(excess) / -math.log(rho) + bias), 1)
    if layout.has_ring or not tiling.linear.is_single:  # too many would cost a system more than another round
        steps = min(steps, 4 if layout.has_ring else 3)
    room = (highest_degree(tiling, layout) - patch.degree) // 2
    if not 0 < room >= 0.7 * steps or residual > patch.promised:  # a smooth solution's rate improves with the degree
        return False
    steps = min(steps, room)
    patch.enrich(patch.degree + 2 * steps)
    patch.promised = residual * 0.55**steps
    return True


def highest_degree(tiling: Tiling, layout: Layout) -> int:
    """Beyond this, a cut is cheaper than more neurons."""
    linear, is_lone = tiling.linear, len(tiling.patches) == 1
    if is_lone and layout.has_ring and not linear.is_single:
        spare = 24  # a first cut would cost a system many rounds before it is as good again
    elif is_lone and linear.problem.eigen and linear.is_single and not layout.is_unit:
        spare = 32  # likewise, and each round estimates every mode's error
    elif layout.has_collars and (linear.problem.span or not linear.is_single):
        spare = 10 if linear.is_single else 8
    elif layout.has_ring or layout.has_collars or linear.dimension == 1:
        spare = 16
    elif linear.problem.span and not linear.is_single:
        spare = 4  # each shift of each step costs the cube of a patch's neurons
    elif len(tiling.patches) > 4:
        spare = 6 if layout.is_unit else 10
    else:
        spare = 12
    return tiling.degree + spare


def _zoom(tiling: Tiling, patch: Patch, parts: list[Patch], point: Array, axes: list[int], excess: float) -> None:
    """Slow convergence means a singular point or a layer. Each time that it recurs, cut deeper toward it."""
    zooms = patch.zooms + 1
    for level in range(min(zooms, 4, math.ceil(math.log2(excess) / 2))):
        if level:
            inner = min(
                parts, key=lambda p: (np.maximum(p.piece.low - point, point - p.piece.high) / patch.widths).max()
            )
            is_layer = len(axes) == 1 and isinstance(patch.piece, Box) and not patch.corners
            parts = tiling.split(inner, axes if is_layer else tiling.longest_axes(inner))
        for part in parts:
            part.zooms = zooms


def _rough_axes(tiling: Tiling, patch: Patch, weights: Array) -> list[int]:
    """The axes along which the lattice's last weights are large."""
    assert patch.fit is not None
    if not patch.fit.layout.is_unit:
        return tiling.longest_axes(patch)
    along = np.zeros(len(patch.widths))
    for component, scale in enumerate(tiling.linear.scales):
        span, lattice = patch.fit.layout.network.parts[component][0]
        indices = lattice.indices[:, lattice.finest]  # type: ignore[attr-defined]
        along += (indices / indices.sum(axis=0)) @ np.abs(weights[span][lattice.finest] / scale) ** 2
    return [axis for axis in np.argsort(-along).tolist() if along[axis] >= 0.15 * along.sum()]
