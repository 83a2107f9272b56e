"""The steps that a run has taken so far, and what they say about the next."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.problem.statement import Problem
from radialis.results.history import History
from radialis.results.slabs import DEVIATIONS
from radialis.solver.equations.iterates import Iterate, NetworkIterate
from radialis.solver.stepping.character import rings
from radialis.solver.stepping.past import Versions, first_version
from radialis.solver.stepping.radau import radau
from radialis.solver.stepping.record import Entry, Record
from radialis.solver.stepping.settings import SHORTEST, Settings
from radialis.solver.stepping.step import Step
from radialis.solver.stepping.stepper import Stepper

_log = logging.getLogger("radialis")


class Trail:
    """`past` has the fields at `time`, then their rates. Steps up to `excused_until` follow a clash."""

    def __init__(self, problem: Problem, settings: Settings, versions: Mapping[Expr, Array], count: int) -> None:
        """`versions` has the unknown constants' values in each of `count` versions."""
        assert problem.span is not None
        self.span, self.settings, self.count = problem.span, settings, count
        self.time = self.excused_until = self.span.start
        self.duration = self.span.end - self.span.start
        self.stepper = stepper = Stepper(problem, radau(settings.stages), versions, settings.in_space)
        self._linear, self._scaling, self.record = stepper.linear, stepper.scaling, Record(stepper.scaling)
        self._columns = {leaf: values[:, None] for leaf, values in versions.items()}
        self.past: list[Iterate] = [stepper.start.past(own, self._columns, count) for own in stepper.start.formulas]
        shown = {leaf: np.insert(own, 1 + DEVIATIONS, own[0], axis=0) for leaf, own in self._columns.items()}
        self.history = History(self.span, stepper.start.given, shown, stepper.linear.known)
        self.history.sizes = np.zeros(len(self._linear.scales))
        self.tallest = np.zeros(len(problem.fields))
        self.is_smooth = False  # whether the last step may be extended into the next
        self._rings = rings(self._linear)

    @property
    def shortest(self) -> float:
        return SHORTEST * self.duration + 1e-14 * abs(self.time)

    def keep_first(self, steps: int) -> None:
        del self.record[steps:], self.history.slabs[steps:], self.history.ends[steps:]

    def clashes(self) -> bool:
        """Let point sources switch, and say whether the fields now miss their conditions."""
        start, nudge = self.stepper.start, 1e-13 * self.duration + 4e-16 * abs(self.time)
        changes = start.switched(self.time - nudge, self.time + nudge) if self.record else []
        for rate, formulas in enumerate(changes):
            old: Any = self.past[rate]
            more = (1.0, start.past(formulas, self._columns, self.count))
            self.past[rate] = Versions(old.patchwork, old.weights, [*old.others, more])
        if len(self.past) > 1 or not start.has_rate.any():  # a wave never smooths a clash
            return False
        if self.record:
            clash = start.clash(self.past[0], self.time - nudge, self.time + nudge)
            is_tied = any(own.residual.uses & graph.TIME for form in self._linear.contacts for own in form.equations)
            return bool(changes) or is_tied or clash > 0.1 * self.settings.tol * self.size()
        return start.is_rough or start.clash(self.past[0], None, self.time) > 0.1 * start.slack(self.settings.tol)

    def _may_extend(self, length: float) -> bool:
        return self.is_smooth and length < 4.5 * (self.record[-1].end - self.record[-1].start)

    def foreseen(self, length: float) -> Iterate | None:
        """The fields in the middle of the next step."""
        if not self.record:
            return None
        time = self.time + length / 2 * self._may_extend(length)
        return NetworkIterate(self.history.networks(self.history.slabs[-1], time))

    def guess(self, times: Array, end: float, earlier: Step | None) -> Iterate:
        if earlier and earlier.end == end:
            return Versions(earlier.system.patchwork, earlier.weights)
        if self._may_extend(end - self.time):
            return Versions(self.history.slabs[-1].patchwork, self.history.slabs[-1].solution(times))
        return first_version(self.past[0], len(times))

    def sizes(self) -> Array:
        """Of the last steps, or of what is to come."""
        found = [entry.sizes for entry in self.record[-2:]] + [0 * self.tallest]
        if self.settings.ahead:
            times, sizes = self.settings.ahead
            found.append(0.7 * sizes[min(np.searchsorted(times, self.time), len(times) - 1)])
        return np.max(found, axis=0)

    def size(self) -> float:
        sizes = self.record.reference(self.record[-1].magnitudes, self.sizes()) if self.record else self.sizes()
        is_first = not self.record and self.stepper.start.has_rate.any()
        return max(float((sizes / self._scaling.scales).max()), self.stepper.start.slack(1.0) if is_first else 0.0)

    def reference(self, step: Step) -> Array:
        """The sizes that a step's errors are judged against."""
        sizes = self.record.reference(step.magnitudes, np.maximum(step.sizes, self.sizes()))
        floors = 1e-14 / self.settings.in_space * np.maximum(step.magnitudes, 1e-3 * self.tallest)
        return np.maximum(np.maximum(sizes, floors), self._scaling.negligible(sizes) / self.settings.tol) + 1e-300

    def accept(self, step: Step, is_rough: bool) -> None:
        stepper, history = self.stepper, self.history
        with np.errstate(over="ignore", invalid="ignore"):
            slab, past = step.carry(self.past[0], self.count, len(self.record), is_rough)
        stepper.anchors.check(step.estimate, self.settings.tol, is_final=stepper.anchors.is_short)
        self.past, self.time, self.is_smooth = list(past), step.end, not is_rough
        lost = self.record.lost(step.time_errors, step.slips, 1 in self._linear.rates) if self._rings else 0.0
        history.add(slab._replace(lost=float(np.max(lost / self.reference(step)))))
        carried = np.maximum(step.deviations, lost)
        errors, at_end = carried + step.time_errors, carried + step.time_errors * (not slab.is_sharp)
        is_excused = step.end <= self.excused_until + 1e-9 * (step.end - step.start)
        self.record.append(
            Entry(
                step.start,
                step.end,
                step.sizes,
                step.magnitudes,
                errors,
                step.end_sizes,
                at_end,
                step.deviations,
                is_excused,
            )
        )
        self.tallest = np.maximum(self.tallest, step.magnitudes)
        history.sizes = np.maximum(history.sizes, (step.sizes + 1e-4 * step.magnitudes)[self._scaling.field_of])
        stepper.is_stale, stepper.age = step.contraction > 0.15 or self._scaling.update(self.sizes()), stepper.age + 1
        _log.debug(
            "t = %.6g, step %.3g, %d patches, %d neurons: in time %.1e, in space %.1e, carried %.1e, size %.1e",
            *(step.end, step.end - step.start, len(step.system.patches), step.system.patchwork.neuron_count),
            *(step.time_errors[0], step.estimate.absolute_errors[0], step.deviations[0], step.sizes[0]),
        )
