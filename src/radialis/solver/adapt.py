"""`solve`: refine until the estimated error meets the tolerance."""

import logging
import math
from contextlib import suppress

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity
from radialis.arrays import Array
from radialis.errors import ConvergenceError, ProblemError, located
from radialis.problem.keys import checked_tol
from radialis.problem.statement import Problem
from radialis.results.solution import Solution
from radialis.solver.batches import Fitter
from radialis.solver.constraints import Constrained
from radialis.solver.estimate import Estimate
from radialis.solver.failure import Progress, explain
from radialis.solver.iterates import smoothing_problem
from radialis.solver.linear import LinearProblem
from radialis.solver.newton import Newton, NoRootError
from radialis.solver.patches import Tiling
from radialis.solver.planning import cut_at_layers, cut_at_switches, enrich_lone_patch
from radialis.solver.posedness import Anchors, check_scope, check_type, resonance_shares
from radialis.solver.refine import deepen, excesses, refine
from radialis.solver.survey import survey
from radialis.solver.system import System
from radialis.threads import one_blas_thread

_log = logging.getLogger("radialis")
_START_TOL = 1e-2
_FEW_PATCHES = 30


def solve(problem: Problem, tol: float | None = None, guess: Solution | None = None) -> Solution:
    """Solve to a relative error of `tol`, by default the problem's own. Raises ConvergenceError if that fails.

    A nonlinear problem starts from the earlier solution `guess`, if one is given.
    """
    with located(problem.origin), one_blas_thread():
        tol = problem.tol if tol is None else checked_tol(tol)
        if not isinstance(guess, Solution | None):
            raise ProblemError("guess: this must be an earlier solution; a formula goes in [guess]")
        check_scope(problem)
        try:
            if guess is None and (smooth := _smooth_start(problem)):
                with suppress(NoRootError):  # the constant start is then tried too
                    return _Refinement(LinearProblem(problem, smooth), tol).run()
            start = None if guess is None else guess.approximation.without_deviations()
            return _Refinement(LinearProblem(problem, start), tol).run()
        except ConvergenceError as error:
            raise ConvergenceError(f"{problem.origin}: {error}".removeprefix(": "), error.solution) from None


def _smooth_start(problem: Problem) -> Approximation | None:
    """For a nonlinear problem, the smoothest field with the values that its boundary fixes."""
    if all(equation.is_linear for equation in problem.all_equations()) or not (smoothing := smoothing_problem(problem)):
        return None
    try:
        return _Refinement(LinearProblem(smoothing, None), _START_TOL).run().approximation.without_deviations()
    except (ProblemError, ConvergenceError):  # a piece may have no fixed value
        return None


class _Refinement:
    def __init__(self, linear: LinearProblem, tol: float) -> None:
        check_type(linear)
        self._problem, self._tol = linear.problem, tol
        digits = min(max(-math.log10(tol), 3), 12)
        self._tiling = tiling = Tiling(linear, 2 * round(3.2 + 0.42 * digits) + 4 * (linear.dimension == 1))
        self._fitter, self._progress = Fitter(linear), Progress()
        self._newton = None if linear.is_linear else Newton(linear, self._fitter, tol)
        self._level: complex = 0.0  # the patches fit the field less this
        cut_at_switches(tiling)
        cut_at_layers(tiling, tol)
        self._anchors = Anchors(tiling)
        enrich_lone_patch(tiling)
        survey(tiling, tol, None)

    def run(self) -> Solution:
        while True:
            if solution := self._judge(self._solve()):
                return solution

    def _solve(self) -> Estimate:
        """Solve on the present patches."""
        tiling, anchors, level, tol = self._tiling, self._anchors, self._level, self._tol
        while True:
            if self._newton:
                tiling.drop_fits()
            system = System(tiling, self._fitter.batches(tiling.patches.values(), level), anchors.groups)
            estimate = Estimate(Constrained(system, anchors.residuals, anchors.fix_levels, level, tol), level, tol)
            _log.debug(
                "%d patches, %d neurons: error %.1e", len(system.patches), system.patchwork.neuron_count, estimate.error
            )
            if self._newton is None:
                return estimate
            self._newton.step(estimate)
            # Patches that are too poor for the tolerance are not worth an exact root, or may have none.
            is_poor = estimate.error > tol and self._newton.error < 0.01 * estimate.absolute_error
            is_useless = estimate.error > 0.3 and len(system.patches) < _FEW_PATCHES
            if is_poor or is_useless or self._newton.error <= self._newton.harmless(estimate):
                return estimate

    def _judge(self, estimate: Estimate) -> Solution | None:
        """The solution, if it meets every goal. If not, refine."""
        tiling, anchors, tol = self._tiling, self._anchors, self._tol
        is_root = self._newton is None or self._newton.error <= estimate.absolute_error + self._newton.harmless(
            estimate
        )
        unsettled = resonance_shares(estimate) if is_root and not self._fitter.is_definite else None
        if is_root:
            anchors.check(estimate, tol, is_final=False)
        if estimate.is_faint and self._progress.may_shift_level():
            self._level += estimate.mean  # keeps the digits of a faint signal on a large level
            tiling.drop_fits()
            return None

        quantities = self._quantities(estimate, tol) if estimate.error <= 30 * tol and not anchors.is_short else {}
        failing = {name: own for name, own in quantities.items() if own.has_limit and own.error > tol}
        if estimate.error <= tol and not failing and unsettled is None:
            if survey(tiling, tol, estimate.size):
                return None
            anchors.check(estimate, tol, is_final=True)
            return self._solution(estimate, quantities)

        excess = self._excesses(estimate, failing)
        reason = self._progress.record(
            tiling, max([estimate.error / tol, *(own.shortfall for own in failing.values())])
        )
        if unsettled is not None and not reason:
            deepen(tiling, estimate, unsettled)
        elif reason or not refine(tiling, estimate, excess):
            attempt = self._solution(estimate, quantities or self._quantities(estimate, min(estimate.error, 1.0)))
            raise ConvergenceError(explain(tiling, estimate, excess, failing, reason, tol), attempt)
        survey(tiling, tol, estimate.size)
        return None

    def _excesses(self, estimate: Estimate, failing: dict[str, Quantity]) -> Array:
        """By what factor each patch's error must fall for every goal to be met."""
        tol = self._tol
        found = [excesses(estimate.shares(own.row()), own.shortfall * tol, tol) for own in failing.values()]
        if estimate.error > tol:
            found.append(excesses(estimate.field_shares(), estimate.error, tol))
        return np.max(found, axis=0) if found else np.zeros(len(estimate.residuals))

    def _quantities(self, estimate: Estimate, accuracy: float) -> dict[str, Quantity]:
        found = {}
        for name, formula in self._problem.reports.items():
            with located(f"[report] {name}", self._problem.keys["report"][name]):
                found[name] = own = Quantity(estimate.approximation, formula, accuracy)
                if own.has_limit and estimate.error <= self._tol and not np.isfinite(own.versions).any():
                    raise ProblemError(f"it is undefined: its value is {own.value}")
        return found

    def _solution(self, estimate: Estimate, quantities: dict[str, Quantity]) -> Solution:
        report = {name: own.value for name, own in quantities.items()}
        errors = dict.fromkeys(self._problem.fields, estimate.error)
        errors |= {name: own.error for name, own in quantities.items()}
        return Solution(self._problem, estimate.approximation, self._tol, report, errors)
