"""The field about which a nonlinear problem is linearised, and the first one."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.faces import Seam
from radialis.geometry.quadrature import gauss
from radialis.geometry.roots import zeros
from radialis.language import graph
from radialis.language.calculus import derivative, partial
from radialis.language.compiler import Program
from radialis.language.graph import Expr
from radialis.problem.conditions import Conditions
from radialis.problem.equations import Equation
from radialis.problem.statement import Problem

Jets = dict[Expr, Any]
Iterate = Callable[[Sequence[Expr], Array], Jets]  # the wanted jets of a field, at points in the user's coordinates


def network_iterate(approximation: Approximation) -> Iterate:
    seen: dict[Any, Jets] = {}  # the operator, the source and the residual all ask at the same points

    def jets(wanted: Sequence[Expr], points: Array) -> Jets:
        key = tuple(wanted), points.tobytes()
        if key not in seen:
            local = approximation.frame.to_local(points)
            found = approximation.jets(wanted, local, approximation.patchwork.owners(local))
            seen[key] = {leaf: values[0] for leaf, values in found.items()}
        return seen[key]

    return jets


def _formula_iterate(formula: Expr) -> Iterate:
    def jets(wanted: Sequence[Expr], points: Array) -> Jets:
        derived = [formula] * len(wanted)
        for k, leaf in enumerate(wanted):
            for axis in (axis for axis, order in enumerate(leaf.value.orders) for _ in range(order)):
                derived[k] = derivative(derived[k], axis)
        return {
            leaf: value + np.zeros(points.shape[1])
            for leaf, value in zip(wanted, Program(derived)(points), strict=True)
        }

    return jets


def first_iterate(problem: Problem, guess: Approximation | None) -> Iterate:
    """An earlier solution where it reaches, else [guess], else a constant that suits the conditions."""
    (formula,) = problem.guess.values() or [graph.constant(_level(problem))]
    if not isinstance(formula, Expr):
        raise ProblemError("[guess]: the field is a scalar, so its guess must be one")
    start = _formula_iterate(formula)
    if guess is None:
        return start
    if guess.frame.dimension != problem.domain.dimension or len(guess.levels) != problem.component_count:
        raise ProblemError("guess: this solution has other fields or another dimension")

    network = network_iterate(guess)

    def earlier(wanted: Sequence[Expr], points: Array) -> Jets:
        own, fallback = network(wanted, points), start(wanted, points)
        own = {leaf: values if problem.is_complex else values.real for leaf, values in own.items()}
        return {leaf: np.where(np.isnan(values), fallback[leaf], values) for leaf, values in own.items()}

    return earlier


def smoothing_problem(problem: Problem) -> Problem | None:
    """Laplace's equation with the values that the boundary fixes, where those vary and nothing else gives a start."""
    fixed = {entry for entry in problem.conditions if entry.equations and _fixes_value(entry.equations[0])}
    residuals = {entry.equations[0].residual for entry in fixed}
    if problem.guess or not fixed or (len(residuals) == 1 and not residuals.pop().uses & graph.POSITION):
        return None
    (name,) = problem.fields
    laplace, free = (Equation(problem.scope.formula(f"{op}({name})"), "", "") for op in ("laplace", "dn"))
    smoothing = copy.copy(problem)
    smoothing.equations, smoothing.constraints, smoothing.reports = [laplace], [], {}
    smoothing.conditions = [entry if entry in fixed else Conditions("", (free,)) for entry in problem.conditions]
    return smoothing


def _fixes_value(equation: Equation) -> bool:
    return equation.is_linear and not equation.order


def _level(problem: Problem) -> complex:
    """The mean of the values that the boundary fixes, else the positive constant that balances it best, else 1."""
    domain, (field,) = problem.domain, problem.fields.values()
    sites = []
    for face in domain.faces:
        if not isinstance(face.label, Seam):
            points, _, normals = face.locate(gauss(4)[0][None])
            places = domain.frame.to_user(points)[:, :, None], domain.frame.vectors_to_user(normals)[:, :, None]
            sites += [(equation, places) for equation in problem.conditions[face.label].equations]

    def on_constants(residual: Expr, places: Any, levels: Array) -> list[Array]:
        """The residual and its slope, shape (point, level)."""
        known = {leaf: levels if leaf is field else 0.0 for leaf in graph.leaves([residual], graph.FIELD)}
        outputs = Program([residual, partial(residual, field)])(places[0], places[1], known)
        return [np.broadcast_to(output, (places[0].shape[1], len(levels))) for output in outputs]

    with np.errstate(all="ignore"):
        fixed = [on_constants(e.residual, places, np.zeros(1)) for e, places in sites if _fixes_value(e)]
        if fixed:
            values = np.concatenate([-residual / slope for residual, slope in fixed])
            return np.mean(values[np.isfinite(values)].tolist() or [0.0]).item()
        if not any(field.value in equation.coefficients for equation, _ in sites):
            inner = domain.frame.to_user(domain.pieces[0].interior(4)[0])
            sites = [(problem.equations[0], (inner[:, :, None], None))]

        def sums(exponents: Array) -> Array:
            """The sum of the squared residuals, and its slope."""
            pairs = [on_constants(equation.residual, places, 10.0**exponents) for equation, places in sites]
            return np.sum([np.real(np.conj(r) * [r, slope]).sum(axis=1) for r, slope in pairs], axis=0)

        exponents = np.array(zeros(lambda exponents: np.tanh(np.nan_to_num(sums(exponents)[1])), -12.0, 12.0))
        return (
            float(10.0 ** exponents[np.nan_to_num(sums(exponents)[0], nan=np.inf).argmin()]) if len(exponents) else 1.0
        )
