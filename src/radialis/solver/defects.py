"""What stands for the error that each patch makes by itself.

Dropping a patch's finest neurons gives a poorer network, and the last coordinates of its load are the difference.
That difference is rescaled by how fast the residual falls. Some random differences of the same size go with it,
so that no reported number escapes by lying where one of them happens to vanish.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.joining.batches import Batch

DEVIATIONS = 4
_SAFETY = 4.0
_BOX_SAFETY = 1.7  # a box's samples are an exact quadrature, so its residual is known better
_SLIP_SAFETY = 3.0
_ROUGH = 3.0  # the net source of data with a jump or a pole may be wrong by this many residuals
_UNSEEN = 0.45  # the share of an unsampled flux that the corner neurons may get wrong
_SLAB = 0.2  # of its length: the thickness below which a box is one
_SLAB_LEAK = 0.2
_ALIASING = 0.15
_ROUNDING = 3e-16
_SMOOTH = 1e-13  # the roughness that rounding gives an even coefficient


@cache
def _noise_table() -> Array:
    return np.random.default_rng(0).standard_normal(1 << 13)


def noise(shape: tuple[int, ...], seed: int) -> Array:
    """Repeatable normal numbers, far cheaper than a new generator for each batch."""
    start = seed * 1237 % (1 << 13)
    return _noise_table().take(np.arange(start, start + shape[0] * shape[1] * shape[2]), mode="wrap").reshape(shape)


def _lengths(values: Array) -> Array:
    return np.sqrt(np.vecdot(values, values).real)


def _corner_doubts(linear: LinearProblem, batch: Batch, rho: Array, misfit: Array, is_clear: Array) -> Array:
    """For a residual of 1. One that falls slowly may hide a flux at a corner, as far as it lies by one.

    Its place tells that only where it `is_clear` of the rounding.
    """
    doubts, layout = 0.5 * rho**4 * bool(batch.patches[0].corners), batch.layout
    for number in np.flatnonzero(is_clear & (doubts > 0.01)).tolist() if layout.has_ring else ():
        patch, residuals = batch.patches[number], batch.fits[batch.fit_numbers[number]].residuals(misfit[number])
        squares = layout.by_point(residuals, linear.structure.count)
        offsets = np.hstack([layout.inner, layout.nodes]) + layout.centre[:, None]
        is_near = np.any([patch.is_near(offsets, corner.point) for corner in patch.corners], axis=0)
        doubts[number] *= min(1.5 * (squares[is_near].sum() / max(squares.sum(), 1e-300)) ** 0.5, 1.0)
    return doubts


def _box_doubts(linear: LinearProblem, batch: Batch, rho: Array, size: Array, load: Array) -> Array:
    """How wrong each box's net source may be. Its samples integrate well, but only smooth data."""
    sources, tails, decays, falls, slips = np.array([patch.tail[:5] for patch in batch.patches]).T
    # A patch's sides are only known to the rounding of their coordinates.
    shifts = 5e-18 * ((np.abs(batch.centres) + linear.interior.felt_offset) / batch.stretches).max(axis=0)
    doubts = np.maximum(0.5 * decays**4 * np.minimum(size, 30 * tails), falls**3 * np.minimum(size, 300 * tails))
    if linear.interior.varies_in_space:  # a coefficient's samples may integrate as badly as a source's
        roughness = np.array([max(fit.roughness - _SMOOTH, 0.0) for fit in batch.fits])[batch.fit_numbers]
        doubts += np.minimum(np.clip(10 * roughness, rho**4, 1) * size, 30 * roughness * _lengths(load))
    return np.maximum(doubts, _SLIP_SAFETY * slips) + shifts * sources


def _are_slabs(batch: Batch) -> Array:
    """Which boxes are thin between two walls. Their few nodes there show little of a residual, and nothing leaks."""
    found = batch.stretches.min(axis=0) < _SLAB * batch.stretches.max(axis=0)
    for number in np.flatnonzero(found).tolist():
        first = 2 * int(batch.stretches[:, number].argmin())
        found[number] = Seam not in map(type, batch.patches[number].piece.labels[first : first + 2])
    return found


