"""One run through the span, with steps and patches chosen by their own errors."""

import logging
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from radialis import watch
from radialis.arrays import Array
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.problem.schedule import Schedule
from radialis.problem.statement import Problem
from radialis.results.history import History
from radialis.results.slabs import DEVIATIONS
from radialis.solver.estimate import Estimate
from radialis.solver.failure import Progress
from radialis.solver.forms import NoRootError
from radialis.solver.iterates import Iterate, NetworkIterate
from radialis.solver.patches import PATCH_LIMIT
from radialis.solver.planning import cut_at_layers
from radialis.solver.refine import excesses, refine
from radialis.solver.stepping.character import rings
from radialis.solver.stepping.coarsen import coarsen
from radialis.solver.stepping.past import Versions, first_version
from radialis.solver.stepping.radau import radau
from radialis.solver.stepping.record import Entry, Record
from radialis.solver.stepping.step import Step
from radialis.solver.stepping.stepper import Stepper

_log = logging.getLogger("radialis")
STEP_LIMIT = 200_000
_SHORTEST = 1e-12  # of the span


class Settings(NamedTuple):
    """Errors are relative to the fields' sizes, and times are shares of the span."""

    tol: float
    in_time: float  # of each step
    in_space: float
    stages: int
    excused: float = 0.01  # the time after a clash whose errors may be left out
    window: float = 0.8  # the share of that time in which steps go unchecked
    longest: float = 1.0
    is_pilot: bool = False  # whether only the fields' sizes are wanted
    ahead: Any = None  # what `Record.ahead` gave for an earlier run
    most_work: float = np.inf  # the patches of all tries at a step, added up


class Stopped(Exception):
    """The run cannot go on. The message says why."""


class _TooFast(Exception):
    """The fields or the data change faster than the unchecked steps after a clash."""


class _Singular(Exception):
    """The first step's error falls so slowly with its length that the start must clash in its rates."""


