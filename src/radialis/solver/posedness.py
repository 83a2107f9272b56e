"""Refusing problems that have no solution, or many, or that the solver does not cover."""

import numpy as np

from radialis.approximation.tree import Node
from radialis.arrays import Array
from radialis.errors import ProblemError, format_point, located
from radialis.geometry.faces import Face, Seam
from radialis.geometry.quadrature import gauss
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.problem.statement import Problem
from radialis.solver.estimate import Estimate, noise
from radialis.solver.forms import Form, split_operator
from radialis.solver.linear import LinearProblem
from radialis.solver.patches import Tiling

_SUSPECT = 30.0  # amplification of noise, from which a resonance must be ruled out
_SINGULAR = 3e10


def check_scope(problem: Problem) -> None:
    """`solve` takes one scalar equation of first or second order."""
    if problem.component_count > 1:
        raise ProblemError("fields: several fields, and vector fields, are not supported yet")
    for equation in problem.all_equations():
        with located(equation.place, equation.text):
            if _switches_on_field(equation.residual):
                raise ProblemError("it jumps with the field, which makes a free boundary; that is not supported yet")
            if not equation.coefficients:
                raise ProblemError("the field cancels out of it")
            if equation.order > 2:
                raise ProblemError("derivatives above the second are not supported yet")
    with located("equations", problem.equations[0].text):
        if not problem.equations[0].order:
            raise ProblemError("it has no derivative of the field, so it is not a differential equation")
    for entry in problem.conditions:
        if len(entry.equations) > 1:
            raise ProblemError(
                f"[boundary] {entry.key}: the equation takes one condition on a part, not {len(entry.equations)}"
            )


def _switches_on_field(residual: Expr) -> bool:
    nodes = graph.ordered([residual], graph.FIELD) if residual.has_switch else []
    return any(node.op in ("where", "sign") and node.args[0].uses & graph.FIELD for node in nodes)


def check_type(linear: LinearProblem) -> None:
    """The equation must not be hyperbolic, and a part has a condition just where something can come in."""
    equation = linear.interior.equation
    diffusion = split_operator(linear.operator, linear.dimension)[0]
    is_elliptic = equation.order == 2
    if not equation.is_linear:  # its type is that of its solution, which is not known yet
        is_elliptic = True
    elif linear.dimension == 2:
        (xx, xy), (_, yy) = diffusion
        determinant, slack = xx * yy - xy * xy, 1e-15 * np.abs(xx + yy) ** 2
        is_elliptic = bool(np.any(np.abs(determinant) > slack))
        if np.any((np.real(determinant) < -slack) & (np.abs(np.imag(determinant)) <= slack)):
            with located(equation.place, equation.text):
                raise ProblemError(
                    "it is hyperbolic, as a wave equation is, so conditions all round do not pose it well"
                )
    highest = [c for orders, c in linear.operator.items() if sum(orders) == 2]
    for face in linear.domain.faces:
        if not isinstance(face.label, Seam) and (linear.walls[face.label] is None or not is_elliptic):
            _check_face(linear, face, max((np.abs(c).max() for c in highest), default=0.0))


def _check_face(linear: LinearProblem, face: Face, typical_diffusion: float) -> None:
    points, _, normals = face.locate(gauss(6)[0][None])
    assert normals is not None
    diffusion, wind, _ = split_operator(linear.interior.operator(points), linear.dimension)
    across = sum(
        a * m * n for row, m in zip(diffusion, normals, strict=True) for a, n in zip(row, normals, strict=True)
    )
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


