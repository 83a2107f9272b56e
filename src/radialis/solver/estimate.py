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
from radialis.solver.batches import Batch
from radialis.solver.constraints import Constrained
from radialis.solver.system import Loads

DEVIATIONS = 4
_SAFETY = 4.0
_BOX_SAFETY = 1.7  # a box's samples are an exact quadrature, so its residual is known better
_ROUGH = 3.0  # the net source of data with a jump or a pole may be wrong by this many residuals
_UNSEEN = 0.45  # the share of an unsampled flux that the corner neurons may get wrong
_ALIASING = 0.15
_ROUNDING = 3e-16
_LEVEL_ROUNDING = 1e-14  # of the field's magnitude: an error below this always passes


@cache
def _noise_table() -> Array:
    return np.random.default_rng(0).standard_normal(1 << 13)


def noise(shape: tuple[int, ...], seed: int) -> Array:
    """Repeatable normal numbers, far cheaper than a new generator for each batch."""
    start = seed * 1237 % (1 << 13)
    return _noise_table().take(np.arange(start, start + shape[0] * shape[1] * shape[2]), mode="wrap").reshape(shape)


def _lengths(values: Array) -> Array:
    return np.sqrt(np.einsum("...n,...n->...", values, values.conj()).real)


def _source_doubts(batch: Batch, rho: Array, size: Array) -> Array:
    """How wrong each patch's net source may be. Only a box's samples integrate well, and only smooth data."""
    if not batch.layout.is_unit:
        return (0.15 * (not batch.layout.has_ring) + 0.5 * rho**4 * bool(batch.patches[0].corners)) * size
    sources, tails, decays = np.array([patch.tail[:3] for patch in batch.patches]).T
    # A patch's sides are only known to the rounding of their coordinates.
    slips = 5e-18 * (np.abs(batch.centres) / batch.stretches).max(axis=0)
    return 0.5 * decays**4 * np.minimum(size, 30 * tails) + slips * sources


class Defects(NamedTuple):
    """For the patches of one batch; lengths are in units of the field."""

    loads: Array  # shape (deviation, patch, neuron): what stands for the error that each patch makes
    residuals: Array
    gains: Array  # what the finest neurons took off the residual
    roundings: Array


def _defects(batch: Batch, load: Array, weights: Array, misfit: Array, seed: int) -> Defects:
    scaled = weights * np.array([fit.sizes for fit in batch.fits])[batch.fit_numbers]
    rounding, penalty = _ROUNDING * _lengths(scaled), _lengths(scaled * batch.layout.network.damping)
    residual, coarse = np.sqrt(np.maximum(_lengths(misfit) ** 2 - penalty**2, 0)), batch.layout.coarse
    gain = _lengths(load[:, coarse:])
    # Where the residual falls by rho for each step, the steps to come add up to rho / (1 - rho) of the last.
    rho = residual / np.maximum(np.hypot(residual, gain), 1e-300)
    size = residual * np.minimum(np.sqrt((1 + rho) / (1 - rho + 1e-9)), 4)
    size *= (_BOX_SAFETY if batch.layout.is_unit else _SAFETY) * np.array([patch.doubt for patch in batch.patches])

    defects = noise((DEVIATIONS, *load.shape), seed).astype(load.dtype)
    finest = defects[..., coarse:].copy()
    finest[0] = np.where(gain[:, None] > 0, load[:, coarse:], finest[0])
    # What the samples cannot tell from a smooth residual acts on the coarse neurons too.
    defects *= ((rounding + _ALIASING * rho * size) / load.shape[1] ** 0.5)[:, None]
    defects[..., coarse:] += finest * (size / np.maximum(_lengths(finest), 1e-300))[..., None]
    is_rough, unseen = np.array([(patch.is_rough, patch.unseen) for patch in batch.patches]).T
    if (doubts := np.where(is_rough, _ROUGH * residual + _UNSEEN * unseen, _source_doubts(batch, rho, size))).any():
        signs = np.sign(noise((DEVIATIONS, len(load), 1), seed + 3))
        signs[1] += 0.03 * is_rough[:, None]  # along a jump, the errors of neighbours may well have one sign
        sources = np.array([fit.load_of_source for fit in batch.fits])[batch.fit_numbers]
        defects += sources * doubts[:, None] * signs
    return Defects(defects, residual, gain, rounding + 10 * _ROUNDING * _lengths(load))


