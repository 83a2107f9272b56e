"""A network whose every parameter is trained: a weighted sum of features, which depend on its `shapes`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from radialis.arrays import Array, Operator, Orders
from radialis.errors import ProblemError
from radialis.network.family import Family

_BLOCK = 2048  # points at a time, which bounds the memory


class Trace(ABC):
    """The features at some points."""

    features: dict[Orders, Array]  # each derivative that was asked for, shape (feature, point)

    @abstractmethod
    def shape_rows(self, pulls: Mapping[Orders, Array], is_summed: bool) -> Array:
        """How the sum of pulls * features changes with the shapes: (shape, point), or (shape, 1) summed over points."""


class Trainable(ABC):
    weights: Array  # (feature,), or (feature, component) for several components

    @property
    @abstractmethod
    def shapes(self) -> Array:
        """The parameters inside the features, flat and free of units."""

    @abstractmethod
    def with_shapes(self, shapes: Array) -> Self: ...

    @abstractmethod
    def with_weights(self, weights: Array) -> Self: ...

    @abstractmethod
    def in_frame(self, origin: Array, axes: Array) -> Self:
        """The same function of `local`, where x = origin + axes @ local and the axes are orthonormal."""

    @abstractmethod
    def trace(self, points: Array, orders: Collection[Orders]) -> Trace:
        """`points` has shape (axis, point)."""

    @property
    @abstractmethod
    def neuron_count(self) -> int: ...

    @property
    @abstractmethod
    def dimension(self) -> int: ...

    def __call__(self, points: ArrayLike, derivative: Sequence[int] | None = None) -> Array:
        """The values at points of shape (n, d). `derivative` says how often to differentiate along each axis."""
        array = np.asarray(points, dtype=float)
        columns = (array.reshape(-1, 1) if array.ndim < 2 and self.dimension == 1 else np.atleast_2d(array)).T
        if columns.ndim != 2 or len(columns) != self.dimension:
            raise ProblemError(f"points must have shape (n, {self.dimension}), not {array.shape}")
        orders = (0,) * len(columns) if derivative is None else tuple(derivative)
        blocks = (columns[:, start : start + _BLOCK] for start in range(0, max(columns.shape[1], 1), _BLOCK))
        return np.concatenate([self.trace(block, [orders]).features[orders].T @ self.weights for block in blocks])


class Features(Family):
    """A trainable network's features, as the neurons of a patch."""

    def __init__(self, network: Trainable) -> None:
        self._network = network
        self.finest = np.zeros(len(network.weights), dtype=bool)

    def rows(self, points: Array, operator: Operator) -> Any:
        features = self._network.trace(points, operator).features
        return sum(coefficient * features[orders] for orders, coefficient in operator.items())
