"""A linear equation as arrays: its coefficients and source at points of the domain's frame."""

import math
from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from radialis.arrays import Array, Operator, unit_orders
from radialis.errors import ConvergenceError, at_place, format_point
from radialis.geometry.domain import Domain
from radialis.language.compiler import Program
from radialis.language.features import Lookout
from radialis.language.graph import FIELD, POSITION, Expr, leaves
from radialis.problem.equations import Equation
from radialis.solver.iterates import Iterate, Jets

_BLOCK = 8192  # points at a time; larger arrays fall out of the cache


class Form:
    """operator(u) = source. A nonlinear equation is linearised about `iterate`."""

    iterate: Iterate
    is_first = True  # whether the iterate is the first guess

    def __init__(self, equation: Equation, domain: Domain, settled: Container[Expr] = ()) -> None:
        self.equation, self._domain, self.frame, self._settled = equation, domain, domain.frame, settled
        self.orders = [jet.orders for jet in equation.coefficients]
        self.coefficients = list(equation.coefficients.values())
        self.is_constant = all(coefficient.op == "constant" for coefficient in self.coefficients)
        self.varies_in_space = any(coefficient.uses & (POSITION | FIELD) for coefficient in self.coefficients)
        self._jets = [] if equation.is_linear else leaves([equation.residual], FIELD)
        self._coefficients, self._source = Program(self.coefficients), Program([equation.source])

    @cached_property
    def lookout(self) -> Lookout:
        return self._domain.lookout([self.equation.source, *self.coefficients], self._settled)

    @cached_property
    def _residual(self) -> Program:
        return Program([self.equation.residual])

    def operator(self, points: Array, normals: Array | None = None) -> Operator:
        values = self._run(self._coefficients, points, normals)
        return self.frame.operator(dict(zip(self.orders, values, strict=True)))

    def source(self, points: Array, normals: Array | None = None) -> Array:
        if points.shape[1] <= _BLOCK:
            return self._run(self._source, points, normals)[0] + np.zeros(points.shape[1])
        blocks = [np.s_[:, start : start + _BLOCK] for start in range(0, points.shape[1], _BLOCK)]
        return np.concatenate([self.source(points[b], None if normals is None else normals[b]) for b in blocks])

    def fixed_values(self, points: Array, normals: Array) -> Array:
        """The field's values under a condition with no derivative; 0 where the field drops out of it."""
        (coefficient,) = self.operator(points, normals).values()
        return self.source(points, normals) / np.where(coefficient == 0, np.inf, coefficient)

    def residual(self, points: Array, normals: Array | None) -> Array:
        """Of the iterate."""
        return self._applied(points, normals, self.iterate)[0] - self.source(points, normals)

    def remainder(self, points: Array, normals: Array | None, other: Iterate) -> Array:
        """What the linearisation leaves out of another field's residual."""
        if self.equation.is_linear:
            return np.zeros(points.shape[1])
        linear_part, jets = self._applied(points, normals, other)
        (residual,) = self._residual(self.frame.to_user(points), self.frame.vectors_to_user(normals), jets)
        return residual - linear_part + self.source(points, normals)

    def _applied(self, points: Array, normals: Array | None, field: Iterate) -> tuple[Any, Jets]:
        """The operator on a field, and that field's jets."""
        jets = field(leaves([self.equation.residual], FIELD), self.frame.to_user(points))
        slopes = dict(zip(self.equation.coefficients, self._run(self._coefficients, points, normals), strict=True))
        return sum(slopes.get(leaf.value, 0.0) * own for leaf, own in jets.items()), jets

    def _run(self, program: Program, local: Array, normals: Array | None) -> list[Any]:
        points, normals = self.frame.to_user(local), self.frame.vectors_to_user(normals)
        jets = self.iterate(self._jets, points) if self._jets else {}
        values = program(points, normals, jets)
        for index, value in enumerate(values):
            if not (math.isfinite(value) if isinstance(value, float) else np.isfinite(value).all()):
                values[index] = self._mended(program, index, value + np.zeros(points.shape[1]), points, normals, jets)
        return values

    def refusal(self, fault: str) -> Exception:
        """The error for a fault that this equation has at some point."""
        if self._jets and not self.is_first:
            return ConvergenceError(
                f"Newton's method found no root; for its last step, in {self.equation.place}, {fault}"
            )
        advice = " for the first guess; give another in [guess]" * bool(self._jets)
        return at_place(self.equation.place, fault + advice, self.equation.text)

    def _mended(self, program: Program, index: int, values: Array, points: Array, normals: Any, jets: Jets) -> Array:
        """One output, with its values that are not finite taken from just beside; else the error that says why."""

        def at(chosen: Any) -> tuple[Any, Jets]:
            return None if normals is None else normals[:, chosen], {leaf: own[chosen] for leaf, own in jets.items()}

        if np.isinf(values).mean() < 0.3 or len(values) < 4:
            for step in self._small_steps(points, normals):
                bad = np.flatnonzero(~np.isfinite(values))
                values[bad] = program(points[:, bad] + step[:, bad], *at(bad))[index]
                if np.isfinite(values).all():
                    return values
        first = np.isfinite(values).argmin()
        cause = program.culprit(points[:, first], *at(first))
        raise self.refusal(f"it is undefined at {format_point(points[:, first])}: {cause}")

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
