"""Newton's method, damped by the size of the simplified step (Deuflhard's natural monotonicity test).

A simplified step reuses the factors, so it costs far less than a new linearisation. After a full step, such steps go
on for as long as they pay, each extrapolated from those before it (Anderson's acceleration).
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from radialis.approximation.patchwork import Approximation
from radialis.arrays import Array
from radialis.solver.equations.forms import Form, NoRootError
from radialis.solver.equations.iterates import Iterate, NetworkIterate
from radialis.solver.equations.linear import LinearProblem
from radialis.solver.estimate import Estimate
from radialis.solver.fitting.seams import Source
from radialis.solver.joining.batches import Sides, as_loads, as_vectors
from radialis.solver.joining.fitter import Fitter

_STEPS = 80
_LEAST_SHARE = 1e-4
_SIMPLIFIED = 12  # steps on one linearisation
_SLOW = 0.4  # two simplified steps must leave less than this share of the error
_SMALL = 0.1  # of the patches' own error


class Response(NamedTuple):
    """The solution for another right side, through the factors at hand."""

    sides: Sides
    weights: Array  # of all patches in turn
    samples: Array  # whose length is its root mean square

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.samples))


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
        self.drift = 0.0  # by what share the factors differ from those at the estimate's solution, if steps went on

    def step(self, estimate: Estimate, tol: float, estimated: Callable[[Sides], Estimate]) -> Estimate:
        """Go toward the root as far as the factors lead. `estimated` solves with them for other data."""
        try:
            with np.errstate(all="ignore"):
                return self._step(estimate, tol, estimated)
        finally:
            for form in self._linear.made_forms:
                form.frozen.clear()

    def _step(self, estimate: Estimate, tol: float, estimated: Callable[[Sides], Estimate]) -> Estimate:
        backward, share = cache(lambda: self._response(estimate, Form.residuals)), min(1.0, 8 * self._share)
        while True:
            trial = _moved(estimate, (1 - share) * backward().weights if share < 1 else None)
            correction = self._response(estimate, partial(Form.remainders, other=trial))
            size, allowed = correction.length, harmless(estimate, tol) + 0.1 * estimate.absolute_error * share
            if size <= allowed or size <= allowed + 0.5 * share * backward().length:
                break
            # The correction grows as the square of the step, until it overflows.
            share *= float(np.clip(0.45 * share * backward().length / size, 0.1, 0.6)) if np.isfinite(size) else 0.25
            if share < self._least_share:
                raise NoRootError("its steps stall")
        self._share, self.error, self.drift = share, size if share == 1 else np.inf, 0.0
        self.steps += self.error > estimate.absolute_error
        if self.steps > self._most_steps:
            raise NoRootError("it does not settle")
        if share == 1:
            first, (trial, estimate) = estimate, self._go_on(estimate, correction, tol, estimated)
            if estimate is not first:
                length = backward().length
                self.drift = max(2 * size / (length or 1e-300), length / (estimate.size or 1e-300))
        self._linear.move_to(trial, self._relief)
        return estimate

    def _go_on(
        self, first: Estimate, correction: Response, tol: float, estimated: Callable[[Sides], Estimate]
    ) -> tuple[Iterate, Estimate]:
        """Simplified steps from the linearised problem's solution: where they end, and the estimate there."""
        answers, misses, errors, estimate = [correction], [correction.samples], [self.error], first
        weights, samples = correction.weights, correction.samples
        while not is_settled(self.error, estimate, tol):
            margin = 10 if estimate is first and first.error > 0.03 else 1  # it may be mostly the linearisation's
            answer = self._response(first, partial(Form.remainders, other=_moved(first, -weights)))
            error = float(np.linalg.norm(answer.samples - samples))
            is_over = len(errors) >= _SIMPLIFIED or not error < errors[-2:][0] * (_SLOW if errors[1:] else 1)
            if not is_over:
                answers.append(answer)
                misses.append(answer.samples - samples)
                errors.append(error)
                shares = _least_mixture(misses)
                weights, samples = (shares @ [own[k] for own in answers] for k in (1, 2))
            # The error of the patches may look quite different nearer the root.
            if errors[-1] < _SMALL * errors[0] if is_over else is_settled(margin * error, estimate, tol):
                estimate, self.error = estimated(first.data.less(answers[-1].sides)), errors[-1]
            if is_over:
                break
        return _moved(first, -(correction.weights if estimate is first else weights)), estimate

    def _response(self, estimate: Estimate, source: Source) -> Response:
        system = estimate.system
        sides = self._fitter.sides(system.batches, source)
        weights = system.weights(estimate.constrained.solve(sides.loads, sides.offsets).loads)
        return Response(sides, as_vectors(weights)[0], system.normed(weights)[0])


def harmless(estimate: Estimate, tol: float) -> float:
    """An error that is small beside the patches' own, so that the estimate covers it."""
    return 0.05 * min(estimate.absolute_error, tol * estimate.size) + 1e-15 * estimate.magnitude


def is_settled(error: float, estimate: Estimate, tol: float) -> bool:
    """Patches that are too poor for the tolerance are not worth an exact root, or may have none."""
    return error <= harmless(estimate, tol) or (estimate.error > tol and error < _SMALL * estimate.absolute_error)


def _least_mixture(misses: list[Array]) -> Array:
    """The shares, with a sum of 1, in which the misses cancel best."""
    differences = np.array(misses[:-1]) - misses[-1]
    products = differences.conj() @ differences.T
    products += np.diag(1e-13 * products.diagonal() + 1e-300)
    shares = np.linalg.solve(products, -(differences.conj() @ misses[-1]))
    return np.append(shares, 1 - shares.sum())


def _moved(estimate: Estimate, change: Array | None) -> Iterate:
    """The linearised problem's solution plus a change of its weights."""
    old = estimate.approximation
    weights = [own[:1] for own in old.weights]
    if change is not None:
        weights = [own + more for own, more in zip(weights, as_loads(change[None], weights), strict=True)]
    return NetworkIterate(Approximation(old.patchwork, weights, old.levels, old.sizes))
