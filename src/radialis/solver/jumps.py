"""Whether formulas really jump where they switch, and what materials that meet at a point do to the error."""

import itertools
import math
from collections.abc import Container, Sequence

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, format_point
from radialis.geometry.domain import Domain
from radialis.geometry.faces import as_pairs
from radialis.geometry.levels import on_zero
from radialis.geometry.pieces import Piece, any_contains
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.features import switches
from radialis.language.graph import ONE, ZERO, Expr
from radialis.language.primitives import COMPARISONS
from radialis.problem.evolution import Span
from radialis.problem.schedule import Schedule
from radialis.problem.statement import Problem
from radialis.solver.forms import Form, split_operator
from radialis.solver.iterates import Sites

_TURNS = np.exp(2j * np.pi * (np.arange(24) + 0.37) / 24)


def junction_doubt(form: Form, domain: Domain, piece: Piece) -> float:
    """How many times larger than it looks a patch's error may be, for the materials that meet at its vertices.

    Where three or more meet, or two at a wall, the field may go as r^mu with mu down to 1/sqrt(contrast).
    The error then gathers over about 1/mu scales below the patch's own.
    """
    vertices = np.array([face.start for face in piece.faces])  # type: ignore[union-attr]
    radius = max(1e-5 * min(np.subtract(piece.high, piece.low)), 30 * domain.frame.rounding)
    around = as_pairs((vertices[:, None] + radius * _TURNS).ravel())
    return _contrast(form, domain, around, changes_inside=3, most_at_wall=0.0)


def edge_doubt(form: Form, domain: Domain, piece: Piece) -> float:
    """The same along the edges of a solid's patch, where four materials meet, or two at an inward edge of the wall."""
    low, high = np.array(piece.low), np.array(piece.high)
    offsets, rings = max(1e-5 * (high - low).min(), 30 * domain.frame.precision) * as_pairs(_TURNS), []
    for axis, *ends in itertools.product(range(3), (low, high), (low, high)):
        middle = [ends[0][axis - 2], ends[1][axis - 1], (low[axis] + high[axis]) / 2]
        rings.append(np.roll(np.array(middle)[:, None] + np.vstack([offsets, 0 * offsets[0]]), axis + 1, axis=0))
    return max(_contrast(form, domain, np.hstack(rings), changes_inside=4, most_at_wall=0.6) / 2, 1.0)


def _contrast(form: Form, domain: Domain, around: Array, changes_inside: int, most_at_wall: float) -> float:
    """Its root, on the rings of points that pass so many changes, or one and more than a share of the domain."""
    inside, doubt = any_contains(domain.pieces, around, 0.0), 1.0
    for component, row in enumerate(form.rows(Sites(around[:, inside])) if inside.any() else ()):
        diffusion = split_operator(row.get(component, {}), len(around))[0]
        strengths: Array = np.full(len(inside), np.nan)
        strengths[inside] = np.log(np.abs(math.prod(own[k] for k, own in enumerate(diffusion))) + 1e-300) / len(around)
        strengths, shares = strengths.reshape(-1, len(_TURNS)), inside.reshape(-1, len(_TURNS)).mean(axis=1)
        changes = (np.abs(strengths - np.roll(strengths, 1, axis=1)) > 0.1).sum(axis=1)
        if len(junctions := strengths[(changes >= np.where(shares < 1, 1, changes_inside)) & (shares > most_at_wall)]):
            doubt = max(doubt, float(np.exp((np.nanmax(junctions) - np.nanmin(junctions)) / 2)))
    return doubt


def at_some_times(formulas: Sequence[Expr], span: Span | None) -> list[Expr]:
    """Formulas without the time, which between them show each jump in space that `formulas` ever have."""
    timed = [own for own in formulas if own.uses & graph.TIME and own.has_switch]
    if span is None or not timed:
        return list(formulas)
    clocked = [own for own in graph.ordered(timed, graph.TIME) if own.op in COMPARISONS and own.uses == graph.TIME]
    # Those that hold only briefly would be missed at any few times.
    forced = [graph.substitute(own, dict.fromkeys(clocked, truth)) for own in timed for truth in (ZERO, ONE) if clocked]
    times = span.start + (span.end - span.start) * np.array([0.003, 0.031, 0.13, 0.29, 0.47, 0.61, 0.79, 0.97])
    shown = [graph.substitute(own, {span.clock: graph.constant(time)}) for own in timed + forced for time in times]
    return list(dict.fromkeys([*shown, *(own for own in formulas if own not in timed)]))


def check_rates(problem: Problem) -> None:
    """The rate of a jump is an impulse, which no step would see."""
    span, domain = problem.span, problem.domain
    assert span is not None
    for formula in (own for own in problem.switches_in_time if own.uses & graph.TIME):
        if place := find_jump(at_some_times([formula], span), domain, skipped=switches([formula])):
            raise ProblemError(f"diff(..., t) is taken of a jump that moves, near {place}; smooth the jump")
        points = domain.frame.to_user(np.hstack([piece.interior(4)[0] for piece in domain.pieces]))
        known, program = _any_values([formula]), Program([formula])
        for time in Schedule(span, domain, [formula]).breaks[:-1]:
            steps = (1e-11 * (span.end - span.start) + 1e-15 * abs(time)) * np.array([[-400], [-4], [4], [400]])
            found = program(points, None, {**known, span.clock: time + steps})[0] + np.zeros((4, points.shape[1]))
            if _jumps(found[None]).any():
                raise ProblemError(f"diff(..., t) is taken of a formula that jumps at t = {time:g}; make that a ramp")


def _any_values(formulas: Sequence[Expr]) -> dict[Expr, float]:
    jets = graph.leaves(formulas, graph.FIELD)
    return dict(zip(jets, 0.1 * np.sqrt(np.arange(2, len(jets) + 2)), strict=True))


def _jumps(found: Array) -> Array:
    """Of values (formula, step, point). A jump is larger than the change over a hundred times the step each side."""
    noise = 1e-12 * np.nanmax(np.abs(found), axis=(1, 2), initial=0)
    with np.errstate(invalid="ignore"):
        before, across, after = np.abs(np.diff(found, axis=1)).swapaxes(0, 1)
        return np.asarray((across > before + after) & (across > noise[:, None]))


def find_jump(formulas: Sequence[Expr], domain: Domain, skipped: Container[Expr] = ()) -> str | None:
    """A place inside the domain where a formula jumps by more than its own rounding."""
    for level in (level for level in switches(formulas) if level not in skipped):
        if count := (points := jump_sites(formulas, level, domain)[0]).shape[1]:
            return format_point(domain.frame.to_user(points)[:, (count - 1) // 2])
    return None


def jump_sites(formulas: Sequence[Expr], level: Expr, domain: Domain) -> tuple[Array, Array]:
    """The points of the frame at which formulas jump across the zeros of `level`, and the normals there."""
    frame = domain.frame
    points, normals = on_zero(level, domain)
    within = np.all([domain.contains(points + side * frame.precision * normals) for side in (-10, 10)], axis=0)
    points, normals = points[:, within], normals[:, within]
    if not within.any():
        return points, normals
    around = frame.to_user(points[:, None] + frame.rounding * np.array([[-400], [-4], [4], [400]]) * normals[:, None])
    outputs = Program(formulas)(around, None, _any_values(formulas))
    jumps = _jumps(np.array([np.broadcast_to(output, around.shape[1:]) for output in outputs]))
    chosen = jumps.any(axis=0) & (jumps.mean(axis=1) > 0.05).any()
    return points[:, chosen], normals[:, chosen]
