"""A user's function of the coordinates and the time: as a formula if it can be read as one, else by its values."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError, printable
from radialis.language import tensors
from radialis.language.compiler import Program
from radialis.language.tensors import Value
from radialis.supplied.sampled import Sampled
from radialis.supplied.setting import Setting, assembled
from radialis.supplied.tracing import traced

_PROBES = 61  # no vector is that long, so a result's shape is plain


def function_formula(function: Callable[..., Any], name: str, setting: Setting) -> Value:
    caller = Caller(function, name, setting)
    leaves, (low, high) = setting.leaves(caller.is_timed), setting.box(caller.is_timed)
    probes = low[:, None] + (high - low)[:, None] * np.random.default_rng(0).random((len(low), _PROBES))
    values = caller(probes)
    formula = traced(caller.called, leaves)
    if formula is not None and tensors.shape_of(formula) == values.shape[:-1]:
        outputs = Program(tensors.components(formula))(probes, None, {leaves[-1]: probes[-1]})
        found = np.reshape([own + np.zeros(_PROBES) for own in outputs], values.shape)
        if np.allclose(found, values, 1e-9, 1e-13 * np.abs(values[np.isfinite(values)]).max(initial=0), equal_nan=True):
            return formula
    if len(setting.axes) > 3:
        raise ProblemError("in more than three dimensions, a function must be made of NumPy's elementary functions")
    if not np.allclose(caller(probes[:, :7]), values[..., :7], 1e-6, 0, equal_nan=True):
        raise ProblemError("the function gives other values when it is called again with only some of the points")

    def part(number: int, take: Callable[[Any], Any]) -> Any:
        def component(points: Array) -> Array:
            return np.asarray(take(caller(points).reshape(values[..., 0].size, points.shape[1])[number]))

        return Sampled(component, caller.title, setting, low, high).formula(leaves)

    return assembled(values.shape[:-1], np.iscomplexobj(values), part)


class Caller:
    """Gives a function the arguments that it asks for: by their names, in order, or as one array of points."""

    def __init__(self, function: Callable[..., Any], name: str, setting: Setting) -> None:
        self._function, self.title = function, f"the function {name}".strip()
        dimension, known = len(setting.axes), [*setting.axes, *["t"] * bool(setting.span)]
        names = _parameters(function, known) or setting.axes
        wanted = ["t" if own == "time" and own not in known else own for own in names]
        self._takes_points = len(wanted) == 1 + ("t" in wanted[1:]) and wanted[0] not in known and dimension > 1
        places = [*["points"] * self._takes_points, *known[dimension * self._takes_points :]]
        is_in_order = len(wanted) in (len(places), len(places) - bool(setting.span)) and all(
            own == place or own not in {"t", *known, *setting.names} for own, place in zip(wanted, places, strict=False)
        )
        if not (set(wanted) <= set(known) or is_in_order):
            raise ProblemError(f"the function takes ({', '.join(wanted)}), but it can have only ({', '.join(known)})")
        count = len(wanted) + (dimension - 1) * self._takes_points
        self._order = list(range(count)) if is_in_order else [known.index(own) for own in wanted]
        self._dimension, self.is_timed = dimension, dimension in self._order

    def called(self, *arguments: Any) -> Any:
        """With the coordinates, then the time."""
        if self._takes_points:
            return self._function(np.column_stack(arguments[: self._dimension]), *arguments[self._dimension :])
        return self._function(*(arguments[k] for k in self._order))

    def __call__(self, points: Array) -> Array:
        """Shape (..., point)."""
        try:
            with np.errstate(all="ignore"):
                result = self.called(*points.copy())
        except Exception as error:
            raise ProblemError(
                f"{self.title} raised {type(error).__name__}: {printable(str(error))[:300]}. "
                "It is called with arrays of many points, from anywhere in the domain's bounding box"
            ) from error
        return self._arranged(result, points.shape[1])

    def _arranged(self, result: Any, count: int) -> Array:
        if isinstance(result, list | tuple) and 0 < len(result) != count:
            parts = [self._arranged(own, count) for own in result]
            if len({own.shape for own in parts}) > 1:
                raise ProblemError(f"{self.title} returns components of different shapes")
            return np.array(parts)
        values = np.asarray(result)
        if values.dtype.kind not in "biufc":
            raise ProblemError(f"{self.title} must return numbers, not {printable(repr(result))[:60]}")
        values = values + np.zeros(() if values.ndim else count)
        if values.shape[0] != count or values.ndim > 3:
            raise ProblemError(
                f"for {count} points {self.title} returns the shape {values.shape}; it must give one value for each "
                "point, and a vector as a tuple of components or with shape (n, d)"
            )
        return np.moveaxis(values[:, 0] if values.shape[1:] == (1,) else values, 0, -1)


def _parameters(function: Callable[..., Any], known: Sequence[str]) -> list[str]:
    """Those that are given by position and have no default, unless they are named after a coordinate."""
    if isinstance(function, np.ufunc):
        return [f"argument {k + 1}" for k in range(function.nin)]
    try:
        found = inspect.signature(function.pyfunc if isinstance(function, np.vectorize) else function).parameters
    except (TypeError, ValueError):  # compiled functions may have none
        return []
    names: list[str] = []
    for own in found.values():
        if own.kind > own.POSITIONAL_OR_KEYWORD or (own.default is not own.empty and own.name not in known):
            break
        names.append(own.name)
    return names
