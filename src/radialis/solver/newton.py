"""Newton's method, damped by the size of the simplified step (Deuflhard's natural monotonicity test)."""

from functools import partial

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.solver.batches import Fitter, Loads
from radialis.solver.estimate import Estimate
from radialis.solver.forms import Form, NoRootError
from radialis.solver.iterates import Iterate, NetworkIterate
from radialis.solver.linear import LinearProblem
from radialis.solver.seams import Source

_STEPS = 80
_LEAST_SHARE = 1e-4


class Newton:
    """Moves the iterate of a LinearProblem. Damped steps follow the path on which the first residual shrinks evenly."""

    def __init__(self, linear: LinearProblem, fitter: Fitter) -> None:
        self._linear, self._fitter = linear, fitter
        self.restart(0.0, is_patient=True)

    def restart(self, relief: float, is_patient: bool) -> None:
        """Aim at the point of the path where `relief` of the first residual is left."""
        self.steps, self._share, self._relief = 0, 1.0, relief
        self._most_steps, self._least_share = (_STEPS, _LEAST_SHARE) if is_patient else (8, 0.2)
        self.error = np.inf  # what the last step leaves, in units of the field

    def step(self, estimate: Estimate, tol: float) -> None:
        """Go toward the linearised problem's solution, as far as the linearisation holds."""
        backward = self._response(estimate, Form.residuals)
        length, share = float(estimate.system.norms(backward)[0]), min(1.0, 8 * self._share)
        while True:
            trial = _moved(estimate, [(1 - share) * load for load in backward])
            correction = self._response(estimate, partial(Form.remainders, other=trial))
            with np.errstate(all="ignore"):
                size = float(estimate.system.norms(correction)[0])
            if size <= 0.5 * share * length + harmless(estimate, tol) + 0.1 * estimate.absolute_error * share:
                break
            # The correction grows as the square of the step, until it overflows.
            share *= float(np.clip(0.45 * share * length / size, 0.1, 0.6)) if np.isfinite(size) else 0.25
            if share < self._least_share:
                raise NoRootError("its steps stall")
        self._share, self.error = share, size if share == 1 else np.inf
        self.steps += self.error > estimate.absolute_error
        if self.steps > self._most_steps:
            raise NoRootError("it does not settle")
        # After a full step, the correction is a further one for free.
        self._linear.move_to(_moved(estimate, [-load for load in correction]) if share == 1 else trial, self._relief)

    def _response(self, estimate: Estimate, source: Source) -> Loads:
        """The solution for another right side, through the factors at hand."""
        with np.errstate(all="ignore"):
            sides = self._fitter.sides(estimate.system.batches, source)
            return estimate.constrained.solve(sides.loads, sides.offsets).loads


def harmless(estimate: Estimate, tol: float) -> float:
    """An error that is small beside the patches' own, so that the estimate covers it."""
    return 0.05 * min(estimate.absolute_error, tol * estimate.size) + 1e-15 * estimate.magnitude


def _moved(estimate: Estimate, change: Loads) -> Iterate:
    """The linearised problem's solution plus a change."""
    old = estimate.approximation
    weights = [own[:1] + more for own, more in zip(old.weights, estimate.system.weights(change), strict=True)]
    return NetworkIterate(Approximation(old.patchwork, weights, old.levels, old.sizes))
