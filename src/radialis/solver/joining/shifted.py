"""The joined system for other values of the number that stands for a derivative in time, such as complex ones.

The patches keep the test functions of their least-squares fits, so every shift belongs to one and the same
system of ordinary equations.
"""

import copy
from collections.abc import Collection, Sequence

import numpy as np

from radialis.arrays import Array
from radialis.solver.fitting.fit import Fit
from radialis.solver.joining.batches import Loads, Sides
from radialis.solver.joining.join import Spring
from radialis.solver.joining.system import System
from radialis.solver.tiling.patches import Tiling
from radialis.threads import in_parallel


def times_mass(system: System, rate: int, loads: Loads, is_transposed: bool = False) -> Loads:
    """The loads that the terms of one rate make of joined loads."""

    def product(fit: Fit, own: Array) -> Array:
        return own @ (fit.masses[rate][0].T if is_transposed else fit.masses[rate][0])

    return [batch.each(product, own) for batch, own in zip(system.batches, loads, strict=True)]


def with_mass(system: System, sides: Sides, changes: dict[int, Loads]) -> Sides:
    """One right side, less the terms of each rate on its `changes`."""
    loads, misfits = list(sides.loads), list(sides.misfits)
    for rate, change in changes.items():
        for number, (batch, own) in enumerate(zip(system.batches, change, strict=True)):
            both = batch.each(lambda fit, load: np.hstack([load @ part for part in fit.masses[rate]]), own)  # noqa: B023
            loads[number] = loads[number] - both[..., : own.shape[2]]
            misfits[number] = misfits[number] - both[0, :, own.shape[2] :]
    return Sides(loads, misfits, sides.offsets)


class Shifted:
    def __init__(self, tiling: Tiling, system: System, springs: Sequence[Spring], shift: complex) -> None:
        """`shift_fits` must have had this shift."""
        batches = []
        for batch in system.batches:
            fits = [fit.shifted[shift] for fit in batch.fits]
            batches.append(other := copy.copy(batch))
            other.fits, other.patches = fits, [copy.copy(patch) for patch in batch.patches]
            for patch, number in zip(other.patches, batch.fit_numbers.tolist(), strict=True):
                patch.fit = fits[number]
        self._system = System(tiling, batches, springs, complex)

    def solve(self, loads: Loads, offsets: Sequence[Array | None] = ()) -> Loads:
        pairs = zip(self._system.batches, loads, strict=True)
        return self._system.solve([batch.each(Fit.respond, own) for batch, own in pairs], offsets).loads


def shift_fits(system: System, shifts: Collection[complex]) -> None:
    """Give each fit its twin for each shift."""
    base, fits = system.linear.interior.moment.shift, [fit for batch in system.batches for fit in batch.fits]

    def shifted(pair: tuple[Fit, complex]) -> Fit:
        fit, shift = pair
        operator = np.eye(fit.count, dtype=complex)
        for rate, (mass, _) in fit.masses.items():
            operator += (shift**rate - base**rate) * mass
        return fit.changed(operator)

    for fit in fits:  # those of the last length stay, since steps often go back to it
        for stale in [own for own in fit.shifted if own not in shifts][: -len(shifts)]:
            del fit.shifted[stale]
    lacking = [(fit, shift) for fit in fits for shift in shifts if shift not in fit.shifted]
    for (fit, shift), twin in zip(
        lacking, in_parallel(shifted, lacking, sum(fit.count**3 for fit, _ in lacking)), strict=True
    ):
        fit.shifted[shift] = twin
