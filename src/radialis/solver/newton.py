"""Newton's method, damped by the size of the simplified step (Deuflhard's natural monotonicity test)."""

from functools import partial

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.errors import ConvergenceError
from radialis.solver.batches import Fitter
from radialis.solver.estimate import Estimate
from radialis.solver.forms import Form
from radialis.solver.iterates import Iterate, network_iterate
from radialis.solver.linear import LinearProblem
from radialis.solver.pointwise import Source
from radialis.solver.system import Loads

_STEPS = 80
_LEAST_SHARE = 1e-4


class NoRootError(ConvergenceError):
    """Newton's method failed from this start."""


class Newton:
    """Moves the iterate of a LinearProblem. Damped steps follow the path on which the first residual shrinks evenly."""

    def __init__(self, linear: LinearProblem, fitter: Fitter, tol: float) -> None:
        self._linear, self._fitter, self._tol = linear, fitter, tol
        self._steps, self._share, self._left = 0, 1.0, 1.0
        self.error = np.inf  # what the last step leaves, in units of the field

    def step(self, estimate: Estimate) -> None:
        """Go toward the linearised problem's solution, as far as the linearisation holds."""
        backward = self._response(estimate, Form.residual)
        length, share = float(estimate.system.norms(backward)[0]), min(1.0, 8 * self._share)
        while True:
            trial = _moved(estimate, [(1 - share) * load for load in backward])
            correction = self._response(estimate, partial(Form.remainder, other=trial))
            with np.errstate(all="ignore"):
                size = float(estimate.system.norms(correction)[0])
            if size <= 0.5 * share * length + self.harmless(estimate) + 0.1 * estimate.absolute_error * share:
                break
            # The correction grows as the square of the step, until it overflows.
            share *= float(np.clip(0.45 * share * length / size, 0.1, 0.6)) if np.isfinite(size) else 0.25
            if share < _LEAST_SHARE:
                raise self._failure()
        self._share, self._left, self.error = share, self._left * (1 - share), size if share == 1 else np.inf
        self._steps += self.error > estimate.absolute_error
        if self._steps > _STEPS:
            raise self._failure()
        # After a full step, the correction is a further one for free.
        self._linear.move_to(_moved(estimate, [-load for load in correction]) if share == 1 else trial, is_first=False)

    def harmless(self, estimate: Estimate) -> float:
        """An error that is small beside the patches' own, so that the estimate covers it."""
        return 0.05 * min(estimate.absolute_error, self._tol * estimate.size) + 1e-15 * estimate.magnitude

    def _response(self, estimate: Estimate, source: Source) -> Loads:
        """The solution for another right side, through the factors at hand."""
        with np.errstate(all="ignore"):
            return estimate.constrained.solve(self._fitter.loads(estimate.system.batches, source)).loads

    def _failure(self) -> NoRootError:
        how_far = f"its steps removed {100 * (1 - self._left):.0f}% of the first guess's residual, then stalled"
        return NoRootError(
            f"Newton's method found no root: {how_far if self._left else 'it does not settle'}. "
            "The problem may have no solution, or need a better [guess]."
        )


def _moved(estimate: Estimate, change: Loads) -> Iterate:
    """The linearised problem's solution plus a change."""
    old = estimate.approximation
    weights = [own[:1] + more for own, more in zip(old.weights, estimate.system.weights(change), strict=True)]
    return network_iterate(Approximation(old.patchwork, weights, old.levels, old.sizes))
