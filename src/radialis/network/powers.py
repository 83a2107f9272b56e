"""Neurons that are functions of z = x + iy, and whole rings of sources summed to such in closed form."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cache, lru_cache, reduce
from operator import add
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, Orders
from radialis.network.family import Family, by_patch
from radialis.network.kept import kept_with_points
from radialis.network.waves import regular_waves, singular_waves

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
def falling_factors(numbers: Sequence[int], order: int) -> Array:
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
                values *= falling_factors(self._orders, order)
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
