"""The field that a nonlinear problem starts from."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.errors import ProblemError, located
from radialis.geometry.faces import Seam
from radialis.geometry.frame import Frame
from radialis.geometry.quadrature import gauss
from radialis.geometry.roots import zeros
from radialis.language import graph, tensors
from radialis.language.calculus import partial
from radialis.language.compiler import Program
from radialis.language.graph import Expr
from radialis.problem.conditions import Conditions
from radialis.problem.equations import Equation
from radialis.problem.statement import Problem
from radialis.solver.equations.iterates import Iterate, Jets, NetworkIterate, Sites, formula_iterate

Site = tuple[Equation, tuple[Array, Any]]  # with points and normals, shape (axis, point, 1)


def first_formulas(problem: Problem) -> list[Expr]:
    """For each component: [guess], else 0 for a vector and a constant that suits the conditions for a scalar."""
    formulas: list[Expr] = []
    levels = _Levels(problem) if problem.fields.keys() - problem.guess.keys() else None
    for name, field in problem.fields.items():
        guess, count = problem.guess.get(name), len(tensors.components(field))
        if guess is None:
            guess = graph.ZERO if levels is None or tensors.shape_of(field) else graph.constant(levels.of(field))
        if guess is not graph.ZERO and tensors.shape_of(guess) != tensors.shape_of(field):
            with located(f"[guess] {name}", problem.keys["guess"].get(name)):
                raise ProblemError(f"the field is {tensors.describe(field)}, not {tensors.describe(guess)}")
        formulas += [guess] * count if guess is graph.ZERO else tensors.components(guess)
    return formulas


def first_iterate(problem: Problem, guess: Approximation | None, known: Sequence[Expr]) -> Iterate:
    """An earlier solution where it reaches, else `first_formulas`. The networks fit the fields less `known`."""
    start = formula_iterate(first_formulas(problem))
    if guess is None:
        return start
    if guess.frame.dimension != problem.domain.dimension or len(guess.levels) != problem.component_count:
        raise ProblemError("guess: this solution has other fields or another dimension")

    network = NetworkIterate(
        Approximation(guess.patchwork, guess.weights, guess.levels, guess.sizes) if known else guess
    )

    def earlier(wanted: Sequence[Expr], sites: Sites, frame: Frame) -> Jets:
        own, fallback = network(wanted, sites, frame), start(wanted, sites, frame)
        own = {leaf: values if problem.is_complex else values.real for leaf, values in own.items()}
        return {leaf: np.where(np.isnan(values), fallback[leaf], values) for leaf, values in own.items()}

    return earlier


def smoothing_problem(problem: Problem) -> Problem | None:
    """Laplace's equation with the values that the boundary fixes, where those vary and nothing else gives a start."""
    if problem.guess or problem.component_count > 1 or problem.equations[0].order > 2:
        return None
    fixed = {entry for entry in problem.conditions if len(entry.equations) == 1 and _fixes_value(entry.equations[0])}
    residuals = {entry.equations[0].residual for entry in fixed}
    if not fixed or (len(residuals) == 1 and not residuals.pop().uses & graph.POSITION):
        return None
    ((name, field),) = problem.fields.items()
    if tensors.shape_of(field):
        return None
    laplace, free = (Equation(problem.scope.formula(f"{op}({name})"), "", "") for op in ("laplace", "dn"))
    smoothing = copy.copy(problem)
    smoothing.keys = {**problem.keys, "equations": f"laplace({name}) = 0"}
    smoothing.equations, smoothing.constraints, smoothing.reports, smoothing.interfaces = [laplace], [], {}, []
    smoothing.conditions = [entry if entry in fixed else Conditions("", (free,)) for entry in problem.conditions]
    return smoothing


def _fixes_value(equation: Equation) -> bool:
    return equation.is_linear and not equation.order and len(equation.coefficients) == 1


class _Levels:
    """Constants for the scalar fields. Each is found with those before it in place, and the later ones at 1."""

    def __init__(self, problem: Problem) -> None:
        domain, frame = problem.domain, problem.domain.frame
        self._walls: list[Site] = []
        for face in domain.faces:
            if not isinstance(face.label, Seam):
                points, _, normals = face.locate(gauss(4)[0][None])
                places = frame.to_user(points)[:, :, None], frame.vectors_to_user(normals)[:, :, None]
                self._walls += [(equation, places) for equation in problem.conditions[face.label].equations]
        inner = frame.to_user(domain.pieces[0].interior(4)[0])[:, :, None]
        self._inside: list[Site] = [(equation, (inner, None)) for equation in problem.equations]
        scalars = [field for field in problem.fields.values() if not tensors.shape_of(field)]
        self._known: dict[Expr, Any] = {field: self._fixed(field) for field in scalars}

    def of(self, field: Expr) -> complex:
        """The mean of the values that the boundary fixes, else the positive constant that balances it best, else 1."""
        if self._known[field] is None:
            with np.errstate(all="ignore"):
                self._known[field] = self._balanced(field)
        return self._known[field]

    def _fixed(self, field: Expr) -> complex | None:
        values = []
        with np.errstate(all="ignore"):
            for equation in dict(self._walls):
                if _fixes_value(equation) and field.value in equation.coefficients:
                    places = np.concatenate([own for other, own in self._walls if other is equation], axis=2)
                    source, slope = Program([equation.source, equation.coefficients[field.value]])(*places)
                    values += np.ravel(source / slope + 0 * places[0][0]).tolist()
        return np.mean([value for value in values if np.isfinite(value)] or [0.0]).item() if values else None

    def _harmless(self, field: Expr, inside: list[Site], others: dict[Expr, Any]) -> float:
        """1, unless the field's units make the equations explode there."""
        for equation, places in inside:
            known = dict.fromkeys(graph.leaves([equation.residual], graph.FIELD), 0.0) | others
            (slopes,) = Program([partial(equation.residual, field)])(
                *places, known | {field: np.array([0.0, 0.5, 1.0])}
            )
            at_zero, halfway, at_one = (np.abs(slopes) + np.zeros((1, 3))).max(axis=0)
            if np.isfinite(at_zero) and not at_one <= min(1e4 * halfway, 1e300):
                return 0.0
        return 1.0

    def _balanced(self, field: Expr) -> float:
        walls, inside = (
            [site for site in sites if field.value in site[0].coefficients] for sites in (self._walls, self._inside)
        )
        if not (sites := walls or inside):
            return 1.0
        programs = [(Program([e.residual, partial(e.residual, field)]), e, places) for e, places in sites]
        others = {leaf: 1.0 if level is None else level for leaf, level in self._known.items()}

        def sums(exponents: Array) -> Array:
            """The sum of the squared residuals, and its slope."""
            total = np.zeros((2, len(exponents)))
            for program, equation, places in programs:
                known = dict.fromkeys(graph.leaves([equation.residual], graph.FIELD), 0.0) | others
                outputs = program(*places, known | {field: 10.0**exponents})
                residual, slope = (np.broadcast_to(own, (places[0].shape[1], len(exponents))) for own in outputs)
                total += np.real(np.conj(residual) * [residual, slope]).sum(axis=1)
            return total

        exponents = np.array(zeros(lambda exponents: np.tanh(np.nan_to_num(sums(exponents)[1])), -12.0, 12.0))
        if not len(exponents):
            return self._harmless(field, inside, others)
        return float(10.0 ** exponents[np.nan_to_num(sums(exponents)[0], nan=np.inf).argmin()])
