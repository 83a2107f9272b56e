"""Whether formulas really jump where they switch."""

from collections.abc import Container, Sequence

import numpy as np

from radialis.arrays import Array
from radialis.errors import format_point
from radialis.geometry.domain import Domain
from radialis.geometry.levels import on_zero
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.features import switches
from radialis.language.graph import ONE, ZERO, Expr
from radialis.language.primitives import COMPARISONS
from radialis.problem.evolution import Span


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


def any_values(formulas: Sequence[Expr]) -> dict[Expr, float]:
    jets = graph.leaves(formulas, graph.FIELD)
    return dict(zip(jets, 0.1 * np.sqrt(np.arange(2, len(jets) + 2)), strict=True))


def is_jump(found: Array) -> Array:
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
    outputs = Program(formulas)(around, None, any_values(formulas))
    jumps = is_jump(np.array([np.broadcast_to(output, around.shape[1:]) for output in outputs]))
    chosen = jumps.any(axis=0) & (jumps.mean(axis=1) > 0.05).any()
    return points[:, chosen], normals[:, chosen]
