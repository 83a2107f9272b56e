"""One RBF network with free centres and widths: u(x) = sum of w_k phi(|x - c_k|^2 / a_k^2)."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from radialis.arrays import Array, Orders
from radialis.network.kernels import KERNELS, chain_terms
from radialis.network.trainable import Trace, Trainable

_WIDTH_RANGE = 25.0  # of the logarithm, either way: beyond it, powers of a width would overflow


@dataclass(frozen=True, eq=False)
class RadialNetwork(Trainable):
    """Its shapes are the centres and the logarithms of the widths, so that no step can make a width negative."""

    centres: Array  # (neuron, axis)
    widths: Array
    weights: Array
    kernel: str = "gaussian"
    unit: float = field(default=1.0, repr=False)  # the length that the shapes are measured in

    @property
    def neuron_count(self) -> int:
        return len(self.widths)

    @property
    def dimension(self) -> int:
        return self.centres.shape[1]

    @property
    def shapes(self) -> Array:
        return np.concatenate([self.centres.T.ravel() / self.unit, np.log(self.widths / self.unit)])

    def with_shapes(self, shapes: Array) -> Self:
        table = shapes.reshape(-1, self.neuron_count)
        widths = self.unit * np.exp(np.clip(table[-1], -_WIDTH_RANGE, _WIDTH_RANGE))
        return replace(self, centres=self.unit * table[:-1].T, widths=widths)

    def with_weights(self, weights: Array) -> Self:
        return replace(self, weights=weights)

    def in_frame(self, origin: Array, axes: Array) -> Self:
        return replace(self, centres=(self.centres - origin) @ axes)

    def trace(self, points: Array, orders: Collection[Orders]) -> Trace:
        return _RadialTrace(self, points, orders)


class _RadialTrace(Trace):
    def __init__(self, network: RadialNetwork, points: Array, orders: Collection[Orders]) -> None:
        self._unit, self._inverse = network.unit, 1 / network.widths[:, None]
        self._z = np.subtract(points[:, None], network.centres.T[:, :, None], order="C")  # (axis, neuron, point)
        self._z *= self._inverse
        self._kernel, self._squares = KERNELS[network.kernel], np.einsum("anp,anp->np", self._z, self._z)
        self._order = max(map(sum, orders), default=0)
        slopes = self._kernel.slopes(self._squares, self._order)
        self.features = {own: self._derivative(slopes, own, self._inverse ** sum(own)) for own in orders}

    def _derivative(self, slopes: list[Array], orders: Orders, scale: Array) -> Array:
        """A derivative in z, times each neuron's `scale`."""
        total: Any = None
        for factor, powers, order in chain_terms(orders):
            term = (factor * scale) * slopes[order]
            for z, power in zip(self._z, powers, strict=True):
                for _ in range(power):
                    term *= z
            total = term if total is None else np.add(total, term, out=total)
        return total

    def shape_rows(self, pulls: Mapping[Orders, Array], is_summed: bool) -> Array:
        # A feature is a^-n D phi(z), with z = (x - c) / a. With G_i = a^-n d/dz_i D phi, it changes
        # by -G_i / a with c_i, and by -(n feature + z.G) with log(a).
        slopes = self._kernel.slopes(self._squares, self._order + 1)
        rows = np.zeros((len(self._z) + 1, *self._squares.shape))
        for orders, pull in pulls.items():
            for axis in range(len(self._z)):
                raised = tuple(order + (k == axis) for k, order in enumerate(orders))
                rows[axis] -= pull * self._derivative(slopes, raised, self._inverse ** sum(orders))
            if any(orders):
                rows[-1] -= sum(orders) * pull * self.features[orders]
        rows[-1] += np.einsum("anp,anp->np", self._z, rows[:-1])
        rows[:-1] *= self._unit * self._inverse
        rows = rows.reshape(-1, rows.shape[-1])
        return rows.sum(axis=1, keepdims=True) if is_summed else rows