class March:
    def __init__(
        self, problem: Problem, schedule: Schedule, settings: Settings, versions: Mapping[Expr, Array], count: int
    ) -> None:
        """`versions` has the unknown constants' values in each of `count` versions."""
        assert problem.span is not None
        self.span, self._schedule, self._settings, self._count = problem.span, schedule, settings, count
        self.time, self._duration = self.span.start, self.span.end - self.span.start
        self.stepper = stepper = Stepper(problem, radau(settings.stages), versions, settings.in_space)
        self._linear, self._scaling, self.record = stepper.linear, stepper.scaling, Record(stepper.scaling)
        self._work = 0
        self._columns = {leaf: values[:, None] for leaf, values in versions.items()}
        self._past: list[Iterate] = [stepper.start.past(own, self._columns, count) for own in stepper.start.formulas]
        shown = {leaf: np.insert(own, 1 + DEVIATIONS, own[0], axis=0) for leaf, own in self._columns.items()}
        self.history = History(self.span, stepper.start.given, shown, stepper.linear.known)
        self.history.sizes = np.zeros(len(self._linear.scales))
        # At second order, a needlessly short step turns its error in space into a large one in the rate.
        self._length = (0.02 if len(self._past) == 1 else 0.15) * self._duration
        self._tallest = np.zeros(len(problem.fields))
        self._rings = rings(self._linear)
        self._carried = 0.0  # the deviations over the tolerance, when they last called for more care

    def run(self) -> None:
        for stop in self._schedule.breaks:
            self._from, self._last_error, self._is_smooth, self._least = self.time, 0.0, False, 0.0
            is_first = not self.record
            excused = min(self._settings.excused * self._duration, (0.5 if is_first else 0.1) * (stop - self.time))
            self._excused_until, window = self.time, excused * self._settings.window
            try:
                if has_layers := self._clashes():
                    raise _Singular
                self._advance(stop, may_be_singular=window / 6)
            except _Singular:
                self._excused_until = self.time + excused
                self._pass_clash(window if self._linear.is_linear else window / 30, stop, has_layers)
            while self.time < stop:
                self._advance(stop)

    def _clashes(self) -> bool:
        """Let point sources switch, and say whether the fields now miss their conditions."""
        start, nudge = self.stepper.start, 1e-13 * self._duration + 4e-16 * abs(self.time)
        changes = start.switched(self.time - nudge, self.time + nudge) if self.record else []
        for rate, formulas in enumerate(changes):
            old: Any = self._past[rate]
            more = (1.0, start.past(formulas, self._columns, self._count))
            self._past[rate] = Versions(old.patchwork, old.weights, [*old.others, more])
        if len(self._past) > 1 or not start.has_rate.any():  # a wave never smooths a clash
            return False
        if self.record:
            clash = start.clash(self._past[0], self.time - nudge, self.time + nudge)
            is_tied = any(own.residual.uses & graph.TIME for form in self._linear.contacts for own in form.equations)
            return bool(changes) or is_tied or clash > 0.1 * self._settings.tol * self._size()
        return start.is_rough or start.clash(self._past[0], None, self.time) > 0.1 * start.slack(self._settings.tol)

    def _pass_clash(self, window: float, stop: float, has_layers: bool) -> None:
        """No step is short enough there, so a few even ones are taken unchecked. What lasts of them is counted."""
        count = max(math.ceil(math.log(3 / self._settings.tol, 3 * self._settings.stages)), 3)
        time, past, taken = self.time, self._past, len(self.record)
        while True:
            self._length = window / count
            self.stepper.refit(time, self._length, self._foreseen(self._length))
            if has_layers:
                cut_at_layers(self.stepper.tiling, 30 * self._settings.in_time)
            try:
                while self.time < time + window:
                    self._advance(time + window, is_rough=True)
                self._least = 0.2 * self._length * (window > 1e3 * _SHORTEST * self._duration)
                return self._advance(stop)
            except _TooFast:
                self.time, self._past, self._is_smooth, window = time, past, False, window / 10
                del self.record[taken:], self.history.slabs[taken:], self.history.ends[taken:]

    def _advance(self, stop: float, is_rough: bool = False, may_be_singular: float = 0.0) -> None:
        """Take one step, as long as its errors allow. A singular start is one that needs less than that length."""
        settings, progress, tiling = self._settings, Progress(), self.stepper.tiling
        floor = _SHORTEST * self._duration + 1e-14 * abs(self.time)
        shortest, failed, step, cuts = 0.01 * self._duration if settings.is_pilot else floor, None, None, 0
        if len(self.record) >= STEP_LIMIT:
            raise Stopped(f"it needs more than {STEP_LIMIT:,} steps, which is the limit")
        while True:
            self._length = min(max(self._length, shortest), settings.longest * self._duration)
            self._work += len(tiling.patches)
            if self._work > settings.most_work:
                raise Stopped("it takes more work than it was allowed")
            step = self._solved(stop, step, is_rough)
            if not self.record and self._scaling.update(np.maximum(step.sizes, self._sizes())):
                self.stepper.is_stale, step = True, None  # or the larger field's rounding would stay in the smaller
                continue
            length, sizes = step.end - step.start, self._reference(step)
            shortest = min(shortest, length)
            allowed = sizes * self._allowed_in_space(length, is_rough)
            in_space = step.estimate.absolute_errors / allowed
            # Shorter steps do not lower what comes from the patches, least of all in a pressure.
            is_measured, spatial = np.isfinite(self._scaling.scales), step.estimate.absolute_errors
            errors = np.maximum(
                step.time_errors - np.where(is_measured, 3, 30) * spatial, 0.3 * step.time_errors * is_measured
            )
            in_time = float((errors / (settings.in_time * sizes)).max())
            is_short = is_rough or length <= 1.5 * shortest
            blur = float((step.time_errors / np.maximum(step.estimate.absolute_errors, 1e-300)).max())
            if in_space.max() > 1 and (is_short or in_time < 1.5 or blur < 3) and not (settings.is_pilot and cuts > 2):
                cuts += 1
                if not progress.record(tiling, in_space.max()) and self._refine(step.estimate, allowed, sizes):
                    # A rehearsal's own error in time makes layers at the walls, which only cuts resolve cheaply.
                    if in_space.max() > 100 and cuts == 1 and not settings.is_pilot and self._linear.dimension <= 3:
                        self._rehearse(allowed, sizes)
                    continue
            if tiling.obstacle and (in_space * allowed / sizes).max() > settings.tol:
                raise Stopped(tiling.obstacle)
            if len(tiling.patches) >= PATCH_LIMIT:
                raise Stopped(f"it needs more than {PATCH_LIMIT:,} patches, which is the limit")
            if is_rough:
                self._check_rough(step, in_time, sizes, length / floor)
            if in_time <= 1 or is_short:
                break
            order = math.log(failed[1] / errors.max()) / math.log(failed[0] / length) if failed else settings.stages
            shrink = 0.8 * in_time ** (-1 / min(max(order, 0.5), settings.stages))
            if 1 < order < 2.3 and shrink * length < may_be_singular and self._linear.dimension > 1 == len(self._past):
                raise _Singular
            failed, self._length = (length, errors.max()), length * min(max(shrink, 0.01), 0.7)
            if self._length < self._least:
                raise _TooFast
        if length <= 3 * floor and in_time > 1 and may_be_singular and len(self._past) == 1:
            raise _Singular
        if length <= 3 * floor and in_time > 1 and self.time - self._from > 1e3 * floor:
            raise Stopped("its steps shrink to nothing")
        self._accept(step, is_rough)
        if not is_rough:
            self._plan(step, in_time, in_space, sizes)
        watch.tell("stepping", len(tiling.patches), time=float(self.time))

    def _check_rough(self, step: Step, in_time: float, sizes: Array, room: float) -> None:
        """The start of an unchecked step may be too sharp for it, but nothing else. `room` is how far it can shrink."""
        settings = self._settings
        if not self._linear.is_linear and in_time * settings.in_time > 0.1 and room > 1e3:
            raise _TooFast  # so long a step might reach the wrong one of several roots
        if self._schedule.has_data and not settings.is_pilot:
            excess = (step.data_errors() / (settings.in_time * sizes))[np.isfinite(self._scaling.scales)].max()
            if excess > 1:
                raise _TooFast if room > 3 else Stopped("its data change too sharply there for any step")

    def _allowed_in_space(self, length: float, is_rough: bool) -> Array:
        """Errors that last add up, so they must be small. Those of a pressure or of a brief transient do not last."""
        settings = self._settings
        brevity = (
            min((self._duration / (50 * (self.time + length - self._from))) ** 0.5, 3) if len(self._past) == 1 else 1
        )
        lasting = settings.in_space * (10 if is_rough else max(brevity, 1))
        return np.where(np.isfinite(self._scaling.scales), lasting, max(lasting, settings.in_time / 2))

    def _solved(self, stop: float, earlier: Step | None, is_rough: bool) -> Step:
        """A step of about the wanted length whose stages are found. It gets shorter until they are."""
        stepper, settings, tries = self.stepper, self._settings, 0
        size, sizes = self._size(), self._sizes()
        faintest = (sizes / np.maximum(np.maximum(self._tallest, sizes), 1e-300)).min()
        while True:
            length, times = self._fitting_length(stop)
            end = stop if stop - self.time < 1.001 * length else self.time + length
            if not stepper.suits(length):
                stepper.refit(self.time, length, self._foreseen(length))
            if length > 1.05 * stepper.longest and not settings.is_pilot:
                self._length = stepper.longest
                if tries:  # frozen at stages that ran wild, the equations would hold any other guess still
                    self._length, stepper.is_stale, tries, earlier = max(self._length, length / 3), True, 0, None
                continue
            try:
                if self._schedule.has_spots:
                    stepper.watch(times if self._schedule.has_pulses else times[[len(times) // 3, -1]], size)
                stages = stepper.stages(times, length, self._past, self._count, size)
            except NoRootError:  # the equations are undefined for the field that was foreseen
                if not self._is_smooth and not tries:
                    raise
                self._is_smooth, stepper.is_stale, self._length, tries = False, True, length / 2, 0
                continue
            buildup = (stepper.method.typical_shift * max(self._duration / length, 4)) ** len(self._past)
            stages.is_delicate = settings.in_space * faintest < 5 * buildup * stepper.method.rounding
            step = Step(stages, self._scaling, times, self.time, end)
            with np.errstate(over="ignore", invalid="ignore"):
                has_root = step.solve(self._guess(times, end, earlier), 0.03 * settings.in_space, size)
            if has_root:
                step.judge(stepper.constrained(stages.system), self._past[0], stepper.start.has_rate, settings.tol)
                if self._schedule.is_steep(self.time, times):
                    step.count_missed_data()
                return step
            if length <= 3 * _SHORTEST * self._duration + 1e-14 * abs(self.time):
                raise Stopped("its equations have no root that the steps can follow")
            if step.weights and (tries := tries + 1) <= (4 if is_rough else 1):  # Newton's method proper
                stepper.refit(self.time, length, step.middle())
                earlier = step
            else:
                self._length, stepper.is_stale, tries, earlier = length / 3, True, 0, None

    def _fitting_length(self, stop: float) -> tuple[float, Array]:
        """Near the wanted one, so that equal steps reach the stop and none passes over a pulse; and the stages."""
        left, last = stop - self.time, stop - 1e-13 * self._duration - 4e-16 * abs(stop)  # short of a switch
        while True:
            length = left / max(math.ceil(left / self._length - 0.02), 1)
            length = self.stepper.length if abs(length - self.stepper.length) < 1e-9 * length else length
            times = np.minimum(self.time + length * self.stepper.method.nodes, last)
            if length < 2 * _SHORTEST * self._duration or not self._schedule.hides_pulse(self.time, times):
                return length, times
            self._length = length / 3

    def _may_extend(self, length: float) -> bool:
        return self._is_smooth and length < 4.5 * (self.record[-1].end - self.record[-1].start)

    def _foreseen(self, length: float) -> Iterate | None:
        """The fields in the middle of the next step."""
        if not self.record:
            return None
        time = self.time + length / 2 * self._may_extend(length)
        return NetworkIterate(self.history.networks(self.history.slabs[-1], time))

    def _guess(self, times: Array, end: float, earlier: Step | None) -> Iterate:
        if earlier and earlier.end == end:
            return Versions(earlier.system.patchwork, earlier.weights)
        if self._may_extend(end - self.time):
            return Versions(self.history.slabs[-1].patchwork, self.history.slabs[-1].solution(times))
        return first_version(self._past[0], len(times))

    def _sizes(self) -> Array:
        """Of the last steps, or of what is to come."""
        found = [entry.sizes for entry in self.record[-2:]] + [0 * self._tallest]
        if self._settings.ahead:
            times, sizes = self._settings.ahead
            found.append(0.7 * sizes[min(np.searchsorted(times, self.time), len(times) - 1)])
        return np.max(found, axis=0)

    def _size(self) -> float:
        sizes = self.record.reference(self.record[-1].magnitudes, self._sizes()) if self.record else self._sizes()
        is_first = not self.record and self.stepper.start.has_rate.any()
        return max(float((sizes / self._scaling.scales).max()), self.stepper.start.slack(1.0) if is_first else 0.0)

    def _reference(self, step: Step) -> Array:
        """The sizes that a step's errors are judged against."""
        sizes = self.record.reference(step.magnitudes, np.maximum(step.sizes, self._sizes()))
        floors = 1e-14 / self._settings.in_space * np.maximum(step.magnitudes, 1e-3 * self._tallest)
        return np.maximum(np.maximum(sizes, floors), self._scaling.negligible(sizes) / self._settings.tol) + 1e-300

    def _refine(self, estimate: Estimate, allowed: Array, sizes: Array) -> bool:
        errors, limits = estimate.absolute_errors / sizes, allowed / sizes
        found = [
            excesses(estimate.field_shares(k), errors[k], limits[k]) for k in np.flatnonzero(errors > limits).tolist()
        ]
        return bool(found) and refine(self.stepper.tiling, estimate, np.max(found, axis=0))

    def _rehearse(self, allowed: Array, sizes: Array) -> None:
        """Far from enough patches, most rounds of refinement need no stages."""
        progress, stepper = Progress(), self.stepper
        while True:
            estimate = stepper.rehearsal(self.time, self._past, self._size())
            is_stalled = progress.record(stepper.tiling, (estimate.absolute_errors / allowed).max())
            if is_stalled or not self._refine(estimate, allowed, sizes):
                return

    def _accept(self, step: Step, is_rough: bool) -> None:
        stepper, history = self.stepper, self.history
        with np.errstate(over="ignore", invalid="ignore"):
            slab, past = step.carry(self._past[0], self._count, len(self.record), is_rough)
        stepper.anchors.check(step.estimate, self._settings.tol, is_final=stepper.anchors.is_short)
        self._past, self.time, self._is_smooth = list(past), step.end, not is_rough
        lost = self.record.lost(step.time_errors, step.slips, 1 in self._linear.rates) if self._rings else 0.0
        history.add(slab._replace(lost=float(np.max(lost / self._reference(step)))))
        carried = np.maximum(step.deviations, lost)
        errors, at_end = carried + step.time_errors, carried + step.time_errors * (not slab.is_sharp)
        is_excused = step.end <= self._excused_until + 1e-9 * (step.end - step.start)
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
        self._tallest = np.maximum(self._tallest, step.magnitudes)
        history.sizes = np.maximum(history.sizes, (step.sizes + 1e-4 * step.magnitudes)[self._scaling.field_of])
        stepper.is_stale, stepper.age = step.contraction > 0.15 or self._scaling.update(self._sizes()), stepper.age + 1
        _log.debug(
            "t = %.6g, step %.3g, %d patches, %d neurons: in time %.1e, in space %.1e, carried %.1e, size %.1e",
            *(step.end, step.end - step.start, len(step.system.patches), step.system.patchwork.neuron_count),
            *(step.time_errors[0], step.estimate.absolute_errors[0], step.deviations[0], step.sizes[0]),
        )

    def _plan(self, step: Step, in_time: float, in_space: Array, sizes: Array) -> None:
        """Change the step or the patches only where that repays the new factorisations."""
        length, self._least, settings, age = step.end - step.start, 0.0, self._settings, self.stepper.age
        carried = float((step.deviations / (settings.tol * sizes)).max())
        budget = max(0.4 * math.sqrt(0.05 + (self.time - self.span.start) / self._duration), 1.2 * self._carried)
        earlier = self.record[-2].deviations if len(self.record) > 1 and self._linear.is_weak else 0.0
        budget = math.inf if np.all(step.deviations < 0.7 * earlier) else budget  # it is dying off by itself
        if carried > budget and settings.in_space > 1e-3 * settings.in_time and self.time > self._excused_until:
            self._settings, self._carried = settings._replace(in_space=settings.in_space / 2), carried  # spares a run
        error = max(in_time, self._last_error, 1e-9)  # an oscillation's error passes through zero
        growth = min(0.85 * error ** (-1 / settings.stages), 4.0)
        change = float((step.changes / sizes)[np.isfinite(self._scaling.scales)].max())
        self.stepper.review_growth(change, length * growth > self.stepper.longest)
        growth = min(growth, max(self.stepper.longest / length, 1)) if len(self.record) % 8 else growth
        is_worth = growth > (1.6 if age < 8 else 1.15) or growth < 0.88
        self._length, self._last_error = (length * growth, 0.0) if is_worth else (length, in_time)
        if len(self.record) % 4 == 0 or is_worth:
            coarsen(self.stepper.tiling, step.estimate, float(in_space.max()), self.stepper.kept)
