"""Bessel waves of every order, from their recurrences (DLMF 10.6.1).

The tables lie in memory with the highest order first, as a ring's neurons do.
"""

import math
from itertools import pairwise

import numpy as np
from scipy import special

from radialis.arrays import Array


def regular_waves(z: Array, highest: int) -> Array:
    """Row n is i J_n(|z|) (z/|z|)^n. The ratios J_n/J_(n-1), here times |z|/2, are stable downward."""
    radii = np.maximum(np.abs(z), 1e-100)
    largest = float(radii.max(initial=0))
    if not largest < 1e6:
        raise OverflowError("a ring of waves is asked for far outside its patch")
    ratios, ratio, squares = np.empty((highest, len(z))), np.zeros(len(z)), radii * radii / 4
    start = math.ceil(max(highest, largest) + 7 * largest ** (1 / 3) + 4)
    for order, row in zip(np.arange(start, 0.0, -1.0)[:, None], [ratio] * (start - highest) + [*ratios], strict=True):
        ratio = np.divide(squares, np.subtract(order, ratio, row), row)
    table = np.empty((highest + 1, len(z)), dtype=complex)
    np.multiply(ratios, z / (2 * squares), table[:-1])
    ratio = 2 * ratio / radii
    table[-1] = 1j * ((special.j0(radii) + special.j1(radii) * ratio) / (1 + ratio * ratio))  # safe at a zero of either
    for before, row in pairwise(table[::-1]):
        row *= before
    return table[::-1]


def singular_waves(z: Array, highest: int) -> Array:
    """Row n is i Y_n(|z|) (z/|z|)^n, which is stable upward."""
    radii, table = np.abs(z), np.empty((highest + 1, len(z)), dtype=complex)[::-1]
    turn = z * (inverse := 1 / radii)
    table[0], table[1] = 1j * special.y0(radii), 1j * special.y1(radii) * turn
    once, twice = turn * (2 * inverse), turn * turn
    np.multiply(np.arange(1, highest, dtype=complex)[:, None], once, table[2:])
    for earlier, last, row in zip(table, table[1:], table[2:], strict=False):
        row *= last
        row -= twice * earlier
    return table
