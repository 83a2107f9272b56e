"""How large a residual an error of size 1 leaves in an equation or a condition, so that all can be weighed alike."""

import cmath
import copy
import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, Row

# Probing waves decay as they turn, so that no resonance cancels a symbol.
_DECAYING = 1j * cmath.rect(1, 0.5)


@cache
def _directions(dimension: int) -> Array:
    """Shape (axis, wave). The entries have a mean square of 1."""
    if dimension <= 2:
        angles = np.radians([15, 75, 135])
        return 2**0.5 * np.array([np.cos(angles), np.sin(angles)]) if dimension == 2 else np.ones((1, 1))
    return dimension**0.5 * (np.eye(dimension) - 0.45 / dimension**0.5) / (1 - 0.9 / dimension**0.5 + 0.45**2) ** 0.5


def operator_size(operator: Operator, wavenumbers: Any) -> Any:
    """How much the operator can amplify a wave with these wavenumbers along the axes."""
    size: Any = 0.0
    for orders, coefficient in operator.items():
        term = abs(coefficient)
        for wavenumber, order in zip(wavenumbers, orders, strict=True):
            if order:
                term = term * wavenumber**order
        size = size + term
    return size


def _sliced(values: Any, points: slice, later_axes: int) -> Any:
    has_points = np.ndim(values) > later_axes and values.shape[-1 - later_axes] > 1
    return values[..., points, *[slice(None)] * later_axes] if has_points else values


class Gauge:
    """The equations at some points, with the wavenumbers of the errors there.

    A system's symbol is inverted on a few waves. A stiff part of the operator, such as the bulk modulus of rubber,
    then does not hide the soft part. `scales` are the components' sizes, infinite for those that only follow others.
    """

    def __init__(self, equations: Sequence[Row], wavenumbers: Any, scales: Array) -> None:
        self._wavenumbers, self._count = wavenumbers, len(equations)
        if self._count == 1:
            self._equation = equations[0]
            return
        directions = _directions(len(wavenumbers))
        self._waves = [_DECAYING * np.multiply.outer(k, own) for k, own in zip(wavenumbers, directions, strict=True)]
        self._ones = np.ones(np.broadcast_shapes(*(wave.shape for wave in self._waves)))
        self._powers: dict[Any, Array] = {}
        entries = [entry for row in equations for entry in self._symbol(row)]
        shape = np.broadcast_shapes(*{entry.shape for entry in entries})
        symbol = np.empty((*shape, self._count, self._count), dtype=complex)
        for number, entry in enumerate(entries):
            symbol[..., number // self._count, number % self._count] = entry
        is_singular = np.zeros(symbol.shape[:-2], dtype=bool)
        try:
            self._response = np.linalg.inv(symbol)  # shape (..., wave, component, equation)
        except np.linalg.LinAlgError:
            is_singular = ~(np.abs(np.linalg.slogdet(symbol)[0]) > 0)
            symbol[is_singular] = np.eye(self._count)
            self._response = np.linalg.inv(symbol)
        effects = np.sqrt(np.einsum("...ce,c->...e", np.abs(self._response) ** 2, scales**-2.0))
        self._forces = np.where(is_singular[..., None] | (effects == 0), 0, 1 / np.maximum(effects, 1e-300))

    @property
    def sizes(self) -> list[Any]:
        """For each equation, the residual that causes an error of size 1."""
        if self._count == 1:
            return [self.size(self._equation)]
        return list(np.moveaxis(np.sqrt((self._forces**2).mean(axis=-2)), -1, 0))

    def taken(self, points: slice) -> "Gauge":
        """For some of the points, which are along the last axis."""
        part = copy.copy(self)
        part._wavenumbers = [_sliced(k, points, 0) for k in self._wavenumbers]
        if self._count > 1:
            part._waves, part._powers = [_sliced(wave, points, 1) for wave in self._waves], {}
            part._ones = _sliced(self._ones, points, 1)
            part._response, part._forces = _sliced(self._response, points, 3), _sliced(self._forces, points, 2)
        return part

    def size(self, row: Row) -> Any:
        """What an operator makes of such errors."""
        if self._count == 1:
            return operator_size(row.get(0, {}), self._wavenumbers)
        symbol = self._symbol(row)
        answers = sum(symbol[j][..., None] * self._response[..., j, :] for j in row) * self._forces
        return np.sqrt((np.abs(answers) ** 2).sum(axis=-1).mean(axis=-1))

    def diffusivity(self, component: int) -> Array:
        """The a of the operator a*laplace that answers a component's own equation as the whole system does."""
        inverse = (self._response[..., component, component] * sum(wave**2 for wave in self._waves)).mean(axis=-1)
        return 1 / np.where(inverse == 0, 1e-300, inverse)

    def _symbol(self, row: Row) -> list[Array]:
        found = [np.zeros(self._waves[0].shape[-1])] * self._count
        for component, operator in row.items():
            for orders, coefficient in operator.items():
                if orders not in self._powers:
                    factors = (wave for wave, order in zip(self._waves, orders, strict=True) for _ in range(order))
                    self._powers[orders] = math.prod(factors, start=self._ones)
                found[component] = found[component] + np.asarray(coefficient)[..., None] * self._powers[orders]
        return found
