"""A solution in time, as one polynomial in t on each step, and the numbers that are taken from it."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import legendre

from radialis.approximation.patchwork import Approximation, Patchwork
from radialis.approximation.quantities import Quantity, Reading
from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.language import graph
from radialis.language.graph import Expr, Measure
from radialis.problem.evolution import Span
from radialis.results.over_time import OverTime

DEVIATIONS = 2  # that are carried from step to step. The error within a step is one more


class Slab(NamedTuple):
    """One step. For each group, `series` has Legendre coefficients (degree, version, patch, neuron).

    The versions are the solution, then its deviations. Within the step the solution is off by about `blur` times
    its last coefficient.
    """

    start: float
    end: float
    patchwork: Patchwork
    series: Sequence[Array]
    blur: float = 0.0
    is_sharp: bool = True  # whether that vanishes at the end, as it does for fields with rates
    is_unchecked: bool = False  # whether it follows a clash too closely to be trusted
    lost: float = 0.0  # relative to the fields' sizes: the ripples that the steps so far may have damped

    def solution(self, times: Array) -> list[Array]:
        """Shape (time, patch, neuron)."""
        factors = legendre.legvander(2 * (times - self.start) / (self.end - self.start) - 1, len(self.series[0]) - 1)
        return [np.tensordot(factors, own[:, 0], 1) for own in self.series]

    def weights(self, time: float, rate: int = 0) -> list[Array]:
        """Shape (version, patch, neuron), with the error within the step after the carried deviations."""
        count, length = len(self.series[0]), self.end - self.start
        x = 2 * (time - self.start) / length - 1
        factors = legendre.legval(x, legendre.legder(np.eye(count), rate, 2 / length))
        blur = self.blur * (count**2 / length) ** rate * (1 if rate or not self.is_sharp else min(15 * abs(1 - x), 1))
        found = [np.tensordot(factors, own, 1) for own in self.series]
        place = min(1 + DEVIATIONS, len(found[0]))
        return [
            np.insert(own, place, blur * series[-1, 0], axis=0) for own, series in zip(found, self.series, strict=True)
        ]


class History:
    """`parameters` has the unknown constants, with shape (version, 1), and `known` the singular fields."""

    def __init__(
        self, span: Span, starts: Mapping[int, Sequence[Expr]], parameters: Mapping[Expr, Any], known: Sequence[Expr]
    ) -> None:
        self.span, self.starts, self.parameters, self.known = span, starts, parameters, known
        self.slabs: list[Slab] = []
        self.ends: list[float] = []
        self.is_read_too_soon = False  # whether a `when` fell into an unchecked step
        self._readings: dict[tuple[Measure, float], Reading] = {}
        self.sizes: Any = None  # for each component: what its error is judged against

    def add(self, slab: Slab) -> None:
        self.slabs.append(slab)
        self.ends.append(slab.end)

    def at(self, time: float) -> Approximation:
        """At the end of a step, that step has it."""
        self.span.check(time)
        if time > self.ends[-1] + 1e-12 * (self.span.end - self.span.start):
            raise ProblemError(f"the solution reaches only to the time {self.ends[-1]:.9g}")
        return self.within(self.slabs[min(bisect_left(self.ends, time), len(self.ends) - 1)], time)

    def within(self, slab: Slab, time: float, rate: int = 0) -> Approximation:
        weights, zeros = slab.weights(time, rate), np.zeros(len(self.sizes))
        found = Approximation(slab.patchwork, weights, zeros, self.sizes, self.known)
        found.parameters, found.series = {**self.parameters, self.span.clock: time}, self
        found.unseen = slab.lost
        found.rate = lambda order: self.within(slab, time, rate + order)
        if time <= self.span.start and not rate:
            found.given = self.starts
        return found

    def networks(self, slab: Slab, time: float) -> Approximation:
        """The solution without its singular fields."""
        found = self.within(slab, time).without_deviations()
        found.known, found.given = (), {}
        return found

    def judged(self) -> "History":
        """Without the versions that are no errors, but nudges."""
        if len(self.slabs[0].series[0][0]) == 1 + DEVIATIONS:
            return self
        other = History(
            self.span,
            self.starts,
            {leaf: own[: 2 + DEVIATIONS] for leaf, own in self.parameters.items()},
            self.known,
        )
        other.sizes = self.sizes
        for slab in self.slabs:
            other.add(slab._replace(series=[own[:, : 1 + DEVIATIONS] for own in slab.series]))
        return other

    def read(self, measure: Measure, here: Approximation, accuracy: float) -> Reading:
        if measure.time is not None:
            return self._at_time(measure, here, accuracy)
        if (measure, accuracy) not in self._readings:  # inside another, it is asked for at every time
            whole = OverTime(self, measure, accuracy, 1 + DEVIATIONS)
            self._readings[measure, accuracy] = whole.crossing() if measure.kind == "when" else whole.integral()
        return self._readings[measure, accuracy]

    def _at_time(self, measure: Measure, here: Approximation, accuracy: float) -> Reading:
        """The time may be a number with an error of its own."""
        assert measure.time is not None
        time, leaf = Quantity(here, measure.time, accuracy), graph.measure(measure._replace(time=None))
        reading = Quantity(self.at(time.value), leaf, accuracy).as_reading()
        if not (shifts := time.versions - time.value).any() and not time.taking_error:
            return reading
        step = (
            1e-6
            * (self.span.end - self.span.start)
            * (1 if time.value < self.ends[-1] - 1e-6 * (self.span.end - self.span.start) else -1)
        )
        slope = (Quantity(self.at(time.value + step), leaf, accuracy).versions[0] - reading.values[0]) / step
        return reading._replace(
            values=reading.values + slope * shifts, error=reading.error + abs(slope) * time.taking_error
        )
