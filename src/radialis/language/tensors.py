"""Vector and tensor algebra on arrays of scalar expressions, with shapes checked as they are built."""

import math
from collections.abc import Callable
from functools import cache, partial, reduce
from itertools import repeat
from operator import add
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.errors import ProblemError
from radialis.language.graph import COMPLEX, ONE, ZERO, Expr, apply

Value = Any  # an Expr, or an array of them
RANK_LIMIT, SIZE_LIMIT = 6, 100_000


def shape_of(value: Value) -> tuple[int, ...]:
    return value.shape if isinstance(value, np.ndarray) else ()


def describe(value: Value) -> str:
    shape = shape_of(value)
    if len(shape) < 2:
        return f"a vector of {shape[0]}" if shape else "a scalar"
    return f"a {' by '.join(map(str, shape))} tensor"


def components(value: Value) -> list[Expr]:
    return list(value.flat) if isinstance(value, np.ndarray) else [value]


def stack(items: list[Value], axis: int = 0) -> Array:
    for item in items[1:]:
        require_alike(items[0], item, "list")
    _check_size((len(items), *shape_of(items[0])))
    if isinstance(items[0], Expr):
        return np.fromiter(items, object, len(items))
    return np.stack(items, axis=axis) if axis else np.array(items)


def _check_size(shape: tuple[int, ...]) -> None:
    if len(shape) > RANK_LIMIT or math.prod(shape) > SIZE_LIMIT:
        raise ProblemError(f"the limit for a tensor is {RANK_LIMIT} indices and {SIZE_LIMIT:,} components")


def each(function: Callable[..., Any], *values: Value) -> Value:
    """Apply to every component; a scalar goes with any shape."""
    first = None
    for value in values:
        if isinstance(value, np.ndarray):
            first = value if first is None else first
            require_alike(first, value, "combine")
    if first is None:
        return function(*values)
    columns = [value.flat if isinstance(value, np.ndarray) else repeat(value) for value in values]
    return np.fromiter(map(function, *columns), object, first.size).reshape(first.shape)


def require_alike(left: Value, right: Value, verb: str) -> None:
    if shape_of(left) != shape_of(right):
        raise ProblemError(f"cannot {verb} {describe(left)} and {describe(right)}")


def arithmetic(op: str, left: Value, right: Value) -> Value:
    if isinstance(left, Expr) and isinstance(right, Expr):
        value = apply(op, left, right)
        if value.op == op and left.op == right.op == "constant" and not _is_undefined(op, left.value, right.value):
            first, second = (f"({own.value:g})" if own.value.real < 0 else f"{own.value:g}" for own in (left, right))
            raise ProblemError(f"{first}{op}{second} is beyond 1e308, which is the limit for a number")
        return value
    if op in "+-":
        if left is not ZERO and right is not ZERO:
            require_alike(left, right, "add, subtract or equate")
    elif op == "**" or (shape_of(right) and (op == "/" or shape_of(left))):
        raise ProblemError(f"'{op}' cannot join {describe(left)} and {describe(right)}; use dot, inner or outer")
    return each(partial(apply, op), left, right)


def _is_undefined(op: str, left: complex, right: complex) -> bool:
    """Such a constant is refused only where it is used, and a `where` may hide it."""
    if op == "**":
        return left == 0 or (left.real < 0 and right.real % 1 != 0)
    return op == "/" and right == 0


def _total(terms: list[Value]) -> Value:
    return reduce(add, terms)


def _square(tensor: Value) -> int:
    shape = shape_of(tensor)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ProblemError(f"a square tensor is needed, not {describe(tensor)}")
    return shape[0]


def identity(size: int) -> Array:
    return stack([stack([ONE if row == column else ZERO for column in range(size)]) for row in range(size)])


def dot(left: Value, right: Value) -> Value:
    if not shape_of(left) or shape_of(left)[-1:] != shape_of(right)[:1]:
        raise ProblemError(f"cannot contract {describe(left)} with {describe(right)}")
    _check_size(shape_of(left) + shape_of(right)[1:])
    rows, columns = left.reshape(-1, len(right)), right.reshape(len(right), -1)
    return rows.dot(columns).reshape(left.shape[:-1] + right.shape[1:])[()]


