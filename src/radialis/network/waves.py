"""Bessel waves of every order, from their recurrences (DLMF 10.6.1)."""

import math

import numpy as np
from scipy import special

from radialis.arrays import Array


def regular_waves(z: Array, highest: int) -> Array:
    """Row n is J_n(|z|) (z/|z|)^n. The ratios J_n/J_(n-1) are stable downward."""
    radii = np.maximum(np.abs(z), 1e-100)
    ratios, ratio, inverse = np.ones((highest + 1, len(z))), np.zeros(len(z)), 2 / radii
    largest = float(radii.max(initial=0))
    if not largest < 1e6:
        raise OverflowError("a ring of waves is asked for far outside its patch")
    for order in range(math.ceil(max(highest, largest) + 7 * largest ** (1 / 3) + 4), 0, -1):
        ratio = np.reciprocal(order * inverse - ratio, out=ratios[min(order, highest)])
    table = ratios * (z / radii)
    table[0] = (special.j0(radii) + special.j1(radii) * ratio) / (1 + ratio * ratio)  # safe at a zero of either
    for order in range(1, highest + 1):
        table[order] *= table[order - 1]
    return table


def singular_waves(z: Array, highest: int) -> Array:
    """Row n is Y_n(|z|) (z/|z|)^n, which is stable upward."""
    radii, table = np.abs(z), np.empty((highest + 1, len(z)), dtype=complex)
    turn = z / radii
    table[0], table[1] = special.y0(radii), special.y1(radii) * turn
    once, twice = 2 * turn / radii, turn * turn
    for order in range(1, highest):
        table[order + 1] = order * once * table[order] - twice * table[order - 1]
    return table
