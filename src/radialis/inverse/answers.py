"""A trial as a solution: the errors of its unknowns, carried into the fields and the reports."""

from typing import Any

import numpy as np

from radialis.approximation.quantities import NEGLIGIBLE, Quantity
from radialis.arrays import Array
from radialis.errors import ProblemError, located
from radialis.inverse.smoothing import Penalties, penalised
from radialis.inverse.statistics import Scatter, Spread
from radialis.inverse.trials import Trial, field_changes
from radialis.inverse.variables import Variables
from radialis.language import tensors
from radialis.language.graph import Expr
from radialis.problem.statement import Problem
from radialis.results.solution import Solution

_SHARE = 0.01  # of a standard error: a numerical error below this changes no conclusion
_TILT_SHARE = 0.05  # the same for the part that comes from the slopes' errors, which corners make costly to lower
_FUNCTION_SHARE = 0.2
_WIDTH = 2.0  # standard errors that count as the error of what depends on a function


class Recovered(Solution):
    """A solution with [unknowns]."""

    scatter: Spread | None = None
    has_functions = False

    def standard_error(self, expression: str) -> Any:
        """Of any report expression, in its own units: what the noise of [data] leaves open."""
        with located("standard_error", expression):
            if self.scatter is None:
                raise ProblemError("this needs a problem with [data]")
            value = self.problem.quantity(expression)
            found = [self.scatter.of(part, self.tol) for part in tensors.components(value)]
        return np.reshape(found, tensors.shape_of(value)) if tensors.shape_of(value) else found[0]

    def compute(self, expression: str) -> tuple[Any, Any]:
        value, error = super().compute(expression)
        return value, _widened(value, error, self.standard_error(expression)) if self.has_functions else error

    def doubt(self, formula: Expr) -> float:
        return _WIDTH * self.scatter.of(formula, self.tol) if self.scatter and self.has_functions else 0.0


def _widened(value: Any, error: Any, standard_error: Any) -> Any:
    found = error + _WIDTH * np.asarray(standard_error) / np.maximum(np.abs(value), 1e-300)
    return found if np.ndim(found) else float(found)


