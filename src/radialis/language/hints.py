"""What to write in place of a name from another notation."""

import re
from collections.abc import Collection, Iterable

from radialis.errors import ProblemError, unknown

_FUNCTIONS = {
    **{"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2", "sgn": "sign"},
    **{"if": "where", "Δ": "laplace", "rot": "curl", "tr": "trace", "re": "real", "im": "imag", "δ": "delta"},
    **{"avg": "mean", "average": "mean", "int": "integral", "sum": "integral", "D": "diff", "d": "diff"},
}
_NAMES = {
    "e": "write exp(x) for e^x",
    **dict.fromkeys("ij", "write 1j for it"),
    "I": "define it, or write identity for the unit tensor",
    "n": "define it, or write normal for the outward normal",
    "t": "define it, or add time = [start, end] to make it the time",
    "r": 'define it, or add coordinates = "axisymmetric" or "spherical" to make it the radius',
}


def unknown_function(name: str, known: Iterable[str]) -> ProblemError:
    if name in _FUNCTIONS:
        return ProblemError(f"unknown function '{name}'; did you mean '{_FUNCTIONS[name]}'?")
    return unknown("function", name, known)


def unknown_name(name: str, known: Collection[str], fields: Collection[str]) -> ProblemError:
    """`fields` is empty where a constant is needed."""
    is_misspelt = name.lower() in map(str.lower, known)
    if name in _NAMES and (name in "eij" or fields) and (name == "t" or not is_misspelt):
        return ProblemError(f"unknown name '{name}'; {_NAMES[name]}")
    for field in fields:
        if re.fullmatch(rf"d\d?{field}(d[xyzrt]\d?)?|{field}_(t+|[xyzr]+)", name):
            return ProblemError(f"unknown name '{name}'; define it, or write a derivative as in diff({field}, x, 2)")
    if list(fields) == ["u"] and not is_misspelt and len(name) == 1 and name not in "xyz":
        declaration = f'fields = {{ {name} = "scalar" }}'
        return ProblemError(f"unknown name '{name}'; give it a value in [define], or make it the field: {declaration}")
    return unknown("name", name, known)
