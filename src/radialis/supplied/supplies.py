"""The objects that one problem was given in place of formulas."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from radialis.errors import ProblemError
from radialis.language import graph, tensors
from radialis.language.tensors import Value
from radialis.supplied.earlier import Component, Field, field_formula
from radialis.supplied.functions import function_formula
from radialis.supplied.lost import is_stand_in, lost_formula, stand_in
from radialis.supplied.sampled import Sampled
from radialis.supplied.setting import Setting


class Supplies:
    """Reads each object once, so that it is the same node wherever it is used."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._formulas: dict[tuple[int, str], Value] = {}
        self.fields: list[Field] = []  # of earlier solutions
        self.is_driven = False  # whether there are any, or were before saving

    def formula(self, value: Any, name: str) -> Value:
        """`name` is the defined name that is being read, if any."""
        if (key := (id(value), name)) not in self._formulas:
            if field := Field.of(value):
                self._formulas[key], self.is_driven = field_formula(field, name, self._setting), True
                self.fields.append(field)
            elif is_stand_in(value):
                self._formulas[key] = lost_formula(value, name, self._setting)
                self.is_driven |= value["lost"] == "solution"
            elif callable(value):
                self._formulas[key] = function_formula(value, name, self._setting)
            else:
                raise ProblemError(f"a number or a formula is needed, not {value!r}")
        return self._formulas[key]

    def plain(self, value: Any, name: str) -> Any:
        """The stand-in for an object that was read; any other value stays."""
        found = {own: formula for (number, own), formula in self._formulas.items() if number == id(value)}
        if not found:
            return value
        return stand_in("solution" if Field.of(value) else "function", found.get(name, next(iter(found.values()))))

    def digest(self) -> str:
        """It changes with what the functions compute and the solutions hold."""
        total = hashlib.sha256()
        nodes = graph.ordered(part for value in self._formulas.values() for part in tensors.components(value))
        numbers = {node: number for number, node in enumerate(nodes)}
        for node in nodes:
            leaf = node.value if node.op in ("constant", "coordinate") else None
            total.update(repr((node.op, leaf, [numbers[own] for own in node.args])).encode())
            for array in _contents(node.value.source) if node.op == "lookup" else ():
                total.update(array.tobytes())
        return total.hexdigest()


def _contents(source: Any) -> Iterator[Any]:
    if isinstance(source, Sampled):
        yield source.scan.values
    elif isinstance(source, Component):
        yield from (np.array([source.number, *source.earlier.fixed.levels]), *source.earlier.fixed.weights)
