"""Fundamental-solution neurons: the fields of point sources that sit outside a patch."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from radialis.arrays import Array, Operator, Orders
from radialis.network.family import Family, by_patch
from radialis.network.kept import kept_with_points
from radialis.network.powers import is_complex, real_and_imaginary, wirtinger

_BLOCK = 8000  # sources times points at a time, to stay in the cache


class Kernel(NamedTuple):
    """exp(drift . d) F(r), where d is the offset from a centre and r = |chart @ d|.

    F is log(r) if `decay` is 0, K0(sqrt(decay) r) if it is positive, and Y0(sqrt(-decay) r) if negative.
    """

    chart: Array
    drift: Array
    decay: float

    @property
    def wavenumber(self) -> float:
        return math.sqrt(max(-self.decay, 0.0))


@cache
def _harmonics(count: int) -> Array:
    """An orthogonal matrix whose rows are waves round a ring of `count` sources, the shortest last."""
    waves = (np.arange(count) + 1) // 2
    angles = np.outer(waves, np.arange(count)) * (2 * np.pi / count)
    matrix = np.where((np.arange(count) % 2 == 1)[:, None] | (waves == 0)[:, None], np.cos(angles), np.sin(angles))
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


class Sources(Family):
    """A closed ring of sources. Its neurons are waves of strength round the ring, which orders them by fineness."""

    shares_scale = True

    def __init__(self, kernel: Kernel, centres: Array) -> None:
        self.kernel, self.centres = kernel, centres
        count = centres.shape[1]
        self.finest = np.arange(count) >= count - 4
        self._mixing = _harmonics(count)
        self._metric = kernel.chart.T @ kernel.chart
        self._is_isotropic = self._metric.tolist() == np.eye(len(centres)).tolist()

    def rows(self, points: Array, operator: Operator) -> Array:
        return self._mixing @ self._source_rows(points, operator)

    def combine(self, points: Array, operator: Operator, weights: Array, stops: Sequence[int]) -> Array:
        step = max(_BLOCK // len(self._mixing), 1)
        blocks = [self._source_rows(points[:, k : k + step], operator) for k in range(0, points.shape[1], step)]
        return by_patch(weights @ self._mixing, np.concatenate(blocks, axis=1), stops)

    def _source_rows(self, points: Array, operator: Operator) -> Array:
        offsets = points[:, None, :] - self.centres[:, :, None]
        pulls = offsets if self._is_isotropic else np.tensordot(self._metric, offsets, 1)  # the gradient of r^2 / 2
        squares = np.einsum("anp,anp->np", offsets, pulls)
        terms: dict[tuple[int, Orders], Any] = defaultdict(float)
        for orders, coefficient in operator.items():
            for key, weight in self._expand(orders).items():
                terms[key] = terms[key] + weight * coefficient
        factors: dict[int, Any] = {}
        for (level, powers), factor in terms.items():
            for axis, power in enumerate(powers):
                factor = factor * pulls[axis] ** power if power > 1 else factor * pulls[axis] if power else factor
            factors[level] = factors[level] + factor if level in factors else factor
        total: Any = sum(factor * self._profile(level, squares) for level, factor in factors.items())
        if self.kernel.drift.any():
            total = total * np.exp(np.tensordot(self.kernel.drift, offsets, 1))
        return total

    def _expand(self, orders: Orders) -> dict[tuple[int, Orders], float]:
        """A derivative as terms weight * pulls**powers * F_level, where F_(m+1) = F_m'(r) / r."""
        terms = {(0, (0,) * len(orders)): 1.0}
        for axis in (axis for axis, order in enumerate(orders) for _ in range(order)):
            derived: dict[tuple[int, Orders], float] = defaultdict(float)
            for (level, powers), weight in terms.items():
                derived[level + 1, _bumped(powers, axis, 1)] += weight
                derived[level, powers] += weight * self.kernel.drift[axis]
                for other, power in enumerate(powers):
                    derived[level, _bumped(powers, other, -1)] += weight * power * self._metric[axis, other]
            terms = {key: weight for key, weight in derived.items() if weight}
        return terms

    def _profile(self, level: int, squares: Array) -> Array:
        if not self.kernel.decay:
            if level == 0:
                return 0.5 * np.log(squares)
            return (-2.0) ** (level - 1) * math.factorial(level - 1) / squares**level
        rate, radii = math.sqrt(abs(self.kernel.decay)), np.sqrt(squares)
        fixed, general = (
            ((special.k0, special.k1), special.kn) if self.kernel.decay > 0 else ((special.y0, special.y1), special.yn)
        )
        values = fixed[level](rate * radii) if level < 2 else general(level, rate * radii)
        return values * (-rate / radii) ** level if level else values  # DLMF 10.6.6 and 10.29.4


