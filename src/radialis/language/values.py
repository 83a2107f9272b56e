"""Taking a formula's value as what its place needs: a number, a scalar, a condition or a point."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from radialis.errors import ProblemError
from radialis.language import graph, syntax, tensors
from radialis.language.compiler import Program
from radialis.language.graph import Expr, apply, constant
from radialis.language.primitives import CONDITIONS
from radialis.language.tensors import Value

Build = Callable[[ast.expr], Value]


def bare_name(node: ast.expr) -> str:
    return syntax.quote(node).strip("'")


def literal(value: Any) -> Expr:
    if isinstance(value, bool) or not isinstance(value, (int, float, complex)):
        raise ProblemError(f"a number or a formula is needed, not {value!r}")
    if not (abs(value.real) <= 1e308 and abs(value.imag) <= 1e308):
        raise ProblemError("a number is not finite; the limit is 1e308")
    return constant(value)


def real_number(node: ast.expr, value: Expr) -> float:
    if value.uses:
        cause = "; an unknown cannot set a position, an order or a shape" * bool(value.uses & graph.UNKNOWN)
        raise ProblemError(f"'{syntax.quote(node)}' must be a real constant{cause}")
    if value.op != "constant":
        raise ProblemError(f"'{syntax.quote(node)}' is undefined: {Program([value]).culprit(None)}")
    return value.value


def point_of(nodes: Sequence[ast.expr], build: Build, dimension: int, need: str) -> tuple[float, ...]:
    """Its coordinates may stand alone or in a vector. `need` begins the message if their count is wrong."""
    point = tuple(real_number(node, part) for node in nodes for part in tensors.components(build(node)))
    if len(point) != dimension:
        raise ProblemError(f"{need}, not {len(point)}")
    return point


def as_scalar(value: Value) -> Expr:
    if tensors.shape_of(value):
        raise ProblemError(f"a scalar is needed, not {tensors.describe(value)}")
    return as_numeric(value)


def as_numeric(value: Value) -> Value:
    """A condition counts as 1 where it holds and 0 elsewhere."""
    is_condition = isinstance(value, Expr) and value.op in CONDITIONS
    return apply("where", value, graph.ONE, graph.ZERO) if is_condition else value


def as_condition(value: Value) -> Expr:
    if not isinstance(value, Expr) or not (value.op in CONDITIONS or value in (graph.ZERO, graph.ONE)):
        raise ProblemError("a condition is needed, such as x < 1")
    return value


def compared(op: ast.cmpop, left: Expr, right: Expr) -> Expr:
    match op:
        case ast.Lt() | ast.LtE():
            return apply("<" if isinstance(op, ast.Lt) else "<=", left, right)
        case ast.Gt() | ast.GtE():
            return apply("<" if isinstance(op, ast.Gt) else "<=", right, left)
        case ast.Eq():
            return apply("==", left, right)
        case ast.NotEq():
            return apply("not", apply("==", left, right))
    raise ProblemError("a comparison is one of < <= > >= == !=")
