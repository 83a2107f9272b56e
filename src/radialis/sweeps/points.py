"""The points of a sweep, and the chains in which each starts from the one before."""

import itertools
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from radialis.errors import ProblemError, located
from radialis.problem.keys import redefined
from radialis.problem.statement import Problem

POINT_LIMIT = 100_000
_LONGEST_CHAIN = 8
Point = dict[str, Any]


def points_of(problem: Problem, vary: Mapping[str, Iterable[Any]]) -> list[Point]:
    """Every combination, with the last name changing fastest."""
    if not isinstance(vary, Mapping) or not vary or not all(isinstance(name, str) for name in vary):
        raise ProblemError("vary: give each defined name its values, as in {'h': [100, 200]}")
    with located("vary"):
        redefined(problem.keys, dict.fromkeys(vary))
    lists = [_values(name, values) for name, values in vary.items()]
    if math.prod(map(len, lists)) > POINT_LIMIT:
        raise ProblemError(f"vary: the sweep has more than {POINT_LIMIT:,} points, which is the limit")
    return [dict(zip(vary, values, strict=True)) for values in itertools.product(*lists)]


def _values(name: str, values: Any) -> list[Any]:
    with located(f"vary {name}"):
        if isinstance(values, str | Mapping | set) or not np.iterable(values):
            raise ProblemError(f"a list of values is needed, not {values!r}")
        found = [
            own.item() if isinstance(own, np.generic) else own for own in itertools.islice(values, POINT_LIMIT + 1)
        ]
        if not found:
            raise ProblemError("it has no values")
        for own in found:
            is_number = type(own) in (int, float, complex) and abs(own) <= 1e308
            if not (is_number or isinstance(own, str)):
                raise ProblemError(f"each value must be a finite number or a formula, not {own!r}")
    return found


def chains_of(problem: Problem, points: list[Point]) -> list[range]:
    """They follow from the points alone, so that no result depends on the workers or on their timing.

    A chain stays within one run of the last name's values.
    """
    others = [[*point.values()][:-1] for point in points]
    run_length = next((k for k, own in enumerate(others) if own != others[0]), len(points))
    longest = min(round(len(points) ** 0.5), _LONGEST_CHAIN) if _takes_guess(problem, points[-1]) else 1
    length = math.ceil(run_length / math.ceil(run_length / longest))
    return [
        range(start, min(start + length, first + run_length, len(points)))
        for first in range(0, len(points), run_length)
        for start in range(first, min(first + run_length, len(points)), length)
    ]


def _takes_guess(problem: Problem, point: Point) -> bool:
    if problem.unknowns or problem.span or problem.eigen:
        return bool(problem.unknowns)
    versions = [problem]
    with suppress(ProblemError):  # the values may switch on a nonlinear term
        versions.append(problem.with_values(**point))
    return not all(equation.is_linear for own in versions for equation in own.governing())
