"""What the formulas say about time: when they switch, and which steps would pass over a pulse."""

from collections.abc import Sequence

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.geometry.domain import Domain
from radialis.geometry.roots import zeros
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.features import SEEN, markers, switches
from radialis.language.graph import Expr
from radialis.language.intervals import Bounds, affine_forms
from radialis.problem.evolution import Span
from radialis.problem.statement import Problem

BREAK_LIMIT = 20_000
_FAINT = 1e-17  # of a pulse's full height


class Schedule:
    """`breaks` are the times at which a step must end, the end of the span included."""

    def __init__(self, span: Span, domain: Domain, formulas: Sequence[Expr]) -> None:
        start, end, clock = span
        self._time = graph.coordinate(domain.dimension)  # so that formulas can be bounded over space and time
        formulas = [self._spelt_out(own, clock) for own in formulas if own.uses & graph.TIME]
        self.has_data = bool(formulas)  # whether any of them depends on the time
        slack = 1e-12 * (end - start)
        levels = [level for level in switches(formulas) if graph.leaves([level], ~0) == [self._time]]
        times = np.unique([own for level in levels for own in self._zeros(level, start, end)] + [end])
        times = times[(times > start + slack) & (times <= end)]
        self.breaks: list[float] = times[np.append(np.diff(times) > slack, True)].tolist()
        if len(self.breaks) > BREAK_LIMIT:
            raise ProblemError(f"time: the formulas switch more than {BREAK_LIMIT:,} times, which is the limit")

        centre, self._halves = domain.extent
        self._centre, axes = domain.frame.to_user(centre), np.eye(domain.dimension + 1)
        axes[:-1, :-1] = domain.frame.axes
        found = [own for own in markers(formulas) if self._time in graph.leaves([own], graph.POSITION)]
        self._bounds, self._heights = Bounds(found, axes), np.zeros(0)
        if found:
            low, high = self._ranges(np.array([start]), np.array([end]))[:, :, 0]
            self._heights = np.where((100 * low < high) & (high < np.inf), high, np.inf)

    @classmethod
    def of(cls, problem: Problem) -> "Schedule":
        assert problem.span is not None
        terms = [(own.residual, *(strength for _, strength in own.point_sources)) for own in problem.governing()]
        return cls(problem.span, problem.domain, [formula for own in terms for formula in own])

    def _spelt_out(self, formula: Expr, clock: Expr) -> Expr:
        def rule(node: Expr) -> Expr:
            if node.op == "parameter":
                return self._time if node is clock else graph.constant(node.value.default)
            return self._spelt_out(node.value, clock) if node.op == "outside" else node

        return graph.rewrite(formula, rule)

    def _zeros(self, level: Expr, start: float, end: float) -> list[float]:
        axis = self._time.value
        if (form := affine_forms(graph.ordered([level]), axis + 1).get(level)) is not None:
            return [-form[-1] / form[axis]] if form[axis] else []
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

    def hides_pulse(self, start: float, times: Array) -> bool:
        """Whether something happens between `start` and the last of `times` that none of them shows."""
        if not np.isfinite(self._heights).any():
            return False
        early = start + 1e-6 * (times[0] - start)  # a switch at the start is not inside
        highs = self._ranges(np.append(early, times), np.append(times[-1], times))[1]
        return bool(((highs[:, 1:].max(axis=1) < SEEN * highs[:, 0]) & (highs[:, 0] > _FAINT * self._heights)).any())
