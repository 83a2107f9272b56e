"""One solve on fixed patches, with its error and each patch's share of it.

Dropping a patch's finest neurons gives a poorer network, and the last coordinates of its load are the difference.
That difference, rescaled by how fast the residual falls, stands for the error that is left. Sent through the
join, it shows how far each patch's error spreads and grows. Some random differences of the same size go with it,
so that no reported number escapes by lying where one of them happens to vanish.
"""

from functools import cache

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


class Estimate:
    """Arrays over patches follow the order of `system.patches`."""

    def __init__(self, constrained: Constrained, level: complex, tol: float) -> None:
        self.constrained, self.system = constrained, constrained.system
        system, self.level = self.system, level
        self.data = system.data()
        self.state = state = constrained.solve_data(self.data)
        weights = system.weights(state.loads)
        self.misfits, self.defects, measures = [], [], []
        for number, batch in enumerate(system.batches):
            misfit = np.array([patch.misfit for patch in batch.patches])
            if batch.has_ports:
                misfit += batch.each(lambda fit, g: g @ fit.misfit_of_entry, state.entries[number])[0]
            load, coarse = state.loads[number][0], batch.layout.coarse
            scaled = weights[number][0] * np.array([fit.sizes for fit in batch.fits])[batch.fit_numbers]
            rounding, penalty = _ROUNDING * _lengths(scaled), _lengths(scaled * batch.layout.network.damping)
            residual = np.sqrt(np.maximum(_lengths(misfit) ** 2 - penalty**2, 0))
            gain = _lengths(load[:, coarse:])
            # Where the residual falls by rho for each step, the steps to come add up to rho / (1 - rho) of the last.
            rho = residual / np.maximum(np.hypot(residual, gain), 1e-300)
            size = (
                (_BOX_SAFETY if batch.layout.is_unit else _SAFETY)
                * residual
                * np.minimum(np.sqrt((1 + rho) / (1 - rho + 1e-9)), 4)
            )
            defect = noise((DEVIATIONS, *load.shape), number).astype(load.dtype)
            finest = defect[..., coarse:].copy()
            finest[0] = np.where(gain[:, None] > 0, load[:, coarse:], finest[0])
            # What the samples cannot tell from a smooth residual acts on the coarse neurons too.
            defect *= ((rounding + _ALIASING * rho * size) / load.shape[1] ** 0.5)[:, None]
            defect[..., coarse:] += finest * (size / np.maximum(_lengths(finest), 1e-300))[..., None]
            is_rough = np.array([patch.is_rough for patch in batch.patches])
            if (doubts := np.where(is_rough, _ROUGH * residual, _source_doubts(batch, rho, size))).any():
                signs = np.sign(noise((DEVIATIONS, len(load), 1), number + 3))
                signs[1, is_rough] += 0.03  # along a jump, the errors of neighbours may well have one sign
                sources = np.array([fit.load_of_source for fit in batch.fits])[batch.fit_numbers]
                defect += sources * doubts[:, None] * signs
            self.misfits.append(misfit)
            self.defects.append(defect)
            measures.append((residual, gain, rounding + 10 * _ROUNDING * _lengths(load), batch.areas.sum(axis=1)))
        self.residuals, self.gains, self.roundings, self.areas = np.concatenate(measures, axis=1)
        self.deviation = constrained.solve(self.defects)
        weights = [np.concatenate(pair) for pair in zip(weights, system.weights(self.deviation.loads), strict=True)]

        self._values = self.sample(weights)
        self.mean = self._average([values[:1] for values in self._values])[0]
        squares = self._average(
            [np.abs(values - self.mean * (np.arange(len(values)) == 0)[:, None, None]) ** 2 for values in self._values]
        )
        self.spread, magnitude = float(squares[0] ** 0.5), abs(self.mean + level)
        self.size = max(self.spread, magnitude * min(_LEVEL_ROUNDING / tol, 1))
        self._worst = 1 + int(squares[1:].argmax())
        self.absolute_error = float(squares[self._worst] ** 0.5) + 1e-16 * magnitude
        self.error = float(self.absolute_error / self.size if self.size else self.absolute_error > 0)
        self.is_faint = abs(self.mean) > max(100 * self.spread, 1e-15 * abs(level), self.absolute_error)
        self.approximation = Approximation(system.patchwork, weights, [level], [self.size + 1e-4 * magnitude])

    def residual_map(self, number: int) -> tuple[Array, Array]:
        """The points of a patch's rows, and each one's share of its squared residual."""
        index, member = self.system.patchwork.place(number)
        batch = self.system.batches[index]
        squares = np.abs(batch.fits[batch.fit_numbers[member]].residuals(self.misfits[index][member])) ** 2
        offsets = np.hstack([batch.layout.inner, batch.layout.nodes]) * batch.stretches[:, member, None]
        return batch.centres[:, member, None] + offsets, squares / max(squares.sum(), 1e-300)

    def sample(self, weights: list[Array]) -> list[Array]:
        """The networks at each patch's own quadrature points."""
        return [own @ batch.layout.values for own, batch in zip(weights, self.system.batches, strict=True)]

    def _average(self, values: list[Array]) -> Array:
        return (
            sum(
                v.reshape(len(v), -1) @ batch.areas.ravel()
                for v, batch in zip(values, self.system.batches, strict=True)
            )
            / self.areas.sum()
        )

    def norms(self, loads: Loads) -> Array:
        """The root mean square of each side."""
        return self._average([np.abs(values) ** 2 for values in self.sample(self.system.weights(loads))]) ** 0.5

    def shares(self, rows: list[Array], defects: Loads | None = None) -> Array:
        """How much each patch's error changes the number that `rows` (patch, neuron) take from the weights."""
        on_loads = self.constrained.pull_back(self.system.load_rows(rows))
        pairs = zip(on_loads, defects or self.defects, strict=True)
        return np.concatenate(
            [np.sqrt((np.abs((row * defect).sum(axis=2)) ** 2).mean(axis=0)) for row, defect in pairs]
        )

    def overlap_rows(self, values: list[Array]) -> list[Array]:
        """Rows of the mean product with a function that is given at the quadrature points, and scaled to size 1."""
        size = self._average([np.abs(own[None]) ** 2 for own in values])[0] ** 0.5 * self.areas.sum()
        return [
            (own.conj() * batch.areas) @ batch.layout.values.T / max(size, 1e-300)
            for own, batch in zip(values, self.system.batches, strict=True)
        ]

    def field_shares(self) -> Array:
        """Each patch's share of the field's absolute error, wherever that error shows."""
        own = self.residuals * np.sqrt(self.areas / self.areas.sum())
        if len(own) == 1:
            return np.array([self.absolute_error])
        return np.maximum(self.shares(self.overlap_rows([values[self._worst] for values in self._values])), own)
