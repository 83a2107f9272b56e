"""Point sources that crowd at the centre of a cavity, summed to the derivatives of 1/r."""

from functools import cache

import numpy as np

from radialis.arrays import Array, Operator, Orders
from radialis.network.family import Family


class Multipoles(Family):
    """The real and imaginary parts of I(n, m) = (d/dx + i d/dy)^m (-d/dz)^(n - m) (1/r), up to n = `degree`.

    If `is_biharmonic`, also r^2 times those from n = 1 on, as elasticity and slow flow need.
    """

    def __init__(self, centre: Array, radius: float, degree: int, is_biharmonic: bool) -> None:
        self.centre, self.radius, self.degree = centre, radius, degree
        parts = [(n, m, part) for n in range(degree + 1) for m in range(n + 1) for part in range(1 + (m > 0))]
        self._n, self._m, self._part = np.array(parts).T
        self.is_biharmonic = is_biharmonic
        self.finest = np.concatenate([self._n, self._n[1:]] if is_biharmonic else [self._n]) > degree - 2

    def rows(self, points: Array, operator: Operator) -> Array:
        if not (operator := operator if self.is_biharmonic else _reduced(operator)):
            return np.zeros((len(self.finest), points.shape[1]))
        offsets = (points - self.centre[:, None]) / self.radius
        table = _harmonics(offsets, self.degree + max(map(sum, operator)))
        sizes = np.sqrt(_factorials(self._n - self._m) * _factorials(self._n + self._m))

        @cache
        def plain(orders: Orders) -> Array:
            """d/dz takes I(n, m) to -I(n + 1, m), and d/dx +- i d/dy takes it to +-I(n + 1, m +- 1)."""
            shifts = np.ones(1)  # the weights of m - k, m - k + 2, ..., m + k, but for a factor i for each d/dy
            for step in [[-0.5, 0.5]] * orders[0] + [[-0.5, -0.5]] * orders[1]:
                shifts = np.convolve(shifts, step)
            n, turns = self._n + sum(orders), self._part - orders[1]  # each turn is a factor -i before the real part
            part, terms = turns % 2, []
            for k, weight in enumerate(shifts * (-1) ** orders[2]):
                m = self._m - orders[0] - orders[1] + 2 * k  # I(n, -m) is (-1)^m times the conjugate of I(n, m)
                flips = turns // 2 + (m < 0) * (m + part)
                terms.append(table[n * (n + 1) // 2 + np.abs(m), part])
                terms[-1] *= (weight * (1 - flips % 2 * 2) / sizes)[:, None]
            return sum(terms[1:], terms[0])

        def squared(orders: Orders) -> Array:
            """Leibniz's rule for r^2 times a harmonic."""
            total = (offsets**2).sum(axis=0) * plain(orders)
            for axis, order in enumerate(orders):
                for taken, factor in list(enumerate((2 * order * offsets[axis], order * (order - 1)), start=1))[:order]:
                    total += factor * plain(tuple(own - taken * (k == axis) for k, own in enumerate(orders)))
            return total[1:]

        terms = [
            (np.vstack([plain(orders), squared(orders)]) if self.is_biharmonic else plain(orders))
            * (c / self.radius ** sum(orders))
            for orders, c in operator.items()
        ]
        return sum(terms[1:], terms[0])


def _reduced(operator: Operator) -> Operator:
    """The same for harmonics, with no second derivative along z. Nothing is left of the Laplacian."""
    found = dict(operator)
    if (along := found.pop((0, 0, 2), None)) is not None:
        for orders in (2, 0, 0), (0, 2, 0):
            found[orders] = found.get(orders, 0.0) - along
    return {orders: c for orders, c in found.items() if np.any(c)}


def _factorials(numbers: Array) -> Array:
    return np.cumprod(np.arange(numbers.max() + 1.0).clip(min=1))[numbers]


def _harmonics(points: Array, degree: int) -> Array:
    """Shape (n (n + 1)/2 + m, real or imaginary, point), by the recurrences of the Legendre functions."""
    x, y, z = points
    inverse = 1 / (x * x + y * y + z * z)
    table = np.empty(((degree + 1) * (degree + 2) // 2, 2, len(x)))
    table[0, 0], table[0, 1], rise = np.sqrt(inverse), 0, z * inverse
    for n in range(1, degree + 1):
        start = n * (n + 1) // 2
        last, new = table[start - n : start], table[start : start + n + 1]
        (real, imaginary), factor = last[-1], (1 - 2 * n) * inverse
        new[n] = factor * (x * real - y * imaginary), factor * (x * imaginary + y * real)
        np.multiply(last, (2 * n - 1) * rise, new[:n])
        earlier = ((n - 1) ** 2 - np.arange(n - 1) ** 2)[:, None, None] * inverse
        new[: n - 1] -= table[start - 2 * n + 1 : start - n] * earlier
    return table
