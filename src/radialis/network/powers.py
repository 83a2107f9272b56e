"""Whole rings and rays of sources, summed in closed form as functions of z = x + iy.

Logarithmic sources along a ray from a corner, with strength t^(mu - 1) at distance t, sum to z^mu plus a
regular part. One power thus does the work of many crowded sources.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cache, lru_cache, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array, Operator, Orders
from radialis.network.family import Family, by_patch
from radialis.network.kept import kept_with_points
from radialis.network.waves import regular_waves, singular_waves

_AT_CORNER = 1e-60
_MOST_DERIVATIVES = 2  # for which a table of waves has room


def wirtinger(chart: Array, operator: Operator) -> dict[tuple[int, int], Any]:
    """The operator in terms of d/dz and d/d(conj z), for z = chart . point."""
    terms: dict[tuple[int, int], Any] = {}
    slopes = tuple(chart.tolist())
    for orders, coefficient in operator.items():
        for key, weight in _wirtinger_weights(slopes, orders):
            terms[key] = terms[key] + weight * coefficient if key in terms else weight * coefficient
    return terms


@lru_cache(maxsize=1024)
def _wirtinger_weights(slopes: tuple[complex, ...], orders: Orders) -> list[tuple[tuple[int, int], complex]]:
    weights = [1 + 0j]
    for slope in (slope for slope, order in zip(slopes, orders, strict=True) for _ in range(order)):
        weights = [a * slope + b * slope.conjugate() for a, b in zip([*weights, 0], [0, *weights], strict=True)]
    return [((len(weights) - 1 - bars, bars), weight) for bars, weight in enumerate(weights)]


def is_complex(operator: Operator) -> bool:
    return np.result_type(*operator.values()).kind == "c"


def real_and_imaginary(operator: Operator) -> list[Operator]:
    return [{orders: part(c) for orders, c in operator.items()} for part in (np.real, np.imag)]


def in_chart(chart: Array, points: Array) -> Array:
    return chart[0] * points[0] + chart[1] * points[1]


def integer_powers(z: Array, lowest: int, highest: int) -> Array:
    """Row k is z**(lowest + k), where lowest <= 0 <= highest. Each product doubles the table."""
    table = np.empty((highest - lowest + 1, len(z)), dtype=complex)
    rising, known = table[-lowest:], 1
    rising[0], rising[1:2] = 1, z
    while known < highest:
        count = min(known, highest - known)
        np.multiply(rising[1 : count + 1], rising[known], out=rising[known + 1 : known + count + 1])
        known += count
    for row in reversed(range(-lowest)):
        np.divide(table[row + 1], z, out=table[row])
    return table


def _times(table: Array, factor: Any) -> Array:
    return table if isinstance(factor, complex) and factor == 1 else table * factor


@cache
def _falling(numbers: Sequence[int], order: int) -> Array:
    """What so many derivatives bring down from each power, as a column."""
    return np.array([math.perm(number, order) for number in numbers], dtype=float)[:, None]


class RealAndImaginary(Family):
    """Neurons that are the imaginary and then the real parts of complex functions of z = chart . point."""

    chart: Array
    _functions: int  # the last of them may have no real part
    _most_bars: float  # derivatives by conj(z), beyond which the functions vanish

    def rows(self, points: Array, operator: Operator) -> Array:
        if is_complex(operator):
            real, imaginary = real_and_imaginary(operator)
            return self.rows(points, real) + 1j * self.rows(points, imaginary)
        with np.errstate(over="ignore", invalid="ignore"):  # a high derivative at the corner itself is infinite
            values = reduce(add, [_times(self._derivative(points, *key), c) for key, c in self._terms(operator)])
        return np.concatenate([values.imag, values.real[: len(self.finest) - len(values)]])

    def combine(self, points: Array, operator: Operator, weights: Array, stops: Sequence[int]) -> Array:
        if weights.dtype.kind == "c" or is_complex(operator):
            return super().combine(points, operator, weights, stops)
        count = self._functions
        paired = -1j * weights[..., :count]
        paired[..., : weights.shape[-1] - count] += weights[..., count:]
        with np.errstate(over="ignore", invalid="ignore"):
            terms = [by_patch(paired * c, self._derivative(points, *key), stops) for key, c in self._terms(operator)]
            return reduce(add, terms).real

    def _terms(self, operator: Operator) -> list[tuple[tuple[int, int], Any]]:
        return [(key, c) for key, c in wirtinger(self.chart, operator).items() if key[1] <= self._most_bars]

    @abstractmethod
    def _derivative(self, points: Array, order: int, bars: int) -> Array:
        """Of each function, so many times by z and by conj(z). The shape is (function, point)."""


class Ring(RealAndImaginary):
    """Waves of order n round a distant ring of sources, for n from `lowest` to `highest`; z = chart . point.

    For logarithmic sources they sum to z^n. For Y0(k r) they sum to J_n(k |z|) (z/|z|)^n (Graf, DLMF 10.23.7).
    With `bars` = 1, the logarithmic ones are multiplied by conj(z), which makes them biharmonic.
    """

    def __init__(self, chart: Array, lowest: int, highest: int, wavenumber: float = 0.0, bars: int = 0) -> None:
        self.chart, self.wavenumber, self.bars = chart, wavenumber, bars
        self._most_bars = math.inf if wavenumber else bars
        self._orders = range(highest, lowest - 1, -1)  # 0 comes last, since it has no second part
        self.orders, self._functions = np.array(self._orders), len(self._orders)
        self.finest = np.concatenate([self.orders > highest - 4] * 2)[: 2 * len(self.orders) - (lowest == 0)]

    @kept_with_points
    def _table(self, points: Array) -> Array:
        """Row n has the wave of order n, without the factor conj(z)."""
        if self.wavenumber:
            return self._waves(points, self._orders[0] + _MOST_DERIVATIVES)
        return integer_powers(in_chart(self.chart, points), 0, max(self._orders[0], 1))

    def _waves(self, points: Array, highest: int) -> Array:
        return regular_waves(self.wavenumber * in_chart(self.chart, points), highest)

    @kept_with_points
    def _derivative(self, points: Array, order: int, bars: int) -> Array:
        table = self._table(points)
        if self.wavenumber and not (order or bars):
            return table[self._orders[-1] : self._orders[0] + 1][::-1]
        if not self.wavenumber:
            values = table.take(self.orders - order, axis=0, mode="clip")
            if order:
                values *= _falling(self._orders, order)
            if bars < self.bars:
                values *= table[1].conj()
            return values
        if bars - order > _MOST_DERIVATIVES or order - bars >= len(table):
            table = self._waves(points, self._orders[0] + order + bars)
        n = self.orders - order + bars  # d/dz lowers the order, and d/d(conj z) raises it
        values = table[np.abs(n)]
        if n[-1] < 0:
            values[n < 0] = values[n < 0].conj() * (-1.0) ** (n[n < 0, None] + 1)
        values *= (-1) ** bars * (self.wavenumber / 2) ** (order + bars)
        return values


class HoleWaves(Ring):
    """The same for the sources inside a circular hole, which sum to Y_n(k |z|) (z/|z|)^n about its `centre`."""

    def __init__(self, centre: Array, chart: Array, highest: int, wavenumber: float) -> None:
        super().__init__(chart, 0, highest, wavenumber)
        self.centre = centre
        self.finest = np.concatenate([self.orders > highest - 2] * 2)[:-1]

    def _waves(self, points: Array, highest: int) -> Array:
        return singular_waves(self.wavenumber * in_chart(self.chart, points - self.centre[:, None]), highest)


class Term(NamedTuple):
    """z^exponent times conj(z)^bars. A whole exponent stands for that power times log(z)."""

    exponent: complex
    bars: int
    is_finest: bool


class Rays(RealAndImaginary):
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
        fractions = (self.exponents - self._whole).round(14).tolist()
        self._fraction, self._fractions = np.array(fractions), list(dict.fromkeys(fractions))
        self._which = [self._fractions.index(own) for own in fractions]
        self._bars, self._functions = tuple(self.bars.tolist()), len(terms)
        self._most_bars, self._lowest = max(self._bars), min(int(self._whole.min()), 0)
        self._highest = max(int(self._whole.max()), self._most_bars, 1)
        self._near = rounding * float(np.abs(chart).max())

    @kept_with_points
    def _bends(self, points: Array) -> tuple[Array, Array]:
        """z, and for each term (z^fraction - 1)/fraction."""
        z = in_chart(self.chart, points - self.corner[:, None])
        radii = np.abs(z)
        if (at_corner := radii <= self._near).any():
            z[at_corner] = radii[at_corner] = max(_AT_CORNER, 1e-280 ** (1 / (2 - self._lowest)))  # or it overflows
        logarithm = np.empty_like(z)
        logarithm.real, logarithm.imag = np.log(radii), np.arctan2(z.imag, z.real)
        bends = np.array([_less_one(f * logarithm) / f if f else logarithm for f in self._fractions])
        return z, bends if len(bends) == 1 else bends.take(self._which, axis=0)

    @kept_with_points
    def _by_z(self, points: Array, order: int) -> tuple[Array, Array]:
        """That derivative of the factors without conj(z), and the powers of z from 0 on."""
        z, bends = self._bends(points)
        lowest, whole = self._lowest - order, self._whole
        table = integer_powers(z, lowest, self._highest)
        if order or self._lowest:
            # It is z^(m - order) * (falling*bend + rest). For m < 0, z^m is no polynomial, so it stays.
            falling, falling_whole = np.ones(len(whole)), 1.0 * (whole >= 0)
            rest = (whole < 0) / np.where(self._fraction, self._fraction, 1)
            for taken in range(order):
                rest = rest * (self.exponents - taken) + falling_whole
                falling, falling_whole = falling * (self.exponents - taken), falling_whole * (whole - taken)
            bends = falling[:, None] * bends + rest[:, None]
        values = table.take(whole - self._lowest, axis=0)
        values *= bends
        return values, table[-lowest:]

    @kept_with_points
    def _derivative(self, points: Array, order: int, bars: int) -> Array:
        values, powers = self._by_z(points, order)
        if not self._most_bars:
            return values
        factors = powers[: self._most_bars + 1].conj().take(self.bars - bars, axis=0, mode="clip")
        factors *= values
        if bars:
            factors *= _falling(self._bars, bars)
        return factors


def _less_one(exponents: Array) -> Array:
    """exp(exponents) - 1, from real functions, which are several times faster than the complex expm1."""
    growth, tangent = np.expm1(exponents.real), np.tan(exponents.imag / 2)
    sine = 2 * tangent / (1 + tangent * tangent)
    found = np.empty_like(exponents)
    found.imag = sine = (growth + 1) * sine
    found.real = growth - sine * tangent
    return found
