"""Neurons that wrap round a hole, for equations whose own fundamental solution is not at hand."""

import math
from collections import defaultdict
from functools import cache

import numpy as np

from radialis.arrays import Array
from radialis.network.kept import kept_with_points
from radialis.network.lattice import chebyshev, differentiation
from radialis.network.powers import RealAndImaginary, in_chart, integer_powers


class Collar(RealAndImaginary):
    """The multipoles w^-n, each times the polynomials in log|w|. `counts` has the number of those for each n.

    With z = chart . (point - centre) = w + flatness/w, the hole's outline is |w| = 1. The multipoles are the summed
    sources of Laplace's equation. The factors bend them to any other, for the `span` of log|w| that the patch has.
    """

    damping = 1e-13
    _most_bars = math.inf

    def __init__(
        self, centre: Array, chart: Array, flatness: complex, span: tuple[float, float], counts: tuple[int, ...]
    ) -> None:
        self.centre, self.chart, self.flatness, self.span, self.counts = centre, chart, flatness, span, counts
        self._orders, self._factors, finest = _indices(counts)
        self._functions = len(finest)
        self.finest = np.concatenate([finest, finest[self._orders > 0]])

    def points_at(self, w: Array) -> Array:
        z = w + self.flatness / w
        return np.linalg.solve([self.chart.real, self.chart.imag], [z.real, z.imag]) + self.centre[:, None]

    @kept_with_points
    def _tables(self, points: Array) -> tuple[Array, Array, Array, Array]:
        """Each function's multipole, the polynomials, z, and 1 over its derivative by log(w)."""
        z, (low, high) = in_chart(self.chart, points - self.centre[:, None]), self.span
        w = unflattened(z, self.flatness)
        polynomials = chebyshev((2 * np.log(np.abs(w)) - low - high) / (high - low), max(self.counts) - 1)
        multipoles = integer_powers(math.exp(low) / w, 0, len(self.counts) - 1).take(self._orders, axis=0)
        multipoles[len(self.finest) - self._functions :] = 1j  # order 0 is real, and a lone part is the imaginary one
        return multipoles, polynomials, z, 1 / (2 * w - z)

    @kept_with_points
    def _derivative(self, points: Array, order: int, bars: int) -> Array:
        multipoles, polynomials, z, inverse = self._tables(points)
        half = differentiation(len(polynomials) - 1, 0.0) / (self.span[1] - self.span[0])
        own, others = (
            [sum(c * z**a * inverse**b for (a, b), c in t.items()) for t in _chain(k)] for k in (order, bars)
        )
        # By log(w), a multipole's factor g goes to g'/2 - n g. By its conjugate, it goes to g'/2.
        mixtures, total = np.eye(len(polynomials))[self._factors], None
        across = sum(np.linalg.matrix_power(half, k) @ polynomials * np.conj(c) for k, c in enumerate(others))
        for taken, factor in enumerate(own):
            mixtures = mixtures @ half - self._orders[:, None] * mixtures if taken else mixtures
            if taken or not order:
                term = (mixtures @ np.asarray(across * factor, complex).view(float)).view(complex)
                total = term if total is None else total + term
        return total * multipoles


def unflattened(z: Array, flatness: complex) -> Array:
    """The larger root w of z = w + flatness/w."""
    return z * (1 + np.sqrt(1 - 4 * flatness / z**2)) / 2 if flatness else z


@cache
def _chain(order: int) -> list[dict[tuple[int, int], float]]:
    """A derivative by z, as factors on those by log(w). Each is a sum of c z^a / s^b, with z' = s and s' = z."""
    if not order:
        return [{(0, 0): 1.0}]
    found: list[dict[tuple[int, int], float]] = [defaultdict(float) for _ in range(order + 1)]
    for taken, terms in enumerate(_chain(order - 1)):
        for (a, b), c in terms.items():
            found[taken + 1][a, b + 1] += c
            found[taken][a - 1, b] += a * c
            found[taken][a + 1, b + 2] -= b * c
    return [{powers: c for powers, c in terms.items() if c} for terms in found]


@cache
def _indices(counts: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Each function's order and factor, with order 0 last, and whether it is among the finest."""
    pairs = [(n, k) for n in reversed(range(len(counts))) for k in range(not n, counts[n])]
    orders, factors = np.array(pairs).T
    return orders, factors, (orders >= len(counts) - 2) | (factors == np.take(counts, orders) - 1)
