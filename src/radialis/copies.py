"""Copying a plain object."""

from typing import TypeVar

_Object = TypeVar("_Object")


def shallow_copy(original: _Object) -> _Object:
    """It shares the attributes. `copy.copy` takes several times as long, by way of pickling's protocol."""
    twin = object.__new__(type(original))
    vars(twin).update(vars(original))
    return twin
