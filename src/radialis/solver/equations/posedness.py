"""Refusing problems that have no solution, or many, or that the solver does not cover."""

from functools import cache, reduce
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, unit_orders
from radialis.errors import ProblemError, format_point, located
from radialis.geometry.faces import Face, Seam
from radialis.geometry.quadrature import gauss
from radialis.language.features import switches_on_field
from radialis.problem.equations import Equation
from radialis.problem.statement import Problem
from radialis.solver.equations.forms import Form, along, split_operator
from radialis.solver.equations.gathering import Tagged
from radialis.solver.equations.iterates import Sites
from radialis.solver.equations.linear import LinearProblem


def check_scope(problem: Problem) -> None:
    for equation in problem.all_equations():
        with located(equation.place, equation.text):
            if switches_on_field(equation.residual):
                _check_kink(problem, equation)
            if not equation.coefficients:
                raise ProblemError("the field cancels out of it")


def _check_kink(problem: Problem, equation: Equation) -> None:
    """The jump may come only from the divergence of a flux that has a kink."""
    written = [equation.residual]
    if equation in problem.equations:
        tagged = Tagged(problem)
        written = [tagged.residuals[equation]]
        written += map(tagged.plain, tagged.differentiated(written))
    if any(switches_on_field(own) for own in written):
        raise ProblemError("it jumps with the field, which makes a free boundary; that is not supported yet")
    if problem.span or problem.domain.dimension > 2:
        raise ProblemError(
            "a coefficient has a kink at some value of the field, which needs a steady problem in one or two "
            "dimensions; round it off, as (a + b + sqrt((a - b)^2 + 0.01^2))/2 does max(a, b)"
        )


def check_type(linear: LinearProblem) -> None:
    """The equation must not be hyperbolic, and a part has a condition just where something can come in."""
    if not linear.is_single:
        return _check_system(linear)
    (equation,) = linear.interior.equations
    diffusion = split_operator(linear.operator, linear.dimension)[0]
    is_elliptic = equation.order == 2
    if not equation.is_linear:  # its type is that of its solution, which is not known yet
        is_elliptic = True
    elif linear.dimension > 1:
        is_elliptic, is_hyperbolic = _signature(diffusion)
        if is_hyperbolic:
            with located(equation.place, equation.text):
                raise ProblemError(
                    "it is hyperbolic, as a wave equation is, so conditions all round do not pose it well"
                )
    highest = [c for orders, c in linear.operator.items() if sum(orders) == 2]
    for face in linear.domain.faces:
        if not isinstance(face.label, Seam) and (linear.walls[face.label] is None or not is_elliptic):
            _check_face(linear, face, max((np.abs(c).max() for c in highest), default=0.0))


def _signature(diffusion: list[list[Any]]) -> tuple[bool, bool]:
    """Whether the tensor is regular somewhere, and whether it is real and of both signs somewhere."""
    trace = sum(row[k] for k, row in enumerate(diffusion))
    margin = reduce(np.minimum, [2 * row[k].real - sum(map(abs, row)) for k, row in enumerate(diffusion)])
    if (margin > 1e-14 * np.abs(trace)).all():  # Gershgorin's theorem
        return True, False
    entries = np.broadcast_arrays(*(entry for row in diffusion for entry in row))
    tensors = np.stack(entries, axis=-1).reshape(-1, len(diffusion), len(diffusion))
    sizes = np.linalg.svd(tensors, compute_uv=False)
    slack, is_real = 1e-15 * sizes[:, 0], np.abs(tensors.imag).max(axis=(1, 2)) <= 1e-15 * sizes[:, 0]
    strengths = np.linalg.eigvalsh(tensors.real)
    is_mixed = (strengths[:, 0] < -slack) & (strengths[:, -1] > slack)
    return bool((sizes[:, -1] > slack).any()), bool((is_real & is_mixed).any())


def damps(operator: Operator, dimension: int) -> bool:
    """Whether an equation's reaction has the sign that the maximum principle needs."""
    return (0,) * dimension not in operator or _is_nonnegative(split_operator(operator, dimension)[2])


