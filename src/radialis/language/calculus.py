"""Derivatives of expressions: along an axis, and with respect to the fields."""

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce

from radialis.errors import ProblemError
from radialis.language import graph
from radialis.language.graph import COMPLEX, FIELD, MEASURE, ONE, VARYING, ZERO, Expr, Jet, apply, leaves, ordered

# The derivative of f(a), from a and from f(a) itself.
_SLOPES: dict[str, Callable[[Expr, Expr], Expr]] = {
    "sin": lambda a, f: apply("cos", a),
    "cos": lambda a, f: -apply("sin", a),
    "tan": lambda a, f: 1 + f**2,
    "asin": lambda a, f: (1 - a**2) ** -0.5,
    "acos": lambda a, f: -((1 - a**2) ** -0.5),
    "atan": lambda a, f: 1 / (1 + a**2),
    "sinh": lambda a, f: apply("cosh", a),
    "cosh": lambda a, f: apply("sinh", a),
    "tanh": lambda a, f: 1 - f**2,
    "exp": lambda a, f: f,
    "log": lambda a, f: 1 / a,
    "log10": lambda a, f: (1 / math.log(10)) / a,
    "sqrt": lambda a, f: 0.5 / f,
    "abs": lambda a, f: apply("sign", a),
    "sign": lambda a, f: ZERO,
    "erf": lambda a, f: 2 / math.sqrt(math.pi) * apply("exp", -(a**2)),
    "erfc": lambda a, f: -2 / math.sqrt(math.pi) * apply("exp", -(a**2)),
    "expint": lambda a, f: -apply("exp", -a) / a,
}
# Weights of the orders one below and one above (DLMF 10.6.1 and 10.29.1).
_BESSEL = {"besselj": (0.5, -0.5), "bessely": (0.5, -0.5), "besseli": (0.5, 0.5), "besselk": (-0.5, -0.5)}


def _chain(node: Expr, changes: list[Expr]) -> Expr:
    op, a, b = node.op, node.args[0], node.args[-1]
    da, db = changes[0], changes[-1]
    if op in ("+", "-", "neg", "real", "imag", "conj"):
        return da if db is ZERO else apply(op, *changes)
    if op == "*":
        return da * b if db is ZERO else a * db if da is ZERO else da * b + a * db
    if op == "/":
        return (da if db is ZERO else da - node * db) / b
    if op == "**":
        return b * a ** (b - 1) * da + (ZERO if db is ZERO else node * apply("log", a) * db)
    if op == "abs" and a.uses & COMPLEX:
        return apply("real", apply("conj", a) * da) / node
    if op in _SLOPES:
        return _SLOPES[op](a, node) * da
    if op == "table":
        total, orders = ZERO, a.value.orders
        for axis, change in enumerate(changes[1:]):
            raised = tuple(order + (k == axis) for k, order in enumerate(orders))
            total = total + graph.lookup(a.value._replace(orders=raised), node.args[1:]) * change
        return total
    if op == "where":
        return apply("where", a, changes[1], db)
    if op in ("min", "max"):
        return apply("where", apply("<", a, b), *(changes if op == "min" else changes[::-1]))
    if op == "atan2":
        return (b * da - a * db) / (a**2 + b**2)
    if op in _BESSEL:
        if da is not ZERO:
            raise ProblemError(f"the order of {op} must be a constant")
        below, above = _BESSEL[op]
        return (below * apply(op, a - 1, b) + above * apply(op, a + 1, b)) * db
    return ZERO  # a condition


def _propagate(root: Expr, uses: int, change_of_leaf: Callable[[Expr], Expr]) -> Expr:
    changes: dict[Expr, Expr] = {}
    for node in ordered([root], uses):
        if not node.args:
            changes[node] = change_of_leaf(node)
            continue
        below = [changes.get(argument, ZERO) for argument in node.args]
        if below.count(ZERO) < len(below):
            changes[node] = _chain(node, below)
    return changes.get(root, ZERO)


def derivative(root: Expr, axis: int) -> Expr:
    """The total derivative along a coordinate axis."""

    def change_of_leaf(leaf: Expr) -> Expr:
        if leaf.op == "normal":
            raise ProblemError("the normal exists only on the boundary, so a formula with it has no derivative")
        if leaf.op == "delta":
            raise ProblemError("delta cannot be differentiated")
        if leaf.op == "outside":
            return graph.outside(derivative(leaf.value, axis))
        if leaf.op != "jet":
            return ONE if leaf.value == axis else ZERO
        return graph.rejet(leaf, orders=tuple(order + (k == axis) for k, order in enumerate(leaf.value.orders)))

    return _propagate(root, VARYING, change_of_leaf)


def time_derivative(root: Expr) -> Expr:
    @cache  # measures within measures may share their integrands
    def change_of_leaf(leaf: Expr) -> Expr:
        if leaf.op == "outside":
            return graph.outside(rate(leaf.value))
        if leaf.op == "measure":
            if leaf.value.kind not in ("at", "integral", "mean", "tag") or leaf.value.time is not None:
                raise ProblemError("of the report expressions, only at, integral and mean have a rate")
            return graph.measure(leaf.value._replace(integrand=rate(leaf.value.integrand)))
        return graph.rejet(leaf, rate=leaf.value.rate + 1) if leaf.op == "jet" else ONE

    def rate(formula: Expr) -> Expr:
        return _propagate(formula, FIELD | MEASURE | graph.TIME | graph.OUTSIDE, change_of_leaf)

    return rate(root)


def jet_of(formulas: Sequence[Expr], wanted: Jet) -> Expr:
    """A jet of the fields whose components are these formulas."""
    axes = [axis for axis, order in enumerate(wanted.orders) for _ in range(order)]
    formula = reduce(derivative, axes, formulas[wanted.component])
    return reduce(lambda own, _: time_derivative(own), range(wanted.rate), formula)


def partial(root: Expr, leaf: Expr) -> Expr:
    """The derivative with respect to one leaf, the others held fixed."""
    return _propagate(root, leaf.uses & ~COMPLEX, lambda other: ONE if other is leaf else ZERO)


def linearise(root: Expr) -> dict[Expr, Expr]:
    """The coefficient of each jet in the first-order change of `root`."""
    slopes: dict[Expr, dict[Expr, Expr]] = {}
    for node in ordered([root], FIELD):
        below = [slopes.get(argument, {}) for argument in node.args]
        jets = {leaf: None for own in below for leaf in own}
        found = {leaf: _chain(node, [own.get(leaf, ZERO) for own in below]) for leaf in jets}
        slopes[node] = {leaf: own for leaf, own in found.items() if own is not ZERO} if below else {node: ONE}
    return {leaf: slopes[root][leaf] for leaf in slopes if leaf in slopes[root]}


def is_linear(root: Expr, uses: int = FIELD) -> bool:
    """Whether `root` is a known formula plus known multiples of the jets, or of the other leaves that `uses` names."""
    for node in ordered([root], uses):
        with_field = [bool(argument.uses & uses) for argument in node.args]
        scales = (node.op == "*" and not all(with_field)) or (node.op == "/" and not with_field[1])
        if not (scales or not node.args or node.op in ("+", "-", "neg") or (node.op == "where" and not with_field[0])):
            return False
    return True


def is_linear_quantity(root: Expr) -> bool:
    """Whether a formula of measures, such as a constraint's residual, is linear in the fields."""
    return all(
        leaf.value.kind in ("at", "integral", "mean")
        and is_linear(leaf.value.integrand)
        and not (leaf.value.integrand.uses | partial(root, leaf).uses) & MEASURE
        for leaf in leaves([root], MEASURE)
    )
