"""A trained network as a Solution. Its errors are measured against `solve`."""

from functools import cached_property
from typing import Any

import numpy as np

from radialis.approximation.patchwork import Approximation, Group, Patchwork
from radialis.approximation.tree import Node
from radialis.dispatch import solve
from radialis.errors import ConvergenceError, ProblemError, located
from radialis.geometry.domain import Domain
from radialis.geometry.pieces import interior_samples
from radialis.network.family import Network
from radialis.network.trainable import Features, Trainable
from radialis.problem.statement import Problem
from radialis.results.solution import Solution
from radialis.solver.equations.residuals import gauss_points
from radialis.training.cycles import Run
from radialis.wording import counted

_ERROR_POINTS = 10_000
_FIRST_TOL, _LAST_TOL = 1e-5, 1e-13
_MARGIN = 30  # how many times more accurate than the network the reference should be
_QUADRATURE = 1e-10  # the accuracy of reported integrals


def one_patch_a_piece(domain: Domain, network: Any) -> Patchwork:
    """Every piece has the same network, in the coordinates of the domain's frame."""
    nodes = [Node(piece) for piece in domain.pieces]
    shape = (domain.dimension, len(nodes))
    return Patchwork(domain, nodes, [Group(network, nodes, np.zeros(shape), np.ones(shape))])


def _public(network: Trainable, is_complex: bool) -> Trainable:
    """With complex weights for a complex problem, and a flat array of them for one component."""
    weights = network.weights
    weights = weights[:, ::2] + 1j * weights[:, 1::2] if is_complex else weights
    return network.with_weights(weights[:, 0] if weights.shape[1] == 1 else weights)


class Trained(Solution):
    """`network` is the best that training saw, and `start` the one that it began with.

    `history` has the loss, the interior and boundary residual norms and the time so far, for each cycle.
    `status` is "met", "stalled", "capped" or "diverged", and `message` says it in words.
    """

    def __init__(self, problem: Problem, start: Trainable, run: Run) -> None:
        self.start, self.network = (_public(network, problem.is_complex) for network in (start, run.network))
        _, self.history, self.status, self.message = run
        super().__init__(problem, _approximation(problem, self.network), _QUADRATURE, {}, {})
        del self.report, self.errors  # the properties below take over

    @property
    def neuron_count(self) -> int:
        return self.network.neuron_count

    @property
    def outcome(self) -> str:
        return f"Trained {counted(self.neuron_count, 'neuron')}. {self.message}"

    @cached_property
    def report(self) -> dict[str, Any]:  # type: ignore[override]
        found = {}
        for name, text in self.problem.keys.get("report", {}).items():
            with located(f"[report] {name}"):
                found[name] = super().compute(text)[0]
        return found

    @cached_property
    def errors(self) -> dict[str, float]:  # type: ignore[override]
        """Solves the problem, because a small loss can hide a large error."""
        reference, errors = self._measured
        return errors | {
            name: float(_difference(value, reference.report[name], reference.errors[name]))
            for name, value in self.report.items()
        }

    def compute(self, expression: str) -> tuple[Any, Any]:
        """The value of a report expression, and its error against `solve`: NaN if that fails on the problem."""
        value = super().compute(expression)[0]
        try:
            reference = self._measured[0]
        except (ProblemError, ConvergenceError):
            return value, np.abs(value) * np.nan
        return value, _difference(value, *reference.compute(expression))

    def peers(self) -> list[Solution]:
        return [self._measured[0]]

    @cached_property
    def _measured(self) -> tuple[Solution, dict[str, float]]:
        """A solution well beyond the network's accuracy, if one can be had, and each field's error against it."""
        tol = _FIRST_TOL
        while True:
            reference = _reference(self, tol)
            errors = {name: self._field_error(reference, name) for name in self.problem.fields}
            if max(errors.values()) >= _MARGIN * reference.error or reference.error > tol or tol <= _LAST_TOL:
                return reference, {name: max(error, reference.errors[name]) for name, error in errors.items()}
            tol = max(min(tol, max(errors.values())) / (3 * _MARGIN), _LAST_TOL)

    def _field_error(self, reference: Solution, name: str) -> float:
        sample = gauss_points(reference.approximation.patchwork, None, _ERROR_POINTS, is_revolved=False)
        points = self.approximation.frame.to_user(sample.points).T
        own, truth = (solution.evaluate(name, points).reshape(len(points), -1) for solution in (self, reference))
        is_known = np.isfinite(truth).all(axis=1)
        own, truth, weights = own[is_known], truth[is_known], sample.weights[is_known]
        miss, spread, magnitude = (
            (weights @ (np.abs(values) ** 2).sum(axis=1)) ** 0.5
            for values in (own - truth, truth - weights @ truth / weights.sum(), truth)
        )
        size = spread if spread > 1e-11 * magnitude else magnitude  # a constant has no spread to judge by
        return float(miss / size if size else miss > 0)

    def __repr__(self) -> str:
        return f"<Trained {', '.join(self.problem.fields)}, {self.neuron_count} neurons. {self.message}>"


def _approximation(problem: Problem, network: Trainable) -> Approximation:
    domain, count = problem.domain, problem.component_count
    features = Features(network.in_frame(domain.frame.origin, domain.frame.axes))
    patchwork = one_patch_a_piece(domain, Network([features] * count, range(count)))
    weights = np.tile(network.weights.T.ravel(), (1, len(domain.pieces), 1))
    points = domain.frame.to_user(interior_samples(domain.pieces, 8)[0])
    sizes = network(points.T).reshape(-1, count).std(axis=0)
    return Approximation(patchwork, [weights], [0.0] * count, sizes.tolist())


def _reference(trained: Solution, tol: float) -> Solution:
    """The network is the first guess, so that a nonlinear problem keeps to its branch."""
    lead = "the error of a trained network is measured against solve, which"
    try:
        return solve(trained.problem, tol, guess=trained)
    except ProblemError as error:
        raise ProblemError(f"{lead} refuses this problem: {error}") from None
    except ConvergenceError as error:
        if error.solution is None or not error.solution.error < 0.01:
            raise ConvergenceError(f"{lead} fails on this problem: {error}", error.solution) from None
        return error.solution


def _difference(value: Any, truth: Any, truth_error: Any) -> Any:
    """Relative to the truth; a truth of zero gives an error of 1 to anything else."""
    with np.errstate(divide="ignore", invalid="ignore"):
        size = np.where(truth == 0, np.abs(value), np.abs(truth))
        return np.fmax(np.where(value == truth, 0.0, np.abs(value - truth) / size), truth_error)
