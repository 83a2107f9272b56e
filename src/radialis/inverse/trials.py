"""A forward solve with its sensitivities, as the search for the unknowns sees it."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity
from radialis.arrays import Array
from radialis.errors import ConvergenceError, located
from radialis.geometry.pieces import interior_samples
from radialis.language import graph, tensors
from radialis.language.graph import Expr
from radialis.problem.data import Data
from radialis.problem.statement import Problem
from radialis.results.solution import Solution


class Care(NamedTuple):
    """How well to solve."""

    tol: float
    sharpness: float  # the relative error that sensitivities may have
    has_modes: bool = True  # whether those of functions' modes are needed, and not only those of their levels
    goals: Collection[str] = ()  # the reports that must meet `tol` too
    is_thrifty: bool = False  # whether to give up on a trial that costs far more than the one before


class Trial(NamedTuple):
    """Rows are the readings in units of their noise, then the constraints. Columns are the entries of `values`.

    `mixed(own, changes)` is the solution with other deviations: each takes a row of `own` as the shares of the forward
    solve's deviations, and a row of `changes` as a change of the values.
    """

    values: Array
    misses: Array  # (row,)
    slopes: Array  # (row, entry)
    blurs: Array  # how wrong each slope may be
    doubts: Array  # (deviation, row): what the forward solve's deviations do to the misses
    scales: Array  # a change of each entry that is neither negligible nor far from linear
    forward: Solution
    mixed: Callable[[Array, Array], Approximation]
    check: Callable[[], None]  # raises what the forward problem is still at fault for, once the unknowns are found

    def changed(self, changes: Array) -> Approximation:
        return self.mixed(np.zeros((len(changes), len(self.doubts))), changes)


class Model(Protocol):
    patience: int  # how many accurate solves are worth spending on digits that the noise makes meaningless
    finest: float  # the tolerance that is worth reaching to show that unknowns can be told apart
    used_up: int  # how many constraints the forward problem keeps for itself

    def trial(self, values: Array, care: Care, near: Trial | None) -> Trial:
        """A nonlinear problem starts from the trial `near`."""


class Observed(NamedTuple):
    misses: Array  # (version, row)
    errors: Array  # of taking each row
    roundings: Array
    naturals: Array  # of each constraint: its change if the fields changed by their own size. 0 for a reading


def observed(
    approximation: Approximation,
    plain: Approximation,
    data: Data | None,
    constraints: Sequence[tuple[str, Expr]],
    tol: float,
) -> Observed:
    """`plain` is the same solution without the nudges, which a quadrature would take for errors and stop at."""
    found = [_readings(approximation, data)] if data else []
    heights = [np.abs(column.values) / (column.noise or 1.0) for column in data.columns] if data else []
    errors, naturals = np.zeros((2, data.count if data else 0)).tolist()
    for text, residual in constraints:
        with located("constraints", text):
            quantity, nudged = (Quantity(own, residual, max(0.1 * tol, 1e-13)) for own in (plain, approximation))
        if not (quantity.has_limit and np.isfinite(nudged.versions).all()):
            raise ConvergenceError(f'the constraint "{text}" has no finite value')
        reading = quantity.as_reading()
        for part in (np.real, np.imag)[: 1 + bool(residual.uses & graph.COMPLEX)]:
            found.append(part(nudged.versions - nudged.versions[0] + reading.values[0])[:, None])
            errors.append(reading.error)
            naturals.append(reading.natural)
            heights.append(np.array([reading.natural]))
    misses = np.hstack([np.zeros((len(approximation.weights[0]), 0)), *found])
    roundings = 4e-16 * (np.concatenate([[], *heights]) + np.abs(misses[0]))
    return Observed(misses, np.array(errors), roundings, np.array(naturals))


def _readings(approximation: Approximation, data: Data) -> Array:
    formulas = [column.formula for column in data.columns]
    values = np.empty((len(formulas), len(approximation.weights[0]), data.points.shape[1]))
    moments: list[tuple[Approximation, Any]] = [(approximation, slice(None))]
    if data.times is not None:
        moments = [(approximation.series.at(time), data.times == time) for time in np.unique(data.times).tolist()]
    for moment, rows in moments:
        points = data.points[:, rows]
        values[:, :, rows] = moment.evaluate(formulas, points, moment.patchwork.owners(points))
    found = []
    for own, column in zip(values, data.columns, strict=True):
        for line in data.lines[column.rows][~np.isfinite(own[0, column.rows])][:1]:
            raise ConvergenceError(f"{column.name} has no finite value at the reading on line {line}")
        found.append((own[:, column.rows] - column.values) / (column.noise or 1.0))
    return np.hstack(found)


def field_changes(problem: Problem, approximation: Approximation, is_end: bool = False) -> Array:
    """How much each deviation changes each field, relative to its size. Shape (deviation, field).

    The end of a run in time has its own size, which may be far below the run's.
    """
    points, weights = interior_samples(problem.domain.pieces, 9)
    owners, found = approximation.patchwork.owners(points), []
    for field in problem.fields.values():
        parts = tensors.components(field)
        values = np.array(approximation.evaluate(parts, points, owners))
        with np.errstate(invalid="ignore"):
            squares = np.nan_to_num(np.abs(values[:, 1:] - values[:, :1]) ** 2, posinf=0).sum(axis=0)
        size = approximation.sizes[parts[0].value.component]
        if is_end:
            own = np.nan_to_num(values[:, 0], posinf=0, neginf=0)
            spreads = np.abs(own - np.average(own, axis=1, weights=weights)[:, None]) ** 2
            size = np.clip(np.average(spreads.sum(axis=0), weights=weights) ** 0.5, 1e-4 * size, size)
        found.append(np.sqrt(squares @ weights / weights.sum()) / (size or np.inf))
    return np.transpose(found)
