"""Finding a step whose stages can be solved for, near the length that is wanted."""

import math

import numpy as np

from radialis.arrays import Array
from radialis.problem.schedule import Schedule
from radialis.solver.equations.forms import NoRootError
from radialis.solver.stepping.settings import SHORTEST, Stopped
from radialis.solver.stepping.step import Step
from radialis.solver.stepping.trail import Trail


class Attempts:
    def __init__(self, trail: Trail, schedule: Schedule) -> None:
        self.trail, self._schedule = trail, schedule
        # At second order, a needlessly short step turns its error in space into a large one in the rate.
        self.length = (0.02 if len(trail.past) == 1 else 0.15) * trail.duration

    def solved(self, stop: float, earlier: Step | None, is_rough: bool) -> Step:
        """A step of about the wanted length whose stages are found. It gets shorter until they are."""
        trail = self.trail
        stepper, settings, tries = trail.stepper, trail.settings, 0
        size, sizes = trail.size(), trail.sizes()
        faintest = (sizes / np.maximum(np.maximum(trail.tallest, sizes), 1e-300)).min()
        while True:
            length, times = self._fitting_length(stop)
            end = stop if stop - trail.time < 1.001 * length else trail.time + length
            if not stepper.suits(length):
                stepper.refit(trail.time, length, trail.foreseen(length))
            if length > 1.05 * stepper.longest and not settings.is_pilot:
                self.length = stepper.longest
                if tries:  # frozen at stages that ran wild, the equations would hold any other guess still
                    self.length, stepper.is_stale, tries, earlier = max(self.length, length / 3), True, 0, None
                continue
            try:
                if self._schedule.has_spots:
                    stepper.watch(times if self._schedule.has_pulses else times[[len(times) // 3, -1]], size)
                stages = stepper.stages(times, length, trail.past, trail.count, size)
            except NoRootError:  # the equations are undefined for the field that was foreseen
                if not trail.is_smooth and not tries:
                    raise
                trail.is_smooth, stepper.is_stale, self.length, tries = False, True, length / 2, 0
                continue
            buildup = (stepper.method.typical_shift * max(trail.duration / length, 4)) ** len(trail.past)
            stages.is_delicate = settings.in_space * faintest < 5 * buildup * stepper.method.rounding
            step = Step(stages, stepper.scaling, times, trail.time, end)
            with np.errstate(over="ignore", invalid="ignore"):
                has_root = step.solve(trail.guess(times, end, earlier), 0.03 * settings.in_space, size)
            if has_root:
                step.judge(stepper.constrained(stages.system), trail.past[0], stepper.start.has_rate, settings.tol)
                if self._schedule.is_steep(trail.time, times):
                    step.count_missed_data()
                return step
            if length <= 3 * trail.shortest:
                raise Stopped("its equations have no root that the steps can follow")
            if step.weights and (tries := tries + 1) <= (4 if is_rough else 1):  # Newton's method proper
                stepper.refit(trail.time, length, step.middle())
                earlier = step
            else:
                self.length, stepper.is_stale, tries, earlier = length / 3, True, 0, None

    def _fitting_length(self, stop: float) -> tuple[float, Array]:
        """Near the wanted one, so that equal steps reach the stop and none passes over a pulse; and the stages."""
        trail = self.trail
        left, last = stop - trail.time, stop - 1e-13 * trail.duration - 4e-16 * abs(stop)  # short of a switch
        while True:
            length = left / max(math.ceil(left / self.length - 0.02), 1)
            length = trail.stepper.length if abs(length - trail.stepper.length) < 1e-9 * length else length
            times = np.minimum(trail.time + length * trail.stepper.method.nodes, last)
            if length < 2 * SHORTEST * trail.duration or not self._schedule.hides_pulse(trail.time, times):
                return length, times
            self.length = length / 3
