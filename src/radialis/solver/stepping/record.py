"""The sizes and errors of a run's steps, and the error that they make of the whole. Arrays have each field."""

from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.solver.equations.scaling import Scaling

_ROUNDING = 5e-14  # of the largest magnitude in the run: an error below this always passes
_UNIFORM = 1e-10  # of its magnitude: a field with less spread is the same everywhere


class Entry(NamedTuple):
    """Root mean squares of one step."""

    start: float
    end: float
    sizes: Array
    magnitudes: Array
    errors: Array  # the largest within it
    end_sizes: Array
    end_errors: Array
    deviations: Array  # the part that was carried from step to step
    is_excused: bool  # whether it follows a clash so closely that its errors may be left out


class Record(list[Entry]):
    def __init__(self, scaling: Scaling) -> None:
        self._scaling = scaling
        self._lost: Any = 0.0  # the largest error within a step, and the sum of those at the ends

    def lost(self, within: Array, at_end: Array, is_damped: bool) -> Array:
        """Count a step towards what the steps have damped out of a wave. A deviation would be damped as well."""
        largest, total = self._lost + np.zeros((2, len(within)))
        if is_damped and len(self) > 8:  # it fades as the wave does
            old, new = (np.max([entry.sizes for entry in own], axis=0) for own in (self[-9:-1], self[-8:]))
            largest, total = np.array([largest, total]) * np.minimum(new / np.maximum(old, 1e-300), 1)
        self._lost = np.array([np.maximum(largest, within), total + at_end])
        return np.asarray(self._lost.max(axis=0))

    def reference(self, magnitudes: Array, sizes: Array) -> Array:
        """What the next step's errors are judged against, given the fields' spreads."""
        # Care is wasted below an error that is carried already, as near a blow-up.
        carried = np.fmin(self[-1].deviations, self[-1].magnitudes) if self else 0.0
        if self and (self[0].sizes > _UNIFORM * self[0].magnitudes).all():
            return np.maximum(sizes, carried)
        # A field that is the same everywhere has no spread, so it is judged by how far it has come.
        changes = np.abs(magnitudes - (self[0].magnitudes if self else 0.0)) * (
            sizes <= _UNIFORM * magnitudes + carried
        )
        return np.maximum(np.maximum(sizes, carried), changes)

    def ahead(self) -> tuple[Array, Array]:
        """The steps' ends, and the largest sizes from then on."""
        sizes = np.array([entry.sizes for entry in self])
        return np.array([entry.end for entry in self]), np.maximum.accumulate(sizes[::-1])[::-1]

    def is_carried(self, tol: float) -> bool:
        """Whether the errors carried along matter, as against those within steps."""
        shares = [entry.deviations / np.maximum(entry.sizes, 1e-300) for entry in self if not entry.is_excused]
        return bool(np.max([*shares, self[-1].deviations / np.maximum(self[-1].end_sizes, 1e-300)]) > 0.3 * tol)

    def judged(self, tol: float) -> tuple[Array, list[tuple[float, float]]]:
        """The relative errors, and the spans that are left out. The end has its own size, and the rest the largest."""
        sizes, magnitudes = (np.array([getattr(entry, name) for entry in self]) for name in ("sizes", "magnitudes"))
        largest, tallest = sizes.max(axis=0), magnitudes.max(axis=0)
        floors = np.maximum(_ROUNDING * tallest, self._scaling.negligible(largest)) / tol + 1e-300
        floors = np.maximum(floors, np.ptp(magnitudes, axis=0) * (largest <= _UNIFORM * tallest))
        errors = np.array([entry.errors for entry in self]) / np.maximum(largest, floors)
        spans: list[tuple[float, float]] = []
        for entry, own in zip(self, errors, strict=True):
            if entry.is_excused and not own.max() <= tol:
                spans.append((spans.pop()[0] if spans and spans[-1][1] == entry.start else entry.start, entry.end))
                own[:] = 0
        return np.maximum(errors.max(axis=0), self[-1].end_errors / np.maximum(self[-1].end_sizes, floors)), spans
