"""Refining until the estimated error meets the tolerance."""

import logging
import math
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from radialis import watch
from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity
from radialis.arrays import Array
from radialis.errors import ConvergenceError, ProblemError
from radialis.problem.statement import Problem
from radialis.results.checks import check_solution
from radialis.results.solution import Solution, left_out_fields
from radialis.solver import reports
from radialis.solver.anchors import Anchors
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.equations.posedness import check_type
from radialis.solver.equations.scaling import Scaling
from radialis.solver.estimate import Estimate
from radialis.solver.failure import Progress, explain
from radialis.solver.joining.constraints import Constrained
from radialis.solver.joining.fitter import Fitter
from radialis.solver.joining.system import System
from radialis.solver.newton import Newton, harmless, is_settled
from radialis.solver.refine import deepen, excesses, refine
from radialis.solver.resonance import resonance_shares, unsettled_probe
from radialis.solver.thresholds import Thresholds
from radialis.solver.tiling.junctions import add_junctions
from radialis.solver.tiling.patches import Tiling, TooLargeError
from radialis.solver.tiling.planning import cut_at_layers, cut_at_switches, enrich_lone_patch
from radialis.solver.tiling.survey import survey

_log = logging.getLogger("radialis")
_FEW_PATCHES = 30
_HOPED = 0.45  # the share of an error that two more degrees should leave at most
_START_TOL = 1e-3


def _first_degree(linear: LinearProblem, tol: float) -> int:
    digits = min(max(-math.log10(tol), 3), 12)
    return 2 * round(3.2 + 0.42 * digits) + 4 * (linear.dimension == 1) + 2 * (max(linear.structure.orders) > 2)


def first_tiling(linear: LinearProblem, tol: float) -> Tiling:
    """One patch for each material of each piece, of the degree that suits the tolerance."""
    check_type(linear)
    if linear.dimension == 3:
        from radialis.solver.solids.tiling import SolidTiling  # plane problems start sooner without it

        tiling: Tiling = SolidTiling(linear, tol)
    elif linear.dimension > 3:
        from radialis.solver.sparse.tiling import SparseTiling

        tiling = SparseTiling(linear, tol)
    else:
        tiling = Tiling(linear, _first_degree(linear, tol), tol)
    cut_at_switches(tiling)
    add_junctions(tiling)
    return tiling


