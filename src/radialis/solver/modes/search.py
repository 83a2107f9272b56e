"""Refining until the wanted eigenvalues and their modes meet the tolerance, and none can be missing."""

import logging
import math

import numpy as np

from radialis import watch
from radialis.arrays import Array
from radialis.errors import ConvergenceError, ProblemError, at_place, format_point
from radialis.language.graph import ZERO
from radialis.problem.statement import Problem
from radialis.results.solution import Solution
from radialis.solver.adapt import first_tiling
from radialis.solver.anchors import Anchors
from radialis.solver.equations.forms import Moment
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.scaling import Scaling
from radialis.solver.failure import Progress
from radialis.solver.joining.constraints import Constrained
from radialis.solver.joining.fitter import Fitter
from radialis.solver.joining.system import System
from radialis.solver.modes.outlook import cut_at_waves, typical_value
from radialis.solver.modes.pencil import Mode, Pencil
from radialis.solver.modes.verdict import Verdict
from radialis.solver.refine import refine
from radialis.solver.tiling.planning import enrich_lone_patch
from radialis.solver.tiling.survey import survey

_log = logging.getLogger("radialis")
_ROUNDS = 150
_ROUNDING = 1e-13  # over the relative gap between two values: how much rounding mixes their modes


def find_modes(problem: Problem, tol: float) -> Solution:
    for equation in problem.all_equations():
        strengths = [strength for _, strength in equation.point_sources]
        if equation.source is not ZERO or (strengths and problem.domain.dimension > 1):
            raise at_place(equation.place, "it has a source, but a field of zero must meet it", equation.text)
    search = _Search(problem, tol)
    for _ in range(_ROUNDS):
        if (verdict := search.solve()) and (solution := search.judge(verdict)):
            return solution
    raise ConvergenceError("the eigenvalues do not settle; the problem may have fewer than were asked for")


