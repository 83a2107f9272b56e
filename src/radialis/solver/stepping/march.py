"""One run through the span, with steps and patches chosen by their own errors."""

import logging
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from radialis.arrays import Array
from radialis.geometry.frame import Frame
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.problem.statement import Problem
from radialis.results.history import DEVIATIONS, History
from radialis.solver.adapt import first_tiling
from radialis.solver.anchors import Anchors
from radialis.solver.batches import Fitter
from radialis.solver.constraints import Constrained
from radialis.solver.failure import Progress
from radialis.solver.forms import Moment, NoRootError
from radialis.solver.iterates import Iterate, Jets, NetworkIterate, Sites, formula_iterate
from radialis.solver.linear import LinearProblem
from radialis.solver.patches import PATCH_LIMIT
from radialis.solver.planning import cut_at_layers, enrich_lone_patch
from radialis.solver.refine import excesses, refine
from radialis.solver.scaling import Scaling
from radialis.solver.shifted import Shifted
from radialis.solver.stepping.coarsen import coarsen
from radialis.solver.stepping.past import Versions
from radialis.solver.stepping.radau import radau
from radialis.solver.stepping.schedule import Schedule
from radialis.solver.stepping.stages import Stages
from radialis.solver.stepping.start import Start
from radialis.solver.stepping.step import Step
from radialis.solver.survey import survey
from radialis.solver.system import System

_log = logging.getLogger("radialis")
STEP_LIMIT = 200_000
_SHORTEST = 1e-12  # of the span
_SLACK = 2.5  # by which a step may differ from the one that the patches were fitted for


class Settings(NamedTuple):
    """Local errors are relative to the fields' sizes."""

    tol: float
    in_time: float
    in_space: float
    stages: int
    window: float = 0.01  # the share of the span after a clash that is left out
    shortest: float = 0.0  # shares of the span
    longest: float = 1.0
    ahead: Any = None  # from an earlier run: its times, and the largest sizes (time, field) from then on


class Stopped(Exception):
    """The run cannot go on. The message says why."""


class WindowTooLong(Exception):
    """The fields change faster than the steps that follow a clash."""


