"""Syntax trees to expressions: names, definitions, arithmetic and calls."""

import ast
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from radialis.errors import ProblemError, located, unknown
from radialis.language import graph, operators, syntax, tensors
from radialis.language.calculus import derivative, time_derivative
from radialis.language.compiler import Program
from radialis.language.graph import Expr, Measure, apply, constant
from radialis.language.primitives import COMPARISONS, CONDITIONS, FUNCTIONS, TWO_ARGUMENTS
from radialis.language.tabulated import TableReader
from radialis.language.tensors import Value

ORDER_LIMIT = 12
MEASURES = ("at", "integral", "mean", "maximum", "minimum", "argmax", "argmin")
_IN_TIME = -1  # in place of an axis
_OVER_TIME = ("when", "time_integral")
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_CALLABLE = {
    *FUNCTIONS,
    *tensors.ALGEBRA_OF_ONE,
    *tensors.ALGEBRA_OF_TWO,
    *operators.NAMES,
    *MEASURES,
    *_OVER_TIME,
    "eigenvalue",
    *("where", "diff", "dn", "delta", "jump", "outside", "table"),
}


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
        self._operators = operators.Operators(len(axes), hoops, self._differentiate)
        self._pending: list[str] = []
        self.has_differentiated_switch = False
        self.switches_in_time: list[Expr] = []  # the formulas with a switch that were differentiated in time
        self._values: dict[str, Value] = {name: graph.coordinate(axis) for axis, name in enumerate(axes)}
        self._values |= fields or {}
        built_in: dict[str, Value] = {"pi": constant(math.pi)}
        if axes:
            self._normal = tensors.stack([graph.normal(axis) for axis in range(len(axes))])
            built_in |= {"normal": self._normal, "identity": tensors.identity(self._operators.tensor_size)}
        if len(axes) == 2:
            built_in["tangent"] = tensors.stack([-graph.normal(1), graph.normal(0)])
        self._values |= {name: v for name, v in built_in.items() if name not in definitions.keys() | self._values}

    def rebuilt(self, differentiate: Callable[[Expr, int], Expr]) -> "Scope":
        """The same names, with another way to take a derivative."""
        scope = Scope(self.definitions, self.axes, self._fields, self._hoops, self._regions, self.tables)
        scope._operators = operators.Operators(len(self.axes), self._hoops, differentiate)
        return scope

    def _differentiate(self, formula: Expr, axis: int) -> Expr:
        self.has_differentiated_switch |= formula.has_switch
        return derivative(formula, axis)

    def _defined(self, name: str) -> Value:
        value = self.formula(self.definitions[name])
        for region in self._regions:
            if name in region.values:
                with located(f"[regions.{region.name}] {name}", region.values[name]):
                    own = self.formula(region.values[name])
                    if own is not graph.ZERO and value is not graph.ZERO:
                        tensors.require_alike(own, value, "switch between")
                    value = tensors.each(partial(apply, "where"), region.inside, _numeric(own), _numeric(value))
        return value

    def formula(self, text: Any) -> Value:
        """The value of a formula, a number, a function or earlier solution, or a list of those."""
        if isinstance(text, str):
            return self.build(syntax.parse(text))
        if isinstance(text, np.ndarray | np.generic):
            return self.formula(text.tolist())
        if isinstance(text, list | tuple) and text:
            return tensors.stack([_numeric(self.formula(item)) for item in text])
        if self.axes and self.tables.supply and not isinstance(text, int | float | complex | list | tuple):
            return self.tables.supply(text, self._pending[-1] if self._pending else "")
        return _literal(text)

    def residuals(self, equation: Any) -> list[Expr]:
        """Left side minus right side, for each component of an equation."""
        if not isinstance(equation, str):
            raise ProblemError(f'an equation in quotes is needed, such as "u = 0", not {equation!r}')
        left, right = (self.build(side) for side in syntax.parse_equation(equation))
        return tensors.components(tensors.arithmetic("-", _numeric(left), _numeric(right)))

    def numbers(self, node: ast.expr) -> Any:
        """A real constant, or nested lists of them."""
        value = tensors.each(partial(_real_number, node), self.build(node))
        return value.tolist() if tensors.shape_of(value) else value

    def number(self, node: ast.expr) -> float:
        return _real_number(node, _scalar(self.build(node)))

    def lookup(self, name: str) -> Value:
        if name not in self._values:
            if name in _CALLABLE and name not in self.definitions:
                raise ProblemError(f"'{name}' is a function and needs arguments: {name}(...)")
            if name not in self.definitions:
                if name in ("x", "y", "z") and not self.axes:
                    raise ProblemError(f"a constant is needed here, not the coordinate {name}")
                raise unknown("name", name, [*self._values, *self.definitions])
            if name in self._pending:
                circle = " -> ".join([*self._pending[self._pending.index(name) :], name])
                raise ProblemError(f"definitions refer to each other in a circle: {circle}")
            self._pending.append(name)
            try:
                with located(f"[define] {name}", self.definitions[name], unless="["):
                    self._values[name] = self._defined(name)
            finally:
                self._pending.pop()
        return self._values[name]

    def build(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value):
                return _literal(value)
            case ast.Name(name):
                return self.lookup(syntax.plain(name))
            case ast.BinOp():
                return self._chain(node)
            case ast.UnaryOp(ast.USub(), operand):
                return -_numeric(self.build(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.build(operand)
            case ast.UnaryOp(ast.Not(), operand):
                return apply("not", as_condition(self.build(operand)))
            case ast.BoolOp(op, operands):
                join = partial(apply, "and" if isinstance(op, ast.And) else "or")
                return reduce(join, [as_condition(self.build(operand)) for operand in operands])
            case ast.Compare(first, ops, others):
                sides = [_scalar(self.build(side)) for side in (first, *others)]
                return reduce(partial(apply, "and"), map(_compare, ops, sides, sides[1:]))
            case ast.Tuple(items) | ast.List(items) if items:
                return tensors.stack([_numeric(self.build(item)) for item in items])
            case ast.Subscript(target, index):
                return self._index(self.build(target), index)
            case ast.Call(ast.Name(name), arguments, keywords):
                return self._call(syntax.plain(name), arguments, keywords)
        raise ProblemError(f"'{syntax.quote(node)}' is not part of the formula language")

    def _chain(self, node: ast.expr) -> Value:
        steps = []  # a long sum is deep on its left; a loop spares the stack
        while isinstance(node, ast.BinOp):
            if type(node.op) not in _OPERATORS:
                raise ProblemError(f"the operator in '{syntax.quote(node)}' is not one of + - * / ^")
            steps.append((_OPERATORS[type(node.op)], node.right))
            node = node.left
        value = _numeric(self.build(node))
        for op, right in reversed(steps):
            value = tensors.arithmetic(op, value, _numeric(self.build(right)))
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
            if name in self._values or name in self.definitions:
                raise ProblemError(f"'{name}' is not a function; a product needs a '*'")
            raise unknown("function", name, _CALLABLE)
        if name == "table":
            return self._table(nodes, keywords)
        options = {own.arg: own.value for own in keywords if name in MEASURES and own.arg in ("side", "t", "mode")}
        keywords = [keyword for keyword in keywords if keyword.arg not in options]
        if keywords:
            raise ProblemError(f"{name} takes no argument named '{syntax.plain(keywords[0].arg or '**')}'")
        if not nodes:
            raise ProblemError(f"{name} needs an argument")
        if not self.axes and (name in operators.NAMES or name in (*MEASURES, "diff", "dn", "delta")):
            raise ProblemError(f"a constant is needed here, so {name} cannot be used")
        if name == "diff":
            return self._diff(self.build(nodes[0]), nodes[1:])
        if name == "delta":
            return graph.delta(self._point(nodes, "delta needs {} coordinates"))
        if name in MEASURES:
            return self._measure(name, self.build(nodes[0]), nodes[1:], options)
        if name in _OVER_TIME or name == "eigenvalue":
            return self._series_measure(name, nodes)
        values = [self.build(node) for node in nodes]
        with located(name):
            return self._function(name, values)

    def _function(self, name: str, values: list[Value]) -> Value:
        if name in ("min", "max") and len(values) > 2:
            return reduce(lambda first, second: self._function(name, [first, second]), values)
        wanted = 3 if name == "where" else 1 + (name in TWO_ARGUMENTS or name in tensors.ALGEBRA_OF_TWO)
        if len(values) != wanted:
            raise ProblemError(f"it takes {wanted} argument{'s' * (wanted > 1)}, not {len(values)}")
        if name == "where":
            return tensors.each(partial(apply, name), as_condition(values[0]), *map(_numeric, values[1:]))
        values = [_numeric(value) for value in values]
        if name in FUNCTIONS:
            return tensors.each(partial(apply, name), *values)
        if name in ("outside", "jump"):
            beyond = tensors.each(graph.outside, values[0])
            return beyond if name == "outside" else beyond - values[0]
        if name == "dn":
            return tensors.dot(self._operators.cropped(self._operators.grad(values[0])), self._normal)
        if name in operators.NAMES:
            return getattr(self._operators, name)(values[0])
        if name == "dot" and any(len(tensors.shape_of(value)) == 1 for value in values):
            values = [self._operators.cropped(value) for value in values]
        if name in tensors.ALGEBRA_OF_ONE:
            return tensors.ALGEBRA_OF_ONE[name](*values)
        return tensors.ALGEBRA_OF_TWO[name](*values)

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
        value = _numeric(value)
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
            column = str(keyword.value.value) if isinstance(keyword.value, ast.Constant) else _name(keyword.value)
        arguments = [_scalar(self.build(node)) for node in nodes[1:]]
        return self.tables.call(file, arguments, [syntax.quote(node) for node in nodes[1:]], column)

    def _point(self, nodes: list[ast.expr], need: str) -> tuple[float, ...]:
        point = tuple(_real_number(node, part) for node in nodes for part in tensors.components(self.build(node)))
        if len(point) != len(self.axes):
            raise ProblemError(f"{need.format(len(self.axes))}, not {len(point)}")
        return point

    def _measure(self, kind: str, value: Value, nodes: list[ast.expr], options: dict[Any, ast.expr]) -> Value:
        value = _numeric(value)
        place: Any = None
        if kind == "at":
            if self._parameter(graph.TIME) and len(nodes) > 1 and "t" not in options and self._has_spare(nodes):
                nodes, options = nodes[:-1], {**options, "t": nodes[-1]}
            place = self._point(nodes, "at needs {} coordinates after the formula")
        elif len(nodes) > 1:
            raise ProblemError(f"{kind} takes a formula and at most one boundary part or shape")
        elif nodes:
            place = _name(nodes[0])
        readers: dict[str, Callable[[ast.expr], Any]] = {"side": _name, "t": self._time, "mode": self._mode}
        side, time, mode = (read(options[key]) if key in options else None for key, read in readers.items())
        taken = Measure(kind, graph.ZERO, place, 0, side, time, mode)
        if kind in ("at", "integral", "mean"):
            return tensors.each(lambda component: graph.measure(taken._replace(integrand=component)), value)
        if _scalar(value).uses & graph.COMPLEX:
            raise ProblemError(f"{kind} needs a real value; take abs, real or imag first")
        sign = 1 if "max" in kind else -1
        if not kind.startswith("arg"):
            return sign * graph.measure(taken._replace(kind="maximum", integrand=sign * value))
        taken = taken._replace(kind="argmax", integrand=sign * value)
        position = [graph.measure(taken._replace(axis=axis)) for axis in range(len(self.axes))]
        return tensors.stack(position) if len(position) > 1 else position[0]

    def _has_spare(self, nodes: list[ast.expr]) -> bool:
        return sum(len(tensors.components(self.build(node))) for node in nodes[:-1]) == len(self.axes)

    def _parameter(self, kind: int) -> Expr | None:
        return next((own for own in (self._fields or {}).values() if isinstance(own, Expr) and own.uses == kind), None)

    def _time(self, node: ast.expr) -> Expr:
        if not self._parameter(graph.TIME):
            raise ProblemError("t= needs a problem in time; add time = [start, end]")
        if (time := _scalar(self.build(node))).uses & (graph.VARYING | graph.COMPLEX):
            raise ProblemError(f"'{syntax.quote(node)}' must be one real time")
        return time

    def _mode(self, node: ast.expr) -> int:
        if not self._parameter(graph.EIGENVALUE):
            raise ProblemError('modes need a key such as eigen = { value = "lambda", count = 6 }')
        if (mode := self.number(node)) < 1 or mode != int(mode):
            raise ProblemError(f"modes are counted from 1, so there is no mode {mode:g}")
        return int(mode)

    def _series_measure(self, kind: str, nodes: list[ast.expr]) -> Value:
        """An eigenvalue, or a number taken from the whole span of time."""
        if len(nodes) != 1:
            raise ProblemError(f"{kind} takes 1 argument, not {len(nodes)}")
        if kind == "eigenvalue":
            mode = self._mode(nodes[0])
            return graph.measure(Measure(kind, self._parameter(graph.EIGENVALUE) or graph.ZERO, None, mode=mode))
        if not self._parameter(graph.TIME):
            raise ProblemError(f"{kind} needs a problem in time; add time = [start, end]")
        value = self.build(nodes[0])
        if kind == "when" and (tensors.shape_of(value) or value.op not in COMPARISONS):
            raise ProblemError("when needs one comparison, as in when(at(T, 0) == 70)")
        if any(part.uses & graph.VARYING for part in tensors.components(value)):
            raise ProblemError(f"{kind} needs a number at each time; make it one with at, integral, mean or maximum")
        if kind == "when":  # it holds once the level is not positive, or for == has changed its sign
            return graph.measure(Measure(kind, value.args[0] - value.args[1], value.op))
        return tensors.each(lambda component: graph.measure(Measure(kind, component, None)), _numeric(value))


def _name(node: ast.expr) -> str:
    return syntax.quote(node).strip("'")


def _literal(value: Any) -> Expr:
    if isinstance(value, bool) or not isinstance(value, int | float | complex):
        raise ProblemError(f"a number or a formula is needed, not {value!r}")
    if not (abs(value.real) <= 1e308 and abs(value.imag) <= 1e308):
        raise ProblemError("a number is not finite")
    return constant(value)


def _real_number(node: ast.expr, value: Expr) -> float:
    if value.uses:
        cause = "; an unknown cannot set a position, an order or a shape" * bool(value.uses & graph.UNKNOWN)
        raise ProblemError(f"'{syntax.quote(node)}' must be a real constant{cause}")
    if value.op != "constant":
        raise ProblemError(f"'{syntax.quote(node)}' is undefined: {Program([value]).culprit(None)}")
    return value.value


def _scalar(value: Value) -> Expr:
    if tensors.shape_of(value):
        raise ProblemError(f"a scalar is needed, not {tensors.describe(value)}")
    return _numeric(value)


def _numeric(value: Value) -> Value:
    """A condition counts as 1 where it holds and 0 elsewhere."""
    is_condition = isinstance(value, Expr) and value.op in CONDITIONS
    return apply("where", value, graph.ONE, graph.ZERO) if is_condition else value


def as_condition(value: Value) -> Expr:
    if not isinstance(value, Expr) or not (value.op in CONDITIONS or value in (graph.ZERO, graph.ONE)):
        raise ProblemError("a condition is needed, such as x < 1")
    return value


def _compare(op: ast.cmpop, left: Expr, right: Expr) -> Expr:
    match op:
        case ast.Lt() | ast.LtE():
            return apply("<" if isinstance(op, ast.Lt) else "<=", left, right)
        case ast.Gt() | ast.GtE():
            return apply("<" if isinstance(op, ast.Gt) else "<=", right, left)
        case ast.Eq():
            return apply("==", left, right)
    return apply("not", apply("==", left, right))
