"""What every family of neurons offers, and the network that several families make."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, Orders


class Family(ABC):
    """Neurons of one kind. Points have shape (axis, point) and are relative to the patch's centre."""

    finest: Array  # per neuron: whether a network one step poorer goes without it
    damping = (
        1e-14  # the penalty on the weights, which keeps those of nearly dependent neurons from drowning in rounding
    )
    shares_scale = False  # whether the neurons are sums of like terms, so that a small one is mostly rounding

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


class Network:
    """The neurons of one patch. Each family serves one component of the fields, by default the first."""

    def __init__(self, families: Sequence[Family], components: Sequence[int] | None = None) -> None:
        self.families, self.components = families, components or [0] * len(families)
        self.finest = np.concatenate([family.finest for family in families])
        self.damping = np.repeat([family.damping for family in families], [len(family.finest) for family in families])
        ends = list(accumulate(len(family.finest) for family in families))
        self.slices = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    def __len__(self) -> int:
        return len(self.finest)

    def rows(self, points: Array, operator: Operator, component: int = 0) -> Array:
        rows = [
            family.rows(points, operator) if own == component else np.zeros((len(family.finest), points.shape[1]))
            for family, own in zip(self.families, self.components, strict=True)
        ]
        return np.concatenate(rows) if len(rows) > 1 else rows[0]

    def evaluate(self, points: Array, orders: Orders, weights: Array, stops: Sequence[int], component: int = 0) -> Any:
        parts = zip(self.families, self.slices, self.components, strict=True)
        return sum(
            family.evaluate(points, orders, weights[..., span], stops)
            for family, span, own in parts
            if own == component
        )
