"""Tables that live as long as the array of points that they are for.

A system asks each family for several derivatives of several components, all at the same points.
"""

import weakref
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from radialis.arrays import Array

_Method = TypeVar("_Method", bound=Callable[..., Any])
_tables: dict[int, tuple[Any, dict[Any, Any]]] = {}  # by the array's id, with the reference that ends the entry


def kept_with_points(method: _Method) -> _Method:
    """For a method of points and hashable arguments. Neither the points nor the result may be changed in place."""

    @wraps(method)
    def kept(family: Any, points: Array, *arguments: Any) -> Any:
        if (number := id(points)) not in _tables:
            _tables[number] = weakref.ref(points, lambda _, end=_tables.pop: end(number, None)), {}  # type: ignore[misc]
        tables, key = _tables[number][1], (method, family, arguments)
        if key not in tables:
            tables[key] = method(family, points, *arguments)
        return tables[key]

    return kept  # type: ignore[return-value]