class Answer:
    """`step` leads to better values. For each unknown, field and report, `shortfalls` has by what factor its error
    must fall to meet the tolerance, and `floors` the same without the part that the step removes.

    `changes` are the values' errors: one for each forward deviation, two for the slopes, and the step.
    With `is_lenient`, a small share of a standard error will do too.
    """

    def __init__(
        self,
        problem: Problem,
        variables: Variables,
        trial: Trial,
        penalties: Penalties | None,
        tol: float,
        is_lenient: bool,
    ) -> None:
        self._problem, self._variables, self._trial, self._tol = problem, variables, trial, tol
        self._share = _FUNCTION_SHARE if penalties else _SHARE * is_lenient
        count = problem.data.count if problem.data else 0
        chosen = penalties.chosen if penalties else 0 * trial.values
        self.linearised, misses = penalised(trial, chosen, count)
        influence, soft = self.linearised.influence, count + np.count_nonzero(chosen)
        self.step = influence @ misses
        on_rows = np.delete(influence, np.s_[count:soft], axis=1)
        self.scatter = Scatter(trial, self.linearised, problem.data, penalties) if problem.data else None
        # Wrong slopes move a least-squares fit in proportion to its misfit, and to the pull of its constraints.
        left = trial.misses[:count] + trial.slopes[:count] @ self.step
        pulls = np.abs(left @ trial.slopes[:count] @ on_rows[:, count:]) @ trial.blurs[count:]
        tilts = np.linalg.norm(left[:, None] * trial.blurs[:count], axis=0) + pulls
        tilts = tilts * np.array([[1.0], [-1.0]]) ** np.arange(len(tilts))
        self.changes = np.vstack(
            [trial.doubts @ on_rows.T, tilts @ influence[:, :soft] @ influence[:, :soft].T, 2 * self.step]
        )
        self.shortfalls: dict[str, float] = {}
        self.floors: dict[str, float] = {}
        self.may_be_zero: set[str] = set()
        self.forward_error = trial.forward.error

    def solution(self) -> Recovered:
        problem, variables, trial, scatter = self._problem, self._variables, self._trial, self.scatter
        own = np.eye(len(self.changes), len(trial.doubts))
        approximation, forward = trial.mixed(own, self.changes), trial.forward
        found = Recovered(problem, approximation, self._tol, {}, {}, forward.left_out)
        found.left_out_times = forward.left_out_times
        # With noise, the fields are those of the values as given. Readings as exact as `tol` count as constraints.
        is_exact = scatter is None or (
            not variables.modes and (scatter.deviations <= self._tol * np.abs(trial.values)).all()
        )
        moves = field_changes(problem, trial.changed(self.changes), is_end=bool(problem.span)) * is_exact
        for number, name in enumerate(problem.fields):
            errors = forward.errors[name] + moves[:, number]
            found.errors[name] = float(errors.max())
            self._judge(name, errors, self._tol)
        unknowns, standard_errors = dict[str, float](), dict[str, float]()
        found.unknowns, found.standard_errors = unknowns, standard_errors
        for name, entry in variables.constants.items():
            if scatter:
                standard_errors[name] = float(scatter.deviations[entry]) if scatter.is_known else float("nan")
            unknowns[name], found.errors[name] = self._constant(name, entry, found)
        for name, formula in problem.reports.items():
            with located(f"[report] {name}", problem.keys["report"][name]):
                if scatter:
                    standard_errors[name] = scatter.of(formula, self._tol)
                found.report[name], found.errors[name] = self._reported(name, formula, found)
        if scatter:
            found.scatter, found.has_functions, found.misfit = scatter, bool(variables.modes), scatter.misfits
            pairs, table = variables.constants.items(), scatter.correlations
            found.correlations = {one: {other: float(table[i, j]) for other, j in pairs} for one, i in pairs}
        for name, value in (unknowns | found.report).items() if found.has_functions else ():
            widened = _widened(value, found.errors[name], standard_errors[name])
            found.errors[name] = widened if np.isfinite(value) else np.inf
        return found

    def _constant(self, name: str, entry: int, solution: Solution) -> tuple[float, float]:
        """Its value and its relative error. One that is shown to be negligible is given as zero."""
        value, negligible = float(self._trial.values[entry]), NEGLIGIBLE * self._trial.scales[entry]
        errors = np.abs(self.changes[:, entry]) + 2e-16 * abs(value)
        floor = negligible * (abs(value) < 2 * errors.max())
        if errors.max() > self._tol * abs(value) and abs(value) + errors.max() <= negligible:
            value, errors = 0.0, 0 * errors
            solution.approximation.parameters[self._problem.unknowns[name].leaf][:] = 0
        self._judge(name, errors, max(self._tol * abs(value), floor / 3), solution.standard_errors.get(name, 0.0))
        return value, float(errors.max() / abs(value)) if value else 0.0

    def _reported(self, name: str, formula: Expr, solution: Solution) -> tuple[Any, float]:
        quantity = Quantity(solution.approximation, formula, self._tol)
        if quantity.has_limit and not np.isfinite(quantity.versions).any():
            raise ProblemError(f"it is undefined: its value is {quantity.value}")
        if quantity.has_limit and quantity.error > self._tol:
            errors = np.nan_to_num(np.abs(quantity.versions[1:] - quantity.value) + quantity.taking_error, nan=1e100)
            if abs(quantity.value) < 2 * errors.max():
                self.may_be_zero.add(name)
            self._judge(
                name, errors, errors.max() / max(quantity.shortfall, 1.01), solution.standard_errors.get(name, 0.0)
            )
        return quantity.value, quantity.error

    def _judge(self, name: str, errors: Array, allowed: float, standard_error: float = 0.0) -> None:
        shares = np.full(len(errors), self._share)
        shares[-3:-1] = self._share and max(self._share, _TILT_SHARE)
        ratios = errors / np.maximum(shares * np.nan_to_num(standard_error), max(allowed, 1e-300))
        self.shortfalls[name], self.floors[name] = float(ratios.max()), float(ratios[:-1].max())
