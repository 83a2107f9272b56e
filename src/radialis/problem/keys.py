"""The keys of a problem and the kinds of value that they take."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from radialis.errors import ProblemError, located, unknown
from radialis.language.syntax import RAISED, canonical

TOP_KEYS = ("domain", "equations", "fields", "tol", "title", "coordinates", "time", "periodic", "constraints", "eigen")
TABLES = (
    "define",
    "shapes",
    "parts",
    "boundary",
    "report",
    "guess",
    "regions",
    "interfaces",
    "initial",
    "unknowns",
    "data",
)
HOOPS = {"cartesian": 0, "axisymmetric": 1, "spherical": 2}  # the directions that go round the radius


def check_keys(keys: Mapping[str, Any]) -> None:
    for key in keys:
        if key not in TOP_KEYS and key not in TABLES:
            raise unknown("key", key, TOP_KEYS + TABLES)
    for name in filter(keys.__contains__, (*TABLES, "fields")):
        if not isinstance(entries := keys[name], Mapping):
            example = ', as in fields = { T = "scalar" }' * (name == "fields")
            raise ProblemError(f"{name}: this must be a table of names and values{example}, not {entries!r}")
        for key in entries:
            if not isinstance(key, str):
                raise ProblemError(f"{name}: a name must be text, not {key!r}")
            if key in TOP_KEYS:
                raise ProblemError(f"[{name}] {key}: '{key}' is a top-level key; move it above the first [table]")
    for key in ("domain", "equations"):
        if key not in keys:
            raise ProblemError(f"the key '{key}' is missing")
    if (coordinates := str(keys.get("coordinates", "cartesian"))) not in HOOPS:
        with located("coordinates"):
            raise unknown("coordinates", coordinates, HOOPS)
    if not isinstance(keys.get("title", ""), str):
        raise ProblemError("title: this must be text in quotes")


def named(keys: Mapping[str, Any], table: str) -> dict[str, Any]:
    """A table whose keys are names for use in formulas."""
    entries: dict[str, Any] = {}
    for key, value in keys.get(table, {}).items():
        name = canonical(key)
        if not name.isidentifier() or name in ("and", "or", "not"):
            raise ProblemError(f"[{table}] {key}: a name is one word of letters, digits and _, but not and, or, not")
        if name != key and not set(key).isdisjoint(RAISED):
            raise ProblemError(f"[{table}] {key}: a formula reads a raised digit as a power, so no name can have one")
        if table in ("shapes", "parts") and name in ("all", "rest"):
            raise ProblemError(f"[{table}] {key}: this name has its own meaning in [boundary]")
        if name in entries:
            raise ProblemError(f"[{table}] {key}: this name is given twice")
        entries[name] = value
    return entries


def redefined(keys: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """The keys with other values for some defined names."""
    check_keys(keys)
    definitions = named(keys, "define")
    for name, value in values.items():
        if canonical(name) not in definitions:
            raise unknown("defined name", name, definitions)
        definitions[canonical(name)] = value
    return {**keys, "define": definitions}


def mapped(value: Any, change: Callable[[Any, tuple[str, ...]], Any], path: tuple[str, ...] = ()) -> Any:
    """Nested tables and lists, with `change` applied to each value in them and the keys that lead to it."""
    if isinstance(value, Mapping):
        return {key: mapped(own, change, (*path, key)) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return [mapped(own, change, path) for own in value]
    return change(value, path)


def plain_number(value: Any, path: tuple[str, ...] = ()) -> Any:
    """NumPy's numbers and arrays as Python's, and a complex number as a formula."""
    if isinstance(value, np.ndarray | np.generic):
        return mapped(value.tolist(), plain_number)
    return repr(value) if isinstance(value, complex) else value


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def checked_tol(tol: Any) -> float:
    if isinstance(tol, bool) or not isinstance(tol, int | float | np.floating) or not 0 < tol < 1:
        raise ProblemError(
            f"tol: this must be a number above 0 and below 1, {'with no quotes, ' * isinstance(tol, str)}not {tol!r}"
        )
    return float(tol)