class Defects(NamedTuple):
    """For the patches of one batch; lengths are in units of the field."""

    loads: Array  # shape (deviation, patch, neuron): what stands for the error that each patch makes
    residuals: Array
    gains: Array  # what the finest neurons took off the residual
    roundings: Array


def _residuals(batch: Batch, misfit: Array, penalty: Array, rounding: Array) -> Array:
    """A misfit holds the penalty too, but only to within the rounding, which is counted on its own."""
    squares = _lengths(misfit) ** 2 - (penalty + rounding) ** 2
    # Singular neurons are damped so much more than a lattice that their penalty can hide a true residual.
    for number in np.flatnonzero((squares < penalty * rounding) & (penalty > 50 * rounding)).tolist():
        own = batch.fits[batch.fit_numbers[number]].residuals(misfit[number])
        squares[number] = _lengths(own) ** 2 - rounding[number] ** 2
    return np.sqrt(np.maximum(squares, 0))


def defects_of(linear: LinearProblem, batch: Batch, load: Array, weights: Array, misfit: Array, seed: int) -> Defects:
    if batch.layout.is_weak:
        from radialis.solver.solids.defects import weak_defects  # plane problems start sooner without it

        return Defects(*weak_defects(batch, load, misfit, noise((DEVIATIONS, *load.shape), seed).astype(load.dtype)))
    scaled = weights * np.array([fit.sizes for fit in batch.fits])[batch.fit_numbers]
    rounding, penalty = _ROUNDING * _lengths(scaled), _lengths(scaled * batch.layout.network.damping)
    residual, coarse = _residuals(batch, misfit, penalty, rounding), batch.layout.coarse
    gain = _lengths(load[:, coarse:])
    # Where the residual falls by rho for each step, the steps to come add up to rho / (1 - rho) of the last.
    rho = residual / np.maximum(np.hypot(residual, gain), 1e-300)
    size = residual * np.minimum(np.sqrt((1 + rho) / (1 - rho + 1e-9)), 4)
    floor = rounding + 10 * _ROUNDING * _lengths(load)  # a residual below this says nothing of a junction
    size *= np.where(residual > floor, [patch.doubt for patch in batch.patches], 1.0)
    is_slab = _are_slabs(batch)
    size *= np.where(is_slab, _SAFETY, _BOX_SAFETY) if batch.layout.is_unit else _SAFETY
    size *= np.array([fit.doubt for fit in batch.fits])[batch.fit_numbers]

    defects = noise((DEVIATIONS, *load.shape), seed).astype(load.dtype)
    finest = defects[..., coarse:].copy()
    finest[0] = np.where(gain[:, None] > 0, load[:, coarse:], finest[0])
    # What the samples cannot tell from a smooth residual acts on the coarse neurons too.
    # The rounding of a wavenumber is no noise: all of it drives the mode that is nearest a resonance.
    count = load.shape[1] ** 0.5
    blur = np.maximum(rounding, 0.4 * _ROUNDING * _lengths(load))
    defects *= (blur / (min(count, 2) if linear.wavenumber else count) + _ALIASING * rho * size / count)[:, None]
    defects[..., coarse:] += finest * (size / np.maximum(_lengths(finest), 1e-300))[..., None]
    if batch.layout.is_unit:
        doubts = _box_doubts(linear, batch, rho, size, load)
    else:
        doubts = _corner_doubts(linear, batch, rho, misfit, residual > 100 * floor)
        doubts = (doubts + 0.15 * (not batch.layout.has_ring)) * size
    is_rough, unseen = np.array([(patch.is_rough, patch.unseen) for patch in batch.patches]).T
    doubts = np.where(is_rough, _ROUGH * residual + _UNSEEN * unseen, doubts)
    doubts += np.where(is_slab, _SLAB_LEAK, 1.0) * rounding  # a good conductor amplifies what rounding leaks
    sources = np.array([fit.load_of_source for fit in batch.fits])[batch.fit_numbers]  # (patch, equation, neuron)
    signs = np.sign(noise((DEVIATIONS, *sources.shape[:2]), seed + 3))
    signs[1] += 0.03 * is_rough[:, None]  # along a jump, the errors of neighbours may well have one sign
    defects += np.einsum("dpe,pen->dpn", signs * doubts[:, None], sources) / sources.shape[1] ** 0.5
    return Defects(defects, residual, gain, floor)
