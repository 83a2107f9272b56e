"""The keys `time` and [initial]."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from radialis.errors import ProblemError, located
from radialis.language import graph, tensors
from radialis.language.graph import ZERO, Expr, Jet
from radialis.language.scope import Scope
from radialis.language.tensors import Value
from radialis.problem.equations import Equation


class Span(NamedTuple):
    start: float
    end: float
    clock: Expr  # the leaf t

    def check(self, time: float) -> None:
        slack = 1e-12 * (self.end - self.start) + 4e-16 * abs(self.end)
        if not self.start - slack <= time <= self.end + slack:
            raise ProblemError(f"the time {time:g} is outside the span from {self.start:g} to {self.end:g}")


def read_span(entry: Any, constants: Scope) -> Span:
    with located("time"):
        if not isinstance(entry, list | tuple) or len(entry) != 2:
            raise ProblemError(f"this must be a start and an end, as in time = [0, 10], not {entry!r}")
        start, end = (constants.constant(own) for own in entry)
        if isinstance(start, complex) or isinstance(end, complex) or not end - start > 1e-9 * abs(end):
            raise ProblemError(f"the end, {end:g}, must come after the start, {start:g}")
    return Span(start, end, graph.parameter("t", start, graph.TIME))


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