class Anchors:
    """The groups of pieces whose level nothing but a constraint fixes, and the constraints to solve with."""

    def __init__(self, tiling: Tiling) -> None:
        linear, self._problem = tiling.linear, tiling.linear.problem
        groups = _connected(tiling.roots)
        self.floating = [group for group in groups if _floats(linear, group)]
        self.residuals: list[Expr] = [residual for _, residual in self._problem.constraints]
        self.is_short = len(self.floating) > len(self.residuals)
        if self.is_short:  # stand-ins, only to tell a problem with no solution from one with many
            (field,) = self._problem.fields.values()
            points = [linear.frame.to_user(group[0].piece.interior(2)[0])[:, 0] for group in self.floating]
            self.residuals = [graph.measure(graph.Measure("at", field, tuple(point.tolist()))) for point in points]
        self.fix_levels = len(self.floating) == len(self.residuals)
        self.groups = (self.floating + groups * len(self.residuals))[: len(self.residuals)]
        for group in self.groups:  # each spring needs a seam to act on
            patch = next((tiling.patches[root] for root in group if root in tiling.patches), None)
            patch = patch or max(tiling.patches.values(), key=lambda other: max(other.widths))
            tiling.split(patch, tiling.longest_axes(patch)[:1])

    def check(self, estimate: Estimate, tol: float, is_final: bool) -> None:
        """A spring that stays stretched bears a flux that the problem has no place for."""
        if not self.residuals:
            return
        stretches, doubts = np.abs(estimate.state.strains[0]), np.abs(estimate.deviation.strains).max(axis=0)
        limit = (
            np.maximum(tol * estimate.size, 10 * doubts) if is_final else np.maximum(tol * estimate.size, 1e3 * doubts)
        )
        name = next(iter(self._problem.fields))
        for spring in np.flatnonzero(stretches > limit):
            if spring >= len(self.floating):
                raise ProblemError(
                    "constraints: there is no solution; the conditions already fix the field, and it does not meet them"
                )
            raise ProblemError(
                f"[boundary]: there is no solution, because the fluxes through the boundary do not balance the source. "
                f"Correct them, or fix {name} on some part"
            )
        if self.is_short and is_final:
            where = " on a separate piece of the domain" * (len(self._problem.domain.pieces) > 1)
            raise ProblemError(
                f"[boundary]: the solution is not unique, because any constant can be added to {name}{where}. "
                f'Fix {name} on some part, or add constraints = ["mean({name}) = 0"]'
            )


def _connected(roots: list[Node]) -> list[list[Node]]:
    """Pieces of the domain, grouped where a periodic pair joins them."""
    groups: list[tuple[set[Seam], list[Node]]] = []
    for root in roots:
        seams, members = {label for label in root.piece.labels if isinstance(label, Seam)}, [root]
        for other in [group for group in groups if group[0] & seams]:
            groups.remove(other)
            seams, members = seams | other[0], other[1] + members
        groups.append((seams, members))
    return [members for _, members in groups]


def _floats(linear: LinearProblem, roots: list[Node]) -> bool:
    walls = {linear.walls[label] for root in roots for label in root.piece.labels if not isinstance(label, Seam)}
    forms: list[Form] = [linear.interior, *filter(None, walls)]
    return not any((0,) * linear.dimension in form.orders for form in forms)


def resonance_shares(estimate: Estimate) -> Array | None:
    """Where to refine so as to rule out a resonance; None once it is ruled out.

    A resonance amplifies noise as much as the patches' own error lets it, so its response never settles.
    """
    system = estimate.system
    probe = [
        (noise((1, *load.shape[1:]), 7 + k) / load.shape[2] ** 0.5).astype(load.dtype)
        for k, load in enumerate(estimate.data)
    ]
    response = estimate.constrained.solve(probe).loads
    gain = system.norms(response)[0]
    if gain < _SUSPECT:
        return None
    defects = [
        load * (np.arange(load.shape[2]) >= batch.layout.coarse)
        for load, batch in zip(response, system.batches, strict=True)
    ]
    change = system.norms(estimate.constrained.solve(defects).loads)[0]
    if gain > 30 * _SINGULAR or (gain > _SINGULAR and change > 0.05 * gain):
        data = max(float(np.abs(load).max()) for load in estimate.data)
        cause = (
            "there is no solution"
            if np.hypot(estimate.spread, abs(estimate.mean)) > 1e-5 * gain * data
            else "the solution is not unique"
        )
        raise ProblemError(
            f"equations: {cause}, because the problem is at a resonance: a field that is not zero meets "
            "the equation and its conditions without their sources"
        )
    if change < max(0.05 * gain, 0.3 * _SUSPECT):
        return None
    values = [own[0] for own in system.sample(system.weights(response))]
    return estimate.shares(estimate.overlap_rows(values), defects)
