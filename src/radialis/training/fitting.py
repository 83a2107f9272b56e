"""`fit`: the same networks and methods on scattered data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from radialis.arguments import finite_array, whole
from radialis.arrays import Array, as_points
from radialis.errors import ProblemError
from radialis.network.kernels import KERNELS
from radialis.network.trainable import Trainable
from radialis.threads import one_blas_thread
from radialis.training import start
from radialis.training.cycles import Cycle, PerceptronCycle, RadialCycle, Run, run_cycles
from radialis.training.loss import Evaluation, Loss
from radialis.training.settings import Settings
from radialis.training.weights import LeastSquares

_FEWEST_POINTS = 5
_ALIKE = 4.0  # axes whose ranges differ by more are taken to have different units
_RIDGES = 10.0 ** np.arange(-14, 0)


class Fit:
    """The function `level + network(points / scales)`.

    `error` is the root mean square of its misfit at the points `held_out`, which it was not trained on, relative to
    that of all values about their mean; of several columns, the largest. The rest is as for a trained solution.
    """

    def __init__(self, run: Run, level: Array, scales: Array, kernel: str, held_out: Array, error: float) -> None:
        self.network, self.history, self.status, self.message = run
        self.level, self.scales, self.held_out, self.error = level, scales, held_out, error
        self._smoothness = KERNELS[kernel].smoothness

    def evaluate(self, points: ArrayLike, derivative: int | Sequence[int] | None = None) -> Array:
        """The values at points (n, d), or a derivative: (1, 0) is the first along x, and (0, 2) the second along y."""
        dimension = len(self.scales)
        given = [0] * dimension if derivative is None else np.ravel(derivative).tolist()
        orders = [whole("derivative", order, least=0) for order in given]
        if len(orders) != dimension:
            raise ProblemError(f"derivative: this must have an order for each of the {dimension} axes, not {given}")
        if sum(orders) > self._smoothness:
            raise ProblemError(f"derivative: this kernel has only {self._smoothness} derivatives")
        values = self.network(as_points(points, dimension) / self.scales, orders)
        return values / np.prod(self.scales**orders) if any(orders) else values + self.level

    __call__ = evaluate

    def gradient(self, points: ArrayLike) -> Array:
        """Shape (n, d), or (n, column, d) for several columns of values."""
        return np.stack(
            [self.evaluate(points, orders) for orders in np.eye(len(self.scales), dtype=int).tolist()], axis=-1
        )

    def __repr__(self) -> str:
        return f"<Fit with {self.network.neuron_count} neurons: error {self.error:.1e}. {self.message}>"


def fit(points: ArrayLike, values: ArrayLike, **options: Any) -> Fit:
    """Fit one network to values, shape (n,) or (n, column), at points of shape (n, d).

    The options are those of `train`, less those about points and the penalty. A share `holdout` of the points,
    by default 0.2, is kept out of the loss: it picks the ridge and the cycle to keep, and gives the error.
    """
    coordinates, data = _checked(points, values)
    settings = Settings(options, ("holdout",))
    if (holdout := settings.positive("holdout", 0.2)) > 0.5:
        raise ProblemError(f"holdout: this is the share of the points to keep back, at most 0.5, not {holdout:g}")
    random = np.random.default_rng(settings.seed)
    held_out, used = np.split(random.permutation(len(data)), [max(round(holdout * len(data)), 1)])
    if not settings.has("neurons"):  # about two values to a parameter
        settings.neurons = int(np.clip(len(used) / (2 * (coordinates.shape[1] + 2)), 3, settings.neurons))

    ranges = np.ptp(coordinates, axis=0)
    scales = ranges if ranges.max() > _ALIKE * ranges.min() else np.ones(len(ranges))
    columns, spreads = data.reshape(len(data), -1), np.atleast_1d(data.std(axis=0))
    spreads = np.where(spreads > 0, spreads, 1.0)
    level, scaled = data[used].mean(axis=0), (coordinates / scales).T
    standard = ((columns - level) / spreads).T
    settings.check_size(len(scaled), len(standard), len(used))
    training, testing = (Loss.of_values(scaled[:, own], standard[:, own]) for own in (used, held_out))

    def score(current: Evaluation) -> float:
        return Evaluation(testing, current.network).value

    with one_blas_thread(), np.errstate(all="ignore"):
        first = Evaluation(training, _network(settings, scaled, len(standard), random))
        cycle: Cycle = PerceptronCycle(settings, np.ones(len(standard)))
        if settings.is_radial:
            # Where the shapes are trained the ridge falls cycle by cycle, so picking the cycle picks the ridge.
            ridges = _RIDGES if settings.shapes.name == "fixed" else _RIDGES[:1]
            cycle = RadialCycle(settings, first, min(ridges, key=lambda own: score(LeastSquares(own).solved(first))))
        run = run_cycles(first, cycle, settings, score=score)
        misfits = Evaluation(testing, run.network).residuals.reshape(len(standard), -1)
    weights = (run.network.weights * spreads).reshape(-1, *data.shape[1:])
    error = float(np.sqrt((misfits**2).mean(axis=1)).max())
    return Fit(run._replace(network=run.network.with_weights(weights)), level, scales, settings.kernel, held_out, error)


def _checked(points: ArrayLike, values: ArrayLike) -> tuple[Array, Array]:
    coordinates, data = finite_array("points", points), finite_array("values", values)
    coordinates = coordinates[:, None] if coordinates.ndim == 1 else coordinates
    if (
        coordinates.ndim != 2
        or data.ndim not in (1, 2)
        or len(data) != len(coordinates)
        or 0 in (*coordinates.shape[1:], *data.shape[1:])
    ):
        raise ProblemError(
            "points and values must have the shapes (n, d) and (n,) or (n, column), "
            f"not {coordinates.shape} and {data.shape}"
        )
    if len(data) < _FEWEST_POINTS:
        raise ProblemError(f"a fit needs at least {_FEWEST_POINTS} points, not {len(data)}")
    if not (ranges := np.ptp(coordinates, axis=0)).all():
        raise ProblemError(f"coordinate {ranges.argmin() + 1} is the same at every point; leave it out")
    return coordinates, data


def _network(settings: Settings, points: Array, components: int, random: np.random.Generator) -> Trainable:
    low, high = points.min(axis=1), points.max(axis=1)
    if not settings.is_radial:
        network = start.perceptron(settings, low, high, components, random)
        return start.with_output_layer(network, np.zeros(components), np.ones(components), random)
    return start.radial_network(settings, low, high, components, data=points)
