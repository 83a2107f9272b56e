"""Checks of the numbers and names that a Python call is given."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError

Choice = TypeVar("Choice")


def whole(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ProblemError(f"{name}: this must be a whole number, at least {least}, not {value!r}")
    return int(value)


def positive(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ProblemError(f"{name}: this must be a number above 0, not {value!r}")
    return float(value)


def chosen(name: str, value: Any, choices: Mapping[str, Choice]) -> Choice:
    if not isinstance(value, str) or value not in choices:
        raise ProblemError(f"{name}: {value!r} is unknown; the known ones are {', '.join(choices)}")
    return choices[value]


def finite_array(name: str, values: Any) -> Array:
    try:
        array = np.asarray(values).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise ProblemError(f"{name}: this must be an array of real numbers") from None
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]
        raise ProblemError(f"{name}: the entry at {index.tolist()} is not finite")
    return array
