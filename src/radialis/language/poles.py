"""The terms of a formula that divide by the radius, which is the first coordinate."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from radialis.language import graph
from radialis.language.calculus import derivative
from radialis.language.graph import ONE, Expr, apply

_HIGHEST_POWER = 8


class Pole(NamedTuple):
    """A term N/r^m. If N vanishes to order m on the axis, it tends to `limit`, the m-th derivative of N over m!."""

    order: int
    limit: Expr


class _Scaled(NamedTuple):
    """rest*r^power"""

    rest: Expr
    power: int

    def over(self, power: int) -> Expr:
        return self.rest * graph.coordinate(0) ** (self.power - power)


def removable_poles(roots: Sequence[Expr], vanishes: Callable[[Expr], bool]) -> dict[Expr, Pole]:
    """The smallest terms that divide by the radius and yet have a limit, if `vanishes` tells what is 0 on the axis."""
    scaled: dict[Expr, _Scaled] = {graph.coordinate(0): _Scaled(ONE, 1)}
    found: dict[Expr, Pole] = {}
    infinite: set[Expr] = set()
    for node in graph.ordered(roots, graph.POSITION):
        parts = [scaled.get(argument, _Scaled(argument, 0)) for argument in node.args]
        if node.uses & graph.NORMAL or not any(part.power for part in parts) or not (own := _scaled(node, parts)):
            continue
        scaled[node] = own
        divides = parts[-1].power > 0 if node.op == "/" else node.op == "**" and node.args[1].value < 0
        if own.power >= 0 or not (divides or infinite.intersection(node.args)):
            continue
        numerator, order = own.rest, -own.power
        for _ in range(order):
            if not vanishes(numerator):
                infinite.add(node)  # but a sum or product that holds it may have a limit
                break
            numerator = derivative(numerator, 0)
        else:
            found[node] = Pole(order, numerator / math.factorial(order))
    return found


def _scaled(node: Expr, parts: list[_Scaled]) -> _Scaled | None:
    first, last, op = parts[0], parts[-1], node.op
    if op in ("+", "-", "neg"):
        power = min(first.power, last.power)
        return _Scaled(apply(op, *(part.over(power) for part in parts)), power)
    if op == "where":
        power = min(parts[1].power, last.power)
        return _Scaled(apply(op, node.args[0], parts[1].over(power), last.over(power)), power)
    if op in ("*", "/"):
        return _Scaled(apply(op, first.rest, last.rest), first.power + last.power * (1 if op == "*" else -1))
    if op == "**" and node.args[1].op == "constant" and node.args[1].value in range(-_HIGHEST_POWER, _HIGHEST_POWER):
        return _Scaled(first.rest ** node.args[1], first.power * int(node.args[1].value.real))
    return None
