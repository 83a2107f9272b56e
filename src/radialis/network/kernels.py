"""Radial kernels as functions of s = r^2, and the derivatives of phi(|z|^2) along the axes."""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from radialis.arrays import Array, Orders

_NEAREST = 1e-12  # high derivatives of the rough kernels divide by r, and are then multiplied by more powers of it


class Kernel(NamedTuple):
    slopes: Callable[[Array, int], list[Array]]  # phi(s) and its derivatives in s, up to an order
    smoothness: float = math.inf  # how many derivatives in space are continuous

    @property
    def sharpness(self) -> float:
        """The width at which its top is as curved as that of a Gaussian of width 1."""
        return float(abs(self.slopes(np.zeros(1), 1)[1][0]) ** 0.5)


def _gaussian(s: Array, order: int) -> list[Array]:
    value = np.exp(-np.minimum(s, 200.0))  # products of smaller numbers would be subnormal, which is slow
    signed = (value, -value) if order else (value,)
    return [signed[k % 2] for k in range(order + 1)]


def _power(exponent: float, s: Array, order: int) -> list[Array]:
    """(1 + s)^exponent"""
    inverse = 1 / (1 + s)
    slopes = [inverse**-exponent]
    for k in range(order):
        slopes.append((exponent - k) * inverse * slopes[-1])
    return slopes


@cache
def _factor(name: str, order: int) -> tuple[Array, int]:
    """The coefficients of p, and m, in: derivative = envelope(r) p(r) / r^m. Each d/ds is d/dr over 2r."""
    if not order:  # whole numbers, so that the terms which cancel at r = 0 do so exactly
        return np.array({"matern": [105.0, 105, 45, 10, 1], "wendland": [5.0, 50, 210, 450, 429]}[name]), 0
    coefficients, m = _factor(name, order - 1)
    p, r = Polynomial(coefficients), Polynomial([0, 1])
    slope = r * p.deriv() - m * p
    derived = slope - r * p if name == "matern" else (1 - r) * slope - (11 - order) * r * p
    kept = np.trim_zeros(derived.coef, "f")
    return np.asarray(kept, dtype=float) / 2, m + 2 - (len(derived.coef) - len(kept))


def _rough(name: str, s: Array, order: int) -> list[Array]:
    """Matern's kernel of order 9/2, exp(-r) p(r), or Wendland's phi_3,4, (1 - r)^10 p(r) for r < 1."""
    r = np.clip(np.sqrt(s), _NEAREST, 200.0 if name == "matern" else 1.0)
    slopes, decay, top = [], np.exp(-r) if name == "matern" else None, _factor(name, 0)[0][0]
    for k in range(order + 1):
        coefficients, m = _factor(name, k)
        envelope = (1 - r) ** (10 - k) if decay is None else decay
        slope = envelope * np.polynomial.polynomial.polyval(r, coefficients / top)
        slopes.append(slope / r**m if m else slope)
    return slopes


KERNELS = {
    "gaussian": Kernel(_gaussian),
    "multiquadric": Kernel(partial(_power, 0.5)),
    "inverse-multiquadric": Kernel(partial(_power, -0.5)),
    "matern": Kernel(partial(_rough, "matern"), 8),
    "wendland": Kernel(partial(_rough, "wendland"), 8),
}


@cache
def chain_terms(orders: Orders) -> list[tuple[float, Orders, int]]:
    """A derivative of phi(|z|^2) as terms (factor, powers of z, order of phi's derivative), by Faa di Bruno."""
    terms = []
    for pairs in product(*(range(order // 2 + 1) for order in orders)):
        powers = tuple(order - 2 * k for order, k in zip(orders, pairs, strict=True))
        factor: Any = math.prod(
            math.factorial(order) / (math.factorial(k) * math.factorial(power)) * 2**power
            for order, k, power in zip(orders, pairs, powers, strict=True)
        )
        terms.append((factor, powers, sum(orders) - sum(pairs)))
    return terms
