"""`solve`: refine until the estimated error meets the tolerance."""

import math

import numpy as np

from radialis.approximation.quantities import Quantity
from radialis.arrays import Array
from radialis.errors import ConvergenceError, format_point, located
from radialis.problem.keys import checked_tol
from radialis.problem.statement import Problem
from radialis.results.solution import Solution
from radialis.solver.batches import Fitter
from radialis.solver.constraints import Constrained
from radialis.solver.estimate import Estimate
from radialis.solver.linear import LinearProblem
from radialis.solver.patches import PATCH_LIMIT, Tiling
from radialis.solver.planning import cut_at_layers, cut_at_switches
from radialis.solver.posedness import Anchors, check_scope, check_type, resonance_shares
from radialis.solver.refine import excesses, refine
from radialis.solver.survey import survey
from radialis.solver.system import System
from radialis.solver.threads import one_blas_thread

TRACE = False
_ROUNDS = 80
_PATIENCE = 12  # rounds without halving the error


def solve(problem: Problem, tol: float | None = None) -> Solution:
    """Solve to a relative error of `tol`, by default the problem's own. Raises ConvergenceError if that fails."""
    with located(problem.origin), one_blas_thread():
        tol = problem.tol if tol is None else checked_tol(tol)
        check_scope(problem)
        linear = LinearProblem(problem)
        check_type(linear)
        return _adapt(linear, tol)


def _starting_degree(linear: LinearProblem, tol: float) -> int:
    digits = min(-math.log10(tol), 13)
    return 2 * round(2.6 + 0.5 * digits) + 4 * (linear.dimension == 1)


def _adapt(linear: LinearProblem, tol: float) -> Solution:
    problem = linear.problem
    tiling = Tiling(linear, _starting_degree(linear, tol))
    cut_at_switches(tiling)
    cut_at_layers(tiling, tol)
    anchors = Anchors(tiling)
    survey(tiling, tol, None)
    fitter = Fitter(linear)
    level: complex = 0.0
    history: list[float] = []
    for _ in range(_ROUNDS):
        system = System(tiling, fitter.batches(tiling.patches.values(), level), anchors.groups)
        estimate = Estimate(Constrained(system, anchors.residuals, level, tol), level, tol)
        if abs(estimate.mean) > 100 * (estimate.spread + 1e-15 * abs(level)) and estimate.absolute_error < abs(estimate.mean):
            # Solving for the field less its mean keeps the digits of a faint signal on a large level.
            level += estimate.mean
            for patch in system.patches:
                patch.fit = None
            continue
        if TRACE: print(len(system.patches), len(system.batches), sum(len(b.fits) for b in system.batches), system.patchwork.neuron_count, system.join and system.join.count, f"{estimate.error:.1e} res {estimate.residuals.max()/estimate.size:.1e} rho {np.median(estimate.residuals/np.hypot(estimate.residuals,estimate.gains)):.2f}", sorted({p.degree for p in system.patches}), max(len(p.corners) for p in system.patches), f"{min(min(p.widths) for p in system.patches):.0e}")
        unsettled = None if fitter.is_definite else resonance_shares(estimate)
        anchors.check(estimate, tol, is_final=False)
        excess = np.zeros(len(system.patches)) if unsettled is None else excesses(unsettled, 0.1, 0.01)
        if estimate.error > tol:
            excess = np.maximum(excess, excesses(estimate.field_shares(), estimate.error, tol))
        quantities = _quantities(problem, estimate, tol) if estimate.error <= 30 * tol and not anchors.is_short else {}
        failing = {name: quantity for name, quantity in quantities.items() if quantity.has_limit and quantity.error > tol}
        if TRACE: print("   ", {k: (q.value, q.error) for k, q in quantities.items()}) if quantities else 0
        for quantity in failing.values():
            excess = np.maximum(excess, excesses(estimate.shares(quantity.row()), quantity.shortfall * tol, tol))
        if estimate.error <= tol and not failing and unsettled is None:
            if survey(tiling, tol, estimate.size):
                continue
            anchors.check(estimate, tol, is_final=True)
            return _solution(problem, estimate, tol, quantities)
        history.append(max([estimate.error / tol, *(quantity.shortfall for quantity in failing.values())]))
        reason = _reason_to_stop(tiling, history)
        attempt = estimate, excess, failing
        if reason or not refine(tiling, estimate, excess):
            break
        survey(tiling, tol, estimate.size)
    raise _failure(problem, tol, reason, *attempt)


def _quantities(problem: Problem, estimate: Estimate, tol: float) -> dict[str, Quantity]:
    found = {}
    for name, formula in problem.reports.items():
        with located(f"[report] {name}", problem.keys["report"][name]):
            found[name] = Quantity(estimate.approximation, formula, tol)
    return found


def _solution(problem: Problem, estimate: Estimate, tol: float, quantities: dict[str, Quantity]) -> Solution:
    errors = dict.fromkeys(problem.fields, estimate.error) | {name: quantity.error for name, quantity in quantities.items()}
    return Solution(problem, estimate.approximation, tol, {name: quantity.value for name, quantity in quantities.items()}, errors)


def _reason_to_stop(tiling: Tiling, history: list[float]) -> str:
    if len(tiling.patches) >= PATCH_LIMIT:
        return f"it needs more than {PATCH_LIMIT:,} patches"
    if len(history) > _PATIENCE and min(history[-_PATIENCE:]) > 0.5 * min(history[:-_PATIENCE]):
        return "refining no longer lowers it"
    return ""


def _failure(problem: Problem, tol: float, reason: str, estimate: Estimate, excess: Array, failing: dict[str, Quantity]) -> ConvergenceError:
    piece = estimate.system.patches[int(excess.argmax())].piece
    place = format_point(problem.domain.frame.to_user((np.array(piece.low) + piece.high) / 2))
    return ConvergenceError(f"{estimate.error} {place} {reason}", _solution(problem, estimate, tol, failing))
