"""Rules that choose a direction, and go to the lowest point along it."""

import warnings
from abc import abstractmethod
from threading import RLock

from radialis.arrays import Array
from radialis.optimize.loop import Rule
from radialis.optimize.objectives import Objective, Quadratic

_RETRIES = 6
_FILTERS = RLock()  # two threads would each restore the warning filters that the other had set


class LineSearch(Rule):
    """The step is exact on a quadratic. Otherwise it meets the strong Wolfe conditions."""

    flatness = 0.1  # how much of the slope may be left; conjugate directions need little

    def __init__(self) -> None:
        self._drop = 0.0  # what the last step promised, to first order
        self.restart()

    @abstractmethod
    def _direction(self, gradient: Array) -> Array: ...

    def step(self, objective: Objective, point: Array) -> Array | None:
        gradient = objective.gradient(point)
        direction = self._direction(gradient)
        moved = self._search(objective, point, gradient, direction)
        if moved is None:
            self.restart()
            moved = self._search(objective, point, gradient, self._direction(gradient))
        return moved

    def _first_length(self, objective: Objective, point: Array, slope: float) -> float:
        """Expect the same drop as last time (Nocedal and Wright, section 3.5)."""
        return self._drop / -slope if self._drop else 1 / (objective.stiffness(point) or 1)

    def _search(self, objective: Objective, point: Array, gradient: Array, direction: Array) -> Array | None:
        slope = float(gradient @ direction)
        if not slope < 0:
            return None
        if (curvature := objective.curvature(direction)) is not None:
            return point - slope / curvature * direction if curvature else None

        from scipy.optimize import line_search  # slow to import

        value, length = objective.value(point), self._first_length(objective, point, slope)
        for _ in range(_RETRIES):
            with _FILTERS, warnings.catch_warnings():
                warnings.simplefilter("ignore", RuntimeWarning)  # a failed search is told by its result
                factor, _, _, lowered, *_ = line_search(
                    objective.value, objective.gradient, point, length * direction, gradient, value, c2=self.flatness
                )
            if factor is None and objective.value(point + length * direction) < value:
                factor = 1.0
            elif factor is None or not lowered < value:
                length /= 100
                continue
            self._drop = -slope * length * factor
            return point + factor * (length * direction)
        return None


class SteepestDescent(LineSearch):
    def _direction(self, gradient: Array) -> Array:
        return -gradient


class FletcherReeves(LineSearch):
    """Conjugate gradients as for a perceptron: the gradient is computed afresh at each step."""

    def restart(self) -> None:
        self._last: tuple[Array, Array] | None = None

    def _direction(self, gradient: Array) -> Array:
        direction = -gradient
        if self._last is not None:
            before, followed = self._last
            direction += self._numerator(gradient, before) / (before @ before or 1) * followed
        self._last = gradient, direction
        return direction

    def _numerator(self, gradient: Array, before: Array) -> float:
        square = float(gradient @ gradient)
        return square if abs(gradient @ before) < 0.2 * square else 0.0  # restart, or the steps jam (Powell 1977)


class PolakRibiere(FletcherReeves):
    def _numerator(self, gradient: Array, before: Array) -> float:
        return max(float(gradient @ (gradient - before)), 0.0)  # a negative one can cycle for ever (Powell 1984)


class Bfgs(LineSearch):
    """SciPy's BFGS update of the inverse Hessian, after each line search."""

    flatness = 0.9

    def restart(self) -> None:
        from scipy.optimize import BFGS

        self._inverse, self._is_fresh = BFGS(min_curvature=1e-30), True

    def step(self, objective: Objective, point: Array) -> Array | None:
        before = objective.gradient(point)
        moved = super().step(objective, point)
        if moved is not None and (change := objective.gradient(moved) - before).any():
            self._inverse.update(moved - point, change)
            self._is_fresh = False
        return moved

    def _direction(self, gradient: Array) -> Array:
        if self._is_fresh:
            self._inverse.initialize(len(gradient), "inv_hess")
        return -self._inverse.dot(gradient)

    def _first_length(self, objective: Objective, point: Array, slope: float) -> float:
        return super()._first_length(objective, point, slope) if self._is_fresh else 1.0


class QuadraticCg(Rule):
    """Conjugate gradients of Hestenes and Stiefel: one product with the matrix a step, the residual by recurrence."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._state: tuple[Array, Array, float] | None = None

    def step(self, objective: Quadratic, point: Array) -> Array | None:
        if self._state is None:
            residual = -objective.gradient(point)
            self._state = residual, residual, float(residual @ residual)
        residual, direction, square = self._state
        image = objective.matrix @ direction
        curvature = float(direction @ image)
        if not (curvature > 0 and square > 0):
            return None
        length = square / curvature
        residual = residual - length * image
        new_square = float(residual @ residual)
        self._state = residual, residual + new_square / square * direction, new_square
        return point + length * direction
