"""Solving a problem that takes earlier solutions, with their errors counted in its own.

The problem is solved again with those solutions moved by their deviations. How far these twins differ from the
result is the error that it inherits. If that is too much, the earlier problems are solved more tightly.
"""

import math
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from radialis import watch
from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity
from radialis.arrays import Array
from radialis.errors import ConvergenceError, ProblemError
from radialis.geometry.pieces import interior_samples
from radialis.language import tensors
from radialis.problem.keys import mapped
from radialis.problem.statement import Problem
from radialis.results.solution import Solution, eigenvalue_names
from radialis.supplied.earlier import VARIANTS, Field

Solver = Callable[[Problem, float, Solution | None], Solution]
Replacements = dict[Solution, Solution]  # for each earlier solution that was given, the one that is used
_ROUNDS = 3
_FINEST = 1e-13
_TIMES = 9


def solve_driven(problem: Problem, tol: float, guess: Solution | None, solve: Solver) -> Solution:
    """`solve` takes the data of a problem as exact."""
    assert problem.supplies is not None
    given = dict.fromkeys(field.solution for field in problem.supplies.fields)
    earlier, care = {own: _fit_to_drive(own, tol, solve) for own in given}, tol / 2
    for number in range(_ROUNDS):
        own = _with_earlier(problem, earlier, 0)
        with watch.standing_in(own, problem):
            solution = _with_advice(solve, own, care, guess, earlier)
        watch.keep(problem, partial(copy, solution), -math.inf)
        twins = [_twin(solve, _with_earlier(problem, earlier, k + 1), care, solution) for k in range(VARIANTS)]
        shortfalls = _inherit(solution, twins, tol)
        if shortfalls[name := max(shortfalls, key=shortfalls.__getitem__)] <= 1:
            return solution
        if number + 1 < _ROUNDS:
            sharper = {key: _sharper(own, 0.1 * own.error / shortfalls[name], solve) for key, own in earlier.items()}
            if sharper == earlier and shortfalls[name] > 3:
                break
            earlier, care, guess = sharper, care / 3, solution
    raise ConvergenceError(
        f"tol = {tol:g} was not met: the error of {name} is about {shortfalls[name] * tol:.1e}, because of the error "
        f"of an earlier solution, {max(own.error for own in earlier.values()):.1e}. Solve that one to a tighter tol.",
        solution,
    )


def _fit_to_drive(solution: Solution, tol: float, solve: Solver) -> Solution:
    """Against a rough one, the patches would chase its small jumps. The errors of a stopped one are unconfirmed."""
    if solution.converged and solution.error <= tol / 3:
        return solution
    found = _sharper(solution, tol / 10, solve)
    if found is solution and not solution.converged:
        raise ProblemError("an earlier solution is not converged, so its error is not known; solve it to a looser tol")
    return found


def _with_advice(
    solve: Solver, problem: Problem, tol: float, guess: Solution | None, earlier: Replacements
) -> Solution:
    """An attempt that fails has no twins, so it takes the earlier errors as they are."""
    try:
        return solve(problem, tol, guess)
    except ConvergenceError as error:
        worst = max(own.error for own in earlier.values())
        if error.solution:
            error.solution.errors = {name: own + worst for name, own in error.solution.errors.items()}
        advice = f" The rest of tol is kept for earlier solutions, whose error of {worst:.1e} may also be the cause."
        raise ConvergenceError(f"{error}{advice * bool(error.solution)}", error.solution) from None


def _twin(solve: Solver, problem: Problem, tol: float, solution: Solution) -> Solution:
    try:
        return solve(problem, tol, solution)
    except ConvergenceError as error:
        if error.solution is None or error.solution.span != solution.span:
            raise ConvergenceError(f"within the error of an earlier solution, {error}", solution) from None
        return error.solution


def _sharper(solution: Solution, tol: float, solve: Solver) -> Solution:
    """The same one if no better can be had. Modes might come out with another sign, or turned."""
    problem, tol = solution.problem, max(tol, _FINEST)
    if problem.eigen or (solution.converged and solution.error <= tol):
        return solution
    try:
        is_driven = problem.supplies and problem.supplies.fields
        other = solve_driven(problem, tol, solution, solve) if is_driven else solve(problem, tol, solution)
    except ConvergenceError as error:
        other = error.solution
    except ProblemError:  # it was saved without a function that it needs
        return solution
    is_better = other and other.span == solution.span and (other.error < solution.error or not solution.converged)
    return other if is_better else solution


