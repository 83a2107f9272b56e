"""Which jumps in an equation's formulas the join can honour. It keeps the field and a*grad(u).n continuous."""

from collections.abc import Container, Sequence

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point, located
from radialis.geometry.domain import Domain
from radialis.geometry.faces import as_pairs
from radialis.geometry.levels import on_zero
from radialis.geometry.pieces import Piece, any_contains
from radialis.language import graph
from radialis.language.calculus import derivative, partial
from radialis.language.compiler import Program
from radialis.language.features import switches
from radialis.language.graph import ZERO, Expr
from radialis.problem.statement import Problem
from radialis.solver.forms import Form, split_operator


def check_interfaces(problem: Problem, settled: set[Expr]) -> bool:
    """Returns whether the material changes anywhere.

    The derivative of a jump is a source on the interface. Pointwise rows drop it, so the join must make it zero.
    """
    (equation,), domain = problem.equations, problem.domain
    leading = {jet: c for jet, c in equation.coefficients.items() if sum(jet.orders) == equation.order}
    if not problem.scope.has_differentiated_switch and not any(c.has_switch for c in leading.values()):
        return False
    with located(equation.place, equation.text):
        fluxes, factors, inner = _fluxes(problem, equation.text)
        if place := _jump(inner, domain):
            raise ProblemError(f"a formula that jumps near {place} is differentiated twice")
        # What is left of the highest derivatives without the fluxes, and of the fluxes without the slopes.
        outside, rests = dict(leading), []
        for axis, flux in enumerate(fluxes):
            slopes = [leaf for leaf in graph.leaves([flux], graph.FIELD) if any(leaf.value.orders)]
            rests.append(graph.substitute(flux, dict.fromkeys(slopes, ZERO)))
            for leaf in slopes:
                jet = derivative(leaf, axis).value
                outside[jet] = outside.get(jet, ZERO) - partial(flux, leaf)
        if place := _jump(factors, domain) or _jump(list(outside.values()), domain, beside=list(leading.values())):
            (name,) = problem.fields
            raise ProblemError(
                f"the coefficient of the highest derivative jumps near {place}, which is ambiguous. If the flux is "
                f"continuous there, write div(k*grad({name})); if the slope is, divide through by the coefficient"
            )
        if not (place := _jump(fluxes, domain)):
            return False
        if not equation.is_linear:
            raise ProblemError(f"the flux's formula jumps near {place}; if nonlinear, that is not supported yet")
        place = _jump(rests, domain, along_normal=True)
        if place or (len(fluxes) == 2 and (place := _jump([_skew(fluxes)], domain, beside=list(leading.values())))):
            raise ProblemError(
                f"near {place} the flux jumps other than by a symmetric conductivity, which is not supported yet"
            )
        if place := _jump(fluxes, domain, skipped=settled):
            raise ProblemError(f"the material changes near {place} along no line or ellipse; give it in [regions]")
    return True


def junction_doubt(form: Form, domain: Domain, piece: Piece) -> float:
    """How many times larger than it looks a patch's error may be, for the materials that meet at its vertices.

    Where three or more meet, or two at a wall, the field may go as r^mu with mu down to 1/sqrt(contrast).
    The error then gathers over about 1/mu scales below the patch's own.
    """
    vertices = np.array([face.start for face in piece.faces])  # type: ignore[union-attr]
    radius = max(1e-5 * min(np.subtract(piece.high, piece.low)), 30 * domain.frame.rounding)
    around = as_pairs((vertices[:, None] + radius * np.exp(2j * np.pi * (np.arange(24) + 0.37) / 24)).ravel())
    inside = any_contains(domain.pieces, around, 0.0)
    (xx, _), (_, yy) = split_operator(form.operator(around[:, inside]), 2)[0]
    strengths: Array = np.full(len(inside), np.nan)
    strengths[inside] = np.log(np.abs(xx * yy) + 1e-300) / 2
    strengths = strengths.reshape(len(vertices), -1)
    changes = (np.abs(strengths - np.roll(strengths, 1, axis=1)) > 0.1).sum(axis=1)
    junctions = strengths[changes >= np.where(np.isnan(strengths).any(axis=1), 1, 3)]
    return float(np.exp((np.nanmax(junctions) - np.nanmin(junctions)) / 2)) if len(junctions) else 1.0


