"""What stands for the error of a Galerkin fit."""

from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.solver.joining.batches import Batch
from radialis.solver.solids.fit import WeakFit
from radialis.solver.solids.hollows import find_hollow
from radialis.solver.tiling.patches import Patch

_SAFETY = 1.7
_BLIND = 0.3  # the share of the residual that is put on all the finest polynomials alike
_HOLLOW = 1.5
_PARTLY = 0.5  # times that, for a short stretch of a hollow wall. The other terms cover it in a system
_SLAB = 2.0
_PIN = 10.0  # round a small held ball, the error has one sign and lies mostly beyond any degree
_ROUNDING = 2e-14
_ALIASING = 0.3  # the share of a residual that no polynomial has, which the rules may take for a net source
_ROUGH = 1.0
_SLIP = 0.2  # five times the 0.04 that takes `Tail.slip` from the wavenumbers of pointwise rows to these
_RULES = 3e-4  # the same for any residual, where the rules on the faces are not exact


def weak_defects(batch: Batch, load: Array, misfit: Array, noise: Array) -> tuple[Array, Array, Array, Array]:
    """The fields of `Defects`. `noise` has shape (deviation, patch, neuron)."""
    layout: Any = batch.layout
    fits: list[Any] = batch.fits
    coarse, is_measured, shares = layout.coarse, fits[0].is_measured, layout.shares
    # The finest polynomials are scaled until they leave as large a residual as the solution does.
    rows_of: Any = WeakFit.rows_of
    finest, even = load.copy(), noise[:1] / shares
    finest[:, :coarse] = even[..., :coarse] = 0
    finest += 1e-17 * np.abs(load).max(axis=1, keepdims=True) * even[0]
    gain, blind = np.linalg.norm(batch.each(rows_of, np.concatenate([finest[None], even])), axis=2) + 1e-300
    residual = np.linalg.norm(misfit, axis=1)
    # Beside a singular edge the residual is far larger than the error. Far larger still, it shows an unseen feature.
    ratio = residual / gain
    size = residual * (_SAFETY / (1 + 7 / layout.degree * ratio) + np.minimum(ratio / 16, 1))
    size *= np.array([patch.doubt for patch in batch.patches])
    is_pinned = not layout.is_box and layout.slack.any()
    size *= _PIN if is_pinned and layout.has_pin else _SLAB if layout.is_held_slab else 1.0
    finest *= (size / gain)[:, None]
    rounding = _ROUNDING * np.linalg.norm(load * is_measured, axis=1)
    profile = np.hypot(np.abs(finest), _BLIND * (size / blind)[:, None] / shares * (np.arange(len(shares)) >= coarse))
    defects = noise * (profile + rounding[:, None] / len(shares) ** 0.5)
    trend = finest
    if (depths := np.array([_hidden_depth(layout, patch) for patch in batch.patches])).any():
        softening: Any = WeakFit.softening
        trend = finest + depths[:, None] * batch.each(softening, misfit[None])[0]
    if is_pinned:
        pinning: Any = WeakFit.pinning
        trend = trend + batch.each(pinning, misfit[None])[0]

    sources = np.array([fit.load_of_source for fit in fits])[batch.fit_numbers]  # (patch, equation, neuron)
    roots = np.sqrt(layout.areas / layout.volume)
    inner = misfit[:, : sources.shape[1] * len(roots)].reshape(*sources.shape[:2], -1)
    wild = np.linalg.norm(layout.inside.unfitted(inner / roots) * roots, axis=2)
    is_rough = np.array([patch.is_rough for patch in batch.patches])
    wild *= np.where(is_rough, _ROUGH, _ALIASING * (0.1 if layout.is_box else 1))[:, None]
    wild += _RULES * (not layout.is_box) * residual[:, None]
    slips = _SLIP * layout.amplification * np.array([patch.tail.slip for patch in batch.patches])
    wild = np.maximum(wild, slips[:, None])
    defects += np.einsum("dpe,pen->dpn", np.sign(noise[..., : sources.shape[1]].real) * wild, sources)
    defects[:2] = trend - defects[1], trend + defects[1]  # with both signs, so that chance cannot cancel the trend
    extent = np.linalg.norm(profile * shares * is_measured, axis=1)  # in units of the field
    return defects, extent, extent * gain / (residual + 1e-300), rounding / 3


def _hidden_depth(layout: Any, patch: Patch) -> float:
    """How far into the body the flux that is left on a hollow's wall acts."""
    if not (hollow := find_hollow(patch.piece)):
        return 0.0
    radius = min(hollow.radius, 2 * np.median(layout.halves) / layout.degree)  # the neurons follow what is larger
    return _HOLLOW * radius * (1 if hollow.needs_cut else _PARTLY * (len(layout.network.families) == 1))
