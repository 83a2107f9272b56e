"""Syntax trees to expressions: names, definitions, arithmetic and calls."""

import ast
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from radialis.errors import ProblemError, located
from radialis.language import functions, graph, hints, measures, syntax, tensors
from radialis.language.calculus import derivative, time_derivative
from radialis.language.graph import Expr, apply, constant
from radialis.language.operators import OPERATORS, Operators
from radialis.language.tabulated import TableReader
from radialis.language.tensors import Value
from radialis.language.values import (
    as_condition,
    as_numeric,
    as_scalar,
    bare_name,
    compared,
    literal,
    point_of,
    real_number,
)

ORDER_LIMIT = 12
_MOST_KEPT = 10_000  # derivatives along an axis, since a solution may be asked for formulas without end
_IN_TIME = -1  # in place of an axis
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_IN_SPACE = {*OPERATORS, *measures.OVER_SPACE, "diff", "delta"}
_CALLABLE = {*functions.NAMES, *_IN_SPACE, *measures.OVER_SERIES, "table"}


class RegionValues(NamedTuple):
    """Other values of defined names, where `inside` holds."""

    name: str
    inside: Expr
    values: Mapping[str, Any]


class Scope:
    """The names that formulas may use: coordinates, fields and the user's definitions."""

    def __init__(
        self,
        definitions: Mapping[str, Any],
        axes: Sequence[str] = (),
        fields: Mapping[str, Value] | None = None,
        hoops: int = 0,
        regions: Sequence[RegionValues] = (),
        tables: TableReader | None = None,
    ) -> None:
        self.tables = tables or TableReader()
        self.definitions, self.axes = definitions, tuple(axes)
        self._fields, self._hoops, self._regions = fields, hoops, regions
        self._operators = Operators(len(axes), hoops, self._differentiate)
        self._pending: list[str] = []
        self._derivatives: dict[int, dict[Expr, Expr]] = {}  # by axis; formulas share much
        self.reports: Mapping[str, Any] = {}  # a report's name stands for its formula, unless it has another meaning
        self.has_differentiated_switch = False
        self.switches_in_time: list[Expr] = []  # the formulas with a switch that were differentiated in time
        self._values: dict[str, Value] = {name: graph.coordinate(axis) for axis, name in enumerate(axes)}
        self._values |= fields or {}

    def rebuilt(self, differentiate: Callable[[Expr, int], Expr]) -> "Scope":
        """The same names, with another way to take a derivative."""
        scope = Scope(self.definitions, self.axes, self._fields, self._hoops, self._regions, self.tables)
        scope._operators = Operators(len(self.axes), self._hoops, differentiate)
        return scope

    def _differentiate(self, formula: Expr, axis: int) -> Expr:
        self.has_differentiated_switch |= formula.has_switch
        if axis not in self._derivatives or len(self._derivatives[axis]) > _MOST_KEPT:
            self._derivatives[axis] = {}
        return derivative(formula, axis, self._derivatives[axis])

    def _defined(self, name: str, text: Any) -> Value:
        value = self.formula(text)
        for region in self._regions:
            if name in region.values:
                with located(f"[regions.{region.name}] {name}", region.values[name]):
                    own = self.formula(region.values[name])
                    if own is not graph.ZERO and value is not graph.ZERO:
                        tensors.require_alike(own, value, "switch between")
                    value = tensors.each(partial(apply, "where"), region.inside, as_numeric(own), as_numeric(value))
        return value

    def formula(self, text: Any) -> Value:
        """The value of a formula, a number, a function or earlier solution, or a list of those."""
        if isinstance(text, str):
            return self.build(syntax.parse(text))
        if isinstance(text, np.ndarray | np.generic):
            return self.formula(text.tolist())
        if isinstance(text, list | tuple) and text:
            return tensors.stack([as_numeric(self.formula(item)) for item in text])
        if self.axes and self.tables.supply and not isinstance(text, int | float | complex | list | tuple):
            return self.tables.supply(text, self._pending[-1] if self._pending else "")
        return literal(text)

    def residuals(self, equation: Any) -> list[Expr]:
        """Left side minus right side, for each component of an equation."""
        if not isinstance(equation, str):
            raise ProblemError(f'an equation in quotes is needed, such as "u = 0", not {equation!r}')
        left, right = map(self.build, syntax.parse_equation(equation))
        return tensors.components(tensors.arithmetic("-", as_numeric(left), as_numeric(right)))

    def constant(self, text: Any) -> Any:
        """One real or complex number."""
        value = self.formula(text)
        if tensors.shape_of(value) or value.op != "constant":
            raise ProblemError(f"a number is needed, not {text!r}")
        return value.value

    def numbers(self, node: ast.expr) -> tuple[list[float], tuple[int, ...]]:
        """The components of a real constant, and its shape."""
        value = self.build(node)
        return [real_number(node, own) for own in tensors.components(value)], tensors.shape_of(value)

    def number(self, node: ast.expr) -> float:
        return real_number(node, as_scalar(self.build(node)))

    def lookup(self, name: str) -> Value:
        if name not in self._values:
            table, texts = ("define", self.definitions) if name in self.definitions else ("report", self.reports)
            if name not in texts or (texts is self.reports and name in self._built_ins()):
                return self._built_in(name)
            if name in self._pending:
                circle = " -> ".join([*self._pending[self._pending.index(name) :], name])
                raise ProblemError(f"definitions refer to each other in a circle: {circle}")
            self._pending.append(name)
            try:
                with located(f"[{table}] {name}", texts[name], unless="["):
                    self._values[name] = self._defined(name, texts[name])
            finally:
                self._pending.pop()
        return self._values[name]

    def _built_ins(self) -> dict[str, Callable[[], Value]]:
        known: dict[str, Callable[[], Value]] = dict.fromkeys(("pi", "π"), lambda: constant(math.pi))
        if self.axes:
            known["normal"] = self._operators.normal
            known["identity"] = lambda: tensors.identity(self._operators.tensor_size)
        if len(self.axes) == 2:
            known["tangent"] = lambda: tensors.stack([-graph.normal(1), graph.normal(0)])
        return known

    def _built_in(self, name: str) -> Value:
        if name in (known := self._built_ins()):
            return known[name]()
        if name in _CALLABLE:
            raise ProblemError(f"'{name}' is a function and needs arguments: {name}(...)")
        if name in ("x", "y", "z") and not self.axes:
            raise ProblemError(f"a constant is needed here, not the coordinate {name}")
        raise hints.unknown_name(name, [*self._values, *known, *self.definitions, *self.reports], self._field_names())

    def _field_names(self) -> list[str]:
        return [name for name, own in (self._fields or {}).items() if tensors.components(own)[0].uses & graph.FIELD]

    def build(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant():
                return literal(node.value)
            case ast.Name():
                return self.lookup(syntax.plain(node.id))
            case ast.BinOp():
                return self._chain(node)
            case ast.Call() if isinstance(node.func, ast.Name):
                return self._call(syntax.plain(node.func.id), node.args, node.keywords)
            case ast.Tuple() | ast.List() if node.elts:
                return tensors.stack(list(map(as_numeric, map(self.build, node.elts))))
            case ast.UnaryOp(ast.USub(), operand):
                return -as_numeric(self.build(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.build(operand)
            case ast.UnaryOp(ast.Not(), operand):
                return apply("not", as_condition(self.build(operand)))
            case ast.BoolOp(op, operands):
                join = partial(apply, "and" if isinstance(op, ast.And) else "or")
                return reduce(join, [as_condition(self.build(operand)) for operand in operands])
            case ast.Compare(first, ops, others):
                sides = [as_scalar(self.build(side)) for side in (first, *others)]
                return reduce(partial(apply, "and"), map(compared, ops, sides, sides[1:]))
            case ast.Subscript(target, index):
                return self._index(self.build(target), index)
        raise ProblemError(f"'{syntax.quote(node)}' is not part of the formula language")

    def _chain(self, node: ast.expr) -> Value:
        steps = []  # a long sum is deep on its left; a loop spares the stack
        while isinstance(node, ast.BinOp):
            if type(node.op) not in _ARITHMETIC:
                raise ProblemError(f"the operator in '{syntax.quote(node)}' is not one of + - * / ^")
            steps.append((_ARITHMETIC[type(node.op)], node.right))
            node = node.left
        value = as_numeric(self.build(node))
        for op, right in reversed(steps):
            value = tensors.arithmetic(op, value, as_numeric(self.build(right)))
        return value

    def _index(self, value: Value, index: ast.expr) -> Value:
        for item in index.elts if isinstance(index, ast.Tuple) else [index]:
            position = self.number(item)
            if not tensors.shape_of(value) or position not in range(len(value)):
                raise ProblemError(f"{tensors.describe(value)} has no component [{position:g}]; they count from 0")
            value = value[int(position)]
        return value

    def _call(self, name: str, nodes: list[ast.expr], keywords: list[ast.keyword]) -> Value:
        if name == "identity" and len(nodes) == 1 and not keywords:
            if (size := self.number(nodes[0])) not in range(1, 10):
                raise ProblemError("identity takes a size from 1 to 9")
            return tensors.identity(int(size))
        if name not in _CALLABLE:
            if name in self._values or name in self.definitions or name in self._built_ins():
                advice = f", and a value at a point is at({name}, ...)" * (name in self._field_names())
                raise ProblemError(f"'{name}' is not a function; a product needs a '*'{advice}")
            raise hints.unknown_function(name, _CALLABLE)
        if name == "table":
            return self._table(nodes, keywords)
        options: dict[str | None, ast.expr] = {}
        for keyword in keywords:
            if name not in measures.OVER_SPACE or keyword.arg not in measures.OPTIONS:
                raise ProblemError(f"{name} takes no argument named '{syntax.plain(keyword.arg or '**')}'")
            options[keyword.arg] = keyword.value
        if not nodes:
            raise ProblemError(f"{name} needs an argument")
        if not self.axes and name in _IN_SPACE:
            raise ProblemError(f"a constant is needed here, so {name} cannot be used")
        if name == "diff":
            return self._diff(self.build(nodes[0]), nodes[1:])
        if name == "delta":
            return graph.delta(point_of(nodes, self.build, len(self.axes), f"delta needs {len(self.axes)} coordinates"))
        if name in measures.OVER_SPACE:
            return self._measures().over_space(name, nodes, options)
        if name in measures.OVER_SERIES:
            return self._measures().over_series(name, nodes)
        values = [self.build(node) for node in nodes]
        with located(name):
            return functions.applied(name, values, self._operators)

    def _diff(self, value: Value, nodes: list[ast.expr]) -> Value:
        axes: list[int] = []
        for node in nodes:
            if isinstance(node, ast.Name) and node.id in self.axes:
                axes.append(self.axes.index(node.id))
            elif isinstance(node, ast.Name) and node.id == "t" and self._parameter(graph.TIME):
                axes.append(_IN_TIME)
            elif isinstance(node, ast.Name) and node.id == "t" and "t" not in self.definitions:
                raise ProblemError("a derivative in t needs a problem in time; add time = [start, end]")
            elif not axes or (isinstance(node, ast.Name) and node.id not in self.definitions):
                raise ProblemError(f"diff needs a coordinate ({', '.join(self.axes)}), not '{syntax.quote(node)}'")
            elif (order := self.number(node)) in range(1, ORDER_LIMIT + 1):
                axes += axes[-1:] * (int(order) - 1)
            else:
                raise ProblemError(f"the order of diff must be a whole number from 1 to {ORDER_LIMIT}")
        if not axes:
            raise ProblemError(f"diff needs a coordinate, as in diff(u, {self.axes[0]})")
        value = as_numeric(value)
        for _ in range(axes.count(_IN_TIME)):
            self.switches_in_time += [own for own in tensors.components(value) if own.has_switch]
            value = tensors.each(time_derivative, value)
        return reduce(self._operators.diff, [axis for axis in axes if axis != _IN_TIME], value)

    def _table(self, nodes: list[ast.expr], keywords: list[ast.keyword]) -> Expr:
        if len(nodes) < 2 or not isinstance(nodes[0], ast.Constant) or not isinstance(file := nodes[0].value, str):
            raise ProblemError("table needs a file's name in quotes and then its arguments, as in table('k.csv', T)")
        column = None
        for keyword in keywords:
            if keyword.arg != "column":
                raise ProblemError(f"table takes no argument named '{syntax.plain(keyword.arg or '**')}', only column")
            column = str(keyword.value.value) if isinstance(keyword.value, ast.Constant) else bare_name(keyword.value)
        arguments = [as_scalar(self.build(node)) for node in nodes[1:]]
        return self.tables.call(file, arguments, [syntax.quote(node) for node in nodes[1:]], column)

    def _parameter(self, kind: int) -> Expr | None:
        return next((own for own in (self._fields or {}).values() if isinstance(own, Expr) and own.uses == kind), None)

    def _measures(self) -> measures.MeasureReader:
        clock, eigenvalue = self._parameter(graph.TIME), self._parameter(graph.EIGENVALUE)
        return measures.MeasureReader(self.build, len(self.axes), clock, eigenvalue)
