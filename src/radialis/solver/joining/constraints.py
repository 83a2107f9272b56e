"""Meeting the constraints. Each holds a spring in the join, whose far end moves until it is met."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.approximation.quantities import INTEGRAL_FLOOR, NEGLIGIBLE, Quantity
from radialis.arrays import Array
from radialis.errors import ConvergenceError, ProblemError
from radialis.language import graph
from radialis.language.calculus import is_linear_quantity
from radialis.language.graph import Expr
from radialis.solver.joining.batches import Loads, Sides, as_vectors
from radialis.solver.joining.system import State, System

_STEPS = 30
_FINEST = 1e-12  # the relative accuracy beyond which no constraint is taken


class Constrained:
    """A System whose solutions keep the constraints. With no constraints, it is the System."""

    def __init__(self, system: System, residuals: Sequence[Expr], fix_levels: bool, levels: Array, tol: float) -> None:
        """`fix_levels` says that each constraint only adds a free motion, which needs no new quadrature."""
        self.system, self._residuals, self._levels, self._tol = system, residuals, levels, tol
        self._rows: Loads = []
        self._targets = np.zeros(0)
        self.parameters = system.linear.interior.moment.parameters
        self.is_steady = all(is_linear_quantity(own) and not graph.depends_on(own, graph.TIME) for own in residuals)
        self._takes_one_step = fix_levels and all(map(is_linear_quantity, residuals))
        self._has_quadrature = any(leaf.value.kind != "at" for leaf in graph.measures(residuals))

    @cached_property
    def _pulled(self) -> State:
        """The solutions for a pull on each spring."""
        system, count = self.system, len(self._residuals)
        return system.solve([np.zeros((count, *own.shape[1:]), own.dtype) for own in self._like], (), np.eye(count))

    @cached_property
    def _reach(self) -> Array:
        """Their sizes, shape (spring, component)."""
        system = self.system
        return system.average([np.abs(own) ** 2 for own in system.sample(system.weights(self._pulled.loads))]) ** 0.5

    def solve_data(self, sides: Sides) -> State:
        """Newton's method on the constraints, which need not be linear."""
        state, system, count = self.system.solve(sides.loads, sides.offsets), self.system, len(self._residuals)
        if not count:
            return state
        self._like = sides.loads
        if self._takes_one_step and not self._has_quadrature:
            return self._met_at_points(state)
        reach = self._reach
        misfit = max(np.linalg.norm(own, axis=1).max() for own in system.misfits(sides, state))
        slack = self._slack(state, misfit * reach.max(axis=0))
        for _ in range(_STEPS):
            state, step = self._stepped(state, slack)
            earlier, slack = slack, self._slack(state, misfit * reach.max(axis=0))
            is_met = (np.abs(step) @ reach <= slack + np.abs(self._doubts @ self._inverse) @ reach).all()
            if (slack > 0.3 * earlier).all() and (self._takes_one_step or is_met):
                return state
            slack = np.minimum(slack, earlier)
        raise ConvergenceError("the constraints could not be met: Newton's method on them does not settle")

    def _met_at_points(self, state: State) -> State:
        """Steady constraints are read once. From then on their rows, and the values that they must take, will do."""
        if self._rows and self.is_steady and not self.system.linear.problem.span:
            return state.plus(self._pulled, (self._targets - _contract(state.loads, self._rows)) @ self._inverse)
        state = self._stepped(state, np.zeros(len(self._levels)))[0]
        self._targets = _contract(state.loads, self._rows)
        return state

    def _stepped(self, state: State, slack: Array) -> tuple[State, Array]:
        """After one step, and its pulls. Quadrature stops at the `slack` of each component."""
        system, sizes = self.system, slack / (INTEGRAL_FLOOR * NEGLIGIBLE)
        found = Approximation(system.patchwork, system.weights(state.loads), self._levels, sizes, system.linear.known)
        found.parameters = self.parameters
        quantities = [Quantity(found, residual, _FINEST) for residual in self._residuals]
        step, self._doubts = self._step(quantities), np.array([quantity.taking_error for quantity in quantities])
        return state.plus(self._pulled, step), step

    def _slack(self, state: State, misfits: Array) -> Array:
        """For each component, a change that is small beside its spread or beside the fits' own error."""
        system = self.system
        means, spreads = system.means_and_spreads(system.sample(system.weights(state.loads)))
        for own in system.linear.structure.fields.values():
            spreads[own] = np.linalg.norm(spreads[own])
        return 0.02 * (self._tol * spreads + misfits) + 1e-14 * np.abs(means + self._levels) + 1e-300

    def _step(self, quantities: list[Quantity]) -> Array:
        """How far to pull each spring, shape (1, spring)."""
        misses = np.array([quantity.versions[0] for quantity in quantities])
        rows = [self.system.load_rows(quantity.row()) for quantity in quantities]
        self._rows = [np.concatenate(parts) for parts in zip(*rows, strict=True)]
        response = _contract(self._pulled.loads, self._rows)  # (spring, constraint)
        reach = np.sqrt(sum((np.abs(row) ** 2).sum(axis=(1, 2)) for row in self._rows))
        if not np.isfinite(misses).all() or not np.linalg.svd(response / (reach + 1e-300))[1][-1] > 1e-12:
            raise ProblemError(
                "constraints: the solution is not unique, because they leave a level or a rigid motion free"
            )
        self._inverse = np.linalg.inv(response)
        return -misses[None] @ self._inverse

    def motions(self, misses: Array) -> Loads:
        """The free motions that change the constraints by `misses`, shape (side, constraint)."""
        return [np.tensordot(misses @ self._inverse, own, 1) for own in self._pulled.loads]

    def solve_defects(self, loads: Loads) -> State:
        """`solve`, with the constraints missed by their quadrature's error, in turn too high and too low."""
        state = self.solve(loads)
        if not self._rows:
            return state
        signs = (-1.0) ** np.arange(len(loads[0]))
        return state.plus(self._pulled, np.outer(signs, self._doubts) @ self._inverse)

    def solve(self, loads: Loads, offsets: Sequence[Array | None] = ()) -> State:
        """A change of the solution that leaves the constraints as they are."""
        state = self.system.solve(loads, offsets)
        return state.plus(self._pulled, -_contract(state.loads, self._rows) @ self._inverse) if self._rows else state

    def aligned(self, loads: Loads, like: Loads) -> Loads:
        """Joined loads, moved so that they meet the constraints as `like` does."""
        if not self._rows:
            return loads
        misses = _contract(like, self._rows) - _contract(loads, self._rows)
        return [
            own + np.tensordot(misses @ self._inverse, more, 1)
            for own, more in zip(loads, self._pulled.loads, strict=True)
        ]

    def pull_back(self, rows: Loads) -> Loads:
        if self._rows:
            amounts = _contract(rows, self._pulled.loads) @ self._inverse.T
            rows = [row - np.tensordot(amounts, own, 1) for row, own in zip(rows, self._rows, strict=True)]
        return self.system.pull_back(rows)


def _contract(first: Loads, second: Loads) -> Array:
    return as_vectors(first) @ as_vectors(second).T
