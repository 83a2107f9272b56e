"""Formulas on the very place where they switch, with the branches that hold just beside it."""

from collections.abc import Sequence
from typing import Any

from radialis.arrays import Array
from radialis.language.compiler import Program
from radialis.language.features import level_of
from radialis.language.graph import COMPLEX, POSITION, ZERO, Expr, apply, ordered, rewrite
from radialis.language.primitives import COMPARISONS


def _spelt_out(node: Expr) -> Expr:
    if node.op not in ("abs", "min", "max") or node.args[0].uses & COMPLEX:
        return node
    first, last = node.args[0], node.args[-1]
    below, above = {"abs": (-first, first), "min": (first, last), "max": (last, first)}[node.op]
    return apply("where", apply("<", level_of(node), ZERO), below, above)


class Branchwise:
    def __init__(self, outputs: Sequence[Expr]) -> None:
        outputs = [rewrite(own, _spelt_out, POSITION) if own.has_switch else own for own in outputs]
        self._choices = [node for node in ordered(outputs, POSITION) if node.op in COMPARISONS or node.op == "sign"]
        self._choose, self._compute = Program(self._choices), Program(outputs, set(self._choices))

    def __call__(self, points: Array, beside: Array, normals: Array) -> list[Any]:
        chosen = self._choose(beside, normals) if self._choices else []
        return self._compute(points, normals, dict(zip(self._choices, chosen, strict=True)))
