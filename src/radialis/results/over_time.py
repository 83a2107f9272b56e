"""The numbers that are taken from the whole span: when something first happens, and integrals in time."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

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
_CLEAR = 2.0  # times its estimated error, by which a value must miss zero


class Sample(NamedTuple):
    time: float
    value: float
    error: float  # absolute, with a margin
    slope: Any = None  # a function of the time, near this one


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

    def _sample(self, formula: Expr, slab: Slab, time: float) -> Sample:
        found = self._taken(formula, slab, time)
        if not np.isfinite(value := float(found.versions[0])):
            raise _undefined(time)
        return Sample(time, value, _CLEAR * (np.abs(found.versions - value).max() + found.taking_error))

    def _samples(self, formula: Expr, stretch: Stretch, depth: int = 4) -> list[Sample]:
        """In order. They have the turning points, so show each dip."""
        slab, start, end = stretch
        count = len(slab.series[0]) + 3
        nodes = start + (end - start) * np.clip(chebyshev.chebpts2(count) / 2 + 0.5, _INSIDE, 1 - _INSIDE)
        found = [self._sample(formula, slab, time) for time in nodes]
        values = [own.value for own in found]
        curve: Any = Chebyshev.fit(nodes, values, count - 1)
        if depth and np.abs(curve.coef[-2:]).sum() > max(1e-3 * np.ptp(values), 0.03 * np.abs(values).min()):
            halves = (slab, start, (start + end) / 2), (slab, (start + end) / 2, end)
            return [sample for half in halves for sample in self._samples(formula, half, depth - 1)]
        slope = curve.deriv()
        turns = [own.real for own in slope.roots() if not own.imag and start < own.real < end]
        found += [self._sample(formula, slab, time) for time in turns]
        return [own._replace(slope=slope) for own in sorted(found)]

    def _changes(
        self, formula: Expr, stretch: Stretch, samples: Sequence[Sample], sign: float
    ) -> Iterator[tuple[float, float]]:
        """Where `formula` ceases to have `sign`, and each later change, with its slope: infinite where it jumps."""
        from scipy.optimize import brentq

        (slab, start, end), before = stretch, None
        for time, value, _, slope in samples:
            if sign * value <= 0 and before is None:
                yield start, np.inf
            elif sign * value <= 0:
                root = brentq(lambda t: self._sample(formula, slab, t).value, before, time, xtol=1e-14 * (end - start))
                yield root, slope(root)
            before, sign = time, sign if sign * value > 0 else -sign

    def crossing(self) -> Reading:
        """The first time at which the formula reaches zero."""
        formula, span = self._measure.integrand, self._span
        first = self._taken(formula, self._slabs[0], span.start).versions
        if np.isnan(first[0]):
            raise _undefined(span.start)
        sign = np.sign(first[0]) if self._measure.place == "==" else 1.0
        if sign * first[0] <= 0:
            return Reading(np.full(len(first), span.start), 0.0, 0.0, 0.0)
        reading, checked = None, list[Sample]()
        for stretch in self._stretches():
            slab, samples = stretch[0], self._samples(formula, stretch)
            if not reading and (change := next(self._changes(formula, stretch, samples, sign), None)):
                reading = self._read_crossing(slab, *change)
            passed = [own.time for own in samples if sign * own.value < -own.error]
            checked += [] if slab.is_unchecked else [own for own in samples if not passed or own.time < passed[0]]
            if passed:
                break
        if (graze := _first_graze(checked, sign)) is not None:  # it happens either then or much later
            reading = reading or Reading(np.full(len(first), graze), 0.0, 0.0, 0.0)
            return reading._replace(error=reading.error + checked[-1].time - graze)
        if not reading:
            raise ProblemError(f"that does not happen by the end, at the time {self._slabs[-1].end:g}")
        return reading

    def _read_crossing(self, slab: Slab, time: float, slope: float) -> Reading:
        found, doubt = self._taken(self._measure.integrand, slab, time), (slab.end - slab.start) * slab.is_unchecked
        self.is_read_too_soon = slab.is_unchecked
        return Reading(time - found.versions / slope, found.taking_error / abs(slope) + doubt, 0.0, 0.0)

    def integral(self) -> Reading:
        """Gauss's rule between the formula's jumps, halved where Lobatto's rule disagrees."""
        switches = [own for own in graph.ordered([self._measure.integrand], graph.MEASURE) if own.op in SWITCHES]
        levels = [level for level in map(level_of, switches) if not level.uses & graph.COMPLEX]
        parts, moves = [], []
        for stretch in self._stretches():
            slab, start, end = stretch
            cuts = {start, end}
            for level in levels:
                samples = self._samples(level, stretch)
                sign = np.sign(samples[0].value)
                for time, slope in self._changes(level, stretch, samples, sign) if sign else ():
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


def _undefined(time: float) -> ProblemError:
    return ProblemError(f"the condition is undefined at the time {time:g}")


def _first_graze(samples: Sequence[Sample], sign: float) -> float | None:
    """When the values first come within their error of zero, if they later draw back clear of it."""
    first, widest = None, 0.0
    for time, value, error, _ in samples:
        if sign * value <= error:
            first, widest = time if first is None else first, max(widest, error)
        elif first is not None and sign * value > widest:
            return first
    return None


@cache
def _lobatto(count: int) -> tuple[Array, Array]:
    """On [0, 1]. It has the ends, so it sees a jump that comes before Gauss's first node."""
    last = np.eye(count)[-1]
    nodes = np.concatenate([[-1], legendre.legroots(legendre.legder(last)), [1]])
    weights = 1 / (count * (count - 1) * legendre.legval(nodes, last) ** 2)
    return np.clip(nodes / 2 + 0.5, 1e-12, 1 - 1e-12), weights