def inner(left: Value, right: Value) -> Expr:
    require_alike(left, right, "contract")
    return _total([a * b for a, b in zip(components(left), components(right), strict=True)])


def outer(left: Value, right: Value) -> Value:
    _check_size(shape_of(left) + shape_of(right))
    return np.multiply.outer(left, right)


def cross(left: Value, right: Value) -> Value:
    if shape_of(left) != shape_of(right) or shape_of(left) not in ((2,), (3,)):
        raise ProblemError(f"two vectors of 2 or 3 are needed, not {describe(left)} and {describe(right)}")
    return axial(outer(left, right))


def axial(tensor: Array) -> Value:
    skew = tensor - tensor.T
    return skew[0, 1] if len(tensor) == 2 else stack([skew[1, 2], skew[2, 0], skew[0, 1]])


def norm(value: Value) -> Expr:
    return apply("sqrt", _total([(apply("abs", c) if c.uses & COMPLEX else c) ** 2 for c in components(value)]))


def transpose(tensor: Value) -> Array:
    if len(shape_of(tensor)) != 2:
        raise ProblemError(f"a tensor is needed, not {describe(tensor)}")
    return tensor.T


def sym(tensor: Value) -> Array:
    _square(tensor)
    return (tensor + tensor.T) * 0.5


def trace(tensor: Value) -> Expr:
    return _total([tensor[k, k] for k in range(_square(tensor))])


def _minors(tensor: Value) -> Callable[[tuple[int, ...], tuple[int, ...]], Expr]:
    """The determinant of any rows and columns, each found once."""
    if _square(tensor) > 6:
        raise ProblemError("the limit is a 6 by 6 tensor")

    @cache
    def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> Expr:
        cofactors = {j: minor(rows[1:], _without(columns, j)) * (-1) ** k for k, j in enumerate(columns)}
        return _total([tensor[rows[0], j] * own for j, own in cofactors.items()]) if rows else ONE

    return minor


def _without(indices: tuple[int, ...], index: int) -> tuple[int, ...]:
    return tuple(own for own in indices if own != index)


def det(tensor: Value) -> Expr:
    return _minors(tensor)(span := tuple(range(len(tensor))), span)


def inv(tensor: Value) -> Array:
    minor, span = _minors(tensor), tuple(range(len(tensor)))
    cofactors = [stack([minor(_without(span, j), _without(span, i)) * (-1) ** (i + j) for j in span]) for i in span]
    return arithmetic("/", stack(cofactors), minor(span, span))


def mises(stress: Value) -> Expr:
    """The von Mises stress; a 2 by 2 tensor is plane stress."""
    _square(stress)
    return apply("sqrt", apply("abs", 1.5 * inner(stress, stress) - 0.5 * trace(stress) ** 2))


def principal(tensor: Value) -> Array:
    """The eigenvalues of the symmetric part, largest first."""
    size, tensor = _square(tensor), sym(tensor)
    if size not in (2, 3):
        raise ProblemError(f"a 2 by 2 or 3 by 3 tensor is needed, not {describe(tensor)}")
    mean = trace(tensor) / size
    deviator = tensor - identity(size) * mean
    radius = norm(deviator) * (0.5 if size == 2 else 2 / 3) ** 0.5
    if size == 2:
        return stack([mean + radius, mean - radius])
    cosine = apply("where", apply("<", ZERO, radius), 4 * det(deviator) / radius**3, ZERO)  # Viete's cubic roots
    angle = apply("acos", apply("max", -ONE, apply("min", ONE, cosine))) / 3
    return stack([mean + radius * apply("cos", angle - 2 * np.pi * k / 3) for k in range(3)])


ALGEBRA_OF_ONE = {f.__name__: f for f in (norm, transpose, sym, trace, det, inv, mises, principal)}
ALGEBRA_OF_TWO = {f.__name__: f for f in (dot, inner, outer, cross)}
