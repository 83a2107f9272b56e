"""The powers of the distance that a block's potential may have at a corner, given the conditions on its two edges."""

from collections.abc import Callable, Sequence

import numpy as np

from radialis.arrays import Array, Operator
from radialis.network.powers import wirtinger

_CELL = 0.8  # the side of the squares in which roots are sought
_RADIUS = 0.75
_SAMPLES = 64
_WIDEST = 3  # squares along the imaginary axis; a larger imaginary part comes with a large real one


def corner_exponents(
    charts: Sequence[Array], is_repeated: bool, edges: Sequence[tuple[complex, Operator]], low: float, high: float
) -> list[complex]:
    """Those with a real part between `low` and `high`, and no negative imaginary part.

    `edges` has each condition as its edge's direction and its operator on the potential.
    """
    constants: list[Array] = []
    slopes: list[Array] = []
    logarithms: list[Array] = []
    orders = []
    for direction, operator in edges:
        order = sum(next(iter(operator)))
        row = []
        for chart in charts:
            z, terms = complex(chart @ [direction.real, direction.imag]), wirtinger(chart, operator)
            # The solutions are z^nu and z^(nu - 1) conj(z). A factor that the whole row has is left out.
            row.append((terms[order, 0], 0, np.log(z)))
            if is_repeated:
                row.append((terms.get((order - 1, 1), 0), terms[order, 0] * z.conjugate() / z, np.log(z)))
        whole = np.concatenate([row, np.conj(row)])
        whole[:, :2] /= np.abs(whole[:, :2]).max() or 1
        for found, values in zip((constants, slopes, logarithms), whole.T, strict=True):
            found.append(values)
        orders.append([order])

    def determinant(exponents: Array) -> Array:
        powers = exponents[..., None, None] - np.array(orders)
        return np.linalg.det((np.array(constants) + powers * np.array(slopes)) * np.exp(powers * np.array(logarithms)))

    return [root for root in _roots(determinant, low, high) if root.real <= high]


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
    means = [sum(group) / len(group) for group in merged]
    return [root.real + 0j if abs(root.imag) < 1e-6 else root for root in means if root.imag > -1e-6]
