"""What every family of neurons offers, and the network that several families make."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import accumulate
from operator import add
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
        return self.combine(points, {orders: 1.0}, weights, stops)

    def combine(self, points: Array, operator: Operator, weights: Array, stops: Sequence[int]) -> Array:
        """The same for an operator with constant coefficients."""
        return by_patch(weights, self.rows(points, operator), stops)


def by_patch(weights: Array, rows: Array, stops: Sequence[int]) -> Array:
    if len(stops) == 2:
        return weights[:, 0] @ rows
    sums = [own @ rows[:, a:b] for own, a, b in zip(weights.swapaxes(0, 1), stops, stops[1:], strict=False)]
    return np.concatenate(sums, axis=1)


class VectorFamily:
    """Neurons that each have several components. `parts` has, by component, a family with their values in it."""

    def __init__(self, parts: Mapping[int, Family]) -> None:
        self.parts = parts
        first = next(iter(parts.values()))
        self.finest, self.damping, self.shares_scale = first.finest, first.damping, first.shares_scale


class Network:
    """The neurons of one patch. Each plain family serves one component of the fields, by default the first."""

    def __init__(self, families: Sequence[Family | VectorFamily], components: Sequence[int] | None = None) -> None:
        self.families, self.components = families, components or [0] * len(families)
        self.finest = np.concatenate([family.finest for family in families])
        sizes = [len(family.finest) for family in families]
        self.damping = np.array([family.damping for family in families]).repeat(sizes)
        ends = list(accumulate(sizes))
        self.slices = list(map(slice, [0, *ends], ends))
        self.parts: dict[int, list[tuple[slice, Family]]] = defaultdict(list)  # the neurons in each component
        for family, span, own in zip(families, self.slices, self.components, strict=True):
            for component, part in (family.parts if isinstance(family, VectorFamily) else {own: family}).items():
                self.parts[component].append((span, part))

    def __len__(self) -> int:
        return len(self.finest)

    def rows(self, points: Array, operator: Operator, component: int = 0) -> Array:
        found = [(span, family.rows(points, operator)) for span, family in self.parts[component]]
        if len(self.families) == 1:
            return found[0][1]
        rows = np.zeros((len(self), points.shape[1]), dtype=np.result_type(*(own for _, own in found)))
        for span, own in found:
            rows[span] = own
        return rows

    def evaluate(self, points: Array, orders: Orders, weights: Array, stops: Sequence[int], component: int = 0) -> Any:
        parts = self.parts[component]
        return reduce(add, [family.evaluate(points, orders, weights[..., span], stops) for span, family in parts])
