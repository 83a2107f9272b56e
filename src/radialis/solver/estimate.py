"""One solve on fixed patches, with its error and each patch's share of it.

Sent through the join, the patches' defects show how far each one's error spreads and grows.
"""

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.solver.defects import defects_of
from radialis.solver.equations.scaling import Scaling
from radialis.solver.joining.batches import Loads, Sides
from radialis.solver.joining.constraints import Constrained

_ABSENT = 0.04
_LEVEL_ROUNDING = 1e-14  # of the field's magnitude: an error below this always passes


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
            defects_of(system.linear, batch, self.state.loads[k][0], weights[k][0], self.misfits[k], k)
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
