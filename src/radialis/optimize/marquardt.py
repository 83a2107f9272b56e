"""Levenberg-Marquardt, for a sum of squares."""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from radialis.arrays import Array
from radialis.optimize.loop import Rule
from radialis.optimize.objectives import Squares

_TRIALS = 30
_PROBE = 0.1  # of the step: where the second derivative along it is sampled
_LARGEST_BEND = 0.75  # of the step


class LevenbergMarquardt(Rule):
    """Solves (J'J + damping) step = -J'r, with the damping relative to the largest diagonal entry.

    With `follows_bends`, the step is corrected for the residuals' curvature along it, at the cost of one more
    evaluation (geodesic acceleration; Transtrum and Sethna 2012). That pays in long, curved valleys.
    The damping is raised until the step moves no parameter by more than `reach`.
    """

    def __init__(self, follows_bends: bool = False, reach: float = np.inf) -> None:
        self._damping, self._follows_bends, self._reach = 1e-3, follows_bends, reach

    def step(self, objective: Squares, point: Array) -> Array | None:
        residuals, jacobian, value = objective.residuals(point), objective.jacobian(point), objective.value(point)
        normal, gradient = jacobian.T @ jacobian, residuals @ jacobian
        diagonal, first = normal.diagonal().copy(), self._damping
        for trial in range(_TRIALS if gradient.any() else 0):
            np.fill_diagonal(normal, diagonal + self._damping * diagonal.max())
            move = self._move(objective, point, residuals, jacobian, normal)
            if move is not None and objective.value(point + move) < value:
                self._damping = max(self._damping / (1.5 if trial else 3), 1e-16)
                return point + move
            self._damping *= 2.0 ** (trial + 1)
            if self._damping > 1e10:
                break
        self._damping = first
        return None

    def _move(self, objective: Squares, point: Array, residuals: Array, jacobian: Array, damped: Array) -> Array | None:
        try:
            factor = cho_factor(damped, check_finite=False)
        except LinAlgError:
            return None
        move = -cho_solve(factor, residuals @ jacobian, check_finite=False)
        if not np.abs(move).max() <= self._reach:
            return None
        if not self._follows_bends:
            return move
        second = 2 / _PROBE * ((objective.residuals(point + _PROBE * move) - residuals) / _PROBE - jacobian @ move)
        bend = -cho_solve(factor, second @ jacobian, check_finite=False)
        return move + bend / 2 if np.linalg.norm(bend) <= _LARGEST_BEND * np.linalg.norm(move) else move
