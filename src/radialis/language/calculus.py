"""Derivatives of expressions: along an axis, and with respect to the fields."""

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce
from itertools import repeat

from radialis.arrays import Orders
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
_ZEROS = repeat(ZERO)


def _raised(orders: Orders, axis: int) -> Orders:
    return (*orders[:axis], orders[axis] + 1, *orders[axis + 1 :])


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
        by_base = b * a ** (b - ONE) * da
        return by_base if db is ZERO else by_base + node * apply("log", a) * db
    if op == "abs" and a.uses & COMPLEX:
        return apply("real", apply("conj", a) * da) / node
    if op in _SLOPES:
        return _SLOPES[op](a, node) * da
    if op == "table":
        total, orders = ZERO, a.value.orders
        for axis, change in enumerate(changes[1:]):
            total = total + graph.lookup(a.value._replace(orders=_raised(orders, axis)), node.args[1:]) * change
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


def _propagate(
    root: Expr, uses: int, change_of_leaf: Callable[[Expr], Expr], known: dict[Expr, Expr] | None = None
) -> Expr:
    changes = {} if known is None else known
    for node in ordered([root], uses, changes):
        if node in changes:
            continue
        if not node.args:
            changes[node] = change_of_leaf(node)
            continue
        below = list(map(changes.get, node.args, _ZEROS))
        changes[node] = _chain(node, below) if below.count(ZERO) < len(below) else ZERO
    return changes.get(root, ZERO)


def derivative(root: Expr, axis: int, known: dict[Expr, Expr] | None = None) -> Expr:
    """The total derivative along a coordinate axis. `known` has those found earlier along it, and gets the new ones."""

    def change_of_leaf(leaf: Expr) -> Expr:
        if leaf.op == "normal":
            raise ProblemError("the normal exists only on the boundary, so a formula with it has no derivative")
        if leaf.op == "delta":
            raise ProblemError("delta cannot be differentiated")
        if leaf.op == "outside":
            return graph.outside(derivative(leaf.value, axis))
        if leaf.op != "jet":
            return ONE if leaf.value == axis else ZERO
        component, orders, rate = leaf.value
        return graph.jet(component, _raised(orders, axis), bool(leaf.uses & COMPLEX), rate)

    return _propagate(root, VARYING, change_of_leaf, known)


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
        below: dict[Expr, list[Expr]] = {}  # for each jet, the arguments' slopes
        for place, argument in enumerate(node.args):
            for leaf, slope in slopes.get(argument, {}).items():
                below.setdefault(leaf, [ZERO] * len(node.args))[place] = slope
        slopes[node] = own = {} if node.args else {node: ONE}
        for leaf, changes in below.items():
            if (slope := _chain(node, changes)) is not ZERO:
                own[leaf] = slope
    return {leaf: slopes[root][leaf] for leaf in slopes if leaf in slopes[root]}


def is_linear(root: Expr, uses: int = FIELD) -> bool:
    """Whether `root` is a known formula plus known multiples of the jets, or of the other leaves that `uses` names."""
    for node in ordered([root], uses):
        if node.args and node.op not in ("+", "-", "neg"):
            first, last = node.args[0].uses & uses, node.args[-1].uses & uses
            if not {"*": not (first and last), "/": not last, "where": not first}.get(node.op):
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
