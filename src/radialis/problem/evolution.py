"""The keys that make a problem one in time, or one of modes."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from radialis.errors import ProblemError, located, unknown
from radialis.language import graph, tensors
from radialis.language.calculus import is_linear, partial
from radialis.language.graph import ZERO, Expr, Jet
from radialis.language.scope import Scope
from radialis.language.syntax import canonical
from radialis.language.tensors import Value
from radialis.problem.conditions import flattened
from radialis.problem.equations import Equation
from radialis.problem.keys import as_list

MODE_LIMIT = 500


class Span(NamedTuple):
    start: float
    end: float
    clock: Expr  # the leaf t

    def check(self, time: float) -> None:
        slack = 1e-12 * (self.end - self.start) + 4e-16 * abs(self.end)
        if not self.start - slack <= time <= self.end + slack:
            raise ProblemError(f"the time {time:g} is outside the span from {self.start:g} to {self.end:g}")


class Eigen(NamedTuple):
    """The `count` values nearest `near`. If the equations have only the value's square, `power` is 2."""

    value: Expr  # its leaf
    count: int  # type: ignore[assignment]
    near: complex = 0.0
    power: int = 1


def read_span(entry: Any, constants: Scope) -> Span:
    with located("time"):
        if not isinstance(entry, list | tuple) or len(entry) != 2:
            raise ProblemError(f"this must be a start and an end, as in time = [0, 10], not {entry!r}")
        start, end = (_number(constants, own) for own in entry)
        if isinstance(start, complex) or isinstance(end, complex) or not end - start > 1e-9 * abs(end):
            raise ProblemError(f"the end, {end:g}, must come after the start, {start:g}")
    return Span(start, end, graph.parameter("t", start, graph.TIME))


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
        return Eigen(graph.parameter(name, 0.0, graph.EIGENVALUE), count, _number(constants, entry.get("near", 0.0)))


def _number(constants: Scope, entry: Any) -> Any:
    value = constants.formula(entry)
    if tensors.shape_of(value) or value.op != "constant":
        raise ProblemError(f"a number is needed, not {entry!r}")
    return value.value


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


def read_initial(
    table: Mapping[str, Any],
    span: Span | None,
    equations: Sequence[Equation],
    fields: Mapping[str, Value],
    scope: Scope,
) -> dict[Jet, Expr]:
    """The start value of each component, and of each rate below the highest that the equations have."""
    if table and not span:
        raise ProblemError("[initial]: start values need a problem in time; add time = [start, end]")
    if not span:
        return {}
    initial: dict[Jet, Expr] = {}
    highest: dict[int, int] = {}
    for jet in (jet for equation in equations for jet in equation.coefficients):
        highest[jet.component] = max(highest.get(jet.component, 0), jet.rate)
    for key, text in table.items():
        with located(f"[initial] {key}", text):
            targets, value = scope.formula(key), scope.formula(text)
            if any(leaf.op != "jet" or any(leaf.value.orders) for leaf in tensors.components(targets)):
                raise ProblemError('the key must be a field, or its rate in quotes, such as "diff(u, t)"')
            if value is not ZERO:
                tensors.require_alike(targets, value, "start")
            values = tensors.components(value) * (len(tensors.components(targets)) if value is ZERO else 1)
            for leaf, formula in zip(tensors.components(targets), values, strict=True):
                if formula.uses & ~(graph.POSITION | graph.COMPLEX | graph.PARAMETERS):
                    raise ProblemError("a start value is a formula in the coordinates alone")
                if leaf.value in initial:
                    raise ProblemError("this start value is given twice")
                if 0 < leaf.value.rate >= highest.get(leaf.value.component, 0):
                    raise ProblemError("the equations give this rate themselves, so it takes no start value")
                initial[leaf.value] = graph.substitute(formula, {span.clock: graph.constant(span.start)})
    for name, field in fields.items():
        for jet in (leaf.value for leaf in tensors.components(field)):
            for rate in range(highest.get(jet.component, 0)):
                if jet._replace(rate=rate) not in initial:
                    key = name if not rate else f'"diff({name}, t{f", {rate}" * (rate > 1)})"'
                    raise ProblemError(f"[initial]: the start value of {key} is missing")
    return initial
