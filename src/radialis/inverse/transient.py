"""Trials of a problem in time. Each nudged constant is carried through the same steps and factorisations."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.errors import ConvergenceError
from radialis.inverse.refusals import check_counts
from radialis.inverse.trials import Care, Trial, field_changes, observed
from radialis.inverse.variables import Variables
from radialis.language import graph
from radialis.language.graph import Expr
from radialis.problem.statement import Problem
from radialis.results.history import History
from radialis.results.slabs import Slab
from radialis.results.solution import Solution
from radialis.solver.stepping.runs import named_times, run_in_time

_DIFFERENCING = 1e-5  # the relative error of a slope that is taken from a nudge to one side
_ROUGHER = 3.0  # how much less accurate than the fields their sensitivities are taken to be, on the same steps


class Mixed(History):
    """A history whose deviations are mixtures of another's."""

    def __init__(self, history: History, shares: Array, parameters: Mapping[Expr, Any]) -> None:
        vars(self).update(vars(history))
        self.shares, self.parameters = shares, parameters
        self._readings = {}  # those of another mixture have other deviations

    def within(self, slab: Slab, time: float, rate: int = 0) -> Approximation:
        found = super().within(slab, time, rate)
        found.weights = [np.concatenate([own[:1], np.tensordot(self.shares, own[1:], 1)]) for own in found.weights]
        return found


class TransientModel:
    """Constraints that name their times fix unknowns. The others hold at every time, in the forward solve."""

    patience, finest = 1, 1e-6

    def __init__(self, problem: Problem, variables: Variables) -> None:
        self._problem, self._variables = problem, variables
        self._is_timed = [
            all(leaf.value.is_elsewhere for leaf in graph.leaves([residual], graph.MEASURE))
            for _, residual in problem.constraints
        ]
        leading = [
            coefficient
            for equation in problem.equations
            for jet, coefficient in equation.coefficients.items()
            if (jet.rate or sum(jet.orders) > 1) and not coefficient.uses & graph.FIELD
        ]
        self._keeps_sign = np.array([any(_turns(c, own.leaf) for c in leading) for own in variables.unknowns])
        self._times = named_times([*problem.reports.values(), *(residual for _, residual in problem.constraints)])
        if problem.data and problem.data.times is not None:
            self._times += np.unique(problem.data.times).tolist()
        self._retries = 2
        self.used_up = self._is_timed.count(False)
        spare = self._is_timed.count(True)  # a constraint that lacks its t= would fail the first trial obscurely
        check_counts(problem, spare, spare * (1 + problem.is_complex) + (problem.data.count if problem.data else 0))

    def trial(self, values: Array, care: Care, near: Trial | None) -> Trial:
        problem, variables = self._problem, self._variables
        if (values * variables.start < 0)[self._keeps_sign].any():
            raise ConvergenceError("a leading coefficient would change its sign, and time its direction")
        # The solver plans with each leaf's default, so that is the present value.
        leaves = [graph.parameter(name, float(values[k]), graph.UNKNOWN) for name, k in variables.constants.items()]
        known = problem.with_unknowns(dict(zip(variables.constants, leaves, strict=True)), care.goals)
        known.constraints = [own for own, timed in zip(known.constraints, self._is_timed, strict=True) if not timed]
        nudges = variables.nudges(values, near.scales if near else None)
        nudges = np.where(variables.is_load, nudges, np.minimum(0.01 * nudges, 1e-2 * np.abs(values)))
        forward = run_in_time(
            known,
            care.tol,
            dict(zip(leaves, values.tolist(), strict=True)),
            [{leaf: value} for leaf, value in zip(leaves, (values + nudges).tolist(), strict=True)],
            most_work=12 * _work(near.forward) + 400 if near and care.is_thrifty else np.inf,
            read_at=self._times,
        )
        history = forward.approximation.series
        count = len(forward.approximation.weights[0]) - 1 - len(values)

        def mixed(own: Array, changes: Array) -> Approximation:
            versions = values + np.vstack([0 * values, changes])
            parameters = variables.parameters(versions) | dict(zip(leaves, versions.T[:, :, None], strict=True))
            return Mixed(history, np.hstack([own, changes / nudges]), parameters).at(history.span.end)

        every = mixed(*np.split(np.diag(np.append(np.ones(count), nudges)), [count], axis=1))
        timed = [own for own, is_timed in zip(problem.constraints, self._is_timed, strict=True) if is_timed]
        plain = mixed(np.eye(count), np.zeros((count, len(values))))
        rows, errors, roundings, naturals = observed(every, plain, problem.data, timed, care.tol)
        if plain.series.is_read_too_soon and self._retries:  # a `when` fell into the unchecked steps after a clash
            self._retries -= 1
            shortest = min(slab.end - slab.start for slab in history.slabs if slab.is_unchecked)
            self._times.append(history.span.start + shortest / 30)
            return self.trial(values, care, near)
        moments = np.quantile(history.ends, [0.1, 0.5, 1.0]).tolist()
        gains = np.max([field_changes(problem, every.series.at(time))[count:] for time in moments], axis=(0, 2))
        with np.errstate(divide="ignore"):
            scales = 1e4 * variables.nudges(values, nudges / gains)
        slopes, doubts = (rows[1 + count :] - rows[0]).T / nudges, rows[1 : 1 + count] - rows[0]
        rounding = 25 * roundings
        blurs = _DIFFERENCING * np.abs(slopes) + rounding[:, None] / nudges
        blurs += _ROUGHER * (np.abs(doubts).max(axis=0) + 0.1 * forward.error * naturals)[:, None] * gains / nudges
        doubts += np.copysign(errors + rounding, doubts)
        return Trial(values, rows[0], slopes, blurs, doubts, scales, forward, mixed, lambda: None)


def _turns(coefficient: Expr, leaf: Expr) -> bool:
    """Whether an unknown is a factor or a divisor of a coefficient, in some material."""
    if coefficient.op in ("*", "/", "neg", "where"):
        return any(_turns(own, leaf) for own in coefficient.args)
    return coefficient is leaf


def _work(solution: Solution) -> int:
    return sum(len(slab.patchwork.leaves) for slab in solution.approximation.series.slabs)
