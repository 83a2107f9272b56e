"""One step of a solution in time: a polynomial in t whose coefficients are networks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from radialis.approximation.patchwork import Patchwork
from radialis.arrays import Array

DEVIATIONS = 2  # that are carried from step to step. The error within a step is one more


class Slab(NamedTuple):
    """One step. For each group, `series` has Legendre coefficients (degree, version, patch, neuron).

    The versions are the solution, then its deviations. Within the step the solution is off by about `blur` times
    its last coefficient.
    """

    start: float
    end: float
    patchwork: Patchwork
    series: Sequence[Array]
    blur: float = 0.0
    is_sharp: bool = True  # whether that vanishes at the end, as it does for fields with rates
    is_unchecked: bool = False  # whether it follows a clash too closely to be trusted
    lost: float = 0.0  # relative to the fields' sizes: the ripples that the steps so far may have damped

    def solution(self, times: Array) -> list[Array]:
        """Shape (time, patch, neuron)."""
        factors = legendre.legvander(2 * (times - self.start) / (self.end - self.start) - 1, len(self.series[0]) - 1)
        return [np.tensordot(factors, own[:, 0], 1) for own in self.series]

    def weights(self, time: float, rate: int = 0) -> list[Array]:
        """Shape (version, patch, neuron), with the error within the step after the carried deviations."""
        count, length = len(self.series[0]), self.end - self.start
        x = 2 * (time - self.start) / length - 1
        factors = legendre.legval(x, legendre.legder(np.eye(count), rate, 2 / length))
        blur = self.blur * (count**2 / length) ** rate * (1 if rate or not self.is_sharp else min(15 * abs(1 - x), 1))
        found = [np.tensordot(factors, own, 1) for own in self.series]
        place = min(1 + DEVIATIONS, len(found[0]))
        return [
            np.insert(own, place, blur * series[-1, 0], axis=0) for own, series in zip(found, self.series, strict=True)
        ]
