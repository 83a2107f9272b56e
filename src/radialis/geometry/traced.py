"""curve(...): the shape inside a loop that two formulas trace."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry import shapes
from radialis.geometry.roots import zeros
from radialis.language.calculus import derivative
from radialis.language.compiler import Program
from radialis.language.features import switches
from radialis.language.graph import Expr
from radialis.language.table_ranges import check_tables

TURN_LIMIT = 10_000  # of x or y
_GAP = 0.01  # of its size. A continuous curve such as abs(s)^0.2 leaves less between neighbouring floats
_I = np.complex128(1j)  # Python's own would raise where a cusp's velocity divides

Trace = Callable[[Any], tuple[Any, Any]]  # complex points and velocities


def traced_shape(position: Sequence[Expr], start: float, end: float) -> shapes.Shape:
    if start == end:
        raise ProblemError("it is empty: the parameter has no range")
    program = Program([*position, *(derivative(part, 0) for part in position)])

    def trace(t: Any) -> tuple[Any, Any]:
        x, y, dx, dy = program([t])
        with np.errstate(invalid="ignore"):
            return x + _I * y + 0 * t, dx + _I * dy + 0 * t

    shapes.check_range(max(abs(start), abs(end)))
    probes = np.linspace(start, end, 257)
    if not (defined := np.isfinite(points := trace(probes)[0])).all():
        t = probes[np.argmin(defined)]
        raise ProblemError(f"it is undefined at {t:g}: {program.culprit(np.array([t]))}")
    shapes.check_range(np.abs(points).max())
    check_tables(list(position), lambda formulas: Program(formulas)([probes]))
    _check_continuous(trace, probes)
    kinks = {t for level in switches(list(position)) for t in _zeros_of(level, start, end)}
    margin = 1e-9 * (end - start)
    stops = [start, *sorted(t for t in kinks if start + margin < t < end - margin), end]
    stops = [t for t, later in zip(stops, [*stops[1:], math.inf], strict=True) if later - t > margin]
    if len(stops) > 2:
        _check_joints(trace, np.array(stops[1:-1]), margin, np.abs(points - points[0]).max())
    return shapes.curve(trace, stops)


def _check_joints(trace: Trace, joints: Array, margin: float, size: float) -> None:
    """A jump, unlike a cusp, stays as wide when it is seen from nearer."""
    far, near = (np.abs(trace(joints + step)[0] - trace(joints - step)[0]) for step in (margin, 1e-3 * margin))
    _refuse_jumps(joints[(near > 0.9 * far) & (near > 1e-6 * size)])


def _refuse_jumps(places: Array) -> None:
    for t in places[:1]:
        raise ProblemError(f"it jumps or is infinite where its parameter is {t:.6g}")


def _check_continuous(trace: Trace, probes: Array) -> None:
    """Where the velocities do not account for a chord, the half that they account for less is followed."""

    def chords(lows: Array, highs: Array) -> tuple[Array, Array]:
        (first, second), velocities = trace(np.array([lows, highs]))
        with np.errstate(all="ignore"):
            run = np.where(np.isfinite(velocities), velocities, 0).mean(axis=0) * (highs - lows)
            return np.abs(second - first), np.abs(second - first - run)

    lengths, misses = chords(probes[:-1], probes[1:])
    if not (is_odd := misses > 0.3 * lengths).any():
        return
    lows, highs, size = probes[:-1][is_odd], probes[1:][is_odd], 64 * np.percentile(lengths, 75)
    if len(lows) > 30:
        velocities = trace(np.sort(np.random.default_rng(0).uniform(probes[0], probes[-1], 20 * TURN_LIMIT)))[1]
        if np.count_nonzero(np.diff([velocities.real > 0, velocities.imag > 0])) > TURN_LIMIT:
            raise ProblemError(f"it turns back more than {TURN_LIMIT:,} times, which is the limit")
    for _ in range(50):
        middles = (lows + highs) / 2
        is_lower = chords(lows, middles)[1] > chords(middles, highs)[1]
        lows, highs = np.where(is_lower, lows, middles), np.where(is_lower, middles, highs)
        if (highs - lows).max() < 1e-15 * np.abs(probes).max():
            break
    _refuse_jumps(lows[chords(lows, highs)[0] > _GAP * size])


def _zeros_of(level: Expr, start: float, end: float) -> list[float]:
    program = Program([level])
    return zeros(lambda t: program([t])[0], start, end)
