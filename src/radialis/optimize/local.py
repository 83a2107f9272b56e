"""Rules that move each parameter by its own entry of the gradient, with no line search."""

from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.optimize.loop import Rule
from radialis.optimize.objectives import Objective

GROWTH, SHRINKAGE, LARGEST_STEP, SMALLEST_STEP = 1.2, 0.5, 50.0, 1e-6  # Riedmiller and Braun (1993)
_FIRST_STEPS, _RATE_LIFE = 5, 10  # the stiffness changes most at first
_QUICKPROP_GROWTH = 1.75  # Fahlman (1988)


class GradientDescent(Rule):
    """With no rate given, it is `boldness` over the objective's stiffness, measured again every few steps."""

    def __init__(self, rate: float | None = None, boldness: float = 1.0) -> None:
        self._given, self._boldness = rate, boldness
        self.restart()

    def restart(self) -> None:
        self._rate, self._age = 0.0, 0

    def step(self, objective: Objective, point: Array) -> Array:
        return point - self._rate_at(objective, point) * objective.gradient(point)

    def _rate_at(self, objective: Objective, point: Array) -> float:
        if self._given:
            return self._given
        self._age += 1
        if not self._rate or self._age <= _FIRST_STEPS or self._age % _RATE_LIFE == 0:
            stiffness = objective.stiffness(point)
            self._rate = self._boldness / stiffness if stiffness else 0.0
        return self._rate


class Rprop(Rule):
    """Each parameter moves against its gradient's sign by its own step, which starts as `rate`. No backtracking."""

    def __init__(self, rate: float) -> None:
        self._steps: Any = rate
        self._signs: Any = 0.0

    def step(self, objective: Objective, point: Array) -> Array:
        signs = np.sign(objective.gradient(point))
        agreement = signs * self._signs
        grown, shrunk = (
            np.minimum(self._steps * GROWTH, LARGEST_STEP),
            np.maximum(self._steps * SHRINKAGE, SMALLEST_STEP),
        )
        self._steps = np.where(agreement > 0, grown, np.where(agreement < 0, shrunk, self._steps))
        self._signs = self._followed(signs, agreement)
        return point - self._steps * self._signs

    def _followed(self, signs: Array, agreement: Array) -> Array:
        return signs


class ImprovedRprop(Rprop):
    """iRPROP- of Igel and Huesken (2000): a parameter whose sign has flipped rests for one step."""

    def _followed(self, signs: Array, agreement: Array) -> Array:
        return signs * (agreement >= 0)


class Quickprop(GradientDescent):
    """Each parameter jumps to the bottom of the parabola through its last two slopes (Fahlman 1988)."""

    def restart(self) -> None:
        super().restart()
        self._move: Any = 0.0
        self._gradient: Any = 0.0

    def step(self, objective: Objective, point: Array) -> Array:
        gradient, last = objective.gradient(point), self._move
        is_downhill = gradient * last < 0  # the last move has not passed the bottom
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.nan_to_num(gradient / (self._gradient - gradient))
        # A slope that has not flattened gives a parabola with no bottom ahead.
        ratio = np.where(is_downhill & (np.abs(gradient) >= np.abs(self._gradient)), _QUICKPROP_GROWTH, ratio)
        ratio = np.where(is_downhill, np.minimum(np.abs(ratio), _QUICKPROP_GROWTH), -np.minimum(np.abs(ratio), 1))
        self._move = ratio * last - self._rate_at(objective, point) * gradient * (gradient * last <= 0)
        self._gradient = gradient
        return point + self._move
