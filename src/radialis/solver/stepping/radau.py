"""The Radau IIA method: collocation at s points of a step, the last at its end. It has order 2s - 1 and is L-stable."""

from functools import cache

import numpy as np
from numpy.polynomial import legendre


class Radau:
    """On a step of length 1, the rates at the `nodes` are `slopes` @ (the values there, less that at the start)."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.nodes = (np.sort(legendre.legroots([0] * (count - 1) + [-1, 1]).real) + 1) / 2
        self.nodes[-1] = 1.0
        every = 2 * np.append(0.0, self.nodes) - 1
        rates = 2 * legendre.legval(every, legendre.legder(np.eye(count + 1))).T
        self.slopes = (rates @ np.linalg.inv(legendre.legvander(every, count)))[1:, 1:]
        self.to_legendre = np.linalg.inv(legendre.legvander(every[1:], count - 1))
        self.shifts, self.from_modes = np.linalg.eig(self.slopes.astype(complex))
        self.to_modes = np.linalg.inv(self.from_modes)
        self.typical_shift = float(np.abs(self.shifts).mean())
        self.rounding = 3e-16 * float(np.linalg.cond(self.from_modes))


radau = cache(Radau)
