"""What an optimiser may ask of the function that it minimises. Points are flat arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.linalg import eigvalsh

from radialis.arrays import Array


class Objective(ABC):
    @abstractmethod
    def value(self, point: Array) -> float: ...

    @abstractmethod
    def gradient(self, point: Array) -> Array: ...

    def curvature(self, direction: Array) -> float | None:
        """The second derivative along a direction, if it is the same everywhere."""
        return None

    def stiffness(self, point: Array) -> float:
        """About the largest eigenvalue of the Hessian. A gradient step is stable at rates below 2 / stiffness."""
        gradient = self.gradient(point)
        nudge = gradient * (1e-6 * (1 + np.linalg.norm(point)) / (np.linalg.norm(gradient) or 1))
        return float(np.linalg.norm(self.gradient(point - nudge) - gradient) / (np.linalg.norm(nudge) or 1))


class Function(Objective):
    """Any function, given with its gradient. Both take arrays of `shape`."""

    def __init__(self, value: Callable[[Array], float], gradient: Callable[[Array], Array], shape: tuple[int, ...]):
        self._value, self._gradient, self._shape = value, gradient, shape

    def value(self, point: Array) -> float:
        return float(self._value(point.reshape(self._shape)))

    def gradient(self, point: Array) -> Array:
        return np.array(self._gradient(point.reshape(self._shape)), dtype=float).reshape(point.shape)


class Squares(Objective):
    """Half the sum of squared residuals."""

    @abstractmethod
    def residuals(self, point: Array) -> Array: ...

    @abstractmethod
    def jacobian(self, point: Array) -> Array:
        """Shape (residual, parameter)."""

    def value(self, point: Array) -> float:
        residuals = self.residuals(point)
        return float(residuals @ residuals) / 2

    def gradient(self, point: Array) -> Array:
        return self.residuals(point) @ self.jacobian(point)

    def stiffness(self, point: Array) -> float:
        jacobian = self.jacobian(point)
        return _largest_eigenvalue(jacobian.T @ jacobian)


class FunctionSquares(Squares):
    def __init__(self, residuals: Callable[[Array], Array], jacobian: Callable[[Array], Array], shape: tuple[int, ...]):
        self._residuals, self._jacobian, self._shape = residuals, jacobian, shape

    def residuals(self, point: Array) -> Array:
        return np.array(self._residuals(point.reshape(self._shape)), dtype=float).ravel()

    def jacobian(self, point: Array) -> Array:
        return np.asarray(self._jacobian(point.reshape(self._shape)), dtype=float).reshape(-1, point.size)


class Quadratic(Objective):
    """x.Ax / 2 - b.x, for a symmetric matrix A with no negative eigenvalue."""

    def __init__(self, matrix: Array, right_side: Array) -> None:
        self.matrix, self.right_side = matrix, right_side

    def value(self, point: Array) -> float:
        return float(point @ (self.matrix @ point / 2 - self.right_side))

    def gradient(self, point: Array) -> Array:
        return self.matrix @ point - self.right_side


class LinearSquares(Squares):
    """|Ax - b|^2 / 2"""

    def __init__(self, matrix: Array, target: Array) -> None:
        self.matrix, self.target = matrix, target

    def residuals(self, point: Array) -> Array:
        return self.matrix @ point - self.target

    def jacobian(self, point: Array) -> Array:
        return self.matrix

    def curvature(self, direction: Array) -> float:
        change = self.matrix @ direction
        return float(change @ change)

    def stiffness(self, point: Array) -> float:
        return self._stiffness

    @cached_property
    def _stiffness(self) -> float:
        return _largest_eigenvalue(self.normal_form.matrix)

    @cached_property
    def normal_form(self) -> Quadratic:
        """The same function less a constant, with A'A formed."""
        return Quadratic(self.matrix.T @ self.matrix, self.target @ self.matrix)


def _largest_eigenvalue(matrix: Array) -> float:
    if not np.isfinite(matrix).all():
        return np.nan  # the step is then not finite either, which the loop reports
    return float(eigvalsh(matrix, subset_by_index=[len(matrix) - 1] * 2, check_finite=False)[0])
