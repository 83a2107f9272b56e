"""The training methods, for any function of an array. Each takes at most `steps` steps and returns the last point.

A step that is not finite raises ConvergenceError, whose `solution` is the point before it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from radialis.arguments import chosen, finite_array, positive, whole
from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.optimize.local import GradientDescent, ImprovedRprop, Quickprop, Rprop
from radialis.optimize.loop import Rule, iterate
from radialis.optimize.marquardt import LevenbergMarquardt
from radialis.optimize.objectives import Function, FunctionSquares, Quadratic
from radialis.optimize.searches import Bfgs, FletcherReeves, PolakRibiere, QuadraticCg, SteepestDescent

__all__ = [
    "bfgs",
    "conjugate_gradients",
    "gradient_descent",
    "irprop",
    "levenberg_marquardt",
    "quadratic_cg",
    "quickprop",
    "rprop",
    "steepest_descent",
]

Scalar = Callable[[Array], float]
Vector = Callable[[Array], Array]


def _run(rule: Rule, kind: Any, first: Any, second: Any, start: ArrayLike, steps: int) -> Array:
    point = finite_array("start", start)
    objective = kind(first, second, point.shape)
    with np.errstate(over="ignore", invalid="ignore"):  # the loop reports a step that is not finite
        return iterate(rule, objective, point.ravel(), whole("steps", steps, 0)).reshape(point.shape)


def gradient_descent(gradient: Vector, start: ArrayLike, steps: int = 100, rate: float = 0.01) -> Array:
    """Move by -rate * gradient."""
    return _run(GradientDescent(positive("rate", rate)), Function, None, gradient, start, steps)


def rprop(gradient: Vector, start: ArrayLike, steps: int = 100, rate: float = 0.1) -> Array:
    """Move by -eta * sign(gradient). Each eta starts as `rate`, grows by 1.2 up to 50, and halves down to 1e-6."""
    return _run(Rprop(positive("rate", rate)), Function, None, gradient, start, steps)


def irprop(gradient: Vector, start: ArrayLike, steps: int = 100, rate: float = 0.1) -> Array:
    """RPROP in which a parameter rests for one step after its gradient's sign flips."""
    return _run(ImprovedRprop(positive("rate", rate)), Function, None, gradient, start, steps)


def quickprop(gradient: Vector, start: ArrayLike, steps: int = 100, rate: float = 0.01) -> Array:
    """A secant step in each parameter, at most 1.75 times the last, plus -rate * gradient while going downhill."""
    return _run(Quickprop(positive("rate", rate)), Function, None, gradient, start, steps)


def steepest_descent(function: Scalar, gradient: Vector, start: ArrayLike, steps: int = 100) -> Array:
    """Search along -gradient."""
    return _run(SteepestDescent(), Function, function, gradient, start, steps)


def conjugate_gradients(
    function: Scalar, gradient: Vector, start: ArrayLike, steps: int = 100, formula: str = "polak-ribiere"
) -> Array:
    """Search along conjugate directions, by the formula "polak-ribiere" or "fletcher-reeves"."""
    rule = chosen("formula", formula, {"polak-ribiere": PolakRibiere, "fletcher-reeves": FletcherReeves})
    return _run(rule(), Function, function, gradient, start, steps)


def bfgs(function: Scalar, gradient: Vector, start: ArrayLike, steps: int = 100) -> Array:
    """Search along quasi-Newton directions."""
    return _run(Bfgs(), Function, function, gradient, start, steps)


def levenberg_marquardt(residuals: Vector, jacobian: Vector, start: ArrayLike, steps: int = 100) -> Array:
    """Minimise a sum of squared residuals. The Jacobian has shape (residual, parameter)."""
    return _run(LevenbergMarquardt(), FunctionSquares, residuals, jacobian, start, steps)


def quadratic_cg(matrix: ArrayLike, right_side: ArrayLike, start: ArrayLike, steps: int = 100) -> Array:
    """Minimise x.Ax / 2 - b.x, that is, solve Ax = b, for a symmetric positive definite matrix."""
    quadratic = Quadratic(finite_array("matrix", matrix), finite_array("right_side", right_side))
    point = finite_array("start", start)
    if point.ndim != 1 or quadratic.right_side.shape != point.shape or quadratic.matrix.shape != point.shape * 2:
        raise ProblemError("matrix, right_side and start must have the shapes (n, n), (n,) and (n,)")
    return iterate(QuadraticCg(), quadratic, point, whole("steps", steps, 0))
