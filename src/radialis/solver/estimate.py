"""One solve on fixed patches, with its error and each patch's share of it.

Dropping a patch's finest neurons gives a poorer network, and the last coordinates of its load are the difference.
That difference, rescaled by how fast the residual falls, stands for the error that is left. Sent through the
join, it shows how far each patch's error spreads and grows. Some random differences of the same size go with it,
so that no reported number escapes by lying where one of them happens to vanish.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.scaling import Scaling
from radialis.solver.joining.batches import Batch, Loads, Sides
from radialis.solver.joining.constraints import Constrained

DEVIATIONS = 4
_SAFETY = 4.0
_BOX_SAFETY = 1.7  # a box's samples are an exact quadrature, so its residual is known better
_SLIP_SAFETY = 3.0
_ROUGH = 3.0  # the net source of data with a jump or a pole may be wrong by this many residuals
_UNSEEN = 0.45  # the share of an unsampled flux that the corner neurons may get wrong
_ALIASING = 0.15
_ABSENT = 0.04
_ROUNDING = 3e-16
_SMOOTH = 1e-13  # the roughness that rounding gives an even coefficient
_LEVEL_ROUNDING = 1e-14  # of the field's magnitude: an error below this always passes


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


def _leaks(linear: LinearProblem, batch: Batch) -> Array | float:
    """The share of its rounding that a patch turns into a net source, which a good conductor amplifies.

    A slab between two walls leaks the least.
    """
    if not batch.layout.is_unit or linear.dimension == 1:
        return 1.0
    pairs = zip(batch.patches, (2 * batch.stretches.argmin(axis=0)).tolist(), strict=True)
    return np.array([1.0 if Seam in map(type, patch.piece.labels[k : k + 2]) else 0.2 for patch, k in pairs])


class Defects(NamedTuple):
    """For the patches of one batch; lengths are in units of the field."""

    loads: Array  # shape (deviation, patch, neuron): what stands for the error that each patch makes
    residuals: Array
    gains: Array  # what the finest neurons took off the residual
    roundings: Array


def _residuals(batch: Batch, misfit: Array, penalty: Array, rounding: Array) -> Array:
    """A misfit holds the penalty too, but only to within the rounding, which is counted on its own."""
    squares = _lengths(misfit) ** 2 - (penalty + rounding) ** 2
    for number in np.flatnonzero((squares < penalty * rounding) & (penalty > 3 * rounding)).tolist():  # it hides them
        own = batch.fits[batch.fit_numbers[number]].residuals(misfit[number])
        squares[number] = _lengths(own) ** 2 - rounding[number] ** 2
    return np.sqrt(np.maximum(squares, 0))


def _defects(linear: LinearProblem, batch: Batch, load: Array, weights: Array, misfit: Array, seed: int) -> Defects:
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
    size *= _BOX_SAFETY if batch.layout.is_unit else _SAFETY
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
    doubts += _leaks(linear, batch) * rounding
    sources = np.array([fit.load_of_source for fit in batch.fits])[batch.fit_numbers]  # (patch, equation, neuron)
    signs = np.sign(noise((DEVIATIONS, *sources.shape[:2]), seed + 3))
    signs[1] += 0.03 * is_rough[:, None]  # along a jump, the errors of neighbours may well have one sign
    defects += np.einsum("dpe,pen->dpn", signs * doubts[:, None], sources) / sources.shape[1] ** 0.5
    return Defects(defects, residual, gain, floor)


class Estimate:
    """Arrays over patches follow the order of `system.patches`. The patches fit the fields less `levels`.

    `errors` and `sizes` have each field. `size` and `absolute_error` stand for all, in units of the first.
    """

    def __init__(
        self,
        constrained: Constrained,
        scaling: Scaling,
        levels: Array,
        tol: float,
        probe: Sides | None = None,
        data: Sides | None = None,
    ) -> None:
        """Other `data` may stand for the problem's own, or a `probe`, which leaves the constraints as they are."""
        self.constrained, self.system, self._field_of = constrained, constrained.system, scaling.field_of
        system = self.system
        self.data = probe or data or system.data()
        self.state = constrained.solve(probe.loads, probe.offsets) if probe else constrained.solve_data(self.data)
        weights, self.misfits = system.weights(self.state.loads), system.misfits(self.data, self.state)
        found = [
            _defects(system.linear, batch, self.state.loads[k][0], weights[k][0], self.misfits[k], k)
            for k, batch in enumerate(system.batches)
        ]
        self.defects = [own.loads for own in found]
        self.residuals, self.gains, self.roundings = np.concatenate([own[1:] for own in found], axis=1)
        self.areas = np.concatenate([batch.areas.sum(axis=1) for batch in system.batches])
        self.deviation = constrained.solve_defects(self.defects)
        weights = [np.concatenate(pair) for pair in zip(weights, system.weights(self.deviation.loads), strict=True)]

        self.values = system.measured(system.sample(weights), constrained.parameters)
        self._measure(scaling, levels, tol)
        sizes = (self.sizes + 1e-4 * self._magnitudes)[self._field_of]
        self.approximation = Approximation(system.patchwork, weights, levels, sizes, system.linear.known)
        if system.linear.dimension > 3:  # the deviations say nothing of a term whose neurons are all absent
            self.approximation.unseen = _ABSENT * self.error

    def _measure(self, scaling: Scaling, levels: Array, tol: float) -> None:
        system, firsts = self.system, [own[0] for own in scaling.fields]

        def by_field(values: Array) -> Array:
            return np.sqrt(np.add.reduceat(np.abs(values) ** 2, firsts, axis=-1))

        self.means, spreads = system.means_and_spreads(self.values)
        spreads, heights = by_field(spreads), by_field(self.means + levels)
        deviations = by_field(system.average([np.abs(values[1:]) ** 2 for values in self.values]) ** 0.5)
        self._worst, self._magnitudes = 1 + deviations.argmax(axis=0), heights + spreads
        errors = deviations.max(axis=0) + 1e-16 * self._magnitudes + system.linear.domain.defect * spreads
        self.absolute_errors, self.spreads = errors, spreads
        self.sizes = np.maximum(spreads, heights * min(_LEVEL_ROUNDING / tol, 1))
        self.true_sizes = self.sizes
        if len(firsts) > 1:  # a field that cannot be told from a constant is settled once it is negligible
            floors = scaling.negligible(self.sizes) / tol
            self.sizes = np.where(spreads < 10 * errors, np.maximum(self.sizes, 0.1 * floors), self.sizes)
        self.errors = np.where(self.sizes > 0, errors / np.where(self.sizes > 0, self.sizes, 1), errors != 0)
        self.error, scales = float(self.errors.max()), system.linear.scales[firsts]
        self.size, self.magnitude = float((self.true_sizes / scales).max()), float((self._magnitudes / scales).max())
        self.absolute_error = float((errors / scales).max())
        least = np.maximum(100 * spreads, errors)[self._field_of]
        self.is_faint = np.abs(self.means) > np.maximum(least, 1e-15 * np.abs(levels))  # for each component

    def residual_map(self, number: int) -> tuple[Array, Array]:
        """The points of a patch's rows, and each one's share of its squared residual."""
        index, member = self.system.patchwork.place(number)
        batch = self.system.batches[index]
        residuals = batch.fits[batch.fit_numbers[member]].residuals(self.misfits[index][member])
        squares = batch.layout.by_point(residuals, self.system.linear.structure.count)
        offsets = np.hstack([batch.layout.inner, batch.layout.nodes]) * batch.stretches[:, member, None]
        return batch.centres[:, member, None] + offsets, squares / max(squares.sum(), 1e-300)

    def shares(self, rows: list[Array], defects: Loads | None = None) -> Array:
        """How much each patch's error changes the number that `rows` (patch, neuron) take from the weights."""
        return self.load_shares(self.system.load_rows(rows), defects)

    def load_shares(self, rows: Loads, defects: Loads | None = None) -> Array:
        """The same for rows that act on joined loads."""
        pairs = zip(self.constrained.pull_back(rows), defects or self.defects, strict=True)
        return np.concatenate(
            [np.sqrt((np.abs((row * defect).sum(axis=2)) ** 2).mean(axis=0)) for row, defect in pairs]
        )

    def overlap_rows(self, values: list[Array], units: Array) -> list[Array]:
        """Rows of the mean product with sampled values, scaled to size 1. Each component is taken in its `units`."""
        size = (self.system.average([np.abs(own[None]) ** 2 for own in values])[0] @ units**-2.0) ** 0.5
        factors = units[:, None] ** -2.0 / max(size * self.areas.sum(), 1e-300)
        return [
            batch.layout.sample_rows(own.conj() * batch.areas[:, None] * factors)
            for own, batch in zip(values, self.system.batches, strict=True)
        ]

    def field_shares(self, field: int) -> Array:
        """Each patch's share of a field's error, wherever that error shows."""
        own = self.residuals * np.sqrt(self.areas / self.areas.sum())
        if len(own) == 1:
            return np.ones(1)
        unit = self.sizes[field] / self.size if self.sizes[field] and self.size else 1.0
        units = np.where(self._field_of == field, unit, np.inf)
        shares = self.shares(self.overlap_rows([values[self._worst[field]] for values in self.values], units))
        return np.maximum(shares, own) if self.errors[field] * self.size >= 0.3 * self.absolute_error else shares