def _skew(fluxes: Sequence[Expr]) -> Expr:
    """The part of a conductivity tensor that the equation's coefficients do not show."""
    slopes = {leaf.value.orders: leaf for leaf in graph.leaves(fluxes, graph.FIELD)}
    first, second = (
        partial(f, slopes[o]) if o in slopes else ZERO for f, o in zip(fluxes, ((0, 1), (1, 0)), strict=True)
    )
    return first - second


def _fluxes(problem: Problem, text: str) -> tuple[list[Expr], list[Expr], list[Expr]]:
    """The switching terms gathered as div(F): F by axis, the factors outside them, and what is differentiated in F.

    The equation is read again with a tag added to each such derivative, and the tags' coefficients are the factors.
    """
    tagged: dict[Expr, tuple[Expr, int]] = {}

    def differentiate(formula: Expr, axis: int) -> Expr:
        if not formula.has_switch and not formula.uses & graph.MEASURE:
            return derivative(formula, axis)
        tag = graph.measure(graph.Measure("tag", formula, None, axis))
        tagged[tag] = formula, axis
        return derivative(formula, axis) + tag

    (residual,) = problem.scope.rebuilt(differentiate).residuals(text)
    untagged = dict.fromkeys(tagged, ZERO)
    inner = graph.leaves([formula for formula, _ in tagged.values()], graph.MEASURE)
    fluxes, factors = [ZERO] * problem.domain.dimension, []
    for tag in (tag for tag in graph.leaves([residual], graph.MEASURE) if tag not in inner):
        formula, axis = tagged[tag]
        factors.append(graph.substitute(partial(residual, tag), untagged))
        fluxes[axis] = fluxes[axis] + factors[-1] * graph.substitute(formula, untagged)
    return fluxes, factors, [graph.substitute(tagged[tag][0], untagged) for tag in inner]


def _jump(
    formulas: Sequence[Expr],
    domain: Domain,
    beside: Sequence[Expr] = (),
    skipped: Container[Expr] = (),
    along_normal: bool = False,
) -> str | None:
    """A place inside the domain where a formula jumps by more than its own rounding, or that of those `beside` it.

    With `along_normal` the formulas are a vector, and only its part across the interface counts.
    """
    frame, jets = domain.frame, graph.leaves([*formulas, *beside], graph.FIELD)
    known = dict(zip(jets, np.sqrt(np.arange(2, len(jets) + 2)), strict=True))  # any values will do
    for level in (level for level in switches(formulas) if level not in skipped):
        points, normals = on_zero(level, domain)
        within = np.all([domain.contains(points + side * frame.precision * normals) for side in (-10, 10)], axis=0)
        if not within.any():
            continue
        points, normals = points[:, None, within], normals[:, None, within]
        around = frame.to_user(points + frame.rounding * np.array([[-400], [-4], [4], [400]]) * normals)
        outputs = Program([*formulas, *beside])(around, None, known)
        found: Array = np.array(
            [np.broadcast_to(output, around.shape[1:]) for output in outputs]
        )  # (formula, step, point)
        sizes = np.nanmax(np.abs(found), axis=(1, 2), initial=0)
        found, noise = (
            found[: len(formulas)],
            1e-12 * np.maximum(sizes[: len(formulas)], sizes[len(formulas) :].max(initial=0)),
        )
        if along_normal:
            found, noise = (
                (found * frame.vectors_to_user(normals)).sum(axis=0, keepdims=True),
                1e3 * noise.max(keepdims=True),
            )
        # A jump is larger than the change over a hundred times the step on either side.
        with np.errstate(invalid="ignore"):
            before, across, after = np.abs(np.diff(found, axis=1)).swapaxes(0, 1)
            jumps = (across > before + after) & (across > noise[:, None])
        if (jumps.mean(axis=1) > 0.05).any():
            return format_point(frame.to_user(points)[:, 0, np.median(np.flatnonzero(jumps.any(axis=0))).astype(int)])
    return None
