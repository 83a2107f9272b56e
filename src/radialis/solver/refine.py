"""Choosing, for each patch whose error is too large, between more neurons and a cut."""

import math

import numpy as np

from radialis.arrays import Array
from radialis.geometry.pieces import Box
from radialis.solver.estimate import Estimate
from radialis.solver.patches import Patch, Tiling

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
    system, changed = estimate.system, False
    starts = system.patchwork.starts
    for number in np.flatnonzero(
        (excess > 1) & (estimate.residuals + estimate.gains > 3 * estimate.roundings)
    ).tolist():
        batch = int(starts.searchsorted(number, side="right")) - 1
        changed |= _improve(tiling, estimate, batch, number - starts[batch], float(excess[number]))
    return changed


def _improve(tiling: Tiling, estimate: Estimate, batch: int, member: int, excess: float) -> bool:
    group, number = estimate.system.batches[batch], estimate.system.patchwork.starts[batch] + member
    patch, layout = group.patches[member], group.layout
    assert patch.fit is not None
    residual, gain = estimate.residuals[number], estimate.gains[number]
    rho = min(max(residual / math.hypot(residual, gain), 1e-3), 0.999)
    steps = max(math.ceil(math.log(excess) / -math.log(rho) - 0.1), 1)
    most = tiling.degree + (
        16
        if layout.has_ring or len(patch.widths) == 1
        else 6
        if len(tiling.patches) > 4 and isinstance(patch.piece, Box)
        else 10
    )
    if rho < 0.15 and patch.degree + 2 * steps <= most:
        patch.enrich(patch.degree + 2 * steps)
        return True

    squares = np.abs(patch.fit.residuals(estimate.misfits[batch][member])) ** 2
    points = (
        np.concatenate([layout.inner, layout.nodes], axis=1) * group.stretches[:, member, None]
        + group.centres[:, member, None]
    )
    widths = np.array(patch.widths)[:, None]

    def share_near(point: Array) -> float:
        return float(
            squares[(np.abs(points - point[:, None]) < 0.1 * widths).all(axis=0)].sum() / max(squares.sum(), 1e-300)
        )

    near = {corner: share_near(corner.point) for corner in patch.nearby}
    waking = [corner for corner, share in near.items() if share > 0.04 and corner not in patch.corners]
    for singular in waking:
        singular.is_active = True
    if waking or (rho < (0.6 if layout.has_ring else _FAST) and patch.degree + 2 * steps <= most):
        patch.enrich(patch.degree + 2 * steps * (not waking))
        patch.tail = None if waking else patch.tail
        return True

    axes = _rough_axes(tiling, patch, estimate.approximation.weights[batch][0, member])
    corner = max(near, key=near.__getitem__, default=None)
    worst = corner.point if corner is not None and near[corner] > 0.3 else points[:, squares.argmax()]
    if corner is not None and near[corner] > 0.3 and len(axes) > 1:
        axes = tiling.longest_axes(patch)
    parts = tiling.split(patch, axes)
    if len(parts) == 1:
        return False
    if rho > 0.3:  # slow convergence means a singular point or a layer; each time that it recurs, cut deeper
        zooms = patch.zooms + 1
        for level in range(min(zooms, 4, math.ceil(math.log2(excess) / 2))):
            inner = min(
                parts,
                key=lambda part: (np.maximum(part.piece.low - worst, worst - part.piece.high) / widths[:, 0]).max(),
            )
            if level:
                parts = tiling.split(
                    inner, axes if len(axes) == 1 and isinstance(inner.piece, Box) else tiling.longest_axes(inner)
                )
            for part in parts:
                part.zooms = zooms
    return True


def _rough_axes(tiling: Tiling, patch: Patch, weights: Array) -> list[int]:
    """The axes along which the lattice's last weights are large."""
    assert patch.fit is not None
    if not patch.fit.layout.is_unit:
        return tiling.longest_axes(patch)
    lattice = patch.fit.layout.network.families[0]
    indices = lattice.indices[:, lattice.finest]  # type: ignore[attr-defined]
    along = (indices / indices.sum(axis=0)) @ np.abs(weights[lattice.finest]) ** 2
    return [axis for axis in np.argsort(-along).tolist() if along[axis] >= 0.15 * along.sum()]
