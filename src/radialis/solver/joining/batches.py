"""Patches in groups, so that arrays span many of them."""

from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from radialis.approximation.patchwork import Group
from radialis.arrays import Array
from radialis.solver.fitting.fit import Fit
from radialis.solver.fitting.layout import Layout
from radialis.solver.fitting.placing import placements
from radialis.solver.tiling.patches import Patch

Loads = list[Array]  # for each batch, shape (side, patch, neuron)


def as_vectors(loads: Loads) -> Array:
    """Shape (side, entry)."""
    return np.concatenate([own.reshape(len(own), -1) for own in loads], axis=1)


def as_loads(vectors: Array, like: Loads) -> Loads:
    """Undoes `as_vectors`. Entries beyond those of `like` are dropped."""
    parts = np.split(vectors, np.cumsum([own[0].size for own in like]), axis=1)[:-1]
    return [part.reshape(-1, *own.shape[1:]) for part, own in zip(parts, like, strict=True)]


class Batch:
    """Patches with one layout. Those that share a factorisation follow each other."""

    def __init__(self, layout: Layout, patches: list[Patch]) -> None:
        sharing: dict[Any, list[Patch]] = defaultdict(list)
        for patch in patches:
            sharing[patch.fit].append(patch)
        self.layout, self.fits = layout, list(sharing)
        self.patches = [patch for members in sharing.values() for patch in members]
        counts = [len(members) for members in sharing.values()]
        self._stops = [0, *accumulate(counts)]
        self.fit_numbers = np.arange(len(counts)).repeat(counts)
        self.centres, self.stretches = placements(layout, [patch.node for patch in self.patches])
        self.areas = self.stretches.prod(axis=0)[:, None] * layout.areas  # (patch, point)
        self.has_ports = hasattr(self.fits[0], "stiffness")
        if self.has_ports:
            factors = np.array([patch.factor for patch in self.patches])
            self.conductances = np.array([fit.conductance for fit in self.fits])[self.fit_numbers] * factors[:, None]

    @property
    def group(self) -> Group:
        return Group(self.layout.network, [patch.node for patch in self.patches], self.centres, self.stretches)

    @property
    def points(self) -> Array:
        """Those of the norms, shape (axis, patch, point)."""
        return self.centres[:, :, None] + self.stretches[:, :, None] * self.layout.points[:, None]

    def each(self, action: Callable[[Fit, Array], Array], values: Array) -> Array:
        """Apply each patch's own map to `values` with shape (side, patch, entry)."""
        sides = len(values)
        by_patch = np.ascontiguousarray(values.swapaxes(0, 1)).reshape(values.shape[1] * sides, values.shape[2])
        spans = zip(self.fits, self._stops, self._stops[1:], strict=False)
        results = [action(fit, by_patch[start * sides : end * sides]) for fit, start, end in spans]
        return (
            (np.concatenate(results) if len(results) > 1 else results[0])
            .reshape(values.shape[1], sides, -1)
            .swapaxes(0, 1)
        )


class Sides(NamedTuple):
    """Right sides of the joined system. With several, misfits and offsets have an axis for them before the patch."""

    loads: Loads
    misfits: list[Array]  # for each batch, shape (patch, row): what no neuron fits
    offsets: list[Array | None]  # for each batch, if any: those of `Seams`, shape (2, patch, port entry)

    def less(self, other: "Sides") -> "Sides":
        def minus(own: Any, theirs: Any) -> Any:
            return own if theirs is None else -theirs if own is None else own - theirs

        pairs: Any = zip(self, other, strict=True)
        return Sides(*(list(map(minus, *pair)) for pair in pairs))


def stacked_sides(batches: list[Batch], side_of: Callable[[Patch], tuple[Array, Array, Any]]) -> Sides:
    """From each patch's own load, misfit and offsets."""
    found = Sides([], [], [])
    for batch in batches:
        loads, misfits, offsets = zip(*map(side_of, batch.patches), strict=True)
        is_one = loads[0].ndim == 1
        found.loads.append(np.array([loads]) if is_one else np.stack(loads, axis=1))
        found.misfits.append(np.array(misfits) if is_one else np.stack(misfits, axis=1))
        known = next((own for own in offsets if own is not None), None)
        found.offsets.append(known if known is None else np.stack([0 * known if v is None else v for v in offsets], -2))
    return found