class Estimate:
    """Arrays over patches follow the order of `system.patches`. The patches fit the field less `level`."""

    def __init__(self, constrained: Constrained, level: complex, tol: float) -> None:
        self.constrained, self.system, self.level = constrained, constrained.system, level
        system = self.system
        self.data = system.data()
        self.state = constrained.solve_data(self.data)
        weights, self._misfits = system.weights(self.state.loads), system.misfits(self.state)
        found = [
            _defects(batch, self.state.loads[k][0], weights[k][0], self._misfits[k], k)
            for k, batch in enumerate(system.batches)
        ]
        self.defects = [own.loads for own in found]
        self.residuals, self.gains, self.roundings = np.concatenate([own[1:] for own in found], axis=1)
        self.areas = np.concatenate([batch.areas.sum(axis=1) for batch in system.batches])
        self.deviation = constrained.solve_defects(self.defects)
        weights = [np.concatenate(pair) for pair in zip(weights, system.weights(self.deviation.loads), strict=True)]

        self.values = system.sample(weights)
        self.mean, self.spread = system.mean_and_spread(self.values)
        self.magnitude = abs(self.mean + level) + self.spread
        self.size = max(self.spread, abs(self.mean + level) * min(_LEVEL_ROUNDING / tol, 1))
        errors = system.average([np.abs(values[1:]) ** 2 for values in self.values]) ** 0.5
        self._worst = 1 + int(errors.argmax())
        self.absolute_error = float(errors.max()) + 1e-16 * self.magnitude
        self.error = float(self.absolute_error / self.size if self.size else self.absolute_error > 0)
        self.is_faint = abs(self.mean) > max(100 * self.spread, 1e-15 * abs(level), self.absolute_error)
        self.approximation = Approximation(system.patchwork, weights, [level], [self.size + 1e-4 * self.magnitude])

    def residual_map(self, number: int) -> tuple[Array, Array]:
        """The points of a patch's rows, and each one's share of its squared residual."""
        index, member = self.system.patchwork.place(number)
        batch = self.system.batches[index]
        squares = np.abs(batch.fits[batch.fit_numbers[member]].residuals(self._misfits[index][member])) ** 2
        offsets = np.hstack([batch.layout.inner, batch.layout.nodes]) * batch.stretches[:, member, None]
        return batch.centres[:, member, None] + offsets, squares / max(squares.sum(), 1e-300)

    def shares(self, rows: list[Array], defects: Loads | None = None) -> Array:
        """How much each patch's error changes the number that `rows` (patch, neuron) take from the weights."""
        on_loads = self.constrained.pull_back(self.system.load_rows(rows))
        pairs = zip(on_loads, defects or self.defects, strict=True)
        return np.concatenate(
            [np.sqrt((np.abs((row * defect).sum(axis=2)) ** 2).mean(axis=0)) for row, defect in pairs]
        )

    def overlap_rows(self, values: list[Array]) -> list[Array]:
        """Rows of the mean product with a function that is given at the quadrature points, and scaled to size 1."""
        size = self.system.average([np.abs(own[None]) ** 2 for own in values])[0] ** 0.5 * self.areas.sum()
        return [
            (own.conj() * batch.areas) @ batch.layout.values.T / max(size, 1e-300)
            for own, batch in zip(values, self.system.batches, strict=True)
        ]

    def field_shares(self) -> Array:
        """Each patch's share of the field's absolute error, wherever that error shows."""
        own = self.residuals * np.sqrt(self.areas / self.areas.sum())
        if len(own) == 1:
            return np.array([self.absolute_error])
        return np.maximum(self.shares(self.overlap_rows([values[self._worst] for values in self.values])), own)
