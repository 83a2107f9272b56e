"""The numbers that are taken from the whole span: when something first happens, and integrals in time."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev, legendre

from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity, Reading
from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.quadrature import gauss
from radialis.language import graph
from radialis.language.calculus import is_linear_quantity
from radialis.language.features import level_of
from radialis.language.graph import Expr, Measure
from radialis.language.primitives import SWITCHES
from radialis.problem.evolution import Span
from radialis.problem.schedule import Schedule
from radialis.results.slabs import DEVIATIONS, Slab

Stretch = tuple[Slab, float, float]  # a part of a step
_INSIDE = 1e-9  # of a stretch: this far from an end, a switch there is not seen
_HALVINGS = 200
_BLUR = 1 + DEVIATIONS  # the number of the version that has the error within a step


class OverTime:
    """One measure over the steps `slabs`. `within` gives the networks at a time in one of them."""

    is_read_too_soon = False  # whether the crossing fell into an unchecked step

    def __init__(
        self,
        span: Span,
        slabs: Sequence[Slab],
        within: Callable[[Slab, float], Approximation],
        measure: Measure,
        accuracy: float,
    ) -> None:
        self._span, self._slabs, self._within, self._measure, self._accuracy = span, slabs, within, measure, accuracy
        self._formulas = graph.with_integrands([measure.integrand])
        self._has_rate = any(leaf.value.rate for leaf in graph.leaves(self._formulas, graph.FIELD))

    def _taken(self, formula: Expr, slab: Slab, time: float) -> Quantity:
        return Quantity(self._within(slab, time), formula, 0.1 * self._accuracy)

    def _stretches(self) -> Iterator[Stretch]:
        """The steps, parted where the formula itself switches or has a pulse that their nodes would miss."""
        schedule = Schedule(self._span, self._slabs[0].patchwork.domain, self._formulas)
        for slab in self._slabs:
            slack, start = _INSIDE * (slab.end - slab.start), slab.start
            stops = [slab.end, *(own for own in schedule.breaks[::-1] if start + slack < own < slab.end - slack)]
            while stops:
                length = stops[-1] - start
                if length > slack and schedule.hides_pulse(start, start + length * _lobatto(6)[0][1:]):
                    stops.append(start + length / 2)
                else:
                    yield slab, start, stops[-1]
                    start = stops.pop()

    def _samples(self, formula: Expr, stretch: Stretch, depth: int = 4) -> list[tuple[float, float, Any]]:
        """Times in order, with the value and a curve for the slope. They have the turning points, so show each dip."""
        slab, start, end = stretch
        count = len(slab.series[0]) + 3
        nodes = start + (end - start) * np.clip(chebyshev.chebpts2(count) / 2 + 0.5, _INSIDE, 1 - _INSIDE)
        values = [self._value(time, formula, slab) for time in nodes]
        curve: Any = Chebyshev.fit(nodes, values, count - 1)
        if depth and np.abs(curve.coef[-2:]).sum() > max(1e-3 * np.ptp(values), 0.03 * np.abs(values).min()):
            halves = (slab, start, (start + end) / 2), (slab, (start + end) / 2, end)
            return [sample for half in halves for sample in self._samples(formula, half, depth - 1)]
        turns = [own.real for own in curve.deriv().roots() if not own.imag and start < own.real < end]
        pairs = [*zip(nodes, values, strict=True), *((time, self._value(time, formula, slab)) for time in turns)]
        return [(time, value, curve.deriv()) for time, value in sorted(pairs)]

    def _value(self, time: float, formula: Expr, slab: Slab) -> float:
        return float(self._taken(formula, slab, time).versions[0])

    def _changes(self, formula: Expr, stretch: Stretch, sign: float) -> Iterator[tuple[float, float]]:
        """Where `formula` ceases to have `sign`, and each later change, with its slope: infinite where it jumps."""
        from scipy.optimize import brentq

        (slab, start, end), before = stretch, None
        for time, value, slope in self._samples(formula, stretch):
            if sign * value <= 0 and before is None:
                yield start, np.inf
            elif sign * value <= 0:
                root = brentq(self._value, before, time, (formula, slab), 1e-14 * (end - start))
                yield root, slope(root)
            before, sign = time, sign if sign * value > 0 else -sign

    def crossing(self) -> Reading:
        """The first time at which the formula reaches zero."""
        formula = self._measure.integrand
        first = self._taken(formula, self._slabs[0], self._span.start).versions
        sign = np.sign(first[0]) if self._measure.place == "==" else 1.0
        if not sign * first[0] > 0:
            return Reading(np.full(len(first), self._span.start), 0.0, 0.0, 0.0)
        for stretch in self._stretches():
            for time, slope in self._changes(formula, stretch, sign):
                slab = stretch[0]
                found, doubt = self._taken(formula, slab, time), (slab.end - slab.start) * slab.is_unchecked
                self.is_read_too_soon = slab.is_unchecked
                return Reading(time - found.versions / slope, found.taking_error / abs(slope) + doubt, 0.0, 0.0)
        raise ProblemError(f"that does not happen by the end, at the time {self._slabs[-1].end:g}")

    def integral(self) -> Reading:
        """Gauss's rule between the formula's jumps, halved where Lobatto's rule disagrees."""
        switches = [own for own in graph.ordered([self._measure.integrand], graph.MEASURE) if own.op in SWITCHES]
        levels = [level for level in map(level_of, switches) if not level.uses & graph.COMPLEX]
        parts, moves = [], []
        for slab, start, end in self._stretches():
            cuts = {start, end}
            for level in levels:
                sign = np.sign(self._taken(level, slab, start + _INSIDE * (end - start)).versions[0])
                for time, slope in self._changes(level, (slab, start, end), sign) if sign else ():
                    cuts.add(time)
                    moves.append(self._moved_jump(level, slab, time, slope))
            stops = sorted(cuts)
            parts += [self._both((slab, *pair)) for pair in pairwise(stops)]
        for _ in range(_HALVINGS):
            total, doubt = np.sum([part[1] for part in parts], axis=0), sum(part[0] for part in parts)
            if not doubt > 0.03 * self._accuracy * max(abs(total[0]), 0.1 * abs(total[-2])):
                break
            slab, start, end = parts.pop(int(np.argmax([part[0] for part in parts])))[2]
            parts += [self._both((slab, start, (start + end) / 2)), self._both((slab, (start + end) / 2, end))]
        errors, sizes = abs(total[-3]) + doubt, (0.1 * abs(total[-2]), abs(total[-1]))
        return Reading(total[:-3] + sum(moves), errors, *sizes, has_limit=bool(np.isfinite(total[0])))

    def _moved_jump(self, level: Expr, slab: Slab, time: float, slope: float) -> Array:
        """What each version gains because its jump comes a little sooner or later."""
        step = 1e-6 * (slab.end - slab.start)
        before, after = (self._taken(self._measure.integrand, slab, time + own).versions[0] for own in (-step, step))
        versions = self._taken(level, slab, time).versions
        return np.asarray((after - before) * (versions - versions[0]) / slope)

    def _both(self, stretch: Stretch) -> tuple[float, Array, Stretch]:
        count = len(stretch[0].series[0])
        fine, poor = (self._summed(stretch, *rule(count)) for rule in (gauss, _lobatto))
        return abs(fine[0] - poor[0]), fine, stretch

    def _summed(self, stretch: Stretch, nodes: Array, weights: Array) -> Array:
        """The versions, then the error of taking, the size and the natural size."""
        (slab, start, end), formula = stretch, self._measure.integrand
        found = [self._taken(formula, slab, start + (end - start) * x).as_reading() for x in nodes]
        table = np.array(
            [[*own.values, own.error, max(abs(own.values[0]), 10 * own.scale), own.natural] for own in found]
        )
        blurs = table[:, _BLUR] - table[:, 0]
        if slab.is_unchecked and self._has_rate:  # the polynomial misses the jump at the step's start
            table[:, -3] += np.abs(blurs)
        if (start, end) == (slab.start, slab.end):  # that error turns within a step, so only its square adds up
            shares = np.minimum(np.abs(blurs / np.maximum(abs(table[:, -2]), 1e-300)), 1)
            table[:, _BLUR] = table[:, 0] + blurs * shares * (not is_linear_quantity(formula))
        return np.asarray((end - start) * weights @ table)


@cache
def _lobatto(count: int) -> tuple[Array, Array]:
    """On [0, 1]. It has the ends, so it sees a jump that comes before Gauss's first node."""
    last = np.eye(count)[-1]
    nodes = np.concatenate([[-1], legendre.legroots(legendre.legder(last)), [1]])
    weights = 1 / (count * (count - 1) * legendre.legval(nodes, last) ** 2)
    return np.clip(nodes / 2 + 0.5, 1e-12, 1 - 1e-12), weights