class Refinement:
    drift = 0.02  # the share by which the factors behind a nonlinear problem's estimate may be off

    def __init__(self, linear: LinearProblem, tol: float) -> None:
        self._problem, self._tol = linear.problem, tol
        self._tiling = tiling = first_tiling(linear, tol)
        self._fitter, self._progress = Fitter(linear), Progress()
        self._rounds = 0
        self.newton = None if linear.is_linear else Newton(linear, self._fitter)
        self._thresholds = None if linear.interior.is_linear or linear.dimension > 3 else Thresholds(linear.interior)
        self._levels = np.zeros(linear.structure.count, dtype=linear.dtype)  # the patches fit the fields less these
        self._scaling = Scaling(linear)
        cut_at_layers(tiling, tol)
        self._anchors = Anchors(tiling)
        enrich_lone_patch(tiling)
        # A nonlinear source holds the start, whose own seams and corners are not worth resolving.
        survey(tiling, max(tol, _START_TOL) if linear.has_rough_start else tol, None)

    def run(self) -> Solution:
        if self.newton and not self._rounds and self._tiling.linear.dimension == 2:
            self._approach()
        while True:
            if solution := self._judge(self._solve(self._tol)):
                return solution

    def _approach(self) -> None:
        """Take Newton's first steps, which are far from the root anyway, with few neurons."""
        tiling, least = self._tiling, _first_degree(self._tiling.linear, 1.0)
        degrees = {patch: patch.degree for patch in tiling.patches.values()}
        is_box = tiling.linear.is_single and tiling.is_one_box
        if min(degrees.values()) <= least + 2:
            return
        for patch, degree in degrees.items():
            patch.enrich(least if is_box else degree - tiling.degree + least)
        estimate = self._solve(self._tol)
        steps = min(degree - patch.degree for patch, degree in degrees.items()) // 2
        if estimate.error * _HOPED**steps > self._tol:
            refine(tiling, estimate, self._excesses(estimate, {}, self._tol))
        for patch, degree in degrees.items():
            patch.enrich(max(patch.degree, degree))
        survey(tiling, self._tol, estimate.size)

    def follow(self, tol: float) -> None:
        """Find a root to a loose tolerance, with no regard for the reports."""
        progress = Progress()
        while (estimate := self._solve(tol)).error > tol and not progress.record(self._tiling, estimate.error / tol):
            if not refine(self._tiling, estimate, self._excesses(estimate, {}, tol)):
                break
            survey(self._tiling, tol, estimate.size)

    def _solve(self, tol: float) -> Estimate:
        """Solve on the present patches."""
        tiling, anchors, levels = self._tiling, self._anchors, self._levels
        while True:
            if self.newton:
                tiling.drop_fits()
            system = System(tiling, self._fitter.batches(tiling.patches.values(), levels), anchors.springs)
            if self._thresholds:
                self._thresholds.mark_rough(system.batches)
            constrained = Constrained(system, anchors.residuals, anchors.fix_levels, levels, tol)
            estimated = partial(Estimate, constrained, self._scaling, levels, tol, None)
            estimate = estimated(None)
            if self.newton:
                estimate = self.newton.step(estimate, tol, estimated)
            _log.debug(
                "%d patches, %d neurons: error %.1e", len(system.patches), system.patchwork.neuron_count, estimate.error
            )
            self._announce(estimate)
            if self._scaling.update(estimate.true_sizes):
                tiling.drop_fits()
                self._fitter.forget()
                continue
            if self.newton is None:
                return estimate
            is_useless = estimate.error > 0.3 and len(system.patches) < _FEW_PATCHES
            is_current = estimate.error > tol or self.newton.drift <= self.drift
            if is_useless or (is_current and is_settled(self.newton.error, estimate, tol)):
                return estimate

    def _announce(self, estimate: Estimate) -> None:
        """Short of a root, the estimate covers only the linearised problem."""
        stage, doubt, errors = "refining", 0.0, estimate.errors
        if self._tiling.linear.interior.relief:
            stage, doubt = "continuation", 1.0
        elif self.newton:
            stage, doubt = "newton", min(2 * self.newton.error / (estimate.size or 1.0), 1.0)
            errors = errors / max(1 - self.newton.drift, 0.1)
        errors, self._rounds = errors + doubt, self._rounds + 1
        found = self._problem, estimate.approximation, self._tol, errors, doubt, estimate.system.left_out
        # A later round has seen more of the data, so it wins unless it is much worse.
        watch.keep(self._problem, partial(_unfinished, *found), math.log(errors.max() + 1e-16) - self._rounds)
        watch.tell(stage, len(estimate.system.patches), error=float(errors.max()))

    def _judge(self, estimate: Estimate) -> Solution | None:
        """The solution, if it meets every goal. If not, refine."""
        tiling, anchors, tol = self._tiling, self._anchors, self._tol
        if math.isnan(estimate.absolute_error):
            raise ConvergenceError("the fit overflowed; the problem's numbers may be too large or too far apart")
        is_root = self.newton is None or self.newton.error <= estimate.absolute_error + harmless(estimate, tol)
        linear, unsettled, probe = tiling.linear, None, None
        if linear.is_single and is_root and not self._fitter.is_definite:
            unsettled = resonance_shares(estimate)
        elif not linear.is_single and linear.is_linear and not tol < estimate.error < 0.3:
            probe = unsettled_probe(estimate, self._fitter, self._scaling)
        if is_root:
            anchors.check(estimate, tol, is_final=False)
        if estimate.is_faint.any() and self._progress.may_shift_level():
            self._levels = (
                self._levels + estimate.means * estimate.is_faint
            )  # keeps the digits of a faint signal on a large level
            tiling.drop_fits()
            return None

        quantities = self._quantities(estimate, tol) if estimate.error <= 30 * tol and not anchors.is_short else {}
        failing = {name: own for name, own in quantities.items() if own.has_limit and own.error > tol}
        if estimate.error <= tol and not failing and unsettled is None and probe is None:
            if self._thresholds and self._thresholds.expose(tiling, estimate.system.batches, tol):
                survey(tiling, tol, estimate.size)
                return None
            if survey(tiling, tol, estimate.size) or not tiling.confirms(estimate, tol):
                return None
            anchors.check(estimate, tol, is_final=True)
            check_solution(self._problem, estimate.approximation, tol)
            return self._solution(estimate, quantities)

        excess = self._excesses(estimate, failing, tol)
        reason = self._progress.record(
            tiling, max([estimate.error / tol, *(own.shortfall for own in failing.values())])
        )

        def failure(reason: str) -> ConvergenceError:
            attempt = self._solution(estimate, quantities or self._quantities(estimate, min(estimate.error, 1.0)))
            return ConvergenceError(explain(tiling, estimate, excess, failing, reason, tol), attempt)

        if probe and estimate.error <= tol and not reason:
            field = int(probe.errors.argmax())
            if not refine(tiling, probe, excesses(probe.field_shares(field), probe.error, 1e-3)):
                deepen(tiling, probe, probe.field_shares(field))
        elif unsettled is not None and not reason:
            deepen(tiling, estimate, unsettled)
        elif reason or not refine(tiling, estimate, excess):
            raise failure(reason)
        try:
            survey(tiling, tol, estimate.size)
        except TooLargeError as error:
            raise failure(str(error)) from None
        return None

    def _excesses(self, estimate: Estimate, failing: dict[str, Quantity], tol: float) -> Array:
        """By what factor each patch's error must fall for every goal to be met."""
        is_lone = self._problem.domain.dimension > 3  # a number may then depend only on neurons that are still absent
        found = [
            excesses(np.ones(1) if is_lone else estimate.shares(own.row()), own.shortfall * tol, tol)
            for own in failing.values()
        ]
        found += [
            excesses(estimate.field_shares(k), error, tol) for k, error in enumerate(estimate.errors) if error > tol
        ]
        return np.max(found, axis=0) if found else np.zeros(len(estimate.residuals))

    def _quantities(self, estimate: Estimate, accuracy: float) -> dict[str, Quantity]:
        return reports.quantities(self._problem, estimate.approximation, accuracy, is_final=estimate.error <= self._tol)

    def _solution(self, estimate: Estimate, quantities: dict[str, Quantity]) -> Solution:
        report = {name: own.value for name, own in quantities.items()}
        errors = dict(zip(self._problem.fields, estimate.errors.tolist(), strict=True))
        errors |= {name: own.error for name, own in quantities.items()}
        left_out = left_out_fields(self._problem, estimate.system.left_out)
        return Solution(self._problem, estimate.approximation, self._tol, report, errors, left_out)


def _unfinished(
    problem: Problem, approximation: Approximation, tol: float, errors: Array, doubt: float, left_out: Any
) -> Solution:
    approximation.unseen = doubt
    named = dict(zip(problem.fields, errors.tolist(), strict=True))
    solution = Solution(problem, approximation, tol, {}, named, left_out_fields(problem, left_out))
    with suppress(ProblemError):  # poor fields may leave a report undefined
        for name, own in reports.quantities(problem, approximation, min(max(solution.error, tol), 0.1), False).items():
            solution.report[name], solution.errors[name] = own.value, own.error
    return solution
