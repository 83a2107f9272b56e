"""Whole rings and rays of sources, summed in closed form as functions of z = x + iy.

Logarithmic sources along a ray from a corner, with strength t^(mu - 1) at distance t, sum to z^mu plus a
regular part. One power thus does the work of many crowded sources.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from radialis.arrays import Array, Operator
from radialis.network.family import Family, by_patch

_AT_CORNER = 1e-60


def wirtinger(chart: Array, operator: Operator) -> dict[tuple[int, int], Any]:
    """The operator in terms of d/dz and d/d(conj z), for z = chart . point."""
    terms: dict[tuple[int, int], Any] = {}
    for orders, coefficient in operator.items():
        weights = [1 + 0j]
        for slope in (slope for slope, order in zip(chart.tolist(), orders, strict=True) for _ in range(order)):
            weights = [a * slope + b * slope.conjugate() for a, b in zip([*weights, 0], [0, *weights], strict=True)]
        for bars, weight in enumerate(weights):
            key = (len(weights) - 1 - bars, bars)
            terms[key] = terms.get(key, 0) + weight * coefficient
    return terms


def _integer_powers(z: Array, lowest: int, highest: int) -> Array:
    """Row k is z**(lowest + k), where lowest <= 0 <= highest."""
    table = np.empty((highest - lowest + 1, len(z)), dtype=complex)
    table[-lowest] = 1
    for row in range(1 - lowest, len(table)):
        np.multiply(table[row - 1], z, out=table[row])
    for row in reversed(range(-lowest)):
        np.divide(table[row + 1], z, out=table[row])
    return table


class _RealAndImaginary(Family):
    """Neurons that are the real and the imaginary parts of complex functions."""

    def rows(self, points: Array, operator: Operator) -> Array:
        if any(np.iscomplexobj(coefficient) for coefficient in operator.values()):
            real, imaginary = ({orders: part(c) for orders, c in operator.items()} for part in (np.real, np.imag))
            return self.rows(points, real) + 1j * self.rows(points, imaginary)
        with np.errstate(over="ignore", invalid="ignore"):  # a high derivative at the corner itself is infinite
            values = self._complex_rows(points, operator)
        return np.concatenate([values.imag, values.real])[: len(self.finest)]

    def combine(self, points: Array, operator: Operator, weights: Array, stops: Sequence[int]) -> Array:
        if np.iscomplexobj(weights) or np.iscomplexobj(list(operator.values())):
            return super().combine(points, operator, weights, stops)
        with np.errstate(over="ignore", invalid="ignore"):
            values = self._complex_rows(points, operator)
            paired = -1j * weights[..., : len(values)]
            paired[..., : weights.shape[-1] - len(values)] += weights[..., len(values) :]
            return by_patch(paired, values, stops).real

    @abstractmethod
    def _complex_rows(self, points: Array, operator: Operator) -> Array:
        """A real operator applied to each function, shape (function, point)."""


class Ring(_RealAndImaginary):
    """Waves of order n round a distant ring of sources, for n from `lowest` to `highest`; z = chart . point.

    For logarithmic sources they sum to z^n. For Y0(k r) they sum to J_n(k |z|) (z/|z|)^n (Graf, DLMF 10.23.7).
    With `bars` = 1, the logarithmic ones are multiplied by conj(z), which makes them biharmonic.
    """

    def __init__(self, chart: Array, lowest: int, highest: int, wavenumber: float = 0.0, bars: int = 0) -> None:
        self.chart, self.wavenumber, self.bars = chart, wavenumber, bars
        self.orders = np.arange(highest, lowest - 1, -1)  # 0 comes last, since it has no second part
        self.finest = np.tile(self.orders > highest - 4, 2)[: 2 * len(self.orders) - (lowest == 0)]

    def _complex_rows(self, points: Array, operator: Operator) -> Array:
        z, n, terms = self.chart @ points, self.orders, wirtinger(self.chart, operator)
        total: Any = 0
        if not self.wavenumber:
            table = _integer_powers(z, 0, n[0])
            for (order, bars), coefficient in terms.items():
                if bars <= self.bars:
                    coefficient = coefficient * z.conj() if bars < self.bars else coefficient
                    falling = np.array([math.perm(k, order) for k in n.tolist()], dtype=float)
                    total = total + table[np.maximum(n - order, 0)] * (falling[:, None] * coefficient)
            return total if np.ndim(total) else np.zeros((len(n), len(z)))
        reach = max(map(max, terms))
        table = _bessel_waves(self.wavenumber * z, n[0] + reach)
        table = np.concatenate([table[reach:0:-1].conj() * (-1.0) ** np.arange(reach, 0, -1)[:, None], table])
        for (order, bars), coefficient in terms.items():  # d/dz lowers the order, and d/d(conj z) raises it
            factor = 1j * (-1) ** bars * (self.wavenumber / 2) ** (order + bars) * coefficient
            total = total + table[n + (reach - order + bars)] * factor
        return total


def _bessel_waves(z: Array, highest: int) -> Array:
    """Row n is J_n(|z|) (z/|z|)^n. The ratios J_n/J_(n-1) come from their recurrence, which is stable downward."""
    radii = np.maximum(np.abs(z), 1e-100)
    ratios, ratio, inverse = np.ones((highest + 1, len(z))), np.zeros(len(z)), 2 / radii
    largest = float(radii.max(initial=0))
    for order in range(math.ceil(max(highest, largest) + 7 * largest ** (1 / 3) + 4), 0, -1):
        ratio = 1 / (order * inverse - ratio)
        if order <= highest:
            ratios[order] = ratio
    table = ratios * (z / radii)
    table[0] = (special.j0(radii) + special.j1(radii) * ratio) / (1 + ratio * ratio)  # safe at a zero of either
    for order in range(1, highest + 1):
        table[order] *= table[order - 1]
    return table


class Term(NamedTuple):
    """z^exponent times conj(z)^bars. A whole exponent stands for that power times log(z)."""

    exponent: complex
    bars: int
    is_finest: bool


class Rays(_RealAndImaginary):
    """Singular terms at a corner. z = chart . (point - corner), and the ray z < 0 must miss the patch.

    Each is evaluated as (z^mu - z^m)/(mu - m), with m the whole number nearest mu. That stays apart from
    the polynomials as mu nears m, and tends to z^m log(z). `with_jump` adds the angle, Im log(z).
    """

    damping = 1e-12

    def __init__(self, corner: Array, chart: Array, terms: Sequence[Term], with_jump: bool, rounding: float) -> None:
        self.corner, self.chart, self.terms, self.with_jump, self.rounding = corner, chart, terms, with_jump, rounding
        terms = [*terms, Term(0, 0, False)] if with_jump else terms
        self.exponents, self.bars, finest = (np.array(column) for column in zip(*terms, strict=True))
        self.finest = np.concatenate([finest, finest[: len(terms) - with_jump]])
        self._whole = np.rint(self.exponents.real).astype(int)
        self._fractions, self._which = np.unique(np.round(self.exponents - self._whole, 14), return_inverse=True)

    def _complex_rows(self, points: Array, operator: Operator) -> Array:
        z = self.chart @ (points - self.corner[:, None])
        radii = np.abs(z)
        at_corner = radii <= self.rounding * np.abs(self.chart).max()
        z[at_corner] = radii[at_corner] = _AT_CORNER
        logarithm = np.log(radii) + 1j * np.arctan2(z.imag, z.real)
        bends = np.array([np.expm1(f * logarithm) / f if f else logarithm for f in self._fractions.tolist()])[
            self._which
        ]
        terms = wirtinger(self.chart, operator)
        highest = max(order for order, _ in terms)
        lowest = min(self._whole.min() - highest, 0)
        table = _integer_powers(z, lowest, max(self._whole.max(), self.bars.max()))

        # The derivative of order a is z^(m - a) * (falling*bend + rest). For m < 0, z^m is no polynomial, so it stays.
        fraction, whole = self._fractions[self._which], self._whole
        falling, falling_whole = np.ones(len(whole)), 1.0 * (whole >= 0)
        rest = np.where(whole >= 0, 0.0, 1 / np.where(fraction, fraction, 1))
        total: Any = 0
        for order in range(highest + 1):
            factor: Any = 0
            for (own, bars), coefficient in terms.items():
                if own == order and bars <= self.bars.max():
                    if self.bars.any():
                        ways = np.array([math.perm(k, bars) for k in self.bars.tolist()], dtype=float)[:, None]
                        coefficient = ways * coefficient * table[np.maximum(self.bars - bars, 0) - lowest].conj()
                    factor = factor + coefficient
            if np.any(factor):
                bent = falling[:, None] * bends + rest[:, None] if order or rest.any() else bends
                total = total + table[whole - order - lowest] * bent * factor
            rest = rest * (self.exponents - order) + falling_whole
            falling, falling_whole = falling * (self.exponents - order), falling_whole * (whole - order)
        return total + np.zeros(bends.shape) if np.ndim(total) == 0 else total
