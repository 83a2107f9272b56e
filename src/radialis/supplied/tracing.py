"""Reading a NumPy function as a formula, by calling it with expressions in place of arrays."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from radialis.language import graph, tensors
from radialis.language.graph import ONE, ZERO, Expr, apply
from radialis.language.primitives import CONDITIONS
from radialis.language.tensors import Value


def _number(value: Expr) -> Expr:
    return apply("where", value, ONE, ZERO) if value.op in CONDITIONS else value


def _truth(value: Expr) -> Expr:
    return value if value.op in CONDITIONS else apply("not", apply("==", value, ZERO))


def _where(condition: Expr, first: Expr, second: Expr) -> Expr:
    return apply("where", _truth(condition), _number(first), _number(second))


_SAME = "sin cos tan sinh cosh tanh exp log log10 sqrt sign erf erfc real imag"
_OPERATIONS = {name: name for name in _SAME.split()} | {
    **{"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**", "negative": "neg"},
    **{"arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2", "absolute": "abs", "fabs": "abs"},
    **{"minimum": "min", "maximum": "max", "conjugate": "conj", "exp1": "expint", "less": "<", "less_equal": "<="},
    **{"jv": "besselj", "yv": "bessely", "iv": "besseli", "kv": "besselk", "equal": "=="},
}
_LOGIC = {"logical_and": "and", "bitwise_and": "and", "logical_or": "or", "bitwise_or": "or"}
_LOGIC |= {"logical_not": "not", "invert": "not"}
_COMPOSED: dict[str, Callable[..., Expr]] = {
    "greater": lambda a, b: apply("<", b, a),
    "greater_equal": lambda a, b: apply("<=", b, a),
    "positive": lambda a: a,
    "copy": lambda a: a,
    "square": lambda a: a * a,
    "hypot": lambda a, b: apply("sqrt", a**2 + b**2),
    "clip": lambda a, low, high: apply("min", apply("max", a, low), high),
    "heaviside": lambda a, at_zero: _where(apply("<", a, ZERO), ZERO, _where(apply("<", ZERO, a), ONE, at_zero)),
    "j0": partial(apply, "besselj", ZERO),
    "j1": partial(apply, "besselj", ONE),
    "zeros_like": lambda a: ZERO,
    "ones_like": lambda a: ONE,
    "full_like": lambda a, value: value,
    "where": _where,
}


class Symbol(NDArrayOperatorsMixin):
    """Stands for an array with one value for each point. What a formula cannot do raises an exception."""

    shape = ()  # so that np.zeros(x.shape) is a number

    def __init__(self, formula: Expr) -> None:
        self.formula = formula

    def copy(self) -> "Symbol":
        return Symbol(self.formula)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None) -> Any:
        if method != "__call__":
            return NotImplemented
        result = _called(ufunc.__name__, inputs)
        if out is None:
            return result
        out[0].formula = result.formula
        return out[0]

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function in (np.stack, np.column_stack):  # either way round, it is a vector at each point
            return Columns(arguments[0])
        if function is np.select:
            conditions, choices, default = (*arguments, options.get("default", 0))[:3]
            pairs = reversed(list(zip(conditions, choices, strict=True)))
            return reduce(lambda rest, pair: _called("where", (*pair, rest)), pairs, default)
        return NotImplemented if options else _called(function.__name__, arguments)

    def __getitem__(self, mask: "Symbol") -> "Symbol":
        if mask.formula.op not in CONDITIONS:
            raise TypeError("only a condition picks points")
        return Symbol(self.formula)

    def __setitem__(self, mask: "Symbol", value: Any) -> None:
        self.formula = _where(mask.formula, _formula(value), self.formula)

    def __bool__(self) -> bool:
        raise TypeError("it has a value for each point")

    def __array__(self, *arguments: Any, **options: Any) -> Any:
        raise TypeError("it has no numbers")


class Columns(tuple[Any, ...]):
    """Stands for an array of shape (point, axis)."""

    @property
    def T(self) -> tuple[Any, ...]:
        return tuple(self)

    def __getitem__(self, index: Any) -> Any:
        rows, column = index
        if rows not in (slice(None), ...) or not isinstance(column, int):
            raise TypeError("only a whole column can be taken")
        return self.T[column]


def _called(name: str, inputs: Sequence[Any]) -> Symbol:
    formulas = [_formula(own) for own in inputs]
    if all(own.op in CONDITIONS for own in formulas):  # NumPy's arithmetic on truths is logic
        name = {"add": "logical_or", "multiply": "logical_and"}.get(name, name)
    if name in _LOGIC:
        return Symbol(apply(_LOGIC[name], *map(_truth, formulas)))
    formulas = formulas if name == "where" else [_number(own) for own in formulas]
    return Symbol(apply(_OPERATIONS[name], *formulas) if name in _OPERATIONS else _COMPOSED[name](*formulas))


def _formula(value: Any) -> Expr:
    return value.formula if isinstance(value, Symbol) else graph.constant(np.asarray(value).item())


def _value(result: Any) -> Value:
    return tensors.stack(list(map(_value, result))) if isinstance(result, list | tuple) else _number(_formula(result))


def traced(function: Callable[..., Any], leaves: Sequence[Expr]) -> Value | None:
    """None if the function does anything with its arguments that the formula language lacks."""
    try:
        return _value(function(*map(Symbol, leaves)))
    except Exception:  # the function is the user's, and may raise anything
        return None
