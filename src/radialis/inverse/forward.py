"""A steady forward solve that keeps its factorisation, and solves for other right sides with it."""

from collections.abc import Sequence

import numpy as np

from radialis.arrays import Array
from radialis.errors import ConvergenceError
from radialis.results.solution import Solution
from radialis.solver.adapt import Refinement
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.estimate import Estimate
from radialis.solver.fitting.seams import Source
from radialis.solver.joining.batches import Sides
from radialis.solver.joining.system import State
from radialis.solver.refine import excesses, refine
from radialis.solver.tiling.patches import Patch
from radialis.solver.tiling.survey import survey

_CLEAR = 10  # times its error, by which a spring must be stretched to count as strained


def strains(estimate: Estimate) -> tuple[Array, Array]:
    """Each spring's strain, and its error."""
    return estimate.state.strains[0], np.abs(estimate.deviation.strains).max(axis=0, initial=0)


def are_strained(estimate: Estimate, tol: float) -> Array:
    stretches, doubts = strains(estimate)
    return np.abs(stretches) > np.maximum(tol * estimate.size, _CLEAR * doubts)


class Forward(Refinement):
    """Loads that do not balance are no fault here, since the unknowns may yet balance them."""

    drift = 0.0  # the factors give the sensitivities too
    estimate: Estimate
    solution: Solution

    def __init__(self, linear: LinearProblem, tol: float, most_patches: float) -> None:
        super().__init__(linear, tol)
        self.linear, self.tiling, self.anchors, self._most = linear, self._tiling, self._anchors, most_patches

    def settle(self) -> None:
        """Meet the tolerance, or stop at a strained spring, whose line load no patches would resolve."""
        while len(self.tiling.patches) <= self._most:
            self.estimate = estimate = self._solve(self._tol)
            is_strained = estimate.error < 0.3 and are_strained(estimate, self._tol).any()
            if solution := self._solution(estimate, {}) if is_strained else self._judge(estimate):
                self.solution = solution
                return
        raise ConvergenceError("it takes far more patches than the values before")

    def check_balance(self) -> None:
        self.anchors.check(self.estimate, self._tol, is_final=True)

    def _sides(self, source: Source) -> Sides:
        joints = self.linear.joints
        had_source, joints.has_source = joints.has_source, True  # a coefficient's change makes the flux jump
        try:
            return self._fitter.sides(self.estimate.system.batches, source)
        finally:
            joints.has_source = had_source

    def response(self, source: Source) -> Estimate:
        """The solution for another right side, with its error."""
        levels = np.zeros(len(self._levels))
        return Estimate(self.estimate.constrained, self._scaling, levels, 0.1, self._sides(source))

    def states(self, sources: Sequence[Source]) -> State:
        """The solutions for many right sides."""
        sides = self._sides(lambda form, sites: np.array([source(form, sites) for source in sources]))
        return self.estimate.constrained.solve(sides.loads, sides.offsets)

    def drop_rings(self) -> None:
        """Give every patch a lattice, and solve again."""
        self.linear.has_uniform_source = False
        for patch in self.rings:
            patch.may_ring, patch.tail = False, None
            patch.enrich(min(patch.degree, self.tiling.degree + 4))
        survey(self.tiling, self._tol, self.estimate.size)
        self.settle()

    @property
    def rings(self) -> list[Patch]:
        return [patch for patch in self.tiling.patches.values() if patch.layout and patch.layout.has_ring]

    def improve(self, responses: Sequence[Estimate], share: float) -> bool:
        """Refine toward an error of this share of each response, and solve again. Returns whether anything changed."""
        wanted = [
            excesses(own.field_shares(int(own.errors.argmax())), own.absolute_error, share * own.magnitude)
            for own in responses
        ]
        worst = int(np.argmax([own.max() for own in wanted]))
        if not refine(self.tiling, responses[worst], wanted[worst]):
            return False
        survey(self.tiling, self._tol, self.estimate.size)
        self.settle()
        return True
