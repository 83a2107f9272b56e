"""Finding the unknowns: a rough search, then accurate solves until their errors meet the tolerance."""

import logging

import numpy as np

from radialis import watch
from radialis.arrays import Array
from radialis.errors import ConvergenceError, ProblemError
from radialis.inverse import refusals
from radialis.inverse.algebra import Linearised
from radialis.inverse.answers import Answer, Recovered
from radialis.inverse.search import Search
from radialis.inverse.smoothing import Penalties, smoothest
from radialis.inverse.steady import SteadyModel
from radialis.inverse.transient import TransientModel
from radialis.inverse.trials import Care, Model, Trial
from radialis.inverse.variables import Variables
from radialis.language import graph
from radialis.problem.statement import Problem
from radialis.results.checks import check_solution
from radialis.results.solution import Solution
from radialis.solver.equations.forms import NoRootError
from radialis.wording import listed

_log = logging.getLogger("radialis")
_ROUGH = Care(1e-3, 3e-2, has_modes=False)
_SHARPEST = 1e-6  # the error of the sensitivities from which unknowns are said not to be told apart
_ROUNDS = 20
_FINEST = 1e-13
_CHEAP = 600  # neurons, up to which one more solve is worth digits that the noise makes meaningless


def recover(problem: Problem, tol: float, guess: Solution | None) -> Solution:
    refusals.check_functions(problem)
    return Recovery(problem, tol, guess).run()


