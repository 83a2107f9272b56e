"""The key `eigen`, and equations with an eigenvalue."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from radialis.errors import ProblemError, located, unknown
from radialis.language import graph
from radialis.language.calculus import is_linear, partial
from radialis.language.graph import ZERO, Expr
from radialis.language.scope import Scope
from radialis.language.syntax import canonical
from radialis.problem.conditions import flattened
from radialis.problem.keys import as_list

MODE_LIMIT = 500


class Eigen(NamedTuple):
    """The `count` values nearest `near`. If the equations have only the value's square, `power` is 2."""

    value: Expr  # its leaf
    count: int  # type: ignore[assignment]
    near: complex = 0.0
    power: int = 1


def read_eigen(entry: Any, constants: Scope) -> Eigen:
    with located("eigen"):
        if not isinstance(entry, Mapping) or not isinstance(entry.get("value"), str):
            raise ProblemError('this must name the eigenvalue, as in eigen = { value = "lambda", count = 6 }')
        for key in entry.keys() - {"value", "count", "near"}:
            raise unknown("key", str(key), ("value", "count", "near"))
        count, name = entry.get("count", 6), canonical(entry["value"])
        if isinstance(count, bool) or not isinstance(count, int) or not 0 < count <= MODE_LIMIT:
            raise ProblemError(f"count must be a whole number from 1 to {MODE_LIMIT}, not {count!r}")
        if not name.isidentifier():
            raise ProblemError(f"the value's name must be one word, not {name!r}")
        return Eigen(graph.parameter(name, 0.0, graph.EIGENVALUE), count, constants.constant(entry.get("near", 0.0)))


def _factors(residual: Expr, value: Expr) -> list[Expr]:
    """The factors of the eigenvalue's powers 0, 1 and 2 in a residual."""
    found = []
    for power in range(3):
        found.append(graph.substitute(residual, {value: ZERO}) / math.factorial(power))
        residual = partial(residual, value)
    if residual is not ZERO:
        raise ProblemError(f"{value.value.name} may only multiply the fields, to the first or the second power")
    for part in found:
        if not is_linear(part):
            raise ProblemError("the equations and conditions of modes must be linear in the fields")
    return found


def eigen_power(keys: Mapping[str, Any], value: Expr, scope: Scope) -> int:
    """2 if the eigenvalue comes only squared, as a frequency does."""
    found = set()
    tables = ("boundary", "interfaces")
    texts = [own for table in tables for _, entry in flattened(keys.get(table, {})) for own in as_list(entry)]
    for text in as_list(keys["equations"]) + texts:
        with suppress(ProblemError):  # it is reported with its place later
            for residual in scope.residuals(text):
                found |= {k for k, part in enumerate(_factors(residual, value)) if part is not graph.ZERO}
    return 2 if found - {0} == {2} else 1


def with_rates(residual: Expr, eigen: Eigen) -> Expr:
    """The eigenvalue times a field acts as a derivative in time does, so it is written as one."""
    total = ZERO
    for power, part in enumerate(_factors(residual, eigen.value)):
        jets = graph.leaves([part], graph.FIELD)
        if power and graph.substitute(part, dict.fromkeys(jets, ZERO)) is not ZERO:
            raise ProblemError(f"{eigen.value.value.name} must multiply a field")
        total = total + graph.substitute(part, {leaf: graph.rejet(leaf, rate=power // eigen.power) for leaf in jets})
    return total
