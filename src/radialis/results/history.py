"""A solution in time, as one polynomial in t on each step, and the numbers that are taken from it."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity, Reading
from radialis.errors import ProblemError
from radialis.language import graph
from radialis.language.graph import Expr, Measure
from radialis.problem.evolution import Span
from radialis.results.over_time import OverTime
from radialis.results.slabs import DEVIATIONS, Slab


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
            whole = OverTime(self.span, self.slabs, self.within, measure, accuracy)
            self._readings[measure, accuracy] = whole.crossing() if measure.kind == "when" else whole.integral()
            self.is_read_too_soon |= whole.is_read_too_soon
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
