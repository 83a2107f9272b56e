"""Fundamental-solution neurons: the fields of point sources that sit outside a patch."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array, Operator, Orders
from radialis.network.family import Family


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


class Sources(Family):
    def __init__(self, kernel: Kernel, centres: Array) -> None:
        self.kernel, self.centres = kernel, centres
        self.finest = np.arange(centres.shape[1]) % 6 == 3
        self._metric = kernel.chart.T @ kernel.chart

    def rows(self, points: Array, operator: Operator) -> Array:
        offsets = points[:, None, :] - self.centres[:, :, None]
        is_plain = np.array_equal(self._metric, np.eye(len(points)))
        pulls = offsets if is_plain else np.tensordot(self._metric, offsets, 1)  # the gradient of r^2 / 2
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
        from scipy import special  # slow to import, and Laplace's equation does without

        rate, radii = math.sqrt(abs(self.kernel.decay)), np.sqrt(squares)
        fixed, general = ((special.k0, special.k1), special.kn) if self.kernel.decay > 0 else ((special.y0, special.y1), special.yn)
        values = fixed[level](rate * radii) if level < 2 else general(level, rate * radii)
        return values * (-rate / radii) ** level if level else values  # DLMF 10.6.6 and 10.29.4


def _bumped(powers: Orders, axis: int, change: int) -> Orders:
    return (*powers[:axis], powers[axis] + change, *powers[axis + 1 :])
