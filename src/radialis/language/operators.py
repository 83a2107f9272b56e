"""Differential operators, in Cartesian coordinates or about an axis or a centre."""

from collections.abc import Callable
from functools import reduce
from operator import add

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.language import graph, tensors
from radialis.language.calculus import derivative
from radialis.language.graph import ZERO, Expr
from radialis.language.tensors import Value, describe, shape_of

OPERATORS = ("grad", "div", "laplace", "curl", "dn")


class Operators:
    """`hoops` counts the directions that go round the radius, which is then the first coordinate.

    Vectors have no hoop components. Their gradients have them, last.
    """

    def __init__(self, dimension: int, hoops: int, differentiate: Callable[[Expr, int], Expr] = derivative) -> None:
        self._dimension, self._hoops, self._differentiate = dimension, hoops, differentiate
        self.tensor_size = dimension + hoops

    def diff(self, value: Value, axis: int) -> Value:
        return tensors.each(lambda component: self._differentiate(component, axis), value)

    def grad(self, value: Value) -> Array:
        planar = self._planar_grad(value)
        if not self._hoops or not shape_of(value):
            return planar
        self._require_vector(value)
        whole = np.full((self.tensor_size,) * 2, ZERO, dtype=object)
        whole[: self._dimension, : self._dimension] = planar
        for hoop in range(self._dimension, self.tensor_size):
            whole[hoop, hoop] = value[0] / graph.coordinate(0)
        return whole

    def div(self, value: Value) -> Value:
        around = ZERO
        if self._hoops and shape_of(value) == (self.tensor_size,) * 2:
            around = tensors.trace(value[self._dimension :, self._dimension :])
        value = self.cropped(value)
        if shape_of(value)[-1:] != (self._dimension,):
            raise ProblemError(f"a vector or tensor of {self._dimension} is needed, not {describe(value)}")
        total = reduce(add, [self.diff(value[..., axis][()], axis) for axis in range(self._dimension)])
        if self._hoops:
            total = total + value[..., 0][()] * self._hoops / graph.coordinate(0)
        if around is not ZERO:
            total[0] = total[0] - around / graph.coordinate(0)
        return total

    def laplace(self, value: Value) -> Value:
        return self.div(self.grad(value))

    def curl(self, value: Value) -> Value:
        if self._hoops:
            raise ProblemError("it needs Cartesian coordinates")
        if self._dimension == 2 and not shape_of(value):
            return tensors.stack([self.diff(value, 1), -self.diff(value, 0)])
        if self._dimension not in (2, 3) or shape_of(value) != (self._dimension,):
            raise ProblemError(f"there is no curl of {describe(value)} in {self._dimension}D")
        return tensors.axial(self._planar_grad(value).T)

    def dn(self, value: Value) -> Value:
        return tensors.dot(self.cropped(self.grad(value)), self.normal())

    def normal(self) -> Array:
        return tensors.stack([graph.normal(axis) for axis in range(self._dimension)])

    def cropped(self, value: Value) -> Value:
        """A tensor without its hoop directions, as it acts on a vector."""
        is_whole = self._hoops and shape_of(value) == (self.tensor_size,) * 2
        return value[: self._dimension, : self._dimension] if is_whole else value

    def _planar_grad(self, value: Value) -> Array:
        return tensors.stack([self.diff(value, axis) for axis in range(self._dimension)], axis=-1)

    def _require_vector(self, value: Value) -> None:
        if shape_of(value) != (self._dimension,):
            raise ProblemError(f"a scalar or a vector of {self._dimension} is needed here, not {describe(value)}")
