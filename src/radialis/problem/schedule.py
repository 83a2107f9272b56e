"""What the formulas say about time: when they switch, and which steps would pass over a pulse."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.domain import Domain
from radialis.geometry.roots import zeros
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.features import is_missed, markers, switches
from radialis.language.graph import Expr
from radialis.language.intervals import Bounds, affine_forms
from radialis.problem.evolution import Span
from radialis.problem.statement import Problem
from radialis.problem.unknowns import formulas_of

BREAK_LIMIT = 20_000


class Schedule:
    """`breaks` are the times at which a step must end, the end of the span included."""

    def __init__(self, span: Span, domain: Domain, formulas: Sequence[Expr]) -> None:
        start, end, clock = span
        self._time = graph.coordinate(domain.dimension)  # so that formulas can be bounded over space and time
        formulas = [self._spelt_out(own, clock) for own in formulas if own.uses & graph.TIME]
        self.has_data = bool(formulas)  # whether any of them depends on the time
        self.breaks = self._breaks(formulas, start, end)

        centre, self._halves = domain.extent
        self._centre, axes = domain.frame.to_user(centre), np.eye(domain.dimension + 1)
        axes[:-1, :-1] = domain.frame.axes
        found = markers(formulas)
        leaves = [set(graph.leaves([own], graph.POSITION)) for own in found]
        # Between two breaks, since a formula may be huge where a switch hides it. Shape (marker, stretch).
        self._bounds, self._heights, stops = Bounds(found, axes), np.zeros((0, 0)), np.array([start, *self.breaks])
        if found:
            low, high = self._ranges(stops[:-1], stops[1:])
            self._heights = np.where((100 * low < high) & (high < np.inf), high, np.inf)
        sharp = [own for own, heights in zip(leaves, self._heights, strict=True) if np.isfinite(heights).any()]
        self.has_pulses = any(self._time in own for own in sharp)
        self.has_spots = any(own - {self._time} for own in sharp)  # narrow in space, and they may come and go

    def _breaks(self, formulas: Sequence[Expr], start: float, end: float) -> list[float]:
        nodes, slack = graph.ordered(formulas, graph.POSITION), 1e-12 * (end - start)
        # These two make a sawtooth.
        levels = [graph.apply("cos", own.args[0]) for own in nodes if own.op == "tan"]
        levels += [own.args[0] for own in nodes if own.op == "atan2"] + switches(formulas)
        levels = [level for level in levels if graph.leaves([level], ~0) == [self._time]]
        forms, axis = affine_forms(graph.ordered(levels), self._time.value + 1), self._time.value
        exact = [-forms[own][-1] / forms[own][axis] for own in levels if own in forms and forms[own][axis]]
        stated = np.unique([start, *(time for time in exact if start < time < end)])
        if (is_close := (np.diff(stated) <= 10 * slack) & (np.diff(stated) > 1e-14 * np.abs(stated[1:]))).any():
            time = stated[is_close.argmax()]
            raise ProblemError(f"time: what begins at {time:g} lasts less than 1e-11 of the span, which is the limit")
        found = [time for own in levels if own not in forms for time in self._zeros(own, start, end)]
        times = np.unique([*exact, *found, end])
        times = times[(times > start + slack) & (times <= end)]
        if len(times := times[np.append(np.diff(times) > slack, True)]) > BREAK_LIMIT:
            raise ProblemError(f"time: the formulas switch more than {BREAK_LIMIT:,} times, which is the limit")
        return list(times.tolist())

    @classmethod
    def of(cls, problem: Problem) -> "Schedule":
        assert problem.span is not None
        constraints = graph.with_integrands([residual for _, residual in problem.constraints])
        return cls(problem.span, problem.domain, formulas_of(problem.governing()) + constraints)

    def _spelt_out(self, formula: Expr, clock: Expr) -> Expr:
        def rule(node: Expr) -> Expr:
            if node.op == "parameter":
                return self._time if node is clock else graph.constant(node.value.default)
            return self._spelt_out(node.value, clock) if node.op == "outside" else node

        return graph.rewrite(formula, rule)

    def _zeros(self, level: Expr, start: float, end: float) -> list[float]:
        axis = self._time.value
        program, stops = Program([level]), np.linspace(start, end, 65).tolist()
        return [
            zero
            for low, high in zip(stops, stops[1:], strict=False)
            for zero in zeros(lambda times: program({axis: times})[0] + 0 * times, low, high + 1e-9 * (high - low))
        ]

    def _ranges(self, starts: Array, ends: Array) -> Array:
        """Shape (low or high, marker, span), over the whole domain."""
        ones = np.ones(len(starts))
        centres, halves = (
            np.vstack([self._centre * ones, (starts + ends) / 2]),
            np.vstack([self._halves * ones, (ends - starts) / 2]),
        )
        return np.array([[part * ones for part in pair] for pair in self._bounds(centres, halves)]).swapaxes(0, 1)

    def is_steep(self, start: float, times: Array) -> bool:
        """Whether a pulse rises or falls so fast that those times may integrate it badly."""
        if not self.has_pulses:
            return False
        times = np.append(start + 1e-6 * (times[0] - start), times)
        highs = self._ranges(times, times)[1]
        heights = self._heights[:, min(bisect_left(self.breaks, times[0]), len(self.breaks) - 1)]
        return bool(is_missed(highs.min(axis=1), highs.max(axis=1), heights).any())

    def hides_pulse(self, start: float, times: Array) -> bool:
        """Whether something happens between `start` and the last of `times` that none of them shows."""
        if not self.has_pulses:
            return False
        early = start + 1e-6 * (times[0] - start)  # a switch at the start is not inside
        highs = self._ranges(np.append(early, times), np.append(times[-1], times))[1]
        heights = self._heights[:, min(bisect_left(self.breaks, early), len(self.breaks) - 1)]
        return bool(is_missed(highs[:, 1:].max(axis=1), highs[:, 0], heights).any())
