"""Improving the weights of a network whose shapes are held. A nonlinear loss is linearised first."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dgemqrt, dgeqrt

from radialis.arrays import Array
from radialis.optimize.loop import Rule, iterate
from radialis.optimize.objectives import LinearSquares
from radialis.optimize.searches import QuadraticCg
from radialis.training.loss import Evaluation

_NEWTON_STEPS = 30
_HALVINGS = 12
_PANEL = 32  # columns that the QR reflects at a time
_STRAYED = 0.2  # of the field
_SETTLED = 1e-3  # of the loss: a Gauss-Newton step that gains less is the last


def _linearised(current: Evaluation) -> LinearSquares:
    matrix = current.weight_jacobian
    return LinearSquares(matrix, matrix @ current.flat_weights - current.residuals)


def _damped(current: Evaluation, flat: Array, value: Callable[[Evaluation], float]) -> Evaluation:
    """Go to the weights that the linearised loss prefers, or as far towards them as lowers the true one."""
    for _ in range(_HALVINGS):
        trial = current.with_weights(flat)
        if current.loss.is_linear or value(trial) < value(current):
            return trial
        flat = (flat + current.flat_weights) / 2
    return current


def _has_strayed(trial: Evaluation, current: Evaluation) -> bool:
    """A nonlinear loss may be as low at quite another field."""
    if current.loss.is_linear:
        return False
    new, old = (own.network(current.loss.sites[0].points.T) for own in (trial, current))
    return bool(np.linalg.norm(new - old) > _STRAYED * np.linalg.norm(old))


def iterated(current: Evaluation, rule: Rule, steps: int) -> Evaluation:
    squares = _linearised(current)
    rule.restart()
    objective = squares.normal_form if isinstance(rule, QuadraticCg) else squares
    return _damped(current, iterate(rule, objective, current.flat_weights, steps), lambda own: own.value)


class Basis:
    """A tall matrix's QR, kept as reflections: most trials need one solve, and forming Q would double their cost."""

    def __init__(self, matrix: Array) -> None:
        self._count = matrix.shape[1]
        self._reflections, self._blocks, _ = dgeqrt(min(_PANEL, self._count), matrix, overwrite_a=True)

    def _times(self, columns: Array, trans: str) -> Array:
        return dgemqrt(self._reflections, self._blocks, columns.reshape(len(columns), -1), trans=trans)[0]

    def solve(self, target: Array) -> Array:
        rotated = self._times(target, "T")[: self._count, 0]
        return solve_triangular(self._reflections[: self._count], rotated, check_finite=False)

    @cached_property
    def columns(self) -> Array:
        return self._times(np.eye(len(self._reflections), self._count, order="F"), "N")


class LeastSquares:
    """The best weights, by QR of the stacked rows.

    Wide neurons are nearly dependent, so rows of `ridge` times the size of a column are put below. Unlike a cut in
    rank, they leave the loss a smooth function of the shapes. The sizes are those of the first network seen.
    """

    def __init__(self, ridge: float) -> None:
        self.ridge = ridge
        self._sizes = np.zeros(0)

    def residuals(self, current: Evaluation) -> Array:
        return np.concatenate([current.residuals, self.ridge * self._sizes * current.flat_weights])

    def _value(self, current: Evaluation) -> float:
        return float(np.linalg.norm(self.residuals(current)) ** 2)

    def solved(self, current: Evaluation) -> Evaluation:
        if current.loss.is_linear:  # or the rounding of the old weights' large terms would stay
            current = current.with_weights(np.zeros(current.network.weights.size))
        for _ in range(_NEWTON_STEPS):
            matrix = current.weight_jacobian
            if not len(self._sizes):
                sizes = np.linalg.norm(matrix, axis=0).reshape(current.network.weights.shape[::-1])
                self._sizes = np.maximum(sizes.max(axis=1), 1e-100).repeat(sizes.shape[1])
            basis = Basis(np.concatenate([matrix.T, np.diag(self.ridge * self._sizes)], axis=1).T)
            change = basis.solve(self.residuals(current))
            before, current = current, _damped(current, current.flat_weights - change, self._value)
            if current.loss.is_linear or not self._value(current) < (1 - _SETTLED) * self._value(before):
                break
        current.basis = basis
        return current

    def stiffened(self, current: Evaluation, limit: float) -> Evaluation:
        """Raise the ridge by powers of 10, up to 0.1, while the loss stays below `limit`."""
        for ridge in (10.0**power for power in range(-12, 0) if 10.0**power > self.ridge):
            lower, self.ridge = self.ridge, ridge
            if (trial := self.solved(current)).value > limit or _has_strayed(trial, current):
                self.ridge = lower
                break
            current = trial
        return current
