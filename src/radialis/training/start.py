"""The networks that training starts from."""

import math
from itertools import pairwise

import numpy as np

from radialis.arrays import Array
from radialis.network.kernels import KERNELS
from radialis.network.perceptron import Perceptron
from radialis.network.radial import RadialNetwork
from radialis.network.trainable import Trainable
from radialis.training.loss import Evaluation, Loss
from radialis.training.settings import Settings
from radialis.training.weights import LeastSquares

_ROUGH = 1e-6  # a ridge that keeps the weights of a first guess moderate


def grid(low: Array, high: Array, count: int, outer_layers: int) -> tuple[Array, float]:
    """`count` points (point, axis) of a nearly square grid with layers outside a box, and its widest spacing.

    Where the count fills no grid, the points furthest out are left off.
    """
    counts = np.ones(len(low), dtype=int)

    def spacings() -> Array:
        return (high - low) / np.maximum(counts - 1 - 2 * outer_layers, (counts + 1) / (2 * outer_layers + 2))

    while math.prod(counts.tolist()) < count:
        counts[np.argmax(spacings() * (1 + 1e-9 / counts))] += 1
    offsets = np.indices(counts.tolist()).reshape(len(low), -1).T - (counts - 1) / 2
    kept = np.sort(np.argsort(np.linalg.norm(offsets / counts, axis=1), kind="stable")[:count])
    return (low + high) / 2 + offsets[kept] * spacings(), float(spacings().max())


def spread_among(points: Array, count: int) -> tuple[Array, float]:
    """`count` of the points (axis, point), each furthest from those before it, and about their spacing."""
    chosen, distances = [], np.linalg.norm(points.T - points.mean(axis=1), axis=1)
    for number in range(count):
        chosen.append(points[:, distances.argmax()])
        distances = np.minimum(np.linalg.norm(points.T - chosen[-1], axis=1), distances if number else np.inf)
    return np.array(chosen), max(distances.max(), np.ptp(points, axis=1).max() / count ** (1 / len(points)))


def radial_network(
    settings: Settings, low: Array, high: Array, components: int, order: int = 0, data: Array | None = None
) -> RadialNetwork:
    """On a grid over a box, with zero weights. Above two dimensions, centres among the `data` cover them better."""
    if data is not None and len(data) > 2:
        centres, spacing = spread_among(data, settings.neurons)
    else:
        centres, spacing = grid(low, high, settings.neurons, settings.outer_layers)
    unit = float((high - low).max())
    width = settings.positive("width", _width(settings, spacing, unit, order) * KERNELS[settings.kernel].sharpness)
    return RadialNetwork(
        centres, np.full(len(centres), width), np.zeros((len(centres), components)), settings.kernel, unit
    )


def _width(settings: Settings, spacing: float, unit: float, order: int) -> float:
    """Of a Gaussian. Wide ones fit better but are nearly dependent, so each method gets the width that it can use."""
    if settings.follows_paper:
        return min(spacing * (4.0 if settings.weights.name in ("cg", "bfgs") else 1.5), 0.8 * unit)
    # Widths in proportion to the spacing would stop gaining from more neurons, so these shrink with its root.
    # An equation of high `order` magnifies the ripples of narrow ones.
    return (spacing * unit) ** 0.5 * (2.7 if settings.shapes.name == "fixed" else 0.4 * max(order, 2))


def perceptron(settings: Settings, low: Array, high: Array, components: int, random: np.random.Generator) -> Perceptron:
    """The box becomes [-1, 1] along each axis. Hidden layers are drawn as by Glorot and Bengio (2010)."""
    sizes = [len(low), *settings.hidden]
    layers = tuple(
        random.uniform(-1, 1, (neurons, inputs + 1)) * math.sqrt(6 / (inputs + neurons))
        for inputs, neurons in pairwise(sizes)
    )
    return Perceptron(layers, np.zeros((sizes[-1] + 1, components)), (low + high) / 2, np.diag(2 / (high - low)))


def fitted(network: Trainable, points: Array, values: Array) -> Trainable:
    """The network with the weights that fit `values` (component, point)."""
    return LeastSquares(_ROUGH).solved(Evaluation(Loss.of_values(points, values), network)).network


def output_units(start: Evaluation, points: Array, fields: Array) -> tuple[Array, Array]:
    """A rough mean and spread of each component, from a perceptron's output layer alone.

    The components of one field, numbered in `fields`, share their spread.
    """
    values = LeastSquares(_ROUGH).solved(start).network(points.T)
    spreads = np.array([values.std(axis=0)[fields == field].max() for field in fields])
    return values.mean(axis=0), np.where(spreads > 0, spreads, 1.0)


def with_output_layer(network: Trainable, means: Array, spreads: Array, random: np.random.Generator) -> Trainable:
    """A perceptron whose output is random, and small beside `spreads`, about `means`."""
    weights = random.uniform(-1, 1, network.weights.shape) * spreads / len(network.weights) ** 0.5
    weights[-1] = means
    return network.with_weights(weights)
