"""The patches and factorisations with which steps are tried, kept for as long as they serve."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from radialis.arrays import Array
from radialis.language.graph import Expr
from radialis.problem.statement import Problem
from radialis.solver.adapt import first_tiling
from radialis.solver.anchors import Anchors
from radialis.solver.equations.forms import Moment
from radialis.solver.equations.iterates import Iterate
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.posedness import check_direction
from radialis.solver.equations.scaling import Scaling
from radialis.solver.estimate import Estimate
from radialis.solver.joining.batches import Sides
from radialis.solver.joining.constraints import Constrained
from radialis.solver.joining.fitter import Fitter
from radialis.solver.joining.shifted import Shifted, shift_fits
from radialis.solver.joining.system import System
from radialis.solver.stepping.character import growth_rate, measured_growth
from radialis.solver.stepping.past import first_version
from radialis.solver.stepping.radau import Radau, radau
from radialis.solver.stepping.stages import Stages
from radialis.solver.stepping.start import Start
from radialis.solver.tiling.planning import enrich_lone_patch
from radialis.solver.tiling.survey import survey

_SLACK = 2.5  # by which a step may differ from the one that the patches were fitted for


class Stepper:
    """`versions` has the unknown constants' values in each version. `tol` is what a step's error in space may be."""

    def __init__(self, problem: Problem, method: Radau, versions: Mapping[Expr, Array], tol: float) -> None:
        assert problem.span is not None
        start, end, self._clock = problem.span
        self.method, self._versions, self._tol = method, versions, tol
        self.constants = {leaf: values[0] for leaf, values in versions.items()}
        self.linear = linear = LinearProblem(
            problem, None, self._moment(start + 0.618 * (end - start), 4 / (end - start))
        )
        self.start = Start(linear, self.constants)
        linear.start_at(self.start.iterate)
        check_direction(linear)
        self.tiling = tiling = first_tiling(linear, tol)
        self.scaling, self.anchors, self._fitter = Scaling(linear), Anchors(tiling), Fitter(linear)
        self.kept = {node.piece for node in tiling.nodes() if node.cut}  # these cuts are needed at all times
        enrich_lone_patch(tiling)
        self.start.survey(tiling, 3 * tol)
        self._system: System | None = None
        self._shifted: dict[int, Shifted] = {}
        self._bound, self._growth, self._drift = 0.0, math.inf, 0.0
        self.length, self.age, self.is_stale = 0.0, 0, True  # the shifted systems' step, and the steps since a join

    def _moment(self, time: float, shift: float) -> Moment:
        return Moment({**self.constants, self._clock: time}, shift)

    def suits(self, length: float) -> bool:
        mismatch = self.linear.interior.moment.shift * length / self.method.typical_shift
        return not self.is_stale and 1 / _SLACK < mismatch < _SLACK

    def refit(self, time: float, length: float, about: Iterate | None) -> None:
        """Freeze the equations in the middle of a step, about a field or else the start values."""
        self.linear.set_moment(self._moment(time + length / 2, self.method.typical_shift / length))
        if about:
            self.linear.move_to(about, 0.0)
        else:
            self.linear.start_at(self.start.iterate)
        self.tiling.drop_fits()
        self._fitter.forget()
        self._system, self.is_stale = None, False
        self._bound = growth_rate(self.linear)

    @property
    def longest(self) -> float:
        """A step beyond this would damp a mode that truly grows."""
        return 0.45 * self.method.count / max(min(self._bound, self._growth), 1e-300)

    def review_growth(self, change: float, is_held_back: bool) -> None:
        """Diffusion may tame what the reaction would make grow. That is measured, and holds until the fields move.

        `change` is the last step's, relative to the fields' sizes.
        """
        linear, self._drift = self.linear, self._drift + change * (not self.linear.is_linear)
        self._growth = self._growth if self._drift < 0.05 else math.inf
        is_steady = linear.rates == [1] and not any(form.has_parameters for form in linear.forms)
        if is_held_back and is_steady and self._system and self._growth == math.inf and change < 0.01:
            self._growth, self._drift = measured_growth(self.constrained(self._system)), 0.0

    def stages(self, times: Array, length: float, past: Sequence[Iterate], count: int, size: float) -> Stages:
        """Of `count` versions. `size` is the fields', if it is known."""
        method = self.method
        system = self._joined(size)
        if self.length != length:
            self._fitter.regroup(system.batches)
            self._fitter.add_masses()
            kept = [k for k, own in enumerate(method.shifts) if self.linear.dtype is complex or own.imag > -1e-9]
            shifts = {k: complex(method.shifts[k]) / length for k in kept}
            shift_fits(system, shifts.values())
            self._shifted = {k: Shifted(self.tiling, system, self.anchors.springs, own) for k, own in shifts.items()}
            self.length = length
        return Stages(system, self._fitter, self._shifted, method, length, past, self._parameters(times, count))

    def rehearsal(self, time: float, past: Sequence[Iterate], size: float) -> Estimate:
        """One step of implicit Euler with the patches' own shift. It has the stages' layers, and is far cheaper."""
        system, length = self._joined(size), 1 / self.linear.interior.moment.shift
        stages = Stages(
            system, self._fitter, {}, radau(1), length, past, self._parameters(np.array([time + length]), 1)
        )
        loads, misfits, offsets = stages.sides(first_version(past[0], 1), slice(1), 1)
        side = Sides(loads, [own[0] for own in misfits], [own if own is None else own[:, 0] for own in offsets])
        return Estimate(self.constrained(system), self.scaling, np.zeros(len(self.linear.scales)), self._tol, data=side)

    def _parameters(self, times: Array, count: int) -> dict[Expr, Array]:
        constants = {leaf: np.repeat(own[:count, None], len(times), axis=1) for leaf, own in self._versions.items()}
        return {**constants, self._clock: np.tile(times, (count, 1))}

    def _joined(self, size: float) -> System:
        tiling = self.tiling
        if self._system is None or any(patch.fit is None for patch in tiling.patches.values()):
            survey(tiling, 10 * self._tol, size or None)
            for form in self.linear.made_forms:
                form.frozen.clear()
            batches = self._fitter.batches(tiling.patches.values(), np.zeros(len(self.linear.scales)))
            self._system, self.length, self.age = System(tiling, batches, self.anchors.springs), 0.0, 0
        return self._system

    def constrained(self, system: System) -> Constrained:
        levels = np.zeros(len(self.linear.scales))
        return Constrained(system, self.anchors.residuals, self.anchors.fix_levels, levels, self._tol)

    def watch(self, times: Array, size: float) -> None:
        """Cut the patches that hide a narrow feature of the data at any of these times."""
        frozen = self.linear.interior.moment
        for time in times.tolist():
            self.linear.set_moment(self._moment(time, frozen.shift))
            for patch in self.tiling.patches.values():
                patch.hidden = None
            survey(self.tiling, 10 * self._tol, size or None)
        self.linear.set_moment(frozen)
