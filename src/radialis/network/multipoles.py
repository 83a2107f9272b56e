"""Point sources that crowd at the centre of a cavity, summed to the derivatives of 1/r."""

import numpy as np

from radialis.arrays import Array, Operator, Orders
from radialis.network.family import Family

Term = tuple[int, int, Orders]  # the degree and the order of a harmonic, and the powers of the coordinates on it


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
        offsets = (points - self.centre[:, None]) / self.radius
        table = _harmonics(offsets, self.degree + max(map(sum, operator)))
        sizes = np.sqrt(_factorials(self._n - self._m) * _factorials(self._n + self._m))[:, None]

        def plain(orders: Orders) -> Array:
            """d/dz takes I(n, m) to -I(n + 1, m), and d/dx +- i d/dy takes it to +-I(n + 1, m +- 1)."""
            shifts = np.ones(1, dtype=complex)  # the weights of m - k, m - k + 2, ..., m + k
            for step in [[-0.5, 0.5]] * orders[0] + [[-0.5j, -0.5j]] * orders[1]:
                shifts = np.convolve(shifts, step)
            n, across = self._n + sum(orders), orders[0] + orders[1]
            values = sum(weight * table[n, self._m - across + 2 * k] for k, weight in enumerate(shifts))
            return np.where(self._part[:, None], np.imag(values), np.real(values)) * (-1) ** orders[2] / sizes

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


def _factorials(numbers: Array) -> Array:
    return np.cumprod(np.arange(numbers.max() + 1.0).clip(min=1))[numbers]


def _harmonics(points: Array, degree: int) -> Array:
    """Shape (n, m, point), by the recurrences of the Legendre functions. Negative m count from the end."""
    x, y, z = points
    inverse = 1 / (x * x + y * y + z * z)
    table = np.zeros((degree + 1, 2 * degree + 1, len(x)), dtype=complex)
    table[0, 0] = np.sqrt(inverse)
    for n in range(1, degree + 1):
        m = np.arange(n)[:, None]
        table[n, n] = (1 - 2 * n) * (x + 1j * y) * inverse * table[n - 1, n - 1]
        table[n, :n] = ((2 * n - 1) * z * table[n - 1, :n] - ((n - 1) ** 2 - m**2) * table[n - 2, :n]) * inverse
        table[n, -n:] = (table[n, 1 : n + 1].conj() * (-1.0) ** (m + 1))[::-1]
    return table
