"""Names for the array types that every layer shares."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Orders = tuple[int, ...]  # how often a derivative is taken along each axis
Operator = dict[Orders, Any]  # a linear differential operator: the coefficient of each derivative
Row = dict[int, Operator]  # an operator on several components of the fields: its part for each


def unit_orders(dimension: int, *axes: int) -> Orders:
    """The derivative that is taken once along each of `axes`."""
    return tuple(axes.count(axis) for axis in range(dimension))
