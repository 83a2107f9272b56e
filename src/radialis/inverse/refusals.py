"""Saying why the unknowns cannot be found."""

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.inverse.statistics import Scatter
from radialis.inverse.trials import Trial
from radialis.inverse.variables import Variables
from radialis.problem.statement import Problem
from radialis.wording import counted, listed


def check_functions(problem: Problem) -> None:
    for own in (own for own in problem.unknowns.values() if own.shape is not None):
        if problem.span:
            raise ProblemError(f"[unknowns] {own.name}: a whole function cannot be found in a problem in time")
        if not (problem.data and problem.data.has_noise):
            raise ProblemError(
                f"[unknowns] {own.name}: a whole function is fitted to [data], which must give its noise"
            )


def check_counts(problem: Problem, spare: int, rows: int) -> None:
    """`spare` constraints are not used up by the forward problem. A trial has `rows`, balances of loads included."""
    wanted, readings = len(problem.unknowns), problem.data.count if problem.data else 0
    used = len(problem.constraints) - spare
    aside = "with no t=, to hold at every time" if problem.span else "to fix a level or a rigid motion"
    given = counted(spare, "constraint") + f" besides {used} {aside}" * bool(used)
    unknowns = f"{counted(wanted, 'unknown')} ({listed(problem.unknowns)})"
    if spare > wanted and all(own.shape is None for own in problem.unknowns.values()):
        raise ProblemError(f"constraints: there is no solution in general, with {unknowns} to meet {given}")
    if rows < wanted:
        readings_given = f"{counted(readings, 'reading')} and " * bool(problem.data)
        raise ProblemError(
            f"[unknowns]: the solution is not unique, because there are too few constraints and readings: "
            f"{unknowns}, but {readings_given}{given}"
        )


def undetermined(problem: Problem, variables: Variables, tied: Array, unseen: Array | None = None) -> ProblemError:
    """`tied` entries undo each other's changes, and `unseen` ones change nothing."""
    unseen = np.zeros_like(tied) if unseen is None else unseen
    evidence = listed(
        ["the data"] * bool(problem.data) + ["the constraints"] * bool(problem.constraints) or ["the loads"]
    )
    entries = np.flatnonzero((unseen if (unseen & ~variables.is_mode).any() else tied) & ~variables.is_mode).tolist()
    names = listed(map(variables.name, entries or np.flatnonzero(tied).tolist()))
    if len(entries) < 2 or unseen[entries].all():
        cause = f"{evidence} do not depend on {names} enough to fix {'it' if len(entries) < 2 else 'them'}"
    else:
        cause = (
            f"{evidence} cannot tell {names} apart: a change in one is undone by the other{'s' * (len(entries) > 2)}"
        )
    return ProblemError(
        f"[unknowns]: the solution is not unique, because {cause}. "
        "Move what is known to [define], or measure something else as well"
    )


def lost_in_noise(variables: Variables, trial: Trial, scatter: Scatter) -> Array:
    """Constants that have no digit together, though each alone would have some. A linear error says little of them."""
    alone = np.linalg.norm(trial.slopes, axis=0) * np.abs(trial.values)
    lost = (scatter.deviations > np.abs(trial.values)) & variables.is_constant
    noise = np.linalg.norm(trial.slopes @ scatter.roots.T) / len(scatter.roots) ** 0.5
    lost &= alone > 30 * noise
    return lost if lost.sum() > 1 and (lost & ~variables.is_load).any() else np.zeros(len(lost), dtype=bool)
