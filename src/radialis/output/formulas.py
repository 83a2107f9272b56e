"""Expressions as text, with the user's own names wherever a defined one fits."""

from collections.abc import Mapping

import numpy as np

from radialis.language import graph
from radialis.language.calculus import is_linear, linearise, partial
from radialis.language.graph import ONE, ZERO, Expr
from radialis.language.scope import Scope
from radialis.language.tensors import Value

_LONGEST = 400  # characters of one term; shared terms could make the text exponentially long
_BINDING = {"or": 0, "and": 1, "not": 2, "<": 3, "<=": 3, "==": 3, "+": 4, "-": 4, "*": 5, "/": 5, "neg": 5, "**": 7}
_ATOM = 8


class Writer:
    def __init__(self, scope: Scope, fields: Mapping[str, Value]) -> None:
        self._axes = scope.axes
        self._components = [name for name, _ in _entries(fields)]
        self._names: dict[Expr, str] = {}
        for name, node in _entries({name: scope.lookup(name) for name in scope.definitions}):
            if node.args:
                self._names.setdefault(node, name)

    def text(self, formula: Expr) -> str:
        """One that is linear in the normal is written with dn, or else with dot."""
        if not formula.uses & graph.NORMAL or not is_linear(formula, graph.NORMAL):
            return self._written(formula)[0]
        vector = [partial(formula, graph.normal(axis)) for axis in range(len(self._axes))]
        if found := self._as_slope(vector):
            factor, slope = found
            return slope if factor is ONE else f"-{slope}" if factor is -ONE else f"{self._within(factor, 5)}*{slope}"
        parts = [self._written(part)[0] for part in vector]
        if len(parts) == 1:
            return f"{self._within(vector[0], 5)}*normal[0]"
        return f"dot(({', '.join(parts)}), normal)"

    def _as_slope(self, vector: list[Expr]) -> tuple[Expr, str] | None:
        """c and "dn(u)", if the vector is c*grad(u)."""
        found = set()
        for axis, part in enumerate(vector):
            terms = {leaf: factor for leaf, factor in linearise(part).items() if any(leaf.value.orders)}
            if len(terms) != 1:
                return None
            ((leaf, factor),) = terms.items()
            if leaf.value.rate or leaf.value.orders != tuple(int(k == axis) for k in range(len(vector))):
                return None
            if graph.substitute(factor, {leaf: ZERO}) is not factor or graph.substitute(part, {leaf: ZERO}) is not ZERO:
                return None
            found.add((factor, f"dn({self._components[leaf.value.component]})"))
        return found.pop() if len(found) == 1 else None

    def _within(self, formula: Expr, binding: int) -> str:
        return _bracketed(self._written(formula), binding)

    def _written(self, formula: Expr) -> tuple[str, int]:
        """The text, and how tightly its outermost operation binds."""
        done: dict[Expr, tuple[str, int]] = {}
        for node in graph.ordered([formula], None, self._names):
            if node in self._names:
                done[node] = self._names[node], _ATOM
                continue
            text, binding = self._node(node, [done[argument] for argument in node.args])
            done[node] = text[:_LONGEST] + "..." * (len(text) > _LONGEST), binding
        return done[formula]

    def _node(self, node: Expr, args: list[tuple[str, int]]) -> tuple[str, int]:
        if not args:
            text = self._leaf(node)
            return text, _BINDING["neg"] if text.startswith("-") else _ATOM
        if (binding := _BINDING.get(node.op)) is None:
            return f"{node.op}({', '.join(text for text, _ in args)})", _ATOM
        if len(args) == 1:
            return ("-" if node.op == "neg" else "not ") + _bracketed(args[0], binding), binding
        if node.op == "*" and node.args[0] is -ONE:
            return "-" + _bracketed(args[1], binding), binding
        sign = {"**": "^", "*": "*", "/": "/"}.get(node.op, f" {node.op} ")
        is_loose = node.op in ("+", "*") and not args[1][0].startswith("-")
        left, right = binding + (node.op == "**"), binding + 1 - is_loose
        return _bracketed(args[0], left) + sign + _bracketed(args[1], right), binding

    def _leaf(self, node: Expr) -> str:
        match node.op:
            case "constant":
                return f"({node.value:g})" if isinstance(node.value, complex) else f"{node.value:g}"
            case "coordinate":
                return self._axes[node.value]
            case "normal":
                return f"normal[{node.value}]"
            case "parameter":
                return str(node.value.name)
            case "jet":
                counts = zip((*self._axes, "t"), (*node.value.orders, node.value.rate), strict=True)
                name = self._components[node.value.component]
                steps = [axis for axis, count in counts for _ in range(count)]
                return f"diff({name}, {', '.join(steps)})" if steps else name
        return "..."


def _bracketed(written: tuple[str, int], binding: int) -> str:
    return written[0] if written[1] >= binding else f"({written[0]})"


def _entries(values: Mapping[str, Value]) -> list[tuple[str, Expr]]:
    return [
        (name + str(list(index)) * bool(index), node)
        for name, value in values.items()
        for index, node in np.ndenumerate(np.asarray(value, dtype=object))
    ]