class BiharmonicSources(Sources):
    """r^2 log(r)/2, in the plane. With z for the offset, few of its derivatives by z and conj(z) are left."""

    def __init__(self, kernel: Kernel, centres: Array) -> None:
        super().__init__(kernel, centres)
        self._chart = kernel.chart[0] + 1j * kernel.chart[1]

    def rows(self, points: Array, operator: Operator) -> Array:
        if is_complex(operator):
            real, imaginary = real_and_imaginary(operator)
            return self.rows(points, real) + 1j * self.rows(points, imaginary)
        total = np.zeros((len(self.finest), points.shape[1]))
        for table, coefficient in self._terms(points, operator):
            total += table * coefficient
        return self._mixing @ total

    def combine(self, points: Array, operator: Operator, weights: Array, stops: Sequence[int]) -> Array:
        if is_complex(operator):
            return by_patch(weights, self.rows(points, operator), stops)
        strengths, total = weights @ self._mixing, np.zeros((len(weights), points.shape[1]), weights.dtype)
        for table, coefficient in self._terms(points, operator):
            total += by_patch(strengths * coefficient, table, stops)
        return total

    def _terms(self, points: Array, operator: Operator) -> Iterator[tuple[Array, Any]]:
        """Real tables (source, point) with their factors. Each derivative comes with its conjugate."""
        for (order, bars), coefficient in wirtinger(self._chart, operator).items():
            if bars <= min(order, 1):
                parts = self._derivative(points, order, bars)
                for table, factor in zip(parts, (coefficient.real, -coefficient.imag), strict=False):
                    if not isinstance(factor, float) or factor:
                        yield table, factor

    @kept_with_points
    def _offsets(self, points: Array) -> tuple[Array, Array, Array]:
        """The parts of z, and its square length."""
        x, y = (self.kernel.chart @ points)[:, None] - (self.kernel.chart @ self.centres)[:, :, None]
        return x, y, x * x + y * y

    @kept_with_points
    def _derivative(self, points: Array, order: int, bars: int) -> tuple[Array, ...]:
        """Its real and its imaginary part, doubled unless it is real."""
        x, y, squares = self._offsets(points)
        if order == bars:
            return (np.log(squares) / 4 + 0.5,) if order else (squares * (self._derivative(points, 1, 1)[0] - 0.5),)
        if order == 1:
            factor = 2 * self._derivative(points, 1, 1)[0] - 0.5
            return factor * x, -factor * y
        if not bars:
            real, imaginary = self._derivative(points, order, 1)
            return real * x + imaginary * y, imaginary * x - real * y
        if order == 2:
            factor = 0.5 / squares
            return factor * x, -factor * y
        (real, imaginary), factor = self._derivative(points, order - 1, 1), (2 - order) / squares
        return (real * x + imaginary * y) * factor, (imaginary * x - real * y) * factor


def _bumped(powers: Orders, axis: int, change: int) -> Orders:
    return (*powers[:axis], powers[axis] + change, *powers[axis + 1 :])
