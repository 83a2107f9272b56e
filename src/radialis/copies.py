"""Copying an object that is pickled in a way of its own, which `copy.copy` would follow."""

from typing import TypeVar

_Object = TypeVar("_Object")


def shallow_copy(original: _Object) -> _Object:
    twin = object.__new__(type(original))
    vars(twin).update(vars(original))
    return twin
