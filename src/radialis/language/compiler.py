"""Expressions to array code."""

from collections.abc import Callable, Container, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.language.graph import Expr, ordered
from radialis.language.primitives import PRIMITIVES
from radialis.watch import check_time

_FIXED = ("constant", "lookup")
_WORDS = {"/": "a division", "**": "a power", "*": "a product", "+": "a sum", "-": "a difference"}


class Program:
    """Computes several expressions together, each shared subexpression once. Those `given` are taken as known."""

    def __init__(self, outputs: Sequence[Expr], given: Container[Expr] = ()) -> None:
        self._nodes = ordered(outputs, ends=given)
        slot = dict(zip(self._nodes, count())).__getitem__
        self._outputs = list(map(slot, outputs))
        self._constants: list[Any] = [None] * len(self._nodes)
        self._inputs: list[tuple[int, Expr]] = []
        # Each array is dropped after its last use, so that its memory is reused while still in cache.
        self._steps: list[tuple[Callable[..., Any], int, list[int], set[int]]] = []
        needed = set(self._outputs)
        for node in reversed(self._nodes):
            if node.op in _FIXED:
                self._constants[slot(node)] = node.value
            elif not node.args or node in given:
                self._inputs.append((slot(node), node))
            else:
                arguments = list(map(slot, node.args))
                last_uses = {*arguments} - needed
                self._steps.append((PRIMITIVES[node.op], slot(node), arguments, last_uses))
                needed |= last_uses
        self._steps.reverse()

    def __call__(self, points: Any, normals: Any = None, known: Mapping[Expr, Any] | None = None) -> list[Any]:
        """`points` and `normals` have the axis first; `known` gives the other leaves. Constants stay scalars."""
        check_time()
        values = self._load(points, normals, known)
        value = values.__getitem__
        if self._steps:
            with np.errstate(all="ignore"):
                for function, target, arguments, last_uses in self._steps:
                    values[target] = function(*map(value, arguments))
                    for index in last_uses:
                        values[index] = None
        return list(map(value, self._outputs))

    def culprit(self, point: Array | None, normal: Array | None = None, known: Mapping[Expr, Any] | None = None) -> str:
        """Words for the operation that makes an output undefined at one point."""
        values = self._load(point, normal, known)
        blame: dict[int, str] = {}
        with np.errstate(all="ignore"):
            for function, target, arguments, _ in self._steps:
                values[target] = function(*[values[index] for index in arguments])
                if not np.isfinite(values[target]):
                    op = self._nodes[target].op
                    arguments = arguments[op == "table" :]
                    taken = " and ".join(f"{values[index]:.6g}" for index in arguments)
                    own = f"{_WORDS.get(op, op)} of {taken} gives {values[target]}"
                    blame[target] = next((blame[index] for index in arguments if index in blame), own)
        return next((blame[index] for index in self._outputs if index in blame), "its value is not finite")

    def _load(self, points: Any, normals: Any, known: Any) -> list[Any]:
        values = self._constants.copy()
        for index, leaf in self._inputs:
            source = points if leaf.op == "coordinate" else normals if leaf.op == "normal" else None
            if leaf.op == "parameter":
                values[index] = (known or {}).get(leaf, leaf.value.default)
            elif source is None:
                values[index] = leaf.value(points) if leaf.op == "region" and leaf not in (known or ()) else known[leaf]
            else:
                values[index] = source[leaf.value]
        return values
