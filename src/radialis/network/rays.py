"""The singular terms at a corner: sources along a ray, summed in closed form.

Logarithmic sources with strength t^(mu - 1) at distance t sum to z^mu plus a regular part. One power thus does the work
of many crowded sources.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.network.kept import kept_with_points
from radialis.network.powers import RealAndImaginary, falling_factors, in_chart, integer_powers

_AT_CORNER = 1e-60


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
            factors *= falling_factors(self._bars, bars)
        return factors


def _less_one(exponents: Array) -> Array:
    """exp(exponents) - 1, from real functions, which are several times faster than the complex expm1."""
    growth, tangent = np.expm1(exponents.real), np.tan(exponents.imag / 2)
    sine = 2 * tangent / (1 + tangent * tangent)
    found = np.empty_like(exponents)
    found.imag = sine = (growth + 1) * sine
    found.real = growth - sine * tangent
    return found
