"""What every family of neurons offers, and the network that several families make."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from radialis.arrays import Array, Operator, Orders


class Family(ABC):
    """Neurons of one kind. Points have shape (axis, point) and are relative to the patch's centre."""

    finest: Array  # per neuron: whether a network one step poorer goes without it

    @abstractmethod
    def rows(self, points: Array, operator: Operator) -> Array:
        """The operator applied to each neuron, shape (neuron, point)."""

    def evaluate(self, points: Array, orders: Orders, weights: Array, stops: Sequence[int]) -> Array:
        """A derivative of the weighted sums, shape (sum, point).

        `weights` has shape (sum, patch, neuron). Patch k has the points from stops[k] to stops[k + 1].
        """
        return by_patch(weights, self.rows(points, {orders: 1.0}), stops)


def by_patch(weights: Array, rows: Array, stops: Sequence[int]) -> Array:
    if len(stops) == 2:
        return weights[:, 0] @ rows
    spans = zip(stops, stops[1:], strict=False)
    return np.concatenate([weights[:, k] @ rows[:, a:b] for k, (a, b) in enumerate(spans)], axis=1)


class Network(Family):
    """The neurons of one patch."""

    def __init__(self, families: Sequence[Family]) -> None:
        self.families = families
        self.finest = np.concatenate([family.finest for family in families])
        ends = np.cumsum([len(family.finest) for family in families]).tolist()
        self.slices = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    def __len__(self) -> int:
        return len(self.finest)

    def rows(self, points: Array, operator: Operator) -> Array:
        rows = [family.rows(points, operator) for family in self.families]
        return np.concatenate(rows) if len(rows) > 1 else rows[0]

    def evaluate(self, points: Array, orders: Orders, weights: Array, stops: Sequence[int]) -> Array:
        parts = zip(self.families, self.slices, strict=True)
        return sum(family.evaluate(points, orders, weights[..., own], stops) for family, own in parts)  # type: ignore[return-value]
