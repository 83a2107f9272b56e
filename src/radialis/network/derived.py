"""Neurons that are derivatives of other neurons, as a displacement is of its potential."""

from collections.abc import Sequence
from operator import add

from radialis.arrays import Array, Operator, Row
from radialis.network.family import Family, VectorFamily


def composed(first: Operator, second: Operator) -> Operator:
    """`second` has constant coefficients."""
    found: Operator = {}
    for orders, coefficient in first.items():
        for more, factor in second.items():
            both = tuple(map(add, orders, more))
            found[both] = found.get(both, 0.0) + coefficient * factor
    return found


class Derived(Family):
    def __init__(self, base: Family, operator: Operator) -> None:
        self.base, self.operator = base, operator
        self.finest, self.damping, self.shares_scale = base.finest, base.damping, base.shares_scale

    def rows(self, points: Array, operator: Operator) -> Array:
        return self.base.rows(points, composed(operator, self.operator))

    def combine(self, points: Array, operator: Operator, weights: Array, stops: Sequence[int]) -> Array:
        return self.base.combine(points, composed(operator, self.operator), weights, stops)


def derived(potentials: Family, column: Row) -> VectorFamily:
    """`column` has the operator that gives each component from the potential."""
    return VectorFamily({component: Derived(potentials, operator) for component, operator in column.items()})