class Recovery:
    def __init__(self, problem: Problem, tol: float, guess: Solution | None) -> None:
        self._problem, self._tol, self._data = problem, tol, problem.data
        self._variables = Variables(problem, guess.unknowns if guess else {})
        self._model: Model = (
            TransientModel(problem, self._variables) if problem.span else SteadyModel(problem, self._variables, guess)
        )
        self._count = problem.data.count if problem.data else 0
        self._was_open = False  # whether some unknowns could not be told apart at the first guess
        self._penalties: Penalties | None = None

    def run(self) -> Solution:
        problem, variables, data = self._problem, self._variables, self._data
        search = Search(self._model, variables, data, _ROUGH, self._announce)
        self._announce(trial := search.first())
        refusals.check_counts(problem, len(problem.constraints) - self._model.used_up, len(trial.misses))
        self._was_open = bool(Linearised(trial.slopes, trial.blurs, trial.scales, self._count).weak.size)
        trial = search.best(trial)
        care, values = Care(self._tol, 1e-3 if data else 1e-2), search.next_values(trial)
        if variables.modes and data:
            care = care._replace(sharpness=1e-2)
            rough = care._replace(tol=float(np.clip(0.02 / data.spread, min(self._tol, _ROUGH.tol), _ROUGH.tol)))
            values, trial, self._penalties = smoothest(self._model, variables, values, trial, rough, self._count)
        return self._polished(values, trial, care)

    def _polished(self, values: Array, trial: Trial, care: Care) -> Solution:
        """Undamped steps, which meet the constraints exactly. The forward solves are sharpened as the errors demand."""
        variables, model = self._variables, self._model
        before: tuple[Array, Array] | None = None
        least, stalled, searches = np.inf, 0, 0
        for number in range(_ROUNDS):
            try:
                trial = model.trial(values, care, trial)
            except NoRootError:
                raise self._unsettled(trial, self._answer(trial, is_lenient=True)) from None
            answer = self._answer(trial, is_lenient=number + 1 >= model.patience or trial.forward.neuron_count > _CHEAP)
            if answer.linearised.weak.size and care.sharpness > _SHARPEST:
                care = care._replace(tol=min(care.tol, model.finest), sharpness=_SHARPEST)
                continue
            if not variables.modes and self._reach(trial, answer.step) > 0.3 and (searches := searches + 1) < 3:
                trial = Search(model, variables, self._data, care, self._announce).descend(trial)
                answer, before = self._answer(trial, is_lenient=True), None
            if not (self._was_open and answer.linearised.weak.size):  # or the fault is not the fit's
                self._check_fit(trial, answer)
            self._check_determined(trial, answer)
            if not variables.modes and self._reach(trial, answer.step) > 0.9:
                raise self._unsettled(trial, answer)
            solution = answer.solution()
            shortfall, floor = max(answer.shortfalls.values()), max(answer.floors.values())
            _log.debug(
                "unknowns at tol %.1e: errors %.2g times too large, %.2g after a step", care.tol, shortfall, floor
            )
            self._announce(trial, solution)
            if shortfall <= 1:
                self._check_met(trial, answer, solution)
                return solution
            stalled, least = 0 if shortfall < 0.7 * least else stalled + 1, min(least, shortfall)
            if stalled > 3 or (floor > 1 and care.tol <= _FINEST):
                break
            care = self._sharpened(care, answer)
            values, before = trial.values + _accelerated(trial, answer.step, before), (trial.values, answer.step)
        name = max(answer.shortfalls, key=answer.shortfalls.__getitem__)
        if answer.floors[name] <= 1:
            raise self._unsettled(trial, answer)
        raise ConvergenceError(
            f"tol = {self._tol:g} was not met: the error of {name} is about {solution.errors[name]:.1e}, and more "
            "accurate solves no longer lower it. It may be zero, or the unknowns amplify the errors of the fields.",
            solution,
        )

    def _announce(self, trial: Trial, solution: Solution | None = None) -> None:
        """A trial with a `solution` is one of the last, accurate ones. The others count by what they miss."""
        badness = -1.0 if solution else float(trial.misses @ trial.misses)
        watch.keep(self._problem, lambda: solution or self._unfinished(trial), badness)
        values = {name: float(trial.values[entry]) for name, entry in self._variables.constants.items()}
        watch.tell("unknowns", trial.forward.patch_count, unknowns=values)

    def _unfinished(self, trial: Trial) -> Solution:
        """During the search, the step that the slopes suggest does not bound how far the values are off."""
        solution = Answer(self._problem, self._variables, trial, None, _ROUGH.tol, is_lenient=True).solution()
        solution.tol, solution.approximation.unseen = self._tol, 1.0
        solution.errors = {name: max(error, 1.0) for name, error in solution.errors.items()}
        return solution

    def _answer(self, trial: Trial, is_lenient: bool) -> Answer:
        return Answer(self._problem, self._variables, trial, self._penalties, self._tol, is_lenient)

    def _reach(self, trial: Trial, step: Array) -> float:
        """How far a step goes beyond what is linear."""
        sizes = np.maximum(np.abs(trial.values), trial.scales * self._variables.is_affine)
        return float(np.abs(step / sizes)[~self._variables.is_load].max(initial=0))

    def _sharpened(self, care: Care, answer: Answer) -> Care:
        """Reports first get the patches that they need themselves."""
        failing = {name for name, floor in answer.floors.items() if floor > 1}
        measured = {name for name, formula in self._problem.reports.items() if formula.uses & graph.MEASURE}
        goals = (failing & measured) - answer.may_be_zero - {*care.goals}
        floor = max([0.0, *(answer.floors[name] for name in failing - goals)])
        factor = float(np.clip(0.2 / floor, 1e-3, 0.2)) if floor else 1.0
        tol = min(care.tol, 3 * max(answer.forward_error, _FINEST)) if floor else care.tol  # it often does far better
        sharpness = max(care.sharpness * factor**0.5, _SHARPEST)
        return Care(max(tol * factor, _FINEST), sharpness, goals={*care.goals, *goals})

    def _check_determined(self, trial: Trial, answer: Answer) -> None:
        linearised, variables = answer.linearised, self._variables
        if linearised.weak.size:
            has_rows_to_spare = len(trial.misses) >= len(trial.values) > linearised.fixed
            if has_rows_to_spare and not variables.is_linear and self._is_unmet(trial, answer):
                raise self._unsettled(trial, answer)
            raise refusals.undetermined(self._problem, variables, linearised.tied, linearised.unseen)
        if answer.scatter and (lost := refusals.lost_in_noise(variables, trial, answer.scatter)).any():
            raise refusals.undetermined(self._problem, variables, lost)

    def _is_unmet(self, trial: Trial, answer: Answer) -> bool:
        """Whether the constraints would still be missed after the step."""
        rows = np.s_[self._count :]
        left = trial.misses[rows] + trial.slopes[rows] @ answer.step
        open_values = np.abs(answer.changes[:-1]).max(axis=0) + 0.1 * self._tol * trial.scales
        slack = np.abs(trial.doubts[:, rows]).max(axis=0) + np.abs(trial.slopes[rows]) @ open_values
        slack += trial.blurs[rows] @ np.abs(answer.step)
        return bool((np.abs(left) > 10 * slack).any())

    def _check_met(self, trial: Trial, answer: Answer, solution: Recovered) -> None:
        problem = self._problem
        trial.check()
        if self._is_unmet(trial, answer):
            raise ProblemError(
                f"constraints: there is no solution; no value of {listed(problem.unknowns)} meets them all"
            )
        check_solution(problem, solution.approximation, self._tol)

    def _check_fit(self, trial: Trial, answer: Answer) -> None:
        """A fit that explains little may be a local minimum, whose standard errors would mean nothing."""
        problem, data, left = self._problem, self._data, trial.misses + trial.slopes @ answer.step
        misfit = float(np.mean(left[: self._count] ** 2) ** 0.5) if data else 0.0
        if data and data.has_noise and misfit > max(4, 0.3 * data.spread) and not self._variables.is_linear:
            raise ConvergenceError(
                f"the best fit that was found misses the readings by {misfit:.3g} times their noise, and explains "
                f"little of them. The model may be wrong, or the first guess of {listed(problem.unknowns)}.",
                answer.solution(),
            )

    def _unsettled(self, trial: Trial, answer: Answer) -> Exception:
        variables = self._variables
        lost = answer.scatter.deviations > np.abs(trial.values) if answer.scatter else np.zeros(len(trial.values), bool)
        if (lost := lost & ~variables.is_mode).any():
            return refusals.undetermined(self._problem, variables, lost)
        reached = ", ".join(f"{name} = {trial.values[entry]:.3g}" for name, entry in variables.constants.items())
        reached = f"; it got to {reached}" * bool(reached)
        aim = "fit the readings" if self._data else "meet the constraints"
        return ConvergenceError(
            f"the search for {listed(self._problem.unknowns)} does not settle{reached}. "
            f"There may be no values that {aim}, or they need a better first guess.",
            answer.solution(),
        )


def _accelerated(trial: Trial, step: Array, before: tuple[Array, Array] | None) -> Array:
    """With a large misfit, Gauss-Newton steps shrink only linearly. A secant through two does better (Anderson)."""
    if before is None:
        return step
    now, earlier = step / trial.scales, before[1] / trial.scales
    turn = now - earlier
    if now @ now < 0.01 * earlier @ earlier or turn @ turn < 0.01 * now @ now:
        return step
    return step - (now @ turn) / (turn @ turn) * (trial.values - before[0] + step - before[1])
