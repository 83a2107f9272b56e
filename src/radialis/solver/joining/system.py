"""All patches as one linear map from loads to the joined solution, for many right sides."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.patchwork import Patchwork, formula_values
from radialis.approximation.reactions import Reactions
from radialis.arrays import Array
from radialis.language.graph import Expr
from radialis.solver.fitting.fit import Fit
from radialis.solver.joining.batches import Batch, Loads, Sides, stacked_sides
from radialis.solver.joining.join import Join, Spring
from radialis.solver.tiling.patches import Tiling


class State(NamedTuple):
    """A joined solution, for each side."""

    loads: Loads  # with the neighbours' share
    entries: list[Array]  # for each batch with ports, g there, shape (side, patch, node)
    strains: Array  # shape (side, spring): the imbalance that each spring bears, in units of the field

    def plus(self, other: "State", amounts: Array) -> "State":
        """Add combinations of the other's sides; `amounts` has shape (own side, other's side)."""

        def mixed(mine: list[Array], theirs: list[Array]) -> list[Array]:
            return [
                own + (amounts @ more.reshape(len(more), -1)).reshape(-1, *more.shape[1:])
                for own, more in zip(mine, theirs, strict=True)
            ]

        return State(
            mixed(self.loads, other.loads), mixed(self.entries, other.entries), self.strains + amounts @ other.strains
        )


class System:
    def __init__(
        self, tiling: Tiling, batches: list[Batch], springs: Sequence[Spring], dtype: type | None = None
    ) -> None:
        self.batches = sorted(batches, key=lambda batch: not batch.has_ports)
        self.coupled = [batch for batch in self.batches if batch.has_ports]
        self.patches = [patch for batch in self.batches for patch in batch.patches]
        self.patchwork = Patchwork(
            tiling.linear.domain, tiling.roots, [batch.group for batch in self.batches], tiling.linear.switches.settled
        )
        if all(batch.layout.is_weak for batch in batches):
            steepness = np.array([patch.fit.steepness for patch in self.patches])  # type: ignore[union-attr]
            elliptic = [j for j, order in enumerate(tiling.linear.structure.orders) if order == 2]
            self.patchwork.reactions = Reactions(tiling.linear.problem.conditions, elliptic, steepness)
        self.volume = sum(batch.areas.sum() for batch in self.batches)
        coupled = [patch for batch in self.coupled for patch in batch.patches]
        self.join = Join(tiling, coupled, springs, dtype or tiling.linear.dtype) if coupled else None
        self.linear, self.left_out = tiling.linear, tiling.left_out

    def data(self) -> Sides:
        """The problem's own sources and boundary values."""
        return stacked_sides(self.batches, attrgetter("load", "misfit", "offsets"))

    def solve(self, loads: Loads, offsets: Sequence[Array | None] = (), pulls: Array | None = None) -> State:
        """`pulls` (side, spring) moves the far end of each spring."""
        if self.join is None and (springs := self.batches[0].fits[0].springs):
            pulled = loads[0] if pulls is None else loads[0] + (pulls @ springs[0])[:, None]
            return State([pulled], [], pulled[:, 0] @ springs[1].T - (0 if pulls is None else pulls))
        if self.join is None:
            return State(loads, [], np.zeros((len(loads[0]), 0)))
        own = [
            batch.each(lambda fit, load: load @ fit.entry_of_load, load)
            for batch, load in zip(self.coupled, loads, strict=False)
        ]
        fluxes = list(own)
        for number, (batch, known) in enumerate(zip(self.coupled, offsets, strict=False)):
            if known is not None:  # a patch sees the trace less its offset
                fluxes[number], shifts = own[number] + known[1], known[0].reshape(-1, *known.shape[-2:])
                fluxes[number] -= batch.each(lambda fit, trace: trace @ fit.entry_of_trace - trace * fit.inward, shifts)
                own[number] = own[number] - batch.each(lambda fit, trace: trace @ fit.entry_of_trace, shifts)
        traces, strains = self.join.solve(
            self._flat([g * batch.conductances for g, batch in zip(fluxes, self.coupled, strict=True)]), pulls
        )
        entries, joined = [], list(loads)
        for number, (batch, trace) in enumerate(zip(self.coupled, self._by_batch(traces), strict=True)):
            entries.append(own[number] + batch.each(lambda fit, trace: trace @ fit.entry_of_trace, trace))
            joined[number] = loads[number] + batch.each(lambda fit, g: g @ fit.load_of_entry, entries[-1])
        return State(joined, entries, strains)

    def pull_back(self, rows: Loads) -> Loads:
        """Rows that act on joined loads, as rows that act on the patches' own loads: `solve` transposed."""
        if self.join is None:
            return rows
        on_entries = [
            batch.each(lambda fit, row: row @ fit.load_of_entry.T, row)
            for batch, row in zip(self.coupled, rows, strict=False)
        ]
        on_traces = [
            batch.each(lambda fit, row: row @ fit.entry_of_trace.T, row)
            for batch, row in zip(self.coupled, on_entries, strict=True)
        ]
        pulled = list(rows)
        for number, on_fluxes in enumerate(self._by_batch(self.join.solve_transposed(self._flat(on_traces)))):
            batch = self.coupled[number]
            on_own = on_entries[number] + on_fluxes * batch.conductances
            pulled[number] = rows[number] + batch.each(lambda fit, row: row @ fit.entry_of_load.T, on_own)
        return pulled

    def misfits(self, sides: Sides, state: State) -> list[Array]:
        """For each batch, shape (patch, row): what no neuron fits of the solution of `sides`."""
        misfits = [misfit.copy() for misfit in sides.misfits]
        for misfit, batch, entries in zip(misfits, self.coupled, state.entries, strict=False):
            misfit += batch.each(lambda fit, g: fit.entry_misfits(g), entries)[0]
        return misfits

    def weights(self, loads: Loads) -> list[Array]:
        return [batch.each(Fit.weights, load) for batch, load in zip(self.batches, loads, strict=True)]

    def sample(self, weights: list[Array]) -> list[Array]:
        """The networks at each patch's own quadrature points, shape (side, patch, component, point)."""
        return [batch.layout.sample(own) for own, batch in zip(weights, self.batches, strict=True)]

    def measured(self, values: list[Array], parameters: Mapping[Expr, Any] | None) -> list[Array]:
        """Samples as the norms see them: zero near infinite points. With `parameters`, side 0 gains the known part."""
        linear = self.linear
        for own, batch in zip(values, self.batches, strict=True) if linear.known or self.left_out else ():
            points = batch.points
            flat = points.reshape(len(points), -1)
            known = [] if parameters is None else formula_values(linear.known, linear.frame, flat, parameters)
            for component, part in enumerate(known):
                own[0, :, component] += part.reshape(points.shape[1:])
            for component, point, radius in self.left_out:
                is_near = np.linalg.norm(points - linear.domain.local(point)[:, None], axis=0) < radius
                own[:, :, component][:, is_near] = 0
        return values

    def average(self, values: list[Array]) -> Array:
        """Of sampled values, shape (side, component)."""
        pairs = zip(values, self.batches, strict=True)
        sums = [(own @ batch.areas[:, :, None]).sum(axis=(1, 3)) for own, batch in pairs]
        return sum(sums[1:], sums[0]) / self.volume

    def normed(self, weights: list[Array]) -> Array:
        """For each side, samples whose length is its root mean square, in units of the first field."""
        pairs = zip(self.sample(weights), self.batches, strict=True)
        units = 1 / (self.linear.scales[:, None] * self.volume**0.5)
        return self._flat([own * (batch.areas[:, None] ** 0.5 * units) for own, batch in pairs])

    def norms(self, loads: Loads) -> Array:
        return np.linalg.norm(self.normed(self.weights(loads)), axis=1)

    def means_and_spreads(self, values: list[Array]) -> tuple[Array, Array]:
        """For each component, of the first side of sampled values."""
        means = self.average([own[:1] for own in values])[0]
        return means, self.average([np.abs(own[:1] - means[:, None]) ** 2 for own in values])[0] ** 0.5

    def load_rows(self, rows: Sequence[Array]) -> Loads:
        """Rows (patch, neuron) that act on weights, as one side of rows that act on joined loads."""
        return [batch.each(Fit.to_load_row, row[None]) for batch, row in zip(self.batches, rows, strict=True)]

    @staticmethod
    def _flat(values: list[Array]) -> Array:
        return np.concatenate([value.reshape(len(value), -1) for value in values], axis=1)

    def _by_batch(self, flat: Array) -> list[Array]:
        shapes = [batch.conductances.shape for batch in self.coupled]
        ends = np.cumsum([patches * nodes for patches, nodes in shapes]).tolist()
        return [
            flat[:, end - shape[0] * shape[1] : end].reshape(-1, *shape)
            for shape, end in zip(shapes, ends, strict=True)
        ]
