"""One run through the span, with steps and patches chosen by their own errors."""

import math

import numpy as np

from radialis import watch
from radialis.arrays import Array
from radialis.problem.schedule import Schedule
from radialis.solver.estimate import Estimate
from radialis.solver.failure import Progress
from radialis.solver.refine import excesses, refine
from radialis.solver.stepping.attempts import Attempts
from radialis.solver.stepping.coarsen import coarsen
from radialis.solver.stepping.settings import SHORTEST, Stopped
from radialis.solver.stepping.step import Step
from radialis.solver.stepping.trail import Trail
from radialis.solver.tiling.patches import PATCH_LIMIT
from radialis.solver.tiling.planning import cut_at_layers

STEP_LIMIT = 200_000


class _TooFast(Exception):
    """The fields or the data change faster than the unchecked steps after a clash."""


class _Singular(Exception):
    """The first step's error falls so slowly with its length that the start must clash in its rates."""


class March:
    def __init__(self, trail: Trail, schedule: Schedule) -> None:
        self.trail, self._schedule, self._attempts = trail, schedule, Attempts(trail, schedule)
        self._linear, self._scaling, self._work = trail.stepper.linear, trail.stepper.scaling, 0
        self._carried = 0.0  # the deviations over the tolerance, when they last called for more care

    def run(self) -> None:
        trail = self.trail
        for stop in self._schedule.breaks:
            self._from, self._last_error, trail.is_smooth, self._least = trail.time, 0.0, False, 0.0
            is_first = not trail.record
            excused = min(trail.settings.excused * trail.duration, (0.5 if is_first else 0.1) * (stop - trail.time))
            trail.excused_until, window = trail.time, excused * trail.settings.window
            try:
                if has_layers := trail.clashes():
                    raise _Singular
                self._advance(stop, may_be_singular=window / 6)
            except _Singular:
                trail.excused_until = trail.time + excused
                self._pass_clash(window if self._linear.is_linear else window / 30, stop, has_layers)
            while trail.time < stop:
                self._advance(stop)

    def _pass_clash(self, window: float, stop: float, has_layers: bool) -> None:
        """No step is short enough there, so a few even ones are taken unchecked. What lasts of them is counted."""
        trail = self.trail
        count = max(math.ceil(math.log(3 / trail.settings.tol, 3 * trail.settings.stages)), 3)
        time, past, taken = trail.time, trail.past, len(trail.record)
        while True:
            self._attempts.length = window / count
            trail.stepper.refit(time, self._attempts.length, trail.foreseen(self._attempts.length))
            if has_layers:
                cut_at_layers(trail.stepper.tiling, 30 * trail.settings.in_time)
            try:
                while trail.time < time + window:
                    self._advance(time + window, is_rough=True)
                self._least = 0.2 * self._attempts.length * (window > 1e3 * SHORTEST * trail.duration)
                return self._advance(stop)
            except _TooFast:
                trail.time, trail.past, trail.is_smooth, window = time, past, False, window / 10
                trail.keep_first(taken)

    def _advance(self, stop: float, is_rough: bool = False, may_be_singular: float = 0.0) -> None:
        """Take one step, as long as its errors allow. A singular start is one that needs less than that length."""
        trail = self.trail
        settings, progress, tiling = trail.settings, Progress(), trail.stepper.tiling
        floor = trail.shortest
        shortest, failed, step, cuts = 0.01 * trail.duration if settings.is_pilot else floor, None, None, 0
        if len(trail.record) >= STEP_LIMIT:
            raise Stopped(f"it needs more than {STEP_LIMIT:,} steps, which is the limit")
        while True:
            self._attempts.length = min(max(self._attempts.length, shortest), settings.longest * trail.duration)
            self._work += len(tiling.patches)
            if self._work > settings.most_work:
                raise Stopped("it takes more work than it was allowed")
            step = self._attempts.solved(stop, step, is_rough)
            if not trail.record and self._scaling.update(np.maximum(step.sizes, trail.sizes())):
                trail.stepper.is_stale, step = True, None  # or the larger field's rounding would stay in the smaller
                continue
            length, sizes = step.end - step.start, trail.reference(step)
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
            if 1 < order < 2.3 and shrink * length < may_be_singular and self._linear.dimension > 1 == len(trail.past):
                raise _Singular
            failed, self._attempts.length = (length, errors.max()), length * min(max(shrink, 0.01), 0.7)
            if self._attempts.length < self._least:
                raise _TooFast
        if length <= 3 * floor and in_time > 1 and may_be_singular and len(trail.past) == 1:
            raise _Singular
        if length <= 3 * floor and in_time > 1 and trail.time - self._from > 1e3 * floor:
            raise Stopped("its steps shrink to nothing")
        trail.accept(step, is_rough)
        if not is_rough:
            self._plan(step, in_time, in_space, sizes)
        watch.tell("stepping", len(tiling.patches), time=float(trail.time))

    def _check_rough(self, step: Step, in_time: float, sizes: Array, room: float) -> None:
        """The start of an unchecked step may be too sharp for it, but nothing else. `room` is how far it can shrink."""
        settings = self.trail.settings
        if not self._linear.is_linear and in_time * settings.in_time > 0.1 and room > 1e3:
            raise _TooFast  # so long a step might reach the wrong one of several roots
        if self._schedule.has_data and not settings.is_pilot:
            excess = (step.data_errors() / (settings.in_time * sizes))[np.isfinite(self._scaling.scales)].max()
            if excess > 1:
                raise _TooFast if room > 3 else Stopped("its data change too sharply there for any step")

    def _allowed_in_space(self, length: float, is_rough: bool) -> Array:
        """Errors that last add up, so they must be small. Those of a pressure or of a brief transient do not last."""
        trail = self.trail
        settings = trail.settings
        brevity = (
            min((trail.duration / (50 * (trail.time + length - self._from))) ** 0.5, 3) if len(trail.past) == 1 else 1
        )
        lasting = settings.in_space * (10 if is_rough else max(brevity, 1))
        return np.where(np.isfinite(self._scaling.scales), lasting, max(lasting, settings.in_time / 2))

    def _refine(self, estimate: Estimate, allowed: Array, sizes: Array) -> bool:
        errors, limits = estimate.absolute_errors / sizes, allowed / sizes
        found = [
            excesses(estimate.field_shares(k), errors[k], limits[k]) for k in np.flatnonzero(errors > limits).tolist()
        ]
        return bool(found) and refine(self.trail.stepper.tiling, estimate, np.max(found, axis=0))

    def _rehearse(self, allowed: Array, sizes: Array) -> None:
        """Far from enough patches, most rounds of refinement need no stages."""
        trail = self.trail
        progress, stepper = Progress(), trail.stepper
        while True:
            estimate = stepper.rehearsal(trail.time, trail.past, trail.size())
            is_stalled = progress.record(stepper.tiling, (estimate.absolute_errors / allowed).max())
            if is_stalled or not self._refine(estimate, allowed, sizes):
                return

    def _plan(self, step: Step, in_time: float, in_space: Array, sizes: Array) -> None:
        """Change the step or the patches only where that repays the new factorisations."""
        trail = self.trail
        length, self._least, settings, age = step.end - step.start, 0.0, trail.settings, trail.stepper.age
        carried = float((step.deviations / (settings.tol * sizes)).max())
        budget = max(0.4 * math.sqrt(0.05 + (trail.time - trail.span.start) / trail.duration), 1.2 * self._carried)
        earlier = trail.record[-2].deviations if len(trail.record) > 1 and self._linear.is_weak else 0.0
        budget = math.inf if np.all(step.deviations < 0.7 * earlier) else budget  # it is dying off by itself
        if carried > budget and settings.in_space > 1e-3 * settings.in_time and trail.time > trail.excused_until:
            trail.settings, self._carried = settings._replace(in_space=settings.in_space / 2), carried  # spares a run
        error = max(in_time, self._last_error, 1e-9)  # an oscillation's error passes through zero
        growth = min(0.85 * error ** (-1 / settings.stages), 4.0)
        change = float((step.changes / sizes)[np.isfinite(self._scaling.scales)].max())
        trail.stepper.review_growth(change, length * growth > trail.stepper.longest)
        growth = min(growth, max(trail.stepper.longest / length, 1)) if len(trail.record) % 8 else growth
        is_worth = growth > (1.6 if age < 8 else 1.15) or growth < 0.88
        self._attempts.length, self._last_error = (length * growth, 0.0) if is_worth else (length, in_time)
        if len(trail.record) % 4 == 0 or is_worth:
            coarsen(trail.stepper.tiling, step.estimate, float(in_space.max()), trail.stepper.kept)
