"""All patches as one linear map from loads to the joined solution, for many right sides."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.patchwork import Group, Patchwork
from radialis.approximation.tree import Node
from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.geometry.pieces import Box
from radialis.solver.layout import Layout
from radialis.solver.patches import Patch, Tiling
from radialis.solver.pointwise import PointwiseFit

Loads = list[Array]  # for each batch, shape (side, patch, neuron)


class Batch(NamedTuple):
    """Patches that share one factorisation."""

    fit: PointwiseFit
    patches: list[Patch]
    centres: Array


class State(NamedTuple):
    """A joined solution, for each side."""

    loads: Loads  # with the neighbours' share
    entries: list[Array]  # g at the ports, shape (side, patch, node)
    stretches: Array  # shape (side, spring): the imbalance that each spring bears, in units of the field

    def plus(self, other: "State", amounts: Array) -> "State":
        """Add combinations of the other's sides; `amounts` has shape (own side, other's side)."""
        loads, entries, (stretches,) = (
            [own + np.tensordot(amounts, more, 1) for own, more in zip(mine, theirs, strict=True)]
            for mine, theirs in ((self.loads, other.loads), (self.entries, other.entries), ([self.stretches], [other.stretches]))
        )
        return State(loads, entries, stretches)


class System:
    def __init__(self, tiling: Tiling, shared: dict[Any, PointwiseFit], anchors: Sequence[Sequence[Node]]) -> None:
        """`shared` keeps factorisations from one round to the next."""
        self.linear = tiling.linear
        members = defaultdict(list)
        for patch in tiling.patches.values():
            patch.fit = patch.fit or self._fit(patch, shared)
            members[patch.fit].append(patch)
        self.batches = [
            Batch(fit, patches, np.array([p.piece.low + p.piece.high for p in patches]).reshape(len(patches), 2, -1).sum(axis=1).T / 2)
            for fit, patches in members.items()
        ]
        self.patches = [patch for batch in self.batches for patch in batch.patches]
        groups = [Group(fit.network, [patch.node for patch in patches], centres) for fit, patches, centres in self.batches]
        self.patchwork = Patchwork(self.linear.domain, tiling.roots, groups)
        self.join = None
        if any(batch.fit.ports for batch in self.batches):
            from radialis.solver.join import Join  # scipy.sparse is slow to import, and one patch does without

            leaves = [(batch.fit, group.leaves) for batch, group in zip(self.batches, groups, strict=True)]
            self.join = Join(tiling.roots, leaves, anchors, self.linear.dtype)

    def _fit(self, patch: Patch, shared: dict[Any, PointwiseFit]) -> PointwiseFit:
        linear, piece, key = self.linear, patch.piece, None
        if isinstance(piece, Box) and not patch.corners and linear.interior.is_constant:
            walls = tuple(Seam if isinstance(label, Seam) else linear.walls[label] for label in piece.labels)
            if all(wall is Seam or wall is None or wall.is_uniform_on_flat_faces for wall in walls):  # type: ignore[union-attr]
                key = (patch.degree, walls, *(f"{width:.13e}" for width in patch.widths))
        if key not in shared or key is None:
            shared[key] = PointwiseFit(Layout(linear, piece, patch.degree, patch.corners))
        return shared[key]

    def data(self, level: complex) -> tuple[Loads, list[Array]]:
        """The loads of the problem's own data, and their misfits with shape (patch, row)."""
        for fit, patches, centres in self.batches:
            fresh = [index for index, patch in enumerate(patches) if patch.load is None]
            if fresh:
                for index, load, misfit in zip(fresh, *fit.rotate(fit.right_sides(centres[:, fresh], level)), strict=True):
                    patches[index].load, patches[index].misfit = load, misfit
        loads = [np.array([[patch.load for patch in batch.patches]]) for batch in self.batches]
        return loads, [np.array([patch.misfit for patch in batch.patches]) for batch in self.batches]

    def solve(self, loads: Loads, pulls: Array | None = None) -> State:
        """`pulls` (side, spring) moves the far end of each spring."""
        sides = len(loads[0])
        if self.join is None:
            return State(loads, [load[..., :0] for load in loads], np.zeros((sides, 0)))
        fluxes = [load @ fit.flux_of_load if fit.ports else load[..., :0] for load, (fit, _, _) in zip(loads, self.batches, strict=True)]
        traces = self.join.traces(self._flat(fluxes), pulls)
        entries = [
            trace @ batch.fit.entry_of_trace - flux if batch.fit.ports else flux
            for trace, flux, batch in zip(self._by_batch(self.join.spread @ traces, fluxes), fluxes, self.batches, strict=True)
        ]
        joined = [load + g @ fit.inlet if fit.ports else load for load, g, (fit, _, _) in zip(loads, entries, self.batches, strict=True)]
        return State(joined, entries, self.join.stretches(traces, pulls))

    def pull_back(self, rows: Loads) -> Loads:
        """Rows that act on joined loads, as rows that act on the patches' own loads: `solve` transposed."""
        if self.join is None:
            return rows
        fits = [batch.fit for batch in self.batches]
        on_entries = [row @ fit.inlet.T if fit.ports else row[..., :0] for row, fit in zip(rows, fits, strict=True)]
        on_traces = [row @ fit.entry_of_trace.T if fit.ports else row for row, fit in zip(on_entries, fits, strict=True)]
        on_fluxes = self._by_batch(self.join.spread @ self.join.traces_transposed(self._flat(on_traces)), on_entries)
        return [
            row + (flux - entry) @ fit.flux_of_load.T if fit.ports else row
            for row, flux, entry, fit in zip(rows, on_fluxes, on_entries, fits, strict=True)
        ]

    def weights(self, loads: Loads) -> list[Array]:
        return [batch.fit.weights(load) for batch, load in zip(self.batches, loads, strict=True)]

    def load_rows(self, rows: Sequence[Array]) -> Loads:
        """Rows (patch, neuron) that act on weights, as one side of rows that act on joined loads."""
        return [batch.fit.to_load_row(row)[None] for batch, row in zip(self.batches, rows, strict=True)]

    @staticmethod
    def _flat(values: list[Array]) -> Array:
        return np.concatenate([value.reshape(len(value), -1) for value in values], axis=1).T

    @staticmethod
    def _by_batch(flat: Array, like: list[Array]) -> list[Array]:
        ends = np.cumsum([value[0].size for value in like]).tolist()
        return [flat[end - value[0].size : end].T.reshape(value.shape) for value, end in zip(like, ends, strict=True)]