def absorbs(form: Form, operator: Operator, normals: Array) -> bool:
    """The same for a condition."""
    zero = (0,) * len(normals)
    value = operator.get(zero, 0.0)
    if zero in operator and not np.count_nonzero(value):
        return False
    if form.order != 1:
        return not form.order
    outward = sum(operator.get(unit_orders(len(normals), axis), 0.0) * n for axis, n in enumerate(normals))
    return _is_nonnegative(value * np.conj(outward)) and bool(np.all((outward != 0) | (value != 0)))


def _is_nonnegative(values: Any) -> bool:
    return bool(np.all(np.real(values) >= 0) and not np.any(np.imag(values)))


def check_direction(linear: LinearProblem) -> None:
    """Diffusion backward in time blows up at once, and so does a wave with the wrong sign."""
    (equation, *_), zero = linear.interior.equations, (0,) * linear.dimension
    if not (linear.is_single and equation.is_linear and linear.dtype is float and equation.order == 2):
        return
    terms, sites = equation.coefficients, Sites(linear.probes)
    rate = max(jet.rate for jet in terms)
    if rate and not any(jet.rate and any(jet.orders) for jet in terms):
        mass = linear.interior.rows(sites, rate)[0][0][zero]
        trace = sum(c for orders, c in linear.interior.operator(linear.probes, None, 0).items() if 2 in orders)
        if np.all(mass * trace > 0):
            with located(equation.place, equation.text):
                raise ProblemError("with these signs the finest ripples grow fastest, so it has no stable solution")


@cache
def _waves(dimension: int) -> Array:
    """Half turns in a few planes, which lie askew to the axes beyond two dimensions. The shape is (wave, axis)."""
    angles = np.arange(60)[:, None] * (np.pi / 60) + 0.01
    turn = np.concatenate([np.cos(angles), np.sin(angles)], axis=1)
    if dimension == 2:
        return turn
    askew = np.linalg.qr(np.cos(np.outer(*[np.arange(1, dimension + 1)] * 2)))[0]
    return np.concatenate(
        [turn @ own[:, pair].T for own in (askew, np.eye(dimension)) for pair in ([0, 1], [1, 2], [0, 2])]
    )


def _check_system(linear: LinearProblem) -> None:
    """The highest derivatives of each block must lose no direction, or the boundary cannot hold the fields."""
    if linear.dimension == 1 or not linear.interior.is_linear:
        return
    waves = _waves(linear.dimension)
    for block in linear.structure.blocks:
        entries = [
            sum((c * (waves**orders).prod(axis=1)[:, None] for orders, c in row.get(k, {}).items()), 0 * waves[:, :1])
            for row in linear.structure.principal_part(linear.rows, block)
            for k in block
        ]
        symbols = np.stack(np.broadcast_arrays(*entries), axis=-1).reshape(len(waves), -1, len(block), len(block))
        for axis in (3, 2):
            symbols = symbols / np.maximum(np.abs(symbols).max(axis=(0, axis), keepdims=True), 1e-300)
        determinants = np.linalg.det(symbols)  # shape (direction, probe)
        is_real = np.abs(determinants.imag).max(axis=0) < 1e-13
        if (is_real & (determinants.real.min(axis=0) < 1e-14) & (determinants.real.max(axis=0) > -1e-14)).mean() > 0.3:
            raise linear.interior.refusal(
                "it is not elliptic: its highest derivatives cancel in some direction, "
                "so conditions all round do not pose it well",
                block[0],
            )


def _check_face(linear: LinearProblem, face: Face, typical_diffusion: float) -> None:
    points, _, normals = face.locate(gauss(6)[0][None])
    assert normals is not None
    diffusion, wind, _ = split_operator(linear.interior.operator(points), linear.dimension)
    across = along(diffusion, normals)
    outflow = np.real(sum(b * n for b, n in zip(wind, normals, strict=True)))
    diffuses, calm = np.abs(across) > 1e-12 * typical_diffusion, 1e-12 * max(np.abs(b).max() for b in wind)
    has_condition = linear.walls[face.label] is not None
    wrong = ~diffuses & (outflow > calm) if has_condition else diffuses | (outflow < -calm)
    if wrong.any():
        place = format_point(linear.frame.to_user(points)[:, wrong.argmax()])
        cause = (
            f"the wind carries the field out at {place}, so there is no solution for most conditions there; "
            "give that part []"
            if has_condition
            else f"the solution is not unique, because the equation needs a condition at {place}"
        )
        raise ProblemError(f"[boundary] {linear.problem.conditions[face.label].key}: {cause}")
