"""Reading the fields, and the guess for each."""

from collections.abc import Mapping, Sequence
from typing import Any

from radialis.errors import ProblemError, located, unknown
from radialis.language import graph, tensors
from radialis.language.scope import Scope
from radialis.language.tensors import Value
from radialis.problem.keys import named


def field_kinds(keys: Mapping[str, Any]) -> dict[str, Any]:
    return named(keys, "fields") or {"u": "scalar"}


def read_fields(keys: Mapping[str, Any], axes: Sequence[str], is_complex: bool) -> dict[str, Value]:
    """The components are numbered through all fields."""
    fields, first = {}, 0
    for name, kind in field_kinds(keys).items():
        if not isinstance(kind, str) or kind not in ("scalar", "vector"):
            raise ProblemError(f'fields: {name} must be "scalar" or "vector", not {kind!r}')
        if name in axes:
            raise ProblemError(f"fields: {name}: this is already the name of a coordinate")
        count = len(axes) if kind == "vector" else 1
        jets = [graph.jet(first + k, (0,) * len(axes), is_complex) for k in range(count)]
        fields[name], first = tensors.stack(jets) if kind == "vector" else jets[0], first + count
    for table in ("define", "unknowns"):
        for name in (name for name in named(keys, table) if name in axes or name in fields):
            raise ProblemError(
                f"[{table}] {name}: this is already the name of a {'coordinate' if name in axes else 'field'}"
            )
    return fields


def read_guess(table: Mapping[str, Any], fields: Mapping[str, Value], scope: Scope) -> dict[str, Value]:
    guess = {}
    for name, text in table.items():
        with located(f"[guess] {name}", text):
            if name not in fields:
                raise unknown("field", name, fields)
            guess[name] = scope.formula(text)
            if any(part.uses & ~(graph.POSITION | graph.COMPLEX) for part in tensors.components(guess[name])):
                raise ProblemError("a guess is a formula in the coordinates alone")
    return guess
