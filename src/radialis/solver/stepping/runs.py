"""Running through the span again, with more care, until the errors carried along meet the tolerance."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import partial

import numpy as np

from radialis import watch
from radialis.errors import ConvergenceError, at_place
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.problem.schedule import Schedule
from radialis.problem.statement import Problem
from radialis.results.checks import check_solution
from radialis.results.slabs import DEVIATIONS
from radialis.results.solution import Solution, left_out_fields
from radialis.solver.equations.forms import NoRootError
from radialis.solver.reports import reported
from radialis.solver.stepping.impulses import check_rates
from radialis.solver.stepping.march import March
from radialis.solver.stepping.settings import Settings, Stopped
from radialis.solver.stepping.trail import Trail
from radialis.solver.tiling.patches import TooLargeError

_log = logging.getLogger("radialis")
_RUNS = 5


def run_in_time(
    problem: Problem,
    tol: float,
    parameters: Mapping[Expr, float] = {},
    nudges: Sequence[Mapping[Expr, float]] = (),
    longest_step: float = 1.0,
    most_work: float = np.inf,
    read_at: Sequence[float] = (),
) -> Solution:
    """Each of `nudges` has other values for some `parameters`, and becomes one of the last versions.

    `longest_step` is a share of the span. A run stops once its steps' patches add up to `most_work`.
    The solution will be `read_at` these times, besides those that the reports name.
    """
    check_rates(problem)
    for text, residual in problem.constraints:
        if any(leaf.value.is_elsewhere for leaf in graph.measures([residual])):
            raise at_place("constraints", "one that fixes no unknown holds at every time, so it can name none", text)
    schedule, count = Schedule.of(problem), 1 + DEVIATIONS + len(nudges)
    versions = {
        leaf: np.array([value] * (1 + DEVIATIONS) + [nudge.get(leaf, value) for nudge in nudges])
        for leaf, value in parameters.items()
    }
    is_wave = any(jet.rate for jet in problem.initial)  # nothing damps its errors
    in_space, stages = (0.01 if is_wave else 0.05) * tol, 6 if is_wave or tol < 5e-4 else 4
    in_space *= 6 if problem.domain.dimension == 3 else 1  # a digit to spare costs a solid more than a second run
    in_time = (0.05 if is_wave and problem.reports else 0.4) * tol
    excused = _excused(problem, [*named_times(problem.reports.values()), *read_at])
    settings = Settings(tol, in_time, in_space, stages, excused, longest=longest_step, most_work=most_work)
    trails: list[Trail] = []
    watch.keep(problem, partial(_reached, problem, trails, tol))
    if not all(formula.uses & graph.POSITION for jet, formula in problem.initial.items() if not jet.rate):
        # A field that starts at rest has no size yet to judge its errors by.
        pilot = Trail(problem, Settings(0.1, 0.05, 0.05, 4, is_pilot=True, most_work=most_work), versions, count)
        trails.append(pilot)
        with suppress(Stopped, NoRootError):
            March(pilot, schedule).run()
            settings = settings._replace(ahead=pilot.record.ahead())
    best, runs, setbacks = np.inf, 0, 0
    while True:
        trails.append(trail := Trail(problem, settings, versions, count))
        try:
            March(trail, schedule).run()
        except (Stopped, NoRootError, TooLargeError) as stop:
            raise _stopped(problem, trail, tol, str(stop)) from None
        solution, shortfall = _solution(problem, trail, tol)
        trails.clear()
        watch.keep(problem, partial(copy, solution), -1 / (1 + shortfall))  # a whole run beats a part
        _log.debug("%d steps: the errors are %.2g times tol", len(trail.record), shortfall)
        if shortfall <= 1:
            check_solution(problem, solution.approximation, tol)
            return solution
        if (runs := runs + 1) < _RUNS and trail.history.is_read_too_soon:
            settings = settings._replace(excused=settings.excused / 300)
            continue
        setbacks += not shortfall < 0.7 * best  # the deviations are random, so one proves little
        if runs == _RUNS or setbacks > 1 or settings.in_time < 1e-14:
            name = max(solution.errors, key=lambda key: np.nan_to_num(solution.errors[key], posinf=0))
            raise ConvergenceError(
                f"tol = {tol:g} was not met: the error of {name} is about {solution.errors[name]:.1e}, and more care "
                "no longer lowers it. The solution may be singular, may amplify its errors as a chaotic one does, "
                "or may decay below their rounding. Ask for a looser tol or a shorter time.",
                solution,
            )
        best, factor = min(best, shortfall), max((0.02 if setbacks else 0.2) / shortfall, 1e-4)
        is_spatial = trail.record.is_carried(tol) or max(solution.errors.values()) > solution.error
        settings = settings._replace(
            tol=max(settings.tol * factor**0.5, 1e-12),
            in_time=settings.in_time * factor ** (0.7 if is_spatial else 1),
            in_space=max(settings.in_space * factor ** (1 if is_spatial else 0.3), 1e-15),
            stages=6,
            window=settings.window * factor**0.5,
            ahead=settings.ahead and trail.record.ahead(),
        )


def named_times(formulas: Iterable[Expr]) -> list[float]:
    """The constant ones, as in at(u, 0, t=3)."""
    times = (leaf.value.time for leaf in graph.measures(formulas))
    return [time.value for time in times if time is not None and time.op == "constant"]


def _excused(problem: Problem, times: Sequence[float]) -> float:
    """What is left out after a clash at the start ends before the first of these times."""
    assert problem.span is not None
    start, end, _ = problem.span
    shares = [(time - start) / (end - start) for time in times]
    return min([0.01, *(0.9 * share for share in shares if share > 0)])


def _solution(problem: Problem, trail: Trail, tol: float) -> tuple[Solution, float]:
    """Also by what factor the worst error exceeds `tol`."""
    history, (errors, left_out_times) = trail.history, trail.record.judged(tol)
    found, report, shortfall = dict(zip(problem.fields, errors.tolist(), strict=True)), {}, 0.0  # type: ignore[var-annotated]
    if trail.time == trail.span.end:
        judged = history.judged()
        report, more, shortfall = reported(problem, judged.at(trail.time), tol)
        history.is_read_too_soon = judged.is_read_too_soon
        found |= more
    solution = Solution(
        problem, history.at(trail.time), tol, report, found, left_out_fields(problem, trail.stepper.tiling.left_out)
    )
    solution.left_out_times = left_out_times
    return solution, float(np.nan_to_num(max(errors.max() / tol, shortfall), nan=np.inf))


def _reached(problem: Problem, trails: Sequence[Trail], tol: float) -> Solution | None:
    """The last run that has a step, after a stop that may have come halfway through recording one."""
    for trail in reversed(trails):
        if count := min(len(trail.record), len(trail.history.ends)):
            trail.keep_first(count)
            trail.time = trail.history.ends[-1]
            return _solution(problem, trail, tol)[0]
    return None


def _stopped(problem: Problem, trail: Trail, tol: float, reason: str) -> ConvergenceError:
    if not trail.record:
        return ConvergenceError(f"no step could be taken from the start, because {reason}")
    last = trail.record[-1].magnitudes
    growth = last / np.maximum(np.median([entry.magnitudes for entry in trail.record[:10]], axis=0), 1e-300)
    if growth.max() > 100:
        reason = f"{list(problem.fields)[growth.argmax()]} blows up there, having reached {last[growth.argmax()]:.3g}"
    return ConvergenceError(
        f"the solution stops at t = {trail.time:.9g}, because {reason}. The error's solution holds the times before.",
        _solution(problem, trail, tol)[0],
    )
