"""The calls that take a number from the fields: at, integral, when and the like."""

import ast
from collections.abc import Callable
from functools import cache
from typing import Any

from radialis.errors import ProblemError
from radialis.language import graph, syntax, tensors
from radialis.language.graph import Expr, Measure
from radialis.language.primitives import COMPARISONS
from radialis.language.tensors import Value
from radialis.language.values import Build, as_numeric, as_scalar, bare_name, point_of, real_number

OVER_SPACE = ("at", "integral", "mean", "maximum", "minimum", "argmax", "argmin")
OVER_SERIES = ("when", "time_integral", "eigenvalue")
OPTIONS = ("side", "t", "mode")  # of those over space


class MeasureReader:
    """`clock` and `eigenvalue` are the problem's leaves for those, if it has them."""

    def __init__(self, build: Build, dimension: int, clock: Expr | None, eigenvalue: Expr | None) -> None:
        self._build = cache(build)  # or a call within the point of `at` would double the work at each level
        self._dimension, self._clock, self._eigenvalue = dimension, clock, eigenvalue

    def over_space(self, kind: str, nodes: list[ast.expr], options: dict[Any, ast.expr]) -> Value:
        value, nodes = as_numeric(self._build(nodes[0])), nodes[1:]
        place: Any = None
        if kind == "at":
            if self._clock and len(nodes) > 1 and "t" not in options and self._has_spare(nodes):
                nodes, options = nodes[:-1], {**options, "t": nodes[-1]}
            place = point_of(
                nodes, self._build, self._dimension, f"at needs {self._dimension} coordinates after the formula"
            )
        elif len(nodes) > 1:
            raise ProblemError(f"{kind} takes a formula and at most one boundary part or shape")
        elif nodes:
            place = bare_name(nodes[0])
        readers: dict[str, Callable[[ast.expr], Any]] = {"side": bare_name, "t": self._time, "mode": self._mode}
        side, time, mode = (read(options[key]) if key in options else None for key, read in readers.items())
        taken = Measure(kind, graph.ZERO, place, 0, side, time, mode)
        if kind in ("at", "integral", "mean"):
            return tensors.each(lambda component: graph.measure(taken._replace(integrand=component)), value)
        if as_scalar(value).uses & graph.COMPLEX:
            raise ProblemError(f"{kind} needs a real value; take abs, real or imag first")
        sign = 1 if "max" in kind else -1
        if not kind.startswith("arg"):
            return sign * graph.measure(taken._replace(kind="maximum", integrand=sign * value))
        taken = taken._replace(kind="argmax", integrand=sign * value)
        position = [graph.measure(taken._replace(axis=axis)) for axis in range(self._dimension)]
        return tensors.stack(position) if len(position) > 1 else position[0]

    def _has_spare(self, nodes: list[ast.expr]) -> bool:
        return sum(len(tensors.components(self._build(node))) for node in nodes[:-1]) == self._dimension

    def _time(self, node: ast.expr) -> Expr:
        if not self._clock:
            raise ProblemError("t= needs a problem in time; add time = [start, end]")
        if (time := as_scalar(self._build(node))).uses & (graph.VARYING | graph.COMPLEX):
            raise ProblemError(f"'{syntax.quote(node)}' must be one real time")
        return time

    def _mode(self, node: ast.expr) -> int:
        if not self._eigenvalue:
            raise ProblemError('modes need a key such as eigen = { value = "lambda", count = 6 }')
        if (mode := real_number(node, as_scalar(self._build(node)))) < 1 or mode != int(mode):
            raise ProblemError(f"modes are counted from 1, so there is no mode {mode:g}")
        return int(mode)

    def over_series(self, kind: str, nodes: list[ast.expr]) -> Value:
        """An eigenvalue, or a number taken from the whole span of time."""
        if len(nodes) != 1:
            raise ProblemError(f"{kind} takes 1 argument, not {len(nodes)}")
        if kind == "eigenvalue":
            mode = self._mode(nodes[0])
            return graph.measure(Measure(kind, self._eigenvalue or graph.ZERO, None, mode=mode))
        if not self._clock:
            raise ProblemError(f"{kind} needs a problem in time; add time = [start, end]")
        value = self._build(nodes[0])
        if kind == "when" and (tensors.shape_of(value) or value.op not in COMPARISONS):
            raise ProblemError("when needs one comparison, as in when(at(T, 0) == 70)")
        if any(part.uses & graph.VARYING for part in tensors.components(value)):
            raise ProblemError(f"{kind} needs a number at each time; make it one with at, integral, mean or maximum")
        if kind == "when":  # it holds once the level is not positive, or for == has changed its sign
            return graph.measure(Measure(kind, value.args[0] - value.args[1], value.op))
        return tensors.each(lambda component: graph.measure(Measure(kind, component, None)), as_numeric(value))
