"""The array function behind each operation of the expression graph."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np


def _special(name: str) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        from scipy import special  # slow to import, and most formulas do without

        return getattr(special, name)(*arguments)

    return call


def _bessel(general: str, prefix: str) -> Callable[..., Any]:
    def call(order: Any, argument: Any) -> Any:
        # SciPy's functions of fixed order are many times faster, but take real arguments only.
        if np.ndim(order) == 0 and order in (0, 1) and np.isrealobj(argument):
            return _special(f"{prefix}{int(order)}")(argument)
        return _special(general)(order, argument)

    return call


def _power(base: Any, exponent: Any) -> Any:
    # NumPy calls the C library's slow pow for every exponent but a few.
    if isinstance(exponent, float) and exponent in (3.0, 4.0):
        square = base * base
        return square * (base if exponent == 3 else square)
    return np.asarray(base) ** exponent


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "log10")},
    **{name: getattr(np, name) for name in ("sqrt", "abs", "sign", "real", "imag", "conj")},
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "atan2": np.arctan2,
    "erf": _special("erf"),
    "erfc": _special("erfc"),
    "expint": _special("exp1"),
    "besselj": _bessel("jv", "j"),
    "bessely": _bessel("yv", "y"),
    "besseli": _bessel("iv", "i"),
    "besselk": _bessel("kv", "k"),
    "min": np.minimum,
    "max": np.maximum,
}
TWO_ARGUMENTS = {"atan2", "besselj", "bessely", "besseli", "besselk", "min", "max"}
REAL_ONLY = {"atan2", "min", "max", "<", "<=", "table"}
COMPARISONS = {"<", "<=", "=="}
SWITCHES = COMPARISONS | {"min", "max", "abs", "sign"}  # where a formula may jump or kink
CONDITIONS = COMPARISONS | {"and", "or", "not"}

PRIMITIVES: dict[str, Callable[..., Any]] = FUNCTIONS | {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": np.true_divide,
    "**": _power,
    "neg": operator.neg,
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
    "where": np.where,
    "table": lambda lookup, *arguments: lookup.function(arguments, lookup.orders),
}
