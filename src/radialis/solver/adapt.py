"""`solve`: refine until the estimated error meets the tolerance."""

import logging
import math

import numpy as np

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
from radialis.solver.jumps import check_jumps
from radialis.solver.linear import LinearProblem
from radialis.solver.patches import Tiling
from radialis.solver.planning import cut_at_layers, cut_at_switches, enrich_lone_patch
from radialis.solver.posedness import Anchors, check_scope, check_type, resonance_shares
from radialis.solver.refine import deepen, excesses, refine
from radialis.solver.survey import survey
from radialis.solver.system import System
from radialis.threads import one_blas_thread

_log = logging.getLogger("radialis")


def solve(problem: Problem, tol: float | None = None) -> Solution:
    """Solve to a relative error of `tol`, by default the problem's own. Raises ConvergenceError if that fails."""
    with located(problem.origin), one_blas_thread():
        tol = problem.tol if tol is None else checked_tol(tol)
        check_scope(problem)
        check_jumps(problem)
        linear = LinearProblem(problem)
        check_type(linear)
        return _adapt(linear, tol)


def _starting_degree(linear: LinearProblem, tol: float) -> int:
    digits = min(max(-math.log10(tol), 3), 12)
    return 2 * round(3.2 + 0.42 * digits) + 4 * (linear.dimension == 1)


def _adapt(linear: LinearProblem, tol: float) -> Solution:
    tiling, fitter, progress = Tiling(linear, _starting_degree(linear, tol)), Fitter(linear), Progress()
    cut_at_switches(tiling)
    cut_at_layers(tiling, tol)
    anchors = Anchors(tiling)
    enrich_lone_patch(tiling)
    survey(tiling, tol, None)
    level: complex = 0.0
    while True:
        system = System(tiling, fitter.batches(tiling.patches.values(), level), anchors.groups)
        estimate = Estimate(Constrained(system, anchors.residuals, anchors.fix_levels, level, tol), level, tol)
        _log.debug(
            "%d patches, %d neurons: error %.1e", len(system.patches), system.patchwork.neuron_count, estimate.error
        )
        unsettled = None if fitter.is_definite else resonance_shares(estimate)
        anchors.check(estimate, tol, is_final=False)
        if estimate.is_faint and progress.may_shift_level():
            level += estimate.mean  # solving for the field less its mean keeps the digits of a faint signal
            for patch in system.patches:
                patch.fit = None
            continue

        is_near = estimate.error <= 30 * tol and not anchors.is_short
        quantities = _quantities(linear.problem, estimate, tol) if is_near else {}
        failing = {
            name: quantity for name, quantity in quantities.items() if quantity.has_limit and quantity.error > tol
        }
        if estimate.error <= tol and not failing and unsettled is None:
            if survey(tiling, tol, estimate.size):
                continue
            anchors.check(estimate, tol, is_final=True)
            return _solution(linear.problem, estimate, tol, quantities)

        excess = _excesses(estimate, failing, tol)
        progress.record(tiling, max([estimate.error / tol, *(quantity.shortfall for quantity in failing.values())]))
        if unsettled is not None and not progress.reason_to_stop:
            deepen(
                tiling,
                [
                    patch
                    for patch, share in zip(system.patches, unsettled, strict=True)
                    if share > 0.1 * unsettled.max()
                ],
            )
        elif progress.reason_to_stop or not refine(tiling, estimate, excess):
            attempt = _solution(
                linear.problem, estimate, tol, quantities or _quantities(linear.problem, estimate, estimate.error)
            )
            message = explain(tiling, estimate, excess, failing, progress.reason_to_stop, tol)
            raise ConvergenceError(f"{linear.problem.origin}: {message}".removeprefix(": "), attempt)
        survey(tiling, tol, estimate.size)


def _excesses(estimate: Estimate, failing: dict[str, Quantity], tol: float) -> Array:
    """By what factor each patch's error must fall for every goal to be met."""
    found = [excesses(estimate.shares(quantity.row()), quantity.shortfall * tol, tol) for quantity in failing.values()]
    if estimate.error > tol:
        found.append(excesses(estimate.field_shares(), estimate.error, tol))
    return np.max(found, axis=0) if found else np.zeros(len(estimate.residuals))


def _quantities(problem: Problem, estimate: Estimate, tol: float) -> dict[str, Quantity]:
    found = {}
    for name, formula in problem.reports.items():
        with located(f"[report] {name}", problem.keys["report"][name]):
            found[name] = quantity = Quantity(estimate.approximation, formula, tol)
            if quantity.has_limit and estimate.error <= tol and not np.isfinite(quantity.versions).any():
                raise ProblemError(f"it is undefined: its value is {quantity.value}")
    return found


def _solution(problem: Problem, estimate: Estimate, tol: float, quantities: dict[str, Quantity]) -> Solution:
    report = {name: quantity.value for name, quantity in quantities.items()}
    errors = dict.fromkeys(problem.fields, estimate.error) | {
        name: quantity.error for name, quantity in quantities.items()
    }
    return Solution(problem, estimate.approximation, tol, report, errors)