class _Search:
    """Values are those of the eigenvalue's power that the equations have. The shift lies a little beside `near`."""

    def __init__(self, problem: Problem, tol: float) -> None:
        assert problem.eigen is not None
        self._problem, self._count, self._tol, self._goal = problem, problem.eigen.count, tol, tol
        self._near = problem.eigen.near**problem.eigen.power
        self._linear = linear = LinearProblem(problem, None, Moment({}, 1.0))
        if not linear.rates:
            raise ProblemError(f"eigen: no equation or condition has {problem.eigen.value.value.name}")
        linear.dtype = complex if isinstance(self._near, complex) else linear.dtype
        typical = typical_value(linear)
        self._radius = 3 * abs(typical)  # within which the wanted values lie, and the next
        self._offset = -math.copysign(min(abs(typical) / 3, 0.01 * abs(self._near) or math.inf), typical)
        linear.set_moment(Moment({}, self._near + self._offset))
        self._tiling = tiling = first_tiling(linear, tol)
        self._fitter, self._scaling, self._anchors = Fitter(linear), Scaling(linear), Anchors(tiling)
        if not self._anchors.fix_levels:
            raise ProblemError("constraints: modes need one for each level that the equations leave free, and no other")
        enrich_lone_patch(tiling)
        self._progress, self._extra = Progress(), 2

    def solve(self) -> Verdict | None:
        """On the present patches; None if those, the shift or the scales had to change first."""
        tiling, anchors, levels = self._tiling, self._anchors, np.zeros(len(self._linear.scales))
        survey(tiling, self._goal, 1.0)
        system = System(tiling, self._fitter.batches(tiling.patches.values(), levels), anchors.springs)
        self._fitter.add_masses()
        pencil = Pencil(Constrained(system, anchors.residuals, True, levels, self._goal), self._scaling, self._radius)
        values, chosen = self._nearest(pencil)
        _log.debug(
            "%d patches, %d neurons: reach %.6g", len(system.patches), system.patchwork.neuron_count, self._radius
        )
        if cut_at_waves(tiling, values[chosen].real.max()) or cut_at_waves(tiling, values[chosen].real.min()):
            if abs(self._offset) > self._radius:  # from so far off, the values would look all alike
                self._move_shift()
            return None
        if len(values) < self._count:
            for patch in list(tiling.patches.values()):
                tiling.split(patch, tiling.longest_axes(patch))
            if len(system.patches) > 10 * self._count:
                raise ProblemError(f"eigen: the problem has only {len(values)} eigenvalues, not {self._count}")
            return None
        if not 1e-4 < abs(self._offset) / self._radius <= 0.3:
            self._move_shift()
            return None
        modes = self._modes(pencil, values, chosen)
        if self._scaling.update(np.max([mode.sizes for mode in modes], axis=0)):
            self._drop_fits()
            return None
        return Verdict(self._problem, modes, self._scaling)

    def _move_shift(self) -> None:
        self._offset = math.copysign(0.04 * self._radius, self._offset)
        self._linear.set_moment(Moment({}, self._near + self._offset))
        self._drop_fits()

    def _drop_fits(self) -> None:
        self._tiling.drop_fits()
        self._fitter.forget()

    def _nearest(self, pencil: Pencil) -> tuple[Array, Array]:
        """Values, and the numbers of the wanted ones and the next. No value that was not found is nearer."""
        while True:
            values = pencil.solve(self._count + self._extra, min(1e-3 * self._goal, 1e-8))
            chosen = np.argsort(np.abs(values - self._near), kind="stable")[: self._count + 1]
            self._radius = float(np.abs(values[chosen] - self._near).max()) or abs(self._offset)
            is_covered = np.abs(values - self._near - self._offset).max() >= self._radius + abs(self._offset)
            if is_covered or len(values) < self._count + self._extra or abs(self._offset) > 0.3 * self._radius:
                return values, chosen
            self._extra = 2 * self._extra + self._count // 8

    def _modes(self, pencil: Pencil, values: Array, chosen: Array) -> list[Mode]:
        """Values that the tolerance cannot tell apart form a cluster."""
        slacks = max(self._tol, _ROUNDING / self._tol) * np.maximum(np.abs(values), 1e-3 * self._radius)
        found: dict[int, Mode] = {}
        for number in chosen.tolist():
            if number not in found:
                cluster = [number]
                for member in cluster:  # the list grows
                    near = np.flatnonzero(np.abs(values - values[member]) <= slacks[member]).tolist()
                    cluster += [other for other in near if other not in cluster]
                is_real = self._linear.dtype is float and abs(values[cluster].imag.mean()) <= 0.4 * slacks[number]
                found |= zip(cluster, pencil.modes(cluster, is_real, self._goal), strict=True)
        return [found[number] for number in chosen.tolist()]

    def judge(self, verdict: Verdict) -> Solution | None:
        """The solution, if it meets every goal. If not, refine."""
        excess, shortfall = verdict.excesses(self._goal), verdict.errors.max() / self._tol
        if not excess.max() > 1 and self._tiling.admits_more([mode.weights for mode in verdict.modes[: self._count]]):
            return None
        watch.keep(self._problem, lambda: verdict.solution(self._tol)[0])
        watch.tell("modes", len(self._tiling.patches), error=float(verdict.errors.max()))
        if not excess.max() > 1:
            solution, shortfall = verdict.solution(self._tol)
            if shortfall <= 1:
                return solution
            self._goal = 0.3 * max(verdict.errors.max(), 1e-16) / shortfall  # for the sake of a reported number
            excess = verdict.excesses(self._goal)
        reason = self._progress.record(self._tiling, max(verdict.errors.max(), 1e-16) / min(self._tol, 1e-12))
        is_worst = np.arange(len(excess))[:, None] == excess.argmax(axis=0)  # each patch follows one mode
        pairs = [] if reason else zip(verdict.modes, excess * is_worst, strict=True)
        if sum(refine(self._tiling, mode.estimate, own) for mode, own in pairs):
            return None
        solution, shortfall = verdict.solution(self._tol)
        if shortfall <= 1 and not reason:
            return solution
        number, patch = np.unravel_index(excess.argmax(), excess.shape)
        points, squares = verdict.modes[number].estimate.residual_map(int(patch))
        raise ConvergenceError(
            f"tol = {self._tol:g} was not met: the worst error is about {shortfall * self._tol:.1e}, and "
            f"{self._tiling.obstacle or reason or 'rounding sets the floor'}. Most of it comes from near "
            f"{format_point(self._linear.frame.to_user(points[:, squares.argmax()]))}, in mode {number + 1}.",
            solution,
        )