def _with_earlier(problem: Problem, earlier: Replacements, variant: int) -> Problem:
    def change(value: Any, _: Any) -> Any:
        field = Field.of(value)
        return field.changed(earlier[field.solution], variant) if field else value

    if not variant and all(key is own for key, own in earlier.items()):
        return problem
    return Problem.from_keys(mapped(problem.keys, change), problem.origin, problem.inputs.copy())


def _inherit(solution: Solution, twins: list[Solution], tol: float) -> dict[str, float]:
    """Add to the errors. Returns by what factor each is too large."""
    problem, (numbers, own) = solution.problem, solution.numbers()
    texts = {name: name for name in numbers} | problem.keys.get("report", {})
    solution.twins = twins
    added = {
        name: solution.inherited(text, [Quantity(solution.approximation, problem.quantity(text), solution.tol)])[0]
        for name, text in texts.items()
    }
    floor = max((added[name] for name in eigenvalue_names(len(solution.eigenvalues))), default=0.0)
    added |= zip(problem.fields, np.maximum(_field_gaps(solution, twins), floor).tolist(), strict=True)
    solution.tol = tol
    solution.errors = {name: error + float(added[name]) for name, error in solution.errors.items()}
    for field in problem.supplies.fields if problem.supplies and problem.span else ():
        solution.left_out_times = sorted({*solution.left_out_times, *field.solution.left_out_times * (field.t is None)})
    # An error may exceed tol of its own accord, as that of a fit to noisy readings does.
    return {name: (error + added[name]) / max(tol, 1.3 * error) for name, error in own.items() if error < math.inf}


def _field_gaps(solution: Solution, twins: list[Solution]) -> Array:
    """For each field, the largest root mean square difference over the times or modes, relative to its size."""
    span, places = solution.span, [{"mode": k + 1} for k in range(len(solution.eigenvalues))] or [{}]
    moments: list[Any] = [{"t": own} for own in np.linspace(span.start, span.end, _TIMES)[1:]] if span else places
    found = [
        _compared(solution, solution.taken(**moment), [twin.taken(**moment) for twin in twins]) for moment in moments
    ]
    gaps, sizes = np.array(found).swapaxes(0, 1)
    sizes[:-1] = sizes.max(axis=0) if span else sizes[:-1]
    shares = gaps / np.maximum(sizes, 1e-300)
    if solution.problem.eigen:  # the modes of one eigenvalue may turn into each other, which is no error
        shares = np.where(shares > 1e3 * solution.tol, 0.0, shares)
    return np.asarray(shares.max(axis=0))


def _compared(solution: Solution, first: Approximation, others: list[Approximation]) -> Array:
    """Shape (gap or size, field)."""
    pieces = [leaf.piece for leaf in first.patchwork.leaves]
    points, weights = interior_samples(pieces, 8 if first.frame.dimension < 3 else 4)
    views = [(own.without_deviations(), own.patchwork.owners(points)) for own in (first, *others)]
    found, weights = [], np.abs(weights) / np.abs(weights).sum()
    for field in solution.problem.fields.values():
        parts = tensors.components(field)
        values = np.array([own.evaluate(parts, points, owners) for own, owners in views])[:, :, 0]
        values = np.where(np.isfinite(values).all(axis=(0, 1)), values, 0)  # (view, component, point)
        if solution.problem.eigen:  # a mode's sign is free
            overlaps = (values.conj() * values[0]).sum(axis=1) @ weights
            values = values * np.sign(overlaps + (overlaps == 0))[:, None, None]
        gap = np.sqrt((np.abs(values[1:] - values[0]) ** 2).sum(axis=1) @ weights).max()
        spread = np.sqrt((np.abs(values[0].T - values[0] @ weights) ** 2).sum(axis=1) @ weights)
        # A field that is the same everywhere has only the size that the solver gave it.
        found.append((gap, spread if spread > 10 * gap else max(spread, first.sizes[parts[0].value.component])))
    return np.transpose(found)