class March:
    def __init__(
        self, problem: Problem, schedule: Schedule, settings: Settings, versions: Mapping[Expr, Array], count: int
    ) -> None:
        """`versions` has the unknown constants' values in each of `count` versions."""
        assert problem.span is not None
        self.span, self._schedule, self._settings = problem.span, schedule, settings
        self._versions, self._count, self._method = versions, count, radau(settings.stages)
        self.time, self._duration = self.span.start, self.span.end - self.span.start
        self._constants = {leaf: values[0] for leaf, values in versions.items()}
        self._linear = linear = LinearProblem(
            problem, None, self._moment(self.time + 0.618 * self._duration, 4 / self._duration)
        )
        self._start = start = Start(linear)
        linear.start_at(self._start_iterate())
        self.tiling = tiling = first_tiling(linear, settings.tol)
        self._fitter, self.scaling, self._anchors = Fitter(linear), Scaling(linear), Anchors(tiling)
        self._kept = {node.piece for node in tiling.nodes() if node.cut}
        enrich_lone_patch(tiling)
        start.survey(tiling, settings.in_space * 10)
        self._is_watched = any(
            form.lookout and any(e.residual.uses & graph.TIME for e in form.equations) for form in linear.forms
        )

        columns = {leaf: values[:, None] for leaf, values in versions.items()}
        self._past: list[Iterate] = [start.past(formulas, columns, count) for formulas in start.formulas]
        shown = {leaf: np.insert(values, 1 + DEVIATIONS, values[0], axis=0) for leaf, values in columns.items()}
        self.history = History(self.span, start.given, shown, linear.known)
        self.sizes: list[Array] = []  # these three have each step and field
        self.errors: list[Array] = []
        self.every_magnitude: list[Array] = []
        self.left_out: list[tuple[float, float]] = []
        self.magnitudes = self._recent = np.zeros(len(problem.fields))
        self.history.sizes = np.zeros(linear.structure.count)
        self._system: System | None = None
        self._shifted: tuple[float, dict[int, Shifted]] = 0.0, {}
        self._length, self._is_stale, self._since_change = 0.02 * self._duration, True, 0

    def _moment(self, time: float, shift: float) -> Moment:
        return Moment({**self._constants, self.span.clock: time}, shift)

    def _start_iterate(self) -> Iterate:
        rates = [
            formula_iterate(
                [graph.substitute(own, {k: graph.constant(v) for k, v in self._constants.items()}) for own in formulas]
            )
            for formulas in self._start.formulas
        ]

        def jets(wanted: Sequence[Expr], sites: Sites, frame: Frame) -> Jets:
            found: Jets = {leaf: np.zeros(sites.points.shape[1]) for leaf in wanted}
            for leaf in (leaf for leaf in wanted if leaf.value.rate < len(rates)):
                (found[leaf],) = rates[leaf.value.rate]([graph.rejet(leaf, rate=0)], sites, frame).values()
            return found

        return jets

    def run(self) -> None:
        for stop in self._schedule.breaks:
            self._from, self._last_error, self._is_smooth = self.time, 0.0, False
            if window := self._window(stop):
                self.left_out.append((self.time, self.time + window))
                count = math.ceil(-math.log10(self._settings.tol) / math.log10(2.5 * self._method.count)) + 1
                self._length, end = window / count, self.time + window
                self._refit(self._length)
                cut_at_layers(self.tiling, self._settings.tol)
                while self.time < end:
                    self._advance(end, is_rough=True)
                self._length = self._judged_window = window / count
            while self.time < stop:
                self._advance(stop, is_rough=False)

    def _window(self, stop: float) -> float:
        """After a clash no step is short enough, so a few are taken unchecked. What lasts of them is counted."""
        start, nudge, settings = self._start, 1e-13 * self._duration + 4e-16 * abs(self.time), self._settings
        before = self.time - nudge if self.history.slabs else None
        self._judged_window = 0.0
        is_rough = start.is_rough if before is None else False
        if before is not None and (changes := start.switched(before, self.time + nudge)):
            system, columns = (
                self.history.slabs[-1].patchwork,
                {leaf: own[:, None] for leaf, own in self._versions.items()},
            )
            self._past = [
                Versions(system, old.weights, [*old.others, (1.0, start.past(formulas, columns, self._count))])  # type: ignore[attr-defined]
                for old, formulas in zip(self._past, changes, strict=True)
            ]
            is_rough = True
        if len(self._past) > 1 or not start.has_rate.any():  # a wave never smooths a clash
            return 0.0
        clash = start.clash(self._past[0], before, self.time + nudge * (before is not None), self._constants)
        if before is None:
            probes = Sites(self._linear.probes)
            leaves = [graph.jet(j, (0,) * self._linear.dimension) for j in np.flatnonzero(start.has_rate).tolist()]
            size = max(
                np.std(own[0]) + 1e-13 / settings.tol * np.abs(own).max()
                for own in self._past[0](leaves, probes, self._linear.frame).values()
            )
        else:
            size = float((self._recent / self.scaling.scales).max())
        if not is_rough and not clash > 0.1 * settings.tol * size:
            return 0.0
        return min(
            settings.window * self._duration, (0.5 if before is None else 10 * settings.window) * (stop - self.time)
        )

    def _advance(self, stop: float, is_rough: bool) -> None:
        """Take one step, as long as its errors allow."""
        settings, progress, failed, step = self._settings, Progress(), None, None
        shortest = max(settings.shortest, _SHORTEST) * self._duration + 1e-14 * abs(self.time)
        if len(self.history.slabs) >= STEP_LIMIT:
            raise Stopped(f"it needs more than {STEP_LIMIT:,} steps, which is the limit")
        while True:
            length = self._fitting_length(stop, shortest)
            step = self._attempt(length, stop, step if step and step.end - step.start == length else None)
            if step is None:
                if not self._is_stale or self._was_fresh:
                    self._length = length / 3
                if length <= 3 * _SHORTEST * self._duration + 1e-14 * abs(self.time):
                    raise Stopped("its equations have no root that the steps can follow")
                shortest, self._is_stale = min(shortest, self._length), True
                continue
            sizes = self._reference(step)
            in_space = step.estimate.absolute_errors / (
                settings.in_space * (30 if is_rough else 1) * sizes * self._leeway
            )
            in_time = float((step.time_errors / (settings.in_time * sizes))[np.isfinite(self.scaling.scales)].max())
            is_short = is_rough or length <= 1.5 * shortest
            needs_space = in_space.max() > 1 and (is_short or in_time < 30 * in_space.max())
            if needs_space and not progress.record(self.tiling, in_space.max()) and self._refine(step, in_space, sizes):
                continue
            if len(self.tiling.patches) >= PATCH_LIMIT:
                raise Stopped(f"it needs more than {PATCH_LIMIT:,} patches, which is the limit")
            in_time = max(
                in_time
                - 3
                * float(
                    (step.estimate.absolute_errors / (settings.in_time * sizes))[np.isfinite(self.scaling.scales)].max()
                ),
                0.3 * min(in_time, 1),
            )
            if in_time <= 1 or is_short:
                break
            order = (
                self._method.count
                if failed is None
                else np.clip(math.log(failed[1] / in_time) / math.log(failed[0] / length), 0.5, self._method.count)
            )
            failed, self._length = (length, in_time), length * float(np.clip(0.8 * in_time ** (-1 / order), 0.01, 0.7))
            if self._length < 0.2 * self._judged_window:
                raise WindowTooLong
        if in_time > 1 and not is_rough and not settings.shortest and self.time - self._from > 1e3 * shortest:
            raise Stopped("its steps shrink to nothing")
        self._accept(step, is_rough)
        if not is_rough:
            self._plan(step, in_time, in_space, sizes)

    @property
    def _leeway(self) -> Array:
        """A pressure's error does not last, so it need not be as small as those that add up."""
        return np.where(np.isfinite(self.scaling.scales), 1.0, self._settings.in_time / self._settings.in_space / 3)

    def _fitting_length(self, stop: float, shortest: float) -> float:
        """Near the wanted one, so that equal steps reach the stop, and none passes over a pulse."""
        left = stop - self.time
        self._length = min(max(self._length, shortest), self._settings.longest * self._duration)
        while True:
            length = left / math.ceil(left / self._length - 0.02)
            length = self._shifted[0] if abs(length - self._shifted[0]) < 1e-9 * length else length
            if length < 2 * _SHORTEST * self._duration or not self._schedule.hides_pulse(
                self.time, self._times(length, stop)
            ):
                return length
            self._length = length / 3

    def _times(self, length: float, stop: float) -> Array:
        """Of the stages. The last stays short of a switch."""
        return np.minimum(self.time + length * self._method.nodes, stop - 1e-13 * self._duration - 4e-16 * abs(stop))

    def _refit(self, length: float, about: Iterate | None = None) -> None:
        """Freeze the equations in the middle of a step of this length."""
        linear, middle = self._linear, self.time + length / 2
        linear.set_moment(self._moment(middle, self._method.typical_shift / length))
        if not linear.is_linear and self.history.slabs:
            slab = self.history.slabs[-1]
            linear.move_to(
                about or NetworkIterate(self.history.networks(slab, middle if self._may_extend(length) else slab.end)),
                0.0,
            )
        self.tiling.drop_fits()
        self._fitter.forget()
        self._system, self._is_stale = None, False

    def _may_extend(self, length: float) -> bool:
        return self._is_smooth and length < 4.5 * (self.history.slabs[-1].end - self.history.slabs[-1].start)

    def _attempt(self, length: float, stop: float, earlier: Step | None) -> Step | None:
        linear, method, times = self._linear, self._method, self._times(length, stop)
        mismatch = linear.interior.moment.shift * length / method.typical_shift
        self._was_fresh = self._is_stale or not 1 / _SLACK < mismatch < _SLACK
        if self._was_fresh:
            self._refit(length)
        try:
            if self._is_watched:
                self._watch(times)
            system = self._joined(length)
        except NoRootError:
            return None
        parameters = {leaf: np.repeat(own[:, None], method.count, axis=1) for leaf, own in self._versions.items()}
        parameters[self.span.clock] = np.tile(times, (self._count, 1))
        stages = Stages(system, self._fitter, self._shifted[1], method, length, self._past, parameters)
        step = Step(
            stages, self.scaling, times, self.time, stop if stop - self.time < 1.001 * length else self.time + length
        )
        least = float((np.maximum(self._recent, self._ahead()) / self.scaling.scales).max())
        with np.errstate(over="ignore", invalid="ignore"):
            if not step.solve(self._guess(times, length, earlier), 0.03 * self._settings.in_space, least):
                return None
        constrained = Constrained(
            system,
            self._anchors.residuals,
            self._anchors.fix_levels,
            np.zeros(len(linear.scales)),
            self._settings.in_space,
        )
        step.judge(constrained, self._past[0], self._start.has_rate, self._settings.tol)
        return step

    def _guess(self, times: Array, length: float, earlier: Step | None) -> Iterate:
        if earlier:
            return Versions(earlier.system.patchwork, earlier.weights)
        if self._may_extend(length):
            slab = self.history.slabs[-1]
            return Versions(slab.patchwork, slab.solution(times))
        past, count = self._past[0], len(times)
        return lambda wanted, sites, frame: {
            leaf: np.repeat(own[:1], count, axis=0) for leaf, own in past(wanted, sites, frame).items()
        }

    def _watch(self, times: Array) -> None:
        """Cut the patches that hide a narrow feature of the data at these times."""
        linear, frozen = self._linear, self._linear.interior.moment
        size = float((np.maximum(self._recent, self._ahead()) / self.scaling.scales).max())
        for time in times[len(times) // 3 :: (len(times) + 1) // 2].tolist() + [times[-1]] * (len(times) % 2):
            linear.set_moment(self._moment(time, frozen.shift))
            for patch in self.tiling.patches.values():
                patch.hidden = None
            survey(self.tiling, self._settings.tol, size or None)
        linear.set_moment(frozen)

    def _joined(self, length: float) -> System:
        tiling, springs, method = self.tiling, self._anchors.springs, self._method
        if self._system is None or any(patch.fit is None for patch in tiling.patches.values()):
            size = float((np.maximum(self._recent, self._ahead()) / self.scaling.scales).max())
            survey(tiling, self._settings.tol, size or None)
            for form in self._linear.every_form:
                form.frozen.clear()
            self._system = System(
                tiling, self._fitter.batches(tiling.patches.values(), np.zeros(len(self._linear.scales))), springs
            )
            self._shifted, self._since_change = (0.0, {}), 0
        if self._shifted[0] != length:
            numbers = [k for k, own in enumerate(method.shifts) if self._linear.dtype is complex or own.imag > -1e-9]
            self._shifted = (
                length,
                {k: Shifted(tiling, self._system, springs, complex(method.shifts[k]) / length) for k in numbers},
            )
        return self._system

    def _ahead(self) -> Array:
        if self._settings.ahead is None:
            return np.zeros(len(self._recent))
        times, sizes = self._settings.ahead
        return sizes[min(np.searchsorted(times, self.time), len(times) - 1)]

    def _reference(self, step: Step) -> Array:
        """The sizes that a step's errors are judged against."""
        sizes = np.max([step.sizes, self._recent, self._ahead()], axis=0)
        floors = 1e-13 / self._settings.in_space * np.maximum(step.magnitudes, 1e-3 * self.magnitudes)
        return np.maximum(np.maximum(sizes, floors), self.scaling.negligible(sizes) / self._settings.tol) + 1e-300

    def _refine(self, step: Step, in_space: Array, sizes: Array) -> bool:
        estimate = step.estimate
        errors = estimate.absolute_errors / sizes
        found = [
            excesses(estimate.field_shares(k), errors[k], errors[k] / own) for k, own in enumerate(in_space) if own > 1
        ]
        return refine(self.tiling, estimate, np.max(found, axis=0))

    def _accept(self, step: Step, is_rough: bool) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            slab, past = step.carry(self._past[0], self._count, len(self.history.slabs))
        self._anchors.check(step.estimate, self._settings.tol, is_final=self._anchors.is_short)
        self._past, self.time, self._is_smooth = list(past), step.end, not is_rough
        self.history.add(slab)
        self.last, self._recent = step, np.maximum(step.sizes, self.sizes[-1] if self.sizes else 0.0)
        self.sizes.append(step.sizes)
        self.errors.append((step.deviations + step.time_errors) * (not is_rough))
        self.magnitudes = np.maximum(self.magnitudes, step.magnitudes)
        self.every_magnitude.append(step.magnitudes)
        self.history.sizes = np.maximum(
            self.history.sizes, (step.sizes + 1e-4 * step.magnitudes)[self.scaling.field_of]
        )
        self._is_stale = step.contraction > 0.15 or self.scaling.update(np.max([self._recent, self._ahead()], axis=0))
        _log.debug(
            "t = %.6g, step %.3g, %d patches, %d neurons: in time %.1e, in space %.1e, carried %.1e, size %.1e",
            step.end, step.end - step.start, len(step.system.patches), step.system.patchwork.neuron_count,
            step.time_errors[0], step.estimate.absolute_errors[0], step.deviations[0], step.sizes[0],
        )  # fmt: skip

    def _plan(self, step: Step, in_time: float, in_space: Array, sizes: Array) -> None:
        """Change the step or the patches only where that repays the new factorisations."""
        length, self._judged_window = step.end - step.start, 0.0
        error = max(in_time, self._last_error, 1e-9)  # an oscillation's error passes through zero
        growth, self._since_change = min(0.85 * error ** (-1 / self._method.count), 4.0), self._since_change + 1
        is_worth = growth > (1.6 if self._since_change < 8 else 1.2) or growth < 0.88
        self._length, self._last_error = (length * growth, 0.0) if is_worth else (length, in_time)
        if self._since_change >= 4 or is_worth:
            estimate, allowed = step.estimate, 0.3 * float(step.estimate.absolute_error / max(in_space.max(), 1e-30))
            shares = np.sqrt(estimate.areas / estimate.areas.sum() * len(estimate.areas)) * 4
            pairs = (
                allowed / np.maximum(own * shares, 1e-300)
                for own in (estimate.residuals, np.hypot(estimate.residuals, estimate.gains))
            )
            coarsen(self.tiling, dict(zip(step.system.patches, zip(*pairs, strict=True), strict=True)), self._kept)
