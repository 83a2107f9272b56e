"""Names for the array types that every layer shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radialis.errors import ProblemError

Array = NDArray[Any]
Orders = tuple[int, ...]  # how often a derivative is taken along each axis
Operator = dict[Orders, Any]  # a linear differential operator: the coefficient of each derivative
Row = dict[int, Operator]  # an operator on several components of the fields: its part for each

_BUFFER = 1024  # entries


@cache
def unit_orders(dimension: int, *axes: int) -> Orders:
    """The derivative that is taken once along each of `axes`."""
    return tuple(axes.count(axis) for axis in range(dimension))


@contextmanager
def short_buffers() -> Iterator[None]:
    """To broadcast over rows that are shorter than its buffer, NumPy first copies them, which doubles the time."""
    with np.errstate():  # which restores the size too
        np.setbufsize(_BUFFER)
        yield


def as_points(points: ArrayLike, dimension: int) -> Array:
    """Shape (n, dimension), also from one point, or from a plain list of numbers in 1D."""
    try:
        array = np.asarray(points, dtype=float)
    except (TypeError, ValueError):
        raise ProblemError(f"points must be numbers in an array of shape (n, {dimension})") from None
    if array.ndim < 2 and (dimension == 1 or array.size in (0, dimension)):
        array = array.reshape(-1, dimension)
    if array.shape[1:] != (dimension,):
        raise ProblemError(f"points must have shape (n, {dimension}), not {array.shape}")
    return array
