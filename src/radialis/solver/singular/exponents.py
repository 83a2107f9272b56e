"""The powers of the distance that a block's potential may have at a corner, from the conditions on its rays."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array, Operator
from radialis.network.powers import wirtinger

_CELL = 0.8  # the side of the squares in which roots are sought
_RADIUS = 0.75
_SAMPLES = 64
_WITNESSES = np.array([0.71 + 0.53j, 1.37 + 0.29j, 0.43 + 1.13j, 2.59 + 0.61j])
_WIDEST = 3  # squares along the imaginary axis; a larger imaginary part comes with a large real one


class Sector(NamedTuple):
    """The solutions in one material: z^nu for each chart, and z^(nu - 1) conj(z) if the root is repeated."""

    charts: Sequence[Array]
    is_repeated: bool


Condition = Sequence[tuple[int, complex, Operator]]  # a sum of terms: a sector's number, a ray in it, an operator


def corner_exponents(
    sectors: Sequence[Sector], conditions: Sequence[Condition], low: float, high: float, known: dict[Any, Any]
) -> list[complex]:
    """Those with a real part between `low` and `high`, and no negative imaginary part. `known` keeps them."""
    width = len(conditions) // len(sectors)
    # An entry is (constant + slope*power) * exp(power*logarithm), where power is nu less the condition's order.
    entries = np.zeros((3, len(conditions), len(conditions)), dtype=complex)
    orders = np.array([[sum(next(iter(condition[0][2])))] for condition in conditions])
    for row, condition in enumerate(conditions):
        for number, direction, operator in condition:
            own, (order,) = [], orders[row]
            for chart in sectors[number].charts:  # a factor that the whole row has is left out
                z, terms = complex(chart @ [direction.real, direction.imag]), wirtinger(chart, operator)
                own.append((terms[order, 0], 0, np.log(z)))
                if sectors[number].is_repeated:
                    own.append((terms.get((order - 1, 1), 0), terms[order, 0] * z.conjugate() / z, np.log(z)))
            entries[:, row, number * width : (number + 1) * width] = np.concatenate([own, np.conj(own)]).T
    constants, slopes, logarithms = entries
    for axis in (1, 0, 1):
        entries[:2] /= np.maximum(np.abs(entries[:2]).max(axis=(0, 1 + axis), keepdims=True), 1e-300)

    def determinant(exponents: Array) -> Array:
        powers = exponents[..., None, None] - orders
        return np.linalg.det((constants + powers * slopes) * np.exp(powers * logarithms))

    # A turned or mirrored corner has other entries, but the same determinant up to a factor.
    first, *others = determinant(low + _WITNESSES)
    key = low, high, (np.round(np.array(others) / first, 9) + 0).tobytes() if abs(first) > 1e-8 else entries.tobytes()
    if key not in known:
        known[key] = [root for root in _roots(determinant, low, high) if root.real <= high]
    return known[key]


def _roots(function: Callable[[Array], Array], low: float, high: float) -> list[complex]:
    """Of an entire function, from its Taylor series about the centres of squares."""
    along = np.arange(low, high, _CELL) + _CELL / 2
    centres = (along[:, None] + 1j * _CELL * (np.arange(_WIDEST) + 0.39)).ravel()
    values = function(centres[:, None] + _RADIUS * np.exp(2j * np.pi * np.arange(_SAMPLES) / _SAMPLES))
    if not np.abs(values).max() > 1e-11:  # the conditions are not independent
        return []
    turns = np.angle(np.roll(values, -1, axis=1) * values.conj()).sum(axis=1) / (2 * np.pi)
    found: list[complex] = []
    for centre, series in zip(centres[turns > 0.5], np.fft.fft(values[turns > 0.5]), strict=True):
        last = np.flatnonzero(np.abs(series) > 1e-14 * np.abs(series).max())[-1]
        offsets = _RADIUS * np.roots(series[last::-1])
        found += (centre + offsets[np.maximum(abs(offsets.real), abs(offsets.imag)) < _CELL / 2]).tolist()
    merged: list[list[complex]] = []  # rounding splits a repeated root, but keeps its mean
    for root in sorted(found, key=lambda root: root.real):
        near = next((group for group in merged if abs(group[0] - root) < 2e-3), None)
        near.append(root) if near else merged.append([root])
    means = np.array([sum(group) / len(group) for group in merged])
    for _ in range(2):  # Newton's method, for the simple ones
        here, ahead, behind = function(means + np.array([[0], [1e-5], [-1e-5]]))
        steps = 2e-5 * here / np.where(ahead == behind, 1, ahead - behind)
        means = means - steps * [len(group) == 1 for group in merged] * (np.abs(steps) < 1e-6)
    return [root.real + 0j if abs(root.imag) < 1e-6 else root for root in means.tolist() if root.imag > -1e-6]
