"""What a picture or a file is to show. All of it is checked against the problem alone, so before any solve."""

import ast
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from radialis.arguments import finite_array
from radialis.arrays import Array
from radialis.errors import ProblemError, located, unknown
from radialis.language import graph, syntax, tensors
from radialis.language.tensors import Value
from radialis.problem.keys import as_list
from radialis.problem.statement import Problem
from radialis.results.solution import Solution
from radialis.supplied.lost import needs_lost

Expressions = str | Sequence[str] | Mapping[str, str] | None  # a mapping gives each formula a label
KINDS = ("arrows", "streamlines", "deformed", "patches", "error")
_MOST_TIMES = 10_000
_MOST_VIEWS = 48


def check_choices(problem: Problem, expression: Expressions = None, t: Any = None, mode: Any = None) -> None:
    chosen_formulas(problem, expression)
    given_times(problem, t)
    given_modes(problem, mode)


def check_picture(problem: Problem, kind: Any = None, slice: Any = None, **options: Any) -> None:
    check_choices(problem, **options)
    expression = options.get("expression")
    check_kind(problem, chosen_formulas(problem, expression), kind, is_named=expression is not None)
    given_plane(problem, slice)
    if max(len(given_times(problem, options.get("t"))), len(given_modes(problem, options.get("mode")))) > _MOST_VIEWS:
        raise ProblemError(f"a picture has at most {_MOST_VIEWS} times or modes")


def chosen_formulas(problem: Problem, expression: Expressions) -> dict[str, Value]:
    """By label. By default the fields, the unknown functions, and what the report seeks the peak of."""
    if expression is None:
        functions = {name: own.formula for name, own in problem.unknowns.items() if own.shape is not None}
        return problem.fields | functions | _peaked(problem)
    texts = expression if isinstance(expression, Mapping) else {str(own): own for own in as_list(expression)}
    if not texts:
        raise ProblemError("expression: at least one is needed")
    found = {}
    for label, text in texts.items():
        with located("expression", text):
            found[" ".join(str(label).split())] = value = problem.formula(text)
            if any(part.uses & graph.NORMAL for part in tensors.components(value)):
                raise ProblemError("normal, tangent and dn exist only on the boundary; use evaluate there")
    return found


def _peaked(problem: Problem) -> dict[str, Value]:
    """Such as the stress in maximum(mises(stress)): one then wants to see where it peaks."""
    found = {}
    for text in (own for own in problem.keys.get("report", {}).values() if isinstance(own, str)):
        for node in ast.walk(syntax.parse(text)):
            match node:
                case ast.Call(func=ast.Name(id="maximum"), args=[inner], keywords=[]):
                    value = problem.scope.build(inner)
                    is_drawable = not (tensors.shape_of(value) or value.uses & graph.NORMAL or needs_lost(value))
                    if is_drawable and graph.has_slopes([value]):
                        found[syntax.quote(inner).replace(" ** ", "^").replace(" * ", "*")] = value
    return found


def check_kind(problem: Problem, formulas: Mapping[str, Value], kind: Any, is_named: bool) -> None:
    """`is_named` says that the user chose the formulas, so that the kind must suit them."""
    dimension, shapes = problem.domain.dimension, [tensors.shape_of(value) for value in formulas.values()]
    if kind is not None and kind not in KINDS:
        raise unknown("kind", str(kind), KINDS)
    for label, shape in zip(formulas, shapes, strict=True):
        if shape not in ((), (dimension,)):
            raise ProblemError(f"{label} is {tensors.describe(formulas[label])}; draw an entry, its norm or its mises")
    if kind == "patches" and is_named:
        raise ProblemError("kind 'patches' takes no expression")
    if kind in ("arrows", "streamlines", "deformed"):
        if dimension not in (allowed := (2,) if kind == "streamlines" else (2, 3)):
            raise ProblemError(f"kind '{kind}' needs {'two' if len(allowed) == 1 else 'two or three'} dimensions")
        if not any(shapes) and not (kind == "deformed" and any(map(tensors.shape_of, problem.fields.values()))):
            raise ProblemError(f"kind '{kind}' needs a vector")


def given_times(problem: Problem, t: Any) -> list[float]:
    if t is None:
        return []
    if not problem.span:
        raise ProblemError("t= needs a problem in time")
    times = finite_array("t", t).ravel().tolist()
    if not 0 < len(times) <= _MOST_TIMES:
        raise ProblemError(f"t: there must be from 1 to {_MOST_TIMES:,} times")
    for time in times:
        problem.span.check(time)
    return times


def chosen_times(solution: Solution, t: Any, count: int) -> list[float]:
    """By default `count` evenly spaced ones, moved out of the spans whose error is unknown. One alone is the last."""
    if (times := given_times(solution.problem, t)) or not (span := solution.span):
        return times
    even = np.linspace(span.end, span.start, count)[::-1]
    for start, end in solution.left_out_times:
        is_unknown = start == span.start and not all(solution.taken(start).given.values())  # as a pressure is
        even[((even >= start) if is_unknown else (even > start)) & (even < end)] = min(end, span.end)
    return list(dict.fromkeys(even.tolist()))


def given_modes(problem: Problem, mode: Any) -> list[int]:
    if mode is None:
        return []
    if not problem.eigen:
        raise ProblemError("mode= needs a problem with the key eigen")
    modes = np.ravel(np.array(mode, dtype=object)).tolist()
    for own in modes or [mode]:
        if not isinstance(own, Integral) or not 0 < int(own) <= problem.eigen.count:
            raise ProblemError(f"there is no mode {own!r}; they are counted from 1 to {problem.eigen.count}")
    return modes


def chosen_modes(solution: Solution, mode: Any, most: int | None = None) -> list[int]:
    return given_modes(solution.problem, mode) or list(range(1, len(solution.eigenvalues) + 1))[:most]


def given_plane(problem: Problem, text: Any) -> dict[int, float]:
    """From "z = 0.5": the position along each axis that is held fixed. More dimensions may have several."""
    if text is None:
        return {}
    axes, plane = problem.scope.axes, {}
    with located("slice", text):
        if len(axes) < 3:
            raise ProblemError("this needs three or more dimensions")
        low, high = problem.domain.frame.bounds
        for entry in str(text).split(","):
            name, equals, position = (own.strip() for own in entry.partition("="))
            if not equals or name not in axes:
                raise ProblemError(f"write a coordinate and its value, as in '{axes[2]} = 0.5'")
            axis = axes.index(name)
            plane[axis] = problem.scope.number(syntax.parse(position))
            if not low[axis] - (slack := problem.domain.frame.precision) <= plane[axis] <= high[axis] + slack:
                raise ProblemError(f"the domain reaches only from {name} = {low[axis]:.6g} to {high[axis]:.6g}")
        if len(plane) > len(axes) - 2:
            raise ProblemError("two coordinates must be left free")
    return plane


def given_count(count: Any, most: int) -> int | None:
    if count is not None and not (isinstance(count, Integral) and 2 <= int(count) <= most):
        raise ProblemError(f"count: this must be a whole number from 2 to {most:,}, not {count!r}")
    return count if count is None else int(count)


def real_parts(name: str, values: Array) -> dict[str, Array]:
    """By their names, for files that know no complex numbers."""
    return {f"real({name})": values.real, f"imag({name})": values.imag} if np.iscomplexobj(values) else {name: values}
