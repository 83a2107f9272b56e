"""A multilayer perceptron with tanh neurons. Derivatives in space pass through it as Taylor coefficients."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Self

import numpy as np

from radialis.arrays import Array, Orders
from radialis.network.trainable import Trace, Trainable


@dataclass(frozen=True, eq=False)
class Perceptron(Trainable):
    """Its features are the last hidden layer and a constant 1. The first layer takes `scaling` @ (x - `origin`)."""

    layers: tuple[Array, ...]  # each (neuron, input + 1), with the bias last
    weights: Array
    origin: Array
    scaling: Array

    @property
    def neuron_count(self) -> int:
        return sum(map(len, self.layers))

    @property
    def dimension(self) -> int:
        return len(self.origin)

    @property
    def shapes(self) -> Array:
        return np.concatenate([layer.ravel() for layer in self.layers])

    def with_shapes(self, shapes: Array) -> Self:
        parts = np.split(shapes, np.cumsum([layer.size for layer in self.layers[:-1]], dtype=int))
        return replace(self, layers=tuple(new.reshape(old.shape) for new, old in zip(parts, self.layers, strict=True)))

    def with_weights(self, weights: Array) -> Self:
        return replace(self, weights=weights)

    def in_frame(self, origin: Array, axes: Array) -> Self:
        return replace(self, origin=(self.origin - origin) @ axes, scaling=self.scaling @ axes)

    def trace(self, points: Array, orders: Collection[Orders]) -> Trace:
        return _PerceptronTrace(self, points, orders)


@cache
def _series(wanted: frozenset[Orders]) -> tuple[list[Orders], list[list[tuple[int, int]]]]:
    """The Taylor terms that lead up to the wanted ones, and for each the pairs of terms whose product it is."""
    terms = sorted({low for orders in wanted for low in product(*(range(order + 1) for order in orders))})
    numbered = list(enumerate(terms))
    pairs = [
        [(i, j) for (i, a), (j, b) in product(numbered, numbered) if tuple(map(sum, zip(a, b, strict=True))) == term]
        for term in terms
    ]
    return terms, pairs


def _factorial(orders: Orders) -> int:
    return math.prod(map(math.factorial, orders))


class _PerceptronTrace(Trace):
    """Series have shape (term, neuron, point). Those that enter a layer end with the constant 1."""

    def __init__(self, network: Perceptron, points: Array, orders: Collection[Orders]) -> None:
        self._layers = network.layers
        self._terms, self._pairs = _series(frozenset(orders))
        series = self._blank(len(points), points.shape[1])
        series[0, :-1] = network.scaling @ (points - network.origin[:, None])
        for number, term in enumerate(self._terms):
            if sum(term) == 1:
                series[number, :-1] = network.scaling[:, term.index(1), None]
        self._inputs, self._slopes = [], []
        for layer in network.layers:
            self._inputs.append(series)
            series, slope = self._tanh(layer @ series)
            self._slopes.append(slope)
        self.features = {own: _factorial(own) * series[self._terms.index(own)] for own in orders}

    def _blank(self, neurons: int, count: int) -> Array:
        series = np.zeros((len(self._terms), neurons + 1, count))
        series[0, -1] = 1
        return series

    def _tanh(self, z: Array) -> tuple[Array, Array]:
        """The series of h = tanh(z) and of g = 1 - h^2, term by term from dh = g dz."""
        series, g = self._blank(*z.shape[1:]), np.zeros(z.shape)
        h = series[:, :-1]
        h[0] = np.tanh(z[0])
        g[0] = 1 - h[0] ** 2
        for k in range(1, len(z)):
            for i, j in self._pairs[k]:
                if i:
                    h[k] += sum(self._terms[i]) / sum(self._terms[k]) * z[i] * g[j]
            for i, j in self._pairs[k]:
                g[k] -= h[i] * h[j]
        return series, g

    def shape_rows(self, pulls: Mapping[Orders, Array], is_summed: bool) -> Array:
        """Backpropagation. A change of z changes h by the product of series g dz, whose transpose is taken here."""
        on_output = np.zeros(self._slopes[-1].shape)
        for orders, pull in pulls.items():
            on_output[self._terms.index(orders)] = _factorial(orders) * pull[:-1]
        rows = []
        for layer, inputs, g in zip(self._layers[::-1], self._inputs[::-1], self._slopes[::-1], strict=True):
            on_z = np.zeros(g.shape)
            for k, pairs in enumerate(self._pairs):
                for i, j in pairs:
                    on_z[i] += on_output[k] * g[j]
            if is_summed:
                rows.append((on_z @ inputs.transpose(0, 2, 1)).sum(axis=0).reshape(1, -1))
            else:
                rows.append((on_z.T.copy() @ inputs.transpose(2, 0, 1).copy()).reshape(-1, layer.size))
            on_output = layer[:, :-1].T @ on_z
        return np.concatenate(rows[::-1], axis=1).T
