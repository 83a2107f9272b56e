"""Meeting the constraints. Each holds a spring in the join, whose far end moves until it is met."""

from collections.abc import Sequence

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import Quantity
from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.language.calculus import is_linear, partial
from radialis.language.graph import MEASURE, Expr, leaves
from radialis.solver.system import Loads, State, System

_STEPS = 30


class Constrained:
    """A System whose solutions keep the constraints. With no constraints, it is the System."""

    def __init__(self, system: System, residuals: Sequence[Expr], fix_levels: bool, level: complex, tol: float) -> None:
        """`fix_levels` says that each constraint only adds a constant, which needs no new quadrature."""
        self.system, self._residuals, self._level, self._tol = system, residuals, level, tol
        self._rows: Loads = []
        self._takes_one_step = fix_levels and all(map(_is_linear, residuals))

    def solve_data(self, loads: Loads) -> State:
        """Newton's method on the constraints, which need not be linear."""
        state, system, count = self.system.solve(loads), self.system, len(self._residuals)
        if not count:
            return state
        self._pulled = system.solve([np.zeros((count, *load.shape[1:]), load.dtype) for load in loads], np.eye(count))
        first = None
        for _ in range(_STEPS):
            approximation = Approximation(system.patchwork, system.weights(state.loads), [self._level], [0.0])
            spread = max(float(np.abs(load).max()) for load in state.loads)
            accuracy = self._tol * (spread / (spread + abs(self._level)) if spread else 1)
            quantities = [Quantity(approximation, residual, accuracy) for residual in self._residuals]
            misses = np.array([quantity.versions[0] for quantity in quantities])
            rows = [system.load_rows(quantity.row()) for quantity in quantities]
            self._rows = [np.concatenate(parts) for parts in zip(*rows, strict=True)]
            response = _contract(self._pulled.loads, self._rows)  # (spring, constraint)
            reach = np.sqrt(sum((np.abs(row) ** 2).sum(axis=(1, 2)) for row in self._rows))
            if not np.isfinite(misses).all() or not np.linalg.svd(response / (reach + 1e-300))[1][-1] > 1e-12:
                raise ProblemError("constraints: the solution is not unique, because they do not fix its level")
            self._inverse = np.linalg.inv(response)
            step = -misses[None] @ self._inverse
            state, first = state.plus(self._pulled, step), np.abs(step).max() if first is None else first
            if self._takes_one_step or np.abs(step).max() <= 1e-3 * self._tol * spread + 1e-14 * max(
                first, abs(self._level)
            ):
                break
        return state

    def solve(self, loads: Loads) -> State:
        """A change of the solution that leaves the constraints as they are."""
        state = self.system.solve(loads)
        return state.plus(self._pulled, -_contract(state.loads, self._rows) @ self._inverse) if self._rows else state

    def pull_back(self, rows: Loads) -> Loads:
        if self._rows:
            amounts = _contract(rows, self._pulled.loads) @ self._inverse.T
            rows = [row - np.tensordot(amounts, own, 1) for row, own in zip(rows, self._rows, strict=True)]
        return self.system.pull_back(rows)


def _is_linear(residual: Expr) -> bool:
    return all(
        leaf.value.kind in ("at", "integral", "mean")
        and is_linear(leaf.value.integrand)
        and not (leaf.value.integrand.uses | partial(residual, leaf).uses) & MEASURE
        for leaf in leaves([residual], MEASURE)
    )


def _contract(first: Loads, second: Loads) -> Array:
    return sum(np.tensordot(a, b, ((1, 2), (1, 2))) for a, b in zip(first, second, strict=True))  # type: ignore[return-value]
