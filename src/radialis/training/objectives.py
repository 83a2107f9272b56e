"""The loss as a function of the shapes, or of every parameter, for the optimisers."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from radialis.arrays import Array
from radialis.optimize.loop import Rule, iterate
from radialis.optimize.objectives import Squares
from radialis.training.loss import Evaluation, Loss
from radialis.training.weights import LeastSquares


class NetworkSquares(Squares):
    """Keeps the last two evaluations, because a rule asks for several things at one point."""

    def __init__(self, current: Evaluation, point: Array) -> None:
        self.point, self._current = point, current
        self._kept = {point.tobytes(): current}

    @abstractmethod
    def _evaluated(self, point: Array) -> Evaluation: ...

    def at(self, point: Array) -> Evaluation:
        key = point.tobytes()
        if key not in self._kept:
            self._kept = dict([*self._kept.items()][-1:]) | {key: self._evaluated(point)}
        return self._kept[key]

    def residuals(self, point: Array) -> Array:
        return self.at(point).residuals

    def after(self, rule: Rule, steps: int) -> Evaluation:
        """The same object as at the start if the rule cannot move."""
        moved = iterate(rule, self, self.point, steps)
        return self._current if moved is self.point else self.at(moved)


class HeldWeights(NetworkSquares):
    """A function of the shapes alone, as in the paper's cycle."""

    def __init__(self, current: Evaluation) -> None:
        super().__init__(current, current.network.shapes)

    def _evaluated(self, point: Array) -> Evaluation:
        return Evaluation(self._current.loss, self._current.network.with_shapes(point))

    def gradient(self, point: Array) -> Array:
        return self.at(point).shape_gradient

    def jacobian(self, point: Array) -> Array:
        return self.at(point).shape_jacobian


class EliminatedWeights(HeldWeights):
    """A function of the shapes, with the best weights for each: variable projection (Golub and Pereyra 1973)."""

    def __init__(self, current: Evaluation, least_squares: LeastSquares) -> None:
        self._least_squares = least_squares
        super().__init__(current)

    def _evaluated(self, point: Array) -> Evaluation:
        loss, network = self._current.loss, self._current.network.with_shapes(point)
        if not loss.is_linear:  # the old weights would now give another field, and Newton's method another root
            network = LeastSquares(self._least_squares.ridge).solved(Evaluation(self._field, network)).network
        return self._least_squares.solved(Evaluation(loss, network))

    @cached_property
    def _field(self) -> Loss:
        """The misfit to the present field."""
        points = np.hstack([site.points for site in self._current.loss.sites])
        return Loss.of_values(points, self._current.network(points.T).T)

    def residuals(self, point: Array) -> Array:
        return self._least_squares.residuals(self.at(point))

    def gradient(self, point: Array) -> Array:
        current = self.at(point)
        return self._unreachable(current, self.residuals(point))[: len(current.residuals)] @ current.shape_jacobian

    def jacobian(self, point: Array) -> Array:
        """Kaufman's (1975): it leaves out a term that is orthogonal to the residuals, so the gradient is exact."""
        current = self.at(point)
        return self._unreachable(current, np.pad(current.shape_jacobian, ((0, current.network.weights.size), (0, 0))))

    def _unreachable(self, current: Evaluation, changes: Array) -> Array:
        """What is left of changes to the residuals once the weights have made up for them."""
        columns = current.basis.columns
        return changes - ((changes.T @ columns) @ columns.T).T  # transposed, to keep the order of `changes` in memory


class AllParameters(NetworkSquares):
    """A function of the shapes and then the flat weights, each weight in its entry of `units`."""

    def __init__(self, current: Evaluation, units: Array) -> None:
        self._units = units
        super().__init__(current, np.concatenate([current.network.shapes, current.flat_weights / units]))

    def _evaluated(self, point: Array) -> Evaluation:
        shapes, weights = np.split(point, [-len(self._units)])
        shaped = Evaluation(self._current.loss, self._current.network.with_shapes(shapes))
        return shaped.with_weights(weights * self._units)

    def gradient(self, point: Array) -> Array:
        current = self.at(point)
        return np.concatenate([current.shape_gradient, current.residuals @ current.weight_jacobian * self._units])

    def jacobian(self, point: Array) -> Array:
        current = self.at(point)
        return np.concatenate([current.shape_jacobian, current.weight_jacobian * self._units], axis=1)
