"""A linear equation as arrays: its coefficients and source at points of the domain's frame."""

import math
from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, unit_orders
from radialis.errors import ProblemError, format_point, located
from radialis.geometry.domain import Domain
from radialis.language.compiler import Program
from radialis.language.features import Lookout
from radialis.language.graph import POSITION, Expr
from radialis.problem.equations import Equation

_BLOCK = 8192  # points at a time; larger arrays fall out of the cache


class Form:
    """operator(u) = source"""

    def __init__(self, equation: Equation, domain: Domain, settled: Container[Expr] = ()) -> None:
        self.equation, self._domain, self.frame, self._settled = equation, domain, domain.frame, settled
        self.orders = [jet.orders for jet in equation.coefficients]
        self.coefficients = list(equation.coefficients.values())
        self.is_constant = all(coefficient.op == "constant" for coefficient in self.coefficients)
        self.varies_in_space = any(coefficient.uses & POSITION for coefficient in self.coefficients)
        self._coefficients, self._source = Program(self.coefficients), Program([equation.source])

    @cached_property
    def lookout(self) -> Lookout:
        return self._domain.lookout([self.equation.source, *self.coefficients], self._settled)

    def operator(self, points: Array, normals: Array | None = None) -> Operator:
        values = self._run(self._coefficients, points, normals)
        return self.frame.operator(dict(zip(self.orders, values, strict=True)))

    def source(self, points: Array, normals: Array | None = None) -> Array:
        if points.shape[1] <= _BLOCK:
            return self._run(self._source, points, normals)[0] + np.zeros(points.shape[1])
        blocks = [np.s_[:, start : start + _BLOCK] for start in range(0, points.shape[1], _BLOCK)]
        return np.concatenate([self.source(points[b], None if normals is None else normals[b]) for b in blocks])

    def _run(self, program: Program, local: Array, normals: Array | None) -> list[Any]:
        points, normals = self.frame.to_user(local), self.frame.vectors_to_user(normals)
        values = program(points, normals)
        for index, value in enumerate(values):
            if (isinstance(value, float) and math.isfinite(value)) or np.isfinite(value).all():
                continue
            values[index] = value = value + np.zeros(points.shape[1])
            if np.isinf(value).mean() < 0.3 or len(value) < 4:
                for step in self._small_steps(points, normals):
                    if not len(bad := np.flatnonzero(~np.isfinite(value))):
                        break
                    value[bad] = program(points[:, bad] + step[:, bad], None if normals is None else normals[:, bad])[
                        index
                    ]
            if not np.isfinite(value).all():
                first = np.isfinite(value).argmin()
                cause = program.culprit(points[:, first], None if normals is None else normals[:, first])
                with located(self.equation.place, self.equation.text):
                    raise ProblemError(f"it is undefined at {format_point(points[:, first])}: {cause}")
        return values

    def _small_steps(self, points: Array, normals: Array | None) -> Iterator[Array]:
        """Steps of a few roundings, off a lone bad point as in sin(x)/x, or off the wrong side of a slanted wall."""
        rounding = 2e-16 * (np.abs(points).max(axis=0) + 1e-3 * self.frame.size)
        slant = np.sqrt(1.0 + np.arange(len(points)))[:, None]
        for count in (1, 4, 16, 256):
            for direction in ([] if normals is None else [-normals]) + [slant, -slant]:
                yield count * rounding * direction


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


def split_operator(operator: Operator, dimension: int) -> tuple[list[list[Any]], list[Any], Any]:
    """(a, b, c) of the same operator written -a:grad(grad(u)) + b.grad(u) + c u, its sign chosen to make a positive."""
    axes = range(dimension)
    trace = sum(operator.get(unit_orders(dimension, i, i), 0.0) for i in axes)
    sign: Any
    if isinstance(trace, float):
        sign = -math.copysign(1.0, trace) if trace else 1.0
    else:
        sign = np.where(trace == 0, 1, -np.conj(trace) / np.maximum(np.abs(trace), 1e-300))
    diffusion = [[-sign * operator.get(unit_orders(dimension, i, j), 0.0) / (1 + (i != j)) for j in axes] for i in axes]
    wind = [sign * operator.get(unit_orders(dimension, i), 0.0) for i in axes]
    return diffusion, wind, sign * operator.get((0,) * dimension, 0.0)
