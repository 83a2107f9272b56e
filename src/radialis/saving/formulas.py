"""The formulas that a solver derived, such as a point source's field, as lists of operations."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from radialis.errors import ProblemError
from radialis.language import graph
from radialis.language.compiler import Program
from radialis.language.graph import Expr, Lookup
from radialis.language.primitives import PRIMITIVES
from radialis.problem.statement import Problem
from radialis.saving.archive import require, whole
from radialis.saving.problems import earlier_fields


class Opaque(ProblemError):
    """A formula holds a function that has no name in the problem."""


def formula_record(formula: Expr, problem: Problem) -> list[list[Any]]:
    """Each step names its operation, and its arguments by the numbers of earlier steps. The last is the result."""
    formula = graph.rewrite(formula, _folded)
    nodes = [node for node in graph.ordered([formula]) if node.op != "lookup"]
    numbers = {node: number for number, node in enumerate(nodes)}

    def step(node: Expr) -> list[Any]:
        if node.op == "table":
            source, _, orders = node.args[0].value
            for key in (key for key, own in problem.scope.tables.functions.items() if own is source):
                return ["table", key, orders, *(numbers[own] for own in node.args[1:])]
            raise Opaque(
                "a point source whose strength follows a Python function or an earlier solution in time cannot be "
                "saved; write the strength as a formula or a table"
            )
        if node.op == "region":
            return ["region", *next(path for leaf, path in _regions(problem) if leaf is node)]
        if node.op == "parameter":
            return ["parameter", node.value.name]
        return [node.op, *(numbers[own] for own in node.args)] if node.args else [node.op, node.value]

    return [step(node) for node in nodes]


def _folded(node: Expr) -> Expr:
    """A function at a fixed point is a number."""
    is_fixed = node.op == "table" and not node.uses
    return graph.constant(np.ravel(Program([node])(None)[0])[0].item()) if is_fixed else node


def _regions(problem: Problem) -> Iterator[tuple[Expr, list[Any]]]:
    """Each with its shape's name, after the numbers of the earlier solutions that lead to it."""
    regions = problem.domain.regions
    yield from ((leaf, [name]) for name, leaf in regions.levels.items())
    for number, field in enumerate(earlier_fields(problem)):
        yield from ((regions.borrowed(leaf), [number, *path]) for leaf, path in _regions(field.solution.problem))


def _region(problem: Problem, path: Sequence[Any]) -> Expr:
    if len(path) == 1:
        return problem.domain.regions.level(path[0])
    return problem.domain.regions.borrowed(_region(earlier_fields(problem)[path[0]].solution.problem, path[1:]))


def formula_from(record: Sequence[Sequence[Any]], problem: Problem) -> Expr:
    nodes: list[Expr] = []
    for op, *rest in record:
        if op == "constant":
            nodes.append(graph.constant(*rest))
        elif op == "coordinate":
            nodes.append(graph.coordinate(whole(rest[0], problem.domain.dimension - 1)))
        elif op == "parameter":
            nodes.append(parameter_named(rest[0], problem))
        elif op == "region":
            nodes.append(_region(problem, rest))
        elif op == "table":
            source, orders = problem.scope.tables.function(*rest[0]), tuple(whole(own, 8) for own in rest[1])
            nodes.append(graph.lookup(Lookup(source, source.spline, orders), [nodes[k] for k in rest[2:]]))
        else:
            require(op in PRIMITIVES)
            nodes.append(graph.apply(op, *(nodes[k] for k in rest)))
    return nodes[-1]


def parameter_named(name: str, problem: Problem) -> Expr:
    """The time, the eigenvalue, an unknown, or else a number that the solution itself gives."""
    if name in problem.unknowns:
        return problem.unknowns[name].leaf
    return problem.parameters.get(name) or graph.parameter(name, 0.0, graph.UNKNOWN)
