"""Scalar expressions as a graph in which equal subexpressions are one node."""

import cmath
import threading
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from radialis.arrays import Orders
from radialis.errors import ProblemError
from radialis.language.primitives import CONDITIONS, PRIMITIVES, REAL_ONLY, SWITCHES

# What an expression depends on, as bits of `Expr.uses`.
POSITION, FIELD, NORMAL, MEASURE, COMPLEX, OUTSIDE, DELTA = 1, 2, 4, 8, 16, 32, 64
TIME, EIGENVALUE, UNKNOWN = 128, 256, 512
PARAMETERS = TIME | EIGENVALUE | UNKNOWN
VARYING = POSITION | FIELD | NORMAL | OUTSIDE | DELTA
NODE_LIMIT = 50_000


class Jet(NamedTuple):
    """A derivative of one scalar component of the fields."""

    component: int
    orders: Orders
    rate: int = 0  # how often it is taken in time


class Parameter(NamedTuple):
    """A number that is the same everywhere, such as the time. It has its `default` unless another value is known."""

    name: str
    default: complex


class Measure(NamedTuple):
    """One number taken from a formula over the domain, such as an integral."""

    kind: str  # at, integral, mean, maximum, argmax, when, time_integral or eigenvalue
    integrand: "Expr"
    place: Any  # the point for `at`; else the name of a boundary part or shape, or None for the domain
    axis: int = 0  # which coordinate argmax gives
    side: str | None = None  # on an interface, the shape in which it is taken
    time: "Expr | None" = None
    mode: int | None = None  # from 1

    @property
    def is_elsewhere(self) -> bool:
        """Whether it is taken from other times or modes than the one at hand."""
        return self.time is not None or self.mode is not None or self.kind in ("when", "time_integral")


class Lookup(NamedTuple):
    """What a table node takes from its `source`: the derivative `orders` of a function made from it."""

    source: Any
    function: Any  # called with the arguments and the orders; it also has `bounds`
    orders: Orders


def _operator(op: str) -> Callable[["Expr", Any], "Expr"]:
    def method(left: "Expr", right: Any) -> Any:
        if isinstance(right, Expr):
            return apply(op, left, right)
        return NotImplemented if isinstance(right, np.ndarray) else apply(op, left, constant(right))

    return method


class Expr:
    """An operation on `args`, or a leaf, such as a constant, coordinate or jet, told by `value`."""

    __slots__ = ("__weakref__", "args", "has_switch", "has_table", "op", "uses", "value")

    def __init__(self, op: str, args: tuple["Expr", ...], value: Any, uses: int) -> None:
        self.op, self.args, self.value, self.uses = op, args, value, uses
        self.has_table: bool = op == "table" or (op == "outside" and value.has_table)
        self.has_switch: bool = op in SWITCHES or (op == "table" and POSITION in [own.uses for own in args])
        for argument in args:
            if argument.has_switch:
                self.has_switch = True
            if argument.has_table:
                self.has_table = True

    __add__ = _operator("+")
    __sub__ = _operator("-")
    __mul__ = _operator("*")
    __truediv__ = _operator("/")
    __pow__ = _operator("**")

    def __radd__(self, other: complex) -> "Expr":
        return apply("+", constant(other), self)

    def __rsub__(self, other: complex) -> "Expr":
        return apply("-", constant(other), self)

    def __rmul__(self, other: complex) -> "Expr":
        return apply("*", constant(other), self)

    def __rtruediv__(self, other: complex) -> "Expr":
        return apply("/", constant(other), self)

    def __neg__(self) -> "Expr":
        return apply("neg", self)


_nodes: WeakValueDictionary[tuple[Any, ...], Expr] = WeakValueDictionary()
_nodes_lock = threading.Lock()


def _intern(op: str, args: tuple[Expr, ...], value: Any, uses: int) -> Expr:
    key = (op, args, value, uses)
    with _nodes_lock:
        if (node := _nodes.get(key)) is None:
            node = _nodes[key] = Expr(op, args, value, uses)
    return node


def constant(value: complex) -> Expr:
    if isinstance(value, complex):
        return _intern("constant", (), complex(value.real + 0.0, value.imag + 0.0), COMPLEX)  # no -0.0
    return _intern("constant", (), float(value) + 0.0, 0)


def coordinate(axis: int) -> Expr:
    return _intern("coordinate", (), axis, POSITION)


def region(sign: Callable[[Any], Any]) -> Expr:
    """A leaf that is negative inside a region; `sign` takes the points."""
    return _intern("region", (), sign, POSITION)


def normal(axis: int) -> Expr:
    return _intern("normal", (), axis, NORMAL)


def jet(component: int, orders: Orders, is_complex: bool = False, rate: int = 0) -> Expr:
    return _intern("jet", (), Jet(component, orders, rate), FIELD | COMPLEX * is_complex)


def rejet(leaf: Expr, **changes: Any) -> Expr:
    """A jet with another component, other orders or another rate."""
    return _intern("jet", (), leaf.value._replace(**changes), leaf.uses)


def parameter(name: str, default: complex, kind: int) -> Expr:
    """`kind` is one of the bits of PARAMETERS."""
    return _intern("parameter", (), Parameter(name, default), kind)


def outside(formula: Expr) -> Expr:
    """A leaf for the value of `formula` on the far side of an interface."""
    if formula.uses & OUTSIDE:
        raise ProblemError("outside and jump cannot be nested")
    if formula.uses & (MEASURE | DELTA):
        raise ProblemError("it cannot take delta, at, integral and the like")
    return _intern("outside", (), formula, OUTSIDE | (formula.uses & COMPLEX)) if formula.uses & VARYING else formula


def delta(point: tuple[float, ...]) -> Expr:
    return _intern("delta", (), point, DELTA)


def lookup(what: Lookup, arguments: Iterable[Expr]) -> Expr:
    """A table node. Its first argument is a leaf that holds the table."""
    return apply("table", _intern("lookup", (), what, 0), *arguments)


def measure(what: Measure) -> Expr:
    return _intern("measure", (), what, MEASURE | (what.integrand.uses & COMPLEX))


ZERO, ONE = constant(0), constant(1)


def apply(op: str, *args: Expr) -> Expr:
    """The node for an operation, with constants folded and trivial cases dropped."""
    uses = 0
    for argument in args:
        uses |= argument.uses
    if uses & COMPLEX and op in REAL_ONLY:
        raise ProblemError(f"'{op}' needs real values, not complex ones")
    if args[0].op == args[-1].op == "constant" and all(argument.op == "constant" for argument in args):
        value = _folded(op, [argument.value for argument in args])
        if cmath.isfinite(value):  # otherwise the node stays, so that a message can name the function
            return constant(value or 0)  # a zero that drops out of sums, complex or not
    if uses & COMPLEX and (op in ("real", "imag", "abs") or op in CONDITIONS):
        uses &= ~COMPLEX
    return _shortcut(op, args) or _intern(op, args, None, uses)


def _folded(op: str, values: list[Any]) -> Any:
    if op in ("+", "-", "*", "neg"):  # Python's own, which never fail
        return PRIMITIVES[op](*values)
    if op == "/" and values[1] and all(isinstance(value, float) for value in values):
        return values[0] / values[1]
    with np.errstate(all="ignore"):
        return np.asarray(PRIMITIVES[op](*values)).item()


def _shortcut(op: str, args: tuple[Expr, ...]) -> Expr | None:
    first, last = args[0], args[-1]
    if op == "*":
        return ZERO if ZERO in args else last if first is ONE else first if last is ONE else None
    if op == "+":
        return last if first is ZERO else first if last is ZERO else None
    if op == "-":
        return ZERO if first is last else first if last is ZERO else -last if first is ZERO else None
    if op == "/":
        return first if last is ONE or (first is ZERO and last is not ZERO) else None
    if op == "**":
        return ONE if last is ZERO else first if last is ONE else None
    if op == "neg":
        return first.args[0] if first.op == "neg" else None
    if op == "where":
        return last if first is ZERO or args[1] is last else args[1] if first is ONE else None
    return None


def ordered(roots: Iterable[Expr], uses: int | None = None, ends: Container[Expr] = ()) -> list[Expr]:
    """Every node below `roots` but none below `ends`, arguments first; with `uses`, only those that depend on it."""
    done: dict[Expr, None] = {}
    stack = [root for root in roots if uses is None or root.uses & uses]
    stack.reverse()
    while stack:
        node = stack[-1]
        if node.args and node not in ends:
            for argument in node.args:
                if argument not in done and (uses is None or argument.uses & uses):
                    stack.append(argument)
        if stack[-1] is node:
            done[stack.pop()] = None
            if len(done) > NODE_LIMIT:
                raise ProblemError(f"the formula expands to more than {NODE_LIMIT:,} operations, which is the limit")
    return list(done)


def leaves(roots: Iterable[Expr], uses: int) -> list[Expr]:
    return [node for node in ordered(roots, uses) if not node.args]


def has_slopes(roots: Iterable[Expr]) -> bool:
    """Whether they hold a derivative of a field in space."""
    return any(any(leaf.value.orders) for leaf in leaves(roots, FIELD))


def measures(roots: Iterable[Expr]) -> list[Expr]:
    """The measures in `roots`, and those in their integrands."""
    found = leaves(roots, MEASURE)
    for leaf in found:  # the list grows
        found += [
            inner for inner in leaves([leaf.value.integrand, leaf.value.time or ZERO], MEASURE) if inner not in found
        ]
    return found


def with_integrands(roots: Sequence[Expr]) -> list[Expr]:
    """`roots`, then the formulas under their measures."""
    return [*roots, *(leaf.value.integrand for leaf in measures(roots))]


def depends_on(root: Expr, uses: int) -> bool:
    """Also through the formulas under its measures."""
    return any(own.uses & uses for own in with_integrands([root]))


def rewrite(root: Expr, rule: Callable[[Expr], Expr], uses: int | None = None) -> Expr:
    """Rebuild from the leaves up, passing through `rule` each node that depends on `uses`."""
    new: dict[Expr, Expr] = {}
    for node in ordered([root], uses):
        new[node] = rule(_rebuilt(node, new))
    return new.get(root, root)


def substitute(root: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    """Put expressions in place of leaves, or of whole terms."""
    uses = 0
    for leaf in replacements:
        uses |= leaf.uses & ~COMPLEX
    new = dict(replacements)
    for node in ordered([root], uses, replacements):
        if node not in new:
            new[node] = _rebuilt(node, new)
    return new.get(root, root)


def _rebuilt(node: Expr, new: Mapping[Expr, Expr]) -> Expr:
    args = tuple(map(new.get, node.args, node.args))
    return node if args == node.args else apply(node.op, *args)
